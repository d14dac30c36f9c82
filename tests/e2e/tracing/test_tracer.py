"""The MPI tracer, preloaded into the programs in tests/mpi."""

import json
import os
import resource
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from harness import BUILD, PATIENCE_S, profctl, wait_until
from mpis import EACH_MPI, PROGRAMS, TRACER, command, mpiexec, needs

PARAMS = {"task": "solver", "id": "job 1", "node": "n01", "size": 4096}
INT = 4

pytestmark = needs("mpich")


def environment(destination, params=PARAMS, regions=True):
    where = "PROFD_TRACE_SOCKET" if destination.name == "sock" else "PROFD_TRACE_DIR"
    return {
        **os.environ,
        "LD_PRELOAD": str(TRACER),
        where: str(destination),
        "PROFD_TRACE_PARAMS": json.dumps(params),
        "PROFD_TRACE_REGIONS": str(int(regions)),
    }


@contextmanager
def started(arguments, env, **options):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(arguments, env=env, text=True, **pipes, **options) as job:
        try:
            yield job
        finally:
            job.terminate()


def proceed(job):
    job.stdin.write("\n")
    job.stdin.flush()


def finish(job, lines=0):
    """The standard error of a job that must end well."""
    out, err = job.communicate("\n" * lines, PATIENCE_S)
    assert (job.returncode, out) == (0, "finished\n"), err
    return err


def run(arguments, env, lines=0, **options):
    with started(arguments, env, **options) as job:
        return finish(job, lines)


def status_of(task):
    rows = map(str.split, (task / "status").read_text().splitlines())
    return {row[0].rstrip(":"): row[1] for row in rows if len(row) > 1}


def runs(daemon):
    return daemon.call("status")["runs"]


def jobs(daemon):
    return daemon.call("jobs")["jobs"]


def recorded_phases(daemon):
    wait_until(lambda: runs(daemon) == 1)
    return {phase["name"]: phase for phase in daemon.call("task.get", task="solver")["phases"]}


def bytes_by_region(daemon):
    found = {}
    for name, phase in recorded_phases(daemon).items():
        found[name] = phase["sent_bytes"]["average"]
        assert phase["received_bytes"]["average"] == found[name], name
    assert (found.pop("mpi"), found.pop("other")) == (0, 0)
    return found


def summaries(spool):
    return [json.loads(profctl("trace", "--json", f).stdout) for f in sorted(spool.glob("clog2*"))]


@pytest.mark.parametrize("mpi", EACH_MPI)
@pytest.mark.parametrize("scenario", ["point-to-point", "point-to-point-shared"])
def test_messages_count_with_the_size_that_arrived(daemon, scenario, mpi):
    assert run(command(f"traffic {scenario}", 2, mpi), environment(daemon.socket)) == ""
    items = dict(blocking=10, sendrecv=13, matched=15, persistent=27, nothing=0)
    items.update(waitall=80, waitany=6, waitsome=8, test=5, testall=12, testany=14, testsome=16)
    assert bytes_by_region(daemon) == {name: 2 * INT * n for name, n in items.items()}


@pytest.mark.parametrize("mpi", EACH_MPI)
def test_collectives_count_what_must_reach_other_ranks(daemon, mpi):
    run(command("traffic collectives", 3, mpi), environment(daemon.socket))
    items = dict(bcast=10, reduce=12, iallreduce=21, scan=16, gatherv=6, scatter=18, allgatherv=14)
    items.update(alltoall=18, alltoallw=14, reduce_scatter=14, split=20, intercommunicator=11)
    assert bytes_by_region(daemon) == {name: INT * n for name, n in items.items()}


def test_threads_that_follow_each_other_share_timelines(daemon):
    run(command("traffic threads"), environment(daemon.socket))
    assert bytes_by_region(daemon) == {"exchange": 4 * 3 * 50 * 2 * INT}
    assert recorded_phases(daemon)["exchange"]["threads"]["average"] == 4


