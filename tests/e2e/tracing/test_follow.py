"""profctl follow, on files that grow while either side is killed."""

import os
import resource
import shutil
import subprocess

import pytest
from clog2 import define, event, local
from harness import BUILD, PATIENCE_S, TRACES, wait_until
from pytest import approx
from users import NOBODY, STRANGER, needs_root

LIVE = [(TRACES / f"live_p2_tailed_r{rank}.local").read_bytes() for rank in (0, 1)]
LIVE_S = 2.19798


class Follower:
    def __init__(self, daemon, directory):
        self.daemon, self.spool, self.log = daemon, directory / "spool", directory / "follower.log"
        self.spool.mkdir()
        self.process = None

    def start(self, *options, **popen):
        command = [BUILD / "client/profctl", "--socket", self.daemon.socket, "follow", self.spool]
        with open(self.log, "ab") as log:
            self.process = subprocess.Popen([*command, *options], stdout=log, stderr=log, **popen)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.process.terminate()
        assert self.process.wait(PATIENCE_S) == 0, self.log.read_text()

    def path(self, rank, folder="."):
        (self.spool / folder).mkdir(exist_ok=True, parents=True)
        return self.spool / folder / f"clog2_AbCdEf_taskID={rank:06}"

    def append(self, rank, data, folder="."):
        with open(self.path(rank, folder), "ab") as file:
            file.write(data)

    def says(self, text, times=1):
        wait_until(lambda: self.log.read_text().count(text) >= times)

    def sees(self, ranks):
        def jobs():
            return [job for job in self.daemon.call("jobs")["jobs"] if job["ranks_seen"] == ranks]

        return wait_until(jobs)[0]

    def has_recorded(self, runs):
        wait_until(lambda: self.daemon.call("status")["runs"] >= runs)
        wait_until(lambda: self.daemon.call("jobs")["jobs"] == [])
        assert self.daemon.call("status")["runs"] == runs


@pytest.fixture
def follower(daemon, directory):
    follower = Follower(daemon, directory)
    yield follower
    follower.stop()


def grow(follower, rng, sent, until):
    while any(sent[rank] < until * len(LIVE[rank]) for rank in (0, 1)):
        rank = rng.randrange(2)
        end = min(sent[rank] + rng.randrange(1, 3000), int(until * len(LIVE[rank])) + 1)
        follower.append(rank, LIVE[rank][sent[rank] : end])
        sent[rank] = max(sent[rank], end)


def test_files_that_grow_in_odd_pieces_through_both_restarts_are_one_run(daemon, follower, rng):
    follower.start("--task", "t", "--node", "n", "--size", "7")
    follower.append(1, LIVE[1][:700])
    follower.append(1, LIVE[1][700:6001])
    assert follower.sees(1)["size"] == 7

    sent = [0, 6001]
    grow(follower, rng, sent, 0.3)
    early_s = follower.sees(2)["elapsed_s"]
    daemon.kill()
    grow(follower, rng, sent, 0.5)
    daemon.start()
    wait_until(lambda: follower.sees(2)["elapsed_s"] > max(early_s, 1))

    follower.kill()
    wait_until(lambda: daemon.call("jobs")["jobs"] == [])
    follower.start("--task", "t", "--node", "n", "--size", "7")
    assert "compute" in [phase["name"] for phase in follower.sees(2)["phases"]]

    grow(follower, rng, sent, 1)
    follower.has_recorded(1)
    shutil.copy(TRACES / "live_p2_merged.clog2", follower.spool)
    follower.says("live_p2_merged.clog2: its job is recorded")
    follower.has_recorded(1)
    assert daemon.call("task.get", task="t")["last_duration_s"] == approx(LIVE_S, abs=1e-5)


def test_files_unlinked_while_the_daemon_is_down_are_not_lost(daemon, follower):
    follower.start()
    follower.append(0, LIVE[0])
    follower.append(1, LIVE[1][:20000])
    follower.sees(2)
    daemon.kill()
    follower.append(1, LIVE[1][20000:])
    for rank in 0, 1:
        follower.path(rank).unlink()
    daemon.start()
    follower.has_recorded(1)
    assert daemon.call("task.get", task="spool")["runs"] == 1


def test_a_killed_job_is_dropped_and_a_slow_one_comes_back(daemon, follower):
    follower.start("--give-up", "1s")
    for rank in 0, 1:
        follower.append(rank, LIVE[rank][:20000])
    follower.says("giving up")
    follower.has_recorded(0)
    for rank in 0, 1:
        follower.append(rank, LIVE[rank][20000:])
    follower.has_recorded(1)


def test_a_job_file_names_the_task_and_delete_removes_only_rank_files(daemon, follower):
    folder = follower.path(0, "ada/17").parent
    (folder / "profd.job").write_bytes(
        b'\xef\xbb\xbf# x\r\nTask = "my task"\r\nsize=2GiB\r\nnode=\r\n'
    )
    (folder / "output.txt").write_text("not a trace, but longer than the head of one\n")
    (folder / "link").symlink_to(TRACES / "ring_p4.clog2")
    os.mkfifo(folder / "fifo")
    follower.start("--delete", "--task", "default", "--node", "n")
    for rank in 0, 1:
        follower.append(rank, LIVE[rank][:20000], "ada/17")
    job = follower.sees(2)
    assert (job["task"], job["size"], job["node"]) == ("my task", 2**31, "n")

    for rank in 0, 1:
        follower.append(rank, LIVE[rank][20000:], "ada/17")
    wait_until(lambda: not list(folder.glob("clog2_*")))
    follower.has_recorded(1)
    assert len(list(folder.iterdir())) == 4 and "profctl:" not in follower.log.read_text()


