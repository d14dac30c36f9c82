"""The man pages name all that the programs and their sources have."""

import re
import subprocess

import pytest
from brokers import RELAY, needs_nats
from harness import BUILD, ROOT, profctl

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


def found(pattern, path):
    matches = re.findall(pattern, (ROOT / path).read_text(), re.M)
    assert matches, f"{path} has changed its form"
    return matches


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


def test_each_command_is_there_with_all_its_options():
    text = page("profctl.1")
    described = entries(section(text, "# COMMANDS"))
    assert set(commands()) <= set(described)
    for command in commands():
        entry = " ".join(described[command].split())
        groups = re.findall(r"the (\w+) options", entry)
        shared = [section(text, f"## {group.title()} options") for group in groups]
        named = set(re.findall(OPTION, " ".join([section(text, "# OPTIONS"), entry, *shared])))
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


def test_each_setting_is_there_in_its_section_with_its_default():
    text = section(page("profd.conf.5"), "# SETTINGS")
    numbers = found(r'\{"(\w+)", "(\w+)", offsetof\(.*?\),\s+(\w+),', "daemon/system/config.c")
    others = found(r'strcasecmp\(key, "(\w+)"\)', "daemon/system/config.c")
    assert set(entries(text)) == {key for _, key, _ in numbers} | set(others)
    for home, key, default in numbers:
        entry = entries(section(text, rf"## \[{home}\]"))[key]
        assert f"({default})" in entry or not default.isdigit()


def test_each_setting_of_the_hook_is_there_with_its_default():
    described = entries(section(page("profd-slurm.conf.5"), "# SETTINGS"))
    assert set(described) == set(found(r"^    (\w+) = ", "client/slurm-hook/profd/settings.lua"))
    for key, default in found(r"^#(\w+) = (.*)", "client/slurm-hook/slurm.conf"):
        assert f"({default})" in described[key]


def test_each_method_is_there():
    methods = found(r'\{"([\w.]+)", METHOD_', "daemon/methods/method.c")
    assert set(methods) <= set(entries(section(page("profd-protocol.7"), "# METHODS")))


def test_each_field_of_a_record_is_there():
    fields = found(r'\{"(\w+)", [^{}]*UNIT_', "common/wire/records.c")
    assert not [field for field in fields if f"_{field}_" not in page("profd-protocol.7")]
