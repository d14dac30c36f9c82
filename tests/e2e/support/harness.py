"""The real programs, run in a temporary directory."""

import json
import os
import socket
import subprocess
import time
from pathlib import Path

from pytest import approx

ROOT = Path(__file__).resolve().parents[3]
DATA = ROOT / "tests" / "data"
TRACES = DATA / "traces"
# Traces by others, which this repository may not hold.
PUBLIC_TRACES = Path(
    os.environ.get("PROFD_PUBLIC_TRACES", ROOT.parent / "shared/data/traces/public")
)
BUILD = Path(os.environ.get("PROFD_BUILD", ROOT / "build")).resolve()
# Without sanitizers, for tests of memory use, limits and systemd's sandbox.
PLAIN_BUILD = Path(os.environ.get("PROFD_PLAIN_BUILD", BUILD)).resolve()
# ThreadSanitizer's build has only the daemon.
CLIENT_BUILD = Path(os.environ.get("PROFD_CLIENT_BUILD", BUILD)).resolve()
PATIENCE_S = 60

# Open MPI's packages bring hwloc's plugins, with which every MPI would look for X servers and GPUs.
os.environ["HWLOC_PLUGINS_PATH"] = os.devnull


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return result


def predicted(expected):
    """For a prediction that plainly follows from the runs. No method need give it exactly."""
    return approx(expected, rel=0.05)


def request(method, params=None, id=1):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params or {}}


def profctl(*arguments, status=0, input=b"", **options):
    done = subprocess.run(
        [CLIENT_BUILD / "client" / "profctl", *map(str, arguments)],
        input=input,
        capture_output=True,
        timeout=PATIENCE_S,
        **options,
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Sanitizer" not in done.stderr and "runtime error" not in done.stderr, done.stderr
    assert done.returncode == status, done.stdout + done.stderr
    return done


def install(stage):
    command = ["meson", "install", "-C", PLAIN_BUILD, "--no-rebuild", "--quiet", "--destdir", stage]
    subprocess.run(command, check=True)
    return stage


class Connection:
    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.connect(str(path))
        self.socket.settimeout(PATIENCE_S)
        self.lines = self.socket.makefile("rb")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.lines.close()
        self.socket.close()

    def send(self, *messages):
        self.socket.sendall(
            b"".join(
                m if isinstance(m, bytes) else json.dumps(m).encode() + b"\n" for m in messages
            )
        )

    def end(self):
        self.socket.shutdown(socket.SHUT_WR)

    def receive(self):
        line = self.lines.readline()
        return json.loads(line) if line else None

    def exchange(self, message):
        self.send(message)
        return self.receive()


class Daemon:
    def __init__(self, directory, build=BUILD):
        self.socket = directory / "sock"
        self.state = directory / "state"
        self.log = directory / "log"
        self.command = [
            build / "daemon" / "profd",
            *("--socket", self.socket, "--state-dir", self.state),
        ]
        self.process = None

    def start(self, **options):
        with open(self.log, "ab") as log:
            self.process = subprocess.Popen(self.command, stderr=log, **options)
        wait_until(self._answers)
        return self

    def _answers(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            return self.call("status")
        except (FileNotFoundError, ConnectionError):
            return False

    def stop(self):
        self.process.terminate()
        assert self.process.wait(PATIENCE_S) == 0, self.log.read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def crash_and_restart(self):
        self.kill()
        self.start()

    def connect(self):
        return Connection(self.socket)

    def reply(self, method, params):
        with self.connect() as connection:
            return connection.exchange(request(method, params))

    def call(self, method, **params):
        reply = self.reply(method, params)
        assert "result" in reply, reply
        return reply["result"]

    def refusal(self, method, **params):
        return self.reply(method, params)["error"]

    def stream(self, data, **params):
        """The parameters of trace.done."""
        with self.connect() as connection:
            connection.send(request("trace.stream", params), data)
            connection.end()
            assert connection.receive()["result"] == {"ready": True}
            done = connection.receive()
            assert done["method"] == "trace.done" and "id" not in done
            assert connection.receive() is None
            return done["params"]

    def ctl(self, *arguments, **options):
        return profctl("--socket", self.socket, *arguments, **options)

    def json(self, *arguments, **options):
        return json.loads(self.ctl(*arguments, "--json", **options).stdout)

    def peak_memory_bytes(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return 1024 * int(status.split("VmHWM:")[1].split()[0])
