"""A made-up site: two nodes, tasks that have run on one, and questions about the other."""

import random

NODES = {
    "nodeA": {"cores": 32, "mhz": 2400, "idle_w": 110, "peak_w": 420},
    "nodeB": {"cores": 64, "mhz": 3100, "idle_w": 150, "peak_w": 690},
}


def runs(tasks, each, phases=0, seed=1):
    """Every task in turn, with sizes that span a factor of ten and 5% of noise."""
    rng = random.Random(seed)
    for _ in range(each):
        for task in range(tasks):
            size = rng.randint(1000, 10000)
            duration_s = (20 + size * (1 + task % 17) / 50) * rng.lognormvariate(0, 0.05)
            run = {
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


def questions(tasks, count=20000, **more):
    """Hardly two are alike, so remembering answers would gain nothing."""
    rng = random.Random(2)
    return [
        {"task": f"task{rng.randrange(tasks)}", "node": "nodeB", "size": rng.randint(1000, 10000)}
        | more
        for _ in range(count)
    ]
