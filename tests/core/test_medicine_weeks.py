"""Drives a tapering course through days of mishaps, beside a model of what was prescribed.

The model knows nothing of ledgers. It knows each dose by its day and by whether it is the morning's
or the evening's, and keeps only what people did.
"""

import os
import random
from datetime import datetime, timedelta
from itertools import pairwise

import pytest

from hub.home.times import DAY_S
from hub.messages.events import Delivery, Notice
from hub.upkeep.dose_keeping import docs_with_present_ledgers
from tests.core.medicine_cabinet import Cabinet, medicine

HOUR = 3600
STEPS = {"3 tablets": 3, "2 tablets": 4, "1 tablet": 3}  # Each amount, and its number of doses.
COURSE = [amount for amount, times in STEPS.items() for _ in range(times)]
STOCK = 100
SEEDS = range(int(os.environ.get("NUDGEHUB_SEEDS", "40")))


def prescription(morning, evening):
    when = f"every day at {morning} and {evening}"
    doses = [(when, f'amount = "{amount}"\ntimes = {times}') for amount, times in STEPS.items()]
    return {"pred": medicine(*doses, keys=f'until = "pillbox opens"\nstock = {STOCK}')}


class Model:
    """What people have done, and what must therefore hold."""

    def __init__(self, hub):
        self.hub = hub
        self.settled = {}  # By dose: how many events there were when it was taken or skipped.
        self.taken = set()

    def dose_at(self, time):
        return (time.date(), time.hour >= 14)

    def dose_now(self):
        return self.dose_at(datetime.fromtimestamp(self.hub.wall, self.hub.book.home.timezone))

    def note_settled(self, dose, *, is_taken):
        self.settled.setdefault(dose, len(self.hub.events))
        if is_taken:
            self.taken.add(dose)

    def check(self):
        hub, entries = self.hub, self.hub.entries()
        by_dose = {self.dose_at(entry.due_at): entry for entry in entries}
        assert len(by_dose) == len(entries), "a dose has two entries"
        first, last = min(by_dose), max(by_dose)
        days = [first[0] + timedelta(n) for n in range((last[0] - first[0]).days + 1)]
        every = {
            (day, late) for day in days for late in (False, True) if first <= (day, late) <= last
        }
        assert every <= by_dose.keys(), "a dose has no entry"
        assert {dose for dose in by_dose if by_dose[dose].outcome == "taken"} == self.taken

        by_nudge = {entry.nudge: dose for dose, entry in by_dose.items()}
        for number, event in enumerate(hub.events):
            if isinstance(event, Delivery) and event.kind == "nudge":
                dose = by_nudge.get(event.id) or self.dose_at(event.at - timedelta(hours=1))
                assert number < self.settled.get(dose, number + 1), "a settled dose was asked for"

        counted = [entry for entry in entries if entry.said or entry.outcome == "taken"]
        assert [entry.amount for entry in counted] == COURSE
        used = sum(int(entry.amount[0]) for entry in entries if entry.outcome == "taken")
        assert hub.rule("pred").medicine.stock == STOCK - used
        assert hub.rule("pred").status == "retired"

        to_carer = [e for e in hub.events if isinstance(e, Delivery | Notice) and "anna" in e.to]
        for entry in entries:
            if entry.outcome in ("missed", "unknown"):
                alarms = [e.id for e in to_carer if e.kind == "escalation"]
                # One notice covers all the doses of a power cut, and names the last.
                told = str([e.text for e in to_carer if e.kind in ("missed", "hub_back")])
                missed = [e for e in hub.events if isinstance(e, Notice) and e.kind == "missed"]
                lost = [e.due for e in missed if repr(e.text) in told]
                was_lost = any(timedelta(0) <= due - entry.due_at < timedelta(2) for due in lost)
                assert entry.nudge in alarms or (entry.outcome == "unknown" and was_lost), entry


