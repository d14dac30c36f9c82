"""Jobs that both `profctl run` and sync record, on a real cluster.

They all start together, as Slurm takes 60 to 90 s to stop the one that runs out of time.
"""

import os
import time

import pytest
from cluster import PATIENT, USER, obstacle, running_cluster
from hook import MIB
from mpis import LANGUAGES, PHASE_SOURCES, build, needs

pytestmark = pytest.mark.skipif(bool(obstacle()), reason=str(obstacle()))

HOLD_300_MIB = "python3 -c 'import time; held = b\"x\" * (300 << 20); time.sleep(8)'"
SCRIPTS = {
    "part": f"RUN sleep 1; {HOLD_300_MIB}",
    "loop": f"for n in 1 2 3 4; do RUN sleep 1; done; {HOLD_300_MIB}",
    "late": "RUN sleep 400",
}


@pytest.fixture(scope="module")
def cluster():
    with running_cluster() as cluster:
        cluster.configure(**PATIENT)
        cluster.sync()
        for name, script in SCRIPTS.items():
            # The wrapper keeps in TMPDIR the job ids that it has used, which all clusters share.
            script = "export TMPDIR=$PWD; " + script.replace(
                "RUN", f"{cluster.users_profctl} run --task {name} --"
            )
            cluster.sbatch(f"--job-name={name}", "--time=1", "--mem=2G", script=script)
        yield cluster


def slack_of(cluster, name):
    tasks = cluster.daemon.call("task.slack")["tasks"]
    return next(task for task in tasks if task["task"] == f"{USER}/{name}")


def wrappers_runs(cluster, name):
    bodies = (event["body"] for event in cluster.daemon.call("events")["events"])
    return [
        run
        for run in bodies
        if run.get("task") == f"{USER}/{name}" and run.get("recorded_by") != "scheduler"
    ]


@pytest.mark.skipif("PROFD_SLURM_ROOT" in os.environ, reason="that root has no MPI")
@pytest.mark.parametrize(
    "mpi, interface",
    [
        pytest.param("mpich", "pmi2", marks=needs("mpich")),
        pytest.param("openmpi", "pmix", marks=needs("openmpi")),
    ],
)
def test_the_ranks_of_srun_are_traced(cluster, directory, mpi, interface):
    sources = [PHASE_SOURCES / "profd.f90", LANGUAGES / "ring.F90"]
    program = build(directory, f"mpifort.{mpi}", "-DUSE_MPI_F08", *sources)
    wrapper = [*cluster.users_profctl.split(), "run", "--timeout=60", "--task", mpi, "--mpi"]
    launcher = ["srun", f"--mpi={interface}", program]
    done = cluster.run("salloc", "--quiet", "--ntasks=2", "--mem=1G", *wrapper, *launcher)
    assert done.stdout == "2\n" and "traced" not in done.stderr

    phases = {phase["name"]: phase for phase in cluster.daemon.call("task.get", task=mpi)["phases"]}
    assert phases["exchange"]["sent_bytes"]["average"] == 2 * 150 * 4
    assert phases["exchange"]["threads"]["average"] == 2


@pytest.mark.parametrize("name", ["part", "loop"])
def test_a_wrapped_part_never_stands_for_the_whole_job(cluster, name):
    (job,) = cluster.learn(f"{USER}/{name}", 1)
    assert wrappers_runs(cluster, name) and job["duration_s"] >= 9

    answer = cluster.daemon.call("query", task=f"{USER}/{name}", node=job["node"], cores=1)
    assert answer["runs"] == 1
    assert answer["duration_s"] == pytest.approx(job["duration_s"], rel=0.1)
    assert answer["memory_bound_bytes"] >= 300 * MIB


def test_a_wrapped_job_that_slurm_stops_at_its_limit_is_a_timeout(cluster):
    deadline = time.monotonic() + 150
    while cluster.run("squeue", "--noheader").stdout and time.monotonic() < deadline:
        time.sleep(1)
    cluster.learn(f"{USER}/late", 1)

    task = slack_of(cluster, "late")
    assert wrappers_runs(cluster, "late") and (task["runs"], task["timeouts"]) == (1, 1)
