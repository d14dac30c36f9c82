#!/usr/bin/python3
"""How long a scheduler's queries wait while ordinary users send the costliest things they can.

It needs root, to connect as other users. Arguments choose the loads whose names contain them."""

import contextlib
import json
import os
import resource
import selectors
import signal
import socket
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from made_up import Json
from rig import Profd, rpc

import clog2  # rig has put it on the path

CLASSES, PHASES, TASKS = 4000, 256, 50000
FIRST_UID, MOST_UIDS = 100000, 100
SECONDS = float(os.environ.get("PROFD_BENCH_SECONDS", 5))
PERIOD_S, LATE_S = 0.002, 0.02


class Load(NamedTuple):
    """Each connection sends the text again once it has had `replies` lines. Without that it hangs
    up after the text, and connects anew."""

    text: bytes
    replies: int = 1
    uids: int = 1
    connections: int = 1


def run_of(task: str, phases: int, **more: object) -> Json:
    parts = [{"name": f"p{i}", "duration_s": 1 + i, "cpu_s": 1} for i in range(phases)]
    return {"task": task, "phases": parts, "peak_memory_bytes": 1e9, **more}


def trace(id: str, ranks: int, records: list[bytes]) -> bytes:
    data: bytes = clog2.local(1, 0, ranks, records, 65536)
    return rpc("trace.stream", {"task": "traced", "id": id}) + data


def loads() -> dict[str, Load]:
    rank = rpc("rank", {"task": "wide", "by": "energy"})
    keys = rpc("status", {f"k{i}": 1000 for i in range(49000)})
    node = {"cores": 8, "mhz": 2000}
    events = [clog2.event(n * 1e-3, 160 + n % 2) for n in range(200_000)]
    threads = [clog2.event(n * 1e-3, 160 + n % 2, thread=n) for n in range(100_000)]
    states = [clog2.define(0, 1000 + 2 * n, 1001 + 2 * n, b"s%d" % n) for n in range(20_000)]
    late = [clog2.event(n * 1e-3, 1000 + n % 2) for n in range(200_000)]
    long_list = ",".join(["n[0000-3999]"] * 8)
    nested_list = "[1-32768]" + "[1]" * 240
    return {
        "nothing": Load(b"", connections=0),
        "rank": Load(rank),
        "rank, 16 uids x 16": Load(rank, uids=16, connections=16),
        "rank, new hostlists": Load(
            b"".join(
                rpc("rank", {"task": "wide", "nodes": f"{long_list},n{i:04}", "limit": 1})
                for i in range(100)
            ),
            100,
        ),
        "rank, nested hostlist": Load(rpc("rank", {"task": "t", "nodes": nested_list})),
        "query over a partition": Load(rpc("query", {"task": "wide", "partition": "all"})),
        "query, 64 uids x 64": Load(rpc("query", {"task": "wide"}) * 8, 8, 64, 64),
        "query.many": Load(rpc("query.many", {"task": "wide", "size": [1] * 90000})),
        "convert": Load(
            rpc("convert", {"phases": run_of("", PHASES)["phases"], "from": node, "to": node})
        ),
        "node.list": Load(rpc("node.list", {})),
        "metrics": Load(rpc("metrics", {})),
        "jobs": Load(rpc("jobs", {})),
        "accuracy": Load(rpc("accuracy", {})),
        "task.list": Load(rpc("task.list", {})),
        "task.slack": Load(rpc("task.slack", {})),
        "run.list": Load(rpc("run.list", {})),
        "task.get": Load(rpc("task.get", {"task": "wide"})),
        "49,000 keys": Load(keys),
        "49,000 keys, 16 uids x 4": Load(keys, uids=16, connections=4),
        "nested lines": Load(b"[" + b",".join([b"[" * 2000 + b"]" * 2000] * 45) + b"]\n"),
        "a name of 1 MB": Load(rpc("query", {"task": "x" * 1_000_000})),
        "an id of 1 MB": Load(b'{"id":"' + b"\x7f" * 1_000_000 + b'"}\n'),
        "batches": Load(b"[" + b",".join([rpc("query", {"task": "t"}).strip()] * 10000) + b"]\n"),
        "observes, 16 uids x 4": Load(rpc("observe", run_of("own", PHASES)) * 50, 50, 16, 4),
        "traces, 16 uids x 4": Load(trace("long", 2, events), 0, 16, 4),
        "trace of many threads": Load(trace("threads", 1, threads), 0),
        "trace of many states": Load(trace("states", 1, states + late), 0),
        "trace with a late state": Load(trace("late", 1, late + states[:1]), 0),
        "connections, 16 uids x 64": Load(b"", 0, 16, 64),
    }


def connect(path: Path, uid: int) -> socket.socket:
    client = socket.socket(socket.AF_UNIX)
    os.seteuid(uid)
    client.connect(str(path))
    os.seteuid(0)
    return client


