"""What the rules of a workflow share, and how their jobs are described to profd."""

from __future__ import annotations

import hashlib
import os
import stat
from importlib import import_module
from pathlib import Path
from typing import Any, Iterable, Mapping

from ._attempts import MEMORY, TIME
from ._history import History
from ._measure import own_age_s, own_memory_bytes
from ._notes import NoteFile

# In a Slurm job, one Snakemake starts a second under srun.
SNAKEMAKES_IN_A_JOB = 2


def _bytes_at(path: str, above: frozenset[tuple[int, int]]) -> int:
    status = os.stat(path)
    if stat.S_ISREG(status.st_mode):
        return status.st_size

    identity = status.st_dev, status.st_ino
    if identity in above:
        return 0
    with os.scandir(path) as items:
        paths = [item.path for item in items if os.path.isfile(item) or os.path.isdir(item)]
    return sum(_bytes_at(path, above | {identity}) for path in paths)


def size_bytes(paths: Iterable[str]) -> int | None:
    """Of files, and of all below directories. None if one is not there yet, or is a pipe."""
    try:
        return sum(_bytes_at(path, frozenset()) for path in paths)
    except OSError:
        return None


class Context:
    """Made once the Snakefile has been read, and so has chosen its working directory."""

    def __init__(self, workflow: Any, prefix: str, timeout_s: float) -> None:
        self.workflow = workflow
        self.history = History(timeout_s, self.warn)
        # A cluster's job must also hold Snakemake, which there reads the Snakefile as it has here.
        self.overhead = {
            MEMORY: SNAKEMAKES_IN_A_JOB * own_memory_bytes("VmRSS"),
            TIME: SNAKEMAKES_IN_A_JOB * own_age_s(),
        }
        self._prefix = prefix
        self._notes = Path.cwd() / ".snakemake" / "profd"
        self._warned: set[str] = set()

    def log(self, message: str) -> None:
        import_module("snakemake.logging").logger.warning(f"profd: {message}")

    def warn(self, consequence: str, cause: object) -> None:
        """Once for each consequence."""
        if consequence not in self._warned:
            self._warned.add(consequence)
            self.log(f"{consequence}: {cause}")

    def note_file(self, rule: Any, wildcards: Mapping[str, object]) -> NoteFile:
        return NoteFile(self._notes, rule.name, wildcards)

    def describe(self, rule: Any, input: Iterable[str], resources: Any) -> dict[str, Any]:
        """The fields that a job's question and its run share."""
        threads = resources.get("_cores")
        script = f"{rule.name} {rule.shellcmd or rule.script or rule.wrapper or ''}"

        return {
            "task": self._prefix + rule.name,
            "size": size_bytes(input),
            "cores": threads if isinstance(threads, int) and threads > 0 else None,
            "script_hash": hashlib.sha256(script.encode(errors="replace")).hexdigest()[:16],
        }
