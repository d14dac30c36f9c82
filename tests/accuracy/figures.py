"""Measures that several suites use, and how figures are written."""

from collections.abc import Callable, Iterable, Iterator
from statistics import fmean, median
from typing import NamedTuple

from records import Results

# For a figure that no run bears on.
NOTHING = "-"


class Cells(NamedTuple):
    """Some cells of one row of a table on the page, by column."""

    table: str
    row: str
    texts: dict[str, str]


def percent(share: float, decimals: int = 1) -> str:
    return f"{100 * share:.{decimals}f}%"


def amount(value: float) -> str:
    """Three digits, or all of those before the point."""
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def summary(
    values: Iterable[float], average: Callable[[list[float]], float], write: Callable[[float], str]
) -> str:
    listed = list(values)
    return write(average(listed)) if listed else NOTHING


def share(conditions: Iterable[bool], decimals: int = 1) -> str:
    return summary(conditions, fmean, lambda value: percent(value, decimals))


def median_error(pairs: Iterable[tuple[float | None, float]]) -> str:
    return summary(errors(pairs), median, percent)


def mean_error(pairs: Iterable[tuple[float | None, float]]) -> str:
    return summary(errors(pairs), fmean, percent)


def errors(pairs: Iterable[tuple[float | None, float]]) -> Iterator[float]:
    """Of predictions and truths. No prediction is 100% off."""
    return (abs((predicted or 0) / truth - 1) for predicted, truth in pairs)


def durations(results: Results) -> list[tuple[float | None, float]]:
    return [(answer.duration_s, run.duration_s) for answer, run in results]


def time_cells(results: Results) -> dict[str, str]:
    bounds = [(answer.duration_bound_s or 0) / run.duration_s for answer, run in results]
    return {
        "questions": f"{len(results):,}",
        "median error": median_error(durations(results)),
        "mean error": mean_error(durations(results)),
        "bound held": share(ratio >= 1 for ratio in bounds),
        "bound ÷ truth": summary(bounds, median, amount),
    }
