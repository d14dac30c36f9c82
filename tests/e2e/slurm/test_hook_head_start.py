"""The head start that the submit hook gives through a job's site factor."""

import math

import pytest
from harness import wait_until
from hook import UNLIMITED, UNSET, Hook, teach

# A day of waiting is worth 1,000, so the default head start is worth 2,000.
WEIGHT = "PriorityWeightAge=7000\n"
DAY = 1440


@pytest.fixture
def hook(directory, daemon):
    daemon.call("node.set", name="n", cores=8, partitions=["main", "other"])
    with Hook(directory, daemon.socket) as hook:
        hook.configure(act="yes")
        hook.slurm_conf.write_text(WEIGHT)
        yield hook


def factor(hook, **job):
    changes = hook.submit(**job).changes
    assert changes.keys() <= {"admin_comment", "site_factor"}
    return changes.get("site_factor", 0)


def expected(seconds):
    return 2000 * (1 - math.log(seconds / 60) / math.log(DAY))


@pytest.mark.parametrize("socket", [{}, {"socket": "/absent"}])
def test_a_job_of_which_nothing_is_known_goes_by_its_request(hook, socket):
    hook.configure(act="yes", **socket)
    factors = [factor(hook, time_limit=minutes) for minutes in (1, 60, DAY, 7 * DAY, UNLIMITED)]
    assert factors == [2000, round(expected(3600)), 0, 0, 0]


def test_a_job_with_no_request_goes_by_its_partitions_limits(hook):
    assert factor(hook, time_limit=UNSET) == 0
    hook.partitions["main"]["max_time"] = 60
    assert factor(hook, time_limit=UNSET) == round(expected(3600))
    assert factor(hook, time_limit=UNSET, partition="main,other") == 0
    hook.partitions["main"]["default_time"] = 1
    assert factor(hook, time_limit=UNSET) == 2000


def test_a_known_job_goes_by_its_prediction(hook, daemon):
    teach(daemon, duration_s=600)
    assert factor(hook, time_limit=DAY) == pytest.approx(expected(600), rel=0.05)


def test_a_disguise_gains_no_more_than_the_head_start(hook, daemon):
    teach(daemon, duration_s=0.01)
    assert factor(hook, time_limit=30 * DAY) == 2000


def test_the_sites_own_factor_is_kept(hook):
    assert factor(hook, time_limit=1, site_factor=-300) == 1700


@pytest.mark.parametrize(
    "slurm_conf, head_start, points",
    [
        (WEIGHT, "12h", 500),
        (WEIGHT, "1d 12h", 1500),
        (WEIGHT, "1.5d", 1500),
        (WEIGHT, "86400", 1000),
        (WEIGHT, "1-00:00:00", 1000),
        (WEIGHT, "0", 0),
        (WEIGHT, "30d", 3500),
        (WEIGHT + "PriorityMaxAge=14-0", "48h", 1000),
        (WEIGHT + "prioritymaxage = 20160 # minutes\r\n", "48h", 1000),
        (WEIGHT + "PriorityMaxAge=70:00:00", "1h", 100),
        (WEIGHT + "PriorityMaxAge=1-0", "48h", 3500),
        (WEIGHT + "PrioritySiteFactorPlugin=site_factor/none", "48h", 2000),
        ("ClusterName=Big\nInclude %c.conf", "48h", 2000),
        ("PriorityWeightAge=4294967295", "30d", 2147483645),
    ],
)
def test_it_is_scaled_to_the_weight_on_age(hook, directory, slurm_conf, head_start, points):
    (directory / "big.conf").write_text(WEIGHT)
    hook.slurm_conf.write_text(slurm_conf)
    hook.configure(act="yes", head_start=head_start)
    assert factor(hook, time_limit=1) == points


@pytest.mark.parametrize(
    "slurm_conf, reason",
    [
        ("", "long jobs would starve"),
        ("#" + WEIGHT, "long jobs would starve"),
        (WEIGHT + "PriorityMaxAge=0", "long jobs would starve"),
        (WEIGHT + "PriorityMaxAge=soon", "cannot read PriorityMaxAge=soon"),
        (WEIGHT + "PriorityType=priority/basic", "only priority/multifactor"),
        (WEIGHT + "PrioritySiteFactorPlugin=site_factor/own", "belongs to"),
        (WEIGHT + "Include absent.conf", "cannot read"),
        (WEIGHT + "Include slurm.conf", "nest too deeply"),
        ("PriorityWeightAge=20", "under 10 points"),
    ],
)
def test_elsewhere_it_gives_none_and_logs_why_once(hook, slurm_conf, reason):
    hook.slurm_conf.write_text(slurm_conf)
    outcome = hook.submit(time_limit=1)
    assert not outcome.changes and reason in outcome.log
    assert not hook.submit().log


@pytest.mark.parametrize("text", ["soon", "-1h", "31d", "2 weeks", "1:2:3:4", ""])
def test_a_bad_setting_names_its_line(hook, text):
    hook.configure(act="yes", head_start=text)
    outcome = hook.submit(time_limit=1)
    assert not outcome.changes and "line 4: head_start must be a time" in outcome.log


def test_it_ends_when_the_weight_is_taken_away(hook):
    assert factor(hook) > 0
    hook.slurm_conf.write_text("")
    wait_until(lambda: factor(hook) == 0)
