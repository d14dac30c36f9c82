"""A real Slurm cluster in namespaces of its own, with the installed hook and a profd."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import BUILD, PATIENCE_S, PLAIN_BUILD, ROOT, Daemon
from hook import write_settings

USER = "nobody"
AS_USER = ["setpriv", "--reuid", USER, "--regid", "nogroup", "--clear-groups"]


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

    def ctl(self, *words, status=0):
        profctl = [BUILD / "client/profctl", "--socket", self.daemon.socket]
        return self.run(*profctl, *words, status=status)

    def sync(self):
        self.ctl("slurm", "sync", "--since=1h", "--state", self.home / "bookmark")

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
