"""Several records of one run: the scheduler's, a wrapper's, and corrections."""

import itertools
import json
import time

import pytest
from accounting import NOON, job, sacct, step
from harness import DATA, predicted, profctl, request
from operating import answers, history, results, varied_run
from replicas import apply, exchange, own_events, report
from wrapping import Wrapper

MIB = 2**20
YEAR_S = 365 * 86400


def listed(number=1, seconds=100, **fields):
    record = {"id": f"slurm:c:{number}", "duration_s": seconds, "outcome": "ok"}
    return {**record, "ended_at": NOON + 1000 * number, "recorded_by": "scheduler", **fields}


def wrapped(number=1, seconds=99.5, part="", **fields):
    ended_at = NOON + 1000 * number - 100 + seconds
    record = listed(number, seconds, ended_at=ended_at, recorded_by="wrapper")
    return {**record, "id": record["id"] + part, **fields}


def observe(daemon, task, records):
    return [daemon.call("observe", **{**record, "task": task}) for record in records]


def state(daemon, task, **question):
    """What a task's answers rest on."""
    summary = daemon.call("task.get", task=task)
    prediction = daemon.call("query", task=task, **question)
    tasks = {row["task"]: row for row in daemon.call("task.slack")["tasks"]}
    return {
        "runs": summary["runs"],
        "seconds": summary["last_duration_s"],
        "bytes": summary["last_peak_memory_bytes"],
        "phases": [phase["name"] for phase in summary["phases"]],
        "measures": sorted({key for phase in summary["phases"] for key in phase}),
        "point": prediction["duration_s"],
        "limits": (prediction["limit_s"], prediction["limit_bytes"]),
        "timeouts": tasks[task]["timeouts"],
        "memory_kills": tasks[task]["memory_kills"],
        "latest": tasks[task].get("latest"),
    }


def in_every_order(daemon, *records):
    """The one state that the records give, whichever comes first and however often."""
    states = []
    for number, order in enumerate(itertools.permutations(records)):
        observe(daemon, f"t{number}", order)
        events = daemon.call("status")["events"]
        states.append(state(daemon, f"t{number}"))

        assert all(reply["duplicate"] for reply in observe(daemon, f"t{number}", order))
        assert daemon.call("status")["events"] <= events + sum("/" in r["id"] for r in records)
        assert state(daemon, f"t{number}") == states[-1]
    daemon.crash_and_restart()
    assert [state(daemon, f"t{number}") for number in range(len(states))] == states
    assert states == states[:1] * len(states)
    return states[0]


def test_the_scheduler_decides_the_outcome_duration_and_limits(daemon):
    phases = [{"name": "solve", "duration_s": 99}]
    measured = wrapped(outcome="cancelled", size=7, threads=4, phases=phases, requested_s=5)
    run = in_every_order(daemon, measured, listed(outcome="timeout", requested_s=100))
    assert (run["runs"], run["seconds"], run["timeouts"]) == (1, 100, 1)
    assert (run["latest"]["requested_s"], run["latest"]["size"]) == (100, 7)


def test_a_wrapper_of_the_whole_job_adds_what_only_it_measured(daemon):
    phases = [{"name": "solve", "duration_s": 99}]
    measured = wrapped(peak_memory_bytes=500 * MIB, mpi_s=20, phases=phases)
    run = in_every_order(daemon, measured, listed(peak_memory_bytes=300 * MIB))
    assert (run["seconds"], run["bytes"], run["phases"]) == (100, 500 * MIB, ["solve"])
    assert "mpi_s" in run["measures"]


@pytest.mark.parametrize("recorded_by", ["wrapper", None])
@pytest.mark.parametrize("peak", [312 * MIB, None])
def test_a_wrapped_step_never_stands_for_the_job(daemon, recorded_by, peak):
    phases = [{"name": "unpack", "duration_s": 1}]
    first_step = wrapped(seconds=1, peak_memory_bytes=29 * MIB, size=7, threads=1, phases=phases)
    first_step["recorded_by"] = recorded_by
    run = in_every_order(daemon, first_step, listed(peak_memory_bytes=peak))
    assert (run["runs"], run["seconds"], run["bytes"], run["phases"]) == (1, 100, peak, ["run"])
    assert run["latest"]["size"] is None and "threads" not in run["measures"]


