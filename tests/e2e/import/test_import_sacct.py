"""What the figures and states of Slurm's jobs become."""

import json

import pytest
from accounting import MIB, NOON, job, only_run, sacct, send_jobs, step, without
from harness import profctl
from importing import counts

pytestmark = pytest.mark.usefixtures("slurm_site")


def test_a_job_and_its_steps_are_one_run():
    given = dict(NNodes=2, NCPUS=8, NodeList="n[07-08]", TotalCPU="06:57.815", ReqMem="2G")
    given |= dict(Timelimit="1-02:03:00", AllocTRES="cpu=8,gres/gpu=2,gres/gpu:a100=2,node=2")
    assert only_run(job(**given), step(MaxRSS="10M"), step("1.0", MaxRSS="70M")) == dict(
        id="slurm:c:1",
        task="ann/align",
        user="ann",
        node="n07",
        outcome="ok",
        recorded_by="scheduler",
        duration_s=60,
        submitted_at=NOON,
        ended_at=NOON + 60,
        cpu_s=417.815,
        cores=8,
        gpus=2,
        node_count=2,
        requested_s=93780,
        requested_bytes=1024 * MIB,
        peak_memory_bytes=80 * MIB,
    )


@pytest.mark.parametrize(
    "columns, field, value",
    [
        (dict(ElapsedRaw="", Elapsed="30:00"), "duration_s", 1800),
        (dict(ElapsedRaw="", Elapsed="1-02:03:00"), "duration_s", 93780),
        (dict(ElapsedRaw="", Suspended="00:00:15"), "duration_s", 45),
        (dict(ElapsedRaw=9), "duration_s", 9),
        (dict(ElapsedRaw=0), "duration_s", 0.5),
        (dict(TimelimitRaw=90), "requested_s", 5400),
        (dict(Timelimit="30:00"), "requested_s", 1800),
        (dict(Timelimit="UNLIMITED"), "requested_s", None),
        (dict(Timelimit="Partition_Limit"), "requested_s", None),
        (dict(Timelimit="INVALID"), "requested_s", None),
        (dict(Timelimit="365-00:00:00"), "requested_s", None),
        (dict(TimelimitRaw=4294967294), "requested_s", None),
        (dict(TimelimitRaw=4294967295), "requested_s", None),
        (dict(AdminComment="profd:req=257698037640"), "requested_s", None),
        (dict(AdminComment="profd:script=9f3c"), "script_hash", "9f3c"),
        (dict(AdminComment="profd:gpus=2"), "gpus", 2),
        (dict(AdminComment="profd:gpus=2", AllocTRES="gres/gpu=4"), "gpus", 4),
        (dict(AdminComment="profd:gpus=0.5"), "gpus", None),
        (dict(AdminComment=f"x profd:time=4,script={'a' * 64},req=6 y"), "script_hash", "a" * 64),
        (dict(AdminComment=f"profd:script={'a' * 65}"), "script_hash", None),
        (dict(AdminComment="profd:script=9f3x"), "script_hash", None),
        (dict(AdminComment="profd:script=,req=6"), "script_hash", None),
        (dict(ReqMem="4000Mc", NCPUS=8, NNodes=2), "requested_bytes", 16000 * MIB),
        (dict(ReqMem="4Gn", NCPUS=8, NNodes=2), "requested_bytes", 4096 * MIB),
        (dict(ReqMem="1.50G", NodeList="a,b"), "requested_bytes", 768 * MIB),
        (dict(ReqMem="500"), "requested_bytes", 500 * MIB),
        (dict(ReqMem="0n"), "requested_bytes", None),
        (dict(ReqMem="16?"), "requested_bytes", None),
        (dict(ReqMem="4Gc"), "requested_bytes", None),
        (dict(ReqMem="0?", AllocTRES="mem=8G,node=2"), "requested_bytes", 4096 * MIB),
        (dict(NNodes="1K"), "node_count", 1024),
        (dict(AllocCPUS=4, ReqCPUS=1), "cores", 4),
        (dict(AllocTRES="gres/gpumem=9G,gres/gpu:a=1,gres/gpu:b=2"), "gpus", 3),
        (dict(AllocGRES="gpu:k80:2"), "gpus", 2),
        (dict(AllocTRES="cpu=1"), "gpus", None),
        (dict(UserCPU="01:00", SystemCPU="00:01.500"), "cpu_s", 61.5),
        (dict(TotalCPU="00:00:00"), "cpu_s", None),
        (dict(TotalCPU="00:05.000", State="TIMEOUT"), "cpu_s", None),
        (dict(MaxRSS=""), "peak_memory_bytes", None),
        (dict(ConsumedEnergyRaw=6500, AllocTRES="energy=6500"), "energy_j", None),
    ],
)
def test_a_jobs_columns(columns, field, value):
    assert only_run(job(**columns)).get(field) == value


