"""Nextflow's trace files."""

import pytest
from importing import CASES, counts, send, send_text, table, write

SUBMITTED = 1706695200
RAW = {
    "task_id": 1,
    "hash": "ab/12cd34",
    "name": "QC:TRIM (sample (a))",
    "hostname": "n1",
    "status": "COMPLETED",
    "exit": 0,
    "cpus": 2,
    "time": 7200000,
    "memory": 2**32,
    "submit": SUBMITTED * 1000,
    "duration": 100500,
    "realtime": 90000,
    "%cpu": 150.0,
    "peak_rss": 3 * 2**29,
    "rchar": 2048,
}
HUMAN = RAW | {
    "time": "2h",
    "memory": "4 GB",
    "submit": "2024-01-31 10:00:00.000",
    "duration": "1m 40.5s",
    "realtime": "1m 30s",
    "%cpu": "150.0%",
    "peak_rss": "1.5 GB",
    "rchar": "2 KB",
}
RUN = dict(
    id=f"nf-ab/12cd34-{SUBMITTED}",
    task="QC:TRIM",
    node="n1",
    outcome="ok",
    cores=2,
    requested_s=7200,
    requested_bytes=2**32,
    submitted_at=SUBMITTED,
    ended_at=SUBMITTED + 100.5,
    duration_s=90,
    cpu_s=135,
    peak_memory_bytes=3 * 2**29,
)
SCRIPTS = [
    '\n{"a": 1}\nNodeName=n1 CPUs=2\n',
    "\n    sort in.txt \\\n      > out.txt\n    ",
    "cut -f1,2\t3",
    '"$tool" --in a,b\n\n# note\n\tcut -d"\t" -f1\n',
    "\n\tawk '{print $1}' <<END\n1\t2\t3\n4,5,6\nEND\n---\n\t",
    "echo\n" * 300,
]


@pytest.fixture(autouse=True)
def utc(monkeypatch):
    monkeypatch.setenv("TZ", "UTC")


def only_run(row, *options):
    (run,) = send_text(table([row], "\t"), *options).records
    return run


@pytest.mark.parametrize(
    "trace",
    [
        table([RAW], "\t"),
        table([RAW], ","),
        table([HUMAN], "\t"),
        table([HUMAN], ";").replace(".", ","),
        "Run of Monday\r\n\r\n" + table([{key.upper(): HUMAN[key] for key in HUMAN}]),
    ],
    ids=["raw", "raw-commas", "human", "decimal-commas", "title-and-capitals"],
)
def test_raw_and_human_units_give_the_same_run(trace):
    sent = send_text(trace)
    assert (sent.records, sent.stderr) == ([RUN], "")


def test_better_columns_come_before_their_stand_ins():
    run = only_run(RAW | dict(process="TRIM", input_size=77, rss=1))
    assert (run["task"], run["size"], run["peak_memory_bytes"]) == ("TRIM", 77, 3 * 2**29)


def test_map_overrides_a_column_and_keeps_milliseconds():
    run = only_run(RAW | dict(tag="x", mine=5000), "--map=task=hostname+tag,cpu_s=mine")
    assert (run["task"], run["cpu_s"]) == ("n1:x", 5)


@pytest.mark.parametrize(
    "change, outcome",
    [
        (dict(status="CACHED"), "ok"),
        (dict(status="ABORTED", exit="-"), "cancelled"),
        (dict(status="FAILED", exit=1), "failed"),
        (dict(status="FAILED", exit=137), "oom"),
        (dict(status="FAILED", exit=140, realtime=7170000), "timeout"),
        (dict(status="FAILED", exit=140, realtime=7000000), "timeout"),
        (dict(status="FAILED", exit=140, time="-"), "timeout"),
        (dict(status="FAILED", exit=140), "failed"),
        (dict(status="ABORTED", exit=140, time="-"), "cancelled"),
    ],
)
def test_the_status_gives_the_outcome(change, outcome):
    assert only_run(RAW | change)["outcome"] == outcome


def test_tasks_that_were_signalled_at_their_limit_raise_the_bound(daemon):
    assert daemon.json("import", CASES / "nextflow-exit140.tsv") == counts(imported=8)
    assert daemon.call("query", task="ALIGN")["duration_bound_s"] > 4 * 3600


def test_bytes_read_do_not_scale_a_prediction_for_an_inputs_size(daemon, directory):
    rows = [RAW | dict(hash=f"ab/{n}", rchar=n * 10**10, peak_rss=n * 2**30) for n in range(2, 9)]
    daemon.ctl("import", write(directory, table(rows)))
    assert daemon.call("query", task="QC:TRIM", size=1e8)["memory_bound_bytes"] > 7 * 2**30


def test_dates_are_in_this_machines_zone_and_ids_in_none(monkeypatch):
    monkeypatch.setenv("TZ", "CET-1")
    assert only_run(HUMAN) == RUN | {key: RUN[key] - 3600 for key in ("submitted_at", "ended_at")}
    assert only_run(RAW) == RUN


@pytest.mark.parametrize(
    "workdir, folder",
    [
        ("/scratch/my run/work/ab/12cd34" + "0f" * 12, "/scratch/my run/work"),
        ("s3://bucket/work/ab/12cd34" + "0f" * 12, "s3://bucket/work"),
        ("/data/a folder that no hash names/ab/cd", "/data/a folder that no hash names/ab/cd"),
        ("-", None),
    ],
)
def test_the_folder_is_the_workflows_and_not_one_attempts(workdir, folder):
    assert only_run(RAW | dict(workdir=workdir)).get("work_dir") == folder


