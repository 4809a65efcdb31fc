"""Loads the catalogues of hub/language, which hold the sentence for each phrase's key."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from pathlib import Path
from string import Formatter
from typing import Any

from hub.messages.phrase import Phrase

FOLDER = Path(__file__).parents[1] / "language"
COMPLETE_LANGUAGES = ("en", "ja")  # Any other falls back on English for what it lacks.
# A heading such as [page] or [page.refusals], and its lines up to the next heading.
_SECTION = re.compile(r"^\[(?P<table>\w+).*(?:\n(?!\[\w).*)*\n?", re.MULTILINE)


class Catalogue(Mapping[str, Any]):
    """A language's tables, such as [notice]. Each is parsed when it is first wanted.

    A command or a service uses only a few of them, and all together are slow to parse.
    """

    def __init__(self, text: str, english: Mapping[str, Any]) -> None:
        """`english` stands in for whatever `text` lacks."""
        self._english = english
        self._sources: dict[str, str] = {}
        self._tables: dict[str, Any] = {}
        for section in _SECTION.finditer(text):
            self._sources[section["table"]] = self._sources.get(section["table"], "") + section[0]

    def __getitem__(self, name: str) -> Any:
        if name not in self._sources:
            return self._english[name]
        if name not in self._tables:
            own = tomllib.loads(self._sources[name])[name]
            self._tables[name] = _merged(self._english.get(name, {}), own)
        return self._tables[name]

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys([*self._english, *self._sources]))

    def __len__(self) -> int:
        return len({*self._english, *self._sources})


@cache
def catalogue(language: str) -> Catalogue:
    """All the tables of a language's catalogue. en.toml explains their entries."""
    text = (FOLDER / f"{language}.toml").read_text(encoding="utf-8")
    return Catalogue(text, english={} if language in COMPLETE_LANGUAGES else catalogue("en"))


def entry_at(tables: Mapping[str, Any], key: str) -> Any:
    """Look up a dotted key, such as "notice.missed". Raises KeyError or TypeError if absent."""
    entry: Any = tables
    for name in key.split("."):
        entry = entry[name]
    return entry


def is_in_catalogue(phrase: Phrase) -> bool:
    """Whether this release can word a phrase: its key is known, and each blank has a value."""
    blanks = _blanks_for(phrase.key)
    if blanks is None or not blanks <= phrase.values.keys():
        return False
    for value in phrase.values.values():
        items = value if isinstance(value, list | tuple) else [value]
        if not all(is_in_catalogue(item) for item in items if isinstance(item, Phrase)):
            return False
    return True


def _merged(english: dict[str, Any], translated: dict[str, Any]) -> dict[str, Any]:
    """A translated table, with English entries for whatever it lacks at any depth."""
    merged = english | translated
    for name, entry in translated.items():
        if isinstance(entry, dict) and isinstance(english.get(name), dict):
            merged[name] = _merged(english[name], entry)
    return merged


@lru_cache(maxsize=1024)  # Bounded, because anyone on the bus may send keys.
def _blanks_for(key: str) -> set[str] | None:
    """The names of the blanks in a key's English entry, or None if there is no such key."""
    try:
        return _blanks_in(entry_at(catalogue("en"), key))
    except (LookupError, TypeError):
        return None


def _blanks_in(entry: Any) -> set[str]:
    """The names of the {blanks} in a sentence, or in any sentence of a table of choices."""
    if isinstance(entry, dict):
        return {name for choice in entry.values() for name in _blanks_in(choice)}
    return {name for _, name, _, _ in Formatter().parse(entry) if name}
