"""A wrong clock for a daemon of the plain build, through tests/rigs/shifted-clock.c."""

import os
import struct

from harness import PLAIN_BUILD

DAY_S, YEAR_S = 86400, 365 * 86400


class Clock:
    def __init__(self, directory):
        self.path = directory / "clock"
        self.path.write_bytes(bytes(8))
        self.environment = {
            **os.environ,
            "LD_PRELOAD": PLAIN_BUILD / "tests" / "shifted-clock.so",
            "SHIFTED_CLOCK": self.path,
        }

    def shift(self, seconds):
        """From the right time, also while the daemon runs."""
        with open(self.path, "r+b") as file:
            file.write(struct.pack("q", seconds))