@pytest.mark.parametrize(
    "change, id",
    [
        ({}, "f9bd625d45654ff277026f0f2febdebe"),
        (dict(status="FAILED", exit=140, time="-"), "3f6d28a8f634e6ca3b76fa3b9d910412"),
    ],
)
def test_ids_of_a_trace_without_hashes_never_change(monkeypatch, change, id):
    monkeypatch.setenv("TZ", "CET-1")
    assert only_run({key: (HUMAN | change)[key] for key in HUMAN if key != "hash"})["id"] == id


def test_a_script_may_span_lines():
    sent = send(CASES / "nextflow-script-field.tsv")
    assert [(run["duration_s"], run["task"]) for run in sent.records] == [
        (125, "SORT"),
        (185, "SORT"),
    ]
    assert sent.stderr == ""


@pytest.mark.parametrize("separator", "\t,")
@pytest.mark.parametrize(
    "columns",
    [
        "task_id hash process status script realtime peak_rss",
        "task_id hash process status realtime peak_rss script",
        "task_id hash status realtime peak_rss script process",
        "script process realtime status hash peak_rss",
        "process script realtime peak_rss status",
        "task_id hash process script env realtime peak_rss",
        "hash status script scratch realtime peak_rss env process %cpu",
    ],
)
def test_scripts_and_environments_may_hold_anything_in_any_column(columns, separator):
    rows = [
        RAW | dict(hash=f"ab/{n}", process="P", realtime=n * 1000, scratch="-", script=script)
        for n, script in enumerate(SCRIPTS, 1)
    ]
    rows = [{key: row.get(key, "A=1\nB=2\n") for key in columns.split()} for row in rows]
    sent = send_text(table(rows[:2], separator) + table(rows[2:], separator))
    assert [(run["task"], run["duration_s"], run["peak_memory_bytes"]) for run in sent.records] == [
        ("P", n + 1, RAW["peak_rss"]) for n in range(len(SCRIPTS))
    ]
    assert sent.stderr == ""


def test_a_quoted_script_reads_too():
    row = dict(hash="ab/1", name="t", script='"a,1\nb"', realtime=5000)
    assert send_text(table([row])).records[0]["duration_s"] == 5


@pytest.mark.parametrize("damage", [dict(status="LOST"), dict(realtime="soon")])
def test_a_bad_row_with_a_script_costs_only_itself(damage):
    rows = [
        dict(task_id=n, hash=f"ab/{n}", name="t", status="COMPLETED", script="a\nb", realtime=n)
        for n in (1000, 2000, 3000)
    ]
    rows[1] |= damage
    sent = send_text(table(rows, "\t"), status=1)
    assert [run["duration_s"] for run in sent.records] == [1, 3]
    assert sent.counts["rejected"] == 1 and "line 4: " in sent.stderr


def test_tasks_that_run_on_or_took_no_time_are_skipped():
    sent = send_text(table([RAW | dict(status="RUNNING"), RAW | dict(realtime=0), RAW]))
    assert sent.counts == counts(imported=1, skipped=2)
    assert "line 2: the task had not ended" in sent.stderr
    assert "line 3: the task has no run time" in sent.stderr


def test_a_resumed_workflow_adds_only_its_new_tasks(daemon, directory):
    assert daemon.json("import", write(directory, table([RAW]))) == counts(imported=1)
    resumed = table([RAW | dict(task_id=9, status="CACHED"), RAW | dict(hash="ff/000001")])
    assert daemon.json("import", write(directory, resumed, "resumed")) == counts(1, duplicates=1)


def test_a_trace_of_few_columns_is_told_from_a_table_in_seconds():
    assert only_run({"process": "a", "realtime": 5000, "%cpu": 99})["duration_s"] == 5
    other = {"Name": "a", "Real time": 5000, "CPU": 99, "Status": "ok"}
    assert only_run(other, "--map=task=Name,duration=Real time")["duration_s"] == 5000


@pytest.mark.parametrize(
    "change, cause",
    [
        (dict(realtime="soon"), 'realtime "soon" is not a duration'),
        (dict(cpus=1.5), 'column "cpus": cores must be a whole number'),
        (dict(status="LOST"), 'status "lost" is not one of'),
        (dict(submit="1.7067E+12"), 'submit "1.7067E+12" has lost digits'),
    ],
)
def test_a_bad_cell_is_named_by_line_and_column(change, cause):
    sent = send_text(table([RAW, RAW | change]), status=1)
    assert sent.counts == counts(imported=1, rejected=1)
    assert "line 3: " + cause in sent.stderr


def test_the_time_since_submission_is_no_run_time_unless_the_user_says_so():
    row = {key: RAW[key] for key in RAW if key != "realtime"}
    assert "--map duration_s=duration" in send_text(table([row]), status=1).stderr
    assert only_run(row, "--map=duration_s=duration")["duration_s"] == 100.5


def test_mangled_scripts_never_crash_it(directory, rng):
    paths = []
    for number in range(300):
        rows = [RAW | dict(script=rng.choice(SCRIPTS[:-1]), env="A=1\n") for _ in range(3)]
        order = rng.sample(list(rows[0]), len(rows[0]))
        content = bytearray(table([{key: row[key] for key in order} for row in rows]).encode())
        for _ in range(rng.randrange(1, 6)):
            content[rng.randrange(len(content))] = rng.choice(b'",\n\r\0\xff-9 ')
        paths.append(write(directory, bytes(content), str(number)))
    assert send(*paths, status=1).records
