"""A user without root, whose hosts share nothing but the home directory."""

import json
import os
import shutil
import signal
import socket
import struct
import subprocess

import pytest
from harness import BUILD, PATIENCE_S, TRACES, Connection, request, wait_until
from hosts import HOME, Cluster, child_of, finish, needs_hosts

pytestmark = needs_hosts

IN_JOB = {"SLURM_JOB_ID": "7"}


@pytest.fixture
def cluster(directory):
    cluster = Cluster(directory)
    yield cluster
    cluster.close()


def observe(host, task="t", *options, **more):
    return host.ctl("observe", task, "--duration=60", *options, **more)


def table(count, task="t"):
    rows = (f"{task},{task}{i},{100 + i % 7},{1.7e9 + 200 * i:.0f}\n" for i in range(count))
    return "task,id,duration_s,ended_at\n" + "".join(rows)


def write_one_by_one(host, count, task="t"):
    """Each run is a commit, and so a file, of its own."""
    path = host.ctl("socket").stdout.strip()
    with Connection(f"{host.root}{path}") as connection:
        for i in range(count):
            reply = connection.exchange(request("observe", dict(task=task, duration_s=1 + i)))
            assert "result" in reply


def test_one_host_records_and_imports_and_another_gives_the_same_answers(cluster):
    one, other = cluster.host(), cluster.host()
    one.ctl("node", "set", "n1", "--cores=8")
    assert observe(one, "t", "n1").stderr == ""
    one.ctl("import", "-", input=table(40))
    shutil.copy(TRACES / "jacobi_n256_p1.clog2", cluster.home / "trace")
    one.ctl("ingest", f"{HOME}/trace", "--task=traced")

    assert other.runs() == {"t": 41, "traced": 1}
    assert other.json("query", "t", "n1") == one.json("query", "t", "n1")
    assert other.json("query", "t")["limit_s"] > 106


def test_corrections_and_deletions_reach_every_host_whatever_it_had_read(cluster):
    one, other = cluster.host(), cluster.host()
    observe(one, "gone")
    observe(one, "t", "--id=a")
    observe(other, "t", "--id=b")
    other.ctl("forget", "gone")
    other.ctl("observe", "t", "--id=a", "--duration=5", "--replace")
    one.ctl("forget", "t", "--id=b")
    assert one.json("observe", "t", "--id=a", "--duration=9")["duplicate"]

    for host in one, other, cluster.host():
        (task,) = host.json("tasks")["tasks"]
        assert (task["task"], task["runs"], task["last_duration_s"]) == ("t", 1, 5)


def test_a_hundred_jobs_report_while_two_login_nodes_record_and_ask(cluster):
    logins, nodes = [cluster.host() for _ in range(2)], [cluster.host() for _ in range(2)]
    ways = [
        "profctl run --task job true",
        "SLURM_JOB_ID=$i profctl observe job --duration 5",
        """echo '{"task":"job","duration_s":5}' | profctl record""",
        "SLURM_JOB_ID=$i profctl run --task job true",
    ]
    jobs = [
        nodes[n % 2].start("sh", "-c", f"for i in $(seq 25); do {way} & done; wait")
        for n, way in enumerate(ways)
    ]
    work = "for i in $(seq 20); do profctl --timeout 60 observe login --duration 5 & done; wait"
    for process in [*jobs, *(login.start("sh", "-c", work) for login in logins)]:
        assert finish(process).stderr == ""

    assert not any(node.has_daemon() for node in nodes)
    for host in [*logins, cluster.host()]:
        assert host.runs() == {"job": 100, "login": 40}
    assert cluster.spooled() == []


def test_slurms_records_join_those_of_run_and_give_limits(cluster):
    node, login = cluster.host(), cluster.host()
    slurm = {"SLURM_CLUSTER_NAME": "c"}
    accounting = "Cluster|JobID|User|State|Elapsed|JobName\n"
    for job in range(1, 9):
        node.ctl("run", "--task=align", "true", env=dict(slurm, SLURM_JOB_ID=str(job)))
        accounting += f"c|{job}|nobody|COMPLETED|00:10:0{job}|align\n"
    login.ctl("import", "-", input=accounting)

    assert login.runs() == {"align": 8}
    assert login.json("query", "nobody/align") == login.json("query", "align")
    assert login.json("query", "align")["limit_s"] > 608


def test_spooled_runs_are_learned_in_the_order_of_their_ends(cluster, rng):
    runs = [dict(task="t", id=str(i), duration_s=10 + i, ended_at=1e9 + 99 * i) for i in range(300)]
    lines = "".join(json.dumps(run) + "\n" for run in rng.sample(runs, len(runs)))
    assert cluster.host().json("record", input=lines) == {"recorded": 0, "spooled": 300}

    events = map(json.loads, cluster.host().ctl("export").stdout.splitlines())
    assert [e["body"]["id"] for e in events if "body" in e] == [run["id"] for run in runs]


