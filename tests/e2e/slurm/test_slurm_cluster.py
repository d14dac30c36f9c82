"""The hook, sync and check, against one real Slurm cluster."""

import contextlib
import json
import os
import signal
import time

import pytest
from cluster import AS_USER, PATIENT, USER, obstacle, running_cluster
from harness import wait_until
from hook import annotation, name_cases, stand_in, teach

pytestmark = pytest.mark.skipif(bool(obstacle()), reason=str(obstacle()))

SLURM_CONF = [
    "PartitionName=one Nodes=small",
    "PriorityType=priority/multifactor",
    "PriorityWeightAge=7000",
]


@pytest.fixture(scope="module")
def shared_cluster():
    with running_cluster(*SLURM_CONF) as cluster:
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


def site_factor(cluster, *options):
    """Of a job that waits for a node."""
    job = cluster.sbatch("--begin=now+1hour", "--time=1-0", *options)[0]
    shown = cluster.run("scontrol", "show", "job", job).stdout
    assert "TimeMin=N/A" in shown
    factor = int(cluster.job(job, "PriorityLong"))
    cluster.run("scancel", job)
    # With no other weight, the priority is the factor, or Slurm's least of 1.
    return factor if factor > 1 else 0


def test_short_jobs_get_a_head_start_only_when_asked_and_also_without_profd(cluster):
    assert site_factor(cluster, "--job-name=known") == 0
    cluster.configure(**PATIENT, act="yes")
    assert 1800 < site_factor(cluster, "--job-name=known") < 1900
    cluster.configure(**PATIENT, act="yes", socket="/absent")
    assert site_factor(cluster, "--job-name=known") == 0
    assert site_factor(cluster, "--time=1") == 2000


def test_the_head_start_adds_to_the_sites_own_factor(cluster):
    cluster.configure(**PATIENT, act="yes")
    own = "job_desc.site_factor = 50\n    -- Your own rules"
    with site_script(cluster, lambda text: text.replace("-- Your own rules", own)):
        assert site_factor(cluster, "--time=1") == 2050


def test_eta_tells_an_ordinary_user_of_running_and_waiting_jobs(cluster):
    def submit(*options):
        options = "--job-name=known", "--partition=one", "--time=60", *options
        return cluster.sbatch(*options, script="sleep 100")[0]

    running = submit()
    wait_until(lambda: cluster.job(running, "State") == "RUNNING")
    whole, held = submit("--exclusive"), submit("--hold", "--job-name=a|b\nc")
    after = submit(f"--dependency=afterok:{whole}", "--array=1-2%1")
    wait_until(lambda: cluster.job(whole, "Reason") == "Resources")
    eta = [*AS_USER, "env", "SQUEUE_STATES=R", *cluster.users_profctl.split(), "slurm", "eta"]
    result, table = json.loads(cluster.run(*eta, "--json").stdout), cluster.run(*eta, held).stdout
    cluster.run("scancel", running, whole, held, after)

    jobs = {job["id"]: job for job in result["jobs"]}
    assert jobs[running]["end_at"] == pytest.approx(jobs[running]["start_at"] + 100, abs=10)
    assert jobs[whole]["start_at"] == jobs[running]["end_at"]
    assert jobs[f"{after}_1"]["start_at"] == jobs[whole]["end_at"] > jobs[whole]["start_at"]
    assert jobs[f"{after}_2"]["start_at"] == jobs[f"{after}_1"]["end_at"]
    assert jobs[held]["start_at"] is None and "cannot tell (JobHeldUser)" in table


def test_check_passes_a_sound_site(cluster):
    cluster.configure(act="yes")
    # With the usual deadline, which a busy machine can miss.
    done = wait_until(
        lambda: (done := cluster.ctl("slurm", "check", status=None)).returncode == 0 and done
    )
    assert "a head start of 2d 00h over one of a day, as a site factor of 2000" in done.stdout


def test_check_sees_that_slurms_user_cannot_open_the_socket(cluster):
    mode = cluster.daemon.socket.stat().st_mode
    cluster.daemon.socket.chmod(0o600)
    found = findings(cluster, 1)
    cluster.daemon.socket.chmod(mode)
    assert "ok daemon" in found and "missing hook: as Slurm's user" in found
    assert "permission denied" in found.lower()


def test_check_sees_a_weight_that_is_not_in_force(cluster):
    cluster.configure(**PATIENT, act="yes")
    path = cluster.home / "slurm.conf"
    original = path.read_text()
    path.write_text(original.replace("Age=7000", "Age=9000"))
    try:
        wait_until(lambda: "unsafe acting: the PriorityWeightAge" in findings(cluster, 1))
    finally:
        path.write_text(original)


def test_jobs_pass_and_check_complains_once_profd_is_removed(cluster):
    with site_script(cluster, lambda text: text.replace("/hook.lua", "/removed.lua")):
        assert not is_annotated(cluster, held(cluster))
        assert "missing hook: job_submit.lua did not call it" in findings(cluster, 1)
