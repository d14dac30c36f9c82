"""The forms in which sites print sacct, and those that have lost too much."""

import csv
import io
import os

import pytest
from accounting import NOON, job, node, sacct, send_jobs, step, without
from importing import counts, send, send_text, write

pytestmark = pytest.mark.usefixtures("slurm_site")

HISTORY = [
    job(1, NodeList="a,b", AllocTRES="cpu=2,node=2", NCPUS=2),
    step("1.batch", MaxRSS="5M"),
    job(2, State="CANCELLED by 7", JobName="two words"),
]


def records(text, *options, **settings):
    return send_text(text, *options, **settings).records


def as_spreadsheet(text, **dialect):
    saved = io.StringIO()
    csv.writer(saved, **dialect).writerows(line.split("|") for line in text.splitlines())
    return "\ufeff" + saved.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        sacct(HISTORY, end="|"),
        *(sacct(HISTORY, delimiter) for delimiter in ("\x1f", "\t", ";", "^|^", " | ")),
        sacct(HISTORY, ",", [*without(HISTORY[0], "JobName"), "MaxRSS", "JobName"]),
        sacct(HISTORY).replace("NCPUS", "alloccpus").replace("JobID", "JOBID"),
        "$ sacct -P\nsacct: warning: slow\n\n" + sacct(HISTORY) + "\n\n",
        sacct(HISTORY[:2]) + sacct([dict(reversed(HISTORY[2].items()))]),
        as_spreadsheet(sacct(HISTORY)),
        as_spreadsheet(sacct(HISTORY), delimiter=";", quoting=csv.QUOTE_ALL),
    ],
    ids=range(12),
)
def test_forms_that_mean_the_same(text):
    expected = records(sacct(HISTORY))
    assert len(expected) == 2 and records(text) == expected


@pytest.mark.parametrize(
    "end, zone",
    [
        ("2026-01-01T21:01:00", "JST-9"),
        ("2026-01-01 12:01:00", "UTC0"),
        ("01.01.2026 13:01", "CET-1CEST"),
        ("Thu Jan  1 07:01:00 2026", "EST5EDT"),
        ("2026-01-01T13:01:00+0100", "JST-9"),
        (NOON + 60, "JST-9"),
    ],
)
def test_a_time_without_a_zone_is_local(end, zone):
    (run,) = send_jobs([job(End=end)], env=os.environ | {"TZ": zone}).records
    assert run["ended_at"] == NOON + 60


def test_a_later_date_settles_the_order_of_day_and_month():
    runs = send_jobs([job(1, End="02/01/2026 12:00"), job(2, End="13/01/2026 12:00")]).records
    assert runs[0]["ended_at"] == NOON + 86400


@pytest.mark.parametrize("end", ["Ystday 17:05", "17:05:42", "25 Dec 17:05", "12/25-17:05:42"])
def test_times_without_a_date_or_a_year_are_rejected(end):
    sent = send_jobs([job(End=end)], status=1)
    assert sent.counts == counts(rejected=1) and "SLURM_TIME_FORMAT" in sent.stderr


@pytest.mark.parametrize(
    "text, cause",
    [
        (
            "JobID           JobName      State \n------------ ---------- ---------- \n"
            "1            hidden_fa+  COMPLETED \n",
            "fixed-width",
        ),
        (sacct(HISTORY).partition("\n")[2].replace("c|", ""), "without its header"),
        (sacct(HISTORY).partition("\n")[2], "without its header"),
        (sacct([without(job(), "JobID")]), "lacks the column JobID"),
        (sacct([without(job(), "JobName")]), "lacks the column JobName"),
        (sacct([without(job(), "ElapsedRaw", "Start")]), "lacks the column Elapsed"),
    ],
)
def test_output_that_has_lost_information_is_refused_with_the_command(text, cause):
    sent = send_text(text, status=1)
    assert not sent.records and cause in sent.stderr and " sacct -a -D -P " in sent.stderr


