"""Answers "ask her to take her warfarin", which is a message for now and no new medicine."""

import re

from hub.authoring import intent as i
from hub.authoring.directions.signs import has_sign
from hub.authoring.directions.tokens import tidied, tokens_of
from hub.authoring.medicines import answering, guard, reminder_gate
from hub.authoring.medicines.facts import Facts
from hub.authoring.medicines.request import PARTS, When
from hub.authoring.news_reading import News
from hub.authoring.reading.plain import read_plainly
from hub.authoring.turn import Turn
from hub.triggers.book import Rule

_NO_DIRECTION = ("unknown", "filler", "verb", "full_stop", "comma")
_JOINT = re.compile(r"(?i),? (?:and then|and|then) |[,.;] ")
# "Her morning tablets" says which dose is meant, and not when to speak.
_PART_OF_DAY = re.compile(rf"(?i)(?:(?<=her )|(?<=his )|(?<=the ))({'|'.join(PARTS)}) (?=\w)")
_OWN_PLAN = re.compile(r"(?i)(?:i|we)(?:'ll| will) (?!.*\b(?:every|each|daily)\b)")
_CALL = re.compile(r"(?i)(?:to )?(?:(?:ring|call|phone|text) (?:me|us)\b|give me a (?:ring|call))")


def read(text: str, turn: Turn) -> tuple[str, i.Tell | None] | None:
    """What the record says, and the message to offer. None if the words ask for something else.

    For a stored medicine there is a message only while its dose is due, as any other could lead
    to a second dose.
    """
    words = "" if turn.is_resident else _what_is_asked(text, turn)
    if not words:
        return None
    facts = Facts(turn)
    stored = guard.stored_medicine_in(words, turn)
    rules = [stored] if stored else []
    clauses = (clause.removesuffix(" now") for clause in _JOINT.split(words))
    if not stored and any(has_sign("any_medicine", clause) for clause in clauses):
        rules = [rule for rule in turn.rules.values() if rule.medicine and facts.is_in_use(rule)]
    if not rules:
        is_a_message = text.lower().startswith("ask") and reminder_gate.names_a_medicine(words)
        return ("", _message(words, turn)) if is_a_message else None
    told = answering.last_taken(rules, facts)
    if any(_is_due(rule, words, facts) for rule in rules):
        return told, _message(words, turn)
    not_due = turn.wording("medicine_talk.not_passed_on")
    return turn.joined(not_due, told, answering.next_dose(rules, facts)), None


def _is_due(rule: Rule, words: str, facts: Facts) -> bool:
    """Whether a dose is open, and is of the part of the day that the words name, if any."""
    if part := _PART_OF_DAY.search(words):
        due = facts.open_since(rule)
        return due is not None and When(part=part[1].lower()).has(due)
    return facts.open_nudge(rule.name) is not None


def _what_is_asked(text: str, turn: Turn) -> str:
    """Words such as "take her warfarin and ring me". Empty with a time, an amount or a negation."""
    asked = News(text, turn.home.resident or "").message_home
    if not (asked and asked[1]):
        return ""
    words = tidied(asked[0])
    orders = [x for x in _JOINT.split(words) if not _is_an_aside(x, turn)]
    if len(orders) != 1:
        return ""
    order = _PART_OF_DAY.sub("", orders[0], count=1)
    intent = read_plainly(f"ask her to {order}", turn.home, i.Expecting.NOTHING)[0]
    has_a_time = isinstance(intent, i.Create) and (intent.timing or intent.conditions)
    if has_a_time or not has_sign("swallowing", f"to {order}") or reminder_gate.is_negated(order):
        return ""
    return words if _is_plain(order) else ""


def _is_an_aside(clause: str, turn: Turn) -> bool:
    """Whether a clause is such as "ring me" or "I'll come at six", and of no medicine."""
    if reminder_gate.names_a_medicine(clause) or guard.stored_medicine_in(clause, turn):
        return False
    return bool(_OWN_PLAN.match(clause) or (_CALL.match(clause) and _is_plain(clause)))


def _is_plain(words: str) -> bool:
    return all(x.kind in _NO_DIRECTION or x.text.lower() == "now" for x in tokens_of(words))


def _message(words: str, turn: Turn) -> i.Tell:
    own = " ".join("your" if word in ("her", "his") else word for word in words.split())
    return i.Tell(turn.wording("news.please", words=own))
