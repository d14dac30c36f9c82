"""What the submit hook tells a user, given the limits in the daemon's answer."""

import json
import re

import pytest
from hook import MIB, UNSET, annotation, saying

GIB = 1024 * MIB
ANSWER = {
    "basis": "measured",
    "runs": 5,
    "notes": ["may_time_out", "may_run_out_of_memory"],
    "confidence": 0.95,
    "duration_s": 100,
    "duration_bound_s": 110,
    "limit_s": 600,
    "limit_bytes": 600 * MIB,
}
GENERIC = {**dict.fromkeys(ANSWER), "basis": "none", "notes": ["generic_name"]}


def reply(**fields):
    return saying(json.dumps({"result": {**ANSWER, **fields}}).encode())


def remarks(hook, **job):
    outcome = hook.submit(**{"time_limit": UNSET, **job})
    assert not outcome.log
    return re.findall(r"(small|far more)[^(]*\(try (\S+)\)", "".join(outcome.told))


@pytest.mark.parametrize(
    "answer, job, remark",
    [
        ({}, {"time_limit": 9}, ("small", "--time=00:10:00")),
        ({}, {"time_limit": 10}, None),
        ({}, {"time_limit": 39}, None),
        ({}, {"time_limit": 40}, ("far more", "--time=00:10:00")),
        ({"limit_s": 60}, {"time_limit": 30}, None),
        ({"limit_s": 60}, {"time_limit": 31}, ("far more", "--time=00:01:00")),
        ({"limit_s": 90060}, {"time_limit": 60}, ("small", "--time=1-01:01:00")),
        ({"limit_s": None}, {"time_limit": 1}, None),
        ({"notes": []}, {"time_limit": 1}, None),
        ({}, {"min_mem_per_node": 599}, ("small", "--mem=600M")),
        ({}, {"min_mem_per_node": 600}, None),
        ({}, {"min_mem_per_node": 2400}, ("far more", "--mem=600M")),
        ({"limit_bytes": 100 * MIB}, {"min_mem_per_node": 1100}, None),
        ({"limit_bytes": 2 * GIB}, {"min_mem_per_node": 1}, ("small", "--mem=2G")),
        ({"limit_bytes": 20001 * MIB}, {"min_mem_per_node": 1}, ("small", "--mem=20001M")),
        ({"limit_bytes": None}, {"min_mem_per_node": 1}, None),
        ({}, {"min_mem_per_cpu": 1, "min_cpus": 7}, ("small", "--mem-per-cpu=86M")),
        ({}, {"time_limit": 1, "shared": 0}, ("small", "--time=00:10:00")),
        # The cores or the GPUs are not known, so the limit may be that of a job with more.
        ({}, {"time_limit": 1, "min_nodes": 1, "max_nodes": 2}, None),
        ({}, {"time_limit": 1, "tres_per_socket": "gres/gpu:1"}, None),
        # Slurm chooses how many of these tasks share a node.
        ({}, {"min_mem_per_cpu": 9000, "min_cpus": 4, "num_tasks": 4}, None),
        (
            {},
            {"mem_per_tres": "gres/gpu:100", "tres_per_node": "gres/gpu:2"},
            ("small", "--mem-per-gpu=300M"),
        ),
    ],
)
def test_a_request_is_judged_by_the_limit(hook, server, answer, job, remark):
    server.respond = reply(**answer)
    assert remarks(hook, **job) == ([remark] if remark else [])
    assert len(server.questions) == 1


def test_a_default_is_advised_on_but_is_not_the_users_request(hook, server):
    server.respond = reply()
    hook.partitions["main"].update(default_time=5, def_mem_per_node=100)
    assert remarks(hook) == [("small", "--time=00:10:00"), ("small", "--mem=600M")]
    assert "req" not in annotation(hook.submit(time_limit=UNSET).changes["admin_comment"])


@pytest.mark.parametrize("partitions", ["main,other", "other,main"])
def test_of_several_partitions_the_largest_limit_counts_if_all_have_one(hook, server, partitions):
    answers = {
        "main": reply(duration_bound_s=500),
        "other": reply(limit_s=900, limit_bytes=None),
    }
    server.respond = lambda send: answers[server.questions[-1]["partition"]](send)
    word = annotation(hook.submit(partition=partitions).changes["admin_comment"])
    assert (word["bound"], word["limit"], word.get("mem_limit")) == (500, 900, None)


@pytest.mark.parametrize(
    "session",
    [
        {"script": None},
        {"name": "ondemand/sys/dashboard/sys/jupyter"},
        {"work_dir": "/home/alice/ondemand/data/sys/dashboard/batch_connect/sys/jupyter/output/1"},
    ],
)
def test_a_session_gets_no_limit_and_no_hash(hook, server, session):
    server.respond = reply(notes=["generic_name"])
    outcome = hook.submit(**session)
    assert annotation(outcome.changes["admin_comment"]).keys() == {"time", "bound", "conf", "req"}
    assert not outcome.told


def test_a_generic_name_is_asked_about_again_with_the_scripts_hash(hook, server):
    server.respond = reply(**GENERIC)
    comment = hook.submit(partition="main,other").changes["admin_comment"]
    hash = re.fullmatch("profd:script=([0-9a-f]{24})", comment)[1]
    asked = [(question["partition"], question.get("script_hash")) for question in server.questions]
    assert asked == [("main", None), ("main", hash), ("other", hash)]


def test_the_hash_follows_the_script_its_arguments_and_its_folder(hook, server):
    def comment(**job):
        return hook.submit(**job).changes["admin_comment"]

    server.respond = reply(**GENERIC)
    jobs = [{"script": f"#!/bin/sh\nalign {n}"} for n in range(200)] + [{}, {"work_dir": "/"}]
    jobs += [{"argc": len(argv) + 1, "argv": argv} for argv in (["ab"], ["a", "b"], ["ab", ""])]
    assert len({comment(**job) for job in jobs}) == len(jobs)
    assert comment(time_limit=5, environment={"SSH_TTY": "/dev/pts/1"}) == comment()


@pytest.mark.parametrize("job", [{"script": "#" * 40_000}, {"argc": 2001, "argv": [""] * 2000}])
def test_a_very_long_job_is_not_hashed(hook, server, job):
    server.respond = reply(**GENERIC)
    assert vars(hook.submit(**job)) == {"changes": {}, "told": [], "log": ""}
