"""Requests and their replies, on a connection that is made again whenever it has to be."""

from __future__ import annotations

import contextlib
import json
import math
import os
import threading
import time
import weakref
from typing import IO, Any, Iterator, Mapping

from . import _profctl
from ._connection import Connection, Deadline
from ._errors import ConnectionLost, InvalidParams, Unavailable, _refusal

# How far a user's own history may lag behind what other hosts have recorded.
REFRESH_S = 5
TRACE_PIECE_BYTES = 1 << 18


def _plain(value: Any) -> object:
    """Paths, any mapping or sequence, and NumPy's numbers."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, range):
        return list(value)
    raise TypeError(f"{type(value).__name__} has no form in JSON")


def _encode(method: str, params: Mapping[str, object]) -> bytes:
    # Python keeps "from" and "class" for itself, so callers append an underscore.
    named = {name.rstrip("_"): value for name, value in params.items() if value is not None}
    request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": named}

    def dump(value: object) -> bytes:
        text = json.dumps(
            value, ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_plain
        )
        return text.encode()

    try:
        return dump(request) + b"\n"
    except (TypeError, ValueError):
        for name, value in named.items():
            try:
                dump(value)
            except (TypeError, ValueError) as error:
                raise InvalidParams(f"{name} cannot be sent: {error}") from None
        raise


def _result(reply: dict[str, Any]) -> Any:
    if "error" in reply:
        raise _refusal(reply["error"]["code"], reply["error"]["message"])
    return reply["result"]


class Session:
    def __init__(self, path: str | None) -> None:
        self._path = path
        self._place = _profctl.Place(path or _profctl.SITE_SOCKET)
        self._found_at = -math.inf
        self._connection: Connection | None = None
        self._lock = threading.Lock()
        _sessions.add(self)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    __del__ = close

    def _find(self, deadline: Deadline) -> None:
        if not self._path:
            self._place = _profctl.find_daemon(deadline.left_s())
            self._found_at = time.monotonic()

    def _connect(self, deadline: Deadline) -> Connection:
        if self._connection and not self._connection.is_usable():
            self.close()
        if not self._connection or (
            self._place.home and time.monotonic() - self._found_at > REFRESH_S
        ):
            self._find(deadline)
        self._connection = self._connection or Connection(self._place.socket, deadline)
        return self._connection

    @contextlib.contextmanager
    def _turn(self, deadline: Deadline) -> Iterator[None]:
        if not self._lock.acquire(timeout=deadline.left_s()):
            raise Unavailable(f"other threads kept the client busy for {deadline.timeout_s:g} s")
        try:
            yield
        finally:
            self._lock.release()

    def _exchange(self, line: bytes, deadline: Deadline) -> dict[str, Any]:
        connection = self._connect(deadline)
        try:
            connection.send(line, deadline)
            return connection.receive(deadline)
        except BaseException:
            # A late reply must not reach the next call.
            self.close()
            raise

    def call(
        self, method: str, params: Mapping[str, object], timeout_s: float, may_repeat: bool
    ) -> Any:
        line, deadline = _encode(method, params), Deadline(timeout_s)

        with self._turn(deadline):
            try:
                return _result(self._exchange(line, deadline))
            except ConnectionLost:
                # Unavailable would tell the caller that nothing was sent.
                with contextlib.suppress(Unavailable):
                    if may_repeat:
                        return _result(self._exchange(line, deadline))
                raise

    def stream(self, params: Mapping[str, object], trace: IO[bytes], timeout_s: float) -> Any:
        """On a connection of its own. A trace may be of any length, so each piece gets the time."""
        line, deadline = _encode("trace.stream", params), Deadline(timeout_s)
        with self._turn(deadline):
            self._find(deadline)

        with contextlib.closing(Connection(self._place.socket, deadline)) as connection:
            connection.send(line, deadline)
            _result(connection.receive(deadline))
            # The daemon hangs up on a bad trace, after saying why.
            with contextlib.suppress(ConnectionLost):
                while piece := trace.read(TRACE_PIECE_BYTES):
                    connection.send(piece, Deadline(timeout_s))
                connection.end_sending()
            done = connection.receive(Deadline(timeout_s))["params"]
        if done.get("error"):
            _result(done)
        return done


_sessions: weakref.WeakSet[Session] = weakref.WeakSet()


def _unlock_sessions() -> None:
    """The thread that held a lock does not exist in a forked child."""
    for session in _sessions:
        session._lock = threading.Lock()


os.register_at_fork(after_in_child=_unlock_sessions)
