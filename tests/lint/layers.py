#!/usr/bin/python3
"""Holds the includes of every C file to the layers in a table, and refuses cycles among headers."""

import argparse
import graphlib
import posixpath
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)[">]')


class TableError(Exception):
    """The message starts with the place."""


@dataclass
class Layers:
    # For each folder, all that it may include, itself among them.
    allowed: dict[str, set[str]] = field(default_factory=dict)
    # For a folder that has them: its one public header, and the folders that may include any.
    public: dict[str, str] = field(default_factory=dict)
    exempt: dict[str, list[str]] = field(default_factory=dict)

    def add_folder(self, place: str, folder: str, lower_folders: list[str]) -> None:
        if folder in self.allowed:
            raise TableError(f"{place}: {folder} is listed twice")
        for lower in lower_folders:
            if lower not in self.allowed:
                raise TableError(
                    f"{place}: {lower} must be listed before {folder}, which includes it; "
                    "if it cannot be, the table has a cycle"
                )
        self.allowed[folder] = {folder}.union(*(self.allowed[lower] for lower in lower_folders))

    def add_public(self, place: str, header: str, exempt: list[str]) -> None:
        folder = posixpath.dirname(header)
        if folder not in self.allowed:
            raise TableError(f"{place}: {folder} must be listed before its public header")
        if folder in self.public:
            raise TableError(f"{place}: {folder} already has a public header")
        self.public[folder] = header
        self.exempt[folder] = [folder, *exempt]

    def objection(self, folder: str, header: str) -> str | None:
        """Why a file in the folder may not include the header."""
        target = posixpath.dirname(header)
        if target not in self.allowed[folder]:
            return f"{folder} may not include {header}: {target} is not below it"
        if self.public.get(target, header) != header and folder not in self.exempt[target]:
            return f"{header} is private to its folder; include {self.public[target]}"
        return None


@dataclass
class Include:
    place: str
    header: str


def read_rows(table: Path) -> list[tuple[str, list[str]]]:
    """Each row's place and words. An indented line continues the row before."""
    rows: list[tuple[str, list[str]]] = []
    for number, line in enumerate(table.read_text(encoding="utf-8").split("\n"), 1):
        words = line.partition("#")[0].split()
        if words and rows and line[0].isspace():
            rows[-1][1].extend(words)
        elif words:
            rows.append((f"{table}:{number}", words))
    return rows


def read_layers(table: Path) -> Layers:
    layers = Layers()
    for place, words in read_rows(table):
        match words:
            case ["public", header]:
                layers.add_public(place, header, [])
            case ["public", header, "except", *exempt]:
                layers.add_public(place, header, exempt)
            case [folder, *lower_folders] if folder.endswith(":"):
                layers.add_folder(place, folder.removesuffix(":"), lower_folders)
            case _:
                raise TableError(
                    f"{place}: expected 'FOLDER: LOWER...' or 'public HEADER [except FOLDER...]'"
                )
    return layers


def read_includes(file: Path) -> Iterator[Include]:
    """Leaves out the system's headers. The compiler finds ours in angle brackets too."""
    lines = file.read_text(encoding="utf-8", errors="replace").split("\n")
    for number, line in enumerate(lines, 1):
        found = INCLUDE.match(line)
        if found and (found[1] == '"' or Path(found[2]).is_file()):
            yield Include(f"{file}:{number}", found[2])


def check_layers(layers: Layers, sources: dict[str, list[Include]]) -> Iterator[str]:
    for file, includes in sources.items():
        folder = posixpath.dirname(file)
        if folder not in layers.allowed:
            yield f"{file}:1: the folder {folder} is not in the table of layers"
            continue
        for include in includes:
            if include.header not in sources:
                yield f"{include.place}: {include.header} is not a C file's path from the root"
            elif objection := layers.objection(folder, include.header):
                yield f"{include.place}: {objection}"


def check_cycles(sources: dict[str, list[Include]]) -> Iterator[str]:
    """Each cycle is cut where it is reported, so that the next can be found."""
    places = {
        file: {include.header: include.place for include in includes}
        for file, includes in sources.items()
    }
    while True:
        try:
            graphlib.TopologicalSorter(places).prepare()
            return
        except graphlib.CycleError as error:
            # graphlib lists each header before the one that includes it.
            cycle = error.args[1][::-1]
            yield f"{places[cycle[0]].pop(cycle[1])}: include cycle: {' -> '.join(cycle)}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Run it in the root of the tree.")
    parser.add_argument("--table", type=Path, default=HERE / "layers.txt")
    parser.add_argument("directories", metavar="DIRECTORY", type=Path, nargs="+")
    arguments = parser.parse_args()

    for directory in arguments.directories:
        if not directory.is_dir():
            parser.error(f"{directory} is not a directory")
    files = sorted(file for top in arguments.directories for file in top.rglob("*.[ch]"))
    try:
        layers = read_layers(arguments.table)
        sources = {str(file): list(read_includes(file)) for file in files}
        faults = [*check_layers(layers, sources), *check_cycles(sources)]
    except (OSError, TableError) as error:
        faults = [str(error)]

    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
