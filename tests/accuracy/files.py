"""Rows of the data files. A bad cell is reported with its file, line and column."""

import csv
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from records import Failure

# The columns of the Standard Workload Format.
SWF_COLUMNS = """job submit wait run_time allocated_processors cpu_time memory requested_processors
    requested_time requested_memory status user group executable queue partition preceding_job
    think_time""".split()


@dataclass(frozen=True)
class Row:
    place: str
    cells: dict[str, str]

    def text(self, column: str) -> str:
        if column not in self.cells:
            raise Failure(f"{self.place}: the column {column} is missing")
        return self.cells[column]

    def number(self, column: str) -> float:
        """0 for an empty cell, which Nextflow writes as a dash."""
        text = self.text(column)
        try:
            value = 0.0 if text in ("", "-") else float(text)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise Failure(f"{self.place}: {column} is {text!r}, not a number")
        return value

    def positive(self, column: str) -> float:
        value = self.number(column)
        if value <= 0:
            raise Failure(f"{self.place}: {column} is {self.text(column)!r}, not above 0")
        return value

    def optional(self, column: str) -> float | None:
        """None if the file has no such column, or the cell is empty or 0."""
        return (self.number(column) or None) if column in self.cells else None

    def count(self, column: str) -> int | None:
        return int(self.number(column)) or None


def csv_rows(path: Path) -> Iterator[Row]:
    with path.open(newline="", encoding="utf-8", errors="replace") as file:
        lines = csv.reader(file)
        try:
            columns: list[str] = next(lines, [])
            for cells in filter(None, lines):
                yield Row(f"{path}:{lines.line_num}", dict(zip(columns, cells)))
        except csv.Error as error:
            raise Failure(f"{path}:{lines.line_num}: {error}") from error


def swf_rows(path: Path) -> Iterator[Row]:
    with path.open(encoding="utf-8", errors="replace") as file:
        for number, line in enumerate(file, 1):
            cells = line.split()
            if cells and not cells[0].startswith(";"):
                yield Row(f"{path}:{number}", dict(zip(SWF_COLUMNS, cells)))
