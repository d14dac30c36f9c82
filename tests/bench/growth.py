#!/usr/bin/python3
"""What grows faster than its work: the daemon's CPU for each unit, at a usual size and ten times it.

Each trial prepares a new daemon, and returns the work and how many units that is."""

from functools import partial

import made_up
from rig import Profd, interleaved, rpc, show_ratio

import clog2  # isort: skip


def calls(profd, method, all_params, **load):
    loader = profd.loader([rpc(method, params) for params in all_params], '"result"', **load)
    return partial(profd.measure, loader), len(all_params)


def learn(profd, runs):
    calls(profd, "observe", list(runs), depth=100)[0]()


def with_users(runs, users):
    return [run | {"user": f"user{i % users}"} for i, run in enumerate(runs)]


def add_classes(profd, classes):
    nodes = [
        {"name": f"c{i}n[1-10]", "class": f"c{i}", "mhz": 2000 + i, "partitions": ["all"]}
        for i in range(classes)
    ]
    calls(profd, "node.set", nodes, depth=10)[0]()
    learn(profd, made_up.runs(1, 16))


def query_among_tasks(profd, tasks):
    learn(profd, made_up.runs(tasks, 4))
    return calls(profd, "query", made_up.questions(tasks), depth=16)


def query_among_clients(profd, clients):
    learn(profd, made_up.runs(100, 16))
    return calls(profd, "query", made_up.questions(100), clients=clients)


def query_in_a_batch(profd, size):
    learn(profd, made_up.runs(100, 16))
    batch = b"[%s]\n" % b",".join(rpc("query", q).strip() for q in made_up.questions(100, size))
    return partial(profd.measure, profd.loader([batch], '"result"', count=10000 // size)), 10000


def observe_among_tasks(profd, tasks):
    return calls(profd, "observe", list(made_up.runs(tasks, 4)), depth=100)


def observe_among_runs(profd, each):
    return calls(profd, "observe", list(made_up.runs(1, each)), depth=100)


def observe_among_nodes(profd, nodes):
    runs = [run | {"node": f"n{i % nodes}"} for i, run in enumerate(made_up.runs(1, 5000))]
    return calls(profd, "observe", runs, depth=100)


def observed_phase(profd, phases):
    work, runs = calls(profd, "observe", list(made_up.runs(100, 16, phases)), depth=16)
    return work, runs * phases


def forget_among_users(profd, users):
    learn(profd, with_users(made_up.runs(2000, 8), users))
    return calls(profd, "task.forget", [{"task": f"task{i}"} for i in range(200)])


def listed_task(profd, tasks):
    learn(profd, made_up.runs(tasks, 1))
    return partial(profd.ctl, "tasks"), tasks


def task_in_accuracy(profd, tasks):
    learn(profd, made_up.runs(tasks, 2))
    return calls(profd, "accuracy", [{}] * 20)[0], 20 * tasks


def node_in_a_hostlist(profd, nodes):
    return partial(profd.call, "node.set", name=f"n[1-{nodes}]", cores=8), nodes


def class_in_a_ranking(profd, classes):
    add_classes(profd, classes)
    return calls(profd, "rank", [{"task": "task0"}] * 100)[0], 100 * classes


def class_in_a_partition(profd, classes):
    add_classes(profd, classes)
    return calls(profd, "query", [{"task": "task0", "partition": "all"}] * 100)[0], 100 * classes


def streamed_rank(profd, ranks):
    def stream():
        for rank in range(ranks):
            events = [clog2.event(1 + i, 600 + i % 2, rank=rank) for i in range(20)]
            done = profd.daemon.stream(clog2.local(7, rank, ranks, events), task="wide")
        assert done["recorded"]

    return stream, ranks


def cpu_for_each_unit_s(trial, size):
    with Profd() as profd:
        profd.set_nodes(made_up.NODES)
        work, units = trial(profd, size)
        before = profd.cpu_s()
        work()
        return (profd.cpu_s() - before) / units


USUAL_SIZES = {
    query_among_tasks: 2000,
    query_among_clients: 50,
    query_in_a_batch: 100,
    observe_among_tasks: 2000,
    observe_among_runs: 2000,
    observe_among_nodes: 100,
    observed_phase: 6,
    forget_among_users: 200,
    listed_task: 2000,
    task_in_accuracy: 2000,
    node_in_a_hostlist: 1000,
    class_in_a_ranking: 20,
    class_in_a_partition: 20,
    streamed_rank: 200,
}

for trial, size in USUAL_SIZES.items():
    results = interleaved(*(partial(cpu_for_each_unit_s, trial, n) for n in (10 * size, size)))
    show_ratio(f"{trial.__name__.replace('_', ' ')}: {10 * size} over {size}", *results)
