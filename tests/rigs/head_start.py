"""Runs one workload on two real Slurm clusters, with and without `act = yes`, and holds the gain
against what `profctl simulate` predicts from the second's accounting. `./dev head-start` runs it.

Every job requests the same time, so only a prediction can tell the short ones from the long.
"""

import json
import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean
from typing import NamedTuple

from cluster import PATIENT, USER, Cluster, obstacle, running_cluster

PRIORITY = "PriorityType=priority/multifactor", "PriorityWeightAge=100000"
REQUEST_MINUTES = 10
SUBMIT_EVERY_S = 0.5
EARLIER_RUNS = 8
# Slurm takes a second or two to start each job, and the simulation takes none.
TOLERANCE = 0.15
SACCT = "JobID,JobName,User,Partition,State,Submit,Start,End,Elapsed,Timelimit,NCPUS,NNodes"


class Kind(NamedTuple):
    name: str
    cores: int
    seconds: int
    jobs: int


class Outcome(NamedTuple):
    release: str
    waits_s: dict[str, list[int]]
    limits: list[str]
    simulated: dict[str, dict[str, float]]


KINDS = [Kind("long", 4, 100, 12), Kind("short", 2, 4, 60), Kind("tiny", 1, 2, 48)]


def workload() -> list[Kind]:
    """Long jobs fill the machine. The other long ones come early among the short."""
    long, *others = ([kind] * kind.jobs for kind in KINDS)
    short = [job for jobs in others for job in jobs]
    random.Random(1).shuffle(short)
    mixed = [job for pair in zip(long[6:], short) for job in pair]
    return long[:6] + mixed + short[len(long[6:]) :]


def write_earlier_runs(cluster: Cluster) -> str:
    """One at a time, so that they add no waiting to the simulation."""
    rows = ["task,user,cores,requested_s,submitted_at,duration_s"]
    for number, kind in enumerate(KINDS * EARLIER_RUNS):
        at = int(time.time()) - 86400 + 200 * number
        request_s = 60 * REQUEST_MINUTES
        rows.append(f"{USER}/{kind.name},{USER},{kind.cores},{request_s},{at},{kind.seconds}")
    path = cluster.home / "earlier.csv"
    path.write_text("\n".join(rows) + "\n")
    return str(path)


def simulate(cluster: Cluster, earlier: str) -> dict[str, dict[str, float]]:
    jobs, nodes = cluster.home / "jobs.txt", cluster.home / "nodes.txt"
    listing = ["env", "-u", "SLURM_TIME_FORMAT", "sacct", "-aP", "-S", "now-1hour", "-o", SACCT]
    jobs.write_text(cluster.run(*listing).stdout)
    nodes.write_text(cluster.run("scontrol", "show", "node").stdout)
    done = cluster.ctl("simulate", "--json", "--scheduler=slurm", earlier, jobs, nodes)
    return json.loads(done.stdout)["policies"]


def play(act: str) -> Outcome:
    with running_cluster(*PRIORITY, "MinJobAge=3600") as cluster:
        cluster.configure(**PATIENT, act=act, advise="no")
        cluster.sync()
        earlier = write_earlier_runs(cluster)
        cluster.ctl("import", earlier)

        began = time.monotonic()
        for number, kind in enumerate(workload()):
            time.sleep(max(0, began + number * SUBMIT_EVERY_S - time.monotonic()))
            shape = [f"--cpus-per-task={kind.cores}", f"--time={REQUEST_MINUTES}"]
            cluster.sbatch(f"--job-name={kind.name}", *shape, script=f"sleep {kind.seconds}")
        while cluster.run("squeue", "--noheader").stdout:
            time.sleep(5)

        columns = "--Format=Name,SubmitTime,StartTime,State,TimeLimit,TimeMin"
        listing = cluster.run("squeue", "--noheader", "--states=all", "--sort=i", columns).stdout
        rows = [line.split() for line in listing.splitlines()]
        waits_s: dict[str, list[int]] = {kind.name: [] for kind in KINDS}
        for name, submitted, started, *_ in rows:
            waits_s[name].append(int(started) - int(submitted))
        return Outcome(
            cluster.run("sinfo", "--version").stdout.split()[1],
            waits_s,
            [" ".join(row[3:]) for row in rows],
            simulate(cluster, earlier),
        )


def mean_wait_s(outcome: Outcome) -> float:
    return fmean(wait for waits in outcome.waits_s.values() for wait in waits)


def main() -> None:
    if obstacle():
        sys.exit(f"head-start: {obstacle()}")
    with ThreadPoolExecutor() as pool:
        plain, acting = pool.map(play, ["no", "yes"])

    print(f"Slurm {plain.release}, {len(plain.limits)} jobs. Mean waits:")
    print(f"{'':8}{'act = no':>10}{'act = yes':>11}")
    for name in plain.waits_s:
        print(f"{name:8}{fmean(plain.waits_s[name]):8.0f} s{fmean(acting.waits_s[name]):9.0f} s")
    print(f"{'all':8}{mean_wait_s(plain):8.0f} s{mean_wait_s(acting):9.0f} s")

    real = mean_wait_s(acting) / mean_wait_s(plain) - 1
    waits = {policy: figures["mean_wait_s"] for policy, figures in plain.simulated.items()}
    predicted = waits["profd"] / waits["first_come"] - 1
    print(f"The change was {real:+.0%}, and profctl simulate predicted {predicted:+.0%}.")

    completed = all(limits.startswith("COMPLETED") for limits in acting.limits)
    if plain.limits != acting.limits or not completed:
        sys.exit("head-start: some job's limits or outcome differ")
    print("Every job completed, with the same limits on both clusters.")
    if real >= 0 or abs(real - predicted) > TOLERANCE:
        sys.exit("head-start: the gain is not as predicted")


if __name__ == "__main__":
    main()
