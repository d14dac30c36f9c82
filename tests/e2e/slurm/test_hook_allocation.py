"""The hook asks about a job with the figures that sync later sends, on a real cluster."""

import pytest
from cluster import GPU_PARTITION, PATIENT, obstacle, running_cluster
from hook import stand_in

pytestmark = pytest.mark.skipif(bool(obstacle()), reason=str(obstacle()))

SLURM_CONF = [
    *GPU_PARTITION,
    "AccountingStorageTRES=gres/gpu",
    "NodeName=smt NodeHostname=localhost Port=7005 Sockets=2 CoresPerSocket=16 ThreadsPerCore=2"
    " RealMemory=32000",
    "PartitionName=smt Nodes=smt",
    "PartitionName=mixed Nodes=smt,large",
    "PartitionName=pergpu Nodes=gpu[1-2] DefCpuPerGPU=3 DefMemPerGPU=700",
    "PartitionName=capped Nodes=small,large MaxMemPerCPU=1000 DefMemPerCPU=300 DefaultTime=7",
    "PartitionName=pernode Nodes=small,large DefMemPerNode=900",
    "PartitionName=whole Nodes=smt OverSubscribe=EXCLUSIVE",
    "PartitionName=pair Nodes=small,large MinNodes=2",
]
FIGURES = ["cores", "gpus", "node_count", "requested_s", "requested_bytes"]
NODES = "node_count requested_bytes"

# Options of sbatch, and the figures that the hook cannot know.
CASES = {
    "--time=10 --mem=1G": "",
    "--mem-per-cpu=50 -c3": "",
    "--mincpus=4": "",
    "--mincpus=4 -N2": "",
    "--mincpus=4 -N1 -n6": "",
    "--mincpus=4 -N1 -n2": "cores requested_bytes",
    "-N2 -c3": "",
    "-N2 -n3": "",
    "-n4": NODES,
    "-n4 --mem=500": "node_count",
    "-n20": "",
    "-N1-2": f"cores {NODES}",
    "-N1 -n4 --overcommit": "",
    "--nodelist=small,large": "",
    "--ntasks-per-node=3": "",
    "--ntasks-per-node=3 -N2 -c2": "",
    "--ntasks-per-node=2 -n4": "",
    "--ntasks-per-node=3 -n4": "cores requested_bytes",
    "--exclusive": "cores requested_bytes",
    "--exclusive=user": "",
    "--mem=0": "requested_bytes",
    "-p main,pernode": "requested_bytes",
    "-p pernode -c2": "",
    "-p pair": "",
    "-p capped": "",
    "-p capped --mem=3500": "",
    "-p capped --mem=3500 -N2": "",
    "-p capped --mem=4500 -N1 -n2 -c2": "cores",
    "-p capped --mem-per-cpu=2500": "",
    "-p smt": "",
    "-p smt -c3": "",
    "-p smt -n3": "",
    "-p smt -n2 -c3": "",
    "-p smt -n2 --hint=nomultithread": "",
    "-p smt -n2 --threads-per-core=1 --mem-per-cpu=200": "",
    "-p smt -n2 --ntasks-per-core=1": "",
    "-p mixed": "cores requested_bytes",
    "-p mixed -c2": "",
    "-p whole": "",
    "-p gpu --exclusive --gpus=1": "",
    "-p gpu --exclusive --mem=500": "",
    "-p gpu --mem=0": "",
    "-p gpu --gres=gpu:2 -N2 --cpus-per-gpu=3 --mem-per-gpu=1G": "",
    "-p gpu --gres=gpu:2 --ntasks-per-gpu=2 -N1": "",
    "-p gpu --gpus=2 --ntasks-per-gpu=2": NODES,
    "-p gpu --gpus=2 --ntasks-per-gpu=2 -c2 -N1": "",
    "-p gpu --gpus=6": "",
    "-p gpu --gpus-per-task=1 -n3": NODES,
    "-p gpu --gpus-per-task=1 -N2 --ntasks-per-node=2": "",
    "-p gpu --gpus-per-socket=1 --sockets-per-node=1": "gpus",
    "-p gpu -N1 -n4 --ntasks-per-gpu=2": "",
    "-p pergpu --gpus=1": "",
    "-p pergpu --gpus=1 -c2": "",
    "-p pergpu --gpus=1 --mem-per-cpu=50": "",
    # Slurm may spread these over nodes that are partly in use, so they wait for all others.
    "-p gpu --gpus=2 --mem-per-gpu=1000 --dependency=singleton": "",
    "-p gpu --gpus=2 --cpus-per-gpu=3 --dependency=singleton": "",
}


@pytest.fixture(scope="module")
def figures():
    """For each case, the hook's question and sync's run."""
    with running_cluster(*SLURM_CONF) as cluster, stand_in(cluster.home / "stand-in") as server:
        cluster.configure(**PATIENT, template="{comment}", socket=server.server_address)
        for options in CASES:
            cluster.sbatch(f"--comment={options}", *options.split())
        runs = {run["task"]: run for run in cluster.learn("", len(CASES))}
    return {question["task"]: (question, runs[question["task"]]) for question in server.questions}


@pytest.mark.parametrize("options", CASES)
def test_the_hook_asks_with_what_sync_sends(figures, options):
    question, run = figures[options]
    recorded = {key: {"gpus": 0, **run}.get(key) for key in FIGURES}
    expected = {**recorded, **dict.fromkeys(CASES[options].split())}
    assert {key: question.get(key) for key in FIGURES} == expected
