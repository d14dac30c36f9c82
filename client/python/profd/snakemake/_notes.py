"""What the process that schedules a job and the one that runs it tell each other.

On a cluster they share only the working directory, so a job has a file there until it succeeds.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Mapping

from ._attempts import Amounts

FORMAT = 1


@dataclass
class Note:
    # From the scheduling process: the attempt as the rule counts it, and the changed resources.
    attempt: int | None = None
    given: Amounts = field(default_factory=dict)
    # From the running process: all that is known of the run so far.
    run: dict[str, Any] | None = None
    slurm_job: str | None = None


class NoteFile:
    def __init__(self, directory: Path, rule: str, wildcards: Mapping[str, object]) -> None:
        job = json.dumps([rule, sorted((name, str(value)) for name, value in wildcards.items())])
        self.path = directory / hashlib.sha256(job.encode()).hexdigest()[:32]

    def read(self) -> Note:
        try:
            fields = json.loads(self.path.read_text())
            return Note(**fields["note"]) if fields["format"] == FORMAT else Note()
        except (OSError, ValueError, LookupError, TypeError):
            return Note()

    def write(self, note: Note) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        # The job may be killed at any moment.
        partial = self.path.with_suffix(".partial")
        partial.write_text(json.dumps({"format": FORMAT, "note": asdict(note)}))
        os.replace(partial, self.path)

    def remove(self) -> None:
        with contextlib.suppress(OSError):
            self.path.unlink()
