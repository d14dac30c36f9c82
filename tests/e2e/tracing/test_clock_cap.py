"""The cap on the clock that `profctl run` records, with cpufreq's files in a mount namespace."""

import json
import os
import subprocess

import pytest
from kernel_tree import add_cpufreq

CPUS = "sys/devices/system/cpu"
REQUEST = "SLURM_CPU_FREQ_REQ"

pytestmark = pytest.mark.skipif(
    subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode != 0,
    reason="needs root and namespaces",
)


def recorded_mhz(wrapper, *words, cpufreq=None, env={}):
    root = wrapper.directory / "root"
    (root / CPUS).mkdir(parents=True, exist_ok=True)
    for cpu in {0, *os.sched_getaffinity(0)} if cpufreq is not None else []:
        add_cpufreq(root, cpu, **cpufreq)

    script = f'mount --bind {root / CPUS} /{CPUS} && exec profctl "$@"'
    command = ["unshare", "--mount", "sh", "-c", script, "-"]
    command += wrapper.arguments(["--json", *words])
    done = subprocess.run(command, env=wrapper.env | env, capture_output=True, check=True)
    assert wrapper.runs() > 0
    return json.loads(done.stderr).get("mhz")


@pytest.mark.parametrize(
    "cpufreq, mhz",
    [
        (None, None),
        ({}, None),
        (dict(scaling_max_freq=2000000), 2000),
        (dict(scaling_setspeed=1200000), 1200),
    ],
)
def test_the_kernels_cap(wrapper, cpufreq, mhz):
    assert recorded_mhz(wrapper, "true", cpufreq=cpufreq) == mhz


def test_the_option_comes_first(wrapper):
    capped = dict(scaling_max_freq=2000000)
    assert recorded_mhz(wrapper, "--mhz", "1.5GHz", "true", cpufreq=capped) == 1500


@pytest.mark.parametrize(
    "request_, mhz",
    [("1800000", 1800), ("1000000-2200000:OnDemand", 2200), ("1000000-High", None)]
    + [("Performance", None), ("18x", None), ("0", None), ("9" * 30, None), ("", None)],
)
def test_slurms_request_where_the_kernel_shows_nothing(wrapper, request_, mhz):
    assert recorded_mhz(wrapper, "true", env={REQUEST: request_}) == mhz


def test_slurms_request_is_in_force_only_in_steps(wrapper):
    srun = wrapper.directory / "srun"
    srun.write_text("#!/bin/sh\nprofctl phase step\nexit\n")
    srun.chmod(0o755)
    for words, mhz in (["true"], None), ([srun], 1800), (["sh", "-c", f"{srun}; exit"], 1800):
        assert recorded_mhz(wrapper, *words, cpufreq={}, env={REQUEST: "1800000"}) == mhz
