"""What the submit hook asks, and that no failure of the daemon or of its settings stops a job."""

import re
import socket
import time

import pytest
from harness import ROOT
from hook import MIB, UNLIMITED, UNSET, Hook, name_cases, saying


def endless(chunk, gap_s):
    def respond(send):
        while send(chunk):
            time.sleep(gap_s)

    return respond


def test_it_names_tasks_as_the_importer_does(hook, server):
    for template, job, task in name_cases():
        hook.configure(template=template)
        assert not hook.submit(user_name=job.pop("user"), **job).log
        assert server.questions.pop()["task"] == task


@pytest.mark.parametrize(
    "name",
    ['"}}\n{"method":"task.forget"}', "%s%n%1", "]] os.exit(1) --", "\\", "9" * 10**6],
    ids=["JSON", "format", "Lua", "escape", "long"],
)
def test_a_hostile_name_stays_text(hook, server, name):
    assert not hook.submit(name=name).log
    (question,) = server.questions
    assert question["task"] == "alice/" + name[:200].replace('"', "`").replace("\n", " ")


@pytest.mark.parametrize(
    "job, account, folder",
    [
        ({"account": "Lab", "default_account": "other"}, "lab", "/home/alice"),
        ({"default_account": "lab", "work_dir": None}, "lab", None),
        ({"account": "", "work_dir": ""}, None, None),
        ({"account": "a" * 255, "work_dir": "\1" * 4096}, "a" * 255, "\1" * 4096),
        ({"account": "a" * 256, "work_dir": "/" * 4097}, None, None),
        ({"account": "\udcff", "work_dir": '/é "\udce9"\n'}, "?", "/é `?`\n"),
    ],
    ids=["given", "default", "empty", "longest", "too long", "not UTF-8"],
)
def test_it_asks_with_an_account_and_a_folder_that_profd_takes(
    hook, server, daemon, job, account, folder
):
    assert not hook.submit(**job).log
    (question,) = server.questions
    assert (question.get("account"), question.get("work_dir")) == (account, folder)
    assert daemon.call("query", **question | {"partition": None})["basis"] == "none"


@pytest.mark.parametrize(
    "job, asked",
    [
        ({}, {"user": "alice", "partition": "main", "cores": 1, "requested_s": 3600, "gpus": 0}),
        ({"time_limit": UNSET}, {"requested_s": None, "requested_bytes": None}),
        ({"time_limit": UNLIMITED}, {"requested_s": None}),
        ({"time_limit": 0, "min_mem_per_node": 0}, {"requested_s": None, "requested_bytes": None}),
        ({"min_mem_per_node": 100}, {"requested_bytes": 100 * MIB}),
        ({"min_mem_per_cpu": 10, "min_cpus": 8, "min_nodes": 2}, {"requested_bytes": 40 * MIB}),
        ({"min_cpus": 20, "num_tasks": 20}, {"cores": 20, "node_count": 3}),
        ({"min_cpus": 20}, {"node_count": 1}),
        ({"min_cpus": 4, "num_tasks": 4}, {"cores": 4, "node_count": None}),
        ({"min_cpus": 6, "num_tasks": 6, "ntasks_per_node": 2}, {"node_count": 3}),
        ({"shared": 0, "min_mem_per_cpu": 10}, {"cores": None, "requested_bytes": None}),
        ({"tres_per_node": "gres:gpu:a100:2", "min_nodes": 3}, {"gpus": 6}),
        ({"tres_per_job": "gres/gpu=4,gres/gpumem=9"}, {"gpus": 4}),
        ({"tres_per_task": "gres:gpu:a100", "num_tasks": 2}, {"gpus": 2}),
        ({"partition": "nowhere"}, {"partition": None}),
    ],
)
def test_the_question_follows_the_request(hook, server, job, asked):
    assert not hook.submit(**job).log
    assert {key: server.questions[0].get(key) for key in asked} == asked


@pytest.mark.parametrize(
    "nodes, lines, cores, mib",
    [
        ("n[08-11]", "NodeName=n[01-20] CPUs=8 RealMemory=900", 8, 900),
        ("n[08-11]", "NodeName=n[8-11] CPUs=8 RealMemory=900", None, None),
        ("a,r[1-2]n[1,3]", "NodeName=r[1,2]n[1-3],a Sockets=2 CoresPerSocket=4", 8, None),
        ("a,b", "NodeName=DEFAULT CPUs=8 RealMemory=9\nNodeName=a\nNodeName=b CPUs=4", None, 9),
        ("a", "nodename=a \\\n cpus=8 CoreSpecCount=1 RealMemory=900 MemSpecLimit=100", None, 800),
    ],
)
def test_a_whole_node_is_what_slurm_conf_gives_every_node(hook, server, nodes, lines, cores, mib):
    hook.slurm_conf.write_text(lines)
    hook.partitions["main"]["nodes"] = nodes
    assert not hook.submit(shared=0, min_mem_per_node=0).log
    (question,) = server.questions
    assert (question.get("cores"), question.get("requested_bytes")) == (cores, mib and mib * MIB)


