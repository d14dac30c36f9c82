"""The man pages name all that the built programs have."""

import re
import subprocess

import pytest
from brokers import RELAY, needs_nats
from harness import BUILD, ROOT, TRACES, install, profctl

PAGES = ROOT / "docs" / "man"
OPTION = r"--[a-z][a-z-]*"


def page(name):
    return (PAGES / f"{name}.scd").read_text()


def section(text, heading):
    """Up to the next heading that is as high."""
    marks = heading.split()[0]
    return re.search(rf"^{heading}\n(.*?)(?=^#{{1,{len(marks)}}} |\Z)", text, re.M | re.S)[1]


def entries(text):
    """Paragraphs that start with a name in bold, by that name."""
    return dict(re.findall(r"^\*([^*]+)\*(.*?)(?=\n\n|\Z)", text, re.M | re.S))


def defaults(text):
    """Of the settings that a page describes."""
    return dict(re.findall(r"^\*(\w+)\* = .*? \((.*)\)$", text, re.M))


def example(path):
    """The settings that an example file shows, commented out."""
    return dict(re.findall(r"^#(\w+) = ?(.*)", (ROOT / path).read_text(), re.M))


def members(value):
    """The keys of all objects in a JSON value."""
    if isinstance(value, dict):
        return set(value) | members(list(value.values()))
    return set().union(*map(members, value)) if isinstance(value, list) else set()


def unnamed(names, *pages):
    bold = re.findall(r"\*([\w.]+)\*", " ".join(map(page, pages)))
    return set(names) - set(bold)


def options_of(command):
    return set(profctl("--complete", *command.split(), "-").stdout.split()[1:])


def commands():
    listing = profctl("--help").stdout.split("\n\n")[1]
    return re.findall(r"^  ([a-z]+(?: [a-z]+)?)\b", listing, re.M)


@pytest.mark.parametrize("source", sorted(PAGES.glob("*.scd")), ids=lambda path: path.stem)
def test_a_page_is_built_and_typeset_without_warnings(source):
    assert f"'{source.stem}'" in (PAGES / "meson.build").read_text()
    roff = subprocess.run("scdoc", input=source.read_bytes(), capture_output=True, check=True)
    groff = ["groff", "-man", "-ww", "-Tutf8", "-z"]
    assert subprocess.run(groff, input=roff.stdout, capture_output=True, check=True).stderr == b""


def test_each_page_is_installed(directory):
    install(directory)
    installed = {path.name for path in directory.glob("**/share/man/man*/*")}
    expected = {source.stem for source in PAGES.glob("*.scd")}
    assert installed == (expected if RELAY.exists() else expected - {"profd-relay.8"})


def test_each_command_is_there_with_all_its_options():
    text = page("profctl.1")
    described = {}
    for heading, body in re.findall(r"^(\*.*)\n((?:\t.*\n)+)", section(text, "# COMMANDS"), re.M):
        described |= dict.fromkeys(re.findall(r"\*([a-z][a-z ]*)\*", heading), heading + body)
    assert set(commands()) == set(described)

    for command in commands():
        entry = described[command]
        for name in re.findall(r"See \*(profctl-[a-z-]+)\*\(1\)", entry):
            entry += page(f"{name}.1")
        entry = " ".join(entry.split())
        shared = [section(text, "# OPTIONS")]
        for group in re.findall(r"the (job|query|run) options", entry):
            shared.append(section(text, f"## {group.title()} options"))
        if "options of *profctl-import*(1)" in entry:
            shared.append(section(page("profctl-import.1"), "# OPTIONS"))
        named = set(re.findall(OPTION, " ".join([entry, *shared])))
        assert options_of(command) - named == set(), command


@pytest.mark.parametrize(
    "program",
    [BUILD / "daemon/profd", pytest.param(RELAY, marks=needs_nats)],
    ids=["profd", "relay"],
)
def test_each_option_of_a_service_is_there(program):
    usage = subprocess.check_output([program, "--help"], text=True)
    described = section(page(f"{program.name}.8"), "# OPTIONS")
    assert set(re.findall(OPTION, usage)) == set(re.findall(OPTION, described))


