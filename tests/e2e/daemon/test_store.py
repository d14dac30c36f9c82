"""Nothing that was acknowledged is lost, and a store is never harmed."""

import contextlib
import resource
import signal
import sqlite3
import subprocess

import pytest
from harness import PATIENCE_S, Daemon, request

TASKS = ["t0", "t1", "t2"]


def random_run(rng, id):
    size = rng.uniform(1, 100)
    phases = [{"name": name, "duration_s": size * rng.random(), "cpu_s": size} for name in "ab"]
    return {
        "task": rng.choice(TASKS),
        "id": id,
        "node": rng.choice("ab"),
        "user": "u",
        "size": size,
        "peak_memory_bytes": size * 1e7,
        "phases": phases,
    }


def all_answers(daemon):
    return [
        daemon.reply(method, {"task": task, **more})
        for task in TASKS
        for method, more in (("query", {"node": "b", "size": 50, "user": "u"}), ("task.get", {}))
    ] + [daemon.call("node.list")]


def refused_start(daemon):
    done = subprocess.run(daemon.command, capture_output=True, text=True, timeout=PATIENCE_S)
    assert done.returncode == 1, done.stderr
    return done.stderr


def test_every_answer_is_the_same_after_sigkill(daemon, rng):
    daemon.call("node.set", name="a,b", cores=8, mhz=2000)
    for number in range(300):
        daemon.call("observe", **random_run(rng, str(rng.randrange(150))))
        if number == 100:
            daemon.call("task.forget", task="t0")
            daemon.call("node.set", name="b", mhz=3000, idle_w=90, peak_w=200)
    before = all_answers(daemon)
    daemon.crash_and_restart()
    assert all_answers(daemon) == before


def test_a_write_is_synced_before_its_reply(plain_daemon, directory):
    calls = directory / "calls"
    tracer = subprocess.Popen(
        ["strace", "-fo", calls, "-e", "fsync,fdatasync,sendto", f"-p{plain_daemon.process.pid}"],
        stderr=subprocess.PIPE,
    )
    if b"attached" not in tracer.stderr.readline():
        pytest.skip("strace may not attach here")
    plain_daemon.call("observe", task="t", duration_s=1)
    tracer.send_signal(signal.SIGINT)
    tracer.communicate()
    assert "sync(" in calls.read_text().split("sendto(")[0]


def test_writes_share_commits(daemon, rng):
    with daemon.connect() as connection:
        connection.exchange([request("observe", random_run(rng, str(n))) for n in range(400)])
    # Each commit appends at least one page of 4 KiB.
    assert (daemon.state / "events.db-wal").stat().st_size < 200 * 4096


def test_a_write_that_cannot_be_stored_changes_no_answer(plain_daemon, rng):
    daemon = plain_daemon
    daemon.call("observe", **random_run(rng, "first"))
    before = all_answers(daemon)

    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (1024, resource.RLIM_INFINITY))
    assert daemon.refusal("observe", **random_run(rng, "second"))["code"] == -32004
    assert all_answers(daemon) == before
    assert daemon.call("status")["store_error"]

    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert daemon.call("observe", **random_run(rng, "second"))["duplicate"] is False
    daemon.crash_and_restart()
    assert daemon.call("status")["runs"] == 2


def test_a_second_daemon_leaves_the_first_alone(daemon, directory):
    assert "another profd" in refused_start(daemon)
    other = Daemon(directory)
    other.command[-1] = directory / "other"
    assert "in use" in refused_start(other)
    assert daemon.call("status")["runs"] == 0


@pytest.mark.parametrize(
    "damage, cause",
    [
        ("PRAGMA user_version = 99", "upgrade profd"),
        ("PRAGMA application_id = 1", "not profd's"),
        ("UPDATE events SET body = '{'", "event 1"),
    ],
)
def test_a_newer_or_damaged_store_is_refused_untouched(directory, damage, cause):
    daemon = Daemon(directory).start()
    daemon.call("observe", task="t", duration_s=1)
    daemon.stop()
    store = daemon.state / "events.db"
    with contextlib.closing(sqlite3.connect(store)) as database, database:
        database.execute(damage)

    before = store.read_bytes()
    assert cause in refused_start(daemon)
    assert store.read_bytes() == before
