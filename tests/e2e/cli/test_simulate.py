"""profctl simulate. tests/unit/test-queue.c tests the scheduler itself."""

import json

import pytest
from accounting import NOON, job, node, sacct, stamp
from harness import profctl
from importing import table
from pytest import approx

HOUR = 3600


def run(at, seconds, cores=1, request=None, task="ann/a", **fields):
    shape = dict(duration_s=seconds, cores=cores, requested_s=request or seconds)
    return dict(task=task, user=task.split("/")[0], submitted_at=NOON + at, **shape) | fields


def simulate(content, *options, **settings):
    content = content if isinstance(content, str) else table(content)
    return profctl("simulate", "-", *options, input=content.encode(), **settings)


def result(content, *options):
    return json.loads(simulate(content, "--json", *options).stdout)


def waits(found, policy="first_come"):
    """By the user, where each has one job."""
    return {user["name"]: user["mean_wait_s"][policy] for user in found["by_user"]}


def swf(*jobs, header="; MaxProcs: 4\n"):
    line = "{} {} {} {} {cores} -1 -1 {cores} {} -1 1 {} 1 1 1 1 -1 -1\n"
    return header + "".join(
        line.format(n, at, wait, seconds, request, n, cores=cores)
        for n, (at, wait, seconds, cores, request) in enumerate(jobs, 1)
    )


@pytest.fixture
def padded():
    """Each day, long jobs come just before short ones, and all request the same."""
    kinds = [("ann/long", 3 * HOUR)] * 3 + [("bob/short", 100)] * 10
    return [
        run(24 * HOUR * day + n, seconds, request=4 * HOUR, task=task)
        for day in range(15)
        for n, (task, seconds) in enumerate(kinds)
    ]


def test_the_figures_of_a_small_log():
    found = result(swf((0, 0, 100, 4, 100), (10, 500, 5, 4, 60), (20, -1, 200, 1, 60)))
    assert found["machine"]["cores"] == 4 and found["machine"]["source"] == "header"
    assert list(found["policies"]) == ["first_come", "by_request", "profd", "by_truth"]
    assert found["policies"]["first_come"] == {
        "slowdown": approx((1 + 95 / 10 + 145 / 60) / 3),
        "mean_wait_s": approx(175 / 3),
        "p99_wait_s": 90,
        "max_wait_s": 90,
        "wide_wait_s": approx(175 / 3),
    }
    assert (found["logged"]["jobs"], found["logged"]["mean_wait_s"]) == (2, 250)


def test_predictions_gain_where_requests_say_nothing(padded):
    found = result(padded, "--cores=1")
    mean = {name: figures["mean_wait_s"] for name, figures in found["policies"].items()}
    assert mean["by_truth"] <= mean["profd"] < 0.6 * mean["first_come"]
    assert mean["by_request"] == mean["first_come"]
    assert found["recommendation"]["head_start_s"] == 48 * HOUR
    assert [user["name"] for user in found["by_user"]] == ["bob", "ann"]
    assert [group["name"] for group in found["by_length"]] == ["1m to 10m", "1h to 6h"]
    for judged in found["start_times"].values():
        assert judged["predicted"]["mean_error_s"] < judged["requested"]["mean_error_s"]

    text = simulate(padded, "--cores=1").stdout
    assert "Recommended: act = yes and head_start = 48h" in text and "no waits" in text


def test_a_prediction_sees_only_what_has_ended_in_the_replay():
    """In the log, each job ended before the next came. Here all wait for the first."""
    kinds = [("ann/long", HOUR), ("bob/short", 61)] * 8
    runs = [run(0, 100 * HOUR, ended_at=NOON + 100 * HOUR, task="cy/first")] + [
        run(2 * HOUR * n, seconds, 1, 2 * HOUR, task, ended_at=NOON + 2 * HOUR * n + seconds)
        for n, (task, seconds) in enumerate(kinds, 1)
    ]
    policies = result(runs, "--cores=1")["policies"]
    assert policies["profd"] == policies["first_come"] != policies["by_truth"]


