"""profctl slurm sync, against stand-ins for Slurm's commands."""

import json
import os
import shutil
import sys
import time

import pytest
from accounting import job, node, step
from harness import ROOT
from importing import counts

DAY = 86400


class Site:
    def __init__(self, daemon, home):
        self.daemon, self.home, self.rows, self.now = daemon, home, [], int(time.time())
        stand_in = ROOT / "tests/e2e/support/stand_in_sacct.py"
        self.install("sacct", f'exec {sys.executable} -IS {stand_in} "$@"')
        self.install("scontrol", f"echo '{node('n1')}'")

    def install(self, name, script):
        (self.home / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.home / name).chmod(0o755)

    def finish(self, id, ago_s, seconds=60, **columns):
        end = self.now - ago_s
        times = dict(Submit=end - seconds, Start=end - seconds, End=end, Elapsed=seconds)
        self.rows.append(job(id, JobIDRaw=id, **times) | columns)

    def run(self, *options, **settings):
        (self.home / "jobs.json").write_text(json.dumps(self.rows))
        env = os.environ | dict(PATH=str(self.home), STAND_IN=str(self.home), TZ="JST-9")
        state = "--state", self.home / "new" / "bookmark"
        return self.daemon.ctl("slurm", "sync", "--json", *state, *options, env=env, **settings)

    def sync(self, *options):
        return json.loads(self.run("--no-nodes", *options).stdout)


@pytest.fixture
def site(daemon, directory, slurm_site):
    return Site(daemon, directory)


def test_the_first_sync_loads_nodes_and_three_months(site, daemon, slurm_site):
    slurm_site.write_text("template = {user}/{stem}\n")
    for id, days in enumerate([100, 80, 1, 0]):
        site.finish(id, days * DAY + 5, JobName=f"sim{id}", NodeList="n1")
    assert json.loads(site.run().stdout) == counts(imported=4)
    assert daemon.call("query", task="ann/sim", partition="main")["runs"] == 3
    assert json.loads(site.run().stdout) == counts(duplicates=2)
    assert site.sync("--since", "101d") == counts(imported=1, duplicates=3)


def test_records_that_reach_the_database_late_are_not_missed(site):
    site.finish(1, 2 * DAY)
    assert site.sync("--since", "3d") == counts(imported=1)
    site.finish(2, 2 * DAY + 600)
    site.finish(3, DAY)
    assert site.sync() == counts(imported=2, duplicates=1)


def test_a_later_attempt_keeps_its_number_when_the_first_is_out_of_the_window(site, daemon):
    site.finish(1, DAY, State="REQUEUED")
    site.finish(2, 7200)
    site.sync("--since", "2d")
    site.finish(1, 10, Submit=site.now - DAY)
    daemon.call("observe", task="ann/align", id="slurm:c:1:1", duration_s=60)
    assert site.sync() == counts(duplicates=2)
    assert daemon.call("status")["runs"] == 3


def runs(daemon):
    return [e["body"] for e in daemon.call("events")["events"] if e["kind"] == "observe"]


def test_a_later_attempt_is_no_whole_run_when_the_first_is_out_of_the_window(site, daemon):
    site.finish(1, DAY, 10800, State="REQUEUED")
    site.finish(2, 7200, JobName="other")
    site.sync("--since", "2d")
    site.finish(1, 10, 600, Submit=site.now - DAY)
    site.sync()
    assert (runs(daemon)[-1]["id"], runs(daemon)[-1]["outcome"]) == ("slurm:c:1:1", "cancelled")


def test_gpus_are_none_once_an_earlier_sync_has_seen_slurm_record_some(site, daemon):
    site.finish(1, 3 * DAY, AllocTRES="cpu=1")
    site.finish(2, 2 * DAY, AllocTRES="cpu=1,gres/gpu=2")
    site.finish(3, DAY, AllocTRES="cpu=1")
    site.sync("--since", "4d")
    site.finish(4, 10, AllocTRES="cpu=1")
    site.sync()
    assert [run.get("gpus") for run in runs(daemon)] == [None, 2, 0, 0]


@pytest.mark.parametrize("removal", [("forget", "ann/align"), ("user", "erase", "ann")])
def test_what_was_removed_comes_back_only_with_since(site, daemon, removal):
    site.finish(1, 10)
    site.sync()
    daemon.ctl(*removal)
    assert site.sync() == site.sync() == counts(duplicates=1)
    assert daemon.call("status")["runs"] == 0
    assert site.sync("--since", "1h") == counts(imported=1)