def test_the_steps_of_a_loop_become_one_run_with_their_highest_peak(daemon):
    steps = [
        wrapped(seconds=1, part=part, peak_memory_bytes=mib * MIB)
        for part, mib in [("", 10), ("/a", 900), ("/b", 30)]
    ]
    run = in_every_order(daemon, *steps, listed(peak_memory_bytes=312 * MIB))
    assert (run["runs"], run["seconds"], run["bytes"]) == (1, 100, 900 * MIB)


@pytest.mark.parametrize("part", ["", "/a"])
def test_a_fuller_listing_overrules_what_a_wrapper_filled_in(daemon, part):
    measured = wrapped(part=part, peak_memory_bytes=900 * MIB, cores=64, size=7)
    run = in_every_order(daemon, listed(), measured, listed(peak_memory_bytes=300 * MIB, cores=4))
    assert (run["bytes"], run["latest"]["cores"]) == (900 * MIB, 4)
    assert run["latest"]["size"] == (None if part else 7)


def test_a_wrapper_beside_others_has_not_measured_the_whole_job(daemon):
    run = in_every_order(daemon, listed(), wrapped(size=7, peak_memory_bytes=1), wrapped(part="/a"))
    assert (run["runs"], run["latest"]["size"], run["bytes"]) == (1, None, None)


def test_a_steps_peak_holds_the_limit_up_where_the_scheduler_measured_none(daemon):
    observe(daemon, "t", [listed(number, peak_memory_bytes=MIB) for number in range(1, 9)])
    observe(daemon, "t", [wrapped(9, seconds=1, peak_memory_bytes=9000 * MIB), listed(9)])
    assert state(daemon, "t")["limits"][1] > 9000 * MIB


@pytest.mark.parametrize("edit, left", [("run.forget", 3), ("observe", 4)])
def test_forgetting_or_replacing_one_part_leaves_the_others(daemon, edit, left):
    observe(daemon, "t", [wrapped(seconds=1, part=part) for part in ("", "/a", "/b", "/c")])
    correction = {"duration_s": 5, "replace": True} if edit == "observe" else {}
    daemon.call(edit, task="t", id="slurm:c:1/b", **correction)
    assert state(daemon, "t")["runs"] == left

    assert observe(daemon, "t", [listed()])[0]["duplicate"]
    joined = state(daemon, "t")
    daemon.call("rebuild")
    assert state(daemon, "t") == joined and (joined["runs"], joined["seconds"]) == (left - 2, 100)


def test_steps_of_running_jobs_do_not_move_a_synced_task(daemon):
    observe(daemon, "t", [listed(number) for number in range(1, 9)])
    before = state(daemon, "t")
    steps = [wrapped(9, seconds=1, part=f"/{i}") for i in range(100)] + [wrapped(10, seconds=1)]
    observe(daemon, "t", steps)
    assert state(daemon, "t") == {**before, "runs": 109}

    observe(daemon, "t", [listed(9), listed(10)])
    assert state(daemon, "t")["runs"] == 10 and state(daemon, "t")["point"] == predicted(100)


def test_wrappers_alone_predict_a_command_but_give_its_job_no_limit(daemon):
    observe(daemon, "t", [wrapped(number, seconds=1) for number in range(1, 9)])
    assert state(daemon, "t")["point"] == predicted(1)
    assert state(daemon, "t")["limits"] == (None, None)


