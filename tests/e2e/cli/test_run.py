"""profctl run and profctl phase: what passes through, and what is measured."""

import os
import signal
import subprocess

import pytest
from harness import profctl, wait_until
from pytest import approx
from wrapping import MIB, PROFCTL, by_name, python

SLURM = {"SLURM_CLUSTER_NAME": "c1", "SLURM_JOB_ID": "42", "SLURMD_NODENAME": "n07"}
BURN = "import time\nwhile time.process_time() < 0.2: pass"


def test_input_output_and_status_pass_through(wrapper):
    done = wrapper.run("sh", "-c", "cat; echo $0 >&2; exit 3", "--json", input=b"in", status=3)
    assert (done.stdout, done.stderr) == ("in", "--json\n")
    assert wrapper.daemon.call("explain", task="t")["time"]["runs"][0]["outcome"] == "failed"
    assert wrapper.runs() == 1 and not wrapper.spool.exists()


def test_the_command_inherits_descriptors_and_signal_settings_unchanged(wrapper):
    def arrange():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])

    for command in ["grep", "^Sig[BI]", "/proc/self/status"], ["ls", "/proc/self/fd"]:
        bare = subprocess.run(command, preexec_fn=arrange, capture_output=True, text=True)
        assert wrapper.run(*command, preexec_fn=arrange).stdout == bare.stdout


def test_a_command_that_cannot_run_is_no_run(wrapper):
    assert "cannot run" in wrapper.run(wrapper.directory / "absent", status=127).stderr
    wrapper.run(wrapper.daemon.log, status=126)
    assert wrapper.runs() == 0


def test_a_mistake_in_the_options_shows_before_the_command_runs(wrapper):
    assert wrapper.run("--cores", 0, "echo", "ran", status=1).stdout == ""
    assert wrapper.run("--regions", "echo", "ran", status=2).stdout == ""
    assert "--task" in profctl("run", "true", env=wrapper.env, status=2).stderr


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_arrives_once_whether_sent_to_the_wrapper_or_its_group(wrapper, send):
    # Real-time signals queue, so a second one could not hide behind the first.
    counter = python(
        "from signal import *\n"
        "both = [SIGRTMIN, SIGRTMIN + 1]\n"
        "pthread_sigmask(SIG_BLOCK, both); print(flush=True); count = 0\n"
        "while sigwait(both) == SIGRTMIN: count += 1\n"
        "exit(count)"
    )
    with wrapper.started(*counter, start_new_session=True) as job:
        job.stdout.readline()
        wait_until(wrapper.jobs)
        send(job.pid, signal.SIGRTMIN)
        os.kill(job.pid, signal.SIGRTMIN + 1)
        wrapper.finish(job, status=1)


@pytest.mark.parametrize("limit, outcome", [("1h", "cancelled"), ("1ms", "timeout")])
def test_sigterm_ends_both_and_is_a_timeout_only_at_the_limit(wrapper, limit, outcome):
    with wrapper.started("--requested-time", limit, "sleep", 600) as job:
        wait_until(lambda: [j for j in wrapper.jobs() if j["elapsed_s"] > 0.001])
        job.terminate()
        assert wrapper.finish(job, status=-signal.SIGTERM)["outcome"] == outcome
    assert wrapper.runs() == 1


@pytest.mark.parametrize("limit, outcome", [("60MiB", "oom"), ("4GiB", "failed")])
def test_sigkill_is_a_memory_kill_only_near_the_limit(wrapper, limit, outcome):
    hog = python("import os; x = b'x' * (60 << 20); os.kill(os.getpid(), 9)")
    assert wrapper.record("--requested-memory", limit, *hog, status=-9)["outcome"] == outcome


def holding(before_fork, after_fork):
    """Three processes. Naming a phase takes a sample while all are alive."""
    return python(
        "import multiprocessing as m, os\n"
        f"x = b'x' * ({before_fork} << 20); met = m.Barrier(3)\n"
        "def hold(first=False):\n"
        f"    y = b'y' * ({after_fork} << 20); met.wait()\n"
        "    if first: os.system('profctl phase held')\n"
        "    met.wait()\n"
        "for _ in 1, 2: m.Process(target=hold).start()\n"
        "hold(True)"
    )


