"""Writing to an SD card, which wears with each write and may lose power at any instant."""

import errno
import fcntl
import mmap
import os
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path

from hub.home.folder import sync_folder, write_whole

SECTOR_BYTES = 512
RESERVE_BYTES = 256 * 1024
MAX_SET_ASIDE = 9
_FALLOC_FL_KEEP_SIZE = 1


def padded(text: bytes, beside: int = 0) -> bytes:
    """Pad `text` with spaces, so that it and `beside` more bytes fill whole sectors."""
    return text + b" " * (-(len(text) + beside) % SECTOR_BYTES)


class Disk:
    """File operations in one folder. The fault simulator replaces this class with its own."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def read(self, name: str) -> bytes | None:
        """A file's bytes, or None if there is no such file."""
        try:
            return (self._folder / name).read_bytes()
        except FileNotFoundError:
            return None

    def replace(self, name: str, data: bytes) -> None:
        """Replace a file so that a crash leaves all of the old one or all of the new."""
        write_whole(self._folder / name, data)

    def append(self, name: str, data: bytes) -> None:
        """Add to the end of a file that exists, and wait until the data is on the disk."""
        # Not created here: a journal that has gone missing needs a new snapshot under it.
        with open(os.open(self._folder / name, os.O_WRONLY | os.O_APPEND), "ab") as file:
            _reserve_blocks(file.fileno(), file.tell() + len(data))
            _write_direct(file.fileno(), data)
            os.fsync(file.fileno())

    def jot(self, name: str, data: bytes) -> None:
        """Overwrite a file in place and with no sync, to spare the card.

        A power cut may leave the old content.
        """
        with open(os.open(self._folder / name, os.O_WRONLY | os.O_CREAT, 0o666), "wb") as file:
            _write_direct(file.fileno(), data)

    def set_aside(self, name: str) -> Path:
        """Rename a damaged file to damaged-TIME-NAME and return that path. The newest few stay."""
        stamp = time.strftime("%Y%m%d-%H%M%S")
        kept = (self._folder / name).replace(self._folder / f"damaged-{stamp}-{name}")
        sync_folder(self._folder)
        for old in sorted(self._folder.glob("damaged-*"))[:-MAX_SET_ASIDE]:
            old.unlink()
        return kept


def _reserve_blocks(handle: int, size: int) -> None:
    """Allocate disk blocks for a file to grow past `size`, without making the file longer.

    Taking blocks one at a time rewrites the file system's own tables with each of them.
    """
    reserved = (size // RESERVE_BYTES + 1) * RESERVE_BYTES
    if fallocate := _fallocate():
        fallocate(handle, _FALLOC_FL_KEEP_SIZE, 0, reserved)  # If it fails, the write decides.


@cache
def _fallocate() -> Callable[[int, int, int, int], int] | None:
    """The C library's fallocate, which only Linux has. os.posix_fallocate lengthens the file."""
    import ctypes

    if found := getattr(ctypes.CDLL(None), "fallocate64", None):
        found.argtypes = (ctypes.c_int, ctypes.c_int, ctypes.c_int64, ctypes.c_int64)
    return found


def _write_direct(handle: int, data: bytes) -> None:
    """Write all of `data`, past the page cache if possible: the cache writes 4 KiB for any line."""
    flags = fcntl.fcntl(handle, fcntl.F_GETFL)
    written = 0
    with mmap.mmap(-1, len(data)) as aligned:  # O_DIRECT needs memory that starts on a page.
        aligned.write(data)
        try:
            fcntl.fcntl(handle, fcntl.F_SETFL, flags | getattr(os, "O_DIRECT", 0))
            written = os.write(handle, aligned)
        except OSError as error:
            if error.errno != errno.EINVAL:  # That is a disk with larger sectors, or tmpfs.
                raise
    fcntl.fcntl(handle, fcntl.F_SETFL, flags)
    while written < len(data):
        written += os.write(handle, data[written:])
