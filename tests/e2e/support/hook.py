"""The submit hook, run by a plain Lua interpreter."""

import contextlib
import json
import os
import socketserver
import subprocess
import threading
from types import SimpleNamespace

from harness import DATA, PATIENCE_S, ROOT

UNSET = 4294967294
UNLIMITED = UNSET + 1
MIB = 1 << 20
HOST = ROOT / "tests/e2e/support/hook_host.lua"
JOB = {
    "user_name": "alice",
    "name": "align",
    "script": "#!/bin/sh\nalign\n",
    "work_dir": "/home/alice",
    "argc": 0,
    "environment": {},
    "min_cpus": 1,
    "min_nodes": UNSET,
    "num_tasks": UNSET,
    "ntasks_per_node": 65534,
    "shared": 65534,
    "het_job_offset": UNSET,
    "time_limit": 60,
    "site_factor": UNSET,
}
PARTITION = {"max_time": UNLIMITED, "max_share": 1, "total_cpus": 32, "total_nodes": 4}


def name_cases():
    """Templates, jobs' labels and tasks. Bytes that are not UTF-8 are surrogates."""
    for line in (DATA / "slurm-names.jsonl").read_text().splitlines():
        case = json.loads(line)
        job = case["job"]
        if "name_hex" in job:
            job["name"] = os.fsdecode(bytes.fromhex(job.pop("name_hex")))
        yield case["template"], job, case["task"]


def annotation(comment):
    (word,) = (word for word in comment.split() if word.startswith("profd:"))
    items = (item.split("=") for item in word[6:].split(","))
    return {key: value if key in ("script", "rule") else float(value) for key, value in items}


def time_option(seconds):
    return "--time={:02}:{:02}:00".format(*divmod(int(seconds) // 60, 60))


def write_settings(path, **settings):
    path.write_text("".join(f"{key} = {value}\n" for key, value in settings.items()))


class Listener(socketserver.StreamRequestHandler):
    def handle(self):
        with contextlib.suppress(ConnectionError):
            for line in self.rfile:
                self.server.questions.append(json.loads(line)["params"])
                self.server.respond(self.wfile.write)


def saying(reply):
    return lambda send: send(reply + b"\n")


@contextlib.contextmanager
def stand_in(path):
    """Plays profd: keeps the `questions`, and answers each through `respond`."""
    with socketserver.UnixStreamServer(str(path), Listener) as server:
        path.chmod(0o666)
        server.questions = []
        server.respond = saying(b'{"result":{"basis":"none","notes":[],"partition":"main"}}')
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()


class Hook:
    def __init__(self, directory, socket):
        self.socket = socket
        self.settings = directory / "profd.conf"
        self.slurm_conf = directory / "slurm.conf"
        self.slurm_conf.write_text("PartitionName=main\n")
        self.environment = {"PROFD_SLURM_CONF": self.settings, "SLURM_CONF": self.slurm_conf}
        self.partitions = {
            name: {**PARTITION, "name": name, "flag_default": int(name == "main")}
            for name in ("main", "other")
        }
        self.process = None
        self.configure()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process:
            self.process.communicate(timeout=PATIENCE_S)
            assert self.process.returncode == 0

    def configure(self, **settings):
        # A busy test machine can miss the usual deadline.
        write_settings(self.settings, **{"socket": self.socket, "timeout_ms": 5000, **settings})

    def submit(self, **fields):
        """The first submission loads the hook. Every job must be accepted."""
        self.process = self.process or subprocess.Popen(
            ["lua5.1", HOST, ROOT / "client/slurm-hook/hook.lua"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **self.environment},
            encoding="utf-8",
            errors="surrogateescape",
        )
        job = {key: value for key, value in {**JOB, **fields}.items() if value is not None}
        call = {"job": job, "partitions": self.partitions}
        print(json.dumps(call, ensure_ascii=False), file=self.process.stdin, flush=True)

        reply = json.loads(self.process.stdout.readline())
        assert reply["code"] == 0
        return SimpleNamespace(
            changes={key: value for key, value in reply["job"].items() if job.get(key) != value},
            told=[text for kind, text in reply["said"] if kind == "user"],
            log="\n".join(text for kind, text in reply["said"] if kind == "log"),
        )


def teach(daemon, task="alice/align", runs=12, node="n", **fields):
    for _ in range(runs):
        run = {"duration_s": 100, "peak_memory_bytes": 500 * MIB, "cores": 1, **fields}
        daemon.call("observe", task=task, node=node, user=task.split("/")[0], **run)
