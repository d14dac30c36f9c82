"""Damage to a store is noticed and named, no evidence is touched, and the sound events go on."""

import contextlib
import json
import os
import shutil
import sqlite3
import subprocess

import pytest
import store_format
from harness import CLIENT_BUILD, DATA, PATIENCE_S, profctl, request, wait_until
from operating import RETIRE_ALL, Site, answers, history, like_runs, results

PAGE = 4096
RELEASED = [DATA / "stores" / f"format-{number}.sql" for number in (1, 2)]
CHANGE_A_DIGIT = "UPDATE events SET body = replace(body, ':1001,', ':9001,') WHERE position = 2"


def runs(count, first=0):
    return [
        request("observe", {"task": "t", "id": f"run{n}", "duration_s": 1000 + n, "size": 1})
        for n in range(first, first + count)
    ]


def one_by_one(site, writes):
    for write in writes:
        results(site, [write])


def stopped_with(directory, writes):
    with Site(directory / "site") as site:
        results(site, writes)
    return site


def verify(path, *options, status=1):
    return json.loads(profctl("verify", path, "--json", *options, status=status).stdout)


def named(report):
    return [(found["kind"], found["first"], found["last"]) for found in report["damage"]]


def evidence(site):
    """SQLite rebuilds its index of the write-ahead log at each start, and makes an empty log."""
    files = site.files().items()
    return {name: content for name, content in files if content and not name.endswith("-shm")}


def refused_untouched(site):
    """What the daemon logs, and what `profctl verify` finds."""
    before = site.files()
    report = verify(site.state)
    assert site.files() == before

    before = evidence(site)
    log = site.refused_start()
    assert evidence(site) == before and "profctl verify" in log
    return log, report


def restore(site, file):
    """The procedure in the manual."""
    old = site.state.with_name("old")
    old.mkdir()
    for path in site.state.glob("[!.]*"):
        path.rename(old / path.name)
    shutil.copy(file, site.store)
    return site


def salvaged(site):
    out = site.state.with_name("salvaged.db")
    before = site.files()
    count = verify(site.state, "--salvage", out, status=0)["salvaged_events"]
    assert site.files() == before and out.stat().st_mode & 0o777 == 0o600
    assert verify(out, status=0)["sound_events"] == count
    return restore(site, out)


def overwrite(path, offset, content):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(content)


