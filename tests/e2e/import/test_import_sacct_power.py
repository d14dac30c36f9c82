"""The clock, the energy and the use of GPUs that sacct's steps show of a job."""

import pytest
from accounting import NOON, job, node, only_run, sacct, stamp, step
from importing import write


def srun(number=0, **columns):
    return step(f"1.{number}", **columns)


@pytest.mark.parametrize(
    "requested, measured, mhz",
    [
        ("2G", "3.10G", 2000),
        ("2.25G", "", 2250),
        ("800M", "", 800),
        ("1800000", "", 1800),
        ("Low", "1.20G", 1200),
        ("Highm1", "2400000K", 2400),
        ("Medium", "1.90M", None),
        ("High", "3.10G", None),
        ("Unknown", "3.10G", None),
        ("0", "3.10G", None),
        ("2M", "", None),
        ("nan", "", None),
    ],
)
def test_the_clock_is_the_one_that_srun_asked_for(requested, measured, mhz):
    steps = step(ReqCPUFreqMax=0), srun(ReqCPUFreqMax=requested, AveCPUFreq=measured)
    assert only_run(job(ReqCPUFreqMax="Unknown"), *steps).get("mhz") == mhz


def test_clocks_count_by_their_time():
    slow, fast = srun(0, seconds=45, ReqCPUFreqMax="1G"), srun(1, seconds=15, ReqCPUFreqMax="3G")
    assert only_run(job(), slow, fast)["mhz"] == 1500
    assert "mhz" not in only_run(job(), fast)


@pytest.mark.parametrize(
    "columns, gpu_s",
    [
        ({"TRESUsageInTot": "cpu=00:01:00,gres/gpumem=2G,gres/gpuutil=150"}, 90),
        ({"TRESUsageInAve": "gres/gpumem=2G,gres/gpuutil=40", "NTasks": 2}, 48),
        ({"TRESUsageInTot": "gres/gpumem=2G,gres/gpuutil=390"}, 120),
        ({"TRESUsageInTot": "gres/gpumem=2G,gres/gpuutil=0"}, 0),
        ({"TRESUsageInTot": "gres/gpumem=0,gres/gpuutil=0"}, None),
        ({"TRESUsageInTot": "cpu=00:01:00,mem=1G"}, None),
    ],
)
def test_gpus_are_as_busy_as_slurm_sampled_them(columns, gpu_s):
    script = step(TRESUsageInTot="gres/gpumem=0,gres/gpuutil=0")
    assert only_run(job(AllocTRES="gres/gpu=2"), script, srun(**columns)).get("gpu_s") == gpu_s


def test_a_run_has_its_partition():
    assert only_run(job(Partition="long"))["partition"] == "long"


def energy_of(daemon, directory, rows, *options, nodes=""):
    files = [write(directory, nodes, "nodes")] if nodes else []
    daemon.ctl("import", *files, write(directory, sacct(rows)), *options)
    return daemon.call("events")["events"][-1]["body"].get("energy_j")


def on(nodes, cpus, count=1, **columns):
    return job(NodeList=nodes, NNodes=count, NCPUS=cpus, **columns)


PAIR = on("n[1-2]", 128, 2, ConsumedEnergyRaw=99000)
SCRIPT = step(NNodes=1, ConsumedEnergyRaw=18000)


def wide(number, seconds):
    return srun(number, seconds=seconds, NNodes=2, ConsumedEnergyRaw=600 * seconds)


@pytest.mark.parametrize(
    "rows, joules",
    [
        ([on("n1", 64, ConsumedEnergyRaw=18000)], 18000),
        ([on("n1", 64, ConsumedEnergyRaw="1,800,000")], 1800000),
        ([on("n1", 64, ConsumedEnergyRaw="n/a 1")], None),
        ([on("n1", 64, ConsumedEnergy="18.50K")], 18500),
        ([on("n1", 64, AllocTRES="cpu=64,energy=18000")], 18000),
        ([on("n1", 64), SCRIPT], 18000),
        ([on("n1", 63), SCRIPT], None),
        ([on("small,n1", 64, 2, ConsumedEnergyRaw=18000)], None),
        ([on("small,n1", 96, 2, ConsumedEnergyRaw=18000)], 18000),
        ([on("n1", 64, End=stamp(NOON + 600)), SCRIPT], None),
        ([on("n1", 64, ConsumedEnergyRaw=0)], None),
        ([on("n1", 64, ConsumedEnergyRaw=2**64 - 2)], None),
        ([on("n[1-2]", 128, 2), SCRIPT], None),
        ([PAIR, SCRIPT, wide(0, 60), wide(1, 30)], 36000),
        ([PAIR, SCRIPT, wide(0, 30), wide(1, 25)], 36000),
        ([PAIR, SCRIPT, wide(0, 30)], None),
    ],
)
def test_energy_counts_only_if_the_job_had_its_nodes_to_itself(daemon, directory, rows, joules):
    daemon.call("node.set", name="n[1-2]", cores=64)
    daemon.call("node.set", name="small", cores=32)
    assert energy_of(daemon, directory, rows) == joules


def test_slurms_count_of_cpus_beats_the_daemons(daemon, directory):
    daemon.call("node.set", name="n1", cores=32)
    half, all_but_spare = ([on("n1", cpus, id=cpus, ConsumedEnergyRaw=9000)] for cpus in (32, 60))
    assert energy_of(daemon, directory, half, nodes=node("n1")) is None
    assert energy_of(daemon, directory, all_but_spare, nodes=node("n1", CPUEfctv=60)) == 9000


def test_a_probes_cores_may_be_half_of_slurms_cpus_and_the_loss_is_told(daemon, directory):
    daemon.call("node.set", name="n1", cores=128, **{"class": "epyc-7763-2x64c-512g"})
    jobs = write(directory, sacct([on("n1", 128, ConsumedEnergyRaw=9000)]))
    assert "the energy of 1 job is left out" in daemon.ctl("import", jobs).stderr
    assert "energy_j" not in daemon.call("events")["events"][-1]["body"]


def test_a_job_that_was_imported_without_them_gains_the_figures(daemon, directory):
    daemon.call("node.set", name="n1", cores=64)
    daemon.ctl("import", write(directory, sacct([on("n1", 64), srun()])))
    rows = [on("n1", 64), srun(ReqCPUFreqMax="2G", ConsumedEnergyRaw=9000)]
    assert energy_of(daemon, directory, rows) == 9000
    (row,) = daemon.call("scale", task="ann/align")["widths"]
    assert (row["runs"], row["mhz"]) == (1, 2000)


def test_energy_can_be_left_out(daemon, directory):
    rows = [on("n1", 64, ConsumedEnergyRaw=9000)]
    assert energy_of(daemon, directory, rows, "--without", "energy_j", nodes=node("n1")) is None
