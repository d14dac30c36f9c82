"""profctl report, from the daemon and from files."""

import json
from collections import defaultdict

import pytest
from harness import DATA, profctl
from importing import table, write
from sample_site import jobs
from users import NOBODY, User, configure, needs_root

HOUR = 3600


def runs(task, count, **fields):
    usual = dict(task=task, duration_s=HOUR, requested_s=10 * HOUR, cores=4)
    return [usual | dict(id=str(fields) + str(i)) | fields for i in range(count)]


def memory(used_gb, requested_gb):
    return dict(peak_memory_bytes=used_gb * 1e9, requested_bytes=requested_gb * 1e9)


HISTORY = [
    *runs("ann/big", 10, node_count=2, **memory(2, 10)),
    *runs("ann/big", 5, outcome="failed", duration_s=1),
    *runs("ann/rare", 1),
    *runs("bob/fat", 5, cores=1, **memory(20, 200)),
    *runs("site", 3, requested_s=HOUR + 60),
    *runs("bob/unlimited", 3, requested_s=None),
]


@pytest.fixture(params=["daemon", "file"])
def report(request, daemon, directory):
    def report(history, *options):
        path = write(directory, "".join(json.dumps(run) + "\n" for run in history))
        if request.param == "file":
            return profctl("report", path, *options).stdout
        daemon.ctl("import", path)
        return daemon.ctl("report", *options).stdout

    return report


def tasks(report, history, *options):
    return {task["task"]: task for task in json.loads(report(history, "--json", *options))["tasks"]}


def test_unused_hours_by_task_with_limits_to_ask_for(report):
    found = tasks(report, HISTORY)
    assert list(found) == ["bob/fat", "ann/big", "ann/rare", "site"]
    big = found["ann/big"]
    assert (big["runs"], big["requested_core_h"], big["unused_core_h"]) == (10, 400, 360)
    assert (big["requested_gb_h"], big["unused_gb_h"]) == (200, 160)
    assert HOUR < big["advised_s"] < 10 * HOUR and 2e9 < big["advised_bytes"] < 1e10
    hours, minutes, _ = map(int, big["sbatch_time"].split(":"))
    assert hours * HOUR + minutes * 60 == big["advised_s"]
    assert int(big["sbatch_mem"].removesuffix("M")) * 2**20 == big["advised_bytes"]
    assert found["ann/rare"]["sbatch_time"] is None and found["ann/rare"]["unused_gb_h"] is None


def test_a_request_is_raised_only_if_it_was_too_small(report):
    tight = dict(duration_s=47 * HOUR, requested_s=48 * HOUR, **memory(1, 1))
    history = runs("a", 3, **tight) + runs("b", 3, outcome="timeout", **tight)
    found = tasks(report, history + runs("c", 3, outcome="oom", **memory(0.001, 1)))
    assert found["a"]["sbatch_time"] == "2-00:00:00"
    assert found["b"]["advised_s"] > 48 * HOUR and found["b"]["unused_core_h"] == 0
    assert found["c"]["advised_bytes"] > 1e9 and found["c"]["unused_gb_h"] == 0


def test_users_sum_their_tasks(report):
    result = json.loads(report(HISTORY, "--json", "--by", "user", "--sort", "memory"))
    assert [(user["user"], user["unused_core_h"]) for user in result["users"]] == [
        ("bob", 45),
        ("ann", 396),
        (None, pytest.approx(0.2)),
    ]
    assert result["users"][1]["first_task"]["task"] == "ann/big"
    assert result["total"]["unused_gb_h"] == 1060


