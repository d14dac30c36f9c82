"""Rebuilding, snapshots, forgetting a run, erasing a user, retention and metrics."""

import re
import shutil
import subprocess

import pytest
from harness import ROOT, request, wait_until
from operating import RETIRE_ALL, answers, history, results


def test_a_rebuild_learns_from_the_log_alone(site, rng):
    results(site, history(rng, 200))
    site.call("observe", task="t", duration_s=12345)
    before = answers(site)
    assert site.json("rebuild")["runs"] == site.call("status")["runs"]
    assert answers(site) == before

    site.alter_store("UPDATE events SET body = replace(body, ':12345,', ':7,')")
    site.ctl("rebuild")
    assert site.call("query", task="t")["duration_s"] == pytest.approx(7)


def test_a_rebuild_that_fails_keeps_the_model(site, rng):
    results(site, history(rng, 20))
    before = answers(site)
    site.alter_store("UPDATE events SET body = '{' WHERE position = 9")
    assert "event 9" in site.ctl("rebuild", status=1).stderr
    assert answers(site) == before


@pytest.mark.parametrize("saved_as", ["snapshot", "checkpoint"])
def test_a_saved_model_answers_and_goes_on_learning_as_a_replayed_one(site, rng, saved_as):
    for round in range(8):
        results(site, history(rng, 70, f"{round // 2}-"))
        learned_since = answers(site)
        site.call("rebuild")
        assert answers(site) == learned_since
        if saved_as == "snapshot":
            site.restart()
        else:
            site.retire_all()
            site.crash_and_restart()
        assert answers(site) == learned_since


def test_a_run_far_above_the_others_still_raises_a_saved_bound(site):
    for seconds in [100, 101, 99, 100, 102, 98, 5000, 100, 101, 99]:
        site.call("observe", task="t", duration_s=seconds)
    before = site.call("query", task="t", confidence=0.99)
    site.restart()
    assert site.call("query", task="t", confidence=0.99) == before


def test_a_start_from_a_snapshot_does_not_write_it_again(site, rng):
    results(site, history(rng, 50))
    site.restart()
    written = (site.state / "snapshot").stat()
    site.restart()
    assert (site.state / "snapshot").stat().st_mtime_ns == written.st_mtime_ns


