"""What holds for the logs of all other schedulers, and for many files at once."""

import gzip
import json
import lzma
import subprocess

import pytest
from accounting import NOON
from batch_logs import GIB, clock, grid_engine, lsf, pbs_pro
from harness import BUILD, profctl, wait_until
from importing import counts, send, send_text, write

pytestmark = pytest.mark.usefixtures("slurm_site")

JUNK = [b"", b"-", b"e99", b"9" * 30, *(bytes([byte]) for byte in b'\0\xff":;= /')]


def random_job(rng, number):
    seconds = rng.randrange(10, 10**5)
    ending = rng.choice(["ok", "ok", "failed", "timeout", "oom"])
    return dict(
        number=number,
        user=rng.choice(["ann", "bob"]),
        name=rng.choice(["align", "fit.sh", "r\u00e9sum\u00e9", "<b>", "a;b"]),
        start=NOON + 1000 * number,
        seconds=seconds,
        limit=seconds if ending == "timeout" else seconds + rng.randrange(10, 10**5),
        cores=rng.randrange(1, 9),
        cpu=rng.randrange(1, seconds),
        gib=rng.randrange(2, 9),
        peak_kib=rng.randrange(1, 2**20),
        ending=ending,
    )


def in_pbs(job):
    return pbs_pro(
        f"{job['number']}.head",
        start=job["start"],
        seconds=job["seconds"],
        user=job["user"],
        jobname=job["name"],
        account='"climate"',
        exec_host=f"n1/0*{job['cores']}",
        Exit_status=dict(ok=0, failed=1, timeout=-29, oom=-27)[job["ending"]],
        asks=dict(walltime=clock(job["limit"]), mem=f"{job['gib'] * job['cores']}gb"),
        used=dict(cput=clock(job["cpu"]), mem=f"{job['peak_kib']}kb"),
    )


def in_grid_engine(job):
    return grid_engine(
        job["number"],
        job["start"],
        job["seconds"],
        owner=job["user"],
        job_name=job["name"],
        project="climate",
        slots=job["cores"],
        failed=dict(ok=0, failed=0, timeout=37, oom=37)[job["ending"]],
        exit_status=dict(ok=0, failed=1, timeout=137, oom=137)[job["ending"]],
        category=f"-l h_rt={job['limit']},h_vmem={job['gib']}G",
        cpu=job["cpu"],
        maxvmem=job["peak_kib"] * 1024,
    )


def in_lsf(job):
    return lsf(
        job["number"],
        job["start"],
        job["seconds"],
        hosts=["n1"] * job["cores"],
        status=64 if job["ending"] == "ok" else 32,
        info=dict(ok=0, failed=0, timeout=5, oom=16)[job["ending"]],
        effective=f"rusage[mem={job['gib'] * 1024}.00/task]",
        peak=job["peak_kib"],
        **{key: job[key] for key in ("user", "name", "limit", "cpu")},
    )


def run_of(job):
    return dict(
        task=f"{job['user']}/{job['name']}",
        account="climate",
        partition="main",
        outcome=job["ending"],
        ended_at=job["start"] + job["seconds"],
        duration_s=job["seconds"],
        requested_s=job["limit"],
        cores=job["cores"],
        cpu_s=job["cpu"],
        requested_bytes=job["gib"] * job["cores"] * GIB,
        peak_memory_bytes=job["peak_kib"] * 1024,
    )


each_scheduler = pytest.mark.parametrize("record", [in_pbs, in_grid_engine, in_lsf])


@pytest.fixture
def jobs(rng):
    return [random_job(rng, number) for number in range(1, 201)]


@each_scheduler
def test_every_log_gives_its_jobs_back(record, jobs):
    expected = sorted(map(run_of, jobs), key=lambda run: run["ended_at"])
    runs = send_text("".join(map(record, jobs))).records
    assert [{key: run[key] for key in expected[0]} for run in runs] == expected


@each_scheduler
def test_damage_to_some_lines_leaves_the_others_whole(record, jobs, rng):
    lines = [record(job).encode() for job in jobs]
    whole = send("-", input=b"".join(lines[::2])).records
    for i in range(1, len(lines), 2):
        line = bytearray(record(jobs[i] | dict(number=10**6 + i)).encode()[:-1])
        for _ in range(rng.randrange(1, 4)):
            at = rng.randrange(len(line))
            line[at : at + rng.choice([0, 1, 9])] = rng.choice(JUNK)
        lines[i] = line + b"\n"
    runs = send("-", input=b"".join(lines), status=1).records
    assert [run for run in whole if run not in runs] == []


