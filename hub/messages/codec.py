"""Converts message dataclasses to and from the JSON of the bus, the history and `--json`.

A field that holds a Phrase is written twice. Its own key has the finished words, which other tools
expect. NAME_words has the phrase's key and values, so that each of our outputs can word it again
for its own reader:

    {"text": "pills is done.", "text_words": {"key": "reply.done", "values": {"rule": "pills"}}}

A class may list, in `ALSO_WRITTEN`, properties or class attributes to write beside its fields.

msgspec would not do: it cannot write a field twice like this, and has no wheel for 32-bit ARM.
"""

import json
from collections.abc import Callable
from dataclasses import MISSING, Field, dataclass, field, fields, is_dataclass
from datetime import datetime
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin

from hub.home.problems import Mistake, quoted
from hub.messages.catalogue import is_in_catalogue
from hub.messages.phrase import Phrase, Text

T = TypeVar("T")
Json = dict[str, Any]
Say = Callable[[Text], str]

MAX_PAYLOAD_BYTES = 64 * 1024
_SCALAR_TYPES = frozenset((str, int, float, bool, NoneType))


def optional(default: Any = None) -> Any:
    """Declare a dataclass field that is left out of the JSON while it has its default."""
    return field(default=default, metadata={"optional": True})


def written_as(json_name: str, default: Any = MISSING, default_factory: Any = MISSING) -> Any:
    """Declare a dataclass field whose name in JSON, on the bus and on disk, is not its own.

    A field that is renamed in the code keeps its stored name, so that a rollback loses nothing.
    """
    metadata = {"json_name": json_name}
    if default_factory is MISSING:
        return field(default=default, metadata=metadata)
    return field(default_factory=default_factory, metadata=metadata)


def json_name_of(declared: Field[Any]) -> str:
    """The key under which a dataclass field is written in JSON."""
    return str(declared.metadata.get("json_name", declared.name))


def json_object(payload: bytes | bytearray, limit: int = MAX_PAYLOAD_BYTES) -> Json:
    """Parse a payload that anyone may have sent. Raises Mistake unless it is a JSON object."""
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
    """Convert a dataclass to a JSON object.

    `say` puts its phrases into words. Without `say` the words are empty, as in stored state.
    """
    data = {name: getattr(message, name) for name in getattr(message, "ALSO_WRITTEN", ())}
    for each in _json_fields(message.__class__):
        key = each.key
        value = getattr(message, each.attribute)
        if each.is_optional and value == each.default:
            continue
        # The first two cases are shortcuts, for a view of thousands of rules.
        if type(value) in _SCALAR_TYPES:
            data[key] = value
        elif type(value) is tuple and _SCALAR_TYPES.issuperset(map(type, value)):
            data[key] = list(value)
        else:
            data[key] = _encode(value, say)
            if _holds_phrase(value):
                data[each.phrase_key] = unworded(value)
    return data


def from_json(kind: type[T], data: Json) -> T:
    """Build a dataclass of this kind from a JSON object.

    Unknown keys are ignored. A wrong value, or a missing one that is required, raises Mistake.
    """
    values = {}
    for each in _json_fields(cast(type, kind)):
        key = each.key
        if type(data.get(key, MISSING)) in each.types_as_given:  # A shortcut, for long histories.
            values[each.attribute] = data[key]
        elif key in data:
            try:
                values[each.attribute] = _decode(
                    each.annotation, data[key], data.get(each.phrase_key)
                )
            except (TypeError, ValueError, LookupError, AttributeError, RecursionError):
                raise Mistake(f'its "{key}" cannot be {quoted(data[key])}') from None
        elif each.is_required:
            raise Mistake(f'it has no "{key}"')
    return kind(**values)


def unworded(value: Any) -> Any:
    """Convert a text, or a list of texts, to JSON in which each phrase is its key and values."""
    if isinstance(value, Phrase):
        values = {name: unworded(item) for name, item in value.values.items()}
        return {"key": value.key, "values": values}
    if isinstance(value, tuple | list):
        return [unworded(item) for item in value]
    return value


def text_from(stored: Any) -> Any:
    """Rebuild a text, or a list of texts, from the JSON that `unworded` made."""
    if isinstance(stored, dict):
        values = {name: text_from(item) for name, item in stored["values"].items()}
        return Phrase(str(stored["key"]), values)
    if isinstance(stored, list):
        return [text_from(item) for item in stored]
    return stored


