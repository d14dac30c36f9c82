"""A long run of everything, for ./dev soak. Its name keeps it out of the tests."""

import os
import time
from pathlib import Path
from statistics import median

from workload import work

SECONDS = float(os.environ.get("PROFD_SOAK_S", 600))
# The allocator keeps some of what threads have freed.
SLACK = {"memory KiB": 2048, "descriptors": 1, "threads": 1, "store KiB": 1024}


def measure(site):
    site.call("events", limit=1)
    process = Path(f"/proc/{site.process.pid}")
    return {
        "memory KiB": int((process / "status").read_text().split("VmRSS:")[1].split()[0]),
        "descriptors": len(os.listdir(process / "fd")),
        "threads": len(os.listdir(process / "task")),
        "store KiB": site.store.stat().st_size // 1024,
    }


def test_the_daemon_stays_flat(site, rng):
    samples, ends = [], time.monotonic() + SECONDS
    while time.monotonic() < ends or len(samples) < 8:
        work(site, rng, 10)
        samples.append(measure(site))

    quarter = len(samples) // 4
    print(f"\n{10 * len(samples)} rounds; medians of the second quarter and of the last:")
    for name, slack in SLACK.items():
        values = [sample[name] for sample in samples]
        early, late = median(values[quarter : 2 * quarter]), median(values[-quarter:])
        print(f"{name}: {early:g}, {late:g}")
        assert late <= early + slack
