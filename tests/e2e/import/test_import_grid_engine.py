"""Grid Engine's accounting file."""

import json

import pytest
from accounting import MIB, NOON
from batch_logs import GIB, grid_engine, grid_engine_fields, only_run, outcomes, univa
from harness import DATA
from importing import counts, send, send_text, write

pytestmark = pytest.mark.usefixtures("slurm_site")

RECORDED = DATA / "accounting" / "grid-engine-8.1.9"
DELETED = dict(failed=100, exit_status=137)


@pytest.fixture
def recorded():
    return send(RECORDED).records


def named(runs, name):
    return [run for run in runs if run["task"] == f"ann/{name}"]


def test_a_record_becomes_a_run(recorded):
    assert named(recorded, "fits") == [
        dict(
            task="ann/fits",
            id="sge:1@1798615581",
            recorded_by="scheduler",
            user="ann",
            account="climate",
            partition="all.q",
            node="n1",
            cores=1,
            node_count=1,
            submitted_at=1798615579,
            ended_at=1798615587,
            duration_s=6,
            requested_s=600,
            cpu_s=0.129,
            requested_bytes=GIB,
            peak_memory_bytes=115957760,
            outcome="ok",
        )
    ]


def test_how_real_jobs_ended(recorded):
    ended = {}
    for run in recorded:
        ended.setdefault(run["task"].removeprefix("ann/"), []).append(run["outcome"])
    assert ended == dict(
        dict.fromkeys(["fits", "instant", "threads", "tight"], ["ok"]),
        **dict.fromkeys(["hard_limit", "soft_limit", "cpu_limit", "notified"], ["timeout"]),
        **dict.fromkeys(["fails", "refused"], ["failed"]),
        **dict.fromkeys(["deleted", "rescheduled"], ["cancelled"]),
        too_big=["oom"],
        array=["ok"] * 3,
        again=["cancelled"] * 2,
    )
    assert len({run["id"] for run in recorded}) == len(recorded)


def test_real_parallel_jobs(recorded):
    (threads,), (tight,) = named(recorded, "threads"), named(recorded, "tight")
    assert (threads["cores"], threads["requested_bytes"]) == (4, 4 * 500 * MIB)
    assert (tight["cpu_s"], tight["peak_memory_bytes"]) == (0.312, 7655424 + 98975744 + 18964480)


def test_the_tasks_of_a_parallel_job_count_once_and_by_host_from_any_file(directory):
    job = dict(slots=8, cpu=10, category="-l h_vmem=2G -pe mpi 8")
    tasks = [
        grid_engine(**job, hostname="n2", pe_taskid="1.n2", maxvmem=2 * GIB, seconds=100),
        grid_engine(**job, hostname="n2", pe_taskid="2.n2", maxvmem=3 * GIB, start=NOON + 100),
        grid_engine(**job, hostname="n2", pe_taskid="3.n2", maxvmem=GIB, start=NOON + 100),
    ]
    write(directory, "".join(tasks), "accounting.0")
    write(directory, tasks[-1] + grid_engine(**job, maxvmem=GIB, seconds=700), "accounting")
    (run,) = send(directory / "accounting", directory / "accounting.0").records
    assert (run["node_count"], run["cpu_s"]) == (2, 40)
    assert (run["requested_bytes"], run["peak_memory_bytes"]) == (8 * GIB, 4 * GIB)


@pytest.mark.parametrize(
    "category, seconds, bytes, gpus",
    [
        ("-l h_rt=1:30:00,h_vmem=2g -binding linear:1", 5400, 2e9, None),
        ("-l gpu=2,h_rt=2::,mem_free=1.500G", 7200, 1.5 * GIB, 2),
        ("-q x -l s_rt=60,h_rt=INFINITY -soft -l h_vmem=1G,gpu=1", 60, None, None),
        ("-l my_h_rt=5", None, None, None),
    ],
)
def test_requests(category, seconds, bytes, gpus):
    run = only_run(grid_engine(category=category, maxvmem=5000))
    assert (run.get("requested_s"), run.get("requested_bytes")) == (seconds, bytes)
    assert (run.get("gpus"), run["peak_memory_bytes"]) == (gpus, 5000)


def test_univa_has_milliseconds_a_folder_and_resident_memory():
    job = dict(maxvmem=9 * GIB, maxrss=GIB, cwd="/work/ann", slots=2)
    run = only_run(univa(**job, category="-l h_vmem=8G,m_mem_free=1.000G"))
    assert (run["ended_at"], run["duration_s"], run["work_dir"]) == (NOON + 600, 600, "/work/ann")
    assert (run["requested_bytes"], run["peak_memory_bytes"]) == (2 * GIB, GIB)
    assert only_run(univa(**job, category="-l h_vmem=8G"))["peak_memory_bytes"] == 9 * GIB


@pytest.mark.parametrize("group", ["usage", "eusage"])
def test_the_json_of_release_9_gives_the_same_run(group):
    fields = grid_engine_fields(cpu=50, maxvmem=GIB, ru_maxrss=7)
    as_json = {key: value for key, value in fields.items() if value != "NONE"}
    for time in "submission_time", "start_time", "end_time":
        as_json[time] *= 10**6
    as_json["usage"] = {
        "rusage": dict(ru_maxrss=as_json.pop("ru_maxrss")),
        group: dict(cpu=as_json.pop("cpu"), maxvmem=as_json.pop("maxvmem")),
    }
    assert only_run(json.dumps(as_json)) == only_run(grid_engine(**fields))


@pytest.mark.parametrize(
    "line, outcome",
    [
        (univa(failed=44, exit_status=137), "timeout"),
        (univa(failed=46, exit_status=137), "oom"),
        (univa(failed=52, exit_status=137), "oom"),
        (univa(failed=100, exit_status=143, qdel_info="ann@login"), "cancelled"),
        (grid_engine(failed=37, exit_status=137, category="NONE"), "timeout"),
        (grid_engine(failed=37, exit_status=137), "oom"),
        (grid_engine(exit_status=137, category="-l h_vmem=1G", maxvmem=GIB), "oom"),
        (grid_engine(exit_status=137), "failed"),
        (grid_engine(**DELETED, category="-l mem_free=1G", maxvmem=9 * GIB), "cancelled"),
        (grid_engine(failed=15), "ok"),
        (grid_engine(failed=100), "failed"),
    ],
)
def test_outcomes(line, outcome):
    assert outcomes(line) == [outcome]


def test_a_file_with_only_its_header_has_no_runs():
    sent = send_text("".join(RECORDED.read_text().splitlines(keepends=True)[:4]))
    assert (sent.counts, sent.stderr) == (counts(), "")


@pytest.mark.parametrize(
    "line, message",
    [
        (grid_engine()[:80] + "\n", "it lacks some of the 43 fields of Grid Engine's records"),
        (grid_engine(slots="x"), "slots is not a number: x"),
        ('{"job_number":1}\n', "it lacks the number start_time"),
    ],
)
def test_a_bad_record_costs_only_itself(line, message):
    sent = send_text(grid_engine(1) + line + grid_engine(2), status=1)
    assert sent.counts == counts(imported=2, rejected=1)
    assert sent.stderr == f"profctl: -: line 2: {message}\n"
