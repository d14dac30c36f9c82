"""What only Slurm can tell. Where there is none, the answers are empty."""

from __future__ import annotations

import functools
import math
import re
import subprocess
from typing import Any

from ._attempts import MEMORY, TIME

TIMEOUT_S = 10
OUTCOMES = {"OUT_OF_MEMORY": "oom", "TIMEOUT": "timeout"}


def _rows(*command: str) -> list[list[str]]:
    try:
        listing = subprocess.check_output(
            command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, timeout=TIMEOUT_S
        )
    except (OSError, subprocess.SubprocessError):
        return []
    return [line.split("|") for line in listing.decode(errors="replace").splitlines()]


def _kib(text: str) -> float:
    number = re.match(r"[\d.]+", text)
    return float(number[0]) if number else math.nan


def ending(job: str) -> dict[str, Any]:
    """The duration_s of a failed job, and its outcome if it hit a limit."""
    columns = "--format=State,ElapsedRaw,ReqMem,MaxRSS"
    rows = _rows("sacct", "--noheader", "--parsable2", "--units=K", columns, f"--jobs={job}")
    if not rows or any(len(row) != 4 for row in rows) or not rows[0][1].isdigit():
        return {}

    # The job comes before its steps. If only a step ran out of memory, the job has merely failed.
    _, elapsed_s, requested, _ = rows[0]
    for state, _, _, peak in rows:
        # Without cgroups, Slurm cancels a step that it sees above its memory.
        if state.startswith("CANCELLED") and _kib(peak) > _kib(requested):
            state = "OUT_OF_MEMORY"
        if state in OUTCOMES:
            return {"duration_s": int(elapsed_s), "outcome": OUTCOMES[state]}
    return {"duration_s": int(elapsed_s)}


def _minutes(text: str) -> int | None:
    if match := re.fullmatch(r"(?:(?:(\d+)-)?(\d+):)?(\d+):\d+", text):
        days, hours, minutes = (int(part or 0) for part in match.groups())
        return 60 * (24 * days + hours) + minutes
    return None


@functools.lru_cache(maxsize=None)
def most_allowed(partition: str | None) -> dict[str, int | None]:
    """The time limit of that partition or the default one, and its largest node's memory."""
    rows = [
        row
        for row in _rows("sinfo", "--noheader", "--exact", "--format=%P|%l|%m")
        if len(row) == 3
        and (row[0].rstrip("*") in partition.split(",") if partition else row[0].endswith("*"))
    ]
    return {
        TIME: min((limit for row in rows if (limit := _minutes(row[1]))), default=None),
        MEMORY: max((int(row[2]) for row in rows if row[2].isdigit()), default=None),
    }
