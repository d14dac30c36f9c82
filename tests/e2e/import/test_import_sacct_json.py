"""What sacct --json prints, from release 22.05 on."""

import json
import re
import subprocess

import pytest
from accounting import MIB, NOON, job, sacct, step
from harness import DATA, PLAIN_BUILD
from importing import CASES, counts, send, send_text, write

pytestmark = pytest.mark.usefixtures("slurm_site")

RELEASES = 22.05, 23.02, 23.11, 25.05
RECORDED = DATA / "accounting"


def wrapped(number, release, since):
    if release < since:
        return number
    return dict(set=number is not None, infinite=False, number=number or 0)


def words(word, release):
    return [word] if release >= 23.11 else word


def resources(**amounts):
    """gres_gpu stands for gres/gpu."""
    names = [(key + "_").split("_") for key in amounts]
    return [dict(type=n[0], name=n[1], id=1, count=c) for n, c in zip(names, amounts.values())]


def exit_code(status, signal, release):
    word = "SIGNALED" if signal else "ERROR" if status else "SUCCESS"
    code = dict(status=words(word, release))
    code["return_code"] = wrapped(None if signal else status, release, 23.11)
    if release >= 23.11:
        code["signal"] = dict(id=wrapped(signal or None, release, 23.11), name="")
    elif signal:
        code["signal"] = dict(signal_id=signal, name="")
    return code


