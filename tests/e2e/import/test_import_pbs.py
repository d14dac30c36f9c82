"""The accounting logs of PBS Professional and Torque."""

import pytest
from accounting import NOON
from batch_logs import GIB, only_run, outcomes, pbs, pbs_event, pbs_pro
from importing import CASES, counts, send, send_text, write

pytestmark = pytest.mark.usefixtures("slurm_site")


def test_an_end_record_becomes_a_run():
    assert send(CASES / "pbs-accounting.log").records == [
        dict(
            task="ann/sim",
            id="torque:77.head@1772445600",
            recorded_by="scheduler",
            user="ann",
            account="lab",
            partition="main",
            node="n01",
            cores=4,
            node_count=1,
            submitted_at=1772445000,
            ended_at=1772449200,
            duration_s=3600,
            requested_s=7200,
            cpu_s=13800,
            peak_memory_bytes=2 * GIB,
            outcome="ok",
        )
    ]


def test_other_events_and_an_arrays_summary_are_no_runs():
    log = pbs_event("L", "license", "floating license hour:0 day:0 month:0 max:0")
    log += pbs_event("Q", text="queue=main") + pbs(type="S") + pbs_event("a", text="Priority=3")
    log += pbs_event("A", "8.head", "Job deleted as result of dependency on job 6.head")
    log += pbs_pro("9[1].head") + pbs_pro("9[2].head") + pbs_pro("9[].head") + pbs(type="e")
    sent = send_text(log)
    assert [run["id"] for run in sent.records] == [f"pbs:9[{i}].head@{NOON}" for i in (1, 2)]
    assert (sent.counts, sent.stderr) == (counts(imported=2), "")


@pytest.mark.parametrize(
    "line, task",
    [
        (pbs("9[3].head", jobname="fit-3"), "ann/fit"),
        (pbs("9-3.head", jobname="fit-3"), "ann/fit"),
        (pbs("9.head", jobname="fit-3"), "ann/fit-3"),
        (pbs_pro("9[3].head", jobname="fit-3"), "ann/fit-3"),
        (pbs(jobname="two words;more"), "ann/two words;more"),
        (pbs(jobname="x user=root"), "ann/x"),
    ],
)
def test_the_task_is_the_users_name_for_the_job(line, task):
    assert only_run(line)["task"] == task


@pytest.mark.parametrize(
    "line, account",
    [
        (pbs_pro(account='"P1 a=b"', project="x"), "P1 a=b"),
        (pbs_pro(project="x"), "x"),
        (pbs_pro(), "lab"),
    ],
)
def test_the_account_is_the_first_that_is_given(line, account):
    assert only_run(line)["account"] == account


@pytest.mark.parametrize(
    "hosts, asks, cores, nodes, gpus",
    [
        ("a/0*16+b/1*16+a/1*4", dict(ngpus=0), 36, 2, 0),
        ("a/3+a/2+b/0+b/1", dict(ncpus=1, nodes="2:ppn=2:gpus=2:avx"), 4, 2, 4),
        ("a/0-3,8+b/0-7", dict(nodes="a:ppn=5:gpus=1+1:ppn=8"), 13, 2, 1),
        ("a:15002/0", dict(ncpus=8), 8, 1, None),
    ],
)
def test_each_way_to_list_hosts(hosts, asks, cores, nodes, gpus):
    run = only_run(pbs(exec_host=hosts, asks=asks))
    assert (run["node"], run["cores"], run["node_count"]) == ("a", cores, nodes)
    assert run.get("gpus") == gpus


def test_without_hosts_the_request_stands_in():
    run = only_run(pbs(exec_host=None, asks=dict(nodes="2:ppn=28", nodect=2)))
    assert (run["cores"], run["node_count"]) == (56, 2)


def memory(line):
    run = only_run(line)
    return run["requested_bytes"] / GIB, run["peak_memory_bytes"] / GIB


def test_memory_is_that_of_the_fullest_host():
    chunks = "(a[0]:ncpus=2:mem=4gb+a[1]:ncpus=2:mem=4gb)+(b:ncpus=4:mem=4gb)+(a[0]:mem=4194304kb)"
    job = dict(asks=dict(mem="16gb"), used=dict(mem="8388608kb"))
    assert memory(pbs_pro(exec_host="a/0*4+b/0*4+a/1", exec_vnode=chunks, **job)) == (12, 6)
    assert memory(pbs(exec_host="a/0-5+b/0-1", **job)) == (12, 6)
    assert memory(pbs(exec_host="a/0-5+b/0-1", **job | dict(asks=dict(pmem="256mw")))) == (12, 6)


@pytest.mark.parametrize(
    "cput, used, peak",
    [("00:40:00", "3gb", 3), ("00:10:00", "3gb", 3), ("02:40:00", "3gb", 0.75), ("9", "8gb", 2)],
)
def test_memory_is_not_spread_over_hosts_that_show_no_work(cput, used, peak):
    job = dict(asks=dict(mem="16gb"), used=dict(cput=cput, mem=used))
    assert memory(pbs(exec_host="a/0-3+b/0-3+c/0-3+d/0-3", **job)) == (4, peak)


def test_a_job_that_is_held_to_virtual_memory_needs_that():
    used = dict(mem="1gb", vmem="3gb")
    assert memory(pbs(asks=dict(vmem="4gb"), used=used)) == (4, 3)
    assert memory(pbs(asks=dict(vmem="4gb", mem="2gb"), used=used)) == (2, 1)


