"""Checks how often a reading speaks, and to whom, against what was said of that."""

from hub.authoring.coverage.said import Said
from hub.authoring.coverage.used import Used
from hub.authoring.intent import Create, Link
from hub.authoring.reading.vocabulary import has
from hub.authoring.reading.words import find, shown
from hub.home.model import HOUR

_MAY_BE_SPOKEN = ("<for_another>", "<unending>")  # As in "remind me to ring the carer".


def _goes_on_until_done(made: Create) -> bool:
    has_an_end = any(condition.link is Link.UNTIL for condition in made.conditions)
    return bool(made.nag or has_an_end or made.terms.repeat or made.timing.interval)


def _is_met(used: Used) -> dict[str, bool]:
    """For each pattern of english.toml, whether a reading does what such words ask for."""
    watches = [made for made in used.made if made.written]
    return {
        "<for_always>": not any(made.once for made in watches),
        "<for_once>": all(made.once or made.timing.days for made in watches),
        "<for_another>": any(made.to or made.terms.steps for made in used.made),
        "<after_something>": used.goes_by_the_house or not any(x.timing.wait for x in used.made),
        "<hour_left_out>": any(x.seconds % HOUR for made in used.made for x in made.timing.clocks),
        "<unending>": any(map(_goes_on_until_done, used.made)),
    }


def unused_terms(said: Said, used: Used) -> str | None:
    """Words such as "every time", "just this once" or "tell the carer" that the reading ignores."""
    for pattern in (pattern for pattern, met in _is_met(used).items() if not met):
        for first, last, found in find(pattern, said.words):
            is_spoken = pattern in _MAY_BE_SPOKEN and used.says(found[0].split()[0])
            is_a_story = said.is_in_the_past(first) and not has("always", found[0])
            if not (is_spoken or is_a_story or said.is_taken_back(first, last)):
                return shown(said.words[first:last])
    return None


def invented_hearer(said: Said, used: Used) -> str | None:
    """The carer, if a reading tells her although the request is for the resident alone."""
    is_passed_on = any(x.terms.steps and not x.to for x in used.made)
    if is_passed_on and not has("<another_hearer>|<no_reply>", said.keys):
        return "carer"
    is_for_the_resident = has("(remind|tell|warn|prompt|ask) (<resident>|him|her)", said.keys)
    is_for_the_carer = any(x.to == "carer" and not x.also_resident for x in used.made)
    if is_for_the_carer and is_for_the_resident and not has("<another_hearer>", said.keys):
        return "carer"
    return None
