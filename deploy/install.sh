#!/bin/bash
# Installs, upgrades or removes nudgehub on Raspberry Pi OS or Debian. Safe to run again.
set -euo pipefail
umask 022
export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
export DEBIAN_FRONTEND=noninteractive

HERE=$(dirname "$(realpath "$0")")
OPT=/opt/nudgehub
HOME_FOLDER=/etc/nudgehub
STATE=/var/lib/nudgehub
NODE_FILE=/etc/default/nudgehub-node
BOOT=/boot/firmware
SERVICES=(nudgehub-sensors.service nudgehub-evaluator.service nudgehub-output.service)
STEADY_S=15
# Big libraries that the services never load. Compiling them would only slow the install.
NEVER_RUN='pip|setuptools|pygments|rich|typer|markdown_it|amqtt|pydantic|yaml|websockets|psutil'
NEVER_RUN+='|transitions|cffi|pycparser|pyftdi|serial|usb'

usage() {
    cat <<USAGE
usage: sudo $0 [SOURCE] [--settings FILE] [--no-reader]
       sudo $0 --rollback | --uninstall

  SOURCE           a nudgehub checkout or wheel; by default, the checkout that holds this script
  --settings FILE  use this home.toml, or this node-NAME.toml from \`nudgehub access NAME --node\`
  --no-reader      leave out the extra that understands English requests in people's own words
  --rollback       go back to the release before this one
  --uninstall      remove the program, and keep $HOME_FOLDER and $STATE
USAGE
}

say() { echo "==> $*"; }
fail() {
    echo "$*" >&2
    exit 1
}
as_hub() { (cd / && umask 007 && timeout 600 runuser -u nudgehub -- "$@" </dev/null); }
# False in a chroot, where all is set up for the next boot and nothing is started.
booted() { [ -d /run/systemd/system ] && ! systemd-detect-virt --quiet --chroot; }
bundle_of() { echo "$1"/lib/python3*/site-packages/hub/_bundled; }
release_at() { [ ! -d "$OPT/$1" ] || realpath "$OPT/$1"; }

point() { # LINK RELEASE. A rename, so that a power cut leaves the one release or the other.
    sync
    ln -sfn "$2" "$OPT/$1.new"
    mv -T "$OPT/$1.new" "$OPT/$1"
    sync
}

is_installed() { [ "$(dpkg-query -Wf '${db:Status-Status}' "$1" 2>/dev/null)" = installed ]; }
apt_install() {
    apt-get -o DPkg::Lock::Timeout=300 install -y --no-install-recommends "$@" </dev/null
}

install_packages() {
    local wanted missing=()
    if [ -d "$source/debs" ]; then
        compgen -G "$source/debs/*.deb" >/dev/null || return 0
        say "Installing system packages from the payload"
        dpkg --force-confold --install "$source"/debs/*.deb
        return
    fi
    mapfile -t wanted <"$HERE/packages.txt"
    for package in "${wanted[@]}" python3-venv; do
        is_installed "$package" || missing+=("$package")
    done
    if [ ${#missing[@]} != 0 ]; then
        say "Installing ${missing[*]}"
        apt-get update && apt_install "${missing[@]}" || return
    fi
    # Raspberry Pi OS has Debian's contrib among its sources, and a plain Debian may not.
    while read -r package; do
        is_installed "$package" || apt_install "$package" ||
            say "The hub cannot speak Japanese without $package, which is in Debian's contrib."
    done <"$HERE/packages-from-contrib.txt"
}

# The people who own this machine edit rules, and try pins and speakers, without sudo.
make_accounts() {
    systemd-sysusers - <"$HERE/system/etc/sysusers.d/nudgehub.conf"
    systemd-tmpfiles --create - <"$HERE/system/etc/tmpfiles.d/nudgehub.conf"
    for person in ${SUDO_USER:-} $(id -nu 1000 2>/dev/null) \
        $(getent group sudo | cut -d: -f4 | tr , ' '); do
        [ "$person" = root ] || usermod -aG nudgehub,gpio,spi,i2c,audio,systemd-journal "$person"
    done
}

# The same source on the same Python is the same release, and is not built twice.
release_name() {
    local parts=(pyproject.toml constraints.txt hub drivers rules deploy systemd)
    [ ! -d "$source/wheels" ] || parts=(wheels)
    {
        python3 -c 'import sys; print(sys.version_info[:2])'
        if [ -f "$source" ]; then
            sha256sum <"$source"
        else
            (cd "$source" && find "${parts[@]}" -type f ! -name '*.pyc' -exec sha256sum {} + | sort)
        fi
    } 2>/dev/null | sha256sum | cut -c1-12
}

build_release() { # RELEASE
    local python=$1/bin/python pins=$source/constraints.txt
    local options=(install --quiet --no-cache-dir --disable-pip-version-check --no-compile)
    export PIP_ROOT_USER_ACTION=ignore
    if [ -d "$source/wheels" ]; then
        python3 -m venv --without-pip "$1" || return
        "$python" "$(echo "$source"/wheels/pip-*.whl)/pip" "${options[@]}" \
            --no-index --no-deps "$source"/wheels/*.whl || return
    else
        python3 -m venv "$1" || return
        if [ -f "$source" ]; then
            pins=$1/constraints.txt
            "$python" -c 'import sys, zipfile
sys.stdout.buffer.write(zipfile.ZipFile(sys.argv[1]).read("hub/_bundled/constraints.txt"))' \
                "$source" >"$pins" || return
        fi
        "$python" -m pip "${options[@]}" --prefer-binary -c "$pins" "${source}[pi]" || return
    fi
    # The services may not write here, so they would compile afresh at each start.
    "$python" -m compileall -qq -j0 -x "site-packages/($NEVER_RUN)/" "$1/lib" || true
}

# Before the old release is touched: does the new one load, and read all that the old one could?
check_release() { # NEW OLD
    as_hub "$1/bin/python" -m hub.upkeep.self_check || return
    [ -n "$2" ] || return 0
    for command in check test; do
        if ! report=$(as_hub "$1/bin/nudgehub" --home "$HOME_FOLDER" "$command" 2>&1) &&
            as_hub "$2/bin/nudgehub" --home "$HOME_FOLDER" "$command" >/dev/null 2>&1; then
            echo "$report" >&2
            return 1
        fi
    done
}

has_own_broker() {
    grep -qsE '^\s*(listener|port|password_file|plugin|auth_plugin)\s' --exclude=nudgehub.conf \
        /etc/mosquitto/mosquitto.conf /etc/mosquitto/conf.d/*.conf
}

system_files() { # RELEASE. Prints each file's source and, after a tab, its place.
    local bundle
    bundle=$(bundle_of "$1")
    find "$bundle/systemd" -type f -printf '%p\t/etc/systemd/system/%P\n'
    find "$bundle/deploy/system" -type f -printf '%p\t/%P\n'
}

remove_system_files() { # RELEASE [RELEASE whose files stay]
    local from to staying=
    [ -z "${2:-}" ] || staying=$(system_files "$2" | cut -f2)
    while IFS=$'\t' read -r from to; do
        # One that differs from ours is someone else's.
        if cmp -s "$from" "$to" && ! grep -qxF "$to" <<<"$staying"; then rm "$to"; fi
    done < <(system_files "$1")
}

copy_system_files() { # RELEASE. Restarts what the changed ones belong to.
    local from to changed=
    while IFS=$'\t' read -r from to; do
        if [[ $to == */mosquitto* ]] && has_own_broker; then
            ! cmp -s "$from" "$to" || rm "$to"
        elif ! cmp -s "$from" "$to"; then
            install -D -m 644 "$from" "$to"
            changed+=" $to"
        fi
    done < <(system_files "$1")
    systemctl --quiet --no-reload enable nudgehub.target nudgehub-{card,lan}.service
    booted || return 0
    if [[ $changed == *system.conf.d* ]]; then systemctl daemon-reexec; else systemctl daemon-reload; fi
    if [[ $changed == *journald* ]]; then
        mkdir -p /var/log/journal
        systemd-tmpfiles --create --prefix /var/log/journal
        systemctl restart systemd-journald
        journalctl --flush
    fi || true
    if [[ $changed == *NetworkManager* ]] && systemctl is-active --quiet NetworkManager; then
        nmcli general reload conf
        # The new settings count from the next joining, and leaving now would cut off SSH.
        for radio in /sys/class/net/*/phy80211; do
            [ ! -e "$radio" ] || iw dev "$(basename "${radio%/*}")" set power_save off
        done
    fi || true
    [[ $changed != */mosquitto* ]] || systemctl restart mosquitto
    if [[ $changed == *alsa* ]]; then
        # The daemon begins by restoring the saved levels, so those must be the present ones.
        alsactl store 2>/dev/null
        systemctl --no-block restart alsa-state
    fi || true
    [[ $changed != *bluetooth* ]] || systemctl --no-block try-restart bluetooth || true
    if [[ $changed == *udev* ]]; then
        udevadm control --reload && udevadm trigger --settle -s gpio -s spidev -s i2c-dev
    fi || true
}

switch_to() { # RELEASE
    local leaving
    leaving=$(release_at current)
    [ -z "$leaving" ] || remove_system_files "$leaving" "$1"
    point current "$1"
    ln -sfn "$OPT/current/bin/nudgehub" /usr/local/bin/nudgehub
    printf '#!/bin/sh\nexec bash %s/deploy/install.sh "$@"\n' "$(bundle_of "$1")" >"$OPT/install.sh"
    chmod 755 "$OPT/install.sh"
    copy_system_files "$1"
}

stop_hub() {
    if booted && [ -e /etc/systemd/system/nudgehub.target ]; then
        systemctl stop nudgehub.target "${SERVICES[@]}"
        systemctl stop 'nudgehub-listener.*' # A pattern, since an older release has no such unit.
    fi
}

# True if each service says that it is ready, and is still the same process a while later.
start_hub() {
    local expected=("${SERVICES[@]}") before
    booted || return 0
    [ ! -e "$NODE_FILE" ] || expected=(nudgehub-sensors.service nudgehub-output.service)
    systemctl start --no-block nudgehub.target
    if timeout 600 systemctl start "${expected[@]}"; then
        before=$(systemctl show -p MainPID,ActiveState "${expected[@]}")
        sleep "$STEADY_S"
        if [ "$(grep -c =active <<<"$before")" = ${#expected[@]} ] &&
            [ "$before" = "$(systemctl show -p MainPID,ActiveState "${expected[@]}")" ]; then
            return 0
        fi
    fi
    journalctl --no-pager -n 30 -u 'nudgehub-*' >&2
    return 1
}

set_up_home() { # NEW OLD
    "$1/bin/python" -m hub.upkeep.card "$BOOT"
    [ -z "$settings" ] || "$1/bin/python" -m hub.upkeep.card "$settings"
    # This keeps a home.toml that is there, and adds starter rules only where there are no rules.
    if [ ! -e "$NODE_FILE" ] && { [ -z "$2" ] || [ ! -e "$HOME_FOLDER/home.toml" ]; }; then
        as_hub "$1/bin/nudgehub" --home "$HOME_FOLDER" init --json >/dev/null || true
    fi
}

upgrade() { # NEW OLD
    local saved=$OPT/state-before-upgrade oldest
    oldest=$(release_at previous)
    stop_hub
    # The new release may rewrite the state in a form that the old one cannot read.
    rm -rf "$saved"
    if ! cp -a "$STATE" "$saved"; then
        rm -rf "$saved"
        start_hub || true
        fail "There is no room for a copy of $STATE, so nothing was changed. Free some space."
    fi
    # From here on, a dropped SSH connection must not leave the hub stopped.
    trap '' HUP INT PIPE
    point previous "$2" # First, so that --rollback works even after a power cut.
    if switch_to "$1" && start_hub; then
        rm -rf "$saved"
        return
    fi
    stop_hub
    find "$STATE" -mindepth 1 -delete
    cp -a "$saved/." "$STATE"
    switch_to "$2"
    if [ -n "$oldest" ]; then point previous "$oldest"; else rm "$OPT/previous"; fi
    [ "$1" = "$oldest" ] || rm -rf "$1"
    rm -rf "$saved"
    start_hub || fail "Neither release stays up. Run \`nudgehub doctor\`."
    fail "The new release did not stay up, so the old one is running again, with its state."
}

# It is added once, so that an upgrade does not bring back what was left out or removed.
add_reader() {
    local settled=$OPT/reader-settled from=()
    if [ "$reader" = no ] || [ -d "$OPT/extras/reader" ]; then touch "$settled"; fi
    if [ -e "$settled" ] || [ -e "$NODE_FILE" ] ||
        grep -qsiE '^\s*language\s*=\W*ja' "$HOME_FOLDER/home.toml"; then
        return 0
    fi
    if [ -d "$source/wheels" ]; then # A payload is installed with no internet.
        [ -d "$source/reader" ] || return 0
        from=(--from "$source/reader")
    fi
    say "Adding the extra that understands requests in people's own words. The hub need not wait."
    timeout --foreground 2h nudgehub --home "$HOME_FOLDER" extra add reader "${from[@]}" >/dev/null &&
        touch "$settled"
}

install_hub() {
    local old new
    [ -d "$source/wheels" ] || [ -f "$source/pyproject.toml" ] || [[ -f $source && $source == *.whl ]] ||
        fail "Name the checkout or wheel to install: there is none at $source."
    [ -z "$settings" ] || [ -f "$settings" ] || fail "$settings: there is no such file."
    make_accounts
    dpkg --configure --pending || true # What a power cut interrupted.
    install_packages || fail "The system packages could not be installed. Mend that, and run this again."
    python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
        fail "nudgehub needs Python 3.11 or newer. Use Bookworm or Trixie."

    old=$(release_at current)
    new=$OPT/releases/$(release_name || true)
    if [ ! -e "$new/checked" ]; then
        say "Building $new"
        rm -rf "$new"
        if ! { build_release "$new" && check_release "$new" "$old"; }; then
            rm -rf "$new"
            fail "The new release failed to build or to check itself${old:+, so the old one stays}."
        fi
        sync
        touch "$new/checked"
    fi

    set_up_home "$new" "$old"
    "$new/bin/python" -m hub.upkeep.firmware "$BOOT"
    say "Starting"
    if [ -n "$old" ] && [ "$old" != "$new" ]; then
        upgrade "$new" "$old"
    else
        [ -z "$settings" ] || stop_hub
        switch_to "$new"
        start_hub || fail "nudgehub is installed but does not stay up. Run \`nudgehub doctor\`."
    fi
    for release in "$OPT"/releases/*; do
        [ "$release" = "$new" ] || [ "$release" = "$(release_at previous)" ] || rm -rf "$release"
    done
    # Extras are outside the releases, and stay. This renews one that no longer fits.
    if [ -d "$OPT/extras" ] && ! nudgehub --home "$HOME_FOLDER" extra update; then
        say "An extra could not be renewed. Run: sudo nudgehub extra update [--from FOLDER]"
    fi
    add_reader || say "The hub works without that extra. To try again: sudo nudgehub extra add reader"
    ! has_own_broker || say "Mosquitto keeps your own settings. If it asks for a password, put one under [mqtt]."
    say "$(nudgehub --version) is installed on $(hostname).local."
    [ -n "$old" ] || say "Log in anew, for your new groups, and run: nudgehub setup"
}

roll_back() {
    local previous
    previous=$(release_at previous)
    [ -n "$previous" ] || fail "There is no earlier release in $OPT to go back to."
    upgrade "$previous" "$(release_at current)"
    say "Back on $(nudgehub --version)."
}

uninstall() {
    local current
    current=$(release_at current)
    if [ -n "$current" ]; then
        stop_hub
        ! booted || systemctl stop nudgehub-lan.service
        systemctl --quiet --no-reload disable nudgehub.target nudgehub-{card,lan}.service
        remove_system_files "$current"
        if booted; then
            systemctl daemon-reload
            systemctl try-restart mosquitto
        fi
    fi
    rm -rf "$OPT" /usr/local/bin/nudgehub
    say "nudgehub is removed. Your rules and settings stay in $HOME_FOLDER, and its state in $STATE."
}

main() {
    action=install source=$(dirname "$HERE") reader=yes settings=
    while [ $# != 0 ]; do
        case $1 in
        --rollback) action=rollback ;;
        --uninstall) action=uninstall ;;
        --no-reader) reader=no ;;
        --settings)
            [ $# -gt 1 ] || fail "--settings needs a file."
            settings=$(realpath -m "$2")
            shift
            ;;
        -h | --help) usage && return ;;
        -*) fail "There is no option $1."$'\n'"$(usage)" ;;
        *) source=$(realpath -m "$1") ;;
        esac
        shift
    done
    [ "$(id -u)" = 0 ] || fail "This changes the system, so it needs root. Run it with sudo."
    { command -v dpkg && command -v systemctl; } >/dev/null ||
        fail "This needs Raspberry Pi OS or Debian with systemd. Elsewhere, use \`nudgehub run\`."
    cd / # A folder named hub where we were started would be imported in place of the release's.
    exec 9>/run/nudgehub-install.lock
    flock -n 9 || fail "Another installer is running. Wait for it to end."
    case $action in
    install) install_hub ;;
    rollback) roll_back ;;
    uninstall) uninstall ;;
    esac
}

main "$@"
