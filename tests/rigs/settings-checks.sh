#!/bin/bash
# Runs inside systemd-run-test.sh: what the daemon needs of the system, from within its sandbox.
set -euxo pipefail
export PATH=/usr/local/bin:/usr/sbin:/usr/bin:/bin
store=/var/lib/profd/events.db

as() {
    setpriv --reuid "$1" --regid nogroup --clear-groups "${@:2}"
}

refused() {
    local status=0

    "$@" || status=$?
    test $status = 1
}

useradd --no-user-group profd-user
useradd --no-user-group profd-admin
mkdir -p /etc/profd
useradd --no-user-group profd-scheduler
mkdir -p /home/shared
echo SlurmUser=profd-scheduler >/home/shared/slurm.conf
echo SLURM_CONF=/home/shared/slurm.conf >/etc/default/slurmctld
systemctl start profd.socket

# It finds the caller's name, and the scheduler's in slurm.conf.
as profd-user profctl --timeout 30 observe align n --duration 1m
profctl tasks --json | grep '"task":"profd-user/align"'
refused as profd-admin profctl query profd-user/align
as profd-scheduler profctl query profd-user/align
pid=$(systemctl show --value -p MainPID profd.service)

printf '[access]\nprivate_tasks = yes\nadmins = profd-admin\n' >/etc/profd/profd.conf
systemctl reload profd.service
as profd-admin profctl query profd-user/align

# Bad settings fail the reload, and not even their good lines are taken.
printf '[access]\nprivate_tasks = no\nadmin = root\n' >/etc/profd/profd.conf
refused systemctl reload profd.service
as profd-admin profctl node set n --cores 4
refused as nobody profctl query profd-user/align
journalctl --sync
journalctl -u profd.service | grep 'profd.conf:3: no setting is named "admin"'

printf '[access]\nprivate_tasks = no\n' >/etc/profd/profd.conf
systemctl reload profd.service
as nobody profctl query profd-user/align

# VACUUM needs a temporary file only once the store outgrows SQLite's cache of 2 MB.
printf -v long %0250d 0
{ echo task,user,node,id,duration_s && seq -f "filler,$long,$long,%0250.0f,60" 3500; } >/filler.csv
profctl import /filler.csv
answer=$(profctl query filler --json)
profctl backup /root/backup.db
test "$(stat -c %s /root/backup.db)" -gt 3000000
grep -q profd-user $store*
profctl user erase profd-user
refused grep -r profd-user /var/lib/profd/
test "$(systemctl show --value -p MainPID profd.service)" = "$pid"

# Restoring, as the manual has it. systemd would leave a plain copy root's, and so unreadable.
systemctl stop profd.socket profd.service
rm /var/lib/profd/*
install -m 600 -o "$(stat -Lc %u /var/lib/profd)" /root/backup.db $store
systemctl start profd.socket
test "$(profctl --timeout 30 query filler --json)" = "$answer"
as profd-user profctl observe align n --duration 1m
profctl query profd-user/align --json | grep '"runs":2'
echo 'all checks passed'
