"""Each start has its own origin, so nothing is lost to a store that was copied or restored."""

import json
import os
import shutil
from pathlib import Path

import pytest
from brokers import Cluster, needs_nats
from harness import request, wait_until
from operating import MANY, Site, answers, history, like_runs, results
from replicas import EPOCH, apply, event, exchange, own_events, report, run, stamp_of

RELEASED_BUILD = os.environ.get("PROFD_RELEASED_BUILD")
needs_release = pytest.mark.skipif(
    not RELEASED_BUILD, reason="PROFD_RELEASED_BUILD names no build of a release"
)


@pytest.fixture
def cluster(directory):
    with Cluster(directory) as cluster:
        yield cluster.start()


def observe(site, count, task="t"):
    results(site, [request("observe", {"task": task, "duration_s": 1})] * count)


def runs(site):
    return site.call("status")["runs"]


def restore(site, backup):
    site.kill()
    shutil.rmtree(site.state)
    if backup.is_dir():
        shutil.copytree(backup, site.state)
    else:
        site.state.mkdir()
        shutil.copy(backup, site.store)
    site.start()


def branch(site, directory):
    """Leaves the site with 40 runs and 60 since a restore, and exports of both its futures."""
    observe(site, 40)
    site.ctl("backup", directory / "backup")
    observe(site, 60, "lost")
    site.call("node.set", name="n", cores=8)
    site.ctl("export", directory / "newer")
    restore(site, directory / "backup")
    observe(site, 61, "since")
    site.ctl("export", directory / "restored")


@pytest.mark.parametrize("has_relay", [False, True])
def test_a_restored_store_that_has_written_takes_all_of_a_newer_export(site, directory, has_relay):
    if has_relay:
        report(site)
    branch(site, directory)
    assert site.json("import", directory / "newer")["imported"] == 61
    site.crash_and_restart()
    assert site.json("import", directory / "newer")["imported"] == 0
    assert runs(site) == 161 and site.call("node.get", name="n")["cores"] == 8

    observe(site, 1, "since")
    own = own_events(site)
    assert [event["seq"] for event in own] == list(range(1, 103))
    assert {event["body"]["task"] for event in own} == {"t", "since"}
    assert not [origin for origin in site.call("relay.get")["origins"] if origin["missing"]]


def test_what_a_restored_store_takes_back_before_it_writes_is_not_its_own(site, directory):
    observe(site, 2)
    site.ctl("backup", directory / "backup")
    observe(site, 3)
    later = own_events(site)
    restore(site, directory / "backup")
    assert apply(site, later[-1:]) == 1
    site.crash_and_restart()
    observe(site, 1)
    assert [event["seq"] for event in own_events(site)] == [1, 2, 3]
    assert apply(site, later) == 2 and runs(site) == 6


def test_two_copies_that_run_side_by_side_exchange_all(site, other_site, directory):
    report(site)
    observe(site, 2)
    site.ctl("backup", directory / "backup")
    restore(other_site, directory / "backup")
    site.restart()
    for daemon in site, other_site:
        observe(daemon, 3)
    exchange(site, other_site)
    assert runs(site) == runs(other_site) == 8
    assert len(own_events(site)) == len(own_events(other_site)) == 5


def test_a_start_that_writes_nothing_leaves_nothing(site):
    observe(site, 1)
    site.stop()
    before, origins = site.store.read_bytes(), set()
    for _ in range(3):
        origins.add(site.start().call("relay.get")["origin"])
        site.stop()
    assert site.store.read_bytes() == before and len(origins) == 3
    assert len(site.start().call("relay.get", own=True)["origins"]) == 2


def test_own_origins_come_in_pages_and_others_by_name(site):
    for _ in range(3):
        observe(site, 2)
        site.crash_and_restart()
    first = site.call("relay.get", own=True, limit=2)
    rest = site.call("relay.get", own=True, after=first["next"])
    listed = first["origins"] + rest["origins"]
    assert [origin["seq"] for origin in listed] == [2, 4, 6, 0] and rest["next"] is None
    assert listed[-1]["origin"] == first["origin"]
    assert site.call("relay.get")["origins"] == listed[:3]
    assert site.call("relay.get", origins=["x", listed[1]["origin"]])["origins"] == [
        {"origin": "x", "seq": 0, "missing": []},
        listed[1],
    ]


def test_nobody_else_writes_under_the_present_origin(site):
    forged = run(site.call("relay.get")["origin"], 1)
    assert "not its own" in site.refusal("events.apply", **forged)["message"]


def test_an_earlier_export_does_not_bring_an_erased_user_back(site, directory):
    observe(site, 2, "ann/t")
    site.ctl("export", directory / "export")
    site.call("user.erase", user="ann")
    site.restart()
    assert site.json("import", directory / "export")["imported"] == 0 and runs(site) == 0


def test_starts_change_no_answer(site, other_site):
    """Also where the clock has gone back, which in a merged log would make a run an old one."""

    def run_of(origin, seq, after_s):
        return run(origin, seq, after_s, id=str(seq), duration_s=seq, stamp=stamp_of(EPOCH + seq))

    times = list(enumerate([100, 200, 50, 300, 10], 1))
    apply(site, [run_of(f"s-{1:016x}-1", seq, after_s) for seq, after_s in times])
    for seq, after_s in times:
        apply(other_site, [run_of(f"s-{seq:016x}-{seq}", seq, after_s)])
        other_site.restart()
    assert other_site.call("task.get", task="t") == site.call("task.get", task="t")
    assert site.call("task.get", task="t")["last_duration_s"] == 5

    # A copy's branch is another machine's, with another clock.
    apply(site, [{**run_of(f"s-{9:016x}-3", 6, 20), "seq": 3}])
    assert site.call("task.get", task="t")["last_duration_s"] == 5


