"""The Python package's client, against a real daemon."""

import concurrent.futures
import contextlib
import inspect
import io
import json
import os
import re
import signal
import socket
import threading

import profd
import pytest
from harness import BUILD, ROOT, TRACES, predicted, profctl, wait_until

METHODS = re.findall(r'\{"([a-z.]+)", METHOD_', (ROOT / "daemon/methods/method.c").read_text())
RUN = dict(duration_s=100, peak_memory_bytes=2**30)


@pytest.fixture
def client(daemon):
    with profd.Client(daemon.socket) as client:
        yield client


@contextlib.contextmanager
def stand_in(path, *replies):
    """Answers one request on each connection and closes it. Yields the requests."""
    requests = []

    def serve():
        for reply in replies:
            with listener.accept()[0] as connection, connection.makefile("rb") as lines:
                requests.append(json.loads(lines.readline()))
                connection.sendall(reply)

    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(path))
        listener.listen()
        threading.Thread(target=serve, daemon=True).start()
        yield requests


@pytest.mark.parametrize("name", METHODS)
def test_each_method_of_the_protocol_is_there_and_sends_its_name(name, directory):
    refusal = b'{"jsonrpc":"2.0","id":1,"error":{"code":-32002,"message":"no"}}\n'
    with stand_in(directory / "sock", refusal) as requests:
        method = getattr(profd.Client(directory / "sock"), name.replace(".", "_"))
        required = [
            parameter.name
            for parameter in inspect.signature(method).parameters.values()
            if parameter.default is parameter.empty and parameter.kind != parameter.VAR_KEYWORD
        ]
        with pytest.raises(profd.NotAllowed):
            method(*required)

    given = {word.rstrip("_"): word for word in required if word != "trace"}
    assert requests[0]["method"] == name and given.items() <= requests[0]["params"].items()


def test_the_list_of_methods_is_the_daemons(client):
    counted = re.findall(r'method="([a-z.]+)"', client.metrics()["text"])
    assert set(METHODS) == set(counted) - {"unknown"}


def test_the_types_name_only_what_the_daemon_knows(daemon):
    for kind, method, base in [
        (profd.Question, "query", dict(task="t")),
        (profd.Run, "observe", dict(task="t", duration_s=1)),
        (profd.Node, "node.set", dict(name="n")),
    ]:
        assert "unknown" in daemon.refusal(method, **base, no_such=[[]])["message"]
        for name in kind.__annotations__:
            refusal = daemon.refusal(method, **{**base, name.rstrip("_"): [[]]})
            assert "unknown" not in refusal["message"]

    assert profd.Receipt.__required_keys__ <= daemon.call("observe", task="t", **RUN).keys()
    assert profd.Prediction.__required_keys__ <= daemon.call("query", task="t").keys()
    assert profd.Ranking.__required_keys__ <= daemon.call("rank", task="t").keys()


def test_what_is_recorded_is_predicted(client, daemon):
    client.node_set("n[1-2]", class_="old", cores=8, mhz=2000, idle_w=100, peak_w=300)
    for n in range(1, 6):
        receipt = client.observe("größe\n", node="n1", size=n, duration_s=10 * n, cpu_s=10 * n)
        assert not receipt["duplicate"]

    prediction = client.query("größe\n", "old", size=3, cores=None)
    assert prediction == daemon.call("query", task="größe\n", node="old", size=3)
    assert (prediction["duration_s"], prediction["memory_bytes"]) == (predicted(30), None)
    assert client.rank("größe\n", size=3, by="energy")["ranking"][0]["nodes"] == "n[1-2]"
    faster = client.convert([dict(duration_s=10, load=1)], "n1", dict(like="n1", mhz=4000))
    assert faster["duration_s"] < 10
    assert client.query("new")["basis"] == "none"


def test_pages_cover_a_list(client):
    for name in "abcde":
        client.observe(name, **RUN)
    pages = list(client.pages("task.list", limit=2))
    assert [task["task"] for page in pages for task in page["tasks"]] == list("abcde")
    assert len(pages) >= 3


def test_many_jobs_are_answered_in_order_however_long_the_request(client):
    long_name = "t" * 250
    client.observe(long_name, **RUN)
    tasks = [long_name if n % 7 else "new" for n in range(6000)]

    answers = client.query_many(tasks, cores=range(1, 6001), size=1, members=["basis", "cores"])
    assert answers["cores"] == list(range(1, 6001))
    assert [basis == "none" for basis in answers["basis"]] == [task == "new" for task in tasks]
    assert client.query_many([], members=["basis"]) == {"basis": []}
    assert client.query_many("new", size=[float("nan")], members=["runs"]) == {"runs": [0]}

    with pytest.raises(profd.InvalidParams, match=r"^jobs\[5999\]: size"):
        client.query_many("new", size=[1] * 5999 + ["big"], members=["runs"])
    with pytest.raises(profd.InvalidParams, match="differ in length"):
        client.query_many(["a", "b"], size=[1])


def test_a_trace_becomes_a_run(client):
    with open(TRACES / "jacobi_n256_p1.clog2", "rb") as trace:
        assert client.trace_stream(trace, task="jacobi")["recorded"]
    assert client.task_get("jacobi")["runs"] == 1

    with pytest.raises(profd.InvalidParams):
        client.trace_stream(io.BytesIO(b"no trace" * 10**6), task="jacobi")


