"""profctl report, from the daemon and from files."""

import json

import pytest
from harness import profctl
from importing import table, write
from users import NOBODY, User, configure, needs_root

HOUR = 3600


def runs(task, count, **fields):
    usual = dict(task=task, duration_s=HOUR, requested_s=10 * HOUR, cores=4)
    return [usual | dict(id=str(fields) + str(i)) | fields for i in range(count)]


def memory(used_gb, requested_gb):
    return dict(peak_memory_bytes=used_gb * 1e9, requested_bytes=requested_gb * 1e9)


HISTORY = [
    *runs("ann/big", 10, node_count=2, **memory(2, 10)),
    *runs("ann/big", 5, outcome="failed", duration_s=1),
    *runs("ann/rare", 1),
    *runs("bob/fat", 5, cores=1, **memory(20, 200)),
    *runs("site", 3, requested_s=HOUR + 60),
    *runs("bob/unlimited", 3, requested_s=None),
]


@pytest.fixture(params=["daemon", "file"])
def report(request, daemon, directory):
    def report(history, *options):
        path = write(directory, "".join(json.dumps(run) + "\n" for run in history))
        if request.param == "file":
            return profctl("report", path, *options).stdout
        daemon.ctl("import", path)
        return daemon.ctl("report", *options).stdout

    return report


def tasks(report, history, *options):
    return {task["task"]: task for task in json.loads(report(history, "--json", *options))["tasks"]}


def test_unused_hours_by_task_with_limits_to_ask_for(report):
    found = tasks(report, HISTORY)
    assert list(found) == ["ann/big", "bob/fat", "ann/rare", "site"]
    big = found["ann/big"]
    assert (big["runs"], big["requested_core_h"], big["unused_core_h"]) == (10, 400, 360)
    assert (big["requested_gb_h"], big["unused_gb_h"]) == (200, 160)
    assert HOUR < big["advised_s"] < 10 * HOUR and 2e9 < big["advised_bytes"] < 1e10
    hours, minutes, _ = map(int, big["sbatch_time"].split(":"))
    assert hours * HOUR + minutes * 60 == big["advised_s"]
    assert int(big["sbatch_mem"].removesuffix("M")) * 2**20 == big["advised_bytes"]
    assert found["ann/rare"]["sbatch_time"] is None and found["ann/rare"]["unused_gb_h"] is None


def test_a_request_is_raised_only_if_it_was_too_small(report):
    tight = dict(duration_s=47 * HOUR, requested_s=48 * HOUR, **memory(1, 1))
    history = runs("a", 3, **tight) + runs("b", 3, outcome="timeout", **tight)
    found = tasks(report, history + runs("c", 3, outcome="oom", **memory(0.001, 1)))
    assert found["a"]["sbatch_time"] == "2-00:00:00"
    assert found["b"]["advised_s"] > 48 * HOUR and found["b"]["unused_core_h"] == 0
    assert found["c"]["advised_bytes"] > 1e9 and found["c"]["unused_gb_h"] == 0


def test_users_sum_their_tasks(report):
    result = json.loads(report(HISTORY, "--json", "--by", "user", "--sort", "memory"))
    assert [(user["user"], user["unused_core_h"]) for user in result["users"]] == [
        ("bob", 45),
        ("ann", 396),
        (None, pytest.approx(0.2)),
    ]
    assert result["users"][1]["first_task"]["task"] == "ann/big"
    assert result["total"]["unused_gb_h"] == 1060


@pytest.mark.parametrize("source", ["daemon", "file"])
@pytest.mark.parametrize("task, each", [("user+name", 50), ("name+user", 50), ("name", 5)])
def test_the_sites_tasks_count_for_the_users_who_ran_them(daemon, directory, source, task, each):
    rows = [
        dict(user=user, name=name, duration="1h", requested_s=f"{hours}h", cores=cores)
        for name, hours in [("md", 3), ("sim", 2)]
        for user, cores in [("ann", 1), ("bob", 2)] * each
    ]
    arguments = [write(directory, table(rows)), f"--map=user=user,task={task}"]
    if source == "daemon":
        daemon.ctl("import", *arguments)
        arguments = []

    users = daemon.json("report", *arguments, "--by=user")["users"]
    assert [(user["user"], user["runs"], user["unused_core_h"]) for user in users] == [
        ("bob", 2 * each, 6 * each),
        ("ann", 2 * each, 3 * each),
    ]
    assert all("md" in user["first_task"]["task"] for user in users)
    anns = daemon.json("report", *arguments, "--user=ann")["tasks"]
    assert [(row["unused_core_h"], row["latest"]["cores"]) for row in anns] == [
        (2 * each, 1),
        (each, 1),
    ]


@needs_root
@pytest.mark.parametrize("private, seen", [("yes", ["nobody", None]), ("no", ["bob", "nobody"])])
def test_other_users_shares_are_as_private_as_their_tasks(daemon, private, seen):
    configure(daemon, f"[access]\nprivate_tasks = {private}\n")
    for user in "bob", "nobody":
        daemon.call("observe", task="bob:md", user=user, duration_s=1, requested_s=9)
    (task,) = User(daemon, NOBODY).call("task.slack")["tasks"]
    assert [share["user"] for share in task["users"]] == seen


def test_the_table_can_be_narrowed(report):
    lines = report(HISTORY, "--user", "ann", "--limit", "1").splitlines()
    assert lines[1].split()[:6] == ["ann/big", "10", "360", "90.0%", "160", "80.0%"]
    assert "--time=" in lines[1] and "--mem=" in lines[1]
    assert lines[3] == "11 runs of 2 tasks left 396 core-hours and 160 GB-hours unused."
    assert "No run has" in report(HISTORY, "--user", "nobody")


def test_the_daemon_says_that_it_counts_only_the_latest_runs(daemon, directory):
    path = write(directory, "".join(json.dumps(run) + "\n" for run in runs("t", 100)))
    daemon.ctl("import", path)
    assert " 64+ " in daemon.ctl("report").stdout
    assert daemon.json("report", path)["total"]["runs"] == 100


@pytest.mark.parametrize("option", ["--by=node", "--confidence=1", "--template={name}"])
def test_bad_options(daemon, option):
    assert "profctl report --help" in daemon.ctl("report", option, status=2).stderr
