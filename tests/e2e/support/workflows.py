"""Snakemake workflows that use the Python package."""

import re
import shutil
import site
import sys
from pathlib import Path

import pytest
from harness import ROOT

needs_snakemake = pytest.mark.skipif(
    not shutil.which("snakemake"), reason="needs snakemake, which ./dev test installs"
)
TWO_LINES = "import profd\nprofd.snakemake.size_rules(workflow)\n"
MIB = 2**20


def guide_blocks():
    """The commands to install, the Snakefile, and the commands to run it."""
    guide = (ROOT / "docs/guides/size-a-workflow.md").read_text()
    return re.findall(r"^```\w+\n(.*?)^```", guide, re.M | re.S)


def make_home(home, stage):
    """As after the guide's first commands, with what is installed in `stage`. Returns variables."""
    local = home / ".local"
    packages = local / Path(site.getusersitepackages()).relative_to(site.getuserbase())

    shutil.copytree(next(stage.rglob("bin/profctl")).parent, local / "bin")
    shutil.copytree(next(stage.rglob("py.typed")).parent, packages / "profd")
    shutil.chown(home, "nobody")
    for path in home.rglob("*"):
        shutil.chown(path, "nobody")
    return dict(
        HOME=home,
        USER="nobody",
        PATH=f"{local}/bin:{Path(sys.executable).parent}:/bin",
        # In case this machine has a daemon of its own.
        PROFD_HOME=local / "state/profd",
    )


def attempts_in(log, rule):
    """The resources of each attempt at the rule's jobs, by the job's first output."""
    attempts = {}
    for block in re.findall(rf"^(?:local)?rule {rule}:\n((?:    .*\n)+)", log, re.M):
        output = re.search(r"output: ([^,\n]*)", block)[1]
        resources = dict(re.findall(r"\b(mem_mb|runtime)=(\d+)", block))
        attempts.setdefault(output, []).append({name: int(n) for name, n in resources.items()})
    return attempts
