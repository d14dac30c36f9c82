"""libprofd's calls, against the daemon and against peers that misbehave."""

import contextlib
import ctypes
import errno
import json
import locale
import math
import multiprocessing
import os
import signal
import socket
import subprocess
import threading

import pytest
from harness import PATIENCE_S, wait_until
from libprofd import STRUCTS, Client

SHORT_S = 0.05


@pytest.fixture
def client(daemon):
    with Client(daemon.socket) as client:
        yield client


@contextlib.contextmanager
def fails(code, words=""):
    with pytest.raises(OSError, match=words or None) as failure:
        yield
    assert failure.value.errno == code, failure.value


@contextlib.contextmanager
def listener(path):
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(path))
        server.listen(0)
        server.settimeout(PATIENCE_S)
        yield server


@contextlib.contextmanager
def scripted(directory, *turns):
    """A client whose peer takes one connection for each turn, a function of request and socket."""

    def serve():
        for turn in turns:
            with server.accept()[0] as peer, peer.makefile("rb") as lines:
                turn(json.loads(lines.readline()), peer)

    path = directory / "scripted"
    with listener(path) as server, Client(path) as client:
        thread = threading.Thread(target=serve)
        thread.start()
        yield client
        thread.join()
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def reply(request, result):
    return json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}).encode() + b"\n"


def answering(result):
    return lambda request, peer: peer.sendall(reply(request, result))


def hanging_up(request, peer):
    peer.shutdown(socket.SHUT_RDWR)


def in_child(function):
    child = multiprocessing.get_context("fork").Process(target=function)
    child.start()
    child.join(PATIENCE_S)
    child.kill()
    return child.exitcode


def known(answer):
    if isinstance(answer, dict):
        return {name: known(value) for name, value in answer.items() if value not in (None, [])}
    return [known(item) for item in answer] if isinstance(answer, list) else answer


def every_member(tag):
    kinds = {ctypes.c_double: lambda i: i + 0.1, ctypes.c_char_p: lambda i: f'"é\n{i}'}
    fields = enumerate(STRUCTS[tag]._fields_)
    return {name: kinds[kind](i) for i, (name, kind) in fields if kind in kinds}


def test_typed_answers_are_the_daemons(daemon, client):
    specs = {"a": (8, 2000), "b": (8, 3000), "tiny": (1, 2000)}
    for name, (cores, mhz) in specs.items():
        daemon.call(
            "node.set", name=name, cores=cores, mhz=mhz, idle_w=90, peak_w=300, partitions=["p"]
        )
    phases = [{"name": name, "duration_s": 30.1, "cpu_s": 70, "sent_bytes": 0} for name in "xy"]
    run = {"task": "t", "id": "1", "node": "a", "cores": 4, "peak_memory_bytes": 1e9}
    assert client.observe(**run, phases=phases) == {"task": "t", "id": "1", "duplicate": False}
    assert client.observe(**run, phases=phases)["duplicate"]

    for question in {"task": "new"}, {"task": "t", "partition": "p", "cores": 4, "size": 2}:
        answer = client.query(**question)
        assert known(answer) == known(daemon.call("query", **question))
    assert len(answer["phases"]) == 2 and answer["notes"]

    for options in None, {"by": "edp", "nodes": "a,b,tiny", "limit": 1}:
        answer = client.rank(options, task="t", cores=4)
        assert known(answer) == known(daemon.call("rank", task="t", cores=4, **(options or {})))
        assert answer["ranking"] and answer["excluded"]


def test_every_member_is_sent_under_its_name(directory):
    question, options = every_member("profd_question"), every_member("profd_rank_options")
    run = {**every_member("profd_run"), "phases": [every_member("profd_phase")] * 20}
    heard = []

    def listen(request, peer):
        heard.append(request["params"])
        peer.sendall(reply(request, {}) + b"unasked\n")

    with scripted(directory, listen, listen) as client:
        client.rank(options, **question)
        client.observe(**run)
    assert heard == [{**question, **options}, run]


