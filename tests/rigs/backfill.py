"""Shows what acting on time gains and risks, on real clusters. `./dev backfill` runs it.

A job holds all but one core of a node, and another waits for the whole node. Then comes a job that
asks for an hour, and that profd has only seen take seconds.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from time import sleep
from typing import NamedTuple

from cluster import USER, obstacle, running_cluster
from hook import teach

# Well past the minute that is predicted, since Slurm enforces limits up to half a minute late.
OVERRUN_S = 130


class Case(NamedTuple):
    title: str
    act: str
    over_time_minutes: int
    takes_s: int
    is_backfilled: bool
    state: str = "COMPLETED"
    options: tuple[str, ...] = ()


CASES = [
    Case("annotating", "no", 60, 5, False),
    Case("acting", "yes", 60, 5, True),
    Case("acting, under-predicted", "yes", 60, OVERRUN_S, True),
    Case("refusing to act, under-predicted", "yes", 0, OVERRUN_S, False),
    Case("what it refuses, done by hand", "no", 0, OVERRUN_S, True, "TIMEOUT", ("--time-min=1",)),
]


def play(case: Case) -> tuple[str, bool]:
    with running_cluster(f"OverTimeLimit={case.over_time_minutes}") as cluster:
        cluster.configure(act=case.act, timeout_ms=1000)
        cluster.sync()
        teach(cluster.daemon, f"{USER}/padded", node="small", duration_s=5)

        def submit(name: str, cores: int, minutes: int, script: str, *options: str) -> str:
            shape = ["--nodelist=small", "--nodes=1", f"--ntasks={cores}", f"--time={minutes}"]
            job, _ = cluster.sbatch(f"--job-name={name}", *shape, *options, script=script)
            sleep(2)
            return job

        def started(job: str) -> int:
            return int(cluster.job(job, "StartTime"))

        def waited_s(job: str) -> int:
            return started(job) - int(cluster.job(job, "SubmitTime"))

        submit("blocker", 7, 3, "sleep 30")
        whole = submit("whole", 8, 10, "sleep 10")
        # The step at the end shows that a job past its limit can still start one.
        padded = submit("padded", 1, 60, f"sleep {case.takes_s} && srun true", *case.options)
        while cluster.run("squeue", "--noheader").stdout:
            sleep(2)

        state = cluster.job(padded, "State")
        row = f"{case.title:34}{waited_s(padded):4} s  {state:10}{waited_s(whole):16} s"
        as_expected = (started(padded) < started(whole), state) == (case.is_backfilled, case.state)
        return row + ("" if as_expected else "  UNEXPECTED"), as_expected


def main() -> None:
    if obstacle():
        sys.exit(f"backfill: {obstacle()}")
    with ThreadPoolExecutor(len(CASES)) as pool:
        rows, verdicts = zip(*pool.map(play, CASES))
    print(f"{'':34}WAITED  OUTCOME    WHOLE NODE WAITED", *rows, sep="\n")
    sys.exit(0 if all(verdicts) else 1)


if __name__ == "__main__":
    main()
