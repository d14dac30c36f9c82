"""Retention deletes old events, and keeps all that answers and later writes depend on."""

import time

import pytest
from harness import request, wait_until
from operating import MANY, RETIRE_ALL, answers, facts, flat, history, like_runs, results
from replicas import apply, run

HOUR = 3600


def stored_bytes(site):
    site.restart()
    return site.store.stat().st_size


def test_it_shrinks_the_store_and_keeps_tasks_nodes_curves_and_ids(site, rng):
    writes = history(rng, 3000)
    results(site, writes)
    before, size = facts(site), stored_bytes(site)

    site.retire_all()
    assert flat(facts(site)) == pytest.approx(flat(before))
    after = answers(site)
    assert stored_bytes(site) < size / 2
    site.crash_and_restart()
    site.call("rebuild")
    assert answers(site) == after

    runs = [write for write in writes if write["params"].get("task", "gone") != "gone"]
    assert all(result["duplicate"] for result in results(site, runs))
    assert answers(site) == after


def test_it_keeps_the_facts_when_it_comes_round_again_and_again(site, other_site, rng):
    for round in range(6):
        writes = history(rng, 250, f"{round // 2}-")
        for each in site, other_site:
            results(each, [stamped(write, round) for write in writes])
        site.retire_all()
        for kind in "tasks", "nodes":
            kept, whole = (counts(facts(each)[kind]) for each in (site, other_site))
            assert kept == whole
    assert site.call("status")["events"] < other_site.call("status")["events"] / 2


def stamped(write, round):
    if write["method"] != "observe":
        return write
    return request("observe", {**write["params"], "ended_at": 1.7e9 + round})


def counts(listed):
    return listed if isinstance(listed, dict) else {t["task"]: t["runs"] for t in listed}


@pytest.mark.parametrize("repeats", [0, 20, 300])
def test_it_never_makes_the_store_larger(site, repeats):
    once = [request("observe", {"task": f"job{n}", "duration_s": n + 1}) for n in range(3000)]
    results(site, once + like_runs(repeats))
    size = stored_bytes(site)
    site.retire_all()
    assert stored_bytes(site) <= size
    assert site.call("status")["runs"] == 3000 + repeats


def test_predictions_stay_close_and_limits_remember_the_longest_run(site, rng):
    site.call("observe", task="t", duration_s=9 * HOUR, peak_memory_bytes=9e9)
    for seconds in (rng.gauss(HOUR, 60) for _ in range(400)):
        site.call("observe", task="t", duration_s=seconds, peak_memory_bytes=1e9)
    before = site.call("query", task="t")
    site.retire_all()

    after = site.call("query", task="t")
    assert site.call("status")["events"] < 200
    assert after["duration_s"] == pytest.approx(before["duration_s"], rel=0.02)
    assert after["limit_s"] >= 9 * HOUR and after["limit_bytes"] >= 9e9


def test_a_forgotten_run_stays_out(site):
    site.call("observe", task="t", id="typo", duration_s=9 * HOUR)
    site.call("run.forget", task="t", id="typo")
    results(site, like_runs())
    site.retire_all()
    site.crash_and_restart()
    assert site.has_retired()
    assert site.call("observe", task="t", id="typo", duration_s=9 * HOUR)["duplicate"]
    assert site.call("status")["runs"] == MANY and site.call("query", task="t")["limit_s"] < HOUR


def test_a_deleted_run_can_still_be_forgotten(site):
    results(site, like_runs())
    site.retire_all()
    kept = {event["body"].get("id") for event in site.events()}
    deleted = next(f"like{n}" for n in range(MANY) if f"like{n}" not in kept)
    site.call("run.forget", task="t", id=deleted)
    site.call("rebuild")
    assert site.call("status")["runs"] == MANY - 1


def test_a_node_that_only_deleted_runs_named_stays(site):
    site.call("observe", task="t", duration_s=100, node="early")
    results(site, like_runs(node="late"))
    site.retire_all()
    assert site.has_retired() and set(facts(site)["nodes"]) == {"early", "late"}


def test_a_power_curve_outlives_its_readings_and_goes_on_learning(site):
    def read(watts):
        reading = {"node": "a", "load": 0.5, "power_w": watts}
        results(site, [request("power.observe", reading)] * 200)

    site.call("node.set", name="a", cores=8, idle_w=100, peak_w=300)
    read(170)
    before = site.call("power.get", node="a")
    site.retire_all()
    assert site.call("status")["events"] < 10
    assert flat(site.call("power.get", node="a")) == pytest.approx(flat(before))
    read(175)
    assert site.call("power.get", node="a") != before


def test_an_archive_of_runs_does_not_replace_a_metered_curve(site, other_site, directory):
    site.call("node.set", name="a", cores=8, idle_w=100, peak_w=300)
    site.call("observe", task="first", node="a", duration_s=1)
    results(site, [request("power.observe", {"node": "a", "load": 0.5, "power_w": 170})] * 20)
    results(site, like_runs(node="a", cpu_s=400, energy_j=25000, ended_at=time.time() - 1e7))
    before = pytest.approx(flat(site.call("power.get", node="a")))
    site.retire_all()
    assert flat(site.call("power.get", node="a")) == before

    site.ctl("export", directory / "export")
    other_site.ctl("import", directory / "export")
    assert flat(other_site.call("power.get", node="a")) == before
    other_site.restart()
    assert other_site.json("import", directory / "export")["imported"] == 0


def test_readings_under_load_do_not_swing_the_idle_end_of_a_retired_curve(site, other_site, rng):
    for daemon in site, other_site:
        daemon.call("node.set", name="a", idle_w=90, peak_w=200)
    for _ in range(20):
        loads = [rng.uniform(0.8, 1) for _ in range(100)]
        watts = [(90 + 110 * load) * rng.lognormvariate(0, 0.05) for load in loads]
        readings = [{"node": "a", "load": load, "power_w": w} for load, w in zip(loads, watts)]
        for daemon in site, other_site:
            results(daemon, [request("power.observe", reading) for reading in readings])
        retired, kept = (d.call("power.get", node="a")["curve_w"] for d in (site, other_site))
        assert retired == pytest.approx(kept, rel=0.03)
        site.retire_all()


def test_it_keeps_what_is_young_and_comes_round_by_itself(site):
    month_ago = time.time() - 31 * 86400
    apply(site, [{**run("o", seq), "at": month_ago + seq} for seq in range(1, MANY)])
    results(site, like_runs())
    site.configure("[store]\nretention_days = 30\n")
    ids = {event["body"].get("id") for event in site.events()}
    assert "o70" not in ids and ids >= {f"like{n}" for n in range(MANY)}

    site.configure(RETIRE_ALL)
    results(site, like_runs(task="later"))
    wait_until(lambda: site.call("status")["events"] < 200)
    assert site.call("status")["runs"] == 3 * MANY - 1


def test_what_a_cap_does_to_power_outlives_the_readings(site):
    site.call("node.set", name="a", cores=8, mhz=3000, idle_w=100, peak_w=300)
    site.call("observe", task="t", node="a", duration_s=10, cpu_s=80)
    for mhz, watts in ((3000, 300), (1500, 280)):
        reading = {"node": "a", "load": 1, "power_w": watts, "mhz": mhz}
        results(site, [request("power.observe", reading)] * 100)

    site.retire_all()
    assert site.call("status")["events"] < 10
    assert site.call("query", task="t", node="a", mhz=1500)["power_w"] == pytest.approx(280, 0.02)
