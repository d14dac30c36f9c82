"""Snakemake on this machine, sized by the Python package. A start of Snakemake costs a second, so
each workflow has rules for several cases."""

import json
import os
import re
import signal
import subprocess
import textwrap
from pathlib import Path

import pytest
from cluster import AS_USER
from harness import CLIENT_BUILD, PATIENCE_S, ROOT, install
from profd.snakemake._context import workflow_prefix
from profd.snakemake._inputs import size_bytes
from users import needs_root
from workflows import MIB, TWO_LINES, attempts_in, guide_blocks, make_home, needs_snakemake

pytestmark = needs_snakemake
OWN = dict(mem_mb=4000, runtime=120)
UNCOPYABLE = """
import threading
class Site:
    def __init__(self):
        self.lock = threading.Lock()
    def memory(self, wildcards):
        return 4000
"""


class Workflow:
    def __init__(self, daemon):
        self.daemon = daemon
        self.directory = daemon.socket.parent / "work"
        self.directory.mkdir()
        (self.directory / "input").write_text("x" * 1000)
        self.environment = os.environ | {
            "PATH": f"{CLIENT_BUILD}/client:{os.environ['PATH']}",
            "PYTHONPATH": str(ROOT / "client/python"),
            # Snakemake then looks for finished jobs every second, and not every ten.
            "CI": "true",
            "PYTHONDONTWRITEBYTECODE": "1",
            "HOME": str(daemon.socket.parent),
            "PROFD_SOCKET": str(daemon.socket),
            "PROFD_SPOOL": str(daemon.socket.parent / "spool"),
        }

    def write(self, rules, start=TWO_LINES, end=""):
        """Each rule makes the file of its name. Unless it says otherwise, it asks for OWN."""
        text = f"{start}rule all:\n    input: {[*rules]}\n"
        for name, body in rules.items():
            body = textwrap.dedent(body).strip()
            if not re.search("^resources:", body, re.M):
                body = f"resources: mem_mb=4000, runtime=120\n{body}"
            if "input:" not in body:
                body = f"input: 'input'\n{body}"
            body = textwrap.indent(f"output: touch({name!r})\n{body}\n", "    ")
            text += f"rule {name}:\n{body}"
        (self.directory / "Snakefile").write_text(text + end)

    def teach(self, *rules, prefix="work:", peak_mib=200):
        """Returns the limits for the file named input."""
        for task in (prefix + rule for rule in rules):
            for size in 500, 1000, 2000, 4000:
                peak = peak_mib * MIB * size / 1000
                run = dict(size=size, cores=1, duration_s=60, peak_memory_bytes=peak)
                self.daemon.call("observe", task=task, id=f"taught{size}", **run)
        limits = self.daemon.call("query", task=task, size=1000, cores=1)
        return dict(mem_mb=limits["limit_bytes"] / MIB, runtime=limits["limit_s"] / 60)

    def run(self, *options, status=0):
        done = subprocess.run(
            ["snakemake", "--cores=2", "--scheduler=greedy", *options],
            cwd=self.directory,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=PATIENCE_S,
        )
        self.log = done.stdout
        assert done.returncode == status, self.log
        return self.log

    def given(self, rule):
        return attempts_in(self.log, rule)[rule]

    def runs(self, rule, prefix="work:"):
        task = prefix + rule
        runs = (event["body"] for event in self.daemon.call("events")["events"])
        return [run for run in runs if run.get("task") == task and "taught" not in run["id"]]


@pytest.fixture
def workflow(daemon):
    return Workflow(daemon)


