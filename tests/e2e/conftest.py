import os
import random
import shutil
import signal
import tempfile
from pathlib import Path

import pytest
from harness import BUILD, PLAIN_BUILD, Daemon, profctl
from operating import Site
from wrapping import Wrapper

# A shell starts background jobs with these ignored, and the programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGQUIT, signal.SIG_DFL)

SUPPRESSIONS = Path(__file__).parent / "support" / "leaks.supp"
os.environ["LSAN_OPTIONS"] = f"suppressions={SUPPRESSIONS}:print_suppressions=0"


@pytest.fixture(autouse=True)
def no_real_home(tmp_path_factory, monkeypatch):
    """profctl without a socket would otherwise begin a history in the home of whoever tests."""
    state = tmp_path_factory.getbasetemp() / "state"
    monkeypatch.setenv("XDG_STATE_HOME", str(state))
    monkeypatch.delenv("PROFD_HOME", raising=False)
    yield
    if (state / "profd/history").exists():
        profctl("home", "stop", env={**os.environ, "XDG_STATE_HOME": str(state)})
    shutil.rmtree(state, ignore_errors=True)


@pytest.fixture
def directory():
    # pytest's own directories can be too long for a socket's path.
    with tempfile.TemporaryDirectory(prefix="profd-") as path:
        yield Path(path)


def serve(directory, build):
    daemon = Daemon(directory, build).start()
    yield daemon
    # A clean exit is also where the sanitizers report leaks.
    daemon.stop()


@pytest.fixture
def daemon(directory):
    yield from serve(directory, BUILD)


@pytest.fixture
def plain_daemon(directory):
    yield from serve(directory, PLAIN_BUILD)


@pytest.fixture
def wrapper(daemon):
    return Wrapper(daemon)


@pytest.fixture
def rng():
    seed = int(os.environ.get("PROFD_TEST_SEED", 20261225))
    print(f"PROFD_TEST_SEED={seed}")
    return random.Random(seed)


@pytest.fixture
def site(directory):
    with Site(directory / "site") as site:
        yield site


@pytest.fixture
def other_site(directory):
    with Site(directory / "other") as site:
        yield site


@pytest.fixture
def slurm_site(directory, monkeypatch):
    """An empty slurm.conf in place of this machine's, and UTC as the local time."""
    path = directory / "slurm.conf"
    path.touch()
    monkeypatch.setenv("PROFD_SLURM_CONF", str(path))
    monkeypatch.setenv("TZ", "UTC0")
    return path