@pytest.mark.parametrize(
    "columns, mib",
    [
        (dict(MaxRSS="102400K"), 100),
        (dict(MaxRSS=100 * MIB), 100),
        (dict(MaxRSS="0.25G"), 256),
        (dict(TRESUsageInMax="mem=100M,vmem=1G"), 100),
        (dict(MaxRSS="100M", NTasks=8, NNodes=2), 400),
        (dict(MaxRSS="100M", NTasks=2, NNodes=2, TRESUsageInTot="mem=200M"), 100),
        (dict(MaxRSS="100M", NTasks=4, NNodes=1, TRESUsageInTot="mem=130M"), 130),
        (dict(MaxRSS="100M", NTasks=4, NNodes=2, AveRSS="40M"), 120),
        (dict(MaxRSS="100M", NTasks="", TRESUsageInTot="mem=600M", AllocTRES="node=2"), 300),
        (dict(MaxRSS="0"), 1),
    ],
)
def test_the_peak_is_that_of_the_fullest_node_in_any_step(columns, mib):
    run = only_run(job(), step("1.0", seconds=9, **columns), step("1.1", NOON + 9, 9, MaxRSS="1M"))
    assert run["peak_memory_bytes"] == mib * MIB


@pytest.mark.parametrize("second_starts, nodes, mib", [(10, 1, 150), (30, 1, 100), (10, 2, 100)])
def test_steps_that_run_at_once_add_up(second_starts, nodes, mib):
    first = step("1.0", NOON, 30, MaxRSS="100M", NNodes=1)
    second = step("1.1", NOON + second_starts, 30, MaxRSS="50M", NNodes=1)
    assert only_run(job(NNodes=nodes), first, second)["peak_memory_bytes"] == mib * MIB


@pytest.mark.parametrize(
    "of_job, of_step, outcome",
    [
        (dict(State="TIMEOUT", ExitCode="0:0"), dict(State="CANCELLED"), "timeout"),
        (dict(State="DEADLINE"), None, "timeout"),
        (dict(State="OUT_OF_MEMORY"), None, "oom"),
        ({}, dict(State="OUT_OF_MEMORY", MaxRSS="0"), "oom"),
        (dict(DerivedExitCode="0:125"), None, "oom"),
        (dict(State="FAILED", ReqMem="50M"), dict(State="CANCELLED by 0", MaxRSS="200M"), "oom"),
        (dict(AllocTRES="mem=50M"), dict(State="CANCELLED by 0", MaxRSS="200M"), "oom"),
        (dict(ReqMem="50Mn"), dict(State="CANCELLED by 0", MaxRSS="200M"), "oom"),
        (dict(ReqMem="50M"), dict(State="CANCELLED by 0", MaxRSS="200M"), "failed"),
        (dict(ReqMem="5", AllocTRES="mem=1G"), dict(State="CANCELLED by 0", MaxRSS="9M"), "failed"),
        (dict(ReqMem="50M"), dict(State="CANCELLED", ExitCode="0:9", MaxRSS="200M"), "ok"),
        (dict(AllocTRES="mem=50M"), dict(State="CANCELLED", MaxRSS="200M"), "ok"),
        (dict(AllocTRES="mem=50M"), dict(State="CANCELLED by 7", MaxRSS="200M"), "oom"),
        (dict(ReqMem="50M"), dict(State="CANCELLED by 7", MaxRSS="200M"), "failed"),
        (dict(ReqMem="5", AllocTRES="mem=1G"), dict(State="CANCELLED by 7", MaxRSS="9M"), "ok"),
        (dict(ReqMem="50M"), dict(MaxRSS="200M"), "ok"),
        (dict(ReqMem="50M"), dict(State="CANCELLED", ExitCode="0:9", MaxRSS="9M"), "ok"),
        (dict(DerivedExitCode="0:9"), None, "failed"),
        (dict(DerivedExitCode="1:0"), None, "failed"),
        ({}, dict(State="FAILED"), "failed"),
        ({}, dict(State="CANCELLED", ExitCode="0:11"), "failed"),
        (dict(State="CANCELLED by 1001"), None, "cancelled"),
        (dict(State="PREEMPTED"), None, "cancelled"),
        (dict(State="NODE_FAIL"), None, "cancelled"),
    ],
)
def test_outcomes(of_job, of_step, outcome):
    steps = [step("1.0", **of_step)] if of_step else []
    assert only_run(job(**of_job), *steps)["outcome"] == outcome


