"""What naming a phase costs the program, when it is not measured and under `profctl run`."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e" / "support"))
from harness import BUILD, ROOT  # noqa: E402

IN_PYTHON = """
import profd, sys, time
pairs, began_ns = int(sys.argv[1]), time.process_time_ns()
for _ in range(pairs):
    with profd.phase("relaxation"):
        pass
print(f"{(time.process_time_ns() - began_ns) / 2 / pairs:.1f}")
"""
PROGRAMS = {"C": [os.path.abspath(sys.argv[1])], "Python": [sys.executable, "-Bc", IN_PYTHON]}


def cost_ns(command: list[str], pairs: int) -> str:
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "client/python")}
    return subprocess.check_output([*command, str(pairs)], env=environment, text=True).strip()


print("CPU time for each begin or end, in ns")
print(f"{'':8}{'unmeasured':>12}{'measured':>12}")
with tempfile.TemporaryDirectory(prefix="profd-") as spool:
    wrapper = [str(BUILD / "client/profctl"), "--socket", f"{spool}/absent", "run"]
    wrapper += ["--task", "bench", "--spool", spool, "--"]
    for language, program in PROGRAMS.items():
        alone, measured = cost_ns(program, 2_000_000), cost_ns(wrapper + program, 20_000)
        print(f"{language:8}{alone:>12}{measured:>12}")
