"""Simple methods to compare profd with on logs. Each treats time and memory alike."""

import math
from collections import defaultdict, deque
from collections.abc import Callable
from statistics import fmean
from typing import Protocol

from records import Answer, Predictor, Question, Run


class Estimator(Protocol):
    def add(self, value: float) -> None:
        ...

    def point_and_bound(self) -> tuple[float, float]:
        ...


class LastTwo:
    def __init__(self) -> None:
        self.values: deque[float] = deque(maxlen=2)

    def add(self, value: float) -> None:
        self.values.append(value)

    def point_and_bound(self) -> tuple[float, float]:
        return fmean(self.values), fmean(self.values)


class PaddedAverage:
    LEAST_WEIGHT = 0.25
    DEVIATIONS = 3

    def __init__(self) -> None:
        self.count, self.average, self.deviation = 0, 0.0, 0.0

    def add(self, value: float) -> None:
        self.count += 1
        weight = max(self.LEAST_WEIGHT, 1 / self.count)
        self.average += weight * (value - self.average)
        self.deviation += weight * (abs(value - self.average) - self.deviation)

    def point_and_bound(self) -> tuple[float, float]:
        return self.average, self.average + self.DEVIATIONS * self.deviation


class Percentile:
    """The median of the latest values, and a percentile times a margin that depends on how many."""

    KEPT = 64

    def __init__(self, share: float, margin: Callable[[int], float]) -> None:
        self.share, self.margin = share, margin
        self.values: deque[float] = deque(maxlen=self.KEPT)

    def add(self, value: float) -> None:
        self.values.append(value)

    def point_and_bound(self) -> tuple[float, float]:
        values = sorted(self.values)
        point, bound = (values[math.ceil(share * len(values)) - 1] for share in (0.5, self.share))
        return point, bound * self.margin(len(values))


Group = tuple[object, ...]


def by_user(question: Question) -> list[Group]:
    return [("user", question.user)] if question.user else []


def by_likeness(question: Question) -> list[Group]:
    task, request = ("task", question.task), question.requested_s
    return [(*task, request, question.cores), (*task, request), task, *by_user(question)]


class Grouped:
    """Has an estimator for each group of runs, and asks a question's first group that has run."""

    def __init__(
        self,
        estimator: Callable[[], Estimator],
        groups: Callable[[Question], list[Group]] = by_likeness,
    ) -> None:
        self.groups = groups
        self.times: dict[Group, Estimator] = defaultdict(estimator)
        self.peaks: dict[Group, Estimator] = defaultdict(estimator)

    def observe(self, run: Run) -> None:
        for group in self.groups(run.question):
            self.times[group].add(run.duration_s)
            if run.peak_memory_bytes:
                self.peaks[group].add(run.peak_memory_bytes)

    def estimate(
        self, estimators: dict[Group, Estimator], question: Question
    ) -> tuple[float | None, float | None]:
        for group in self.groups(question):
            if group in estimators:
                return estimators[group].point_and_bound()
        return None, None

    def query(self, question: Question) -> Answer:
        return Answer(*self.estimate(self.times, question), *self.estimate(self.peaks, question))


class Request:
    def observe(self, run: Run) -> None:
        pass

    def query(self, question: Question) -> Answer:
        seconds, memory = question.requested_s, question.requested_bytes
        return Answer(seconds, seconds, memory, memory)


Methods = dict[str, Callable[[], Predictor]]

FOR_BOTH: Methods = {
    "padded average": lambda: Grouped(PaddedAverage),
    "percentile": lambda: Grouped(lambda: Percentile(0.9, lambda count: 1.15 * (1 + 1 / count))),
}
FOR_TIME: Methods = {
    "request": Request,
    "last two": lambda: Grouped(LastTwo, by_user),
    **FOR_BOTH,
}
FOR_MEMORY: Methods = {
    "request": Request,
    **FOR_BOTH,
    "largest": lambda: Grouped(lambda: Percentile(1, lambda _: 1)),
}
