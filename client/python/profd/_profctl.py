"""What is left to profctl: finding the daemon, and recording where there may be none."""

from __future__ import annotations

import json
import shutil
import subprocess
import threading
from typing import NamedTuple

from ._connection import Deadline
from ._errors import Unavailable

SITE_SOCKET = "/run/profd/profd.sock"

# By command, what waits for the latest profctl that took too long, so that these do not pile up.
_overdue: dict[str, threading.Thread] = {}


class Place(NamedTuple):
    socket: str
    # Of a user's own history, whose daemon learns of other hosts' runs only when profctl runs.
    home: str | None = None


def call(arguments: list[str], timeout_s: float, input: str = "") -> str:
    """One that takes too long is left to end by its own time limits. It may be reading a long
    history into this host's cache, and each later call would have to begin that again."""
    command, deadline = arguments[0], Deadline(timeout_s)
    too_late = Unavailable(f"profctl {command} did not end in {timeout_s:.2g} s")

    if not input and (earlier := _overdue.get(command)):
        earlier.join(timeout_s)
        if earlier.is_alive():
            raise too_late

    try:
        process = subprocess.Popen(
            ["profctl", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="surrogateescape",
        )
    except OSError as error:
        raise Unavailable(f"cannot run profctl: {error.strerror}") from error

    try:
        output, complaint = process.communicate(input, deadline.left_s())
    except subprocess.TimeoutExpired:
        waiter = threading.Thread(target=process.communicate, daemon=True)
        waiter.start()
        _overdue[command] = waiter
        raise too_late from None
    if process.returncode != 0:
        raise Unavailable(complaint.strip() or f"profctl ended with status {process.returncode}")
    return output


def find_daemon(timeout_s: float) -> Place:
    if not shutil.which("profctl"):
        return Place(SITE_SOCKET)

    found = json.loads(call(["socket", "--json"], timeout_s))
    return Place(found["socket"], found["home"])
