"""Where a job should run: rank, partitions and hostlists."""

import re
import subprocess

import pytest

GB = 10**9


def declare(daemon, name, nodes, **fields):
    daemon.call("node.set", name=nodes, **{"class": name}, **fields)


@pytest.fixture
def cluster(daemon):
    usual = dict(cores=16, memory_bytes=64 * GB)
    declare(daemon, "fast", "f[01-04]", cpu_score=200, idle_w=200, peak_w=800, **usual)
    declare(daemon, "lean", "l[1-12]", cpu_score=100, idle_w=40, peak_w=150, **usual)
    declare(daemon, "small", "s1", cores=16, memory_bytes=GB, cpu_score=400, idle_w=9, peak_w=99)
    daemon.call("node.set", name="f[01-02],l[1-3]", partitions=["mixed"])
    daemon.call("node.set", name="f[03-04]", partitions=["quick"])
    for _ in range(5):
        run = dict(duration_s=100, cpu_s=1600, cores=16, peak_memory_bytes=8 * GB)
        daemon.call("observe", task="t", node="f01", **run)
    return daemon


def order(daemon, task="t", **params):
    return [entry["node"] for entry in daemon.call("rank", task=task, **params)["ranking"]]


def reasons(daemon, task="t", **params):
    excluded = daemon.call("rank", task=task, **params)["excluded"]
    return {entry["node"]: entry["reason"] for entry in excluded}


def test_fast_by_time_lean_by_energy_and_the_third_is_explained(cluster):
    assert order(cluster) == ["fast", "lean"]
    assert order(cluster, by="energy") == order(cluster, by="edp") == ["lean", "fast"]
    assert order(cluster, limit=1) == ["fast"]

    (small,) = cluster.call("rank", task="t")["excluded"]
    assert (small["node"], small["nodes"], small["reason"]) == ("small", "s1", "too_little_memory")
    assert small["needed"] > 8 * GB and small["available"] == GB


def test_a_deadline_or_a_cap_switches_the_choice(cluster):
    lean = cluster.call("query", task="t", node="lean")
    between = (lean["duration_s"] + lean["duration_bound_s"]) / 2

    assert order(cluster, by="energy", deadline_s=between) == ["fast"]
    assert reasons(cluster, deadline_s=between)["lean"] == "past_deadline"
    assert order(cluster, by="energy", deadline_s=lean["duration_bound_s"])[0] == "lean"
    assert order(cluster, max_power_w=500) == ["lean"]
    assert reasons(cluster, max_power_w=500)["fast"] == "over_power_cap"


def test_each_entry_is_the_classs_prediction(cluster):
    question = dict(task="t", cores=8, confidence=0.9, requested_s=5000)
    for entry in cluster.call("rank", **question)["ranking"]:
        nodes = entry.pop("nodes"), entry.pop("node_total")
        assert nodes == dict(fast=("f[01-04]", 4), lean=("l[1-12]", 12))[entry["node"]]
        assert entry == cluster.call("query", node=entry["node"], phases=False, **question)


def test_the_cap_is_on_the_hungriest_phase(cluster):
    phases = [dict(name="wait", duration_s=99, cpu_s=0), dict(name="burst", duration_s=1, cpu_s=16)]
    cluster.call("observe", task="bursty", node="f01", phases=phases)

    assert cluster.call("query", task="bursty", node="fast")["power_w"] < 250
    assert reasons(cluster, "bursty", max_power_w=500) == dict(fast="over_power_cap")


def test_cores_and_gpus_count_over_all_of_a_jobs_nodes(cluster):
    declare(cluster, "gpu", "g1", cores=8, gpus=2, cpu_score=100)

    assert reasons(cluster, cores=16)["gpu"] == "too_few_cores"
    assert order(cluster, gpus=1) == ["gpu"] and reasons(cluster, gpus=1)["fast"] == "too_few_gpus"
    assert order(cluster, gpus=4) == []
    (spread,) = cluster.call("rank", task="t", gpus=4, cores=16, node_count=2)["ranking"]
    assert "too_few_nodes" in spread["notes"]


def test_what_is_unknown_or_doubtful_ranks_behind(cluster):
    declare(cluster, "a-blank", "b1")
    declare(cluster, "a-unmetered", "u1", cores=16, gpus=1, cpu_score=800)
    declare(cluster, "a-package", "p1", cores=16, cpu_score=400)
    cluster.call("power.observe", node="p1", load=1, power_w=20, scope="package")

    assert order(cluster) == ["a-unmetered", "a-package", "fast", "lean", "a-blank"]
    assert order(cluster, by="energy") == ["lean", "fast", "a-package", "a-unmetered", "a-blank"]
    assert order(cluster, max_power_w=900)[:2] == ["fast", "lean"]


def test_a_job_does_not_look_thrifty_for_timing_out(cluster):
    assert order(cluster, by="energy", requested_s=120) == ["fast", "lean"]


