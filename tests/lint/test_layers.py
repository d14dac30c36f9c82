"""The include linter, on small trees that each break one rule."""

import subprocess
import sys
from pathlib import Path

import pytest

LINTER = Path(__file__).with_name("layers.py")

TABLE = """\
src/low:  # the lowest
src/mid:  src/low
src/side: src/low
src/top:  src/side
          src/mid
src/unit: src/top
public src/mid/api.h except src/unit
"""

TREE = {
    "src/low/low.h": "#include <stdio.h>",
    "src/mid/api.h": '#include "src/mid/inner.h"',
    "src/mid/inner.h": '#include "src/low/low.h"',
    "src/side/side.h": "",
    "src/top/top.h": "",
    "src/top/top.c": '#include "src/mid/api.h"\n#include "src/low/low.h"',
    "src/unit/test.c": '#include "src/mid/inner.h"',
}


@pytest.fixture
def lint(tmp_path):
    def run(changes, table=TABLE):
        for name, text in {**TREE, "table": table, **changes}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        command = [sys.executable, LINTER, "--table", "table", "src"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == (1 if done.stderr else 0)
        return done.stderr.splitlines()

    return run


def test_a_tree_that_keeps_to_its_layers_passes(lint):
    assert lint({}) == []


@pytest.mark.parametrize(
    "file, line, complaint",
    [
        ("src/low/a.c", '#include "src/top/top.h"', "src/low may not include src/top/top.h"),
        ("src/low/a.h", " #  include <src/top/top.h>", "src/low may not include src/top/top.h"),
        ("src/mid/a.c", '#include "src/side/side.h"', "src/mid may not include src/side/side.h"),
        ("src/low/a.c", '#include "src/mid/api.h"', "src/low may not include src/mid/api.h"),
        ("src/top/a.c", '#include "src/mid/inner.h"', "private to its folder; include src/mid/api"),
        ("src/low/a.c", '#include "../top/top.h"', "path from the root"),
        ("src/low/a.c", '#include "src/low/../top/top.h"', "path from the root"),
    ],
)
def test_a_forbidden_include_is_refused_at_its_line(lint, file, line, complaint):
    (fault,) = lint({file: f"/* A comment. */\n\n{line}\n"})
    assert fault.startswith(f"{file}:3: ") and complaint in fault


@pytest.mark.parametrize("folder", ["src/new", "src/low/sub"])
def test_a_folder_must_be_in_the_table(lint, folder):
    assert lint({f"{folder}/a.c": ""}) == [
        f"{folder}/a.c:1: the folder {folder} is not in the table of layers"
    ]


@pytest.mark.parametrize(
    "table, line, complaint",
    [
        (TABLE.replace("src/low: ", "src/low: src/top"), 1, "cycle"),
        (TABLE.replace("src/side: src/low", "src/side: src/side"), 3, "cycle"),
        (TABLE + "src/low: src/top", 8, "listed twice"),
        (TABLE + "src/new src/low", 8, "expected 'FOLDER: LOWER...'"),
        (TABLE + "public src/new/api.h", 8, "src/new must be listed"),
        (TABLE + "public src/mid/inner.h", 8, "already has a public header"),
    ],
)
def test_a_bad_table_is_refused_at_its_line(lint, table, line, complaint):
    (fault,) = lint({}, table)
    assert fault.startswith(f"table:{line}: ") and complaint in fault


def test_every_cycle_among_headers_is_refused(lint):
    includes = {"a": "b", "b": "c", "c": "a", "self": "self"}
    faults = lint({f"src/low/{a}.h": f'\n#include "src/low/{b}.h"' for a, b in includes.items()})
    assert [fault.replace("src/low/", "") for fault in faults] == [
        "a.h:2: include cycle: a.h -> b.h -> c.h -> a.h",
        "self.h:2: include cycle: self.h -> self.h",
    ]
