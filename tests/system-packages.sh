#!/bin/sh
# Installs the Debian packages that are named, or else those that the tests need.
set -eu
venv="$(cd "$(dirname "$0")/.." && pwd)/.venv"

# Unpacks Debian 13's ntfy server into .venv. Debian 12 has none, and installing the package would
# start a server. apt gets a list and folders of its own, so the system's stay as they are.
unpack_debians_ntfy() (
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -m1 '/debian/$') &&
        scratch=$(mktemp -d) && trap 'rm -rf "$scratch"' EXIT && cd "$scratch" || exit
    mkdir -p lists/partial
    key=/usr/share/keyrings/debian-archive-keyring.gpg
    echo "deb [signed-by=$key] $mirror trixie main" >sources.list
    set -- -qq -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=/dev/null \
        -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD" -o Acquire::Languages=none
    apt-get "$@" update && apt-get "$@" download ntfy && dpkg -x ntfy_*.deb unpacked &&
        unpacked/usr/bin/ntfy --help && install -D unpacked/usr/bin/ntfy "$venv/ntfy-debian/bin/ntfy"
)

if [ $# -eq 0 ]; then
    set -- mosquitto mosquitto-clients espeak-ng alsa-utils chromium git openssl procps \
        mtools e2fsprogs xz-utils shellcheck flite dbus-daemon
    # The tests use two ntfy servers: one that can replace a postponed message, and one too old to.
    [ -x "$venv/ntfy/bin/ntfy" ] ||
        micromamba create -y -q -p "$venv/ntfy" -c conda-forge ntfy >/dev/null 2>&1 ||
        command -v ntfy >/dev/null ||
        echo "The tests that need ntfy 2.16 or later are skipped. Put it or micromamba on PATH."
    [ -x "$venv/ntfy-debian/bin/ntfy" ] || unpack_debians_ntfy >/dev/null 2>&1 ||
        echo "Debian 13's ntfy could not be fetched, so the tests that need it are skipped."
fi

if ! command -v apt-get >/dev/null; then
    echo "This is not Debian. Install these yourself if they are missing: $*"
    exit 0
fi
missing=
for package; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
        missing="$missing $package"
done
[ -n "$missing" ] || exit 0

echo "Installing system packages:$missing"
sudo=
[ "$(id -u)" = 0 ] || sudo=sudo
$sudo apt-get update -qq
# shellcheck disable=SC2086
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null
