"""JSON-RPC itself: framing, batches, order and errors."""

import json
import threading

import pytest
from harness import request

RUN = {"task": "t", "duration_s": 10}


def notification(method, params):
    return {"jsonrpc": "2.0", "method": method, "params": params}


@pytest.mark.parametrize("id", [0, -7, 1.5, "a\nb", "", None, 2**53 + 1])
def test_the_id_comes_back(daemon, id):
    with daemon.connect() as connection:
        for method, params in ("status", {}), ("observe", RUN), ("nothing", {}):
            assert connection.exchange(request(method, params, id))["id"] == id


@pytest.mark.parametrize(
    "line, code",
    [
        (b"{", -32700),
        (b'{"a":"\\\xc3\xa9"}', -32700),
        (b'"\xff"', -32700),
        (b"[1\0]", -32700),
        (b'{"id":1,"id":2}', -32700),
        (b"[" * 5000, -32700),
        (b"[]", -32600),
        (b"5", -32600),
        (b'{"jsonrpc":"1.0","id":1,"method":"status"}', -32600),
        (b'{"jsonrpc":"2.0","method":1}', -32600),
        (b'{"jsonrpc":"2.0","id":{},"method":"status"}', -32600),
        (b'{"jsonrpc":"2.0","id":1,"method":"status","params":3}', -32600),
        (b'{"jsonrpc":"2.0","id":1,"method":"nothing"}', -32601),
        (b'{"jsonrpc":"2.0","id":1,"method":"query","params":["t"]}', -32602),
        (b"x" * (3 << 20), -32003),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_a_bad_line_is_answered_and_the_connection_goes_on(daemon, line, code):
    with daemon.connect() as connection:
        assert connection.exchange(line + b"\n")["error"]["code"] == code
        assert connection.exchange(request("status"))["result"]["runs"] == 0


def test_a_batch_keeps_order_and_sees_its_own_writes(daemon):
    batch = [
        notification("observe", RUN),
        request("observe", RUN, "w"),
        7,
        request("query", {"task": "t"}, "q"),
        notification("nothing", {}),
        request("trace.stream", {"task": "t"}, "s"),
    ]
    with daemon.connect() as connection:
        replies = connection.exchange(batch)
    assert [reply["id"] for reply in replies] == ["w", None, "q", "s"]
    assert replies[2]["result"]["runs"] == 2
    assert replies[1]["error"]["code"] == replies[3]["error"]["code"] == -32600


def test_notifications_get_no_reply(daemon):
    with daemon.connect() as connection:
        connection.send(
            notification("observe", RUN),
            notification("observe", {"bad": 1}),
            [notification("observe", RUN), notification("status", {})],
            b"\r\n",
        )
        assert connection.exchange(request("status", id="only"))["result"]["runs"] == 2


def test_replies_outlive_a_half_close(daemon):
    with daemon.connect() as connection:
        connection.send(request("observe", RUN), json.dumps(request("status")).encode())
        connection.end()
        assert connection.receive()["result"]["duplicate"] is False
        assert connection.receive()["result"]["runs"] == 1
        assert connection.receive() is None


def test_pipelined_requests_see_exactly_those_before_them(daemon, rng):
    messages, expected, ids = [], [], set()
    for number in range(3000):
        if rng.random() < 0.02:
            messages.append(request("status", id=number))
            expected.append(("runs", len(ids)))
        elif ids and rng.random() < 0.01:
            messages.append(request("task.forget", {"task": "t"}, number))
            expected.append(("runs", len(ids)))
            ids.clear()
        else:
            id = str(rng.randrange(100))
            messages.append(request("observe", {**RUN, "id": id}, number))
            expected.append(("duplicate", id in ids))
            ids.add(id)

    with daemon.connect() as connection:
        sender = threading.Thread(target=connection.send, args=messages)
        sender.start()
        for number, (key, value) in enumerate(expected):
            reply = connection.receive()
            assert (reply["id"], reply["result"][key]) == (number, value)
        sender.join()


def test_a_client_that_never_reads_keeps_nobody_waiting(daemon):
    with daemon.connect() as deaf:
        deaf.socket.settimeout(0.5)
        with pytest.raises(TimeoutError):
            while True:
                deaf.send(*[request("status")] * 1000)
        assert daemon.call("observe", **RUN)["duplicate"] is False
