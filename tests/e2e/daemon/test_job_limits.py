"""limit_s and limit_bytes: what a job can be killed at."""

import pytest
from harness import request
from operating import results

MIB, GIB, HOUR = 2**20, 2**30, 3600
START = 1.7e9


def teach(daemon, count, task="t", **fields):
    run = {"task": task, "duration_s": HOUR, "peak_memory_bytes": GIB, **fields}
    results(daemon, [request("observe", run)] * count)


def limits(daemon, task="t", **question):
    prediction = daemon.call("query", task=task, **question)
    return prediction["limit_s"], prediction["limit_bytes"]


def test_limits_come_with_the_third_run_and_tighten_with_more(daemon):
    assert limits(daemon) == (None, None)
    teach(daemon, 2)
    assert limits(daemon) == (None, None)
    teach(daemon, 1)
    early = limits(daemon)
    teach(daemon, 60)
    seconds, bytes = limits(daemon)
    assert HOUR < seconds < 1.5 * HOUR < early[0] and GIB < bytes < 1.5 * GIB < early[1]
    assert seconds % 60 == bytes % MIB == 0


def test_a_guess_from_other_tasks_has_no_limits(daemon):
    teach(daemon, 20, user="ann")
    assert daemon.call("query", task="new", user="ann")["basis"] == "similar"
    assert limits(daemon, "new", user="ann") == (None, None)


@pytest.mark.parametrize("outcome", ["ok", "failed", "cancelled", "timeout", "oom"])
@pytest.mark.parametrize("since", [0, 30, 200])
def test_a_limit_is_never_below_what_a_like_run_needed(daemon, outcome, since):
    teach(daemon, 40)
    needs = {"duration_s": 9 * HOUR, "peak_memory_bytes": 9 * GIB, "requested_bytes": 10 * GIB}
    teach(daemon, 1, id="odd", outcome=outcome, **needs)
    teach(daemon, since)
    teach(daemon, since, outcome="failed", duration_s=1)
    seconds, bytes = limits(daemon)
    assert seconds > 9 * HOUR and bytes > 9 * GIB

    daemon.call("run.forget", task="t", id="odd")
    assert limits(daemon)[0] < 2 * HOUR


def test_forgetting_the_longest_old_run_leaves_the_next(daemon):
    for hours in 7, 9, 8:
        teach(daemon, 1, id=str(hours), duration_s=hours * HOUR)
    later = [{"task": "t", "duration_s": 9, "script_hash": str(n)} for n in range(200)]
    results(daemon, [request("observe", run) for run in later])
    with_nine_hours = limits(daemon)[0]
    daemon.call("run.forget", task="t", id="9")
    with_eight_hours = limits(daemon)[0]
    daemon.call("observe", task="t", id="8", duration_s=9, replace=True)
    assert 7 * HOUR < limits(daemon)[0] < with_eight_hours < with_nine_hours


def test_an_old_run_that_was_long_for_its_size_still_counts(daemon):
    teach(daemon, 1, size=1, duration_s=5000)
    for size in [1000, 1, 100] * 60:
        teach(daemon, 1, size=size, duration_s=10 * size)
    assert limits(daemon, size=1)[0] > 5000


def test_a_kill_for_memory_at_an_unknown_limit_leaves_no_limit_on_memory(daemon):
    teach(daemon, 9)
    teach(daemon, 1, outcome="oom", peak_memory_bytes=MIB)
    assert limits(daemon)[0] and limits(daemon)[1] is None


def test_cores_without_a_node_count_are_on_one_node(daemon):
    teach(daemon, 9, cores=8, node_count=2)
    assert all(limits(daemon)) and limits(daemon, cores=8) == (None, None)