def flip(path, bit):
    overwrite(path, bit // 8, bytes([path.read_bytes()[bit // 8] ^ 1 << bit % 8]))


def rows(path):
    with contextlib.closing(sqlite3.connect(f"file:{path}?immutable=1", uri=True)) as database:
        return [database.execute(f"SELECT * FROM {t}").fetchall() for t in ("events", "meta")]


def test_the_checksums_are_those_that_the_manual_defines(directory, rng):
    site = stopped_with(directory, history(rng, 30))
    before = rows(site.store)
    site.forge_store("")
    assert rows(site.store) == before and verify(site.state, status=0)["findings"] == 0
    example = 1, 0, 1, 1.5, 1, "a", "ann", "observe", '{"task":"t"}'
    assert store_format.checksum(*example) == 0x2D995C3FCA9E5E3F


@pytest.mark.parametrize("has_snapshot", [False, True])
def test_a_changed_digit_is_named(directory, has_snapshot):
    site = stopped_with(directory, runs(300))
    if not has_snapshot:
        (site.state / "snapshot").unlink()
    content = site.store.read_bytes()
    site.store.write_bytes(content.replace(b":1001,", b":9001,").replace(b":1200,", b":1201,"))

    log, report = refused_untouched(site)
    assert "event 2 (observe, task t, id run1)" in log and "id run200" in log
    assert [(found["first"], found["task"], found["id"]) for found in report["damage"]] == [
        (2, "t", "run1"),
        (201, "t", "run200"),
    ]
    assert "298 sound events" in profctl("verify", site.store, status=1).stdout


COLUMNS = "origin, seq, at, user, trusted, kind, body, step, sum"
CHANGES = "origin = 'x'", "seq = 99", "at = at + 1e-6", "user = 'x'", "trusted = 0", "trusted = 2"
CHANGES += "kind = 'void'", "body = '{}'", "body = CAST(body AS BLOB)", "step = 2", "sum = 0"
FILE = [("file", None, None)]
EDITS = {
    **{f"UPDATE events SET {change} WHERE position = 5": [("changed", 5, 5)] for change in CHANGES},
    "DELETE FROM events WHERE position = 1": [("missing", None, 1)],
    "DELETE FROM events WHERE position IN (4, 5, 9)": [("missing", 4, 5), ("missing", 9, 9)],
    "DELETE FROM events WHERE position > 17": [("missing", 18, 20)],
    "DELETE FROM events": [("missing", None, 20)],
    f"INSERT INTO events SELECT 21, {COLUMNS} FROM events WHERE position = 5": [
        ("changed", 21, 21)
    ],
    "UPDATE events SET position = -position WHERE position IN (5, 6);"
    "UPDATE events SET position = 11 + position WHERE position < 0": [
        ("changed", 5, 5),
        ("changed", 6, 6),
    ],
    "UPDATE meta SET value = 'x' WHERE key = 'origin'": FILE,
    "INSERT INTO meta VALUES ('has_relay', 1)": FILE,
    "DELETE FROM meta": FILE,
    "UPDATE head SET last = 19": FILE,
    "DELETE FROM head": FILE * 2,
    "DROP TABLE head": FILE * 2,
    "PRAGMA user_version = 2": [("lost", None, None)],
}


@pytest.mark.parametrize("edit", EDITS)
def test_any_edit_is_named(directory, edit):
    site = stopped_with(directory, runs(20))
    site.alter_store(edit)
    assert named(refused_untouched(site)[1]) == EDITS[edit]


def test_a_backup_that_claims_an_older_format_gets_no_new_checksums(site, directory):
    results(site, runs(5))
    site.ctl("backup", directory / "backup")
    copy = Site(directory / "copy")
    copy.state.mkdir()
    shutil.copy(directory / "backup", copy.store)
    copy.alter_store(f"PRAGMA user_version = 1; {CHANGE_A_DIGIT}")
    assert "not those of format 1" in refused_untouched(copy)[0]


def test_an_earlier_version_of_an_event_is_noticed(directory):
    with Site(directory / "site") as site:
        site.call("observe", task="t", user="annabel", duration_s=1)
        site.ctl("backup", directory / "backup")
        site.call("user.erase", user="annabel")
    site.alter_store(
        f"ATTACH '{directory}/backup' AS b; REPLACE INTO events SELECT * FROM b.events"
    )
    assert "do not add up" in refused_untouched(site)[0]


def starts(site):
    def outcome():
        with contextlib.suppress(FileNotFoundError, ConnectionError):
            return site.reply("status", {}) and "serves"
        return site.process.poll() is not None and "refuses"

    site.process = subprocess.Popen(site.command, stderr=subprocess.DEVNULL)
    serves = wait_until(outcome) == "serves"
    assert serves or site.process.wait(PATIENCE_S) == 1
    return serves


def test_each_of_200_flipped_bits_is_noticed_or_changes_no_event(directory, rng):
    with Site(directory / "site") as site:
        results(site, history(rng, 150))
        events = site.events()
    files, original, noticed = site.files(), rows(site.store), 0

    for _ in range(int(os.environ.get("PROFD_TEST_FLIPS", 200))):
        for path in site.state.iterdir():
            path.unlink()
        for name, content in files.items():
            (site.state / name).write_bytes(content)
        flip(site.store, bit := rng.randrange(8 * len(files["events.db"])))

        out = directory / "out"
        out.unlink(missing_ok=True)
        command = [CLIENT_BUILD / "client" / "profctl", "verify", site.state]
        done = subprocess.run([*command, "--json", "--salvage", out], capture_output=True)
        assert done.returncode in (0, 1), (bit, done.stderr)
        is_found = done.returncode == 1 or json.loads(done.stdout)["findings"] > 0
        if done.returncode == 0:
            assert {row[:8] for row in rows(out)[0]} <= {row[:8] for row in original[0]}, bit

        if starts(site):
            assert site.events() == events, bit
            site.kill()
        else:
            assert is_found, bit
        noticed += is_found
    print(f"{noticed} were noticed")
    assert noticed > 100


def test_rewrites_leave_a_sound_store(site, directory, rng):
    results(site, history(rng, 200) + like_runs())
    site.call("task.forget", task="t1")
    for rewrite in (
        lambda: site.call("rebuild"),
        lambda: site.call("user.erase", user="annabel"),
        site.retire_all,
        lambda: site.call("relay.report", connected=True, published_seq=0, position={"n": 1}),
        lambda: site.call("user.erase", user="bob"),
        site.crash_and_restart,
    ):
        rewrite()
        report = site.json("verify")
        assert (report["damage"], report["sound_events"]) == ([], site.call("status")["events"])
    site.ctl("backup", directory / "backup")
    assert "is sound" in profctl("verify", directory / "backup").stdout


@pytest.mark.parametrize("edit", [CHANGE_A_DIGIT, "DELETE FROM events WHERE position = 2"])
def test_nothing_mends_damage_or_passes_it_on(site, directory, edit):
    results(site, runs(5) + like_runs(user="annabel"))
    site.call("task.forget", task="t")
    before = answers(site)
    assert not site.call("status")["store_damaged"]
    site.alter_store(edit)

    backup = directory / "backup"
    for command in ["rebuild"], ["user", "erase", "annabel"], ["export"], ["backup", backup]:
        done = site.ctl(*command, status=1)
        assert "event 2 " in done.stderr and "9001" not in done.stdout
    if edit == CHANGE_A_DIGIT:
        assert "event 2 " in site.refusal("events", own=True)["message"]
    site.configure(RETIRE_ALL)

    assert [found["first"] for found in site.json("verify", status=1)["damage"]] == [2]
    assert "damaged" in site.ctl("status").stdout
    assert "profd_store_damaged 1" in site.ctl("metrics").stdout
    assert site.log.read_text().count("will not start") == 1
    assert answers(site) == before and not backup.exists()


def test_a_running_daemon_checks_the_disk_and_not_its_cache(site):
    results(site, runs(5))
    site.restart()
    assert "is sound, with 5 events" in site.ctl("verify").stdout
    overwrite(site.store, site.store.read_bytes().index(b":1001,"), b":9")
    assert "id run1" in site.ctl("verify", status=1).stdout
    assert "stop it" in profctl("verify", site.state, status=1).stderr


def test_a_database_that_was_deleted_under_the_daemon_can_still_be_backed_up(site, directory):
    results(site, runs(5))
    site.store.unlink()
    assert "take a backup" in site.ctl("verify", status=1).stdout
    site.ctl("backup", directory / "backup")
    assert verify(directory / "backup", status=0)["sound_events"] == 5


def test_the_lost_events_come_back_to_a_salvage_from_an_export(directory):
    with Site(directory / "site") as site:
        results(site, runs(50))
        site.ctl("export", directory / "export")
    site.alter_store(f"{CHANGE_A_DIGIT}; DELETE FROM events WHERE position > 47")
    with salvaged(site):
        assert site.call("status")["runs"] == 46
        results(site, runs(10, first=100))
        assert site.json("import", directory / "export")["imported"] == 4
        assert site.call("status")["runs"] == 60


BREAKS = {
    "header": (lambda store: overwrite(store, 0, b"x" * 100), 1),
    "first leaf": (lambda store: overwrite(store, page_of(store, "run0"), bytes(PAGE)), 0.98),
    "leaves": (
        lambda store: [
            overwrite(store, page_of(store, id), b"\xff" * PAGE * 3) for id in ("run500", "run900")
        ],
        0.89,
    ),
    "cut": (lambda store: os.truncate(store, page_of(store, "run1500")), 0.7),
}


def page_of(store, id):
    return store.read_bytes().rindex(f'"{id}"'.encode()) // PAGE * PAGE


@pytest.mark.parametrize("how", BREAKS)
def test_a_salvage_reads_past_broken_pages(directory, how):
    site = stopped_with(directory, runs(2000))
    do_damage, least_share = BREAKS[how]
    do_damage(site.store)
    report = refused_untouched(site)[1]
    missing = [(first or 1, last) for kind, first, last in named(report) if kind == "missing"]
    with salvaged(site):
        kept = site.call("status")["runs"]
    assert least_share * 2000 <= kept == 2000 - sum(last + 1 - first for first, last in missing)


def test_a_salvage_finds_the_events_below_a_broken_root(directory):
    site = stopped_with(directory, runs(2000))
    with contextlib.closing(sqlite3.connect(site.store)) as database:
        [(root,)] = database.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'events'")
    overwrite(site.store, (root - 1) * PAGE, bytes(PAGE))
    assert refused_untouched(site)[1]["sound_events"] == 0
    with salvaged(site):
        assert site.call("status")["runs"] == 2000


def killed_with_300_runs(directory):
    site = Site(directory / "site").start()
    one_by_one(site, runs(300))
    site.kill()
    return site, site.state / "events.db-wal"


def test_a_flipped_bit_in_the_wal_is_reported_and_costs_next_to_nothing(directory, rng):
    site, wal = killed_with_300_runs(directory)
    assert verify(site.state, status=0)["sound_events"] == 300
    for bit in 0, 8 * 17, *(rng.randrange(8 * wal.stat().st_size // 2) for _ in range(10)):
        flip(wal, bit)
        log, report = refused_untouched(site)
        assert "acknowledged events are lost" in log and "had 300" in log
        assert named(report)[0][0] == "lost" and report["sound_events"] >= 270, bit
        flip(wal, bit)

    flip(wal, 8 * (wal.stat().st_size // 10))
    with salvaged(site):
        assert site.call("status")["runs"] >= 299


LOSSES = {
    "no wal": lambda site: (site.state / "events.db-wal").unlink(),
    "half a wal": lambda site: os.truncate(site.state / "events.db-wal", 100 * PAGE),
    "no database": lambda site: site.store.unlink(),
    "an empty database": lambda site: os.truncate(site.store, 0),
    "only the mark": lambda site: [(site.state / f"events.db{e}").unlink() for e in ("", "-wal")],
    "only the wal": lambda site: [(site.state / f"events.db{e}").unlink() for e in ("", "-mark")],
}


@pytest.mark.parametrize("loss", LOSSES)
def test_a_loss_after_a_crash_is_reported(directory, loss):
    site, _ = killed_with_300_runs(directory)
    LOSSES[loss](site)
    log, report = refused_untouched(site)
    assert "acknowledged events are lost" in log and named(report)[0][0] == "lost"


def test_a_snapshot_alone_is_reported_and_an_emptied_directory_is_not(directory):
    site = stopped_with(directory, runs(5))
    for path in site.state.glob("events.db*"):
        path.unlink()
    assert "beside a snapshot" in refused_untouched(site)[0]
    assert list(site.files()) == ["snapshot"]

    (site.state / "snapshot").unlink()
    assert "holds no store" in profctl("verify", site.state, status=1).stderr
    with site:
        assert site.call("status")["runs"] == 0


@pytest.mark.parametrize("replacement", ["older", "foreign"])
def test_a_replaced_database_is_reported_and_a_restored_one_is_not(
    directory, other_site, replacement
):
    one_by_one(other_site, runs(5))
    other_site.ctl("backup", directory / "foreign")
    with Site(directory / "site") as site:
        results(site, runs(5))
        site.ctl("backup", directory / "older")
        results(site, runs(1, first=5))
    shutil.copy(directory / replacement, site.store)
    assert "acknowledged events are lost" in refused_untouched(site)[0]
    with restore(site, directory / replacement):
        assert site.call("status")["runs"] == 5


def test_what_a_power_cut_leaves_of_the_mark_raises_no_alarm(site):
    mark = site.state / "events.db-mark"
    results(site, runs(1))
    behind = mark.read_bytes()
    results(site, runs(1, first=1))
    torn = mark.read_bytes()[:20] + behind[20:]
    for content in behind, torn, b"", bytes(len(behind)):
        site.kill()
        mark.write_bytes(content)
        assert site.start().call("status")["runs"] == 2


def test_a_commit_syncs_once(plain_daemon, directory):
    plain_daemon.call("observe", task="t", duration_s=1)
    calls = directory / "calls"
    command = ["strace", "-fo", calls, "-e", "fsync,fdatasync", f"-p{plain_daemon.process.pid}"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as tracer:
        if b"attached" not in tracer.stderr.readline():
            pytest.skip("strace may not attach here")
        one_by_one(plain_daemon, runs(10))
        tracer.terminate()
    assert calls.read_text().count("sync(") == 10


@pytest.mark.parametrize("dump", RELEASED, ids=lambda path: path.stem)
def test_a_released_store_is_checked_salvaged_and_upgraded(directory, dump):
    site = Site(directory / "site")
    site.state.mkdir()
    site.alter_store(dump.read_text())
    assert "no checksums" in profctl("verify", site.state).stdout
    count = len(rows(site.store)[0])

    site.alter_store("UPDATE events SET body = '{\"task\":\"cut' WHERE position = 9")
    before = site.store.read_bytes()
    assert "event 9" in site.refused_start() and site.store.read_bytes() == before
    assert named(verify(site.state)) == [("changed", 9, 9)]
    with salvaged(site):
        status = site.call("status")
        assert (status["events"], status["store_format"]) == (count - 1, 3)
        assert bool(status["relay"]) == (dump.stem == "format-2")


def test_verify_refuses_what_it_cannot_do(directory):
    site = stopped_with(directory, runs(1))
    before = site.files()
    assert "exists" in profctl("verify", site.state, "--salvage", site.store, status=1).stderr
    assert "needs the path" in profctl("verify", "--salvage", directory / "out", status=2).stderr
    assert "No such file" in profctl("verify", directory / "none", status=1).stderr
    (directory / "text").write_text("no store\n" * 1000)
    done = profctl("verify", directory / "text", "--salvage", directory / "out", status=1)
    assert "not a database" in done.stdout and not list(directory.glob("out*"))
    assert site.files() == before
