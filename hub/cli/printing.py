"""Tables and JSON for the terminal. Users' text never reaches it as control codes."""

import json
import sys
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import datetime

# JSON lets these stand unescaped, and a terminal takes U+009B for the start of a command.
_HIGH_CONTROL_CODES = {code: f"\\u{code:04x}" for code in range(0x7F, 0xA0)}


def print_json(value: object, *, indent: int | None = None) -> None:
    is_unicode = sys.stdout.encoding.lower().startswith("utf")
    text = json.dumps(value, ensure_ascii=not is_unicode, indent=indent)
    print(text.translate(_HIGH_CONTROL_CODES))


def plain(text: object) -> str:
    return "".join(" " if unicodedata.category(c) == "Cc" else c for c in str(text))


def short_time(at: datetime | None) -> str:
    return f"{at:%Y-%m-%d %H:%M:%S}" if at else ""


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [list(header), *([plain(cell) for cell in row] for row in rows)]
    widths = [max(_width(line[i]) for line in lines) for i in range(len(header) - 1)]
    for line in lines:
        padded = [cell + " " * (w - _width(cell)) for cell, w in zip(line, widths, strict=False)]
        print("  ".join([*padded, line[-1]]).rstrip())


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def first_few(names: Sequence[str]) -> str:
    """Up to eight names with commas between them, and "…" if there are more."""
    shown = ", ".join(names[:8])
    return f"{shown}, …" if len(names) > 8 else shown


def _width(text: str) -> int:
    """The terminal columns that a text takes. A Japanese character takes two."""
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)
