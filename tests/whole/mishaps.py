"""The simulated world, with what a household adds: outputs that die for a long time, damaged and
missing files, a clock that is wrong either way, and edits and renames while a nudge is open.

The judge knows one rule: a warning was got by someone, once, or someone was told that it was not.
"""

from collections import Counter
from functools import cache

from hub.core.engine import Engine
from hub.core.inputs import CarryOn, ClockSet, Edit, Start, Trouble
from hub.messages.events import Delivery, Outcome, Receipt
from hub.messages.readings import ServiceStatus
from hub.store.blackboard import Blackboard
from hub.store.journal import JOURNAL, SNAPSHOTS
from tests.household import at, book_of
from tests.whole.simulator import SLACK_S, SLOT_S, World

RULES = {
    "stove": 'when = "door opens while stove is on"\npriority = "high"',
    "heat": 'when = "3 min after heater turns off"',
    "pills": 'when = "every day at 22:30"',
    "alarm": 'when = "hatch opens"\npriority = "high"\nuntil = "pillbox opens"\n'
    'escalate = { after = "4 min", to = "carer" }',
}
SLOTS = 9
LONGEST_OUTAGE_S = 2400
# A hub whose saved state was destroyed cannot know what it has said, and errs towards saying it.
AFTER_A_LOSS = "doubled after a loss of state that was told"
TOLD_WITHIN_S = 600 + 2 * SLACK_S  # Someone is told, or the news is on its way, within this.


@cache
def edition(wording, renamed):
    rules = {name: f'say = "{name} {wording}"\n{keys}' for name, keys in RULES.items()}
    return book_of({name + "_2" * renamed: text for name, text in rules.items()})


