#!/usr/bin/python3
"""Queries and durable writes, beside an echo server and Redis with Lua."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import made_up
from made_up import Json
from rig import ROUNDS, Command, Echo, Profd, Redis, Server, column, interleaved, show_ratio

TASKS = 2000
QUEUE = 10000
TIME = ["duration_s", "duration_bound_s"]
MEMBERS = {
    "time": TIME,
    "time and memory": TIME + ["memory_bytes", "memory_bound_bytes"],
    "all members": None,
}
NO_TARGETS = [""] * 5
BUSY = {"clients": 50, "depth": 16}


def fill(server: Profd | Redis, runs: list[Json]) -> None:
    server.set_nodes(made_up.NODES)
    server.measure(server.observes(runs, depth=500))


def compare(key: str, *pairs: tuple[Server, Command]) -> list[list[float]]:
    """Many short rounds, since the speed of a shared machine changes within seconds."""
    results = interleaved(
        *(partial(server.measure, loader) for server, loader in pairs), rounds=5 * ROUNDS
    )
    return [column(result, key) for result in results]


def ask(servers: Sequence[Server], targets: list[str], **options: Any) -> None:
    questions = made_up.questions(TASKS, **options)

    for label, load, target in zip(("", " 16 deep"), ({"clients": 50}, BUSY), targets):
        loaders = [(s, s.queries(questions, count=8000, **load)) for s in servers]
        own, peer, floor = compare("cpu_s", *loaders)
        show_ratio(f"  queries per CPU second over Redis's, 50 clients{label}", peer, own, target)
        show_ratio("    CPU of a query over the echo's", own, floor)

    own, peer, floor = compare(
        "median_s", *((s, s.queries(questions, count=4000)) for s in servers)
    )
    show_ratio("  one client's round trip over the echo's", own, floor, targets[2])
    show_ratio("    Redis's", peer, floor)


def ask_many(profd: Profd, redis: Redis, target: str) -> None:
    """Every parameter is an array, also where one value would do."""
    jobs = made_up.questions(TASKS, count=QUEUE, phases=False)
    questions = [{key: job[key] for key in ("task", "node", "size")} for job in jobs]
    peer, *own = compare(
        "cpu_s",
        (redis, redis.queries(jobs, **BUSY)),
        *((profd, profd.query_many(questions, members=members)) for members in MEMBERS.values()),
    )
    for label, whole in zip(MEMBERS, own):
        per_job = [cpu_s / QUEUE for cpu_s in whole]
        show_ratio(f"  query.many's jobs over Redis's 16 deep: {label}", peer, per_job, target)


def write_once(
    server_type: type[Profd | Redis], form: str, history: list[Json], more: list[Json]
) -> float:
    with server_type() as server:
        fill(server, history)
        return server.measure(getattr(server, form)(more, **BUSY))["wall_s"]


def write(history: list[Json], phases: int, target: str) -> None:
    """A new server in each round, so that each finds the same history."""
    more = list(made_up.runs(TASKS, 16, phases, seed=3))
    own, script, append = interleaved(
        partial(write_once, Profd, "observes", history, more),
        partial(write_once, Redis, "observes", history[:TASKS], more),
        partial(write_once, Redis, "appends", history[:TASKS], more),
    )
    show_ratio("  durable observes per second over Redis's, 50 x 16", script, own, target)
    show_ratio("  the same over a bare RPUSH, which learns nothing", append, own)


def measure(each: int, phases: int, targets: list[str]) -> None:
    print(f"{TASKS} tasks of {each} runs" + (f" and {phases} phases" if phases else ""))
    history = list(made_up.runs(TASKS, each, phases))
    write(history, phases, targets[3])
    with Profd() as profd, Redis() as redis, Echo() as echo:
        fill(profd, history)
        fill(redis, history[: 4 * TASKS])
        ask((profd, redis, echo), targets)
        ask_many(profd, redis, targets[4])
        print("The same, asked with phases: false")
        ask((profd, redis, echo), NO_TARGETS, phases=False)


measure(16, 0, ["at least 2", "at least 3", "at most 2", "at least 1", "at least 5"])
measure(64, 8, ["at least 1", "at least 1.2", "", "at least 0.6", ""])