def test_without_states_the_exit_code_and_the_end_still_tell():
    rows = [job(1, ExitCode="0:0"), job(2, ExitCode="3:0"), job(3, End="Unknown")]
    sent = send_jobs([without(row, "State") for row in rows])
    assert [run.get("outcome") for run in sent.records] == [None, "failed"]
    assert "without the column State" in sent.stderr


def test_jobs_that_never_ran_or_still_run_are_skipped_and_counted():
    waiting = dict(seconds=0, Timelimit="Partition_Limit", NodeList="None assigned")
    rows = [
        job(1, State="CANCELLED by 0", Start="None", **waiting),
        job("2_[1-99:2%5]", State="PENDING", Start="Unknown", End="Unknown", **waiting),
        job("3_[1,4-7]", State="CANCELLED by 0", **waiting),
        job(4, State="DEADLINE", seconds=0),
        job(5, State="RUNNING", End="Unknown"),
        step("5.batch", State="RUNNING", End="Unknown"),
        job(6, State="SUSPENDED", End="Unknown"),
        job(7, State="REVOKED"),
    ]
    assert send_jobs(rows).counts == counts(skipped=7)


@pytest.mark.parametrize(
    "comment, expected",
    [
        ("profd:time=50,bound=90.5,mem=2e9,conf=0.95,req=7200", (90.5, 2e9, 0.95, 7200)),
        ("moved by bob profd:bound=90,new=1 see #7", (90, None, None, 600)),
        ("profd:time=4,guess=1,req=60", (None, None, None, 60)),
        ("profd:bound=10 profd:bound=20", (20, None, None, 600)),
        ("profd:bound=nan,mem=-1,conf=1,req=1h", (None, None, None, 600)),
        ("notprofd:bound=90", (None, None, None, 600)),
    ],
)
def test_the_hooks_annotation_gives_the_bounds_and_the_original_request(comment, expected):
    run = only_run(job(Timelimit="10:00", AdminComment=comment))
    fields = "issued_bound_s", "issued_bound_bytes", "confidence", "requested_s"
    assert tuple(map(run.get, fields)) == expected


def learn(daemon, rows):
    daemon.ctl("import", "-", input=sacct(rows).encode())
    return daemon.call("query", task="ann/align")


def series(first_id, count, seconds, memory, **columns):
    for id in range(first_id, first_id + count):
        yield job(id, NOON + 100 * id, seconds, **columns)
        yield step(f"{id}.batch", NOON + 100 * id, seconds, MaxRSS=memory)


def test_timeouts_raise_the_time_bound_and_leave_the_memory_bound(daemon):
    before = learn(daemon, [*series(1, 10, 50, "100M")])
    after = learn(daemon, [*series(11, 5, 65, "100M", State="TIMEOUT")])
    assert after["duration_bound_s"] > 65
    assert 100 * MIB <= after["memory_bound_bytes"] <= before["memory_bound_bytes"]


def test_memory_kills_raise_the_bound_once_and_hold_their_nodes(daemon):
    killed = learn(daemon, [*series(1, 20, 4, "204K", State="OUT_OF_MEMORY", ReqMem="1000M")])
    assert killed["memory_bound_bytes"] > 1000 * MIB and killed["duration_s"] == 4
    later = learn(daemon, [*series(21, 20, 60, "1200M", ReqMem="2G")])
    assert 1200 * MIB <= later["memory_bound_bytes"] < 2048 * MIB


def test_a_backtest_asks_at_submission_and_needs_no_cluster():
    def unanswered(**columns):
        rows = [without(row, "Cluster") for row in series(1, 10, 50, "100M", **columns)]
        done = profctl("backtest", "-", "--json", input=sacct(rows).encode())
        assert done.stderr == ""
        return json.loads(done.stdout)["memory"]["profd"]["unanswered"]

    assert unanswered() == 1
    assert unanswered(Submit=NOON) == 10
