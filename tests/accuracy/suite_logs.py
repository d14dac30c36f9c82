"""Time, memory and limits, from the replay of logs."""

import math
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean, geometric_mean, median
from typing import NamedTuple

import baselines
from figures import NOTHING, Cells, amount, percent, share, summary
from logs import NAMED_LOGS, WORKFLOWS, WORKLOAD_LOGS, Log, replay
from records import Results, Run
from study import Study

CONFIDENCE = 0.95
# What a job gets that has neither an answer nor a request.
DEFAULT_S = 3600
LEAST_BYTES = 16 * 2**20
GB_HOUR = 1e9 * 3600


def granted_s(predicted: float | None, run: Run) -> float:
    request = run.question.requested_s
    return min(max(1, predicted or request or DEFAULT_S), request or math.inf)


def time_bounds(results: Results) -> Iterator[tuple[int, Run]]:
    """In whole seconds. A rounding error must not add one."""
    for answer, run in results:
        yield math.ceil(granted_s(answer.duration_bound_s, run) - 1e-6), run


def accuracy(results: Results) -> float:
    ratios = [granted_s(answer.duration_s, run) / run.duration_s for answer, run in results]
    return fmean(min(ratio, 1 / ratio) for ratio in ratios)


def coverage(results: Results) -> float:
    return fmean(bound >= run.duration_s for bound, run in time_bounds(results))


def pinball_loss(results: Results) -> float:
    overruns = [run.duration_s - bound for bound, run in time_bounds(results)]
    return fmean((CONFIDENCE if over > 0 else CONFIDENCE - 1) * over for over in overruns)


def bound_over_request(results: Results) -> float | None:
    pairs = [(bound, run.question.requested_s) for bound, run in time_bounds(results)]
    ratios = [bound / request for bound, request in pairs if request]
    return fmean(ratios) if ratios else None


def allocations(results: Results) -> Iterator[tuple[list[float], float, Run]]:
    """The memory of each try of a task, and its peak. After a failure it gets twice as much."""
    for answer, run in results:
        request, peak = run.question.requested_bytes, run.peak_memory_bytes or 0
        first = min(answer.memory_bound_bytes or request or 0, request or math.inf)
        tries = [max(first, LEAST_BYTES)]
        while tries[-1] < peak:
            tries.append(2 * tries[-1])
        yield tries, peak, run


def wasted_gb_h(results: Results) -> float:
    spent = allocations(results)
    return sum((sum(tries) - peak) * run.duration_s for tries, peak, run in spent) / GB_HOUR


def failures(results: Results) -> float:
    return fmean(len(tries) > 1 for tries, _, _ in allocations(results))


def geometric(values: list[float]) -> float:
    return geometric_mean(values) if all(values) else 0


class Measure(NamedTuple):
    """Has a table, with a row for each log and a column for each method."""

    table: str
    of: Callable[[Results], float | None]
    over_logs: Callable[[list[float]], float]
    write: Callable[[float], str]


TIME_MEASURES = [
    Measure("accuracy", accuracy, fmean, "{:.3f}".format),
    Measure("coverage", coverage, fmean, percent),
    Measure("pinball", pinball_loss, geometric, amount),
    Measure("reserved", bound_over_request, fmean, "{:.2f}".format),
]
MEMORY_MEASURES = [
    Measure("wasted", wasted_gb_h, geometric, amount),
    Measure("failures", failures, fmean, percent),
]


def compare(
    study: Study, group: str, logs: list[Log], methods: baselines.Methods, measures: list[Measure]
) -> Iterator[Cells]:
    """A row for each log, and one for the group if none of its logs is missing."""
    present = study.present(logs)
    values: dict[tuple[Measure, str], list[float]] = {}

    for log in present:
        profd = study.results(log)
        runs = [run for _, run in profd]
        yield Cells(measures[0].table, log.name, {"runs": f"{len(runs):,}"})
        others = {name: replay(log, runs, method()) for name, method in methods.items()}
        for name, results in {"profd": profd, **others}.items():
            for measure in measures:
                value = measure.of(results)
                if value is not None:
                    values.setdefault((measure, name), []).append(value)
                text = NOTHING if value is None else measure.write(value)
                yield Cells(measure.table, log.name, {name: text})

    if present == logs:
        for (measure, name), of_logs in values.items():
            text = measure.write(measure.over_logs(of_logs))
            yield Cells(measure.table, f"**{group}**", {name: text})


def time(study: Study) -> Iterator[Cells]:
    yield from compare(study, "without names", WORKLOAD_LOGS, baselines.FOR_TIME, TIME_MEASURES)
    yield from compare(study, "with names", NAMED_LOGS, baselines.FOR_TIME, TIME_MEASURES)


def completed(results: Results) -> Results:
    return [(answer, run) for answer, run in results if run.outcome == "ok"]


def memory(study: Study) -> Iterator[Cells]:
    yield from compare(study, "all", WORKFLOWS, baselines.FOR_MEMORY, MEMORY_MEASURES)

    for log in study.present(NAMED_LOGS):
        jobs = [
            (answer.memory_bound_bytes, run.peak_memory_bytes)
            for answer, run in completed(study.results(log))
            if run.peak_memory_bytes
        ]
        ratios = [bound / peak for bound, peak in jobs if bound]
        texts = {
            "jobs": f"{len(jobs):,}",
            "answered": share(bool(bound) for bound, _ in jobs),
            "bound held": share(ratio >= 1 for ratio in ratios),
            "bound ÷ peak": summary(ratios, median, amount),
        }
        yield Cells("batch", log.name, texts)


def limit_cells(jobs: Sequence[tuple[float | None, float, float | None]]) -> dict[str, str]:
    """Of each job's limit, use and request."""
    given = [(limit, used, request) for limit, used, request in jobs if limit]
    return {
        "jobs": f"{len(jobs):,}",
        "given": share(bool(limit) for limit, _, _ in jobs),
        "held": share((limit >= used for limit, used, _ in given), decimals=2),
        "limit ÷ use": summary((limit / used for limit, used, _ in given), median, amount),
        "below request": share(limit < (request or math.inf) for limit, _, request in given),
    }


def limits(study: Study) -> Iterator[Cells]:
    for log in study.present(NAMED_LOGS + WORKLOAD_LOGS + WORKFLOWS):
        jobs = completed(study.results(log))
        times = [(answer.limit_s, run.duration_s, run.question.requested_s) for answer, run in jobs]
        peaks = [
            (answer.limit_bytes, run.peak_memory_bytes, run.question.requested_bytes)
            for answer, run in jobs
            if run.peak_memory_bytes
        ]
        yield Cells("time", log.name, limit_cells(times))
        if peaks:
            yield Cells("memory", log.name, limit_cells(peaks))
