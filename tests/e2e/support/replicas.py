"""What the tests of replication share: events copied between daemons as a relay would."""

import json

from harness import request
from operating import results

# Some time in 2026.
EPOCH = 1.78e9


def stamp_of(at):
    return int((at - 946684800) * 1000)


def report(daemon, **fields):
    return daemon.call("relay.report", **{"connected": True, "published_seq": 0, **fields})


def own_events(daemon, after_seq=0):
    events = []
    while after_seq is not None:
        page = daemon.call("events", own=True, after_seq=after_seq)
        events += page["events"]
        after_seq = page["next"]
    return events


def apply(daemon, events):
    """How many were new."""
    with daemon.connect() as connection:
        new = 0
        for at in range(0, len(events), 100):
            connection.send(*(request("events.apply", event) for event in events[at : at + 100]))
            for _ in events[at : at + 100]:
                reply = connection.receive()
                assert "result" in reply, reply
                new += not reply["result"]["duplicate"]
    return new


def exchange(*daemons):
    for source in daemons:
        events = own_events(source)
        for target in daemons:
            apply(target, events)


def event(origin, seq, after_s, kind, **body):
    return dict(origin=origin, seq=seq, at=EPOCH + after_s, trusted=True, kind=kind, body=body)


def run(origin, seq, after_s=0, task="t", **fields):
    fields = {"id": f"{origin}{seq}", "duration_s": 1, **fields}
    return event(origin, seq, after_s, "observe", task=task, **fields)


def holdings(daemon):
    """What replicas must agree on."""
    tasks, nodes = results(daemon, [request("task.list"), request("node.list")])
    learned = {"learned_speed", "power_basis"}
    return {
        "tasks": {task["task"]: task["runs"] for task in tasks["tasks"]},
        "nodes": {
            node["name"]: json.dumps({k: v for k, v in node.items() if v and k not in learned})
            for node in nodes["nodes"]
        },
    }
