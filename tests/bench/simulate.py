#!/usr/bin/python3
"""profctl simulate on a made-up log whose queue grows to over 50,000 jobs, again and again.

PROFD_BENCH_JOBS is the number of jobs (a million). Each argument is a set of options to time."""

import json
import os
import random
import resource
import subprocess
import sys
from collections.abc import Iterator

from rig import PROFCTL, scratch

JOBS = int(os.environ.get("PROFD_BENCH_JOBS", 1_000_000))
CORES, USERS = 16384, 500
# In every period, one burst of jobs comes within a minute, and the rest at a steady rate.
PERIOD, BURST = 200_000, 55_000
STEADY_GAP_S = 9


def lines() -> Iterator[str]:
    rng, now = random.Random(1), 0.0
    yield f"; MaxProcs: {CORES}\n"
    for number in range(JOBS):
        now += 60 / BURST if number % PERIOD < BURST else rng.expovariate(1 / STEADY_GAP_S)
        user, program = rng.randrange(USERS), rng.randrange(4)
        cores = 1 << rng.choices(range(13), [1.9**-power for power in range(13)])[0]
        request = 900 * 2 ** ((user + program) % 8)
        seconds = max(1, round(request * min(1, rng.lognormvariate(-1.5, 1))))
        shape = f"{seconds} {cores} -1 -1 {cores} {request} -1 1 {user} 1 {program}"
        yield f"{number} {now:.0f} -1 {shape} 1 1 -1 -1\n"


with scratch() as directory:
    log = directory / "jobs.swf"
    with log.open("w") as file:
        file.writelines(lines())

    for options in sys.argv[1:] or ["--scheduler=easy"]:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        command = [str(PROFCTL), "simulate", "--json", *options.split(), str(log)]
        result = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        cpu_s = sum(after[:2]) - sum(before[:2])
        print(
            f"{result['jobs']:,} jobs at {result['load']:.0%} load, {options}: "
            f"{cpu_s:.0f} s of CPU time, {after.ru_maxrss / 1000:.0f} MB",
            flush=True,
        )
