#!/bin/bash
# Tries each way in which the last commit reaches a site: a clone, a tarball and a Debian package.
# Needs root and apt's mirror. Nothing is installed on this machine.
set -euo pipefail
rigs=$(realpath "$(dirname "$0")")
work=$(mktemp -d)
trap 'rm -rf --one-file-system "$work"' EXIT
cd "$work"

# step TITLE COMMAND...
step() {
    local status

    echo "$1"
    # Within `if` or `||`, a function would go on after an error.
    set +e
    (set -ex && "${@:2}") >"$work/log" 2>&1
    status=$?
    set -e
    [ $status = 0 ] || { tail -n 60 "$work/log" && exit 1; }
}

# install_from SOURCE [MESON OPTION]...
install_from() {
    meson setup "$1/build" "$1" --prefix "$work/$1-prefix" -Dwerror=true -Dtests=disabled "${@:2}"
    meson install -C "$1/build"
}

from_clone() {
    git clone "$rigs/../.." clone
    install_from clone -Dman=enabled
    meson dist -C clone/build --no-tests
    mkdir tarball
    tar -xf clone/build/meson-dist/profd-*.tar.xz -C tarball --strip-components=1
    rm -rf clone
    PATH=$work/clone-prefix/bin:$PATH "$rigs/answer-checks.sh"
    test -s clone-prefix/share/man/man1/profctl.1
}

from_tarball() {
    install_from tarball -Dauto_features=disabled
    rm -r tarball/build
    PATH=$work/tarball-prefix/bin:$PATH "$rigs/answer-checks.sh"
    test ! -e tarball-prefix/share/man
}

make_package() {
    tarball/dev deb
    mkdir stage
    cp tarball/build-deb/profd_*.deb stage/profd.deb
    lintian --allow-root --fail-on error,warning stage/profd.deb
}

make_bare_root() {
    local mirror

    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Codename: bookworm' | sed -n 1p)
    debootstrap --variant=minbase bookworm root "$mirror"
    # The package is built against this machine's libraries, so it needs this machine's updates.
    cp -r /etc/apt/sources.list* root/etc/apt
    in_root apt-get update
}

in_root() {
    DEBIAN_FRONTEND=noninteractive unshare --pid --fork --kill-child --root root --mount-proc "$@"
}

on_bare_root() {
    cp stage/profd.deb "$rigs/answer-checks.sh" root
    in_root apt-get -y install --no-install-recommends /profd.deb
    in_root /answer-checks.sh
    in_root dpkg-query -W >packages
    test -z "$(grep -E 'mpi|slurm' packages)"
    # ldd names what a library lacks, and still succeeds.
    in_root sh -c 'ldd -r /usr/lib/*/libprofd*.so /usr/lib/*/profd/libprofd-mpi*.so' >links 2>&1
    test -z "$(grep -E 'not found|undefined' links)"
}

under_systemd() {
    in_root apt-get -y install --no-install-recommends dbus systemd
    in_root dpkg --purge profd
    cp "$rigs/package-checks.sh" stage/test.sh
    LOWER=$work/root bash "$rigs/systemd-run-test.sh" stage
}

step 'Installing from a clone' from_clone
step 'Installing from its tarball, with no optional feature' from_tarball
step 'Making the package from the tarball' make_package
step 'Making a bare root' make_bare_root
step 'Installing the package there' on_bare_root
step 'Installing, upgrading, removing and purging it under systemd' under_systemd
echo 'All checks passed'
