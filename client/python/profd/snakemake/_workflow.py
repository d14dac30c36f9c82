"""Ties the package to Snakemake, which has no interface for this. Five of its parts are wrapped:

Workflow.check           is called once all rules are defined
Rule.expand_resources    gives a job its resources
Rule.run_func            runs a job, in the process that Snakemake chooses for it
Job.restart_times        is consulted when a job has failed
snakemake.shell's Popen  starts a job's commands
"""

from __future__ import annotations

from importlib import import_module
from typing import Any, Collection

from .._errors import InvalidParams
from ._context import Context
from ._measure import MeasuringSubprocess
from ._recording import RecordingFunction
from ._sizing import Sizer


def size_rules(
    workflow: Any, *, prefix: str = "", skip: Collection[str] = (), timeout_s: float = 5
) -> None:
    """Sets mem_mb and runtime of each job from profd's limits, and records each job as it ends.

    Call it once, anywhere in a Snakefile. A rule's task is named `prefix` plus the rule's name.
    The rules named in `skip` are left alone. `timeout_s` is the longest wait for an answer.
    """
    if not hasattr(workflow, "check"):
        raise InvalidParams("size_rules() needs the Snakefile's variable workflow")
    # A module's Snakefile may have the call too.
    if workflow.check.__module__ == __name__:
        return
    check = workflow.check

    def check_and_attach() -> None:
        check()
        _attach(Context(workflow, prefix, timeout_s), {skip} if isinstance(skip, str) else {*skip})

    workflow.check = check_and_attach


def _attach(context: Context, skip: set[str]) -> None:
    rules = context.workflow.rules

    if unknown := skip - {rule.name for rule in rules}:
        context.log(f"skip names no rule: {', '.join(sorted(unknown))}")
    for rule in rules:
        if rule.name not in skip and not rule.norun:
            rule.expand_resources = Sizer(context, rule)
            rule.run_func = RecordingFunction(context, rule)
    setattr(import_module("snakemake.shell"), "sp", MeasuringSubprocess())
    _extend_retries(import_module("snakemake.jobs").Job)


def _extend_retries(job_class: Any) -> None:
    own = job_class.restart_times
    if own.fget.__module__ == __name__:
        return

    def restart_times(job: Any) -> int:
        sizer = job.rule.expand_resources
        return own.fget(job) + (sizer.note_failure(job) if isinstance(sizer, Sizer) else 0)

    job_class.restart_times = own.getter(restart_times)
