"""What the rules of a workflow share, and how their jobs are described to profd."""

from __future__ import annotations

import hashlib
import os
import re
from importlib import import_module
from pathlib import Path
from typing import Any, Iterable, Mapping

from ._attempts import MEMORY, TIME
from ._history import History
from ._inputs import size_bytes
from ._measure import own_age_s, own_memory_bytes
from ._notes import NoteFile

# In a Slurm job, one Snakemake starts a second under srun.
SNAKEMAKES_IN_A_JOB = 2
# A task's name has 255, with its user and its rule.
LONGEST_WORKFLOW_NAME_BYTES = 100


def workflow_prefix(snakefile: str) -> str:
    """Unrelated workflows use the same names for their rules, so each is named by its place."""
    path, home = Path(os.path.realpath(snakefile)), Path(os.path.realpath(os.path.expanduser("~")))
    parts = list(path.relative_to(home if home in path.parents else path.anchor).parts)

    for usual in "Snakefile", "workflow":
        if parts[-1:] == [usual]:
            parts.pop()
    # To profd, a slash would begin the name of another user's task.
    name = re.sub(r"[^\w.+-]", "_", ".".join(parts)).encode() or b"home"
    return name[-LONGEST_WORKFLOW_NAME_BYTES:].decode(errors="ignore") + ":"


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