class Household:
    """Each public method is one thing that may happen."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.times = ("08:00", "20:00")
        self.hub = Cabinet(prescription(*self.times), start="05:00")
        self.model = Model(self.hub)
        self.backup = (self.hub.engine.state(), self.times)

    def _is_asking(self):
        return bool(self.hub.engine.view().nudges)

    def _latest_answer(self, before):
        changed = [e for e in self.hub.entries() if e.outcome == "taken" and e.id not in before]
        assert len(changed) <= 1, "one answer settled two doses"
        for entry in changed:
            dose = self.model.dose_at(entry.due_at)
            if entry.doubt == "too early":  # Not a carer's word, so it is asked about once more.
                assert entry.due_at.timestamp() - self.hub.wall > HOUR
                self.model.taken.add(dose)
            else:
                self.model.note_settled(dose, is_taken=True)
        return changed

    def take(self):
        before = {entry.id for entry in self.hub.entries() if entry.outcome == "taken"}
        was_asking = any(not nudge.asked_again for nudge in self.hub.engine.view().nudges)
        is_over = self.hub.rule("pred").status == "retired"  # A Done then would be an extra dose.
        if self.random.random() < 0.5 or is_over:
            self.hub.open_box()
        else:
            self.hub.command("done", "pred", by="carer anna", role="carer")
        assert self._latest_answer(before) or not was_asking

    def take_early(self):
        coming = self.hub.rule("pred").next
        if coming and coming.timestamp() - self.hub.wall > HOUR and not self._is_asking():
            self.hub.run_until(coming.timestamp() - self.random.randrange(60, HOUR))
            self.take()

    def skip(self):
        if any(not nudge.asked_again for nudge in self.hub.engine.view().nudges):
            self.hub.command("skip", "pred", role="resident", by="page")
            self.model.note_settled(self.model.dose_now(), is_taken=False)

    def snooze(self):
        self.hub.command("snooze", "pred", seconds=self.random.choice([600, 4 * HOUR, DAY_S]))

    def pause(self):
        self.hub.command("pause", "pred")
        self.hub.run_until(self.hub.wall + self.random.choice([60, HOUR, 14 * HOUR]))
        self.hub.command("resume", "pred")

    def pause_for_a_while(self):
        self.hub.command("pause", "pred", seconds=self.random.choice([HOUR, 14 * HOUR]))
        if self.random.random() < 0.5:
            self.power_cut()
        self.hub.run_until(self.hub.wall + 14 * HOUR)

    def edit(self):
        morning = f"{self.random.randrange(6, 11):02}:{self.random.choice(['00', '30'])}"
        evening = f"{self.random.randrange(17, 21)}:00"
        before = self.times
        self.times = self.random.choice(
            [(morning, before[1]), (before[0], evening), (morning, evening)]
        )
        self.hub.edit(prescription(*self.times))
        if self.random.random() < 0.3:
            self.hub.run_until(self.hub.wall + 30)
            self.times = before
            self.hub.edit(prescription(*before))

    def remove_and_undo(self):
        self.hub.edit({}, removed=self.random.choice([["pred"], []]))
        self.hub.run_until(self.hub.wall + 20)
        self.hub.edit(prescription(*self.times))

    def power_cut(self):
        self.hub.power_cut(self.hub.wall + self.random.choice([2, 600, 2 * HOUR, 30 * HOUR]))

    def make_backup(self):
        self.backup = (self.hub.engine.state(), self.times)

    def restore(self):
        docs, self.times = self.backup
        docs = docs | docs_with_present_ledgers(docs, self.hub.engine.state())
        self.hub.book = self.hub._book(prescription(*self.times))
        self.hub.power_cut(self.hub.wall + 30, docs)

    def set_clock(self):
        self.hub.set_clock(self.hub.wall + self.random.choice([-HOUR, -90, 90, HOUR]))

    def wait(self):
        coming = self.hub.rule("pred").next
        if coming and self.random.random() < 0.6:
            self.hub.run_until(coming.timestamp() + self.random.choice([1, 700, 4000]))
        else:
            self.hub.run_until(self.hub.wall + self.random.randrange(400, 5 * HOUR))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_course_is_as_prescribed_whatever_befalls_it(seed):
    home = Household(seed)
    mishaps = [name for name in vars(Household) if not name.startswith("_")]
    for _ in range(40):
        name = home.random.choice([*mishaps, "take", "take", *["wait"] * 4])
        print(datetime.fromtimestamp(home.hub.wall, home.hub.book.home.timezone), name, home.times)
        getattr(home, name)()
        home.hub.run_until(home.hub.wall + 400)
    home.hub.run_until(home.hub.wall + 8 * DAY_S)
    print(*home.hub.outcomes(), sep="\n")
    home.model.check()


# Each timetable, the hours between its doses, and the fewest hours that may pass between takings.
SPACINGS = [
    ("every wednesday at 08:00", 168, 126),
    ("every day at 08:00", 24, 12),
    ("every day at 08:00 and 20:00", 12, 6),
]


def take_somehow(hub, chance, gap_s):
    """Take a dose by any route, report one from earlier, move one, or go away or come back."""
    who = chance.choice([{"role": "carer", "by": "carer ben"}, {"role": "resident", "by": "chat"}])
    earlier = datetime.fromtimestamp(hub.wall - chance.uniform(0, gap_s), hub.book.home.timezone)
    some_due = chance.choice(hub.entries()[-3:]).due_at
    next_due = (hub.rule("pill").next or some_due).timestamp()
    moved = datetime.fromtimestamp(next_due + chance.uniform(-0.5, 0.5) * gap_s, earlier.tzinfo)
    fields = chance.choice(
        [
            None,
            None,
            {"do": "done", **who},
            {"do": "correct", "outcome": "taken", "at": earlier, **who},
            {"do": "correct", "outcome": "taken", "at": earlier, "due": some_due, **who},
            {"do": "correct", "outcome": "extra", "at": earlier, **who},
            {"do": "correct", "outcome": "skipped", **who},
            *[{"do": "correct", "outcome": "moved", "at": moved, **who}] * 2,
            {"do": "flag", "flag": "away", "on": chance.random() < 0.4},
        ]
    )
    if fields:
        hub.command(rule=None if fields["do"] == "flag" else "pill", **fields)
    else:
        hub.open_box()


def takings_too_close(hub, least_s):
    taken = sorted((x.at.timestamp(), x.id) for x in hub.entries() if x.outcome == "taken")
    return {(a, b) for a, b in pairwise(taken) if b[0] - a[0] < least_s}


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 3])
def test_no_two_takings_are_too_close_without_an_alarm(seed):
    chance = random.Random(seed)
    when, gap_h, least_h = SPACINGS[seed % len(SPACINGS)]
    hub = Cabinet({"pill": medicine(when, keys='until = "pillbox opens"')}).run_until("08:05")
    for _ in range(15):
        close, told = takings_too_close(hub, least_h * HOUR), len(hub.events)
        take_somehow(hub, chance, gap_h * HOUR)
        for (_, first), (_, second) in takings_too_close(hub, least_h * HOUR) - close:
            were_close = {first, second} <= {name for pair in close for _, name in pair}
            alarms = [x for x in hub.events[told:] if isinstance(x, Notice) and x.urgent]
            assert were_close or any("anna" in alarm.to for alarm in alarms)
            assert hub.record[first].too_soon or hub.record[second].too_soon
        coming = hub.rule("pill").next
        if coming and chance.random() < 0.5:
            hub.run_until(coming.timestamp() + chance.choice([-1800, 60, 7000]))
        hub.run_until(hub.wall + chance.choice([400, 400, chance.uniform(400, gap_h * HOUR)]))
