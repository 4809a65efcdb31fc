"""The watch as one part of the core. It hands each sign of a person to what is timing them."""

from collections.abc import Callable, Mapping
from math import inf

from hub.core.context import Context
from hub.core.effects import Haste
from hub.core.evidence import Sign, Source
from hub.core.facts.health import Health
from hub.core.facts.house import House
from hub.core.nudges import evacuation
from hub.core.nudges.outbox import Outbox
from hub.core.nudges.running_rule import RunningRule
from hub.core.pet_motion import PetMotion
from hub.core.signs import Signs
from hub.core.state import Doc, Docs
from hub.core.watch import wording
from hub.core.watch.after_downtime import AfterDowntime
from hub.core.watch.expectations import Expectations
from hub.core.watch.habits import Habits
from hub.core.watch.last_seen import LastSeen
from hub.core.watch.outings import Outings
from hub.core.watch.sight import Sight
from hub.core.watch.stillness import Stillness
from hub.core.watch.stove import Stove
from hub.home.model import HOUR
from hub.home.times import second_of_day
from hub.messages.phrase import Phrase, phrase
from hub.triggers import watch as rules
from hub.triggers.scene import (
    LEFT_EMPTY,
    OUT_AT_ODD_HOUR,
    OUT_TOO_LONG,
    STOVE_UNWATCHED,
    UNUSUALLY_STILL,
    VISITOR_EXPECTED,
    WATCH_IS_BLIND,
)

DOC = "watch"
VERSION = 2
SHORT_DOWNTIME_S = HOUR  # A downtime that is no longer puts no question off.


