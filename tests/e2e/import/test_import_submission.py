"""When, under which account and in which folder a run was submitted. None of it costs a row or
changes an id."""

import json

import pytest
from accounting import NOON, job, sacct, send_jobs, step
from importing import counts, send, send_text, table, without_ids

pytestmark = pytest.mark.usefixtures("slurm_site")

RUN = dict(task="t", duration_s=60, ended_at=NOON)
SUBMISSION = dict(submitted_at=NOON - 100, account="lab", work_dir="/home/ann/my run")
FOLDERS = ["/a|b", "/a|||||", "/A|B", "/a 1|2|/3 ", "/a\nb", "/a\n\n|b\n", "/a\nJobID"]


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


both_forms = pytest.mark.parametrize("spell", [table, json_lines])


@both_forms
@pytest.mark.parametrize(
    "headings",
    [
        ("submitted_at", "account", "work_dir"),
        ("Submit", "Account", "WorkDir"),
        ("submit_time", "ACCOUNT", "cwd"),
        ("Submission Time", "account", "Working directory"),
    ],
)
def test_the_usual_headings_need_no_map(spell, headings):
    sent = send_text(spell([RUN | dict(zip(headings, SUBMISSION.values()))]))
    assert (without_ids(sent.records), sent.stderr) == ([RUN | SUBMISSION], "")


@both_forms
def test_of_several_columns_the_first_with_the_fields_own_name_counts(spell):
    (run,) = send_text(spell([RUN | dict(cwd="/a", work_dir="/b", WorkDir="/c")])).records
    assert run["work_dir"] == "/b"


def test_they_can_be_mapped_set_and_left_out():
    text = table([RUN | dict(queued=NOON - 100, project="lab", account="other", cwd="/a")])
    options = "--map=submitted_at=queued,account=project", "--without=work_dir"
    sent = send_text(text, *options, "--set=work_dir=/home/ann/my run")
    assert without_ids(sent.records) == [RUN | SUBMISSION]


def test_a_bad_value_in_a_mapped_column_costs_only_itself():
    rows = [RUN | dict(queued="soon"), RUN | dict(queued="soon", duration_s="long")]
    sent = send_text(table(rows), "--map=submitted_at=queued", status=1)
    assert without_ids(sent.records) == [RUN]
    assert 'left a value out of 1 row, first on line 2: queued "soon"' in sent.stderr
    assert 'line 3: duration_s "long"' in sent.stderr


@both_forms
def test_they_are_no_part_of_a_rows_id(spell):
    def ids(rows):
        return [run["id"] for run in send_text(spell(rows)).records]

    assert ids([RUN | SUBMISSION, RUN | SUBMISSION | dict(account="other")]) == ids([RUN, RUN])


def test_they_do_not_part_rows_that_share_an_id():
    rows = [RUN | dict(id=1, account=account) for account in "ab"]
    assert [run["id"] for run in send_text(table(rows)).records] == ["1", "1"]


def test_importing_again_adds_them_to_the_stored_run(daemon):
    daemon.ctl("import", "-", input=table([RUN]).encode())
    again = daemon.json("import", "-", input=table([RUN | SUBMISSION]).encode())
    assert again == counts(duplicates=1) and daemon.call("status")["runs"] == 1
    assert daemon.call("events")["events"][-1]["body"].items() >= SUBMISSION.items()


@both_forms
@pytest.mark.parametrize("cell", ["", "Unknown", "None", "-"])
def test_an_unknown_value_is_absent(spell, cell):
    sent = send_text(spell([RUN | dict(submit=cell, account=cell, work_dir=cell)]))
    assert (without_ids(sent.records), sent.stderr) == ([RUN], "")


@both_forms
@pytest.mark.parametrize(
    "column, cause",
    [
        (dict(account="secret" * 50), "account is 300 bytes long"),
        (dict(work_dir="/secret" * 600), "work_dir is 4200 bytes long"),
        (dict(submit="yes"), '"yes" is not'),
        (dict(submit="01/02/2026"), "--dates dmy"),
        (dict(submitted=1), "submitted is too small to be a Unix time"),
        (dict(submitted_at=10**17), "submitted_at must be from"),
    ],
)
def test_a_bad_value_costs_only_itself(spell, column, cause):
    sent = send_text(spell([RUN | column] * 2))
    assert without_ids(sent.records) == [RUN] * 2
    assert "left a value out of 2 rows, first on line" in sent.stderr
    assert cause in sent.stderr and "secret" not in sent.stderr


@pytest.mark.parametrize(
    "text",
    [table([RUN | dict(work_dir="/secret/é")]), sacct([job(WorkDir="/secret/é")])],
    ids=["table", "sacct"],
)
def test_a_folder_that_is_not_utf8_is_left_out_and_not_shown(text):
    sent = send("-", input=text.encode("latin-1"))
    assert sent.counts == counts(imported=1) and "work_dir" not in sent.records[0]
    assert "work_dir is not UTF-8" in sent.stderr and "secret" not in sent.stderr


def test_the_times_of_submission_settle_their_own_spelling_and_no_other_columns():
    def days(rows, field):
        return [(run[field] - NOON) / 86400 for run in send_text(table(rows)).records]

    rows = [RUN | dict(submit=f"{day}/01/2026 12:00") for day in (2, 13)]
    assert days(rows, "submitted_at") == [1, 12]
    rows = [row | dict(ended_at=f"01/{day}/2026 12:00") for row, day in zip(rows, (3, 14))]
    assert days(rows, "ended_at") == [2, 13]


def test_sacct_gives_all_three():
    (run,) = send_jobs([job(Submit=NOON - 100, Account="lab", WorkDir="/home/ann/my run")]).records
    assert run.items() >= SUBMISSION.items()


@pytest.mark.parametrize("folder", FOLDERS, ids=range(len(FOLDERS)))
def test_any_folder_is_read_whole_in_the_advised_format(folder):
    advice = send_text("1|align|COMPLETED|60\n", status=1).stderr
    columns = advice.split(" -o ")[1].strip().split(",")
    given = dict(Elapsed="00:01:00", ExitCode="0:0", DerivedExitCode="0:0", AllocTRES="cpu=1")
    labels = [{}, dict(JobName="Elapsed"), dict(JobName="x|y"), dict(Comment="c|d")]
    rows = []
    for id, label in enumerate(labels, 1):
        rows.append(job(id, JobIDRaw=id, WorkDir=folder, **given, **label))
        rows.append(step(f"{id}.batch", JobIDRaw=f"{id}.batch", MaxRSS=5000, **given))

    runs = send_text(sacct(rows, columns=columns)).records
    assert [(run["task"], run["work_dir"], run["peak_memory_bytes"]) for run in runs] == [
        (f"ann/{name}", folder, 5000) for name in ("align", "Elapsed", "x|y", "align")
    ]


def test_a_folder_that_can_be_read_in_two_ways_is_left_out():
    (run,) = send_jobs([dict(WorkDir="/a|b", SubmitLine="sbatch x") | job()]).records
    assert run["task"] == "ann/align" and "work_dir" not in run


@pytest.mark.parametrize("name, folder", [("x|y", "/a"), ("x", "/a|b")])
def test_a_folder_is_told_from_the_name_before_it_by_its_slash(name, folder):
    (run,) = send_jobs([job(JobName=name, WorkDir=folder)]).records
    assert (run["task"], run["work_dir"]) == (f"ann/{name}", folder)
