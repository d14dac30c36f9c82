"""What ordinary users and the scheduler's user see of others' tasks, with no settings."""

import contextlib
import json
import os
import subprocess
from pathlib import Path

import pytest
from harness import TRACES, Daemon, predicted, request, wait_until
from users import NOBODY, STRANGER, User, configure, needs_root

pytestmark = needs_root

NOT_ALLOWED = -32002
TRACE = (TRACES / "jacobi_n256_p1.clog2").read_bytes()
QUESTIONS = "query", "explain", "rank", "scale", "task.get", "accuracy", "jobs"


@pytest.fixture
def nobody(daemon):
    return User(daemon, NOBODY)


def tasks(user):
    return [task["task"] for task in user.call("task.list")["tasks"]]


def is_scheduler(daemon, uid):
    return "result" in User(daemon, uid).reply("query", dict(task="bob/t", user="bob"))


@contextlib.contextmanager
def serving(daemon, **options):
    daemon.start(**options)
    try:
        yield daemon
    finally:
        daemon.stop()


def test_other_users_tasks_are_refused_and_left_out_of_lists(daemon, nobody):
    names = ["a/1", "a/2", "b", "bob/t", "nobody/t", "z/1"]
    for name in names:
        daemon.call("observe", task=name, user="bob", duration_s=1)

    assert tasks(daemon) == names and tasks(nobody) == ["b", "nobody/t"]
    assert nobody.call("task.list", limit=1)["next"] == "b"
    totals = nobody.call("accuracy")["time"]
    assert {task["task"] for task in totals["worst"]} == {"b", "nobody/t"}
    assert totals["profd"]["runs"] == 2
    assert nobody.call("query", task="t", user="nobody")["runs"] == 1
    for method in QUESTIONS:
        assert nobody.refusal(method, task="bob/t") == nobody.refusal(method, task="bob/none")
        assert nobody.refusal(method, task="bob/t")["code"] == NOT_ALLOWED
        assert daemon.refusal(method, task="bob/t", as_user="nobody")["code"] == NOT_ALLOWED
    for method in "query", "explain", "rank", "scale":
        assert nobody.refusal(method, task="new", user="bob")["code"] == NOT_ALLOWED


def test_no_answer_to_a_user_changes_with_another_users_jobs(daemon, nobody):
    def answers():
        lists = ["task.list", "task.slack", "accuracy", "jobs", "node.list"]
        return [nobody.call(method) for method in lists] + [
            nobody.reply(method, dict(task=task)) for method in QUESTIONS for task in ("t", "new")
        ]

    run = dict(node="n", peak_memory_bytes=1e9, requested_s=9000)
    daemon.call("observe", task="nobody/t", user="nobody", duration_s=5, **run)
    before = answers()

    daemon.call("observe", task="bob/secret", user="bob", duration_s=4321, **run)
    with daemon.connect() as traced, daemon.connect() as wrapped:
        traced.send(request("trace.stream", dict(task="bob/secret")), TRACE[:-2000])
        wrapped.send(request("job.report", dict(task="site", id="1", user="bob", duration_s=1)))
        wait_until(lambda: len(daemon.call("jobs")["jobs"]) == 2)

        assert answers() == before
        assert "secret" not in json.dumps([nobody.call("status"), nobody.call("metrics")])
        assert len(daemon.call("jobs", as_user="bob")["jobs"]) == 2


def test_a_site_can_open_its_tasks(daemon):
    configure(daemon, "[access]\nprivate_tasks = no\n")
    daemon.call("observe", task="bob/t", duration_s=7)
    nobody = User(daemon, NOBODY)

    assert nobody.call("query", task="bob/t", user="bob")["duration_s"] == predicted(7)
    assert nobody.call("accuracy") == daemon.call("accuracy")


def test_a_scheduler_reads_every_task_and_gains_nothing_else(daemon):
    configure(daemon, "[access]\nschedulers = nobody\n[limits]\nconnections_per_user = 1\n")
    daemon.call("observe", task="bob/t", id="1", user="bob", node="n", duration_s=7)
    scheduler = User(daemon, NOBODY)

    for method in QUESTIONS:
        assert scheduler.call(method, task="bob/t") == daemon.call(method, task="bob/t")
    assert scheduler.call("query", task="bob/new", user="bob")["duration_s"] == predicted(7)
    assert tasks(scheduler) == ["bob/t"]

    for method, params in [
        ("observe", dict(task="bob/t", duration_s=1)),
        ("observe", dict(task="t", duration_s=1, as_user="bob")),
        ("job.end", dict(task="bob/t", id="2", duration_s=1)),
        ("trace.stream", dict(task="bob/t")),
        ("task.forget", dict(task="bob/t")),
        ("run.forget", dict(task="bob/t", id="1")),
        ("user.erase", dict(user="bob")),
        ("node.set", dict(name="n", cores=1)),
        *[(name, {}) for name in "events events.apply backup reload rebuild relay.get".split()],
    ]:
        assert scheduler.refusal(method, **params)["code"] == NOT_ALLOWED
    assert scheduler.call("observe", task="t", duration_s=1)["task"] == "nobody/t"

    with scheduler.connect(), scheduler.connect() as second:
        assert "result" in second.exchange(request("status"))


@pytest.mark.parametrize(
    "files",
    [
        {"slurm.conf": "#SlurmUser=54321\nSlurmdUser=54321\nSlurmUser=nobody # not root\n"},
        {"slurm.conf": 'SlurmUser=54321\r\n  slurmuser = "nobody"\r\n'},
        {"slurm.conf": f"SlurmUser=\\\n{NOBODY}"},
        {
            "slurm.conf": "ClusterName=Big\nINCLUDE parts/%c.conf\nInclude missing\n",
            "parts/big.conf": "include users.conf\n",
            "parts/users.conf": "SlurmUser=nobody\nInclude ../slurm.conf\n",
        },
    ],
    ids=["plain", "the last counts", "continued", "included"],
)
def test_the_slurm_user_is_read_from_slurm_conf(directory, files):
    (directory / "parts").mkdir()
    for name, text in files.items():
        (directory / name).write_text(text)

    env = os.environ | dict(SLURM_CONF=str(directory / "slurm.conf"))
    with serving(Daemon(directory), env=env) as daemon:
        assert is_scheduler(daemon, NOBODY) and not is_scheduler(daemon, STRANGER)

        (directory / "slurm.conf").unlink()
        daemon.call("reload")
        assert not is_scheduler(daemon, NOBODY)
        assert f"cannot look for SlurmUser in {directory}/slurm.conf" in daemon.log.read_text()


def test_the_account_slurm_may_be_made_while_profd_runs(directory):
    if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode != 0:
        pytest.skip("needs a mount namespace")
    accounts = Path("/etc/passwd").read_text().splitlines(keepends=True)
    passwd = directory / "passwd"
    passwd.write_text("".join(line for line in accounts if not line.startswith("slurm:")))

    daemon = Daemon(directory)
    with_passwd = 'mount --bind "$0" /etc/passwd && exec "$@"'
    daemon.command[:0] = ["unshare", "--mount", "sh", "-c", with_passwd, passwd]
    with serving(daemon):
        with passwd.open("a") as file:
            file.write(f"slurm:x:{STRANGER}:{STRANGER}::/:/bin/false\n")
        assert is_scheduler(daemon, STRANGER) and not is_scheduler(daemon, NOBODY)
