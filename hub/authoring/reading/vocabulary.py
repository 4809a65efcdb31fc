"""The word lists and patterns in hub/authoring/vocabulary. english.toml explains the notation."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parents[1] / "vocabulary"


@cache
def table(file: str) -> dict[str, Any]:
    return tomllib.loads((FOLDER / f"{file}.toml").read_text(encoding="utf-8"))


@cache
def word_set(name: str) -> frozenset[str]:
    return frozenset(table("lexicon")["sets"][name].split())


def _expanded(source: str, file: str) -> str:
    def named(found: re.Match[str]) -> str:
        if found[1] not in table(file):
            return f"(?:{'|'.join(sorted(word_set(found[1]), reverse=True))})"
        lines = table(file)[found[1]].replace("\n  ", "").strip().splitlines()
        return f"(?:{_expanded('|'.join(lines), file)})"

    return re.sub(r"(?<!\?P)<(\w+)>", named, re.sub(r"(?<!\\)\((?!\?)", "(?:", source))


@cache
def english(source: str) -> re.Pattern[str]:
    """A pattern that matches whole words only."""
    return re.compile(rf"(?<!\S)(?:{_expanded(source, 'english')})(?!\S)")


@cache
def japanese(source: str) -> re.Pattern[str]:
    return re.compile(_expanded(source, "japanese"))


def has(source: str, text: str) -> bool:
    return english(source).search(text) is not None


def is_all(source: str, text: str) -> bool:
    return english(source).fullmatch(text) is not None


def is_japanese(text: str) -> bool:
    return re.search("[ぁ-ヿ一-鿿]", text) is not None


def has_japanese(source: str, text: str) -> bool:
    return japanese(source).search(text) is not None
