"""Why a call failed. The class tells whether a write may have been stored."""

from __future__ import annotations


class Error(Exception):
    """The base of all that the package raises."""


class Unavailable(Error, ConnectionError):
    """The daemon cannot be reached. Nothing was sent."""


class NoReply(Error):
    """The request was sent, and its outcome is unknown."""


class Timeout(NoReply, TimeoutError):
    """The daemon did not answer in time."""


class ConnectionLost(NoReply, ConnectionError):
    """The connection ended, or gave something other than the reply."""


class Refused(Error):
    """The daemon said no, with a `code` of profd-protocol(7)."""

    code = -32600


class UnknownMethod(Refused):
    """The daemon is older than this package, or the name is wrong."""

    code = -32601


class InvalidParams(Refused, ValueError):
    code = -32602


class NotFound(Refused, LookupError):
    """No such task, run, node or partition."""

    code = -32001


class NotAllowed(Refused):
    code = -32002


class OverLimit(Refused):
    code = -32003


class NotStored(Refused):
    """The daemon's disk failed. The write may have reached it, so retry with the same id."""

    code = -32004


def _refusal(code: int, message: str) -> Refused:
    kinds = UnknownMethod, InvalidParams, NotFound, NotAllowed, OverLimit, NotStored
    error = next((kind for kind in kinds if kind.code == code), Refused)(message)
    error.code = code
    return error
