"""run.list, and the report that is made from it."""

import json

import pytest
from harness import request
from operating import like_runs, results
from users import NOBODY, User, configure, needs_root

HOUR = 3600


def listed(caller, **params):
    runs = []
    while True:
        page = caller.call("run.list", **params)
        runs += [record["run"] for record in page["records"]]
        if page["next"] is None:
            return runs
        params["after"] = page["next"]


def total(daemon, *options):
    return daemon.json("report", *options)["total"]


def test_the_report_counts_every_stored_run_through_all_pages(daemon):
    run = dict(duration_s=HOUR, cores=2, cpu_s=HOUR)
    writes = [dict(run, task=f"{'ann' if i > 2100 else 'bob'}/t", id=str(i)) for i in range(2200)]
    results(daemon, [request("observe", write) for write in writes])
    assert listed(daemon, limit=333) == writes
    assert daemon.call("run.list", user="ann")["records"] == []
    assert (total(daemon)["idle_core_h"], total(daemon)["partial"]) == (2200, False)
    assert total(daemon, "--user=ann")["idle_core_h"] == 99


def test_several_records_of_a_job_count_once(daemon):
    job = dict(task="t", id="7", duration_s=HOUR, cores=4, requested_bytes=10e9, ended_at=1.7e9)
    for rank, peak in enumerate([2e9, 3e9]):
        part = dict(id=f"7/{rank}", cpu_s=HOUR, peak_memory_bytes=peak, recorded_by="wrapper")
        daemon.call("observe", **job | part)
    assert total(daemon)["jobs"] == 2

    daemon.call("observe", **job, peak_memory_bytes=1e9, recorded_by="scheduler")
    assert [total(daemon)[key] for key in ("jobs", "unused_gb_h", "idle_core_h")] == [1, 7, None]
    daemon.call("observe", **job, cpu_s=3 * HOUR, recorded_by="scheduler")
    assert (total(daemon)["jobs"], total(daemon)["idle_core_h"]) == (1, 1)


def test_forgotten_and_corrected_records_never_come_back(daemon, rng):
    hours = {}
    for _ in range(400):
        task, id, choice = rng.choice("abc"), str(rng.randrange(25)), rng.random()
        run = dict(task=task, id=id, duration_s=HOUR * rng.randint(1, 99))
        if choice < 0.02 and "result" in daemon.reply("task.forget", dict(task=task)):
            hours = {key: value for key, value in hours.items() if key[0] != task}
        elif choice < 0.15 and hours.get((task, id)):
            daemon.call("run.forget", task=task, id=id)
            hours[task, id] = None
        elif choice < 0.4 and hours.get((task, id)):
            daemon.call("observe", **run, replace=True)
            hours[task, id] = run["duration_s"] / HOUR
        else:
            daemon.call("observe", **run)
            hours.setdefault((task, id), run["duration_s"] / HOUR)

    kept = {key: value for key, value in hours.items() if value}
    for act in daemon.stop, daemon.kill, None:
        runs = listed(daemon)
        assert {(run["task"], run["id"]): run["duration_s"] / HOUR for run in runs} == kept
        assert len(runs) == len(kept) == daemon.call("status")["runs"]
        assert total(daemon)["held_core_h"] == sum(kept.values())
        if act:
            act()
            daemon.start()


def test_a_run_with_no_end_counts_when_it_was_stored(daemon):
    daemon.call("observe", task="t", duration_s=5)
    at = daemon.call("run.list")["records"][0]["at"]
    assert total(daemon, f"--since={int(at)}")["jobs"] == 1
    assert total(daemon, f"--until={int(at)}")["jobs"] == 0


def test_the_report_says_when_retention_has_deleted_runs_of_its_period(site):
    results(site, like_runs(400))
    site.retire_all()
    report = site.json("report")
    assert report["total"]["partial"] and 0 < report["total"]["jobs"] < 400
    assert "Retention has deleted" in site.ctl("report").stdout
    assert not total(site, f"--since={int(report['retired_before']) + 1}")["partial"]


def test_an_erased_user_is_in_no_report(daemon):
    for task in "ann/t", "shared":
        daemon.call("observe", task=task, user="ann", account="anns", duration_s=5, requested_s=9)
    daemon.call("user.erase", user="ann")
    for by in "task", "account":
        assert "ann" not in daemon.ctl("report", "--json", f"--by={by}").stdout


@needs_root
def test_a_user_gets_only_their_own_runs_and_those_of_no_user(daemon):
    private = dict(account="grant", work_dir="/home/x")
    runs = {
        "own": dict(task="nobody/t"),
        "own in shared": dict(task="t", user="nobody", account="mine"),
        "no user's": dict(task="t", **private),
        "other's": dict(task="bob/t", **private),
        "like name's": dict(task="nobody2/t", user="nobody2"),
        "other's in shared": dict(task="t", user="bob", account="nobody"),
        "other's task": dict(task="bob/t", user="nobody"),
    }
    for id, run in runs.items():
        daemon.call("observe", id=id, duration_s=5, **run)

    nobody = User(daemon, NOBODY)
    seen = listed(nobody)
    assert [run["id"] for run in seen] == ["own", "own in shared", "no user's"]
    assert seen == listed(daemon, as_user="nobody") and not nobody.call("run.list")["sees_all"]
    assert seen[1]["account"] == "mine" and not {"account", "work_dir"} & set(seen[2])
    assert [run["id"] for run in listed(nobody, user="nobody")] == ["own", "own in shared"]
    assert "private" in nobody.refusal("run.list", user="bob")["message"]

    configure(daemon, "[access]\nprivate_tasks = no\n")
    assert len(listed(nobody)) == len(runs)


@pytest.mark.parametrize("params", [dict(after="x"), dict(limit=0), dict(user=""), dict(task="t")])
def test_bad_parameters(daemon, params):
    assert next(iter(params)) in json.dumps(daemon.refusal("run.list", **params))