def test_a_bad_row_costs_only_itself():
    lines = sacct([job(1), job(2), job(3, State="ODD"), job(4, ElapsedRaw="x"), job(5)]).split("\n")
    lines[2] = lines[2][:20]
    sent = send_text("\n".join(lines), status=1)
    assert [(run["id"], run["task"]) for run in sent.records] == [
        ("slurm:c:1", "ann/align"),
        ("slurm:c:5", "ann/align"),
    ]
    assert sent.counts["rejected"] == 3 and "line 3: the header has 9 columns" in sent.stderr


def test_a_step_without_its_job_is_not_given_to_another():
    sent = send_jobs([job(1), step("11.batch", MaxRSS="1G")])
    assert sent.counts == counts(imported=1, skipped=1)
    assert "peak_memory_bytes" not in sent.records[0]


def test_a_delimiter_between_two_texts_is_not_guessed_at():
    sent = send_jobs([job(JobName="a|b", Comment="c")], status=1)
    assert not sent.records and "JobName can be read in two ways" in sent.stderr
    unread = job(NCPUS=1, Comment="a|b", Constraints="c|d")
    assert send_jobs([unread]).counts == counts(imported=1)


@pytest.mark.parametrize("name", ["a|b", "a||b", "a|\nb"])
def test_the_advised_columns_leave_no_doubt(name):
    advice = send_text(sacct([without(job(), "JobID")]), status=1).stderr
    columns = advice.split()[-1].split(",")
    row = job(JobIDRaw=1, JobName=name, Comment="c|d", AdminComment="e|f profd:bound=9")
    (run,) = records(sacct([row], columns=columns))
    assert (run["task"], run["issued_bound_s"]) == ("ann/" + name.replace("\n", " "), 9)


def test_empty_comments_beside_a_name_leave_no_doubt():
    (run,) = send_jobs([job(JobName="a|b", Comment="", AdminComment="")]).records
    assert run["task"] == "ann/a|b"


def test_a_table_of_runs_with_some_of_sacct_s_headings_is_still_a_table():
    (run,) = records("JobID,State,task,duration_s\n1,COMPLETED,t,5\n")
    assert run["task"] == "t"


def test_any_name_survives_any_order_of_columns(rng):
    for _ in range(40):
        delimiter = rng.choice(["|", "\x1f", ";", "\t", "@@"])
        columns = [*job(), "NCPUS", "NTasks", "MaxRSS", "NodeList", "Priority"]
        columns = ["JobID", *rng.sample([c for c in columns if c != "JobID"], len(columns) - 1)]
        pieces = ["a", "é", " ", "=", ",", "\n", "a7", "FAILED", "'", delimiter]
        names = ["x" + "".join(rng.choices(pieces, k=rng.randrange(6))) + "y" for _ in range(30)]
        rows = []
        for id, name in enumerate(names):
            rows.append(job(id, seconds=id + 1, JobName=name, NCPUS=2, NodeList="n1", Priority=5))
            rows.append(step(f"{id}.0", MaxRSS=id + 1))
        text = sacct(rows, delimiter, columns, rng.choice(["", delimiter]))
        assert [(r["task"], r["duration_s"], r["peak_memory_bytes"]) for r in records(text)] == [
            ("ann/" + " ".join(name.split()), id + 1, id + 1) for id, name in enumerate(names)
        ], text


def test_damaged_output_gives_only_records_that_the_daemon_takes(daemon, directory, rng):
    rich = job(3, ReqMem="4Gc", NCPUS=2, AdminComment="profd:bound=9,conf=0.9", Restarts=1)
    samples = [sacct([*HISTORY, rich]), node("g", Gres="gpu:a:2(S:0,1)", Partitions="a,b")]
    pieces = [*(bytes([byte]) for byte in b'|\n,=.:"[-\xff\0'), b"", b"1e999", b"9" * 30]
    paths = []
    for i in range(400):
        data = bytearray(rng.choice(samples).encode())
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(data))
            data[at : at + rng.randrange(3)] = rng.choice(pieces)
        paths.append(write(directory, bytes(data), f"damaged{i}"))
    sent, stored = send(*paths, status=1), daemon.json("import", *paths, status=1)
    assert stored["rejected"] == sent.counts["rejected"] and stored["imported"] > 10
