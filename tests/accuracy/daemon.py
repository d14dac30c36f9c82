"""An empty profd, driven through its socket."""

import contextlib
import dataclasses
import json
import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from records import Answer, Failure, Question, Run

PATIENCE_S = 60
# profd stops reading from a client that leaves too many replies unread.
MOST_UNREAD = 100
# In memory, a commit does not wait for a disk.
SCRATCH = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None


class Daemon:
    def __init__(self, connection: socket.socket) -> None:
        self.stream = connection.makefile("rwb")
        self.unread: list[str] = []

    def send(self, method: str, params: Mapping[str, object]) -> None:
        """Does not wait for the reply. A refusal is raised by a later call."""
        if len(self.unread) >= MOST_UNREAD:
            self.last_result()
        known = {name: value for name, value in params.items() if value is not None}
        request = json.dumps({"jsonrpc": "2.0", "id": 0, "method": method, "params": known})
        self.stream.write(request.encode() + b"\n")
        self.unread.append(request)

    def last_result(self) -> Any:
        self.stream.flush()
        for request in self.unread:
            line = self.stream.readline()
            if not line:
                raise Failure(f"profd closed the connection at {request}")
            reply = json.loads(line)
            if "error" in reply:
                raise Failure(f"profd refused {request}: {reply['error']['message']}")
        self.unread.clear()
        return reply["result"]

    def call(self, method: str, **params: object) -> Any:
        self.send(method, params)
        return self.last_result()

    def observe(self, run: Run) -> None:
        params = vars(run.question) | vars(run)
        del params["question"]
        self.send("observe", params)

    def query(self, question: Question) -> Answer:
        prediction = self.call("query", **vars(question))
        return Answer(*(prediction[field.name] for field in dataclasses.fields(Answer)))


def connect(connection: socket.socket, path: Path, process: subprocess.Popen[bytes]) -> bool:
    deadline = time.monotonic() + PATIENCE_S
    while connection.connect_ex(str(path)) != 0:
        if process.poll() is not None or time.monotonic() > deadline:
            return False
        time.sleep(0.002)
    connection.settimeout(PATIENCE_S)
    return True


@contextlib.contextmanager
def empty_daemon(program: Path) -> Iterator[Daemon]:
    with tempfile.TemporaryDirectory(prefix="profd-", dir=SCRATCH) as directory:
        path, state, log = (Path(directory, name) for name in ("sock", "state", "log"))
        with log.open("wb") as errors:
            command: list[str | Path] = [program, "--socket", path, "--state-dir", state]
            process = subprocess.Popen(command, stderr=errors)
        try:
            with socket.socket(socket.AF_UNIX) as connection:
                if not connect(connection, path, process):
                    raise Failure(f"{program} did not start: {log.read_text().strip()}")
                yield Daemon(connection)
        finally:
            process.kill()
            process.wait()
