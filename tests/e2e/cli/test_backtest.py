"""profctl backtest. Nothing here depends on how good the predictions are."""

import json
import math
from statistics import fmean

import pytest
from harness import profctl
from importing import swf_line, table, write
from pytest import approx

START = 1_700_000_000
GB = 10**9


def backtest(content, *options, **settings):
    return profctl("backtest", "-", *options, input=content.encode(), **settings)


def scores(content, *options, **settings):
    return json.loads(backtest(content, "--json", *options, **settings).stdout)


def run_from(start, duration_s, **fields):
    return dict(task="t", duration_s=duration_s, ended_at=START + start + duration_s) | fields


@pytest.fixture
def history(rng):
    """Overlapping runs of three users, in order of starting. All stay within their requests."""
    return [
        run_from(
            100 * n,
            rng.randrange(50, 500) + 0.5,
            task=f"task{n % 7}",
            user=f"user{n % 3}",
            size=rng.randrange(1, 100),
            requested_s=rng.choice([600, 3600]),
            peak_memory_bytes=rng.randrange(GB, 2 * GB),
            requested_bytes=8 * GB,
        )
        for n in range(150)
    ]


def started_at(run):
    return run["ended_at"] - run["duration_s"]


def ask_as_they_start(daemon, history):
    """Each run with the daemon's answer."""
    running = []
    for run in history:
        running.sort(key=lambda other: other["ended_at"])
        while running and running[0]["ended_at"] <= started_at(run):
            daemon.call("observe", **running.pop(0))
        known = "task", "user", "size", "requested_s", "requested_bytes"
        asked = {key: run[key] for key in known}
        answer = daemon.call("query", **asked, submitted_at=started_at(run))
        issued = dict(
            issued_bound_s=answer["duration_bound_s"],
            issued_bound_bytes=answer["memory_bound_bytes"],
        )
        running.append(run | issued)
        yield run, answer


def accuracy(points, truths):
    return fmean(min(pair) / max(pair) for pair in zip(points, truths))


def test_the_figures_are_those_of_a_daemon_asked_as_each_run_started(daemon, history):
    pairs = list(ask_as_they_start(daemon, history))
    result = scores(table(history))

    def capped(key, request):
        return [min(answer[key] or math.inf, run[request]) for run, answer in pairs]

    times = [run["duration_s"] for run in history]
    bounds = [math.ceil(bound - 1e-6) for bound in capped("duration_bound_s", "requested_s")]
    excesses = [time - bound for time, bound in zip(times, bounds)]
    time = result["time"]["profd"]
    assert time["accuracy"] == approx(accuracy(capped("duration_s", "requested_s"), times))
    assert time["misses"] == sum(excess > 0 for excess in excesses)
    assert time["pinball_s"] == approx(fmean(max(0.95 * e, -0.05 * e) for e in excesses))

    peaks = [run["peak_memory_bytes"] for run in history]
    bounds = capped("memory_bound_bytes", "requested_bytes")
    memory = result["memory"]["profd"]
    assert memory["accuracy"] == approx(accuracy(capped("memory_bytes", "requested_bytes"), peaks))
    assert memory["coverage"] == approx(fmean(peak <= bound for peak, bound in zip(peaks, bounds)))


def test_the_two_rules_are_scored_as_the_manual_says():
    asked = dict(user="ann", requested_s=1000, requested_bytes=4 * GB, peak_memory_bytes=GB)
    times = [100, 300, 400, 100]
    runs = [run_from(1000 * n, time, task=f"t{n}", **asked) for n, time in enumerate(times)]
    result = scores(table(runs))

    requests = result["time"]["requests"]
    assert requests["accuracy"] == approx(accuracy([1000] * 4, times))
    assert (requests["coverage"], requests["wasted_s"], requests["saved_s"]) == (1, 3100, 0)
    assert result["memory"]["requests"]["wasted_gb_h"] == approx(3 * sum(times) / 3600)

    last_two = result["time"]["last_two"]
    reserved = 1000 + (100 + 200 + 400) + (200 + 400) + 350
    assert last_two["accuracy"] == approx(accuracy([1000, 100, 200, 350], times))
    assert (last_two["unanswered"], last_two["misses"]) == (1, 2)
    assert (last_two["wasted_s"], last_two["saved_s"]) == (reserved - 900, 4000 - reserved)


def two_runs(form, second_asked):
    """The first is submitted at 0, starts at 50 and ends at 100."""
    if form == "swf":
        return [swf_line(wait=50, run=50) + swf_line(number=2, submit=second_asked, wait=500)]
    if form == "nextflow":
        rows = [
            dict(hash=at, name="t", submit=START * 1000, start=(START + at) * 1000, realtime=50000)
            for at in (50, second_asked)
        ]
        return [table(rows)]
    rows = [run_from(50, 50, queued=START), run_from(500, 50, queued=START + second_asked)]
    return [table(rows), "--map=submitted_at=queued"]


@pytest.mark.parametrize("form", ["swf", "nextflow", "table"])
@pytest.mark.parametrize("second_asked, unanswered", [(99, 2), (100, 1)])
def test_a_run_is_seen_only_once_it_has_ended(form, second_asked, unanswered):
    time = scores(*two_runs(form, second_asked))["time"]
    assert time["profd"]["unanswered"] == time["last_two"]["unanswered"] == unanswered


