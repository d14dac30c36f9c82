"""CSV and JSON Lines, as people save them."""

import json

import pytest
from importing import CASES, send, send_text

CLEAN = """\
task,node,duration_s,size,ended_at
align,n1,1234.5,1000,2024-01-31T10:00:00Z
align,n1,60.25,20,2024-02-01T10:00:00Z
"sort, fast",n2,7,,2024-02-02T10:00:00Z
"""

RESPELT = {
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old-mac": CLEAN.replace("\n", "\r"),
    "no-final-newline": CLEAN.rstrip(),
    "title-and-gaps": "Runs, January\nsep=,\n\n" + CLEAN.replace("Z\n", "Z\n,,,,\n\n# note\n"),
    "joined-files": CLEAN.replace('"sort', CLEAN.splitlines()[0] + '\n"sort'),
    "spreadsheet": """\
Ended At;Task;Remarks;Node;Duration (s);SIZE;
31.01.2024 10:00;align;"two
lines";n1;1.234,5;1.000;
01.02.2024 10:00;align;;n1;60,25;20;
02.02.2024 10:00;sort, fast;;n2;7;n/a;
""",
    "tabs-and-units": """\
task\tnode\tduration\tsize\tended_at
 align \tn1\t20m 34.5s\t1,000\t01/31/2024 10:00 AM
align\tn1\t01:00.25\t2e1\t02/01/2024 10:00 AM
sort, fast\tn2\t7 s\t\t02/02/2024 10:00 AM
""",
    "json-lines": """\
{"task":"align","node":"n1","duration_s":1234.5,"size":1e3,"ended_at":1706695200}

{"ended_at":1706781600000,"Task":"align","node":"n1","duration_s":"60.25s","size":20}
{"task":"sort, fast","node":"n2","duration_s":7.0,"size":null,"ended_at":"2024-02-02 10:00"}
""",
}


def counts(imported=0, duplicates=0, skipped=0, rejected=0):
    return dict(imported=imported, duplicates=duplicates, skipped=skipped, rejected=rejected)


@pytest.fixture
def load(daemon, directory):
    def load(content, *options, name="runs.csv", status=0):
        path = directory / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        done = daemon.ctl("import", path, "--json", *options, status=status)
        load.complaints = done.stderr
        return json.loads(done.stdout)

    return load


@pytest.mark.parametrize("spelling", RESPELT)
def test_another_spelling_gives_the_same_runs(load, spelling):
    assert load(CLEAN) == counts(imported=3)
    # Ids come from the values, so a duplicate is a row that was read alike in every field.
    assert load(RESPELT[spelling], name="other") == counts(duplicates=3)


def test_a_grown_file_adds_only_what_is_new_and_equal_rows_are_two_runs(daemon, load):
    rows = "task,duration_s\nt,5\nt,5\n"
    assert load(rows) == counts(imported=2)
    assert load(rows) == counts(duplicates=2)
    assert daemon.call("status")["events"] == 2
    assert load(rows + "t,6\nt,5\n") == counts(imported=2, duplicates=2)
    assert load(rows, name="another.csv") == counts(imported=2)


def test_ids_of_rows_never_change(daemon, load):
    load("task,duration_s,ended_at\nt,5,1700000000\n")
    id = "eb63067cf414c9b6bb72d5ab459d8e74"
    assert daemon.call("observe", task="t", duration_s=5, id=id)["duplicate"]


