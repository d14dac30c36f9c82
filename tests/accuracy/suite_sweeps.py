"""One task measured at several core counts or clocks, or on several models of GPU."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import NamedTuple

from figures import Cells, durations, median_error, time_cells
from files import csv_rows
from records import Answer, Failure, Question, Results, Run
from study import Study

SCALING = {"ARCHER": "scaling/archer.csv", "multicore": "scaling/multicore.csv"}
CLOCKS = {"Nornir": "frequency/nornir-4.csv", "PARSEC": "frequency/parsec.csv"}
GPUS = {"Gavel": "gpu/gavel.csv", "Lambda": "gpu/lambda.csv"}

LEAST_WIDTHS = 4
LEAST_KNOWN_WIDTHS = 3
FARTHEST_FACTOR = 4
OTHER_MACHINES = 3


class Episode(NamedTuple):
    stage: str
    history: list[Run]
    asked: list[Run]


def read_sweep(path: Path, gpus: int | None) -> list[Run]:
    """Rows without GPUs need their cores."""
    return [
        Run(
            Question(
                row.text("task"),
                node=row.text("machine"),
                cores=None if gpus else int(row.positive("cores")),
                gpus=gpus,
                node_count=row.count("nodes"),
            ),
            row.positive("time_s"),
            peak_memory_bytes=row.optional("memory_bytes"),
        )
        for row in csv_rows(path)
    ]


def read_clocks(path: Path) -> list[Run]:
    return [
        Run(
            Question(
                row.text("task"),
                node=row.text("machine"),
                cores=int(row.positive("cores")),
                mhz=row.positive("mhz"),
            ),
            row.positive("time_s"),
            energy_j=row.positive("time_s") * row.positive("power_w"),
        )
        for row in csv_rows(path)
    ]


def grouped(runs: Iterable[Run], key: Callable[[Question], object]) -> list[list[Run]]:
    groups: dict[object, list[Run]] = defaultdict(list)
    for run in runs:
        groups[key(run.question)].append(run)
    return list(groups.values())


def cores_of(run: Run) -> int:
    return run.question.cores or 0


def hardware_of(run: Run) -> str:
    """What follows an underscore in a machine's name tells builds of the program apart."""
    return (run.question.node or "").partition("_")[0]


def at_widths(runs: list[Run], widths: Iterable[int]) -> list[Run]:
    wanted = set(widths)
    return [run for run in runs if cores_of(run) in wanted]