def test_a_quiet_job_stays_current_and_ends_as_one_run(daemon):
    def phases_so_far():
        return [p["name"] for job in jobs(daemon) if job["ranks_seen"] == 2 for p in job["phases"]]

    with started(command("control pauses", 2), environment(daemon.socket)) as job:
        wait_until(lambda: "load" in phases_so_far())
        (first,) = jobs(daemon)
        assert PARAMS.items() <= first.items()
        wait_until(lambda: jobs(daemon)[0]["elapsed_s"] > first["elapsed_s"] + 0.3)
        proceed(job)
        wait_until(lambda: "solve" in phases_so_far())
        assert runs(daemon) == 0
        finish(job, 1)
    assert set(recorded_phases(daemon)) == {"load", "solve", "mpi", "other"}


def test_jobs_without_an_id_are_told_apart(daemon):
    for _ in range(2):
        run(command("control names", 2), environment(daemon.socket, {"task": "id", "id": None}))
    wait_until(lambda: runs(daemon) == 2)


def test_a_rank_without_the_tracer_does_not_hold_up_the_job(daemon):
    untraced = [":", "-n", "1", "env", "-u", "LD_PRELOAD", *command("traffic point-to-point")]
    traced = [*mpiexec(1), *command("traffic point-to-point")]
    run(traced + untraced, environment(daemon.socket))
    assert runs(daemon) == 0


def test_files_are_sound_clog(directory):
    spool = directory / "spool"
    run(command("traffic collectives", 3), environment(spool))
    for rank, summary in enumerate(summaries(spool)):
        assert (summary["version"], summary["ranks"]) == ("CLOG-02.44", [rank])
        assert summary["local"] and summary["end_of_log"]
        for name in "MPI_Bcast", "MPI_Iallreduce", "MPI_Comm_split", "MPI_Finalize", "scan":
            state = summary["states"][name]
            assert state["count"] > 0 == state["unmatched_starts"] == state["unmatched_ends"]
    assert rank == 2


def test_jobs_share_a_followed_directory(daemon, directory):
    spool = directory / "spool"
    for params in {**PARAMS, "user": "someone else"}, {"task": "second"}:
        run(command("control pauses", 2), environment(spool, params), 2)

    follow = [BUILD / "client/profctl", "--socket", daemon.socket, "follow", spool]
    with started(follow, os.environ):
        wait_until(lambda: runs(daemon) == 2)
    assert [task["task"] for task in daemon.call("task.list")["tasks"]] == ["second", "solver"]
    assert daemon.call("observe", duration_s=1, **PARAMS)["duplicate"]
    assert daemon.call("query", task="new", user="someone else")["basis"] == "none"


def test_regions_are_known_by_name_and_bad_names_are_passed_over(daemon, directory):
    run(command("control names", 2), environment(daemon.socket))
    regions = {"step 0", "step 1", "a name that is longer than it ägrees with"}
    assert set(recorded_phases(daemon)) == {"mpi", "other", *regions}


def test_without_regions_names_are_ignored(daemon):
    run(command("control names"), environment(daemon.socket, regions=False))
    assert set(recorded_phases(daemon)) == {"mpi", "other"}


def test_too_many_regions_still_make_a_run(daemon):
    run(command("control many-names"), environment(daemon.socket))
    assert len(recorded_phases(daemon)) == 256


def test_a_loop_of_polls_takes_little_room(directory):
    run(command("control polls"), environment(directory / "spool"))
    (summary,) = summaries(directory / "spool")
    assert summary["end_of_log"] and 0 < summary["states"]["MPI_Iprobe"]["count"] < 200_000


def test_a_stalled_daemon_costs_the_trace_and_bounded_memory(daemon):
    with started(command("control flood-and-pause"), environment(daemon.socket)) as job:
        daemon.process.send_signal(signal.SIGSTOP)
        try:
            assert job.stdout.readline() == "flooded\n"
        finally:
            daemon.process.send_signal(signal.SIGCONT)
        assert int(status_of(Path(f"/proc/{job.pid}"))["RssAnon"]) < 64 * 1024
        assert "outran the reader" in job.stderr.readline()
        finish(job, 1)
    wait_until(lambda: not jobs(daemon))
    assert runs(daemon) == 0


def test_a_reader_that_never_answers_lets_the_job_end(directory):
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(directory / "sock"))
        listener.listen()
        assert run(command("control names"), environment(directory / "sock")) == ""


def test_a_job_outlives_its_daemon(daemon):
    with started(command("control pause-and-flood"), environment(daemon.socket)) as job:
        wait_until(lambda: jobs(daemon))
        daemon.crash_and_restart()
        assert "rank 0 is not traced" in finish(job, 1)
    assert runs(daemon) == 0


