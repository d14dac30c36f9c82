"""A job's ranks become one run however they arrive, and `jobs` tells when it will end."""

import contextlib
import itertools
import re
import struct

import pytest
from clog2 import PREAMBLE_BYTES, define, event, local, merged
from harness import TRACES, predicted, request, wait_until
from pytest import approx


def files_of(job):
    return sorted(TRACES.glob(f"{job}_r*.local"))


def phases(daemon, task):
    return {
        (phase["name"], key): figures["average"]
        for phase in daemon.call("task.get", task=task)["phases"]
        for key, figures in phase.items()
        if isinstance(figures, dict)
    }


@contextlib.contextmanager
def streaming(daemon, *files, **params):
    with contextlib.ExitStack() as stack:
        connections = [stack.enter_context(daemon.connect()) for _ in files]
        for connection, data in zip(connections, files):
            connection.send(request("trace.stream", params), data)
            connection.receive()
        yield connections


@pytest.mark.parametrize(
    "job",
    ["kept_clocksync_p2", "kept_intercomm_p4", "kept_latenames_p2", "kept_v220_p2", "kept_v241_p2"],
)
def test_rank_files_in_any_order_give_the_merged_files_run(daemon, rng, job):
    files = files_of(job)
    rng.shuffle(files)
    daemon.ctl("ingest", TRACES / f"{job}_merged.clog2", "--task", "merged")
    assert daemon.json("ingest", *files, "--task", "ranks")["recorded"]
    assert daemon.json("ingest", *reversed(files), "--task", "ranks")["duplicate"]
    assert phases(daemon, "ranks") == approx(phases(daemon, "merged"), abs=1e-9)


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))), ids=str)
def test_a_job_sent_both_ways_is_one_run(daemon, order):
    files = [*files_of("live_p2_final"), TRACES / "live_p2_merged.clog2"]
    verdicts = [daemon.stream(files[n].read_bytes(), task="t") for n in order]
    assert sum(verdict["recorded"] for verdict in verdicts) == 1
    assert len({verdict["id"] for verdict in verdicts}) == 1
    assert verdicts[-1]["duplicate"] and daemon.call("status")["runs"] == 1


def test_a_job_waits_for_its_last_rank_and_a_killed_one_is_no_run(daemon):
    first, second = (path.read_bytes() for path in files_of("live_p2_final"))
    assert daemon.stream(first, task="t")["missing_ranks"] == 1
    assert daemon.stream(first, task="t")["missing_ranks"] == 1
    assert not daemon.stream(second[:9000], task="t")["complete"]
    assert "killed" in daemon.ctl("ingest", *files_of("killed_p2"), status=1).stderr
    assert daemon.call("status")["runs"] == 0 and daemon.call("jobs")["jobs"] == []
    assert daemon.stream(second, task="t")["recorded"]


def test_old_rank_files_are_joined_only_by_a_given_id(daemon):
    first, second = (path.read_bytes() for path in files_of("kept_v220_p2"))
    assert "same id" in daemon.stream(first, task="t")["error"]["message"]
    assert daemon.stream(first, task="t", id="j")["missing_ranks"] == 1
    assert daemon.stream(second, task="t", id="j")["recorded"]
    assert daemon.stream(first, task="t", id="k", ranks=3)["missing_ranks"] == 2


def test_clog1_rank_files_take_their_rank_from_their_names(daemon, directory):
    data = bytearray((TRACES / "v1_killed_first3blocks_r0.v1local").read_bytes())
    data += bytes(8) + struct.pack("<di", 1, -2).ljust(65536, b"\0")
    paths = [directory / f"clog_taskID={rank:04}_abcdef" for rank in range(3)]
    for path in paths:
        path.write_bytes(data)
    assert daemon.json("ingest", *paths, "--task", "t")["recorded"]
    assert phases(daemon, "t")["compute", "threads"] == 3


def test_two_jobs_under_one_id_are_not_mixed(daemon):
    one, other = files_of("kept_latenames_p2"), files_of("kept_clocksync_p2")
    assert daemon.stream(one[0].read_bytes(), task="t", id="j")["missing_ranks"] == 1
    assert daemon.stream(other[1].read_bytes(), task="t", id="j")["missing_ranks"] == 1
    assert daemon.stream(other[0].read_bytes(), task="t", id="j")["recorded"]