def test_an_export_of_many_starts_gives_the_same_answers(site, other_site, directory, rng):
    writes = history(rng, 200)
    for number, weight in enumerate([60, 60, None, 10]):
        site.config.write_text(f"[model]\nweight = {weight}\n" if weight else "")
        site.restart()
        results(site, writes[number * 55 : (number + 1) * 55])
    site.ctl("export", directory / "export")
    other_site.ctl("import", directory / "export")
    assert answers(other_site) == answers(site)


def test_retention_keeps_what_an_earlier_start_has_not_published(site):
    report(site)
    results(site, like_runs(2 * MANY))
    site.config.write_text("[store]\nretention_days = 1e-9\n")
    site.restart()
    assert len(own_events(site)) == 2 * MANY
    site.retire_all()
    site.crash_and_restart()
    page = site.call("events", own=True)
    assert page["retired_seq"] > 0 and page["last_seq"] == 2 * MANY


def test_twins_of_the_release_are_told_apart_by_their_times(site, other_site):
    first = [run("old", 1, 1, id="a"), event("old", 2, 2, "node.set", name="m", cores=4)]
    second = [run("old", 1, 8, id="b"), event("old", 2, 9, "node.set", name="n", cores=8)]
    for daemon, events in (site, first + second), (other_site, second + first):
        assert apply(daemon, events * 2) == 4
        daemon.crash_and_restart()
        assert apply(daemon, events) == 0
        assert (runs(daemon), daemon.call("status")["nodes"]) == (2, 2)


def test_a_damaged_time_makes_no_twin(site):
    reading = event("old", 1, 0, "power.observe", node="n", load=0.5, power_w=100)
    apply(site, [reading])
    site.alter_store("UPDATE events SET at = at + 1")
    assert "has been changed" in site.refusal("events.apply", **reading)["message"]
    assert site.call("status")["events"] == 1


def test_an_event_of_the_release_counts_once_though_its_node_repeats_it(site):
    reading = event("old", 1, 0, "power.observe", node="n", load=0.5, power_w=100)
    apply(site, [reading])
    before = site.call("power.get", node="n")
    apply(site, [{**reading, "origin": "old@n"}] * 2)
    assert site.call("power.get", node="n") == before
    assert [event["kind"] for event in site.events()] == ["power.observe", "void"]


@needs_release
def test_both_futures_that_the_release_gave_one_store_arrive(site, directory):
    with Site(directory / "released", Path(RELEASED_BUILD)) as released:
        branch(released, directory)
    site.ctl("import", directory / "restored")
    with Site(directory / "released") as upgraded:
        for daemon in site, upgraded:
            assert daemon.json("import", directory / "newer")["imported"] == 61
            assert daemon.json("import", directory / "newer")["imported"] == 0
            assert runs(daemon) == 161 and daemon.call("node.get", name="n")["cores"] == 8


@needs_nats
@pytest.mark.parametrize("role", [["--publish-only"], []], ids=["node", "replica"])
@pytest.mark.parametrize("had_relay", [False, True])
def test_all_runs_arrive_from_three_boots_of_an_image(cluster, role, had_relay):
    controller, machine = cluster.join(), cluster.add(*role)
    machine.observe()
    if had_relay:
        machine.relay.start()
        machine.wait_until_published()
        machine.relay.stop()
    machine.stop()
    image = shutil.copytree(machine.state, cluster.directory / "image")

    for count in 30, 10, 50:
        machine.relay.kill()
        restore(machine, image)
        machine.observe(count)
        machine.relay.start()
        machine.wait_until_published()
    for replica in controller, *([] if role else [machine]):
        replica.wait_for_runs(91)
        assert (replica.health()["missing"], replica.health()["skipped"]) == (0, 0)


@needs_nats
def test_a_replica_finds_out_that_it_lacks_all_of_an_early_start(cluster):
    node = cluster.add("--publish-only")
    for _ in range(20):
        node.observe()
        node.crash_and_restart()
    node.relay.start()
    node.wait_until_published()
    assert cluster.stream()["state"]["num_subjects"] == 1
    cluster.ask("$JS.API.STREAM.MSG.DELETE.profd", json.dumps({"seq": 2}).encode())
    controller = cluster.join()
    controller.wait_for_runs(20)
    assert "for its events 2 to 2\n" in controller.relay.said()


@needs_nats
def test_a_position_that_is_ahead_of_its_store_hides_no_event(cluster):
    controller, node = cluster.join(), cluster.add("--publish-only")
    node.ctl("backup", cluster.directory / "backup")
    node.observe(3)
    node.relay.start()
    node.wait_until_published()
    node.relay.stop()
    position = node.position()

    restore(node, cluster.directory / "backup")
    node.call("relay.report", position=position)
    node.observe(2)
    node.relay.start()
    wait_until(lambda: controller.runs() == 5)