def scaling_episodes(runs: list[Run]) -> Iterator[Episode]:
    sweeps = grouped(runs, lambda question: (question.task, question.node))
    for sweep in sweeps:
        widths = sorted(set(map(cores_of, sweep)))
        if len(widths) < LEAST_WIDTHS:
            continue

        inner = widths[1:-1:2]
        yield Episode("between", at_widths(sweep, {*widths} - {*inner}), at_widths(sweep, inner))

        narrow = widths[: max(LEAST_KNOWN_WIDTHS, len(widths) // 2)]
        wider = [width for width in widths if narrow[-1] < width <= FARTHEST_FACTOR * narrow[-1]]
        if wider:
            yield Episode("beyond", at_widths(sweep, narrow), at_widths(sweep, wider))

        others = [
            other
            for other in sweeps
            if other[0].question.task == sweep[0].question.task
            and hardware_of(other[0]) != hardware_of(sweep[0])
        ]
        if others:
            history = [run for other in others[:OTHER_MACHINES] for run in other]
            history += at_widths(sweep, widths[:1])
            yield Episode("elsewhere", history, at_widths(sweep, widths[1:]))


def clock_of(run: Run) -> float:
    return run.question.mhz or 0


def clock_episodes(runs: list[Run]) -> Iterator[Episode]:
    tasks = grouped(runs, lambda question: question.task)
    for task in tasks:
        background = [run for other in tasks if other is not task for run in other]
        sweep = sorted(task, key=clock_of)
        if len(sweep) > 2:
            yield Episode("top", [*background, sweep[-1]], sweep[:-1])
            yield Episode("ends", [*background, sweep[0], sweep[-1]], sweep[1:-1])


def gpu_episodes(runs: list[Run]) -> Iterator[Episode]:
    tasks = grouped(runs, lambda question: question.task)
    for task in tasks:
        background = [run for other in tasks if other is not task for run in other]
        for run in task:
            rest = [other for other in task if other is not run]
            if rest:
                yield Episode("one", [*background, run], rest)
            if len(rest) > 1:
                yield Episode("rest", background + rest, [run])


def amdahls_law(runs: list[Run], width: Callable[[Question], float]) -> Callable[[float], float]:
    """serial + parallel / width, with neither below 0 and the least squared relative error."""
    serial = [1 / run.duration_s for run in runs]
    parallel = [1 / (run.duration_s * width(run.question)) for run in runs]
    ss, sp, pp = (
        sum(x * y for x, y in zip(*pair))
        for pair in ((serial, serial), (serial, parallel), (parallel, parallel))
    )
    a, b = sum(serial) * pp - sum(parallel) * sp, sum(parallel) * ss - sum(serial) * sp
    determinant = ss * pp - sp * sp
    if a <= 0 or math.isclose(ss * pp, sp * sp):
        return lambda at: sum(parallel) / pp / at
    if b <= 0:
        return lambda at: sum(serial) / ss
    return lambda at: (a + b / at) / determinant


def by_amdahls_law(history: list[Run], question: Question) -> float:
    """With runs at one width only, the law's shape over nodes is that of the other machines."""
    own = [run for run in history if run.question.node == question.node]
    if len(own) == len(history):
        return amdahls_law(own, lambda question: question.cores or 1)(question.cores or 1)

    def nodes(question: Question) -> float:
        return question.node_count or 1

    others = grouped((run for run in history if run not in own), lambda question: question.node)
    laws = [amdahls_law(runs, nodes) for runs in others]
    factor = geometric_mean(law(nodes(question)) / law(nodes(own[0].question)) for law in laws)
    return factor * fmean(run.duration_s for run in own)


def by_inverse_clock(history: list[Run], question: Question) -> float:
    fastest = max((run for run in history if run.question.task == question.task), key=clock_of)
    return fastest.duration_s * clock_of(fastest) / (question.mhz or 1)


def by_mean_ratio(history: list[Run], question: Question) -> float | None:
    """Moves each of the task's runs by what the other tasks gain between the same two models."""
    times: dict[str, dict[str | None, float]] = defaultdict(dict)
    for run in history:
        times[run.question.task][run.question.node] = run.duration_s
    moved = [
        seconds * other[question.node] / other[source]
        for source, seconds in times.pop(question.task).items()
        for other in times.values()
        if source in other and question.node in other
    ]
    return geometric_mean(moved) if moved else None


def ask_profd(study: Study, episode: Episode) -> Results:
    with study.empty_daemon() as daemon:
        for runs in grouped(episode.history + episode.asked, lambda question: question.node):
            cores = max(round(cores_of(run) / (run.question.node_count or 1)) for run in runs)
            any_run = runs[0].question
            node = {"name": any_run.node, "cores": cores or None, "gpus": any_run.gpus}
            daemon.send("node.set", node | {"mhz": max(map(clock_of, runs)) or None})
        for run in episode.history:
            daemon.observe(run)
        return [(daemon.query(run.question), run) for run in episode.asked]


class Kind(NamedTuple):
    files: dict[str, str]
    read: Callable[[Path], list[Run]]
    episodes: Callable[[list[Run]], Iterator[Episode]]
    baseline_name: str
    baseline: Callable[[list[Run], Question], float | None]
    # Beside time: the column's name, and the answer and the truth of one question.
    other: tuple[str, Callable[[Answer, Run], tuple[float | None, float | None]]] | None = None


def judge(study: Study, kind: Kind) -> Iterator[Cells]:
    for name, file in kind.files.items():
        if not study.has(name, file):
            continue
        profd: dict[str, Results] = defaultdict(list)
        simple: dict[str, Results] = defaultdict(list)
        for episode in kind.episodes(kind.read(study.directory / file)):
            profd[episode.stage] += ask_profd(study, episode)
            for run in episode.asked:
                answer = Answer(kind.baseline(episode.history, run.question))
                simple[episode.stage].append((answer, run))
        if not profd:
            raise Failure(f"{study.directory / file}: no task has enough runs to compare")

        for stage, results in profd.items():
            texts = time_cells(results)
            if kind.other:
                column, pair_of = kind.other
                pairs = (pair_of(answer, run) for answer, run in results)
                texts[column] = median_error((said, truth) for said, truth in pairs if truth)
            texts[kind.baseline_name] = median_error(durations(simple[stage]))
            yield Cells("profd", f"{name}, {stage}", texts)


def scaling(study: Study) -> Iterator[Cells]:
    def memory(answer: Answer, run: Run) -> tuple[float | None, float | None]:
        return answer.memory_bytes, run.peak_memory_bytes

    read = partial(read_sweep, gpus=None)
    kind = Kind(SCALING, read, scaling_episodes, "Amdahl's law", by_amdahls_law)
    return judge(study, kind._replace(other=("memory error", memory)))


def clocks(study: Study) -> Iterator[Cells]:
    def energy(answer: Answer, run: Run) -> tuple[float | None, float | None]:
        return answer.energy_j, run.energy_j

    kind = Kind(CLOCKS, read_clocks, clock_episodes, "1 ÷ clock", by_inverse_clock)
    return judge(study, kind._replace(other=("energy error", energy)))


def gpus(study: Study) -> Iterator[Cells]:
    read = partial(read_sweep, gpus=1)
    return judge(study, Kind(GPUS, read, gpu_episodes, "mean ratio", by_mean_ratio))
