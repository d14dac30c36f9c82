"""Commands under profctl run, with a spool of their own and none of Slurm's variables."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager

from harness import BUILD, PATIENCE_S, profctl, wait_until

PROFCTL = BUILD / "client/profctl"
MIB = 1 << 20


def python(source):
    return [sys.executable, "-c", source]


class Wrapper:
    def __init__(self, daemon):
        self.daemon, self.directory = daemon, daemon.socket.parent
        self.spool = self.directory / "spool"
        self.env = {
            **{name: value for name, value in os.environ.items() if "SLURM" not in name},
            "PATH": f"{PROFCTL.parent}:{os.environ['PATH']}",
            "PROFD_SOCKET": str(daemon.socket),
            "PROFD_SPOOL": str(self.spool),
            "TMPDIR": str(self.directory),
        }

    def arguments(self, words):
        return ["run", "--task", "t", "--timeout", str(PATIENCE_S), *map(str, words)]

    def run(self, *words, env={}, **options):
        return profctl(*self.arguments(words), env={**self.env, **env}, **options)

    def record(self, *words, **options):
        return json.loads(self.run("--json", *words, **options).stderr.splitlines()[-1])

    @contextmanager
    def started(self, *words, **options):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        command = [PROFCTL, *self.arguments(["--json", *words])]
        with subprocess.Popen(command, env=self.env, text=True, bufsize=1, **pipes, **options) as p:
            try:
                yield p
            finally:
                p.terminate()

    def finish(self, process, input="", status=0):
        _, errors = process.communicate(input, PATIENCE_S)
        assert process.returncode == status, errors
        return json.loads(errors.splitlines()[-1])

    def runs(self):
        return self.daemon.call("status")["runs"]

    def jobs(self):
        return self.daemon.call("jobs")["jobs"]

    def job_in_phase(self, name):
        return wait_until(lambda: [job for job in self.jobs() if name in by_name(job)])[0]

    def learned(self, task="t"):
        return by_name(self.daemon.call("task.get", task=task))

    def spooled(self):
        return list(self.spool.rglob("*.run"))

    @contextmanager
    def followed(self):
        self.spool.mkdir(exist_ok=True)
        command = [PROFCTL, "follow", self.spool, "--delete"]
        with subprocess.Popen(command, env=self.env) as follower:
            try:
                yield
            finally:
                follower.terminate()
        assert follower.returncode == 0


def by_name(holder):
    return {phase["name"]: phase for phase in holder.get("phases", [])}
