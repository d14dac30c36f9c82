"""Jobs that needed more, or had another limit, than a plain reading of sacct's columns says."""

import re

import pytest
from accounting import MIB, NOON, job, only_run, sacct, send_jobs, step, without
from harness import DATA, profctl
from importing import send

pytestmark = pytest.mark.usefixtures("slurm_site")

GIB = 1024 * MIB
HOUR = 3600


def sample(name):
    return DATA / "sacct" / f"{name}.txt"


def figures(runs, *fields):
    return {tuple(map(run.get, fields)) for run in runs}


def test_an_exclusive_job_has_the_limit_of_its_allocation():
    runs = send(sample("exclusive")).records
    assert figures(runs, "outcome", "requested_bytes") == {("ok", 180 * GIB)}


@pytest.mark.parametrize(
    "columns, peak, mib",
    [
        (dict(ReqMem="100M", AllocTRES="cpu=4,mem=400M,node=1"), "300M", 400),
        (dict(ReqMem="32000M", AllocTRES="cpu=1,mem=8000M,node=1"), "300M", 8000),
        (dict(ReqMem="62.50G", AllocTRES="cpu=24,mem=40000M,node=2"), "300M", 20000),
        (dict(ReqMem="400M", AllocTRES="cpu=1,node=1"), "300M", 400),
        (dict(ReqMem="100M"), "300M", None),
        (dict(ReqTRES="mem=100M"), "300M", None),
    ],
)
def test_the_limit_is_what_was_allocated_and_never_a_request_that_was_passed(columns, peak, mib):
    run = only_run(job(**columns), step(MaxRSS=peak))
    assert (run["outcome"], run.get("requested_bytes")) == ("ok", mib and mib * MIB)


def test_a_node_with_more_than_its_share_is_not_taken_to_be_above_the_limit():
    killed = step(State="CANCELLED by 0", MaxRSS="30G", AllocTRES="mem=32G,node=1")
    assert only_run(job(State="FAILED", AllocTRES="mem=40G,node=2"), killed)["outcome"] == "failed"


def test_the_last_attempt_of_a_requeued_job_lowers_no_bound(daemon):
    runs = send(sample("requeued")).records
    assert figures(runs, "outcome", "duration_s") == {("cancelled", 3 * HOUR), ("cancelled", 600)}
    daemon.ctl("import", sample("requeued"))
    answer = daemon.call("query", task="ann/train")
    assert answer["duration_bound_s"] >= 3 * HOUR and answer["limit_s"] is None


@pytest.mark.parametrize(
    "earlier, last, outcome",
    [
        ([("PREEMPTED", 900)], {}, "cancelled"),
        ([("NODE_FAIL", 900), ("REQUEUED", 1)], {}, "cancelled"),
        ([("FAILED", 900)], {}, "cancelled"),
        ([("NODE_FAIL", 20)], {}, "ok"),
        ([("NODE_FAIL", 20), ("NODE_FAIL", 20)], {}, "cancelled"),
        ([("REQUEUED", 900)], dict(State="TIMEOUT"), "timeout"),
        ([("REQUEUED", 900)], dict(State="OUT_OF_MEMORY"), "oom"),
        ([], dict(Restarts=0), "ok"),
        ([], dict(Restarts=1), "cancelled"),
        ([("NODE_FAIL", 20)], dict(Restarts=1), "ok"),
        ([("NODE_FAIL", 20)], dict(Restarts=2), "cancelled"),
    ],
)
def test_a_restart_is_whole_only_if_no_work_can_have_been_carried_over(earlier, last, outcome):
    rows = [job(1, NOON + 1000 * i, s, State=state) for i, (state, s) in enumerate(earlier)]
    assert send_jobs([*rows, job(1, NOON + 2000, 600, **last)]).records[-1]["outcome"] == outcome


def test_without_the_number_of_tasks_memory_is_unknown_and_the_column_is_named():
    sent = send(sample("no-ntasks"))
    assert figures(sent.records, "outcome", "peak_memory_bytes") == {("ok", None)}
    assert "without the column NTasks, the memory of 5 jobs is unknown" in sent.stderr


@pytest.mark.parametrize(
    "id, columns",
    [
        ("1.batch", dict(NCPUS=8)),
        ("1.0", dict(NCPUS=2, NNodes=2)),
        ("1.0", dict(NCPUS=8, TRESUsageInTot="mem=1G")),
    ],
)
def test_the_number_of_tasks_is_not_always_needed(id, columns):
    sent = send_jobs([job(), without(step(id, MaxRSS="1G", **columns), "NTasks")])
    assert sent.records[0]["peak_memory_bytes"] == GIB and sent.stderr == ""


@pytest.mark.parametrize("seconds, peak", [(31, GIB), (60, None)])
def test_steps_that_must_have_overlapped_need_their_times(seconds, peak):
    rows = [job(), *(step(f"1.{i}", seconds=seconds, MaxRSS="1G") for i in range(2))]
    sent = send_jobs([without(row, "Submit", "Start", "End") for row in rows])
    assert sent.records[0].get("peak_memory_bytes") == peak
    assert ("without the column Start" in sent.stderr) == (peak is None)


