"""Other programs' tables through --map, and what holds for an import of any format."""

import os
import pty
import subprocess

import pytest
from harness import BUILD, PATIENCE_S, profctl
from importing import counts, send, send_text, swf_line, table, without_ids, write

TEN_O_CLOCK = 1706695200
SACCT = """\
JobID|JobName|User|Elapsed|Timelimit|End|State|NCPUS
1|md|ann|1-00:00:10|UNLIMITED|2024-01-31T10:00:00|COMPLETED|4
2|md|ann|00:05:00|01:00:00|Unknown|RUNNING|4
3|md|bob|00:00:09|01:00:00|2024-01-31T10:00:01|CANCELLED by 1001|8
4|md|bob|00:00:09|01:00:00|2024-01-31T10:00:02|CANCELLED+|8
5|md|bob|00:00:09|01:00:00|2024-01-31T10:00:03|OUT_OF_MEMORY|8
"""


def only_record(row, *options):
    (record,) = without_ids(send_text(table([row], "\t"), *options).records)
    return record


def test_slurms_accounting_reads_through_a_map():
    fields = "id=JobID,task=JobName,duration=Elapsed,requested_s=Timelimit,ended_at=End"
    sent = send_text(SACCT, "--map", fields, "--map", "outcome=State,cores=NCPUS")
    assert sent.counts == counts(imported=4, skipped=1)
    assert [run["outcome"] for run in sent.records] == ["ok", "cancelled", "cancelled", "oom"]
    assert sent.records[0] == dict(
        id="1", task="md", user="ann", duration_s=86410, ended_at=TEN_O_CLOCK, outcome="ok", cores=4
    )


def test_names_are_joined_and_plain_numbers_take_the_given_unit():
    row = {"Flow": "rna", "Step Name": "trim", "t": 1500, "mem": "2", "limit": "1:30", "c": "2s"}
    fields = "task=flow+step_name,duration=t:ms,memory=mem:GiB,requested_s=limit:h,cpu_s=c:ms"
    assert only_record(row, "--map", fields) == dict(
        task="rna:trim", duration_s=1.5, peak_memory_bytes=2**31, requested_s=5400, cpu_s=2
    )


def test_a_start_and_a_cpu_share_fill_in_what_is_missing():
    row = dict(task="t", a="2024-01-31 09:58", b="2024-01-31 10:00", busy=250)
    run = dict(task="t", duration_s=120, ended_at=TEN_O_CLOCK, cpu_s=300)
    assert only_record(row, "--map=started_at=a,ended_at=b,cpu_percent=busy") == run
    assert only_record(row | dict(duration=120), "--map=started_at=a,cpu_percent=busy") == run


def test_a_start_is_read_by_its_name_and_changes_no_id():
    text = "task,duration,Started at,cpu_percent\nt,5,1700000000,200\n"
    (plain,) = send_text("task,duration\nt,5\n").records
    assert send_text(text).records == [plain | dict(ended_at=1700000005, cpu_s=10)]
    assert send_text(text, "--without=started_at,cpu_percent").records == [plain]
    assert only_record(dict(task="t", started_at=10**9, ended_at=10**9 + 7))["duration_s"] == 7
    rough = dict(task="t", duration=5, started_at="2024-01-31 10:00", ended_at="2024-01-31")
    assert only_record(rough)["duration_s"] == 5


@pytest.mark.parametrize(
    "field, number", [("peak_memory_bytes", 3000), ("requested_bytes", 64), ("memory_bytes", 10**8)]
)
def test_memory_that_is_too_small_for_bytes_needs_a_unit(field, number):
    start = "name,cores" if field == "memory_bytes" else "task,duration"
    text = f"{start},mem\na,1,{number}\nb,1,\nc,1,2G\n"
    sent = send_text(text, f"--map={field}=mem", status=1)
    assert f"--map '{field}=mem:MiB'" in sent.stderr and not sent.records
    assert send_text(text, f"--map={field}=mem:B").records[0][field] == number
    named = send_text(text.replace("mem\n", "mem_bytes\n"), f"--map={field}=mem_bytes")
    assert named.records[0][field] == number


def test_a_few_small_peaks_among_bytes_are_bytes():
    text = "task,duration,rss\na,1,4096\nb,1,2e9\nc,1,3e9\n"
    sent = send_text(text, "--map=peak_memory_bytes=rss")
    assert sent.records[0]["peak_memory_bytes"] == 4096


ARRAY_MAP = "--map=id=job,duration=t,ended_at=end"


