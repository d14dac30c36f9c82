"""The time of workflow tasks on a machine other than those where they ran."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from statistics import fmean, linear_regression
from typing import NamedTuple

from daemon import Daemon
from figures import Cells, durations, median_error, time_cells
from files import csv_rows
from records import Answer, Failure, Predictor, Question, Results, Run
from study import Study

# The runs on whole inputs. Other sets are on inputs that were cut down.
FULL_SIZE = "test"
# The classic formula needs a link, but with no traffic its rate has no effect.
ANY_LINK_BYTES_PER_S = 1e9


class Machines(NamedTuple):
    name: str
    files: tuple[str, str]
    reference: str
    first_sets: list[str]


DATA_SETS = [
    Machines(
        "Lotaru",
        ("machines/lotaru_nodes.csv", "machines/lotaru_runs.csv"),
        "local",
        ["train1", "train2"],
    ),
    Machines(
        "Reshi",
        ("machines/reshi_nodes.csv", "machines/reshi_runs.csv"),
        "m5.xlarge",
        [FULL_SIZE],
    ),
]


class Node(NamedTuple):
    cores: float
    mhz: float
    cpu_score: float


class Episode(NamedTuple):
    """One workflow's runs, for one target."""

    on_reference: list[Run]
    on_others: list[Run]
    on_target: list[Run]


Nodes = dict[str | None, Node]


def read_nodes(path: Path) -> Nodes:
    columns = "cores", "mhz_nominal", "cpu_score"
    return {row.text("node"): Node(*map(row.positive, columns)) for row in csv_rows(path)}


def read_workflows(path: Path, nodes: Nodes) -> Iterable[dict[str, list[Run]]]:
    """Each workflow's runs on these nodes, by set."""
    workflows: dict[str, dict[str, list[Run]]] = defaultdict(lambda: defaultdict(list))
    for row in csv_rows(path):
        node, duration_s = row.text("node"), row.positive("runtime_s")
        if node not in nodes:
            continue
        question = Question(
            row.text("task"), node=node, cores=row.count("cpus"), size=row.optional("input_bytes")
        )
        run = Run(question, duration_s, cpu_s=duration_s * row.number("cpu_pct") / 100)
        workflows[row.text("workflow")][row.cells.get("set", FULL_SIZE)].append(run)
    return workflows.values()


def episodes(machines: Machines, sets: dict[str, list[Run]]) -> Iterator[Episode]:
    for first_set in machines.first_sets:
        first = [run for run in sets[first_set] if run.question.node == machines.reference]
        tasks = {run.question.task for run in first}
        later = [
            run
            for run in sets[FULL_SIZE]
            if run.question.task in tasks and run.question.node != machines.reference
        ]
        for target in dict.fromkeys(run.question.node for run in later):
            others = [run for run in later if run.question.node != target]
            yield Episode(first, others, [run for run in later if run.question.node == target])


def play(episode: Episode, predictor: Predictor) -> Iterator[tuple[str, Answer, Run]]:
    for stage, history in ("cold", episode.on_reference), ("fleet", episode.on_others):
        for run in history:
            predictor.observe(run)
        for run in episode.on_target:
            yield stage, predictor.query(run.question), run

    have_run = set()
    for run in episode.on_target:
        if run.question.task in have_run:
            yield "online", predictor.query(run.question), run
        predictor.observe(run)
        have_run.add(run.question.task)


# The time that a run would have taken on a node.
Move = Callable[[Run, Node], float]


class MovedRuns:
    """Moves a task's runs to the target, and the nearest of them along their slope on size."""

    def __init__(self, nodes: Nodes, move: Move) -> None:
        self.nodes, self.move = nodes, move
        self.runs: dict[str, list[Run]] = defaultdict(list)

    def observe(self, run: Run) -> None:
        self.runs[run.question.task].append(run)

    def query(self, question: Question) -> Answer:
        runs, size = self.runs[question.task], question.size or 0
        sizes = [run.question.size or 0 for run in runs]
        times = [self.move(run, self.nodes[question.node]) for run in runs]
        slope = max(0, linear_regression(sizes, times).slope) if len(set(sizes)) > 1 else 0

        # Runs on the target itself come first, and then those nearest in size.
        distances = [
            (run.question.node != question.node, abs(run_size - size))
            for run, run_size in zip(runs, sizes)
        ]
        nearest = [i for i, distance in enumerate(distances) if distance == min(distances)]
        return Answer(fmean(times[i] + slope * (size - sizes[i]) for i in nearest))


def simple_methods(nodes: Nodes, daemon: Daemon) -> dict[str, Move]:
    def by_scores(run: Run, target: Node) -> float:
        return run.duration_s * nodes[run.question.node].cpu_score / target.cpu_score

    def by_clocks(run: Run, target: Node) -> float:
        return run.duration_s * nodes[run.question.node].mhz / target.mhz

    @functools.cache
    def by_classic_formula(run: Run, target: Node) -> float:
        source = nodes[run.question.node]
        load = min(1, (run.cpu_s or run.duration_s) / run.duration_s / source.cores)
        params = {
            "model": "classic",
            "phases": [{"duration_s": run.duration_s, "load": load, "threads": run.question.cores}],
            "from": source._asdict(),
            "to": {**target._asdict(), "net_bytes_per_s": ANY_LINK_BYTES_PER_S},
        }
        return float(daemon.call("convert", **params)["duration_s"])

    return {
        "ratio of scores": by_scores,
        "ratio of clocks": by_clocks,
        "classic formula": by_classic_formula,
    }


def results_by_stage(
    study: Study, nodes: Nodes, all_episodes: list[Episode]
) -> dict[str, dict[str, Results]]:
    stages: dict[str, dict[str, Results]] = defaultdict(lambda: defaultdict(list))
    for episode in all_episodes:
        with study.empty_daemon() as daemon:
            for name, node in nodes.items():
                daemon.send("node.set", {"name": name, **node._asdict()})
            predictors: dict[str, Predictor] = {"profd": daemon}
            for method, move in simple_methods(nodes, daemon).items():
                predictors[method] = MovedRuns(nodes, move)
            for method, predictor in predictors.items():
                for stage, answer, run in play(episode, predictor):
                    stages[stage][method].append((answer, run))
    return stages


def conversion(study: Study) -> Iterator[Cells]:
    for machines in DATA_SETS:
        if not study.has(machines.name, *machines.files):
            continue
        nodes_path, runs_path = (study.directory / file for file in machines.files)
        nodes = read_nodes(nodes_path)
        found = [e for sets in read_workflows(runs_path, nodes) for e in episodes(machines, sets)]
        if not found:
            raise Failure(f"{runs_path}: no task ran on {machines.reference} and on another node")

        for stage, methods in results_by_stage(study, nodes, found).items():
            row = f"{machines.name}, {stage}"
            yield Cells("profd", row, time_cells(methods["profd"]))
            texts = {name: median_error(durations(results)) for name, results in methods.items()}
            yield Cells("methods", row, texts)
