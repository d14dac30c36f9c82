"""The records of profd-protocol(7), for type checkers. At run time they are plain dictionaries."""

from __future__ import annotations

from typing import Any, Mapping, Sequence, TypedDict


class _Request(TypedDict, total=False):
    as_user: str | None


class Node(_Request, total=False):
    """Its class is given as `class_`, since Python keeps the word for itself."""

    class_: str | None
    partitions: Sequence[str] | None
    cores: int | None
    gpus: int | None
    memory_bytes: float | None
    net_bytes_per_s: float | None
    cpu_score: float | None
    mhz: float | None
    power_curve_w: Sequence[float] | None
    idle_w: float | None
    peak_w: float | None
    gpu_w: float | None
    chips: int | None
    tdp_w: float | None
    year: int | None


class Job(_Request, total=False):
    size: float | None
    cores: int | None
    gpus: int | None
    node_count: int | None
    mhz: float | None
    requested_s: float | None
    requested_bytes: float | None
    script_hash: str | None
    submitted_at: float | None
    account: str | None
    partition: str | None
    work_dir: str | None
    user: str | None


class Question(Job, total=False):
    confidence: float | None
    elapsed_s: float | None
    phases: bool | None


class Run(Job, total=False):
    id: str | None
    recorded_by: str | None
    node: str | None
    ended_at: float | None
    outcome: str | None
    duration_s: float | None
    cpu_s: float | None
    gpu_s: float | None
    mpi_s: float | None
    threads: float | None
    peak_memory_bytes: float | None
    sent_bytes: float | None
    received_bytes: float | None
    energy_j: float | None
    issued_bound_s: float | None
    issued_bound_bytes: float | None
    confidence: float | None
    phases: Sequence[Mapping[str, object]] | None
    progress: Sequence[float] | None


class _Asked(TypedDict, total=False):
    partition: str
    phases: list[dict[str, Any]]


class Prediction(_Asked):
    task: str
    node: str | None
    basis: str
    runs: int
    confidence: float
    cores: int | None
    node_count: int
    duration_s: float | None
    duration_bound_s: float | None
    memory_bytes: float | None
    memory_bound_bytes: float | None
    limit_s: float | None
    limit_bytes: float | None
    busy_cores: float | None
    load: float | None
    power_w: float | None
    power_basis: str
    energy_j: float | None
    added_energy_j: float | None
    notes: list[str]


class _Explained(Prediction):
    time: dict[str, Any] | None
    memory: dict[str, Any] | None


class _Ranked(Prediction):
    nodes: str
    node_total: int


class Ranking(TypedDict):
    task: str
    by: str
    ranking: list[_Ranked]
    excluded: list[dict[str, Any]]


class _Remarks(TypedDict, total=False):
    replaced: bool
    local_only: str


class Receipt(_Remarks):
    task: str
    id: str
    duplicate: bool
