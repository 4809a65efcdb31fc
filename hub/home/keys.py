"""Tables of keys, declared as dataclasses: each field names the function that reads its value.

A reader takes what the user wrote and returns the clean value, or raises Mistake.
"""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import field, fields
from functools import cache
from typing import Any, TypeVar, cast

from hub.home.document import Document, KeyPath
from hub.home.problems import Mistake, nearest, quoted
from hub.home.redaction import holds_address, redact

T = TypeVar("T")
Reader = Callable[[Any], T]
NAME = re.compile(r"[^\W\d][\w-]{0,63}")
_YES_NO = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def key(reader: Reader[Any], default: Any = None, *, secret: bool = False, needs: str = "") -> Any:
    """Declare a dataclass field that users may set, whose value `reader` checks.

    `secret` hides it from a repr. `needs` lists keys, with spaces between, without one of which
    this key does nothing.
    """
    about = {"reader": reader, "needs": needs.split()}
    return field(default=default, metadata=about, repr=not secret)


@cache
def readers(table: type) -> dict[str, Reader[Any]]:
    """The reader of each key of a table, by the name of the key."""
    return {f.name: f.metadata["reader"] for f in fields(table) if "reader" in f.metadata}


def read_table(
    table: type[T],
    given: object,
    document: Document,
    path: KeyPath,
    own: dict[str, Any] | None = None,
    /,
    **inner: Any,
) -> T:
    """Build `table` from `given`. Mistakes go to the document, and their keys keep the default.

    `own` are fields that users do not set; `inner` are tables that the caller has read already.
    """
    if not isinstance(given, dict):
        document.complain(path, "this must be a table of keys, such as { key = value }.")
        given = {}
    known = readers(cast(type, table))
    values = inner | (own or {})
    for name, value in given.items():
        if name in inner:
            continue
        if name not in known:
            remedy = nearest(name, [*known, *inner])
            document.complain((*path, redact(name)), f"there is no such key. {remedy}")
            continue
        try:
            if value is not None:  # JSON's null means "not set".
                values[name] = known[name](value)
        except Mistake as mistake:
            document.complain((*path, name), str(mistake))
    return table(**values)


def text(value: object) -> str:
    """Text of up to 1,000 characters that is not blank, without the spaces around it."""
    if not isinstance(value, str) or not value.strip():
        raise Mistake('this must be some text in quotes, like "hello".')
    if len(value) > 1000:
        raise Mistake("this is over 1,000 characters. Shorten it.")
    return value.strip().encode(errors="replace").decode()


def short_text(value: object) -> str:
    """Text of up to 60 characters on one line, which fits into a sentence or onto the screen."""
    line = " ".join(text(value).split())
    if len(line) > 60:
        raise Mistake("this is over 60 characters. Shorten it.")
    return line


def name(value: object) -> str:
    """A name of a room, sensor or output. "Living Room" is living_room."""
    clean = "_".join(text(value).lower().split())
    if not NAME.fullmatch(clean):
        raise Mistake(
            f"{quoted(value)} cannot be a name. Start with a letter, and use up to 64 letters, "
            "digits, _ and -."
        )
    return clean


def yes_no(value: object) -> bool:
    """A truth value, from true or false, yes or no, on or off."""
    answer = _YES_NO.get(str(value).strip().lower())
    if answer is None:
        raise Mistake(f"{quoted(value)} is neither yes nor no. Write true or false.")
    return answer


def number(low: float, high: float) -> Reader[float]:
    """A reader of a number from `low` to `high`. It takes a decimal comma too."""

    def read(value: object) -> float:
        try:
            amount = float(re.sub(r",(?=\d{1,2}$)", ".", str(value)))
        except ValueError:
            amount = math.nan
        if not low <= amount <= high:
            raise Mistake(f"{quoted(value)} does not fit. Give a number from {low:g} to {high:g}.")
        return amount

    return _with(read, shape={"type": "number", "minimum": low, "maximum": high})


def whole(low: int, high: int) -> Reader[int]:
    """A reader of a whole number from `low` to `high`."""

    def read(value: object) -> int:
        digits = str(value).strip()
        if not re.fullmatch(r"-?[0-9]{1,12}", digits) or not low <= int(digits) <= high:
            raise Mistake(f"{quoted(value)} does not fit. Give a whole number, {low} to {high}.")
        return int(digits)

    return _with(read, shape={"type": "integer", "minimum": low, "maximum": high})


def one_of(choices: Iterable[str]) -> Reader[str]:
    """A reader of one word among `choices`, in any case."""
    known = tuple(choices)

    def read(value: object) -> str:
        word = str(value).strip().lower()
        if word not in known:
            raise Mistake(f"{quoted(value)} is not known here. {nearest(word, known)}")
        return word

    return _with(read, shape={"enum": list(known)})


def several(reader: Reader[T]) -> Reader[tuple[T, ...]]:
    """A reader of a list whose items `reader` reads. A single value stands for a list of one."""

    def read(value: object) -> tuple[T, ...]:
        values = value if isinstance(value, list) else [value]
        if len(values) > 200:
            raise Mistake("this list has over 200 entries. Shorten it.")
        return tuple(map(reader, values))

    return _with(read, item_reader=reader)


def _with(reader: Reader[T], **about: object) -> Reader[T]:
    """Note on a reader what it takes, from which `nudgehub schema` makes a JSON Schema."""
    vars(reader).update(about)
    return reader


def host(value: object) -> str:
    """The name of a machine. A whole address in its place is kept only in redacted form.

    Nothing could connect to "mqtt://anna:password@nas" as a host, and every error would quote it.
    """
    given = text(value)
    return redact(given) if holds_address(given) else given


def url(value: object) -> str:
    """An http or https address. The error never repeats it, since it may hold a secret."""
    address = text(value)
    if not re.fullmatch(r"https?://[^\s/]+\S*", address, re.IGNORECASE):
        raise Mistake("this is not a web address. Start it with http:// or https://, no spaces.")
    return address