def test_each_unit_is_there():
    units = re.findall(r"profd[\w-]*\.(?:service|socket|timer)", str(list(ROOT.glob("systemd/*"))))
    text = page("profd.8") + page("profd-relay.8")
    assert units and not [unit for unit in units if f"*{unit}*" not in text]


def test_each_setting_is_there_in_its_section_with_its_default(directory):
    text = section(page("profd.conf.5"), "# SETTINGS").replace("(none)", "()")
    assert defaults(text) == example("systemd/profd.conf")

    with (directory / "profd.conf").open("w") as config:
        for home in re.findall(r"^## \[(\w+)\]", text, re.M):
            print(f"[{home}]", file=config)
            for key, value in defaults(section(text, rf"## \[{home}\]")).items():
                print(key, "=", value, file=config)
    subprocess.run([BUILD / "daemon/profd", "--check-config", "--config", config.name], check=True)


def test_each_setting_of_the_hook_is_there_with_its_default(slurm_site):
    described = defaults(section(page("profd-slurm.conf.5"), "# SETTINGS"))
    assert example("client/slurm-hook/slurm.conf").items() <= described.items()

    described["cpus_per_core"] = 2  # its default is no value
    slurm_site.write_text("".join(f"{key} = {value}\n" for key, value in described.items()))
    jobs = b"JobID|User|State|Elapsed|JobName\n1|ann|COMPLETED|00:01:00|align\n"
    profctl("report", "-", input=jobs)
    slurm_site.write_text("colour = red\n")
    assert "colour" in profctl("report", "-", input=jobs, status=1).stderr


def test_each_method_is_there(daemon):
    methods = set(re.findall(r'method="([\w.]+)"', daemon.call("metrics")["text"])) - {"unknown"}
    assert methods == set(entries(section(page("profd-protocol.7"), "# METHODS")))


@pytest.mark.parametrize(
    "command, operand", [("observe", "--task"), ("node set", "--name")], ids=["run", "node"]
)
def test_each_field_that_an_option_sets_is_there(daemon, command, operand):
    values = {"--outcome": "oom", "--recorded-by": "wrapper", "--confidence": 0.9, "--year": 2020}
    values |= {"--phases": '[{"name":"a","duration_s":1}]', "--power-curve": ",".join("1" * 11)}
    values["--progress"] = str(list(range(1, 17)))
    options = options_of(command) - options_of("status") - {"--replace", "--phase"}
    given = [f"{option}={values.get(option, 1)}" for option in options - {operand}]
    daemon.ctl(*command.split(), "name", *given)

    fields = daemon.call("events")["events"][-1]["body"]
    assert len(fields) >= len(options) and not unnamed(fields, "profd-protocol.7")


def test_each_member_of_a_result_is_there(daemon):
    daemon.call("node.set", name="n1", cores=8, mhz=2000, idle_w=100, peak_w=300)
    daemon.call("node.set", name="n2", cores=1)
    daemon.call("relay.report", connected=True, published_seq=0, position={})
    results = [daemon.call("power.observe", node="n1", load=0.5, power_w=200)]
    daemon.ctl("ingest", TRACES / "jacobi_n256_p1.clog2", "--task=t", "--node=n1")
    results += [
        daemon.call("observe", task="t", duration_s=5, requested_s=60, peak_memory_bytes=1e9),
        daemon.call("query", task="t", node="n1"),
        daemon.call("rank", task="t", cores=4),
        daemon.call("task.get", task="t"),
        daemon.call("node.get", name="n1"),
        daemon.call("power.get", node="n1"),
        daemon.call("events", own=True),
        *map(daemon.call, ["accuracy", "task.list", "task.slack", "relay.get", "status"]),
        daemon.call("run.list"),
    ]
    pages = "profd-protocol.7", "profctl-backtest.1", "profctl-report.1"
    assert not unnamed(members(results), *pages)
