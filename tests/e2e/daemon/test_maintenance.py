"""Rebuilding, snapshots, forgetting a run, erasing a user, and metrics."""

import re
import shutil
import subprocess

import pytest
from harness import ROOT, predicted, request
from operating import MANY, answers, history, like_runs, results


def test_a_rebuild_learns_from_the_log_alone(site, rng):
    results(site, history(rng, 200))
    site.call("observe", task="t", duration_s=12345)
    before = answers(site)
    assert site.json("rebuild")["runs"] == site.call("status")["runs"]
    assert answers(site) == before

    site.forge_store("UPDATE events SET body = replace(body, ':12345,', ':7,')")
    site.ctl("rebuild")
    assert site.call("query", task="t")["duration_s"] == predicted(7)


def test_a_rebuild_that_fails_keeps_the_model(site, rng):
    results(site, history(rng, 20))
    before = answers(site)
    site.alter_store("UPDATE events SET body = '{' WHERE position = 9")
    assert "event 9" in site.ctl("rebuild", status=1).stderr
    assert answers(site) == before


def test_a_saved_model_answers_and_goes_on_learning_as_a_replayed_one(site, rng):
    for round in range(8):
        results(site, history(rng, 70, f"{round // 2}-"))
        learned_since = answers(site)
        site.call("rebuild")
        assert answers(site) == learned_since
        site.restart()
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
    site.forge_store("UPDATE events SET body = replace(body, ':12345,', ':7,')")
    site.start()
    assert site.call("query", task="t")["duration_s"] == predicted(7)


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
    site.crash_and_restart()
    assert site.call("observe", task="t", id="typo", duration_s=1100)["duplicate"]
    assert figures() == before
    assert "no run with the id" in site.ctl("forget", "t", "--id", "typo", status=1).stderr


@pytest.mark.parametrize("retired", [False, True])
def test_an_erased_name_is_in_no_file(site, rng, retired):
    results(site, history(rng, 200))
    results(site, like_runs(task="x", as_user="cordelia"))
    site.call("observe", task="t0", duration_s=1, user="cordelia")
    if retired:
        site.retire_all()
        assert site.has_retired()
    site.restart()
    site.call("observe", task="y", duration_s=1, as_user="cordelia")
    site.call("observe", task="t0", duration_s=1, user="cordelia")
    runs = site.call("status")["runs"]
    assert site.holds("cordelia")

    site.ctl("user", "erase", "cordelia")
    assert not site.holds("cordelia")
    assert site.call("status")["runs"] == runs - MANY - 1
    assert site.call("query", task="new", user="cordelia")["basis"] == "none"
    after = answers(site)
    site.crash_and_restart()
    assert answers(site) == after
    site.restart()
    assert not site.holds("cordelia")


def test_erasing_takes_the_users_folders_and_accounts_from_shared_tasks(site):
    def observe(id, user, account, work_dir):
        fields = {"user": user, "account": account, "work_dir": work_dir}
        site.call("observe", task="t", id=id, duration_s=1, **fields)

    observe("1", "cordelia", "grant-77", "/scratch/kelp")
    observe("2", "bob", "physics", "/home/cordelia/shared")
    observe("3", "bob", "physics", "/home/cordelias-friend")
    site.restart()
    site.ctl("user", "erase", "cordelia")

    assert not site.holds("grant-77") and not site.holds("kelp") and not site.holds("/shared")
    left = [(e["body"].get("account"), e["body"].get("work_dir")) for e in site.events()]
    assert left == [(None, None), ("physics", None), ("physics", "/home/cordelias-friend")]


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
    assert [(e["seq"], e["kind"]) for e in site.events()] == [(1, "void"), (2, "observe")]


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

    manual = (ROOT / "docs/man/profd.8.scd").read_text()
    for name in re.findall(r"^# TYPE profd_(\w+)", site.ctl("metrics").stdout, re.MULTILINE):
        assert f"*{name}*" in manual


@pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is not installed")
def test_promtool_accepts_the_metrics(site, rng):
    results(site, history(rng, 50))
    text = site.ctl("metrics").stdout.encode()
    done = subprocess.run(["promtool", "check", "metrics"], input=text, capture_output=True)
    assert done.returncode == 0 and b"# TYPE" in text, done.stderr
