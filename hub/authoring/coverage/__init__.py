"""The one check of a reading against what was said, whichever reader made it.

Every number, day, time word and negation that was said must be used, and none may be used that was
not said. The words to be spoken must come from the request. A reading that fails is never offered:
the hub tries the model's next reading, or asks.

The check compares values, and does not take a reader's word for what it has read.
"""

from collections.abc import Sequence
from datetime import date
from typing import Literal, NamedTuple

from hub.authoring.coverage.house import invented_of_the_house, unused_of_the_house
from hub.authoring.coverage.invented import foreign_words, invented_in
from hub.authoring.coverage.said import Said
from hub.authoring.coverage.terms import invented_hearer, unused_terms
from hub.authoring.coverage.unused import unused_in, unused_in_japanese
from hub.authoring.coverage.used import Used
from hub.authoring.intent import Create
from hub.authoring.reading.names import Names
from hub.authoring.reading.vocabulary import is_japanese


class Doubt(NamedTuple):
    """Why a reading cannot be offered as it is."""

    # "unused" is about words of the request. The others are about what the reading made up: a
    # time or a number, or the words to be spoken.
    kind: Literal["unused", "invented", "reworded"]
    words: str


def doubt_about(
    text: str, made: Sequence[Create], names: Names, today: date, earlier: str = ""
) -> Doubt | None:
    """The first thing that is wrong with these reminders as a reading of this text.

    `earlier` is what was said in the turns before. A reading may use it, and may overrule it.
    """
    used = Used(made, today)
    if is_japanese(text):
        words = unused_in_japanese(text, used)
        return Doubt("unused", words) if words else None
    said = Said(text)
    all_said = Said(f"{earlier} . {text}") if earlier else said
    words = invented_in(all_said, used) or invented_of_the_house(all_said, used, names)
    if words := words or invented_hearer(all_said, used):
        return Doubt("invented", words)
    if words := next(filter(None, (foreign_words(each, all_said) for each in made)), None):
        return Doubt("reworded", words)
    words = unused_in(said, used) or unused_of_the_house(said, all_said, used, names)
    words = words or unused_terms(said, used)
    return Doubt("unused", words) if words else None
