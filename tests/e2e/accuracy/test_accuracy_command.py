"""The program behind ./dev accuracy, on made-up data that is small enough to score by hand."""

import re
import shutil
import subprocess
import sys

import pytest
from harness import PATIENCE_S, PLAIN_BUILD, ROOT

PAGE = ROOT / "docs" / "design" / "accuracy.md"
GIB = 2**30
LOADS = range(0, 101, 10)


def swf(jobs):
    """One user's jobs of (submission, duration), each with a request of 1000 s."""
    return "; a comment\n" + "".join(
        f"{i} {at} 0 {seconds} 1 -1 -1 1 1000 -1 1 7 7 3 -1 -1 -1 -1\n"
        for i, (at, seconds) in enumerate(jobs)
    )


def table(columns, rows):
    return "".join(",".join(map(str, row)) + "\n" for row in [columns.split(), *rows])


NAMED = table(
    "user account name work_dir submit start end requested_s cores nodes gpus requested_bytes "
    "peak_memory_bytes state",
    [
        ("ann", "lab", "md", "/w", at, at, at + 600, 36000, 4, 1, 0, 64 * GIB, GIB, "COMPLETED")
        for at in range(1000, 11000, 1000)
    ],
)
FILES = {
    "jobs/kth-sp2.swf": swf([(0, 100), (2000, 250), (4000, 500), (6000, 1200), (8000, 0)]),
    "named/iu-mason-2017.csv": NAMED,
    "workflows/iwd.trace.csv": table(
        "process status submit start complete realtime memory peak_rss",
        [
            ("p", "COMPLETED", 1, 1, 3600001, 3600000, 4e9, 1e9),
            ("p", "COMPLETED", 4e6, 4e6, 7.6e6, 3600000, 4e9, 3e9),
            ("p", "FAILED", 8e6, 8e6, 9e6, 1000000, 4e9, 1e9),
        ],
    ),
    "machines/reshi_nodes.csv": table(
        "node cores mhz_nominal cpu_score",
        [("m5.xlarge", 4, 2000, 100), ("b", 4, 2000, 200), ("c", 4, 2000, 400)],
    ),
    "machines/reshi_runs.csv": table(
        "workflow task node cpus runtime_s cpu_pct",
        [("w", "t", node, 1, s, 100) for node, s in (("m5.xlarge", 80), ("b", 40), ("c", 20))],
    ),
    "scaling/multicore.csv": table(
        "task machine cores nodes time_s",
        [("t", "m", cores, 1, 10 + 160 / cores) for cores in (1, 2, 4, 8, 16)],
    ),
    "frequency/parsec.csv": table(
        "task machine cores mhz time_s power_w",
        [(task, "m", 4, mhz, 6e4 / mhz, 100) for task in "ab" for mhz in (1000, 1500, 2000)],
    ),
    "gpu/gavel.csv": table(
        "task machine nodes time_s",
        [(f"t{work}", f"g{slow}", "", work * slow) for work in (10, 30) for slow in (1, 2, 5)],
    ),
    "power/specpower.csv": table(
        "id year chips cores mhz tdp_w ram_gb " + " ".join(f"w{load}" for load in LOADS),
        [(1, 2020, 2, 32, 2500, 150, 128, *[200] * 11)],
    ),
    "power/specpower_samples.csv": table("id seq load watts", [(1, 1, 0.5, 200)]),
    "power/rapl_curves.csv": table(
        "node governor stressor load_pct pkg_w",
        [("n", "g", "CPUStress", load, 100 + load) for load in LOADS],
    ),
    "power/energy_runs.csv": table(
        "node governor rep threads wall_s pkg_j", [("n", "g", 1, 4, 30, 5000)]
    ),
    "power/energy_tasks.csv": table(
        "node governor rep start_s runtime_s cpu_pct",
        [("n", "g", 1, 0, 20, 200), ("n", "g", 1, 10, 10, 200)],
    ),
}


class Accuracy:
    def __init__(self, directory):
        self.data, self.page = directory / "data", directory / "accuracy.md"
        shutil.copy(PAGE, self.page)
        for name, text in FILES.items():
            self.write(name, text)

    def write(self, name, text):
        (self.data / name).parent.mkdir(parents=True, exist_ok=True)
        (self.data / name).write_text(text)

    def run(self, *arguments, status=0, data=None):
        options = "--page", self.page, "--daemon", PLAIN_BUILD / "daemon" / "profd"
        command = sys.executable, "-B", ROOT / "tests" / "accuracy", *options, data or self.data
        done = subprocess.run(
            [*command, *arguments], capture_output=True, text=True, timeout=5 * PATIENCE_S
        )
        assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
        return done

    def row(self, name, label):
        lines = self.page.read_text().split(f"<!-- figures: {name} -->\n")[1].split("\n\n")[0]
        grid = [line[2:-2].split(" | ") for line in lines.splitlines()]
        return next(dict(zip(grid[0], row)) for row in grid if row[0] == label)

    def edit(self, pattern, replacement):
        text, count = re.subn(pattern, replacement, self.page.read_text(), count=1)
        assert count == 1
        self.page.write_text(text)


@pytest.fixture
def accuracy(directory):
    return Accuracy(directory)


