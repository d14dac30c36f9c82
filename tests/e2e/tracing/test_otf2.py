"""OTF2 archives, in profctl trace and profctl ingest."""

import json
import os
import re
import shutil
import subprocess
from collections import Counter

import pytest
from harness import BUILD, DATA, PLAIN_BUILD, PUBLIC_TRACES, profctl
from otf2_writer import (
    CHUNK_BYTES,
    IS_BUILT,
    MEASUREMENT,
    NEXT,
    PAST,
    POINT,
    STREAM,
    TOTAL,
    USER,
    Archive,
    needs_otf2,
    ticks,
)
from pytest import approx

EZTRACE = DATA / "otf2" / "ring_trace" / "eztrace_log.otf2"
REAL_ARCHIVES = [EZTRACE, *sorted((PUBLIC_TRACES.parent / "otf2").glob("*/*.otf2"))]


def summary(path, **options):
    return json.loads(profctl("trace", path, "--json", **options).stdout)


def recorded(daemon, anchor):
    """The run as the daemon has stored it."""
    daemon.ctl("ingest", anchor, "--task", "t")
    events = [json.loads(line) for line in daemon.ctl("export").stdout.splitlines()]
    (run,) = [event["body"] for event in events if event.get("kind") == "observe"]
    return run


def phases(run, measure="duration_s"):
    return {phase["name"]: phase[measure] for phase in run["phases"]}


def exchange(directory, rounds=3):
    with Archive(directory, nodes=(0, 0)) as archive:
        for rank, thread in enumerate(archive.ranks):
            for n in range(rounds):
                thread.visit(n, n + 0.5, "compute")
                thread.enter(n + 0.5, "MPI_Sendrecv")
                thread.send(n + 0.5, 1 - rank, 100)
                thread.receive(n + 1, 1 - rank, 100)
                thread.leave(n + 1, "MPI_Sendrecv")
    return archive


def printed(anchor):
    """What otf2-print finds: each region's visits and seconds, the messages, and the events."""
    text = subprocess.check_output(["otf2-print", "-A", anchor], stderr=subprocess.DEVNULL).decode()
    rate = int(re.search(r"Ticks per Seconds: (\d+)", text)[1])
    events = re.findall(r"^([A-Z_\d]+) +(\d+) +(\d+)  (.*)", text.split("=== Events")[1], re.M)
    visits, seconds, traffic = Counter(), Counter(), Counter()
    for kind, _, time, rest in events:
        if kind in ("ENTER", "LEAVE"):
            name = re.match(r'Region: "(.*)" <', rest)[1]
            visits[name] += kind == "LEAVE"
            seconds[name] += int(time) if kind == "LEAVE" else -int(time)
        elif re.fullmatch("MPI_I?(SEND|RECV)", kind):
            way = "sent" if kind.endswith("SEND") else "received"
            traffic[way] += 1
            traffic["bytes_" + way] += int(re.search(r"Length: (\d+)", rest)[1])
    times = [int(time) for kind, _, time, _ in events if kind != "METRIC"]
    seconds = {name: total / rate for name, total in seconds.items()}
    return visits, seconds, traffic, len(events), (max(times) - min(times)) / rate


@needs_otf2
@pytest.mark.skipif(not shutil.which("otf2-print"), reason="otf2-tools is not installed")
@pytest.mark.parametrize("anchor", REAL_ARCHIVES, ids=lambda path: path.parent.name)
def test_a_real_archive_agrees_with_otf2_print(daemon, anchor):
    visits, seconds, traffic, events, span_s = printed(anchor)
    found = summary(anchor)
    assert {name: state["count"] for name, state in found["states"].items()} == visits
    assert {name: state["total"] for name, state in found["states"].items()} == approx(seconds)
    assert Counter(found["messages"]) == traffic
    assert (found["events"], found["time"]["span"]) == (events, approx(span_s))

    run = recorded(daemon, anchor)
    assert run["duration_s"] == approx(span_s) == sum(phases(run).values())
    assert run["mpi_s"] == approx(sum(s for name, s in seconds.items() if name.startswith("MPI_")))
    assert run["sent_bytes"] == traffic["bytes_sent"]
    assert "energy_j" not in run


