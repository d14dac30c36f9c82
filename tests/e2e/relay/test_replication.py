"""Replicas that get the same events in different orders agree on what exists."""

import itertools
import json
import time

import pytest
from harness import predicted, request
from operating import MANY, RETIRE_ALL, Site, answers, history, like_runs, results
from replicas import EPOCH, apply, event, exchange, holdings, own_events, report, run, stamp_of


@pytest.fixture(autouse=True)
def as_replicas(request):
    for name in {"site", "other_site"} & set(request.fixturenames):
        report(request.getfixturevalue(name))


def renamed(events, tag):
    """Their own origins, tasks, nodes and classes, so that one daemon can take many histories."""
    return json.loads(json.dumps(events).replace("@", f"{tag}."))


def outcomes(site, orders):
    """What each order of the events leaves, with the names as they were given."""
    apply(site, [e for tag, order in enumerate(orders) for e in renamed(order, tag)])
    held = holdings(site)
    return [
        {
            kind: {
                name.split(".")[1]: str(value).replace(f'"{tag}.', '"')
                for name, value in items.items()
                if name.startswith(f"{tag}.")
            }
            for kind, items in held.items()
        }
        for tag in range(len(orders))
    ]


def agreed(site, events):
    first, *others = outcomes(site, list(itertools.permutations(events)))
    assert all(other == first for other in others)
    return first["tasks"], {name: json.loads(text) for name, text in first["nodes"].items()}


def test_a_forgetting_takes_the_runs_before_it_and_no_others(site):
    events = [
        run("@a", 1, 1, "@t", node="@n"),
        event("@b", 1, 2, "task.forget", task="@t"),
        run("@c", 1, 3, "@t"),
        run("@a", 2, 4, "@t", outcome="failed"),
    ]
    tasks, nodes = agreed(site, events)
    assert tasks == {"t": "2"} and list(nodes) == ["n"]


def test_a_run_that_outlives_a_late_forgetting_is_all_that_is_learned_from(site):
    old = [run("a", seq, seq, duration_s=1000, user="ann") for seq in range(1, 80)]
    apply(
        site, [*old, run("a", 80, 200, duration_s=5), event("b", 1, 100, "task.forget", task="t")]
    )
    assert site.call("query", task="t")["duration_s"] == predicted(5)
    (phase,) = site.call("task.get", task="t")["phases"]
    assert (phase["runs"], phase["duration_s"]["average"]) == (1, 5)
    assert site.call("query", task="new", user="ann")["basis"] == "none"
    assert not site.call("observe", task="t", id="a1", duration_s=1)["duplicate"]


def test_a_run_that_comes_late_is_not_taken_for_the_newest(site):
    for origin, after_s in ("new", 1000), ("old", 10):
        apply(site, [run(origin, 1, after_s, duration_s=after_s, stamp=stamp_of(EPOCH + after_s))])
    assert site.call("task.get", task="t")["last_duration_s"] == 1000


def test_a_forgotten_run_stays_out_even_if_it_comes_after_its_forgetting(site):
    events = [
        run("@a", 1, 1, "@t", id="typo"),
        run("@b", 1, 2, "@t", id="typo"),
        event("@c", 1, 3, "run.forget", task="@t", id="typo"),
        run("@a", 2, 1, "@t"),
    ]
    assert agreed(site, events)[0] == {"t": "1"}


def test_changes_to_a_node_settle_by_time_field_by_field(site):
    events = [
        event("@a", 1, 1, "node.set", name="@n", cores=4, mhz=2000, partitions=["old"]),
        event("@b", 1, 2, "node.set", **{"name": "@m,@n", "class": "@big", "partitions": ["new"]}),
        event("@c", 1, 3, "node.set", name="@m", cores=8),
        run("@d", 1, 4, "@t", node="@big"),
    ]
    nodes = agreed(site, events)[1]
    same = {"class": "big", "class_nodes": 2, "cores": 8, "mhz": 2000, "partitions": ["new"]}
    assert nodes == {"m": {"name": "m", **same}, "n": {"name": "n", **same}}


@pytest.mark.parametrize("run_s, expected", [(2, {}), (4, {"name", "class", "class_nodes"})])
def test_only_a_later_run_brings_a_removed_node_back(site, run_s, expected):
    events = [
        event("@a", 1, 1, "node.set", name="@n", cores=4, partitions=["p"]),
        event("@b", 1, 3, "node.remove", names=["@n"]),
        run("@c", 1, run_s, "@t", node="@n"),
        event("@d", 1, 0, "power.observe", node="@n", load=0.5, power_w=100),
    ]
    tasks, nodes = agreed(site, events)
    assert tasks == {"t": "1"} and set(nodes.get("n", {})) == set(expected)


