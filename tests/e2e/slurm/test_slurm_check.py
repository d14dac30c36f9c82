"""`profctl slurm check` on sites that one test cluster cannot be, played by scripts."""

import os

import pytest
from accounting import node
from hook import teach

CONFIG = {
    "SLURM_VERSION": "24.11.5",
    "AccountingStorageEnforce": "associations,limits",
    "AccountingStorageTRES": "cpu,mem,energy,node,billing,fs/disk,vmem,pages",
    "AccountingStorageType": "accounting_storage/slurmdbd",
    "AccountingStoreFlags": "(null)",
    "ClusterName": "north",
    "JobAcctGatherFrequency": "30",
    "JobAcctGatherParams": "(null)",
    "JobAcctGatherType": "jobacct_gather/linux",
    "JobSubmitPlugins": "require_timelimit,lua",
    "PriorityMaxAge": "7-00:00:00",
    "PrioritySiteFactorPlugin": "(null)",
    "PriorityType": "priority/multifactor",
    "PriorityWeightAge": "1000",
    "SchedulerParameters": "(null)",
    "SchedulerType": "sched/backfill",
    "SelectType": "select/cons_tres",
    "SelectTypeParameters": "CR_CORE_MEMORY",
}
DATABASE = {
    "MaxQueryTimeRange": "UNLIMITED",
    "PrivateData": "none",
    "PurgeJobAfter": "12 months",
    "PurgeStepAfter": "NONE",
    "SLURMDBD_VERSION": "24.11.5",
    "SlurmUser": "slurm(64030)",
}
HOOK = {
    "template": "{user}/{rule}",
    "timeout_ms": 20,
    "pause_s": 30,
    "act": "false",
    "wanted_head_start_s": 172800,
    "head_start_s": 172800,
    "weight_age": 1000,
    "max_age_s": 604800,
    "points": 285,
}
PARTITION = "PartitionName=main Default=YES OverSubscribe={} OverTimeLimit=NONE State=UP\n"
NO_SHARED = {"JobAcctGatherParams": "NoShared"}
LIMITED = {"TaskPlugin": "task/cgroup,task/affinity", "ConstrainRAMSpace": "yes"}
ACT = {"act": "true"}


def settings_text(settings):
    return "".join(f"{key:24}= {value}\n" for key, value in settings.items())


def nodes(*changes):
    return "".join(node(f"n{i}", " ", **{"CoresPerSocket": 32, **c}) for i, c in enumerate(changes))


@pytest.fixture
def check(directory, daemon):
    def run(status, config={}, hook={}, template="{user}/{rule}", database={}, **files):
        hook = {**HOOK, "store": daemon.call("status")["store_origin"], **hook}
        files = {
            "config": settings_text({**CONFIG, **config}),
            "database": "PrivateData = none\n" + settings_text({**DATABASE, **database}),
            "federation": "",
            "node": nodes({}),
            "partition": PARTITION.format("NO"),
            "trial": "".join(f"sbatch: error: profd-check {k}={v}\n" for k, v in hook.items()),
            "settings": f"template = {template}\n",
            "scontrol": '#!/bin/sh\nfor last; do :; done; cat "$last"\n',
            "sacctmgr": "#!/bin/sh\ncat database\n",
            "sbatch": "#!/bin/sh\ncat trial >&2; exit 1\n",
            **files,
        }
        for name, text in files.items():
            (directory / name).write_text(text)
            (directory / name).chmod(0o755)
        env = {**os.environ, "PATH": f"{directory}:/usr/bin:/bin", "PROFD_SLURM_CONF": "settings"}
        done = daemon.ctl("slurm", "check", status=status, env=env, cwd=directory)
        return "\n".join(" ".join(line.split()) for line in done.stdout.splitlines())

    return run


@pytest.fixture
def synced(daemon):
    daemon.call("node.set", name="n", partitions=["main"])
    teach(daemon, runs=1)


