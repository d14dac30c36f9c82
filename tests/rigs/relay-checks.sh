#!/bin/bash
# Runs inside systemd-run-test.sh, where systemd is PID 1 and the network is a loopback of its own.
set -euxo pipefail
export PATH=/usr/local/bin:/usr/sbin:/usr/bin:/bin
trap 'journalctl --sync && journalctl -u profd-relay.service -u broker.service' EXIT

property() {
    systemctl show --value -p "$1" profd-relay.service
}

await() {
    for _ in $(seq 600); do
        "$@" && return
        sleep 0.1
    done
    return 1
}

echo '127.0.0.1 localhost' >/etc/hosts
install -d -m 700 /etc/profd/relay
cd /etc/profd/relay
openssl req -x509 -newkey ed25519 -nodes -subj /CN=localhost -keyout /run/key.pem -out ca.pem
echo secret >password
echo 'OPTIONS=--nats tls://localhost:4222 --ca relay_ca.pem --user me --password-file relay_password' >options
systemd-run -u broker nats-server -a 127.0.0.1 -js -sd /run/nats --user me --pass secret \
    --tls --tlscert "$PWD/ca.pem" --tlskey /run/key.pem
systemd-run -u other profd --socket /run/other.sock --state-dir /run/other
systemd-run -u other-relay -d profd-relay --socket /run/other.sock --nats tls://localhost:4222 \
    --ca ca.pem --user me --password-file password

# It is an admin without being root, and events pass its sandbox both ways.
systemctl start profd-relay.service
test "$(stat -c %u "/proc/$(property MainPID)")" != 0
await profctl --socket /run/other.sock observe theirs --duration 1
await profctl query theirs
profctl observe ours --duration 1
await profctl --socket /run/other.sock query ours
test "$(property StatusText)" = Relaying

# It outlasts its daemon, whose next start has the same user.
pid=$(property MainPID)
systemctl stop profd.service
profctl --socket /run/other.sock observe later --duration 1
await profctl query later
test "$(property MainPID)" = "$pid"

systemctl stop profd-relay.service
test "$(property Result)" = success
profctl query later
echo 'all checks passed'