def test_that_holds_for_any_history(daemon, rng):
    given = 0
    for task in map(str, range(25)):
        runs = [
            {
                "task": task,
                "ended_at": START + 3 * HOUR * number,
                "cores": rng.choice([1, 16]),
                "duration_s": HOUR * rng.lognormvariate(0, 0.4),
                "peak_memory_bytes": GIB * rng.lognormvariate(0, 0.4),
                "requested_bytes": 4 * GIB,
                "requested_s": rng.choice([None, 2 * HOUR, 20 * HOUR]),
                "outcome": rng.choice(["ok"] * 6 + ["failed", "cancelled", "timeout", "oom"]),
            }
            for number in range(rng.randrange(1, 250))
        ]
        results(daemon, [request("observe", run) for run in rng.sample(runs, len(runs))])
        question = {"cores": 16, "requested_s": rng.choice([None, 60, 2 * HOUR, 99 * HOUR])}
        prediction = daemon.call("query", task=task, **question)
        for limit, need, bound in [
            ("limit_s", "duration_s", "duration_bound_s"),
            ("limit_bytes", "peak_memory_bytes", "memory_bound_bytes"),
        ]:
            if prediction[limit]:
                given += 1
                assert prediction[limit] >= max(run[need] for run in runs if run["cores"] == 16)
                assert prediction[limit] >= prediction[bound]
    assert given > 30


@pytest.mark.parametrize("field", ["cores", "gpus", "node_count"])
def test_runs_of_another_shape_are_no_evidence(daemon, field):
    teach(daemon, 20, **{field: 2})
    assert all(limits(daemon, **{field: 2})) and limits(daemon, **{field: 4}) == (None, None)


def test_gpus_that_the_scheduler_did_not_count_match_any_question(daemon):
    teach(daemon, 9, "counted")
    teach(daemon, 9, "uncounted", recorded_by="scheduler")
    assert limits(daemon, "counted", gpus=2) == (None, None)
    assert all(limits(daemon, "uncounted", gpus=2))
    assert daemon.call("query", task="uncounted", gpus=2)["notes"] == []


def test_limits_follow_the_size_but_not_far_beyond_those_that_have_run(daemon):
    for size in [10, 20, 40, 80] * 5:
        teach(daemon, 1, size=size, duration_s=size * 600)
    assert 6000 < limits(daemon, size=10)[0] < 12000
    assert limits(daemon, size=1)[0] > 6000
    assert 48000 < limits(daemon, size=80)[0] < 96000 and limits(daemon)[0] > 48000
    assert 96000 < limits(daemon, size=160)[0] < 192000
    assert limits(daemon, size=160)[1] >= 1.9 * limits(daemon, size=80)[1]
    assert limits(daemon, size=170) == (None, None)

    teach(daemon, 20, task="one size", size=80, duration_s=48000)
    assert limits(daemon, task="one size", size=90) == (None, None)


def test_a_slower_or_unknown_node_raises_the_limit_and_a_faster_one_does_not_lower_it(daemon):
    for name, mhz in [("home", 2000), ("slow", 1000), ("fast", 4000), ("unknown", None)]:
        daemon.call("node.set", name=name, mhz=mhz, cores=8, partitions=["all"])
    teach(daemon, 30, node="home")
    home, slow, fast, unknown = (
        limits(daemon, node=node)[0] for node in ("home", "slow", "fast", "unknown")
    )
    assert fast == home and slow > 1.6 * home and unknown > 1.9 * home
    assert limits(daemon, partition="all")[0] == max(slow, unknown)


def test_runs_that_differ_widely_give_none_until_there_are_many(daemon):
    for seconds in [100, 3000, 20000]:
        teach(daemon, 1, duration_s=seconds)
    assert limits(daemon)[0] is None and limits(daemon)[1]
    for seconds in [100, 3000, 20000] * 20:
        teach(daemon, 1, duration_s=seconds)
    assert limits(daemon)[0] > 20000


def test_the_first_of_an_array_to_end_count_for_less_than_runs_in_turn(daemon):
    for task, apart_s in [("array", 1), ("in turn", 9 * HOUR)]:
        for number in range(12):
            seconds = HOUR * (1 + number / 20)
            teach(daemon, 1, task, duration_s=seconds, ended_at=START + apart_s * number)
    assert limits(daemon, "array")[0] > 1.5 * limits(daemon, "in turn")[0]


