"""Hosts that share only a home directory, on which an ordinary user runs the built programs."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, PATIENCE_S, wait_until
from users import NOBODY

UNSHARE = ["unshare", "--mount", "--uts", "--pid", "--mount-proc", "--kill-child"]
needs_hosts = pytest.mark.skipif(
    os.geteuid() != 0 or subprocess.run([*UNSHARE, "true"], capture_output=True).returncode != 0,
    reason="needs root, for the namespaces that stand for hosts",
)

HOME = "/mnt/home"
STATE = ".local/state/profd"
BOOT = """
hostname "$1"
mount -t tmpfs none /mnt
mkdir /mnt/home /mnt/build
mount --bind "$2" /mnt/home
mount --bind "$3" /mnt/build
for local in /tmp /dev/shm /run /var/lib /var/spool; do mount -t tmpfs none $local; done
echo up
exec sleep infinity
"""


def child_of(process):
    return int(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text())


class Host:
    def __init__(self, name, home):
        self.name, self.home = name, home
        self.boot()

    def boot(self):
        command = [*UNSHARE, "sh", "-ec", BOOT, "boot", self.name, self.home, BUILD]
        self.keeper = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        assert self.keeper.stdout.readline() == b"up\n"
        self.init = child_of(self.keeper)
        self.root = Path(f"/proc/{self.init}/root")

    def crash(self):
        """All its processes die at once, and its local files are gone."""
        os.kill(self.init, signal.SIGKILL)
        self.keeper.communicate(timeout=PATIENCE_S)

    def start(self, *words, env={}, uid=NOBODY):
        enter = ["nsenter", f"--target={self.init}", "--mount", "--uts", "--pid"]
        path = "/mnt/build/client:/usr/bin:/bin"
        return subprocess.Popen(
            [*enter, f"--setuid={uid}", f"--setgid={uid}", *map(str, words)],
            env={"HOME": HOME if uid else "/root", "PATH": path, **env},
            text=True,
            **dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE),
        )

    def run(self, *words, input="", status=0, **options):
        return finish(self.start(*words, **options), input, status)

    def ctl(self, *words, **options):
        return self.run("profctl", f"--timeout={PATIENCE_S}", *words, **options)

    def json(self, *words, **options):
        return json.loads(self.ctl("--json", *words, **options).stdout)

    def runs(self, **options):
        return {task["task"]: task["runs"] for task in self.json("tasks", **options)["tasks"]}

    def caches(self):
        return list((self.root / "tmp").glob(f"profd-{NOBODY}-*"))

    def has_daemon(self):
        return any((cache / "socket").exists() for cache in self.caches())

    def start_site_daemon(self):
        daemon = self.start("/mnt/build/daemon/profd", "--config=/dev/null", uid=0)
        wait_until((self.root / "run/profd/profd.sock").exists)
        return daemon

    def stop_site_daemon(self, daemon):
        os.kill(child_of(daemon), signal.SIGTERM)
        finish(daemon)


def finish(process, input="", status=0):
    out, errors = process.communicate(input, 3 * PATIENCE_S)
    assert "Sanitizer" not in errors and "runtime error" not in errors, errors
    assert process.returncode == status, out + errors
    return subprocess.CompletedProcess(process.args, status, out, errors)


class Cluster:
    def __init__(self, home):
        self.home, self.hosts = home, []
        self.state = home / STATE
        shutil.chown(home, NOBODY)

    def host(self):
        self.hosts.append(Host(f"host{len(self.hosts)}", self.home))
        return self.hosts[-1]

    def segments(self):
        return sorted((self.state / "history").glob("[0-9]*.jsonl"))

    def spooled(self):
        return list((self.state / "spool").glob("*.run"))

    def close(self):
        logs = ""
        for host in self.hosts:
            if host.keeper.poll() is None:
                logs += "".join(p.read_text() for c in host.caches() for p in c.glob("log"))
                host.crash()
        assert "Sanitizer" not in logs and "runtime error" not in logs, logs
