"""The installed units, under a real systemd where this machine allows one."""

import os
import re
import shutil
import socket
import subprocess

import pytest
from brokers import RELAY, needs_nats
from harness import PATIENCE_S, ROOT, TRACES, Daemon, install, wait_until

UNITS = "usr/local/lib/systemd/system"


@pytest.fixture
def stage(directory):
    return install(directory / "stage")


def test_the_units_are_valid_and_hardened(stage):
    for service in (stage / UNITS).glob("*.service"):
        service.write_text(re.sub(r"(Exec\w+=)/", rf"\1{stage}/", service.read_text()))
    units = list((stage / UNITS).iterdir())
    verify = ["systemd-analyze", "verify", "--recursive-errors=yes", "--man=no"]
    subprocess.run([*verify, *units], check=True)
    limits = {"profd.service": 15, "profd-follow.service": 25, "profd-meter.service": 20}
    limits["profd-slurm-sync.service"] = 25
    if RELAY.exists():
        limits["profd-relay.service"] = 20
    for service, exposure in limits.items():
        security = ["systemd-analyze", "security", "--offline=true", f"--threshold={exposure}"]
        subprocess.run([*security, stage / UNITS / service], check=True, capture_output=True)


def test_a_passed_socket_wins_and_systemd_hears_of_readiness_and_life(directory):
    daemon = Daemon(directory)
    passed = directory / "passed"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notices:
        notices.bind(str(directory / "notify"))
        notices.settimeout(PATIENCE_S)
        activate = ["systemd-socket-activate", "-l", passed, "-E", "WATCHDOG_USEC=100000"]
        daemon.command = [*activate, "-E", f"NOTIFY_SOCKET={directory}/notify", *daemon.command]
        own, daemon.socket = daemon.socket, passed
        daemon.start()
        assert b"READY=1" in notices.recv(1000)
        assert notices.recv(1000) == b"WATCHDOG=1"
        daemon.stop()
        wait_until(lambda: b"STOPPING=1" in notices.recv(1000))
    assert passed.exists() and not own.exists()


def can_boot_systemd():
    probe = ["unshare", "--pid", "--mount", "--cgroup", "--fork", "findmnt", "-t", "cgroup2", "-O"]
    return os.geteuid() == 0 and subprocess.run([*probe, "rw"], capture_output=True).returncode == 0


@pytest.mark.skipif(not can_boot_systemd(), reason="needs root, namespaces and cgroup2")
@pytest.mark.parametrize(
    "checks",
    ["service-checks.sh", "settings-checks.sh", pytest.param("relay-checks.sh", marks=needs_nats)],
)
def test_the_installed_units_under_systemd(stage, checks):
    shutil.copy(ROOT / "tests/rigs" / checks, stage / "test.sh")
    for trace in TRACES / "ring_p4.clog2", *TRACES.glob("live_p2_final_r?.local"):
        shutil.copy(trace, stage)
    rig = ["bash", ROOT / "tests/rigs/systemd-run-test.sh", stage]
    done = subprocess.run(rig, capture_output=True, text=True)
    assert done.returncode == 0 and "all checks passed" in done.stdout, done.stdout + done.stderr