def test_the_daemon_knows_every_member(client):
    def plausible(tag):
        members = every_member(tag)
        return {name: "x" if isinstance(value, str) else 2 for name, value in members.items()}

    run = {**plausible("profd_run"), "outcome": "ok", "confidence": 0.9}
    assert client.observe(**run, phases=[plausible("profd_phase")])["id"] == "x"
    question = {**plausible("profd_question"), "partition": None, "confidence": 0.9}
    assert client.query(**question)["runs"] == 1
    options = {**plausible("profd_rank_options"), "by": "time"}
    assert client.rank(options, **{**question, "node": None})["by"] == "time"


def test_a_later_daemon_may_say_more_or_other_things(directory):
    result = {"basis": "guessed", "runs": "many", "notes": ["new", 5], "colour": [1], "load": 1}
    with scripted(directory, answering(result)) as client:
        assert known(client.query(task="t")) == {"basis": "guessed", "notes": ["new"], "load": 1}


def test_raw_calls_take_and_give_json_text(daemon, client):
    assert json.loads(client.call("node.set", '{\n"name": "n[1-3]"\n}'))["count"] == 3
    assert json.loads(client.call("status")) == daemon.call("status")


def test_refusals_have_an_errno_and_a_sentence_and_spoil_nothing(client):
    for code, words, call in [
        (errno.ENOENT, "nowhere", lambda: client.query(task="t", node="nowhere")),
        (errno.EINVAL, "task is required", client.query),
        (errno.EINVAL, "task is not UTF-8", lambda: client.query(task=b"\xff")),
        (errno.EINVAL, "size must be finite", lambda: client.query(task="t", size=math.inf)),
        (errno.EINVAL, "_INIT", lambda: client.query(task="t", struct_size=0)),
        (errno.EINVAL, "newer", lambda: client.query(task="t", struct_size=4096)),
        (errno.EINVAL, r"phases\[0\]", lambda: client.observe(task="t", n_phases=1)),
        (errno.E2BIG, "phases", lambda: client.observe(task="t", phases=[{}] * 257)),
        (errno.E2BIG, "", lambda: client.query(task="t" * 2**21)),
        (errno.ENOSYS, "", lambda: client.call("nothing")),
        (errno.EINVAL, "params: invalid JSON", lambda: client.call("query", "{")),
        (errno.EINVAL, "not a JSON object", lambda: client.call("query", "[]")),
        (errno.EINVAL, "socket of its own", lambda: client.call("trace.stream", "{}")),
        (errno.EINVAL, "above 0", lambda: client.set_timeout(math.nan)),
    ]:
        with fails(code, words):
            call()
        assert client.query(task="t")["basis"] == "none" and client.error() == ""


def test_a_handle_outlives_the_daemon(daemon, client):
    client.set_timeout(math.inf)
    client.observe(task="t", duration_s=1)
    daemon.crash_and_restart()
    assert json.loads(client.call("status"))["runs"] == 1
    daemon.kill()
    with fails(errno.ENOTCONN, "cannot reach"):
        client.query(task="t")
    daemon.start()
    assert client.query(task="t")["runs"] == 1


def test_a_run_whose_reply_was_lost_is_recorded_once(daemon, directory):
    def lose_reply(request, peer):
        daemon.call("observe", **request["params"])

    def relay(request, peer):
        peer.sendall(reply(request, daemon.call("observe", **request["params"])))

    with scripted(directory, lose_reply, relay) as client:
        assert not client.observe(task="t", duration_s=1)["duplicate"]
    assert daemon.call("status")["runs"] == 1


def test_equal_runs_without_ids_are_different_runs(client):
    assert len({client.observe(task="t", duration_s=1)["id"] for _ in range(3)}) == 3


@pytest.mark.parametrize("method, tries", [("observe", 1), ("task.forget", 1), ("query", 2)])
def test_only_what_is_harmless_is_sent_again_and_only_once(directory, method, tries):
    with scripted(directory, *[hanging_up] * tries) as client, fails(errno.ECONNRESET):
        client.call(method, '{"task": "t"}')


