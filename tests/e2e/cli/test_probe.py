"""profctl node probe, on hwloc's synthetic topologies and a made-up /sys."""

import json
import os
import re
import socket
import subprocess

import pytest
from harness import profctl
from kernel_tree import put

GIB = 2**30
XEON = "Intel(R) Xeon(R) Gold 6148 CPU @ 2.40GHz"
EPYC = "AMD EPYC 7763 64-Core Processor"


def machine(directory, model=EPYC, gib=250.5, restricted=False):
    """The environment in which hwloc sees 2 chips of 4 cores with 2 threads each."""
    synthetic = f"pack:2 [numa(memory={int(gib * GIB / 2)})] core:4 pu:2"
    lstopo = ["lstopo-no-graphics", "--input", synthetic, "--of", "xml"]
    xml = subprocess.check_output(lstopo, text=True)
    xml = re.sub('<object type="Package".*', rf'\g<0><info name="CPUModel" value="{model}"/>', xml)
    if restricted:
        xml, changes = re.subn('(allowed_(cpu|node)set)="[^"]*"', r'\1="0x00000001"', xml)
        assert changes == 2
    (directory / "topology.xml").write_text(xml)
    return {"HWLOC_XMLFILE": str(directory / "topology.xml"), "SLURMD_NODENAME": "n1"}


def printed(directory, **hardware):
    arguments = "node", "probe", "--print", "--no-benchmark", "--root", directory
    done = profctl("--socket", directory / "none", *arguments, env=machine(directory, **hardware))
    return json.loads(done.stdout)


def probe(daemon, directory, *arguments, **hardware):
    options = "--root", directory, "--no-benchmark"
    return daemon.ctl("node", "probe", *options, *arguments, env=machine(directory, **hardware))


@pytest.mark.parametrize("restricted", [False, True])
def test_it_describes_the_whole_machine_and_omits_what_is_unknown(directory, restricted):
    assert printed(directory, restricted=restricted) == {
        "name": "n1",
        "class": "epyc-7763-2x4c-256g",
        "chips": 2,
        "cores": 8,
        "memory_bytes": 250.5 * GIB,
    }


def test_equal_hardware_shares_a_class(directory):
    def classes(*sizes):
        return {printed(directory, model=XEON, gib=gib)["class"] for gib in sizes}

    assert classes(180, 187.4, 188.6, 192) == {"xeon-gold-6148-2.40ghz-2x4c-192g"}
    assert len(classes(94, 125, 187, 251, 376)) == 5


def test_the_clock_is_the_nominal_one(directory):
    cpu = directory / "sys/devices/system/cpu/cpu0"
    put(cpu / "cpufreq", cpuinfo_max_freq=3700000, scaling_cur_freq=1000000)
    put(cpu / "acpi_cppc", nominal_freq=0)
    assert "mhz" not in printed(directory)
    assert printed(directory, model=XEON)["mhz"] == 2400
    put(cpu / "acpi_cppc", nominal_freq=2450)
    assert printed(directory)["mhz"] == 2450
    put(cpu / "cpufreq", base_frequency=2100000)
    assert printed(directory)["mhz"] == 2100


def test_the_link_is_the_fastest_that_is_real_and_up(directory):
    def ethernet(name, speed, driver="ixgbe", state="up"):
        interface = put(directory / "sys/class/net" / name, type=1, speed=speed, operstate=state)
        if driver:
            put(interface / "device", uevent=f"DRIVER={driver}")

    def port(name, rate, state="4: ACTIVE", layer="InfiniBand"):
        path = directory / "sys/class/infiniband" / name / "ports/1"
        put(path, rate=rate, state=state, link_layer=layer)

    ethernet("veth0", 10000, driver=None)
    ethernet("eth0", 10000, driver="virtio_net")
    ethernet("eth1", 40000, state="down")
    ethernet("eth2", -1)
    ethernet("eth3", 4294967295)
    port("mlx5_0", "200 Gb/sec (4X HDR)", state="1: DOWN")
    port("rxe0", "2.5 Gb/sec (1X SDR)", layer="Ethernet")
    assert "net_bytes_per_s" not in printed(directory)
    ethernet("eth4", 1000)
    assert printed(directory)["net_bytes_per_s"] == 1e9 / 8
    port("mlx5_1", "100 Gb/sec (4X EDR)")
    assert printed(directory)["net_bytes_per_s"] == 100e9 / 8


def test_a_class_keeps_its_score_unless_it_really_differs(daemon, directory):
    def score_after(*arguments):
        probe(daemon, directory, *arguments)
        return daemon.call("node.get", name="n1")["cpu_score"]

    assert EPYC in probe(daemon, directory, "--cpu-score", 1000).stdout
    assert score_after("n2", "--cpu-score", 1100) == score_after("--cpu-score", 850) == 1000
    assert score_after() == 1000
    record = json.loads(probe(daemon, directory, "n3", "--print", "--cpu-score", 1100).stdout)
    assert record["cpu_score"] == 1000 and daemon.call("status")["nodes"] == 2
    assert score_after("--cpu-score", 1100, "--force") == 1100
    assert score_after("--cpu-score", 2000) == 2000


def test_a_chosen_class_stays_and_a_generated_one_follows_the_hardware(daemon, directory):
    def class_after(*arguments, **hardware):
        probe(daemon, directory, *arguments, **hardware)
        return daemon.call("node.get", name="n1")["class"]

    daemon.call("observe", task="t", node="n1", duration_s=1)
    assert class_after() == "epyc-7763-2x4c-256g"
    assert class_after(gib=503) == "epyc-7763-2x4c-512g"
    assert class_after("--class", "gpu") == class_after() == "gpu"


def test_a_survey_is_imported(daemon, directory):
    records = [probe(daemon, directory, name, "--print").stdout for name in ("n1", "n2")]
    assert daemon.json("import", "-", input="".join(records).encode())["imported"] == 2
    node = daemon.call("node.get", name="n2")
    assert json.loads(records[1]).items() <= node.items() and node["class_nodes"] == 2


def test_this_machine_is_the_same_under_a_cpu_binding(daemon):
    def bind():
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

    bound = daemon.json("node", "probe", env={}, preexec_fn=bind)
    assert bound.pop("cpu_score") > 0 and bound["name"] == socket.gethostname().split(".")[0]
    assert bound == daemon.json("node", "probe", "--no-benchmark", env={})


def test_registering_needs_a_daemon(directory):
    done = profctl("--socket", directory / "none", "node", "probe", status=4)
    assert "cannot reach" in done.stderr