def random_event(rng, origin, seq):
    def some(**choices):
        return {key: rng.choice(values) for key, values in choices.items() if rng.random() < 0.4}

    task, id, nodes = rng.choice(["@t", "@u"]), rng.choice("xyz"), ["@a", "@b", "@c"]
    figures = some(cores=[4, 8], mhz=[2000, 3000], gpus=[1, 2], partitions=[["p"], ["q"]])
    figures |= some(**{"class": ["@big", "@small"]})
    kind, body = rng.choice(
        [("observe", dict(task=task, id=id, duration_s=1, **some(node=nodes)))] * 4
        + [("node.set", dict(name=",".join(rng.sample(nodes, rng.randint(1, 2))), **figures))] * 4
        + [
            ("task.forget", dict(task=task)),
            ("run.forget", dict(task=task, id=id)),
            ("node.remove", dict(names=rng.sample(nodes, rng.randint(1, 2)))),
            ("power.observe", dict(node=rng.choice(nodes), load=0.5, power_w=100)),
        ]
    )
    # Few stamps, so that some are equal.
    return event(origin, seq, 0, kind, **body, stamp=10**11 + rng.randrange(20))


def test_random_histories_settle_alike_in_any_order(site, other_site, directory, rng):
    histories = [
        renamed([random_event(rng, f"@{rng.choice('abc')}", seq + 1) for seq in range(16)], tag)
        for tag in range(100)
    ]
    events = [event for events in histories for event in events]
    apply(site, sorted(events, key=lambda event: event["body"]["stamp"]))

    shuffled = rng.sample(events, len(events)) + rng.choices(events, k=200)
    for number, interruption in enumerate([other_site.restart, other_site.retire_all] * 2):
        apply(other_site, shuffled[number::4])
        interruption()
        other_site.crash_and_restart()
    assert holdings(other_site) == holdings(site)
    assert len(holdings(site)["nodes"]) > 100 and 0 < site.call("status")["runs"] < 600


