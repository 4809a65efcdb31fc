"""Which files in rules/ are rules."""

import os
import re
from pathlib import Path

from hub.home.folder import Folder
from hub.home.problems import Mistake, nearest, quoted

MAX_RULE_BYTES = 64 * 1024
MAX_RULES = 20_000
REMOVED = "removed"  # The folder in rules/ that keeps what was removed.
UNUSED = "unused"  # The folder in rules/ for starter rules that this home could never use.
# A rule's name is part of an MQTT topic, where + and # mean something else.
RULE_NAME = re.compile(r"\w[\w .-]{0,79}")
# How the names begin of the rules that home.toml declares. Those have no file.
ALARM_PREFIX = "alarm."
DECLARED_PREFIXES = (ALARM_PREFIX, "watch.")


def is_rule_part(file_name: str) -> bool:
    """Whether a file in rules/ is a rule or its Python trigger, and no editor's swap or backup."""
    return file_name[0] not in ".#~" and file_name.lower().endswith((".toml", ".json", ".py"))


def rule_file_names(folder: Folder) -> list[str]:
    """The names of the .toml and .json files in rules/, sorted."""
    try:
        names = os.listdir(folder.rules)
    except FileNotFoundError:
        return []
    return sorted(n for n in names if is_rule_part(n) and not n.lower().endswith(".py"))


def removed_files(folder: Folder, place: str = REMOVED) -> dict[str, Path]:
    """The files in rules/removed/, or another `place`, by their rules' names, the latest first."""
    try:
        paths = [path for path in (folder.rules / place).iterdir() if is_rule_part(path.name)]
        paths.sort(key=lambda path: -path.lstat().st_ctime_ns)
    except OSError:
        return {}
    return {rule_name(path.name): path for path in paths}


def rule_name(file_name: str) -> str:
    """A rule's name, which is its file's name without the extension."""
    return file_name.rpartition(".")[0]


def find_rule(folder: Folder, given: str) -> Path:
    """The file of a rule, named as in `list` or by its file."""
    files = {rule_name(name): name for name in reversed(rule_file_names(folder))}
    for wanted in (given, rule_name(Path(given).name)):
        for name in (wanted, *(name for name in files if name.lower() == wanted.lower())):
            if name in files:
                return folder.rules / files[name]
    if (finished := folder.rules / "finished" / f"{Path(given).stem}.toml").is_file():
        raise Mistake(
            f"{quoted(given)} has finished. To use it again, move {finished} up a folder."
        )
    if given.startswith(DECLARED_PREFIXES):
        raise Mistake(
            f"{quoted(given)} has no file: a rule with such a name comes from home.toml. "
            "Change it there, or use `nudgehub pause`."
        )
    raise Mistake(f"There is no rule {quoted(given)}. {nearest(given, files)}")