def test_profctl_run_in_a_loop_and_sacct_make_one_run(daemon):
    wrapper = Wrapper(daemon)
    wrapper.env.update(SLURM_JOB_ID="1", SLURM_CLUSTER_NAME="c")
    start = int(time.time())
    for _ in range(3):
        wrapper.run("--task", "ann/align", "true")
    wrapper.env["TMPDIR"] = str(daemon.state)
    wrapper.run("--task", "ann/align", "true")
    assert wrapper.runs() == 4

    rows = [job(1, start - 15, 15), step("1.batch", start - 15, 15, MaxRSS="312M", NTasks=1)]
    daemon.ctl("import", "-", input=sacct(rows).encode(), env={"TZ": "UTC"})
    run = state(daemon, "ann/align")
    assert (run["runs"], run["seconds"], run["bytes"]) == (1, 15, 312 * MIB)


def test_a_fuller_listing_of_a_job_corrects_one_without_its_steps(daemon):
    fuller = listed(outcome="oom", peak_memory_bytes=MIB, requested_bytes=4096 * MIB)
    run = in_every_order(daemon, listed(requested_bytes=1024 * MIB), fuller)
    assert (run["runs"], run["memory_kills"], run["bytes"]) == (1, 1, 4096 * MIB)


@pytest.mark.parametrize("order", [1, -1])
def test_a_report_on_files_joins_their_listings_alike(directory, order):
    alone = job(Timelimit="01:00:00", ReqMem="4G")
    paths = [directory / "jobs.txt", directory / "steps.txt"]
    paths[0].write_text(sacct([alone]))
    paths[1].write_text(sacct([alone, step("1.0", State="OUT_OF_MEMORY")]))
    total = json.loads(profctl("report", "--json", *paths[::order]).stdout)["total"]
    assert (total["runs"], total["memory_kills"]) == (1, 1)


def test_a_sync_corrects_what_an_earlier_import_stored(daemon):
    stored = listed(outcome="oom", requested_bytes=5 * MIB, recorded_by=None)
    run = in_every_order(daemon, stored, listed(requested_bytes=180 * MIB))
    assert (run["memory_kills"], run["latest"]["requested_bytes"]) == (0, 180 * MIB)


@pytest.mark.parametrize("order", [(1, 2), (2, 1)])
def test_an_id_that_comes_round_again_is_another_run(daemon, order):
    first, second = (DATA / f"cases/sacct-reused-id-{number}.txt" for number in order)
    assert [daemon.json("import", path)["imported"] for path in (first, second)] == [1, 1]
    for paths in [first], [second], [first, second], [second, first]:
        assert daemon.json("import", *paths)["imported"] == 0
    assert state(daemon, "ann/nightly")["runs"] == 2
    assert state(daemon, "ann/nightly")["seconds"] == 7200


def test_an_id_is_told_from_one_that_has_left_the_ring_or_was_read_in_another_zone(daemon):
    observe(daemon, "t", [listed(number) for number in range(1, 100)])
    elsewhere, later = listed(ended_at=NOON + 1000 - 5.5 * 3600), listed(ended_at=NOON + 9e5)
    assert [reply["duplicate"] for reply in observe(daemon, "t", [elsewhere, later])] == [
        True,
        False,
    ]


def test_the_wrapper_of_a_job_with_a_reused_id_leaves_the_old_job_alone(daemon):
    observe(daemon, "t", [listed(ended_at=NOON - 3 * YEAR_S, peak_memory_bytes=MIB)])
    observe(daemon, "t", [wrapped(peak_memory_bytes=9 * MIB)])
    assert (state(daemon, "t")["runs"], state(daemon, "t")["bytes"]) == (2, MIB)

    observe(daemon, "t", [listed(peak_memory_bytes=2 * MIB)])
    assert (state(daemon, "t")["runs"], state(daemon, "t")["bytes"]) == (2, 9 * MIB)


@pytest.mark.parametrize("forgotten, peak", [("", 9 * MIB), (f"@{NOON + 1000}", MIB)])
def test_a_rebuild_tells_the_parts_of_two_jobs_with_one_id_apart(daemon, forgotten, peak):
    old = listed(ended_at=NOON - 3 * YEAR_S, peak_memory_bytes=MIB)
    observe(daemon, "t", [old, wrapped(peak_memory_bytes=9 * MIB), listed(peak_memory_bytes=1)])
    daemon.call("run.forget", task="t", id="slurm:c:1" + forgotten)
    daemon.call("rebuild")
    assert (state(daemon, "t")["runs"], state(daemon, "t")["bytes"]) == (1, peak)


