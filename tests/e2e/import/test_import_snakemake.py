"""Snakemake's benchmark files."""

import json

import pytest
from importing import CASES, send, send_text, table, without_ids

PLAIN = CASES / "snakemake-benchmark.tsv"
EXTENDED = CASES / "snakemake-benchmark-extended.tsv"
MIB = 2**20
RUN = dict(task="t", duration_s=120.5, peak_memory_bytes=3000 * MIB, cpu_s=114)


@pytest.mark.parametrize(
    "options, change",
    [
        ([], {}),
        (["--map=duration_s=s,peak_memory_bytes=max_rss"], {}),
        (["--map=peak_memory_bytes=max_pss"], dict(peak_memory_bytes=2950 * MIB)),
        (["--map=duration_s=h:m:s"], dict(duration_s=120)),
    ],
)
def test_memory_is_in_mebibytes(options, change):
    sent = send(PLAIN, "--set=task=t", *options)
    assert (without_ids(sent.records), sent.stderr) == ([RUN | change], "")


def test_a_benchmark_without_its_rule_asks_for_one():
    assert "--set task=RULE" in send(PLAIN, status=1).stderr


LOG = """\
[Mon Jan  5 10:00:00 2026]
localrule {rule}:
    input: {inputs}
    benchmark: bench/a, b.tsv
    wildcards: sample=a

group job 1 (jobs in lexicogr. order):

    [Mon Jan  5 10:00:00 2026]
    checkpoint grouped:
        benchmark: bench/c.jsonl
    Error in rule other:
        benchmark: bench/unnamed.tsv
"""


@pytest.mark.parametrize("below", ["", "workdir"])
def test_the_workflows_logs_name_the_rule_of_a_plain_benchmark(directory, below):
    logs, bench = directory / ".snakemake/log", directory / below / "bench"
    logs.mkdir(parents=True)
    bench.mkdir(parents=True)
    for day, rule in enumerate(["renamed", "align"], 1):
        text = LOG.format(rule=rule, inputs="x.fq, " * 200_000)
        (logs / f"2026-01-0{day}T100000.000000.snakemake.log").write_text(text)
    for name in "a, b.tsv", "unnamed.tsv":
        (bench / name).write_bytes(PLAIN.read_bytes())
    (bench / "c.jsonl").write_text(json.dumps({"s": 5, "h:m:s": "0:00:05"}))

    runs = send("a, b.tsv", "../bench/./c.jsonl", cwd=bench).records
    assert sorted(run["task"] for run in runs) == ["align", "grouped"]
    assert send(bench / "a, b.tsv", "--set=task=align").records[0] in runs
    assert send(bench / "a, b.tsv", "--set=task=mine").records[0]["task"] == "mine"
    assert "--set task=RULE" in send(bench / "unnamed.tsv", status=1).stderr

    mapped = bench / "a, b.tsv", "--map=duration_s=s"
    assert send(*mapped).records == send(*mapped, "--set=task=align").records


def test_the_extended_format_needs_no_option():
    assert without_ids(send(EXTENDED).records) == [
        dict(
            task="align",
            duration_s=1800.5,
            peak_memory_bytes=4096 * MIB,
            cpu_s=7020,
            cores=4,
            requested_bytes=8000 * MIB,
            size=12.5 * MIB,
        )
    ]


@pytest.mark.parametrize("write", [lambda row: table([row], "\t"), json.dumps])
def test_inputs_add_up_and_what_was_not_sampled_is_unknown(write):
    row = {
        "wildcards": {"sample": "a"},
        "s": 0.25,
        "h:m:s": "0:00:00",
        "max_rss": "NA",
        "cpu_time": 0,
        "rule_name": "sort",
        "resources": {"tmpdir": "/a': 5", "mem_mb_per_cpu": 9, "mem_mb": "<TBD>", "runtime": 30},
        "input_size_mb": {"it's: 1": 1.5, "b": 2e-06},
    }
    assert without_ids(send_text(write(row)).records) == [
        dict(task="sort", duration_s=0.25, requested_s=1800, size=1.5 * MIB + 2)
    ]


@pytest.mark.parametrize(
    "path, fields, id",
    [
        (PLAIN, "duration_s=s,peak_memory_bytes=max_rss", "fdd3cf0eb799335453e57ce3f2e189a3"),
        (PLAIN, "duration_s=s,peak_memory_bytes=max_rss:MiB", "42771c43dbe7356c283a8fc12009d592"),
        (EXTENDED, "duration_s=s", "cafa174e3ba547c2f8f370847f91a516"),
    ],
)
def test_ids_of_mapped_benchmarks_never_change(path, fields, id):
    (run,) = send(path, "--set=task=t", "--map", fields).records
    assert (run["task"], run["id"]) == ("t", id)


@pytest.mark.parametrize(
    "resources, account",
    [
        ({"tmpdir": "slurm_account", "slurm_account": "Lab", "mem_mb": 1}, "lab"),
        ({"slurm_account": 4711, "mem_mb": 1}, "4711"),
        ({"slurm_account": None, "mem_mb": 1, "tmpdir": "/tmp"}, None),
    ],
)
def test_the_account_is_among_the_resources(resources, account):
    row = {"s": 5, "h:m:s": "0:00:05", "rule_name": "t", "resources": resources}
    for text in table([row], "\t"), json.dumps(row):
        (run,) = send_text(text).records
        assert (run.get("account"), run["requested_bytes"]) == (account, MIB)
