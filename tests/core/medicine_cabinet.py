"""The core with medicines in it, on a clock that a test moves in leaps."""

import json
from dataclasses import replace
from math import ceil

from hub.core.engine import Engine
from hub.core.inputs import CarryOn, ClockSet, Edit, Start, Tick
from hub.language import Wording
from hub.messages.commands import Command
from hub.messages.events import Delivery, Notice
from hub.messages.readings import SensorReading
from hub.triggers.book import load_rule
from tests.household import at, book_of

CARER = '[outputs.anna]\nkind = "webhook"\nurl = "http://127.0.0.1:9/anna"\ncarer = true\n'


class Cabinet:
    def __init__(self, files, start="06:00", **settings):
        self.empty = book_of({}, more=CARER, **settings)
        self.words = Wording(self.empty.home.language)
        self.book = self._book(files)
        self.events = []
        self.record = {}  # The latest version of each entry, by its id.
        self._boot({}, self.time(start))
        self.step(SensorReading("pillbox", False))

    def _book(self, files, removed=()):
        book = replace(self.empty, rules={}, removed=frozenset(removed))
        for name, text in files.items():
            book.rules[name], problems = load_rule(name, f"{name}.toml", text, book.home, None)
            assert book.rules[name], problems
        return book

    def _boot(self, docs, wall):
        self.engine = Engine(self.book, json.loads(json.dumps(docs)), live=False)
        self.now = self.engine.start_time(wall)
        self.step(Start(wall))

    def time(self, when):
        return at(when, self.empty) if isinstance(when, str) else when

    @property
    def wall(self):
        return self.engine.on_wall(self.now)

    def step(self, *inputs):
        effects = self.engine.step(self.now, inputs)
        self.events += effects.events
        self.record |= {entry.id: entry for entry in effects.doses}
        return effects

    def run_until(self, when):
        end = self.engine.steady(self.time(when))
        while self.now < end:
            self.now = min(
                end, max(self.now + 1, ceil(min(end, max(self.now, self.engine.next_wake))))
            )
            self.step(Tick())
        return self

    def power_cut(self, until, docs=None):
        self._boot(self.engine.state() if docs is None else docs, self.time(until))
        self.step(SensorReading("pillbox", False))

    def set_clock(self, when):
        self.step(ClockSet(self.time(when)))

    def edit(self, files, removed=()):
        self.book = self._book(files, removed)
        self.step(Edit(self.book), CarryOn())

    def command(self, do, rule=None, **fields):
        [(_, reply)] = self.step(Command(do, rule, **fields)).replies
        return reply

    def open_box(self):
        self.step(SensorReading("pillbox", True))
        self.step(SensorReading("pillbox", False))

    def rule(self, name):
        return next(rule for rule in self.engine.view().rules if rule.name == name)

    def sayings(self):
        return [e for e in self.events if isinstance(e, Delivery) and e.kind == "nudge"]

    def said(self):
        """Such as "10 08:00 It is time for Aspirin.", where 10 is the day of the month."""
        return [f"{event.at:%d %H:%M} {self.words.say(event.text)}" for event in self.sayings()]

    def first_said(self):
        return [f"{event.at:%d %H:%M}" for event in self.sayings() if event.delivery == 1]

    def told_carer(self):
        sent = (e for e in self.events if isinstance(e, Delivery | Notice) and "anna" in e.to)
        sent = (event for event in sent if event.rule or event.kind == "hub_back")
        carer = Wording(self.empty.home.language, "carer")
        return [f"{event.at:%d %H:%M} {carer.say(event.text)}" for event in sent]

    def entries(self):
        listed = (entry for entry in self.record.values() if entry.outcome != "planned")
        return sorted(listed, key=lambda entry: (entry.due_at, entry.rule))

    def outcomes(self):
        return [f"{entry.due_at:%d %H:%M} {entry.outcome}" for entry in self.entries()]


def medicine(*doses, name="Aspirin", keys=""):
    """A medicine's file. A dose is its `when`, or (its `when`, its further keys)."""
    text = f'medicine = "{name}"\n{keys}\n'
    for dose in doses:
        when, more = (dose, "") if isinstance(dose, str) else dose
        text += f'[[dose]]\nwhen = "{when}"\n{more}\n'
    return text
