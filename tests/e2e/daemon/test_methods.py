"""Each method's parameters and results."""

import json
import math

import pytest
from harness import DATA, predicted
from pytest import approx

VECTORS = [
    json.loads(line)
    for line in (DATA / "vectors" / "classic-conversion.jsonl").read_text().splitlines()
]
INVALID_VECTORS = ("zero_", "negative_", "nan_", "usage_given_as_percent", "int_saturation")


def test_no_history_is_a_result_and_an_unknown_node_is_an_error(daemon):
    answer = daemon.call("query", task="new")
    assert (answer["basis"], answer["runs"], answer["phases"]) == ("none", 0, [])
    for key in "duration_s", "duration_bound_s", "memory_bytes", "load", "power_w", "energy_j":
        assert answer[key] is None
    assert daemon.refusal("query", task="new", node="nowhere")["code"] == -32001


def test_power_is_per_node_and_energy_for_the_whole_job(daemon):
    daemon.call("node.set", name="a", cores=4, idle_w=100, peak_w=300)
    daemon.call(
        "observe", task="t", node="a", duration_s=10, cpu_s=80, threads=8, cores=8, node_count=2
    )
    answer = daemon.call("query", task="t", node="a", cores=8.0, node_count=2, size=None)
    assert (answer["basis"], answer["power_basis"]) == ("measured", "declared")
    assert (answer["busy_cores"], answer["load"], answer["power_w"]) == approx((8, 1, 300))
    seconds = answer["duration_s"]
    assert seconds == predicted(10)
    assert (answer["energy_j"], answer["added_energy_j"]) == approx((600 * seconds, 400 * seconds))
    assert [phase["name"] for phase in answer["phases"]] == ["run"]
    assert "phases" not in daemon.call("query", task="t", phases=False)


def test_a_question_about_an_imagined_node_stores_nothing(daemon):
    daemon.call("node.set", name="a", cores=8, mhz=2000)
    daemon.call("observe", task="t", node="a", duration_s=100, cpu_s=100)
    before = daemon.call("status")
    answer = daemon.call("query", task="t", node={"like": "a", "mhz": 4000})
    assert (answer["basis"], answer["power_basis"]) == ("converted", "estimated")
    assert 45 < answer["duration_s"] < 70
    assert daemon.call("status") == before


@pytest.mark.parametrize(
    "change, named",
    [
        ({"duration_s": "10"}, "duration_s"),
        ({"duration_s": -1}, "duration_s"),
        ({"duration_s": 1e300}, "duration_s"),
        ({"duration_s": None}, "duration_s"),
        ({"cores": 2.5}, "cores"),
        ({"cores": 10**30}, "cores"),
        ({"size": True}, "size"),
        ({"task": ""}, "task"),
        ({"task": "x" * 256}, "task"),
        ({"outcome": "fine"}, "outcome"),
        ({"confidence": 1}, "confidence"),
        ({"durration_s": 1}, "durration_s"),
        ({"phases": [{"name": "a", "duration_s": 1}, {"name": "b"}]}, "phases[1]: duration_s"),
        ({"phases": [{"name": str(n), "duration_s": 1} for n in range(257)]}, "phases"),
    ],
)
def test_a_bad_run_names_the_field_and_changes_nothing(daemon, change, named):
    error = daemon.refusal("observe", **{"task": "t", "node": "n", "duration_s": 1, **change})
    assert error["code"] in (-32602, -32003) and named in error["message"]
    assert daemon.call("status")["events"] == daemon.call("status")["nodes"] == 0


def test_names_stay_text(daemon):
    name = "'); DROP TABLE events; --\n\"\\\x1b[2J %s \U0001f600"
    daemon.call("observe", task=name, node=name, user=name, id=name, duration_s=1)
    daemon.crash_and_restart()
    assert daemon.call("query", task=name, node=name)["task"] == name
    assert daemon.call("node.remove", name=name) == {"count": 1}


def test_task_get_shows_the_padded_average_and_the_fit(daemon):
    for size, seconds, sent in (1, 100, 100), (2, 110, 120), (3, 90, 0), (4, 105, 0):
        daemon.call("observe", task="t", node="a", size=size, duration_s=seconds, sent_bytes=sent)
    (phase,) = daemon.call("task.get", task="t")["phases"]
    assert (phase["name"], phase["class"], phase["runs"]) == ("run", "a", 4)
    duration = phase["duration_s"]
    assert (duration["average"], duration["padded"]) == approx((101.2875, 115.3027), abs=1e-4)
    assert duration["slope"] == approx(-0.5, abs=0.05)
    assert phase["sent_bytes"]["deviation"] == approx(5)
    assert "cpu_s" not in phase


