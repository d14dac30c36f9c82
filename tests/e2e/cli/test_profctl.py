"""profctl as a person or a script uses it."""

import json
import os
import re
import signal

import pytest
from harness import TRACES, profctl
from pytest import approx


@pytest.fixture
def jacobi(daemon):
    daemon.ctl("node", "set", "nodeA", "--cores=8", "--mhz=2GHz", "--idle=100W", "--peak=300W")
    daemon.ctl("node", "set", "nodeB", "--cores=8", "--mhz=4GHz", "--idle=150W", "--peak=450W")
    for n in 256, 512, 1024:
        trace = TRACES / f"jacobi_n{n}_p1.clog2"
        daemon.ctl("ingest", trace, "--task", "task42", "--node", "nodeA", "--size", n * n)
    return daemon


def test_traces_in_and_a_prediction_out(jacobi):
    here = jacobi.json("query", "task42", "nodeA", "--size", 2048**2)
    assert (here["duration_s"], here["phases"][0]["duration_s"]) == approx((1.5, 1.35), rel=0.2)
    assert here["power_w"] == approx(134, rel=0.05)
    there = jacobi.json("query", "task42", "nodeB", "--size", 2048**2)
    assert 0.45 < there["duration_s"] / here["duration_s"] < 0.7

    text = jacobi.ctl("query", "task42", "nodeB", "--size", 2048**2).stdout
    for pattern, value in {
        r"time +(\S+) (m?)s +at most": there["duration_s"],
        r"power +(\S+) (m?)W": there["power_w"],
        r"energy +(\S+) (m?)J": there["energy_j"],
        r"compute +(\S+) (m?)s": there["phases"][0]["duration_s"],
    }.items():
        figure, milli = re.search("^" + pattern, text, re.MULTILINE).groups()
        assert float(figure) / (1000 if milli else 1) == approx(value, rel=0.01), text
    assert "3 runs, converted" in text and "size is outside" in text

    jacobi.crash_and_restart()
    assert jacobi.ctl("query", "task42", "nodeB", "--size", 2048**2).stdout == text


def test_json_is_the_methods_result_wherever_the_option_stands(jacobi):
    result = jacobi.call("query", task="task42", node="nodeB")
    assert jacobi.json("query", "task42", "nodeB") == result
    environment = {**os.environ, "PROFD_SOCKET": str(jacobi.socket)}
    assert (
        json.loads(profctl("--json", "query", "task42", "nodeB", env=environment).stdout) == result
    )


def test_with_describes_a_node_that_does_not_exist(jacobi):
    changes = "--with", "mhz=4GHz", "--with", "idle=150", "--with", "peak_w=450"
    imagined = jacobi.json("query", "task42", "nodeA", *changes)
    assert imagined["energy_j"] == approx(jacobi.json("query", "task42", "nodeB")["energy_j"])
    assert jacobi.json("power", "--with", "cores=64", "--load", "50%")["basis"] == "estimated"


def test_no_prediction_says_what_to_do(daemon):
    text = daemon.ctl("query", "it's new", status=3).stdout
    assert "profctl observe 'it'\\''s new' NODE" in text
    assert daemon.json("query", "new", status=3)["basis"] == "none"


def test_options_take_human_units(daemon):
    daemon.ctl("observe", "t", "n", "--duration", "90m", "--memory", "4GiB", "--cpu-time=3:00:00")
    (phase,) = daemon.json("show", "t")["phases"]
    averages = [phase[key]["average"] for key in ("duration_s", "peak_memory_bytes", "cpu_s")]
    assert averages == [5400, 2**32, 10800]
    assert re.search(r"^t +1 +1h 30m +4.00 GiB", daemon.ctl("tasks").stdout, re.MULTILINE)

    curve = ",".join(str(watts) for watts in range(100, 210, 10))
    daemon.ctl("node", "set", "n", "--net", "10Gbit", "--power-curve", curve)
    assert daemon.json("node", "show", "n")["net_bytes_per_s"] == 1.25e9
    assert daemon.ctl("power", "n", "--load", "55%").stdout.startswith("155 W at 55.0% load")


def test_phases_can_be_given_by_hand(daemon):
    daemon.ctl("observe", "t", "--phase", "read=10s", "--phase", "a=b=1m")
    found = daemon.json("query", "t")["phases"]
    assert {phase["name"]: phase["duration_s"] for phase in found} == approx(
        {"read": 10, "a=b": 60}, rel=0.05
    )


@pytest.mark.parametrize(
    "content",
    [
        [{"duration_s": 100, "load": 0.125}],
        {"phases": [{"duration_s": 100, "cpu_s": 100}], "to": "nodeA"},
        {"task": "t", "duration_s": 100, "cpu_s": 100},
    ],
    ids=["phases", "parameters", "run"],
)
def test_convert_reads_each_form(jacobi, content):
    options = "--from", "nodeA", "--to", "nodeB"
    result = jacobi.json("convert", "-", *options, input=json.dumps(content).encode())
    assert 45 < result["duration_s"] < 70


