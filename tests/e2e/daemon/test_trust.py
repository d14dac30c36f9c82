"""What ordinary users can and cannot do to each other and to the site."""

import os
import subprocess

import pytest
from harness import BUILD, TRACES, predicted, request, wait_until
from users import NOBODY, STRANGER, User, configure, needs_root

pytestmark = needs_root

NOT_ALLOWED, OVER_LIMIT = -32002, -32003
TRACE = (TRACES / "jacobi_n256_p1.clog2").read_bytes()


@pytest.fixture
def nobody(daemon):
    return User(daemon, NOBODY)


@pytest.fixture
def stranger(daemon):
    return User(daemon, STRANGER)


def tasks(user):
    return [task["task"] for task in user.call("task.list")["tasks"]]


def test_a_users_run_is_their_own_and_comes_before_the_sites(daemon, nobody, stranger):
    daemon.call("observe", task="align", duration_s=100)
    assert nobody.call("query", task="align")["duration_s"] == predicted(100)

    assert nobody.call("observe", task="align", duration_s=5)["task"] == "nobody/align"
    assert stranger.call("observe", task="54321/align", duration_s=7)["task"] == "54321/align"
    for _ in range(2):
        answers = [user.call("query", task="align") for user in (daemon, nobody, stranger)]
        assert [answer["duration_s"] for answer in answers] == predicted([100, 5, 7])
        assert daemon.call("query", task="nobody/align")["duration_s"] == predicted(5)
        daemon.crash_and_restart()


@pytest.mark.parametrize(
    "method, params",
    [
        ("observe", dict(task="54321/t", duration_s=1)),
        ("observe", dict(task="nobodyelse/t", duration_s=1)),
        ("observe", dict(task="t", duration_s=1, user="54321")),
        ("observe", dict(task="t", duration_s=1, as_user="root")),
        ("trace.stream", dict(task="54321/t")),
        ("trace.stream", dict(task="t", user="54321")),
        ("trace.stream", dict(task="t", as_user="54321")),
        ("task.forget", dict(task="site")),
        ("task.forget", dict(task="54321/t")),
        ("run.forget", dict(task="site", id="1")),
        ("run.forget", dict(task="54321/t", id="1")),
        ("node.set", dict(name="n", cores=1)),
        ("node.remove", dict(name="n")),
        ("power.observe", dict(node="n", load=1, power_w=1)),
        *[(name, {}) for name in "events events.apply backup backup.read reload rebuild".split()],
        ("user.erase", dict(user="54321")),
    ],
)
def test_what_is_not_theirs_is_refused(daemon, nobody, stranger, method, params):
    daemon.call("observe", task="site", id="1", node="n", duration_s=1)
    stranger.call("observe", task="t", id="1", duration_s=1)

    assert nobody.refusal(method, **params)["code"] == NOT_ALLOWED
    if "as_user" not in params:
        assert daemon.refusal(method, as_user="nobody", **params)["code"] == NOT_ALLOWED
    assert daemon.call("status")["events"] == 2


def test_a_user_may_forget_their_own(daemon, nobody):
    daemon.call("observe", task="t", duration_s=1)
    for id in "12":
        nobody.call("observe", task="t", id=id, duration_s=1)

    assert nobody.call("run.forget", task="t", id="1")["task"] == "nobody/t"
    assert nobody.call("task.forget", task="t") == dict(task="nobody/t", runs=1)
    assert tasks(daemon) == ["t"]


def test_an_id_cannot_be_taken_ahead_of_its_owner(daemon, nobody, stranger):
    nobody.call("observe", task="t", id="job1", duration_s=1)
    assert nobody.stream(TRACE, task="t", id="job2")["recorded"]

    for owner in daemon, stranger:
        assert not owner.call("observe", task="t", id="job1", duration_s=9)["duplicate"]
        assert owner.stream(TRACE, task="t", id="job2")["recorded"]


def shared_answers(daemon):
    return [
        daemon.call("node.list"),
        daemon.call("power.get", node="b"),
        daemon.call("rank", task="site", by="energy"),
        daemon.call("query", task="site", node="b"),
        daemon.call("accuracy")["time"]["profd"],
    ]


@pytest.mark.parametrize("route", ["directly", "through an admin", "completing an admin's record"])
def test_a_users_runs_move_nothing_that_all_share(daemon, nobody, route):
    daemon.call("node.set", name="a,b", cores=4, idle_w=100, peak_w=200)
    for seconds in 100, 110, 90:
        daemon.call("observe", task="site", node="a", duration_s=seconds, cpu_s=seconds)
    runs = [
        dict(task="nobody/t", id=str(n), node=node, duration_s=seconds)
        for n, (node, seconds) in enumerate([("a", 10), ("b", 30), ("new", 10)] * 10)
    ]
    if route == "completing an admin's record":
        for run in runs:
            daemon.call("observe", **run | dict(node=None))
    before = shared_answers(daemon)

    for run in runs:
        run |= dict(cpu_s=run["duration_s"], energy_j=150 * run["duration_s"], issued_bound_s=1)
        if route == "through an admin":
            daemon.call("observe", as_user="nobody", **run)
        else:
            nobody.call("observe", **run)
    assert nobody.stream(TRACE, task="t", node="other")["recorded"]

    assert shared_answers(daemon) == before
    daemon.crash_and_restart()
    assert shared_answers(daemon) == before


