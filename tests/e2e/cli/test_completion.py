"""The completion script, called as bash calls it."""

import os
import re
import subprocess

import pytest
from harness import BUILD, ROOT, profctl

# Bash splits the line at spaces, and makes = and : words of their own.
PRESS_TAB = """
source /usr/share/bash-completion/bash_completion
source "$1"
COMP_LINE=$2 COMP_POINT=${#2} COMP_WORDS=("${@:3}") COMP_CWORD=$(($# - 3))
_profctl "$3"
printf '%s\\n' "${COMPREPLY[@]}"
"""


@pytest.fixture
def offers(directory):
    def press_tab(arguments):
        line = f"profctl {arguments}"
        words = re.findall(r"[=:]|[^ =:]+|(?<= )$", line)
        path = f"{BUILD / 'client'}:{os.environ['PATH']}"
        done = subprocess.run(
            ["bash", "-c", PRESS_TAB, "bash", ROOT / "client/profctl/profctl.bash", line, *words],
            env={**os.environ, "PATH": path, "PROFD_SOCKET": str(directory / "sock")},
            cwd=directory,
            capture_output=True,
            text=True,
        )
        return set(done.stdout.splitlines()) - {""}

    return press_tab


def test_commands_of_one_word_and_of_two(offers):
    listing = profctl("--help").stdout.split("\n\n")[1]
    assert offers("") == set(re.findall(r"^  ([a-z]+)", listing, re.M))
    assert offers("--socket s --json qu") == {"query"}
    assert offers("node s") == {"set", "show"}
    assert offers("power m") == {"meter"}
    assert offers("nonsense ") == set()


def test_options_are_the_commands_own(offers):
    assert offers("--") == {"--help", "--json", "--socket", "--timeout", "--version"}
    assert offers("rank t --requested") == {"--requested-time", "--requested-memory"}
    assert offers("query --no-") == {"--no-phases"}
    assert offers("power meter --o") == {"--once"}
    assert offers("power --o") == set()


def test_values_are_choices_or_files(offers, directory):
    (directory / "history.csv").touch()
    assert offers("rank t --by e") == offers("rank t --by=e") == {"energy", "edp"}
    assert offers("import a.csv h") == offers("--socket h") == {"history.csv"}
    assert offers("query t --size h") == offers("status h") == set()


def test_after_run_come_a_program_and_its_files(offers, directory):
    (directory / "input").touch()
    assert offers("run --task t -- profct") == {"profctl"}
    assert offers("run --task t sort i") == {"input"}
    assert offers("run --task t sort --") == set()


def test_tasks_and_nodes_are_the_daemons(offers, daemon):
    daemon.call("node.set", name="n[1-2]", **{"class": "thin"})
    for task in "align", "flow:sort":
        daemon.call("observe", task=task, duration_s=1)
    assert offers("query a") == offers("jobs --task a") == {"align"}
    assert offers("show flow:s") == {"sort"}
    assert offers("query --size 5 align ") == {"n1", "n2", "thin"}
    assert offers("query align n1 ") == set()

    daemon.call("node.set", name="m[0001-1500]")
    assert offers("node show m1500") == {"m1500"}


def test_a_name_is_quoted_and_never_run(offers, daemon, directory):
    daemon.call("observe", task="a$(touch ran)", duration_s=1)
    assert offers("show a") == {r"a\$\(touch\ ran\)"}
    assert not (directory / "ran").exists()
