"""From a trace's bytes to a run."""

import json

import pytest
from clog2 import MPI_SEND, define, event, merged, send
from harness import TRACES, request
from pytest import approx

SMALL = (TRACES / "smallblocks_p2.clog2").read_bytes()


def phases(daemon, measure="duration_s", task="t"):
    found = daemon.call("task.get", task=task)["phases"]
    return {phase["name"]: phase[measure]["average"] for phase in found}


@pytest.mark.parametrize("path", sorted(TRACES.glob("*.clog*")), ids=lambda path: path.stem)
def test_a_recorded_trace_gives_its_span_timelines_and_traffic(daemon, path):
    expected = json.loads(path.with_suffix(".expected.json").read_text())
    timelines = sum(map(len, expected.get("threads", {}).values())) or len(expected["ranks"])
    done = daemon.stream(path.read_bytes(), task="t")
    assert (done["complete"], done["recorded"], done["duplicate"]) == (True, True, False)

    assert sum(phases(daemon).values()) == approx(expected["time"]["span"], rel=1e-9)
    assert set(phases(daemon, "threads").values()) == {timelines}
    assert sum(phases(daemon, "sent_bytes").values()) == expected["messages"]["bytes_sent"]
    if "jacobi" in path.stem:
        states = expected["states"]
        calls = states.get("MPI_Sendrecv") or states["SENDRECV"]
        assert phases(daemon)["compute"] == approx(states["compute"]["total"] / timelines)
        assert phases(daemon, "mpi_s")["exchange"] == approx(calls["total"])


def test_each_instant_belongs_to_the_newest_open_user_state(daemon):
    outer, inner = 600, 602
    trace = [
        event(0, outer),
        event(1, inner),
        event(2, MPI_SEND),
        send(2, 1000),
        event(4, MPI_SEND + 1),
        event(5, outer + 1),
        event(6, MPI_SEND, rank=1),
        event(7, inner + 1),
        event(10, MPI_SEND + 1, rank=1),
        define(10, outer, outer + 1, b"outer"),
    ]
    daemon.stream(merged(trace), task="t")
    assert phases(daemon) == approx({"outer": 0.5, "#602": 3, "mpi": 2, "other": 4.5})
    assert phases(daemon, "mpi_s") == approx({"outer": 0, "#602": 2, "mpi": 4, "other": 0})
    assert phases(daemon, "sent_bytes")["#602"] == 1000


def test_a_late_definition_may_pair_any_ids(daemon):
    daemon.stream(merged([event(0, 7), event(3, 2), define(4, 7, 2, b"caf\xe9")]), task="t")
    assert phases(daemon) == approx({"caf\\xe9": 3, "other": 1})


def test_a_trace_sent_twice_is_one_run(daemon):
    first = daemon.stream(SMALL, task="t")
    again = daemon.stream(SMALL, task="t", size=5)
    assert (again["id"], again["recorded"], again["duplicate"]) == (first["id"], False, True)
    assert daemon.stream(SMALL, task="t", id="mine")["id"] == "mine"
    assert daemon.call("status")["runs"] == 2


@pytest.mark.parametrize(
    "data, cause",
    [
        (b"", "offset 0: the trace is empty"),
        (b"task,duration_s\n" * 100000, "offset 0: not a CLOG"),
        (SMALL[:5000], "offset 5000: the trace breaks off"),
        (SMALL[:2048] + bytes(1024) + SMALL[3072:], "offset 2048"),
        (SMALL[:2048] + b"\xff" * 1024 + SMALL[3072:], "offset 2048"),
        (merged([event(5, 600), event(float("nan"), 601)]), "offset 1056"),
    ],
    ids=["empty", "text", "cut", "zeroed", "overwritten", "no-time"],
)
def test_a_damaged_trace_records_nothing(daemon, data, cause):
    done = daemon.stream(data, task="t", node="n")
    assert cause in done["error"]["message"]
    assert not done["complete"] and not done["recorded"]
    assert daemon.call("status")["events"] == 0


def test_bytes_after_a_refused_stream_are_not_taken_for_requests(daemon):
    with daemon.connect() as connection:
        connection.send(
            request("trace.stream", {"size": 1}), request("observe", {"task": "t", "duration_s": 1})
        )
        assert "task" in connection.receive()["error"]["message"]
        assert connection.receive() is None
    assert daemon.call("status")["runs"] == 0


def test_memory_does_not_grow_with_the_trace(plain_daemon):
    def peak_after(events):
        trace = merged(event(n / 1000, 600 + n % 2) for n in range(events))
        assert plain_daemon.stream(trace, task="t")["recorded"]
        return plain_daemon.peak_memory_bytes()

    short = peak_after(300_000)
    assert peak_after(1_500_000) < short + (4 << 20)
