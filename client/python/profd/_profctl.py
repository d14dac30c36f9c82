"""What is left to profctl: finding the daemon, and recording where there may be none."""

from __future__ import annotations

import json
import shutil
import subprocess
from typing import NamedTuple

from ._errors import Unavailable

SITE_SOCKET = "/run/profd/profd.sock"


class Place(NamedTuple):
    socket: str
    # Of a user's own history, whose daemon learns of other hosts' runs only when profctl runs.
    home: str | None = None


def call(arguments: list[str], timeout_s: float, input: str = "") -> str:
    try:
        done = subprocess.run(
            ["profctl", *arguments],
            input=input,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=timeout_s,
        )
    except subprocess.TimeoutExpired:
        raise Unavailable(f"profctl {arguments[0]} did not end in {timeout_s:.2g} s") from None
    except OSError as error:
        raise Unavailable(f"cannot run profctl: {error.strerror}") from error
    if done.returncode != 0:
        raise Unavailable(done.stderr.strip() or f"profctl ended with status {done.returncode}")
    return done.stdout


def find_daemon(timeout_s: float) -> Place:
    if not shutil.which("profctl"):
        return Place(SITE_SOCKET)

    found = json.loads(call(["socket", "--json"], timeout_s))
    return Place(found["socket"], found["home"])
