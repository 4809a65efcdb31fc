"""The core's state as it is stored: JSON documents by key, such as "rule:stove"."""

from dataclasses import MISSING, dataclass, fields
from functools import cache
from typing import Any, TypeVar, cast, get_args

from hub.messages.codec import json_name_of, text_from, unworded
from hub.messages.phrase import Phrase

T = TypeVar("T")
Doc = dict[str, Any]
Docs = dict[str, Doc]


@dataclass(frozen=True, slots=True)
class _StoredField:
    """How one field of a dataclass appears in a stored document."""

    attribute: str
    key: str  # Its name in the stored document.
    default: Any
    may_be_phrase: bool


@cache
def _stored_fields(kind: type) -> list[_StoredField]:
    """The fields of a dataclass, less those that are marked `metadata={"stored": False}`."""
    return [
        _StoredField(
            attribute=each.name,
            key=json_name_of(each),
            default=each.default if each.default_factory is MISSING else each.default_factory(),
            may_be_phrase=Phrase in get_args(each.type),
        )
        for each in fields(kind)
        if each.metadata.get("stored", True)
    ]


def pack(record: Any) -> Doc:
    """Turn a dataclass into a document to store. Fields that have their defaults are left out."""
    doc = {}
    for each in _stored_fields(record.__class__):
        value = getattr(record, each.attribute)
        if value != each.default:
            doc[each.key] = unworded(value) if type(value) is Phrase else value
    return doc


def unpack(kind: type[T], doc: Doc) -> T:
    """Build a dataclass from a document that `pack` made. Unknown keys are ignored."""
    values = {}
    for each in _stored_fields(cast(type, kind)):
        if each.key in doc:
            value = doc[each.key]
            values[each.attribute] = text_from(value) if each.may_be_phrase else value
    return kind(**values)


def aged(docs: Docs, before: float, by_s: float) -> Docs:
    """A copy of the stored state in which each instant earlier than `before` is `by_s` earlier.

    The hub's own instants are the fields whose names end in `_at`. What people name (rules, the
    parts of their sentences, outputs, and all that Python triggers keep) is never taken for one.
    """

    def shifted(value: Any) -> Any:
        """Move an instant, or each instant in a list or table of them, back in time."""
        if isinstance(value, dict):
            return {name: shifted(item) for name, item in value.items()}
        if isinstance(value, list | tuple):
            return [shifted(item) for item in value]
        return value - by_s if type(value) in (int, float) and value < before else value

    def aged_record(doc: Any) -> Any:
        """Copy a nested record, moving back the value of each field whose name ends in `_at`."""
        if isinstance(doc, list):
            return [aged_record(item) for item in doc]
        if not isinstance(doc, dict):
            return doc
        return {k: shifted(v) if k.endswith("_at") else aged_record(v) for k, v in doc.items()}

    def aged_doc(key: str, doc: Doc) -> Any:
        """Move back the instants of one stored document, but none that a Python trigger keeps."""
        if key == "shared":
            return doc
        if not key.startswith(("rule:", "earlier:")):
            return aged_record(doc)
        memory = {slot: aged_record(kept) for slot, kept in doc.get("memory", {}).items()}
        return dict(aged_record(doc), memory=memory, board=doc.get("board", {}))

    return {key: aged_doc(key, doc) for key, doc in docs.items()}