@pytest.mark.parametrize("damage", ["flipped", "cut", "empty"])
def test_a_damaged_snapshot_is_rebuilt(site, rng, damage):
    results(site, history(rng, 100))
    before = answers(site)
    site.stop()
    snapshot = site.state / "snapshot"
    content = bytearray(snapshot.read_bytes())
    content[len(content) // 2] ^= 1
    snapshot.write_bytes({"flipped": content, "cut": content[:999], "empty": b""}[damage])
    site.start()
    assert answers(site) == before
    assert damage == "empty" or "the snapshot is damaged" in site.log.read_text()


def test_a_snapshot_of_another_log_is_not_used(site):
    site.call("observe", task="t", duration_s=12345)
    site.stop()
    site.alter_store("UPDATE events SET body = replace(body, ':12345,', ':7,')")
    site.start()
    assert site.call("query", task="t")["duration_s"] == pytest.approx(7)


def test_a_forgotten_run_leaves_the_answer_and_stays_out(site):
    def figures():
        answer = site.call("query", task="t")
        return answer["runs"], answer["duration_s"], site.call("task.get", task="t")["phases"]

    for number, seconds in enumerate([10, 12, 11]):
        site.call("observe", task="t", id=str(number), duration_s=seconds)
    before = figures()
    site.call("observe", task="t", id="typo", duration_s=1100)
    assert figures() != before

    assert "Forgot the run typo of t" in site.ctl("forget", "t", "--id", "typo").stdout
    assert figures() == before
    site.retire_all()
    site.crash_and_restart()
    assert site.call("observe", task="t", id="typo", duration_s=1100)["duplicate"]
    assert figures() == before
    assert "no run with the id" in site.ctl("forget", "t", "--id", "typo", status=1).stderr


@pytest.mark.parametrize("checkpoint", [False, True])
def test_an_erased_name_is_in_no_file(site, rng, checkpoint):
    results(site, history(rng, 200))
    results(site, [request("observe", {"task": "x", "duration_s": 1, "as_user": "cordelia"})] * 3)
    site.call("observe", task="t0", duration_s=1, user="cordelia")
    if checkpoint:
        site.retire_all()
    site.restart()
    site.call("observe", task="y", duration_s=1, as_user="cordelia")
    site.call("observe", task="t0", duration_s=1, user="cordelia")
    runs = site.call("status")["runs"]
    assert site.holds("cordelia")

    site.ctl("user", "erase", "cordelia")
    assert not site.holds("cordelia")
    assert site.call("status")["runs"] == runs - 4
    assert site.call("query", task="new", user="cordelia")["basis"] == "none"
    after = answers(site)
    site.crash_and_restart()
    assert answers(site) == after
    site.restart()
    assert not site.holds("cordelia")


def test_erasing_spares_names_that_only_begin_alike(site):
    for task in "ann/t", "anna/t", "ann", "x/ann/t":
        site.call("observe", task=task, duration_s=1)
    assert "slash" in site.ctl("user", "erase", "x/ann", status=1).stderr
    assert site.json("user", "erase", "ann") == {"user": "ann", "events": 1}
    left = [task["task"] for task in site.call("task.list")["tasks"]]
    assert left == ["ann", "anna/t", "x/ann/t"]


def test_numbers_of_erased_events_are_not_used_again(site):
    site.call("observe", task="ann/t", duration_s=1)
    site.call("user.erase", user="ann")
    site.crash_and_restart()
    site.call("observe", task="t", duration_s=1)
    assert [event["seq"] for event in site.call("events")["events"]] == [2]


def test_retention_shrinks_the_store_and_changes_no_answer(site, rng):
    writes = history(rng, 2000)
    results(site, writes)
    site.restart()
    before, size = answers(site), site.store.stat().st_size

    site.retire_all()
    assert sum(map(len, site.files().values())) - len(site.files()["snapshot"]) < size / 2
    assert answers(site) == before
    site.crash_and_restart()
    assert answers(site) == before

    runs = [write for write in writes if write["params"].get("task", "gone") != "gone"]
    assert all(result["duplicate"] for result in results(site, runs))
    assert answers(site) == before


def test_retention_keeps_what_is_young_and_comes_round_by_itself(site):
    event = {"origin": "o", "trusted": True, "kind": "observe", "seq": 1, "at": 1e9}
    site.call("events.apply", **event, body={"task": "t", "id": "1", "duration_s": 1})
    site.call("observe", task="t", id="young", duration_s=2)
    site.configure("[store]\nretention_days = 30\n")
    assert [event["kind"] for event in site.call("events")["events"]] == ["checkpoint", "observe"]

    site.configure(RETIRE_ALL)
    site.call("observe", task="t", duration_s=3)
    wait_until(lambda: site.kinds() == {"checkpoint"})
    assert site.call("status")["runs"] == 3


def test_events_come_in_pages(site):
    results(site, [request("observe", {"task": "t", "duration_s": n + 1}) for n in range(3)])
    first = site.call("events", limit=2)
    rest = site.call("events", after=first["next"])
    assert [event["body"]["duration_s"] for event in first["events"] + rest["events"]] == [1, 2, 3]
    assert rest["next"] is None and rest["edition"] == first["edition"]
    site.call("user.erase", user="bob")
    assert site.call("events")["edition"] != first["edition"]


def samples(site):
    lines = site.ctl("metrics").stdout.splitlines()
    return {line.split()[0]: float(line.split()[1]) for line in lines if line[0] != "#"}


def test_metrics_count_what_happened(site):
    for seconds in 1, 1, 1, 50:
        site.call("observe", task="t", duration_s=seconds, issued_bound_s=2, confidence=0.9)
    site.refusal("observe", task="t")
    site.refusal("nonsense")
    expected = {
        'profd_requests_total{method="observe",outcome="served"}': 4,
        'profd_requests_total{method="observe",outcome="refused"}': 1,
        'profd_requests_total{method="unknown",outcome="refused"}': 1,
        'profd_write_duration_seconds_bucket{le="+Inf"}': 4,
        'profd_bounds_judged_total{quantity="time"}': 4,
        'profd_bounds_promised_total{quantity="time"}': 3.6,
        'profd_bounds_held_total{quantity="time"}': 3,
        "profd_store_bytes": sum(len(site.files()[f"events.db{end}"]) for end in ("", "-wal")),
        "profd_store_events": 4,
        "profd_live_jobs": 0,
    }
    assert expected.items() <= samples(site).items()

    manual = (ROOT / "docs/guides/operate.md").read_text()
    for name in re.findall(r"^# TYPE profd_(\w+)", site.ctl("metrics").stdout, re.MULTILINE):
        assert f"`{name}`" in manual


@pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is not installed")
def test_promtool_accepts_the_metrics(site, rng):
    results(site, history(rng, 50))
    text = site.ctl("metrics").stdout.encode()
    done = subprocess.run(["promtool", "check", "metrics"], input=text, capture_output=True)
    assert done.returncode == 0 and b"# TYPE" in text, done.stderr
