"""Messages to and from the JSON of the bus, the history and `--json`, by their fields' types.

A phrase is written twice: in words under its field's name, as other tools expect, and as its key
and values under NAME_words, so that each of our outputs can word it for its own reader.
"""

import json
from collections.abc import Callable
from dataclasses import MISSING, Field, field, fields, is_dataclass
from datetime import datetime
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin

from hub.home.problems import Mistake, quoted
from hub.messages.phrase import Phrase, Text

T = TypeVar("T")
Json = dict[str, Any]
Say = Callable[[Text], str]

MAX_PAYLOAD_BYTES = 64 * 1024
_PLAIN = frozenset((str, int, float, bool, NoneType))


def optional(default: Any = None) -> Any:
    """A field that is left out of the JSON while it has its default."""
    return field(default=default, metadata={"optional": True})


def written_as(json_name: str, default: Any = MISSING) -> Any:
    """A dataclass field whose name in JSON, on the bus and on disk, is not its name in Python."""
    return field(default=default, metadata={"json_name": json_name})


def json_name_of(each: Field[Any]) -> str:
    """The key under which a dataclass field is written in JSON."""
    return str(each.metadata.get("json_name", each.name))


def json_object(payload: bytes | bytearray, limit: int = MAX_PAYLOAD_BYTES) -> Json:
    """The JSON object in a payload that anyone may have sent. Raises Mistake."""
    if len(payload) > limit:
        raise Mistake(f"it is over {limit // 1024} KiB")
    try:
        data = json.loads(payload)
    except (ValueError, RecursionError):
        raise Mistake("it is not JSON") from None
    if not isinstance(data, dict):
        raise Mistake("it is not a JSON object")
    return data


def to_json(message: Any, say: Say = lambda _: "") -> Json:
    """`say` words its phrases. Without it they are left unworded, as stored state keeps them."""
    data = {name: getattr(message, name) for name in getattr(message, "ALSO_WRITTEN", ())}
    for attribute, name, _, left_out in _fields(message.__class__):
        value = getattr(message, attribute)
        if left_out is not MISSING and value == left_out:
            continue
        kind = type(value)
        if kind in _PLAIN:
            data[name] = value
        elif kind is tuple and _PLAIN.issuperset(map(type, value)):
            data[name] = list(value)
        else:
            data[name] = _written(value, say)
            if kind is Phrase or (kind is tuple and Phrase in map(type, value)):
                data[f"{name}_words"] = unworded(value)
    return data


def from_json(kind: type[T], data: Json) -> T:
    """The message of this kind. Unknown fields are passed over; wrong ones raise Mistake."""
    if completed := getattr(kind, "completed", None):
        data = completed(data)
    values = {}
    for attribute, name, wanted, _ in _fields(cast(type, kind)):
        if name in data:
            try:
                values[attribute] = _read(wanted, data[name], data.get(f"{name}_words"))
            except (TypeError, ValueError, LookupError, AttributeError, RecursionError):
                raise Mistake(f'its "{name}" cannot be {quoted(data[name])}') from None
    try:
        return kind(**values)
    except TypeError:
        needed = (json_name_of(f) for f in fields(cast(type, kind)) if f.default is MISSING)
        raise Mistake(f'it has no "{next(n for n in needed if n not in data)}"') from None


def unworded(value: Any) -> Any:
    """A text, or a list of them, as JSON values in which a phrase keeps its key."""
    if isinstance(value, Phrase):
        return {"key": value.key, "values": {k: unworded(v) for k, v in value.values.items()}}
    return [*map(unworded, value)] if isinstance(value, tuple | list) else value


def text_from(kept: Any, as_sent: str = "") -> Any:
    """The reverse of `unworded`."""
    if isinstance(kept, dict):
        values = {name: text_from(value) for name, value in kept["values"].items()}
        return Phrase(str(kept["key"]), values, as_sent)
    return [*map(text_from, kept)] if isinstance(kept, list) else kept


@cache
def _fields(kind: type) -> list[tuple[str, str, Any, Any]]:
    """Each field's name, JSON name, type, and the value at which it is left out."""
    return [
        (f.name, json_name_of(f), f.type, f.default if "optional" in f.metadata else MISSING)
        for f in fields(kind)
    ]


def _written(value: Any, say: Say) -> Any:
    if type(value) in _PLAIN:
        return value
    if isinstance(value, datetime):
        return value.isoformat(timespec="milliseconds" if value.microsecond else "seconds")
    if isinstance(value, tuple | list):
        return [_written(item, say) for item in value]
    if isinstance(value, Phrase):
        return say(value)
    if isinstance(value, dict):
        return {name: _written(item, say) for name, item in value.items()}
    return value.value if isinstance(value, Enum) else to_json(value, say)


@cache
def _shape(wanted: Any) -> tuple[Any, tuple[Any, ...]]:
    origin = get_origin(wanted)
    return Union if origin is UnionType else origin, get_args(wanted)


def _read(wanted: Any, given: Any, words: Any = None) -> Any:
    if type(given) is wanted or (wanted is float and type(given) is int):
        return given
    origin, parts = _shape(wanted)
    if origin is Union:
        if isinstance(words, dict) and Phrase in parts:
            return text_from(words, str(given))
        if type(given) in parts:
            return given
        return _read(float if float in parts else parts[0], given)
    if origin is Literal and given in parts:
        return given
    if origin is tuple and type(given) is list:
        pairs = zip(given, words or [None] * len(given), strict=True)
        return tuple(_read(parts[0], item, its_words) for item, its_words in pairs)
    if origin is dict:
        return {name: _read(parts[1], item) for name, item in given.items()}
    if wanted is datetime:
        return datetime.fromisoformat(given)
    if is_dataclass(wanted) and type(given) is dict:
        return from_json(cast(type, wanted), given)
    if isinstance(wanted, type) and issubclass(wanted, Enum):
        return wanted(given)
    raise TypeError
