#!/usr/bin/python3
"""Events per second and lag from 100 nodes to a controller, beside plain JetStream publishing.

Each node is a real daemon with its relay, and the broker is three servers. All share this machine.
"""

import contextlib
import json
import signal
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from made_up import Json

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e" / "support"))
from brokers import Cluster, Member, NatsClient  # noqa: E402
from harness import request, wait_until  # noqa: E402

NODES = int(sys.argv[1]) if len(sys.argv) > 1 else 100
BACKLOG = 1000
STEADY_PER_S, STEADY_S = 100, 10
# Messages that each plain publisher has under way.
WINDOW = 100
RUN = {"duration_s": 61.5, "size": 4096, "cores": 8, "cpu_s": 480.25, "peak_memory_bytes": 2e9}


def run_of(number: int) -> Json:
    return {"task": f"task{number}", "node": f"node{number}", **RUN}


def relayed_per_s(controller: Member, nodes: list[Member]) -> float:
    """Every node has a backlog, and all relays are let go at once."""
    for number, node in enumerate(nodes):
        node.relay.process.send_signal(signal.SIGSTOP)
        node.observe(BACKLOG, **run_of(number))
    expected, began = controller.runs() + BACKLOG * len(nodes), time.monotonic()
    for node in nodes:
        node.relay.process.send_signal(signal.SIGCONT)
    controller.wait_for_runs(expected)
    return BACKLOG * len(nodes) / (time.monotonic() - began)


def caught_up_per_s(cluster: Cluster, runs: int) -> float:
    newcomer, began = cluster.add(), time.monotonic()
    newcomer.relay.start()
    newcomer.wait_for_runs(runs)
    return runs / (time.monotonic() - began)


def plain_per_s(publishers: list[NatsClient], text: bytes, per_message: int) -> float:
    """From the first message to the last acknowledgement. Nobody reads them."""
    messages, began = BACKLOG // per_message, time.monotonic()
    window = min(WINDOW, messages)
    for _ in range(messages // window):
        for publisher in publishers:
            head = f"PUB plain.events {publisher.inbox} {len(text) * per_message}\r\n".encode()
            publisher.socket.sendall((head + text * per_message + b"\r\n") * window)
        for publisher in publishers:
            assert all("error" not in publisher.receive() for _ in range(window))
    return BACKLOG * len(publishers) / (time.monotonic() - began)


def steady_lags_s(
    send: Callable[[int], object], await_arrival: Callable[[int], object]
) -> list[float]:
    """One event at a time, from each node in turn."""
    lags_s, began = [], time.monotonic()
    for turn in range(STEADY_PER_S * STEADY_S):
        time.sleep(max(0, began + turn / STEADY_PER_S - time.monotonic()))
        send(turn % NODES)
        sent = time.monotonic()
        await_arrival(turn + 1)
        lags_s.append(time.monotonic() - sent)
    return lags_s


def relayed_lags_s(controller: Member, nodes: list[Member]) -> list[float]:
    """From the node's reply, when a run is on its disk, until the controller counts it."""
    with contextlib.ExitStack() as stack:
        asking, *writing = (stack.enter_context(m.connect()) for m in (controller, *nodes))
        before = controller.runs()

        def await_arrival(count: int) -> None:
            while asking.exchange(request("status"))["result"]["runs"] < before + count:
                time.sleep(0.0001)

        lags_s = steady_lags_s(
            lambda number: writing[number].exchange(request("observe", run_of(number))),
            await_arrival,
        )
    return lags_s


def plain_lags_s(cluster: Cluster, publishers: list[NatsClient], text: bytes) -> list[float]:
    """From publishing until a consumer has it."""
    # On a server that is behind, a consumer of new messages would get some of the backlog.
    subject = "plain.steady"
    with cluster.client() as reader:
        config = {"deliver_subject": reader.inbox, "filter_subject": subject, "ack_policy": "none"}
        consumer = {
            "stream_name": "plain",
            "config": {**config, "num_replicas": 1, "mem_storage": True},
        }
        cluster.ask("$JS.API.CONSUMER.CREATE.plain", json.dumps(consumer).encode())
        return steady_lags_s(
            lambda number: publishers[number].publish(subject, text, "_INBOX.unread"),
            lambda _: reader.receive(),
        )


def show_rate(what: str, per_s: float, relayed: float) -> None:
    print(f"{what:48}{per_s:10,.0f} events/s   relays / this: {relayed / per_s:.2f}")


def show_lags(what: str, lags_s: list[float]) -> None:
    percentiles = statistics.quantiles(lags_s, n=100)
    print(f"{what:48}median {1000 * percentiles[49]:.2f} ms, 99% {1000 * percentiles[98]:.1f} ms")


def measure(cluster: Cluster) -> None:
    controller, nodes = cluster.join(), [cluster.join("--publish-only") for _ in range(NODES)]
    cluster.start()
    for member in cluster.members:
        member.wait_until_published()
    wait_until(lambda: cluster.stream()["config"]["num_replicas"] == 3)
    plain = {"name": "plain", "subjects": ["plain.>"], "storage": "file", "num_replicas": 3}
    cluster.ask("$JS.API.STREAM.CREATE.plain", json.dumps(plain).encode())
    cluster.ask("plain.events")

    relayed = relayed_per_s(controller, nodes)
    relayed_lags = relayed_lags_s(controller, nodes)
    caught_up = caught_up_per_s(cluster, controller.runs())
    state = cluster.stream()["state"]
    (sample,) = controller.call("events", limit=1)["events"]
    text = json.dumps(sample, separators=(",", ":")).encode() + b"\n"

    with contextlib.ExitStack() as stack:
        ports = [cluster.servers[number % 3].port for number in range(NODES)]
        publishers = [stack.enter_context(NatsClient(port)) for port in ports]
        single, batched = (plain_per_s(publishers, text, count) for count in (1, BACKLOG))
        plain_lags = plain_lags_s(cluster, publishers, text)

    bytes_per_run = state["bytes"] / controller.runs()
    print(f"{NODES} nodes, 3 servers, {bytes_per_run:.0f} bytes a run in the stream")
    show_rate("Relays, until the controller has them on disk", relayed, relayed)
    show_rate("Plain JetStream, an event in each message", single, relayed)
    show_rate(f"Plain JetStream, {BACKLOG} in each message", batched, relayed)
    show_rate("A new controller catching up", caught_up, relayed)
    show_lags(f"Lag of the relays at {STEADY_PER_S} events/s", relayed_lags)
    show_lags("Lag of plain JetStream", plain_lags)
    ratio = statistics.median(relayed_lags) / statistics.median(plain_lags)
    print(f"Lag, relays / plain: {ratio:.1f}")


with tempfile.TemporaryDirectory(prefix="profd-") as directory:
    with Cluster(Path(directory), n_servers=3) as cluster:
        measure(cluster)
