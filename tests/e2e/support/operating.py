"""What the tests of maintenance share: a varied history, and every answer that rests on it."""

import contextlib
import sqlite3
import subprocess

import store_format
from harness import BUILD, PATIENCE_S, Daemon, request

TASKS = ["t0", "t1", "t2", "annabel/own"]
# More runs than a task keeps, so that retention has some to delete.
MANY = 150
# Everything is old enough at once.
RETIRE_ALL = "[store]\nretention_days = 1e-9\n"


class Site(Daemon):
    """A daemon with a configuration file, in a directory that it makes."""

    def __init__(self, directory, build=BUILD, settings=""):
        directory.mkdir(exist_ok=True)
        super().__init__(directory, build)
        self.store = self.state / "events.db"
        self.config = directory / "profd.conf"
        self.config.write_text(settings)
        self.command += ["--config", self.config]

    def __enter__(self):
        return self.start()

    def __exit__(self, failure, *_):
        self.kill() if failure else self.stop()

    def configure(self, settings):
        self.config.write_text(settings)
        self.call("reload")

    def retire_all(self):
        if self.call("status").get("relay"):
            published_seq = self.call("relay.get")["last_seq"]
            self.call("relay.report", connected=True, published_seq=published_seq)
        self.configure(RETIRE_ALL)
        self.call("events", limit=1)  # which takes its turn after the compaction
        self.configure("")

    def events(self):
        events, page = [], {"next": -1e15}
        while page["next"] is not None:
            page = self.call("events", after=page["next"])
            events += page["events"]
        return events

    def kinds(self):
        return {event["kind"] for event in self.events()}

    def has_retired(self):
        return "events.retired" in self.kinds()

    def restart(self):
        self.stop()
        self.start()

    def refused_start(self):
        done = subprocess.run(self.command, capture_output=True, text=True, timeout=PATIENCE_S)
        assert done.returncode == 1, done.stderr
        return done.stderr

    def alter_store(self, sql):
        with contextlib.closing(sqlite3.connect(self.store)) as database:
            database.executescript(sql)

    def forge_store(self, sql):
        """As alter_store(), but as if the daemon had made the change."""
        with contextlib.closing(sqlite3.connect(self.store)) as database:
            database.executescript(sql)
            store_format.seal(database)

    def files(self):
        return {path.name: path.read_bytes() for path in self.state.iterdir()}

    def holds(self, text):
        return any(text.encode() in content for content in self.files().values())


def results(daemon, requests):
    with daemon.connect() as connection:
        batches = [requests[at : at + 1000] for at in range(0, len(requests), 1000)]
        replies = [reply for batch in batches for reply in connection.exchange(batch)]
    assert all("result" in reply for reply in replies), replies
    return [reply["result"] for reply in replies]


def like_runs(count=MANY, **fields):
    runs = ({"task": "t", "id": f"like{n}", "duration_s": 100, **fields} for n in range(count))
    return [request("observe", run) for run in runs]


def varied_run(rng, id):
    size = rng.uniform(1, 100)
    seconds = size * rng.lognormvariate(0, 0.05) * rng.choices([1, 30, 0.03], [30, 1, 1])[0]
    run = {"task": rng.choice(TASKS), "id": id, "duration_s": seconds, "size": size}
    optional = {
        "node": rng.choice("abcd"),
        "cores": rng.choice([2, 8]),
        "cpu_s": seconds * 2,
        "energy_j": seconds * rng.uniform(120, 140),
        "peak_memory_bytes": size * rng.uniform(1e7, 1.1e7),
        "requested_s": seconds * rng.uniform(1, 5),
        "outcome": rng.choice(["ok"] * 9 + ["timeout", "oom", "failed"]),
        "phases": [{"name": name, "duration_s": seconds * rng.random()} for name in "pq"],
    }
    run.update(item for item in optional.items() if rng.random() < 0.8)
    if "/" in run["task"]:
        return {**run, "as_user": "annabel"}
    return {**run, "user": rng.choice(["annabel", "bob"])}


def history(rng, runs, prefix=""):
    """Requests of every kind that writes. Some runs come twice, with other fields."""
    runs = [varied_run(rng, f"{prefix}{rng.randrange(4 * runs)}") for _ in range(runs)]
    writes = [request("observe", run) for run in runs]
    others = [
        request("node.set", {"name": "b", "mhz": 3000, "idle_w": 90, "peak_w": 200}),
        request("node.set", {"name": "c", "class": "thin", "partitions": ["p", "q"]}),
        request("node.set", {"name": "d", "class": "thin", "cores": 8}),
        request("power.observe", {"node": "a", "load": 0.5, "power_w": 150}),
    ]
    for other in others:
        writes.insert(rng.randrange(len(writes)), other)
    return [
        request("node.set", {"name": "a,b,spare", "cores": 8, "mhz": 2000}),
        # It teaches nothing, so a rebuild has nothing to unlearn.
        request("observe", {"task": "gone", "id": "0", "duration_s": 0, "outcome": "failed"}),
        *writes,
        request("task.forget", {"task": "gone"}),
        request("node.remove", {"name": "spare"}),
    ]


def answers(daemon):
    questions = [request(method) for method in ("task.list", "node.list", "accuracy")]
    questions += [request("power.get", {"node": node}) for node in "abcd"]
    questions += [request("node.get", {"name": node}) for node in "abcd"]
    for task in TASKS + ["new"]:
        questions += [
            request("query", {"task": task, "node": "b", "size": 50, "user": "annabel"}),
            request("query", {"task": task, "user": "bob", "requested_s": 900}),
            request("rank", {"task": task, "size": 500, "cores": 4}),
            request("task.get", {"task": task}),
            request("accuracy", {"task": task}),
        ]
    with daemon.connect() as connection:
        return connection.exchange(questions)


def facts(daemon):
    """What no retention, migration or change of the predictor may alter."""
    tasks, nodes = results(daemon, [request("task.list"), request("node.list")])
    nodes = {node["name"]: {**node, "learned_speed": None} for node in nodes["nodes"]}
    curves = results(daemon, [request("power.get", {"node": name}) for name in nodes])
    return {"tasks": tasks["tasks"], "nodes": nodes, "curves": dict(zip(nodes, curves))}


def flat(value, path=""):
    """For pytest.approx, which takes no nesting."""
    if not isinstance(value, (dict, list)):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {k: v for key, item in items for k, v in flat(item, f"{path}/{key}").items()}
