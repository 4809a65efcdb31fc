"""Turns a request in conversation into the words of a label, for the strict grammar to read.

Only courtesies and chatter are ever dropped, so every number, time, negation and name is still
accounted for by the grammar, or asked about. The phrases are in spoken.toml.
"""

import re
from dataclasses import dataclass, field

from hub.authoring.directions.arrangements import Arrangement, taken_from
from hub.authoring.directions.phrases import pattern
from hub.authoring.directions.signs import has_sign
from hub.authoring.directions.tokens import (
    Token,
    tidied,
    tokens_of,
    word_list,
)
from hub.authoring.reading.vocabulary import word_set

_CLAUSE_ENDS = re.compile(r"(?<=[,.;!?]) +")
_IDLE = ("unknown", "filler", "and", "comma", "full_stop", "reason", "lead_in")
_OPENING_TIMES = (
    *("slot", "clock", "daily", "weekdays", "start", "end", "length", "meals", "cycle"),
    *("hours", "per_day", "one_day", "delay", "comma", "and", "filler"),
)


@dataclass(frozen=True)
class Wording:
    """One way to read a request."""

    text: str
    arrangements: list[Arrangement] = field(default_factory=list)


def wordings_of(text: str) -> list[Wording]:
    """The ways to read a tidied request, from the one that leaves out least."""
    if not is_english(text):
        return [Wording(text)]
    text, arrangements = taken_from(spelt_out(text))
    plain = _rewritten(text)
    terse = _rewritten(_without_chatter(plain))
    texts = dict.fromkeys((plain, terse, _with_times_last(plain), _with_times_last(terse)))
    return [Wording(each, arrangements) for each in texts if each]


def is_english(text: str) -> bool:
    """Whether a text has Latin letters and no kana."""
    return bool(re.search("[a-z]{2}", text.lower())) and not re.search("[ぁ-ヿ]", text)


def spelt_out(text: str) -> str:
    """A text with short forms such as "evry nite" in full."""
    for source, full in word_list("spoken")["spellings"].items():
        text = pattern(source).sub(full, text)
    return text


def _has(sign: str, text: str) -> bool:
    return pattern(word_list("spoken")["signs"][sign]).search(text) is not None


def _rewritten(text: str) -> str:
    for source, plain in word_list("spoken")["rewrites"].items():
        if "<first>" not in source or not _has("large_count", text):
            text = pattern(source).sub(plain, text)
    text = re.sub(r" *([,.;])(?: *[,.;])+", r"\1", text)
    return tidied(re.sub(r" +(?=[,.;](?!\d))", "", text)).strip(" ,;")


def _without_chatter(text: str) -> str:
    return " ".join(x for x in _CLAUSE_ENDS.split(text) if not _is_chatter(x)).strip(" ,;")


def _is_chatter(clause: str) -> bool:
    """Whether a clause, such as "my knee's bad", has no number, time, negation or medicine."""
    if not _has("chatter", clause) or _has("weighty", clause) or re.search(r"\d", clause):
        return False
    words = re.findall("[a-z]+", clause.lower())
    lists = word_list("english")
    telling = {*lists["words"]["timing"].split(), *lists["words"]["caution"].split()}
    telling |= {*word_set("drugs"), *word_set("medicine"), *lists["numbers"]} - {"a", "an", "i"}
    may_be_a_brand = re.search(r" [A-Z][A-Za-z]{2}", clause)
    if telling.intersection(words) or may_be_a_brand:
        return False
    if has_sign("negation", clause) or has_sign("medicine_word", clause):
        return False
    return all(map(_is_idle, tokens_of(clause)))


def _is_idle(token: Token) -> bool:
    """Whether a token says nothing of a dose. Alone, "knee" is no place to put one."""
    is_one_word = token.kind == "note" and " " not in token.text
    return token.kind in _IDLE or is_one_word or token.text.lower() == "i"


def _with_times_last(text: str) -> str:
    """ "After dinner, aspirin 75 mg" as "aspirin 75 mg, After dinner". Steps keep their order."""
    tokens = tokens_of(text)
    rest = next((token for token in tokens if token.kind not in _OPENING_TIMES), None)
    if rest is None or rest is tokens[0] or tokens[0].kind == "filler":
        return text
    if any(x.kind == "amount" and "unit" not in x.groups for x in (rest, tokens[-1])):
        return text  # In "lunch 12:30, pills 1", the 1 may be a time.
    later = {token.kind for token in tokens if token.start > rest.start}
    is_only_a_start = {x.kind for x in tokens if x.start < rest.start} <= {"start", "comma"}
    if later & {"then", "reduce", "slot", "clock", "weekdays", "except"} and not is_only_a_start:
        return text
    times = re.sub(r"(?i)[ ,:]+((my|her|his|the) )?$", "", text[: rest.start])
    return f"{text[len(times) :].strip(' ,.:')}, {times}"
