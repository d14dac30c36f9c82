"""What the submit hook makes of profd's answers: annotations, advice and acting."""

import re
import subprocess

import pytest
from harness import wait_until
from hook import MIB, UNLIMITED, UNSET, Hook, annotation, teach, time_option

MAINTENANCE, MAGNETIC = 1, 1 << 32


@pytest.fixture
def hook(directory, daemon):
    daemon.call("node.set", name="n", cores=8, partitions=["main", "other"])
    with Hook(directory, daemon.socket) as hook:
        yield hook


@pytest.fixture
def acting(hook, daemon):
    teach(daemon)
    hook.configure(act="yes")
    hook.slurm_conf.write_text("OverTimeLimit=60\nPartitionName=main\n")
    return hook


def test_by_default_it_only_annotates(hook, daemon):
    teach(daemon)
    hook.slurm_conf.write_text("OverTimeLimit=UNLIMITED\nPartitionName=main\n")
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


def test_in_a_partition_that_profd_lacks_it_annotates_but_does_not_act(acting, daemon):
    daemon.call("node.set", name="n", partitions=["other"])
    outcome = acting.submit()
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
def test_a_weak_prediction_is_neither_advised_nor_acted_on(acting, daemon, job):
    teach(daemon, "alice/rare", runs=2)
    outcome = acting.submit(**job)
    assert list(outcome.changes) == ["admin_comment"] and not outcome.told


def test_a_generic_name_is_advised_and_acted_on_only_for_the_same_script(acting, daemon):
    small = {"name": "wrap", "script": "#!/bin/sh\nsmall\n"}
    word = annotation(acting.submit(**small).changes["admin_comment"])
    teach(daemon, "alice/wrap", script_hash=word["script"])

    outcome = acting.submit(**{**small, "script": "#!/bin/sh\nlarge\n"})
    assert list(outcome.changes) == ["admin_comment"] and not outcome.told
    assert "limit" not in outcome.changes["admin_comment"]
    outcome = acting.submit(**small)
    assert "time_min" in outcome.changes and "far more than it needs" in outcome.told[0]


@pytest.mark.parametrize(
    "slurm_conf",
    [
        "OverTimeLimit=60\nPartitionName=main",
        "overtimelimit = unlimited # all\r\npartitionname=main\r\n",
        'PartitionName="main" Nodes=n \\\n OverTimeLimit=90',
        "PartitionName=DEFAULT OverTimeLimit=60\nPartitionName=main",
        "ClusterName=Big\nInclude %c.conf\nPartitionName=main",
    ],
)
def test_it_acts_where_over_time_covers_the_request(acting, directory, slurm_conf):
    (directory / "big.conf").write_text("OverTimeLimit=60")
    acting.slurm_conf.write_text(slurm_conf)
    changes = acting.submit().changes
    assert changes.keys() == {"admin_comment", "time_min"} and changes["time_min"] == 2


@pytest.mark.parametrize(
    "slurm_conf, reason",
    [
        ("PartitionName=main", "OverTimeLimit is 0 min"),
        ("OverTimeLimit=59\nPartitionName=main", "OverTimeLimit is 59 min"),
        ("#OverTimeLimit=60\nPartitionName=main # OverTimeLimit=60", "is 0 min"),
        ("OverTimeLimit=60\nPartitionName=main OverTimeLimit=0", "is 0 min"),
        ("OverTimeLimit=60\nOverTimeLimit=5\nPartitionName=main", "is 5 min"),
        ("PartitionName=other OverTimeLimit=60\nPartitionName=main", "is 0 min"),
        ("PartitionName=main\nPartitionName=DEFAULT OverTimeLimit=60", "is 0 min"),
        ("OverTimeLimit=60", "is 0 min"),
        ("OverTimeLimit=60\nPartitionName=main\nInclude absent.conf", "cannot read"),
        ("OverTimeLimit=60\nPartitionName=main\nInclude slurm.conf", "nest too deeply"),
        ("SchedulerParameters=time_min_as_soft_limit", "this Slurm ignores"),
    ],
)
def test_elsewhere_it_refuses_and_logs_why_once(acting, slurm_conf, reason):
    acting.slurm_conf.write_text(slurm_conf)
    outcome = acting.submit()
    assert list(outcome.changes) == ["admin_comment"]
    assert "not acting" in outcome.log and reason in outcome.log
    assert not acting.submit().log


@pytest.mark.parametrize("known, acts", [("time_min_as_soft_limit", True), ("bf_window", False)])
def test_a_soft_limit_counts_if_the_loaded_scheduler_knows_it(acting, directory, known, acts):
    plugin = directory / "sched_backfill.so"
    source = f'const char option[] = "{known}";'
    subprocess.run(["cc", "-shared", "-xc", "-", "-o", plugin], input=source, text=True, check=True)
    acting.environment["SCHEDULER_PLUGIN"] = plugin
    acting.slurm_conf.write_text("SchedulerParameters=bf_continue,time_min_as_soft_limit")
    assert ("time_min" in acting.submit().changes) == acts


def test_leeway_that_is_taken_away_ends_the_acting(acting):
    assert "time_min" in acting.submit().changes
    acting.slurm_conf.write_text("PartitionName=main")
    assert wait_until(lambda: "time_min" not in acting.submit().changes)


def test_leeway_that_is_added_waits_for_a_restart(acting):
    acting.slurm_conf.write_text("PartitionName=main")
    acting.submit()
    acting.slurm_conf.write_text("PartitionName=main OverTimeLimit=60")
    outcome = wait_until(lambda: (outcome := acting.submit()).log and outcome)
    assert "restart slurmctld" in outcome.log and "time_min" not in outcome.changes


@pytest.mark.parametrize(
    "job, reason",
    [
        ({"partition": "main,other"}, "in partition other"),
        ({"reservation": "course"}, "its reservation ends"),
        ({"script": "#!/bin/sh\n#SBATCH --signal=USR1@60\n"}, "--signal"),
        ({"environment": {"SBATCH_SIGNAL": "USR1"}}, "--signal"),
        ({"time_min": 30}, ""),
        ({"time_limit": 2}, ""),
        ({"time_limit": UNSET}, ""),
        ({"time_limit": UNLIMITED}, ""),
        ({"script": None}, ""),
        ({"het_job_offset": 0}, ""),
    ],
)
def test_jobs_that_could_be_hurt_or_cannot_gain_keep_their_limits(acting, job, reason):
    outcome = acting.submit(**job)
    assert list(outcome.changes) == ["admin_comment"]
    assert reason in outcome.log and bool(reason) == bool(outcome.log)


def test_acting_takes_no_job_past_a_partitions_limit(acting):
    acting.partitions["main"]["max_time"] = 30
    outcome = acting.submit()
    assert "MaxTime" in outcome.log and "time_min" not in outcome.changes


@pytest.mark.parametrize(
    "flags, start, acts",
    [(MAINTENANCE, 0, False), (MAGNETIC, 0, False), (MAINTENANCE, 1e10, True), (4, 0, True)],
)
def test_near_maintenance_and_magnetic_reservations_stop_it(acting, flags, start, acts):
    acting.reservations["r"] = {"flags": flags, "start_time": start, "end_time": 2e10}
    assert ("time_min" in acting.submit().changes) == acts