def test_an_unknown_load_is_judged_by_idle_and_peak(cluster):
    cluster.call("observe", task="plain", node="f01", duration_s=10, peak_memory_bytes=8 * GB)

    assert order(cluster, "plain", max_power_w=800) == ["fast", "lean"]
    assert order(cluster, "plain", max_power_w=500) == ["lean", "fast"]
    assert order(cluster, "plain", max_power_w=199) == ["lean"]


def test_hostlists_classes_and_partitions_select_nodes(cluster):
    def nodes(**params):
        return [entry["nodes"] for entry in cluster.call("rank", task="t", **params)["ranking"]]

    assert nodes(nodes="l[9-11] f02,,l1,l10") == ["f02", "l[1,9-11]"]
    assert nodes(nodes="lean,l3,f04") == ["f04", "l[1-12]"]
    assert nodes(partition="mixed") == ["f[01-02]", "l[1-3]"]
    assert nodes(partition="mixed", nodes="l[3-5]") == ["l3"]

    cluster.call("node.remove", name="l2")
    assert nodes(partition="mixed") == ["f[01-02]", "l[1,3]"]
    cluster.call("node.set", name="l7", partitions=["other", "mixed"])
    assert nodes(partition="mixed") == ["f[01-02]", "l[1,3,7]"]


@pytest.mark.parametrize(
    "params, code, cause",
    [
        (dict(nodes="f[01-05]"), -32001, '"f05"'),
        (dict(partition="none"), -32001, '"none"'),
        (dict(partition="quick", nodes="l1"), -32001, "none of those"),
        (dict(nodes="f[4-1]"), -32602, "bad range"),
        (dict(nodes=""), -32602, "nodes"),
        (dict(nodes="f[01-04]," * 8193), -32003, "32768"),
        (dict(by="cost"), -32602, "edp"),
        (dict(node="f01"), -32602, "nodes"),
    ],
)
def test_a_bad_ranking_is_refused_with_its_cause(cluster, params, code, cause):
    error = cluster.refusal("rank", task="t", **params)
    assert error["code"] == code and cause in error["message"]


def test_too_many_classes_are_refused(daemon):
    daemon.call("node.set", name="n[1-4097]")
    assert daemon.refusal("rank", task="t")["code"] == -32003
    assert len(order(daemon, nodes="n[1-4096]")) == 4096


def test_a_partition_is_answered_for_its_slowest_class(cluster):
    def slowest(partition, **job):
        answer = cluster.call("query", task="t", partition=partition, **job)
        assert answer.pop("partition") == partition
        assert answer == cluster.call("query", task="t", node=answer["node"], **job)
        return answer["node"]

    assert (slowest("mixed"), slowest("quick")) == ("lean", "fast")
    assert slowest("mixed", requested_s=50) == "lean"

    declare(cluster, "tiny", "t1", cores=2, cpu_score=10, partitions=["mixed"])
    assert (slowest("mixed"), slowest("mixed", cores=16)) == ("tiny", "lean")
    assert slowest("mixed", cores=999) == "tiny"
    assert cluster.refusal("query", task="t", partition="none")["code"] == -32001
    assert cluster.refusal("query", task="t", partition="mixed", node="f01")["code"] == -32602


def test_hostlists_read_and_print_as_slurms_do(daemon, rng, tmp_path):
    configuration = tmp_path / "slurm.conf"
    configuration.write_text("ClusterName=test\nSlurmctldHost=localhost\n")

    def scontrol(what, hostlist):
        command = ["scontrol", "show", what, hostlist]
        environment = {"SLURM_CONF": str(configuration), "PATH": "/usr/bin"}
        return subprocess.check_output(command, env=environment, text=True).split()

    def term():
        width, first = rng.choice([1, 3]), rng.randrange(120)
        prefix = rng.choice(["n", "gpu-", "r[9-10]n"]) + "x" * width
        return (
            f"{prefix}[{first:0{width}}-{first + rng.randrange(15)},{rng.randrange(200):0{width}}]"
        )

    for trial in range(25):
        hostlist = rng.choice(", ").join([term() for _ in range(4)] + ["login"])
        names = set(scontrol("hostnames", hostlist))
        declare(daemon, f"c{trial}", hostlist)
        (entry,) = daemon.call("rank", task="t", nodes=hostlist)["ranking"]

        assert sorted(scontrol("hostnames", entry["nodes"])) == sorted(names)
        assert [entry["nodes"]] == scontrol("hostlistsorted", ",".join(sorted(names)))


def test_profctl_rank(cluster):
    text = cluster.ctl("rank", "t", "--by", "energy").stdout
    assert re.search(r"^lean +l\[1-12\] .*\nfast +f\[01-04\] ", text, re.MULTILINE), text
    assert re.search(r"^small +s1 +too little memory: the job may need", text, re.MULTILINE)

    assert cluster.json("rank", "t", "f01,l1", "--deadline=2m", "--max-power=1kW") == cluster.call(
        "rank", task="t", nodes="f01,l1", deadline_s=120, max_power_w=1000
    )
    assert "No class suits" in cluster.ctl("rank", "t", "--deadline=1s", status=3).stdout
    assert "No prediction" in cluster.ctl("rank", "new", status=3).stdout
    assert "slowest class is lean" in cluster.ctl("query", "t", "--partition=mixed").stdout
