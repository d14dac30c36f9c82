"""LSF's lsb.acct."""

import pytest
from accounting import MIB, NOON
from batch_logs import GIB, lsf, only_run, outcomes
from harness import profctl
from importing import counts, send_text

pytestmark = pytest.mark.usefixtures("slurm_site")

UNEVEN = ("a", "a", "a", "b")


def test_a_record_becomes_a_run():
    job = dict(asked=("x", "y"), extension=((1036, 1), (1042, 'a "b" c')), cpu=900.5, run=500)
    run = only_run(lsf(hosts=("n1", "n1"), peak=2**20, effective="rusage[mem=2048.00] ", **job))
    assert run.pop("script_hash") == only_run(lsf(8))["script_hash"]
    assert run == dict(
        task="ann/align",
        id=f"lsf:7@{NOON}",
        recorded_by="scheduler",
        user="ann",
        account="climate",
        partition="main",
        work_dir="/work/ann",
        node="n1",
        cores=2,
        node_count=1,
        gpus=0,
        submitted_at=NOON - 100,
        ended_at=NOON + 600,
        duration_s=500,
        requested_s=3600,
        cpu_s=900.5,
        requested_bytes=2 * GIB,
        peak_memory_bytes=GIB,
        outcome="ok",
    )


@pytest.mark.parametrize(
    "job, task, id",
    [
        (dict(name="fit[1-9%2]", index=3), "fit", "7[3]"),
        (dict(name="fit[a]"), "fit[a]", "7"),
        (dict(name="", command="/opt/bin/bwa mem x/y"), "bwa", "7"),
        (dict(name="", command="cd /x && bwa"), "allocation", "7"),
        (dict(name="", command="module load bwa; bwa"), "allocation", "7"),
        (dict(name="", command='#!/bin/sh;#BSUB -R "span[hosts=1]";\nbwa'), "allocation", "7"),
    ],
)
def test_names(job, task, id):
    run = only_run(lsf(**job))
    assert (run["task"], run["id"]) == (f"ann/{task}", f"lsf:{id}@{NOON}")


def test_hosts_may_be_counted_or_repeated():
    assert only_run(lsf(hosts=("3*a", "b"))) == only_run(lsf(hosts=UNEVEN))


def test_the_peak_is_the_fullest_hosts_part():
    def peak_gib(**job):
        return only_run(lsf(hosts=UNEVEN, **job))["peak_memory_bytes"] / GIB

    assert peak_gib(peak=8 * 2**20) == 6
    assert peak_gib(peak=8 * 2**20, use=(("a", 100), ("b", 700))) == 7
    assert peak_gib(peak=8 * 2**20, cpu=4 * 600) == 6
    assert peak_gib(peak=8 * 2**20, cpu=3 * 600) == 8
    assert peak_gib(peak=8 * 2**20, cpu=3 * 600, use=(("a", 600), ("b", 200))) == 6
    assert peak_gib(largest=2**20) == 1


@pytest.mark.parametrize(
    "reserved, option, mib",
    [
        ("mem=400", None, 400),
        ("mem=400", "/task", 1200),
        ("mem=4.00", "GB", 4096),
        ("mem=4.00", "g/job", 3072),
        ("gmem=9:swp=9,mem=2GB/task:duration=5", "TB/host", 6144),
    ],
)
def test_the_request_is_for_each_host_unless_something_says_otherwise(reserved, option, mib):
    line = lsf(hosts=UNEVEN, effective=f"select[mem>=1] rusage[{reserved}] span[ptile=3]")
    run = only_run(line, *(["--lsf-memory", option] if option else []))
    assert run["requested_bytes"] == mib * MIB


def test_a_request_that_must_mean_something_else_is_left_out():
    sent = send_text(lsf(effective="rusage[mem=4.00]", peak=2**20))
    assert "requested_bytes" not in sent.records[0] and "--lsf-memory" in sent.stderr
    assert "GB/task" in profctl("backtest", "-", "--lsf-memory=each", status=2).stderr


@pytest.mark.parametrize("scope, gpus", [("", 4), ("/host", 4), ("/task", 8), ("/job", 2)])
def test_gpus(scope, gpus):
    line = lsf(hosts=UNEVEN, effective=f"select[ngpus>0] rusage[mem=9,ngpus_physical=2.00{scope}]")
    assert only_run(line)["gpus"] == gpus


def test_an_old_release_has_no_limit_and_only_the_users_requirement():
    run = only_run(lsf(fields=64, requirement="rusage[mem=100]", run=5))
    assert (run["duration_s"], run["requested_bytes"]) == (600, 100 * MIB)
    assert "requested_s" not in run and "gpus" not in run


@pytest.mark.parametrize(
    "job, outcome",
    [
        (dict(status=192), "ok"),
        (dict(status=32, exit=256), "failed"),
        (dict(status=32, exit=35840, info=5), "timeout"),
        (dict(status=64, info=5), "timeout"),
        (dict(status=32, exit=35840, seconds=3610), "timeout"),
        (dict(status=32, exit=33280, info=16), "oom"),
        (dict(status=32, exit=9, info=17, effective="rusage[mem=1]", peak=1024), "oom"),
        (dict(status=32, exit=9, info=17), "failed"),
        (dict(status=32, exit=2, info=14), "cancelled"),
        (dict(status=32, info=99), "failed"),
    ],
)
def test_outcomes(job, outcome):
    assert outcomes(lsf(**job)) == [outcome]


def test_a_job_that_is_requeued_is_told_from_one_that_got_its_number():
    first, later = lsf(status=32, info=10), NOON + 10**7
    assert outcomes(first + lsf(start=NOON + 700)) == ["cancelled", "cancelled"]
    assert outcomes(first + lsf(start=later, submit=later)) == ["cancelled", "ok"]


def test_jobs_that_never_started_and_other_events():
    log = '"JOB_RESIZE" "10.1" 1767268800 7 0\n' + lsf(start=0, hosts=(), status=32, info=14)
    assert send_text(log + lsf(8)).counts == counts(imported=1, skipped=1)
    assert "lsb.acct" in send_text('#1767268800\n"JOB_NEW" "10.1" 1767268800 7\n').stderr


@pytest.mark.parametrize("line", [lsf(fields=30), lsf()[:120] + "\n", lsf(asked=("x",))[5:]])
def test_a_bad_record_costs_only_itself(line):
    sent = send_text(lsf(1) + line + lsf(2), status=1)
    assert sent.counts == counts(imported=2, rejected=1) and "line 2: " in sent.stderr
