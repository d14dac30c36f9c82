"""Runs that the daemon could not take when they ended."""

import json
import os
import pwd
import shutil
import signal
import socket
import subprocess

import pytest
from harness import PATIENCE_S, ROOT, profctl, wait_until
from users import NOBODY, needs_root
from wrapping import PROFCTL


def spool_runs(wrapper, count, *options):
    wrapper.daemon.stop()
    for _ in range(count):
        done = wrapper.run(*options, "echo", "ran")
        assert (done.stdout, done.stderr) == ("ran\n", "")
    wrapper.daemon.start()
    assert len(wrapper.spooled()) == count
    return wrapper.spooled()


def test_the_next_run_delivers_what_was_spooled(wrapper):
    spool_runs(wrapper, 2)
    wrapper.run("true")
    assert wrapper.runs() == 3 and wrapper.spooled() == []


def test_a_file_that_is_delivered_twice_is_one_run(wrapper):
    (file,) = spool_runs(wrapper, 1)
    shutil.copy(file, file.with_suffix(".again.run"))
    assert profctl("deliver", env=wrapper.env).stdout == "Delivered 2 runs.\n"
    assert wrapper.runs() == 1 and wrapper.spooled() == []


def test_a_damaged_file_is_set_aside_and_the_others_are_delivered(wrapper):
    damaged, _ = spool_runs(wrapper, 2)
    damaged.write_text('{"format":1,"run":{')
    assert ".refused" in profctl("deliver", env=wrapper.env, status=1).stderr
    assert wrapper.runs() == 1 and wrapper.spooled() == []


def test_a_run_that_an_older_daemon_refuses_waits_for_the_upgrade(wrapper):
    files = spool_runs(wrapper, 1)
    wrapper.daemon.stop()
    with socket.socket(socket.AF_UNIX) as older:
        older.bind(str(wrapper.daemon.socket))
        older.listen()
        older.settimeout(PATIENCE_S)
        with subprocess.Popen([PROFCTL, "deliver"], env=wrapper.env) as delivery:
            with older.accept()[0] as connection, connection.makefile("rw") as lines:
                id = json.loads(lines.readline())["id"]
                error = dict(code=-32602, message="unknown field")
                print(json.dumps(dict(jsonrpc="2.0", id=id, error=error)), file=lines)
    wrapper.daemon.start()

    assert delivery.returncode == 1 and wrapper.spooled() == files
    assert profctl("deliver", env=wrapper.env).stdout == "Delivered 1 run.\n"


@needs_root
@pytest.mark.skipif(not shutil.which("systemd-tmpfiles"), reason="needs systemd-tmpfiles")
def test_cleaning_the_sites_spool_takes_old_traces_and_no_run(directory):
    spool = directory / "spool"
    rules = (ROOT / "systemd/profd-tmpfiles.conf").read_text()
    rules = rules.replace("/var/spool/profd", str(spool)).replace("30d", "0")
    (spool / "1000/trace-x").mkdir(parents=True)
    for name in "a.run", "1000/b.run", "1000/trace-x/clog2_0":
        (spool / name).touch()

    subprocess.run(["systemd-tmpfiles", "--clean", "-"], input=rules, text=True, check=True)
    assert {path.name for path in spool.rglob("*") if path.is_file()} == {"a.run", "b.run"}


def test_a_run_is_not_delivered_to_another_daemon(wrapper):
    wrapper.run("--socket", wrapper.directory / "elsewhere", "true")
    wrapper.run("true")
    assert wrapper.runs() == 1 and len(wrapper.spooled()) == 1


def test_a_hung_daemon_delays_neither_the_command_nor_its_signals(wrapper):
    wrapper.daemon.process.send_signal(signal.SIGSTOP)
    try:
        script = "trap 'echo stopping; kill $!' TERM; sleep 600 & echo ran; wait"
        with wrapper.started("--timeout", "1d", "sh", "-c", script) as job:
            assert job.stdout.readline() == "ran\n"
            job.terminate()
            assert job.stdout.readline() == "stopping\n"
            job.kill()
        wrapper.run("--timeout", "50ms", "true")
    finally:
        wrapper.daemon.process.send_signal(signal.SIGCONT)
    assert len(wrapper.spooled()) == 1


def test_a_spool_that_cannot_be_written_does_not_fail_the_command(wrapper):
    absent = ["--socket", wrapper.directory / "absent"]
    assert "lost" in wrapper.run(*absent, "--spool", wrapper.daemon.log, "true").stderr


def test_follow_delivers_past_a_damaged_file(wrapper):
    spool_runs(wrapper, 2)
    (wrapper.spool / "damaged.run").write_text("[]")
    with wrapper.followed():
        wait_until(lambda: [file.name for file in wrapper.spooled()] == ["damaged.run"])
    assert wrapper.runs() == 2


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_another_users_file_is_left_to_follow_which_gives_it_that_users_rights(wrapper):
    (file,) = spool_runs(wrapper, 1, "--user", "root")
    os.chown(file, pwd.getpwnam("nobody").pw_uid, -1)
    assert profctl("deliver", env=wrapper.env).stdout == "Delivered 0 runs.\n"
    with wrapper.followed():
        wait_until(wrapper.runs)
    assert [task["task"] for task in wrapper.daemon.call("task.list")["tasks"]] == ["nobody/t"]


@needs_root
def test_a_run_that_is_not_allowed_holds_up_no_other(wrapper):
    first, second = sorted(spool_runs(wrapper, 2))
    first.write_text(json.dumps({"format": 1, "run": dict(task="ann/t", id="a", duration_s=1)}))
    for path in wrapper.directory, wrapper.spool, first, second:
        os.chown(path, NOBODY, -1)
    program = shutil.copy(PROFCTL, wrapper.directory)

    def as_nobody(*words):
        options = dict(env=wrapper.env, user=NOBODY, capture_output=True, text=True)
        return subprocess.run([program, *words], **options)

    # A file's name begins with a hash of its user.
    assert "spooled" in as_nobody(*wrapper.arguments(["--user", "ann", "true"])).stderr
    (own,) = set(wrapper.spooled()) - {first, second}
    prefix = own.name.split("-")[0]
    own.unlink()
    first = first.rename(wrapper.spool / f"{prefix}-1.run")
    second.rename(wrapper.spool / f"{prefix}-2.run")

    done = as_nobody("deliver")
    assert (done.returncode, done.stdout) == (1, "Delivered 1 run.\n") and first.name in done.stderr
    assert as_nobody(*wrapper.arguments(["true"])).stderr == ""
    assert wrapper.runs() == 2 and wrapper.spooled() == [first]