def test_a_host_that_crashes_amid_writes_loses_none_that_it_acknowledged(cluster):
    host = cluster.host()
    script = "i=0; while profctl observe t$i --duration 1 >/dev/null; do echo t$i; i=$((i+1)); done"
    with host.start("sh", "-c", script) as writer:
        acknowledged = [writer.stdout.readline() for _ in range(40)]
        host.crash()
        acknowledged += writer.stdout.readlines()
    host.boot()
    assert {line.strip() for line in acknowledged} <= set(host.runs())


def test_files_stay_few_and_hosts_that_merge_at_once_repeat_nothing(cluster):
    one, other = cluster.host(), cluster.host()
    write_one_by_one(one, 50)
    before = {path: path.read_bytes() for path in cluster.segments()}
    assert one.runs() == {"t": 50} and len(before) == 50 and len(cluster.segments()) == 1

    # As if the other had listed them before they were deleted.
    for path, content in before.items():
        path.write_bytes(content)
    assert other.runs() == one.runs() == {"t": 50}
    (merged,) = cluster.segments()
    assert merged.read_text().count('"kind":"observe"') == 50


def test_small_files_are_merged_also_behind_a_large_one(cluster):
    host = cluster.host()
    path = host.ctl("socket").stdout.strip()
    with Connection(f"{host.root}{path}") as connection:
        for i in range(40):
            connection.exchange(request("observe", dict(task="t", duration_s=1)))
        phases = [dict(name=f"{i:0200}", duration_s=1) for i in range(200)]
        connection.exchange(request("observe", dict(task="large", phases=phases)))
        connection.exchange(request("observe", dict(task="t", duration_s=1)))
    assert host.runs() == {"t": 41, "large": 1} and len(cluster.segments()) <= 3


def test_a_damaged_file_is_named_and_kept_and_the_others_count(cluster):
    write_one_by_one(cluster.host(), 40)
    damaged = cluster.segments()[3]
    sound = damaged.read_text()
    damaged.write_text(sound.replace('"duration_s":4', '"duration_s":9'))
    (cluster.state / "history/.1-crashed.jsonl").write_text("{")

    host = cluster.host()
    for _ in range(2):
        done = host.ctl("status", "--json")
        assert json.loads(done.stdout)["runs"] == 39
        assert done.stderr.count("\n") == 1 and f"{damaged.name}: line 2" in done.stderr
    damaged.write_text(sound)
    assert host.runs() == {"t": 40}


@pytest.mark.parametrize("victim", ["store/events.db", "known", "store/*"])
def test_a_damaged_cache_is_built_again(cluster, victim):
    host = cluster.host()
    observe(host)
    host.runs()
    path = host.ctl("socket").stdout.strip()
    with Connection(f"{host.root}{path}") as connection:
        peer = connection.socket.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    os.kill(struct.unpack("iii", peer)[0], signal.SIGKILL)
    host.run("flock", f"{os.path.dirname(path)}/store", "true")
    for file in host.caches()[0].glob(victim):
        file.write_bytes(b"damaged" * 999)
    observe(host)
    assert host.runs() == {"t": 2}


def test_deleting_the_history_starts_afresh_although_a_daemon_runs(cluster):
    host = cluster.host()
    observe(host, "old")
    shutil.rmtree(cluster.state)
    observe(host, "new")
    assert host.runs() == {"new": 1}


def test_a_home_that_cannot_be_written_refuses_writes_and_still_answers(cluster):
    host = cluster.host()
    observe(host)
    observe(host, env=IN_JOB)
    (cluster.state / "history").chmod(0o500)
    assert "cannot write to the history" in observe(host, "refused", status=1).stderr
    assert host.runs() == {"t": 1} and len(cluster.spooled()) == 1

    (cluster.state / "history").chmod(0o700)
    observe(host)
    assert host.runs() == cluster.host().runs() == {"t": 3}


def test_an_export_moves_a_history_to_all_hosts_of_another(cluster):
    host, elsewhere = cluster.host(), {"PROFD_HOME": f"{HOME}/other place"}
    host.ctl("import", "-", input=table(20))
    host.ctl("import", "-", input=host.ctl("export").stdout, env=elsewhere)
    observe(host, "only here")
    assert cluster.host().runs(env=elsewhere) == {"t": 20}


def test_nothing_is_open_to_other_users_and_no_name_can_be_half_erased(cluster):
    host = cluster.host()
    observe(host)
    assert "cannot be erased" in host.ctl("user", "erase", "nobody", status=1).stderr
    for path in cluster.state, *cluster.segments(), *host.caches():
        assert path.stat().st_mode & 0o077 == 0


def test_stopping_leaves_nothing_on_the_host(cluster):
    host = cluster.host()
    assert host.json("home", "stop") == {"stopped": False} and not cluster.state.exists()
    observe(host)
    assert host.json("home", "stop") == {"stopped": True} and host.caches() == []
    assert host.runs() == {"t": 1}


