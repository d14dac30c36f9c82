"""profctl advise, with its output read by Groovy and Snakemake."""

import json
import re
import shutil
import subprocess

import pytest
from harness import PATIENCE_S, profctl

MIB = 1 << 20
needs_groovy = pytest.mark.skipif(not shutil.which("groovy"), reason="needs Groovy")
needs_snakemake = pytest.mark.skipif(not shutil.which("snakemake"), reason="needs Snakemake")

AWKWARD = [
    "it's",
    'say "$HOME" ${x}',
    "back\\slash\\u000a",
    "x' { System.exit(9) }; withName: 'y",
    "a.c",
    "abc",
    ".*",
    "!negated",
    " padded ",
    "one|two(",
    "line\nbreak\r#SBATCH --mail-user=x",
    "*/ // \\E",
    "größe 🧬\u2028",
    "a:b=c",
    "--cores",
]

# Reads a config as Nextflow does, and prints what each of the named processes gets.
READ_CONFIG = """
import groovy.json.*
def selectors = [:], current
Number.metaClass.getMB = { -> (delegate as long) << 20 }
Number.metaClass.getMin = { -> delegate * 60 }
def scope = new Expando()
def shell = new GroovyShell(new Binding(process: { body -> body.delegate = scope; body() }))
scope.metaClass.methodMissing = { String pattern, arguments ->
    def block = arguments[0]
    block.delegate = selectors[pattern.trim()] = [:]
    block.resolveStrategy = Closure.DELEGATE_ONLY
    block()
}
shell.evaluate(new File(args[0]).getText('UTF-8'))
println JsonOutput.toJson(new JsonSlurper().parse(new File(args[1]), 'UTF-8').collect { name ->
    selectors.findAll { pattern, settings ->
        pattern.startsWith('!') ? !(name ==~ pattern.substring(1)) : name ==~ pattern
    }.values().collect { settings ->
        [1, 2].collect { attempt ->
            settings.collectEntries { key, value ->
                def directive = value.rehydrate([task: [attempt: attempt]], null, null)
                directive.resolveStrategy = Closure.DELEGATE_ONLY
                [key, directive()]
            }
        }
    }
})
"""


def runs(task, mib=100, count=12, **fields):
    return [
        dict(task=task, id=str(i), duration_s=600 + i, peak_memory_bytes=(mib + i) * MIB)
        | dict(ended_at=1.7e9 + 1000 * i, **fields)
        for i in range(count)
    ]


def lines(*histories):
    return "".join(json.dumps(run) + "\n" for history in histories for run in history).encode()


def advise(history, *options, **more):
    return profctl("advise", "-", *options, input=history, **more)


def limits(history, *options):
    return {t["name"]: t for t in json.loads(advise(history, "--json", *options).stdout)["tasks"]}


def trace(rng):
    rows = ["task_id\thash\tname\tstatus\texit\tsubmit\trealtime\tpeak_rss\tcpus\tmemory"]
    for i in range(300):
        name, mib = [("WF:ALIGN", 3000), ("WF:SUB:SORT", 200)][i % 2]
        used = mib * (1.5 if i < 2 else rng.uniform(0.8, 1))
        rows.append(
            f"{i}\t{i % 256:02x}/{i:06x}\t{name} (s{i})\tCOMPLETED\t0\t{1700000000 + 900 * i}000\t"
            f"{rng.randint(5, 10)}m 1s\t{used:.1f} MB\t{8 if i > 297 else 2}\t36 GB"
        )
    rows.append("300\tff/ffffff\tWF:MULTIQC\tCOMPLETED\t0\t1700300000000\t1m\t1 GB\t1\t6 GB")
    return "\n".join(rows).encode()


def test_a_trace_gives_limits_above_all_its_runs_and_the_daemon_gives_the_same(daemon, rng):
    history = trace(rng)
    done = advise(history, "--format=nextflow")
    assert "left out WF:MULTIQC" in done.stderr and "MULTIQC" not in done.stdout

    # The largest runs are the oldest, and the latest are retries with other cores.
    found = limits(history, "--format=nextflow")
    for name, mib in ("WF:ALIGN", 4500), ("WF:SUB:SORT", 300):
        assert mib * MIB < found[name]["limit_bytes"] < 2.5 * mib * MIB
        assert 601 < found[name]["limit_s"] < 1500

    daemon.ctl("import", "-", input=history)
    assert daemon.ctl("advise", "--format=nextflow").stdout == done.stdout


def test_a_request_that_was_always_enough_is_not_raised():
    history = lines(runs("t", requested_bytes=128 * MIB, requested_s=660))
    assert "#SBATCH --time=00:11:00 --mem=128M\n" in advise(history).stdout


def test_a_retrys_request_that_was_enough_for_all_caps_the_limit(daemon):
    history = runs("t", 1000, count=30, requested_bytes=2048 * MIB)
    history[9] |= dict(peak_memory_bytes=5000 * MIB, requested_bytes=6144 * MIB)
    assert "--mem=6G" in advise(lines(history)).stdout
    daemon.ctl("import", "-", input=lines(history))
    assert daemon.json("query", "t", "--requested-memory=2G")["limit_bytes"] > 6144 * MIB
    assert "--mem=6G" in daemon.ctl("advise").stdout