@needs_root
def test_a_new_user_who_follows_the_guide_reserves_under_half_and_loses_no_job(directory):
    _, snakefile, commands = guide_blocks()
    directory.chmod(0o755)
    home = directory / "home"
    (home / "demo").mkdir(parents=True)
    (home / "demo/Snakefile").write_text(snakefile)
    variables = make_home(home, install(directory / "stage"))

    def as_user(script):
        command = [*AS_USER, "bash", "-ec", f"exec 2>&1\n{script}"]
        done = subprocess.run(command, cwd=home, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout
        return done.stdout

    try:
        log = as_user(commands)
    finally:
        as_user("profctl home stop")

    attempts = attempts_in(log, "order")
    first = [given for output, given in attempts.items() if "old" in output]
    second = [given for output, given in attempts.items() if "new" in output]
    assert first == [[OWN]] * 5 and [len(given) for given in second] == [1, 1, 1]
    assert sum(given[0]["mem_mb"] for given in second) < 3 * OWN["mem_mb"] / 2
    assert all(given[0]["runtime"] < OWN["runtime"] for given in second)
    assert "Based on 8 runs" in log and "profd:" not in log
    for path in (home / "demo/data").iterdir():
        assert (home / "demo/sorted" / path.name).stat().st_size == path.stat().st_size


def test_each_kind_of_rule_is_given_its_limits_and_is_recorded(workflow):
    hold = "python3 -S -c 'b = b\"x\" * (60 << 20)'"
    (workflow.directory / "hold.py").write_text("b = b'x' * (60 << 20)\n")
    (workflow.directory / "folder/below").mkdir(parents=True)
    (workflow.directory / "folder/below/loop").symlink_to("..")
    (workflow.directory / "folder/below/link").symlink_to("../../input")
    rules = dict(
        command=f"shell: '''{hold}; echo {{resources.mem_mb}} > seen'''",
        script="script: 'hold.py'",
        block="run:\n    b = b'x' * (60 << 20)\n    shell('echo {resources.runtime} > seen_there')",
        later="input: 'command', 'folder'\nshell: 'true'",
        in_words="resources: mem='4GB', runtime='2h'\nshell: 'echo {resources.mem} > words'",
        unset="resources: disk_mb=1\nshell: 'true'",
        bound="resources: mem_mb=Site().memory\nshell: 'true'",
        benchmarked="benchmark: 'times'\nshell: 'true'",
    )
    workflow.write(rules, start=UNCOPYABLE, end=TWO_LINES)
    workflow.teach("benchmarked", prefix="")
    limits = workflow.teach(*rules.keys() - {"benchmarked"})
    assert limits["mem_mb"] < 1000 and limits["runtime"] < 10

    assert "profd:" not in workflow.run()
    for name in rules:
        (run,) = workflow.runs(name)
        assert workflow.given(name) == [limits], name
        assert (run["size"], run["cores"], run["outcome"]) == (1000, 1, "ok")
        assert run["requested_bytes"] == limits["mem_mb"] * MIB
        assert run["requested_s"] == limits["runtime"] * 60
        holds_much = name in ("command", "script", "block")
        assert (55 * MIB < run["peak_memory_bytes"] < 200 * MIB) == holds_much, name

    seen = [(workflow.directory / name).read_text() for name in ("seen", "seen_there", "words")]
    memory, runtime = map(int, limits.values())
    assert seen == [f"{memory}\n", f"{runtime}\n", f"{memory}MB\n"]
    assert not any((workflow.directory / ".snakemake/profd").iterdir())


def test_a_rules_own_values_hold_where_a_limit_is_missing_or_unsafe(workflow):
    rules = dict(
        new="shell: 'true'",
        skipped="shell: 'true'",
        tight="resources: mem_mb=250, runtime=120\nshell: 'true'",
        too_tight="resources: mem_mb=100, runtime=120\nshell: 'true'",
        derived="params: heap=lambda wildcards, resources: resources.mem_mb\nshell: 'true'",
        per_core="resources: mem_mb_per_cpu=900, runtime=120\nshell: 'true'",
        repeated="benchmark: repeat('times', 2)\nshell: 'true'",
    )
    start = "import profd\nprofd.snakemake.size_rules(workflow, prefix='w:', skip=['skipped'])\n"
    workflow.write(rules, start)
    for prefix in "", "work:", "other:":
        workflow.teach("new", prefix=prefix)
    limits = workflow.teach(*rules.keys() - {"new"}, prefix="w:")

    assert "rule derived keeps its own resources" in workflow.run()
    assert {name: workflow.given(name)[0] for name in rules} == dict(
        new=OWN,
        skipped=OWN,
        tight=limits | dict(mem_mb=250),
        too_tight=limits,
        derived=OWN,
        per_core=dict(runtime=limits["runtime"]),
        repeated=limits | dict(runtime=120),
    )
    assert [len(workflow.runs(name, "w:")) for name in rules] == [1, 0, 1, 1, 1, 1, 2]

    workflow.daemon.ctl("import", workflow.directory / "times")
    assert len(workflow.runs("repeated", "")) == 2


def test_no_job_is_lost_to_a_limit_and_a_retry_raises_only_what_ran_out(workflow):
    rules = dict(
        memory="run:\n    if resources.mem_mb < 4000: raise MemoryError",
        time="shell: 'test {resources.runtime} -ge 120 || exit 124'",
        unclear="shell: 'ulimit -v {resources.mem_mb}000; dd if=input of={output} ibs=1G'",
        growing="""
            resources: mem_mb=lambda wildcards, attempt: 4000 * attempt, runtime=120
            retries: 2
            shell: 'test {resources.runtime} -ge 400 || exit 124'
        """,
        heap="""
            params: heap=lambda wildcards, resources: resources.mem_mb
            shell: 'test {params.heap} -ge 4000'
        """,
        broken="shell: 'false'",
    )
    # As in Snakemake 9, where a rule with such params is sized too.
    workflow.write(rules, f"import snakemake.jobs as j\nj.Job.non_derived_params = ()\n{TWO_LINES}")
    limits = workflow.teach(*rules)

    log = workflow.run("--keep-going", status=1)
    assert "of rule memory ran out of mem_mb with resources from profd" in log
    assert workflow.given("memory") == [limits, limits | dict(mem_mb=4000)]
    assert workflow.given("time") == [limits, limits | dict(runtime=120)]
    assert workflow.given("unclear") == workflow.given("broken") == [limits, OWN]
    longer = [limits | dict(runtime=minutes) for minutes in (120, 240, 480)]
    assert workflow.given("growing") == [limits, *longer]
    assert [name for name in rules if not (workflow.directory / name).exists()] == ["broken"]

    outcomes = {name: [run["outcome"] for run in workflow.runs(name)] for name in rules}
    assert outcomes == dict(
        memory=["oom", "ok"],
        time=["timeout", "ok"],
        unclear=["failed", "ok"],
        growing=["timeout", "timeout", "timeout", "ok"],
        heap=["failed", "ok"],
        broken=["failed", "failed"],
    )


def test_a_daemon_that_hangs_costs_one_warning_and_no_run(workflow):
    rules = {name: "shell: 'true'" for name in ("one", "two")}
    workflow.write(rules, "import profd\nprofd.snakemake.size_rules(workflow, timeout_s=0.1)\n")
    workflow.teach(*rules)

    workflow.daemon.process.send_signal(signal.SIGSTOP)
    try:
        log = workflow.run()
    finally:
        workflow.daemon.process.send_signal(signal.SIGCONT)
    assert log.count("profd:") == 1 and "did not answer in 0.1 s" in log
    assert [workflow.given(name) for name in rules] == [[OWN], [OWN]]

    # The daemon gets each run from its socket's backlog and from the spool.
    workflow.daemon.ctl("deliver", "--spool", workflow.environment["PROFD_SPOOL"])
    for name in rules:
        assert workflow.daemon.call("task.get", task=f"work:{name}")["runs"] == 5


def test_jobs_run_with_no_daemon_and_a_profctl_that_cannot_start(workflow, directory):
    (directory / "profctl").write_text("#!/bin/sh\necho 'no such library' >&2; exit 127\n")
    (directory / "profctl").chmod(0o755)
    workflow.environment["PATH"] = f"{directory}:{workflow.environment['PATH']}"
    del workflow.environment["PROFD_SOCKET"]
    workflow.write(dict(one="shell: 'echo done > {output}'"))

    assert "profd: jobs are not recorded: no such library" in workflow.run()
    assert workflow.given("one") == [OWN] and Path(workflow.directory, "one").read_text()


def test_a_dry_run_shows_limits_from_spooled_runs_and_no_finished_job(workflow):
    rules = dict(done="params: n=lambda wildcards, resources: resources.mem_mb\nshell: 'true'")
    workflow.write(rules, start="")
    workflow.run()
    workflow.teach("done")
    spooled = json.dumps(dict(task="work:new", duration_s=60, peak_memory_bytes=MIB)) + "\n"
    workflow.daemon.stop()
    subprocess.run(["profctl", "record"], input=3 * spooled.encode(), env=workflow.environment)
    workflow.daemon.start()

    workflow.write(rules | dict(new="shell: 'true'"))
    log = workflow.run("--dry-run")
    assert not attempts_in(log, "done") and workflow.given("new")[0]["mem_mb"] < 1000
    assert not (workflow.directory / ".snakemake/profd").exists()


def test_a_snakemake_that_lacks_a_part_runs_as_it_is(workflow):
    start = "from snakemake.jobs import Job\ndel Job.restart_times\n"
    workflow.write(dict(one="shell: 'true'"), start + TWO_LINES)
    workflow.teach("one")
    assert "this Snakemake has no restart_times" in workflow.run()
    assert workflow.given("one") == [OWN]


def test_a_cluster_whose_kills_snakemake_would_not_notice_gets_no_limits(workflow):
    workflow.write(dict(one="shell: 'true'"))
    workflow.teach("one")
    log = workflow.run("--jobs=1", "--cluster=sh -c 'sh $0 >&2; echo 1'")
    assert "without --cluster-status" in log and workflow.given("one")[0] == OWN
    assert len(workflow.runs("one")) == 1


def test_a_workflow_is_named_by_the_place_of_its_snakefile(directory, monkeypatch):
    monkeypatch.setenv("HOME", str(directory))
    (directory / "link").symlink_to("lab/rna")
    prefixes = {
        "Snakefile": "home:",
        "lab/rna/Snakefile": "lab.rna:",
        "lab/rna/workflow/Snakefile": "lab.rna:",
        "link/Snakefile": "lab.rna:",
        "old/rna/Snakefile": "old.rna:",
        "lab/rna/qc.smk": "lab.rna.qc.smk:",
        "größe a:b\udcff/Snakefile": "größe_a_b_:",
        "é" * 99 + "x/Snakefile": "é" * 49 + "x:",
        "/nowhere/rna/Snakefile": "nowhere.rna:",
    }
    assert {path: workflow_prefix(directory / path) for path in prefixes} == prefixes


def test_a_directory_counts_once_however_many_links_lead_to_it(directory):
    for depth in range(40):
        (directory / f"{depth}").mkdir()
        (directory / f"{depth}/file").write_text("x")
        for link in "left", "right":
            (directory / f"{depth}/{link}").symlink_to(f"../{depth + 1}")
    assert size_bytes([directory / "0"]) == 40

    (directory / "0/more").write_text("xx")
    assert size_bytes([directory / "0"]) == 42
