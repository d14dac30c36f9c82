"""Backups, exports, and what they restore."""

import json
import os
import resource
import shutil
import signal
import subprocess
import threading

import pytest
from harness import CLIENT_BUILD, profctl, request, wait_until
from operating import MANY, Site, answers, history, like_runs, results

PROFCTL = CLIENT_BUILD / "client" / "profctl"


def restored(directory, backup):
    site = Site(directory / "restored")
    site.state.mkdir()
    shutil.copy(backup, site.store)
    return site


def many_tasks(count):
    return [request("observe", {"task": f"x{n}", "duration_s": n + 1}) for n in range(count)]


def load(site, lines, **options):
    return site.ctl("import", "-", input="".join(lines).encode(), **options)


def export_lines(site):
    return site.ctl("export").stdout.splitlines(keepends=True)


def test_a_backup_restores_the_same_answers(site, directory, rng):
    results(site, history(rng, 600))
    backup = directory / "backup"
    assert site.json("backup", backup, umask=0)["bytes"] == backup.stat().st_size > 1 << 17
    assert backup.stat().st_mode & 0o777 == 0o600
    with restored(directory, backup) as copy:
        assert answers(copy) == answers(site)
        assert not copy.call("observe", task="t0", duration_s=1)["duplicate"]


def test_a_backup_under_writes_has_all_that_came_before_it(site, directory):
    def run(number):
        return request("observe", {"task": "t", "id": str(number), "duration_s": 1})

    def write():
        while not done.is_set():
            stored.extend(results(site, [run(len(stored) + n) for n in range(20)]))

    stored, done = [], threading.Event()
    writer = threading.Thread(target=write)
    writer.start()
    try:
        before = wait_until(lambda: len(stored) >= 200 and len(stored))
        site.ctl("backup", directory / "backup")
    finally:
        done.set()
        writer.join()

    with restored(directory, directory / "backup") as copy:
        count = copy.call("status")["runs"]
        assert before <= count <= len(stored)
        assert all(result["duplicate"] for result in results(copy, list(map(run, range(count)))))


@pytest.mark.parametrize("command", ["backup", "export"])
def test_a_failure_leaves_the_earlier_file_and_no_other(site, directory, rng, command):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    results(site, history(rng, 100))
    (folder := directory / "out").mkdir()
    (file := folder / "file").write_text("earlier")
    assert "cannot write" in site.ctl(command, file, status=1, preexec_fn=limit).stderr
    profctl("--socket", directory / "none", command, file, status=4)

    site.process.send_signal(signal.SIGSTOP)
    client = subprocess.Popen([PROFCTL, "--socket", site.socket, command, file])
    try:
        wait_until(lambda: "socket:" in subprocess.getoutput(f"ls -l /proc/{client.pid}/fd"))
        assert len(os.listdir(folder)) == 2
    finally:
        client.terminate()
        client.wait()
        site.process.send_signal(signal.SIGCONT)
    assert os.listdir(folder) == ["file"] and file.read_text() == "earlier"


def test_links_and_pipes_are_written_through(site, directory):
    (directory / "file").touch()
    (directory / "link").symlink_to("file")
    site.ctl("export", directory / "link")
    assert (directory / "file").read_text() == site.ctl("export", "/dev/stdout").stdout != ""


@pytest.mark.parametrize("retired", [False, True])
def test_an_export_restores_the_same_answers_once(site, other_site, directory, rng, retired):
    results(site, history(rng, 600) + many_tasks(1200))
    if retired:
        site.retire_all()
        assert site.has_retired()
    results(site, history(rng, 50, "later"))

    file = directory / "export"
    events = site.json("export", file)["events"]
    assert events == site.call("status")["events"] and file.stat().st_mode & 0o777 == 0o600
    assert json.loads(file.read_text().split("\n")[0]) == {"format": "profd-export", "version": 3}

    counts = {"imported": events, "duplicates": 0, "skipped": 0, "rejected": 0}
    first = other_site.json("import", file)
    # A summary adds nothing where the kept runs give the same power curve.
    assert first["imported"] + first["duplicates"] == events and (retired or first == counts)
    assert answers(other_site) == answers(site)
    other_site.crash_and_restart()
    for daemon in site, other_site:
        had = daemon.call("status")["events"]
        assert daemon.json("import", file) == {**counts, "imported": 0, "duplicates": events}
        assert daemon.call("status")["events"] == had
    assert answers(other_site) == answers(site)


