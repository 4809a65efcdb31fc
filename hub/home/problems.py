"""Mistakes of the user's, each with its place, cause and remedy."""

from bisect import bisect
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from hub.home.redaction import redact, redact_tokens

FEW_NAMES = 100


@dataclass(frozen=True, slots=True)
class Problem:
    """A mistake or a warning about one place in a file."""

    file: str
    line: int | None
    text: str  # The cause, then the remedy.
    warning: bool = False

    def __post_init__(self) -> None:
        # A token can pass for a name, and names are shown without `quoted`. Addresses cannot, and
        # are left alone here because remedies give some as examples.
        object.__setattr__(self, "text", redact_tokens(self.text))

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return f"{place}: {'warning: ' if self.warning else ''}{self.text}"


class Mistake(Exception):
    """An error whose text is shown to the user as it is, with no traceback."""

    @classmethod
    def of(cls, problems: Iterable[Problem]) -> "Mistake":
        """One Mistake that lists several problems, a line each."""
        return cls("\n".join(map(str, problems)))


def nearest(word: str, names: Iterable[str]) -> str:
    """A remedy for a `word` that is not among `names`: the likeliest one, or else the choices."""
    from difflib import get_close_matches

    word = word.lower()[:80]
    choices, by_ending = _in_order(tuple(names))
    likely = choices
    if len(choices) > FEW_NAMES:  # Comparing is slow, and a slip spares the start or the end.
        start = bisect(choices, word, key=str.lower)
        end = bisect(by_ending, word[::-1], key=_backwards)
        likely = choices[max(0, start - 3) : start + 3] + by_ending[max(0, end - 3) : end + 3]
    if close := get_close_matches(word, likely, n=1):
        return f"Did you mean {close[0]}?"
    if not choices:
        return "There are none yet."
    return f"Choose from: {', '.join(choices[:12])}{', …' if len(choices) > 12 else '.'}"


@lru_cache(maxsize=4)
def _in_order(names: tuple[str, ...]) -> tuple[list[str], list[str]]:
    """The names sorted twice: by their beginnings, and by their endings."""
    return sorted(set(names), key=str.lower), sorted(set(names), key=_backwards)


def _backwards(name: str) -> str:
    return name.lower()[::-1]


def quoted(value: object) -> str:
    """A user's value in quotes, for a message: short, with no control characters or secrets."""
    # Secrets are hidden before the cut, which could leave one too short to recognise.
    text = redact(str(value)[:1000])
    text = "".join(c if c.isprintable() else " " for c in text[:61])
    return f'"{text[:60]}…"' if len(text) > 60 else f'"{text}"'
