"""The last check before a reminder is offered: a dose never leaves as an ordinary rule.

An ordinary rule fails silently and keeps no record. So a request that has any medicine word is
stopped, unless it is plainly something else. The words are in directions/english.toml.
"""

from hub.authoring.directions.signs import has_sign, without_sign
from hub.authoring.directions.tokens import tidied, tokens_of
from hub.authoring.planning.plan import Plan
from hub.authoring.reading.vocabulary import word_set


class IsADose(Exception):
    """A request was about to become an ordinary reminder. `words` are those of all its turns."""

    def __init__(self, words: str) -> None:
        super().__init__(words)
        self.words = words


def names_a_medicine(words: str) -> bool:
    """Whether a text has a word such as "puffer", a known drug, or a word with a drug's ending."""
    text = without_sign("no_medicine", without_sign("harmless", tidied(words)))
    is_known = any(word.strip(".,;:!?") in word_set("drugs") for word in text.lower().split())
    return is_known or has_sign("medicine_word", text)


def check(words: str, plan: Plan) -> None:
    """Raise IsADose unless the plan that was made of these words may be an ordinary rule."""
    text = tidied(words)
    if not names_a_medicine(f"{text} {plan.say}"):
        return
    if not (_is_other_business(text) or _is_for_one_time(text, plan)):
        raise IsADose(words)


def check_unplanned(words: str) -> None:
    """Raise IsADose for a medicine's request that has several times and could not be planned."""
    if names_a_medicine(words) and not _is_other_business(tidied(words)):
        raise IsADose(words)


def _is_other_business(text: str) -> bool:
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
