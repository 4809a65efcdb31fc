"""Compiles the patterns of spoken.toml."""

import re
from functools import cache

from hub.authoring.directions.tokens import word_list


@cache
def pattern(source: str) -> re.Pattern[str]:
    """A pattern with its lines joined and each <part> written out. It ignores case."""
    return re.compile(_expanded(source), re.IGNORECASE)


def _expanded(source: str) -> str:
    parts = word_list("spoken")["parts"]
    source = "|".join(source.strip("\n").splitlines())
    return re.sub(r"(?<!\?P)<(\w+)>", lambda name: f"(?:{_expanded(parts[name[1]])})", source)
