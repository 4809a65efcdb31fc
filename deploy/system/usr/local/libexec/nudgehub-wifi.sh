#!/bin/sh
# Joins the Wi-Fi again when NetworkManager has given up. Run by nudgehub-wifi.timer.
#
# NetworkManager takes one broken handshake for a wrong password, and then waits for a person to
# type it. A router that starts together with the Pi, as after a power cut, can cause that.
set -u
export LC_ALL=C

idle=$(nmcli -g TYPE,STATE,DEVICE device | sed -n 's/^wifi:disconnected://p')
for device in $idle; do
    # It is "no" after `nmcli device disconnect`: someone wants it off.
    [ "$(nmcli -g GENERAL.AUTOCONNECT device show "$device")" = yes ] || continue
    # These are the saved networks that are in range, so an absent router adds nothing to the log.
    nmcli -g CONNECTIONS.AVAILABLE-CONNECTION-PATHS device show "$device" |
        grep -oE '/org/freedesktop/NetworkManager/Settings/[0-9]+' |
        while read -r network; do
            [ "$(nmcli -g connection.autoconnect connection show path "$network")" = yes ] || continue
            nmcli --wait 60 connection up path "$network" ifname "$device" && break
        done
done
exit 0