@pytest.mark.parametrize("source", ["daemon", "file"])
@pytest.mark.parametrize("task, each", [("user+name", 50), ("name+user", 50), ("name", 5)])
def test_the_sites_tasks_count_for_the_users_who_ran_them(daemon, directory, source, task, each):
    rows = [
        dict(user=user, name=name, duration="1h", requested_s=f"{hours}h", cores=cores)
        for name, hours in [("md", 3), ("sim", 2)]
        for user, cores in [("ann", 1), ("bob", 2)] * each
    ]
    arguments = [write(directory, table(rows)), f"--map=user=user,task={task}"]
    if source == "daemon":
        daemon.ctl("import", *arguments)
        arguments = []

    users = daemon.json("report", *arguments, "--by=user")["users"]
    assert [(user["user"], user["runs"], user["unused_core_h"]) for user in users] == [
        ("bob", 2 * each, 6 * each),
        ("ann", 2 * each, 3 * each),
    ]
    assert all("md" in user["first_task"]["task"] for user in users)
    anns = daemon.json("report", *arguments, "--user=ann")["tasks"]
    assert [(row["unused_core_h"], row["latest"]["cores"]) for row in anns] == [
        (2 * each, 1),
        (each, 1),
    ]


@needs_root
@pytest.mark.parametrize("private, seen", [("yes", ["nobody", None]), ("no", ["bob", "nobody"])])
def test_other_users_shares_are_as_private_as_their_tasks(daemon, private, seen):
    configure(daemon, f"[access]\nprivate_tasks = {private}\n")
    for user in "bob", "nobody":
        daemon.call("observe", task="bob:md", user=user, duration_s=1, requested_s=9)
    (task,) = User(daemon, NOBODY).call("task.slack")["tasks"]
    assert [share["user"] for share in task["users"]] == seen


def test_the_table_can_be_narrowed(report):
    held, totals, requests, rest = report(HISTORY, "--user", "ann", "--limit", "1").split("\n\n")
    assert held.splitlines()[1].split() == ["ann/big", "15", "160", "80.0%", "0"]
    assert "Unused memory  160 of 200 GB-hours (80%)" in totals
    assert "Idle cores     not known" in totals
    assert requests.splitlines()[1].split()[:3] == ["ann/big", "360", "90.0%"]
    assert "--time=" in requests and "--mem=" in requests
    assert "396 of 440 requested core-hours" in rest and "the first 1 of 2 tasks" in rest
    assert "No run has" in report(HISTORY, "--user", "nobody")


def test_a_few_seconds_do_not_show_as_nothing(report):
    text = report(runs("t", 1, duration_s=2, cpu_s=2))
    assert text.splitlines()[1].split() == ["t", "1", "0.01", "75.0%"]


def result(report, history, *options):
    return json.loads(report(history, "--json", *options))


def test_idle_cores_come_before_unused_limits():
    path = DATA / "sacct" / "idle-cores.txt"
    rows = json.loads(profctl("report", path, "--json").stdout)["tasks"]
    assert [(row["user"], row["idle_core_h"], row["held_gpu_h"]) for row in rows] == [
        ("eve", 25400, None),
        ("bob", 1260, None),
        ("ann", 60, 80),
    ]
    assert [row["advised_cores"] for row in rows] == [1, 1, None]
    assert rows[2]["idle_gpu_h"] is None
    by_time = json.loads(profctl("report", path, "--json", "--sort=time").stdout)["tasks"]
    assert [row["user"] for row in by_time] == ["bob", "ann", "eve"]


def hours_of(job):
    """The definitions of the manual, for one job."""
    hours = job["duration_s"] / HOUR
    cores, gpus = job["cores"] * hours, job["gpus"] * hours
    sums = dict(jobs=1, held_core_h=cores, held_gpu_h=gpus)
    if job["outcome"] in ("timeout", "oom"):
        sums |= dict(lost_core_h=cores, lost_gpu_h=gpus, lost_energy_j=job["energy_j"])
    else:
        sums["idle_core_h"] = max(0, cores - job["cpu_s"] / HOUR)
        sums["idle_gpu_h"] = max(0, gpus - job["gpu_s"] / HOUR)
    if job["outcome"] != "failed":
        unused_bytes = max(0, job["requested_bytes"] - job["peak_memory_bytes"])
        sums["unused_gb_h"] = hours * unused_bytes / 1e9
    return sums


