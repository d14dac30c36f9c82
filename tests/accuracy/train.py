"""Writes the public data as the steps that tests/train reads: train.py DATA_DIR"""

import dataclasses
import json
import sys
from collections.abc import Mapping
from pathlib import Path

import made_up_tasks
import suite_conversion
from logs import NAMED_LOGS, WORKFLOWS, WORKLOAD_LOGS, Log, replay
from records import Answer, Failure, Question, Run

MADE_UP_EPISODES = 1800
# Of training, for time and for memory. Most sites have logs with names, and few of those are open.
Shares = tuple[float, float]
LOG_SHARES: dict[str, Shares] = {
    "IU Mason": (3, 2),
    "LSF CST": (2.5, 1.5),
    "NCAR Casper": (0.5, 0.5),
    "HPC2N": (0.5, 0),
}
WORKFLOW_SHARES, WITH_USER_SHARES = (0.1, 1), (0.1, 0.2)
MACHINES_SHARES, MADE_UP_SHARES = (0.5, 0), (2.5, 2.5)


def write(*step: object) -> None:
    print(json.dumps(step))


def known(fields: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value is not None}


class Steps:
    """A predictor that writes down what it is asked and told, in an episode of its own."""

    def __init__(self, runs: list[Run]) -> None:
        self.run_of = {id(run.question): run for run in runs}
        self.ids: dict[int, str] = {}
        write("episode")

    def write_run(self, word: str, run: Run) -> None:
        number = self.ids.setdefault(id(run.question), str(len(self.ids)))
        fields = vars(run.question) | vars(run) | {"question": None, "id": number}
        write(word, known(fields))

    def observe(self, run: Run) -> None:
        self.write_run("observe", run)

    def query(self, question: Question) -> Answer:
        self.write_run("ask", self.run_of[id(question)])
        return Answer()


def write_log(name: str, shares: Shares, log: Log, runs: list[Run]) -> None:
    write("log", name, shares)
    replay(log, runs, Steps(runs))


def with_user(run: Run) -> Run:
    return dataclasses.replace(run, question=dataclasses.replace(run.question, user="user"))


def write_machines(directory: Path, machines: suite_conversion.Machines) -> None:
    nodes = suite_conversion.read_nodes(directory / machines.files[0])
    write("log", machines.name, MACHINES_SHARES)
    for sets in suite_conversion.read_workflows(directory / machines.files[1], nodes):
        for episode in suite_conversion.episodes(machines, sets):
            steps = Steps(episode.on_target)
            for name, node in nodes.items():
                write("node", {"name": name, **node._asdict()})
            list(suite_conversion.play(episode, steps))


def write_made_up_tasks() -> None:
    write("log", "made-up tasks", MADE_UP_SHARES)
    for runs in map(made_up_tasks.episode, range(MADE_UP_EPISODES)):
        steps = Steps(runs)
        for run in runs:
            steps.query(run.question)
            steps.observe(run)


def write_all(directory: Path) -> None:
    for log in WORKLOAD_LOGS + NAMED_LOGS:
        runs = list(log.read(directory / log.file))
        write_log(log.name, LOG_SHARES.get(log.name, (1, 0)), log, runs)
    for log in WORKFLOWS:
        runs = list(log.read(directory / log.file))
        write_log(log.name, WORKFLOW_SHARES, log, runs)
        # As a scheduler would ask about the same jobs.
        write_log(f"{log.name}, a user", WITH_USER_SHARES, log, list(map(with_user, runs)))
    for machines in suite_conversion.DATA_SETS:
        write_machines(directory, machines)
    write_made_up_tasks()


if __name__ == "__main__":
    try:
        write_all(Path(sys.argv[1]))
    except (Failure, OSError) as failure:
        sys.exit(f"train: {failure}")
