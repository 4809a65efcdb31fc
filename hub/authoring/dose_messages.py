"""Answers "ask her to take her warfarin", which is a message for now and no new medicine."""

from hub.authoring import dose_gate, medicine_answers, medicine_guard
from hub.authoring import intent as i
from hub.authoring.directions.signs import has_sign
from hub.authoring.directions.tokens import tidied, tokens_of
from hub.authoring.medicine_facts import Facts
from hub.authoring.news_reading import News
from hub.authoring.turn import Turn

_NO_DIRECTION = ("unknown", "filler", "verb", "full_stop", "comma")


def read(text: str, intent: i.Intent, turn: Turn) -> tuple[str, i.Tell | None] | None:
    """What the record says, and the message to offer. None if the words ask for something else.

    For a stored medicine there is a message only while its dose is due, as any other could lead
    to a second dose.
    """
    words = "" if turn.is_resident else _what_is_asked(text, intent, turn)
    if not words:
        return None
    facts = Facts(turn)
    stored = medicine_guard.stored_medicine_in(words, turn)
    rules = [stored] if stored else []
    if not stored and has_sign("any_medicine", words):
        rules = [rule for rule in turn.rules.values() if rule.medicine and facts.is_in_use(rule)]
    if not rules:
        is_a_message = text.lower().startswith("ask") and dose_gate.names_a_medicine(words)
        return ("", _message(words, turn)) if is_a_message else None
    told = medicine_answers.last_taken(rules, facts)
    if any(facts.open_nudge(rule.name) for rule in rules):
        return told, _message(words, turn)
    not_due = turn.wording("medicine_talk.not_passed_on")
    return turn.joined(not_due, told, medicine_answers.next_dose(rules, facts)), None


def _what_is_asked(text: str, intent: i.Intent, turn: Turn) -> str:
    """Words such as "take her warfarin", if they have no time, amount or negation. Else empty."""
    asked = News(text, turn.home.resident or "").message_home
    has_a_time = isinstance(intent, i.Create) and (intent.timing or intent.conditions)
    if has_a_time or not (asked and asked[1]):
        return ""
    words = tidied(asked[0])
    if not has_sign("swallowing", f"to {words}") or dose_gate.is_negated(words):
        return ""
    is_plain = all(x.kind in _NO_DIRECTION or x.text.lower() == "now" for x in tokens_of(words))
    return words if is_plain else ""


def _message(words: str, turn: Turn) -> i.Tell:
    own = " ".join("your" if word in ("her", "his") else word for word in words.split())
    return i.Tell(turn.wording("news.please", words=own))
