"""A compute node adds runs and readings and describes itself, whatever its root sends."""

import itertools
import json
import os
import time
from pathlib import Path

import pytest
from brokers import RELAY, event, message, needs_nats
from guide import GuideCluster
from harness import BUILD, TRACES, wait_until
from replicas import EPOCH, apply, holdings, own_events, report, stamp_of

RELEASED_BUILD = os.environ.get("PROFD_RELEASED_BUILD")
YEAR_S = 365 * 86400

pytestmark = needs_nats


@pytest.fixture
def cluster(directory):
    with GuideCluster(directory) as cluster:
        yield cluster.start()


@pytest.fixture
def controller(cluster):
    controller = cluster.join_as("replica")
    controller.call("node.set", **{"name": "n[1-2]", "class": "big", "cores": 8})
    controller.call("observe", task="bob/t", id="1", duration_s=60)
    controller.wait_until_published()
    return controller


def history(member):
    return holdings(member), member.call("task.get", task="bob/t")


def send_as(cluster, node, *texts):
    with cluster.client_as(node) as client:
        for text in texts:
            assert "seq" in client.ask(f"profd.events.node.{node}", text)


def test_what_root_does_on_a_node_stays_there_and_both_ends_say_so(cluster, controller):
    before, node = history(controller), cluster.join_node("n1")
    node.wait_until_published()
    node.call("node.set", name="n2", cores=1)
    node.call("observe", task="bob/t", id="1", duration_s=1, recorded_by="scheduler")
    commands = [
        "observe bob/t --id 1 --duration 2s --replace",
        "forget bob/t --id 1",
        "node set n[1-2] --class big --cores 2",
        "node remove n2",
        "user erase bob",
    ]
    for command in commands:
        assert "this stays on this node" in node.ctl(*command.split()).stderr
    node.call("node.set", name="n1", cores=4)
    node.wait_until_published()

    backup = cluster.join_as("replica")
    for replica in controller, backup:
        # The erasure may void the node's records of bob before they are published.
        replica.relay.wait_to_say(" of n1 in message")
        wait_until(lambda: sum(e["origin"].endswith("@n1") for e in replica.events()) == 8)
        wait_until(lambda: replica.health()["refused"] >= 5)
        assert history(replica) == before and replica.health()["missing"] == 0
    assert "It has refused" in controller.ctl("status").stdout
    assert not node.ctl("observe", "t", "--duration", "1s").stderr
    controller.wait_for_runs(2)


def test_a_probe_registers_a_new_node_and_the_first_gives_the_class_its_figures(cluster):
    controller = cluster.join_as("replica")
    for count, (name, score) in enumerate([("n1", 100), ("n2", 300)], 1):
        node = cluster.join_node(name)
        node.wait_until_published()
        assert not node.ctl("node", "probe", name, "--cpu-score", score).stderr
        wait_until(lambda: controller.call("status")["nodes"] == count)
    found = controller.call("node.get", name="n2")
    assert (found["class_nodes"], found["cpu_score"]) == (2, 100) and found["cores"] > 0
    assert controller.health()["refused"] == 0


@pytest.mark.parametrize(
    "subject",
    [
        "profd.events.store",
        "profd.events.node.n2",
        "profd.events.node.n1.x",
        "profd.latest",
        "profd.latest.node.n2",
        "profd.repeat.node.n2",
        "$JS.API.STREAM.PURGE.profd",
        "$JS.API.CONSUMER.CREATE.profd",
    ],
)
def test_the_broker_keeps_a_node_to_its_own_subjects(cluster, subject):
    with cluster.client_as("n1") as client, pytest.raises(PermissionError, match="Violation"):
        client.ask(subject, message(event(1)))


