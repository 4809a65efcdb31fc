"""How the nightly backups have gone."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from hub.home.versioned_file import VersionedFile

FORMAT = 1
FILE = "nightly-backup.json"


@dataclass(slots=True)
class BackupRecord:
    """The times are on the wall clock."""

    tried: float = 0
    made: float | None = None
    file: str = ""  # The latest backup.
    is_on_card: bool = False  # It is on the same disk as the state.
    expects_stick: bool = False  # A stick has been used, so its absence is a failure.
    failures: int = 0  # In a row.
    failing_since: float | None = None
    cause: str = ""
    told: bool = False  # Someone has been told of these failures.

    @classmethod
    def read(cls, state: Path) -> "BackupRecord":
        return _file(state).read(lambda stored: cls(**stored["record"])) or cls()

    def write(self, state: Path) -> None:
        with suppress(OSError):  # The evaluator reports a failing disk.
            _file(state).write({"record": asdict(self)})


def _file(state: Path) -> VersionedFile:
    return VersionedFile(state / FILE, version=FORMAT, is_cache=True)
