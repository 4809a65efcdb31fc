"""Notices that a new medicine or reminder may be one that is stored under another name.

Two reminders for one medicine could double its dose, so neither case is saved unasked.
"""

import re
from difflib import get_close_matches
from math import inf

from hub.authoring.directions.drug_names import drugs_in, drugs_of_kind, ingredients_in, other_names
from hub.authoring.directions.signs import has_sign
from hub.authoring.medicines import reminder_gate
from hub.authoring.medicines.facts import Facts
from hub.authoring.medicines.names import class_named_in, short_name
from hub.authoring.reading.vocabulary import is_japanese, table
from hub.authoring.turn import Turn
from hub.messages.commands import Answer
from hub.reports.agenda import next_firing
from hub.triggers.book import Rule
from hub.triggers.medicine import drug_in

MOST_NAMED = 8
_LIKE_A_MISSPELLING = 0.8
_SWALLOWED = re.compile(r"([ァ-ヿ]{3,})[^、。]{0,12}(?:飲|のむ|のん|服用)")


def if_stored_under_another_name(name: str, turn: Turn) -> Answer | None:
    """What to say, if a name is surely that of a medicine in use: Coumadin, beside Warfarin."""
    drugs, stored = drugs_in(name), _in_use(turn)
    if (
        not drugs
        or reminder_gate.is_negated(name)
        or any(drug_in(_name_of(rule)) == drug_in(name) for rule in stored)
    ):
        return None
    for rule in stored:
        if drugs == drugs_in(_name_of(rule)) and not _share_a_name(name, rule):
            values = {"new": name, "rule": turn.describer.line(rule), "short": short_name(rule)}
            return Answer("ask", Facts(turn).words("same_drug", **values))
    return None


def question_about(new: Rule, turn: Turn) -> str:
    """The question to ask in place of "Save it?", if a new rule may be for a medicine in use."""
    words = new.medicine.name if new.medicine else turn.describer.message(new)
    if not (new.medicine or _asks_for_a_dose(words, new, turn)):
        return ""
    twins = [
        rule
        for rule in _in_use(turn)
        if drug_in(_name_of(rule)) != drug_in(words)  # Its namesake has a question of its own.
        if new.medicine or (rule.medicine and rule.medicine.doses)
        if _may_be(words, rule)
    ]
    names = [_name_of(rule) for rule in twins[:MOST_NAMED]]
    return Facts(turn).words("may_be_stored", names=names) if twins else ""


def _asks_for_a_dose(words: str, rule: Rule, turn: Turn) -> bool:
    if not turn.home.reaches_resident(rule.to):
        return False
    drinks = table("drug_names")["words"]["drinks"].split()
    is_swallowed = any(x[1] not in drinks for x in _SWALLOWED.finditer(words))
    if any(_is_misspelt(words, stored) for stored in _in_use(turn)):
        is_swallowed = not reminder_gate.is_other_business(words)
    return is_swallowed or reminder_gate.may_ask_for_a_dose(words, turn.rules.values())


def _may_be(words: str, rule: Rule) -> bool:
    """Whether words for a medicine could mean a stored one."""
    name = _name_of(rule)
    new, old = ingredients_in(words), ingredients_in(name)
    if new and old:
        return bool(new & old)
    if kind := drugs_of_kind(words):
        return not old or bool(kind & old)
    if new & drugs_of_kind(name):
        return True
    if not new and _names_no_drug(words):
        return True
    if is_japanese(words) != is_japanese(name) and not _names_no_drug(name):
        return True  # One of the two is not listed, so they cannot be compared.
    return _is_misspelt(words, rule)


def _is_misspelt(words: str, rule: Rule) -> bool:
    """Whether any of these words is nearly a name of a stored medicine, as "warfrin" is."""
    name = _name_of(rule)
    spellings = [*drug_in(name)[:1], *other_names(name)]
    return any(
        get_close_matches(word, spellings, n=1, cutoff=_LIKE_A_MISSPELLING)
        for word in re.findall("[a-z]{5,}|[ァ-ヿ]{4,}", words.lower())
    )


def _names_no_drug(words: str) -> bool:
    """Whether words are such as "your pills" or "her heart tablet"."""
    is_general = has_sign("any_medicine", words)
    return is_general or class_named_in(words).endswith(
        ("tablet", "tablets", "pill", "pills", "薬")
    )


def _share_a_name(name: str, rule: Rule) -> bool:
    """Whether two names spell their drug alike, as "Metformin MR" and "Metformin" do."""
    return any(x in name.lower() and x in _name_of(rule).lower() for x in other_names(name))


def _in_use(turn: Turn) -> list[Rule]:
    """The medicines that are not over. One that is paused may be resumed."""
    today = turn.local.date()
    return [
        rule
        for rule in turn.rules.values()
        if rule.medicine and (rule.end_date or today) >= today
        if rule.medicine.as_needed or rule.paused or has_doses_to_come(rule, turn)
    ]


def has_doses_to_come(rule: Rule, turn: Turn) -> bool:
    is_timed = rule.medicine is not None and bool(rule.medicine.doses)
    return is_timed and next_firing(rule, turn.home, turn.now) != inf


def _name_of(rule: Rule) -> str:
    assert rule.medicine
    return rule.medicine.name
