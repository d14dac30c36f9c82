"""Writes a fixture for tests/data/stores that has a checkpoint: make_store.py PATH.sql

The expected answers are those that no change of the mathematics may alter."""

import contextlib
import json
import random
import sqlite3
import sys
import tempfile
from pathlib import Path

from harness import TRACES
from operating import Site, history, results
from replicas import apply, event, report, run

CHECKS = [
    ("status", {}, "runs tasks nodes events"),
    ("node.get", {"name": "c"}, "class class_nodes cores partitions"),
    ("node.get", {"name": "b"}, "mhz idle_w peak_w"),
    ("task.get", {"task": "align"}, "runs last_ended_at last_duration_s last_peak_memory_bytes"),
    ("task.get", {"task": "traced"}, "runs last_duration_s"),
    ("task.get", {"task": "annabel/own"}, "runs"),
    ("query", {"task": "align", "node": "e"}, "basis runs"),
    ("query", {"task": "new", "user": "bob"}, "basis"),
    ("observe", {"task": "align", "id": "100", "duration_s": 1}, "duplicate"),
    ("observe", {"task": "align", "id": "typo", "duration_s": 1}, "duplicate"),
]


def later_checks(last_part):
    """Events that arrive after the checkpoint, and must meet what it keeps for replicas."""
    arrivals = [
        run("far", 2, task="late"),
        run("far", 4, task="gone"),
        run("far", 5, task="erin/own"),
        event("far", 6, 0, "node.set", name="d", cores=2, gpus=1),
        {**last_part, "origin": "far", "seq": 7},
    ]
    return [
        *(("events.apply", arrival, "duplicate") for arrival in arrivals),
        ("events.apply", run("far", 3, task="late"), "duplicate"),
        ("node.get", {"name": "c"}, "cores gpus"),
        ("task.get", {"task": "spanning"}, "runs last_duration_s"),
        ("status", {}, "runs tasks store_format"),
        ("relay.get", {}, "position"),
    ]


def stream_rank(site, rank):
    data = (TRACES / f"kept_latenames_p2_r{rank}.local").read_bytes()
    site.stream(data, task="spanning", node="b")


def fill(site):
    def align(size):
        figures = {"size": size, "duration_s": size, "peak_memory_bytes": size << 20}
        site.call("observe", task="align", id=str(size), node="c", user="bob", **figures)

    report(site, position={"stream": 7})
    apply(site, [run("far", 1, task="late"), run("far", 3, task="late")])
    results(site, history(random.Random(1), 14))
    for size in 100, 110, 120, 130:
        align(size)
    site.call("observe", task="align", id="typo", duration_s=9e4)
    site.call("run.forget", task="align", id="typo")
    site.stream((TRACES / "jacobi_n256_p2.clog2").read_bytes(), task="traced", node="b")
    site.call("observe", task="t0", duration_s=1, node="e")
    site.call("node.set", **{"name": "e", "class": "thin"})
    stream_rank(site, 0)
    site.call("user.erase", user="erin")
    site.retire_all()
    align(140)


def dump(store):
    with contextlib.closing(sqlite3.connect(store)) as database:
        for name in "application_id", "user_version":
            yield f"PRAGMA {name} = {database.execute(f'PRAGMA {name}').fetchone()[0]};"
        yield from database.iterdump()


def expect(site, method, params, keys):
    result = {key: value for key, value in site.call(method, **params).items() if key in keys}
    return json.dumps({"method": method, "params": params, "result": result})


if __name__ == "__main__":
    path = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as directory:
        with Site(Path(directory) / "node") as node:
            report(node)
            stream_rank(node, 1)
            checks = CHECKS + later_checks(node.call("events")["events"][0])
        with Site(Path(directory), settings="[model]\nweight = 40\n") as site:
            fill(site)
            path.write_text("\n".join(dump(site.store)) + "\n")
            lines = [expect(site, method, params, keys.split()) for method, params, keys in checks]
    path.with_suffix(".expected.json").write_text("[\n" + ",\n".join(lines) + "\n]\n")
