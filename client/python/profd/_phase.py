"""Named phases, which `profctl run` records. client/phase/run-socket.h describes the messages."""

from __future__ import annotations

import functools
import os
import time
from typing import Any, Callable, TypeVar, cast

_MAX_NAME_BYTES = 255
_PATIENCE_S = 5

_Function = TypeVar("_Function", bound=Callable[..., Any])


class _Listeners:
    """Whoever measures this process: the MPI tracer, or `profctl run`."""

    def __init__(self, run_socket: str | None, tracer: Callable[[bytes, bool], int] | None) -> None:
        self._run_socket = run_socket
        self._tracer = tracer

    def tell(self, name: bytes, begins: bool) -> None:
        if self._tracer and self._tracer(name, begins):
            return
        if self._run_socket:
            now_ns = time.clock_gettime_ns(time.CLOCK_MONOTONIC)
            self._send(b"%s %d %s" % (b"begin" if begins else b"end", now_ns, name))

    def _send(self, message: bytes) -> None:
        import socket

        try:
            with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
                sender.settimeout(_PATIENCE_S)
                sender.connect(f"\0{self._run_socket}")
                sender.send(message)
        except OSError:
            self._run_socket = None


def _find_tracer() -> Callable[[bytes, bool], int] | None:
    if not os.environ.get("PROFD_TRACE_SOCKET") and not os.environ.get("PROFD_TRACE_DIR"):
        return None
    try:
        import ctypes
    except ImportError:
        return None
    # The call is short, so PyDLL's keeping of the interpreter's lock is the cheaper way.
    return getattr(ctypes.PyDLL(None), "profd_tracer_phase", None)


@functools.lru_cache(maxsize=None)
def _listeners() -> _Listeners | None:
    run_socket, tracer = os.environ.get("PROFD_RUN_SOCKET"), _find_tracer()
    return _Listeners(run_socket, tracer) if run_socket or tracer else None


class phase:
    """Counts the time of a `with` block, or of a decorated function, to the phase of that name.

    Phases may nest, and a name that comes again adds to its phase. Unless `profctl run` measures
    the program, this does nothing.
    """

    def __init__(self, name: str) -> None:
        if not isinstance(name, str):
            raise TypeError(f"a phase's name must be a str, not {type(name).__name__}")
        self.name = name

    def __enter__(self) -> None:
        if listeners := _listeners():
            listeners.tell(self._encoded_name(), True)

    def __exit__(self, *exception: object) -> None:
        if listeners := _listeners():
            listeners.tell(self._encoded_name(), False)

    def __call__(self, function: _Function) -> _Function:
        """A coroutine or a generator does its work after the call, so the phase goes inside it."""
        import inspect

        def plain(*args: Any, **kwargs: Any) -> Any:
            with self:
                return function(*args, **kwargs)

        def generator(*args: Any, **kwargs: Any) -> Any:
            with self:
                return (yield from function(*args, **kwargs))

        async def coroutine(*args: Any, **kwargs: Any) -> Any:
            with self:
                return await function(*args, **kwargs)

        wrapper: Callable[..., Any] = plain
        if inspect.isgeneratorfunction(function):
            wrapper = generator
        elif inspect.iscoroutinefunction(function):
            wrapper = coroutine
        return cast(_Function, functools.wraps(function)(wrapper))

    def _encoded_name(self) -> bytes:
        return self.name.encode(errors="replace")[: _MAX_NAME_BYTES + 1]
