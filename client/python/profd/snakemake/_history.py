"""A workflow's dealings with profd. None raises, and a daemon that is away is left alone."""

from __future__ import annotations

import atexit
import contextlib
import json
import math
import time
from typing import Any, Callable

from .. import _profctl
from .._client import Client
from .._errors import Error, Refused
from .._records import Prediction

# After a failure, so that waiting takes at most a few percent of a workflow's time.
PAUSE_IN_WAITS = 30
RECORD_TIMEOUT_S = 20
DELIVER_EVERY_S = 30


class History:
    def __init__(self, timeout_s: float, warn: Callable[[str, object], None]) -> None:
        self._client = Client(timeout_s=timeout_s)
        self._warn = warn
        self._paused_until = self._delivered_at = -math.inf

    def _deliver(self) -> None:
        """Jobs on nodes without a daemon have spooled their runs."""
        if time.monotonic() >= self._paused_until:
            with contextlib.suppress(Error):
                _profctl.call(["deliver"], self._client.timeout_s)

    def predict(self, job: dict[str, Any]) -> Prediction | None:
        began_s = time.monotonic()
        if began_s < self._paused_until:
            return None
        if self._delivered_at == -math.inf:
            atexit.register(self._deliver)
        if began_s - self._delivered_at > DELIVER_EVERY_S:
            self._deliver()
            self._delivered_at = time.monotonic()

        try:
            return self._client.query(**job, phases=False)
        except Error as error:
            self._warn("rules keep their own resources", error)
            if not isinstance(error, Refused):
                waited_s = max(time.monotonic() - began_s, 1)
                self._paused_until = time.monotonic() + PAUSE_IN_WAITS * waited_s
            return None

    def record(self, run: dict[str, Any]) -> None:
        """profctl spools the run if there is no daemon here."""
        try:
            _profctl.call(["record"], RECORD_TIMEOUT_S, json.dumps(run) + "\n")
        except Error as error:
            self._warn("a job was not recorded", error)
