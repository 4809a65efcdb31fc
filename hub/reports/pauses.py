"""What a pause with an end does to a medicine.

"Pause the warfarin until Monday" may mean that Monday's dose is taken, or that it is not. So
whoever gives the pause is told which dose comes first after it.
"""

from hub.core import forecast
from hub.home.model import Home
from hub.home.times import iso
from hub.messages.phrase import Phrase, phrase
from hub.reports.agenda import MAX_LOOKS_FOR_FIRST
from hub.triggers.book import Rule


def first_dose_after(pause_s: int, rule: Rule, home: Home, now: float) -> Phrase | None:
    """A sentence that names the first dose after a pause that begins now.

    None if the rule has no doses, or if the clock cannot tell when the next one is.
    """
    if not rule.is_dose:
        return None
    ahead = forecast.of_new_rule(rule, home, now, {}, paused_for_s=pause_s)
    first = next(ahead.sayings(max_looks=MAX_LOOKS_FOR_FIRST), None)
    if first is None:
        return None
    at = iso(first.at, home.timezone)
    if rule.medicine:
        return phrase("reply.medicine_after_pause", name=rule.medicine.name, at=at)
    return phrase("reply.dose_after_pause", at=at)
