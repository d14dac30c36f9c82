"""What only Slurm can tell. Where there is none, the answers are empty."""

from __future__ import annotations

import functools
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


def ending(job: str) -> dict[str, Any]:
    """The outcome and duration_s of a job that hit a limit, which it may not have lived to say."""
    # The job comes first. If only a step ran out of memory, the job has merely failed.
    for row in _rows("sacct", "-nP", "--format=State,ElapsedRaw", f"--jobs={job}"):
        if row[0] in OUTCOMES and row[-1].isdigit():
            return {"outcome": OUTCOMES[row[0]], "duration_s": int(row[-1])}
    return {}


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
