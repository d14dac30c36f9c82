"""The daemon's account of its own predictions."""

import json
from statistics import fmean

import pytest
from harness import profctl
from importing import table
from pytest import approx

GB = 10**9


@pytest.fixture
def history(rng):
    """One run after another, so that each is asked about when the last has ended."""
    return [
        dict(
            task=f"task{n % 8}",
            user=f"user{n % 3}",
            duration_s=round(100 * rng.lognormvariate(0, 1.0 if n % 8 == 5 else 0.1), 1),
            requested_s=9000,
            peak_memory_bytes=rng.randrange(GB, 2 * GB),
            requested_bytes=8 * GB,
            ended_at=1_700_000_000 + 10_000 * n,
        )
        for n in range(400)
    ]


@pytest.fixture
def taught(daemon, history):
    for run in history:
        daemon.call("observe", **run)
    return daemon


def test_the_figures_are_the_backtests(taught, history):
    live = taught.call("accuracy")
    replayed = json.loads(profctl("backtest", "-", "--json", input=table(history).encode()).stdout)

    assert live["task"] is None
    for quantity in "time", "memory":
        for predictor in "profd", "requests", "last_two":
            assert live[quantity][predictor] == approx(replayed[quantity][predictor])
        assert live[quantity]["worst"] == [approx(task) for task in replayed[quantity]["worst"]]
        assert [point["promised"] for point in live[quantity]["curve"]] == [
            point["promised"] for point in replayed[quantity]["curve"]
        ]
    assert live["time"]["worst"][0]["task"] == "task5"


def test_the_tasks_figures_add_up_to_the_sites(taught):
    tasks = [taught.call("accuracy", task=f"task{n}") for n in range(8)]
    site = taught.call("accuracy")["time"]["profd"]

    assert [task["task"] for task in tasks] == [f"task{n}" for n in range(8)]
    assert sum(task["time"]["profd"]["misses"] for task in tasks) == site["misses"]
    assert fmean(task["time"]["profd"]["accuracy"] for task in tasks) == approx(site["accuracy"])


def test_the_bound_that_was_issued_is_the_one_judged(daemon):
    daemon.call("observe", task="t", duration_s=100, issued_bound_s=200)
    daemon.call("observe", task="t", duration_s=100, issued_bound_s=99)
    daemon.call("observe", task="t", duration_s=100, issued_bound_s=100)
    assert daemon.call("accuracy", task="t")["time"]["profd"]["misses"] == 1

    daemon.call("observe", task="t", duration_s=99.5, issued_bound_s=99.5, outcome="timeout")
    card = daemon.call("accuracy", task="t")["time"]["profd"]
    assert (card["runs"], card["misses"], card["cut_short"]) == (4, 2, 1)


def test_a_failed_run_is_judged_on_time_but_not_on_memory(taught):
    before = taught.call("accuracy")
    taught.call("observe", task="task1", duration_s=5, peak_memory_bytes=9, outcome="failed")
    after = taught.call("accuracy")
    assert after["time"]["profd"]["runs"] == before["time"]["profd"]["runs"] + 1
    assert after["memory"] == before["memory"]


def test_repeats_and_late_archives_are_not_judged(taught, history):
    before = taught.call("accuracy")
    taught.call("observe", task="task1", duration_s=5, ended_at=1_600_000_000)
    assert taught.call("accuracy") == before

    for _ in range(2):
        taught.call("observe", task="task1", id="again", duration_s=5)
    assert taught.call("accuracy")["time"]["profd"]["runs"] == len(history) + 1


def test_the_figures_survive_a_crash(taught):
    before = taught.call("accuracy")
    taught.crash_and_restart()
    assert taught.call("accuracy") == before


def test_profctl_shows_the_site_or_one_task(taught):
    site, task = taught.ctl("accuracy").stdout, taught.ctl("accuracy", "task5").stdout

    assert site.startswith("All tasks") and "PROMISED" in site and "WORST-PREDICTED" in site
    assert task.startswith("task5") and "bound held" in task and "PROMISED" not in task
    assert taught.json("accuracy", "task5") == taught.call("accuracy", task="task5")


def test_nothing_judged_and_an_unknown_task(daemon):
    assert daemon.call("accuracy") == dict(task=None, time=None, memory=None)
    assert "no run has been judged" in daemon.ctl("accuracy").stdout
    assert 'no task is named "nothing"' in daemon.refusal("accuracy", task="nothing")["message"]