@each_scheduler
def test_a_file_that_breaks_off_gives_no_wrong_figure(record, jobs, directory):
    line = record(jobs[0] | dict(name="align"))
    (whole,) = send_text(line[:-1]).records
    files = [write(directory, line + line[:end], f"cut{end}") for end in range(1, len(line))]
    for run in send(*files, status=1).records:
        assert run.items() <= whole.items()


@each_scheduler
def test_a_directory_of_files_gives_what_one_file_does(record, jobs, directory):
    logs = directory / "logs"
    (logs / "2026").mkdir(parents=True)
    write(logs, "no log", ".hidden")
    for day in range(10):
        text = "".join(map(record, jobs[day::10])).encode()
        name = f"2026/202601{day:02}" + (".gz" if day % 2 else "")
        write(logs, gzip.compress(text) if day % 2 else text, name)
    from_one = send_text("".join(map(record, jobs))).records
    assert sorted(map(json.dumps, send(logs).records)) == sorted(map(json.dumps, from_one))


@each_scheduler
def test_importing_again_adds_nothing(record, jobs, daemon, directory):
    log = write(directory, "".join(map(record, jobs[:30])))
    assert daemon.json("import", log) == counts(imported=30)
    assert daemon.json("import", log) == counts(duplicates=30)


@each_scheduler
@pytest.mark.parametrize("command", [["backtest"], ["report"], ["simulate", "--cores=16"]])
def test_the_commands_that_need_no_daemon_read_them(record, command, jobs, directory):
    log = write(directory, "".join(record(job | dict(ending="ok")) for job in jobs[:30]))
    done = profctl(*command, log)
    assert done.stderr == "" and ("30 runs" in done.stdout or "30 jobs" in done.stdout)


@pytest.mark.parametrize(
    "endings", [("", ".1", ".2.gz", ".10.gz"), ("", "-20260201", "-20260101.gz", "-20251201.gz")]
)
def test_rotated_copies_are_read_oldest_first(endings, directory):
    logs = directory / "logs"
    logs.mkdir()
    for age, ending in enumerate(endings):
        write(logs, gzip.compress(f"task,duration_s\nt,{age + 1}\n".encode()), f"runs{ending}")
    for operands in [logs], sorted(logs.iterdir()):
        assert [run["duration_s"] for run in send(*operands).records] == [4, 3, 2, 1]


def test_a_sites_own_table_is_not_taken_for_sacct():
    table = "job_id,user,name,start,end,state\n7,ann,fit,1767268800,1767268860,COMPLETED\n"
    refusal = profctl("backtest", "-", input=table.encode(), status=1).stderr
    assert "--map" in refusal and "sacct" not in refusal


def test_a_directory_without_files_is_said_to_be_so(directory):
    (directory / "logs").mkdir()
    assert "the directory has no files" in send(directory / "logs").stderr


def test_compressed_data_that_breaks_off_gives_its_whole_lines_and_an_error(jobs):
    whole = "".join(map(in_pbs, jobs)).encode()
    sent = send("-", input=gzip.compress(whole)[:3000], status=1)
    assert sent.stderr == "profctl: -: its compressed data is damaged or cut short\n"
    runs = send("-", input=whole).records
    assert sent.records and all(run in runs for run in sent.records)


def test_record_does_not_wait_for_a_block_to_decompress(daemon):
    command = [BUILD / "client/profctl", "--socket", daemon.socket, "record", "--timeout=60s"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0) as recorder:
        recorder.stdin.write(b'{"task":"t","duration_s":1}\n')
        wait_until(lambda: "result" in daemon.reply("task.get", dict(task="t")))


def test_other_compression_is_named(jobs):
    assert "xzcat" in send("-", input=lzma.compress(in_pbs(jobs[0]).encode()), status=1).stderr


def test_a_year_of_files_does_not_report_its_skipped_rows_365_times(directory):
    files = [write(directory, pbs_pro(start=0), f"day{day}") for day in range(365)]
    sent = send(*files)
    assert sent.counts == counts(skipped=365) and len(sent.stderr.splitlines()) == 11


def test_the_template_names_their_tasks_too(jobs):
    sent = send_text(in_lsf(jobs[0] | dict(name="run_17")), "--template={partition}/{stem}")
    assert sent.records[0]["task"] == "main/run"
