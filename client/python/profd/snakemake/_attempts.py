"""What each attempt at a job is given. This knows nothing of Snakemake, profd's socket or files.

An attempt that may have failed because it had less than the rule's own value is not counted. So a
job always gets each attempt that it would have had without profd, unless it succeeds earlier.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Dict, Optional

# In Snakemake's units, by the resource's name. None is what the scheduler gives by default.
Amounts = Dict[str, Optional[int]]

MEMORY, TIME = "mem_mb", "runtime"
EXHAUSTED_BY = {"oom": MEMORY, "timeout": TIME}
# The protocol's units in one of Snakemake's. Slurm is given mem_mb as it is, and takes it for MiB.
UNITS = {MEMORY: 1 << 20, TIME: 60}
GROWTH = 2


def first_amount(own: int | None, limit: int | None, expected: float | None) -> int | None:
    if own is None or limit is None:
        return own if limit is None else limit
    # The cluster may refuse more than the rule asks for, so only a job that needs it risks that.
    return limit if expected is not None and expected > own else min(limit, own)


def within(most: int | None, wanted: int | None, own: int | None) -> int | None:
    """A scheduler refuses more than `most`, or holds the job for ever. `own` is the rule's risk."""
    if most is None or wanted is None or wanted <= most:
        return wanted
    return None if own is None else max(most, min(wanted, own))


def _is_less(given: int | None, own: int | None) -> bool:
    return given is not None and (own is None or given < own)


def _at_least(given: int | None, own: int | None) -> int | None:
    return own if given is None or _is_less(given, own) else given


@dataclass
class Attempts:
    # The rule's values for the present attempt, and what that is given in their place.
    own: Amounts = field(default_factory=dict)
    given: Amounts = field(default_factory=dict)
    uncounted: int = 0
    # Snakemake's number of the latest attempt that failed.
    last_failed: int = 0
    # Of that attempt: what it was given, what ran out, and whether it counted.
    _failed_with: Amounts = field(default_factory=dict)
    _exhausted: str | None = None
    _counted: bool = False

    def fail(self, number: int, outcome: str) -> None:
        exhausted = EXHAUSTED_BY.get(outcome)
        # A program that cannot get memory may fail in any way, so each is under suspicion.
        suspects = [name for name in self.given if exhausted in (name, None)]

        self.last_failed, self._failed_with, self._exhausted = number, self.given, exhausted
        self._counted = not any(_is_less(self.given[name], self.own[name]) for name in suspects)
        self.uncounted += not self._counted

    def retry(self) -> Amounts:
        return {name: self._next_amount(name, own) for name, own in self.own.items()}

    def _next_amount(self, name: str, own: int | None) -> int | None:
        before = self._failed_with.get(name, own)

        if self._exhausted not in (name, None):
            return before
        if self._exhausted and self._counted and before and not (own and own > before):
            return GROWTH * before
        return _at_least(before, own)
