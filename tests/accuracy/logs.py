"""Logs of batch jobs and of workflow tasks, and their replay in order of time."""

import dataclasses
import heapq
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from files import csv_rows, swf_rows
from records import Answer, Predictor, Question, Results, Run

# A longer request stands for "unlimited".
LONGEST_REQUEST_S = 365 * 86400
# A task's name has at most 255 bytes, and holds the user's too.
LONGEST_JOB_NAME = 200
OUTCOMES = {
    "COMPLETED": "ok",
    "TIMEOUT": "timeout",
    "OUT_OF_MEMORY": "oom",
    "FAILED": "failed",
    "CANCELLED": "cancelled",
}


def time_request(seconds: float) -> float | None:
    return seconds if 0 < seconds <= LONGEST_REQUEST_S else None


def cut_at_request(run: Run) -> Run:
    """A job that reached its limit timed out there. The rest is the scheduler's grace period."""
    request = run.question.requested_s
    if request is None or run.duration_s < request:
        return run
    return dataclasses.replace(run, duration_s=request, outcome="timeout")


def read_workload_log(path: Path) -> Iterator[Run]:
    for row in swf_rows(path):
        submitted_at, duration_s = row.number("submit"), row.number("run_time")
        if submitted_at < 0 or duration_s < 1:
            continue

        user, cores = f"u{row.text('user')}", row.number("requested_processors")
        question = Question(
            f"{user}/{row.text('executable')}",
            submitted_at,
            user,
            cores=max(1, int(cores if cores > 0 else row.number("allocated_processors"))),
            requested_s=time_request(row.number("requested_time")),
        )
        ended_at = submitted_at + max(0, row.number("wait")) + duration_s
        yield cut_at_request(Run(question, duration_s, ended_at))


def read_named_log(path: Path) -> Iterator[Run]:
    for row in csv_rows(path):
        submitted_at, started_at, ended_at = map(row.number, ("submit", "start", "end"))
        outcome = OUTCOMES.get(row.text("state"))
        if not (outcome and submitted_at and started_at) or ended_at - started_at < 1:
            continue

        nodes = row.count("nodes") or 1
        question = Question(
            f"{row.text('user')}/{row.text('name')[:LONGEST_JOB_NAME] or '-'}",
            submitted_at,
            row.text("user"),
            account=row.text("account") or None,
            work_dir=row.text("work_dir") or None,
            cores=row.count("cores") or 1,
            gpus=row.count("gpus"),
            requested_s=time_request(row.number("requested_s")),
            requested_bytes=int(row.number("requested_bytes") / nodes) or None,
        )
        peak = int(row.number("peak_memory_bytes") / nodes) or None
        run = Run(question, ended_at - started_at, ended_at, outcome, peak_memory_bytes=peak)
        yield cut_at_request(run)


def read_nextflow_trace(path: Path) -> Iterator[Run]:
    """A task is asked about as it starts. The bytes that it then read must not be its size."""
    for row in csv_rows(path):
        duration_ms, peak = row.number("realtime"), row.count("peak_rss")
        if row.text("status") != "COMPLETED" or duration_ms <= 0 or not peak:
            continue

        started_ms = max(row.number("submit"), row.number("start"))
        ended_ms = max(row.number("complete"), started_ms + duration_ms)
        question = Question(
            row.text("process"),
            started_ms / 1000,
            size=row.optional("input_size"),
            requested_bytes=row.count("memory"),
        )
        yield Run(question, duration_ms / 1000, ended_ms / 1000, peak_memory_bytes=peak)


class Log(NamedTuple):
    name: str
    file: str
    read: Callable[[Path], Iterator[Run]]


WORKLOAD_LOGS = [
    Log("HPC2N", "jobs/hpc2n.swf", read_workload_log),
    Log("KTH SP2", "jobs/kth-sp2.swf", read_workload_log),
    Log("LLNL Atlas", "jobs/llnl-atlas.swf", read_workload_log),
    Log("RICC", "jobs/ricc.swf", read_workload_log),
    Log("SDSC Blue", "jobs/sdsc-blue.swf", read_workload_log),
]
NAMED_LOGS = [
    Log("IU Mason", "named/iu-mason-2017.csv", read_named_log),
    Log("LSF CST", "named/lsf-cst-2019.csv", read_named_log),
    Log("NCAR Casper", "named/ncar-casper-2026.csv", read_named_log),
]
WORKFLOWS = [
    Log("chipseq", "workflows/chipseq.trace.csv", read_nextflow_trace),
    Log("eager", "workflows/eager.trace.csv", read_nextflow_trace),
    Log("iwd", "workflows/iwd.trace.csv", read_nextflow_trace),
    Log("rangeland", "workflows/ponder-rangeland.trace.csv", read_nextflow_trace),
    Log("sarek", "workflows/ponder-sarek.trace.csv", read_nextflow_trace),
]


def with_issued_bound(log: Log, run: Run, answer: Answer) -> Run:
    """A workflow manager acts on the memory bound, and a batch scheduler on the time bound."""
    if log in WORKFLOWS:
        return dataclasses.replace(run, issued_bound_bytes=answer.memory_bound_bytes)
    return dataclasses.replace(run, issued_bound_s=answer.duration_bound_s)


def submission(run: Run) -> float:
    return run.question.submitted_at or 0


def replay(log: Log, runs: list[Run], predictor: Predictor) -> Results:
    """Asks about each run at its submission, when the predictor knows only those that had ended."""
    results: Results = []
    unfinished: list[tuple[float, int, Run]] = []

    for run in sorted(runs, key=submission):
        while unfinished and unfinished[0][0] <= submission(run):
            predictor.observe(heapq.heappop(unfinished)[2])
        answer = predictor.query(run.question)
        reported = with_issued_bound(log, run, answer)
        heapq.heappush(unfinished, (run.ended_at or math.inf, len(results), reported))
        results.append((answer, run))
    return results
