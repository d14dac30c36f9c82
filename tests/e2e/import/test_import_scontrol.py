"""Nodes as Slurm describes them, beside what a probe or a person has said."""

import pytest
from accounting import MIB, job, node, sacct
from importing import counts, send_text

PLAIN = "slurm-epyc-2x32c-256g"
PROBED = "epyc-7543-2x32c-256g"


def load(daemon, *nodes):
    return daemon.ctl("import", "-", input="".join(nodes).encode())


def classes(daemon):
    return {item["name"]: item["class"] for item in daemon.call("node.list")["nodes"]}


@pytest.mark.parametrize("separator", ["\n   ", " "])
def test_a_node_in_either_layout(separator):
    text = node("g1", separator, Gres="gpu:a100:4(S:0,1),mps:400", Partitions="gpu,all")
    assert send_text(text).records[-1] == {
        "name": "g1",
        "class": PLAIN + "-4xa100",
        "partitions": ["gpu", "all"],
        "cores": 64,
        "gpus": 4,
        "memory_bytes": 250000 * MIB,
    }


@pytest.mark.parametrize(
    "given, field, value",
    [
        (dict(Gres="gpu:2"), "gpus", 2),
        (dict(Gres="gpu"), "gpus", 1),
        (dict(Gres="gpu:a100:1(S:0),gpu:1g.5gb:7(S:1),gpumem:no_consume:40G"), "gpus", 8),
        (dict(Gres="shard:8"), "gpus", 0),
        (dict(RealMemory=1), "memory_bytes", None),
        (dict(Partitions=None, Reason="was in Partitions=old"), "partitions", []),
        (dict(AvailableFeatures=None, Features="epyc"), "class", PLAIN),
        (dict(AvailableFeatures="(null)"), "class", "slurm-2x32c-256g"),
    ],
)
def test_a_nodes_values(given, field, value):
    assert send_text(node("n", **given)).records[-1].get(field) == value


def test_a_node_that_breaks_off_is_rejected(daemon):
    text = node("a") + node("b").partition("0\n   Sockets")[0]
    assert daemon.json("import", "-", input=text.encode(), status=1) == counts(1, rejected=1)


def test_only_equal_hardware_shares_a_class(daemon):
    many = ",".join(f"feature{i}" for i in range(40))
    alike = [
        dict(AvailableFeatures="amd,ib,rack1"),
        dict(AvailableFeatures="rack2,ib,amd", RealMemory=249000, Partitions="other"),
    ]
    others = [dict(AvailableFeatures=f) for f in ("amd", "intel", many + ",x", many + ",y")]
    others += [{}, dict(CPUTot=128), dict(RealMemory=500000), dict(Gres="gpu:a:1")]
    load(daemon, *(node(f"n{i}", **given) for i, given in enumerate(alike + others)))
    found = classes(daemon)
    assert found["n0"] == found["n1"] and len(set(found.values())) == 1 + len(others)
    assert daemon.call("node.get", name="n0")["memory_bytes"] == 249000 * MIB


def test_importing_again_changes_only_what_slurm_has_changed(daemon):
    load(daemon, node("a"), node("b"), node("c"))
    events = daemon.call("status")["events"]
    load(daemon, node("a"), node("b", AvailableFeatures="epyc,new"), node("c"))
    assert daemon.call("status")["events"] == events
    load(daemon, node("a", Partitions="x"), node("b"), node("c", RealMemory=500000))
    assert classes(daemon) == dict(a=PLAIN, b=PLAIN, c="slurm-epyc-2x32c-512g")
    assert daemon.call("node.get", name="a")["partitions"] == ["x"]


@pytest.mark.parametrize("chosen", [PROBED, "thin", "a", PLAIN])
def test_a_class_and_its_figures_stay_and_gaps_are_filled(daemon, chosen):
    daemon.call("node.set", name="a", cores=32, cpu_score=900, **{"class": chosen})
    load(daemon, node("a"))
    found = daemon.call("node.get", name="a")
    assert (found["class"], found["cores"], found["cpu_score"]) == (chosen, 32, 900)
    assert (found["partitions"], found["memory_bytes"]) == (["main"], 250000 * MIB)


def test_gpus_are_not_given_to_a_class_whose_nodes_differ_in_them(daemon):
    daemon.call("node.set", name="a,b", cores=64, **{"class": PROBED})
    done = load(daemon, node("a"), node("b", Gres="gpu:4"))
    assert done.stderr.count("from 0 to 4 gpus") == 1
    assert daemon.call("node.get", name="a")["gpus"] is None


def test_a_probe_refines_a_class_unless_it_has_gpus(daemon):
    load(daemon, node("a"), node("g", Gres="gpu:4"))
    for name in "a", "g":
        daemon.ctl("node", "probe", name, "--no-benchmark")
    probed = classes(daemon)
    assert probed["a"] != PLAIN and probed["g"] == PLAIN + "-4xgpu"
    load(daemon, node("a"), node("g", Gres="gpu:4"))
    assert classes(daemon) == probed


def test_runs_come_along_to_their_nodes_class(daemon, slurm_site):
    load(daemon, sacct([job(NodeList="a")]))
    load(daemon, node("a"), node("b"))
    assert daemon.call("query", task="ann/align", node="b")["basis"] == "measured"
