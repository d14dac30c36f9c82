"""Whatever was stored can be imported and relayed, however much longer than its request it is."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from brokers import Cluster, needs_nats
from harness import BUILD, request, wait_until
from operating import Site
from users import NOBODY, User, needs_root

LINE_BYTES = 2**20
RELEASED_BUILD = os.environ.get("PROFD_RELEASED_BUILD")
# A request may hold this character as it is, and a stored event has six bytes for it.
DELETE = "\x7f"


def line_of(method, **params):
    text = json.dumps(request(method, params), ensure_ascii=False, separators=(",", ":"))
    return text.encode() + b"\n"


def full_line(filler):
    room = LINE_BYTES + 1 - len(line_of("node.set", name="a,b", cores=8))
    name = "a," + filler * (room // (len(json.dumps(filler)) - 2)) + "b"
    return line_of("node.set", name=name, cores=8)


LONG_NAMES = DELETE * 250 + "[10000-13999]"
HISTORIES = {
    "a full line": [full_line(",")],
    "tabs": [full_line("\t")],
    "escapes": [line_of("node.set", name=",".join(f"{DELETE * 245}{i}" for i in range(4000)))],
    "names written out": [line_of(f"node.{verb}", name=LONG_NAMES) for verb in ("set", "remove")],
}
each_history = pytest.mark.parametrize("lines", HISTORIES.values(), ids=list(HISTORIES))


def store(daemon, lines):
    with daemon.connect() as connection:
        for line in *lines, request("observe", dict(task="after", duration_s=1)):
            assert "result" in connection.exchange(line)


def export_with(build, daemon, path):
    command = [build / "client" / "profctl", "--socket", daemon.socket, "export", path]
    subprocess.run(command, check=True, capture_output=True)


def counts(daemon):
    status = daemon.call("status")
    return status["nodes"], status["runs"]


@each_history
@pytest.mark.parametrize("writer", ["this build", "the release", "the release's store"])
def test_an_export_is_imported(site, directory, lines, writer):
    if writer != "this build" and not RELEASED_BUILD:
        pytest.skip("PROFD_RELEASED_BUILD names no build of a release")

    build = BUILD if writer == "this build" else Path(RELEASED_BUILD)
    with Site(directory / "source", build) as source:
        store(source, lines)
        expected = counts(source)
        if writer != "the release's store":
            export_with(build, source, directory / "export")
    if writer == "the release's store":
        with Site(directory / "source") as upgraded:
            export_with(BUILD, upgraded, directory / "export")

    site.ctl("import", directory / "export")
    assert counts(site) == expected
    assert site.json("import", directory / "export")["imported"] == 0


@needs_nats
@each_history
def test_the_relay_goes_on(directory, lines):
    with Cluster(directory) as cluster:
        cluster.start()
        primary, backup = cluster.join(), cluster.join()
        store(primary, lines)
        wait_until(lambda: counts(backup) == counts(primary))
        assert len(backup.events()) == len(primary.events())


@needs_root
def test_no_other_line_may_be_longer(daemon):
    padding = "x" * LINE_BYTES
    for caller, line in [
        (User(daemon, NOBODY), request("events.apply", dict(kind=padding))),
        (daemon, request("status", id="events.apply" + padding)),
        (daemon, [request("events.apply", dict(kind=padding))]),
    ]:
        with caller.connect() as connection:
            assert connection.exchange(line)["error"]["message"].startswith("the line is longer")
            assert "result" in connection.exchange(request("status"))
