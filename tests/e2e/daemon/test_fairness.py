"""Long work is done in slices or off the loop, with the same answers. tests/bench times it."""

import json
import resource
import select
from contextlib import ExitStack

import clog2
import pytest
from harness import request, wait_until
from operating import results
from users import NOBODY, STRANGER, User, needs_root

CLASSES = 2000
OVER_LIMIT = -32003
FIRST_UID = 100000


@pytest.fixture
def wide(daemon):
    """A class for each node. Every tenth has too few cores, and the first is the slowest."""
    nodes = [
        dict(name=f"n{i:04}", cores=2 if i % 10 == 9 else 8, cpu_score=100 + i, partitions=["all"])
        for i in range(CLASSES)
    ]
    results(daemon, [request("node.set", node) for node in nodes])
    phases = [dict(name=f"p{i}", duration_s=10) for i in range(100)]
    results(daemon, [request("observe", dict(task="t", node="n0500", cores=4, phases=phases))] * 20)
    return daemon


def allow_all_descriptors():
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def test_answers_that_take_many_turns_are_whole_and_in_order(wide):
    rank, query = dict(task="t", cores=4), dict(task="t", cores=4, partition="all")
    silent = {"jsonrpc": "2.0", "method": "rank", "params": rank}

    with wide.connect() as connection:
        batch = [request("rank", rank, 1), silent, request("query", query, 2)]
        connection.send(silent, batch, request("status", id=3))
        ranked, queried = connection.receive()
        assert (ranked["id"], queried["id"], connection.receive()["id"]) == (1, 2, 3)

    fitting = [f"n{i:04}" for i in reversed(range(CLASSES)) if i % 10 != 9]
    assert [entry["node"] for entry in ranked["result"]["ranking"]] == fitting
    assert len(ranked["result"]["excluded"]) == CLASSES // 10
    assert queried["result"] == wide.call("query", task="t", cores=4, node="n0000") | {
        "partition": "all"
    }


def test_a_task_on_many_classes_is_shown_whole(daemon):
    phases = [dict(name=f"p{i}", duration_s=10) for i in range(200)]
    runs = [dict(task="t", node=f"n{i}", phases=phases) for i in range(30)]
    results(daemon, [request("observe", run) for run in runs])
    shown = [(p["class"], p["name"]) for p in daemon.call("task.get", task="t")["phases"]]
    assert len(shown) == len(set(shown)) == 30 * 200


@pytest.mark.parametrize(
    "method, params",
    [
        ("rank", {}),
        ("rank", {"choose": ["width", "clock"], "nodes": "n[0950-1049]"}),
        ("query", {}),
        ("scale", {}),
    ],
)
def test_the_model_may_change_under_a_long_request(wide, method, params):
    if params or method == "scale":
        wide.call("observe", task="t", node="n0500", cores=2, duration_s=1900)
    changes = [
        request("node.remove", dict(name="n[0000-0999]")),
        request("rebuild"),
        request("task.forget", dict(task="t")),
        request("node.set", dict(name="n[1000-1999]", **{"class": "one"})),
    ]
    with wide.connect() as asking, wide.connect() as changing:
        for change in changes:
            asking.send(*[request(method, dict(task="t", partition="all", **params))] * 3)
            assert "result" in changing.exchange(change)
            for reply in (asking.receive() for _ in range(3)):
                # The hostlist's nodes may have gone before the request began.
                assert "result" in reply or (params and reply["error"]["code"] == -32001)


@needs_root
def test_a_user_who_hangs_up_or_stays_at_a_stop_leaves_no_work_behind(wide):
    nobody = User(wide, NOBODY)
    long_line = request("status", {f"k{i}": 0 for i in range(40000)})

    with ExitStack() as stack:
        for message in [request("rank", dict(task="t")), long_line] * 3:
            with nobody.connect() as connection:
                connection.send(message)
        assert nobody.call("status")
        for message in request("rank", dict(task="t")), long_line:
            stack.enter_context(nobody.connect()).send(message)
        wide.stop()
    wide.start()


@needs_root
def test_a_users_many_connections_take_one_turn_between_them(wide):
    rank = request("rank", dict(task="t", limit=1))
    assert User(wide, STRANGER).call("status")

    with ExitStack() as stack:
        greedy = [stack.enter_context(User(wide, NOBODY).connect()) for _ in range(40)]
        for connection in greedy:
            connection.send(rank)
        assert User(wide, STRANGER).call("rank", task="t", limit=1)
        assert len(select.select([c.socket for c in greedy], [], [], 0)[0]) < len(greedy) / 2
        assert all("result" in connection.receive() for connection in greedy)


