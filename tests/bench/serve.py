#!/usr/bin/python3
"""Queries and durable writes, beside an echo server and Redis with Lua."""

from functools import partial

import made_up
from rig import Echo, Profd, Redis, column, interleaved, show_ratio

TASKS = 2000
BUSY = {"clients": 50, "depth": 16}


def fill(server, runs):
    server.set_nodes(made_up.NODES)
    server.measure(server.observes(runs, depth=500))


def compare(key, *pairs):
    results = interleaved(*(partial(server.measure, loader) for server, loader in pairs))
    return [column(result, key) for result in results]


def ask(profd, redis, echo, targets):
    questions = made_up.questions(TASKS)

    for label, load, target in zip(
        ("50 clients", "50 clients 16 deep"), ({"clients": 50}, BUSY), targets
    ):
        peer, own, floor = compare(
            "cpu_s", *((s, s.queries(questions, count=40000, **load)) for s in (redis, profd, echo))
        )
        show_ratio(f"  queries per CPU second over Redis's, {label}", peer, own, target)
        show_ratio(f"  CPU of a query over the echo's, {label}", own, floor)

    brief = made_up.questions(TASKS, phases=False)
    own, own_brief, floor = compare(
        "median_s",
        (profd, profd.queries(questions)),
        (profd, profd.queries(brief)),
        (echo, echo.queries(questions)),
    )
    show_ratio("  one client's round trip over the echo's", own, floor, targets[2])
    show_ratio("  the same with phases: false", own_brief, floor)


def write_once(server_type, form, history, more):
    with server_type() as server:
        fill(server, history)
        return server.measure(getattr(server, form)(more, **BUSY))["wall_s"]


def write(history, phases, target):
    """A new server in each round, so that each finds the same history."""
    more = list(made_up.runs(TASKS, 16, phases, seed=3))
    own, script, append = interleaved(
        partial(write_once, Profd, "observes", history, more),
        partial(write_once, Redis, "observes", history[:TASKS], more),
        partial(write_once, Redis, "appends", history[:TASKS], more),
    )
    show_ratio("  durable observes per second over Redis's, 50 x 16", script, own, target)
    show_ratio("  the same over a bare RPUSH, which learns nothing", append, own)


def measure(each, phases, targets):
    print(f"{TASKS} tasks of {each} runs" + (f" and {phases} phases" if phases else ""))
    history = list(made_up.runs(TASKS, each, phases))
    with Profd() as profd, Redis() as redis, Echo() as echo:
        fill(profd, history)
        fill(redis, history)
        ask(profd, redis, echo, targets)
    write(history, phases, targets[3])


measure(16, 0, ["at least 2", "at least 3", "at most 2", "at least 1"])
measure(64, 8, [""] * 4)
