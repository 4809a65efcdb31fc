#!/bin/sh
# Installs the Debian packages that are named, or else those that the tests need.
set -eu
[ $# -gt 0 ] || set -- mosquitto mosquitto-clients espeak-ng alsa-utils chromium git openssl procps procps \
    mtools e2fsprogs xz-utils shellcheck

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