def test_convert_takes_a_prediction_from_its_own_node(jacobi):
    prediction = jacobi.ctl("query", "task42", "nodeA", "--json").stdout.encode()
    text = jacobi.ctl("convert", "-", "--to", "nodeB", input=prediction).stdout
    assert re.search(r"^compute .* 201 W", text, re.MULTILINE)


def test_ingest_goes_on_after_a_bad_file_and_reads_a_pipe(daemon, directory):
    good, cut = TRACES / "ring_p4.clog2", directory / "cut.clog2"
    cut.write_bytes((TRACES / "split_p4.clog2").read_bytes()[:3000])
    done = daemon.ctl("ingest", cut, directory / "absent", good, status=1)
    assert "cut.clog2: offset 3000" in done.stderr and "absent: No such file" in done.stderr
    assert daemon.json("ingest", "-", "--task", "ring_p4", input=good.read_bytes())["duplicate"]
    assert [task["task"] for task in daemon.json("tasks")["tasks"]] == ["ring_p4"]


def test_looking_and_tidying(jacobi):
    assert re.search(r"^nodeA +compute +3 +duration_s", jacobi.ctl("show", "task42").stdout, re.M)
    assert "3 runs of 1 task, and 2 nodes" in jacobi.ctl("status").stdout
    assert "its 3 runs" in jacobi.ctl("forget", "task42").stdout
    assert "no task is named" in jacobi.ctl("show", "task42", status=1).stderr
    jacobi.ctl("node", "remove", "nodeA")
    assert "nodeA" not in jacobi.ctl("node", "list").stdout


def test_a_list_longer_than_a_page_is_whole(daemon):
    daemon.ctl("node", "set", "n[0001-2500]", "--class", "thin")
    assert len(daemon.ctl("node", "list").stdout.splitlines()) == 2501


def test_names_cannot_drive_the_terminal(daemon):
    name = "a\x1b[2J\nb\u202e"
    daemon.call("observe", task=name, node=name, phases=[{"name": name, "duration_s": 1}])
    for command in ["tasks"], ["show", name], ["query", name, name], ["node", "list"]:
        text = daemon.ctl(*command).stdout
        assert "a\\x1b[2J\\x0ab" in text and "\x1b" not in text and "\u202e" not in text
    assert "\x1b" not in daemon.ctl("show", name + "x", status=1).stderr


@pytest.mark.parametrize(
    "arguments, named",
    [
        ([], "command"),
        (["frobnicate"], "frobnicate"),
        (["node"], "node"),
        (["query"], "TASK"),
        (["query", "t", "n", "extra"], "extra"),
        (["query", "t", "--siz", "1"], "--siz"),
        (["query", "t", "--size"], "--size"),
        (["observe", "t"], "--duration"),
        (["observe", "t", "--duration", "soon"], "soon"),
        (["query", "t", "n", "--with", "colour=red"], "colour"),
        (["import", "f", "--dates", "ymd"], "dmy"),
    ],
)
def test_misuse_exits_2_and_names_the_mistake(directory, arguments, named):
    assert named in profctl("--socket", directory / "none", *arguments, status=2).stderr


def test_every_option_in_the_help_is_accepted(directory):
    listing = profctl("--help").stdout
    commands = re.findall(r"^  ([a-z]+(?: [a-z]+)?) ", listing, re.MULTILINE)
    assert len(commands) >= 14
    for command in commands:
        for option in re.findall(r"--[a-z-]+", profctl(*command.split(), "--help").stdout):
            # No option takes this value, so nothing is run.
            done = profctl(*command.split(), option + "=\udcff", status=2)
            assert "is not an option" not in done.stderr


def test_an_absent_or_hung_daemon_exits_4(daemon, directory):
    assert "cannot reach" in profctl("--socket", directory / "none", "status", status=4).stderr
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        assert "did not answer" in daemon.ctl("status", "--timeout", "50ms", status=4).stderr
    finally:
        daemon.process.send_signal(signal.SIGCONT)


def test_runs_and_questions_take_a_submission(daemon):
    options = "--account=lab", "--work-dir=/my run", "--submitted-at=2026-01-01"
    daemon.ctl("node", "set", "n", "--cores=8")
    daemon.ctl("observe", "t", "n", "--duration=60", *options)
    daemon.ctl("ingest", TRACES / "ring_p4.clog2", *options)
    runs = [event["body"] for event in daemon.call("events")["events"][1:]]
    assert [(run["account"], run["work_dir"], run["submitted_at"]) for run in runs] == [
        ("lab", "/my run", 1767225600)
    ] * 2
    assert daemon.json("query", "t", *options)["runs"] == 1
    assert daemon.json("rank", "t", *options)["ranking"][0]["runs"] == 1
