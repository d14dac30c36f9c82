"""Power curves that learn, through the socket and profctl."""

import re

import pytest
from pytest import approx


@pytest.fixture
def declared(daemon):
    daemon.call("node.set", name="n[1-2]", cores=10, idle_w=100, peak_w=300, **{"class": "c"})
    return daemon


def watts(daemon, load, node="n1"):
    return daemon.call("power", node=node, load=load)["power_w"]


def read(daemon, load, power_w, node="n1", times=1, **more):
    for _ in range(times):
        result = daemon.call("power.observe", node=node, load=load, power_w=power_w, **more)
    return result["accepted"]


def test_power_can_be_asked_under_a_cap(declared):
    assert "own clock" in declared.ctl("power", "n1", "--mhz", "2GHz", status=1).stderr
    declared.ctl("node", "set", "n1", "--mhz", "3GHz", "--gpu-power", "0.3kW")

    capped = declared.call("power", node="n1", load=1, mhz=2000)["power_w"]
    assert 100 < capped < 0.9 * watts(declared, 1)
    assert declared.call("power", node="n1", load=1, mhz=4000)["power_w"] == approx(300)
    assert declared.call("power.get", node="n1", mhz=2000)["curve_w"][-1] == approx(capped)
    shown = declared.ctl("power", "n1", "--mhz", "2GHz").stdout
    assert " at 2.00 GHz" in shown and "Each busy GPU adds 300 W" in shown


def test_a_class_shares_its_readings_and_keeps_them_through_a_crash(declared):
    assert read(declared, 1, 400, times=3)
    assert not read(declared, 1, 4000)
    before = declared.call("power.get", node="n2")

    assert before["basis"] == "measured" and before["curve_w"][-1] == approx(400, rel=0.01)
    assert (before["readings"]["node"]["accepted"], before["readings"]["node"]["rejected"]) == (
        3,
        1,
    )
    declared.crash_and_restart()
    assert declared.call("power.get", node="n2") == before


def test_a_node_with_no_specification_or_with_gpus_learns_too(daemon):
    daemon.call("node.set", name="gpu", cores=8, gpus=4)
    for node in "new", "gpu":
        assert read(daemon, 0.5, 900, node)
        assert watts(daemon, 0.5, node) == approx(900)
        assert watts(daemon, 0, node) < 900 < watts(daemon, 1, node)


@pytest.mark.parametrize(
    "params, cause",
    [
        (dict(load=0.5, power_w=1), "node"),
        (dict(node="n1", power_w=1), "load"),
        (dict(node="n1", load=0.5), "power_w"),
        (dict(node="n1", load=50, power_w=1), "load"),
        (dict(node="n1", load=0.5, power_w=-1), "power_w"),
        (dict(node="n1", load=0.5, power_w=1, scope="rack"), "scope"),
    ],
)
def test_a_bad_reading_is_refused_by_name(declared, params, cause):
    error = declared.refusal("power.observe", **params)
    assert error["code"] == -32602 and cause in error["message"]


def test_package_power_is_never_mixed_with_the_nodes(declared):
    declared.call("node.set", name="sheet", cores=10)
    declared.call("observe", task="t", node="n1", duration_s=10, cpu_s=100)
    for node in "n1", "sheet":
        assert read(declared, 1, 90, node, scope="package")

    assert declared.call("power", node="n1", load=1) == dict(power_w=300, basis="declared")
    answer = declared.call("query", task="t", node="sheet")
    assert answer["power_w"] == approx(90) and "package_power" in answer["notes"]

    read(declared, 1, 200, "sheet", times=5)
    read(declared, 1, 90, "sheet", times=5, scope="package")
    answer = declared.call("query", task="t", node="sheet")
    assert answer["power_w"] == approx(200, rel=0.01) and "package_power" not in answer["notes"]


