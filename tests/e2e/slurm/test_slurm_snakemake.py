"""An ordinary user's Snakemake workflow on a real Slurm, with a history in their home directory."""

import json
import os

import pytest
from cluster import AS_USER, obstacle, running_cluster
from workflows import MIB, TWO_LINES, attempts_in, make_home, needs_snakemake

pytestmark = [
    pytest.mark.skipif(bool(obstacle()), reason=str(obstacle())),
    pytest.mark.skipif("PROFD_SLURM_ROOT" in os.environ, reason="that root has no Snakemake"),
    needs_snakemake,
]

RULES = """
rule all:
    input: "fits", "swells"

rule fits:
    input: "input"
    output: "fits"
    resources: mem_mb=4000, slurm_partition="short"
    shell: "echo {resources.mem_mb} > {output}"

rule swells:
    input: "input"
    output: "swells"
    resources: mem_mb=4000, runtime=120
    shell: "python3 swell.py {resources.mem_mb} > {output}"
"""
# With too little memory, it waits for Slurm to notice.
SWELL = """
import signal, sys
held = b"x" * (700 << 20)
if int(sys.argv[1]) < 700:
    signal.pause()
"""
TASKS = ["home:fits", "home:swells"]
SETTINGS = ["JobAcctGatherParams=OverMemoryKill", "PartitionName=short Nodes=small MaxTime=2"]


def test_slurm_is_asked_for_the_limits_and_a_job_that_it_kills_runs_again():
    with running_cluster(*SETTINGS) as cluster:
        home = cluster.home / "work/home"
        home.mkdir()
        taught = dict(size=1000, cores=1, duration_s=60, peak_memory_bytes=20 * MIB)
        lines = (json.dumps(taught | dict(task=task)) + "\n" for task in TASKS * 4)
        files = dict(Snakefile=TWO_LINES + RULES, input="x" * 1000, taught="".join(lines))
        for name, text in (files | {"swell.py": SWELL}).items():
            (home / name).write_text(text)
        variables = [f"{name}={value}" for name, value in make_home(home, cluster.home).items()]

        def as_user(script):
            return cluster.run(*AS_USER, "env", "-C", home, *variables, "sh", "-ec", script)

        try:
            log = as_user(
                "profctl record < taught\n"
                "snakemake --slurm --jobs 2 --max-status-checks-per-second 1 --scheduler greedy"
            ).stderr
            events = map(json.loads, as_user("profctl export").stdout.splitlines())
        finally:
            as_user("profctl home stop")
        jobs = cluster.run("sacct", "-anPX", "--format=JobName,ReqMem,TimelimitRaw,State").stdout
        seen_in_the_job = int((home / "fits").read_text())

    ((fits,), (first, second)) = (attempts_in(log, rule)[rule] for rule in ("fits", "swells"))
    # Its limit is above the partition's two minutes, at which Slurm would hold it for ever.
    assert fits == dict(mem_mb=seen_in_the_job) and seen_in_the_job < 700
    assert first["runtime"] < 120 and second == first | dict(mem_mb=4000)
    assert sorted(line.split("|")[1:] for line in jobs.splitlines()) == sorted(
        [
            [f"{fits['mem_mb']}M", "2", "COMPLETED"],
            [f"{first['mem_mb']}M", str(first["runtime"]), "FAILED"],
            ["4000M", str(first["runtime"]), "COMPLETED"],
        ]
    )

    runs = [event["body"] for event in events if "script_hash" in event.get("body", {})]
    runs = {(run["task"].removeprefix("home:"), run["outcome"]): run for run in runs}
    assert runs.keys() == {("fits", "ok"), ("swells", "oom"), ("swells", "ok")}
    assert runs["swells", "ok"]["peak_memory_bytes"] == pytest.approx(700 * MIB, rel=0.05)
    assert all(run["id"].startswith("slurm:") and "/" in run["id"] for run in runs.values())
    # Snakemake's own share of the job is not the rule's.
    assert runs["swells", "oom"]["requested_bytes"] < (first["mem_mb"] - 50) * MIB
