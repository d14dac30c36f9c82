"""Has a release write a store, an export of it, and what later releases must find in them.

    make_store.py BUILD_OF_THE_RELEASE PATH [relayed] [retired]

writes PATH.sql, PATH.export and PATH.expected.json, for tests/data/stores."""

import contextlib
import json
import random
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import TRACES, request
from operating import Site, facts, history, like_runs, results
from replicas import apply, event, report, run

# Each is a request, and the members of its result that no change of the predictor may alter.
CHECKS = [
    ("task.get", {"task": "align"}, "runs last_ended_at last_duration_s last_peak_memory_bytes"),
    ("task.get", {"task": "traced"}, "runs last_duration_s"),
    ("query", {"task": "align", "node": "e"}, "basis runs"),
    ("query", {"task": "new", "user": "bob"}, "basis"),
    ("observe", {"task": "align", "id": "typo", "duration_s": 1}, "duplicate"),
]


def late_arrivals(last_part):
    """Other replicas' events, which must meet what the store has kept for them."""
    arrivals = [
        run("far", 2, task="late"),
        run("far", 3, task="late"),
        run("far", 4, task="gone"),
        run("far", 5, task="erin/own"),
        event("far", 6, 0, "node.set", name="d", cores=2, gpus=1),
        {**last_part, "origin": "far", "seq": 7},
    ]
    return [
        *(("events.apply", arrival, "duplicate") for arrival in arrivals),
        ("node.get", {"name": "c"}, "cores gpus"),
        ("task.get", {"task": "spanning"}, "runs last_duration_s"),
        ("status", {}, "runs tasks"),
    ]


def stream_rank(site, rank):
    data = (TRACES / f"kept_latenames_p2_r{rank}.local").read_bytes()
    site.stream(data, task="spanning", node="b")


def fill(site, rng, count, relayed, retired):
    """Returns the runs that the store has."""

    def align(size):
        figures = {"size": size, "duration_s": size, "peak_memory_bytes": size << 20}
        site.call("observe", task="align", id=str(size), node="c", user="bob", **figures)

    if relayed:
        report(site, position={"stream": 7})
        apply(site, [run("far", 1, task="late"), run("far", 3, task="late")])
        stream_rank(site, 0)
    writes = history(rng, count) + like_runs(70)
    results(site, writes)
    for size in 100, 110, 120, 130:
        align(size)
    site.call("observe", task="align", id="typo", duration_s=9e4)
    site.call("run.forget", task="align", id="typo")
    site.stream((TRACES / "jacobi_n256_p2.clog2").read_bytes(), task="traced", node="b")
    site.call("observe", task="t0", duration_s=1, node="e")
    site.call("node.set", name="e", **{"class": "thin"})
    site.call("user.erase", user="erin")
    if retired:
        site.retire_all()
    align(140)
    runs = [write["params"] for write in writes if write["method"] == "observe"]
    return sorted({(run["task"], run["id"]) for run in runs if run["task"] != "gone"})


def dump(store):
    with contextlib.closing(sqlite3.connect(store)) as database:
        for name in "application_id", "user_version":
            yield f"PRAGMA {name} = {database.execute(f'PRAGMA {name}').fetchone()[0]};"
        yield from database.iterdump()


def expect(site, method, params, keys):
    result = {key: value for key, value in site.call(method, **params).items() if key in keys}
    return {**request(method, params), "result": result}


def make(build, path, rng, count, relayed, retired):
    with tempfile.TemporaryDirectory() as directory:
        with Site(Path(directory) / "node", build) as node:
            report(node)
            stream_rank(node, 1)
            checks = CHECKS + (late_arrivals(node.events()[0]) if relayed else [])
        with Site(Path(directory), build, settings="[model]\nweight = 40\n") as site:
            expected = {"runs": fill(site, rng, count, relayed, retired)}
            expected["facts"] = facts(site)
            path.with_suffix(".sql").write_text("\n".join(dump(site.store)) + "\n")
            export = ["--socket", site.socket, "export", path.with_suffix(".export")]
            subprocess.run([build / "client/profctl", *export], check=True, capture_output=True)
            expected["checks"] = [expect(site, *check[:2], check[2].split()) for check in checks]
    path.with_suffix(".expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    _, build, path, *traits = sys.argv
    is_relayed, is_retired = "relayed" in traits, "retired" in traits
    make(Path(build).resolve(), Path(path), random.Random(1), 14, is_relayed, is_retired)
