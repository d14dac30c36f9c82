"""What a head start does to the waits of public logs, by `profctl simulate`."""

import json
import subprocess
from collections.abc import Iterator
from statistics import geometric_mean
from typing import Any, NamedTuple

from figures import NOTHING, Cells, amount, percent
from records import Failure
from study import Study

Result = dict[str, Any]


class Site(NamedTuple):
    name: str
    file: str
    cores: int
    is_in_mean: bool = True


SITES = [
    Site("KTH SP2", "jobs/kth-sp2.swf", 100),
    Site("SDSC Blue", "jobs/sdsc-blue.swf", 1152),
    Site("HPC2N", "jobs/hpc2n.swf", 240),
    # Its gain is so large that it would decide a mean.
    Site("RICC", "jobs/ricc.swf", 8192, is_in_mean=False),
]
SCHEDULERS: dict[str, list[str]] = {
    "easy": [],
    "slurm": ["--scheduler=slurm"],
    "slurm with fair share": ["--scheduler=slurm", "--fair-share=7d"],
}
POLICIES = "by_request", "profd", "by_truth"
FIGURES = {
    "slowdown": "slowdown",
    "mean wait": "mean_wait_s",
    "99th percentile": "p99_wait_s",
    "longest": "max_wait_s",
    "wide jobs": "wide_wait_s",
}


def simulate(study: Study, site: Site, options: list[str]) -> Result:
    profctl = study.program.parents[1] / "client" / "profctl"
    words = ["simulate", "--json", f"--cores={site.cores}", *options]
    done = subprocess.run(
        [profctl, *words, study.directory / site.file], capture_output=True, text=True
    )
    if done.returncode != 0:
        raise Failure(done.stderr.strip())
    return dict(json.loads(done.stdout))


def ratio(results: list[Result], policy: str, key: str) -> str:
    pairs = [(r["policies"][policy][key], r["policies"]["first_come"][key]) for r in results]
    if not all(own and plain for own, plain in pairs):
        return NOTHING
    return f"{geometric_mean(own / plain for own, plain in pairs):.2f}"


def ratios(results: list[Result], policy: str) -> dict[str, str]:
    return {column: ratio(results, policy, key) for column, key in FIGURES.items()}


def minutes(seconds: float | None) -> str:
    return NOTHING if seconds is None else amount(seconds / 60)


def of_site(site: Site, result: Result) -> Iterator[Cells]:
    plain = result["policies"]["first_come"]
    texts = {
        "jobs": f"{result['jobs']:,}",
        "slowdown": amount(plain["slowdown"]),
        "mean wait": minutes(plain["mean_wait_s"]),
        "mean wait in the log": minutes(result["logged"]["mean_wait_s"]),
    }
    yield Cells("first-come", site.name, texts)
    for policy in POLICIES:
        yield Cells("logs", f"{site.name}, {policy}", ratios([result], policy))

    for policy, judged in result["start_times"].items():
        ours, planned = judged["predicted"], judged["requested"]
        texts = {
            "jobs": f"{judged['jobs']:,}",
            "median error": minutes(ours["median_error_s"]),
            "median, from requests": minutes(planned["median_error_s"]),
            "mean error": minutes(ours["mean_error_s"]),
            "mean, from requests": minutes(planned["mean_error_s"]),
            "in range": percent(ours["within_range"], 0) if judged["jobs"] else NOTHING,
        }
        yield Cells("starts", f"{site.name}, {policy}", texts)


def queue(study: Study) -> Iterator[Cells]:
    results = {
        site: simulate(study, site, []) for site in SITES if study.has(site.name, site.file)
    }
    for site, result in results.items():
        yield from of_site(site, result)

    averaged = [site for site in SITES if site.is_in_mean]
    if not all(site in results for site in averaged):
        return
    for name, options in SCHEDULERS.items():
        each = [simulate(study, site, options) if options else results[site] for site in averaged]
        for policy in POLICIES:
            yield Cells("means", f"{name}, {policy}", ratios(each, policy))