def test_forged_events_and_summaries_have_no_effect(cluster, controller, site):
    site.call("relay.report")
    site.call("user.erase", user="bob")
    before, origin = history(controller), controller.origin()
    run = {"task": "bob/t", "id": "1", "duration_s": 1}
    forged = [
        ("user.erase", site.events()[-1]["body"]),
        ("task.forget", {"task": "bob/t"}),
        ("run.forget", {"task": "bob/t", "id": "1"}),
        ("observe", {**run, "replace": True}),
        ("observe", {**run, "recorded_by": "scheduler"}),
        ("node.remove", {"names": ["n1"]}),
        ("node.set", {"name": "n2", "cores": 1}),
        ("node.set", {"name": "big", "cores": 1}),
        ("node.set", {"name": "n1", "cores": 1}),
        ("node.set", {"name": "n1", "class": "big", "gpus": 4}),
        ("events.retired", {"seqs": [[1, 1000]]}),
        ("run.retired", {"task": "bob/t", "runs": [["00000000000000ff", 1]]}),
    ]
    now = time.time() + 1
    events = [event(n, origin, at=now, kind=k, body=b) for n, (k, b) in enumerate(forged, 1)]
    summary = event(0, origin, kind="power.curve", body={})
    send_as(cluster, "n1", message(*events), message(summary), message(event(1, f"{origin}@n2")))

    for replica in controller, cluster.join_as("replica"):
        wait_until(lambda: replica.health().get("skipped") == 2)
        assert replica.health()["refused"] == len(forged)
        assert history(replica) == before


def test_a_node_takes_no_numbers_of_another(cluster, controller):
    other = cluster.join_node("n2")
    other.wait_until_published()
    for origin in controller.origin(), other.origin():
        voids = (event(seq, origin, kind="void", body={}) for seq in range(1, 20))
        send_as(cluster, "n1", message(*voids, origin=origin, **{"from": 1, "to": 1000}))
    controller.observe(3)
    other.observe(3)
    for replica in controller, cluster.join_as("replica"):
        replica.wait_for_runs(7)


def test_a_nodes_range_does_not_keep_a_replica_from_asking_another(directory):
    with GuideCluster(directory) as cluster:
        users = cluster.users.read_text()
        cluster.users.write_text(users.replace("$JS.FC.profd.>", '$JS.FC.profd.>", "$JS.API.>'))
        controller, other = cluster.start().join_as("replica"), cluster.join_node("n2")
        controller.wait_until_published()
        controller.relay.stop()
        other.observe(3)
        other.wait_until_published()
        with cluster.client_as("replica") as admin:
            assert admin.ask("$JS.API.STREAM.PURGE.profd")["purged"]
        send_as(cluster, "n1", message(origin=other.origin(), **{"from": 1, "to": 3}))
        controller.relay.start()
        controller.wait_for_runs(3)


def test_far_off_stamps_gain_a_node_nothing(cluster, controller):
    ahead = time.time() + YEAR_S
    run = {"task": "t", "id": "ahead", "duration_s": 1, "stamp": 2**40 - 1}
    send_as(cluster, "n3", message(event(1, at=ahead, body=run)))
    controller.wait_for_runs(2)
    arrived = controller.events()[-1]
    assert arrived["at"] < time.time() + 61
    assert arrived["body"]["stamp"] < stamp_of(time.time() + 61)

    old = event(1, at=EPOCH, kind="node.set", body={"name": "m[1-2]", "class": "old", "cores": 8})
    apply(controller, [old])
    first = {"name": "n3", "class": "old", "gpus": 4, "stamp": 1}
    send_as(cluster, "n3", message(event(2, at=0, kind="node.set", body=first)))
    wait_until(lambda: controller.call("node.get", name="old")["class_nodes"] == 3)
    assert controller.call("node.get", name="old")["gpus"] is None


def test_a_nodes_runs_and_readings_create_no_node_but_itself(site, other_site):
    report(other_site)
    trace = (TRACES / "kept_v241_p2_r0.local").read_bytes()
    other_site.stream(trace, task="job", ranks=2, node="big")
    other_site.stream((TRACES / "kept_v241_p2_r1.local").read_bytes(), task="other", ranks=2)
    parts = [{**part["body"], "task": "job", "stamp": 1} for part in own_events(other_site)]
    bodies = [
        ("node.set", {"name": "n1", "class": "big", "cores": 8, "stamp": 9}),
        ("observe", {"task": "t", "id": "1", "duration_s": 1, "node": "big", "stamp": 1}),
        ("observe", {"task": "t", "id": "2", "duration_s": 1, "node": "n2"}),
        ("power.observe", {"node": "big", "load": 0.5, "power_w": 100, "stamp": 1}),
        ("node.use", {"node": "n3"}),
        *(("job.part", part) for part in parts),
    ]
    report(site)
    apply(site, [event(n, "o@n1", kind=k, body=body) for n, (k, body) in enumerate(bodies, 1)])
    assert holdings(site)["tasks"] == {"job": 1, "t": 2} and list(holdings(site)["nodes"]) == ["n1"]
    assert site.call("node.get", name="big")["cores"] == 8

    apply(site, [event(1, "o@n2", body={**bodies[2][1], "id": "3"})])
    assert list(holdings(site)["nodes"]) == ["n1", "n2"]


