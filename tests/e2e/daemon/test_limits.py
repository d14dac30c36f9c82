"""Clients that take more than their share leave the daemon small, and others served."""

import json
import resource
from contextlib import ExitStack, suppress

import clog2
import pytest
from harness import PLAIN_BUILD, TRACES, Daemon, request, wait_until
from users import NOBODY, User, needs_root

OVER_LIMIT = -32003
MOST_BYTES = 150e6


def turned_away(daemon):
    text = daemon.call("metrics")["text"]
    return int(text.split("\nprofd_connections_turned_away_total ")[1].split()[0])


def test_a_batch_or_a_line_of_too_many_parts_is_refused(daemon):
    with daemon.connect() as connection:
        assert len(connection.exchange([request("status")] * 10000)) == 10000
        for line in [request("status")] * 10001, request("status", dict(x=[0] * 100000)):
            assert connection.exchange(line)["error"]["code"] == OVER_LIMIT
        commas = request("node.get", dict(name='\\",' * 100001))
        assert connection.exchange(commas)["error"]["code"] != OVER_LIMIT


@pytest.mark.parametrize(
    "flood",
    [
        b"x" * 1_000_000,
        (json.dumps(request("status", id="x" * 100_000)) + "\n").encode() * 11,
        json.dumps([request("metrics")] * 300 + [[{}] * 5000]).encode() + b"\n",
    ],
    ids=["unfinished lines", "unread replies", "unfinished batches"],
)
def test_many_greedy_connections_share_one_budget(plain_daemon, flood):
    with ExitStack() as stack:
        modest = stack.enter_context(plain_daemon.connect())
        for _ in range(160):
            with suppress(ConnectionError):
                stack.enter_context(plain_daemon.connect()).send(flood)

        wait_until(lambda: turned_away(plain_daemon) > 50)
        assert "result" in modest.exchange(request("observe", dict(task="t", duration_s=1)))
        assert plain_daemon.peak_memory_bytes() < MOST_BYTES


def test_thousands_of_idle_connections_cost_little(plain_daemon):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))

    with ExitStack() as stack:
        for _ in range(min(5000, most - 100)):
            stack.enter_context(plain_daemon.connect()).send(request("status"))
        assert turned_away(plain_daemon) == 0
        assert plain_daemon.peak_memory_bytes() < MOST_BYTES


@pytest.fixture
def cramped(directory):
    def few_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    daemon = Daemon(directory, PLAIN_BUILD).start(preexec_fn=few_descriptors)
    yield daemon
    daemon.stop()


def test_out_of_descriptors_the_longest_silent_gives_way(cramped):
    trace = (TRACES / "jacobi_n256_p1.clog2").read_bytes()

    with ExitStack() as stack:
        streaming = stack.enter_context(cramped.connect())
        assert streaming.exchange(request("trace.stream", dict(task="t")))["result"]["ready"]
        idle = [stack.enter_context(cramped.connect()) for _ in range(100)]

        assert cramped.call("observe", task="t", duration_s=1)
        assert idle[0].receive() is None and "result" in idle[-1].exchange(request("status"))
        streaming.send(trace)
        streaming.end()
        assert streaming.receive()["params"]["recorded"]


@needs_root
def test_one_users_streams_cannot_keep_another_out(cramped):
    nobody = User(cramped, NOBODY)

    with ExitStack() as stack:
        scheduler = stack.enter_context(cramped.connect())
        for _ in range(60):
            with suppress(ConnectionError):
                stack.enter_context(nobody.connect()).exchange(
                    request("trace.stream", dict(task="t"))
                )

        assert turned_away(cramped) > 0
        assert "result" in scheduler.exchange(request("status"))


@needs_root
def test_a_users_unfinished_traces_share_one_budget(plain_daemon):
    nobody = User(plain_daemon, NOBODY)

    def half_a_job(threads):
        events = [clog2.event(n * 1e-3, 160 + n % 2, thread=n % threads) for n in range(140_000)]
        return clog2.local(1, 0, 2, events, 65536)

    long, wide = half_a_job(1), half_a_job(140_000)
    assert all("error" not in nobody.stream(long, task="t", id=f"long{n}") for n in range(40))

    with nobody.connect() as connection:
        assert "error" not in nobody.stream(wide, task="t", id="fits")
        connection.send(request("trace.stream", dict(task="t", id="too much")), wide)
        assert connection.receive()["result"]["ready"]
        assert connection.receive()["params"]["error"]["code"] == OVER_LIMIT
    assert plain_daemon.peak_memory_bytes() < MOST_BYTES
