"""The predictor's exact answers to small histories, so that no change to them goes unseen.

Other tests state behaviour, with tolerances. After a deliberate change, `./dev pin` rewrites the
answers, and the diff shows what moved.

In the file, a line with `case` starts an empty daemon. Any other line has a method as its first
member, with the parameters. `times` repeats it, and a query has its `answer`."""

import json
import tempfile
from pathlib import Path

import pytest
from harness import BUILD, DATA, Daemon

PINNED = DATA / "pinned-answers.jsonl"
FIGURES = "duration_s duration_bound_s memory_bytes memory_bound_bytes limit_s limit_bytes energy_j"
START_AT = 1.7e9
PAUSE_S = 60


def cases():
    found = []
    for line in map(json.loads, PINNED.read_text().splitlines()):
        if "case" in line:
            found.append([])
        found[-1].append(line)
    return found


def figures_of(prediction):
    known = [name for name in FIGURES.split() if prediction[name] is not None]
    return {name: float(f"{prediction[name]:.6g}") for name in known}


def answered(daemon, steps):
    """The steps with this daemon's answers. Runs follow one another on a clock of the test's."""
    now = START_AT
    for step in steps:
        method, params = next(iter(step.items()))
        for _ in range(step.get("times", 1)):
            if method == "observe":
                now += PAUSE_S + params["duration_s"]
                daemon.call(method, **params, ended_at=now)
            elif method == "query":
                prediction = daemon.call(method, **params, submitted_at=now)
                step = {**step, "answer": figures_of(prediction)}
            else:
                daemon.call(method, **params)
        yield step


@pytest.mark.parametrize("case", cases(), ids=lambda case: case[0]["case"])
def test_answers_are_the_pinned_ones(daemon, case):
    steps = case[1:]
    assert any("answer" in step for step in steps), "run ./dev pin"
    for pinned, step in zip(steps, answered(daemon, steps)):
        # The last digit may differ with the compiler and the maths library.
        expected = pytest.approx(pinned.get("answer", {}), rel=2e-5)
        assert step.get("answer", {}) == expected, f"{step}: if this is meant, run ./dev pin"


def pin():
    lines = []
    for heading, *steps in cases():
        with tempfile.TemporaryDirectory(prefix="profd-") as directory:
            daemon = Daemon(Path(directory), BUILD).start()
            try:
                lines += [heading, *answered(daemon, steps)]
            finally:
                daemon.stop()

    old = PINNED.read_text().splitlines(keepends=True)
    new = [json.dumps(line, separators=(",", ":")) + "\n" for line in lines]
    PINNED.write_text("".join(new))
    print(f"{PINNED.name}: {sum(a != b for a, b in zip(old, new))} of {len(new)} lines changed")


if __name__ == "__main__":
    pin()
