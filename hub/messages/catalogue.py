"""Loads the catalogues of hub/language, which hold the sentence for each phrase's key."""

import tomllib
from functools import cache, lru_cache
from pathlib import Path
from string import Formatter
from typing import Any

from hub.messages.phrase import Phrase

FOLDER = Path(__file__).parents[1] / "language"
COMPLETE_LANGUAGES = ("en", "ja")  # Any other falls back on English for what it lacks.


@cache
def catalogue(language: str) -> dict[str, Any]:
    """All the tables of a language's catalogue. en.toml explains their entries."""
    own = tomllib.loads((FOLDER / f"{language}.toml").read_text(encoding="utf-8"))
    return own if language in COMPLETE_LANGUAGES else _merged(catalogue("en"), own)


def entry_at(tables: dict[str, Any], key: str) -> Any:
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