def send_for_ever(path: Path, load: Load, first_uid: int) -> None:
    selector = selectors.DefaultSelector()
    text = memoryview(load.text)

    def start(uid: int) -> None:
        client = connect(path, uid)
        client.setblocking(False)
        state = {"uid": uid, "sent": 0, "lines": 0}
        selector.register(client, selectors.EVENT_READ | selectors.EVENT_WRITE, state)

    def advance(client: socket.socket, state: dict[str, int], events: int) -> None:
        if events & selectors.EVENT_WRITE:
            sent = state["sent"]
            state["sent"] += client.send(text[sent:])
            if state["sent"] == len(text):
                selector.modify(client, selectors.EVENT_READ, state)
                if not load.replies:
                    client.shutdown(socket.SHUT_WR)
        if events & selectors.EVENT_READ:
            if not (data := client.recv(1 << 20)):
                raise ConnectionError
            state["lines"] += data.count(b"\n")
            if state["lines"] == load.replies > 0:
                state.update(sent=0, lines=0)
                selector.modify(client, selectors.EVENT_READ | selectors.EVENT_WRITE, state)

    for number in range(load.uids * load.connections):
        start(first_uid + number % load.uids)
    while True:
        for key, events in selector.select():
            assert isinstance(key.fileobj, socket.socket)
            try:
                advance(key.fileobj, key.data, events)
            except ConnectionError:
                selector.unregister(key.fileobj)
                key.fileobj.close()
                start(key.data["uid"])


@contextlib.contextmanager
def under(path: Path, load: Load, first_uid: int) -> Iterator[None]:
    if (pid := os.fork()) == 0:
        try:
            time.sleep(0.05)  # so that the first request is met too
            send_for_ever(path, load, first_uid)
        finally:
            os._exit(1)
    try:
        yield
        assert os.waitpid(pid, os.WNOHANG)[0] == 0, "the load has failed"
    finally:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)


def probe(profd: Profd) -> list[tuple[float, float]]:
    """Each query's wait, and the CPU time of the event loop meanwhile."""
    statistics = Path(f"/proc/{profd.process.pid}/schedstat")
    question = rpc("query", {"task": "t0", "node": "n0000"})
    waits, until_s = [], time.monotonic() + SECONDS

    def clocks() -> tuple[float, float]:
        return time.monotonic(), int(statistics.read_text().split()[0]) / 1e9

    while (began := clocks())[0] < until_s:
        with connect(profd.socket, 0) as client:
            client.sendall(question)
            assert "result" in json.loads(client.recv(65536))
        ended = clocks()
        waits.append((ended[0] - began[0], ended[1] - began[1]))
        time.sleep(PERIOD_S)
    return waits


def share_late(waits: list[float]) -> float:
    """Of queries that come at a steady rate: those behind a late one would be late too."""
    late = sum(1 + (wait - LATE_S) // PERIOD_S for wait in waits if wait > LATE_S)
    return late / (SECONDS / PERIOD_S)


def build_site(profd: Profd) -> None:
    nodes = [
        {"name": f"n{i:04}", "cores": 64, "cpu_score": 100 + i, "partitions": ["all"]}
        for i in range(CLASSES)
    ]
    profd.measure(profd.loader([rpc("node.set", node) for node in nodes], "result", depth=500))
    runs = [run_of("wide", PHASES, node=f"n{i:04}") for i in range(64)]
    runs += [{"task": f"t{i}", "duration_s": 60, "requested_s": 600} for i in range(TASKS)]
    profd.measure(profd.observes(runs, depth=500))


def run_jobs(profd: Profd, stack: contextlib.ExitStack) -> None:
    for number in range(2000):
        client = stack.enter_context(connect(profd.socket, 0))
        client.sendall(rpc("job.report", {"task": "wide", "id": f"j{number}", "duration_s": 1}))
        assert b"result" in client.recv(65536)


def main() -> None:
    if os.geteuid() != 0:
        print("This needs root")
        sys.exit(77)
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))

    print(f"{'':28}{'over 20 ms':>12}{'99th, ms':>10}{'÷ idle':>8}{'most CPU, ms':>14}")
    with Profd() as profd, contextlib.ExitStack() as stack:
        profd.directory.chmod(0o755)
        build_site(profd)
        run_jobs(profd, stack)
        idle_s = None
        for number, (name, load) in enumerate(loads().items()):
            if idle_s and sys.argv[1:] and not any(part in name for part in sys.argv[1:]):
                continue
            # Other uids for each load, since those of the last may still have to rest.
            with under(profd.socket, load, FIRST_UID + number * MOST_UIDS):
                waits, cpu = zip(*probe(profd))
            high_s = sorted(waits)[len(waits) * 99 // 100]
            idle_s = idle_s or high_s
            print(
                f"{name:28}{share_late(list(waits)):12.1%}{1e3 * high_s:10.1f}"
                f"{high_s / idle_s:8.1f}{1e3 * max(cpu):14.1f}",
                flush=True,
            )
    print("Target: under 1% over 20 ms. The last column is the loop's CPU time during one wait.")


main()
