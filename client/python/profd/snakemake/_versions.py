"""All that differs between Snakemake 7 and later releases."""

from __future__ import annotations

from importlib import import_module
from inspect import signature
from typing import Any


def missing_parts(workflow: Any) -> list[str]:
    """Of those that the package wraps or reads in every release that it knows."""
    job_class = import_module("snakemake.jobs").Job
    rule_parts = (
        "expand_resources run_func resources output benchmark group is_handover norun "
        "shellcmd script notebook wrapper cwl"
    )
    owners = [
        (workflow, "scheduler is_local"),
        (job_class, "restart_times log_info reset_params_and_resources"),
        (import_module("snakemake.shell"), "sp"),
        *((rule, rule_parts) for rule in list(workflow.rules)[:1]),
    ]
    return [name for owner, names in owners for name in names.split() if not hasattr(owner, name)]


def is_scheduling(workflow: Any) -> bool:
    """Whether this is the process that the user started, and not one that runs a job for it."""
    if hasattr(workflow, "is_main_process"):
        return bool(workflow.is_main_process)
    return bool(workflow.mode == 0)


def is_a_cluster_job(workflow: Any) -> bool:
    if hasattr(workflow, "remote_exec"):
        return bool(workflow.remote_exec)
    return bool(workflow.mode == 2)


def submits_jobs(workflow: Any) -> bool:
    return not (workflow.local_exec if hasattr(workflow, "local_exec") else workflow.run_local)


def why_a_kill_is_final(workflow: Any) -> str | None:
    """Why Snakemake would not try a job again that the cluster has killed, if so."""
    if getattr(workflow, "remote_execution_settings", workflow).immediate_submit:
        return "--immediate-submit cannot retry a job"

    executor, settings = workflow.scheduler._executor, getattr(workflow, "executor_settings", None)
    if hasattr(executor, "statuscmd") and not executor.statuscmd:
        return "without --cluster-status, Snakemake waits for ever for a job that was killed"
    if hasattr(settings, "status_cmd") and not getattr(settings, "status_cmd"):
        return "without --cluster-generic-status-cmd, Snakemake waits for ever for a killed job"
    return None


def reruns_when_resources_change(rule: Any) -> bool:
    """Release 7 compares the params of finished jobs, even those that follow from resources."""
    return not hasattr(import_module("snakemake.jobs").Job, "non_derived_params") and any(
        callable(param) and "resources" in signature(param).parameters for param in rule.params
    )