@pytest.mark.parametrize(
    "selection, cores, mib",
    [("CR_Core_Memory", 2, 900), ("CR_CPU_Memory", 1, 900), ("CR_Core", 2, 0), ("CR_Socket", 0, 0)],
)
def test_the_question_follows_what_slurm_gives_out(hook, server, selection, cores, mib):
    node = "NodeName=a CoresPerSocket=4 ThreadsPerCore=2 RealMemory=900"
    hook.slurm_conf.write_text(f"SelectTypeParameters={selection}\n{node}")
    hook.partitions["main"]["nodes"] = "a"
    assert not hook.submit(min_mem_per_node=0).log
    (question,) = server.questions
    assert (question.get("cores", 0), question.get("requested_bytes", 0)) == (cores, mib * MIB)


def test_settings_shape_the_question(hook, server):
    hook.configure(cpus_per_core=2, confidence="0.9 # lower", template="{account}")
    hook.submit(min_cpus=3, default_account="Lab")
    assert {"cores": 4, "confidence": 0.9, "task": "lab"}.items() <= server.questions[0].items()


@pytest.mark.parametrize(
    "respond",
    [
        lambda send: None,
        endless(b" ", 0.001),
        endless(b" " * 4096, 0),
        saying(b"<html>"),
        saying(b"[]"),
        saying(b'{"result":{}}'),
    ],
    ids=["silent", "trickle", "flood", "not JSON", "no result", "no prediction"],
)
def test_after_a_failure_the_job_passes_and_the_asking_pauses(hook, server, respond):
    sound, server.respond = server.respond, respond
    hook.configure(timeout_ms=200, pause_s=86400)
    outcome = hook.submit()
    assert not outcome.changes and not outcome.told and "jobs pass unchanged" in outcome.log

    server.respond = sound
    assert not hook.submit(name="paused").log
    hook.configure(pause_s=0)
    assert not hook.submit(name="later").log
    tasks = [question["task"] for question in server.questions]
    assert tasks[-1] == "alice/later" and "alice/paused" not in tasks


def test_a_refused_question_does_not_pause_it_for_others(hook, server):
    server.respond = saying(b'{"error":{"code":-32602,"message":"too many %s"}}')
    assert "too many %s" in hook.submit().log
    hook.submit()
    assert len(server.questions) == 2


def test_a_daemon_that_accepts_nothing_holds_no_job(directory):
    with socket.socket(socket.AF_UNIX) as deaf, Hook(directory, directory / "deaf") as hook:
        deaf.bind(str(hook.socket))
        deaf.listen(0)
        hook.settings.write_text(f"socket = {hook.socket}\npause_s = 0")
        assert "no answer within 20 ms" in hook.submit().log
        # Now its backlog is full.
        assert not hook.submit().changes


@pytest.mark.parametrize(
    "line, problem",
    [
        ("template = {job}", "template must be"),
        ("template = {name", "template must be"),
        ("act = maybe", "act must be yes or no"),
        ("timeout_ms = nan", "timeout_ms must be from 1"),
        ("confidence = 95", "confidence must be from 0.5"),
        ("templte = {name}", 'there is no setting "templte"'),
        ("act", "expected key = value"),
    ],
)
def test_with_a_bad_setting_it_asks_nothing(hook, server, line, problem):
    hook.settings.write_text(f"{hook.settings.read_text()}{line}\n")
    assert f"{hook.settings}, line 3: {problem}" in hook.submit().log
    assert not server.questions


@pytest.mark.parametrize(
    "text",
    [
        "template = {user}/{stem} # note\n",
        "template = {user}/{stem}#note",
        "\ufefftemplate = {user}/{stem}\n",
        "template = {name}\ntemplate = {user}/{stem}\n",
        "# note\r\ntemplate = {user}/{stem}\r\n",
        "# note\rtemplate = {user}/{stem}\radvise = no\r",
    ],
)
def test_settings_are_read_by_the_rules_of_sync(hook, server, text):
    hook.settings.write_bytes(f"{text}\n{hook.settings.read_text()}".encode())
    assert not hook.submit(name="align_7").log
    assert server.questions[0]["task"] == "alice/align"


def test_a_settings_file_that_is_named_must_exist(hook):
    hook.settings.unlink()
    outcome = hook.submit()
    assert f"{hook.settings}: No such file" in outcome.log and not outcome.changes


def test_it_asks_with_the_time_of_submission(hook, server):
    began = int(time.time())
    hook.submit()
    assert began <= server.questions[0]["submitted_at"] <= time.time()


def test_the_example_settings_are_valid_and_the_defaults(hook, server):
    example = (ROOT / "client/slurm-hook/slurm.conf").read_text()
    hook.submit()
    hook.settings.write_text(re.sub(r"(?m)^#(?=\w)", "", example) + hook.settings.read_text())
    assert not hook.submit().log
    before, after = (question | {"submitted_at": None} for question in server.questions)
    assert before == after


def test_without_its_libraries_it_still_loads_and_accepts(hook, directory):
    (directory / "socket.lua").write_text("error('socket is not installed')")
    hook.environment["LUA_PATH"] = f"{directory}/?.lua"
    assert "socket is not installed" in hook.submit().log
    assert "problem=cannot load the hook" in hook.submit(name="profd-slurm-check").told[0]


def test_an_error_in_the_hook_is_logged_and_the_job_accepted(hook):
    assert "the hook failed" in hook.submit(min_cpus="many").log


@pytest.mark.parametrize(
    "khz, mhz", [(2250000, 2250), (UNSET, None), (0, None), (2000, None), (0x80000001, None)]
)
def test_the_question_has_the_clock_of_cpu_freq(hook, server, khz, mhz):
    hook.submit(cpu_freq_max=khz)
    assert server.questions[-1].get("mhz") == mhz