@pytest.mark.parametrize("by", ["task", "user", "account", "partition"])
def test_a_period_has_the_sums_of_the_jobs_that_ended_in_it(report, by):
    history = jobs(300)
    ends = sorted(job["ended_at"] for job in history)
    since, until = ends[30], ends[280]
    expected = defaultdict(lambda: defaultdict(float))
    for job in history:
        for key, value in hours_of(job).items():
            if since <= job["ended_at"] < until:
                expected[job[by]][key] += value

    rows = result(report, history, f"--by={by}", f"--since={since}", f"--until={until}")[by + "s"]
    assert {row[by] for row in rows} == set(expected)
    for row in rows:
        sums = expected[row[by]]
        assert {key: row[key] or 0 for key in sums} == pytest.approx(sums)


def test_dates_are_days_in_utc_and_jobs_without_one_are_counted_as_left_out(directory):
    march = 1772323200
    history = [run for end in (march - 1, march, None) for run in runs("t", 1, ended_at=end)]
    path = write(directory, "".join(json.dumps(run) + "\n" for run in history))
    for option, end in ("--since", march), ("--until", march - 1):
        found = json.loads(profctl("report", path, option, "2026-03-01", "--json").stdout)
        assert (found["total"]["jobs"], found["last_ended_at"]) == (1, end)
        assert "Left out 1 job with no date" in profctl("report", path, option, "2026-03-01").stdout


def test_what_no_job_shows_is_null(report):
    total = result(report, runs("t", 2))["total"]
    unknown = "idle_core_h lost_core_h held_gpu_h idle_gpu_h unused_gb_h idle_energy_j"
    assert [total[key] for key in unknown.split()] == [None] * 6 and total["held_core_h"] == 8


def test_idle_gpus_and_the_energy_of_idle_and_lost_hours(report):
    node = dict(name="g", cores=16, gpus=4, idle_w=400, peak_w=2000)
    history = [
        node,
        *runs("half", 1, node="g", cpu_s=2 * HOUR),
        *runs("unused", 1, node="g", gpus=2, gpu_s=1, cpu_s=4 * HOUR),
        *runs("busy", 1, node="g", gpus=2, gpu_s=2 * HOUR, cpu_s=0),
        *runs("killed", 1, node="g", outcome="timeout", cpu_s=0),
        *runs("metered", 1, cpu_s=0, energy_j=5000),
    ]
    found = tasks(report, history, "--sort=gpus")
    watts = {name: (task["idle_energy_j"] or 0) / HOUR for name, task in found.items()}
    assert watts == pytest.approx(
        dict(half=50, unused=200, busy=0, killed=0, metered=5000 / HOUR), rel=1e-3
    )
    assert (found["killed"]["lost_energy_j"], found["killed"]["idle_core_h"]) == (100 * HOUR, None)
    assert [(name, task["idle_gpu_jobs"]) for name, task in found.items()][:2] == [
        ("unused", 1),
        ("busy", 0),
    ]


def test_the_daemon_prices_idling_by_its_measured_curve(daemon):
    daemon.call("node.set", name="n[1-2]", cores=4, idle_w=100, peak_w=400, **{"class": "c"})
    for _ in range(5):
        daemon.call("power.observe", node="n1", load=0, power_w=120)
    daemon.call("observe", task="t", node="n2", cores=4, duration_s=10, cpu_s=0)
    watts = daemon.call("power.get", node="n2")["curve_w"][0]
    assert watts > 110
    assert daemon.json("report")["total"]["idle_energy_j"] == pytest.approx(10 * watts)


def test_fewer_cores_get_the_time_that_the_same_work_may_then_take(report):
    wide = dict(cores=64, cpu_s=8 * HOUR, requested_s=HOUR + 60, **memory(1, 4))
    history = runs("a", 9, **wide) + runs("few", 2, **wide) + runs("b", 9, node_count=2, **wide)
    history += runs("mixed", 9, **wide) + runs("mixed", 1, **wide | dict(cpu_s=60 * HOUR))
    found = tasks(report, history + runs("ann/wrap", 9, **wide))
    assert found["a"]["options"].startswith("--ntasks=1 --cpus-per-task=10 --time=02:08:00 --mem=")
    assert found["b"]["advised_cores"] == 10 and "cpus" not in found["b"]["options"]
    assert [found[name]["advised_cores"] for name in ("few", "mixed", "ann/wrap")] == [None] * 3


