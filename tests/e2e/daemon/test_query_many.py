"""`query.many` gives what a `query` for each job gives."""

import select

import pytest
from harness import request
from operating import Site, results
from users import NOBODY, User, needs_root

INVALID, NOT_FOUND, NOT_ALLOWED, OVER_LIMIT = -32602, -32001, -32002, -32003
TIME = ["duration_s", "duration_bound_s"]


def columns(jobs):
    return {key: [job.get(key) for job in jobs] for key in {key for job in jobs for key in job}}


def one_by_one(daemon, jobs, members):
    """The arrays that `query.many` must give when it is asked for the errors too."""
    with daemon.connect() as connection:
        replies = connection.exchange([request("query", job) for job in jobs])
    answers = [reply.get("result") or {"error": reply["error"]} for reply in replies]
    return {member: [answer.get(member) for answer in answers] for member in [*members, "error"]}


def all_at_once(daemon, jobs, members, **more):
    return daemon.call("query.many", **columns(jobs), members=[*members, "error"], **more)


@pytest.fixture
def taught(daemon, rng):
    for number in range(3):
        figures = dict(cores=8, mhz=2000 + 500 * number, idle_w=50, peak_w=300)
        daemon.call("node.set", name=f"n{number}", partitions=["all"], **figures)

    def run():
        size, user = rng.uniform(1, 100), rng.choice(["ann", "nobody"])
        phases = [dict(name=name, duration_s=size * rng.uniform(1, 2), cpu_s=size) for name in "pq"]
        return dict(
            task=rng.choice([f"{user}/a", f"{user}/b", "a", "c"]),
            user=user,
            node=rng.choice(["n0", "n1"]),
            size=size,
            cores=4,
            phases=phases,
            peak_memory_bytes=1e7 * size,
        )

    results(daemon, [request("observe", run()) for _ in range(150)])
    return daemon


def any_job(rng):
    choices = dict(
        user=["ann", "nobody"],
        size=[3, 50.5, 1000, "big"],
        cores=[1, 4, 64],
        confidence=[0.5, 0.99, 1],
        requested_s=[30, 3600],
        requested_bytes=[1e8],
        elapsed_s=[40],
        script_hash=["f00"],
        work_dir=['/a "b"\n'],
    )
    places = [dict(node=node) for node in ("n0", "n2", "gone", dict(like="n1", cores=2), None)]
    places += [dict(partition="all"), dict(partition="gone"), dict(partition="all", node="n0")]
    return (
        dict(task=rng.choice(["a", "b", "c", "ann/a", "nobody/b", "new", None]))
        | rng.choice(places)
        | {key: rng.choice(values) for key, values in choices.items() if rng.random() < 0.25}
    )


def test_any_members_are_those_of_a_query_for_each_job(taught, rng):
    jobs = [any_job(rng) for _ in range(300)]
    every = list(taught.call("query", task="a", partition="all"))
    expected = one_by_one(taught, jobs, every)
    assert {"measured", "converted", "similar", "none", None} == set(expected["basis"])

    for members in [every, TIME, rng.sample(every, 3), *([member] for member in every)]:
        wanted = {member: expected[member] for member in [*members, "error"]}
        assert all_at_once(taught, jobs, members) == wanted, members


def test_one_value_stands_for_all_jobs_and_phases_come_only_if_asked_for(taught):
    single = [taught.call("query", task="a", node="n2", size=size) for size in (5, None, 70)]
    whole = columns(single) | {"partition": [None] * 3}
    asked = dict(task="a", node="n2", size=[5, None, 70])

    assert taught.call("query.many", **asked, phases=True) == whole
    del whole["phases"]
    assert taught.call("query.many", **asked) == whole
    assert taught.call("query.many", task="a", members=["task"]) == {"task": ["a"]}
    assert taught.call("query.many", task=[], members=TIME) == {member: [] for member in TIME}


@pytest.mark.parametrize(
    "params, code, message",
    [
        (dict(size=[1, "big"]), INVALID, "jobs[1]: size must be a number, got a string"),
        (dict(size=[[1], 2]), INVALID, "jobs[0]: size must be a number, got an array"),
        (dict(task=["a", None]), INVALID, "jobs[1]: task is required"),
        (dict(node=[None, "gone"]), NOT_FOUND, 'jobs[1]: no node or class is named "gone"'),
        (dict(size=[1]), INVALID, "the arrays differ in length: task has 2 and size has 1"),
        (dict(task=None), INVALID, "task is required"),
        (dict(cores=0, members=["error"]), INVALID, "cores must be from 1"),
        (dict(node="gone", members=["error"]), NOT_FOUND, "no node or class"),
        (dict(sizes=[1, 2]), INVALID, 'unknown parameter "sizes"'),
        (dict(members=["time"]), INVALID, "members must be one of task, node"),
        (dict(members="basis"), INVALID, "members must be an array"),
    ],
)
def test_a_refusal_names_the_place(daemon, params, code, message):
    refusal = daemon.refusal("query.many", **{"task": ["a", "b"], **params})
    assert refusal["code"] == code and refusal["message"].startswith(message)


@needs_root
def test_an_ordinary_user_gets_what_query_would_give_them(taught, rng):
    nobody, jobs = User(taught, NOBODY), [any_job(rng) for _ in range(300)]
    expected = one_by_one(nobody, jobs, ["task", *TIME])
    assert "nobody/a" in expected["task"] and "ann/a" not in expected["task"]

    for caller, more in (nobody, {}), (taught, {"as_user": "nobody"}):
        answer = all_at_once(caller, jobs, ["task", *TIME], **more)
        # A job with two faults may be refused for either.
        assert answer | {"error": None} == expected | {"error": None}
    for private in [
        dict(task=["a", "ann/a"]),
        dict(task="ann/a", size=[1]),
        dict(task="new", user=["nobody", "ann"]),
        dict(task=["new"], user="ann"),
    ]:
        assert nobody.refusal("query.many", **private)["code"] == NOT_ALLOWED


def test_tasks_on_disk_are_answered_like_the_others(directory):
    with Site(directory / "small", settings="[store]\nmemory_mib = 1\n") as site:
        runs = [dict(task=f"t{number}", duration_s=1 + number) for number in range(2500)]
        results(site, [request("observe", run) for run in runs])
        assert site.call("status")["memory"]["tasks_on_disk"] > 300

        tasks = [run["task"] for run in runs[::5]]
        answer = site.call("query.many", task=tasks, members=["duration_s"])
        assert answer["duration_s"] == [run["duration_s"] for run in runs[::5]]


def test_others_are_served_meanwhile(plain_daemon):
    daemon = plain_daemon
    results(daemon, [request("observe", dict(task="t", duration_s=9))] * 64)
    many = request("query.many", dict(task="t", size=[1] * 20000, members=["runs", "limit_s"]))

    with daemon.connect() as asking, daemon.connect() as other:
        asking.send(many)
        while not select.select([asking.socket], [], [], 0)[0]:
            other.exchange(request("observe", dict(task="t", duration_s=9)))
        runs = asking.receive()["result"]["runs"]
    assert len(runs) == 20000 and runs[0] < runs[-1]


def test_too_long_an_answer_is_refused(daemon):
    phases = [dict(name=f"{number:0250}", duration_s=1) for number in range(256)]
    daemon.call("observe", task="t", phases=phases)
    refusal = daemon.refusal("query.many", task=["t"] * 10000, phases=True)
    assert refusal["code"] == OVER_LIMIT and "fewer members" in refusal["message"]
