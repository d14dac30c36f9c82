"""What the speed benchmarks share: the servers, the load generator, and how ratios are shown."""

import abc
import contextlib
import ctypes
import hashlib
import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar

from made_up import Json

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "e2e" / "support"))
from harness import BUILD, TRACES, Daemon, wait_until  # noqa: E402, F401

TOOLS = Path(os.environ.get("PROFD_BENCH_TOOLS", BUILD / "tests" / "bench"))
PROFCTL = BUILD / "client" / "profctl"
ROUNDS = int(os.environ.get("PROFD_BENCH_ROUNDS", 5))
MB = 1e6

Command = list[str | Path]
T = TypeVar("T")


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    """Under /var/tmp, since a sync costs nothing where /tmp is in memory."""
    with tempfile.TemporaryDirectory(prefix="profd-", dir="/var/tmp") as directory:
        yield Path(directory)


def is_listening(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(path)) == 0


class Server(abc.ABC):
    """A process on a socket in a directory of its own, for a `with`."""

    @abc.abstractmethod
    def command(self) -> Command:
        """The command line that starts it."""

    @abc.abstractmethod
    def queries(self, questions: list[Json], **load: int) -> Command:
        """A loader that asks the questions."""

    def __enter__(self) -> Self:
        self.stack = contextlib.ExitStack()
        self.directory = self.stack.enter_context(scratch())
        self.socket = self.directory / "sock"
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        self.stack.close()

    def start(self) -> None:
        with open(self.directory / "log", "ab") as log:
            self.process = subprocess.Popen(self.command(), stdout=log, stderr=log)
        wait_until(lambda: is_listening(self.socket))

    def cpu_s(self) -> float:
        clock = ctypes.c_int()
        assert ctypes.CDLL(None).clock_getcpuclockid(self.process.pid, ctypes.byref(clock)) == 0
        return time.clock_gettime(clock.value)

    def resident_bytes(self, field: str = "VmHWM") -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return 1024 * int(status.split(field + ":")[1].split()[0])

    def loader(
        self,
        requests: list[bytes],
        expected: str,
        clients: int = 1,
        depth: int = 1,
        count: int | None = None,
        lines: int = 1,
    ) -> Command:
        """The generator's command line."""
        path = Path(tempfile.mkstemp(dir=self.directory)[1])
        path.write_bytes(b"".join(request + b"\0" for request in requests))
        figures = clients, depth, len(requests) if count is None else count, lines
        return [TOOLS / "bench-load", self.socket, path, *map(str, figures), expected]

    def measure(self, loader: Command) -> Json:
        cpu_s = self.cpu_s()
        result: Json = json.loads(subprocess.check_output(loader))
        result["cpu_s"] = (self.cpu_s() - cpu_s) / result["replies"]
        result["wall_s"] = result["elapsed_s"] / result["replies"]
        return result


class Echo(Server):
    def command(self) -> Command:
        return [TOOLS / "bench-echo", self.socket]

    def queries(self, questions: list[Json], **load: int) -> Command:
        return self.loader([rpc("query", question) for question in questions], "query", **load)


class Profd(Server):
    def command(self) -> Command:
        self.config = self.directory / "profd.conf"
        self.config.touch()
        self.daemon = Daemon(self.directory)
        return [*self.daemon.command, "--config", self.config]

    def call(self, method: str, **params: Any) -> Any:
        return self.daemon.call(method, **params)

    def ctl(self, *arguments: str | Path) -> None:
        command: Command = [PROFCTL, "--socket", self.socket, *arguments]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    def set_nodes(self, nodes: dict[str, Json]) -> None:
        for name, node in nodes.items():
            self.call("node.set", name=name, **node)

    def queries(self, questions: list[Json], **load: int) -> Command:
        requests = [rpc("query", question) for question in questions]
        return self.loader(requests, '"basis":"converted"', **load)

    def query_many(self, questions: list[Json], **params: object) -> Command:
        columns = {key: [question[key] for question in questions] for key in questions[0]}
        return self.loader([rpc("query.many", columns | params)], '"duration_bound_s":[')

    def observes(self, runs: list[Json], **load: int) -> Command:
        return self.loader([rpc("observe", run) for run in runs], '"duplicate":false', **load)