def test_an_unpacked_package_finds_its_daemon(cluster):
    (cluster.home / "usr/bin").mkdir(parents=True)
    for program in "client/profctl", "daemon/profd":
        shutil.copy(BUILD / program, cluster.home / "usr/bin")
    (cluster.home / "profctl").symlink_to("usr/bin/profctl")
    cluster.host().run(f"{HOME}/profctl", "observe", "t", "--duration=1")
    assert cluster.host().runs() == {"t": 1}


def test_follow_records_a_trace_in_the_history(cluster):
    host, other = cluster.host(), cluster.host()
    (cluster.home / "traces/solver").mkdir(parents=True)
    shutil.copy(TRACES / "jacobi_n256_p1.clog2", cluster.home / "traces/solver")
    shutil.chown(cluster.home / "traces/solver/jacobi_n256_p1.clog2", "nobody")
    with host.start("profctl", "follow", f"{HOME}/traces") as follower:
        try:
            assert wait_until(other.runs) == {"solver": 1}
        finally:
            os.kill(child_of(follower), signal.SIGTERM)
        finish(follower)


def test_a_missing_program_is_named(cluster):
    shutil.copy(BUILD / "client/profctl", cluster.home)
    done = cluster.host().run(f"{HOME}/profctl", "tasks", status=4)
    assert "cannot run profd: No such file" in done.stderr


def test_a_machine_without_profd_still_fails_a_health_check(cluster):
    host = cluster.host()
    assert "no history" in host.ctl("status", status=4).stderr
    assert not cluster.state.exists()
    host.ctl("query", "t", status=3)
    assert "yours alone" in host.ctl("status").stdout


@pytest.mark.parametrize("how", ["option", "variable"])
def test_a_named_socket_is_never_replaced(cluster, how):
    host, path = cluster.host(), "/run/profd/profd.sock"
    options = ["--socket", path] if how == "option" else []
    env = {"PROFD_HOME": f"{HOME}/h"} | ({} if options else {"PROFD_SOCKET": path})
    observe(host, "t", *options, env=env, status=4)
    assert list(cluster.home.iterdir()) == [] == host.caches()


def test_a_sites_daemon_that_is_down_or_elsewhere_gets_every_run_in_the_end(cluster):
    login, node = cluster.host(), cluster.host()
    node.ctl("run", "--task=t", "true")
    daemon = login.start_site_daemon()
    assert observe(login).stderr == ""
    login.stop_site_daemon(daemon)
    shutil.rmtree(login.root / "run/profd")

    for host in login, node:
        host.ctl("run", "--task=t", "true")
        host.ctl("record", input='{"task":"t","duration_s":1}')
        done = observe(host, env=IN_JOB, status=4)
        assert ("another host" in done.stderr) == (host is node)
    assert cluster.segments() == []

    daemon = login.start_site_daemon()
    assert login.json("socket") == {"socket": "/run/profd/profd.sock", "home": None}
    assert login.runs() == {"nobody/t": 6}
    assert login.runs(env={"PROFD_HOME": f"{HOME}/own"}) == {}
    login.stop_site_daemon(daemon)


def test_a_daemon_that_the_site_gets_later_is_handed_the_history(cluster):
    host = cluster.host()
    host.ctl("import", "-", input=table(5))
    host.ctl("forget", "t", "--id=t0")
    host.ctl("observe", "t", "--id=t4", "--duration=7", "--replace")
    observe(host, "forgotten")
    host.ctl("forget", "forgotten")
    observe(host, "ann/t")

    daemon = host.start_site_daemon()
    assert "profctl deliver" in host.ctl("tasks").stderr
    assert "stay in your own history" in host.ctl("deliver", status=1).stderr
    done = host.ctl("tasks", "--json")
    (task,) = json.loads(done.stdout)["tasks"]
    assert (task["task"], task["runs"], task["last_duration_s"]) == ("nobody/t", 4, 7)
    assert task["last_ended_at"] == 1.7e9 + 800 and done.stderr == ""
    host.stop_site_daemon(daemon)


def test_record_names_bad_lines_and_keeps_the_others(cluster):
    host = cluster.host()
    good = '{"task":"t","duration_s":1}'
    lines = f'\ufeff{good}\r\n\n[]\n{{"task":"t"}}\n{{\n{good}'
    done = host.ctl("record", input=lines, status=1)
    assert [line.split(":")[1] for line in done.stderr.splitlines()] == [
        f" line {number}" for number in (3, 4, 5)
    ]
    assert host.runs() == {"t": 2}
    assert host.json("record", input=good) == {"recorded": 1, "spooled": 0}


def test_an_idle_daemon_leaves_but_not_while_it_has_a_client(directory):
    def start(name):
        place = ["--socket", directory / name, "--state-dir", directory / f"{name}-store"]
        process = subprocess.Popen([BUILD / "daemon/profd", *place, "--idle-exit=1"])
        wait_until((directory / name).exists)
        return process

    used = start("used")
    with Connection(directory / "used") as connection:
        for name in "first", "second", "third":
            assert start(name).wait(PATIENCE_S) == 0
        assert "result" in connection.exchange(request("status"))
    assert used.wait(PATIENCE_S) == 0
