"""Stores and exports that a release wrote open whole. make_store.py had the release write them."""

import contextlib
import json
import os
import sqlite3
from pathlib import Path

import make_store
import pytest
from harness import DATA, request
from operating import Site, answers, facts, flat, results

STORES = sorted(path.with_suffix("") for path in DATA.glob("stores/*.sql"))
WITH_CHECKPOINT = [path for path in STORES if "checkpoint" in path.name]
RELEASED_BUILD = os.environ.get("PROFD_RELEASED_BUILD")


def each_of(stores):
    return pytest.mark.parametrize("store", stores, ids=lambda path: path.name)


def restored(directory, store):
    site = Site(directory / "restored")
    site.state.mkdir()
    with contextlib.closing(sqlite3.connect(site.store)) as database:
        database.executescript(store.with_suffix(".sql").read_text())
    return site


def assert_whole(site, store):
    expected = json.loads(store.with_suffix(".expected.json").read_text())
    found, wanted = flat(facts(site)), flat(expected["facts"])
    assert not {k: (v, found.get(k)) for k, v in wanted.items() if found.get(k) != pytest.approx(v)}
    assert len(facts(site)["tasks"]) == len(expected["facts"]["tasks"])

    again = [{"task": task, "id": id, "duration_s": 1} for task, id in expected["runs"]]
    repeated = results(site, [request("observe", run) for run in again])
    assert all(result["duplicate"] for result in repeated)
    for check in expected["checks"]:
        result = site.call(check["method"], **check["params"])
        checked = {key: result[key] for key in check["result"]}
        assert checked == pytest.approx(check["result"]), check


@each_of(STORES)
@pytest.mark.parametrize("then", [Site.restart, Site.crash_and_restart, Site.retire_all])
def test_a_store_opens_whole(directory, store, then):
    with restored(directory, store) as site:
        assert "checkpoint" not in site.kinds()
        then(site)
        assert_whole(site, store)


@each_of(STORES)
def test_an_export_is_imported_whole_and_once(site, store):
    assert site.json("import", store.with_suffix(".export"))["rejected"] == 0
    before = answers(site)
    site.crash_and_restart()
    assert site.json("import", store.with_suffix(".export"))["imported"] == 0
    assert answers(site) == before and "checkpoint" not in site.kinds()
    assert_whole(site, store)


@each_of(STORES)
def test_a_store_knows_its_own_export(directory, store):
    with restored(directory, store) as site:
        assert site.json("import", store.with_suffix(".export"))["imported"] == 0


@each_of(WITH_CHECKPOINT)
def test_an_export_adds_to_what_a_daemon_knows(site, store):
    site.call("observe", task="align", id="mine", duration_s=1)
    site.ctl("import", store.with_suffix(".export"))
    assert site.call("task.get", task="align")["runs"] == 6


@each_of(WITH_CHECKPOINT)
def test_a_user_is_erased_from_what_was_a_checkpoint(directory, store):
    with restored(directory, store) as site:
        site.ctl("user", "erase", "annabel")
        assert not site.holds("annabel") and not site.holds("annabel".encode().hex())


@pytest.mark.parametrize(
    "old, new, complaint",
    [
        ('"hex":"0', '"hex":"1', "is damaged"),
        ('"part":1,"parts":1', '"part":2,"parts":2', "out of turn"),
        ('"parts":1', '"parts":2', "lacks its last parts"),
        ('"layout":', '"layout":9', "no release"),
    ],
)
def test_a_damaged_checkpoint_is_refused_untouched(directory, old, new, complaint):
    site = restored(directory, WITH_CHECKPOINT[0])
    site.alter_store(f"UPDATE events SET body = replace(body, '{old}', '{new}')")
    before = site.store.read_bytes()
    assert complaint in site.refused_start()
    assert site.store.read_bytes() == before


@pytest.mark.skipif(not RELEASED_BUILD, reason="PROFD_RELEASED_BUILD names no build of a release")
@pytest.mark.parametrize("seed", range(20))
def test_random_histories_that_the_release_writes_now(site, directory, rng, seed):
    store = directory / "store"
    rng.seed(seed)
    make_store.make(Path(RELEASED_BUILD), store, rng, rng.choice([5, 100, 1500]), seed % 2, True)
    site.ctl("import", store.with_suffix(".export"))
    assert_whole(site, store)
    with restored(directory, store) as opened:
        assert_whole(opened, store)


@each_of(STORES)
def test_a_report_has_a_released_stores_runs_or_says_that_some_are_gone(directory, store):
    with restored(directory, store) as site:
        total, runs = site.json("report")["total"], site.call("status")["runs"]
        assert 0 < total["jobs"] < runs if total["partial"] else total["jobs"] == runs
