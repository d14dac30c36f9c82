"""The effect of a clock that was far ahead ends when it is right again."""

import time

import pytest
from clocks import DAY_S, YEAR_S, Clock
from harness import PLAIN_BUILD, predicted, request
from operating import MANY, Site, like_runs, results
from replicas import apply, exchange, holdings, own_events, report, run


class ClockedSite(Site):
    def __init__(self, directory):
        super().__init__(directory, PLAIN_BUILD)
        self.clock = Clock(directory)

    def start(self):
        return super().start(env=self.clock.environment)

    def call_ahead(self, method, **params):
        self.clock.shift(YEAR_S)
        self.call(method, **params)
        self.clock.shift(0)

    def settle(self):
        for _ in range(2):
            self.call("events", limit=1)  # which takes its turn after any mending


@pytest.fixture
def clocked(directory):
    with ClockedSite(directory / "clocked") as site:
        yield site


def fresh_run(seq, **fields):
    return {**run("healthy", seq, **fields), "at": time.time() + 0.01}


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize("first", [False, True])
def test_a_task_goes_on_learning(clocked, restarts, first):
    results(clocked, like_runs(0 if first else 5))
    clocked.call_ahead("observe", task="t", duration_s=100)
    if restarts:
        clocked.restart()

    def observe(seconds, **fields):
        results(clocked, [request("observe", {"task": "t", "duration_s": seconds, **fields})] * 70)

    observe(100)
    observe(500, ended_at=time.time())
    clocked.settle()
    assert clocked.call("query", task="t")["duration_s"] == predicted(500)
    assert "a clock was far ahead" in clocked.log.read_text()


def test_a_boot_without_a_battery_only_puts_the_mending_off(clocked):
    clocked.call_ahead("observe", task="t", duration_s=1)
    clocked.clock.shift(-20 * YEAR_S)
    clocked.restart()
    clocked.clock.shift(0)
    clocked.call("observe", task="t", duration_s=1)
    clocked.settle()
    assert all(event["at"] < time.time() for event in clocked.events())


def test_retention_goes_on(clocked):
    clocked.clock.shift(YEAR_S)
    results(clocked, like_runs())
    clocked.clock.shift(0)
    clocked.restart()
    clocked.retire_all()
    assert clocked.call("status")["events"] < MANY


@pytest.mark.parametrize("ahead", ["the run", "the deletion"])
def test_a_deletion_takes_what_came_before_it_and_nothing_later(clocked, site, ahead):
    report(clocked), report(site)
    clocked.call("observe", task="t", id="early", duration_s=1)
    (clocked.call_ahead if ahead == "the run" else clocked.call)("observe", task="t", duration_s=1)
    apply(site, own_events(clocked))
    (clocked.call if ahead == "the run" else clocked.call_ahead)("task.forget", task="t")
    apply(site, own_events(clocked))

    for daemon in clocked, site:
        apply(daemon, [fresh_run(1)])
    clocked.settle()
    exchange(clocked, site)
    assert holdings(clocked)["tasks"] == holdings(site)["tasks"] == {"t": 1}


def test_another_machines_run_from_the_future_does_not_lengthen_a_deletion(site):
    from_future = {**fresh_run(1), "origin": "fast", "at": time.time() + YEAR_S}
    apply(site, [from_future])
    site.call("task.forget", task="t")
    assert apply(site, [fresh_run(1), from_future]) == 1
    assert holdings(site)["tasks"] == {"t": 1}


def test_a_replica_that_reads_the_stream_later_uses_the_brokers_time(site):
    month_ago = time.time() - 30 * DAY_S
    forgetting = {**run("fast", 1), "kind": "task.forget", "body": {"task": "t"}}
    apply(site, [{**forgetting, "at": month_ago + YEAR_S, "published_at": month_ago}])
    for seq, shift in (1, -9), (2, 9):
        apply(site, [{**run("healthy", seq), "at": month_ago + shift}])
    assert holdings(site)["tasks"] == {"t": 1}


def test_a_change_to_a_node_does_not_overrule_later_ones(clocked):
    clocked.call_ahead("node.set", name="n", cores=4)
    apply(clocked, [{**fresh_run(1), "kind": "node.set", "body": {"name": "n", "cores": 8}}])
    clocked.settle()
    assert clocked.call("node.get", name="n")["cores"] == 8


def test_an_imported_run_from_the_future_is_mended(clocked, site, directory):
    clocked.call_ahead("observe", task="t", duration_s=1)
    clocked.ctl("export", directory / "export")
    site.ctl("import", directory / "export")
    assert [event["at"] < time.time() for event in site.events()] == [True]
    assert site.json("import", directory / "export")["imported"] == 0


@pytest.mark.parametrize("behind_s", [10 * DAY_S, 20 * YEAR_S])
def test_a_clock_that_falls_behind_changes_no_event(clocked, behind_s):
    """The first is told by the history that goes on from its present, the second by its date."""
    for day in range(0, 60, 2):
        clocked.clock.shift(day * DAY_S)
        clocked.call("observe", task="t", duration_s=1)
    before = clocked.events()

    clocked.clock.shift(60 * DAY_S - behind_s)
    clocked.restart()
    clocked.call("observe", task="t", duration_s=1)
    assert clocked.events()[:-1] == before
