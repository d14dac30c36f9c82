"""Predictions for the jobs that every site has, with no setting changed."""

import time
import uuid

import pytest
from accounting import NOON, job, node, sacct
from harness import predicted
from hook import JOB, Hook, annotation
from importing import counts
from pytest import approx

pytestmark = pytest.mark.usefixtures("slurm_site")

GB = 10**9
HOUR = 3600
SAMPLES = "liver", "lung", "heart", "skin"


def load(daemon, text, *options):
    return daemon.json("import", "-", *options, input=text.encode())


def nextflow(process, sample):
    return dict(JobName=f"nf-WF_{process.upper()}_({sample})", Comment="")


def snakemake(rule, sample):
    name = uuid.uuid5(uuid.NAMESPACE_OID, sample)
    return dict(JobName=str(name), Comment=f"rule_{rule}_wildcards_{sample}")


def workflow_jobs(labels, start=NOON):
    """They ask for what the hook's job does."""
    asked = dict(NCPUS=1, Timelimit="01:00:00", WorkDir=JOB["work_dir"])
    return [
        job(10 * n + i, start + HOUR * n + 900 * i, seconds, **asked, **labels(rule, sample))
        for n, sample in enumerate(SAMPLES)
        for i, (rule, seconds) in enumerate([("align", 660 + 60 * n), ("index", 20)])
    ]


def submit(hook, labels):
    fields = dict(user_name="ann", name=labels["JobName"], comment=labels["Comment"])
    return hook.submit(**fields).changes["admin_comment"]


def runs_by_task(daemon):
    return {task["task"]: task["runs"] for task in daemon.call("task.list")["tasks"]}


def test_a_generic_name_has_no_cliff_between_nodes(daemon):
    load(daemon, node("large", CPUTot=16) + "\n" + node("small", CPUTot=8))
    asked = dict(JobName="wrap", Timelimit="10:00:00", NCPUS=1, ReqMem="4G")
    nodes = "small", "large", "large", "large"
    load(daemon, sacct([job(id, NOON, 3, NodeList=n, **asked) for id, n in enumerate(nodes)]))

    large, small = answers = [
        daemon.call("query", task="ann/wrap", node=name, cores=1, requested_s=10 * HOUR)
        for name in ("large", "small")
    ]
    assert 1 / 3 < large["duration_bound_s"] / small["duration_bound_s"] < 3
    for answer in answers:
        assert answer["duration_s"] == approx(3, rel=0.2)
        assert answer["limit_s"] is None or answer["limit_s"] >= answer["duration_bound_s"]


@pytest.mark.parametrize("labels", [nextflow, snakemake])
def test_a_workflows_fifth_sample_is_predicted_from_the_four(daemon, tmp_path, labels):
    load(daemon, sacct(workflow_jobs(labels, int(time.time()) - 4 * HOUR)))
    assert list(runs_by_task(daemon).values()) == [4, 4]

    with Hook(tmp_path, daemon.socket) as hook:
        align, index = (annotation(submit(hook, labels(r, "brain"))) for r in ("align", "index"))
    assert 660 <= align["time"] <= 900 and 840 <= align["bound"] < HOUR
    assert index["time"] == approx(20, rel=0.1)


def test_an_array_of_small_jobs_does_not_bury_the_wide_runs_of_its_name(daemon):
    rows = ["task,user,cores,duration_s,peak_memory_bytes,ended_at"]
    rows += [f"ann/sim,ann,16,{HOUR},{30 * GB},{NOON + HOUR * n}" for n in range(20)]
    rows += [f"ann/sim,ann,1,60,{3 * GB},{NOON + 24 * HOUR + n}" for n in range(10_000)]
    load(daemon, "\n".join(rows) + "\n")

    for cores, duration_s, memory_bytes in (16, HOUR, 30 * GB), (1, 60, 3 * GB):
        answer = daemon.call("query", task="ann/sim", user="ann", cores=cores)
        assert answer["duration_s"] == predicted(duration_s)
        assert answer["memory_bytes"] == predicted(memory_bytes)


def test_the_hooks_note_names_the_rule_where_slurm_keeps_no_comments(daemon, tmp_path):
    labels = snakemake("align", "liver")
    with Hook(tmp_path, daemon.socket) as hook:
        note = submit(hook, labels)
    history = sacct([job(AdminComment=note, NCPUS=1, JobName=labels["JobName"], Comment="")])
    load(daemon, history)
    load(daemon, history, "--template", "{user}/{comment}")
    assert runs_by_task(daemon) == {"ann/rule_align": 1, "ann/" + labels["JobName"]: 1}


@pytest.mark.parametrize("labels", [nextflow, snakemake])
def test_a_job_that_is_stored_under_its_name_is_not_stored_again_under_its_rule(daemon, labels):
    jobs = workflow_jobs(labels)
    load(daemon, sacct(jobs), "--template", "{user}/{name}")
    former = runs_by_task(daemon)

    history = sacct(jobs + [job(99, NOON + 24 * HOUR, NCPUS=1, **labels("align", "liver"))])
    assert load(daemon, history) == counts(imported=1, duplicates=8)
    assert load(daemon, history) == counts(duplicates=9)
    assert former.items() < runs_by_task(daemon).items()

    for task in former:
        daemon.call("task.forget", task=task)
    load(daemon, history)
    assert list(runs_by_task(daemon).values()) == [5, 4]
