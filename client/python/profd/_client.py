"""The methods of profd-protocol(7), with an underscore for the dot in their names."""

from __future__ import annotations

import math
import os
import re
from typing import IO, TYPE_CHECKING, Any, Dict, Iterator, Mapping, Sequence, Sized, Union

from ._errors import InvalidParams, OverLimit, Refused
from ._session import Session

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._records import Node, Prediction, Question, Ranking, Receipt, Run, _Explained

__all__ = ["Client"]

_Result = Dict[str, Any]
# The name of a node or a class, or the fields of a hypothetical node.
_Target = Union[str, Mapping[str, object]]

# A second sending of these changes nothing. observe always has an id.
_REPEATABLE = {"query", "query.many", "explain", "rank", "scale", "observe"}
_JOBS_IN_A_REQUEST = 5000


def _is_column(value: object) -> bool:
    return isinstance(value, Sized) and not isinstance(value, (str, bytes, Mapping))


class Client:
    """A connection to profd, which is made when a call needs it. Threads may share it.

    Without `socket` or $PROFD_SOCKET, it uses the daemon that profctl would use. `timeout_s` covers
    a whole call. Parameters and results are those of profd-protocol(7), with None for null.
    """

    def __init__(self, socket: str | os.PathLike[str] | None = None, timeout_s: float = 10) -> None:
        if not 0 < timeout_s < math.inf:
            raise InvalidParams(f"timeout_s must be a positive number of seconds, got {timeout_s}")
        self.timeout_s = timeout_s
        self._session = Session(os.fspath(socket) if socket else os.environ.get("PROFD_SOCKET"))

    def close(self) -> None:
        self._session.close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def call(self, method: str, /, **params: Any) -> Any:
        """Calls any method but trace.stream by its name in the protocol."""
        if method == "trace.stream":
            raise InvalidParams("trace.stream needs a trace: call trace_stream()")
        if method == "observe" and params.get("id") is None:
            params["id"] = os.urandom(16).hex()

        wait_s = params.get("wait_s")
        timeout_s = self.timeout_s + (wait_s if isinstance(wait_s, (int, float)) else 0)
        return self._session.call(method, params, timeout_s, method in _REPEATABLE)

    def pages(self, method: str, /, **params: Any) -> Iterator[_Result]:
        """Each page of a list, such as task.list."""
        while True:
            page = self.call(method, **params)
            yield page
            if page["next"] in (None, params.get("after")):
                return
            params["after"] = page["next"]

    # Predictions

    def query(
        self, task: str, node: _Target | None = None, **question: Unpack[Question]
    ) -> Prediction:
        """What the task will cost. One that has never run has the basis "none"."""
        return self.call("query", task=task, node=node, **question)

    def query_many(
        self, task: str | Sequence[str], *, members: Sequence[str] | None = None, **question: Any
    ) -> dict[str, list[Any]]:
        """Each parameter is one value for all jobs, or a sequence with one for each.

        The result has a list for each of `members`. Long sequences go in several requests.
        """
        params: dict[str, Any] = {"task": task, **question}
        columns = {
            name: [None if item != item else item for item in value]
            for name, value in params.items()
            if _is_column(value)
        }
        lengths = {name: len(column) for name, column in columns.items()}
        if len(set(lengths.values())) > 1:
            raise InvalidParams(f"the sequences differ in length: {lengths}")

        count, start, step = max(lengths.values(), default=1), 0, _JOBS_IN_A_REQUEST
        answers: dict[str, list[Any]] = {}
        while start < count or not answers:
            part = {name: column[start : start + step] for name, column in columns.items()}
            try:
                result = self.call("query.many", members=members, **{**params, **part})
            except Refused as error:
                if isinstance(error, OverLimit) and min(step, count - start) > 1:
                    step = min(step, count - start) // 2
                    continue
                if place := re.match(r"jobs\[(\d+)\](.*)", str(error), re.S):
                    error.args = (f"jobs[{start + int(place[1])}]{place[2]}",)
                raise
            if not result:
                break
            for name, values in result.items():
                answers.setdefault(name, []).extend(values)
            start += step
        return answers

    def explain(
        self, task: str, node: _Target | None = None, **question: Unpack[Question]
    ) -> _Explained:
        """The prediction, with the runs that it rests on."""
        return self.call("explain", task=task, node=node, **question)

    def rank(
        self,
        task: str,
        *,
        nodes: str | None = None,
        by: str | None = None,
        deadline_s: float | None = None,
        max_power_w: float | None = None,
        choose: Sequence[str] | None = None,
        limit: int | None = None,
        **question: Unpack[Question],
    ) -> Ranking:
        """The classes of the hostlist `nodes`, best first by "time", "energy" or "edp"."""
        return self.call(
            "rank",
            task=task,
            nodes=nodes,
            by=by,
            deadline_s=deadline_s,
            max_power_w=max_power_w,
            choose=choose,
            limit=limit,
            **question,
        )

    def scale(
        self,
        task: str,
        node: _Target | None = None,
        *,
        efficiency: float | None = None,
        deadline_s: float | None = None,
        **question: Unpack[Question],
    ) -> _Result:
        """The task's cost at many widths, and the one to take."""
        return self.call(
            "scale", task=task, node=node, efficiency=efficiency, deadline_s=deadline_s, **question
        )

    def convert(
        self, phases: Sequence[Mapping[str, object]], from_: _Target, to: _Target, **params: Any
    ) -> _Result:
        """What the phases would cost on another node."""
        return self.call("convert", phases=phases, from_=from_, to=to, **params)

    def accuracy(self, task: str | None = None, **params: Any) -> _Result:
        """How well earlier predictions held."""
        return self.call("accuracy", task=task, **params)

    # Runs and tasks

    def observe(self, task: str, *, replace: bool | None = None, **run: Unpack[Run]) -> Receipt:
        """Records a run, and returns once it is on disk."""
        return self.call("observe", task=task, replace=replace, **run)

    def task_get(self, task: str, **params: Any) -> _Result:
        return self.call("task.get", task=task, **params)

    def task_list(self, **params: Any) -> _Result:
        return self.call("task.list", **params)

    def task_slack(self, **params: Any) -> _Result:
        return self.call("task.slack", **params)

    def task_forget(self, task: str, **params: Any) -> _Result:
        return self.call("task.forget", task=task, **params)

    def run_list(self, **params: Any) -> _Result:
        return self.call("run.list", **params)

    def run_forget(self, task: str, id: str, **params: Any) -> _Result:
        return self.call("run.forget", task=task, id=id, **params)

    # Running jobs

    def jobs(self, task: str | None = None, **params: Any) -> _Result:
        return self.call("jobs", task=task, **params)

    def job_report(self, task: str, **run: Unpack[Run]) -> _Result:
        """Lists the job in jobs() until its job_end(), or until the client is closed."""
        return self.call("job.report", task=task, **run)

    def job_end(self, task: str, **run: Unpack[Run]) -> Receipt:
        return self.call("job.end", task=task, **run)

    def trace_stream(self, trace: IO[bytes], **params: Any) -> _Result:
        """Sends a trace from a binary file, and returns the parameters of trace.done."""
        return self._session.stream(params, trace, self.timeout_s)

    # Nodes and power

    def node_set(self, name: str, **node: Unpack[Node]) -> _Result:
        return self.call("node.set", name=name, **node)

    def node_get(self, name: str, **params: Any) -> _Result:
        return self.call("node.get", name=name, **params)

    def node_list(self, **params: Any) -> _Result:
        return self.call("node.list", **params)

    def node_remove(self, name: str, **params: Any) -> _Result:
        return self.call("node.remove", name=name, **params)

    def power(self, node: _Target, load: float, **params: Any) -> _Result:
        return self.call("power", node=node, load=load, **params)

    def power_get(self, node: _Target, **params: Any) -> _Result:
        return self.call("power.get", node=node, **params)

    def power_observe(self, node: str, load: float, power_w: float, **params: Any) -> _Result:
        return self.call("power.observe", node=node, load=load, power_w=power_w, **params)

    # The daemon and its event log

    def status(self) -> _Result:
        return self.call("status")

    def metrics(self) -> _Result:
        return self.call("metrics")

    def reload(self) -> _Result:
        return self.call("reload")

    def rebuild(self) -> _Result:
        return self.call("rebuild")

    def verify(self) -> _Result:
        return self.call("verify")

    def user_erase(self, user: str) -> _Result:
        return self.call("user.erase", user=user)

    def backup(self) -> _Result:
        """Makes a copy of the store, for backup_read() on this client."""
        return self.call("backup")

    def backup_read(self) -> _Result:
        return self.call("backup.read")

    def events(self, **params: Any) -> _Result:
        return self.call("events", **params)

    def events_apply(self, **event: Any) -> _Result:
        return self.call("events.apply", **event)

    def relay_get(self, **params: Any) -> _Result:
        return self.call("relay.get", **params)

    def relay_report(self, **params: Any) -> _Result:
        return self.call("relay.report", **params)