def test_cores_are_not_cut_on_the_word_of_trials_or_crashes(report):
    serial = dict(cores=64, cpu_s=HOUR)
    history = runs("crashes", 9, outcome="failed", **serial) + runs("crashes", 1, **serial)
    history += runs("late", 3, outcome="timeout", cores=64, cpu_s=60 * HOUR)
    found = tasks(report, history + runs("late", 3, **serial))
    assert [task["advised_cores"] for task in found.values()] == [None, None]


def test_nobody_is_told_to_ask_for_more_than_the_partition_has_ever_given(report):
    def stopped(task, hours, partition="p"):
        limits = dict(duration_s=hours * HOUR, requested_s=hours * HOUR)
        return runs(task, 9, outcome="timeout", partition=partition, **limits)

    history = stopped("ann/below", 9) + stopped("ann/at", 10) + stopped("ann/alone", 10, "own")
    history += runs("ann/fat", 9, outcome="oom", partition="p", **memory(8, 8))
    history += runs("ann/wide", 9, partition="p", duration_s=9 * HOUR, cores=64, cpu_s=72 * HOUR)
    history += [run for user in "bcde" for run in runs(f"{user}/t", 1, partition="p")]
    found = tasks(report, history, "--user=ann")
    assert found["ann/below"]["options"] == "--time=10:00:00"
    assert found["ann/at"]["limit_s"] > 10 * HOUR and found["ann/at"]["options"] is None
    assert found["ann/alone"]["advised_s"] > 10 * HOUR
    assert found["ann/fat"]["limit_bytes"] > 8e9 and found["ann/fat"]["sbatch_mem"] is None
    assert found["ann/wide"]["advised_cores"] is None
    text = report(history, "--user=ann", "--message", "--limit=9")
    assert text.count("may need more than 10h 00m") == 2 and "Too few" not in text


@pytest.mark.parametrize(
    "prefix, one_node, two_nodes",
    [
        (
            "pbs",
            "-l walltime=25:00:00 -l select=1:ncpus=2:ngpus=2:mem=4gb",
            "-l walltime=25:00:00 and mem=4gb for each node in -l select",
        ),
        (
            "torque",
            "-l walltime=25:00:00 -l nodes=1:ppn=2:gpus=2 -l mem=4gb",
            "-l walltime=25:00:00 -l mem=8gb",
        ),
        (
            "sge",
            "-l h_rt=25:00:00 and 2 slots in -pe and 2G of memory for each slot",
            "-l h_rt=25:00:00 and 1G of memory for each slot",
        ),
        (
            "lsf",
            "-W 25:00 -n 2 -R 'span[hosts=1]' -R 'rusage[mem=4GB/host]' -M 4GB",
            "-W 25:00 -R 'rusage[mem=4GB/host]'",
        ),
    ],
)
def test_other_schedulers_jobs_get_their_own_options(directory, prefix, one_node, two_nodes):
    job = dict(cores=8, gpus=2, duration_s=24 * HOUR, cpu_s=HOUR, requested_s=25 * HOUR)
    job |= dict(requested_bytes=2**32, peak_memory_bytes=0.9 * 2**32)
    rows = [
        job | dict(task=task, node_count=nodes, id=f"{prefix}:{task}{i}")
        for task, nodes in [("one", 1), ("two", 2)]
        for i in range(9)
    ]
    found = json.loads(profctl("report", write(directory, table(rows)), "--json").stdout)["tasks"]
    assert {task["task"]: task["options"] for task in found} == dict(one=one_node, two=two_nodes)


def test_a_slash_in_a_jobs_name_makes_no_user(directory):
    path = write(directory, table(runs("sys/dashboard/lab", 3, user="ann")))
    text = profctl("report", path, "--user=ann", "--message").stdout
    assert "\nsys/dashboard/lab (3 jobs" in text and "a name of its own" in text