@needs_groovy
def test_groovy_gives_each_process_its_own_limits_whatever_its_name(directory):
    names = [*AWKWARD, "WF:SUB:SORT", "nf-WF_FROM_SLURM"]
    history = lines(*(runs(name, 100 + 300 * i) for i, name in enumerate(names)))
    history += lines(runs("timed", peak_memory_bytes=None))
    expected = limits(history, "--format=nextflow")

    processes = [*names[:-1], "WF:FROM_SLURM", "timed", "stranger"]
    (directory / "config").write_text(advise(history, "--format=nextflow").stdout)
    (directory / "names").write_text(json.dumps(processes))
    (directory / "read.groovy").write_text(READ_CONFIG)
    command = ["groovy", "read.groovy", "config", "names"]
    read = json.loads(subprocess.check_output(command, cwd=directory, timeout=3 * PATIENCE_S))

    for name, (attempts,) in zip(names, read):
        memory, time = expected[name]["limit_bytes"], expected[name]["limit_s"]
        assert attempts == [dict(memory=n * memory, time=n * time) for n in (1, 2)], name
    assert set(read[-2][0][0]) == {"time"} and read[-1] == []


def resources_in_snakemake(directory, profile, rules):
    (directory / "profile").mkdir(exist_ok=True)
    (directory / "profile/config.yaml").write_text(profile)
    (directory / "Snakefile").write_text(
        f"rule all:\n  input: {[f'{i}.out' for i in range(len(rules))]}\n"
        + "".join(
            f"rule:\n  name: {rule!r}\n  output: '{i}.out'\n  resources: mem_mb=7, runtime=7\n"
            "  shell: 'echo {resources.mem_mb} {resources.runtime} > {output}'\n"
            for i, rule in enumerate(rules)
        )
    )
    command = ["snakemake", "--profile", "profile", "--cores=1", "--forceall", "--quiet"]
    subprocess.run(command, cwd=directory, check=True, env={"HOME": directory, "PATH": "/usr/bin"})
    return [list(map(int, (directory / f"{i}.out").read_text().split())) for i in range(len(rules))]


@needs_snakemake
def test_snakemake_runs_each_rule_with_its_limits_or_else_its_own(directory):
    rules = ["align", "no", "größe", "a.c"]
    history = lines(*(runs(name, 100 + 300 * i) for i, name in enumerate({*rules, *AWKWARD})))
    history += lines(runs("new", count=1))
    expected = limits(history, "--format=snakemake")
    assert set(expected) == {*rules, "abc"}

    done = advise(history, "--format=snakemake")
    assert "cannot name such a rule" in done.stderr
    assert resources_in_snakemake(directory, done.stdout, [*rules, "new"]) == [
        *([expected[r]["limit_bytes"] / MIB, expected[r]["limit_s"] / 60] for r in rules),
        [7, 7],
    ]

    empty = advise(lines(runs("new", count=1)), "--format=snakemake", status=3).stdout
    assert resources_in_snakemake(directory, empty, ["new"]) == [[7, 7]]


def test_the_profile_for_snakemake_8_grows_with_each_attempt():
    history = lines(runs("align", 100), runs("sort", 400))
    expected = limits(history, "--format=snakemake")

    # As that Snakemake reads it: each value is a Python expression.
    given = {}
    for line in advise(history, "--format=snakemake8").stdout.split("set-resources:\n")[1].split():
        if line != "-":
            key, _, value = json.loads(line).partition("=")
            given[key] = [eval(value, {"attempt": attempt}) for attempt in (1, 3)]
    assert given == {
        f"{rule}:{resource}": [task[limit] / unit, 3 * task[limit] / unit]
        for rule, task in expected.items()
        for resource, limit, unit in [("mem_mb", "limit_bytes", MIB), ("runtime", "limit_s", 60)]
    }


def test_a_prefix_chooses_one_workflows_rules():
    history = lines(*map(runs, ["ann/rna:align", "ann/dna:align", "ann/align", "ann/rna:"]))
    assert "--prefix" in advise(history, "--format=snakemake").stderr

    chosen = limits(history, "--format=snakemake", "--prefix=rna:")
    assert {name: task["task"] for name, task in chosen.items()} == {"align": "ann/rna:align"}


def test_no_name_adds_a_command_or_a_directive_to_a_batch_script():
    script = advise(lines(*map(runs, AWKWARD))).stdout
    directives = [line for line in script.splitlines() if line and not line.startswith("# task: ")]
    assert len(directives) == len(AWKWARD)
    assert all(re.fullmatch(r"#SBATCH --time=[\d:]+ --mem=\d+M", line) for line in directives)


def test_a_workflow_gets_one_users_tasks_without_the_prefix():
    ann, bob = runs("ann/align", 1000), runs("bob/align", 5000)
    everyone = lines(ann, bob, runs("align", 100), runs("sort"))
    assert set(limits(lines(bob), "--format=snakemake")) == {"align"}
    assert set(limits(everyone)) == {"ann/align", "bob/align", "align", "sort"}
    assert "2 tasks of other users" in advise(everyone, "--format=nextflow").stderr

    chosen = limits(everyone, "--format=nextflow", "--user=ann")
    assert {name: t["task"] for name, t in chosen.items()} == {"align": "ann/align", "sort": "sort"}
    assert set(limits(everyone, "--task=s*", "--task=bob/*")) == {"sort", "bob/align"}


def test_mistakes_are_named(daemon, directory):
    assert "nextflow" in advise(b"", "--format=cwl", status=2).stderr
    assert "need a FILE" in daemon.ctl("advise", "--set=task=t", status=2).stderr
    assert "no task has run" in daemon.ctl("advise", status=3).stderr
    assert "no task fits" in advise(lines(runs("t")), "--task=u", status=3).stderr
    assert profctl("advise", directory / "absent", status=1).stdout == ""
    assert profctl("--socket", directory / "none", "advise", status=4).stdout == ""

    done = advise(lines(runs("t")) + b'{"task":"t"}\n', status=1)
    assert "13" in done.stderr and "#SBATCH" in done.stdout