@needs_otf2
def test_regions_become_phases_by_the_rules_of_clog(daemon, directory):
    with Archive(directory / "a", nodes=(0, 1)) as archive:
        first, second = archive.ranks
        first.enter(0, "outer")
        first.enter(1, "inner")
        first.enter(2, "MPI_Send")
        first.send(2, 1, 1000)
        first.send(2, -2, 5)
        first.leave(4, "MPI_Send")
        first.leave(5, "outer")
        first.visit(5, 6, "TRACE BUFFER FLUSH", MEASUREMENT)
        first.leave(7, "inner")
        second.visit(6, 10, "MPI_Recv")
        archive.add_location(0, STREAM).visit(1, 9, "kernel")

    run = recorded(daemon, archive.anchor)
    assert phases(run) == approx({"outer": 0.5, "inner": 3, "mpi": 2, "other": 4.5})
    assert phases(run, "mpi_s") == approx({"outer": 0, "inner": 2, "mpi": 4, "other": 0})
    assert phases(run, "sent_bytes")["inner"] == run["sent_bytes"] == 1000
    assert (run["duration_s"], run["cores"], run["node_count"]) == (10, 2, 2)

    found = summary(archive.anchor)
    assert found["threads"] == {"0": [0, 1], "1": [0]} and found["gpu_streams"] == 1
    assert list(found["states"]["MPI_Recv"]["per_rank"]) == ["1"]
    (outer,) = [s["bins"] for s in found["statistics"]["sets"] if s["label"] == "outer"]
    assert outer[:31] == approx([1] * 31) and outer[33:] == approx([0] * 31)
    assert "2 threads with 1 GPU stream" in profctl("trace", archive.anchor).stdout


@needs_otf2
def test_marked_regions_outrank_functions(daemon, directory):
    with Archive(directory / "a") as archive:
        (thread,) = archive.ranks
        thread.enter(0, "main")
        thread.enter(1, "solve", USER)
        thread.visit(2, 8, "dgemm")
        thread.leave(9, "solve")
        thread.leave(10, "main")
    assert phases(recorded(daemon, archive.anchor)) == approx({"solve": 8, "other": 2})


@needs_otf2
def test_short_functions_give_their_time_to_their_callers(daemon, directory):
    with Archive(directory / "a") as archive:
        (thread,) = archive.ranks
        thread.enter(0, "main")
        for start, name in (0, "assemble"), (2000, "solve"):
            thread.enter(start, name)
            for n in range(start, start + 2000):
                thread.visit(n, n + 1, f"f{n}")
            thread.leave(start + 2000, name)
        thread.visit(4000, 4100, "write")
        thread.leave(4110, "main")

    expected = {"main": 10, "assemble": 2000, "solve": 2000, "write": 100}
    assert phases(recorded(daemon, archive.anchor)) == approx(expected)
    assert len(summary(archive.anchor)["states"]) == 4004
    assert "And 3954 shorter states" in profctl("trace", archive.anchor).stdout


@needs_otf2
def test_of_a_deep_chain_of_calls_the_busiest_are_phases(daemon, directory):
    with Archive(directory / "a") as archive:
        (thread,) = archive.ranks
        now = 0
        for n in range(640):
            thread.enter(now, f"f{n}")
            now += 100 if n % 10 == 0 else 1
        for n in reversed(range(640)):
            thread.leave(now, f"f{n}")
    expected = {f"f{n}": 109 for n in range(0, 640, 10)}
    assert phases(recorded(daemon, archive.anchor)) == approx(expected)


@needs_otf2
def test_any_name_makes_a_phase(daemon, directory):
    with Archive(directory / "a") as archive:
        for n, name in enumerate(["é" * 400, b"caf\xe9\x1b[2J", "", ' "a"\\ ']):
            archive.ranks[0].visit(n, n + 1, name)
    expected = ["é" * 127, r"caf\xe9\x1b[2J", "#2", ' "a"\\ ']
    assert list(phases(recorded(daemon, archive.anchor))) == expected
    assert "\n" + "é" * 20 + "..." + "é" * 10 + " " in profctl("trace", archive.anchor).stdout


