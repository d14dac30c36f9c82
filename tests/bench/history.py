#!/usr/bin/python3
"""A million runs of 100,000 tasks: their import, restarts, maintenance, and the daemon at rest."""

import csv
import time
from collections.abc import Callable
from pathlib import Path

import made_up
from made_up import Json
from rig import MB, ROUNDS, Echo, Profd, column, scratch, show, show_ratio, wait_until
from rig import waits_during

TASKS, EACH = 100000, 10
REST_S = 5


def write_history(path: Path, tasks: int) -> Path:
    with open(path, "w", newline="") as file:
        rows = csv.DictWriter(file, ["id", *next(made_up.runs(1, 1))])
        rows.writeheader()
        rows.writerows({"id": i} | run for i, run in enumerate(made_up.runs(tasks, EACH)))
    return path


def timed(work: Callable[..., object], *arguments: object) -> float:
    began = time.monotonic()
    work(*arguments)
    return time.monotonic() - began


def answers(profd: Profd) -> list[Json]:
    return [profd.call("query", **question) for question in made_up.questions(TASKS, 500)]


def restart(profd: Profd, stop: Callable[[], None], expected: list[Json]) -> float:
    """From the start of the process to its first answer."""
    stop()
    profd.process.wait()
    elapsed_s = timed(profd.start) + timed(profd.call, "status")
    assert answers(profd) == expected
    return elapsed_s


def await_snapshot(profd: Profd) -> None:
    wait_until((profd.daemon.state / "snapshot").exists)


def retire(profd: Profd) -> None:
    profd.config.write_text("[store]\nretention_days = 0.00001\n")
    profd.call("reload")
    profd.call("events", limit=1)  # which takes its turn after the compaction
    profd.config.write_text("")
    profd.call("reload")


def wake_ups(profd: Profd) -> int:
    threads = Path(f"/proc/{profd.process.pid}/task").glob("*/status")
    lines = [line for thread in threads for line in thread.read_text().splitlines()]
    return sum(int(line.split()[1]) for line in lines if "ctxt_switches" in line)


def at_rest(profd: Profd) -> int:
    profd.call("events", limit=1)  # which takes its turn after all maintenance
    time.sleep(0.1)
    before = wake_ups(profd)
    time.sleep(REST_S)
    return wake_ups(profd) - before


def one_round(large: Path, small: Path) -> Json:
    result = {}
    with Profd() as profd:
        profd.set_nodes(made_up.NODES)
        result["tenth"] = timed(profd.ctl, "import", small)

    with Profd() as profd, Echo() as echo:
        profd.set_nodes(made_up.NODES)
        probes = [server.queries(made_up.questions(TASKS), count=0) for server in (profd, echo)]
        result["whole"] = timed(profd.ctl, "import", large)
        assert profd.call("status")["runs"] == TASKS * EACH

        def during(name: str, work: Callable[[Profd], None]) -> None:
            waits = waits_during(lambda: work(profd), *probes)
            result[name], result[f"{name}, echo"] = column(waits, "worst_s")

        during("a snapshot", await_snapshot)
        result["resident"] = profd.resident_bytes()
        expected = answers(profd)
        result["crash"] = restart(profd, profd.process.kill, expected)
        result["restart"] = restart(profd, profd.process.terminate, expected)
        (profd.daemon.state / "snapshot").unlink()
        result["replay"] = restart(profd, profd.process.kill, expected)
        await_snapshot(profd)

        for name, work in MAINTENANCE.items():
            during(name, work)
        assert answers(profd) == expected
        result["wake-ups"] = at_rest(profd)
    return result


MAINTENANCE: dict[str, Callable[[Profd], None]] = {
    "backup": lambda profd: profd.ctl("backup", profd.directory / "backup"),
    "export": lambda profd: profd.ctl("export"),
    "retention": retire,
}

with scratch() as directory:
    paths = [write_history(directory / f"{tasks}.csv", tasks) for tasks in (TASKS, TASKS // 10)]
    results = [one_round(*paths) for _ in range(min(ROUNDS, 3))]

whole = column(results, "whole")
show_ratio("time of the import over a tenth's", whole, column(results, "tenth"), "at most 13", "s")
show("  most resident, MB", column(results, "resident"), "at most 400", 1 / MB)
show_ratio(
    "time of a restart over the import's", column(results, "restart"), whole, "at most 0.1", "s"
)
show_ratio("  after kill -9", column(results, "crash"), whole, unit="s")
show_ratio("  with no snapshot, as after an upgrade", column(results, "replay"), whole, unit="s")
for name in "a snapshot", *MAINTENANCE:
    show(f"longest wait of a query during {name}, ms", column(results, name), "at most 20", 1e3)
    show("  of the echo's meanwhile", column(results, f"{name}, echo"), scale=1e3)
show(f"wake-ups in {REST_S} s at rest", column(results, "wake-ups"), "none")