def test_no_cpu_time_counts_only_where_all_of_the_job_was_seen():
    used = dict(cput="00:00:00", mem="900kb")
    assert only_run(pbs(used=used))["cpu_s"] == 0
    assert not {"cpu_s", "peak_memory_bytes"} & set(only_run(pbs(exec_host="a/0+b/0", used=used)))
    assert only_run(pbs(used=dict(cput="86")))["cpu_s"] == 86


def test_gpu_time_and_energy():
    used = {"GPU_startTime_per_node_gpu": "a:(gpu0:Tue Sep 03 23:26:22 2019)", "energy": "0.5"}
    used["GPU_smUtilization_average_per_node_gpu"] = "a:(gpu0:80%+gpu1:0%)+b:(gpu0:45%)"
    run = only_run(pbs_pro(asks=dict(ngpus=3, place="scatter:excl"), used=used))
    assert (run["gpus"], run["gpu_s"], run["energy_j"]) == (3, 750, 1.8e6)
    assert "energy_j" not in only_run(pbs_pro(used=used))


@pytest.mark.parametrize("walltime, seconds", [("00:04:00", 240), ("00:00:00", 600), (None, 600)])
def test_the_duration_leaves_out_suspension(walltime, seconds):
    assert only_run(pbs(used=dict(walltime=walltime)))["duration_s"] == seconds


FULL = dict(asks=dict(mem="1gb"), used=dict(mem="1048000kb"))
OVER = dict(asks=dict(mem="1gb"), used=dict(mem="1200mb"))


@pytest.mark.parametrize(
    "log, outcome",
    [
        (pbs_pro(Exit_status=-29), "timeout"),
        (pbs_pro(Exit_status=-27), "oom"),
        (pbs_pro(Exit_status=-26), "oom"),
        (pbs_pro(Exit_status=-11), "cancelled"),
        (pbs_pro(Exit_status=-10), "failed"),
        (pbs(Exit_status=-11), "timeout"),
        (pbs(Exit_status=-10), "oom"),
        (pbs(Exit_status=1), "failed"),
        (pbs(Exit_status=271), "cancelled"),
        (pbs(Exit_status=271, seconds=3630), "timeout"),
        (pbs(Exit_status=271, **OVER), "oom"),
        (pbs_pro(Exit_status=137, **FULL), "oom"),
        (pbs_pro(Exit_status=137), "failed"),
        (pbs_pro(Exit_status=0, seconds=3630, **FULL), "ok"),
        (pbs_event("D") + pbs(Exit_status=0), "cancelled"),
        (pbs_event("D") + pbs(Exit_status=265, **FULL), "cancelled"),
        (pbs_event("D") + pbs(Exit_status=0, seconds=3630), "timeout"),
        (pbs_event("D") + pbs_event("Q", text="queue=main") + pbs(), "ok"),
    ],
)
def test_outcomes(log, outcome):
    assert outcomes(log) == [outcome]


def test_a_rerun_waits_from_the_end_of_the_attempt_before_even_in_another_file(directory):
    first = write(directory, pbs_pro(type="R", Exit_status=-11), "20260101")
    second = write(directory, pbs_pro(start=NOON + 86400, run_count=2), "20260102")
    for files in [first, second], [first, second, first, second]:
        runs = {run["id"]: (run["outcome"], run["submitted_at"]) for run in send(*files).records}
        assert runs == {
            f"pbs:7.head@{NOON}": ("cancelled", NOON - 100),
            f"pbs:7.head@{NOON + 86400}": ("cancelled", NOON + 600),
        }


def test_a_start_that_failed_takes_nothing_from_the_next():
    last = pbs_pro(start=NOON + 60, run_count=2)
    sent = send_text(pbs_pro(type="R", Exit_status=-3, seconds=3) + last)
    assert (sent.counts, sent.records[0]["outcome"]) == (counts(imported=1, skipped=1), "ok")
    assert outcomes(last) == outcomes(pbs(start_count=2)) == ["cancelled"]
    assert outcomes(pbs_event("R", text="") + pbs()) == ["cancelled"]


def test_a_job_that_goes_on_from_a_checkpoint_counts_only_its_own_time():
    run = only_run(pbs_pro(run_count=2, used=dict(walltime="00:40:00", cput="00:20:00")))
    assert (run["duration_s"], run["cpu_s"]) == (600, 300)


@pytest.mark.parametrize(
    "line, message",
    [
        (pbs()[:90] + "\n", "it lacks end, so it may have been cut short"),
        (pbs(asks=dict(mem="lots")), "cannot read Resource_List.mem=lots"),
        (pbs(exec_host="a/x"), "cannot read exec_host=a/x"),
        (pbs(seconds=-5, used=dict(walltime=None)), "it ends 5 s before it starts"),
        ("qmgr\n", "it does not start with DATE TIME;TYPE;ID;"),
    ],
)
def test_a_bad_record_costs_only_itself(line, message):
    sent = send_text(pbs("1.head") + line + pbs("2.head"), status=1)
    assert sent.counts == counts(imported=2, rejected=1)
    assert sent.stderr == f"profctl: -: line 2: {message}\n"


@pytest.mark.parametrize("text", ["", "Job deleted as result of dependency on job 6.head"])
def test_a_day_may_start_with_many_aborted_jobs(text):
    log = "".join(pbs_event("A", f"{number}.head", text) for number in range(10, 50))
    assert outcomes(log + pbs()) == ["ok"]


def test_a_table_that_starts_alike_stays_a_table():
    run = only_run("ended_at;node;task;duration_s\n2026-01-31 10:00:00;E;7.head;60\n")
    assert (run["node"], run["task"]) == ("E", "7.head")