def test_nodes_keep_the_fields_that_are_left_out(daemon):
    assert daemon.call("node.set", name="n[01-03]", cores=8, **{"class": "thin"})["count"] == 3
    daemon.call("node.set", name="n02", mhz=2400, partitions=["a", "b"])
    node = daemon.call("node.get", name="n02")
    assert (node["cores"], node["mhz"], node["partitions"]) == (8, 2400, ["a", "b"])
    assert daemon.call("node.get", name="n01")["mhz"] == 2400

    assert daemon.refusal("node.remove", name="n[03-04]")["code"] == -32001
    assert daemon.call("node.remove", name="n[02-03]")["count"] == 2
    assert [node["name"] for node in daemon.call("node.list")["nodes"]] == ["n01"]


def test_idle_watts_must_fit_the_stored_peak(daemon):
    daemon.call("node.set", name="a", idle_w=100, peak_w=300)
    assert "idle_w" in daemon.refusal("node.set", name="a", idle_w=400)["message"]
    assert daemon.call("power", node="a", load=0) == {"power_w": 100, "basis": "declared"}


def test_lists_are_paged(daemon):
    for task in "cab":
        daemon.call("observe", task=task, duration_s=1)
    first = daemon.call("task.list", limit=2)
    last = daemon.call("task.list", after=first["next"])
    assert [task["task"] for task in first["tasks"] + last["tasks"]] == ["a", "b", "c"]
    assert last["next"] is None


def test_a_predictions_phases_can_be_converted(daemon):
    daemon.call("node.set", name="a", cores=4, cpu_score=100)
    daemon.call("node.set", name="b", cores=4, cpu_score=50, idle_w=50, peak_w=150)
    daemon.call("observe", task="t", node="a", duration_s=100, cpu_s=400, threads=4)
    phases = daemon.call("query", task="t", node="a")["phases"]
    moved = daemon.call("convert", phases=phases, to="b", **{"from": "a"})
    assert 150 < moved["duration_s"] < 210
    assert moved["energy_j"] == approx(150 * moved["duration_s"])


def test_the_classic_conversion_equals_its_vectors(daemon):
    valid = 0
    for vector in VECTORS:
        ref, target, out = vector["ref"], vector["target"], vector["out"]
        phase = {
            "duration_s": ref["duration"],
            "load": ref["cpu_usage"],
            "threads": ref["threads"],
            "sent_bytes": ref["upload"],
            "received_bytes": ref["download"],
        }
        to = {"mhz": target["freq"], "cores": target["cores"]}
        reply = daemon.reply(
            "convert",
            {
                "model": "classic",
                "phases": [phase],
                "from": {"mhz": ref["freq"], "cores": ref["cores"]},
                "to": {**to, "net_bytes_per_s": target["bandwidth"]},
            },
        )
        if vector["name"].startswith(INVALID_VECTORS):
            assert reply["error"]["code"] == -32602, vector["name"]
            continue
        (result,) = reply["result"]["phases"]
        assert math.isfinite(result["load"])
        assert (result["duration_s"], result["load"]) == (out["Duration"], out["PM_CPU_Usage"])
        valid += 1
    assert valid == 48


def test_nodes_that_get_a_class_bring_all_their_runs(daemon):
    for number in range(1, 5):
        daemon.call("observe", task="t", node=f"n{number}", duration_s=100 * number)
    daemon.call("node.set", name="n[1-4]", **{"class": "thin"})
    (phase,) = daemon.call("task.get", task="t")["phases"]
    assert (phase["class"], phase["runs"]) == ("thin", 4)
    assert phase["duration_s"]["average"] == approx(249.625)


def test_a_job_on_several_nodes_converts_node_by_node(daemon):
    small = {"cores": 8, "idle_w": 100, "peak_w": 300}
    phases = [{"duration_s": 100, "cpu_s": 3200, "threads": 32}]
    same = daemon.call("convert", phases=phases, node_count=4, to=small, **{"from": small})
    assert (same["duration_s"], same["load"], same["energy_j"]) == approx((100, 1, 120000))
    wide = daemon.call("convert", phases=phases, node_count=4, to={"cores": 64}, **{"from": small})
    assert (wide["duration_s"], wide["phases"][0]["threads"]) == approx((100, 32))


def test_a_strong_scaling_study_is_answered_at_each_width(daemon):
    daemon.call("node.set", name="n01", cores=64)
    daemon.ctl("import", DATA / "cases/strong-scaling.csv")

    def ask(task, cores):
        width = {"cores": cores, "node_count": -(-cores // 64)}
        return daemon.call("query", task=task, node="n01", size=1000, **width)

    assert ask("amdahl", 512)["memory_bytes"] == pytest.approx(25e9, 0.01)
    assert 1262 <= ask("cfd2", 64)["duration_bound_s"] <= 1.15 * 1237
    assert ask("cfd2", 512)["duration_s"] > 2 * ask("cfd2", 128)["duration_s"]