def test_a_sound_site_has_nothing_but_ok(check, synced):
    assert {line.split()[0] for line in check(0).splitlines()} == {"ok"}


def test_before_the_first_sync(check):
    found = check(1)
    assert "missing daemon profd knows no runs" in found and "no node in partition main" in found


def test_with_neither_slurm_nor_profd(daemon, directory):
    done = daemon.ctl("slurm", "check", "--socket=/none", status=1, env={"PATH": str(directory)})
    assert "cannot run scontrol" in done.stdout and "cannot reach profd" in done.stdout


@pytest.mark.parametrize(
    "config, hook, finding",
    [
        ({"AccountingStorageType": "(null)"}, {}, "missing accounting sacct has no jobs"),
        ({"JobAcctGatherType": "(null)"}, {}, "note memory it is not measured"),
        ({"JobAcctGatherType": "jobacct_gather/none"}, {}, "note memory it is not measured"),
        ({"AccountingStorageEnforce": "nojobs,nosteps"}, {}, "missing accounting Slurm records no"),
        ({"AccountingStorageEnforce": "nosteps"}, {}, "note memory Slurm records no steps"),
        ({"JobAcctGatherFrequency": "0"}, {}, "unsafe memory it is sampled only as a job ends"),
        ({"JobAcctGatherFrequency": "energy=5,task=0"}, {}, "unsafe memory it is sampled only"),
        ({"JobAcctGatherFrequency": "energy=0"}, {}, "ok memory Slurm samples it every 30 s"),
        ({"JobAcctGatherFrequency": "task=300"}, {}, "note memory it is sampled every 300 s"),
        (NO_SHARED, {}, "note memory MaxRSS leaves out shared memory"),
        ({**NO_SHARED, **LIMITED}, {}, "unsafe memory MaxRSS leaves out shared memory"),
        ({"ProctrackType": "proctrack/pgid"}, {}, "note memory processes that detach"),
        ({"SelectType": "select/linear"}, {}, "note resources jobs get whole nodes"),
        ({"SelectTypeParameters": "CR_SOCKET_MEMORY"}, {}, "note resources jobs get whole sockets"),
        ({"SelectTypeParameters": "CR_CORE"}, {}, "note resources Slurm does not schedule by"),
        ({"JobSubmitPlugins": "lua,all_partitions"}, {}, "note hook it predicts for the default"),
        ({"JobSubmitPlugins": "(null)"}, {}, "missing hook add lua"),
        ({}, {"problem": "line 3: act must be"}, "missing hook line 3: act must be"),
        ({}, {"store": "another"}, "missing hook it asks another profd"),
        ({}, {"refused": "private"}, "missing hook profd does not tell it"),
        ({}, {"template": "{name}"}, "missing hook it names tasks {name}, but sync"),
        ({}, {"timeout_ms": 500}, "unsafe hook a hung profd would hold up the controller"),
        ({}, {"pause_s": 0}, "unsafe hook a hung profd would hold up every job"),
        ({}, {}, "ok acting a job of a minute would get a head start of 2d 00h"),
        ({}, ACT, "gets a head start of 2d 00h over one of a day, as a site factor of 285"),
        ({"PriorityType": "priority/basic"}, ACT, "missing acting it is on, but cannot work: set"),
        ({"PriorityType": "priority/basic"}, {}, "note acting it could not work"),
        ({}, {**ACT, "obstacle": "no weight"}, "missing acting it is on, but cannot work: no w"),
        ({"PriorityWeightAge": "0"}, ACT, "unsafe acting the PriorityWeightAge"),
        ({"PriorityMaxAge": "01:00:00"}, ACT, "unsafe acting the PriorityWeightAge"),
        ({"PrioritySiteFactorPlugin": "site_factor/own"}, ACT, "unsafe acting the Priority"),
        ({"PriorityWeightFairShare": "100000"}, ACT, "note acting that is under a hundredth"),
        ({}, {**ACT, "wanted_head_start_s": 604800}, "note acting head_start is cut to half"),
    ],
)
def test_findings(check, synced, config, hook, finding):
    assert finding in check(int(finding.startswith(("missing", "unsafe"))), config, hook)


