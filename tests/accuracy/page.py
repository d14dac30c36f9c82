"""The generated tables of a Markdown page.

Each stands under a comment such as <!-- figures: time/accuracy -->, which names its suite and
itself. The rest of the page, and the heading of each table's first column, are written by hand."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from records import Failure

TABLE = re.compile(r"^(<!-- figures: (\S+) -->\n)((?:\|.*\|\n)*)", re.MULTILINE)

# Texts by row and column, in the order of the page.
Table = dict[tuple[str, str], str]


class Change(NamedTuple):
    table: str
    row: str
    column: str
    before: str
    now: str


def split(lines: str) -> list[list[str]]:
    return [[cell.strip() for cell in line[1:-1].split("|")] for line in lines.splitlines()]


def parse(lines: str) -> Table:
    grid = split(lines)
    return {
        (row[0], column): text
        for row in grid[2:]
        for column, text in zip(grid[0][1:], row[1:])
        if text
    }


def render(corner: str, table: Table) -> str:
    rows = dict.fromkeys(row for row, _ in table)
    columns = list(dict.fromkeys(column for _, column in table))
    grid = [[corner, *columns], ["---", *["--:"] * len(columns)]]
    grid += [[row, *(table.get((row, column), "") for column in columns)] for row in rows]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in grid)


class Page:
    def __init__(self, path: Path) -> None:
        self.path = path
        found = TABLE.findall(path.read_text(encoding="utf-8"))
        self.tables: dict[str, Table] = {name: parse(lines) for _, name, lines in found}
        if len(self.tables) < len(found):
            raise Failure(f"{path}: two tables have the same name")

    def changes(self, tables: dict[str, Table]) -> Iterator[Change]:
        for name, table in tables.items():
            if name not in self.tables:
                raise Failure(f"{self.path}: the line <!-- figures: {name} --> is missing")
            for place in self.tables[name] | table:
                before, now = self.tables[name].get(place, ""), table.get(place, "")
                if before != now:
                    yield Change(name, *place, before, now)

    def write(self, tables: dict[str, Table]) -> None:
        def replace(match: re.Match[str]) -> str:
            comment, name, lines = match.groups()
            if name not in tables:
                return match[0]
            return comment + render(split(lines)[0][0] if lines else "", tables[name])

        # Read again, as its text may have been edited while the suites ran.
        text = self.path.read_text(encoding="utf-8")
        self.path.write_text(TABLE.sub(replace, text), encoding="utf-8")
