"""What Linux knows of the far end of a connection, which no header can disguise."""

import ipaddress
import os
import socket
import sys
from pathlib import Path

PROC_NET = Path("/proc/net")
TAILSCALED = Path("/run/tailscale")
FIRST_PERSON_UID = 1000  # Accounts below this are those of services, such as www-data.
NOBODY_UID = 65534


def is_from_the_internet(address: str) -> bool:
    """Whether a visitor came through a port that the router forwards.

    Some campuses give public addresses to their own machines, so a neighbour is not.
    """
    visitor = ipaddress.IPv4Address(address)
    if not visitor.is_global:
        return False
    number = int.from_bytes(visitor.packed, sys.byteorder)
    for _, network, gateway, _, _, _, _, mask, *_ in _table("route"):
        is_on_our_link = not int(gateway, 16) and int(mask, 16)
        if is_on_our_link and number & int(mask, 16) == int(network, 16):
            return False
    return True


def may_be_a_forwarder(port: int, our_port: int) -> bool:
    """Whether the program on this machine that calls from `port` may be passing on a stranger.

    A web server or `tailscale serve --tcp` can do so with no header that shows it. They run under
    a service's account, and Tailscale as root. A browser or an SSH tunnel is a person's.
    """
    loopback = f"{int.from_bytes(socket.inet_aton('127.0.0.1'), sys.byteorder):08X}"
    for name in ("tcp", "tcp6"):
        for _, caller, called, _, _, _, _, uid, _, inode, *_ in _table(name):
            if caller.endswith(f"{loopback}:{port:04X}") and called.endswith(f":{our_port:04X}"):
                has_hung_up = inode == "0"  # Its owner is no longer known.
                return has_hung_up or _is_a_forwarders_account(int(uid))
    return False  # This is not Linux.


def _is_a_forwarders_account(uid: int) -> bool:
    if uid == 0:
        return TAILSCALED.exists()
    return uid != os.geteuid() and (uid < FIRST_PERSON_UID or uid == NOBODY_UID)


def _table(name: str) -> list[list[str]]:
    """The rows of one of the kernel's tables, without its heading."""
    try:
        return [line.split() for line in (PROC_NET / name).read_text().splitlines()[1:]]
    except OSError:
        return []