def test_a_corrected_job_does_not_swallow_the_wrapper_of_a_later_one_with_its_id(daemon):
    correction = {"id": "slurm:c:1", "duration_s": 7, "replace": True}
    observe(daemon, "t", [listed(ended_at=NOON - 3 * YEAR_S), correction, wrapped()])
    daemon.call("rebuild")
    assert state(daemon, "t")["runs"] == 2


def test_two_jobs_with_one_id_stay_two_in_a_batch_and_after_one_is_forgotten(daemon):
    jobs = [listed(ended_at=NOON - years * YEAR_S) for years in (6, 3, 0)]
    results(daemon, [request("observe", {**record, "task": "t"}) for record in jobs[:2]])
    assert state(daemon, "t")["runs"] == 2
    daemon.call("run.forget", task="t", id="slurm:c:1")
    assert [reply["duplicate"] for reply in observe(daemon, "t", jobs)] == [True, True, False]


def test_a_correction_keeps_its_runs_user_through_a_rebuild(daemon):
    daemon.call("observe", task="t", id="1", duration_s=9000, user="ann")
    daemon.call("observe", task="t", id="1", duration_s=90, replace=True)
    daemon.call("rebuild")
    assert daemon.call("query", task="new", user="ann")["duration_s"] == predicted(90)


def test_replace_corrects_a_run_in_its_place_and_for_good(daemon):
    typo = listed(2, 9000, outcome="timeout", peak_memory_bytes=9000 * MIB)
    observe(daemon, "t", [listed(1), typo, listed(3, 101)])
    observe(daemon, "right", [listed(1), listed(2, 99), listed(3, 101)])

    done = daemon.ctl("observe", "t", "--id=slurm:c:2", "--duration=99", "--replace")
    assert done.stdout == "Replaced run slurm:c:2 of t.\n"
    for again in [], [typo], [wrapped(2, peak_memory_bytes=MIB)]:
        observe(daemon, "t", again)
        assert state(daemon, "t") == state(daemon, "right")
    daemon.call("rebuild")
    observe(daemon, "t", [typo])
    assert state(daemon, "t") == state(daemon, "right")


@pytest.mark.parametrize("before, after", [("failed", "ok"), ("ok", "failed")])
def test_replace_changes_whether_a_run_teaches(daemon, before, after):
    daemon.call("observe", task="t", id="1", duration_s=5, outcome=before)
    daemon.call("observe", task="t", id="1", duration_s=7, outcome=after, replace=True)
    assert state(daemon, "t")["runs"] == 1
    assert state(daemon, "t")["point"] == predicted(7)
    assert bool(daemon.call("task.get", task="t")["phases"]) == (after == "ok")


def test_replace_needs_an_id_and_revives_nothing(daemon):
    record = {"task": "t", "id": "1", "duration_s": 1, "replace": True}
    assert "needs the id" in daemon.refusal("observe", **{**record, "id": None})["message"]
    assert daemon.call("observe", **record).items() >= {"duplicate": False}.items()
    daemon.call("run.forget", task="t", id="1")
    assert daemon.call("observe", **record)["replaced"] is False
    assert daemon.call("status")["runs"] == 0


def test_a_user_replaces_only_their_own_runs(daemon):
    daemon.call("observe", task="bob/t", id="1", duration_s=5)
    record = {"task": "bob/t", "id": "1", "duration_s": 1, "replace": True}
    assert daemon.refusal("observe", **record, as_user="ann")["code"] == -32002
    assert daemon.call("observe", **record, as_user="bob")["replaced"]


def test_the_last_of_a_burst_of_corrections_holds_on_every_replica(site, other_site, rng):
    report(site)
    record = {"task": "t", "id": "1", "replace": True}
    results(site, [request("observe", {**record, "duration_s": s}) for s in range(1, 41)])
    events = own_events(site)
    apply(other_site, rng.sample(events, len(events)))
    assert state(site, "t")["seconds"] == state(other_site, "t")["seconds"] == 40


