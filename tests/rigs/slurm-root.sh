#!/bin/bash
# slurm-root.sh SUITE DIRECTORY PACKAGE...
#
# Makes DIRECTORY a root file system of that Debian suite with those packages, for slurm-cluster.sh.
# One that has them already is left as it is. Needs root and apt's mirror.
set -euo pipefail
suite=$1
root=$2
packages=("${@:3}")

in_root() {
    DEBIAN_FRONTEND=noninteractive unshare --pid --fork --kill-child --root "$root" --mount-proc "$@"
}

bootstrap() {
    local codename mirror

    codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --format '$(REPO_URI)' "Codename: $codename" | sed -n 1p)
    rm -rf --one-file-system "$root"
    # One script serves all suites, and an older debootstrap does not know a newer suite's name.
    debootstrap --variant=minbase "$suite" "$root" "${mirror:?run apt-get update first}" sid
    # The tests start their own services.
    install -m 755 /dev/stdin "$root/usr/sbin/policy-rc.d" <<<$'#!/bin/sh\nexit 101'
    touch "$root/packages"
}

install_packages() {
    # The mirror is this machine's, and so are the proxy and the rules for reaching it.
    apt-config dump Acquire::{http,https,Check-Date,Check-Valid-Until} >"$root/etc/apt/apt.conf"
    in_root apt-get update
    in_root apt-get -y -o Dpkg::Options::=--force-unsafe-io install --no-install-recommends \
        "${packages[@]}"
    in_root apt-get clean
    # With the MariaDB library of trixie or sid, slurmdbd ends at its first query, with error 5027.
    cp -L /usr/lib/*/libmariadb.so.3 "$root/usr/local/lib"
    # profctl links this, and later suites have it under another name.
    cp -L /usr/lib/*/libopen-trace-format2.so.10 "$root/usr/local/lib"
    in_root ldconfig
    echo "${packages[*]}" >"$root/packages"
}

mkdir -p "$(dirname "$root")"
exec 9>"$root.lock"
flock 9
[ "$(cat "$root/packages" 2>/dev/null)" != "${packages[*]}" ] || exit 0

echo "Installing Debian $suite in $root, which takes some minutes"
exec 8>&2 &>"$root.log"
trap '[ $? = 0 ] || tail -n 30 "$root.log" >&8' EXIT
[ -e "$root/packages" ] || bootstrap
install_packages