def test_a_script_and_its_step_add_up():
    assert figures(send(sample("batch-plus-step")).records, "peak_memory_bytes") == {(7 * GIB,)}


@pytest.mark.parametrize(
    "of_job, peaks, gib",
    [
        ({}, {"interactive": 3, "extern": 1, "0": 4}, 8),
        ({}, {"batch": 3, "extern": 2}, 5),
        ({}, {"batch": 1, "0": 4, "1": 2}, 5),
        (dict(AllocTRES="mem=5G"), {"batch": 3, "0": 4}, 5),
        (dict(AllocTRES="mem=2G"), {"batch": 3, "0": 4}, 4),
        (dict(ReqMem="5G"), {"batch": 3, "0": 4}, 7),
    ],
)
def test_steps_that_last_the_whole_job_add_up_to_at_most_its_allocation(of_job, peaks, gib):
    steps = [
        step(f"1.{name}", NOON + 10 * i, 10, MaxRSS=f"{peak}G")
        for i, (name, peak) in enumerate(peaks.items())
    ]
    assert only_run(job(**of_job), *steps)["peak_memory_bytes"] == gib * GIB


@pytest.mark.parametrize(
    "name, option, least",
    [
        ("exclusive", "mem", 65 * GIB),
        ("no-ntasks", "mem", 14400 * MIB),
        ("batch-plus-step", "mem", 7 * GIB),
        ("requeued", "time", 3 * HOUR),
    ],
)
def test_the_report_advises_no_less_than_the_jobs_needed(name, option, least):
    for advice in re.findall(rf"--{option}=([\d:MG-]+)", profctl("report", sample(name)).stdout):
        if option == "mem":
            assert int(advice[:-1]) * dict(M=MIB, G=GIB)[advice[-1]] >= least
        else:
            parts = reversed(re.split("[-:]", advice))
            assert sum(int(n) * unit for n, unit in zip(parts, [1, 60, HOUR, 24 * HOUR])) >= least


@pytest.mark.parametrize(
    "left_s, columns, outcome",
    [
        (30, dict(State="FAILED", ExitCode="140:0"), "timeout"),
        (30, dict(State="FAILED"), "timeout"),
        (600, dict(State="FAILED", ExitCode="12:0"), "timeout"),
        (600, dict(State="FAILED", ExitCode="0:10"), "timeout"),
        (600, dict(State="FAILED", ExitCode="1:0", DerivedExitCode="0:10"), "timeout"),
        (600, dict(DerivedExitCode="138:0"), "timeout"),
        (600, dict(State="FAILED", ExitCode="1:0"), "failed"),
        (-600, dict(State="FAILED", ExitCode="1:0"), "failed"),
        (2 * HOUR, dict(State="FAILED", ExitCode="140:0"), "failed"),
        (30, dict(State="FAILED", Timelimit="UNLIMITED"), "failed"),
        (30, dict(DerivedExitCode="1:0"), "failed"),
        (30, dict(State="CANCELLED by 7"), "cancelled"),
        (30, {}, "ok"),
    ],
)
def test_a_job_that_was_signalled_before_its_limit_timed_out(left_s, columns, outcome):
    row = job(seconds=4 * HOUR - left_s, Timelimit="04:00:00") | columns
    assert only_run(row)["outcome"] == outcome


def test_a_short_job_that_fails_at_once_did_not_time_out():
    assert only_run(job(seconds=2, State="FAILED", Timelimit="01:00"))["outcome"] == "failed"


def test_tasks_that_nextflow_stopped_raise_the_bound_above_their_limit(daemon):
    stopped = dict(seconds=4 * HOUR - 30, State="FAILED", ExitCode="140:0")
    rows = [job(i, NOON + i * 86400, HOUR) for i in range(4)]
    rows += [job(i, NOON + i * 86400, Timelimit="04:00:00", **stopped) for i in range(4, 8)]
    daemon.ctl("import", "-", input=sacct(rows).encode())
    assert daemon.call("query", task="ann/align")["duration_bound_s"] > 4 * HOUR


def test_a_job_has_no_gpus_only_where_slurm_was_recording_them():
    rows = [
        job(1, NOON, AllocTRES="cpu=1"),
        job(2, NOON + 200, AllocTRES="cpu=1,gres/gpu=2"),
        job(3, NOON + 100, AllocTRES="cpu=1"),
        job(4, NOON + 300, AllocTRES="cpu=1"),
        job(5, NOON + 300, AllocTRES="cpu=1", Cluster="other"),
    ]
    gpus = {run["id"][-1]: run.get("gpus") for run in send_jobs(rows).records}
    assert gpus == {"1": None, "2": 2, "3": None, "4": 0, "5": None}
