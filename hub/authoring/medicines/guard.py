"""Keeps words about a stored medicine from the readers that would make a prompt of them.

"No warfarin tonight" must never become a reminder that says "Warfarin", nor "hold the apixaban" a
second medicine. No list of verbs could catch every such order, so the test is the other way round:
what names a stored medicine is asked about, unless it is plainly a label, an errand or a watch.
"""

import re
from collections.abc import Iterable

from hub.authoring.directions import Label, read_label
from hub.authoring.directions.drug_names import drugs_in
from hub.authoring.directions.signs import has_sign
from hub.authoring.directions.tokens import tidied, word_list
from hub.authoring.medicines import reminder_gate
from hub.authoring.medicines.facts import Facts
from hub.authoring.medicines.names import short_name
from hub.authoring.medicines.tokens import is_such
from hub.authoring.medicines.twins import has_doses_to_come, if_stored_under_another_name
from hub.authoring.turn import Turn
from hub.messages.commands import Answer
from hub.triggers.book import Rule
from hub.triggers.medicine import drug_in


def instead_of_a_reminder(text: str, turn: Turn) -> Answer | None:
    """What to say, if these words may not become an ordinary reminder. None if they may."""
    facts, words = Facts(turn), tidied(text)
    stored = stored_medicine_in(words, turn)
    if stored is None or has_sign("watch", words) or has_sign("pet", words):
        return None
    if not reminder_gate.is_negated(words) and (
        _is_an_errand(words) or _is_a_plain_dose(words, turn)
    ):
        return None
    name = read_label(words, turn.home, turn.local)[0].keys.get("medicine", "")
    return if_stored_under_another_name(name, turn) or Answer(
        "refused", facts.not_understood(short_name(stored))
    )


def stored_medicine_in(text: str, turn: Turn) -> Rule | None:
    """The first stored medicine that a text names, be it by a brand."""
    return _named_in(text, turn.rules.values()) or _under_another_name(text, turn)


def _under_another_name(text: str, turn: Turn) -> Rule | None:
    drugs = drugs_in(text)
    rules = turn.rules.values()
    return next((x for x in rules if x.medicine and drugs & drugs_in(x.medicine.name)), None)


def instead_of_a_medicine(label: Label, turn: Turn) -> Answer | None:
    """What to say, if a label has a stored medicine's name among words that nobody knows."""
    name = label.keys.get("medicine", "")
    if question := if_stored_under_another_name(name, turn):
        return question
    own = _named_in(name, turn.rules.values())
    if label.is_single and own and has_doses_to_come(own, turn):  # It would be a second prompt.
        return Answer("refused", Facts(turn).not_understood(short_name(own)))
    strange = [(words, _named_in(words, turn.rules.values())) for words in label.unknown]
    if own and not _is_known_name(name, turn):
        strange.append((name, own))
    for words, stored in strange:
        if stored and stored.medicine:
            values = {"name": stored.medicine.name, "short": short_name(stored), "words": words}
            return Answer("refused", Facts(turn).words("name_holds_another", **values))
    return None


def _named_in(text: str, rules: Iterable[Rule]) -> Rule | None:
    """The first of these medicines that a text names. "Your pills" is no name."""
    lower = text.lower()
    for rule in rules:
        if not rule.medicine:
            continue
        drug = drug_in(rule.medicine.name)
        names = [short_name(rule), *re.findall("[ァ-ヿ]{3,}", rule.medicine.name)[:1]]
        names += [word for word in drug if reminder_gate.names_a_medicine(word)]
        if len(drug) > 1 and rule.medicine.name[0].isupper() and _is_a_variant(drug[1:]):
            names.append(drug[0])  # "Humulin", of "Humulin M3".
        for name in names:
            is_general = is_such("not_a_name", name) or has_sign("general_word", name)
            if not is_general and re.search(f"(?<![a-z]){re.escape(name)}(?![a-z])", lower):
                return rule
    return None


def _is_known_name(name: str, turn: Turn) -> bool:
    """Whether a name is a stored one, with at most a form or another drug: "Metformin MR"."""
    rest = " ".join(drug_in(name))
    stored = {x for rule in turn.rules.values() if rule.medicine for x in _words_of(rule)}
    for word in sorted(stored, key=len, reverse=True):
        rest = re.sub(f"(?<![a-z]){re.escape(word)}(?![a-z])", " ", rest)
    return _is_a_variant(rest.split())


def _words_of(rule: Rule) -> tuple[str, ...]:
    assert rule.medicine
    return drug_in(rule.medicine.name)


def _is_a_variant(words: Iterable[str]) -> bool:
    """Whether each word is a form, a salt, a drug or a single letter."""
    variants = word_list("english")["words"]["variants"].split()
    return all(
        word in variants or re.fullmatch("[a-z]", word) or reminder_gate.is_a_drug(word)
        for word in words
    )


def _is_an_errand(words: str) -> bool:
    """Whether the errand is what is asked for, and no aside such as "the pharmacist said"."""
    return has_sign("asked_errand", words) and not has_sign("swallowing", words)


def _is_a_plain_dose(words: str, turn: Turn) -> bool:
    """Whether the strict grammar reads all the words as a wish to be reminded of that medicine."""
    label = read_label(words, turn.home, turn.local)[0]
    if label.problem or label.unknown or not label.keys.get("medicine"):
        return False
    return instead_of_a_medicine(label, turn) is None
