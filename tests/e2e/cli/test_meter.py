"""profctl power meter, on a made-up kernel tree."""

import contextlib
import json
import os
import subprocess

import pytest
from harness import BUILD, PATIENCE_S, wait_until
from kernel_tree import RANGE_UJ, STEP_S, Kernel, add_cpufreq, add_hwmon, add_zone, put

IPMITOOL_REPORT = """
    Instantaneous power reading:                   220 Watts
    Average power reading over sample period:       49 Watts
    Power reading state is:                   activated
"""


@pytest.fixture
def root(directory):
    return put(directory / "ro[o]t")


def half_busy(step):
    return [1, 0]


def meter_arguments(root):
    return "power", "meter", "n1", "--root", root, "--interval", "1ms", "--json"


def measure(daemon, root, *arguments, behave=half_busy, **options):
    with Kernel(root, behave):
        return daemon.ctl(*meter_arguments(root), *arguments, **options)


def figures(output):
    return [(r["load"], r["power_w"], r["scope"]) for r in map(json.loads, output.splitlines())]


def script(directory, body):
    path = put(directory, **{"power tool": f"#!/bin/sh\n{body}"}) / "power tool"
    path.chmod(0o755)
    return f"'{path}'"


@contextlib.contextmanager
def service(daemon, root, *arguments, behave=half_busy):
    """A meter that writes to root/out and root/err, and must exit 0 on SIGTERM."""
    command = [BUILD / "client/profctl", "--socket", daemon.socket, *meter_arguments(root)]
    with Kernel(root, behave) as kernel:
        with open(root / "out", "w") as out, open(root / "err", "w") as err:
            process = subprocess.Popen([*command, *arguments], stdout=out, stderr=err)
        try:
            yield kernel
        finally:
            process.terminate()
            assert process.wait(PATIENCE_S) == 0, (root / "err").read_text()


@pytest.mark.parametrize("below", [".", "device"])
def test_the_acpi_meter_wins_over_other_sensors_and_teaches_the_curve(daemon, root, below):
    add_hwmon(root, 0, "amdgpu", 35)
    add_hwmon(root, 1, "power_meter", 12, power1_is_battery=1)
    add_hwmon(root, 2, "power_meter", 250, below)
    add_zone(root, "intel-rapl:0", "package-0")

    assert figures(measure(daemon, root, "--count", 3).stdout) == [(0.5, 250, "node")] * 3
    answer = daemon.call("power", node="n1", load=0.5)
    assert answer["basis"] == "measured" and answer["power_w"] == pytest.approx(250, rel=0.05)


def test_rapl_sums_packages_and_dram_once_across_wraps(daemon, root):
    watts = {
        add_zone(root, "intel-rapl:0", "package-0"): 100,
        add_zone(root, "intel-rapl:0:0", "core"): 70,
        add_zone(root, "intel-rapl:0:1", "dram"): 10,
        add_zone(root, "intel-rapl:1", "package-1"): 80,
        add_zone(root, "intel-rapl:1:0", "dram"): 5,
        add_zone(root, "intel-rapl:2", "psys"): 400,
        add_zone(root, "intel-rapl-mmio:0", "package-0"): 100,
    }

    def behave(step):
        for zone, power_w in watts.items():
            put(zone, energy_uj=(step - 4) * STEP_S * power_w * 10**6 % RANGE_UJ)
        return [1, 1]

    add_hwmon(root, 0, "power_meter", 4294967.295)
    done = measure(daemon, root, "--once", behave=behave)
    assert figures(done.stdout) == [(1, 195, "package")] and "trying RAPL" in done.stderr
    assert list(daemon.call("power.get", node="n1")["readings"]) == ["package"]


def test_a_core_is_busy_if_any_of_its_threads_is(daemon, root):
    for cpu in range(8):
        topology = root / f"sys/devices/system/cpu/cpu{cpu}/topology"
        put(topology, thread_siblings_list=f"{cpu % 4},{cpu % 4 + 4}")
    sensor = add_hwmon(root, 0, "pmbus", 250) / "power1_average"
    shares = [1, 1, 0, 0, 1, 0, 1, 0]

    done = measure(daemon, root, "--once", "--sensor", sensor, behave=lambda _: shares)
    assert figures(done.stdout) == [(0.75, 250, "node")]


# With acpi-cpufreq on AMD, the boost clock is above every setting.
P_STATES = {"scaling_available_frequencies": "2250000 2000000 1500000 "}


@pytest.mark.parametrize(
    "cpus, mhz",
    [
        ([{}, {}], None),
        ([{"scaling_max_freq": 2000000}] * 2, 2000),
        ([{"scaling_max_freq": 2000000}, {"scaling_max_freq": 1000000}], 1500),
        ([{"scaling_setspeed": 1800000}, {}], 1800),
        ([{"scaling_setspeed": 1800000}, {}, {}], None),
        ([{"scaling_max_freq": 2250000, "scaling_setspeed": 2250000, **P_STATES}] * 2, None),
        ([{"scaling_max_freq": 2250000, "scaling_setspeed": 2000000, **P_STATES}] * 2, 2000),
    ],
)
def test_a_reading_has_the_cap_that_is_in_force(daemon, root, cpus, mhz):
    add_hwmon(root, 0, "power_meter", 250)
    for cpu, files in enumerate(cpus):
        add_cpufreq(root, cpu, **files)

    assert json.loads(measure(daemon, root, "--once").stdout).get("mhz") == mhz
    assert daemon.call("events")["events"][-1]["body"].get("mhz") == mhz


