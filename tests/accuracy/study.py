"""What the suites share: the data, the program under test, and replays already done."""

import sys
from contextlib import AbstractContextManager
from pathlib import Path

from daemon import Daemon, empty_daemon
from logs import Log, replay
from records import Failure, Results, Run


class Study:
    def __init__(self, directory: Path, program: Path) -> None:
        self.directory = directory
        self.program = program
        self.skipped: set[str] = set()
        self.replays: dict[Log, Results] = {}

    def has(self, name: str, *files: str) -> bool:
        """Whether a data set is there. If not, says that it is skipped."""
        absent = [file for file in files if not (self.directory / file).is_file()]
        if absent and name not in self.skipped:
            print(f"  skipping {name}: there is no {self.directory / absent[0]}", file=sys.stderr)
            self.skipped.add(name)
        return not absent

    def present(self, logs: list[Log]) -> list[Log]:
        return [log for log in logs if self.has(log.name, log.file)]

    def empty_daemon(self) -> AbstractContextManager[Daemon]:
        return empty_daemon(self.program)

    def runs(self, log: Log) -> list[Run]:
        runs = list(log.read(self.directory / log.file))
        if not runs:
            raise Failure(f"{self.directory / log.file}: no finished job is in it")
        return runs

    def results(self, log: Log) -> Results:
        """profd's answers to a log."""
        if log not in self.replays:
            with self.empty_daemon() as daemon:
                self.replays[log] = replay(log, self.runs(log), daemon)
        return self.replays[log]
