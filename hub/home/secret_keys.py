"""Takes the passwords, tokens and private addresses out of the text of home.toml, and back in.

Each is replaced by a stand-in that loads but reaches nothing, so that the rest of the home works.
"""

import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from hub.home.document import KeyPath
from hub.home.redaction import HIDDEN, redact

# For each key that some table declares with `secret=True`.
STAND_INS = {
    **dict.fromkeys(("url", "heartbeat_url"), "https://left-out.invalid/left-out"),
    **dict.fromkeys(("token", "password", "secret", "api_key"), "0:left-out"),
    "bthome_key": "0" * 32,
}
_KEY = rf"""(?<![\w-])(?P<quote>["']?)(?P<key>{"|".join(STAND_INS)})(?P=quote)[ \t]*=[ \t]*"""
_STRING = "|".join(
    (r'"""(?s:\\.|[^\\])*?"{3,5}', r"'''(?s:.)*?'{3,5}", r'"(?:\\.|[^"\\\n])*"', r"'[^'\n]*'")
)
# Strings and comments are matched whole, so that nothing inside one is taken for a key.
_PIECE = re.compile(rf"(?P<lead>{_KEY})(?:{_STRING})|{_STRING}|(?P<comment>#[^\r\n]*)")
_KEY_IN_COMMENT = re.compile(f"({_KEY}).*")


def without_secrets(text: str) -> str:
    """The text of a home.toml with stand-ins for its secrets. Comments lose theirs too."""

    def replaced(piece: re.Match[str]) -> str:
        if piece["key"]:
            return f'{piece["lead"]}"{STAND_INS[piece["key"]]}"'
        if piece["comment"]:
            return redact(_KEY_IN_COMMENT.sub(rf"\1{HIDDEN}", piece["comment"]))
        return piece[0]

    return _PIECE.sub(replaced, text)


def left_out(text: str) -> list[KeyPath]:
    """The keys of a home.toml that hold a stand-in."""
    with suppress(tomllib.TOMLDecodeError):
        return list(_stand_ins_in(tomllib.loads(text), ()))
    return []


def with_secrets_of(other_text: str, text: str) -> str:
    """`text`, with each stand-in replaced by the value that `other_text` has for the same key."""
    import tomlkit

    document = tomlkit.parse(text)
    for *tables, key in left_out(text):
        with suppress(tomllib.TOMLDecodeError, LookupError, TypeError):
            source: Any = tomllib.loads(other_text)
            target: Any = document
            for table in tables:
                source, target = source[table], target[table]
            if source.get("kind") == target.get("kind"):
                target[key] = source[key]
    return tomlkit.dumps(document)


def _stand_ins_in(table: Mapping[str, Any], path: KeyPath) -> Iterator[KeyPath]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _stand_ins_in(value, (*path, key))
        elif key in STAND_INS and value == STAND_INS[key]:
            yield (*path, key)