@pytest.mark.parametrize(
    "template, status, finding",
    [
        ("{user}/{comment}", 1, "AccountingStoreFlags=job_comment"),
        ("{job}", 1, 'template has "{job}"'),
        ("{name}", 0, "without {user}"),
        ("{user}/{partition}", 0, "several partitions"),
    ],
)
def test_templates(check, synced, template, status, finding):
    assert finding in check(status, hook={"template": template}, template=template)


@pytest.mark.parametrize(
    "release, cgroups, params, finding",
    [
        ("22.05.8", "cgroup/v2", "(null)", None),
        ("24.11.5", "cgroup/v1", "(null)", None),
        ("23.11.0", "cgroup/v2", "(null)", "note memory MaxRSS includes the page cache"),
        ("24.11.5", "autodetect", "(null)", "note memory on nodes with cgroup v2, MaxRSS includes"),
        ("25.11.0", "cgroup/v2", "no_file_cache", "set JobAcctGatherType=jobacct_gather/linux"),
        ("25.11.1", "cgroup/v2", "no_file_cache", None),
        ("26.05.5", "cgroup/v2", "NoShared", "set JobAcctGatherParams=no_file_cache"),
    ],
)
def test_the_page_cache(check, synced, release, cgroups, params, finding):
    config = dict(SLURM_VERSION=release, CgroupPlugin=cgroups, JobAcctGatherParams=params)
    found = check(0, config | {"JobAcctGatherType": "jobacct_gather/cgroup"})
    assert finding in found if finding else "note memory" not in found


THREADS = nodes({"CoresPerSocket": 16})
GPUS = nodes({}, {"Gres": "gpu:a100:4(S:0-1)"})


@pytest.mark.parametrize(
    "site, finding",
    [
        (dict(node=GPUS), "add gres/gpu to AccountingStorageTRES"),
        (dict(node=GPUS, config={"AccountingStorageTRES": "cpu,gres/gpu:v100"}), "add gres/gpu"),
        (dict(node=GPUS, config={"AccountingStorageTRES": "cpu,gres/gpu"}), None),
        (dict(node=THREADS), None),
        (dict(node=THREADS, settings="cpus_per_core = 1"), "one CPU gets 2; take the setting out"),
        (dict(node=THREADS, settings="cpus_per_core = 2"), None),
        (dict(node=THREADS, config={"SelectTypeParameters": "CR_CPU_MEMORY"}), None),
        (dict(node=nodes({}, {"CoresPerSocket": 16}), settings="cpus_per_core = 2"), "gets 1;"),
        (dict(settings="cpus_per_core = 2"), "one CPU gets 1"),
        (dict(node=""), "Slurm showed you no nodes"),
        (dict(partition=PARTITION.format("FORCE:4")), "in partition main jobs share CPUs"),
        (dict(partition=PARTITION.format("FORCE:4"), config={"PreemptMode": "GANG,SUSPEND"}), None),
        (dict(partition=PARTITION.format("FORCE:1")), None),
        (dict(database={"PurgeStepAfter": "30 days"}), "raise PurgeStepAfter"),
        (dict(database={"PurgeJobAfter": "120 hours"}), "no job older than 120 hours"),
        (dict(federation="Federation: all\nSelf: north:h:6817 ID:1\n"), "of federation all, only"),
    ],
)
def test_notes(check, synced, site, finding):
    found = check(0, **site)
    assert finding in found if finding else "note" not in found


def test_a_database_that_is_down(check, synced):
    is_root = os.geteuid() == 0
    found = check(int(is_root), sacctmgr="#!/bin/sh\nexit 1\n")
    assert ("slurmdbd does not answer" if is_root else "slurmdbd did not show you") in found
