"""Everything that a daemon does, at once: for ThreadSanitizer and the soak run."""

import random
import signal
from concurrent.futures import ThreadPoolExecutor

from harness import TRACES, request
from operating import RETIRE_ALL, answers, history, results

COLD_TASKS = 400


def write(site, rng):
    results(site, history(rng, 60))


def ask(site, _):
    answers(site)
    site.call("metrics")
    site.refusal("query")


def stream(site, rng):
    trace = (TRACES / "jacobi_n256_p2.clog2").read_bytes()
    assert site.stream(trace, task="traced", id=str(rng.randrange(50)))["complete"]
    assert "error" in site.stream(trace[:3000], task="broken")


def page(site, rng):
    """More tasks than fit below the ceiling."""
    names = [f"cold{rng.randrange(COLD_TASKS)}" for _ in range(100)]
    run = {"id": "0", "phases": [{"name": str(n), "duration_s": 1} for n in range(16)]}
    results(site, [request("observe", {"task": name, **run}) for name in names])
    results(site, [request("query", {"task": name}) for name in names])


def keep_up(site, _):
    site.process.send_signal(signal.SIGHUP)
    methods = "reload", "rebuild", "events", "backup", "backup.read"
    results(site, [*map(request, methods), request("user.erase", {"user": "annabel"})])


def hang_up(site, rng):
    for method in "rebuild", "backup", "events", "reload":
        with site.connect() as connection:
            connection.send(*history(rng, 3)[2:-2], request(method), b'{"unfinished')


def work(site, rng, rounds):
    """The ids repeat, so the model stops growing."""

    def repeat(chore, seed):
        own_rng = random.Random(seed)
        for _ in range(rounds):
            chore(site, own_rng)

    site.configure(RETIRE_ALL + "memory_mib = 1\n")
    chores = write, ask, stream, page, keep_up, hang_up
    with ThreadPoolExecutor(len(chores)) as pool:
        list(pool.map(repeat, chores, [rng.random() for _ in chores]))
