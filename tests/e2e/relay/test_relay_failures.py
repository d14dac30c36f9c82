"""Three NATS servers and four daemons under writes, and each thing that can die among them."""

import pytest
from brokers import Cluster, Writer, needs_nats
from harness import wait_until

pytestmark = needs_nats


class Scene:
    def __init__(self, cluster):
        self.cluster = cluster
        self.controllers = [cluster.join(), cluster.join()]
        self.nodes = [cluster.join("--publish-only"), cluster.join("--publish-only")]
        self.writers = [Writer(member) for member in cluster.members]

    def write_some(self):
        for writer in self.writers:
            writer.write_some()

    def expect_every_run_once(self, killed=None):
        self.write_some()
        for writer in self.writers:
            writer.pause()
        ids = sorted(id for writer in self.writers for id in writer.acknowledged)
        for controller in self.controllers:
            controller.wait_for_runs(len(ids))
            stored = [e for e in controller.events() if e["kind"] == "observe"]
            assert sorted({e["body"]["id"] for e in stored}) == ids
            assert len({(e["origin"], e["seq"]) for e in stored}) == len(stored)
            assert controller.call("task.get", task="t")["runs"] == len(ids)

        for writer in self.writers:
            assert writer.is_alive() and (writer.unanswered == 0 or writer.member is killed)
            writer.unanswered = 0
        self.write_some()


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    """One cluster suffers all the failures in turn, since each election takes seconds."""
    with Cluster(tmp_path_factory.mktemp("relay"), n_servers=3) as cluster:
        scene = Scene(cluster)
        try:
            yield scene
        finally:
            for writer in scene.writers:
                writer.end()


def test_relays_wait_for_a_cluster_that_starts_slowly_and_end_with_three_replicas(scene):
    cluster = scene.cluster
    for member in cluster.members:
        member.relay.wait_to_say("cannot connect to NATS")
    for server in cluster.servers[:2]:
        server.start()
    scene.expect_every_run_once()
    assert cluster.stream()["config"]["num_replicas"] == 2

    cluster.servers[2].start()
    wait_until(
        lambda: [r["current"] for r in cluster.stream()["cluster"]["replicas"]] == [True] * 2
    )
    scene.expect_every_run_once()


@pytest.fixture
def running(scene):
    for server in scene.cluster.servers:
        if not server.is_up():
            server.start()
    scene.cluster.stream()
    return scene


def test_a_killed_relay_loses_nothing(running):
    for member in running.controllers[0], running.nodes[0]:
        member.relay.kill()
        running.write_some()
        member.relay.start()
    running.expect_every_run_once()


def test_a_killed_daemon_loses_nothing(running):
    for member in running.controllers[1], running.nodes[1]:
        member.crash_and_restart()
        running.expect_every_run_once(killed=member)


def test_the_others_go_on_without_the_streams_leader(running):
    running.cluster.stream_leader().kill()
    running.expect_every_run_once()


def test_killing_all_brokers_loses_nothing(running):
    running.cluster.kill()
    running.write_some()
    wait_until(lambda: not any(member.health()["connected"] for member in running.cluster.members))
    running.cluster.start()
    running.expect_every_run_once()


def test_wiping_the_brokers_loses_nothing_even_for_a_new_controller(running):
    running.cluster.wipe()
    running.controllers.append(running.cluster.join())
    running.expect_every_run_once()
