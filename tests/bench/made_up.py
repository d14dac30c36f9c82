"""A made-up site: two nodes, tasks that have run on one, and questions about the other."""

import random
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]

NODES = {
    "nodeA": {"cores": 32, "mhz": 2400, "idle_w": 110, "peak_w": 420},
    "nodeB": {"cores": 64, "mhz": 3100, "idle_w": 150, "peak_w": 690},
}


def runs(tasks: int, each: int, phases: int = 0, seed: int = 1) -> Iterator[Json]:
    """Every task in turn, with sizes that span a factor of ten and 5% of noise."""
    rng = random.Random(seed)
    for _ in range(each):
        for task in range(tasks):
            size = rng.randint(1000, 10000)
            duration_s = (20 + size * (1 + task % 17) / 50) * rng.lognormvariate(0, 0.05)
            run: Json = {
                "task": f"task{task}",
                "node": "nodeA",
                "size": size,
                "cores": 4,
                "duration_s": round(duration_s, 3),
                "cpu_s": round(duration_s * rng.uniform(3.2, 3.8), 3),
                "peak_memory_bytes": round((2e8 + 1e5 * size) * rng.lognormvariate(0, 0.02)),
            }
            if phases:
                run["phases"] = [
                    {
                        "name": f"phase{i}",
                        "duration_s": round(duration_s / phases, 3),
                        "cpu_s": round(run["cpu_s"] / phases, 3),
                    }
                    for i in range(phases)
                ]
            yield run


def questions(tasks: int, count: int = 20000, **more: Any) -> list[Json]:
    """Hardly two are alike, so remembering answers would gain nothing."""
    rng = random.Random(2)
    return [
        {"task": f"task{rng.randrange(tasks)}", "node": "nodeB", "size": rng.randint(1000, 10000)}
        | more
        for _ in range(count)
    ]
