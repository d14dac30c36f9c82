"""The method explain and profctl explain. Nothing here depends on how good the predictions are."""

import pytest
from pytest import approx

GB = 10**9
START = 1_700_000_000
UNITS = dict(time="s", memory="bytes")
BOUNDS = dict(time="duration_bound_s", memory="memory_bound_bytes")


@pytest.fixture
def history(daemon, rng):
    daemon.call("node.set", name="slow", cores=8, mhz=2000, partitions=["main"])
    daemon.call("node.set", name="fast", cores=8, mhz=4000, partitions=["main"])
    runs = {}
    for n in range(14):
        run = runs[f"r{n}"] = dict(
            task="ann/align" if n > 1 else "ann/sort",
            outcome="failed" if n == 5 else "ok",
            ended_at=START + 5000 * n,
            duration_s=rng.randrange(900, 1100),
            peak_memory_bytes=rng.randrange(GB, 2 * GB),
        )
        daemon.call("observe", id=f"r{n}", user="ann", node="slow", requested_s=7200, **run)
    return runs


def total_share(section):
    others = section["hidden_share"] + section["request_share"] + section["overrun_share"]
    return sum(run["share"] for run in section["runs"]) + others


@pytest.mark.parametrize(
    "asked",
    [
        {},
        dict(node="fast", user="ann", requested_s=7200, requested_bytes=8 * GB),
        dict(partition="main", confidence=0.5),
        dict(node=dict(like="slow", mhz=1000), confidence=0.999),
        dict(requested_s=600, requested_bytes=GB),
        dict(elapsed_s=1000, requested_s=7200),
        dict(elapsed_s=10**6, requested_s=7200),
        dict(task="ann/new", user="ann"),
    ],
)
def test_it_agrees_with_query_and_accounts_for_all_the_weight(daemon, history, asked):
    asked = dict(task="ann/align") | asked
    answer = daemon.call("explain", **asked)
    sections = {quantity: answer.pop(quantity) for quantity in UNITS}
    assert answer == daemon.call("query", **asked)

    for quantity, section in sections.items():
        shares = [run["share"] for run in section["runs"]]
        assert shares == sorted(shares, reverse=True) and total_share(section) == approx(1)

        steps = {s[f"up_to_{UNITS[quantity]}"]: s["probability"] for s in section["distribution"]}
        assert list(steps) == sorted(steps) and list(steps.values()) == sorted(steps.values())
        assert steps[answer[BOUNDS[quantity]]] >= answer["confidence"] - 0.002


def test_the_bound_lies_at_its_confidence_and_nothing_beyond_the_request(daemon, history):
    answer = daemon.call("explain", task="ann/align", requested_s=7200, confidence=0.8)
    steps = {step["up_to_s"]: step["probability"] for step in answer["time"]["distribution"]}
    assert steps[answer["duration_bound_s"]] == approx(0.8, abs=0.002) and steps[7200] == 1


def test_runs_are_listed_as_they_were_recorded_and_as_they_were_moved(daemon, history):
    answer = daemon.call("explain", task="ann/align", node="fast", user="ann")
    assert {run["id"] for run in answer["time"]["runs"]} == history.keys()
    for run in answer["time"]["runs"]:
        recorded = history[run["id"]]
        assert all(run[key] == recorded[key] for key in ("task", "outcome", "ended_at"))
        assert run["took_s"] == recorded["duration_s"] > 1.2 * run["moved_s"]
    for run in answer["memory"]["runs"]:
        assert run["took_bytes"] == history[run["id"]]["peak_memory_bytes"]

    daemon.crash_and_restart()
    assert daemon.call("explain", task="ann/align", node="fast", user="ann") == answer


def test_the_command_adds_the_runs_and_a_marked_chart_to_a_query(daemon, history):
    words = "ann/align", "slow", "--requested-time=2h"
    query, text = daemon.ctl("query", *words).stdout, daemon.ctl("explain", *words).stdout
    assert text.startswith(query) and "Time rests on" not in query

    time = text.split("Time rests on")[1].split("Memory rests on")[0]
    assert f" {daemon.json('explain', *words)['time']['runs'][0]['id']} " in time.splitlines()[2]
    assert "lighter runs" in time and "####" in time
    for mark in " expected ", " bound ", " limit ", " request 2h 00m":
        assert time.split("UP TO")[1].count(mark) == 1


def test_what_has_no_estimate_has_no_explanation(daemon):
    assert "No prediction" in daemon.ctl("explain", "t", status=3).stdout
    daemon.call("observe", task="t", duration_s=5)
    assert daemon.call("explain", task="t")["memory"] is None
    assert "Memory rests on" not in daemon.ctl("explain", "t").stdout


def test_names_and_ids_stay_text(daemon):
    daemon.call("observe", task="t\x1b[2J", id="\x1b]0;x\x07\n%s", duration_s=5)
    text = daemon.ctl("explain", "t\x1b[2J").stdout
    assert "\x1b" not in text and "\\x1b]0;x\\x07\\x0a%s" in text


def test_an_ordinary_user_sees_only_the_weight_of_others_runs(daemon):
    for id, task, user in [
        ("own", "shared", "ann"),
        ("nobodys", "shared", None),
        ("own other", "other", "ann"),
        ("secret 1", "shared", "bob"),
        ("secret 2", "bob/secret", "ann"),
    ]:
        daemon.call("observe", task=task, id=id, user=user, duration_s=60)
    daemon.call("observe", task="shared", id="secret 3", user="bob", duration_s=7, outcome="failed")

    whole = daemon.call("explain", task="shared", user="ann")["time"]
    answer = daemon.call("explain", task="shared", user="ann", as_user="ann")
    seen = answer["time"]
    assert seen["runs"] == [run for run in whole["runs"] if "secret" not in run["id"]]
    assert (len(seen["runs"]), seen["hidden_runs"], whole["hidden_runs"]) == (3, 3, 0)
    assert total_share(seen) == approx(1) and "secret" not in str(answer)
