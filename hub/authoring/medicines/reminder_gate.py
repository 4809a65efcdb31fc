"""The last check before a reminder is offered: a dose never leaves as an ordinary rule.

An ordinary rule fails silently and keeps no record. So a request that has any medicine word is
stopped, unless it is plainly something else. The words are in directions/english.toml.
"""

import re
from collections.abc import Iterable

from hub.authoring.directions.drug_names import ingredients_in
from hub.authoring.directions.signs import has_sign, without_sign
from hub.authoring.directions.tokens import tidied, tokens_of
from hub.authoring.medicines.names import short_name
from hub.authoring.planning.plan import Plan
from hub.authoring.reading.vocabulary import word_set
from hub.triggers.book import Rule


class IsADose(Exception):
    """A request was about to become an ordinary reminder. `words` are those of all its turns."""

    def __init__(self, words: str) -> None:
        super().__init__(words)
        self.words = words


def names_a_medicine(words: str) -> bool:
    """Whether a text has a word such as "puffer", a known drug, or a word with a drug's ending."""
    text = without_sign("no_medicine", without_sign("harmless", tidied(words)))
    is_known = any(word.strip(".,;:!?") in word_set("drugs") for word in text.lower().split())
    return is_known or bool(ingredients_in(text)) or has_sign("medicine_word", text)


def is_a_drug(word: str) -> bool:
    """Whether a word is the name of a drug that the word lists have."""
    return word in word_set("drugs")


def is_negated(words: str) -> bool:
    """Whether a text has a "no" or a "not", besides that of "if she hasn't" or "don't forget"."""
    return has_sign("negation", without_sign("idle_negation", tidied(words)))


def is_a_remark_on_medicine(words: str) -> bool:
    """Whether a text has a medicine word, and is neither an errand nor a thing to be done."""
    text = tidied(words)
    is_an_order = any(token.kind in ("verb", "lead_in") for token in tokens_of(text))
    return names_a_medicine(words) and not (is_an_order or is_other_business(text))


def _is_about_a_medicine(words: str, rules: Iterable[Rule]) -> bool:
    """Whether a text has a medicine word, or the name of one of this home's medicines."""
    names = (re.escape(short_name(rule)) for rule in rules if rule.medicine)
    text = tidied(words).lower()
    return names_a_medicine(words) or any(re.search(f"(?<![a-z]){x}(?![a-z])", text) for x in names)


def check(words: str, plan: Plan, rules: Iterable[Rule]) -> None:
    """Raise IsADose unless the plan that was made of these words may be an ordinary rule."""
    text = tidied(words)
    if not _is_about_a_medicine(f"{text} {plan.say}", rules):
        return
    if is_other_business(text):
        return
    loses_a_negation = is_negated(text) and not is_negated(plan.say)
    if loses_a_negation or not _is_for_one_time(text, plan):
        raise IsADose(words)


def may_ask_for_a_dose(words: str, rules: Iterable[Rule]) -> bool:
    """Whether a text is about a medicine, and is no errand, watch or pet's."""
    return _is_about_a_medicine(words, rules) and not is_other_business(tidied(words))


def check_unplanned(words: str, rules: Iterable[Rule]) -> None:
    """Raise IsADose for a medicine's request that has several times and could not be planned."""
    if may_ask_for_a_dose(words, rules):
        raise IsADose(words)


def is_other_business(text: str) -> bool:
    """Whether the words are a watch, a pet's, or an errand with no dose beside it."""
    if has_sign("watch", text) or has_sign("pet", text):
        return True
    is_errand = has_sign("plain_errand", text) or has_sign("japanese_errand", text)
    return is_errand and not has_sign("swallowing", text)


def _is_for_one_time(text: str, plan: Plan) -> bool:
    """Whether the plan fires once, and the words themselves name that one time."""
    if not (plan.once or plan.date) or has_sign("again_and_again", text):
        return False
    kinds = [token.kind for token in tokens_of(text)]
    if kinds.count("clock") > 1 or (kinds.count("slot") > 1 and "clock" not in kinds):
        return False
    return has_sign("one_time", text) or bool({"clock", "start", "weekdays"}.intersection(kinds))
