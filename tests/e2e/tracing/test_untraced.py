"""What `profctl run --mpi` learns from the ranks: their number, or why there is no trace."""

import os
import shlex
import shutil
import subprocess

import pytest
from harness import PATIENCE_S, wait_until
from mpis import EACH_MPI, LANGUAGES, PROGRAMS, TRACER, build, command, mpiexec, needs

pytestmark = needs("mpich")

NAMES = command("control names")


def complaint(wrapper, *words, **options):
    """The one line of a job that is recorded without its trace."""
    # MPICH's mpiexec dies of SIGPIPE if it passes on the end of its input to ranks that are gone.
    reading, writing = os.pipe()
    with open(reading) as endless, open(writing, "w"):
        done = wrapper.run("--mpi", *words, stdin=endless, input=None, **options)
    (line,) = done.stderr.splitlines()
    assert "not traced" in line and list(wrapper.learned()) == ["run"]
    return line


@pytest.mark.parametrize("mpi", EACH_MPI)
@pytest.mark.parametrize("ranks", [1, 2, 4])
def test_the_cores_are_the_ranks_that_ran(wrapper, mpi, ranks):
    program = command("control names", mpi=mpi)
    assert wrapper.record("--mpi", *mpiexec(ranks, mpi), *program)["cores"] == ranks
    events = wrapper.daemon.call("events")["events"]
    assert {event["body"]["cores"] for event in events} == {ranks}


def test_threads_count_as_cores_although_they_call_no_mpi(wrapper):
    assert wrapper.record("--mpi", *command("control hybrid", 2))["cores"] == 2 * 3


def test_programs_in_turn_have_the_cores_of_the_largest(wrapper):
    script = "; ".join(shlex.join(map(str, command("control names", n))) for n in (2, 3, 2))
    assert wrapper.record("--mpi", "sh", "-c", script)["cores"] == 3


def test_cores_that_were_given_or_allocated_stand(wrapper):
    assert wrapper.record("--mpi", "--cores", 7, *NAMES)["cores"] == 7
    assert wrapper.record("--mpi", *NAMES, env={"SLURM_JOB_CPUS_PER_NODE": "9"})["cores"] == 9


def test_bounds_are_asked_for_only_if_the_cores_are_known(wrapper):
    wrapper.run("--mpi", *NAMES)
    assert "issued_bound_s" not in wrapper.record("--mpi", *NAMES)
    assert "issued_bound_s" in wrapper.record("--mpi", "--cores", 1, *NAMES)


def test_a_command_without_mpi(wrapper):
    assert "uses no MPI" in complaint(wrapper, "true")
    assert wrapper.record("--mpi", "true")["cores"] == wrapper.record("true")["cores"]


def test_a_static_program(wrapper):
    program = build(wrapper.directory, "cc", "-static", "-xc", "-", source="int main() {}")
    assert f"{program} is statically linked" in complaint(wrapper, *mpiexec(2), program)


def test_a_launcher_that_drops_the_preload(wrapper):
    assert "without LD_PRELOAD" in complaint(wrapper, *mpiexec(2), "env", "-uLD_PRELOAD", *NAMES)


def test_one_rank_without_the_tracer(wrapper):
    launch = [*mpiexec(1), *NAMES, ":", "-n", 1, "env", "-uLD_PRELOAD", *NAMES]
    assert "only 1 of its 2 ranks" in complaint(wrapper, *launch)


def test_a_rank_on_another_node_without_the_tracer(wrapper):
    launch = [*mpiexec(2), *NAMES, ":", "-n", 1, "env", "-uLD_PRELOAD", *NAMES]
    assert "only 2 of its 3 ranks wrote" in complaint(wrapper, "--node-count", 2, *launch)


def test_a_command_that_fails_before_mpi(wrapper):
    assert "it failed before" in wrapper.run("--mpi", "false", status=1).stderr


def test_a_wrapper_under_the_launcher(wrapper):
    launch = [*mpiexec(2), "profctl", *wrapper.arguments(["--mpi", *NAMES])]
    done = subprocess.run(launch, env=wrapper.env, capture_output=True, text=True, check=True)
    (line,) = done.stderr.splitlines()
    assert "around mpiexec" in line
    assert [event["body"]["cores"] for event in wrapper.daemon.call("events")["events"]] == [1, 1]


def test_an_mpi_of_another_kind(wrapper):
    assert "neither MPICH's" in complaint(wrapper, *mpiexec(3), PROGRAMS / "foreign")


def test_a_missing_tracer_is_named(wrapper):
    alone = shutil.copy(TRACER, wrapper.directory)
    line = complaint(wrapper, *mpiexec(3), *NAMES, env={"PROFD_TRACER": alone})
    assert "the tracer for MPICH cannot be loaded" in line


def test_another_profiling_tool(wrapper):
    source = "#include <mpi.h>\nint MPI_Init(int *n, char ***v) { return PMPI_Init(n, v); }"
    options = [LANGUAGES / "ring.c", "-xc", "-"]
    program = build(wrapper.directory, "mpicc.mpich", *options, source=source)
    lines = wrapper.run("--mpi", *mpiexec(2), program).stderr.splitlines()
    assert len(lines) == 1 and "another profiling tool" in lines[0]
    assert "exchange" in wrapper.learned()


def test_an_exit_without_finalize(wrapper):
    assert "without finalising MPI" in complaint(wrapper, *command("control exits"))


def test_a_trace_that_cannot_be_written(wrapper):
    nowhere = ["env", f"PROFD_TRACE_SOCKET={wrapper.directory}/absent"]
    assert "absent: No such file" in complaint(wrapper, *mpiexec(3), *nowhere, *NAMES)


def test_programs_at_the_same_time(wrapper):
    first, second = (shlex.join(map(str, command(f"control {s}"))) for s in ("pauses", "names"))
    script = f"{{ read x; {second} >/dev/null; echo; echo; }} | {first}"
    with wrapper.started("--mpi", "sh", "-c", script) as job:
        wait_until(lambda: any(listed["ranks_seen"] for listed in wrapper.jobs()))
        line, _ = job.communicate("\n", PATIENCE_S)[1].splitlines()
    assert "at the same time" in line
