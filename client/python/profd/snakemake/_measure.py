"""Measures a job where it runs: its commands by profctl run, and a run: block in this process."""

from __future__ import annotations

import contextlib
import functools
import json
import os
import resource
import shutil
import subprocess
import tempfile
import threading
import time
from pathlib import Path
from typing import Any, Iterator

from .. import _profctl

KIB, MIB = 1 << 10, 1 << 20
PROBE_TIMEOUT_S = 10
WORST_FIRST = ["oom", "timeout", "cancelled"]

# Snakemake runs each local job in a thread.
_thread = threading.local()


def own_memory_bytes(figure: str) -> int:
    """VmRSS or VmHWM of this process."""
    status = Path("/proc/self/status").read_bytes()
    return KIB * int(status.partition(f"\n{figure}:".encode())[2].split()[0])


def own_age_s() -> float:
    started_ticks = int(Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[19])
    return time.clock_gettime(time.CLOCK_BOOTTIME) - started_ticks / os.sysconf("SC_CLK_TCK")


@functools.lru_cache(maxsize=None)
def _working_profctl() -> str:
    """A profctl that cannot start on this node must not take the job's command with it."""
    _profctl.call(["--version"], PROBE_TIMEOUT_S)
    return os.path.abspath(shutil.which("profctl") or "profctl")


class _MeasuredProcess(subprocess.Popen):  # type: ignore[type-arg]
    def kill(self) -> None:
        # SIGKILL would end profctl alone.
        self.terminate()


class MeasuringSubprocess:
    """Stands in for the module subprocess where Snakemake starts a job's commands."""

    def __getattr__(self, name: str) -> Any:
        return getattr(subprocess, name)

    @staticmethod
    def Popen(command: Any, **options: Any) -> Any:
        wrapper = getattr(_thread, "wrapper", None)
        if not wrapper or not options.get("shell"):
            return subprocess.Popen(command, **options)

        shell = options.pop("executable", None) or "/bin/sh"
        options["shell"] = False
        return _MeasuredProcess([*wrapper, shell, "-c", command], **options)


def _add_up(commands: list[dict[str, Any]]) -> dict[str, Any]:
    outcomes = {command["outcome"] for command in commands}
    run = {"outcome": next((worst for worst in WORST_FIRST if worst in outcomes), "failed")}

    for name in "node", "account", "gpus":
        run.update({name: command[name] for command in commands if name in command})
    # A command that hands its work to srun has neither figure.
    if commands and all("peak_memory_bytes" in command for command in commands):
        run["peak_memory_bytes"] = max(command["peak_memory_bytes"] for command in commands)
    if commands and all("cpu_s" in command for command in commands):
        run["cpu_s"] = sum(command["cpu_s"] for command in commands)
    if len(commands) == 1:
        run.update(item for item in commands[0].items() if item[0] in ("threads", "phases"))
    return run


def _cpu_s() -> float:
    times = os.times()
    return times.user + times.system + times.children_user + times.children_system


def _largest_child_bytes() -> int:
    return KIB * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss


class Meter:
    """Raises Unavailable or OSError if it cannot measure here."""

    def __init__(self, is_python: bool) -> None:
        profctl = _working_profctl()
        self._is_python = is_python
        self._spool = tempfile.mkdtemp(prefix="profd-")
        # With no daemon at its socket, profctl leaves the run in the spool.
        wrapper = [profctl, f"--socket={os.devnull}", "run", "--task=job", "--id=command"]
        wrapper += [f"--spool={self._spool}", "--"]
        self._began_s, self._cpu_s = time.monotonic(), _cpu_s()
        self._bytes, self._child_bytes = own_memory_bytes("VmRSS"), _largest_child_bytes()
        _thread.wrapper = wrapper

    def _commands(self) -> Iterator[dict[str, Any]]:
        for path in Path(self._spool).glob("*.run"):
            with contextlib.suppress(OSError, ValueError):
                yield json.loads(path.read_text())["run"]

    def stop(self) -> dict[str, Any]:
        """The run's fields. Its outcome is the one that holds if the job has failed."""
        _thread.wrapper = None
        commands = list(self._commands())
        shutil.rmtree(self._spool, ignore_errors=True)
        run = _add_up(commands)
        run.update(duration_s=time.monotonic() - self._began_s, ended_at=time.time())

        if self._is_python:
            peak_bytes, child_bytes = own_memory_bytes("VmHWM"), _largest_child_bytes()
            grown_bytes = max(peak_bytes - self._bytes, KIB)
            # A block may start processes by itself. Each one's peak begins at its parent's size.
            if child_bytes <= max(peak_bytes + MIB, self._child_bytes):
                child_bytes = 0
            if not commands or "peak_memory_bytes" in run:
                held_bytes = max(run.get("peak_memory_bytes", 0), child_bytes)
                run["peak_memory_bytes"] = grown_bytes + held_bytes
                run["cpu_s"] = _cpu_s() - self._cpu_s
            run.pop("threads", None)
            run.pop("phases", None)
        return run
