"""The methods that serve a relay: own events, events in any order, its position and its reports."""

import pytest
from harness import ROOT, request, wait_until
from operating import MANY, like_runs, results
from replicas import apply, report, run


def observe(site, count, task="t"):
    results(site, [request("observe", {"task": task, "duration_s": 1})] * count)


def missing(site):
    return {item["origin"]: item["missing"] for item in site.call("relay.get")["origins"]}


def test_own_events_come_by_seq_without_the_others(site):
    for seq in 1, 2, 3:
        observe(site, 1)
        apply(site, [run("other", seq)])
    first = site.call("events", own=True, limit=2)
    assert [event["seq"] for event in first["events"]] == [1, 2]
    assert (first["next"], first["last_seq"], first["retired_seq"]) == (2, 3, 0)
    rest = site.call("events", own=True, after_seq=2)
    assert [event["seq"] for event in rest["events"]] == [3] and rest["next"] is None

    results(site, like_runs())
    site.retire_all()
    observe(site, 1)
    page = site.call("events", own=True)
    deleted = set(range(1, MANY + 5)) - {event["seq"] for event in page["events"]}
    assert page["last_seq"] == MANY + 4 and page["retired_seq"] == max(deleted)


def test_a_wait_ends_with_an_own_event_or_the_time(site):
    assert site.call("events", own=True, wait_s=0.02)["events"] == []
    with site.connect() as waiting, site.connect() as left_waiting:
        waiting.send(request("events", {"own": True, "wait_s": 60}))
        left_waiting.send(request("events", {"own": True, "wait_s": 60, "after_seq": 9}))
        apply(site, [run("other", 1)])
        observe(site, 1, "mine")
        assert [e["body"]["task"] for e in waiting.receive()["result"]["events"]] == ["mine"]
        site.restart()


@pytest.mark.parametrize(
    "method, params, complaint",
    [
        ("events", {"wait_s": 1}, "need own"),
        ("events", {"own": True, "after": 1}, "after_seq"),
        ("events", {"own": True, "wait_s": 61}, "wait_s"),
        ("relay.report", {"position": 5}, "must be an object"),
        ("relay.report", {"position": {"a": "x" * 5000}}, "4096 bytes"),
        ("relay.report", {"as_user": "ann"}, "only an admin"),
        ("relay.get", {"origins": ["a"], "own": True}, "neither own nor after"),
        ("relay.get", {"as_user": "ann"}, "only an admin"),
    ],
)
def test_bad_requests_are_refused(site, method, params, complaint):
    assert complaint in site.refusal(method, **params)["message"]
    assert site.call("status")["relay"] is None


def test_events_count_once_in_any_order_across_restarts(site, rng):
    events = [run("o", seq) for seq in range(1, 301)]
    had = set()
    for interruption in site.restart, site.retire_all, site.crash_and_restart:
        batch = rng.choices(events, k=120)
        new = {event["seq"] for event in batch} - had
        assert apply(site, batch) == len(new)
        had |= new
        interruption()
        lacking = [seq for first, last in missing(site)["o"] for seq in range(first, last + 1)]
        assert lacking == sorted(set(range(1, max(had))) - had)
    assert apply(site, events) == 300 - len(had)
    assert site.call("status")["runs"] == 300 and missing(site) == {"o": []}


def test_an_event_that_comes_again_at_once_is_stored_once(site):
    report(site)
    assert apply(site, [run("o", seq) for seq in (1, 2, 1, 1, 3, 2)]) == 3
    assert [event["seq"] for event in site.call("events")["events"]] == [1, 2, 3]


def test_origins_come_in_pages(site):
    apply(site, [run(f"o{number:04}", 2) for number in range(1001)])
    first = site.call("relay.get")
    rest = site.call("relay.get", after=first["next"])
    assert len(first["origins"]) == 1000 and rest["next"] is None
    assert rest["origins"] == [{"origin": "o1000", "seq": 2, "missing": [[1, 1]]}]


def test_a_position_is_kept_and_is_no_event(site):
    assert site.call("relay.get")["position"] is None
    report(site, position={"stream": 1})
    report(site, position={"stream": 2})
    report(site)
    site.crash_and_restart()
    assert site.call("relay.get")["position"] == {"stream": 2}
    status = site.call("status")
    assert (status["events"], status["store_format"], status["relay"]["silent_s"]) == (0, 3, None)
    assert "has not reported" in site.ctl("status").stdout


def test_status_and_metrics_show_the_lag(site):
    observe(site, 3)
    apply(site, [run("o", 5)])
    report(site, published_seq=1, behind=7, skipped=2)
    expected = {"connected": True, "unpublished": 2, "behind": 7, "missing": 4, "skipped": 2}
    assert expected.items() <= site.call("status")["relay"].items()
    wait_until(lambda: site.call("status")["relay"]["lag_s"] > 0)
    assert "2 events to publish and 7 messages to apply" in site.ctl("status").stdout

    report(site, published_seq=3, behind=0, skipped=2, refused=1)
    lines = site.ctl("metrics").stdout.splitlines()
    gauges = dict(line[6:].split() for line in lines if line.startswith("profd_relay"))
    assert (gauges["relay_lag_seconds"], gauges["relay_missing_events"]) == ("0", "4")
    manual = (ROOT / "docs/man/profd.8.scd").read_text()
    assert len(gauges) == 8 and all(f"*{name}*" in manual for name in gauges)
