"""What travels between daemons through one NATS server, and what does not."""

import json
import os
import resource
import signal
import socket
import subprocess

import pytest
from brokers import RELAY, Cluster, event, message, needs_nats
from harness import PATIENCE_S, TRACES, wait_until
from users import NOBODY, User, needs_root

pytestmark = needs_nats


@pytest.fixture
def cluster(directory):
    with Cluster(directory) as cluster:
        yield cluster.start()


def tasks(member):
    return {task["task"]: task["runs"] for task in member.call("task.list")["tasks"]}


def nodes(member):
    return {node["name"]: node["cores"] for node in member.call("node.list")["nodes"]}


def test_runs_nodes_readings_and_deletions_travel(cluster):
    primary, backup, node = cluster.join(), cluster.join(), cluster.join("--publish-only")
    primary.call("node.set", name="n[1-3]", cores=8, idle_w=100, peak_w=300)
    node.call("power.observe", node="n1", load=0.5, power_w=210)
    node.observe(2, task="kept")
    node.observe(task="kept", id="mistake")
    node.observe(task="dropped")
    for controller in primary, backup:
        wait_until(lambda: tasks(controller) == {"kept": 3, "dropped": 1})
        wait_until(lambda: nodes(controller) == {"n1": 8, "n2": 8, "n3": 8})
        assert (
            sum(
                controller.call("power.get", node="n1")["readings"]["node"][count]
                for count in ("accepted", "rejected")
            )
            == 1
        )

    backup.call("task.forget", task="dropped")
    backup.call("run.forget", task="kept", id="mistake")
    backup.call("node.remove", name="n3")
    backup.call("node.set", name="n2", cores=16)
    wait_until(lambda: nodes(primary) == {"n1": 8, "n2": 16})
    assert tasks(primary) == {"kept": 2}
    assert tasks(node) == {"kept": 3, "dropped": 1}

    node.relay.stop()
    node.relay.start("--resync")
    node.relay.wait_to_say("has been published again")
    node.observe(task="last")
    for controller in primary, backup, cluster.join():
        wait_until(lambda: tasks(controller) == {"kept": 2, "last": 1})


@needs_root
def test_a_run_keeps_its_user_and_its_trust(cluster):
    controller, node = cluster.join(), cluster.join("--publish-only")
    cluster.directory.chmod(0o755)
    User(node, NOBODY).call("observe", task="own", node="invented", duration_s=0.1 + 0.2)
    controller.wait_for_runs(1)
    (sent,), (arrived,) = node.events(), controller.events()
    assert arrived == {**sent, "origin": f"{node.origin()}@{node.name}"}
    assert (arrived["user"], arrived["trusted"]) == ("nobody", False)
    assert tasks(controller) == {"nobody/own": 1} and nodes(controller) == {}