def test_descriptions_settle_alike_in_any_order(site):
    def described(tag, origin, second, name, **body):
        body = {"name": f"{tag}.{name}", "class": f"{tag}.big", **body}
        origin = f"{origin}{tag}" + (f"@{tag}.{name}" if origin == "node" else "")
        return event(second, origin, at=EPOCH + second, kind="node.set", body=body)

    report(site)
    steps = [
        ("node", 1, "a", {"cores": 4, "cpu_score": 100}),
        ("node", 2, "b", {"cores": 2, "cpu_score": 900, "gpus": 1}),
        ("admin", 3, "b", {"cores": 8}),
        ("node", 4, "a", {"cores": 1, "partitions": ["p"]}),
    ]
    for tag, order in enumerate(itertools.permutations(steps)):
        apply(site, [described(tag, *step[:3], **step[3]) for step in order])
        if tag % 8 == 0:
            site.restart()
        node = json.loads(holdings(site)["nodes"][f"{tag}.a"])
        del node["name"], node["class"]
        assert node == {"class_nodes": 2, "cores": 8, "cpu_score": 100, "partitions": ["p"]}


RELEASED_USER = """{ user: node, password: old, permissions: {
    publish: ["profd.events.*", "profd.latest", "$JS.API.STREAM.INFO.profd"]
    subscribe: ["profd.repeat.*", "_INBOX.publisher.>"] } }
]}"""


@pytest.mark.skipif(not RELEASED_BUILD, reason="PROFD_RELEASED_BUILD names no build of a release")
def test_a_cluster_that_is_upgraded_in_the_changelogs_order_loses_nothing(cluster):
    def write_everywhere():
        for member in cluster.members:
            member.observe(3)
            member.call("power.observe", node="n1", load=0.5, power_w=100)
        return 3 * len(cluster.members)

    def upgrade(member, *arguments):
        member.relay.stop()
        # These are still to be published.
        member.observe(2)
        member.stop()
        member.command[0] = BUILD / "daemon" / "profd"
        member.relay.command = [RELAY, "--socket", member.socket, "--nats", cluster.urls]
        member.start().relay.start(*arguments)
        return 2 + write_everywhere()

    users, old = cluster.users.read_text(), Path(RELEASED_BUILD)
    (cluster.keys / "passwords" / "node").write_text("old\n")
    cluster.reload_users(users.replace("]}\n", RELEASED_USER))
    replicas = [cluster.join_as("replica", build=old) for _ in range(2)]
    nodes = {name: cluster.join_as("node", "--publish-only", build=old) for name in ("n1", "n2")}
    nodes["n2"].call("node.set", name="n[1-2]", cores=8)

    runs = write_everywhere()
    for replica in replicas:
        runs += upgrade(replica, *cluster.login("replica"))
    for name, node in nodes.items():
        node.wait_until_published()
        runs += upgrade(node, *cluster.login(name), "--publish-only", "--node", name)
    cluster.reload_users(users)
    runs += write_everywhere()

    for replica in *replicas, cluster.join_as("replica"):
        replica.wait_for_runs(runs)
        wait_until(lambda: replica.health()["missing"] == 0)
        wait_until(lambda: sum(e["kind"] == "power.observe" for e in replica.events()) >= 24)
        kinds = [event["kind"] for event in replica.events()]
        assert (kinds.count("observe"), kinds.count("power.observe")) == (runs, 24)
        assert replica.call("node.get", name="n1")["cores"] == 8
        assert replica.health()["refused"] == 0
