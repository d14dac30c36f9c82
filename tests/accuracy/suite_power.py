"""The power of servers at each load, and the energy of whole workflow runs."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from statistics import fmean

from daemon import Daemon
from figures import Cells, mean_error, median_error, share
from files import Row, csv_rows
from records import Failure
from study import Study

SPECPOWER = "power/specpower.csv", "power/specpower_samples.csv"
RAPL = "power/rapl_curves.csv", "power/energy_runs.csv", "power/energy_tasks.csv"
LOADS_PCT = range(0, 101, 10)
READINGS = 1, 3, 10, 30


def power_w(daemon: Daemon, node: str, load: float) -> float:
    return float(daemon.call("power", node=node, load=load)["power_w"] or 0)


def node_of(row: Row) -> str:
    return f"server{row.text('id')}"


def spec_sheet(server: Row) -> dict[str, object]:
    return {
        "name": node_of(server),
        "memory_bytes": int(server.number("ram_gb") * 2**30) or None,
        **{field: server.count(field) for field in ("cores", "chips", "year")},
        **{field: server.optional(field) for field in ("mhz", "tdp_w")},
    }


def curve_cells(daemon: Daemon, basis: str, servers: list[Row], loads: Iterable[int]) -> Cells:
    pairs = [
        (power_w(daemon, node_of(server), load / 100), server.positive(f"w{load}"))
        for server, load in itertools.product(servers, loads)
    ]
    texts = {"median error": median_error(pairs), "mean error": mean_error(pairs)}
    return Cells("curves", basis, {"servers": f"{len(servers):,}", **texts})


def curves(study: Study) -> Iterator[Cells]:
    all_servers, readings = (list(csv_rows(study.directory / file)) for file in SPECPOWER)
    servers = [server for server in all_servers if server.text("tdp_w")]
    if not servers:
        raise Failure(f"{study.directory / SPECPOWER[0]}: no server has a tdp_w")

    with study.empty_daemon() as daemon:
        for server in servers:
            daemon.send("node.set", spec_sheet(server) | {"tdp_w": None})
        yield curve_cells(daemon, "spec sheet without `tdp_w`", servers, LOADS_PCT)

    with study.empty_daemon() as daemon:
        for server in servers:
            ends = {"idle_w": server.positive("w0"), "peak_w": server.positive("w100")}
            daemon.send("node.set", {"name": node_of(server), **ends})
        yield curve_cells(daemon, "`idle_w` and `peak_w`", servers, LOADS_PCT[1:-1])

    with study.empty_daemon() as daemon:
        for server in servers:
            daemon.send("node.set", spec_sheet(server))
        yield curve_cells(daemon, "spec sheet", servers, LOADS_PCT)

        nodes = set(map(node_of, servers))
        for sent, count in itertools.pairwise((0, *READINGS)):
            for row in readings:
                if node_of(row) in nodes and sent < row.number("seq") <= count:
                    reading = {"load": row.number("load"), "power_w": row.positive("watts")}
                    daemon.send("power.observe", {"node": node_of(row), **reading})
            basis = f"spec sheet and {count} reading{'s' * (count > 1)}"
            yield curve_cells(daemon, basis, servers, LOADS_PCT)


def machine_of(row: Row) -> str:
    return f"{row.text('node')}-{row.text('governor')}"


def load_steps(run: Row, tasks: list[Row]) -> Iterator[tuple[float, float]]:
    """The seconds and the load of each stretch in which no task starts or ends."""
    changes = [(0.0, 0.0), (run.positive("wall_s"), 0.0)]
    for task in tasks:
        if (machine_of(task), task.text("rep")) == (machine_of(run), run.text("rep")):
            start_s, busy = task.number("start_s"), task.number("cpu_pct") / 100
            changes += [(start_s, busy), (start_s + task.number("runtime_s"), -busy)]

    busy_threads = 0.0
    for (since_s, change), (until_s, _) in itertools.pairwise(sorted(changes)):
        # Without rounding, an idle machine could be left with a tiny load.
        busy_threads = round(busy_threads + change, 6)
        yield until_s - since_s, min(1, max(0, busy_threads / run.positive("threads")))


def energy_cells(daemon: Daemon, basis: str, runs: list[Row], tasks: list[Row]) -> Cells:
    pairs = []
    for run in runs:
        steps = load_steps(run, tasks)
        joules = sum(seconds * power_w(daemon, machine_of(run), load) for seconds, load in steps)
        pairs.append((joules, run.positive("pkg_j")))
    texts = {
        "runs": f"{len(runs):,}",
        "median error": median_error(pairs),
        "mean error": mean_error(pairs),
        "too low": share((predicted < measured for predicted, measured in pairs), decimals=0),
    }
    return Cells("energy", basis, texts)


def energy(study: Study) -> Iterator[Cells]:
    stressed, runs, tasks = (list(csv_rows(study.directory / file)) for file in RAPL)
    sweeps = [row for row in stressed if row.text("stressor") == "CPUStress"]
    watts: dict[tuple[str, float], list[float]] = defaultdict(list)
    for row in sweeps:
        watts[machine_of(row), row.number("load_pct")].append(row.positive("pkg_w"))

    with study.empty_daemon() as daemon:
        for run in runs:
            points = [watts[machine_of(run), load] for load in LOADS_PCT]
            if not all(points):
                raise Failure(f"{run.place}: {RAPL[0]} has no whole sweep of this machine")
            curve = [fmean(repeats) for repeats in points]
            daemon.send("node.set", {"name": machine_of(run), "power_curve_w": curve})
        yield energy_cells(daemon, "declared as the curve", runs, tasks)

    with study.empty_daemon() as daemon:
        for row in sweeps:
            reading = {"load": row.number("load_pct") / 100, "power_w": row.positive("pkg_w")}
            daemon.send("power.observe", {"node": machine_of(row), "scope": "package", **reading})
        yield energy_cells(daemon, "sent as readings", runs, tasks)


def power(study: Study) -> Iterator[Cells]:
    if study.has("SPECpower", *SPECPOWER):
        yield from curves(study)
    if study.has("Ichnos", *RAPL):
        yield from energy(study)