def test_replicas_agree_on_records_and_corrections_in_any_order(site, other_site, rng):
    sites = [site, other_site]
    for each in sites:
        report(each)
    for task in map(str, range(30)):
        for _ in range(4):
            seconds, peak = rng.randrange(1, 100), rng.randrange(1, 100) * MIB
            record = rng.choice(
                [
                    listed(outcome=rng.choice(["ok", "timeout"]), peak_memory_bytes=peak),
                    wrapped(seconds=1, part="/a", peak_memory_bytes=50 * MIB),
                    wrapped(seconds=1, peak_memory_bytes=60 * MIB),
                    listed(seconds=seconds, recorded_by=None, replace=True),
                ]
            )
            observe(rng.choice(sites), task, [record])
    exchange(*sites)

    def states(daemon):
        return [state(daemon, str(task)) for task in range(30)]

    agreed = states(site)
    assert states(other_site) == agreed
    site.call("rebuild")
    assert states(site) == agreed


def test_after_forget_and_rebuild_every_answer_is_as_if_the_run_had_never_come(
    site, other_site, rng
):
    writes = history(rng, 150)
    for number, write in enumerate(writes):
        if write["method"] == "observe":
            write["params"]["ended_at"] = NOON + 1000 * number
    results(other_site, writes)

    strays = [{**varied_run(rng, f"stray{i}"), "task": "t0", "as_user": None} for i in range(9)]
    strays += [{**listed(), "task": "alone", "node": "nowhere", "user": "bob"}]
    strays += [{**wrapped(part="/a"), "task": "alone"}]
    strays += [{**listed(), "task": "whole", "user": "bob"}]
    for stray in strays:
        writes.insert(rng.randrange(2, len(writes)), request("observe", stray))
    results(site, writes)
    for stray in strays[:-2]:
        site.ctl("forget", stray["task"], "--id", stray["id"])
    site.ctl("forget", "whole")

    def all_answers(daemon):
        status = daemon.call("status")
        found = answers(daemon) + [daemon.reply("task.get", {"task": "alone"})]
        for reply in found:
            for readings in reply.get("result", {}).get("readings", {}).values():
                readings.pop("last_at", None)
        return found, [status[key] for key in ("runs", "tasks", "nodes")]

    assert all_answers(site) != all_answers(other_site)
    site.ctl("rebuild")
    assert all_answers(site) == all_answers(other_site)
    site.crash_and_restart()
    assert all_answers(site) == all_answers(other_site)
    assert all(reply["duplicate"] for reply in results(site, [request("observe", strays[0])]))


def test_a_rebuild_keeps_what_was_recorded_after_a_forgetting(daemon):
    observe(daemon, "t", [listed(1, 5), listed(2, 5, replace=True)])
    daemon.call("task.forget", task="t")
    observe(daemon, "t", [listed(1), listed(2)])
    before = state(daemon, "t")
    daemon.call("rebuild")
    assert state(daemon, "t") == before and before["runs"] == 2


@pytest.mark.parametrize("saved_as", ["snapshot", "summaries"])
def test_a_saved_model_goes_on_joining_records(site, other_site, saved_as):
    first = [listed(n, 100 + n % 7, script_hash="s") for n in range(1, 80)]
    first += [listed(0, 900, outcome="failed"), listed(79, 50, replace=True, user="ann")]
    first += [wrapped(80, size=3), wrapped(81, 1, "/a", peak_memory_bytes=MIB), wrapped(81, 1)]
    for each in site, other_site:
        observe(each, "t", first)
    site.retire_all() if saved_as == "summaries" else None
    site.restart()
    for each in site, other_site:
        observe(each, "t", [listed(79), listed(80), listed(81), listed(1, ended_at=NOON + 5e5)])
    assert state(site, "t") == state(other_site, "t") and state(site, "t")["runs"] == 83