class Redis(Server):
    def command(self) -> Command:
        options = "--port 0 --appendonly yes --appendfsync always --auto-aof-rewrite-percentage 0"
        places = "--unixsocket", self.socket, "--dir", self.directory
        return ["redis-server", *options.split(), "--save", "", *places]

    def send(self, expected: str, *words: object, lines: int = 1) -> None:
        self.measure(self.loader([resp(*words)], expected, lines=lines))

    def set_nodes(self, nodes: dict[str, Json]) -> None:
        for name, node in nodes.items():
            self.send(":", "HSET", name, *(word for pair in node.items() for word in pair))

    def script(self, name: str) -> tuple[str, str, int]:
        text = (HERE / name).read_bytes()
        digest = hashlib.sha1(text).hexdigest()
        self.send(digest, "SCRIPT", "LOAD", text.decode(), lines=2)
        return "EVALSHA", digest, 2

    def queries(self, questions: list[Json], **load: int) -> Command:
        call = self.script("query.lua")
        requests = [
            resp(*call, q["task"], q["node"], q["size"], q.get("phases", True)) for q in questions
        ]
        return self.loader(requests, "memory_bound_bytes", lines=2, **load)

    def observes(self, runs: list[Json], **load: int) -> Command:
        call = self.script("observe.lua")
        requests = [resp(*call, run["task"], run["node"], compact(run)) for run in runs]
        return self.loader(requests, ":", **load)

    def appends(self, runs: list[Json], **load: int) -> Command:
        requests = [resp("RPUSH", "runs:" + run["task"], compact(run)) for run in runs]
        return self.loader(requests, ":", **load)


def compact(value: Json) -> str:
    return json.dumps(value, separators=(",", ":"))


def rpc(method: str, params: Json) -> bytes:
    return compact({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode() + b"\n"


def resp(*words: object) -> bytes:
    texts = [str(word).encode() for word in words]
    return b"*%d\r\n" % len(texts) + b"".join(b"$%d\r\n%s\r\n" % (len(t), t) for t in texts)


def waits_during(work: Callable[[], object], *probes: Command) -> list[Json]:
    """Runs each probe, a loader with a count of 0, for as long as the work takes."""
    running = [subprocess.Popen(p, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for p in probes]
    time.sleep(0.05)
    try:
        work()
    finally:
        results = [process.communicate()[0] for process in running]
    return [json.loads(result) for result in results]


def interleaved(*trials: Callable[[], T], rounds: int = ROUNDS) -> list[tuple[T, ...]]:
    """Each trial's results over the rounds. They take turns, so that all meet the same noise."""
    return list(zip(*([trial() for trial in trials] for _ in range(rounds))))


def spread(figures: Sequence[float], scale: float = 1) -> str:
    least, middle, most = (
        scale * figure for figure in (min(figures), statistics.median(figures), max(figures))
    )
    digits = 0 if middle >= 100 else 1 if middle >= 10 else 2
    return f"{middle:.{digits}f} ({least:.{digits}f}-{most:.{digits}f})"


def show(label: str, figures: Sequence[float], target: str = "", scale: float = 1) -> None:
    print(f"{label:<62} {spread(figures, scale):<22} {target}".rstrip(), flush=True)


def show_ratio(
    label: str, above: Sequence[float], below: Sequence[float], target: str = "", unit: str = "us"
) -> None:
    """The median and range of the rounds' ratios, and the medians that they come from."""
    scale = {"us": 1e6, "ms": 1e3, "s": 1}[unit]
    sides = " / ".join(f"{scale * statistics.median(side):.3g}" for side in (above, below))
    show(label, [a / b for a, b in zip(above, below)], f"{target:<14} {sides} {unit}")


def column(results: Sequence[Json], key: str) -> list[float]:
    return [result[key] for result in results]
