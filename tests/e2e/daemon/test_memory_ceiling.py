"""Tasks beyond the ceiling go to disk, and no answer shows it."""

import resource
from pathlib import Path

import pytest
from harness import PLAIN_BUILD, request, wait_until
from operating import Site, history, like_runs, results
from replicas import apply

MIB = 1 << 20
SMALL = "[store]\nmemory_mib = 1\n"
USERS = ["annabel", "bob", "cordelia"]


@pytest.fixture
def small_site(directory):
    with Site(directory / "small", settings=SMALL) as site:
        yield site


def memory(site):
    return site.call("status")["memory"]


def task_bytes(site):
    return float(site.call("metrics")["text"].split("\nprofd_task_memory_bytes ")[1].split()[0])


def name_of(number):
    return f"job{number}" if number % 4 == 3 else f"{USERS[number % 4]}/job{number}"


def many_tasks(rng, count, among=1500):
    def run():
        number, seconds = rng.randrange(among), rng.uniform(1, 99)
        phases = [{"name": name, "duration_s": seconds / 2} for name in "pq"]
        return {
            "task": name_of(number),
            "id": str(rng.randrange(5)),
            "user": USERS[number % 4 % 3],
            "node": rng.choice("abcd"),
            "duration_s": seconds,
            **rng.choice([{}, {"phases": phases}, {"peak_memory_bytes": 1e9}, {"replace": True}]),
        }

    return [request("observe", run()) for _ in range(count)]


def listing(site, method, **params):
    tasks, page = [], {"next": ""}
    while page["next"] is not None:
        page = site.call(method, **params, **({"after": page["next"]} if page["next"] else {}))
        tasks += page["tasks"]
    return tasks


def everything(site):
    questions = [request("accuracy"), request("accuracy", {"as_user": "bob"})]
    for task in map(name_of, range(0, 1500, 7)):
        questions += [
            request("query", {"task": task, "node": "b", "user": "bob"}),
            request("task.get", {"task": task}),
        ]
    with site.connect() as connection:
        return [
            connection.exchange(questions),
            listing(site, "task.list"),
            listing(site, "task.list", as_user="bob", limit=77),
            listing(site, "task.slack"),
            [site.call("status")[count] for count in ("runs", "tasks")],
        ]


def test_answers_are_those_of_a_daemon_that_keeps_all_in_memory(small_site, site, rng):
    copied = 0
    for step in [Site.restart, Site.crash_and_restart, lambda s: s.call("rebuild"), Site.restart]:
        writes = history(rng, 100) + many_tasks(rng, 1500)
        forgotten = [name_of(rng.randrange(1500)) for _ in range(99)]
        writes += [request("task.forget", {"task": task}) for task in forgotten]
        with small_site.connect() as connection:
            connection.exchange(writes)
        events = small_site.events()
        apply(site, [{**event, "imported": True} for event in events if event["position"] > copied])
        copied = events[-1]["position"]

        assert everything(small_site) == everything(site)
        step(small_site), step(site)
        assert everything(small_site) == everything(site)
    assert memory(small_site)["tasks_on_disk"] > 700 and memory(site)["tasks_on_disk"] == 0


def test_status_says_that_tasks_have_left_and_their_runs_stay_known(small_site, rng):
    run = {"id": "1", "duration_s": 9}
    writes = [request("observe", {"task": f"t{n}", **run}) for n in range(3000)]
    results(small_site, writes)
    wait_until(lambda: task_bytes(small_site) <= MIB)
    assert 2000 < memory(small_site)["tasks_on_disk"] < 3000
    assert "on disk" in small_site.ctl("status").stdout
    assert all(result["duplicate"] for result in results(small_site, writes))
    assert small_site.call("status")["events"] == 3000


def test_a_task_that_is_asked_about_stays_in_memory(small_site):
    results(small_site, like_runs())
    for round in range(30):
        once = [{"task": f"{round}.{n}", "duration_s": 1} for n in range(100)]
        results(small_site, [request("observe", run) for run in once])
        wait_until(lambda: task_bytes(small_site) <= MIB)
        on_disk = memory(small_site)["tasks_on_disk"]
        small_site.call("query", task="t")
        assert memory(small_site)["tasks_on_disk"] >= on_disk


def test_a_lower_ceiling_holds_after_a_reload_and_after_a_restart(site, rng):
    results(site, many_tasks(rng, 3000))
    before = everything(site)
    site.restart()
    site.configure(SMALL)
    wait_until(lambda: task_bytes(site) <= MIB)
    site.restart()
    wait_until(lambda: task_bytes(site) <= MIB)
    assert everything(site) == before


def test_a_replay_keeps_the_tasks_in_use_though_they_pass_the_ceiling(directory):
    def written_bytes():
        counters = Path(f"/proc/{site.process.pid}/io").read_text()
        return int(counters.split("wchar:")[1].split()[0])

    with Site(directory, PLAIN_BUILD) as site:
        pair = [request("observe", {"task": task, "duration_s": 1}) for task in "tu"]
        results(site, pair * 20000)
        site.configure(SMALL)
        wait_until(lambda: task_bytes(site) <= MIB)
        before = written_bytes()
        site.call("rebuild")
        assert written_bytes() - before < 16 * MIB
        wait_until(lambda: task_bytes(site) <= MIB)


def test_retention_and_erasure_reach_the_tasks_on_disk(small_site, rng):
    results(small_site, like_runs(task="cordelia/old") + many_tasks(rng, 3000))
    tasks = listing(small_site, "task.list")
    small_site.retire_all()
    assert small_site.has_retired()
    assert [(t["task"], t["runs"]) for t in listing(small_site, "task.list")] == [
        (t["task"], t["runs"]) for t in tasks
    ]
    small_site.call("user.erase", user="cordelia")
    small_site.restart()
    assert not small_site.holds("cordelia")


def test_tasks_stay_in_memory_while_the_disk_has_no_room(directory, rng):
    with Site(directory, PLAIN_BUILD) as site:
        results(site, many_tasks(rng, 4000))
        before, pid = everything(site), site.process.pid
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (500000, resource.RLIM_INFINITY))
        site.configure(SMALL)
        wait_until(lambda: memory(site)["disk_failing"])
        assert "memory grows" in site.ctl("status").stdout

        resource.prlimit(pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        assert everything(site) == before
        results(site, many_tasks(rng, 300))
        wait_until(lambda: task_bytes(site) <= MIB and not memory(site)["disk_failing"])


def test_a_users_allowance_bounds_the_memory_of_tasks_with_many_phases(directory):
    phases = [{"name": str(n), "duration_s": 1} for n in range(256)]
    with Site(directory, PLAIN_BUILD, "[limits]\nhistory_mib_per_user = 16\n") as site:
        before, tasks = site.peak_memory_bytes(), 0

        def record(task):
            run = {"task": task, "phases": phases, "as_user": "ann"}
            return [site.reply("observe", {**run, "node": node}) for node in "abcd"][-1]

        site.call("node.set", name="a,b,c,d", cores=8)
        while "result" in (reply := record(f"t{tasks}")):
            tasks += 1
        assert "memory" in reply["error"]["message"] and tasks > 20
        for number in range(tasks):
            site.call("query", task=f"t{number}", node="a", as_user="ann")
        assert site.peak_memory_bytes() - before < 24 * MIB

        for number in range(3):
            site.call("task.forget", task=f"t{number}", as_user="ann")
        assert "result" in record("again")