def test_retired_events_are_known_as_the_originals_are(site, other_site, directory, rng):
    results(site, history(rng, 30) + like_runs())
    load(other_site, export_lines(site))
    other_site.retire_all()
    lines = export_lines(other_site)
    assert "Imported 0" in load(site, lines).stdout
    with Site(directory / "third") as third:
        load(third, lines)
        assert "Imported 0" in load(third, lines).stdout
        assert "Imported 0" in load(third, export_lines(site)).stdout
        assert third.has_retired() and answers(third) == answers(other_site)


def test_a_compacted_export_adds_to_what_a_daemon_knows(site, other_site):
    results(site, like_runs())
    site.retire_all()
    other_site.call("observe", task="t", id="mine", duration_s=1)
    load(other_site, export_lines(site))
    assert other_site.has_retired() and other_site.call("status")["runs"] == MANY + 1
    assert all(result["duplicate"] for result in results(other_site, like_runs()))


@pytest.mark.parametrize(
    "damage, complaint",
    [
        (lambda lines: lines[:-1], "cut short"),
        (lambda lines: lines[:20] + [lines[20][:30]], "line 21: it is damaged or cut short"),
        (lambda lines: lines[:20] + lines[21:], "line 21: it has been altered, or a line"),
        (lambda lines: lines[:-2] + lines[-1:], "events are missing"),
        (lambda lines: [line.replace('"t1"', '"t9"') for line in lines], "altered"),
        (lambda lines: lines + lines, "follows the export's end"),
        (lambda lines: [lines[0].replace("3", "99")] + lines[1:], "newer release"),
    ],
)
def test_a_damaged_export_is_noticed_and_the_whole_one_mends_it(
    site, other_site, rng, damage, complaint
):
    results(site, history(rng, 40))
    lines = export_lines(site)
    assert complaint in load(other_site, damage(lines), status=1).stderr
    load(other_site, [line.replace("\n", "\r\n") for line in lines])
    assert answers(other_site) == answers(site)


def test_an_export_fails_if_the_past_changes_under_it(site):
    results(site, many_tasks(2500) + like_runs())
    command = [PROFCTL, "--socket", site.socket, "export"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as client:
        # The first page is more than the pipe holds.
        client.stdout.peek(1)
        site.retire_all()
        output, complaint = client.communicate()
    assert client.returncode == 1 and b"export again" in complaint and b'"end"' not in output


def test_a_backtest_refuses_an_export(site):
    done = profctl("backtest", "-", input=site.ctl("export").stdout.encode(), status=1)
    assert "only 'profctl import'" in done.stderr


def test_an_import_acts_after_what_the_daemon_had_forgotten(site, other_site, directory):
    for task in "kept", "kept", "dropped":
        other_site.call("observe", task=task, node="n", duration_s=1)
    other_site.call("task.forget", task="dropped")
    (directory / "export").write_text(other_site.ctl("export").stdout)

    for task in "kept", "dropped":
        site.call("observe", task=task, node="n", duration_s=1)
        site.call("task.forget", task=task)
    site.call("node.remove", name="n")
    site.ctl("import", directory / "export")
    for _ in range(2):
        assert [(t["task"], t["runs"]) for t in site.call("task.list")["tasks"]] == [("kept", 2)]
        assert site.call("status")["nodes"] == 1
        site.call("rebuild")


def test_its_own_export_does_not_undo_an_erasure(site, directory):
    site.call("observe", task="x", as_user="annabel", duration_s=1)
    site.call("observe", task="t", duration_s=1)
    (directory / "export").write_text(site.ctl("export").stdout)
    site.call("user.erase", user="annabel")
    assert site.json("import", directory / "export")["imported"] == 0
