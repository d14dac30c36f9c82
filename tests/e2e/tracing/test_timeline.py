"""profctl trace --timeline."""

import json
import shutil
import struct
from collections import Counter, defaultdict

import pytest
from clog2 import MESSAGE, define, event, merged, record
from harness import DATA, PUBLIC_TRACES, TRACES, profctl
from otf2_writer import STREAM, Archive, needs_otf2
from pytest import approx

OTF2 = [*(DATA / "otf2").glob("*/*.otf2"), *(PUBLIC_TRACES.parent / "otf2").glob("*/*.otf2")]
ALL_TRACES = [
    *sorted(TRACES.glob("*.?log*")),
    TRACES / "kept_v241_p2_r1.local",
    *sorted(path for path in PUBLIC_TRACES.glob("*.?log*") if path.stem != "invalid"),
    *(pytest.param(path, marks=needs_otf2) for path in sorted(OTF2)),
]


def ns(microseconds):
    return round(1000 * microseconds)


class Timeline:
    """The file as a viewer takes it. Slices are (start, end, name, pid), in nanoseconds."""

    def __init__(self, trace, *options, **more):
        text = profctl("trace", trace, "--timeline", "-", *options, **more).stdout
        self.events = json.loads(text)["traceEvents"]
        self.lanes, self.overlapping, self.flows = defaultdict(list), [], []
        starts = {}

        for found in self.events:
            kind, lane = found["ph"], (found["pid"], found["tid"])
            time = ns(found.get("ts", 0))
            if kind == "X":
                self.lanes[lane].append((time, time + ns(found["dur"]), found["name"], lane[0]))
            elif kind in "bs":
                assert (kind, found["id"]) not in starts
                starts[kind, found["id"]] = time, lane
            elif kind == "e":
                start, _ = starts.pop(("b", found["id"]))
                self.overlapping.append((start, time, found["name"], lane[0]))
            elif kind == "f":
                self.flows.append((*starts.pop(("s", found["id"])), time, lane))

        assert not starts
        assert set(self.lanes) <= set(self.names("thread_name"))
        assert all(start <= end for start, _, end, _ in self.flows)
        for slices in self.lanes.values():
            slices.sort(key=lambda found: found[0])
            assert_nested(slices)
        self.slices = [found for slices in self.lanes.values() for found in slices]

    def names(self, what):
        named = (found for found in self.events if found["ph"] == "M" and found["name"] == what)
        return {(found["pid"], found["tid"]): found["args"]["name"] for found in named}

    def arrows(self):
        """From a time in seconds and a rank, to another."""
        return sorted((s / 1e9, one[0], e / 1e9, other[0]) for s, one, e, other in self.flows)


def assert_nested(slices):
    ends = []
    for start, end, *_ in slices:
        while ends and ends[-1] <= start:
            ends.pop()
        assert start <= end and (not ends or end <= ends[-1])
        ends.append(end)


def message(time, rank, peer, sent, tag=0):
    body = struct.pack(">iiiii4x", -101 if sent else -102, 0, peer, tag, 8)
    return record(time, MESSAGE, body, rank)