class Household(World):
    """`got` is what reached a person; `news` is each notice and when it was raised."""

    def __init__(self, seed):
        self.broken = Counter()  # How many reasons each output has for being out of order.
        self.wording, self.renamed, self.clock_is_wrong = 0, False, False
        self.book = edition(0, False)
        self.got, self.news, self.made_at, self.damaged_at = [], {}, {}, []
        super().__init__(seed)
        self.disk.set_aside = lambda name: self.disk.files.pop(name)

    def _plan(self):
        rng = self.rng
        for name in ("door", "hatch", "pillbox", "stove", "heater"):
            self._sense(self.start + 2, name, 0 if name in ("stove", "heater") else False)
        self._later(at("22:30", edition(0, False)), lambda: self.due.append(("pills", self.now, 0)))
        mishaps = (self._outage, self._outage, self._outage, self._service_dies, self.crash)
        mishaps += (self._damage, self._edit, self._rename, self._wrong_clock)
        for slot in range(SLOTS):
            t = self.start + slot * SLOT_S + rng.uniform(240, 300)
            rng.choice([self._leave, self._heat, self._alarm])(t)
            for mishap in rng.sample(mishaps, rng.randrange(4)):
                self._later(t + rng.choice([-60, 0, 60, 120, 240]) + rng.uniform(-9, 9), mishap)
        self._later(self.start + SLOTS * SLOT_S + 2 * LONGEST_OUTAGE_S, lambda: None)

    def _alarm(self, t):
        for after_s, name, value in (0, "hatch", 1), (9, "hatch", 0), (800, "pillbox", 1):
            self._sense(t + after_s, name, bool(value))
        self._sense(t + 809, "pillbox", False)
        self._expect(t, "alarm")
        self._expect(t + 240, "alarm to the carer")

    # Mishaps

    def _outage(self):
        output = self.rng.choice(["speaker", "tablet", "carer"])
        self.broken[output] += 1
        back_at = self.now + self.rng.uniform(0, LONGEST_OUTAGE_S)
        self._later(back_at, lambda: self.broken.subtract([output]))

    def _service_dies(self):
        if self.output_up:
            self.output_up = False
            self._to_evaluator(ServiceStatus("output", "main", False))
            self._later(self.now + self.rng.uniform(0, LONGEST_OUTAGE_S), self._output_returns)

    def crash(self):
        # Booting with a wrong clock looks just like a long power cut, so no hub could tell.
        if not self.clock_is_wrong:
            super().crash()

    def _damage(self):
        if self.clock_is_wrong or not self.engine or self.now < self.calm_until:
            return
        self.crash()
        files, name = self.disk.files, self.rng.choice([JOURNAL, JOURNAL, *SNAPSHOTS])
        data, how = files.get(name, b""), self.rng.choice(["cut", "emptied", "missing", "flipped"])
        place = self.rng.randrange(len(data) or 1)
        flipped = bytes(byte ^ 1 << self.rng.randrange(8) for byte in data[place : place + 1])
        files[name] = {
            "cut": data[:place],
            "flipped": data[:place] + flipped + data[place + 1 :],
        }.get(how, b"")
        if how == "missing":
            del files[name]
        if name == JOURNAL:
            self.damaged_at.append(self.now)

    def _edit(self):
        self._take_up(1 - self.wording, self.renamed)

    def _rename(self):
        self._take_up(self.wording, not self.renamed)

    def _take_up(self, wording, renamed):
        """A save that is both renamed and reworded is a new rule, so each is seen on its own."""
        if self.engine and self.now > self.calm_until:
            self.wording, self.renamed, self.book = wording, renamed, edition(wording, renamed)
            self.step(Edit(self.book), CarryOn())
            self.calm_until = self.now + 1

    def _wrong_clock(self):
        def set_clock(skew):
            self.skew, self.clock_is_wrong = skew, True
            self.step(ClockSet(self.now + skew))
            if not skew:  # Until that is saved, the hub's own record of the time is wrong.
                self._later(self.now + 1, lambda: setattr(self, "clock_is_wrong", False))

        if self.engine and not self.clock_is_wrong:
            set_clock(self.rng.choice([-1, 1]) * self.rng.choice([900, 3600, 86400, 400 * 86400]))
            self._later(self.now + self.rng.uniform(3, 200), lambda: set_clock(0))

    def _bad_luck(self, chance):
        return not self.clock_is_wrong and super()._bad_luck(chance / 4)

    # The evaluator and the outputs

    def boot(self):
        self.blackboard = board = Blackboard(self.disk)
        self.engine, self.unsaved = Engine(self.book, board.docs()), {}
        self.base = self.engine.start_time(self.now) - self.now
        self.ticked, self.calm_until = self.now, self.now + (SLACK_S if self.disk.writes else 1)
        heard = [item for item in self.queue if not isinstance(item, ServiceStatus)]
        start = Start(self.now, [*heard, *self.retained.values()], lost_state=board.lost)
        trouble = [Trouble("storage", board.damage)] if board.damage else []
        self.step(start, ServiceStatus("output", "main", self.output_up), *trouble)

    def carry(self, effects):
        for event in effects.events:
            if event.type == "nudge":
                self.made_at.setdefault(event.id, self.now)
            if event.type == "notice" and event.to:
                self.news.setdefault(event.id, (event, self.now))
        for event in (*effects.events, *effects.again, *effects.retries):
            if event.type in ("nudge", "notice") and self.output_up:
                for output in event.to:
                    self._hand_to(output, event)

    def _hand_to(self, output, event):
        key, outcome = (output, event.id, event.delivery), Outcome.DELIVERED
        if self.broken[output] > 0 and key not in self.ledger:
            outcome = Outcome.WAITING if output == "tablet" else Outcome.FAILED
        elif key not in self.ledger:
            self.ledger.add(key)
            self.got.append((event, output, self.now))
        receipt = Receipt(event.at, event.id, output, outcome, event.delivery, "It is down.")
        self._later(self.now + 2, lambda: self._to_evaluator(receipt))

    # The judge

    def _judge(self):
        faults, seen = [], {event.id for event, _, _ in self.got}
        told = [(notice, when) for notice, when in self.news.values() if notice.id in seen]
        said = [(e, output, when) for e, output, when in self.got if isinstance(e, Delivery)]
        for what, due_at, _ in self.due:
            rule, to_carer = what.split()[0], what.endswith("carer")
            kinds = ("escalation", "resolved") if to_carer else ("nudge",)
            # A wrong clock may bring the day's dose forward.
            since = self.start if rule == "pills" else due_at - SLACK_S
            ours = [
                (event, when)
                for event, _, when in said
                if event.rule.startswith(rule) and event.kind in kinds and when >= since
                if rule == "pills" or self._made_for(event, due_at)
            ]
            # News that was raised in time is withdrawn if the warning itself gets there first.
            arrived = {event.id for event, _ in ours}
            overtaken = [
                (notice, when)
                for notice, when in self.news.values()
                if notice.kind == "undelivered" and notice.nudge in arrived
            ]
            excused = any(
                since <= when <= due_at + TOLD_WITHIN_S and (notice.rule or "").startswith(rule)
                for notice, when in told + overtaken
                if when >= due_at - 1 or (rule, notice.kind) == ("pills", "undelivered")
            )
            forgotten = any(
                notice.kind == "storage" and any(0 <= when - t <= SLACK_S for t in self.damaged_at)
                for notice, when in told
                if due_at - SLOT_S / 2
                <= when
                <= due_at + (LONGEST_OUTAGE_S if rule == "pills" else SLOT_S)
            )
            in_time = any(when <= due_at + TOLD_WITHIN_S for _, when in ours)
            if not (in_time or excused or forgotten):
                faults.append(f"lost: {what}, due after {due_at - self.start:.0f} s")
            if len({event.id for event, _ in ours}) > 1:
                lost_between = any(ours[0][1] <= t <= ours[-1][1] for t in self.damaged_at)
                was_told = any(notice.kind == "storage" for notice, _ in told)
                fault = AFTER_A_LOSS if forgotten or (lost_between and was_told) else "doubled"
                faults.append(f"{fault}: {what}, due after {due_at - self.start:.0f} s")
        return faults

    def _made_for(self, event, due_at):
        return abs(self.made_at[event.id] - due_at) < SLOT_S / 2
