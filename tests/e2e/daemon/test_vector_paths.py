"""A processor with AVX2 and one without give the same answers from the same log."""

import os
from pathlib import Path

import pytest
from harness import Daemon, request
from operating import flat, results
from replicas import apply

PORTABLE = {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2"}
# The predictor's own arithmetic gives the same bits. The C library's may differ in the last.
TOLERANCE = 1e-9


def any_job(rng):
    user, number = rng.choice(["ann", "bob", "cy", "dan"]), int(rng.paretovariate(0.7))
    job = dict(task=f"{user}/step{number}", user=user, size=rng.uniform(1, 9), cores=2**number % 7)
    job |= dict(requested_s=rng.choice([600, 3600]), node=rng.choice("ab"))
    return {key: value for key, value in job.items() if key == "task" or rng.random() < 0.8}


def any_run(rng):
    job = any_job(rng)
    return job | dict(
        duration_s=50 * job.get("size", 3) * rng.lognormvariate(0, 0.4),
        peak_memory_bytes=1e9 * rng.lognormvariate(0, 0.2),
        outcome=rng.choice(["ok"] * 9 + ["timeout", "failed"]),
    )


@pytest.mark.skipif("avx2" not in Path("/proc/cpuinfo").read_text(), reason="needs AVX2")
def test_both_paths_learn_and_answer_alike(site, directory, rng):
    results(site, [request("observe", any_run(rng)) for _ in range(1000)])
    questions = [
        request("explain", any_job(rng) | {"elapsed_s": rng.choice([None, 100, 500])})
        for _ in range(60)
    ]

    (directory / "portable").mkdir()
    portable = Daemon(directory / "portable").start(env=os.environ | PORTABLE)
    try:
        apply(portable, [event | {"imported": True} for event in site.events()])
        answers = [flat(results(daemon, questions)) for daemon in (site, portable)]
    finally:
        portable.stop()
    assert answers[1] == pytest.approx(answers[0], rel=TOLERANCE)
