"""Writes, moves and reads rule files. A person's comments and order of keys survive an edit.

A change that a person asks for goes through `hub/authoring/rule_changes.py`, which calls these.
"""

import hashlib
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from hub.home.document import Document, read_text
from hub.home.folder import Folder, sync_folder, write_whole
from hub.home.problems import Mistake
from hub.home.rule_files import (
    MAX_RULE_BYTES,
    MAX_RULES,
    REMOVED,
    find_rule,
    removed_files,
    rule_name,
)

RuleKeys = Mapping[str, object]  # As in a rule's file. None stands for a key that is not there.


@dataclass(frozen=True)
class RuleFile:
    """A rule's file as it was read. `version` differs once the file has been changed."""

    path: Path
    text: str
    version: str


def read(folder: Folder, name: str, language: str) -> RuleFile:
    """Read the file of the rule with this name. Raises Mistake."""
    path = find_rule(folder, name)
    # The version first: if the file changes in between, a save is refused and nothing is lost.
    version = version_of(path)
    return RuleFile(path, read_text(path, MAX_RULE_BYTES, language), version)


def version_of(path: Path) -> str:
    """A digest of a file's content; empty if there is no such file."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.sha256(file.read(MAX_RULE_BYTES + 1)).hexdigest()[:16]
    return ""


def edited(text: str, keys: RuleKeys, file: str = "rule.toml") -> str:
    """A rule's text with these keys set. From no text at all, it is a new rule's."""
    import tomlkit

    document = Document(file, text)
    if file.lower().endswith(".json"):
        merged = {**document.data, **keys}
        kept = {name: value for name, value in merged.items() if value is not None}
        return json.dumps(kept, indent=2, ensure_ascii=False, default=str) + "\n"
    rule = tomlkit.parse(document.text)
    spelt = {name.lower(): name for name in rule}
    for name, value in keys.items():
        if value is None:
            rule.pop(spelt.get(name, name), None)
        else:
            rule[spelt.get(name, name)] = _on_one_line(value)
    return tomlkit.dumps(rule)


def _on_one_line(value: object) -> object:
    """Make tables and lists inline.

    Else tomlkit gives a table a heading, at the end of the file.
    """
    import tomlkit

    if isinstance(value, Mapping):
        table = tomlkit.inline_table()
        table.update(value)
        return table
    if isinstance(value, list | tuple):
        items = tomlkit.array()
        items.extend(map(_on_one_line, value))
        return items
    return value


def add(folder: Folder, stem: str, text: str, source: str | None = None) -> str:
    """Save a new rule, with its Python `source` if it has one, and return its name.

    The name is `stem`, or `stem_2` and so on if that is taken, even by another process at the same
    moment. A removed rule's name counts as taken, so that the rule can still be put back.
    """
    folder.rules.mkdir(parents=True, exist_ok=True)
    taken = {rule_name(file).lower() for file in os.listdir(folder.rules)}
    if len(taken) >= MAX_RULES:
        raise Mistake(f"There are {MAX_RULES:,} rules already. Remove some first.")
    taken.update(name.lower() for name in removed_files(folder))
    for name in (stem if n == 1 else f"{stem}_{n}" for n in count(1)):
        if name.lower() in taken or (source and not create(folder, f"{name}.py", source + "\n")):
            continue
        whole = edited(text, {"trigger": f"{name}.py"}) if source else text
        if create(folder, f"{name}.toml", whole):
            return name
    raise AssertionError("count() has no end")


def change(folder: Folder, name: str, keys: RuleKeys, language: str) -> None:
    """Set some keys in a rule's file, with no check of who asks or of other changes."""
    file = read(folder, name, language)
    write_whole(file.path, edited(file.text, keys, file.path.name))


def remove(folder: Folder, name: str, into: str = REMOVED) -> Path:
    """Take a rule out of force. Returns where its file is kept, in case that was a slip."""
    path = find_rule(folder, name)
    kept = folder.rules / into / path.name
    kept.parent.mkdir(exist_ok=True)
    path.replace(kept)
    sync_folder(folder.rules)
    return kept


def put_back(folder: Folder, removed: Path) -> None:
    """Move a removed rule's file back into force. The caller checks that its name is free."""
    # In one step: while the file is in both places, the core takes it for a new rule.
    removed.rename(folder.rules / removed.name)
    sync_folder(folder.rules)


def create(folder: Folder, file: str, text: str) -> bool:
    """Make a file in rules/, whole or not at all. False if it exists."""
    path = folder.rules / file
    scratch = folder.rules / f".{os.urandom(8).hex()}.tmp"
    try:
        write_whole(scratch, text)
        try:
            os.link(scratch, path)
        except FileExistsError:
            return False
        except OSError:  # A file system with no links, such as FAT.
            if os.path.lexists(path):
                return False
            os.rename(scratch, path)
    finally:
        scratch.unlink(missing_ok=True)
    sync_folder(path.parent)
    return True