@pytest.mark.parametrize("destination", ["sock", "missing/spool", "x" * 200 + "/sock"], ids=len)
def test_a_missing_destination_is_one_line(directory, destination):
    (line,) = run(command("control names", 2), environment(directory / destination)).splitlines()
    assert line.startswith(f"profd: rank 0 is not traced: {directory}")


def test_a_refusal_is_passed_on(daemon):
    env = environment(daemon.socket, {**PARAMS, "colour": 1})
    assert "colour" in run(command("control names"), env)


def test_a_file_size_limit_does_not_kill_the_job(directory):
    with started(command("control pause-and-flood"), environment(directory / "spool")) as job:
        wait_until(lambda: list(directory.glob("spool/clog2*")))
        resource.prlimit(job.pid, resource.RLIMIT_FSIZE, (65536, 65536))
        assert "File too large" in finish(job, 1)


@pytest.mark.parametrize("scenario, status", [("aborts", 7), ("orphans", -signal.SIGKILL)])
def test_a_job_that_dies_leaves_no_run(daemon, scenario, status):
    with started(command(f"control {scenario}"), environment(daemon.socket)) as job:
        wait_until(lambda: jobs(daemon))
        proceed(job)
        assert job.wait(PATIENCE_S) == status
        wait_until(lambda: not jobs(daemon))
    assert runs(daemon) == 0


def test_a_forked_child_is_not_traced(daemon):
    run(command("control forks"), environment(daemon.socket))
    assert set(recorded_phases(daemon)) == {"parent", "mpi", "other"}


def test_signals_stay_the_programs(daemon):
    with started(command("control pauses"), environment(daemon.socket)) as job:
        tasks = Path(f"/proc/{job.pid}/task")
        wait_until(lambda: jobs(daemon))
        wait_until(lambda: "profd-tracer" in [status_of(path)["Name"] for path in tasks.iterdir()])
        threads = [status_of(path) for path in tasks.iterdir()]
        finish(job, 2)
    (writer,) = [thread for thread in threads if thread["Name"] == "profd-tracer"]
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGALRM, signal.SIGCHLD, signal.SIGPIPE:
        bit = 1 << (number - 1)
        assert int(writer["SigBlk"], 16) & bit and not int(writer["SigIgn"], 16) & bit
        assert not int(threads[0]["SigBlk"], 16) & bit


def test_it_is_idle_without_a_destination():
    assert run(command("traffic point-to-point", 2), {**os.environ, "LD_PRELOAD": TRACER}) == ""


def test_other_programs_load_nothing_else(directory):
    def libraries(env):
        maps = subprocess.check_output(["cat", "/proc/self/maps"], env=env, text=True)
        return {word for word in maps.split() if ".so" in word}

    env = environment(directory / "spool")
    assert libraries({**env, "LD_BIND_NOW": "1"}) - libraries(os.environ) == {str(TRACER)}
    assert not (directory / "spool").exists()


def test_only_mpi_symbols_are_exported():
    symbols = subprocess.check_output(["nm", "-Dj", "--defined-only", TRACER], text=True).split()
    assert {symbol for symbol in symbols if "MPI_" not in symbol} == {"profd_tracer_phase"}
    # mpi4py would take this one for a sign that the program's MPI has it.
    assert "MPI_Send" in symbols and "MPI_Send_c" not in symbols


def test_another_mpi_gets_its_handles_whole(directory):
    with started([PROGRAMS / "foreign"], environment(directory / "spool")) as job:
        assert "neither MPICH's" in job.stderr.read()
        assert job.wait(PATIENCE_S) == 0


@pytest.mark.parametrize("mpi", EACH_MPI)
def test_an_interpreters_private_mpi_is_found(daemon, mpi):
    script = f"""
import ctypes
module = ctypes.CDLL("{PROGRAMS}/libtraffic-{mpi}.so", ctypes.RTLD_LOCAL)
module.main(2, (ctypes.c_char_p * 3)(b"traffic", b"threads", None))
"""
    run([sys.executable, "-c", script], environment(daemon.socket))
    assert bytes_by_region(daemon)["exchange"] > 0
