#!/usr/bin/python3
"""How far two daemons' answers differ when the same runs arrive in different orders.

order.py [FILE.swf]: made-up runs, or the last of a log in the Standard Workload Format."""

import random
import statistics
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from made_up import Json

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e" / "support"))
from harness import Daemon, request  # noqa: E402
from operating import results  # noqa: E402
from replicas import EPOCH, apply, report, stamp_of  # noqa: E402

SEED = 1
RUNS = 20_000
TASKS = 300
ORIGINS = 48
HOUR_S = 3600
DAY_S = 24 * HOUR_S
MHZ = {"slow": 2000, "medium": 2600, "fast": 3400}

# When it ended, its origin, the question that describes it, and its duration.
Run = tuple[float, int, Json, float]


def made_up_runs(rng: random.Random) -> Iterator[Run]:
    """Two days' runs. Tasks differ in frequency, noise and law, and some change midway."""
    tasks = [
        {
            "seconds": rng.lognormvariate(5.5, 1.2),
            "noise": rng.uniform(0.03, 0.4),
            "power": rng.choice([0, 1, 1.5]),
            "changes_at": rng.uniform(0, 8 * DAY_S),
        }
        for _ in range(TASKS)
    ]
    for number in rng.choices(range(TASKS), [1 / (n + 5) for n in range(TASKS)], k=RUNS):
        task, origin, at = tasks[number], rng.randrange(ORIGINS), rng.uniform(0, 2 * DAY_S)
        node, size = list(MHZ)[origin % len(MHZ)], rng.uniform(0.5, 2)
        seconds = task["seconds"] * size ** task["power"] * 2600 / MHZ[node]
        seconds *= rng.lognormvariate(0, task["noise"]) * (1.5 if at > task["changes_at"] else 1)
        question = {"task": f"t{number}", "user": f"u{number % 40}", "node": node, "size": size}
        yield at, origin, question, seconds


def logged_runs(path: str, rng: random.Random) -> Iterator[Run]:
    """A task is a user's jobs of one width and limit. The log names no nodes."""
    rows = [line.split() for line in Path(path).read_text().splitlines()]
    for row in [row for row in rows if row and not row[0].startswith(";")][-RUNS:]:
        submitted, waited, seconds, cores, requested = (float(row[i]) for i in (1, 2, 3, 4, 8))
        if seconds > 0 and cores > 0 and requested > 0:
            question: Json = {"task": f"{row[11]}-{row[4]}-{row[8]}", "user": row[11]}
            question |= {"cores": cores, "requested_s": requested}
            yield submitted + max(waited, 0) + seconds, rng.randrange(ORIGINS), question, seconds


def as_events(runs: list[Run]) -> Iterator[Json]:
    seqs: Counter[int] = Counter()
    for number, (at, origin, question, seconds) in enumerate(runs):
        seqs[origin] += 1
        body = {**question, "id": str(number), "duration_s": seconds}
        body["stamp"] = stamp_of(EPOCH + at)
        envelope = {"origin": str(origin), "seq": seqs[origin], "at": EPOCH + at, "trusted": True}
        yield {**envelope, "kind": "observe", "body": body}


def arrivals(events: list[Json], rng: random.Random) -> dict[str, Callable[[Json], float]]:
    """When each event arrives, in every way that is compared with the order of recording."""
    delays_s = [rng.uniform(0, 5) for _ in range(ORIGINS)]
    healed = events[-1]["at"]

    def cut_off(event: Json) -> float:
        """In the last hour of each day, so also just before the questions."""
        until_healed_s = (healed - event["at"]) % DAY_S
        waits = int(event["origin"]) % 2 and until_healed_s < HOUR_S
        return event["at"] + (until_healed_s + 1 if waits else 0)

    return {
        "up to 5 s late": lambda event: event["at"] + delays_s[int(event["origin"])],
        "an hour's partition": cut_off,
        "origin by origin": lambda event: int(event["origin"]),
    }


def answers(events: list[Json], questions: list[Json]) -> list[Json]:
    with tempfile.TemporaryDirectory(prefix="profd-") as directory:
        daemon = Daemon(Path(directory)).start()
        try:
            report(daemon)
            for name, mhz in MHZ.items():
                daemon.call("node.set", name=name, cores=32, mhz=mhz)
            assert apply(daemon, events) == len(events) == daemon.call("status")["runs"]
            return results(daemon, [request("query", question) for question in questions])
        finally:
            daemon.stop()


def differences(first: list[Json], second: list[Json], key: str) -> str:
    """Relative to the mean of the two."""
    shares = sorted(2 * abs(a[key] - b[key]) / (a[key] + b[key]) for a, b in zip(first, second))
    figures = statistics.median(shares), shares[int(0.95 * len(shares))], shares[-1]
    return "".join(f"{figure:9.2%}" for figure in figures)


def main() -> None:
    rng = random.Random(SEED)
    unsorted = logged_runs(sys.argv[1], rng) if sys.argv[1:] else made_up_runs(rng)
    runs = sorted(unsorted, key=lambda run: run[0])
    events = list(as_events(runs))
    questions = list({question["task"]: question for _, _, question, _ in runs}.values())
    in_order = answers(events, questions)

    print(f"{len(events)} runs of {len(questions)} tasks from {ORIGINS} origins")
    print(f"{'':22}{'duration_s':>27}{'duration_bound_s':>27}")
    print(f"{'':22}" + f"{'median':>9}{'p95':>9}{'worst':>9}" * 2)
    for name, arrival in arrivals(events, rng).items():
        other = answers(sorted(events, key=arrival), questions)
        columns = (differences(in_order, other, key) for key in ("duration_s", "duration_bound_s"))
        print(f"{name:22}{''.join(columns)}")


if __name__ == "__main__":
    main()