def test_a_run_that_may_have_arrived_is_not_called_unsent(directory):
    with scripted(directory, lambda *_: (directory / "scripted").unlink()) as client:
        with fails(errno.ECONNRESET):
            client.observe(task="t", duration_s=1)


def test_a_late_reply_is_not_taken_for_the_next(daemon, client):
    client.set_timeout(SHORT_S)
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        os.waitpid(daemon.process.pid, os.WUNTRACED)
        with fails(errno.ETIMEDOUT):
            client.query(task="first")
    finally:
        daemon.process.send_signal(signal.SIGCONT)
    client.set_timeout(PATIENCE_S)
    assert client.query(task="second")["task"] == "second"


@pytest.mark.parametrize("line", [b"hello", b"[]", b'{"id":7,"result":{}}', b'{"id":1,"result":5}'])
def test_what_is_not_the_reply_is_refused(directory, line):
    def babble(request, peer):
        peer.sendall(line + b"\n")

    with scripted(directory, babble, answering({"task": "t"})) as client:
        with fails(errno.EPROTO, "not profd"):
            client.query(task="t")
        assert client.query(task="t")["task"] == "t"


def test_the_deadline_ends_a_reply_that_keeps_coming(directory):
    def trickle(request, peer):
        with contextlib.suppress(ConnectionError):
            wait_until(lambda: not peer.send(b" "))

    with scripted(directory, trickle) as client, fails(errno.ETIMEDOUT):
        client.set_timeout(10 * SHORT_S)
        client.query(task="t")


def test_the_deadline_ends_sending_and_connecting_and_signals_do_not(directory):
    def wait_in_vain():
        signal.signal(signal.SIGALRM, lambda *_: None)
        signal.setitimer(signal.ITIMER_REAL, 0.005, 0.005)
        # The first connection is never accepted, and so fills the backlog for the second.
        for _ in range(2):
            with fails(errno.ETIMEDOUT):
                client.query(task="t" * 2**19)
        signal.setitimer(signal.ITIMER_REAL, 0)

    with listener(directory / "deaf"), Client(directory / "deaf", SHORT_S) as client:
        assert in_child(wait_in_vain) == 0


def test_a_peer_that_stops_reading_raises_no_sigpipe(directory):
    def call():
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        client.call("status")
        client.set_timeout(SHORT_S)
        with fails(errno.ETIMEDOUT):
            client.call("status")

    def answer_once(request, peer):
        peer.shutdown(socket.SHUT_RD)
        peer.sendall(reply(request, {}))
        child_ended.wait(PATIENCE_S)

    child_ended = threading.Event()
    with scripted(directory, answer_once) as client:
        status = in_child(call)
        child_ended.set()
    assert status == 0


def test_a_forked_child_does_not_share_the_connection(directory):
    kept = []

    def answer_and_stay(request, peer):
        kept.append(peer.dup())
        peer.sendall(reply(request, {}))

    with scripted(directory, answer_and_stay, answering({})) as client:
        client.call("status")
        assert in_child(lambda: client.call("status")) == 0
        with kept[0], pytest.raises(BlockingIOError):
            kept[0].recv(1, socket.MSG_DONTWAIT)


@pytest.mark.parametrize("point", [",", "\u066b"])
def test_numbers_do_not_follow_the_locale(daemon, client, directory, point):
    source = f'LC_NUMERIC\ndecimal_point "<U{ord(point):04X}>"\nthousands_sep ""\ngrouping -1\n'
    # It exits 1 for the categories that are left out, and writes the locale all the same.
    define = ["localedef", "--force", "--quiet", "--charmap=UTF-8", directory / "odd"]
    subprocess.run(define, input=source + "END LC_NUMERIC\n", text=True)

    def call():
        os.environ["LOCPATH"] = str(directory)
        locale.setlocale(locale.LC_NUMERIC, "odd")
        client.observe(task="t", duration_s=1.5)
        assert client.query(task="t", confidence=0.75)["confidence"] == 0.75
        assert json.loads(client.call("task.get", '{"task": "t"}'))["last_duration_s"] == 1.5
        assert locale.nl_langinfo(locale.RADIXCHAR) != "."

    assert in_child(call) == 0