def test_a_step_that_is_recorded_after_its_job_completes_the_run(site, daemon):
    site.finish(1, 10)
    site.sync()
    site.rows.append(step(JobIDRaw="1.batch", MaxRSS=5000))
    site.sync()
    assert daemon.call("task.get", task="ann/align")["last_peak_memory_bytes"] == 5000


@pytest.mark.parametrize("other_runs", [0, 5])
def test_a_restored_backup_gets_the_jobs_that_it_lacks(site, daemon, directory, other_runs):
    site.finish(1, 9 * DAY, JobName="forgotten")
    site.finish(2, 5 * DAY)
    site.sync("--since", "10d")
    daemon.ctl("forget", "ann/forgotten")
    daemon.ctl("backup", directory / "backup")
    site.finish(3, 3 * DAY)
    site.finish(4, 10)
    site.sync()

    daemon.stop()
    for file in daemon.state.iterdir():
        file.unlink()
    shutil.copy(directory / "backup", daemon.state / "events.db")
    daemon.start()
    for _ in range(other_runs):
        daemon.call("observe", task="other", duration_s=1)
    assert site.sync() == counts(imported=2, duplicates=1)


def test_the_bookmark_of_the_first_release_still_holds(site, daemon):
    site.finish(1, 2 * DAY)
    site.finish(2, 10)
    origin = daemon.call("status")["store_origin"]
    (site.home / "new").mkdir()
    saved = dict(format=1, store_origin=origin, reached=site.now - DAY)
    (site.home / "new" / "bookmark").write_text(json.dumps(saved))
    assert site.sync() == counts(imported=1)


def test_a_reused_id_is_recorded_once(site):
    site.finish(1, DAY)
    site.sync("--since", "2d")
    site.finish(1, 10)
    assert site.sync()["imported"] == 1
    assert site.sync() == counts(duplicates=1)


def test_more_jobs_than_one_question_holds(site):
    for id in range(1, 1002):
        site.finish(id, 2000 - id)
    assert site.sync("--since", "1h") == counts(imported=1001)


def test_what_a_failing_sacct_printed_is_not_used_and_is_asked_for_again(site):
    site.finish(1, 7200)
    site.finish(2, 10)
    (site.home / "broken").touch()
    assert "sacct failed with status 1" in site.run("--since", "3d", status=1).stderr
    (site.home / "broken").unlink()
    assert site.sync() == counts(imported=2)


def test_a_later_since_leaves_no_gap(site):
    site.sync("--since", "2d")
    site.finish(1, DAY)
    site.finish(2, 10)
    assert site.sync("--since", "1h") == counts(imported=1)
    assert site.sync() == counts(imported=1, duplicates=1)


def test_a_new_store_gets_the_history_again(site, daemon):
    site.finish(1, 7200)
    site.finish(2, 10)
    site.sync("--since", "1d")
    daemon.stop()
    shutil.rmtree(daemon.state)
    daemon.start()
    assert site.sync() == counts(imported=2)


def test_jobs_are_loaded_while_the_controller_is_down(site):
    site.install("scontrol", "exit 1")
    site.finish(1, 10)
    done = site.run("--since", "1h", status=1)
    assert json.loads(done.stdout) == counts(imported=1) and "scontrol failed" in done.stderr


def test_a_name_that_looks_like_rows_stays_a_name(site, daemon):
    site.finish(1, 10, JobName="x\x1f\nJobID|User|Elapsed|JobName\n9|bob|5|y", Comment="a|\n|b")
    assert site.sync("--since", "1h") == counts(imported=1)
    assert daemon.call("task.list")["tasks"][0]["task"].endswith("9|bob|5|y")


def test_no_folder_costs_a_job_or_shows_in_the_output(site, daemon):
    whole = ["/a|b c ", "/a\x1f\n\nb", "/a\nJobID", "/" + "\n" * 4095]
    for id, folder in enumerate([*whole, "/" + "x" * 4096], 1):
        site.finish(id, 60 - id, WorkDir=folder, Account="lab", JobName="Elapsed")
    done = site.run("--no-nodes", "--since", "1h")
    assert (json.loads(done.stdout), done.stderr) == (counts(imported=5), "")
    assert [run.get("work_dir") for run in runs(daemon)] == [*whole, None]
    assert runs(daemon)[0].items() >= dict(account="lab", submitted_at=site.now - 119).items()


def test_missing_slurm_and_bad_options_are_named(site):
    assert "30d" in site.run("--since", "soon", status=2).stderr
    (site.home / "sacct").unlink()
    assert "cannot run sacct" in site.run(status=1).stderr
