"""Sockets in the state folder, for commands that must be quicker than connecting to the broker."""

import contextlib
import os
import socket
from pathlib import Path

MAX_PATH_BYTES = 100
STATUS = "status.sock"


def listen_at(path: Path) -> socket.socket:
    """Listen on a Unix socket to which only its owner and group may connect. Raises OSError.

    A path too long for a socket's address is bound through /proc.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    listener = socket.socket(socket.AF_UNIX)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        short = len(os.fsencode(path)) <= MAX_PATH_BYTES
        listener.bind(str(path) if short else f"/proc/self/fd/{folder}/{path.name}")
        path.chmod(0o660)
        listener.listen(64)
    except OSError:
        listener.close()
        raise
    finally:
        os.close(folder)
    return listener


def stop_listening(listener: socket.socket, path: Path) -> None:
    """Close a listening Unix socket, and remove its file."""
    with contextlib.suppress(OSError):
        path.unlink()
    with contextlib.suppress(OSError):
        listener.shutdown(socket.SHUT_RDWR)  # This ends a waiting accept.
    listener.close()
