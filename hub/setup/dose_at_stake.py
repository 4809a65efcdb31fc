"""The dose that the hub would note as taken if a sensor were tested now."""

from datetime import datetime, timedelta
from typing import NamedTuple

from hub.home.sensors import Sensor
from hub.messages.view import View
from hub.store.unheard import sensors_of
from hub.triggers.book import Book
from hub.triggers.medicine import EARLY_S, LATE_ANSWER_S

TEST_S = 900  # How long a test may take.


class DoseAtStake(NamedTuple):
    due: datetime
    free: datetime  # From then on a test does not count for it, even if it was never taken.


def dose_at_stake(sensor: Sensor, book: Book, view: View | None) -> DoseAtStake | None:
    """The earliest dose that is open, is soon due, or was missed and can still be taken late."""
    if view is None:
        return None
    late, dues = timedelta(seconds=LATE_ANSWER_S), []
    for shown in view.rules:
        rule = book.rules.get(shown.name)
        if not (rule and rule.is_dose):
            continue
        if sensor.means != "done" and sensor.name not in sensors_of(rule, book.home):
            continue
        dues += [each.dose_due or each.at for each in view.nudges if each.rule == rule.name]
        missed = (x for x in view.lapses if x.rule == rule.name and x.kind in ("missed", "unknown"))
        dues += [each.at for each in missed if view.at < each.at + late]
        early_s = rule.early_by or (EARLY_S if rule.medicine else 0)
        if shown.next and shown.next <= view.at + timedelta(seconds=early_s + TEST_S):
            dues.append(shown.next)
    return DoseAtStake(min(dues), max(dues) + late) if dues else None
