"""The ways in which the Python package reaches a user."""

import ast
import shutil
import site
import subprocess
import sys

import profd
import pytest
from harness import ROOT, install, profctl

SOURCE = ROOT / "client/python"


def files_in(package):
    found = (path for path in package.rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {path.relative_to(package): path.read_bytes() for path in found}


def python(*arguments, **options):
    done = subprocess.run([sys.executable, "-B", *arguments], capture_output=True, **options)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()
    return done.stdout.decode()


def test_meson_installs_all_of_it_where_python_looks(directory):
    (marker,) = install(directory).rglob("py.typed")
    assert files_in(marker.parent) == files_in(SOURCE / "profd")
    assert f"/{marker.parents[1].relative_to(directory)}" in site.getsitepackages()


def from_git(directory):
    shutil.copytree(SOURCE, directory / "client/python")
    git = ["git", "-C", directory, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for command in ["init"], ["add", "."], ["commit", "-m", "Test"]:
        subprocess.run([*git, *command], check=True, capture_output=True)
    return f"git+file://{directory}#subdirectory=client/python"


def from_sdist(directory):
    code = f"import backend; print(backend.build_sdist({str(directory)!r}))"
    return directory / python("-c", code, cwd=SOURCE).strip()


@pytest.mark.parametrize("make", [from_git, from_sdist])
def test_pip_installs_all_of_it_without_a_network(directory, make):
    pip = ["-m", "pip", "--isolated", "install", "--no-index", "--no-cache-dir", "--no-compile"]
    python(*pip, "--target", directory / "site", make(directory))
    assert files_in(directory / "site/profd") == files_in(SOURCE / "profd")
    assert (directory / f"site/profd-{profd.__version__}.dist-info").is_dir()


def test_an_editable_installation_leads_to_the_source(directory):
    code = f"import backend; print(backend.build_editable({str(directory)!r}))"
    shutil.unpack_archive(directory / python("-c", code, cwd=SOURCE).strip(), directory, "zip")
    code = f"import site; site.addsitedir({str(directory)!r}); import profd; print(profd.__file__)"
    assert python("-S", "-c", code).startswith(str(SOURCE))


def test_its_version_is_the_projects():
    assert profd.__version__ in profctl("--version").stdout.split()


def test_importing_it_loads_nothing_else_and_using_it_only_the_standard_library():
    code = """if True:
        import sys
        before = set(sys.modules)
        import profd
        print(*set(sys.modules) - before)
        from profd import *
        profd.snakemake.size_rules
    """
    # -S hides every installed package.
    assert python("-S", "-c", code, cwd=SOURCE).split() == ["profd"]


def test_its_syntax_is_that_of_the_oldest_python_that_it_claims():
    for path in SOURCE.rglob("*.py"):
        ast.parse(path.read_text(), path.name, feature_version=(3, 8))