def test_memory_is_summed_over_processes_alive_at_once(wrapper):
    assert 300 * MIB < wrapper.record(*holding(0, 100))["peak_memory_bytes"] < 380 * MIB


def test_memory_that_forks_share_counts_once(wrapper):
    assert 100 * MIB < wrapper.record(*holding(100, 0))["peak_memory_bytes"] < 180 * MIB


def test_memory_is_not_summed_over_processes_in_turn(wrapper):
    hog = python("x = b'x' * (100 << 20)")
    record = wrapper.record("sh", "-c", '"$@"; "$@"', "-", *hog)
    assert 100 * MIB < record["peak_memory_bytes"] < 180 * MIB


def test_cpu_time_counts_children_and_orphans(wrapper):
    record = wrapper.record("sh", "-c", '"$@"; ("$@" &) | cat', "-", *python(BURN))
    assert 0.39 < record["cpu_s"] < 0.6
    assert record["threads"] == 1


def test_threads_are_those_with_work_even_on_one_core(wrapper):
    core = {min(os.sched_getaffinity(0))}
    record = wrapper.record(
        *("sh", "-c", '"$@" & "$@" & "$@"; wait', "-", *python(BURN)),
        preexec_fn=lambda: os.sched_setaffinity(0, core),
    )
    assert (record["threads"], record["cores"]) == (3, 1)


def test_size_is_taken_from_files_and_directories(wrapper):
    inputs = wrapper.directory / "inputs"
    (inputs / "below").mkdir(parents=True)
    (inputs / "a").write_bytes(bytes(100))
    (inputs / "below/b").write_bytes(bytes(20))
    assert wrapper.record("--size-of", inputs, "--size-of", inputs / "a", "true")["size"] == 220
    assert "size" not in wrapper.record("--size-of", inputs, "--size-of", inputs / "no", "true")


def test_it_sends_the_bounds_that_it_was_given_beforehand(wrapper):
    for _ in range(5):
        wrapper.daemon.call("observe", task="t", node="n", duration_s=9, peak_memory_bytes=1e9)
    given = wrapper.daemon.call("query", task="t", node="n", cores=1, confidence=0.9)

    record = wrapper.record("--node", "n", "--cores", 1, "--confidence", 0.9, "true")
    assert record["issued_bound_s"] == approx(given["duration_bound_s"])
    assert record["issued_bound_bytes"] == approx(given["memory_bound_bytes"])
    assert record["confidence"] == 0.9
    assert wrapper.record("--node", "n", "--issued-bound-s", "1h", "true")["issued_bound_s"] == 3600


def test_a_script_names_its_phases_and_shows_while_it_runs(wrapper):
    script = 'profctl phase load; profctl phase solve; read x; "$@"; profctl phase load'
    with wrapper.started("--node", "n", "sh", "-c", script, "-", *python(BURN)) as job:
        shown = wrapper.job_in_phase("solve")
        assert (shown["task"], shown["node"], shown["ranks"]) == ("t", "n", None)
        assert "solve" in wrapper.daemon.ctl("jobs").stdout
        record = wrapper.finish(job, "\n")

    phases = by_name(record)
    assert set(phases) - {"other"} == {"load", "solve"} and record["id"] == shown["id"]
    assert sum(phase["duration_s"] for phase in phases.values()) == approx(record["duration_s"])
    assert phases["solve"]["cpu_s"] > 0.15 > phases["load"]["cpu_s"]
    assert set(wrapper.learned()) == set(phases) and wrapper.jobs() == []


def test_a_phase_outside_a_run_does_not_fail_the_script(wrapper):
    assert "not under" in profctl("phase", "load", env=wrapper.env).stderr
    profctl("phase", "", env=wrapper.env, status=2)


