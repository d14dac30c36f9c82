"""The hook, sync and check, against one real Slurm cluster."""

import contextlib
import json
import os
import signal
import time

import pytest
from cluster import PATIENT, USER, obstacle, running_cluster
from harness import wait_until
from hook import annotation, name_cases, stand_in, teach

pytestmark = pytest.mark.skipif(bool(obstacle()), reason=str(obstacle()))


@pytest.fixture(scope="module")
def shared_cluster():
    with running_cluster("PartitionName=soft Nodes=small OverTimeLimit=60") as cluster:
        cluster.sync()
        teach(cluster.daemon, f"{USER}/known", node="small")
        yield cluster


@pytest.fixture
def cluster(shared_cluster):
    shared_cluster.configure(**PATIENT)
    return shared_cluster


def held(cluster, *options):
    return cluster.sbatch("--hold", "--job-name=known", "--time=60", *options)[0]


def is_annotated(cluster, job):
    return "profd:" in cluster.job(job, "admin_comment")


def findings(cluster, status):
    result = json.loads(cluster.ctl("slurm", "check", "--json", status=status).stdout)
    assert result["passed"] == (status == 0)
    return "\n".join("{verdict} {subject}: {message}".format(**f) for f in result["findings"])


@contextlib.contextmanager
def site_script(cluster, text):
    def load(text):
        # slurmctld reloads a script that is newer by a whole second.
        newer = script.stat().st_mtime + 60
        script.write_text(text)
        os.utime(script, (newer, newer))

    script = cluster.home / "job_submit.lua"
    original = script.read_text()
    load(text(original))
    try:
        yield
    finally:
        load(original)


def test_jobs_run_sync_learns_them_and_the_next_is_annotated(cluster):
    task, options = f"{USER}/align", ["--job-name=align", "--time=600", "--mem=200"]
    for _ in range(5):
        assert cluster.sbatch(*options, script="sleep 2")[1] == ""
    cluster.learn(task, 5)

    job, told = cluster.sbatch(*options, script="sleep 2")
    word = annotation(cluster.job(job, "admin_comment"))
    assert 2 <= word["time"] <= word["bound"] <= word["req"] == 36000
    assert told.count("\n") == 1 and "time request is far more than it needs" in told
    assert cluster.job(job, "TimeLimit") == "10:00:00"

    *_, run = cluster.learn(task, 6)
    assert (run["issued_bound_s"], run["requested_s"]) == (word["bound"], 36000)


def test_the_hook_and_sync_give_the_same_names(cluster):
    template = "{user}/{account}/{partition}/{stem}/{comment}/{name}"
    labels = {(job["name"], job["comment"]) for _, job, _ in name_cases()}
    with stand_in(cluster.home / "stand-in") as server:
        cluster.configure(**PATIENT, template=template, socket=server.server_address)
        for name, comment in sorted(labels):
            options = ["--account=Lab", f"--job-name={name}", f"--comment={comment}"]
            cluster.sbatch(*options, script="sleep 1")

    asked = sorted(question["task"] for question in server.questions)
    assert asked == sorted(run["task"] for run in cluster.learn(f"{USER}/lab/", len(labels)))


def test_the_hook_and_sync_give_the_same_folders(cluster):
    folders = ["plain", "a|b c ", "a\n\nJobID", "'\"\\", "café", os.fsdecode(b"caf\xe9")]
    with stand_in(cluster.home / "folders") as server:
        cluster.configure(**PATIENT, socket=server.server_address)
        for i, folder in enumerate(folders):
            (cluster.home / "work" / folder).mkdir()
            cluster.sbatch(f"--job-name=in{i}", f"--chdir={folder}", "--output=/dev/null")

    runs = cluster.learn(f"{USER}/in", len(folders))
    asked = {question["task"]: question["work_dir"] for question in server.questions}
    assert asked == {run["task"]: run["work_dir"] for run in runs}
    assert asked[f"{USER}/in1"] == f"{cluster.home}/work/a|b c "


def test_the_hook_the_wrapper_and_sync_agree_on_a_default_account():
    with running_cluster() as cluster, stand_in(cluster.home / "stand-in") as server:
        cluster.configure(**PATIENT, socket=server.server_address)
        cluster.run("sacctmgr", "-i", "add", "account", "lab")
        cluster.run("sacctmgr", "-i", "add", "user", USER, "account=lab")
        wait_until(lambda: USER in cluster.run("scontrol", "show", "assoc", "flags=users").stdout)
        began = int(time.time())
        for name, move in ("stays", "true"), ("moves", "cd /"):
            wrapped = f"{cluster.users_profctl} run --task {name} -- true"
            cluster.sbatch(f"--job-name={name}", script=f"export TMPDIR=$PWD; {move}; {wrapped}")
        listed = cluster.learn(f"{USER}/", 2)

        def seen(records):
            return sorted((run["task"], run["account"], run.get("work_dir")) for run in records)

        bodies = [event["body"] for event in cluster.daemon.call("events")["events"]]
        wrappers = [body for body in bodies if body.get("recorded_by") == "wrapper"]
        moves, stays = seen(listed)
        assert stays == (f"{USER}/stays", "lab", f"{cluster.home}/work")
        assert seen(server.questions) == [moves, stays]
        assert seen(wrappers) == [(f"{USER}/moves", "lab", None), stays]
        assert all(began <= run["submitted_at"] <= run["ended_at"] for run in listed)


