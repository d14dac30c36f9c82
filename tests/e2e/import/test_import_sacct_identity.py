"""The tasks and ids of Slurm's jobs."""

import json
from itertools import groupby

import pytest
from accounting import NOON, job, sacct, send_jobs, step, without
from harness import DATA, profctl
from importing import counts, send, write

pytestmark = pytest.mark.usefixtures("slurm_site")

DAY = 86400
UUID = "3f2b8c1e-9a4d-4e6f-8b7a-0c1d2e3f4a5b"
COLUMNS = dict(
    user="User", name="JobName", comment="Comment", account="Account", partition="Partition"
)


def tasks(sent):
    return [run["task"] for run in sent.records if "id" in run]


def ids(*rows):
    return [run["id"].removeprefix("slurm:c:") for run in send_jobs(rows).records]


def printed(fields, key):
    if key in fields:
        return fields[key]
    return bytes.fromhex(fields[key + "_hex"]).decode(errors="surrogateescape")


@pytest.mark.parametrize("view", ["sacct", "job"])
def test_names_are_those_that_the_hook_gives(view):
    cases = map(json.loads, (DATA / "slurm-names.jsonl").read_text().splitlines())
    for template, group in groupby(cases, lambda case: case["template"]):
        group = list(group)
        rows = [
            job(id, **{column: printed(case[view], key) for key, column in COLUMNS.items()})
            for id, case in enumerate(group)
        ]
        text = sacct(rows, "\x1e", end="\x1e").encode(errors="surrogateescape")
        assert tasks(send("-", "--template", template, input=text)) == [c["task"] for c in group]


def test_the_template_is_the_options_or_else_the_sites(slurm_site):
    slurm_site.write_text("# template = x\nact = no\n template = {user}/{stem}#1 \r\n")
    assert tasks(send_jobs([job(JobName="sim_7")])) == ["ann/sim"]
    assert tasks(send_jobs([job(JobName="sim_7")], "--template", "{name}")) == ["sim_7"]


def test_a_bad_template_is_refused(slurm_site):
    assert '"{job}"' in profctl("backtest", "-", "--template", "{job}", status=2).stderr
    slurm_site.write_text("template = {nmae}\n")
    assert 'slurm.conf, line 1: template has "{nmae}"' in send_jobs([job()], status=1).stderr
    slurm_site.unlink()
    assert "slurm.conf: No such file" in send_jobs([job()], status=1).stderr


def test_a_workflows_rule_comes_from_the_comment_or_a_warning_says_why_not():
    by_comment = "--template", "{user}/{comment}"
    sent = send_jobs([job(1, JobName=UUID, Comment="sort"), job(2, Comment="")], *by_comment)
    assert tasks(sent) == ["ann/sort", "ann/align"] and sent.stderr == ""
    sent = send_jobs([job(JobName=UUID, Comment="")], *by_comment)
    assert "AccountingStoreFlags=job_comment" in sent.stderr


def test_missing_names_can_be_given():
    own = [without(job(), "User")]
    assert tasks(send_jobs(own)) == ["align"]
    assert tasks(send_jobs(own, "--set", "user=bob")) == ["bob/align"]
    assert tasks(send_jobs([own[0] | dict(UID=1001)])) == ["1001/align"]
    assert tasks(send_jobs([without(job(), "JobName")], "--set", "task=t")) == ["t"]


def test_a_missing_cluster_is_warned_of_or_given():
    rows = [without(job(), "Cluster")]
    sent = send_jobs(rows)
    assert sent.records[0]["id"] == "slurm::1" and "--cluster" in sent.stderr
    sent = send_jobs(rows, "--cluster", "c")
    assert sent.records[0]["id"] == "slurm:c:1" and sent.stderr == ""


def test_arrays_and_heterogeneous_jobs_go_by_their_raw_ids():
    rows = [job("8_1", JobIDRaw=21), step("8_1.0", JobIDRaw="21.0"), job("9+1", JobIDRaw=10)]
    assert ids(*rows) == ["21", "10"]
    assert send_jobs(rows).stderr == ""
    rows = [without(row, "JobIDRaw") for row in rows]
    assert ids(*rows) == ["8_1", "9+1"] and "without the column JobIDRaw" in send_jobs(rows).stderr


def test_restarts_are_numbered():
    attempts = [job(State="REQUEUED"), job(1, NOON + 60, State="FAILED"), job(1, NOON + 200)]
    assert ids(*attempts) == ["1", "1:1", "1:2"]
    assert ids(job(Restarts=2)) == ["1:2"]
    untimed = [job(seconds=8, State="REQUEUED"), job()]
    assert ids(*(without(row, "Submit", "Start", "End") for row in untimed)) == ["1", "1:1"]


def test_an_id_that_comes_round_again_is_another_run():
    assert ids(job(), job(1, NOON + DAY)) == ["1", f"1@{NOON + DAY + 60}"]
    assert ids(job(), job(1, NOON + DAY, JobName="other")) == ["1", "1"]


def test_a_resized_job_is_one_run_that_teaches_nothing():
    sent = send_jobs([job(State="RESIZING"), job(1, NOON + 60)])
    assert [(run["id"], run["outcome"]) for run in sent.records] == [("slurm:c:1", "cancelled")]


def test_overlapping_files_record_each_attempt_once(daemon, directory):
    first, second = job(State="REQUEUED"), job(1, NOON + 60, 30)
    running = second | dict(State="RUNNING", End="Unknown", ElapsedRaw=5)
    windows = [first, running], [second], [second, job(2)]
    paths = [write(directory, sacct(rows), f"day{i}") for i, rows in enumerate(windows)]
    assert daemon.json("import", *paths) == counts(imported=3, duplicates=1, skipped=1)
    assert daemon.json("import", *paths) == counts(duplicates=4, skipped=1)


def test_a_job_that_was_measured_from_inside_is_completed_and_not_repeated(daemon):
    daemon.call("observe", task="ann/align", id="slurm:c:1", duration_s=59.5)
    text = sacct([job(), step(MaxRSS=5000)]).encode()
    assert daemon.json("import", "-", input=text) == counts(duplicates=1)
    task = daemon.call("task.get", task="ann/align")
    assert (task["runs"], task["last_peak_memory_bytes"]) == (1, 5000)
