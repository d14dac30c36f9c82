"""What users are told on a real cluster, with profd's default settings."""

import json
import re

import pytest
from cluster import AS_USER, GPU_PARTITION, PATIENT, USER, obstacle, running_cluster
from hook import MIB, annotation, teach, time_option

pytestmark = pytest.mark.skipif(bool(obstacle()), reason=str(obstacle()))

PADDED = ["--time=600", "--mem=4G"]
ONDEMAND = "sys/dashboard/sys/jupyter"
SMALL, LARGE = "sleep 2", "sleep 2000"
# Each is run four times before the tests. With no name, sbatch and Slurm choose one.
BATCH_JOBS = {
    "wrap": [],
    "bash": ["--job-name=bash"],
    ONDEMAND: [f"--job-name={ONDEMAND}"],
    "train": ["--job-name=train", "--partition=gpu", "--gres=gpu:2"],
}
SESSIONS = {
    "interactive": ["salloc"],
    "explore": ["salloc", "--job-name=explore"],
    "debug": ["srun", "--job-name=debug", "--pty"],
}


def as_user(cluster, *words):
    return cluster.run(*AS_USER, *words)


@pytest.fixture(scope="module")
def cluster():
    # GPUs are left out of accounting, as they are by default.
    with running_cluster(*GPU_PARTITION, "PrivateData=jobs") as cluster:
        cluster.configure(**PATIENT)
        cluster.sync()
        for options in BATCH_JOBS.values():
            for _ in range(4):
                cluster.sbatch(*PADDED, *options, script=SMALL)
        sessions = (" ".join([*words, *PADDED, SMALL]) for words in SESSIONS.values())
        as_user(cluster, "sh", "-c", 4 * "".join(f"{line} & " for line in sessions) + "wait")
        cluster.learn(USER, 4 * (len(BATCH_JOBS) + len(SESSIONS)))
        yield cluster


def submit(cluster, *options, script=SMALL):
    """The hook's word on a job that is held, and what its user was told."""
    job, told = cluster.sbatch("--hold", *PADDED, *options, script=script)
    return annotation(cluster.job(job, "admin_comment")), told


@pytest.mark.parametrize("name", ["wrap", "bash"])
def test_a_generic_name_gets_advice_only_for_the_same_script(cluster, name):
    word, told = submit(cluster, *BATCH_JOBS[name], script=LARGE)
    assert told == "" and not word.keys() & {"limit", "mem_limit"}

    word, told = submit(cluster, *BATCH_JOBS[name])
    assert f"(try {time_option(word['limit'])})" in told


def test_the_same_script_in_another_folder_or_with_other_arguments_is_other_work(cluster):
    script = cluster.home / "work/job.sh"
    script.write_text("#!/bin/sh\nsleep $1\n")

    def hash(*words):
        job = as_user(cluster, "sbatch", "--parsable", "--hold", "--job-name=bash", *words).stdout
        return annotation(cluster.job(job.strip(), "admin_comment"))["script"]

    hashes = [hash(script, 1), hash(script, 2), hash("--chdir=/", script, 1)]
    assert len(set(hashes)) == 3 and hash("--time=5", script, 1) == hashes[0]


def test_an_ondemand_session_gets_no_advice(cluster):
    word, told = submit(cluster, *BATCH_JOBS[ONDEMAND])
    assert told == "" and "limit" not in word


@pytest.mark.parametrize("name", SESSIONS)
def test_an_interactive_session_gets_no_advice(cluster, name):
    assert cluster.daemon.call("task.get", task=f"{USER}/{name}")["runs"] == 4
    done = as_user(cluster, *SESSIONS[name], *PADDED, "sleep", "0")
    assert "profd" not in done.stdout + done.stderr


def test_a_guess_is_marked_as_one_and_gives_no_advice(cluster):
    word, told = submit(cluster, "--job-name=snakejob_align_7")
    assert told == "" and word.keys() == {"time", "guess", "req"}


def test_a_gpu_job_gets_advice_though_accounting_leaves_gpus_out(cluster):
    assert "time request is far more than it needs" in submit(cluster, *BATCH_JOBS["train"])[1]
    assert submit(cluster, "--job-name=train", "--partition=gpu", "--gres=gpu:1")[1] == ""


def test_a_peak_that_the_page_cache_fills_does_not_raise_the_request(cluster):
    full = {"peak_memory_bytes": 4096 * MIB, "requested_bytes": 4096 * MIB, "outcome": "ok"}
    teach(cluster.daemon, f"{USER}/copy", runs=8, node="small", **full)
    word, told = submit(cluster, "--job-name=copy")
    assert word["mem_limit"] == 4096 * MIB and not re.search("memory|too small", told)


def test_a_user_sees_only_their_own_tasks_and_the_sites(cluster):
    teach(cluster.daemon, "alice/secret", runs=1)
    cluster.daemon.call("observe", task="benchmark", node="small", duration_s=1)
    listing = as_user(cluster, *cluster.users_profctl.split(), "tasks", "--json").stdout
    names = {task["task"] for task in json.loads(listing)["tasks"]}
    assert {name for name in names if not name.startswith(f"{USER}/")} == {"benchmark"}
    assert f"{USER}/wrap" in names
