"""The last home.toml and rule files that loaded, kept so that a broken edit stops nothing."""

import json
from typing import Any

from hub.home.folder import Folder, write_whole
from hub.home.model import Home
from hub.home.problems import Mistake, Problem
from hub.home.settings import read_home

FORMAT = 1
Texts = dict[str, Any]  # {"home": text, "rules": {name: [file name, text, Python source or None]}}


def read(folder: Folder) -> Texts:
    """Nothing is lost if this copy is: the user's own files are the originals."""
    try:
        kept = json.loads((folder.state / "last_good.json").read_bytes())
        if kept["format"] == FORMAT:
            return {"home": kept["home"], "rules": dict(kept["rules"])}
    except (OSError, ValueError, LookupError, TypeError):
        pass
    return {"home": None, "rules": {}}


def write(folder: Folder, texts: Texts) -> None:
    # home.toml may hold passwords.
    write_whole(folder.state / "last_good.json", json.dumps({"format": FORMAT} | texts), 0o660)


def home_in_force(folder: Folder, kept: str | None = None) -> tuple[Home, str, list[Problem]]:
    """home.toml, or its last good version while it is broken: the home, its text, the problems."""
    try:
        text = folder.settings_text()
        home, problems = read_home(text)
        refusal = Mistake.of(problems)
    except Mistake as mistake:
        text, refusal, problems = "", mistake, [Problem("home.toml", None, str(mistake))]
    sound = all(problem.warning for problem in problems)
    if sound and text.strip():
        return home, text, problems
    kept = kept or read(folder)["home"]
    if kept is None:
        if sound:
            return home, text, problems
        raise refusal
    emptied = Problem("home.toml", None, "it is empty. Put its settings back.")
    return read_home(kept)[0], kept, [emptied] if sound else problems


def load_home(folder: Folder) -> Home:
    return home_in_force(folder)[0]
