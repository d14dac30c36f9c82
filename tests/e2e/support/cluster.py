"""A real Slurm cluster in namespaces of its own, with the installed hook and a profd."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import BUILD, PATIENCE_S, PLAIN_BUILD, ROOT, Daemon, wait_until
from hook import write_settings

USER = "nobody"
AS_USER = ["setpriv", "--reuid", USER, "--regid", "nogroup", "--clear-groups"]
# A busy test machine can miss the usual deadline, and one test's failure must not pause the next.
PATIENT = {"timeout_ms": 5000, "pause_s": 0}
GPU_PARTITION = [
    "GresTypes=gpu",
    "NodeName=gpu1 NodeHostname=localhost Port=7003 CPUs=16 RealMemory=32000 Gres=gpu:4",
    "NodeName=gpu2 NodeHostname=localhost Port=7004 CPUs=16 RealMemory=32000 Gres=gpu:4",
    "PartitionName=gpu Nodes=gpu[1-2]",
]


def obstacle():
    """Why no cluster can run here, if so."""
    if os.environ.get("PROFD_SLURM_ROOT"):
        # This Slurm was asked for, so a cluster that cannot run is a failure.
        return None
    probe = ["unshare", "--net", "--pid", "--mount", "--uts", "--ipc", "--fork", "--mount-proc"]
    if os.geteuid() != 0 or subprocess.run([*probe, "true"], capture_output=True).returncode != 0:
        return "needs root and namespaces"
    for program in "slurmctld", "slurmd", "slurmdbd", "mariadbd":
        if not shutil.which(program):
            return f"needs {program}, which ./dev test installs"
    return None


def by_sync(run):
    return run.get("recorded_by") == "scheduler"


class Cluster:
    def __init__(self, home, daemon):
        self.home = home
        self.daemon = daemon

    def configure(self, **settings):
        write_settings(self.home / "profd.conf", **{"socket": self.daemon.socket, **settings})

    def run(self, *words, status=0):
        done = subprocess.run(
            [self.home / "enter", "env", "SLURM_TIME_FORMAT=%s", *map(str, words)],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="surrogateescape",
            timeout=PATIENCE_S,
        )
        assert status in (done.returncode, None), done.stdout + done.stderr
        return done

    @property
    def users_profctl(self):
        """The installed one, as the build may lie where other users cannot reach it."""
        return f"{next(self.home.glob('stage/**/bin/profctl'))} --socket {self.daemon.socket}"

    def ctl(self, *words, status=0):
        profctl = [BUILD / "client/profctl", "--socket", self.daemon.socket]
        return self.run(*profctl, *words, status=status)

    def sync(self):
        self.ctl("slurm", "sync", "--since=1h", "--state", self.home / "bookmark")

    def learn(self, prefix, count):
        """Syncs until it has sent that many runs whose tasks start so, and returns them as sent."""

        def runs():
            self.sync()
            bodies = (event["body"] for event in self.daemon.call("events")["events"])
            found = [run for run in bodies if by_sync(run) and run["task"].startswith(prefix)]
            return len(found) >= count and found

        return wait_until(runs)

    def sbatch(self, *options, script="true"):
        """The job's id, and what its user was told."""
        done = self.run(*AS_USER, "sbatch", "--parsable", *options, "--wrap", script)
        return done.stdout.strip(), done.stderr

    def job(self, id, field):
        listing = self.run("squeue", "-h", "--states=all", "--jobs", id, f"--Format={field}:0")
        return listing.stdout.strip()

    def log(self):
        return (self.home / "logs/slurmctld").read_text(errors="replace")


def install_hook(home):
    stage = home / "stage"
    install = ["meson", "install", "-C", PLAIN_BUILD, "--no-rebuild", "--quiet", "--destdir", stage]
    subprocess.run(install, check=True)
    script = next(stage.rglob("job_submit.lua")).read_text()
    (home / "job_submit.lua").write_text(script.replace('dofile, "/', f'dofile, "{stage}/'))


@contextlib.contextmanager
def running_cluster(*slurm_conf):
    with tempfile.TemporaryDirectory(prefix="profd-") as path, contextlib.ExitStack() as stack:
        home = Path(path)
        install_hook(home)
        daemon = Daemon(home).start()
        stack.callback(daemon.stop)

        rig = [ROOT / "tests/rigs/slurm-cluster.sh", home, *slurm_conf]
        rig = stack.enter_context(
            subprocess.Popen(rig, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        )
        assert rig.stdout.readline() == "ready\n", (home / "logs/start").read_text()
        yield Cluster(home, daemon)
