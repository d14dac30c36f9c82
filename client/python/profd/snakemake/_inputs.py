"""The size of a job's inputs."""

from __future__ import annotations

import functools
import os
import stat
from typing import Iterable


@functools.lru_cache(maxsize=1024)
def _bytes_below(directory: str, changed_ns: int) -> int:
    """Thousands of jobs may name the same large directory, so it is read once until it changes."""
    total, waiting, seen = 0, [directory], {directory}

    while waiting:
        with os.scandir(waiting.pop()) as items:
            for item in items:
                if os.path.isfile(item):
                    total += item.stat().st_size
                elif os.path.isdir(item) and (target := os.path.realpath(item)) not in seen:
                    seen.add(target)
                    waiting.append(target)
    return total


def _bytes_at(path: str) -> int:
    status = os.stat(path)
    if stat.S_ISREG(status.st_mode):
        return status.st_size
    return _bytes_below(os.path.realpath(path), status.st_ctime_ns)


def size_bytes(paths: Iterable[str]) -> int | None:
    """Of files, and of all below directories. None if one is not there yet, or is a pipe."""
    try:
        return sum(map(_bytes_at, paths))
    except OSError:
        return None
