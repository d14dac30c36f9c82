"""Each of the daemon's threads at work. ./dev test runs these under ThreadSanitizer too."""

import os
import select

import pytest
from harness import PATIENCE_S, request
from operating import answers, history, results
from workload import work


def test_everything_at_once_keeps_the_model_in_step_with_the_log(site, rng):
    work(site, rng, 6)
    assert site.call("status")["memory"]["tasks_on_disk"] > 0
    site.restart()
    before = answers(site)
    site.call("rebuild")
    assert answers(site) == before


def test_a_stop_finishes_the_maintenance_under_way(site, rng):
    results(site, history(rng, 500))
    with site.connect() as writer, site.connect() as reloader:
        writer.send(request("observe", {"task": "t", "duration_s": 1}), request("rebuild"))
        reloader.send(request("reload"), request("backup"))
        assert "result" in writer.receive()
        site.restart()
    assert site.call("task.get", task="t")["runs"] == 1
    assert not (site.state / "backup.new").exists()


@pytest.mark.parametrize("is_stopped", [False, True])
def test_a_snapshot_under_way_holds_writes_and_not_queries(site, rng, is_stopped):
    results(site, history(rng, 50))
    results(site, [request("observe", {"task": f"t{i}", "duration_s": 1}) for i in range(900)])
    site.stop()
    site.forge_store(
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 50000) "
        "INSERT INTO events (origin, seq, at, user, trusted, kind, body) "
        "SELECT 'other', i, 1, '', 1, 'settings', '{\"weight\":25}' FROM n"
    )

    # A pipe in the file's place holds the snapshot for as long as nobody reads.
    os.mkfifo(site.state / "snapshot.new")
    with open(os.open(site.state / "snapshot.new", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        site.start()
        assert select.select([pipe], [], [], PATIENCE_S)[0]
        with site.connect() as writer:
            writer.send(request("observe", {"task": "late", "duration_s": 7}))
            assert site.call("query", task="t899")["runs"] == 1
            assert site.call("query", task="late")["runs"] == 0
            if is_stopped:
                site.process.terminate()
            os.set_blocking(pipe.fileno(), True)
            content = pipe.read()
            assert writer.receive()["result"]["duplicate"] is False

    if is_stopped:
        assert site.process.wait(PATIENCE_S) == 0
        site.start()
    before = answers(site)
    site.kill()
    (site.state / "snapshot").unlink()
    (site.state / "snapshot").write_bytes(content)
    site.start()
    assert answers(site) == before
    assert site.call("query", task="late")["runs"] == 1
    assert "damaged" not in site.log.read_text()
