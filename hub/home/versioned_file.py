"""A small JSON state file that carries the version of its format."""

import json
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any, TypeVar

from hub.home.folder import write_whole
from hub.home.problems import Mistake

T = TypeVar("T")
# What `json.loads` and a `parse` function raise on data of the wrong shape.
_SHAPE_ERRORS = (
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    OverflowError,
    RecursionError,
    Mistake,
)


class NewerFile(Mistake):
    """A newer release wrote the file, in a format that this release does not know."""


class DamagedFile(Mistake):
    """The file is not JSON, or lacks what its format promises."""


@dataclass(frozen=True)
class VersionedFile:
    """One JSON object on disk, with a version check, a test for damage, and atomic writing.

        file = VersionedFile(folder.state / "names.json", version=1)
        file.write({"names": ["Anna"]})
        names = file.read(lambda stored: list(stored["names"])) or []

    `version` is the format that is written. Formats from 1 up to it are read.
    `version_key` is the JSON key that holds the format's number.
    `mode` gives the file's permissions. Without it they stay as they are.
    `remedy` ends the message about a damaged file.
    `is_cache` marks a file whose loss costs nothing. A cache that is newer, damaged or unreadable
    counts as missing, and may be overwritten.
    """

    path: Path
    _: KW_ONLY
    version: int
    version_key: str = "format"
    mode: int | None = None
    remedy: str = "Delete it."
    is_cache: bool = False

    def read(self, parse: Callable[[dict[str, Any]], T]) -> T | None:
        """Return what `parse` makes of the stored object, or None if there is no file.

        `parse` need not check the object's shape: a KeyError, a TypeError or the like from it
        counts as damage. Raises NewerFile, DamagedFile or OSError, unless the file is a cache.
        """
        try:
            return self._parse(self.path.read_bytes(), parse)
        except FileNotFoundError:
            return None
        except (NewerFile, DamagedFile, OSError):
            if self.is_cache:
                return None
            raise

    def write(self, content: Mapping[str, Any]) -> None:
        """Replace the file so that a crash leaves all of the old content or all of the new.

        A damaged file is replaced too. Raises OSError if the disk refuses, and NewerFile rather
        than overwrite the file of a newer release, unless the file is a cache.
        """
        if not self.is_cache:
            self._refuse_newer_file()
        write_whole(self.path, json.dumps({self.version_key: self.version, **content}), self.mode)

    def _refuse_newer_file(self) -> None:
        try:
            self.read(dict)
        except DamagedFile:
            return

    def _parse(self, data: bytes, parse: Callable[[dict[str, Any]], T]) -> T:
        try:
            stored = json.loads(data)
            version = stored[self.version_key]
            if type(version) is not int or version < 1:
                raise ValueError("the version is not a number from 1 up")
            if version <= self.version:
                return parse(stored)
        except _SHAPE_ERRORS:
            raise DamagedFile(f"{self.path}: it is damaged. {self.remedy}") from None
        raise NewerFile(f"{self.path}: a newer nudgehub wrote it. Upgrade this one.")