def test_a_job_on_two_nodes_becomes_one_run_with_all_its_ranks(cluster):
    controllers = cluster.join(), cluster.join()
    hosts = cluster.join("--publish-only"), cluster.join("--publish-only")
    alone = cluster.add()
    for host in hosts:
        host.wait_until_published()
    for rank in range(4):
        data = (TRACES / f"kept_intercomm_p4_r{rank}.local").read_bytes()
        for member in alone, hosts[rank // 2]:
            member.stream(data, task="t", ranks=4, issued_bound_s=9, confidence=0.9)

    expected = alone.call("query", task="t")
    for controller in controllers:
        controller.wait_for_runs(1)
        answer = controller.call("query", task="t")
        assert answer["duration_s"] == pytest.approx(expected["duration_s"])
        assert [(p["name"], p["threads"], p["sent_bytes"]) for p in answer["phases"]] == [
            (p["name"], 4, pytest.approx(p["sent_bytes"])) for p in expected["phases"]
        ]
        assert not [e for e in controller.events() if "issued_bound_s" in e["body"]]


def test_an_erasure_reaches_the_other_replicas_and_later_ones(cluster):
    primary, backup = cluster.join(), cluster.join()
    primary.observe(task="annabel/own")
    backup.wait_for_runs(1)
    backup.call("user.erase", user="annabel")
    backup.observe()
    for controller in primary, cluster.join():
        wait_until(lambda: tasks(controller) == {"t": 1})
        assert not controller.holds("annabel")


def test_only_a_full_replicas_bounds_travel(cluster):
    controller, login, node = cluster.join(), cluster.join(), cluster.join("--publish-only")
    bounds = {"issued_bound_s": 70, "issued_bound_bytes": 1000, "confidence": 0.9}
    login.observe(task="login", **bounds)
    node.observe(task="node", **bounds)
    controller.wait_for_runs(2)
    bodies = {e["body"]["task"]: e["body"] for e in controller.events()}
    assert bounds.items() <= bodies["login"].items() and not set(bounds) & set(bodies["node"])


def test_events_do_not_echo_and_a_restart_repeats_nothing(cluster):
    first, second = cluster.join(), cluster.join()
    for turn in range(2):
        for count, member in enumerate((first, second), 2 * turn + 1):
            member.observe()
            for each in first, second:
                each.wait_for_runs(count)
                each.wait_until_published()
            member.relay.stop()
            member.relay.start()
    assert cluster.stream()["state"]["messages"] == 4


def test_a_compute_node_creates_the_stream_but_no_consumer(cluster):
    node = cluster.join("--publish-only", "--stream", "site-b")
    node.observe()
    node.wait_until_published()
    stream = cluster.stream("site-b")
    assert (stream["config"]["num_replicas"], stream["config"]["storage"]) == (1, "file")
    assert (stream["state"]["messages"], stream["state"]["consumer_count"]) == (1, 0)


@pytest.mark.parametrize("max_payload, names", [("1MB", 4030), ("4KB", 100)])
def test_events_may_be_longer_than_the_brokers_messages(directory, max_payload, names):
    with Cluster(directory, settings=f"max_payload: {max_payload}") as cluster:
        hostlist = f"{'n' * 251}[{1:04}-{names:04}]"
        senders = cluster.add(), cluster.add()
        for sender in senders:
            sender.observe(100)
            sender.call("node.set", name=hostlist)
            sender.call("node.remove", name=hostlist)
            sender.observe()
            sender.relay.start()
        cluster.start()
        for sender in senders:
            sender.wait_until_published()
            sender.relay.stop()
        controller = cluster.join()
        controller.wait_for_runs(202)
        removals = [e["body"]["names"] for e in controller.events() if e["kind"] == "node.remove"]
        assert removals == [[f"{'n' * 251}{n + 1:04}" for n in range(names)]] * 2
        assert cluster.stream()["state"]["messages"] > 2


BAD_MESSAGES = [
    b"",
    b"\xff\x00 not JSON",
    b"[1]",
    b'{"hello":"world"}',
    b"[" * 200000,
    message(event(1), format=2),
    message(event(1), origin="a.>", **{"from": 1, "to": 1}),
    message(event(1), origin="elsewhere", **{"from": 1, "to": 2**63 - 1}),
    message(b"{"),
    message({}),
    message(event(1, kind="\x1b[2J\nprofd-relay: forged")),
    message(event(1, body={"task": "t", "duration_s": -1})),
    message(event(1, trusted=False)),
    message(event(1, as_user="nobody")),
    message(event(1, imported=True)),
    message(event(1, body={"deep": json.loads("[" * 500 + "]" * 500)})),
    message(piece=3, pieces=2, sum="0" * 32),
    message(event(1), piece=1, pieces=1, sum="0" * 32),
]


def test_bad_messages_are_reported_and_block_nothing(cluster):
    controller = cluster.join()
    cluster.inject(BAD_MESSAGES[10])
    for text in BAD_MESSAGES:
        cluster.inject(text)
    cluster.inject(message(event(1), b"{", event(2), novelty=True))
    controller.wait_for_runs(2)
    wait_until(lambda: controller.health()["skipped"] == len(BAD_MESSAGES) + 2)
    assert (
        f"profd_relay_skipped_messages {len(BAD_MESSAGES) + 2}\n"
        in controller.ctl("metrics").stdout
    )

    said = controller.relay.said()
    assert r'message 1: unknown kind "\x1b[2J\x0aprofd-relay: forged"' in said
    assert said.count("skipping") < len(BAD_MESSAGES)


def test_what_one_release_skipped_is_read_again_by_the_next(cluster):
    controller = cluster.join()
    cluster.inject(message(event(1)))
    controller.wait_for_runs(1)
    cluster.inject(message(event(2, kind="from.the.future")))
    cluster.inject(message(event(3)))
    wait_until(lambda: controller.health()["skipped"] == 1)
    controller.wait_for_runs(2)

    controller.relay.stop()
    controller.relay.start()
    cluster.inject(message(event(4)))
    controller.wait_for_runs(3)
    controller.relay.stop()
    assert controller.health()["skipped"] == 0

    position = controller.position()
    controller.call("relay.report", position={**position, "daemon": "0.0.9"})
    controller.relay.start()
    wait_until(lambda: controller.relay.said().count("message 2: unknown kind") == 2)


def test_an_event_that_finds_the_disk_full_waits_and_shows_as_lag(cluster):
    controller = cluster.join()
    cluster.inject(message(event(1)))
    controller.wait_for_runs(1)
    limit = resource.prlimit(controller.process.pid, resource.RLIMIT_FSIZE, (0, -1))
    for seq in 2, 3, 4:
        cluster.inject(message(event(seq)))
    controller.relay.wait_to_say("profd did not store an event")
    wait_until(lambda: controller.health()["behind"] >= 3)
    assert controller.health()["lag_s"] > 0 and controller.runs() == 1
    assert "profd_relay_behind_messages 0\n" not in controller.ctl("metrics").stdout

    resource.prlimit(controller.process.pid, resource.RLIMIT_FSIZE, limit)
    controller.wait_for_runs(4)
    wait_until(lambda: controller.health()["behind"] == 0)
    assert controller.health()["skipped"] == 0


def test_a_relay_waits_for_its_daemon_and_its_broker_and_the_lag_shows(directory):
    with Cluster(directory) as cluster:
        node = cluster.add("--publish-only")
        node.observe(3)
        node.stop()
        node.relay.start()
        node.relay.wait_to_say("cannot reach profd")
        node.start()
        node.relay.wait_to_say("cannot connect to NATS")
        health = node.health()
        assert (health["connected"], health["unpublished"]) == (False, 3) and health["lag_s"] > 0
        assert "profd_relay_unpublished_events 3\n" in node.ctl("metrics").stdout

        cluster.start()
        node.wait_until_published()
        assert node.health()["lag_s"] == 0
        assert node.relay.said().count("cannot connect to NATS: No server") == 1


def test_a_relay_that_is_stopped_tells_its_daemon(cluster):
    member = cluster.add()

    def stops_in_good_order():
        member.relay.start()
        member.wait_until_published()
        member.relay.stop()
        return not member.health()["connected"]

    # On a starved machine it may run out of its second.
    wait_until(stops_in_good_order)


def test_systemd_hears_of_it_and_it_stops_though_its_daemon_hangs(cluster):
    member = cluster.add()
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notices:
        notices.bind(str(cluster.directory / "notify"))
        notices.settimeout(PATIENCE_S)
        member.relay.start(env={**os.environ, "NOTIFY_SOCKET": notices.getsockname()})
        for notice in b"READY=1", b"WATCHDOG=1", b"STATUS=Relaying":
            wait_until(lambda: notices.recv(1000) == notice)
    member.process.send_signal(signal.SIGSTOP)
    member.relay.stop()


@pytest.mark.parametrize(
    "arguments, status, complaint",
    [
        ("", 2, "--nats is required"),
        ("--nats nats://127.0.0.1:1,", 2, "has no host"),
        ("--nats http://127.0.0.1:1", 2, "must start with nats://"),
        ("--nats nats://me:hunter2@127.0.0.1:x", 2, "bad port"),
        ("--nats 127.0.0.1:1 nats://me:hunter2@127.0.0.1:2", 2, "commas"),
        ("--nats 127.0.0.1:1 --stream a.b", 2, "--stream takes"),
        ("--nats 127.0.0.1:1 --node n1", 2, "--node needs --publish-only"),
        ("--nats 127.0.0.1:1 --publish-only --node n.>", 2, "--node takes"),
        ("--nats 127.0.0.1:1 --key k", 2, "--key needs --cert"),
        ("--nats 127.0.0.1:1 --user me", 2, "go together"),
        ("--nats 127.0.0.1:1 --token-file t --creds c", 2, "only one of"),
        ("--nats 127.0.0.1:1 --ca absent", 1, "cannot read absent: No such file"),
        ("--nats 127.0.0.1:1 --ca /dev/null", 1, "cannot use /dev/null"),
        ("--nats 127.0.0.1:1 --token-file /dev/null", 1, "has no secret"),
    ],
)
def test_a_bad_command_line_is_refused(directory, arguments, status, complaint):
    command = [RELAY, "--socket", directory / "sock", *arguments.split()]
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=PATIENCE_S, cwd=directory
    )
    assert done.returncode == status and complaint in done.stderr and "hunter2" not in done.stderr