def test_a_forwarded_write_keeps_its_users_rights_when_it_has_to_wait(daemon):
    with daemon.connect() as connection:
        connection.send(
            request("observe", dict(task="t", duration_s=1)),
            request("observe", dict(task="t", duration_s=1, as_user="bob")),
            request("task.forget", dict(task="t", as_user="bob")),
        )
        assert [connection.receive()["result"]["task"] for _ in range(3)] == ["t", "bob/t", "bob/t"]
    assert daemon.stream(TRACE, task="t", node="new", as_user="bob")["recorded"]
    assert tasks(daemon) == ["bob/t", "t"] and daemon.call("status")["nodes"] == 0


def test_a_job_that_a_user_had_a_part_in_is_not_trusted(daemon, nobody):
    ranks = sorted(TRACES.glob("kept_clocksync_p2_*.local"))
    assert len(ranks) == 2

    nobody.stream(ranks[0].read_bytes(), task="t", id="j", node="new")
    assert daemon.stream(ranks[1].read_bytes(), task="nobody/t", id="j")["recorded"]
    assert daemon.call("status")["nodes"] == 0


def test_a_run_is_by_default_the_callers(daemon, nobody):
    for user, seconds in (daemon, 10), (nobody, 20):
        user.call("observe", task="t", duration_s=seconds)

    for name, seconds in ("root", 10), ("nobody", 20):
        assert daemon.call("query", task="new", user=name)["duration_s"] == predicted(seconds)
    assert nobody.call("query", task="new")["basis"] == "none"


def test_a_configured_admin_may_do_everything(daemon):
    configure(daemon, "[access]\nadmins = nobody\n")
    admin = User(daemon, NOBODY)

    assert admin.call("observe", task="t", node="n", duration_s=1)["task"] == "t"
    assert daemon.call("observe", task="u", duration_s=1, as_user="nobody")["task"] == "u"
    with admin.connect() as kept:
        (daemon.socket.parent / "profd.conf").write_text("")
        assert "result" in kept.exchange(request("reload"))
        assert kept.exchange(request("node.set", dict(name="n")))["error"]["code"] == NOT_ALLOWED


def test_a_user_has_only_so_many_tasks(daemon):
    configure(daemon, "[limits]\ntasks_per_user = 3\n")
    nobody = User(daemon, NOBODY)

    with nobody.connect() as connection:
        connection.send(*[request("observe", dict(task=f"t{n}", duration_s=1)) for n in range(6)])
        replies = [connection.receive() for _ in range(6)]
    assert [reply.get("error", {}).get("code") for reply in replies] == [None] * 3 + [
        OVER_LIMIT
    ] * 3
    assert nobody.refusal("trace.stream", task="t9")["code"] == OVER_LIMIT

    nobody.call("observe", task="t0", duration_s=1)
    User(daemon, STRANGER).call("observe", task="t", duration_s=1)
    nobody.call("task.forget", task="t0")
    nobody.call("observe", task="t9", duration_s=1)


def test_a_user_can_store_only_so_much_even_by_forgetting(daemon):
    configure(daemon, "[limits]\nhistory_mib_per_user = 0.002\n")
    nobody = User(daemon, NOBODY)

    for _ in range(40):
        if "error" in nobody.reply("observe", dict(task="t", duration_s=1)):
            break
        nobody.call("task.forget", task="t")
    daemon.crash_and_restart()
    error = nobody.refusal("observe", task="t", duration_s=1)
    assert error["code"] == OVER_LIMIT and "history_mib_per_user" in error["message"]
    assert daemon.call("observe", task="nobody/t", duration_s=1)


def test_a_user_has_only_so_many_connections(daemon):
    configure(daemon, "[limits]\nconnections_per_user = 2\n")
    nobody = User(daemon, NOBODY)

    with nobody.connect() as first, nobody.connect(), nobody.connect() as third:
        assert third.receive()["error"]["code"] == OVER_LIMIT and third.receive() is None
        assert "result" in first.exchange(request("status"))
        assert User(daemon, STRANGER).call("status")


def test_a_user_has_only_so_many_running_jobs(daemon):
    configure(daemon, "[limits]\nlive_jobs_per_user = 1\n")
    nobody = User(daemon, NOBODY)
    ranks = [path.read_bytes() for path in sorted(TRACES.glob("kept_clocksync_p2_*.local"))]

    assert nobody.stream(ranks[0], task="t", id="a")["missing_ranks"] == 1
    assert nobody.stream(ranks[0], task="t", id="b")["error"]["code"] == OVER_LIMIT
    assert User(daemon, STRANGER).stream(TRACE, task="t")["recorded"]
    assert nobody.stream(ranks[1], task="t", id="a")["recorded"]

    with nobody.connect() as wrapper:
        assert "result" in wrapper.exchange(
            request("job.report", dict(task="t", id="c", duration_s=1))
        )
        assert nobody.refusal("job.report", task="t", id="d", duration_s=1)["code"] == OVER_LIMIT
        nobody.call("job.end", task="t", id="c", duration_s=1)
        nobody.call("job.report", task="t", id="d", duration_s=1)


def test_a_follower_gives_each_file_its_owners_rights(daemon, directory):
    job = directory / "spool" / "align"
    job.mkdir(parents=True)
    (job / "trace.clog2").write_bytes(TRACE)
    os.chown(job / "trace.clog2", NOBODY, -1)

    command = [BUILD / "client" / "profctl", "--socket", daemon.socket, "follow", job.parent]
    with subprocess.Popen([*command, "--node=new"], stdout=subprocess.DEVNULL) as follower:
        try:
            assert wait_until(lambda: tasks(daemon)) == ["nobody/align"]
        finally:
            follower.terminate()
    assert daemon.call("status")["nodes"] == 0
