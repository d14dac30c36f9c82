"""Runs a job and records it. Whatever goes wrong with the recording, the job runs."""

from __future__ import annotations

import contextlib
import os
from typing import Any

from .._errors import Error
from . import _versions
from ._attempts import MEMORY, TIME, UNITS
from ._context import Context
from ._measure import Meter

REQUESTED = {MEMORY: "requested_bytes", TIME: "requested_s"}
# Older releases pass these by position.
ARGUMENTS = "input", "output", "params", "wildcards", "threads", "resources"


def _id_inside(slurm_job: str) -> str:
    """As profctl run names a part of a job, so that a report counts the job only once."""
    cluster, restarts = os.environ.get("SLURM_CLUSTER_NAME"), os.environ.get("SLURM_RESTART_COUNT")
    job = ":".join(filter(None, ["slurm", cluster, slurm_job, restarts]))
    return f"{job}/{os.urandom(6).hex()}"


class RecordingFunction:
    """Has the attributes of the rule's function, or Snakemake would take the code for changed."""

    def __init__(self, context: Context, rule: Any) -> None:
        self._context, self._rule, self.__wrapped__ = context, rule, rule.run_func

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "__wrapped__"), name)

    def _is_a_cluster_job(self) -> bool:
        return _versions.is_a_cluster_job(self._context.workflow)

    def _requests(self, resources: Any) -> dict[str, int]:
        """What is left for the job's own work."""
        requests = {}
        for name, field in REQUESTED.items():
            overhead = self._context.overhead[name] if self._is_a_cluster_job() else 0
            if isinstance(amount := resources.get(name), int) and amount * UNITS[name] > overhead:
                requests[field] = round(amount * UNITS[name] - overhead)
        return requests

    def _start_meter(self) -> Meter | None:
        rule = self._rule
        has_command = rule.shellcmd or rule.script or rule.notebook or rule.wrapper or rule.cwl
        try:
            return Meter(is_python=not has_command)
        except (Error, OSError) as error:
            self._context.warn("jobs are not recorded", error)
            return None

    def __call__(self, *args: Any, **kwargs: Any) -> None:
        context, job = self._context, dict(zip(ARGUMENTS, args), **kwargs)
        file = context.note_file(self._rule, dict(job["wildcards"].items()))
        note = file.read()
        note.run = context.describe(self._rule, job["input"], job["resources"])
        note.run.update(self._requests(job["resources"]))
        if self._is_a_cluster_job() and "SLURM_JOB_ID" in os.environ:
            note.slurm_job = os.environ["SLURM_JOB_ID"]
            note.run["id"] = _id_inside(note.slurm_job)
            with contextlib.suppress(OSError):
                file.write(note)

        meter = self._start_meter()
        try:
            self.__wrapped__(*args, **kwargs)
        except BaseException as failure:
            # The scheduling process records it, since Slurm tells only later how it ended.
            if meter:
                note.run.update(meter.stop())
                if isinstance(failure, MemoryError):
                    note.run["outcome"] = "oom"
                with contextlib.suppress(OSError):
                    file.write(note)
            raise
        file.remove()
        if meter:
            context.history.record({**note.run, **meter.stop(), "outcome": "ok"})
