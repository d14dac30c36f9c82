"""What the speed benchmarks share: the servers, the load generator, and how ratios are shown."""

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
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "e2e" / "support"))
from harness import BUILD, TRACES, Daemon, wait_until  # noqa: E402, F401

TOOLS = Path(os.environ.get("PROFD_BENCH_TOOLS", BUILD / "tests" / "bench"))
PROFCTL = BUILD / "client" / "profctl"
ROUNDS = int(os.environ.get("PROFD_BENCH_ROUNDS", 5))
MB = 1e6


@contextlib.contextmanager
def scratch():
    """Under /var/tmp, since a sync costs nothing where /tmp is in memory."""
    with tempfile.TemporaryDirectory(prefix="profd-", dir="/var/tmp") as directory:
        yield Path(directory)


def is_listening(path):
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(path)) == 0


class Server:
    """A process on a socket in a directory of its own, for a `with`."""

    def __enter__(self):
        self.stack = contextlib.ExitStack()
        self.directory = self.stack.enter_context(scratch())
        self.socket = self.directory / "sock"
        self.start()
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.stack.close()

    def start(self):
        with open(self.directory / "log", "ab") as log:
            self.process = subprocess.Popen(self.command(), stdout=log, stderr=log)
        wait_until(lambda: is_listening(self.socket))

    def cpu_s(self):
        clock = ctypes.c_int()
        assert ctypes.CDLL(None).clock_getcpuclockid(self.process.pid, ctypes.byref(clock)) == 0
        return time.clock_gettime(clock.value)

    def resident_bytes(self, field="VmHWM"):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return 1024 * int(status.split(field + ":")[1].split()[0])

    def loader(self, requests, expected, clients=1, depth=1, count=None, lines=1):
        """The generator's command line."""
        path = Path(tempfile.mkstemp(dir=self.directory)[1])
        path.write_bytes(b"".join(request + b"\0" for request in requests))
        figures = clients, depth, len(requests) if count is None else count, lines
        return [TOOLS / "bench-load", self.socket, path, *map(str, figures), expected]

    def measure(self, loader):
        cpu_s = self.cpu_s()
        result = json.loads(subprocess.check_output(loader))
        result["cpu_s"] = (self.cpu_s() - cpu_s) / result["replies"]
        result["wall_s"] = result["elapsed_s"] / result["replies"]
        return result


class Echo(Server):
    def command(self):
        return [TOOLS / "bench-echo", self.socket]

    def queries(self, questions, **load):
        return self.loader([rpc("query", question) for question in questions], "query", **load)


class Profd(Server):
    def command(self):
        self.config = self.directory / "profd.conf"
        self.config.touch()
        self.daemon = Daemon(self.directory)
        return [*self.daemon.command, "--config", self.config]

    def call(self, method, **params):
        return self.daemon.call(method, **params)

    def ctl(self, *arguments):
        command = [PROFCTL, "--socket", self.socket, *arguments]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    def set_nodes(self, nodes):
        for name, node in nodes.items():
            self.call("node.set", name=name, **node)

    def queries(self, questions, **load):
        requests = [rpc("query", question) for question in questions]
        return self.loader(requests, '"basis":"converted"', **load)

    def observes(self, runs, **load):
        return self.loader([rpc("observe", run) for run in runs], '"duplicate":false', **load)


class Redis(Server):
    def command(self):
        options = "--port 0 --appendonly yes --appendfsync always --auto-aof-rewrite-percentage 0"
        places = "--unixsocket", self.socket, "--dir", self.directory
        return ["redis-server", *options.split(), "--save", "", *places]

    def send(self, expected, *words, lines=1):
        self.measure(self.loader([resp(*words)], expected, lines=lines))

    def set_nodes(self, nodes):
        for name, node in nodes.items():
            self.send(":", "HSET", name, *(word for pair in node.items() for word in pair))

    def script(self, name):
        text = (HERE / name).read_bytes()
        digest = hashlib.sha1(text).hexdigest()
        self.send(digest, "SCRIPT", "LOAD", text.decode(), lines=2)
        return "EVALSHA", digest, 2

    def queries(self, questions, **load):
        call = self.script("query.lua")
        requests = [
            resp(*call, q["task"], q["node"], q["size"], q.get("phases", True)) for q in questions
        ]
        return self.loader(requests, "memory_bound_bytes", lines=2, **load)

    def observes(self, runs, **load):
        call = self.script("observe.lua")
        requests = [resp(*call, run["task"], run["node"], compact(run)) for run in runs]
        return self.loader(requests, ":", **load)

    def appends(self, runs, **load):
        requests = [resp("RPUSH", "runs:" + run["task"], compact(run)) for run in runs]
        return self.loader(requests, ":", **load)


def compact(value):
    return json.dumps(value, separators=(",", ":"))


def rpc(method, params):
    return compact({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode() + b"\n"


def resp(*words):
    words = [str(word).encode() for word in words]
    return b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%s\r\n" % (len(w), w) for w in words)


def waits_during(work, *probes):
    """Runs each probe, a loader with a count of 0, for as long as the work takes."""
    running = [subprocess.Popen(p, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for p in probes]
    time.sleep(0.05)
    try:
        work()
    finally:
        results = [process.communicate()[0] for process in running]
    return [json.loads(result) for result in results]


def interleaved(*trials, rounds=ROUNDS):
    """Each trial's results over the rounds. They take turns, so that all meet the same noise."""
    return list(zip(*([trial() for trial in trials] for _ in range(rounds))))


def spread(figures, scale=1):
    least, middle, most = (scale * f(figures) for f in (min, statistics.median, max))
    digits = 0 if middle >= 100 else 1 if middle >= 10 else 2
    return f"{middle:.{digits}f} ({least:.{digits}f}-{most:.{digits}f})"


def show(label, figures, target="", scale=1):
    print(f"{label:<62} {spread(figures, scale):<22} {target}".rstrip(), flush=True)


def show_ratio(label, above, below, target="", unit="us"):
    """The median and range of the rounds' ratios, and the medians that they come from."""
    scale = {"us": 1e6, "ms": 1e3, "s": 1}[unit]
    sides = " / ".join(f"{scale * statistics.median(side):.3g}" for side in (above, below))
    show(label, [a / b for a, b in zip(above, below)], f"{target:<14} {sides} {unit}")


def column(results, key):
    return [result[key] for result in results]
