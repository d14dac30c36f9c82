"""What the submit hook makes of profd's answers: annotations and advice."""

import re

import pytest
from hook import MIB, UNSET, Hook, annotation, teach, time_option


@pytest.fixture
def hook(directory, daemon):
    daemon.call("node.set", name="n", cores=8, partitions=["main", "other"])
    with Hook(directory, daemon.socket) as hook:
        yield hook


def test_by_default_it_only_annotates(hook, daemon):
    teach(daemon)
    hook.slurm_conf.write_text("PriorityWeightAge=1000\nPartitionName=main\n")
    changes = hook.submit().changes
    assert list(changes) == ["admin_comment"]

    answer = daemon.call(
        "query", task="alice/align", user="alice", partition="main", cores=1, requested_s=3600
    )
    assert annotation(changes["admin_comment"]) == {
        "time": pytest.approx(answer["duration_s"], abs=1),
        "bound": pytest.approx(answer["duration_bound_s"], abs=1),
        "mem": pytest.approx(answer["memory_bound_bytes"], abs=1),
        "conf": 0.95,
        "limit": answer["limit_s"],
        "mem_limit": answer["limit_bytes"],
        "req": 3600,
    }


def test_a_job_with_no_prediction_is_left_alone(hook):
    assert vars(hook.submit()) == {"changes": {}, "told": [], "log": ""}


def test_a_guess_from_other_tasks_is_marked_and_has_no_bound(hook, daemon):
    teach(daemon)
    outcome = hook.submit(name="new", time_limit=600)
    assert re.fullmatch(r"profd:time=\d+,guess=1,req=36000", outcome.changes["admin_comment"])
    assert not outcome.told


def test_the_next_of_a_numbered_series_gets_the_limits_that_a_query_gives(hook, daemon):
    for number in range(1, 9):
        teach(daemon, f"alice/align_{number}", runs=1)
    hook.configure(advise="yes")
    outcome = hook.submit(name="align_9", time_limit=600)

    job = {"task": "alice/align_9", "user": "alice", "cores": 1, "requested_s": 36000}
    answer = daemon.call("query", partition="main", **job)
    word = annotation(outcome.changes["admin_comment"])
    assert word["guess"] == 1 and "bound" not in word
    assert (word["limit"], word["mem_limit"]) == (answer["limit_s"], answer["limit_bytes"])
    (line,) = outcome.told
    assert "jobs of like names" in line and time_option(answer["limit_s"]) in line


@pytest.mark.parametrize("keyword, has_limit", [(1, False), (2, False), (3, True)])
def test_a_low_or_medium_clock_has_no_time_limit(hook, daemon, keyword, has_limit):
    teach(daemon)
    word = annotation(hook.submit(cpu_freq_max=0x80000000 + keyword).changes["admin_comment"])
    assert ("limit" in word) == has_limit and "mem_limit" in word


def test_the_sites_comment_is_kept_and_an_older_word_is_not(hook, daemon):
    teach(daemon)
    comment = hook.submit(admin_comment="100% profd:time=1 billed").changes["admin_comment"]
    assert re.fullmatch(r"100% billed profd:time=10\d,\S+", comment)


def test_of_several_partitions_the_slowest_counts(hook, daemon):
    daemon.call("node.set", name="n", partitions=["main"])
    daemon.call("node.set", name="slow", cores=8, partitions=["other"])
    teach(daemon)
    teach(daemon, node="slow", duration_s=900)
    for partition, time in ("main", 100), ("main,other", 900), ("other,main,other", 900):
        comment = hook.submit(partition=partition).changes["admin_comment"]
        assert annotation(comment)["time"] == pytest.approx(time, rel=0.2)


def test_in_a_partition_that_profd_lacks_it_still_annotates(hook, daemon):
    teach(daemon)
    daemon.call("node.set", name="n", partitions=["other"])
    outcome = hook.submit()
    assert list(outcome.changes) == ["admin_comment"] and not outcome.log


def test_advice_shows_the_daemons_limits(hook, daemon):
    teach(daemon)
    shape = {"cores": 1, "node_count": 1, "requested_s": 36000, "requested_bytes": 100 * MIB}
    answer = daemon.call("query", task="alice/align", user="alice", partition="main", **shape)
    assert hook.submit(time_limit=600, min_mem_per_node=100).told == [
        "profd: going by 12 runs of this job, its time request is far more than it needs "
        f"(try {time_option(answer['limit_s'])}), and its memory request is likely "
        f"too small (try --mem={answer['limit_bytes'] / MIB:.0f}M)"
    ]


def test_limits_for_no_partition_are_shown_only_if_profd_knows_none_of_them(hook, daemon):
    teach(daemon)
    daemon.call("node.set", name="n", partitions=["other"])
    assert hook.submit(time_limit=600).told
    assert not hook.submit(time_limit=600, partition="main,other").told


def test_one_long_run_in_the_past_does_not_make_every_request_too_small(hook, daemon):
    teach(daemon, runs=1, duration_s=7200)
    teach(daemon, runs=70)
    outcome = hook.submit(time_limit=30)
    assert annotation(outcome.changes["admin_comment"])["limit"] > 7200 and not outcome.told


def test_runs_with_gpus_give_no_advice_to_a_job_without(hook, daemon):
    teach(daemon, gpus=2)
    assert hook.submit(time_limit=600, tres_per_node="gres:gpu:2").told
    assert not hook.submit(time_limit=600).told


def test_a_limit_that_has_just_killed_the_job_is_too_small(hook, daemon):
    teach(daemon, duration_s=50)
    teach(daemon, runs=2, duration_s=60, requested_s=60, outcome="timeout")
    assert "time request is likely too small" in hook.submit(time_limit=1).told[0]


def test_no_advice_for_fair_or_absent_requests_or_when_switched_off(hook, daemon):
    teach(daemon)
    assert not hook.submit(time_limit=20, min_mem_per_node=1000).told
    assert not hook.submit(time_limit=UNSET, min_mem_per_node=0).told
    hook.configure(advise="no")
    assert not hook.submit(time_limit=600).told


@pytest.mark.parametrize("job", [{"name": "new"}, {"name": "rare"}, {"min_cpus": 8}])
def test_a_weak_prediction_is_not_advised_on(hook, daemon, job):
    teach(daemon)
    teach(daemon, "alice/rare", runs=2)
    outcome = hook.submit(**job)
    assert list(outcome.changes) == ["admin_comment"] and not outcome.told


def test_a_generic_name_is_advised_only_for_the_same_script(hook, daemon):
    teach(daemon)
    small = {"name": "wrap", "script": "#!/bin/sh\nsmall\n"}
    word = annotation(hook.submit(**small).changes["admin_comment"])
    teach(daemon, "alice/wrap", script_hash=word["script"])

    outcome = hook.submit(**{**small, "script": "#!/bin/sh\nlarge\n"})
    assert list(outcome.changes) == ["admin_comment"] and not outcome.told
    assert "limit" not in outcome.changes["admin_comment"]
    outcome = hook.submit(**small)
    assert "far more than it needs" in outcome.told[0]
