"""Lines of JSON on a UNIX socket. Nothing here waits past the deadline that it is given."""

from __future__ import annotations

import json
import os
import select
import socket
import time
from typing import Any

from ._errors import ConnectionLost, Timeout, Unavailable

BACKLOG_PAUSE_S = 0.01
READ_BYTES = 1 << 18


class Deadline:
    def __init__(self, timeout_s: float) -> None:
        self.timeout_s = timeout_s
        self._at = time.monotonic() + timeout_s

    def left_s(self) -> float:
        return max(0.0, self._at - time.monotonic())


class Connection:
    def __init__(self, path: str, deadline: Deadline) -> None:
        self.path = path
        self._owner = os.getpid(), os.geteuid()
        self._input = bytearray()
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.setblocking(False)
        try:
            while not self._connect(deadline):
                time.sleep(BACKLOG_PAUSE_S)
        except OSError as error:
            self.close()
            raise Unavailable(f"cannot reach profd at {path}: {error.strerror or error}") from error

    def _connect(self, deadline: Deadline) -> bool:
        try:
            self._socket.connect(self.path)
        except BlockingIOError:
            # The daemon's backlog is full.
            if deadline.left_s() == 0:
                raise
            return False
        return True

    def close(self) -> None:
        self._socket.close()

    def is_usable(self) -> bool:
        """Between calls, input means that the daemon has closed the connection."""
        poll = select.poll()
        poll.register(self._socket, select.POLLIN)
        return self._owner == (os.getpid(), os.geteuid()) and not poll.poll(0)

    def _failure(self, error: OSError, deadline: Deadline) -> Timeout | ConnectionLost:
        if isinstance(error, (socket.timeout, BlockingIOError)):
            return Timeout(f"profd at {self.path} did not answer in {deadline.timeout_s:g} s")
        return ConnectionLost(f"lost the connection to profd at {self.path}: {error.strerror}")

    def send(self, data: bytes, deadline: Deadline) -> None:
        try:
            self._socket.settimeout(deadline.left_s())
            self._socket.sendall(data, socket.MSG_NOSIGNAL)
        except OSError as error:
            raise self._failure(error, deadline) from error

    def end_sending(self) -> None:
        self._socket.shutdown(socket.SHUT_WR)

    def _read(self, deadline: Deadline) -> bytes:
        try:
            self._socket.settimeout(deadline.left_s())
            data = self._socket.recv(READ_BYTES)
        except OSError as error:
            raise self._failure(error, deadline) from error
        if not data:
            raise ConnectionLost(f"profd at {self.path} closed the connection before its reply")
        return data

    def receive(self, deadline: Deadline) -> dict[str, Any]:
        scanned = 0
        while (end := self._input.find(b"\n", scanned)) < 0:
            scanned = len(self._input)
            self._input += self._read(deadline)
        line = self._input[:end]
        del self._input[: end + 1]

        try:
            message = json.loads(line)
        except ValueError:
            message = None
        if not isinstance(message, dict) or message.get("jsonrpc") != "2.0":
            raise ConnectionLost(f"what answers at {self.path} is not profd")
        return message
