#!/bin/bash
# slurm-cluster.sh DIRECTORY [SLURM.CONF LINE]...
#
# Runs a Slurm cluster of two nodes, with accounting, until standard input ends. Prints "ready" once
# it takes jobs; `DIRECTORY/enter COMMAND...` then runs a command there. It needs root, and a
# DIRECTORY with a job_submit.lua. Slurm listens on every address, so all of it lives in namespaces.
#
# The lines may add nodes, each with up to four fake GPUs. The Slurm is this machine's, or that of
# the root file system which $PROFD_SLURM_ROOT names.
set -euo pipefail

if [ $$ != 1 ]; then
    exec unshare --net --pid --mount --uts --ipc --fork --kill-child bash "$0" "$@"
fi
home=$1
shift

retry() {
    local deadline=$((SECONDS + 30))

    while [ $SECONDS -lt $deadline ]; do
        "$@" &>/dev/null && return
        sleep 0.1
    done
    "$@" >&2
}

# The tests and profd stay outside, and share the source tree and temporary files with the cluster.
change_root() {
    local shared

    mount --bind "$1" "$1"
    for shared in /dev /proc /sys "${TMPDIR:-/tmp}" "$(realpath "$(dirname "$0")/../..")"; do
        mkdir -p "$1$shared"
        mount --rbind "$shared" "$1$shared"
    done
    # Unlike chroot, this also holds for those who enter the namespace later.
    cd "$1"
    mkdir -p outside
    pivot_root . outside
    hash -r
    umount --lazy /outside
}

isolate() {
    local outer_pid

    # /proc is still the machine's here, so it has the number by which others know this process.
    read -r outer_pid _ </proc/self/stat
    cat >"$home/enter" <<END
#!/bin/sh
exec nsenter --target $outer_pid --net --pid --mount --uts --ipc \\
    env --chdir=$home/work SLURM_CONF=$home/slurm.conf PROFD_SLURM_CONF=$home/profd.conf "\$@"
END
    chmod 755 "$home" "$home/enter"
    install -d -m 1777 "$home/work" "$home/logs"

    [ -z "${PROFD_SLURM_ROOT:-}" ] || change_root "$PROFD_SLURM_ROOT"
    mount -t proc proc /proc
    mount -t tmpfs -o mode=755 tmpfs /run
    install -d -o slurm /run/slurm
    hostname localhost
    ip link set lo up
    # The resolver refuses even 127.0.0.1 while that is the only address.
    ip address add 127.0.0.2/8 dev lo
}

start_munge() {
    mkdir /run/munge
    mungekey --create --keyfile /run/munge/key
    munged --key-file /run/munge/key --seed-file /run/munge/seed --log-file /run/munge/log
}

start_accounting() {
    local database=(--no-defaults --user=root --datadir=/run/database --innodb-log-file-size=8M
        --character-set-server=utf8mb4 --tmpdir=/run --loose-innodb-snapshot-isolation=OFF)

    mariadb-install-db "${database[@]}" --skip-test-db
    mariadbd "${database[@]}" --skip-grant-tables --socket=/run/database/socket &
    retry test -S /run/database/socket

    install -o slurm -m 600 /dev/stdin "$home/slurmdbd.conf" <<END
DbdHost=localhost
SlurmUser=slurm
PidFile=/run/slurm/slurmdbd.pid
LogFile=$home/logs/slurmdbd
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StorageUser=root
END
    slurmdbd
    retry sacctmgr list cluster
}

configure() {
    local cgroups=disabled

    # Older releases load a cgroup plugin even if nothing uses it, and that of v2 wants systemd.
    [[ $(slurmd -V) != *\ 2[23].* ]] || cgroups=cgroup/v1
    echo "CgroupPlugin=$cgroups" >"$home/cgroup.conf"
    touch "$home/profd.conf"
    cat >"$home/slurm.conf" <<END
ClusterName=rig
SlurmctldHost=localhost
SlurmUser=slurm
StateSaveLocation=/run/slurm
SlurmctldPidFile=/run/slurm/slurmctld.pid
SlurmctldLogFile=$home/logs/slurmctld
SlurmdSpoolDir=/run/slurmd-%n
SlurmdPidFile=/run/slurmd-%n.pid
SlurmdLogFile=$home/logs/%n
SlurmdParameters=config_overrides
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=100
SchedulerParameters=bf_interval=1,batch_sched_delay=0
JobSubmitPlugins=lua
JobAcctGatherType=jobacct_gather/linux
JobAcctGatherFrequency=1
AccountingStorageType=accounting_storage/slurmdbd
AccountingStoreFlags=job_comment
NodeName=small NodeHostname=localhost Port=7001 CPUs=8 RealMemory=8000
NodeName=large NodeHostname=localhost Port=7002 CPUs=16 RealMemory=32000 Weight=2
PartitionName=main Nodes=small,large Default=YES
END
    printf '%s\n' "$@" >>"$home/slurm.conf"
}

start_nodes() {
    local node gpus

    # Slurm wants a device for each GPU, but never opens it.
    for gpus in 0 1 2 3; do
        mknod "/run/gpu$gpus" c 1 3
    done
    sed -nE 's/^(NodeName=\S+).* Gres=gpu:([1-4]).*/\1 \2/p' "$SLURM_CONF" |
        while read -r node gpus; do
            echo "$node Name=gpu File=/run/gpu[0-$((gpus - 1))]"
        done >"$home/gres.conf"
    sed -nE 's/^NodeName=(\S+).*/\1/p' "$SLURM_CONF" | xargs -n1 slurmd -N
}

nodes_are_idle() {
    [ "$(sinfo --noheader --format %T | sort -u)" = idle ]
}

isolate
configure "$@"
export SLURM_CONF=$home/slurm.conf PROFD_SLURM_CONF=$home/profd.conf
{
    start_munge
    start_accounting
    # Without the variable, as under systemd: the hook relies on slurmctld to set it.
    env -u SLURM_CONF slurmctld -f "$SLURM_CONF"
    start_nodes
} </dev/null &>"$home/logs/start"
retry nodes_are_idle
echo ready
cat >/dev/null
