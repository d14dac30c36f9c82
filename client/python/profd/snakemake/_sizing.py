"""Gives the jobs of a rule their resources, at first from profd and then by how they failed."""

from __future__ import annotations

import copy
import math
from pathlib import Path
from typing import Any, Iterable, Mapping

from .._records import Prediction
from . import _slurm, _versions
from ._attempts import EXHAUSTED_BY, MEMORY, TIME, UNITS, Amounts, Attempts, first_amount, within
from ._context import Context
from ._notes import Note

# With fewer, profd may borrow limits from like names, but step2 says nothing about step3.
LEAST_RUNS = 3


def _is_in_a_group(rule: Any) -> bool:
    flags = (flag for output in rule.output for flag in getattr(output, "flags", ()))
    return bool(rule.group) or not {"pipe", "service"}.isdisjoint(flags)


class Sizer:
    """Is called in place of the rule's expand_resources."""

    def __init__(self, context: Context, rule: Any) -> None:
        self._context, self._workflow, self._rule = context, context.workflow, rule
        self._attempts: dict[Path, Attempts] = {}

    def __call__(
        self, wildcards: Mapping[str, object], input: Any, attempt: int, **options: Any
    ) -> Any:
        def expand(attempt: int, changes: Amounts) -> Any:
            """Snakemake's own function applies --resources, and derives the other units."""
            rule = self._rule_with(changes)
            return type(rule).expand_resources(rule, wildcards, input, attempt, **options)

        file = self._context.note_file(self._rule, wildcards)
        if not _versions.is_scheduling(self._workflow):
            note = file.read()
            return expand(note.attempt or attempt, note.given)
        # Until then Snakemake is working out which jobs are to run.
        if self._workflow.scheduler is None:
            return expand(attempt, {})

        attempts = self._attempts.setdefault(file.path, Attempts())
        attempt -= attempts.uncounted
        own = expand(attempt, {})
        changes = self._choose(attempts, input, own)
        resources = expand(attempt, changes) if changes else own

        try:
            if self._workflow.scheduler.dryrun:
                pass
            elif changes or attempts.uncounted:
                file.write(Note(attempt, changes))
            else:
                file.remove()
        except OSError as error:
            self._context.warn("rules keep their own resources", error)
            resources = own
        attempts.given = {name: resources.get(name) for name in attempts.own}
        return resources

    def _rule_with(self, changes: Amounts) -> Any:
        if not changes:
            return self._rule

        rule = copy.copy(self._rule)
        # Not a deep copy, which would take along all that the rule's functions are bound to.
        rule.resources = type(rule.resources)({**rule.resources})
        for name, amount in changes.items():
            rule.resources[name] = amount
        if memory := changes.get(MEMORY):
            others = {"mem": f"{memory}MB", "mem_mib": math.ceil(memory * 1e6 / UNITS[MEMORY])}
            for name in others.keys() & rule.resources.keys():
                rule.resources[name] = others[name]
        return rule

    def _is_sent(self) -> bool:
        return _versions.submits_jobs(self._workflow) and not self._workflow.is_local(self._rule)

    def _choose(self, attempts: Attempts, input: Iterable[str], resources: Any) -> Amounts:
        """The amounts that differ from the rule's own."""
        own = attempts.own = self._own_amounts(resources)
        wanted = attempts.retry() if attempts.last_failed else self._advise(input, resources, own)

        if wanted != own and self._is_sent():
            partition = resources.get("slurm_partition") or resources.get("partition")
            most = _slurm.most_allowed(str(partition) if partition else None)
            wanted = {name: within(most[name], wanted[name], own[name]) for name in own}
        return {name: amount for name, amount in wanted.items() if amount != own[name]}

    def _own_amounts(self, resources: Any) -> Amounts:
        """Of the resources that may be changed."""
        rule, names = self._rule, [MEMORY, TIME]

        if self._is_sent() and (cause := _versions.why_a_kill_is_final(self._workflow)):
            self._context.warn("rules keep their own resources", cause)
            return {}
        if _versions.reruns_when_resources_change(rule):
            cause = "this Snakemake would run its jobs again whenever that changes their params"
            self._context.warn(f"rule {rule.name} keeps its own resources", cause)
            return {}
        # The others in a group may be living on what this job asks for.
        if rule.is_handover or (self._is_sent() and _is_in_a_group(rule)):
            return {}

        is_in_mib = resources.get("mem_mib") and not resources.get(MEMORY)
        if resources.get("mem_mb_per_cpu") or resources.get("mpi") or is_in_mib:
            names.remove(MEMORY)
        if getattr(rule.benchmark, "flags", {}).get("repeat"):
            names.remove(TIME)
        # Slurm takes 0 for no limit, and Snakemake has a text for what it cannot tell yet.
        return {
            name: amount
            for name in names
            if (amount := resources.get(name)) is None or (isinstance(amount, int) and amount > 0)
        }

    def _predict(self, input: Iterable[str], resources: Any) -> Prediction | None:
        job = self._context.describe(self._rule, input, resources)
        if job["size"] is None:
            return None

        # profctl import names the task of a benchmark by its rule alone.
        for task in job["task"], *([self._rule.name] if self._rule.benchmark else []):
            prediction = self._context.history.predict({**job, "task": task})
            if not prediction or prediction["runs"] >= LEAST_RUNS:
                return prediction
        return None

    def _advise(self, input: Iterable[str], resources: Any, own: Amounts) -> Amounts:
        prediction = self._predict(input, resources) if own else None
        if not prediction:
            return own

        def amount(name: str, figure: float | None) -> int | None:
            overhead = self._context.overhead[name] if self._is_sent() else 0
            return None if figure is None else math.ceil((figure + overhead) / UNITS[name])

        limits = {MEMORY: prediction["limit_bytes"], TIME: prediction["limit_s"]}
        expected = {MEMORY: prediction["memory_bytes"], TIME: prediction["duration_s"]}
        return {
            name: first_amount(own[name], amount(name, limits[name]), amount(name, expected[name]))
            for name in own
        }

    def note_failure(self, job: Any) -> int:
        """Records the job's failure. Returns how many of its attempts do not count."""
        file = self._context.note_file(self._rule, job.wildcards_dict)
        attempts = self._attempts.get(file.path)
        if not attempts or attempts.last_failed == job.attempt:
            return attempts.uncounted if attempts else 0

        note, before = file.read(), attempts.uncounted
        file.remove()
        run = {"outcome": "failed", **(note.run or {})}
        if note.slurm_job:
            run.update(_slurm.ending(note.slurm_job))
        if "duration_s" in run:
            self._context.history.record(run)

        outcome = run["outcome"]
        attempts.fail(job.attempt, outcome)
        if attempts.own:
            # Snakemake would keep params that follow from the old resources, such as a heap's size.
            job._params = None
        if attempts.uncounted > before:
            cause = f"ran out of {EXHAUSTED_BY[outcome]}" if outcome in EXHAUSTED_BY else "failed"
            self._context.log(
                f"job {job.jobid} of rule {self._rule.name} {cause} with resources from profd, "
                "so it gets another attempt"
            )
        return attempts.uncounted
