"""Drives daily, weekly and three-daily medicines through weeks of a doctor's and a carer's changes.

The model keeps only what was ordered: the amount from each day on, and which doses were skipped.
"""

import os
import random
from datetime import datetime, timedelta
from itertools import pairwise

import pytest

from hub.messages.events import Notice
from tests.core.medicine_cabinet import Cabinet, medicine

HOUR = 3600
SEEDS = range(int(os.environ.get("NUDGEHUB_SEEDS", "12")))
CARER = {"role": "carer", "by": "carer ben"}
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
# By the hours between doses: the timetables that a change chooses among.
TIMETABLES = {
    24: [f"every day at {hour:02}:00" for hour in (7, 8, 13, 18, 21)],
    72: [f"every 3 days from 2020-01-0{day} at 09:00" for day in (1, 2, 3)],
    168: [f"every {day} at 09:00" for day in WEEKDAYS],
}
LEAST_HOURS = {24: 12, 72: 54, 168: 126}  # Between a taking and a plain prompt.


class Household:
    """Each public method is one thing that may happen."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.gap_h = list(TIMETABLES)[seed % len(TIMETABLES)]
        self.when = self.random.choice(TIMETABLES[self.gap_h])
        self.amounts = {None: "1 tablet"}  # By the first day.
        self.before = (self.when, self.amounts)
        self.hub = Cabinet(self._file())
        self.skipped = set()  # The ids of entries.
        self.replies = []
        self.seen = 0  # How many sayings have been checked.
        self.last_asked = None  # The id of an entry.

    def _local(self, wall):
        return datetime.fromtimestamp(wall, self.hub.book.home.timezone)

    def _file(self):
        days = sorted(filter(None, self.amounts))
        doses = []
        for first, following in pairwise([None, *days, None]):
            keys = [f'amount = "{self.amounts[first]}"']
            keys += [f"start_date = {first}"] if first else []
            keys += [f"end_date = {following - timedelta(1)}"] if following else []
            doses.append((self.when, "\n".join(keys)))
        return {"pill": medicine(*doses, keys='until = "pillbox opens"')}

    def _edit(self, when, amounts):
        self.before = (self.when, self.amounts)
        self.when, self.amounts = when, amounts
        self.hub.edit(self._file())

    def _correct(self, outcome, **fields):
        reply = self.hub.command("correct", "pill", outcome=outcome, **CARER, **fields)
        self.replies.append(self.hub.words.say(reply.text))
        print(self.replies[-1])
        return reply.ok

    def _coming(self):
        wall = self.hub.wall
        sayings = self.hub.engine.forecast("pill").sayings(wall, wall + 4 * self.gap_h * HOUR)
        return [self._local(saying.at) for saying in sayings if not saying.is_open_already]

    def _skipped_ahead(self):
        entries = self.hub.record.values()
        return [x for x in entries if x.id in self.skipped and x.due_at.timestamp() > self.hub.wall]

    def change_days_or_time(self):
        self._edit(self.random.choice(TIMETABLES[self.gap_h]), self.amounts)

    def change_amount_from_a_later_day(self):
        day = self._local(self.hub.wall).date() + timedelta(self.random.randrange(1, 9))
        self._edit(self.when, self.amounts | {day: f"{self.random.randrange(2, 6)} tablets"})

    def undo(self):
        self._edit(*self.before)

    def hold(self):
        for due in self._coming()[: self.random.choice([1, 1, 3])]:
            assert self._correct("skipped", due=due)
            entries = self.hub.record.values()
            self.skipped |= {x.id for x in entries if (x.due_at, x.outcome) == (due, "skipped")}

    def lift_hold(self):
        for entry in self._skipped_ahead():
            self._correct("not_taken", due=entry.due_at)
            self.skipped.remove(entry.id)

    def pause_and_resume(self):
        self.hub.command("pause", "pill")
        self.hub.run_until(self.hub.wall + self.random.choice([60, self.gap_h * HOUR]))
        self.hub.command("resume", "pill")

    def move(self):
        for due in self._coming()[:1]:
            shift = timedelta(hours=round(self.random.uniform(-0.45, 0.45) * self.gap_h))
            self._correct("moved", due=due, at=due + shift)

    def take_an_extra_dose(self):
        self._correct("extra")

    def power_cut(self):
        self.hub.power_cut(self.hub.wall + self.random.choice([60, 2 * HOUR, 30 * HOUR]))

    def let_a_dose_come(self):
        for due in self._coming()[:1]:
            self.hub.run_until(due.timestamp() + 60)
            self._check_new_sayings()
            if self.random.random() < 0.8:
                self.hub.open_box()

    def _check_new_sayings(self):
        hub, sayings = self.hub, self.hub.sayings()
        for saying in (x for x in sayings[self.seen :] if x.delivery == 1):
            words = hub.words.say(saying.text)
            print(f"{saying.at:%a %d %H:%M}", words)
            entry = next((x for x in hub.record.values() if x.nudge == saying.id), None)
            if entry is None:  # It was asked for anew within this step.
                continue
            assert entry.id not in self.skipped, f"a skipped dose was asked for: {words}"
            if "do not take" in words:
                continue
            day = (entry.moved_from or entry.due_at).date()
            first = max((x for x in self.amounts if x and x <= day), default=None)
            assert self.amounts[first] in words
            if self.last_asked not in (None, entry.id):
                assert hub.record[self.last_asked].amount == entry.amount or "has changed" in words
            self.last_asked = entry.id
            taken = [x.at for x in hub.entries() if x.outcome == "taken" and x.at < saying.at]
            if taken and entry.due_at - max(taken) < timedelta(hours=LEAST_HOURS[self.gap_h]):
                assert "check first" in words, f"too soon after {max(taken)}: {words}"
        self.seen = len(sayings)

    def _check_that_each_long_gap_was_told(self):
        hub = self.hub
        notices = [x for x in hub.events if isinstance(x, Notice) and "anna" in x.to]
        told = [*self.replies, *(hub.words.say(notice.text) for notice in notices)]
        told = " ".join(x for x in told if "The usual gap" in x)
        timed = [x for x in hub.entries() if x.fills_slot or x.outcome == "taken"]
        said = [x for x in timed if x.fills_slot and x.outcome != "skipped"]
        for first, second in pairwise(timed):
            began = max(first.due_at, first.at or first.due_at)
            if second in said and second.due_at - began > timedelta(hours=1.25 * self.gap_h):
                assert f"to that of {second.due_at:%A} {second.due_at.day} " in told, second


@pytest.mark.parametrize("seed", SEEDS)
def test_each_prompt_is_as_ordered_and_no_odd_gap_goes_untold(seed):
    home = Household(seed)
    happenings = [name for name in vars(Household) if not name.startswith("_")]
    for _ in range(25):
        name = home.random.choice([*happenings, *["let_a_dose_come"] * 6])
        getattr(home, name)()
        print(f"{home._local(home.hub.wall):%a %d %H:%M}", name, home.when, home.amounts)
        home.hub.run_until(home.hub.wall + 400)
        home._check_new_sayings()
    print(*home.hub.outcomes(), *home.hub.told_carer(), sep="\n")
    home._check_that_each_long_gap_was_told()
