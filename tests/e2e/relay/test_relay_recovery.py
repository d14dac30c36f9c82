"""Replicas end up whole when a store is lost, or the broker loses or renumbers messages."""

import json
import shutil

import pytest
from brokers import Cluster, event, message, needs_nats
from harness import profctl, wait_until
from operating import MANY

pytestmark = needs_nats


@pytest.fixture
def cluster(directory):
    with Cluster(directory) as cluster:
        yield cluster.start()


def publish(member, count=1):
    member.observe(count)
    member.wait_until_published()


def test_a_wiped_controller_gets_back_its_own_past_and_that_of_nodes_that_are_gone(cluster):
    controller, node = cluster.join(), cluster.join("--publish-only")
    publish(controller, 1500)
    publish(node, 2500)
    node.relay.stop()
    controller.wait_for_runs(4000)

    former_origin = controller.origin()
    controller.wipe()
    controller.observe()
    controller.wait_for_runs(4001)
    assert controller.origin() != former_origin
    cluster.join().wait_for_runs(4001)


def test_a_controller_restored_from_a_backup_catches_up_and_its_new_runs_count(cluster):
    primary, backup = cluster.join(), cluster.join()
    publish(primary)
    primary.ctl("backup", cluster.directory / "copy.db")
    publish(primary, 2)

    primary.kill()
    shutil.rmtree(primary.state)
    primary.state.mkdir()
    shutil.copy(cluster.directory / "copy.db", primary.store)
    primary.start()
    primary.observe()
    for controller in primary, backup:
        controller.wait_for_runs(4)


def test_a_salvaged_controller_gets_back_the_events_that_were_damaged(cluster):
    primary, backup = cluster.join(), cluster.join()
    publish(primary, 3)
    publish(backup, 3)
    primary.wait_for_runs(6)

    primary.stop()
    primary.alter_store("UPDATE events SET body = replace(body, '60', '90') WHERE seq IN (1, 3)")
    done = profctl("verify", primary.state, "--salvage", cluster.directory / "sound.db")
    assert "Wrote 2 events" in done.stdout
    shutil.rmtree(primary.state)
    primary.state.mkdir()
    shutil.copy(cluster.directory / "sound.db", primary.store)
    primary.start()
    primary.observe()
    for controller in primary, backup:
        controller.wait_for_runs(7)


def test_a_wiped_stream_is_filled_again_and_resync_adds_the_events_of_dead_origins(cluster):
    controller, living, dead = cluster.join(), *(cluster.join("--publish-only") for _ in range(2))
    for member in controller, living, dead:
        publish(member, 1200)
    controller.wait_for_runs(3600)
    dead.relay.stop()
    created, _ = living.position()["stream"]
    cluster.wipe()
    for member in controller, living:
        wait_until(lambda: member.position()["stream"][0] != created)
        wait_until(lambda: member.position()["repeating"] == [0, 0])
    assert cluster.stream()["state"]["num_subjects"] == 2

    newcomer = cluster.join()
    newcomer.wait_for_runs(2400)
    controller.relay.stop()
    controller.relay.start("--resync")
    newcomer.wait_for_runs(3600)
    controller.relay.wait_to_say("has been published again")
    living.observe()
    controller.wait_for_runs(3601)


def test_a_replica_asks_for_a_hole_and_a_tail_that_the_broker_lost(cluster):
    node = cluster.join("--publish-only")
    for _ in range(4):
        publish(node)
    for seq in 2, 4:
        cluster.ask("$JS.API.STREAM.MSG.DELETE.profd", json.dumps({"seq": seq}).encode())
    controller = cluster.join()
    controller.wait_for_runs(4)
    asking = f"asking {node.origin()}@{node.name} for its events 4 to 4, and earlier"
    assert asking in controller.relay.said()


def test_a_replica_asks_an_origin_of_which_it_has_nothing(cluster):
    node = cluster.join("--publish-only")
    publish(node, 3)
    cluster.ask("$JS.API.STREAM.PURGE.profd")
    cluster.join().wait_for_runs(3)