@dataclass(frozen=True, slots=True)
class _JsonField:
    """How one field of a dataclass appears in JSON."""

    attribute: str
    key: str
    phrase_key: str  # NAME_words, for the key and values of a phrase.
    annotation: Any
    types_as_given: frozenset[type]  # A JSON value of one of these types needs no decoding.
    default: Any
    is_optional: bool  # It is not written while it has its default.
    is_required: bool  # It has no default.


@cache
def _json_fields(kind: type) -> list[_JsonField]:
    return [
        _JsonField(
            attribute=each.name,
            key=json_name_of(each),
            phrase_key=f"{json_name_of(each)}_words",
            annotation=each.type,
            types_as_given=_scalar_types_in(each.type),
            default=each.default,
            is_optional="optional" in each.metadata,
            is_required=each.default is MISSING and each.default_factory is MISSING,
        )
        for each in fields(kind)
    ]


def _scalar_types_in(annotation: Any) -> frozenset[type]:
    """The scalars that an annotation such as `str | None` allows. A text's words are not one."""
    origin, arguments = _origin_and_arguments(annotation)
    choices = arguments if origin is Union else (annotation,)
    return frozenset(x for x in choices if x in _SCALAR_TYPES and Phrase not in choices)


def _holds_phrase(value: Any) -> bool:
    """Whether a field's value is a phrase, or a tuple with a phrase in it."""
    return type(value) is Phrase or (type(value) is tuple and Phrase in map(type, value))


def _encode(value: Any, say: Say) -> Any:
    """Convert one field's value to a JSON value. `say` puts a phrase into words."""
    if type(value) in _SCALAR_TYPES:
        return value
    if isinstance(value, datetime):
        return value.isoformat(timespec="milliseconds" if value.microsecond else "seconds")
    if isinstance(value, tuple | list):
        return [_encode(item, say) for item in value]
    if isinstance(value, Phrase):
        return say(value)
    if isinstance(value, dict):
        return {name: _encode(item, say) for name, item in value.items()}
    if isinstance(value, Enum):
        return value.value
    return to_json(value, say)


def _decode(annotation: Any, given: Any, phrase_json: Any = None) -> Any:
    """Convert a JSON value to a field's annotated type, or raise TypeError or the like.

    `phrase_json` is whatever stood beside the value under NAME_words.
    """
    if annotation in (Any, type(given)) or (annotation is float and type(given) is int):
        return given
    origin, arguments = _origin_and_arguments(annotation)
    if origin is Union:
        return _decode_union(arguments, given, phrase_json)
    if origin is Literal and given in arguments:
        return given
    if origin is tuple and type(given) is list:
        pairs = zip(given, phrase_json or [None] * len(given), strict=True)
        return tuple(_decode(arguments[0], item, its_phrase) for item, its_phrase in pairs)
    if origin is dict:
        return {name: _decode(arguments[1], item) for name, item in given.items()}
    if annotation is datetime:
        return datetime.fromisoformat(given)
    if is_dataclass(annotation) and type(given) is dict:
        return from_json(cast(type, annotation), given)
    if isinstance(annotation, type) and issubclass(annotation, Enum):
        return annotation(given)
    raise TypeError


def _decode_union(choices: tuple[Any, ...], given: Any, phrase_json: Any) -> Any:
    """Convert a JSON value to one of the types of a union, such as `datetime | None`."""
    if Phrase in choices and isinstance(phrase_json, dict):
        return _phrase_or_words(text_from(phrase_json), words=str(given))
    if type(given) in choices:
        return given
    return _decode(float if float in choices else choices[0], given)


def _phrase_or_words(phrase: Phrase, words: str) -> Text:
    """Prefer a stored phrase to the words stored with it, unless the catalogue has dropped it.

    The history outlives upgrades, so it holds phrases that only an earlier release could word.
    """
    return words if words and not is_in_catalogue(phrase) else phrase


@cache
def _origin_and_arguments(annotation: Any) -> tuple[Any, tuple[Any, ...]]:
    """Take an annotation apart: `dict[str, int]` gives dict and (str, int). `X | Y` is a Union."""
    origin = get_origin(annotation)
    return Union if origin is UnionType else origin, get_args(annotation)
