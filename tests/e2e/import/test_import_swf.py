"""Logs in the Standard Workload Format."""

import pytest
from importing import counts, send_text, swf_line, without_ids, write

START = 1_000_000_000
HEADER = f"; Version: 2.2\n; UnixStartTime: {START}\n; MaxNodes: 4\n; MaxProcs: 32\n;\n"
LOG = HEADER + swf_line(number=1) + swf_line(number=2, submit=5, run=90)


def only_run(*options, **job):
    (run,) = send_text(HEADER + swf_line(**job), *options).records
    return run


def test_a_job_becomes_a_run_with_the_memory_of_one_node():
    job = dict(submit=100, wait=20, run=60, processors=16, cpu=50, memory=1000)
    run = only_run(**job, requested_processors=12, requested_time=600, requested_memory=2000)
    assert without_ids([run]) == [
        dict(
            task="u7/3",
            user="u7",
            cores=12,
            duration_s=60,
            cpu_s=16 * 50,
            peak_memory_bytes=8 * 1000 * 1024,
            requested_bytes=8 * 2000 * 1024,
            requested_s=600,
            submitted_at=START + 100,
            ended_at=START + 180,
            outcome="ok",
        )
    ]


def test_the_group_is_the_account():
    assert only_run(group=4)["account"] == "g4"


def test_what_the_log_does_not_know_is_absent():
    sent = send_text(swf_line(status=-1, memory=0, cpu=0, requested_time=10**9))
    assert without_ids(sent.records) == [dict(task="u7/3", user="u7", duration_s=60)]


def test_a_job_that_reached_its_limit_timed_out_there():
    run = only_run(run=630, requested_time=600)
    assert (run["outcome"], run["duration_s"], run["ended_at"]) == ("timeout", 600, START + 630)


@pytest.mark.parametrize("status, outcome", [(0, "failed"), (5, "cancelled")])
def test_failures_teach_unless_told_otherwise(status, outcome):
    assert "outcome" not in only_run(status=status)
    assert only_run("--swf-failures=ignore", status=status)["outcome"] == outcome


def test_jobs_that_never_ran_are_reported_in_one_line():
    sent = send_text(LOG + swf_line(number=3, run=0) + swf_line(number=4, run=-1))
    assert sent.counts == counts(imported=2, skipped=2)
    assert sent.stderr == "profctl: -: skipped 2 rows, first on line 8: the job has no run time\n"


def test_a_job_in_parts_counts_once():
    parts = swf_line(run=20, status=2) + swf_line(run=30, status=3)
    assert [run["duration_s"] for run in send_text(parts).records] == [50]
    assert [run["duration_s"] for run in send_text(parts + swf_line(run=51)).records] == [51]
    assert send_text(swf_line(status=2)).counts == counts(skipped=1)


@pytest.mark.parametrize("header", [HEADER, ""], ids=["dated", "undated"])
def test_jobs_are_sent_in_order_of_ending(header):
    jobs = swf_line(run=500) + swf_line(submit=10, wait=100, run=5) + swf_line(submit=20, run=30)
    assert [run["duration_s"] for run in send_text(header + jobs).records] == [30, 5, 500]


@pytest.mark.parametrize(
    "respelt",
    [
        "\ufeff" + LOG.replace("\n", "\r\n"),
        LOG.replace(" -1", "\t-1.00"),
        "Jobs of 2001\n\n" + LOG.replace("\n", "\n\n  "),
        LOG.replace("-1\n", "-1 42 ; added by a simulator\n"),
    ],
    ids=["windows", "tabs", "title-and-gaps", "extra-field"],
)
def test_another_spelling_gives_the_same_runs(respelt):
    assert send_text(respelt).records == send_text(LOG).records


@pytest.mark.parametrize(
    "line, cause",
    [
        (swf_line(run="1,5"), 'field 4 (run time), "1,5", is not a number'),
        (swf_line(status=9), "status must be"),
        ("3 0 0\n", "a job has 18 fields, and this line has 3"),
        ("3 0 0 " + swf_line(), "the first job has 18 fields, and this line has 21"),
    ],
)
def test_a_bad_line_costs_only_itself(line, cause):
    sent = send_text(LOG + line + swf_line(number=4), status=1)
    assert sent.counts == counts(imported=3, rejected=1)
    assert "line 8: " + cause in sent.stderr


def test_importing_again_adds_only_new_jobs_under_any_file_name(daemon, directory):
    assert daemon.json("import", write(directory, LOG)) == counts(imported=2)
    grown = write(directory, LOG + swf_line(number=3), "grown")
    assert daemon.json("import", grown) == counts(imported=1, duplicates=2)
    other_year = write(directory, LOG.replace(str(START), str(START + 10**8)))
    assert daemon.json("import", other_year) == counts(imported=2)


def test_ids_of_jobs_never_change():
    assert only_run()["id"] == "49b5f38e8bb9db5fcc0173b7e317022c"