def test_a_message_finds_no_fault_with_what_a_job_needs(report):
    history = runs("ann:gpu", 9, user="ann", gpus=4, cpu_s=HOUR, **memory(1, 100))
    history += runs("ann:gpu", 1, user="ann", gpus=4, cpu_s=HOUR, **memory(60, 100))
    text = report(history, "--user=ann", "--message")
    assert "\ngpu (10 jobs" in text and "Time:" in text
    assert "Cores:" not in text and "Memory:" not in text


@pytest.mark.parametrize("id", ["77", "slurm:c:77", "pbs:77@1767225600"])
def test_a_message_names_the_worst_job_as_its_user_knows_it(directory, id):
    rows = runs("ann/t", 1) + runs("ann/t", 1, id=id, outcome="timeout")
    text = profctl("report", write(directory, table(rows)), "--user=ann", "--message").stdout
    assert "t (2 jobs, such as 77)" in text


def test_a_message_names_only_the_users_wasteful_tasks_and_their_options(report):
    history = [
        *runs("ann/serial\x1b[2J", 9, cores=32, cpu_s=HOUR, **memory(1, 64)),
        *runs("ann/fine", 9, cpu_s=4 * HOUR, requested_s=HOUR + 60, **memory(3, 4)),
        *runs("ann/late", 2, outcome="timeout", requested_s=HOUR),
        *runs("bob/secret", 9, cpu_s=4 * HOUR, requested_s=HOUR + 60),
    ]
    text = report(history, "--user=ann", "--message")
    worst = result(report, history, "--user=ann")["tasks"][0]
    assert text.startswith("Hello ann,") and "your 20 jobs" in text
    assert "serial\\x1b[2J (9 jobs" in text and f"Please try: {worst['options']}\n" in text
    assert "--cpus-per-task=1 " in text and "279 core-hours were idle" in text
    assert "8 core-hours, in 2 jobs that ran out of time" in text
    assert "fine" not in text and "secret" not in text
    assert "late" not in report(history, "--user=ann", "--message", "--limit=1")
    assert result(report, history, "--user=ann", "--message")["message"] == text
    assert "nothing that you need to change" in report(history, "--user=bob", "--message")


@pytest.mark.parametrize("by", ["task", "user", "account", "partition"])
def test_anonymous_output_has_no_name_and_the_same_figures(directory, by):
    names = dict(user="secret", account="secret", partition="secret", id="secret")
    rows = [run | names for task in ("secret/a", "secret") for run in runs(task, 1)]
    arguments = "report", write(directory, table(rows)), f"--by={by}", "--json", "--user=secret"
    hidden = profctl(*arguments, "--anonymous").stdout
    assert "secret" not in hidden and json.loads(hidden)[by + "s"][0][by] == f"{by} 1"
    assert json.loads(hidden)["total"] == json.loads(profctl(*arguments).stdout)["total"]


@pytest.mark.parametrize(
    "options",
    [
        "--by=node",
        "--confidence=1",
        "--template={name}",
        "--since=soon",
        "--since=2026",
        "--until=20260301",
        "--since=2026-03-01 --until=2026-03-01",
        "--message",
        "--user=ann --message --anonymous",
        "--html=- --json",
        "--cores=8",
    ],
)
def test_bad_options(options):
    assert "profctl report --help" in profctl("report", *options.split(), status=2).stderr


def test_a_run_inside_a_job_of_another_task_is_not_counted_again(daemon):
    usual = dict(duration_s=HOUR, cores=4, cpu_s=HOUR, ended_at=1.7e9)
    daemon.call("observe", task="ann/rule", id="slurm:c:1/ab", **usual)
    daemon.call("observe", task="ann/step", id="slurm:c:1", recorded_by="wrapper", **usual)
    daemon.call("observe", task="ann/job", id="slurm:c:1", recorded_by="scheduler", **usual)
    daemon.call("observe", task="ann/rule", id="slurm:c:2/cd", **usual)

    assert json.loads(daemon.ctl("report", "--json").stdout)["total"]["idle_core_h"] == 6