def test_a_replica_that_cannot_read_is_not_connected(cluster):
    limited = {"name": "profd", "subjects": ["profd.events.>"], "max_consumers": 1}
    cluster.ask("$JS.API.STREAM.CREATE.profd", json.dumps(limited).encode())
    cluster.join().wait_until_published()
    second = cluster.join()
    second.relay.wait_to_say("cannot read the stream")
    second.observe()
    wait_until(lambda: second.health()["unpublished"] == 0)
    assert not second.health()["connected"]


def test_the_events_of_a_damaged_message_are_asked_for(cluster):
    node = cluster.join("--publish-only")
    node.observe()
    node.wait_until_published()
    cluster.ask("$JS.API.STREAM.PURGE.profd")
    damaged = message(b'{"origin":', origin=node.origin(), **{"from": 1, "to": 1})
    cluster.inject(damaged, f"node.{node.name}")
    cluster.join().wait_for_runs(1)


@pytest.mark.parametrize("option", ["--password", "--token=", "--url=nats://u:"])
def test_a_mistaken_option_does_not_show_its_secret(option):
    words = [option + "hunter2"] if "=" in option else [option, "hunter2"]
    done = subprocess.run([RELAY, "--nats", "127.0.0.1:1", *words], capture_output=True, text=True)
    assert done.returncode == 2 and option.split("=")[0] in done.stderr
    assert "hunter2" not in done.stderr
