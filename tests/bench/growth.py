#!/usr/bin/python3
"""What grows faster than its work: the daemon's CPU per unit, at a usual size and ten times it.

Each trial prepares a new daemon, and returns the work and how many units that is."""

from collections.abc import Callable, Iterable
from functools import partial

import made_up
from made_up import Json
from rig import Profd, interleaved, rpc, show_ratio

import clog2  # isort: skip

Work = tuple[Callable[[], object], int]
Trial = Callable[[Profd, int], Work]


def calls(profd: Profd, method: str, all_params: list[Json], **load: int) -> Work:
    loader = profd.loader([rpc(method, params) for params in all_params], '"result"', **load)
    return partial(profd.measure, loader), len(all_params)


def learn(profd: Profd, runs: Iterable[Json]) -> None:
    calls(profd, "observe", list(runs), depth=100)[0]()


def with_users(runs: Iterable[Json], users: int) -> list[Json]:
    return [run | {"user": f"user{i % users}"} for i, run in enumerate(runs)]


def add_classes(profd: Profd, classes: int) -> None:
    nodes = [
        {"name": f"c{i}n[1-10]", "class": f"c{i}", "mhz": 2000 + i, "partitions": ["all"]}
        for i in range(classes)
    ]
    calls(profd, "node.set", nodes, depth=10)[0]()
    learn(profd, made_up.runs(1, 16))


def query_among_tasks(profd: Profd, tasks: int) -> Work:
    learn(profd, made_up.runs(tasks, 4))
    return calls(profd, "query", made_up.questions(tasks), depth=16)


def query_among_clients(profd: Profd, clients: int) -> Work:
    learn(profd, made_up.runs(100, 16))
    return calls(profd, "query", made_up.questions(100), clients=clients)


def query_in_a_batch(profd: Profd, size: int) -> Work:
    learn(profd, made_up.runs(100, 16))
    batch = b"[%s]\n" % b",".join(rpc("query", q).strip() for q in made_up.questions(100, size))
    return partial(profd.measure, profd.loader([batch], '"result"', count=10000 // size)), 10000


def observe_among_tasks(profd: Profd, tasks: int) -> Work:
    return calls(profd, "observe", list(made_up.runs(tasks, 4)), depth=100)


def observe_among_runs(profd: Profd, each: int) -> Work:
    return calls(profd, "observe", list(made_up.runs(1, each)), depth=100)


def observe_among_nodes(profd: Profd, nodes: int) -> Work:
    runs = [run | {"node": f"n{i % nodes}"} for i, run in enumerate(made_up.runs(1, 5000))]
    return calls(profd, "observe", runs, depth=100)


def observed_phase(profd: Profd, phases: int) -> Work:
    work, runs = calls(profd, "observe", list(made_up.runs(100, 16, phases)), depth=16)
    return work, runs * phases


def forget_among_users(profd: Profd, users: int) -> Work:
    learn(profd, with_users(made_up.runs(2000, 8), users))
    return calls(profd, "task.forget", [{"task": f"task{i}"} for i in range(200)])


def listed_task(profd: Profd, tasks: int) -> Work:
    learn(profd, made_up.runs(tasks, 1))
    return partial(profd.ctl, "tasks"), tasks


def node_in_a_hostlist(profd: Profd, nodes: int) -> Work:
    return partial(profd.call, "node.set", name=f"n[1-{nodes}]", cores=8), nodes


def class_in_a_ranking(profd: Profd, classes: int) -> Work:
    add_classes(profd, classes)
    return calls(profd, "rank", [{"task": "task0"}] * 100)[0], 100 * classes


def class_in_a_partition(profd: Profd, classes: int) -> Work:
    add_classes(profd, classes)
    return calls(profd, "query", [{"task": "task0", "partition": "all"}] * 100)[0], 100 * classes


def streamed_rank(profd: Profd, ranks: int) -> Work:
    def stream() -> None:
        for rank in range(ranks):
            events = [clog2.event(1 + i, 600 + i % 2, rank=rank) for i in range(20)]
            done = profd.daemon.stream(clog2.local(7, rank, ranks, events), task="wide")
        assert done["recorded"]

    return stream, ranks


def cpu_for_each_unit_s(trial: Trial, size: int) -> float:
    with Profd() as profd:
        profd.set_nodes(made_up.NODES)
        work, units = trial(profd, size)
        before = profd.cpu_s()
        work()
        return (profd.cpu_s() - before) / units


USUAL_SIZES: dict[Trial, int] = {
    query_among_tasks: 2000,
    query_among_clients: 50,
    query_in_a_batch: 100,
    observe_among_tasks: 2000,
    observe_among_runs: 2000,
    observe_among_nodes: 100,
    observed_phase: 6,
    forget_among_users: 200,
    listed_task: 2000,
    node_in_a_hostlist: 1000,
    class_in_a_ranking: 20,
    class_in_a_partition: 20,
    streamed_rank: 200,
}

for trial, size in USUAL_SIZES.items():
    large, usual = interleaved(*(partial(cpu_for_each_unit_s, trial, n) for n in (10 * size, size)))
    show_ratio(f"{trial.__name__.replace('_', ' ')}: {10 * size} over {size}", large, usual)
