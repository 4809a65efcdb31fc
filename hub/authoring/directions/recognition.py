"""Tells a request for a new medicine from other talk that mentions one."""

import re
from enum import Enum

from hub.authoring.directions import naming, spoken
from hub.authoring.directions.clauses import AMOUNTS
from hub.authoring.directions.drug_names import ingredients_in
from hub.authoring.directions.signs import has_sign, looks_like_a_dose
from hub.authoring.directions.tokens import Token, tidied, tokens_of, unit_of, word_list
from hub.authoring.reading.vocabulary import word_set

_RECURRING = frozenset(
    (
        *("per_day", "per_day_word", "daily", "hours", "cycle", "alternate_days", "per_week"),
        *("alternate_parts", "meals", "as_needed", "onset", "day_total", "divided", "alternating"),
        *("other_days", "on_off", "most", "total_doses", "numbered_days"),
    )
)
MAX_SPOKEN = 500
_EVERYDAY_UNITS = ("g g", "ml ml", "scoop", "pen", "pump", "film", "packet", "tea", "tables")
_EVERYDAY_UNITS_JA = ("枚", "個", "本")


class Request(Enum):
    """How a text asks for a new medicine."""

    LABEL = "label"  # "Aspirin 75 mg, 1 daily". Only the strict grammar may read it.
    REGIMEN = "regimen"  # A sentence with several amounts or steps. The same holds.
    SENTENCE = "sentence"  # "Remind me to take my pills at 8 every day."


def _has(name: str, text: str) -> bool:
    """Whether a text holds one of the words of a pattern in the word list."""
    pattern = word_list("english")["words"][name].replace("\n", "")
    return re.search(f"(?<![a-z])(?:{pattern})(?![a-z])", text.lower()) is not None


def mentions_a_medicine(text: str) -> bool:
    """Whether a text has a word such as "pills", a dose's unit, or what looks like a drug."""
    words = set(re.findall("[a-z]+", text.lower()))
    is_listed = words & (word_set("medicine") | word_set("drugs")) or ingredients_in(text)
    return bool(is_listed) or _has("medical", text)


def may_be_boxed(text: str) -> bool:
    """Whether a label is for tablets or capsules, which may be kept in a pillbox."""
    is_drug = bool(word_set("drugs").intersection(re.findall("[a-z]+", text.lower())))
    return (is_drug or _has("boxed", text)) and not _has("unboxed", text)


def is_only_a_wish(text: str) -> bool:
    """Whether a text is "add a new medicine", with no label yet."""
    return _has("wish", text.strip())


def request_in(line: str) -> Request | None:
    """How one line asks for a new medicine. None for an errand, a question, or a single dose."""
    text = tidied(line)
    if has_sign("sliding_scale", text) and not has_sign("asked_errand", text):
        return Request.LABEL
    if not (mentions_a_medicine(text) or looks_like_a_dose(text)):
        return None
    if request := _request_in(text):
        return request
    is_spoken = any(_request_in(each.text) for each in spoken.wordings_of(text[:MAX_SPOKEN]))
    return Request.SENTENCE if is_spoken else None


def _request_in(text: str) -> Request | None:
    body, start = naming.without_heading(text)
    if start is not None and body:
        return Request.LABEL
    if _has("other_business", text):
        return None
    parts = naming.named(body)
    tokens = tokens_of(parts.direction)
    is_a_habit = any(x.kind == "lead_in" and x.text.lower().endswith(" on") for x in tokens)
    if not _recurs(tokens, is_label=is_a_habit or not parts.is_sentence):
        return None
    return _sentence(parts, tokens, text) if parts.is_sentence else _label(parts, tokens)


def is_for_the_strict_grammar(line: str) -> bool:
    """Whether a line looks like a dose that may recur, and so is never an ordinary reminder.

    One plain dose with an arrangement, "and tell my carer after 20 minutes", is the exception.
    """
    text = tidied(line)
    if not looks_like_a_dose(text):
        return False
    tokens = tokens_of(text)
    kinds = [token.kind for token in tokens]
    is_asked = "lead_in" in kinds
    is_plain = kinds.count("then") == 0 and sum(map(_is_a_dose, tokens)) <= 1
    if is_asked and is_plain and has_sign("arrangement", text):
        return False
    if has_sign("recurring", text) or _recurs(tokens, is_label=False):
        return True
    if has_sign("one_time", text):
        return False
    return not is_asked or bool({"slot", "meals"}.intersection(kinds))


def _label(parts: naming.Named, tokens: list[Token]) -> Request | None:
    """The request in a text that begins with a name."""
    amounts = [token for token in tokens if token.kind in AMOUNTS]
    is_technical = any(token.kind in ("per_day_word", "as_needed") for token in tokens)
    is_medical = mentions_a_medicine(parts.name) or is_technical or any(map(_is_a_dose, amounts))
    is_medical = is_medical or looks_like_a_dose(f"{parts.name} {parts.direction}")
    if _has("not_a_name", parts.name) or not is_medical:
        return None
    has_strength = any(character.isdigit() for character in parts.name)
    return Request.LABEL if amounts or is_technical or has_strength else Request.SENTENCE


def _sentence(parts: naming.Named, tokens: list[Token], text: str) -> Request | None:
    """The request in a text such as "remind me to take 2 aspirin every morning"."""
    doses = [token for token in tokens if token.kind in AMOUNTS and _is_a_dose(token)]
    if not (mentions_a_medicine(parts.name) or (doses and _has("taking", text))):
        return None
    kinds = [token.kind for token in tokens]
    has_steps = len(doses) > 1 or ("then" in kinds and kinds.count("amount") > 1)
    is_limited = bool({"as_needed", "most", "alternating", "other_days"}.intersection(kinds))
    return Request.REGIMEN if has_steps or is_limited else Request.SENTENCE


def _is_a_dose(amount: Token) -> bool:
    unit = unit_of(amount.groups.get("unit", ""))
    return bool(unit) and not unit.startswith((*_EVERYDAY_UNITS, *_EVERYDAY_UNITS_JA))


def _recurs(tokens: list[Token], is_label: bool) -> bool:
    """Whether the tokens speak of more than one dose. On a label, "at night" is every night."""
    kinds = [token.kind for token in tokens]
    if _RECURRING.intersection(kinds):
        return True
    if is_label:
        return bool({"slot", "clock", "weekdays", "length"}.intersection(kinds))
    for token in tokens:
        words = token.text.lower()
        is_each = words.startswith(("every", "each", "毎")) or words.endswith(("s", "ly"))
        if token.kind in ("slot", "weekdays") and is_each:
            return True
        if token.kind == "length" and words.startswith("for"):
            return True
    has_several = max(kinds.count("clock"), kinds.count("slot"), kinds.count("weekdays")) > 1
    return has_several and not {"one_day", "start"}.intersection(kinds)
