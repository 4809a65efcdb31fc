"""Something that the hub has to say, before its words are chosen."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Phrase:
    """A key of the catalogues in hub/language, and the values for the blanks of its sentence.

    A value is a JSON value or a Phrase.
    """

    key: str
    values: Mapping[str, Any] = field(default_factory=dict, hash=False)


Text = str | Phrase  # A person's own words, or the hub's.


def phrase(key: str, /, **values: object) -> Phrase:
    """Make a Phrase, as in `phrase("reply.done", rule="pills")`."""
    return Phrase(key, values)