@pytest.mark.parametrize("path", ALL_TRACES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_timeline_has_the_states_and_messages_of_the_summary(path):
    summary = json.loads(profctl("trace", path, "--json").stdout)
    timeline = Timeline(path)
    counts, seconds = Counter(), Counter()
    for start, end, name, _ in timeline.slices + timeline.overlapping:
        counts[name] += 1
        seconds[name] += (end - start) / 1e9

    for name, state in summary["states"].items():
        pieces = dict(state.get("pieces", {}))
        total = state["total"] + pieces.pop("total", 0)
        unfinished = state.get("unmatched_starts", 0)
        assert counts[name] == state["count"] + sum(pieces.values()) + unfinished, name
        rounding = counts[name] * (1e-6 if "arrows" in summary else 1e-9)
        assert unfinished or seconds[name] == approx(total, abs=rounding), name

    if "arrows" in summary:
        assert not timeline.overlapping
        assert len(timeline.flows) == sum(found["count"] for found in summary["arrows"].values())
    elif path.stem == "v220_split_p4":
        # Its peers are ranks of communicators that the format does not name.
        assert not timeline.flows
    elif not summary.get("local"):
        messages = summary["messages"]
        assert len(timeline.flows) == min(messages["sent"], messages["received"])
        assert len(timeline.names("thread_name")) == sum(map(len, summary["threads"].values()))


def test_clog_messages_are_matched_as_the_converter_to_slog_did():
    ours = Timeline(TRACES / "v1_ring_p4.clog").arrows()
    theirs = Timeline(TRACES / "conv_ring_p4.slog").arrows()
    assert len(ours) == len(theirs) > 0
    shift = ours[0][0] - theirs[0][0]
    for (start, source, end, target), other in zip(ours, theirs):
        assert (start - shift, source, end - shift, target) == approx(other, abs=1e-8)


def test_states_that_do_not_nest_keep_their_times():
    trace = [
        event(10, 600),
        event(11, 602),
        event(12, 601),
        event(13, 604),
        event(14, 603),
        event(14, 607),
        event(15, 5000),
        define(15, 600, 601, b'"caf\xe9"'),
    ]
    timeline = Timeline("-", input=merged(trace))
    assert timeline.slices == [(0, 2e9, '"caf\\xe9"', 0), (3e9, 5e9, "#604", 0)]
    assert timeline.overlapping == [(1e9, 4e9, "#602", 0)]
    assert [e["name"] for e in timeline.events if "unfinished" in e.get("args", {})] == ["#604"]
    assert [(e["name"], e["ts"]) for e in timeline.events if e["ph"] == "i"] == [("#5000", 5e6)]


def test_random_states_come_out_whole_in_any_window(rng):
    for _ in range(10):
        trace, expected, starts = [event(0, 5000)], [], {}
        first, last = sorted(rng.sample(range(100), 2))
        for time in sorted(rng.choices(range(100), k=150)):
            state = rng.randrange(600, 612, 2)
            trace.append(event(time, state + (state in starts)))
            if state in starts:
                expected.append((starts.pop(state), time, state))
            else:
                starts[state] = time
        expected += [(start, time, state) for state, start in starts.items()]

        timeline = Timeline("-", "--from", first, "--to", last, input=merged(trace))
        assert sorted(timeline.slices + timeline.overlapping) == sorted(
            (max(start, first) * 1e9, min(end, last) * 1e9, f"#{state}", 0)
            for start, end, state in expected
            if max(start, first) < min(end, last) or first <= start == end <= last
        )


def test_of_slices_that_start_together_the_outer_comes_first():
    starts = [event(0, 600), event(1, 602), event(1, 604)]
    trace = merged([*starts, event(2.5, 605), event(8, 603), event(9, 601)])
    timeline = Timeline("-", "--from", "2s", "--to", "3000ms", input=trace)
    assert timeline.slices == [(2e9, 3e9, "#600", 0), (2e9, 3e9, "#602", 0), (2e9, 25e8, "#604", 0)]


def test_a_window_keeps_each_message_with_its_own_receive():
    sends = [message(time, 0, 1, True) for time in (0, 1, 4, 8)] + [message(8, 0, 1, True, tag=5)]
    receives = [message(time, 1, 0, False, tag) for time, tag in [(2, 0), (5, 0), (6, 0), (7, 5)]]
    trace = merged([*sends, *receives, message(12, 1, 0, False)])

    everything = [(0, 0, 2, 1), (1, 0, 5, 1), (4, 0, 6, 1), (7, 1, 8, 0), (8, 0, 12, 1)]
    assert Timeline("-", input=trace).arrows() == everything
    window = Timeline("-", "--from", 3, "--to", 9, input=trace)
    assert window.arrows() == everything[2:4]
    assert (4e9, 4e9, "send", 0) in window.slices


@needs_otf2
def test_otf2_messages_find_their_ranks_in_any_communicator(directory):
    with Archive(directory / "a", nodes=(0, 0, 1)) as archive:
        reverse, bridge = archive.communicator([2, 1, 0]), archive.communicator([1], [2, 0])
        zero, one, two = archive.ranks
        zero.send(0, 0, 8, communicator=reverse)
        zero.send(1, 2, 8)
        two.receive(2, 0, 8)
        two.receive(3, 2, 8, communicator=reverse)
        one.send(4, 1, 8, communicator=bridge)
        zero.receive(5, 0, 8, communicator=bridge)
        archive.add_location(2, STREAM).visit(1, 2, "kernel")

    timeline = Timeline(archive.anchor)
    assert timeline.arrows() == [(0, 0, 3, 2), (1, 0, 2, 2), (4, 1, 5, 0)]
    assert timeline.names("process_name")[2, 0] == "Rank 2 on node1"
    assert sorted(timeline.names("thread_name").values()) == ["stream"] + 3 * ["thread"]


def test_a_cut_trace_is_written_as_far_as_the_cut():
    whole = TRACES / "smallblocks_p2.clog2"
    part = Timeline("-", input=whole.read_bytes()[:20000], status=1)
    assert 0 < len(part.slices) < len(Timeline(whole).slices)


def test_the_file_is_written_and_counted(directory):
    trace, out = TRACES / "ring_p4.clog2", directory / "out.json"
    assert "messages on 4 tracks" in profctl("trace", trace, "--timeline", out).stdout
    counts = json.loads(profctl("trace", trace, "--timeline", out, "--json").stdout)
    kinds = Counter(found["ph"] for found in json.loads(out.read_text())["traceEvents"])
    assert (counts["slices"], counts["flows"]) == (kinds["X"], kinds["s"])
    assert counts["bytes"] == out.stat().st_size


@pytest.mark.parametrize(
    "arguments, status, cause",
    [
        ("trace --from 1", 2, "need --timeline"),
        ("trace --timeline old --from 2 --to 1", 2, "--to must be later than --from"),
        ("trace --timeline old --from 1h", 1, "past the end of the trace, which lasts"),
        ("trace --timeline ./trace", 1, "names the trace itself"),
        ("trace --timeline absent/out", 1, "cannot write absent/out"),
        ("trace --timeline /dev/full", 1, "No space left"),
        ("old --timeline trace", 1, "not a CLOG"),
    ],
)
def test_a_refusal_leaves_every_file_as_it_was(directory, arguments, status, cause):
    shutil.copy(TRACES / "ring_p4.clog2", directory / "trace")
    (directory / "old").write_text('{"displayTimeUnit": "ns", "traceEvents": []}')
    before = {path: path.read_bytes() for path in directory.iterdir()}
    assert cause in profctl("trace", *arguments.split(), status=status, cwd=directory).stderr
    assert {path: path.read_bytes() for path in directory.iterdir()} == before