def test_a_request_that_has_been_enough_is_not_raised(daemon):
    teach(daemon, 3, requested_s=1.1 * HOUR)
    assert limits(daemon, requested_s=1.1 * HOUR)[0] == 1.1 * HOUR
    assert limits(daemon, requested_s=0.9 * HOUR)[0] > HOUR
    teach(daemon, 1, requested_s=1.1 * HOUR, duration_s=1.1 * HOUR, outcome="timeout")
    assert limits(daemon, requested_s=1.1 * HOUR)[0] > 1.6 * HOUR


def test_asking_for_more_than_before_announces_more_work(daemon):
    teach(daemon, 30, requested_s=10 * HOUR)
    usual = limits(daemon, requested_s=10 * HOUR)[0]
    assert usual == limits(daemon)[0] < 2 * HOUR
    assert 9 * usual < limits(daemon, requested_s=100 * HOUR)[0] <= 100 * HOUR


def test_page_cache_that_fills_any_limit_does_not_raise_it(daemon):
    given = 4 * GIB
    for _ in range(4):
        teach(daemon, 8, requested_bytes=given, peak_memory_bytes=given - 4096)
        given = limits(daemon)[1]
        assert given == limits(daemon, requested_bytes=4 * GIB)[1] == 4 * GIB

    teach(daemon, 1, requested_bytes=given, peak_memory_bytes=given, outcome="oom")
    assert limits(daemon, requested_bytes=given)[1] > 6 * GIB


@pytest.mark.parametrize(
    "name",
    "wrap ann/wrap ann/bash ann/interactive ann/salloc ann/allocation ann/lab/wrap/gpu ann:wrap "
    "ann/QLOGIN ann/QRLOGIN ann/job.lsf "
    "ann/sys/dashboard/sys/bc_desktop ann/OnDemand/jupyter ann/python3.11 ann/run.sh u7/-1".split(),
)
def test_a_generic_name_has_limits_only_for_the_same_script(daemon, name):
    teach(daemon, 9, name)
    teach(daemon, 9, name, script_hash="small", duration_s=60)
    teach(daemon, 2, name, script_hash="large")
    assert "generic_name" in daemon.call("query", task=name)["notes"]
    assert limits(daemon, name) == limits(daemon, name, script_hash="large") == (None, None)
    assert limits(daemon, name, script_hash="small")[0] > 60


@pytest.mark.parametrize("name", ["wrap/align", "ann/wrap_genome", "ann/run_bwa.sh", "ann/r"])
def test_other_names_need_no_script(daemon, name):
    teach(daemon, 9, name, script_hash="one")
    assert all(limits(daemon, name))
    assert limits(daemon, name, script_hash="2") == limits(daemon, name)


def test_query_rank_and_report_show_the_same_limits(daemon):
    daemon.call("node.set", name="n", cores=8)
    teach(daemon, 12, "ann/t", node="n", requested_s=48 * HOUR, requested_bytes=64 * GIB)
    wanted = limits(daemon, "ann/t")
    (ranked,) = daemon.call("rank", task="ann/t")["ranking"]
    (row,) = daemon.json("report")["tasks"]
    assert (ranked["limit_s"], ranked["limit_bytes"]) == wanted
    assert (row["limit_s"], row["limit_bytes"]) == wanted
    assert (row["advised_s"], row["advised_bytes"]) == wanted

    options = f"--time={row['sbatch_time']} --mem={row['sbatch_mem']}"
    assert options in daemon.ctl("report").stdout
    assert options in daemon.ctl("query", "ann/t").stdout


def test_a_timeout_among_varied_runs_raises_the_limit_within_reason(daemon):
    for duration_s in (10000, 20000, 40000, 15000, 30000):
        teach(daemon, 1, duration_s=duration_s, requested_s=86400)
    teach(daemon, 1, duration_s=86400, requested_s=86400, outcome="timeout")
    assert 1.5 * 86400 <= limits(daemon, requested_s=86400)[0] <= 4 * 86400