def test_a_reported_job_lasts_as_long_as_its_client(client, daemon):
    client.job_report("t", id="1", duration_s=5)
    assert [job["id"] for job in client.jobs()["jobs"]] == ["1"]
    client.close()
    wait_until(lambda: not daemon.call("jobs")["jobs"])


@pytest.mark.parametrize(
    "method, params, kind, words",
    [
        ("observe", dict(task="t", duration_s=-1), profd.InvalidParams, "duration_s"),
        ("query", dict(task="t", sise=1), profd.InvalidParams, "sise"),
        ("query", dict(task="t", size=float("inf")), profd.InvalidParams, "size cannot be sent"),
        ("query", dict(task="t", size=object()), profd.InvalidParams, "size cannot be sent"),
        ("query", dict(task="\udcff"), profd.InvalidParams, "task cannot be sent"),
        ("query", dict(task="t" * 2**21), profd.OverLimit, ""),
        ("task.get", dict(task="t"), profd.NotFound, "t"),
        ("node.remove", dict(name="n", as_user="nobody"), profd.NotAllowed, "admin"),
        ("nothing", {}, profd.UnknownMethod, "nothing"),
    ],
)
def test_a_refusal_has_its_class_and_the_client_goes_on(client, method, params, kind, words):
    with pytest.raises(kind, match=words) as refusal:
        client.call(method, **params)
    assert isinstance(refusal.value, profd.Refused) and refusal.value.code == kind.code
    assert client.status()["runs"] == 0


def test_a_missing_daemon_is_named(directory, monkeypatch):
    monkeypatch.setenv("PROFD_SOCKET", str(directory / "none"))
    with pytest.raises(profd.Unavailable, match=f"{directory}/none: No such file"):
        profd.Client().status()
    with pytest.raises(profd.Unavailable, match="too long"):
        profd.Client(directory / ("x" * 200)).status()


def test_without_a_socket_it_uses_the_history_that_profctl_would(directory, monkeypatch):
    monkeypatch.delenv("PROFD_SOCKET", raising=False)
    monkeypatch.setenv("PROFD_HOME", str(directory))
    monkeypatch.setenv("PATH", str(BUILD / "client"), prepend=":")
    try:
        with profd.Client(timeout_s=60) as client:
            client.observe("t", **RUN)
            profctl("home", "stop")
            profctl("record", input=json.dumps(RUN | dict(task="t")).encode())
            assert client.query("t")["runs"] == 2
    finally:
        profctl("home", "stop")


def test_a_slow_profctl_is_left_to_finish_and_is_not_started_again(daemon, directory, monkeypatch):
    """As when it reads a long history on a new host."""
    answer = json.dumps(dict(socket=str(daemon.socket), home=None))
    (directory / "profctl").write_text(
        f"#!/bin/sh\ncd {directory}; echo >> starts\n"
        f"test -e cache || cat gate > /dev/null; touch cache; echo '{answer}'\n"
    )
    (directory / "profctl").chmod(0o755)
    os.mkfifo(directory / "gate")
    monkeypatch.delenv("PROFD_SOCKET", raising=False)
    monkeypatch.setenv("PATH", str(directory), prepend=":")

    for _ in range(3):
        with pytest.raises(profd.Unavailable, match="did not end"):
            profd.Client(timeout_s=0.01).status()
    wait_until(lambda: (directory / "starts").exists())
    (directory / "gate").write_text("")
    assert profd.Client(timeout_s=60).status()
    assert (directory / "starts").read_text() == "\n\n"


def test_a_late_reply_does_not_reach_the_next_call(client, daemon):
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        client.timeout_s = 0.05
        with pytest.raises(profd.Timeout, match="0.05 s"):
            client.query("first")
    finally:
        daemon.process.send_signal(signal.SIGCONT)
    client.timeout_s = 60
    assert client.query("second")["task"] == "second"


def test_a_full_backlog_is_waited_for_no_longer_than_the_timeout(directory):
    with socket.socket(socket.AF_UNIX) as listener, socket.socket(socket.AF_UNIX) as first:
        listener.bind(str(directory / "sock"))
        listener.listen(0)
        first.connect(str(directory / "sock"))
        with pytest.raises(profd.Unavailable):
            profd.Client(directory / "sock", timeout_s=0.05).status()


def test_a_restart_of_the_daemon_goes_unnoticed(client, daemon):
    client.observe("t", **RUN)
    daemon.crash_and_restart()
    assert client.task_forget("t")["runs"] == 1


def test_only_what_is_harmless_is_sent_twice(directory):
    reply = b'{"jsonrpc":"2.0","id":1,"result":{"duplicate":true}}\n'
    with stand_in(directory / "sock", b"", reply, b"", b"HTTP/1.1 400\n") as requests:
        client = profd.Client(directory / "sock")
        assert client.observe("t", **RUN)["duplicate"]
        assert requests[0] == requests[1] and requests[0]["params"]["id"]

        for words in "closed the connection", "not profd":
            client.close()
            with pytest.raises(profd.ConnectionLost, match=words):
                client.task_forget("t")


def test_threads_and_a_forked_child_get_their_own_replies(client):
    def ask(name):
        return all(client.query(f"{name}{n}")["task"] == f"{name}{n}" for n in range(100))

    client.status()
    if (child := os.fork()) == 0:
        try:
            os._exit(0 if ask("child") else 1)
        finally:
            os._exit(2)
    with concurrent.futures.ThreadPoolExecutor() as pool:
        assert all(pool.map(ask, "abc"))
    assert os.waitpid(child, 0)[1] == 0
