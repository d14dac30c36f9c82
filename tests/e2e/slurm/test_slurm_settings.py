"""The hook and sync, given the same file of settings."""

import re

import pytest
from accounting import job, sacct
from harness import ROOT, profctl
from importing import send_text

HISTORY = sacct([job(User="alice", JobName="align_7")])
BY_STEM = "template = {user}/{stem}"


@pytest.fixture
def hook(hook, monkeypatch):
    monkeypatch.setenv("PROFD_SLURM_CONF", str(hook.settings))
    return hook


def prepend(hook, text):
    hook.settings.write_bytes(f"{text}\n{hook.settings.read_text()}".encode())


def refusal_of_sync():
    return profctl("--socket=/none", "slurm", "sync", status=1).stderr


@pytest.mark.parametrize(
    "text, task",
    [
        (BY_STEM + " # note", "alice/align"),
        (BY_STEM + "#{name}", "alice/align"),
        ("# " + BY_STEM, "alice/align_7"),
        ("\ufeff" + BY_STEM, "alice/align"),
        ("template = {name}\n" + BY_STEM, "alice/align"),
        (f"# note\r\n{BY_STEM}\r\n", "alice/align"),
        (f"# note\r{BY_STEM}\radvise = no\r", "alice/align"),
        ("\t template\t={user}/a = {stem} \t", "alice/a = align"),
    ],
)
def test_both_name_the_same_task(hook, server, text, task):
    prepend(hook, text)
    hook.submit(name="align_7")
    assert server.questions[0]["task"] == send_text(HISTORY).records[0]["task"] == task


@pytest.mark.parametrize(
    "text, line",
    [
        ("Template = {name}", 1),
        ("\r\r\ntempalte = {name}", 3),
        ("template {name}", 1),
        ("template = # {name}", 1),
        ("template = {nmae}\n" + BY_STEM, 1),
        ("\n\ufeff" + BY_STEM, 2),
    ],
)
def test_both_refuse_the_same_line(hook, text, line):
    prepend(hook, text)
    place = f"{hook.settings}, line {line}: "
    assert place in hook.submit().log and place in refusal_of_sync()


def test_both_refuse_a_named_file_that_is_missing(hook):
    hook.settings.unlink()
    cause = f"{hook.settings}: No such file"
    assert cause in hook.submit().log and cause in refusal_of_sync()


def test_sync_knows_every_setting_of_the_example(hook):
    example = (ROOT / "client/slurm-hook/slurm.conf").read_text()
    hook.settings.write_text(re.sub(r"(?m)^#(?=\w+ =)", "", example))
    assert send_text(HISTORY).records[0]["task"] == "alice/align_7"