@pytest.mark.parametrize(
    "row, cause",
    [
        (b"t,soon,1", 'duration_s "soon"'),
        (b"t,-5,1", "duration_s must be"),
        (b"t,,1", "duration_s"),
        (b"t,5,1.5", "cores must be a whole"),
        (b"t,5", "this row has 2"),
        (b"t,5,1,1", "this row has 4"),
        (b'"t,5,1', "quote"),
        (b"t\0x,5,1", "NUL"),
        (b"caf\xe9,5,1", "UTF-8"),
        (b"t" * 300 + b",5,1", "task is 300 bytes"),
        (b"t" * (2 << 20) + b",5,1", "longer than"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_bad_row_names_its_line_and_costs_only_itself(load, row, cause):
    content = b"task,duration_s,cores\nt,1,1\n" + row + b'\nt,2,1\n"t",3,1\n'
    assert load(content, status=1) == counts(imported=3, rejected=1)
    assert "runs.csv: line 3: " in load.complaints and cause in load.complaints


def test_a_bad_json_line_costs_only_itself(load):
    lines = ['{"task":"t","duration_s":', '{"task":"t","duration_s":1,"id":17}', "[1]"]
    lines.append('{"task":"t","phases":[{"name":"a","duration_s":2}],"colour":"red"}')
    assert load("\n".join(lines), status=1) == counts(imported=2, rejected=2)
    for text in "line 1: invalid JSON", "line 3: expected an object", 'ignoring "colour"':
        assert text in load.complaints


@pytest.mark.parametrize(
    "content, option, key, value",
    [
        ("task;duration_s\nt;1.234\n", "--decimal=comma", "last_duration_s", 1234),
        ('task,duration_s\nt,"1,234"\n', "--decimal=point", "last_duration_s", 1234),
        ("task,duration_s,ended_at\nt,1,01/02/2024\n", "--dates=dmy", "last_ended_at", 1706745600),
        ("task,duration_s,ended_at\nt,1,45322\n", "--dates=unix", "last_ended_at", 45322),
    ],
)
def test_what_is_ambiguous_asks_for_an_option(daemon, load, content, option, key, value):
    assert load(content, status=1) == counts(rejected=1)
    assert option.replace("=", " ") in load.complaints
    load(content, option)
    assert daemon.call("task.get", task="t")[key] == value


def test_a_row_of_totals_is_skipped_but_a_task_may_be_named_total(load):
    assert load("task,duration_s\na,5\ntotal,1\nTotal,6\n") == counts(imported=2, skipped=1)


@pytest.mark.parametrize(
    "rows, imported",
    [
        ("a,5\nTotal,5", 1),
        ("a,5\nb,8\nc,9\nSum,22\nAverage,7.333", 3),
        ("a,5\nb,8\nc,9\nMean,7", 3),
        ("a,5\nb,7\nmean,60", 3),
        ("mean,5\nmean,5\nmean,5", 3),
    ],
)
def test_a_row_that_only_sums_up_the_others_is_no_run(load, rows, imported):
    skipped = rows.count("\n") + 1 - imported
    assert load(f"task,duration_s\n{rows}\n") == counts(imported=imported, skipped=skipped)


def test_a_line_that_is_being_written_is_imported_once_it_is_whole(daemon, directory):
    path = directory / "growing"
    with open(path, "w") as file:
        print("task,duration_s\nt,5\nt,12", end="", file=file, flush=True)
        assert daemon.json("import", path) == counts(imported=1, skipped=1)
        file.write("34")
    assert daemon.json("import", path) == counts(imported=1, duplicates=1)
    assert daemon.call("task.get", task="t")["last_duration_s"] == 1234


def test_a_line_that_a_writers_buffer_cut_off_is_left_out(load):
    assert load("task,duration_s\nt,5\nt,12".rjust(8192, "\n")) == counts(imported=1, skipped=1)
    assert "still being written" in load.complaints


def test_figures_inside_arrays_may_be_text():
    sent = send(CASES / "phases-as-text.jsonl")
    assert sent.counts == counts(imported=3)
    assert [phase["duration_s"] for phase in sent.records[2]["phases"]] == [60.5, 2400]

    (run,) = send_text('task\tphases\nt\t[{"name":"a","duration_s":"2m","cpu_s":"n/a"}]\n').records
    assert run["phases"] == [dict(name="a", duration_s=120, cpu_s=None)]
    (node,) = send_text(json.dumps(dict(name="n", power_curve_w=["0.2kW"] * 11))).records
    assert node["power_curve_w"] == [200] * 11
    bad = send_text('{"task":"t","phases":[{"name":"a","duration_s":"soon"}]}', status=1)
    assert 'line 1: phases[0]: duration_s "soon" is not' in bad.stderr


@pytest.mark.parametrize(
    "content, cause",
    [
        (CLEAN.encode("utf-16"), "UTF-8"),
        ("task,elapsed\nt,5\n", "line 1: the header has no column duration_s"),
        ("a,b\n1,2\n", "found no header"),
        ("job,node,cores,runtime\nalign,n01,4,100\n", "for runs, name two columns task"),
        ("task,duration,duration_s\nt,5,6\n", "two columns are duration_s"),
        ('[{"task":"t","duration_s":1}]', "JSON array"),
        ('{"runs":[' + "{}," * 2**19 + "{}]}", "one line of over"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_file_that_cannot_be_read_says_why(load, content, cause):
    assert load(content, status=1) == counts()
    assert cause in load.complaints


def test_nodes_are_known_by_their_columns(daemon, load):
    nodes = 'Node,Cores,MHz,Memory bytes,Partitions\n"n[1-2]",8,2.4 GHz,64G,"a, b"\nbig,128,,,\n'
    assert load(nodes) == counts(imported=2)
    assert load(nodes) == counts(duplicates=2)
    assert load('{"name":"big","gpus":4}') == counts(imported=1)
    node = daemon.call("node.get", name="n2")
    assert (node["mhz"], node["memory_bytes"], node["partitions"]) == (2400, 2**36, ["a", "b"])


def test_a_long_history_arrives_whole_through_a_pipe(daemon):
    rows = "task,duration_s\n" + "".join(f"t{n % 50},{n % 7 + 1}\n" for n in range(12000))
    assert daemon.json("import", "-", input=rows.encode()) == counts(imported=12000)
    assert daemon.call("status")["runs"] == 12000


def test_mangled_files_never_crash_it(daemon, directory, rng):
    paths = []
    for number in range(300):
        content = bytearray(rng.choice([CLEAN, *RESPELT.values()]).encode())
        for _ in range(rng.randrange(1, 6)):
            content[rng.randrange(len(content))] = rng.choice(b'",;\t\n\r\0\xff{}:-e9 ')
        paths.append(directory / str(number))
        paths[-1].write_bytes(content)

    result = daemon.json("import", *paths, status=1)
    assert result["rejected"] > 0
    assert daemon.call("status")["runs"] == result["imported"] > 0


def test_a_databases_null_is_no_id_and_a_commented_row_no_run(daemon, load):
    rows = "task,duration_s,id,node,outcome\nt,1,NULL,NA,-\nt,2,NULL,NA,-\n#t,3,,,\n"
    assert load(rows) == counts(imported=2, skipped=1)
    assert daemon.call("status")["nodes"] == 0


@pytest.mark.parametrize("count, time", [("gpus", "gpu_s"), ("GPUs", "GPU (s)")])
def test_the_number_of_gpus_is_not_their_time(count, time):
    (record,) = send_text(f"task,duration_s,{count},{time}\nt,60,2,90\n").records
    assert (record["gpus"], record["gpu_s"]) == (2, 90)


@pytest.mark.parametrize(
    "template",
    [
        "task,duration_s,{}\nt,60,4\n",
        "task,duration_s,started_at,{}\nt,60,1700000000,4\n",
        "task,started_at,ended_at,{}\nt,1700000000,1700000060,4\n",
        '{{"task": "t", "duration_s": 60, "{}": 4}}\n',
    ],
)
def test_cpus_are_cores_but_make_the_id_that_cpu_time_would(template):
    (count,), (time,) = (send_text(template.format(name)).records for name in ("CPUs", "cpuS"))
    assert (count["cores"], time["cpu_s"]) == (4, 4) and "cpu_s" not in count
    assert count["id"] == time["id"]


def test_cpus_give_way_to_cores_and_go_with_cpu_time():
    (record,) = send_text("task,duration_s,cpus,cores,cpu_s\nt,60,8,4,90\n").records
    assert (record["cores"], record["cpu_s"]) == (4, 90) and "cpus" not in record


def test_a_job_that_was_cancelled_in_the_queue_is_no_fault():
    sent = send_text("task,started_at,ended_at,outcome\nt,,1700000000,CANCELLED\n")
    assert sent.counts["skipped"] == 1 and "never started" in sent.stderr
