"""profctl trace."""

import json
import re

import clog2
import pytest
from harness import PUBLIC_TRACES, TRACES, profctl
from pytest import approx


def traces_in(folder):
    return sorted(p for p in folder.glob("*.*") if p.with_suffix(".expected.json").exists())


def summary(path, **options):
    return json.loads(profctl("trace", path, "--json", **options).stdout)


def assert_same(actual, expected, where):
    if isinstance(expected, dict):
        assert actual.keys() == expected.keys(), where
        for key in expected:
            assert_same(actual[key], expected[key], f"{where}.{key}")
    elif isinstance(expected, list):
        assert len(actual) == len(expected), where
        for one, other in zip(actual, expected):
            assert_same(one, other, where)
    else:
        assert actual == approx(expected, abs=1e-9), where


def assert_matches(path):
    actual = summary(path)
    for key, expected in json.loads(path.with_suffix(".expected.json").read_text()).items():
        assert_same(actual[key], expected, f"{path.name}: {key}")


@pytest.mark.parametrize("path", traces_in(TRACES), ids=lambda path: path.stem)
def test_a_recorded_trace_matches_its_summary(path):
    assert_matches(path)


@pytest.mark.skipif(
    not traces_in(PUBLIC_TRACES), reason="set PROFD_PUBLIC_TRACES to others' traces"
)
def test_others_traces_match_their_summaries():
    for path in traces_in(PUBLIC_TRACES):
        assert_matches(path)


@pytest.mark.parametrize("name", ["v1_jacobi_p2.clog", "conv_jacobi_p2.slog"])
def test_a_pipe_reads_like_a_file(name):
    piped = summary("-", input=(TRACES / name).read_bytes())
    assert {**piped, "file": name} == summary(TRACES / name)


def test_the_computed_preview_agrees_with_the_converters():
    def time_in(statistics, label, start, end):
        (bins,) = [found["bins"] for found in statistics["sets"] if found["label"] == label]
        width = (statistics["end"] - statistics["start"]) / len(bins)
        edges = [statistics["start"] + n * width for n in range(len(bins))]
        return sum(b * max(0, min(end, e + width) - max(start, e)) for b, e in zip(bins, edges))

    ours = summary(TRACES / "v1_jacobi_p2.clog")["statistics"]
    theirs = summary(TRACES / "conv_jacobi_p2.slog")["statistics"]
    for label in "compute", "exchange", "iteration":
        for start in 0, 0.02, 0.04:
            expected = time_in(theirs, label, start, start + 0.02)
            assert time_in(ours, label, start, start + 0.02) == approx(expected, abs=5e-4)


@pytest.mark.parametrize("name", ["v1_jacobi_p2.clog", "conv_jacobi_p2.slog"])
def test_people_get_states_imbalance_messages_and_a_preview(name):
    text = profctl("trace", TRACES / name).stdout
    totals = [
        rank["total"]
        for rank in summary(TRACES / "v1_jacobi_p2.clog")["states"]["compute"]["per_rank"].values()
    ]
    imbalance = 100 * (2 * max(totals) / sum(totals) - 1)
    assert "2 ranks and 2 threads" in text and "200 messages" in text
    assert re.search(rf"^compute +200 .* {imbalance:.1f}% +[01]$", text, re.MULTILINE), text
    assert re.search(r"^iteration +\|[ ▁-█]*█[ ▁-█]*\|$", text, re.MULTILINE), text


@pytest.mark.parametrize(
    "name, length",
    [
        ("smallblocks_p2.clog2", 20000),
        ("v1le_jacobi_p2.clog", 20000),
        ("synthetic_shapes.slog", 5000),
    ],
)
def test_a_cut_trace_is_shown_as_far_as_the_cut(name, length):
    cut = (TRACES / name).read_bytes()[:length]
    done = profctl("trace", "-", "--json", input=cut, status=1)
    assert f"offset {length}: the trace breaks off" in done.stderr

    def intervals(found):
        return sum(state["count"] for state in found["states"].values())

    assert 0 < intervals(json.loads(done.stdout)) < intervals(summary(TRACES / name))
    assert "STATE" in profctl("trace", "-", input=cut, status=1).stdout


@pytest.mark.parametrize(
    "name, offset, patch, cause",
    [
        ("smallblocks_p2.clog2", 8, b"99", "offset 0: the trace is CLOG-02.99"),
        ("smallblocks_p2.clog2", 5120, b"\x40\x59", "goes back"),
        ("v1le_jacobi_p2.clog", 2056, b"\x63", "offset 2048: unknown record type 99"),
        ("synthetic_shapes.slog", 7, b"\x07", "offset 0: the trace is SLOG 0.7"),
        ("synthetic_shapes.slog", 78, b"\x7f\xff\xff\xff", "the thread table has 2147483647 items"),
        ("synthetic_shapes.slog", 3098, b"\xff", "offset 3098: a frame's sectors"),
        ("ring_p4.expected.json", 0, b"", "offset 0: not a CLOG-1, CLOG-2 or SLOG-1 trace"),
    ],
)
def test_damage_is_named_and_makes_no_run(daemon, name, offset, patch, cause):
    data = bytearray((TRACES / name).read_bytes())
    data[offset : offset + len(patch)] = patch
    assert cause in profctl("trace", "-", input=data, status=1).stderr
    assert cause in daemon.ctl("ingest", "-", "--task", "t", input=data, status=1).stderr
    assert daemon.call("status")["runs"] == 0


def test_the_table_has_every_state_of_an_mpe_log(directory):
    records = []
    for n in range(70):
        start = 1000 + 2 * n
        records += [clog2.define(n, start, start + 1, b"state-%d" % n)]
        records += [clog2.event(n, start), clog2.event(n + 0.5, start + 1)]
    (directory / "many.clog2").write_bytes(clog2.merged(records))
    shown = profctl("trace", directory / "many.clog2").stdout.split()
    assert {f"state-{n}" for n in range(70)} <= set(shown)
