"""Measure profd on public data, and compare the figures with docs/design/accuracy.md."""

import argparse
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import suite_conversion
import suite_logs
import suite_power
import suite_queue
import suite_simulated
import suite_sweeps
from figures import Cells
from page import Change, Page, Table
from records import Failure
from study import Study

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = "jobs", "named", "workflows", "machines", "scaling", "frequency", "gpu", "power"
SUITES: dict[str, Callable[[Study], Iterator[Cells]]] = {
    "time": suite_logs.time,
    "memory": suite_logs.memory,
    "limits": suite_logs.limits,
    "conversion": suite_conversion.conversion,
    "scaling": suite_sweeps.scaling,
    "clocks": suite_sweeps.clocks,
    "gpus": suite_sweeps.gpus,
    "power": suite_power.power,
    "queue": suite_queue.queue,
    "simulated": suite_simulated.simulated,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "./dev accuracy",
        description=__doc__,
        epilog="The exit status is 1 if a figure differs from the page, and 2 after an error.",
    )
    parser.add_argument("directory", metavar="DATA_DIR", type=Path, help="the public data")
    parser.add_argument(
        "suites", metavar="SUITE", nargs="*", help=f"any of {', '.join(SUITES)} (all)"
    )
    parser.add_argument("--update", action="store_true", help="write the figures into the page")
    parser.add_argument(
        "--daemon",
        metavar="FILE",
        type=Path,
        default=ROOT / "build-release/daemon/profd",
        help="another build of profd",
    )
    parser.add_argument(
        "--page",
        metavar="FILE",
        type=Path,
        default=ROOT / "docs/design/accuracy.md",
        help="another copy of the page",
    )
    arguments = parser.parse_intermixed_args()
    for name in arguments.suites:
        if name not in SUITES:
            parser.error(f"there is no suite {name!r}; choose from {', '.join(SUITES)}")
    return arguments


def check_directory(directory: Path) -> None:
    if not directory.is_dir():
        raise Failure(f"{directory} is not a directory")
    if not any((directory / folder).is_dir() for folder in FOLDERS):
        raise Failure(
            f"{directory} has none of the folders {', '.join(FOLDERS)}; "
            'see "Data" in docs/design/accuracy.md'
        )


def run_suite(suite: str, study: Study, page: Page) -> tuple[dict[str, Table], int]:
    """The suite's tables as they should be, and how many of their figures were measured."""
    print(f"Measuring {suite}", file=sys.stderr)
    study.skipped.clear()
    measured: dict[str, Table] = {name: {} for name in page.tables if name.startswith(f"{suite}/")}
    for cells in SUITES[suite](study):
        table = measured.setdefault(f"{suite}/{cells.table}", {})
        table.update({(cells.row, column): text for column, text in cells.texts.items()})

    # What could not be measured stays as it is. With all the data, a figure left over is stale.
    kept = page.tables if study.skipped else {}
    tables = {name: kept.get(name, {}) | table for name, table in measured.items()}
    return tables, sum(map(len, measured.values()))


def print_changes(changes: list[Change]) -> None:
    lines = [tuple(map(str.upper, Change._fields)), *changes]
    widths = [max(map(len, column)) for column in zip(*lines)]
    for line in lines:
        print("  ".join(text.ljust(width) for text, width in zip(line, widths)).rstrip())


def run(arguments: argparse.Namespace) -> int:
    check_directory(arguments.directory)
    study, page = Study(arguments.directory, arguments.daemon), Page(arguments.page)
    for name in page.tables:
        if name.partition("/")[0] not in SUITES:
            raise Failure(f"{page.path}: no suite makes the table {name}")

    tables: dict[str, Table] = {}
    skipped: set[str] = set()
    count = 0
    for suite in dict.fromkeys(arguments.suites or SUITES):
        of_suite, measured = run_suite(suite, study, page)
        tables |= of_suite
        skipped |= study.skipped
        count += measured
    if count == 0:
        raise Failure(f"{study.directory} has no data for {', '.join(arguments.suites)}")

    if skipped:
        print(f"Not measured, for lack of data: {', '.join(sorted(skipped))}.")
    changes, name = list(page.changes(tables)), page.path.name
    if not changes:
        print(f"All {count} figures are as in {name}.")
        return 0

    print_changes(changes)
    if arguments.update:
        page.write(tables)
        print(f"Wrote {len(changes)} figures into {name}.")
        return 0
    print(f"{len(changes)} figures differ from {name}. If that is meant, run again with --update.")
    return 1


if __name__ == "__main__":
    try:
        sys.exit(run(parse_arguments()))
    except (Failure, OSError) as error:
        print(f"accuracy: {error}", file=sys.stderr)
        sys.exit(2)
