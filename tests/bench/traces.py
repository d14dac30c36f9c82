#!/usr/bin/python3
"""A CLOG-2 file of 170 MB: summarised beside cat, and streamed to a daemon that is being asked."""

import os
import struct
import subprocess
from collections.abc import Iterator
from pathlib import Path

import made_up
from rig import (
    MB,
    PROFCTL,
    ROUNDS,
    TRACES,
    Echo,
    Profd,
    column,
    interleaved,
    scratch,
    show,
    show_ratio,
)
from rig import waits_during

PREAMBLE_BYTES, BLOCK_BYTES, HEADER_BYTES = 1024, 65536, 24
END_LOG, END_BLOCK = 0, 1
BODY_BYTES = {0: 0, 2: 112, 3: 104, 4: 40, 5: 8, 6: 40, 7: 24, 8: 16, 9: 48, 10: 48, 11: 8}
WORK = {5, 6, 7}

Record = tuple[float, int, bytes]


def records_of(trace: bytes) -> Iterator[Record]:
    """Each as its time, its type and all its bytes but the time's."""
    for at in range(PREAMBLE_BYTES, len(trace), BLOCK_BYTES):
        while (kind := struct.unpack_from(">i", trace, at + 20)[0]) != END_BLOCK:
            end = at + HEADER_BYTES + BODY_BYTES[kind]
            yield struct.unpack_from(">d", trace, at)[0], kind, trace[at + 8 : end]
            if kind == END_LOG:
                return
            at = end


def stretched(records: list[Record], size: float) -> Iterator[Record]:
    """The job with its work done again and again, between its own beginning and end."""
    at_work = [i for i, (_, kind, _) in enumerate(records) if kind in WORK]
    work = [records[i] for i in at_work]
    period_s = 1.001 * (work[-1][0] - work[0][0])
    repeats = round(size / sum(8 + len(rest) for *_, rest in work))

    yield from records[: at_work[-1] + 1]
    for repeat in range(1, repeats):
        yield from ((time_s + repeat * period_s, kind, rest) for time_s, kind, rest in work)
    for time_s, kind, rest in records[at_work[-1] + 1 :]:
        yield time_s + (repeats - 1) * period_s * (kind != END_LOG), kind, rest


def write_trace(path: Path, size: float) -> Path:
    recorded = (TRACES / "jacobi_n256_p2.clog2").read_bytes()
    end_block = struct.pack(">diiii", 0, 0, 0, 0, END_BLOCK)
    with open(path, "wb") as file:
        file.write(recorded[:PREAMBLE_BYTES])
        block = bytearray()
        for time_s, _, rest in stretched(list(records_of(recorded)), size):
            if len(block) + 8 + len(rest) + len(end_block) > BLOCK_BYTES:
                file.write((block + end_block).ljust(BLOCK_BYTES, b"\0"))
                block.clear()
            block += struct.pack(">d", time_s) + rest
        file.write(block.ljust(BLOCK_BYTES, b"\0"))
    os.sync()
    return path


def cpu_s(*command: str | Path) -> float:
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime


def peak_bytes(*command: str | Path) -> float:
    """By time(1), since a child of this process would inherit its peak."""
    done = subprocess.run(["/usr/bin/time", "-f%M", *command], capture_output=True, check=True)
    return 1024 * int(done.stderr)


def summarise(large: Path, small: Path) -> None:
    own, tenth, floor = interleaved(
        lambda: cpu_s(PROFCTL, "trace", large),
        lambda: cpu_s(PROFCTL, "trace", small),
        lambda: cpu_s("cat", large),
        rounds=5 * ROUNDS,
    )
    show_ratio("CPU of profctl trace over cat's", own, floor, "at most 6", "ms")
    show_ratio("  over its own for a tenth of the file", own, tenth, unit="ms")
    own, tenth = interleaved(
        lambda: peak_bytes(PROFCTL, "trace", large), lambda: peak_bytes(PROFCTL, "trace", small)
    )
    show("  its memory, MB", own, scale=1 / MB)
    show("  its memory for a tenth, MB", tenth, scale=1 / MB)


def stream(path: Path) -> dict[str, float]:
    with Profd() as profd, Echo() as echo:
        profd.set_nodes(made_up.NODES)
        profd.measure(profd.observes(list(made_up.runs(2000, 16)), depth=16))
        probes = [server.queries(made_up.questions(2000), count=0) for server in (profd, echo)]
        before = profd.resident_bytes("VmRSS")
        own, floor = waits_during(lambda: profd.ctl("ingest", path, "--task", "traced"), *probes)
        assert profd.call("task.get", task="traced")["runs"] == 1
        return {
            "growth": profd.resident_bytes() - before,
            "own": own["p99_s"],
            "floor": floor["p99_s"],
        }


if __name__ == "__main__":
    with scratch() as directory:
        large = write_trace(directory / "large.clog2", 170 * MB)
        summarise(large, write_trace(directory / "small.clog2", 17 * MB))
        (results,) = interleaved(lambda: stream(large))
        show("streamed, the daemon grows by, MB", column(results, "growth"), "at most 16", 1 / MB)
        show("  p99 of queries meanwhile, ms", column(results, "own"), "under 5", 1e3)
        show("  p99 of the echo's meanwhile, ms", column(results, "floor"), scale=1e3)