@needs_root
def test_a_users_long_lines_are_answered_like_an_admins(daemon):
    def long(message):
        return json.dumps(message).encode() + b" " * 20000 + b"\n"

    lines = [
        long(request("query", dict(task="t"))),
        request("node.list", id=2),
        b"[" * 30000 + b"\n",
        [request("node.list", id=i) for i in range(3000)],
        request("status", {f"k{i}": 0 for i in range(49000)}),
        request("status", dict(x=[0] * 100000)),
        b" " * 20000 + b"\n" + long(request("node.list", id="\x7f\x01é")),
    ]
    replies = []
    for caller in daemon, User(daemon, NOBODY):
        with caller.connect() as connection:
            replies.append([connection.exchange(line) for line in lines])
    assert replies[0] == replies[1] and replies[1][-1]["id"] == "\x7f\x01é"


def test_a_hostlist_is_refused_at_its_first_unknown_name(daemon):
    refusal = daemon.refusal("rank", task="t", nodes="[1-99999]" + "[1]" * 240)
    assert "no node or class is named" in refusal["message"]


def test_many_running_jobs_are_listed_once_each(daemon):
    allow_all_descriptors()
    with ExitStack() as stack:
        for i in range(1000):
            report = request("job.report", dict(task="t", id=f"{i:04}", duration_s=1))
            assert "result" in stack.enter_context(daemon.connect()).exchange(report)
        listed = [job["id"] for job in daemon.call("jobs")["jobs"]]
        assert listed == [f"{i:04}" for i in range(1000)]


def live_jobs(daemon):
    return int(daemon.call("metrics")["text"].split("\nprofd_live_jobs ")[1].split()[0])


def trace_of(ranks, records=()):
    return clog2.local(1, 0, ranks, [*records, clog2.event(1, 160), clog2.event(2, 161)])


@needs_root
@pytest.mark.parametrize("stays", [True, False], ids=["open streams", "waiting ranks"])
def test_users_who_fill_the_table_of_jobs_shut_nobody_out(plain_daemon, stays):
    allow_all_descriptors()
    with ExitStack() as stack:
        for number in range(16 * 256):
            user = User(plain_daemon, FIRST_UID + number % 16)
            params = dict(task="t", id=f"{number}")
            if stays:
                connection = stack.enter_context(user.connect())
                connection.send(request("trace.stream", params), trace_of(2))
            else:
                assert user.stream(trace_of(2), **params)["missing_ranks"] == 1
        wait_until(lambda: live_jobs(plain_daemon) == 4096)

        nobody = User(plain_daemon, NOBODY)
        for caller in plain_daemon, nobody:
            assert caller.stream(trace_of(1), task="whole")["recorded"]
        for number in range(20):
            assert "error" not in plain_daemon.stream(trace_of(2), task="t", id=f"{number}")
            done = nobody.stream(trace_of(2), task="t", id=f"{number}")
            assert done.get("error", {}).get("code") == (None if number < 16 else OVER_LIMIT)


@needs_root
@pytest.mark.parametrize("attended", [True, False])
def test_users_who_fill_the_table_of_held_traces_cost_nobody_else_theirs(plain_daemon, attended):
    states = [clog2.define(0, 1000 + 2 * i, 1001 + 2 * i, b"s%d" % i) for i in range(250)]
    wide = trace_of(1, states + [clog2.event(i / 1000, 1000 + i) for i in range(500)])
    others = plain_daemon, User(plain_daemon, NOBODY)

    with ExitStack() as stack:

        def hold(caller, id, trace):
            if attended:
                report = request("job.report", dict(task="t", id=id, duration_s=1))
                assert "result" in stack.enter_context(caller.connect()).exchange(report)
            done = caller.stream(trace, task="t", id=id, wrapped=True)
            assert done.get("held"), done

        for caller in others:
            hold(caller, "before", trace_of(1, states[:1] + [clog2.event(0, 1000)]))
        for number in range(18 * 16):
            hold(User(plain_daemon, FIRST_UID + number % 18), f"{number}", wide)
        for caller in others:
            hold(caller, "after", trace_of(1, states[1:2] + [clog2.event(0, 1002)]))

        for caller in others:
            for id in "before", "after":
                caller.call("job.end", task="t", id=id, duration_s=5)
            assert {"s0", "s1"} <= {p["name"] for p in caller.call("task.get", task="t")["phases"]}