def array_rows(times):
    return [dict(job=7, task="t", t=t, end=10**9 + t, requested_s=100) for t in times]


def test_every_task_of_an_array_arrives_once_though_they_share_an_id(daemon, directory):
    rows = array_rows([30, 10, 20]) + [row | dict(node=n) for row in array_rows([40]) for n in "ab"]
    path = write(directory, table(rows + rows[:2]))
    assert daemon.json("import", path, ARRAY_MAP) == counts(imported=5, duplicates=2)
    assert daemon.json("backtest", path, path, ARRAY_MAP)["runs"] == 5
    assert daemon.json("report", path, path, ARRAY_MAP)["total"]["runs"] == 5

    grown = write(directory, table(array_rows([50]) + rows[::-1]), "grown")
    assert daemon.json("import", grown, ARRAY_MAP) == counts(imported=1, duplicates=5)
    assert daemon.call("status")["runs"] == 6


def test_the_task_that_ended_first_keeps_the_id_that_stores_have():
    sent = send_text(table(array_rows([30, 10, 20])), ARRAY_MAP)
    assert [run["duration_s"] for run in sent.records if run["id"] == "7"] == [10]
    assert sent.records[1]["id"] == "c4cf6b789c8db22747b30fdcb4dd7757"

    # Without ended_at that is the first in the file, whatever an unmapped start shows.
    rows = [dict(id=7, task="t", duration=t, started_at=10**9) for t in (30, 10)]
    assert [run["id"] == "7" for run in send_text(table(rows)).records] == [False, True]


@pytest.mark.parametrize(
    "first, second",
    [({}, dict(cpu_s=5)), (dict(recorded_by="wrapper"), dict(recorded_by="scheduler", t=11))],
)
def test_a_second_record_of_a_run_keeps_its_id(first, second):
    (row,) = array_rows([10])
    sent = send_text(table([row | first, row | second]), ARRAY_MAP)
    assert [run["id"] for run in sent.records] == ["7", "7"]


def test_set_fills_gaps_and_without_drops_a_field():
    rows = table([dict(task="t", duration=1, node="own", size=5), dict(task="t", duration=2)])
    assert without_ids(send_text(rows, "--set=node=n1", "--without=size").records) == [
        dict(task="t", duration_s=1, node="own"),
        dict(task="t", duration_s=2, node="n1"),
    ]


def test_one_map_serves_a_table_of_nodes_and_one_of_runs(daemon, directory):
    nodes = write(directory, "host,cores,ram,rack\nn1,8,64,a\n", "nodes")
    runs = write(directory, "app,host,cpus,t\nmd,n1,4,60\n", "runs")
    fields = "name=host,memory_bytes=ram:GiB,task=app,node=host,cores=cpus,duration=t"
    assert daemon.json("import", nodes, runs, "--map", fields) == counts(imported=2)
    assert daemon.json("import", nodes, runs, "--map", fields) == counts(duplicates=2)
    node = daemon.call("node.get", name="n1")
    assert (node["cores"], node["memory_bytes"]) == (8, 2**36)


def test_a_mapped_row_has_the_id_of_the_same_row_under_its_own_headings():
    mapped = send_text(
        "app,t,end\nt,5000,1700000000\n", "--map=task=app,duration=t:ms,ended_at=end"
    )
    assert mapped.records == send_text("task,duration_s,ended_at\nt,5,1700000000\n").records


@pytest.mark.parametrize(
    "field, heading, unit",
    [
        ("cpu_s", "cpu_ms", "ms"),
        ("cpu_s", "cpuMs", "Ms"),
        ("cpu_s", "CPU [h]", "h"),
        ("cpu_s", "hours used", "hours"),
        ("peak_memory_bytes", "RSS (MB)", "MB', or :MiB"),
        ("energy_j", "energy_kwh", "kwh"),
    ],
)
def test_a_unit_in_a_heading_is_never_passed_over(field, heading, unit):
    sent = send_text(f"task,duration,{heading}\nt,1,2\n", f"--map={field}={heading}", status=1)
    assert f"--map '{field}={heading}:{unit}" in sent.stderr and not sent.records


def test_a_unit_in_a_nodes_heading_is_never_passed_over():
    for field, heading in ("mhz", "clock_ghz"), ("net", "Link (GB/s)"), ("peak", "kW"):
        sent = send_text(f"name,{heading}\nn1,2\n", f"--map={field}={heading}", status=1)
        assert "give its unit" in sent.stderr and not sent.records


