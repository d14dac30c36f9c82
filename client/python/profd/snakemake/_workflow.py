"""Ties the package to Snakemake, which has no interface for this. These parts of it are wrapped:

Workflow.check           is called once all rules are defined
Rule.expand_resources    gives a job its resources
Rule.run_func            runs a job, in the process that Snakemake chooses for it
Job.restart_times        is consulted when a job has failed
Job.log_info             shows a job, which is all that a dry run does
snakemake.shell's Popen  starts a job's commands
"""

from __future__ import annotations

import functools
import os
from importlib import import_module
from typing import Any, Collection

from .._errors import InvalidParams
from . import _versions
from ._context import Context, workflow_prefix
from ._measure import MeasuringSubprocess
from ._recording import RecordingFunction
from ._sizing import Sizer


def size_rules(
    workflow: Any, *, prefix: str | None = None, skip: Collection[str] = (), timeout_s: float = 5
) -> None:
    """Sets mem_mb and runtime of each job from profd's limits, and records each job as it ends.

    Call it once, anywhere in a Snakefile. A rule's task is named `prefix` plus the rule's name,
    and the default prefix tells where the Snakefile is. The rules named in `skip` are left alone.
    `timeout_s` is the longest wait for an answer.
    """
    if not hasattr(workflow, "check"):
        raise InvalidParams("size_rules() needs the Snakefile's variable workflow")
    # A module's Snakefile may have the call too.
    if workflow.check.__module__ == __name__:
        return
    check = workflow.check

    def check_and_attach() -> None:
        check()
        # A relative path dates from before any workdir: directive.
        snakefile = os.path.join(workflow.workdir_init, workflow.main_snakefile)
        context = Context(
            workflow, workflow_prefix(snakefile) if prefix is None else prefix, timeout_s
        )
        if missing := _versions.missing_parts(workflow):
            context.log(f"nothing is sized or recorded: this Snakemake has no {', '.join(missing)}")
        else:
            _attach(context, {skip} if isinstance(skip, str) else set(skip))

    workflow.check = check_and_attach


def _attach(context: Context, skip: set[str]) -> None:
    rules = context.workflow.rules

    if unknown := skip - {rule.name for rule in rules}:
        context.log(f"skip names no rule: {', '.join(sorted(unknown))}")
    for rule in rules:
        if rule.name not in skip and not rule.norun:
            rule.expand_resources = Sizer(context, rule)
            rule.run_func = RecordingFunction(context, rule)
    _wrap_modules()


@functools.lru_cache(maxsize=None)
def _wrap_modules() -> None:
    """Once, though a process may have several workflows."""
    job_class = import_module("snakemake.jobs").Job
    own_restart_times, own_log_info = job_class.restart_times.fget, job_class.log_info

    def restart_times(job: Any) -> int:
        sizer = job.rule.expand_resources
        return own_restart_times(job) + (sizer.note_failure(job) if isinstance(sizer, Sizer) else 0)

    def log_info(job: Any, *args: Any, **kwargs: Any) -> None:
        # A real run works out the resources again once the inputs exist, and a dry run does not.
        scheduler = job.dag.workflow.scheduler
        if scheduler and scheduler.dryrun and all(map(os.path.exists, job.input)):
            job.reset_params_and_resources()
        own_log_info(job, *args, **kwargs)

    job_class.restart_times = job_class.restart_times.getter(restart_times)
    job_class.log_info = log_info
    setattr(import_module("snakemake.shell"), "sp", MeasuringSubprocess())
