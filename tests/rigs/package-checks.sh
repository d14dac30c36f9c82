#!/bin/bash
# Runs inside systemd-run-test.sh, on a bare root that has /profd.deb and what that depends on.
set -euxo pipefail
export PATH=/usr/sbin:/usr/bin:/sbin:/bin

property() {
    systemctl show --value -p "$1" "$2"
}

dpkg --install /profd.deb
test "$(property UnitFileState profd.socket)" = enabled
test "$(property ActiveState profd.service)" = active
for unit in profd-follow.service profd-meter.service profd-relay.service profd-slurm-sync.timer; do
    test "$(property UnitFileState $unit)" = disabled
    test "$(property ActiveState $unit)" = inactive
done
ls /usr/share/man/man1/profctl.1.gz /usr/share/bash-completion/completions/profctl \
    /usr/share/profd/slurm/job_submit.lua /usr/include/profd.h /usr/lib/*/pkgconfig/libprofd.pc
ls /usr/share/man/man1/profctl-import.1.gz /usr/share/man/man3/libprofd.3.gz \
    /usr/share/man/man7/profd-slurm-hook.7.gz
test -f /etc/profd/profd.conf
profd-relay --version
profctl observe align n01 --duration 90s
answer=$(profctl query align n01 --json)

# An upgrade restarts what was running but the socket, and keeps the site's settings.
printf '[access]\nprivate_tasks = yes\n' >/etc/profd/profd.conf
systemctl start profd-follow.service
socket=$(property InvocationID profd.socket)
daemon=$(property InvocationID profd.service)
follower=$(property InvocationID profd-follow.service)
dpkg --install /profd.deb
test "$(property InvocationID profd.socket)" = "$socket"
test "$(property InvocationID profd.service)" != "$daemon"
test "$(property InvocationID profd-follow.service)" != "$follower"
test "$(property ActiveState profd-follow.service)" = active
test "$(property ActiveState profd-meter.service)" = inactive
test "$(profctl query align n01 --json)" = "$answer"
grep 'private_tasks = yes' /etc/profd/profd.conf

# It does not trade a daemon that serves for one that cannot start.
echo nonsense >/etc/profd/profd.conf
dpkg --install /profd.deb 2>&1 | grep 'profd was not restarted'
test "$(profctl query align n01 --json)" = "$answer"
: >/etc/profd/profd.conf

dpkg --remove profd
for unit in profd.socket profd.service profd-follow.service; do
    test "$(property ActiveState $unit)" = inactive
done
dpkg --install /profd.deb
test "$(profctl query align n01 --json)" = "$answer"

dpkg --purge profd
test -z "$(find /etc /usr /var -name '*profd*' ! -path '/var/log/*')"
echo 'all checks passed'
