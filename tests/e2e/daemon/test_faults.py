"""Crashes, full disks and failing disks lose nothing that was acknowledged."""

import contextlib
import ctypes
import itertools
import mmap
import os
import shutil
import sqlite3
import subprocess
import threading
from pathlib import Path

import pytest
from harness import DATA, PLAIN_BUILD, profctl, request
from operating import RETIRE_ALL, Site, answers, history, like_runs, results

NOT_STORED = -32004
FOREVER = 2**31 - 1


def run(id):
    return request("observe", {"task": "t0", "id": str(id), "duration_s": 1})


def write_until_killed(site, ids, rng):
    """The runs that were acknowledged. The fuse is lit before the first reply, or after a few."""
    killer = threading.Timer(rng.uniform(0, 0.004), site.kill)
    acknowledged, lit_at, burst = [], rng.choice([0, 1, 1, 20]), rng.choice([2, 20])
    with site.connect() as connection, contextlib.suppress(ConnectionError):
        while True:
            sent = [run(next(ids)) for _ in range(burst)]
            connection.send(*sent)
            for write in sent:
                if len(acknowledged) == lit_at:
                    killer.start()
                if not (line := connection.lines.readline()).endswith(b"\n"):
                    raise ConnectionError
                assert b'"result"' in line
                acknowledged.append(write)
    killer.join()
    return acknowledged


def test_200_kills_lose_no_acknowledged_run(directory, rng):
    site, ids, kept = Site(directory, PLAIN_BUILD), itertools.count(), []
    for round in range(200):
        # Every start with a retention rewrites the log, so some kills land in that.
        site.config.write_text(RETIRE_ALL if round % 4 == 0 else "")
        kept += write_until_killed(site.start(), ids, rng)

    with site:
        assert 200 < len(kept) <= site.call("status")["runs"]
        assert all(result["duplicate"] for result in results(site, kept))


@pytest.fixture
def cramped(directory):
    """A site on a filesystem of 1 MiB that only it sees, and the path to that from here."""
    (disk := directory / "disk").mkdir()
    script = 'mount -t tmpfs -o size=1m tmpfs "$0" && echo mounted && exec cat'
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["unshare", "--mount", "sh", "-c", script, disk], **pipes) as holder:
        if not holder.stdout.readline():
            pytest.skip("mounting needs root")
        site = Site(directory, PLAIN_BUILD)
        site.command = ["nsenter", f"-t{holder.pid}", "-m", *site.command, "--state-dir", disk]
        with site:
            yield site, Path(f"/proc/{holder.pid}/root{disk}")


def fill(path):
    with pytest.raises(OSError, match="No space"), open(path, "ab", buffering=0) as file:
        while True:
            file.write(bytes(4096))


def test_a_full_disk_refuses_writes_until_there_is_room(cramped, directory, rng):
    site, disk = cramped
    results(site, history(rng, 50))
    before = answers(site)

    fill(disk / "ballast")
    for _ in range(2):
        for method, params in ("observe", run("new")["params"]), ("user.erase", {"user": "bob"}):
            assert site.refusal(method, **params)["code"] == NOT_STORED
        assert "full" in site.ctl("backup", directory / "backup", status=1).stderr
        assert "profd_store_failing 1" in site.ctl("metrics").stdout
        assert answers(site) == before
        site.crash_and_restart()
        assert answers(site) == before

    assert site.refusal("observe", **run("new")["params"])["code"] == NOT_STORED
    (disk / "ballast").unlink()
    assert not results(site, [run("new")])[0]["duplicate"]
    assert site.call("status")["store_error"] is None
    assert "writes are being stored again" in site.log.read_text()


def test_a_daemon_starts_on_a_disk_that_filled_while_it_was_stopped(cramped):
    site, disk = cramped
    results(site, [run(1)])
    site.stop()
    fill(disk / "ballast")
    assert site.start().call("status")["runs"] == 1


def released_store(path):
    """Writes one, and gives its events."""
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript((DATA / "stores" / "format-2.sql").read_text())
        database.execute("PRAGMA journal_mode = WAL")
        return database.execute("SELECT origin, seq, at FROM events").fetchall()


def identities(site):
    return [(event["origin"], event["seq"], event["at"]) for event in site.events()]


def test_an_upgrade_that_fills_the_disk_loses_nothing(cramped, directory):
    site, disk = cramped
    site.stop()
    for path in disk.iterdir():
        path.unlink()
    events = released_store(directory / "released")
    shutil.copy(directory / "released", disk / "events.db")
    fill(disk / "ballast")
    os.truncate(disk / "ballast", (disk / "ballast").stat().st_size - 12 * 4096)

    complaint = site.refused_start()
    assert "stays in format 2" in complaint and "full" in complaint
    assert (disk / "events.db").read_bytes() == (directory / "released").read_bytes()
    assert (disk / "events.db-wal").stat().st_size == 0
    (disk / "ballast").unlink()
    assert identities(site.start()) == events


