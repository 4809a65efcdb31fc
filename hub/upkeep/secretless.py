"""The files for a backup that may pass through other people's servers, such as Telegram's."""

import sqlite3
from contextlib import closing
from pathlib import Path

from hub.home.folder import Folder
from hub.home.problems import Mistake
from hub.home.secret_keys import without_secrets
from hub.store import history
from hub.store.history_secrets import remove_secrets
from hub.upkeep.backup import consistent_copy

# Named one by one, so that a new file in the state folder stays out until it is listed here.
_SAFE_STATE = ("state/blackboard.", "state/history.")
_HISTORY = f"state/{history.FILE}"


def secretless(files: dict[str, Path], folder: Folder, scratch: Path) -> dict[str, Path]:
    """A backup's files, less those that let anyone in. Cleaned copies are made in `scratch`."""
    kept = {name: path for name, path in files.items() if _is_safe(name, path)}
    kept["home/home.toml"] = scratch / "home.toml"
    kept["home/home.toml"].write_text(without_secrets(folder.settings_text()), encoding="utf-8")
    if original := kept.get(_HISTORY):
        kept[_HISTORY] = consistent_copy(original, scratch)
        try:
            if kept[_HISTORY] == original:
                raise sqlite3.DatabaseError("it could not be copied")
            with closing(sqlite3.connect(kept[_HISTORY])) as copy:
                remove_secrets(copy)  # Here, damage that prevents it is an error.
        except sqlite3.DatabaseError as error:
            raise Mistake(f"{original}: {error}. Make a backup without --no-secrets.") from None
    return kept


def _is_safe(name: str, path: Path) -> bool:
    if name.startswith("state/"):
        return name.startswith(_SAFE_STATE)
    return not (name.endswith((".crt", ".pem")) and b"PRIVATE KEY" in path.read_bytes())
