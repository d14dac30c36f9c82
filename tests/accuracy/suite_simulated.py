"""Made-up tasks, for weak spots that the public data does not single out."""

import math
import random
from collections.abc import Iterator
from statistics import NormalDist

from figures import Cells, share
from records import Question, Results, Run
from study import Study

# A constant, a slope and the largest size, which starts at 1.
LAWS = {
    "in proportion to size": (0, 10, 10),
    "a line on size": (50, 3, 100),
    "constant": (50, 0, 10),
}
NOISE = NormalDist(sigma=0.3)
TASKS = 100
FIRST_RUNS = 15
BYTES_PER_S = 1e6


def first_runs(study: Study, law: tuple[int, int, int], rng: random.Random) -> Results:
    """Each task has a daemon to itself, so that no other task's misses widen its bounds."""
    constant, slope, largest = law
    results = []
    with study.empty_daemon() as daemon:
        for _ in range(FIRST_RUNS):
            # Of Python's generators, only random() is the same in every release.
            size = 1 + (largest - 1) * rng.random()
            seconds = (constant + slope * size) * math.exp(NOISE.inv_cdf(rng.random()))
            question = Question("task", size=size)
            run = Run(question, seconds, peak_memory_bytes=round(BYTES_PER_S * seconds))
            results.append((daemon.query(question), run))
            daemon.observe(run)
    return results[1:]


def simulated(study: Study) -> Iterator[Cells]:
    rng = random.Random(1)
    for name, law in LAWS.items():
        results = [result for _ in range(TASKS) for result in first_runs(study, law, rng)]
        times = ((a.duration_bound_s or 0) >= run.duration_s for a, run in results)
        peaks = ((a.memory_bound_bytes or 0) >= (run.peak_memory_bytes or 0) for a, run in results)
        texts = {"time bound held": share(times), "memory bound held": share(peaks)}
        yield Cells("noisy", name, texts)