def test_a_job_is_listed_again_after_a_restart_and_not_once_its_wrapper_is_killed(wrapper):
    with wrapper.started("cat") as job:
        wait_until(wrapper.jobs)
        wrapper.daemon.crash_and_restart()
        wait_until(wrapper.jobs)
        job.kill()
        wait_until(lambda: wrapper.jobs() == [])
    assert wrapper.runs() == 0


def test_slurm_describes_the_run(wrapper):
    env = {
        **SLURM,
        "SLURM_RESTART_COUNT": "2",
        "SLURM_JOB_CPUS_PER_NODE": "8(x2),4",
        "SLURM_JOB_NUM_NODES": "3",
        "SLURM_CPUS_ON_NODE": "8",
        "SLURM_MEM_PER_CPU": "100",
        "SLURM_GPUS_ON_NODE": "nonsense",
        "SLURM_JOB_START_TIME": "4000000000",
        "SLURM_JOB_END_TIME": "4000003600",
    }
    record = wrapper.record("true", env=env)
    wanted = {"id": "slurm:c1:42:2", "node": "n07", "cores": 20, "node_count": 3}
    assert record.items() >= {**wanted, "requested_bytes": 800 * MIB, "requested_s": 3600}.items()
    assert not record.keys() & {"gpus", "cpu_s"}

    task = {"SLURM_STEP_ID": "0", "SLURM_CPUS_PER_TASK": "2", "SLURM_JOB_NODELIST": "n[06-08]"}
    record = wrapper.record("--task", "other", "true", env={**env, **task})
    assert (record["cores"], record["node_count"]) == (2, 1)
    assert record["id"].startswith("slurm:c1:42:2/")


def submission_of(record):
    return {key: record[key] for key in record.keys() & {"submitted_at", "account", "work_dir"}}


def test_the_folder_is_where_it_starts_unless_an_option_says_otherwise(wrapper, directory):
    assert submission_of(wrapper.record("true", cwd=directory)) == {"work_dir": str(directory)}
    record = wrapper.record("--work-dir=/w", "--account=lab", "--submitted-at=2026-01-01", "true")
    assert submission_of(record) == dict(work_dir="/w", account="lab", submitted_at=1767225600)
    assert wrapper.runs() == 2


def test_under_slurm_it_gives_no_folder_that_may_not_be_the_jobs(wrapper, directory):
    wrapper.env.update(SLURM, SLURM_JOB_ACCOUNT="lab", SLURM_SUBMIT_DIR=str(directory))
    record = wrapper.record("true", cwd=directory)
    assert submission_of(record) == dict(account="lab", work_dir=str(directory))
    assert submission_of(wrapper.record("true", cwd="/")) == dict(account="lab")


def test_a_folder_or_an_account_that_profd_would_refuse_is_left_out(wrapper, directory):
    folder = directory / "caf\udce9"
    folder.mkdir()
    assert not submission_of(wrapper.record("true", cwd=folder))
    assert not submission_of(wrapper.record("true", env=SLURM | {"SLURM_JOB_ACCOUNT": "a" * 256}))
    assert wrapper.runs() == 2


def test_one_run_in_a_slurm_job_has_its_id_and_the_others_stay_separate(wrapper):
    wrapper.env.update(SLURM)
    with wrapper.started("cat") as first, wrapper.started("cat") as second:
        ids = [wrapper.finish(job)["id"] for job in (first, second)]
    ids.append(wrapper.record("true")["id"])

    assert ids.count("slurm:c1:42") == 1 and wrapper.runs() == 3
    assert wrapper.record("--task", "other", "true")["id"] == "slurm:c1:42"


def test_what_srun_starts_is_unknown_and_not_small(wrapper):
    srun = wrapper.directory / "srun"
    srun.write_text(f"#!/bin/sh\n{PROFCTL} phase tasks\nexit\n")
    srun.chmod(0o755)
    assert not wrapper.record(srun).keys() & {"cpu_s", "peak_memory_bytes", "threads"}