def test_a_reading_does_not_span_a_change_of_the_cap(daemon, root):
    def behave(step):
        add_cpufreq(root, 0, scaling_max_freq=3000000 if step < 5 else 1500000)
        add_hwmon(root, 0, "power_meter", 300 if step < 5 else 200)
        return [1]

    behave(0)
    reading = json.loads(measure(daemon, root, "--once", behave=behave).stdout)
    assert (reading["mhz"], reading["power_w"]) == (1500, 200)


def test_a_reading_waits_until_the_load_is_steady_and_the_average_has_caught_up(daemon, root):
    def behave(step):
        add_hwmon(root, 0, "power_meter", 300 if step >= 35 else 200, power1_average_interval=60000)
        return [step % 2 if step < 30 else 1]

    behave(0)
    done = measure(daemon, root, "--once", behave=behave)
    assert figures(done.stdout) == [(1, 300, "node")] and "hold steady" in done.stderr


def test_a_command_gets_its_arguments_as_text(daemon, root):
    tool = script(root, f'test "$1" = "a; b" && cat <<END\n{IPMITOOL_REPORT}END')
    done = measure(daemon, root, "--once", "--command", f"{tool} 'a; b'")
    assert figures(done.stdout) == [(0.5, 220, "node")]


@pytest.mark.parametrize(
    "body, complaint",
    [
        ("echo 250; echo no BMC >&2; exit 3", "failed with status 3: no BMC"),
        (r"printf '%%s\033[2J'", r'printed "%s\x1b[2J"'),
        ("echo 0", "no node draws"),
        ("kill -9 $$", "was killed"),
    ],
)
def test_a_command_that_gives_no_watts_is_quoted_and_nothing_is_sent(daemon, root, body, complaint):
    assert complaint in measure(daemon, root, "--command", script(root, body), status=1).stderr
    assert daemon.call("status")["nodes"] == 0


def test_a_hung_command_is_given_up_or_ended_by_sigterm(daemon, root):
    tool = script(root, f"touch '{root}/started'; sleep 1000")
    with service(daemon, root, "--command", tool, "--command-timeout", "60s"):
        wait_until((root / "started").exists)
    done = measure(daemon, root, "--command", tool, "--command-timeout", "10ms", status=1)
    assert "did not end within" in done.stderr


def test_it_says_why_it_has_no_sensor(daemon, root):
    add_hwmon(root, 0, "amdgpu", 35)
    assert "no power sensor" in measure(daemon, root, status=1).stderr
    assert "no RAPL package" in measure(daemon, root, "--source", "rapl", status=1).stderr
    assert "cannot be run" in measure(daemon, root, "--command", root / "none", status=1).stderr

    add_zone(root, "intel-rapl:0", "package-0")
    assert "stand still" in measure(daemon, root, "--once", status=1).stderr

    add_hwmon(root, 1, "power_meter", 100)
    add_hwmon(root, 2, "power_meter", 100)
    assert "with --sensor" in measure(daemon, root, "--source", "hwmon", status=1).stderr


def test_it_says_that_rapl_needs_root(daemon, root):
    (add_zone(root, "intel-rapl:0", "package-0") / "energy_uj").chmod(0)
    powerless = ["setpriv", "--bounding-set=-all"] if os.geteuid() == 0 else []
    command = [BUILD / "client/profctl", "--socket", daemon.socket, *meter_arguments(root)]
    done = subprocess.run([*powerless, *command], capture_output=True, text=True)
    assert done.returncode == 1 and "for root only" in done.stderr


@pytest.mark.parametrize(
    "arguments",
    [
        ["--source", "gpu"],
        ["--source", "rapl", "--command", "true"],
        ["--command", "echo 1 | cat"],
        ["--command", "echo $(echo 1)"],
        ["--command", ""],
        ["--count", "0"],
        ["--interval", "0"],
    ],
)
def test_bad_options_are_usage_errors(daemon, root, arguments):
    assert arguments[0][2:] in measure(daemon, root, *arguments, status=2).stderr


def test_a_steady_node_sends_little(daemon, root):
    add_hwmon(root, 0, "power_meter", 250)
    hour, then = 3600 // STEP_S, [1, 1]
    with service(daemon, root, behave=lambda step: half_busy(step) if step < hour else then):
        wait_until(lambda: '"load":1' in (root / "out").read_text())
    assert [load for load, *_ in figures((root / "out").read_text())][:4] == [0.5, 0.5, 0.5, 1]


def test_it_outlasts_the_daemon_and_the_sensor_and_says_so_once(daemon, root):
    sensor_works = True

    def behave(step):
        add_hwmon(root, 0, "power_meter", 250 if sensor_works else 0)
        return [1]

    def let_time_pass():
        later = kernel.steps + 30
        wait_until(lambda: kernel.steps > later)

    behave(0)
    daemon.stop()
    with service(daemon, root, behave=behave) as kernel:
        let_time_pass()
        sensor_works = False
        let_time_pass()
        daemon.start()
        sensor_works = True
        wait_until((root / "out").read_text)
        daemon.kill()
        sent = (root / "out").read_text()
        daemon.start()
        wait_until(lambda: (root / "out").read_text() != sent)

    first, second, *_ = (root / "err").read_text().splitlines()
    assert "cannot reach" in first and "no node draws" in second


def test_a_node_may_be_named_meter(daemon):
    daemon.call("node.set", name="meter", idle_w=100, peak_w=200)
    assert "100 W" in daemon.ctl("power", "--load", "0", "--", "meter").stdout