@pytest.mark.parametrize("state", ["hung", "stopped"])
def test_sbatch_succeeds_without_the_daemon(cluster, state):
    daemon = cluster.daemon
    cluster.configure(pause_s=0)
    daemon.process.send_signal(signal.SIGSTOP) if state == "hung" else daemon.stop()
    try:
        assert not is_annotated(cluster, held(cluster))
    finally:
        daemon.process.send_signal(signal.SIGCONT) if state == "hung" else daemon.start()
    assert ("no answer within 20 ms" if state == "hung" else "No such file") in cluster.log()

    cluster.configure(timeout_ms=5000, pause_s=86400)
    assert not is_annotated(cluster, held(cluster))
    cluster.configure(**PATIENT)
    assert is_annotated(cluster, held(cluster))


def time_min(cluster, job):
    return cluster.run("scontrol", "show", "job", job).stdout.split("TimeMin=")[1].split()[0]


def test_it_acts_only_when_asked_and_where_the_job_cannot_be_killed(cluster):
    assert time_min(cluster, held(cluster, "--partition=soft")) == "N/A"
    cluster.configure(**PATIENT, act="yes")
    assert time_min(cluster, held(cluster, "--partition=soft")) == "00:02:00"
    assert time_min(cluster, held(cluster, "--partition=soft", "--time=61")) == "N/A"
    assert time_min(cluster, held(cluster, "--partition=soft,main")) == "N/A"
    assert "not acting: in partition main a wrong prediction would kill" in cluster.log()


def test_it_does_not_act_before_maintenance(cluster):
    cluster.configure(**PATIENT, act="yes")
    window = ["StartTime=now+2days", "Duration=60", "Nodes=ALL", "Users=root", "Flags=MAINT"]
    cluster.run("scontrol", "create", "reservation", "Reservation=upgrade", *window)
    job = held(cluster, "--partition=soft")
    assert time_min(cluster, job) == "N/A" and "the maintenance upgrade" in cluster.log()

    # Slurm shows scripts no change of reservations made in the second in which it last showed them.
    second = int(time.time())
    wait_until(lambda: time.time() > second + 1.1)
    cluster.run("scontrol", "delete", "Reservation=upgrade")
    assert time_min(cluster, held(cluster, "--partition=soft")) == "00:02:00"


def test_a_soft_limit_counts_on_the_releases_that_have_it():
    with running_cluster("SchedulerParameters=time_min_as_soft_limit") as cluster:
        cluster.configure(**PATIENT, act="yes")
        cluster.sync()
        teach(cluster.daemon, f"{USER}/known", node="small")
        release = cluster.run("sinfo", "--version").stdout.split()[1]
        assert time_min(cluster, held(cluster)) == ("00:02:00" if release >= "23.11" else "N/A")


@pytest.mark.parametrize(
    "change, left", [("Partition=main", "N/A"), ("TimeLimit=600", "N/A"), ("Nice=1", "00:02:00")]
)
def test_a_change_that_could_make_it_unsafe_undoes_the_acting(cluster, change, left):
    cluster.configure(**PATIENT, act="yes")
    job = held(cluster, "--partition=soft")
    update = ["scontrol", "update", f"JobId={job}", change]
    # Newer releases refuse to change a job until slurmdbd has stored it.
    wait_until(lambda: cluster.run(*update, status=None).returncode == 0)
    assert time_min(cluster, job) == left


def test_check_passes_a_sound_site(cluster):
    cluster.configure(act="yes")
    # With the usual deadline, which a busy machine can miss.
    done = wait_until(
        lambda: (done := cluster.ctl("slurm", "check", status=None)).returncode == 0 and done
    )
    assert "in partition soft it acts on requests of up to 60 min" in done.stdout
    assert "in partition main it refuses to act" in done.stdout


def test_check_sees_that_slurms_user_cannot_open_the_socket(cluster):
    mode = cluster.daemon.socket.stat().st_mode
    cluster.daemon.socket.chmod(0o600)
    found = findings(cluster, 1)
    cluster.daemon.socket.chmod(mode)
    assert "ok daemon" in found and "missing hook: as Slurm's user" in found
    assert "permission denied" in found.lower()


def test_check_sees_a_limit_that_was_lowered_behind_the_hooks_back(cluster):
    cluster.configure(**PATIENT, act="yes")
    cluster.run("scontrol", "update", "PartitionName=soft", "OverTimeLimit=5")
    found = findings(cluster, 1)
    cluster.run("scontrol", "update", "PartitionName=soft", "OverTimeLimit=60")
    assert "unsafe acting: in partition soft the OverTimeLimit in force is 5 min" in found


def test_jobs_pass_and_check_complains_once_profd_is_removed(cluster):
    with site_script(cluster, lambda text: text.replace("/hook.lua", "/removed.lua")):
        assert not is_annotated(cluster, held(cluster))
        assert "missing hook: job_submit.lua did not call it" in findings(cluster, 1)
