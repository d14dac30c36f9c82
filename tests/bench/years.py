#!/usr/bin/python3
"""A large site's years under the default ceiling: memory, starts, and tasks that are on disk.

PROFD_BENCH_RUNS is the number of runs (3 million). Over half have a name that is used once."""

import os
import random
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from made_up import Json
from rig import MB, PROFCTL, Profd, rpc, show, show_ratio

RUNS = int(os.environ.get("PROFD_BENCH_RUNS", 3_000_000))
USERS, USED_ONCE = 2000, 0.55
# Each user works with this many names at a time, and replaces them over that many of all runs.
NAMES, TURNOVER = 10, 1_000_000
ASKED = 5000


def rows(questions: list[Json]) -> Iterator[str]:
    """Adds questions about some of the early names, which go cold."""
    rng = random.Random(1)
    yield "id,task,user,node,cores,duration_s,requested_s,peak_memory_bytes,ended_at\n"
    for number in range(RUNS):
        user, kind = rng.randrange(USERS), rng.randrange(NAMES) + NAMES * number // TURNOVER
        is_once = rng.random() < USED_ONCE
        task = f"user{user}/" + (f"{rng.getrandbits(48):x}.sh" if is_once else f"step{kind}")
        seconds = round(60 * (1 + (user + kind) % 97) * rng.lognormvariate(0, 0.2))
        if is_once and len(questions) < ASKED:
            questions.append({"task": task, "user": f"user{user}"})
        yield (
            f"{number},{task},user{user},n{user % 4},{1 << kind % 5},{seconds},36000,"
            f"{seconds << 20},{1_600_000_000 + 5 * number}\n"
        )


def load(profd: Profd, questions: list[Json]) -> None:
    command = [str(PROFCTL), "--socket", str(profd.socket), "--timeout", "1h", "import", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as importer:
        assert importer.stdin
        importer.stdin.writelines(row.encode() for row in rows(questions))
    assert profd.call("status")["runs"] == RUNS


def ask(profd: Profd, questions: list[Json]) -> Json:
    requests = [rpc("query", question) for question in questions]
    return profd.measure(profd.loader(requests, '"basis":"measured"'))


def restart(profd: Profd, stop: Callable[[], None]) -> float:
    """The CPU time until it serves."""
    stop()
    profd.process.wait()
    profd.start()
    profd.ctl("--timeout", "1h", "status")
    return profd.cpu_s()


def swap_bytes(profd: Profd) -> int:
    files = Path(f"/proc/{profd.process.pid}/fd").iterdir()
    return sum(file.stat().st_size for file in files if "/swap." in os.readlink(file))


with Profd() as profd:
    questions: list[Json] = []
    load(profd, questions)
    import_s, status = profd.cpu_s(), profd.call("status")
    on_disk = status["memory"]["tasks_on_disk"]
    print(f"{RUNS:,} runs, {status['tasks']:,} tasks, {on_disk:,} on disk")
    show("most resident during the import, MB", [profd.resident_bytes()], "at most 700", 1 / MB)
    show("  the log, MB", [(profd.daemon.state / "events.db").stat().st_size], scale=1 / MB)
    show("  the tasks on disk, MB", [swap_bytes(profd)], scale=1 / MB)

    cold, warm = ask(profd, questions), ask(profd, questions)
    show_ratio("a query about a task on disk, over in memory", [cold["wall_s"]], [warm["wall_s"]])
    answers = [profd.call("query", **question) for question in questions[:200]]

    restart_s = restart(profd, profd.process.terminate)
    show_ratio("CPU of a restart over the import's", [restart_s], [import_s], unit="s")
    show("  most resident, MB", [profd.resident_bytes()], "at most 700", 1 / MB)

    cpu_s = profd.cpu_s()
    profd.ctl("--timeout", "1h", "rebuild")
    show_ratio("CPU of a rebuild over the import's", [profd.cpu_s() - cpu_s], [import_s], unit="s")
    show("  most resident, MB", [profd.resident_bytes()], "at most 700", 1 / MB)
    assert answers == [profd.call("query", **question) for question in questions[:200]]