def test_what_a_running_job_will_take_changes_no_other_answer(history):
    def card_beside(duration_s):
        runs = [run | dict(task="t") for run in history]
        runs.append(run_from(10, duration_s, task="long", user="user0"))
        return scores(table(runs))["time"]["worst"]

    assert [card["task"] for card in card_beside(10**5)] == ["t"]
    assert card_beside(10**5) == card_beside(10**7)


def test_the_order_of_rows_and_a_repeated_file_change_nothing(directory, history, rng):
    expected = scores(table(history))
    shuffled = rng.sample(history, len(history))
    again = scores(table(shuffled), write(directory, table(history[:40])))
    assert again == expected | dict(duplicates=40)


def test_runs_without_times_are_taken_in_file_order():
    content = "task,duration\nt,10\nt,10\nt,40\n"
    result = scores(content)
    assert (result["untimed"], result["time"]["last_two"]["misses"]) == (3, 1)
    assert result["time"]["requests"] is result["memory"] is None
    assert "in file order" in backtest(content).stdout


def test_the_report_has_every_part(history):
    lines = backtest(table(history), "--confidence=90%").stdout.splitlines()
    assert lines[0].startswith("Replayed 150 runs of 7 tasks")
    for quantity in "TIME", "MEMORY":
        assert [quantity, "PROFD", "REQUESTS", "LAST", "TWO"] in map(str.split, lines)
    for start in "median error", "bound held", "saved on the requests", "150 runs judged at 90%":
        assert sum(line.startswith(start) for line in lines) == 2
    assert sum(line.split()[-1].startswith("task") for line in lines[1:] if line) == 2 * 5


def test_the_drawing_shows_the_curve_and_the_worst_tasks_come_first(history):
    time = scores(table(history))["time"]
    lines = backtest(table(history)).stdout.split("| promised\n")[1].splitlines()
    assert [point["promised"] for point in time["curve"]] == [0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99]
    for point, line in zip(time["curve"], lines):
        bar = line.split()[-1]
        assert (bar.index("|") + 1) / len(bar) == approx(point["promised"], abs=0.011)
        assert bar.count("#") / len(bar) == approx(point["coverage"], abs=0.031)

    accuracies = [card["accuracy"] for card in time["worst"]]
    assert len(accuracies) == 5 and accuracies == sorted(accuracies)


def test_a_tasks_name_stays_text():
    name = 'a\x1b[2J\n%n"\\\u202e\x9b'
    content = json.dumps(dict(task=name, duration_s=5))
    shown = backtest(content).stdout
    assert "a\\x1b[2J\\x0a%n" in shown and shown.replace("\n", "").isprintable()
    assert scores(content)["time"]["worst"][0]["task"] == name
    assert backtest(content, "--json").stdout.rstrip("\n").isprintable()


def test_a_bad_row_fails_the_command_and_a_bad_file_also_withholds_the_figures(directory):
    result = scores("task,duration\nt,5\nt,soon\n", status=1)
    assert (result["runs"], result["rejected"]) == (1, 1)
    assert backtest("task,duration\nt,5\n", directory / "absent", status=1).stdout == ""
    assert "found no runs" in backtest("task,duration\n", status=1).stderr


def test_failed_and_cancelled_runs_are_judged_on_time_alone():
    runs = [run_from(0, 5, outcome=o, peak_memory_bytes=GB) for o in ("failed", "cancelled")]
    result = scores(table(runs))
    assert (result["time"]["profd"]["runs"], result["memory"]) == (2, None)
    assert "Nothing could be judged" in backtest("task,duration\nt,0\n").stdout


def test_the_verdict_says_where_the_requests_do_better():
    def verdict(runs):
        return backtest(table(runs)).stdout.split("\n\n")[-1].splitlines()

    def runs_of(task, times, **fields):
        return [run_from(10**4 * n, time, task=task, **fields) for n, time in enumerate(times)]

    assert verdict(runs_of("t", [100] * 9))[0].startswith("Too few runs have a request")

    memory = dict(peak_memory_bytes=GB, requested_bytes=GB)
    padded = runs_of("padded", [100] * 30, requested_s=9000, **memory)
    exact = [
        run | dict(requested_s=run["duration_s"], size=n + 1)
        for n, run in enumerate(runs_of("exact", [10, 900, 30, 2000, 20, 4000], **memory))
    ]
    exact[0]["duration_s"] = 1
    first, second = verdict(padded + exact)
    assert "beats the requests on time, but not on memory, where it is no more accurate" in first
    assert second.startswith("The requests do better on time for 1 of 2 tasks (worst: exact)")
    assert "does not beat the requests on time" in verdict(exact)[0]


def test_the_script_tells_apart_the_jobs_of_a_generic_name(rng):
    runs = [
        run_from(10**4 * n, time, task="ann/wrap", user="ann", script_hash=f"{time:x}")
        for n, time in enumerate(rng.choices([60, 6000], k=60))
    ]
    with_script, without = (
        scores(table(runs), *options)["time"]["profd"]["accuracy"]
        for options in ([], ["--without=script_hash"])
    )
    assert with_script > without + 0.1