@needs_otf2
def test_an_archive_is_one_run_of_the_task_that_its_program_names(daemon, directory):
    with Archive(directory / "scorep-1") as named:
        named.ranks[0].begin_program(0, "/opt/bin/wrf.exe")
        named.ranks[0].visit(0, 1, "main")
    with Archive(directory / "x", name="lulesh") as chosen:
        chosen.ranks[0].visit(0, 1, "main")
    shutil.copytree(directory / "scorep-1", directory / "copy")

    paths = named.anchor, directory / "copy", chosen.anchor, EZTRACE
    assert [line.split(": ")[1] for line in daemon.ctl("ingest", *paths).stdout.splitlines()] == [
        "recorded a run of wrf.exe",
        "already known as a run of wrf.exe",
        "recorded a run of lulesh",
        "recorded a run of ring_trace",
    ]
    assert "several jobs" in daemon.ctl("ingest", *paths[1:3], "--id", "x", status=2).stderr


RISING = [(0, 100), (4, 200), (10, 400)]


@needs_otf2
@pytest.mark.parametrize(
    "name, unit, mode, exponent, samples, listed, of_run",
    [
        ("energy", "J", TOTAL, 0, RISING, [300], 300),
        ("pm/energy", "mJ", TOTAL, 3, RISING, [300], 300),
        ("hdeem/BLADE", "W", POINT, 0, RISING, [2400], 2400),
        ("node power", "Watts", PAST, 0, RISING, [3200], 3200),
        ("node power", "W", NEXT, 0, RISING, [1600], 1600),
        ("energy", "J", TOTAL, 0, [(0.25, 0), (9.75, 95)], [95], 100),
        ("energy", "J", TOTAL, 0, RISING[:2], [100], None),
        ("energy", "J", TOTAL, 0, [(0, 100), (4, 5), (10, 400)], [None], None),
        ("gpu energy", "J", TOTAL, 0, RISING, [300], None),
        ("rapl:::PACKAGE_ENERGY:PACKAGE0", "#", TOTAL, 0, RISING, [3e-7], None),
        ("energy", "#", TOTAL, 0, RISING, [], None),
        ("power", "W", TOTAL, 0, RISING, [], None),
    ],
)
def test_energy_is_read_where_its_meaning_is_clear(
    daemon, directory, name, unit, mode, exponent, samples, listed, of_run
):
    with Archive(directory / "a") as archive:
        archive.ranks[0].visit(0, 10, "main")
        archive.meter(name, unit, mode, samples, exponent=exponent)
    assert [found["energy_j"] for found in summary(archive.anchor)["energy"]] == approx(listed)
    assert recorded(daemon, archive.anchor).get("energy_j") == approx(of_run)


@needs_otf2
@pytest.mark.parametrize("metered, expected", [((0, 1), 600), ((1, 1), None)])
def test_a_run_has_energy_only_if_every_node_has_a_meter(daemon, directory, metered, expected):
    with Archive(directory / "a", nodes=(0, 0, 1)) as archive:
        for thread in archive.ranks:
            thread.visit(0, 10, "main")
        for node in metered:
            archive.meter("energy", "J", TOTAL, RISING, node)
    assert recorded(daemon, archive.anchor).get("energy_j") == approx(expected)


def cut(path, length):
    assert length < path.stat().st_size
    os.truncate(path, length % path.stat().st_size)


def patch(path, offset, data):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(data)


def postpone_end(path):
    patch(path, path.read_bytes().rindex(bytes(ticks(8000))), bytes(ticks(50000)))


@pytest.fixture(scope="module")
def long_archive(tmp_path_factory):
    """Each thread's events take two chunks."""
    return exchange(tmp_path_factory.mktemp("otf2") / "a", 8000).anchor.parent