class Watch:
    """Keeps the watch's findings, in a home that has [watch]."""

    def __init__(
        self,
        context: Context,
        house: House,
        signs: Signs,
        pet_motion: PetMotion | None,
        health: Health,
        outbox: Outbox,
        docs: Docs,
    ) -> None:
        """Register the findings as facts, and restore what was being timed."""
        self._context = context
        self._house = house
        self._signs = signs
        self._followed = [*(bed.name for bed in signs.beds), *evacuation.detectors(context)]
        saved = docs.get(DOC, {})
        expectations = self._expectations = Expectations(context.home)
        habits = self._habits = Habits(context, docs, expectations)
        sight = self.sight = Sight(
            saved.get("sight", {}), context, house, signs, health, outbox, expectations
        )
        self.last_seen = LastSeen(saved.get("last_seen", {}), context, signs, pet_motion, sight)
        context.account_of_last_seen = self.last_seen.account_for_a_danger
        self._stillness = Stillness(
            saved.get("stillness", {}),
            context,
            house,
            signs,
            pet_motion,
            habits,
            expectations,
            sight,
            self.last_seen,
        )
        self._outings = Outings(saved.get("outings", {}), context, house, habits, expectations)
        self._stove = Stove(saved.get("stove", {}), context, house, sight, outbox)
        self._after_downtime = AfterDowntime(
            saved.get("after_downtime", {}),
            context,
            outbox,
            lambda: self._stillness.put_off() or self._outings.put_off(),
        )
        # It rests before it has begun, and while the house is left empty.
        self._is_resting: bool = saved.get("is_resting", True)
        accounts = {
            UNUSUALLY_STILL: self._in_full(self._stillness.account),
            OUT_AT_ODD_HOUR: self._in_full(self._outings.account_of_odd_hour),
            OUT_TOO_LONG: self._in_full(self._outings.account_of_length),
            WATCH_IS_BLIND: self.sight.account,
            STOVE_UNWATCHED: self._stove.account,
        }
        context.accounts.update(accounts)
        for fact in accounts:
            house.add_fact(fact, at_first=False)
        self.wake = -inf  # When `step` is due even if nothing changes.

    def follow_rules(self, runs: Mapping[str, RunningRule]) -> None:
        """Be given the running rules, so as to notice the answers to the watch's own."""
        # Any may be missing: a rule's test, or `replay --rule`, runs one rule alone.
        self._stillness.concern.run = stillness = runs.get(rules.STILLNESS)
        self._outings.odd.run = runs.get(rules.LEAVING)
        self._outings.too_long.run = runs.get(rules.OUT)
        self._stove.follow_rules(runs)
        if stillness:  # So that the notice of a dead sensor says that it blinds the watch.
            stillness.reads += tuple(self._signs.sources)
        sources = self._signs.sources
        for run in filter(None, (self._outings.odd.run, self._outings.too_long.run)):
            run.reads += tuple(name for name in sources if sources[name] is Source.OUTSIDE_DOOR)

    def step(self, *, may_hold_answer: bool) -> None:
        """Bring the findings up to date with this step's signs, answers and time."""
        context, signs, changed = self._context, self._signs.fresh, self._house.changed
        is_due = self.wake <= context.clock.now
        has_news = LEFT_EMPTY in changed or VISITOR_EXPECTED in changed or self.sight.has_news
        has_other_news = self._stove.has_news or not changed.keys().isdisjoint(self._followed)
        if not (signs or is_due or has_news or may_hold_answer or has_other_news):
            return
        if is_due or has_news:
            self.sight.check()
        for sign in signs:
            self.last_seen.hear(sign)
        if context.facts[LEFT_EMPTY].on:
            self._is_resting = True
            self._stillness.stop()
            self._outings.stop()
        else:
            self._watch(signs, may_hold_answer)
        self._stove.step(signs)
        self._after_downtime.tick()
        parts = (self._stillness, self._outings, self.sight, self._stove, self._after_downtime)
        self.wake = min(part.wake for part in parts)
        # A finding must reach the disk with the nudge that it opens or closes.
        has_finding_changed = not changed.keys().isdisjoint(context.accounts)
        context.save(DOC, self._packed, Haste.NOW if has_finding_changed else Haste.SOMETIME)

    def note_downtime(self, down_s: float) -> None:
        """Go on timing. After a long downtime, first give the resident a chance to be seen."""
        context, not_before_at = self._context, None
        now = context.clock.now
        if down_s > SHORT_DOWNTIME_S:
            not_before_at = now + self._expectations.time_to_be_seen_s(second_of_day(context.at()))
            self._after_downtime.begin()
        self.last_seen.note_downtime(down_s)
        self._stillness.note_downtime(down_s, not_before_at)
        self._outings.note_downtime(down_s, not_before_at)
        self.wake = -inf

    def note_call_for_help(self) -> None:
        """Learn nothing from the time that led up to a call for help, however it ends."""
        self._stillness.learn_nothing_now()
        self._habits.forget_recent_answers()
        self.wake = -inf

    def _watch(self, signs: list[Sign], may_hold_answer: bool) -> None:
        stillness, outings = self._stillness, self._outings
        if self._is_resting and self._context.last_sign:
            self._is_resting = False
            stillness.start_afresh()
        if may_hold_answer:
            stillness.follow_answer()
            if outings.follow_answers():
                stillness.start_afresh()
        has_visitor = self._context.facts[VISITOR_EXPECTED].on
        if has_visitor:
            stillness.learn_nothing_now()
        concerns = (stillness.concern, outings.odd, outings.too_long)
        for sign in signs:
            if sign.is_call_for_help(self._context.home) and any(each.cause for each in concerns):
                continue  # It shows that they are alive, but not that they are all right.
            self._hand_on(sign, has_visitor=bool(has_visitor))
        stillness.tick()
        outings.tick()

    def _hand_on(self, sign: Sign, *, has_visitor: bool) -> None:
        stillness, outings, last_seen = self._stillness, self._outings, self.last_seen
        # At an odd hour the door is always asked about, in case the sensors missed their walk.
        may_be_caller = not (outings.is_out or (sign.at_outside_door and outings.is_odd_at(sign)))
        if may_be_caller and last_seen.callers.hear(sign, last_seen.sign):
            stillness.learn_nothing_now()
            return
        if not sign.at_outside_door:
            outings.hear_indoors(sign)
            if outings.is_out:
                return  # It was too weak to show that they are back.
        elif outings.is_out or not has_visitor:  # A visitor's leaving is not the resident's.
            outings.hear_of_door(sign, is_arrival=self._signs.is_arrival or has_visitor)
        stillness.hear(sign, has_gone_out=outings.is_out)

    def _in_full(self, account: Callable[[], Phrase]) -> Callable[[], Phrase]:
        """An account that adds any stove that is on, or says only that the resident is away."""

        def in_full() -> Phrase:
            if self._context.facts[LEFT_EMPTY].on:
                return phrase("watch.account.away")
            return wording.sentences([account(), *self._stove.those_on()])

        return in_full

    def _packed(self) -> Doc:
        return {
            "version": VERSION,
            "is_resting": self._is_resting,
            "last_seen": self.last_seen.packed(),
            "stillness": self._stillness.packed(),
            "outings": self._outings.packed(),
            "sight": self.sight.packed(),
            "stove": self._stove.packed(),
            "after_downtime": self._after_downtime.packed(),
        }