def random_job(rng, id=1):
    nodes, seconds = rng.randrange(1, 4), rng.randrange(10, 9000)
    endings = [("COMPLETED", 0, 0)] * 4 + [("FAILED", 2, 0), ("OUT_OF_MEMORY", 0, 125)]
    endings += [("TIMEOUT", 0, 0), ("CANCELLED", 0, 9), ("REQUEUED", 0, 0), ("RUNNING", 0, 0)]
    steps = [
        dict(name=name, tasks=tasks, largest=largest, total=largest + (tasks - 1) * largest // 2)
        | dict(cpu=rng.randrange(9000), khz=rng.choice([None, 2000000]), busy=rng.randrange(100))
        | dict(ending=rng.choice(endings[:6]), nodes=1 if name == "batch" else nodes)
        for name, tasks in [("batch", 1), (0, 2 * nodes), (1, nodes)][: rng.randrange(4)]
        for largest in [2 * rng.randrange(1, 10**9)]
    ]
    return dict(id=id, start=NOON + 10**4 * id, seconds=seconds, nodes=nodes, steps=steps) | dict(
        name=rng.choice(["align", "r\u00e9sum\u00e9", 'a\\"}],', "<b>"]),
        minutes=rng.choice([None, 200]),
        ending=rng.choice(endings),
        gpus=rng.randrange(1, 5),
    )


def step_as_json(of, given, release):
    name, (state, status, signal) = given["name"], given["ending"]
    id = name if release < 23.02 else dict(job_id=of["id"], step_id=str(name))
    usage = dict(gres_gpuutil=given["busy"], gres_gpumem=9)
    return dict(
        time=dict(
            elapsed=of["seconds"],
            start=wrapped(of["start"], release, 23.11),
            end=wrapped(of["start"] + of["seconds"], release, 23.11),
            total=dict(seconds=given["cpu"], microseconds=1250000),
        ),
        exit_code=exit_code(status, signal, release),
        nodes=dict(count=given["nodes"], range="n1", list=["n1"]),
        tasks=dict(count=given["tasks"]),
        CPU=dict(requested_frequency=dict(max=wrapped(given["khz"], release, 23.02))),
        kill_request_user="",
        state=words(state, release),
        step=dict(id=f"{of['id']}.{name}" if release >= 23.11 else id, name="a.out"),
        tres=dict(
            requested=dict(
                max=resources(mem=given["largest"]), total=resources(mem=given["total"], **usage)
            ),
            consumed=dict(max=resources(mem=1)),
        ),
    )


def as_json(given, release=25.05):
    state, status, signal = given["ending"]
    nodes, start = given["nodes"], given["start"]
    held = resources(cpu=4 * nodes, mem=9000 * nodes, energy=-2, node=nodes, gres_gpu=given["gpus"])
    requeued = state == "REQUEUED" and release >= 23.11
    return dict(
        account="lab",
        comment=dict(administrator="profd:bound=900,conf=0.95", job=None),
        cluster="c",
        derived_exit_code=exit_code(0, 0, release),
        time=dict(
            elapsed=given["seconds"],
            start=start,
            end=start + given["seconds"],
            submission=start - 5,
            limit=wrapped(given["minutes"], release, 23.02),
            total=dict(seconds=0, microseconds=0),
        ),
        exit_code=exit_code(status, signal, release),
        job_id=given["id"],
        name=given["name"],
        nodes=f"n[1-{nodes}]",
        partition="main",
        state=dict(current=["PENDING", state] if requeued else words(state, release)),
        steps=[step_as_json(given, each, release) for each in given["steps"]],
        tres=dict(allocated=held, requested=[]),
        user="ann",
        working_directory="/work",
    )


def as_rows(given):
    def ending(state, status, signal):
        return dict(State=state, ExitCode=f"{status}:{signal}")

    nodes, times = given["nodes"], (given["start"], given["seconds"])
    yield job(given["id"], *times, **ending(*given["ending"])) | dict(
        JobName=given["name"],
        Account="lab",
        Partition="main",
        WorkDir="/work",
        Submit=given["start"] - 5,
        AdminComment="profd:bound=900,conf=0.95",
        TimelimitRaw=given["minutes"] or "UNLIMITED",
        NodeList=f"n[1-{nodes}]",
        AllocTRES=f"cpu={4 * nodes},mem={9000 * nodes}M,node={nodes},gres/gpu={given['gpus']}",
    )
    for each in given["steps"]:
        yield step(f"{given['id']}.{each['name']}", *times, **ending(*each["ending"])) | dict(
            NNodes=each["nodes"],
            NTasks=each["tasks"],
            MaxRSS=each["largest"],
            TRESUsageInTot=f"mem={each['total']},gres/gpuutil={each['busy']},gres/gpumem=9",
            TotalCPU=each["cpu"] + 1.25,
            ReqCPUFreqMax=each["khz"] or "Unknown",
        )


def output(jobs, release=25.05, **style):
    parts = [("jobs", jobs), ("meta", {"slurm": {}}), ("errors", []), ("warnings", [])]
    return json.dumps(dict(parts if release >= 23.11 else parts[1:] + parts[:1]), **style)


@pytest.fixture
def jobs(rng):
    return [as_json(random_job(rng, id) | dict(ending=("COMPLETED", 0, 0))) for id in range(1, 41)]


@pytest.mark.parametrize("release", RELEASES)
def test_each_release_gives_the_runs_of_the_text(rng, release):
    jobs = [random_job(rng, id) for id in range(1, 101)]
    from_text = send_text(sacct([row for each in jobs for row in as_rows(each)]))
    from_json = send_text(output([as_json(each, release) for each in jobs], release))
    assert from_json.records == from_text.records and from_json.counts == from_text.counts
    assert {"gpu_s", "mhz", "cpu_s", "issued_bound_s"} < {k for r in from_json.records for k in r}


def test_a_real_slurms_json_gives_the_runs_of_its_text():
    from_text, from_json = (send(RECORDED / f"sacct-26.05.5.{end}") for end in ("txt", "json.gz"))
    assert from_json.records == from_text.records and len(from_json.records) == 20


def test_a_real_slurm_22_05_gives_nearly_the_same():
    from_text = send(RECORDED / "sacct-22.05.8.txt").records
    from_json = send(RECORDED / "sacct-22.05.8.json.gz", "--set=user=nobody").records
    assert len(from_json) == len(from_text) == 20
    expected = {run["id"]: run for run in from_text}
    # This release's JSON has no exit statuses, so it does not show that the job was warned.
    expected["slurm:rig:1"]["outcome"] = "failed"
    # It lists this restart before any job with GPUs, when nothing shows yet that they are recorded.
    del expected["slurm:rig:2:1"]["gpus"]
    for run in from_json:
        # The text rounds a job's CPU time, and the JSON has only that of each step.
        assert run == pytest.approx(expected[run["id"]], abs=0.0025, rel=0)


def test_a_user_that_slurm_does_not_name_is_nobodys():
    sent = send(RECORDED / "sacct-22.05.8.json.gz")
    assert all(run["task"].startswith("-/") for run in sent.records)
    assert "the user of 20 jobs is unknown" in sent.stderr


def test_a_job_needs_little():
    (run,) = send(CASES / "sacct-one-line.json").records
    assert (run["task"], run["id"], run["duration_s"]) == ("ann/sim", "slurm::1", 60)


def test_any_layout_gives_the_same_runs(jobs):
    expected = send_text(output(jobs)).records
    for text in [
        output(jobs, indent=2, ensure_ascii=False).replace("\n", "\r\n"),
        "\ufeff[ann@login ~]$ sacct --json\n" + output(jobs, indent=1, sort_keys=True) + "\n[~]$ ",
        re.sub(r": (\d+)", r': "\1"', output(jobs)),
        output(jobs[:9]) + "\n" + output([]) + output(jobs[9:], 22.05),
        json.dumps(jobs, indent=2),
        "".join(json.dumps(each) + "\n" for each in jobs),
    ]:
        sent = send_text(text)
        assert (sent.records, sent.stderr) == (expected, "")


def test_a_name_that_is_not_utf8_and_a_long_script(jobs):
    text = output([jobs[0] | dict(name="@", script="x" * 2**21)]).encode().replace(b"@", b"a\xe9")
    assert send("-", input=text).records[0]["task"] == "ann/a?"


def test_an_output_that_breaks_off_gives_its_whole_jobs_and_an_error(jobs, rng, directory):
    text, expected = output(jobs), send_text(output(jobs)).records
    cuts = [rng.randrange(20, len(text)) for _ in range(30)]
    sent = send(*(write(directory, text[:cut], str(cut)) for cut in cuts), status=1)
    assert sent.stderr.count("the JSON is damaged or cut short") == len(cuts)
    assert sent.records and all(run in expected for run in sent.records)


def test_damage_anywhere_is_survived(jobs, rng, directory):
    paths = []
    for i in range(200):
        data = bytearray(output(jobs[:3]).encode())
        for _ in range(rng.randrange(1, 4)):
            at = rng.randrange(12, len(data))
            data[at : at + rng.randrange(3)] = bytes([rng.choice(b'{}[]",:\\\0\xff-e9 ')])
        paths.append(write(directory, bytes(data), f"damaged{i}"))
    sent = send(*paths, status=1)
    assert sent.counts["imported"] > 100 and sent.counts["rejected"] > 10


def test_a_bad_job_costs_only_itself(jobs):
    bad = [dict(job_id=77, name="from squeue"), 5, jobs[2] | dict(job_id=78, name=float("nan"))]
    sent = send_text(output([jobs[0], *bad, jobs[1]]), status=1)
    assert sent.counts == counts(imported=2, rejected=3)
    assert "job 77: it lacks time.elapsed" in sent.stderr and "job 78: invalid JSON" in sent.stderr


@pytest.mark.parametrize(
    "rest, message",
    [
        (dict(errors=[dict(description="Unable to parse time format")]), "Unable to parse time"),
        (dict(nodes=[]), "has no list of jobs"),
    ],
)
def test_an_output_without_jobs_says_why(rest, message):
    assert message in send_text(json.dumps(dict(meta=dict(Slurm={}), **rest)), status=1).stderr


def test_a_run_with_a_field_named_meta_stays_a_run():
    (run,) = send_text('{"meta": {"jobs": []}, "task": "t", "duration_s": 5}').records
    assert run["task"] == "t"


def test_one_line_may_be_longer_than_the_memory_that_is_allowed(jobs):
    line = output([jobs[0] | dict(script="x" * MIB)] * 100).encode()
    command = ["prlimit", f"--data={60 * MIB}", PLAIN_BUILD / "client/profctl", "backtest", "-"]
    done = subprocess.run(command, input=line, capture_output=True, check=True)
    assert b"99 repeated" in done.stdout