def leave_job(follower, folder, owner, job_file):
    hidden = f".{folder}"
    for rank in 0, 1:
        follower.append(rank, LIVE[rank], hidden)
        os.chown(follower.path(rank, hidden), owner, -1)
    (follower.spool / hidden / "profd.job").write_text(job_file)
    (follower.spool / hidden).rename(follower.spool / folder)


@needs_root
def test_two_users_jobs_with_the_same_task_and_id_are_two_runs(follower):
    leave_job(follower, "a", NOBODY, "task=t\nid=1\n")
    leave_job(follower, "b", STRANGER, "task=t\nid=1\n")
    follower.start("--delete")
    follower.has_recorded(2)


@needs_root
def test_a_job_that_is_not_allowed_holds_up_no_other(follower):
    leave_job(follower, "a", NOBODY, "task=ann/t\n")
    follower.start()
    follower.says("may only write to nobody/")
    leave_job(follower, "b", STRANGER, "task=t\n")
    follower.has_recorded(1)


def test_a_bad_job_file_holds_the_job_back_until_it_is_mended(daemon, follower):
    (follower.spool / "profd.job").write_text("task=t\nsize=big\n")
    shutil.copy(TRACES / "ring_p4.clog2", follower.spool)
    follower.start()
    follower.says('profd.job: line 2: size "big"')
    (follower.spool / "profd.job").write_text("task=t\nsize=5\n")
    follower.has_recorded(1)


@pytest.mark.parametrize("name", ["requested_time", "requested-time", "requested_s"])
def test_a_job_file_spells_an_option_with_dashes_or_underscores(daemon, follower, name):
    (follower.spool / "profd.job").write_text(f"task=t\n{name}=1h\n")
    shutil.copy(TRACES / "ring_p4.clog2", follower.spool)
    follower.start()
    follower.has_recorded(1)
    assert daemon.call("accuracy")["time"]["profd"]["with_request"] == 1


@pytest.mark.parametrize(
    "value, task", [("align  # of reads", "align"), ('"a #1" # first', "a #1"), ("c#", "c#")]
)
def test_a_comment_in_a_job_file_is_no_part_of_the_value(daemon, follower, value, task):
    (follower.spool / "profd.job").write_text(f"task={value}\nsize=5 # GB\nnode= # none\n")
    shutil.copy(TRACES / "ring_p4.clog2", follower.spool)
    follower.start()
    follower.has_recorded(1)
    assert daemon.call("task.get", task=task)["runs"] == 1


def test_every_format_is_followed_and_a_rewritten_file_is_a_new_run(daemon, follower):
    follower.start("--task", "t")
    for name in "v1_ring_p4.clog", "conv_ring_p4.slog", "kept_v220_p2_merged.clog2":
        shutil.copy(TRACES / name, follower.spool)
    for rank in 0, 1:
        follower.append(rank, (TRACES / f"kept_v220_p2_r{rank}.local").read_bytes())
    follower.has_recorded(3)

    merged = follower.spool / "a.out.clog2"
    merged.write_bytes((TRACES / "jacobi_n256_p2.clog2").read_bytes()[:30000])
    follower.sees(2)
    with open(merged, "r+b") as file:
        file.write((TRACES / "jacobi_n512_p2.clog2").read_bytes())
    follower.has_recorded(4)
    assert daemon.call("task.get", task="t")["last_duration_s"] == approx(0.18078, abs=1e-5)


def test_a_damaged_file_is_reported_and_the_rest_go_on(daemon, follower):
    follower.append(0, LIVE[0][:5120] + b"\xff" * 4096)
    shutil.copy(TRACES / "ring_p4.clog2", follower.spool)
    follower.start()
    follower.says("offset 5120: unknown record type")
    follower.has_recorded(1)


def test_rank_0_may_name_odd_ids_long_after_the_others_used_them(daemon, follower):
    follower.start("--task", "t")
    follower.append(
        1, local(1, 1, 2, (event(n / 1000, 601 + n % 2, rank=1) for n in range(300_000)))
    )
    follower.append(0, local(1, 0, 2, [event(0, 5000)] * 40)[:2048])
    wait_until(lambda: follower.sees(2)["elapsed_s"] > 299.99)
    whole = local(1, 0, 2, [*[event(0, 5000)] * 40, define(300, 601, 602, b"odd")])
    follower.append(0, whole[2048:])
    follower.has_recorded(1)
    odd = daemon.call("task.get", task="t")["phases"][0]
    assert (odd["name"], odd["duration_s"]["average"]) == ("odd", approx(75))


@pytest.mark.skipif(resource.getrlimit(resource.RLIMIT_NOFILE)[1] < 4096, reason="needs 4096 files")
def test_a_thousand_ranks_are_one_run(daemon, follower, rng):
    def usual_limit():
        resource.setrlimit(
            resource.RLIMIT_NOFILE, (1024, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
        )

    ranks = rng.sample(range(1000), 1000)
    files = {
        rank: local(1, rank, 1000, [event(n, 600 + n % 2, rank=rank) for n in range(101)])
        for rank in ranks
    }
    follower.start("--task", "t", preexec_fn=usual_limit)
    for rank in ranks:
        follower.append(rank, files[rank][:3000])
    follower.sees(1000)
    for rank in ranks:
        follower.append(rank, files[rank][3000:])
        follower.path(rank).unlink()
    follower.has_recorded(1)
    phase = daemon.call("task.get", task="t")["phases"][0]
    assert (phase["threads"]["average"], phase["duration_s"]["average"]) == (1000, approx(50))


def test_stopping_amid_many_open_files_is_clean(follower):
    for rank in range(100):
        follower.append(rank, local(1, rank, 100, [event(n, 600) for n in range(101)])[:3000])
    follower.start("--task", "t")
    follower.sees(100)
    follower.stop()
