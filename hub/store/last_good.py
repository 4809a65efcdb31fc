"""The last home.toml and rule files that loaded, kept so that a broken edit stops nothing."""

from typing import Any

from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.problems import Mistake, Problem
from hub.home.settings import read_home
from hub.home.versioned_file import VersionedFile

FORMAT = 1
FILE = "last_good.json"
Texts = dict[str, Any]  # {"home": text, "rules": {name: [file name, text, Python source or None]}}


def read(folder: Folder) -> Texts:
    """The last good texts. If none are saved, "home" is None and "rules" is empty."""
    return _file(folder).read(_texts_from) or {"home": None, "rules": {}}


def write(folder: Folder, texts: Texts) -> None:
    """Save these texts as the last good ones."""
    _file(folder).write(texts)


def home_in_force(folder: Folder, kept: str | None = None) -> tuple[Home, str, list[Problem]]:
    """Load home.toml, or its last good version while the file is broken or empty.

    Returns the home, the text that it was read from, and the problems of the file as it is now.
    `kept` is the last good text, if the caller has it. With no last good version, a broken file
    raises Mistake.
    """
    try:
        text = folder.settings_text()
        home, problems = read_home(text)
    except Mistake as unreadable:
        kept = kept or read(folder)["home"]
        if kept is None:
            raise
        return _last_good_home(kept, [Problem("home.toml", None, str(unreadable))])

    is_sound = all(problem.warning for problem in problems)
    if is_sound and text.strip():
        return home, text, problems
    kept = kept or read(folder)["home"]
    if not is_sound:
        if kept is None:
            raise Mistake.of(problems)
        return _last_good_home(kept, problems)
    if kept is None:  # An empty file is a valid home, as long as it has never held settings.
        return home, text, problems
    emptied = Problem("home.toml", None, "it is empty. Put its settings back.")
    return _last_good_home(kept, [emptied])


def load_home(folder: Folder) -> Home:
    """The home's settings: from home.toml, or from its last good version while it is broken."""
    home, _, _ = home_in_force(folder)
    return home


def _last_good_home(kept: str, problems: list[Problem]) -> tuple[Home, str, list[Problem]]:
    """The result of `home_in_force` when the text `kept` stands in for a file with `problems`."""
    home, _ = read_home(kept)
    return home, kept, problems


def _file(folder: Folder) -> VersionedFile:
    return VersionedFile(
        folder.state / FILE,
        version=FORMAT,
        mode=0o660,  # home.toml may hold passwords.
        is_cache=True,  # The user's own files are the originals.
    )


def _texts_from(stored: dict[str, Any]) -> Texts:
    return {"home": stored["home"], "rules": dict(stored["rules"])}
