#!/usr/bin/python3
"""What profctl run costs, and how well its runs of xz predict a larger one on fewer cores."""

import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e" / "support"))
from harness import Daemon  # noqa: E402
from wrapping import MIB, PROFCTL, Wrapper  # noqa: E402

XZ = ["xz", "-T2", "-0", "-c"]


def children_cpu_s() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def cost(command: Sequence[str | Path], env: dict[str, str] | None = None) -> tuple[float, float]:
    began, cpu_s = time.monotonic(), children_cpu_s()
    subprocess.run(command, env=env, stdout=subprocess.DEVNULL, check=True)
    return time.monotonic() - began, children_cpu_s() - cpu_s


def overhead(wrapper: Wrapper) -> None:
    job = ["sh", "-c", "sleep 10 & sleep 10 & sleep 10; wait"]
    bare, wrapped = cost(job), cost([PROFCTL, "run", "--task", "idle", *job], wrapper.env)
    wall_ms, cpu_ms = (1000 * (after - before) for before, after in zip(bare, wrapped))
    print(f"A 10 s job takes {wall_ms:.0f} ms longer, and {cpu_ms:.0f} ms more CPU time")


def prediction(wrapper: Wrapper) -> None:
    rng, path = random.Random(1), wrapper.directory / "input"
    words = [rng.randbytes(rng.randint(1, 5)).hex() for _ in range(50000)]
    text = " ".join(rng.choices(words, k=5 * MIB)).encode()
    first, second = sorted(os.sched_getaffinity(0))[:2]
    for name, cores in ("two", 2), ("one", 1):
        wrapper.daemon.call("node.set", name=name, cores=cores, mhz=1000)

    for size in 4 * MIB, 8 * MIB, 16 * MIB:
        path.write_bytes(text[:size])
        run = [PROFCTL, "run", "--task", "xz", "--node", "two", "--size-of", path]
        wall_s, cpu_s = cost(["taskset", "-c", f"{first},{second}", *run, *XZ, path], wrapper.env)
        print(f"{size // MIB} MiB on two cores: {wall_s:.2f} s, {cpu_s:.2f} s of CPU time")

    path.write_bytes(text[: 32 * MIB])
    said_s = wrapper.daemon.call("query", task="xz", node="one", size=32 * MIB)["duration_s"]
    wall_s, cpu_s = cost(["taskset", "-c", str(first), *XZ, path])
    print(f"32 MiB on one core: {wall_s:.2f} s, {cpu_s:.2f} s of CPU time")
    print(f"Predicted: {said_s:.2f} s ({said_s / wall_s - 1:+.1%})")


with tempfile.TemporaryDirectory(prefix="profd-") as directory:
    daemon = Daemon(Path(directory)).start()
    try:
        overhead(Wrapper(daemon))
        prediction(Wrapper(daemon))
    finally:
        daemon.stop()