class Plan(ctypes.Structure):
    """As in tests/rigs/failing-disk.c."""

    _fields_ = [(name, ctypes.c_int) for name in ("calls", "first", "last", "kills")]


class FailingSite(Site):
    def __init__(self, directory):
        super().__init__(directory, PLAIN_BUILD)
        (path := directory / "plan").write_bytes(bytes(Plan()))
        with open(path, "r+b") as file:
            self.plan = Plan.from_buffer(mmap.mmap(file.fileno(), 0))
        preload = PLAIN_BUILD / "tests" / "failing-disk.so"
        self.environment = {**os.environ, "LD_PRELOAD": preload, "FAILING_DISK": path}

    def start(self):
        return super().start(env=self.environment)

    @contextlib.contextmanager
    def failing(self, point, how):
        plan = self.plan
        plan.calls, plan.first, plan.kills = 0, point, how == "fatally"
        plan.last = FOREVER if how == "from then on" else point
        yield
        self.has_failed, plan.last = plan.calls >= point, 0


def observe(site):
    params = {"task": "t0", "duration_s": 5, "id": "new", "ended_at": 1e9}
    return "result" in site.reply("observe", params)


def erase(site):
    reply = site.reply("user.erase", {"user": "annabel"})
    if "result" in reply:
        assert not site.holds("annabel")
    return "result" in reply or "the user is forgotten" in reply["error"]["message"]


def retire(site):
    site.configure(RETIRE_ALL)
    site.configure("")
    return site.has_retired()


def answers_before_and_after_rebuild(site):
    first = answers(site)
    site.call("rebuild")
    return [first, answers(site)]


@pytest.mark.parametrize("how", ["once", "from then on", "fatally"])
@pytest.mark.parametrize("operation", [observe, erase, retire])
def test_a_disk_that_fails_at_any_point_leaves_all_or_nothing(directory, rng, operation, how):
    template = directory / "template"
    with FailingSite(directory) as site:
        results(site, history(rng, 4))
        results(site, like_runs(as_user="annabel"))
        site.restart()
        shutil.copytree(site.state, template)
        before = answers(site)
        assert operation(site)
        after = answers(site)

    for point in itertools.count(1):
        shutil.rmtree(site.state)
        shutil.copytree(template, site.state)
        site.config.write_text("")
        with site:
            done = None
            with site.failing(point, how), contextlib.suppress(ConnectionError, TypeError):
                done = operation(site)
            if done is None:
                assert how == "fatally"
            else:
                assert answers_before_and_after_rebuild(site) == [after if done else before] * 2

            # Half the time the same process has to recover. A refusal leaves the disk in doubt.
            if done is None or point % 2:
                site.crash_and_restart()
                assert answers(site) in ([after] if done else [before, after]), point
            assert operation(site) and answers(site) == after, point
        if not site.has_failed:
            break
    assert point > 3, "the failures were not injected"


@pytest.mark.parametrize("how", ["from then on", "fatally"])
def test_an_upgrade_that_fails_at_any_point_loses_nothing(directory, how):
    site = FailingSite(directory)
    events = released_store(directory / "released")
    for point in itertools.count(1, 3):
        shutil.rmtree(site.state, ignore_errors=True)
        site.state.mkdir()
        shutil.copy(directory / "released", site.store)
        with site.failing(point, how), contextlib.suppress(AssertionError, TypeError):
            site.start()
        site.kill()
        profctl("verify", site.state)
        with site:
            assert identities(site) == events and site.call("status")["relay"], point
        if not site.has_failed:
            break
    assert point > 10, "the failures were not injected"


def test_an_import_that_met_a_failure_can_be_completed(site, directory, rng):
    results(site, history(rng, 1500))
    site.ctl("export", directory / "export")
    events = site.call("events", limit=1)["events"]
    with FailingSite(directory) as target:
        with target.failing(1, "once"):
            assert target.refusal("events.apply", **events[0])["code"] == NOT_STORED
        with target.failing(20, "once"):
            target.ctl("import", directory / "export", status=1)
        target.ctl("import", directory / "export")
        assert answers(target) == answers(site)


def overwrite(path, offset, content):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(content)


DAMAGE = {
    "header": lambda site: overwrite(site.store, 0, b"x" * 100),
    "page": lambda site: overwrite(site.store, 5 * 4096, bytes(4096)),
    "cut": lambda site: os.truncate(site.store, 5 * 4096),
    "backup": lambda site: site.alter_store(
        "PRAGMA journal_mode = DELETE; UPDATE events SET kind = 'x' WHERE kind = 'node.remove'"
    ),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_store_is_refused_untouched_in_spite_of_a_snapshot(directory, rng, damage):
    with Site(directory) as site:
        results(site, history(rng, 200))
    DAMAGE[damage](site)
    before = site.store.read_bytes()
    assert str(site.store) in site.refused_start()
    assert site.store.read_bytes() == before