def test_each_suite_scores_as_the_page_says(accuracy):
    accuracy.run("--update")
    row = accuracy.row

    # The job of 1200 s is cut at its request, and the one of 0 s is left out.
    assert row("time/accuracy", "KTH SP2")["runs"] == "4"
    assert row("time/accuracy", "KTH SP2")["request"] == f"{(0.1 + 0.25 + 0.5 + 1) / 4:.3f}"
    assert row("time/coverage", "KTH SP2")["last two"] == "25.0%"
    assert row("time/pinball", "KTH SP2")["request"] == f"{0.05 * (900 + 750 + 500) / 4:.1f}"
    assert float(row("time/accuracy", "IU Mason")["profd"]) > 0.8

    # With 1 GB the second task fails, and again with 2. Then 4 are 1 too many.
    assert row("memory/wasted", "iwd")["largest"] == f"{3 + (1 + 2 + 1):.2f}"
    assert row("memory/failures", "iwd")["largest"] == "50.0%"
    assert row("memory/batch", "IU Mason")["answered"] == "90.0%"
    for quantity in "time", "memory":
        limits = row(f"limits/{quantity}", "IU Mason")
        assert (limits["jobs"], limits["given"], limits["held"]) == ("10", "70.0%", "100.00%")

    methods = row("conversion/methods", "Reshi, cold")
    assert (methods["ratio of scores"], methods["ratio of clocks"]) == ("0.0%", "200.0%")
    scaling = row("scaling/profd", "multicore, beyond")
    assert (scaling["questions"], scaling["Amdahl's law"]) == ("2", "0.0%")
    clocks = row("clocks/profd", "PARSEC, top")
    assert (clocks["questions"], clocks["1 ÷ clock"]) == ("4", "0.0%")
    gpus = row("gpus/profd", "Gavel, one")
    assert (gpus["questions"], gpus["mean ratio"]) == ("12", "0.0%")

    assert row("power/curves", "`idle_w` and `peak_w`")["mean error"] == "0.0%"
    # 10 s each at 150, 200 and 100 W are 4500 J.
    assert row("power/energy", "declared as the curve")["median error"] == "10.0%"
    assert 70 < float(row("simulated/noisy", "constant")["time bound held"][:-1]) <= 100


def test_no_answer_sees_a_job_that_has_not_ended(accuracy):
    accuracy.write("jobs/kth-sp2.swf", swf([(at, 100) for at in range(20)]))
    accuracy.run("time", "--update")
    scores = accuracy.row("time/accuracy", "KTH SP2")
    assert scores["profd"] == scores["last two"] == scores["request"] == "0.100"


def test_a_figure_that_moved_is_listed_until_the_page_is_updated(accuracy):
    accuracy.run("time", "--update")
    updated = accuracy.page.read_text()
    assert "figures are as in" in accuracy.run("time").stdout

    accuracy.edit(r"\| KTH SP2 \| 4 \|", "| KTH SP2 | 5 |")
    edited = accuracy.page.read_text()
    lines = accuracy.run("time", status=1).stdout.splitlines()
    assert [line.split() for line in lines[2:-1]] == ["time/accuracy KTH SP2 runs 5 4".split()]
    assert accuracy.page.read_text() == edited

    accuracy.run("time", "--update")
    assert accuracy.page.read_text() == updated


def test_a_missing_data_set_keeps_its_figures(accuracy):
    places = ("time/accuracy", "RICC"), ("time/accuracy", "**with names**"), ("limits/time", "iwd")
    before = [accuracy.row(*place) for place in places]
    done = accuracy.run("time", "--update")
    assert f"skipping RICC: there is no {accuracy.data}/jobs/ricc.swf" in done.stderr
    assert re.match("Not measured, for lack of data: .*RICC", done.stdout)
    assert [accuracy.row(*place) for place in places] == before


def test_a_row_that_nothing_measures_is_a_difference(accuracy):
    accuracy.run("power", "--update")
    accuracy.edit(r"\| sent as readings", r"| guessed | 12 | 0.1% | 0.1% | 0% |\n\g<0>")
    assert "guessed" in accuracy.run("power", status=1).stdout
    accuracy.run("power", "--update")
    assert "guessed" not in accuracy.page.read_text()


def test_mistakes_in_the_command_are_named(accuracy):
    def error(*arguments, **options):
        return accuracy.run(*arguments, status=2, **options).stderr

    assert "nowhere is not a directory" in error(data=accuracy.data / "nowhere")
    assert "has none of the folders jobs, named" in error(data=accuracy.data / "jobs")
    assert "there is no suite 'speed'" in error("speed")
    assert "/bin/false did not start" in error("time", "--daemon", "/bin/false")
    shutil.rmtree(accuracy.data / "gpu")
    assert "has no data for gpus" in error("gpus")
    accuracy.edit("<!-- figures: time/pinball -->", "")
    assert "<!-- figures: time/pinball --> is missing" in error("time", "--update")
    accuracy.edit("figures: gpus/", "figures: gpu/")
    assert "no suite makes the table gpu/profd" in error("time")


@pytest.mark.parametrize(
    "name, text, message",
    [
        ("jobs/kth-sp2.swf", swf([(0, "soon")]), "kth-sp2.swf:2: run_time is 'soon', not a number"),
        ("jobs/kth-sp2.swf", "1 0 0 5\n", "kth-sp2.swf:1: the column user is missing"),
        ("jobs/kth-sp2.swf", "", "kth-sp2.swf: no finished job is in it"),
        ("named/iu-mason-2017.csv", NAMED.replace("state", "end"), "2017.csv:2: end is 'COMPL"),
        ("named/iu-mason-2017.csv", NAMED.replace(",4,", ",4e12,"), "profd refused"),
    ],
)
def test_bad_data_is_named_and_leaves_the_page_alone(accuracy, name, text, message):
    accuracy.write(name, text)
    assert message in accuracy.run("time", "--update", status=2).stderr
    assert accuracy.page.read_text() == PAGE.read_text()