@pytest.mark.parametrize("heading", ["runtime_s", "Elapsed (sec)", "h_rt", "jobID time", "terms"])
def test_other_headings_are_in_seconds(heading):
    assert only_record({"task": "t", heading: 5}, f"--map=duration={heading}")["duration_s"] == 5


@pytest.mark.parametrize(
    "text, seconds",
    [
        ("PT1H30M", 5400),
        ("P1DT0.5S", 86400.5),
        ("1 day, 2:03:04", 93784),
        ("0 days 00:20:34.5", 1234.5),
        ("1+02:03:04", 93784),
        ("1 hour, 5 minutes and 3 seconds", 3903),
    ],
)
def test_durations_as_other_programs_write_them(text, seconds):
    assert only_record(dict(task="t", duration=text))["duration_s"] == seconds


@pytest.mark.parametrize(
    "content, fields, cause",
    [
        ("app,t\na,5\n", "task=app,duration=time", 'no column "time", which --map names'),
        ("app,t\na,5\n", "task=app", "--map duration_s=COLUMN; its columns are app, t"),
        ("app,t\na,5\n", "task=app,duration=t:kg", 'the unit "kg"'),
        ("app,t\na,5\n", "task=app,duration=h:m:s", 'no column "h:m:s"'),
        ("app,t,t\na,5,6\n", "task=app,duration=t", 'two columns are named "t"'),
        ("app  t\na    5\n", "task=app,duration=t", "a comma, semicolon, tab or |"),
        ("cores,clock\n8,2000\n", "name=host,mhz=clock", 'no column "host"'),
        (swf_line(), "task=app", "--map is for tables"),
        ("app,t\na,-5\n", "task=app,duration=t", 'line 2: column "t": duration_s must be'),
        ("app,t\n,5\n", "task=app,duration=t", 'line 2: column "app": task is required'),
        ("task,t\na,P1M\n", "duration=t", 'line 2: t "P1M" is not a duration'),
        ("task,a,b\nt,9,5\n", "started_at=a,ended_at=b", "line 2: it ends 4 s before it starts"),
    ],
)
def test_what_cannot_be_read_names_the_file_and_the_cause(directory, content, fields, cause):
    path = write(directory, content)
    sent = send(path, "--map", fields, status=1)
    assert f"{path}: " in sent.stderr and cause in sent.stderr and not sent.records


@pytest.mark.parametrize(
    "option, cause",
    [
        ("--map=task", "needs FIELD=COLUMN"),
        ("--map=colour=c", '"colour", which is no field'),
        ("--map=task=a,task=b", "names task twice"),
        ("--set=id=1", "all rows would be one run"),
    ],
)
def test_a_bad_option_is_a_usage_error(option, cause):
    assert cause in profctl("import", "-", option, status=2).stderr


def test_an_empty_date_does_not_make_the_others_unix_times():
    sent = send_text("task,duration,ended_at\nt,1,0\nt,2,20240131\n", status=1)
    assert 'line 3: ended_at "20240131" may be a date' in sent.stderr


def test_a_markdown_table_with_a_sum_reads_as_its_rows():
    sent = send_text("| task | duration |\n|:---|---:|\n| a | 5 |\n| b | 7 |\n| Sum: | 12 |\n")
    assert sent.counts == counts(imported=2, skipped=1)


def test_runs_of_all_files_are_sent_in_order_of_ending(directory, rng):
    # Enough to be held on disk meanwhile.
    times = rng.sample(range(10**9, 2 * 10**9), 20000)
    rows = [dict(task="t" * 200, duration=1, ended_at=time) for time in times]
    paths = [write(directory, table(rows[half::2]), str(half)) for half in (0, 1)]
    assert [run["ended_at"] for run in send(*paths).records] == sorted(times)


def test_a_long_import_shows_progress_on_a_terminal_only(daemon, directory):
    path = write(directory, "".join(swf_line(number=n, submit=n) for n in range(6000)))
    screen, terminal = pty.openpty()
    command = [BUILD / "client" / "profctl", "--socket", daemon.socket, "import", path]
    subprocess.run(command, stderr=terminal, check=True, timeout=PATIENCE_S)
    os.close(terminal)
    with open(screen, "rb", buffering=0) as output:
        shown = b""
        while not (b"runs sent" in shown and shown.endswith(b"\r\033[K")):
            shown += output.read(4096)
    assert b"rows read: 5000 (" in shown and b"runs sent: 5000 (83%)" in shown
    assert daemon.ctl("import", path).stderr == ""
