"""Made-up tasks for training. The public batch logs have no sizes, and hardly a task that repeats
as closely as the step of a workflow or a benchmark does."""

import math
import random
from collections.abc import Iterator
from dataclasses import replace
from statistics import NormalDist

from records import Question, Run

NOISES = [0, 0.005, 0.02, 0.02, 0.05, 0.1, 0.2, 0.3, 0.3]
LENGTHS = [3, 5, 8, 15, 30, 70]
STEPS = [0.01, 0.5, 1.3, 2, 10]
WIDTHS = [1, 2, 4, 8, 16, 64]


class Dice:
    """Of Python's generators, only random() is the same in every release."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed).random

    def chance(self, share: float) -> bool:
        return self.random() < share

    def among(self, choices: list[float] | list[int]) -> float:
        return choices[int(self.random() * len(choices))]

    def between(self, least: float, most: float) -> float:
        return math.exp(math.log(least) + self.random() * math.log(most / least))

    def noise(self, sigma: float) -> float:
        return math.exp(sigma * NormalDist().inv_cdf(self.random()))


def one_task(dice: Dice, name: str, user: str | None, has_size: bool) -> Iterator[Run]:
    seconds, peak = dice.between(1, 1e5), dice.between(1e7, 1e11)
    noise, length = dice.among(NOISES), int(dice.among(LENGTHS))
    memory_noise = noise if dice.chance(0.5) else dice.among(NOISES)
    fixed_share = dice.among([0, 0, 0.5, 1]) if has_size else 1
    largest = dice.among([2, 10, 100])
    step_at = dice.random() * length if length >= 15 and dice.chance(0.2) else math.inf
    step, outliers = dice.among(STEPS), 0.02 if length >= 30 and dice.chance(0.3) else 0
    requested_s = requested_bytes = None
    if dice.chance(0.8 if user else 0.4):
        requested_s = round(seconds * dice.between(1.5, 1000) + 1)
    if dice.chance(0.6 if user else 0.2):
        requested_bytes = round(peak * dice.between(1.5, 50))

    # Some names stand for several kinds of job, which differ in width and come in streaks.
    kinds = [(int(dice.among(WIDTHS)), 1.0)] if dice.chance(0.4) else []
    if kinds and not has_size and dice.chance(0.4):
        kinds.append((2 * kinds[0][0] if dice.chance(0.3) else 128, dice.between(0.02, 50)))
    kind = 0
    # Others often find that there is nothing to do.
    idle_share = dice.between(0.002, 0.3) if not has_size and dice.chance(0.1) else 1
    breaks_at = dice.random() * length if user and length >= 30 and dice.chance(0.15) else math.inf
    serial_share = dice.among([0, 0.02, 0.1, 0.3]) if not kinds and dice.chance(0.2) else None
    is_tight = dice.chance(0.1)

    for number in range(length):
        size = dice.between(1, largest) if has_size else 1
        kind = 1 - kind if len(kinds) > 1 and dice.chance(0.15) else kind
        cores, level = kinds[kind] if kinds else (None, 1)
        level *= fixed_share + (1 - fixed_share) * size / largest
        level *= step if number > step_at else 1
        level *= dice.among([0.01, 100]) if dice.chance(outliers) else 1
        need_s, need_bytes = seconds * level, peak * level * dice.noise(memory_noise)
        if serial_share is not None:
            cores = int(dice.among(WIDTHS))
            need_s *= serial_share + (1 - serial_share) / cores
        need_s *= dice.noise(noise) * (idle_share if dice.chance(0.5) else 1)

        question = Question(name, None, user, size=size if has_size else None, cores=cores)
        question = replace(question, requested_s=requested_s, requested_bytes=requested_bytes)
        run = Run(question, need_s, peak_memory_bytes=round(need_bytes) + 1)
        if number > breaks_at:
            run = Run(question, min(seconds / 50, 10) * dice.noise(noise), outcome="failed")
        yield killed(dice, run) if is_tight and number < 3 else run


def killed(dice: Dice, run: Run) -> Run:
    """The same run with a limit that is too low, as a task's first ones can have."""
    share = dice.between(0.5, 0.95)
    if dice.chance(0.5):
        limit_s = share * run.duration_s
        question = replace(run.question, requested_s=limit_s)
        return replace(run, question=question, duration_s=limit_s, outcome="timeout")

    limit = round(share * (run.peak_memory_bytes or 0))
    question = replace(run.question, requested_bytes=limit)
    return replace(run, question=question, peak_memory_bytes=limit, outcome="oom")


def new_names(dice: Dice) -> Iterator[Run]:
    """A user who never repeats a name, and either knows how long jobs take or asks for a day."""
    is_honest, usual_s, slack = dice.chance(0.5), dice.between(10, 1e4), dice.between(1.05, 2)
    noise, has_stem = dice.among([0.01, 0.05, 0.1]), dice.chance(0.5)

    for number in range(int(dice.among(LENGTHS))):
        is_honest ^= dice.chance(0.03)
        seconds = dice.between(10, 1e5) if is_honest else usual_s
        letters = "".join(chr(ord("g") + int(digit)) for digit in str(number * 7919))
        name = f"job{number}" if has_stem else letters
        request = round(slack * seconds) if is_honest else 86400
        question = Question(name, user="user", requested_s=request)
        yield Run(question, min(seconds * dice.noise(noise), request - 0.5))


def at_times(dice: Dice, runs: list[Run]) -> Iterator[Run]:
    """One after another, with pauses of about one length."""
    now, pause_s = 1e9, dice.between(1, 1e5)
    for run in runs:
        question = replace(run.question, submitted_at=now)
        yield replace(run, question=question, ended_at=now + run.duration_s)
        now += run.duration_s + pause_s * dice.noise(1)


def episode(seed: int) -> list[Run]:
    dice = Dice(seed)
    runs = some_runs(dice)
    has_times = dice.chance(0.6 if runs[0].question.user else 0.2)
    return list(at_times(dice, runs)) if has_times else runs


def some_runs(dice: Dice) -> list[Run]:
    """One task, or a few of one user's in turns. Those have sizes, as a workflow's steps do."""
    if dice.chance(0.6):
        return list(one_task(dice, "task", None, dice.chance(0.5)))
    if dice.chance(0.6):
        return list(one_task(dice, "task", "user", False))
    if dice.chance(0.5):
        return list(new_names(dice))

    tasks = [list(one_task(dice, name, "user", True)) for name in ("align", "sort", "plot")]
    placed = [(dice.random(), i) for i, runs in enumerate(tasks) for _ in runs]
    return [tasks[i].pop(0) for _, i in sorted(placed)]
