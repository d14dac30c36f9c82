"""`profctl slurm eta` on queues that are played by scripts."""

import json
import os
import time

import pytest
from accounting import node
from harness import profctl
from hook import teach
from pytest import approx

SQUEUE = """#!/usr/bin/python3
import json, sys
columns = [column.split(":0") for column in sys.argv[-1].removeprefix("--Format=").split(",")]
for job in json.load(open(sys.argv[0] + ".json")):
    print("".join(f"{job.get(name, '(null)')}{suffix}" for name, suffix in columns))
"""
SCONTROL = '#!/bin/sh\nfor last; do :; done; cat "$(dirname "$0")/$last"\n'
OTHER = {"UserID": 4242, "UserName": "bob"}


def waiting(id, **fields):
    return {
        "JobArrayID": id,
        "JobID": id,
        "ArrayJobID": str(id).partition("_")[0],
        "State": "PENDING",
        "Reason": "Priority",
        "UserID": os.getuid(),
        "UserName": "ann",
        "Name": "align",
        "Partition": "main",
        "PriorityLong": 100,
        "NumCPUs": 4,
        "NumNodes": 1,
        "TimeLimit": "1:00:00",
        "TimeUsed": "0:00",
    } | fields


def running(id, **fields):
    return waiting(id, State="RUNNING", TimeUsed="1:40", StartTime=int(time.time()) - 100) | fields


def takes(seconds):
    return {"admin_comment": f"profd:time={seconds},bound={seconds * 1.1},conf=0.95"}


@pytest.fixture
def eta(directory):
    def run(jobs, *words, nodes=node("n", " ", CPUTot=4), socket="/absent", **settings):
        files = {"squeue": SQUEUE, "squeue.json": json.dumps(jobs), "scontrol": SCONTROL}
        files |= {"node": nodes, "partition": "", "config": "", "settings": ""}
        for name, text in files.items():
            (directory / name).write_text(text)
            (directory / name).chmod(0o755)
        env = {"PATH": f"{directory}:/usr/bin:/bin", "PROFD_SLURM_CONF": f"{directory}/settings"}
        return profctl("--socket", socket, "slurm", "eta", *words, env=env, **settings)

    return run


def times(done, key="start_at"):
    """From now, by job."""
    result = json.loads(done.stdout)
    return {job["id"]: job[key] and job[key] - result["now"] for job in result["jobs"]}


def test_others_jobs_go_by_the_hooks_word_and_else_by_their_limits(eta):
    jobs = [running(1, **OTHER, **takes(600)), waiting(2, **OTHER), waiting(3, **takes(60))]
    done = eta(jobs, "--json")
    assert times(done) == {"3": approx(500 + 3600, abs=2)}
    assert times(done, "end_at") == {"3": approx(4160, abs=2)}
    assert times(done, "start_earliest_at")["3"] < 4100 < times(done, "start_latest_at")["3"]
    assert done.stderr.count("going by the predictions made at submission") == 1


def test_own_jobs_go_by_what_profd_knows_now(eta, daemon):
    teach(daemon, "ann/align", duration_s=1000, cores=4)
    done = eta([running(1, **takes(200))], "--json", socket=daemon.socket)
    assert times(done, "end_at") == {"1": approx(900, rel=0.1)} and not done.stderr


def test_each_job_of_a_long_queue_gets_its_own_length(eta, daemon):
    teach(daemon, "ann/short", duration_s=500, cores=4)
    teach(daemon, "ann/long", duration_s=2000, cores=4)
    daemon.call("node.set", name="n", partitions=["main"])
    names = ["short", "short", "long"] * 300
    jobs = [
        running(id, Name=name, BatchHost="n" if id % 7 else "gone", **takes(1000))
        for id, name in enumerate(names)
    ]
    done = eta(jobs, "--json", socket=daemon.socket)
    left_s = {str(id): {"short": 400, "long": 1900}[name] for id, name in enumerate(names)}
    assert times(done, "end_at") == approx(left_s, rel=0.2) and not done.stderr


def test_priority_decides_and_nodes_that_are_down_do_not_count(eta):
    jobs = [running(1), waiting(2), waiting(3, PriorityLong=101)]
    nodes = node("a", " ", CPUTot=4, State="IDLE+POWERED_DOWN") + node("b", " ", State="IDLE+DRAIN")
    assert times(eta(jobs, "--json", "2,3", nodes=nodes)) == {"2": 7100, "3": 3500}


def test_dependencies_and_begin_times_are_followed(eta):
    jobs = [
        running("1_1", NumCPUs=1),
        running("1_2", NumCPUs=1, TimeLimit="10:00"),
        waiting(2, NumCPUs=1, Dependency="afterok:1_*(unfulfilled)"),
        waiting(3, NumCPUs=1, Dependency="afterany:1_2(unfulfilled)"),
        waiting(4, Reason="BeginTime", EligibleTime=int(time.time()) + 90000),
        waiting(5, Reason="JobHeldUser", PriorityLong=0),
        waiting(6, Dependency="afterok:5(unfulfilled)"),
        waiting(7, Dependency="singleton(unfulfilled)"),
    ]
    expected = {"2": 3500, "3": 500, "4": approx(90000, abs=60), "5": None, "6": None, "7": None}
    assert times(eta(jobs, "--json", *expected)) == expected
    assert list(times(eta(jobs, "--json", "1"))) == ["1_1", "1_2"]


def test_the_table_says_what_it_cannot_tell(eta):
    jobs = [
        running(1, TimeLimit="UNLIMITED", Name="a\x1b[2J"),
        waiting(2, Reason="QOSMaxJobsPerUserLimit"),
        waiting(3, Reason="Reservation", StartTime=int(time.time()) + 600),
    ]
    lines = eta(jobs).stdout.splitlines()
    assert "no prediction and no limit" in lines[1] and "\x1b" not in lines[1]
    assert "cannot tell (QOSMaxJobsPerUserLimit)" in lines[2]
    assert "Slurm's own estimate (Reservation)" in lines[3]


def test_jobs_that_are_not_there(eta):
    assert "You have no running or waiting jobs" in eta([running(1, **OTHER)]).stdout
    done = eta([running(1)], "1", "9", status=1)
    assert "job 9 is neither" in done.stderr and "running" in done.stdout
    assert "not a job id" in eta([], "align", status=2).stderr
