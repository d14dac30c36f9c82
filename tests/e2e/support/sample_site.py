"""A made-up cluster's accounting. As a program, it draws the manual's picture of the report:

    /usr/bin/python3 tests/e2e/support/sample_site.py docs/report.png

That needs Chromium, Selenium and pngquant.
"""

import csv
import heapq
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from browser import open_browser
from harness import BUILD

HOUR, GIB = 3600, 2**30
BEGAN_AT = 1767571200  # Monday 5 January 2026
CORES = 1024
PROGRAMS = {
    "physics": ["lattice", "plasma", "analysis"],
    "chemistry": ["md", "dft", "docking"],
    "genomics": ["align", "assemble", "variants"],
    "climate": ["ocean", "regrid"],
    "engineering": ["cfd", "mesh"],
    "vision": ["train", "evaluate"],
}


def make_task(rng, user, account, program):
    has_gpus = account == "vision"
    cores = rng.choice([8, 16] if has_gpus else [1, 4, 8, 16, 32, 64])
    usual_s = 10 ** rng.uniform(1.8, 4.6)
    peak_bytes = cores * GIB * rng.uniform(0.3, 2.5)
    limits_h = [hours for hours in (1, 4, 12, 24, 48) if hours * HOUR > 1.5 * usual_s]
    return dict(
        task=f"{user}/{program}",
        user=user,
        account=account,
        partition="gpu" if has_gpus else "cpu",
        cores=cores,
        gpus=rng.choice([1, 2, 4]) if has_gpus else 0,
        requested_s=HOUR * rng.choice(limits_h),
        requested_bytes=GIB * round(1 + peak_bytes * rng.uniform(1.2, 4) / GIB),
        usual=(usual_s, rng.uniform(0.2, 0.9), peak_bytes),
        load=1 / cores if rng.random() < 0.15 else rng.uniform(0.7, 0.98),
    )


def make_job(rng, task):
    job = dict(task, outcome="ok")
    (usual_s, spread, peak_bytes), load = job.pop("usual"), job.pop("load")
    duration_s = usual_s * rng.lognormvariate(0, spread)
    peak_bytes *= rng.lognormvariate(0, 0.12)
    if rng.random() < 0.05:
        job["outcome"], duration_s = "failed", rng.uniform(1, 60)
    elif duration_s > job["requested_s"]:
        job["outcome"], duration_s = "timeout", job["requested_s"]
    elif peak_bytes > job["requested_bytes"]:
        job["outcome"], peak_bytes = "oom", job["requested_bytes"]
    duration_s = round(duration_s)
    return job | dict(
        duration_s=duration_s,
        peak_memory_bytes=round(peak_bytes),
        cpu_s=round(duration_s * job["cores"] * load, 1),
        gpu_s=round(duration_s * job["gpus"] * load * 0.8, 1),
        energy_j=round(duration_s * (job["cores"] * 3 + job["gpus"] * 100) * (1 + 2 * load)),
    )


def jobs(count, seed=1):
    """They come in bursts, keep the cores about 60% full, and start in order."""
    rng = random.Random(seed)
    tasks = [
        make_task(rng, f"{account[:3]}{number:02}", account, program)
        for account, programs in PROGRAMS.items()
        for number in range(1, 5)
        for program in programs
    ]
    made = []
    while len(made) < count:
        task = rng.choice(tasks)
        made += [make_job(rng, task) for _ in range(rng.choice([1, 1, 2, 4, 12]))]
    del made[count:]

    gap_s = sum(job["cores"] * job["duration_s"] for job in made) / (0.6 * CORES * count)
    submitted_at = started_at = BEGAN_AT
    running, free = [], CORES
    for number, job in enumerate(made, 1000):
        submitted_at += round(rng.expovariate(0.1 / gap_s)) if rng.random() < 0.1 else 0
        started_at = max(started_at, submitted_at)
        while running and (free < job["cores"] or running[0][0] <= started_at):
            ended_at, cores = heapq.heappop(running)
            started_at, free = max(started_at, ended_at), free + cores
        job.update(id=str(number), submitted_at=submitted_at)
        job["ended_at"] = started_at + job["duration_s"]
        heapq.heappush(running, (job["ended_at"], job["cores"]))
        free -= job["cores"]
    return made


def write_csv(path, rows):
    with open(path, "w", newline="") as file:
        writer = csv.DictWriter(file, list({key: None for row in rows for key in row}))
        writer.writeheader()
        writer.writerows(rows)
    return path


def draw(picture):
    with tempfile.TemporaryDirectory() as directory, open_browser() as browser:
        page = Path(directory) / "report.html"
        history = write_csv(Path(directory) / "jobs.csv", jobs(20000))
        subprocess.run([BUILD / "client/profctl", "report", history, "--html", page], check=True)
        browser.show(page, width=1040, height=870)
        screenshot = browser.driver.get_screenshot_as_png()
    small = subprocess.check_output(["pngquant", "--nofs", "64"], input=screenshot)
    Path(picture).write_bytes(small)


if __name__ == "__main__":
    draw(sys.argv[1])
