"""Links into the manual lead somewhere, and the first guide works as it is written."""

import os
import re
import subprocess

import pytest
from harness import CLIENT_BUILD, ROOT

MARKDOWN = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
MAN_PAGES = sorted(ROOT.glob("docs/man/*.scd"))
MAN_REFERENCE = r"\b((?:lib)?prof(?:d|ctl)[a-z-]*(?:\.conf)?)\*?\(([1-8])\)"
FOLDERS = ["client", "common", "daemon", "docs", "systemd", "tests", ".debian"]
SUFFIXES = {"", ".build", ".c", ".conf", ".h", ".in", ".lua", ".md", ".py", ".scd", ".sh"}
SUFFIXES |= {".service", ".socket", ".timer"}


def prose(path):
    return re.sub(r"^ *```.*?^ *```", "", path.read_text(), flags=re.M | re.S)


def anchors(path):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose(path), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def project_files():
    found = (path for folder in FOLDERS for path in (ROOT / folder).rglob("*"))
    for path in [ROOT / "README.md", ROOT / "dev", *found]:
        if path.is_file() and path.suffix in SUFFIXES and ROOT / "tests/data" not in path.parents:
            yield path


@pytest.mark.parametrize("path", MARKDOWN, ids=lambda path: str(path.relative_to(ROOT)))
def test_links_lead_to_a_file_and_a_heading(path):
    for link in re.findall(r"\]\((?!https?:)([^)]*)\)", prose(path)):
        name, _, anchor = link.partition("#")
        target = path.parent / name if name else path
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_leads_to_every_page():
    linked = {ROOT / link for link in re.findall(r"\]\(([^)#]+)", prose(MARKDOWN[0]))}
    assert set(MARKDOWN[1:]) - linked == set()


def test_pages_that_any_file_names_exist():
    installed = {path.stem for path in MAN_PAGES}
    for path in project_files():
        text = path.read_text(errors="replace")
        for name in re.findall(r"\bdocs/[\w/.-]+\.(?:md|scd)\b", text):
            assert (ROOT / name).exists(), path
        for name, number in re.findall(MAN_REFERENCE, text):
            assert f"{name}.{number}" in installed, path


def test_source_files_that_the_manual_names_exist():
    for path in MARKDOWN + MAN_PAGES:
        text = prose(path)
        for name in re.findall(r"(?<![\w/])(?:client|common|daemon|tests)/[\w/.*-]*\w", text):
            assert any(ROOT.glob(name)), path


def test_the_commands_of_the_first_guide_work(daemon):
    guide = (ROOT / "docs/guides/try-it.md").read_text()
    commands = re.findall(r"^(?:\$ )?(profctl .*)", guide, re.M)
    path = f"{CLIENT_BUILD / 'client'}:{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "PROFD_SOCKET": str(daemon.socket)}
    said = subprocess.check_output(["sh", "-ec", "\n".join(commands)], env=environment, text=True)
    assert "Safe limits:" in said and "too little memory" in said