def test_an_slog_file_gives_the_phases_of_the_clog_that_it_was_made_from(daemon):
    daemon.ctl("ingest", TRACES / "v1_jacobi_p2.clog", "--task", "clog")
    daemon.ctl("ingest", "-", "--task", "slog", input=(TRACES / "conv_jacobi_p2.slog").read_bytes())
    assert daemon.json("ingest", TRACES / "conv_jacobi_p2.slog", "--task", "slog")["duplicate"]

    clog, slog = phases(daemon, "clog"), phases(daemon, "slog")
    for key in itertools.product(["compute", "exchange", "checkpoint"], ["duration_s", "mpi_s"]):
        assert slog[key] == approx(clog[key], abs=1e-9)
    assert ("exchange", "sent_bytes") not in slog


def test_a_definition_after_too_many_events_costs_a_second_sending(daemon, directory):
    events = [event(n / 1000, 7001 + n % 2) for n in range(300_000)]
    trace = merged([*events, define(300, 7001, 7002, b"late")])
    verdict = daemon.stream(trace, task="piped")
    assert verdict["resend"] and not verdict["recorded"]

    (directory / "late.clog2").write_bytes(trace)
    assert daemon.json("ingest", directory / "late.clog2")["recorded"]
    assert phases(daemon, "late")["late", "duration_s"] == approx(150)


def test_a_running_job_shows_its_phases_named_by_another_rank(daemon):
    first, second = (path.read_bytes() for path in files_of("live_p2_midrun"))

    def only_job(seen):
        jobs = daemon.call("jobs")["jobs"]
        return jobs and jobs[0]["ranks_seen"] == seen and jobs[0]

    with streaming(daemon, second, task="t", node="n"):
        job = wait_until(lambda: only_job(1))
        assert (job["ranks"], job["basis"], job["remaining_s"]) == (2, "none", None)
        assert "#600" in [phase["name"] for phase in job["phases"]]
        assert "1 of 2" in daemon.ctl("jobs").stdout

        with streaming(daemon, first, task="t"):
            job = wait_until(lambda: only_job(2))
            assert job["elapsed_s"] == approx(1.21174, abs=1e-5)
            assert sum(phase["duration_s"] for phase in job["phases"]) == approx(job["elapsed_s"])
            assert re.search(r" t +n +2 +1.21 s +compute \d+%", daemon.ctl("jobs").stdout)
    wait_until(lambda: daemon.call("jobs")["jobs"] == [])


def iterative_job(rng, job, setup_s, pace, iterations=100):
    """The files of two ranks, cut to about half the time, whole, and the time."""
    times = [setup_s]
    for _ in range(iterations):
        times.append(times[-1] + pace * rng.lognormvariate(0, 0.2))

    def records(rank, until_s):
        for start, end in zip(times, times[1:]):
            for time, id in (start, 600), (start, 602), (end - 0.01, 603), (end, 601):
                if time <= until_s:
                    yield event(time, id, rank=rank)

    whole = [local(job, rank, 2, records(rank, times[-1]), 512) for rank in (0, 1)]
    half = [local(job, rank, 2, records(rank, times[-1] / 2), 512)[:-512] for rank in (0, 1)]
    return half, whole, times[-1]


@pytest.mark.parametrize("slowness", [0.7, 1, 1.5, 2])
@pytest.mark.parametrize("setup_s, setup_slows", [(0.1, True), (30, True), (30, False)])
@pytest.mark.parametrize("earlier_runs", [1, 5])
def test_the_total_is_known_at_halfway(daemon, rng, slowness, setup_s, setup_slows, earlier_runs):
    for job in range(earlier_runs):
        for data in iterative_job(rng, 1 + job, setup_s, 1)[1]:
            daemon.stream(data, task="t")
    daemon.crash_and_restart()

    half, _, total_s = iterative_job(rng, 99, setup_s * (slowness if setup_slows else 1), slowness)
    with streaming(daemon, *half, task="t"):
        (job,) = wait_until(
            lambda: [j for j in daemon.call("jobs")["jobs"] if j["ranks_seen"] == 2]
        )
    assert job["basis"] == "progress"
    assert job["elapsed_s"] + job["remaining_s"] == approx(total_s, rel=0.15)
    assert total_s < job["elapsed_s"] + job["remaining_bound_s"] < 1.6 * total_s


def test_without_steps_to_compare_the_elapsed_time_speaks(daemon):
    daemon.call("observe", task="t", duration_s=100)
    with streaming(
        daemon,
        local(1, 0, 1, [event(n, 5000) for n in range(60)])[: PREAMBLE_BYTES + 1024],
        task="t",
    ):
        (job,) = wait_until(lambda: daemon.call("jobs")["jobs"])
    assert job["basis"] == "elapsed"
    assert job["elapsed_s"] + job["remaining_s"] == predicted(100)
