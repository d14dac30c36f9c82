"""What a real Slurm records of jobs, as sync and check read it."""

import json
import shutil
import time

import pytest
from cluster import AS_USER, USER, obstacle, running_cluster
from harness import BUILD, wait_until

pytestmark = pytest.mark.skipif(bool(obstacle()), reason=str(obstacle()))

MIB = 2**20
GPU_NODE = (
    "GresTypes=gpu",
    "NodeName=card NodeHostname=localhost Port=7003 Sockets=1 CoresPerSocket=2 ThreadsPerCore=2 "
    "RealMemory=1000 Gres=gpu:2",
    "PartitionName=gpu Nodes=card",
)


def holding(mib):
    return f"python3 -c 'import time; x = b\"x\" * ({mib} << 20); time.sleep(5)'"


# Two jobs need all of the node "small", so the others keep off it.
JOBS = {
    # Slurm looks at limits every 30 s, and signals this one the first time.
    "warned": ("-wlarge --time=1 --signal=B:USR2@55", "trap 'exit 140' USR2; sleep 99 & wait"),
    "restarted": ("-wlarge", '[ "$SLURM_RESTART_COUNT" ] || sleep 999'),
    "exclusive": ("-wsmall --exclusive", holding(200)),
    "all_memory": ("-wsmall --mem=0", "true"),
    "mincpus": ("-wlarge --mincpus=4", holding(200)),
    "two_steps": ("-wlarge --mem=500", f"{holding(100)} & srun {holding(150)}; wait"),
    "step_left": ("-wlarge --mincpus=4", f"srun {holding(200)} & sleep 4"),
    "step_killed": ("-wlarge --mem=50", f"srun {holding(200)}; true"),
    "capped": ("-wlarge --cpu-freq=1200000-2250000:OnDemand", "srun sleep 4"),
    "gpu": ("--partition=gpu --gres=gpu:2", "true"),
}


def sync(cluster):
    """The last record of each run, by its id."""
    cluster.ctl("slurm", "sync", "--state", cluster.home / "bookmark")
    bodies = (event["body"] for event in cluster.daemon.call("events")["events"])
    return {body["id"]: body for body in bodies if "recorded_by" in body}


def runs_of(cluster, name, count=1):
    def found():
        runs = [run for run in sync(cluster).values() if run["task"] == f"{USER}/{name}"]
        return len(runs) == count and runs

    return wait_until(found)


def peak_of(cluster, name):
    """It may still grow, since a step's record can come after its job's."""
    return runs_of(cluster, name)[0].get("peak_memory_bytes", 0)


def findings(done):
    found = json.loads(done.stdout)["findings"]
    return "\n".join("{verdict} {subject}: {message}".format(**finding) for finding in found)


def check(cluster):
    return findings(cluster.ctl("slurm", "check", "--json", status=None))


@pytest.fixture(scope="module")
def cluster():
    with running_cluster(*GPU_NODE, "JobAcctGatherParams=OverMemoryKill") as cluster:
        ids = {
            name: cluster.sbatch(f"--job-name={name}", *options.split(), script=script)[0]
            for name, (options, script) in JOBS.items()
        }
        cluster.restarted = ids["restarted"]
        yield cluster


@pytest.mark.parametrize("name, mib", [("exclusive", 800), ("mincpus", 400), ("all_memory", 8000)])
def test_the_limit_is_what_was_allocated(cluster, name, mib):
    (run,) = runs_of(cluster, name)
    assert (run["outcome"], run["requested_bytes"]) == ("ok", mib * MIB)


def test_a_job_has_its_partition_and_the_top_of_its_clocks_range(cluster):
    wait_until(lambda: runs_of(cluster, "capped")[0].get("mhz") == 2250)
    assert runs_of(cluster, "capped")[0]["partition"] == "main"
    assert "mhz" not in runs_of(cluster, "two_steps")[0]


def test_a_script_and_its_step_are_each_counted_once(cluster):
    wait_until(lambda: peak_of(cluster, "two_steps") >= 250 * MIB)
    assert peak_of(cluster, "two_steps") < 350 * MIB


@pytest.mark.parametrize("name, outcome", [("step_left", "ok"), ("step_killed", "oom")])
def test_a_step_that_is_left_at_the_end_is_told_from_one_killed_for_memory(cluster, name, outcome):
    wait_until(lambda: peak_of(cluster, name) >= 50 * MIB)
    assert runs_of(cluster, name)[0]["outcome"] == outcome


def test_a_restart_in_a_later_sync_is_no_whole_run(cluster):
    job = cluster.restarted
    cluster.run("scontrol", "requeue", job)
    (first,) = runs_of(cluster, "restarted")
    wait_until(lambda: cluster.job(job, "State") == "PENDING")
    # slurmd may refuse a job in the second in which it killed it.
    wait_until(lambda: time.time() > first["ended_at"] + 2)
    cluster.run("scontrol", "update", f"JobId={job}", "StartTime=now")
    assert [(run["id"], run["outcome"]) for run in runs_of(cluster, "restarted", 2)] == [
        (f"slurm:rig:{job}", "cancelled"),
        (f"slurm:rig:{job}:1", "cancelled"),
    ]


def test_gpus_that_slurm_does_not_record_are_unknown(cluster):
    assert "gpus" not in runs_of(cluster, "gpu")[0]
    assert "add gres/gpu to AccountingStorageTRES" in check(cluster)


def test_check_counts_the_threads_that_a_job_gets(cluster):
    assert runs_of(cluster, "gpu")[0]["cores"] == 2
    assert "cpus_per_core" not in check(cluster)
    (cluster.home / "profd.conf").write_text("cpus_per_core = 1")
    found = check(cluster)
    (cluster.home / "profd.conf").write_text("")
    assert "one CPU gets 2; take the setting out" in found


def test_check_reads_the_settings_of_slurmdbd(cluster):
    assert "ok accounting: slurmdbd keeps the jobs" in check(cluster)
    with open(cluster.home / "slurmdbd.conf", "a") as file:
        file.write("PrivateData=jobs\nMaxQueryTimeRange=7-0\nPurgeStepAfter=10days\n")
    cluster.run("sacctmgr", "-i", "reconfigure")
    wait_until(lambda: "no memory of jobs older than 10 days" in check(cluster))
    assert "PrivateData" not in check(cluster)

    profctl = shutil.copy(BUILD / "client/profctl", cluster.home)
    found = findings(cluster.run(*AS_USER, profctl, "slurm", "check", "--json", status=None))
    assert "PrivateData=jobs" in found and "MaxQueryTimeRange" in found


def test_a_member_of_a_federation_that_records_gpus():
    settings = "AccountingStorageTRES=gres/gpu", "FederationParameters=fed_display"
    with running_cluster(*GPU_NODE, *settings) as cluster:
        cluster.run("sacctmgr", "-i", "add", "federation", "all", "clusters=rig")
        wait_until(lambda: "of federation all, only the jobs that ran on rig" in check(cluster))
        assert "ok resources: Slurm records jobs' GPUs" in check(cluster)

        cluster.sbatch("--job-name=gpu", "--partition=gpu", "--gres=gpu:2")
        assert runs_of(cluster, "gpu")[0]["gpus"] == 2
        cluster.sbatch("--job-name=cpu")
        assert runs_of(cluster, "cpu")[0]["gpus"] == 0


def test_a_job_that_is_signalled_before_its_limit_timed_out(cluster):
    assert runs_of(cluster, "warned")[0]["outcome"] == "timeout"
