"""Keeps words such as "with breakfast" to the dose that they are about."""

import re
from collections.abc import Collection

from hub.authoring.directions.times import Slot, named_slot
from hub.authoring.directions.tokens import Token, tidied, tokens_of
from hub.home.model import MEALS, Home

# A time of day with one of these also says how to take a dose, which a clock time would lose.
SAYS_HOW = re.compile(
    r"(?i)(fast|fest|brekkie|lunch|dinner|supper|tea|meal)(?! ?time)"
    r"|waking|rising|s up|first thing|食|ご飯|ごはん|起床"
)
_RELATION = re.compile(r"(?i).*\b(with|at|during|before|prior to|after|following) ")
_BETWEEN_PHRASES = re.compile(r"(, | and |、|(?<=[.。]) )")


def words_by_slot(tokens: list[Token], home: Home) -> list[tuple[Slot, str]]:
    """Each time that says how, with its words. "Before lunch and dinner" has "before dinner"."""
    found, relation = [], ""
    for token in tokens:
        goes_on = relation and token.value in MEALS and not _RELATION.match(token.text)
        if token.kind == "slot" and (SAYS_HOW.search(token.text) or goes_on):
            words = token.text.lower() if token.text.isupper() else token.text
            if own := _RELATION.match(words):
                relation = own[0]
            elif token.value in MEALS and words.isascii():
                words = relation + words
            found.append((named_slot(token.value, home, token.text), words))
    return found


def sentence(phrases: list[str]) -> str:
    """Some phrases as one note."""
    if not phrases:
        return ""
    if not all(phrase.isascii() for phrase in phrases):
        return "、".join(dict.fromkeys(phrases)) + "。"
    text = ", ".join(dict.fromkeys(phrase[0].lower() + phrase[1:] for phrase in phrases))
    return f"{text[0].upper()}{text[1:]}."


def fitted(note: str, seconds: Collection[int]) -> str:
    """A note less each phrase that only names a meal or a time at which no dose is due any more."""
    note = re.sub(r"(?i)\b(each|every) meal\b", "a meal", note.replace("毎食", "食"))
    parts = _BETWEEN_PHRASES.split(note)
    kept = [
        joint + phrase
        for joint, phrase in zip(["", *parts[1::2]], parts[::2], strict=True)
        if not _is_for_another_time(phrase, seconds)
    ]
    text = "".join(kept)
    if text == note:
        return note
    text = re.sub(r"^(, | and |、| )|[.。]$", "", text)
    return sentence([text]) if text else ""


def _is_for_another_time(phrase: str, seconds: Collection[int]) -> bool:
    tokens = tokens_of(tidied(phrase.rstrip(".。")))
    if [token.kind for token in tokens] != ["slot"]:
        return False
    return not any(map(Slot(0, tokens[0].value).spans, seconds))
