"""Mistakes of the user's, each with its place, cause and remedy."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Problem:
    file: str
    line: int | None
    text: str  # The cause, then the remedy.
    warning: bool = False

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return f"{place}: {'warning: ' if self.warning else ''}{self.text}"


class Mistake(Exception):
    """Shown to the user as it is, with no traceback."""

    @classmethod
    def of(cls, problems: Iterable[Problem]) -> "Mistake":
        return cls("\n".join(map(str, problems)))


def nearest(word: str, names: Iterable[str]) -> str:
    """A remedy for a name that is not one of `names`."""
    from difflib import get_close_matches

    choices = sorted(set(names))
    if close := get_close_matches(word.lower()[:80], choices, n=1):
        return f"Did you mean {close[0]}?"
    if not choices:
        return "There are none yet."
    return f"Choose from: {', '.join(choices[:12])}{', …' if len(choices) > 12 else '.'}"


def quoted(value: object) -> str:
    """A user's value, short and free of control characters, for a message."""
    text = "".join(c if c.isprintable() else " " for c in str(value)[:61])
    return f'"{text[:60]}…"' if len(text) > 60 else f'"{text}"'