@pytest.mark.parametrize("busy_cores", [0.2, 5, 10])
@pytest.mark.parametrize("node_count", [1, 3])
def test_a_runs_energy_teaches_the_curve(declared, busy_cores, node_count):
    power_w = 1.3 * watts(declared, busy_cores / 10)
    run = dict(task="t", node="n1", node_count=node_count, duration_s=100)
    for _ in range(3):
        declared.call(
            "observe",
            cpu_s=100 * busy_cores * node_count,
            energy_j=100 * power_w * node_count,
            **run,
        )

    answer = declared.call("query", task="t", node="n2", node_count=node_count)
    assert answer["power_basis"] == "measured"
    assert answer["energy_j"] == approx(answer["duration_s"] * power_w * node_count, rel=0.02)


def test_phases_with_energy_teach_at_their_own_loads(declared):
    phases = [
        dict(name="wait", duration_s=50, cpu_s=0, energy_j=50 * 70),
        dict(name="work", duration_s=50, cpu_s=500, energy_j=50 * 380),
    ]
    declared.call("observe", task="t", node="n1", phases=phases)
    assert (watts(declared, 0), watts(declared, 1)) == approx((70, 380), rel=0.05)


def test_energy_teaches_once_and_only_with_a_load(declared):
    def readings():
        return declared.call("power.get", node="n1")["readings"].get("node", {}).get("accepted", 0)

    run = dict(task="t", node="n1", duration_s=100)
    declared.call("observe", cpu_s=500, energy_j=0, **run)
    declared.call("observe", cpu_s=500, energy_j=20000, outcome="failed", **run)
    declared.call("observe", id="a", energy_j=20000, **run)
    assert readings() == 0

    declared.call("observe", id="a", cpu_s=500, **run)
    declared.call("observe", id="a", peak_memory_bytes=1, **run)
    declared.call("observe", cpu_s=500, energy_j=21000, ended_at=1_600_000_000, **run)
    assert readings() == 1


def test_readings_outlive_a_spec_sheet_but_not_other_watts_or_hardware(daemon):
    def basis_after(**changes):
        read(daemon, 0.5, 200, "n", times=4)
        daemon.call("node.set", name="n", **changes)
        return daemon.call("power", node="n", load=0.5)["basis"]

    assert basis_after(cores=16, tdp_w=100, cpu_score=5) == "measured"
    assert basis_after(**{"class": "named"}) == "measured"
    assert basis_after(cores=32) == "estimated"
    assert basis_after(idle_w=100, peak_w=300) == "declared"


def test_an_imagined_node_starts_from_the_measured_curve(daemon):
    daemon.call("node.set", name="n", cores=16)
    bigger = dict(like="n", cores=64)
    growth = watts(daemon, 1, bigger) / watts(daemon, 1, "n")
    read(daemon, 1, 250, "n", times=5)

    assert watts(daemon, 1, dict(like="n", cpu_score=9)) == watts(daemon, 1, "n")
    assert watts(daemon, 1, bigger) == approx(growth * watts(daemon, 1, "n"))
    assert watts(daemon, 1, dict(like="n", idle_w=5, peak_w=50)) == 50


def test_profctl_draws_the_curve_and_says_what_it_rests_on(declared):
    text = declared.ctl("power", "n1").stdout
    assert re.search(r"^ *100% +300 W +#{50}$", text, re.MULTILINE), text
    assert "declared watts" in text and "No reading" in text

    read(declared, 0.2, 150)
    read(declared, 0.7, 240)
    read(declared, 0.7, 2400)
    text = declared.ctl("power", "n1").stdout
    assert "2 readings of the whole node at 20.0% to 70.0% load" in text and "+/-" in text
    assert "Rejected as wild: 1 reading" in text

    declared.call("node.set", name="bare")
    assert "No power figure" in declared.ctl("power", "bare", status=3).stdout


def test_a_tasks_own_energy_needs_no_curve_and_no_load(daemon):
    daemon.call("observe", task="t", node="plain", duration_s=100, energy_j=30000)
    shown = daemon.ctl("query", "t", "plain").stdout
    assert re.search(r"power +300 W +from measured watts\nenergy +30.0 kJ +as its own", shown)