@needs_otf2
@pytest.mark.parametrize(
    "name, damage, cause",
    [
        ("traces.otf2", lambda path: cut(path, 20), "anchor file is damaged"),
        ("traces.otf2", lambda path: patch(path, 52, b"\x7f"), "is damaged"),
        ("traces.def", os.unlink, "cannot read traces.def, which is part of the archive: No such"),
        ("traces.def", lambda path: cut(path, -10), "traces.def is cut short"),
        ("traces.def", lambda path: patch(path, 18, b"\2\1"), "definitions that the anchor"),
        ("traces/0.def", os.unlink, "cannot read traces/0.def"),
        ("traces/0.evt", os.unlink, "cannot read traces/0.evt"),
        ("traces/0.evt", lambda path: cut(path, 0), "traces/0.evt is cut short"),
        ("traces/0.evt", lambda path: cut(path, CHUNK_BYTES), "traces/0.evt is cut short"),
        ("traces/0.evt", lambda path: cut(path, -1), "traces/0.evt is cut short"),
        ("traces/0.evt", lambda path: patch(path, 4096, bytes(4096)), "traces/0.evt"),
        ("traces/0.evt", lambda path: patch(path, 24, b"\1"), "traces/0.evt: the"),
        ("traces/0.evt", postpone_end, "far more than the archive states"),
    ],
)
def test_damage_is_named_and_makes_no_run(daemon, directory, long_archive, name, damage, cause):
    archive = shutil.copytree(long_archive, directory / "a")
    damage(archive / name)
    assert cause in profctl("trace", archive, status=1).stderr
    assert cause in daemon.ctl("ingest", archive, status=1).stderr
    assert daemon.call("status")["runs"] == 0


@needs_otf2
def test_the_threads_before_the_damage_are_shown(directory):
    archive = exchange(directory / "a")
    cut(archive.files / f"{1 << 32}.evt", -5)
    found = summary(archive.anchor, status=1)
    assert found["states"]["compute"]["count"] == 3 and "cut short" in found["error"]


@needs_otf2
def test_no_damage_crashes_profctl(directory, rng):
    exchange(directory / "a")
    files = sorted(path for path in (directory / "a").rglob("*.*") if path.stat().st_size > 60)
    command = [BUILD / "client" / "profctl", "trace", directory / "a"]
    refusals = 0

    for turn in range(40):
        path = rng.choice(files)
        sound = path.read_bytes()
        patch(path, rng.randrange(len(sound) - 6), rng.randbytes(4))
        timeline = ["--timeline", directory / "out.json"] if turn % 2 else []
        done = subprocess.run(command + timeline, capture_output=True, text=True)
        assert (done.returncode, done.stderr.count("\n")) in [(0, 0), (1, 1)], done.stderr
        refusals += done.returncode
        path.write_bytes(sound)
    assert refusals > 10


@needs_otf2
@pytest.mark.skipif(not shutil.which("time"), reason="GNU time is not installed")
def test_memory_does_not_grow_with_the_events(plain_daemon, directory):
    def peak_kib(*arguments):
        """Of profctl or of its child."""
        command = [PLAIN_BUILD / "client" / "profctl", "--socket", plain_daemon.socket, *arguments]
        done = subprocess.run(["time", "-f%M", *command], capture_output=True, check=True)
        return int(done.stderr)

    def peaks(rounds):
        anchor = exchange(directory / str(rounds), rounds).anchor
        window = "--timeline", directory / "out.json", "--from", rounds - 10
        commands = ["trace"], ["ingest"], ["trace", *window]
        return [peak_kib(*map(str, command), anchor) for command in commands]

    assert peaks(45_000) == approx(peaks(12_000), abs=1024)


def test_an_anchor_file_cannot_be_streamed(daemon):
    cause = "give profctl the path of its anchor file"
    assert cause in profctl("trace", "-", input=EZTRACE.read_bytes(), status=1).stderr
    assert cause in daemon.stream(EZTRACE.read_bytes(), task="t")["error"]["message"]


def test_the_daemon_does_not_link_libotf2():
    assert b"OTF2_Reader" not in (BUILD / "daemon" / "profd").read_bytes()


@pytest.mark.skipif(IS_BUILT, reason="built with libotf2")
def test_a_build_without_libotf2_says_so(daemon):
    for command in "trace", "ingest":
        assert "built without OTF2" in daemon.ctl(command, EZTRACE, status=1).stderr
