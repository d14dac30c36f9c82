"""What a predictor is asked and told. The fields have the names of the protocol."""

from dataclasses import dataclass
from typing import Protocol


class Failure(Exception):
    """Stops the command. The message is for its user."""


@dataclass(frozen=True)
class Question:
    """Only what is known of a job before it starts."""

    task: str
    submitted_at: float | None = None
    user: str | None = None
    account: str | None = None
    work_dir: str | None = None
    node: str | None = None
    size: float | None = None
    cores: int | None = None
    gpus: int | None = None
    node_count: int | None = None
    requested_s: float | None = None
    requested_bytes: int | None = None
    mhz: float | None = None


@dataclass(frozen=True)
class Run:
    question: Question
    duration_s: float
    ended_at: float | None = None
    outcome: str = "ok"
    cpu_s: float | None = None
    peak_memory_bytes: float | None = None
    issued_bound_s: float | None = None
    issued_bound_bytes: float | None = None
    energy_j: float | None = None


@dataclass(frozen=True)
class Answer:
    duration_s: float | None = None
    duration_bound_s: float | None = None
    memory_bytes: float | None = None
    memory_bound_bytes: float | None = None
    limit_s: float | None = None
    limit_bytes: float | None = None
    energy_j: float | None = None


class Predictor(Protocol):
    def observe(self, run: Run) -> None:
        ...

    def query(self, question: Question) -> Answer:
        ...


# Each answer, with the run that then took place.
Results = list[tuple[Answer, Run]]