def test_daemons_that_write_and_exchange_at_random_agree(site, other_site, directory, rng):
    with Site(directory / "third") as third:
        sites = [site, other_site, third]
        for daemon in sites:
            report(daemon)
        for seq in range(250):
            change = renamed(random_event(rng, "", seq), 0)
            params = {key: value for key, value in change["body"].items() if key != "stamp"}
            if "names" in params:
                params = {"name": params["names"][0]}
            reply = rng.choice(sites).reply(change["kind"], params)
            assert "result" in reply or reply["error"]["code"] == -32001
            if rng.random() < 0.15:
                events = own_events(rng.choice(sites))
                apply(rng.choice(sites), rng.sample(events, len(events) // 2))
            if seq % 50 == 49:
                exchange(*sites)
                assert holdings(site) == holdings(other_site) == holdings(third)


@pytest.mark.parametrize("ahead_s", [30, 86400])
def test_a_change_beats_what_its_daemon_had_seen_from_a_faster_clock(site, other_site, ahead_s):
    future_s = time.time() + ahead_s - EPOCH
    ahead = [
        run("fast", 1, future_s, "forgotten", node="removed"),
        run("fast", 2, future_s, "t", id="typo"),
        event("fast", 3, future_s, "node.set", name="n", cores=4),
        event("fast", 4, future_s, "task.forget", task="again"),
        event("fast", 5, future_s, "node.remove", names=["back"]),
    ]
    ahead = [{**event, "published_at": time.time() - 1} for event in ahead]
    apply(site, ahead)
    site.call("task.forget", task="forgotten")
    site.call("run.forget", task="t", id="typo")
    site.call("node.remove", name="removed")
    site.call("node.set", name="n", cores=8)
    site.call("observe", task="again", duration_s=1, node="back")

    apply(other_site, own_events(site)[::-1] + ahead)
    assert holdings(other_site) == holdings(site)
    assert holdings(site)["tasks"] == {"again": 1}
    assert list(holdings(site)["nodes"]) == ["back", "n"]
    assert site.call("node.get", name="n")["cores"] == 8


def test_a_run_on_a_class_makes_no_node_though_the_class_is_from_a_faster_clock(site):
    soon_s = time.time() + 30 - EPOCH
    apply(site, [event("fast", 1, soon_s, "node.set", **{"name": "n", "class": "big"})])
    site.call("observe", task="t", duration_s=1, node="big")
    assert list(holdings(site)["nodes"]) == ["n"]


def test_writes_in_one_burst_act_in_their_order(site):
    burst = []
    for cores in range(1, 40):
        burst += [
            request("observe", {"task": "t", "id": "same", "duration_s": 1, "node": "n"}),
            request("task.forget", {"task": "t"}),
            request("node.remove", {"name": "n"}),
            request("node.set", {"name": "m", "cores": 100}),
            request("node.set", {"name": "m", "cores": cores}),
        ]
    assert [result["runs"] for result in results(site, burst)[1::5]] == [1] * 39
    assert site.call("node.get", name="m")["cores"] == 39


def test_an_export_of_the_first_version_acts_in_its_order_whatever_its_times(site):
    events = [
        run("old", 1, 50),
        event("old", 2, 40, "task.forget", task="t"),
        run("old", 3, 0),
    ]
    apply(site, [{**event, "imported": True} for event in events])
    assert holdings(site)["tasks"] == {"t": 1}


def test_a_replica_that_gets_the_events_in_order_gives_the_same_answers(site, other_site, rng):
    report(site)
    results(site, history(rng, 150))
    apply(other_site, own_events(site))
    assert answers(other_site) == answers(site)


def test_a_run_keeps_its_user_and_trust(site, other_site):
    site.call("observe", task="t", duration_s=1, node="unknown", as_user="ann")
    exchange(site, other_site)
    assert holdings(other_site) == {"tasks": {"ann/t": 1}, "nodes": {}}
    (copy,) = other_site.call("events")["events"]
    assert (copy["user"], copy["trusted"]) == ("ann", False)


@pytest.mark.parametrize("retired", [False, True])
def test_an_erasure_reaches_the_others_and_outlasts_republishing(site, other_site, retired):
    report(site)
    results(site, like_runs(as_user="cordelia"))
    site.call("observe", task="gone", duration_s=1, as_user="cordelia")
    site.call("task.forget", task="gone", as_user="cordelia")
    site.call("observe", task="shared", duration_s=1, user="cordelia")
    published = own_events(site)
    apply(other_site, published[:-1])
    if retired:
        other_site.retire_all()
        assert other_site.has_retired()

    site.call("user.erase", user="cordelia")
    assert apply(other_site, own_events(site)[-1:]) == 1
    apply(other_site, [*published, run("late", 1, 0, "cordelia/t")])
    for daemon in site, other_site:
        daemon.restart()
        assert not daemon.holds("cordelia") and holdings(daemon)["tasks"] == {"shared": 1}
        assert all(not origin["missing"] for origin in daemon.call("relay.get")["origins"])
    assert apply(other_site, own_events(site)) == 0


def test_a_late_erasure_spares_what_the_user_has_recorded_since(site, other_site):
    report(site)
    apply(site, [run("node", 1, 0, "ann/old")])
    site.call("user.erase", user="ann")
    site.call("observe", task="new", duration_s=1, as_user="ann")
    apply(other_site, [run("node", 1, 0, "ann/old"), *own_events(site)[::-1]])
    assert holdings(site)["tasks"] == holdings(other_site)["tasks"] == {"ann/new": 1}


@pytest.mark.parametrize("stamp", [-1, 1.5, 2**41, "soon"])
def test_a_bad_stamp_is_refused(site, stamp):
    assert "stamp" in site.refusal("events.apply", **run("o", 1, stamp=stamp))["message"]
    assert "stamp" in site.refusal("observe", task="t", duration_s=1, stamp=5)["message"]


def test_an_event_that_queues_behind_an_erasure_loses_the_name(site):
    apply(site, [run("a", seq, task=f"t{seq % 50}") for seq in range(1, 2000)])
    erasure = event("a", 2000, 9, "user.erase", digest=digest_of(site, "annabel"))
    with site.connect() as eraser, site.connect() as other:
        eraser.send(request("events.apply", {**erasure, "at": time.time() + 9}))
        site.call("status")
        other.send(request("events.apply", {**run("b", 1, user="annabel"), "at": time.time() + 1}))
        assert "result" in eraser.receive() and "result" in other.receive()
    assert not site.holds("annabel")


def digest_of(site, user):
    site.call("user.erase", user=user)
    return own_events(site)[-1]["body"]["digest"]


def test_unpublished_events_are_not_retired(site):
    results(site, like_runs(3 * MANY))
    report(site, published_seq=MANY)
    site.configure(RETIRE_ALL)
    seqs = [event["seq"] for event in own_events(site)]
    assert len(seqs) < 3 * MANY and seqs[-2 * MANY :] == list(range(MANY + 1, 3 * MANY + 1))