def test_numbers_that_were_never_used_are_asked_for_only_once(cluster):
    def announce_until(condition):
        def announce():
            for origin in "sparse", "witness":
                client.publish(
                    "profd.latest", message(origin=origin, **{"from": 1, "to": latest[origin]})
                )
            return condition()

        wait_until(announce)

    controller = cluster.join()
    cluster.inject(message(event(1, "sparse"), event(3, "sparse")))
    latest = {"sparse": 3, "witness": 1}
    with cluster.client() as client:
        announce_until(lambda: "asking sparse for its events 2 to 2" in controller.relay.said())
        cluster.inject(message(origin="sparse", **{"from": 2, "to": 2}))
        cluster.inject(message(event(1)))
        controller.wait_for_runs(3)
        asked = controller.relay.said().count("asking sparse")
        # The witness never answers, so it is asked at the pace at which the other would be.
        latest["witness"] = 2
        announce_until(lambda: controller.relay.said().count("witness for its events 1 to 2") == 2)
    assert controller.relay.said().count("asking sparse") == asked


def test_an_origin_says_that_it_has_nothing_with_the_numbers_of_retired_events(cluster):
    node = cluster.add("--publish-only")
    node.observe(MANY)
    node.retire_all()
    seq = min(set(range(1, MANY)) - {event["seq"] for event in node.events()})
    with cluster.client() as client:
        node.relay.start()
        node.wait_until_published()
        wait_until(lambda: node.position()["repeating"] == [0, 0])
        request = message(origin=node.origin(), **{"from": seq, "to": seq})
        client.subscribe("profd.events.>")
        client.publish(f"profd.repeat.node.{node.name}", request)
        assert client.receive() == json.loads(request)


def test_a_relay_stops_cleanly_while_messages_pour_in(cluster):
    controller = cluster.join()
    controller.wait_until_published()
    controller.relay.stop()
    with cluster.client() as client:
        for seq in range(1, 3001):
            client.ask("profd.events.test", message(event(seq)))

    for starts in range(2, 14):
        controller.call("relay.report", position={})
        controller.relay.start()
        wait_until(lambda: controller.relay.said().count("relaying") >= starts)
        controller.relay.stop()
    controller.relay.start()
    controller.wait_for_runs(3000)


def test_a_stream_that_goes_back_and_reuses_its_numbers_misleads_nobody(cluster):
    controller, node = cluster.join(), cluster.join("--publish-only")
    (server,) = cluster.servers
    publish(node)
    server.stop()
    shutil.copytree(server.data, cluster.directory / "earlier")
    server.start()
    for _ in range(3):
        publish(node)
    controller.wait_for_runs(4)

    controller.relay.stop()
    server.kill()
    shutil.rmtree(server.data)
    (cluster.directory / "earlier").rename(server.data)
    server.start()
    node.relay.wait_to_say("the stream has lost messages")
    # These take the numbers that the controller has passed, and nobody could be asked for them.
    for seq in range(1, 6):
        cluster.inject(message(event(seq)))
    controller.relay.start()
    controller.wait_for_runs(9)
    assert "its last minutes are read again" in controller.relay.said()
    cluster.join().wait_for_runs(9)


def test_a_consumer_that_vanishes_is_replaced(cluster):
    controller = cluster.join()
    (name,) = wait_until(lambda: cluster.ask("$JS.API.CONSUMER.NAMES.profd")["consumers"])
    cluster.ask(f"$JS.API.CONSUMER.DELETE.profd.{name}")
    cluster.inject(message(event(1)))
    controller.wait_for_runs(1)


def test_retired_events_are_named_and_do_not_hold_up_later_ones(cluster):
    controller, node = cluster.join(), cluster.add("--publish-only")
    node.observe(MANY)
    node.retire_all()
    node.observe(task="later")
    node.relay.start()
    controller.wait_for_runs(sum(event["kind"] == "observe" for event in node.events()))
    assert controller.call("task.get", task="later")["runs"] == 1
    assert "were retired, and cannot be published" in node.relay.said()
