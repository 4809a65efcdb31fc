"""The word lists and replies in vocabulary/."""

import tomllib
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any

from hub.triggers.syntax import MONTHS, WEEKDAYS

VOCABULARY = Path(__file__).with_name("vocabulary")


@cache
def table(name: str) -> dict[str, Any]:
    return tomllib.loads((VOCABULARY / f"{name}.toml").read_text(encoding="utf-8"))


@cache
def word_set(name: str) -> frozenset[str]:
    return frozenset(table("words")["sets"][name].split())


def phrase(language: str, key: str, **values: object) -> str:
    """A reply in the person's language, or in English if it has no translation."""
    replies = table("replies")
    return str(replies[language].get(key, replies["en"][key])).format(**values)


def listed(items: list[str], joint: str = "and") -> str:
    return f"{', '.join(items[:-1])} {joint} {items[-1]}" if items[1:] else "".join(items)


def day_text(day: date, language: str) -> str:
    if language == "ja":
        return f"{day.month}月{day.day}日（{'月火水木金土日'[day.weekday()]}）"
    return f"{WEEKDAYS[day.weekday()].title()} {day.day} {MONTHS[day.month - 1].title()}"


def times_text(count: int, language: str) -> str:
    return (
        f"{count}回" if language == "ja" else {1: "once", 2: "twice"}.get(count, f"{count} times")
    )