def test_a_stream_of_short_jobs_passes_a_long_one_for_only_the_head_start():
    runs = [run(50 * n, 60, task="bob/short") for n in range(300)]
    found = result([*runs, run(1, 100 * HOUR)], "--cores=1", "--head-start=1h")
    assert waits(found, "profd")["ann"] == waits(found, "by_request")["ann"] == 73 * 60 - 1


def test_slurm_protects_the_second_waiting_job_and_easy_does_not():
    log = swf((0, 0, 100, 3, 100), (1, 0, 100, 2, 100), (2, 0, 100, 4, 100), (3, 0, 900, 1, 900))
    assert waits(result(log))["u3"] == 901
    assert waits(result(log, "--scheduler=slurm"))["u3"] == 198


def test_fair_share_lets_a_light_user_pass_a_heavy_one():
    runs = [run(0, HOUR), run(1, HOUR), run(2, HOUR, task="bob/b")]
    assert waits(result(runs, "--cores=1"))["bob"] == 2 * HOUR - 2
    assert waits(result(runs, "--cores=1", "--fair-share=1d"))["bob"] == HOUR - 2


def test_partitions_memory_and_gpus_count(directory):
    nodes = directory / "nodes"
    nodes.write_text(node("c", RealMemory=1000) + node("g", Gres="gpu:1", Partitions="gpu"))
    shapes = [("main", "mem=600M")] * 2 + [("gpu", "gres/gpu=1")] * 2 + [("gone", "mem=1M")]
    common = dict(Timelimit="00:01:00", NCPUS=1, NNodes=1, Submit=stamp(NOON - 30))
    rows = [
        job(n, User=f"u{n}", Partition=partition, AllocTRES=f"cpu=1,{tres}", **common)
        for n, (partition, tres) in enumerate(shapes, 1)
    ]
    found = result(sacct(rows), nodes)
    assert waits(found) == {"u1": 0, "u2": 60, "u3": 0, "u4": 60, "u5": 0}
    assert found["unknown_partition"] == 1 and found["logged"]["mean_wait_s"] == 30
    assert not any(waits(result(sacct(rows), nodes, "--cores=5")).values())

    runs = [run(0, 60, 64, task=f"u{n}/a", partition="gpu") for n in (1, 2)]
    assert waits(result(runs, nodes)) == {"u1": 0, "u2": 60}


def test_what_cannot_be_replayed_is_counted():
    runs = [run(0, 9), run(1, 9), run(2, 9, requested_s=""), run(3, 9, 5)]
    runs.append(run(0, 9, submitted_at=""))
    assert result(runs, "--cores=4")["left_out"] == {"untimed": 1, "no_request": 1, "too_wide": 1}
    assert result(runs, "--cores=4", "--default-time=1h")["jobs"] == 3
    text = simulate(runs, "--cores=4").stdout
    assert text.count("Left out 1 job") == 3 and "would gain nothing" in text


def test_a_log_without_requests_gets_one_limit():
    found = result([run(0, 50, requested_s=""), run(1, 70, requested_s="")], "--cores=1")
    assert (found["given_default_time"], found["default_time_s"]) == (2, 70)


@pytest.mark.parametrize(
    "content, options, status, message",
    [
        ([run(0, 1)], [], 1, "give --cores N"),
        ([run(0, 1, 8)], ["--cores=4"], 1, "more cores"),
        ("task,duration_s\na,1\n", ["--cores=4"], 1, "--map submitted_at=COLUMN"),
        ("task,duration_s\n", ["--cores=4"], 1, "no runs"),
        ([run(0, 1)], ["--cores=0"], 2, "--cores"),
        ([run(0, 1)], ["--scheduler=pbs"], 2, "--scheduler must be"),
        ([run(0, 1)], ["--head-start=90d"], 2, "--head-start"),
        (swf((0, 0, 1, 1, 1)) + "2 x\n", [], 1, "line 3"),
    ],
)
def test_mistakes_are_named(content, options, status, message):
    assert message in simulate(content, *options, status=status).stderr
