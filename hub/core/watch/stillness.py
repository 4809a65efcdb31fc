"""Times how long the resident has been unseen, and how long they have stayed in one room."""

from math import inf

from hub.core.context import Context
from hub.core.evidence import Proof, Sign, Source, room_of
from hub.core.facts.house import House
from hub.core.nudges import carer
from hub.core.signs import Signs
from hub.core.state import Doc, pack, unpack
from hub.core.watch import wording
from hub.core.watch.concern import Concern, Spell, learn_ordinary, stored_spell
from hub.core.watch.expectations import UNKNOWN_PLACE, Expectations, Measure
from hub.core.watch.habits import Habits, local_minute
from hub.messages.phrase import Phrase, phrase
from hub.triggers.scene import UNUSUALLY_STILL, VISITOR_EXPECTED


class Stillness:
    """Keeps the finding that the resident is unusually still."""

    def __init__(
        self,
        saved: Doc,
        context: Context,
        house: House,
        signs: Signs,
        habits: Habits,
        expectations: Expectations,
    ) -> None:
        self._context = context
        self._signs = signs
        self._habits = habits
        self._expectations = expectations
        self.concern = Concern(UNUSUALLY_STILL, saved, context, house, habits)
        # Neither spell runs while they are out.
        self._unseen = stored_spell(saved.get("unseen"))
        self._stay = stored_spell(saved.get("stay"))
        # The sign with which the time unseen began. Those that answer nothing do not replace it.
        self._last_counted = unpack(Sign, saved["sign"]) if "sign" in saved else None

    def packed(self) -> Doc:
        spells = {"unseen": self._unseen, "stay": self._stay, "sign": self._last_counted}
        return self.concern.packed() | {name: pack(each) for name, each in spells.items() if each}

    @property
    def wake(self) -> float:
        """When `tick` is next due."""
        if self.concern.cause:
            return inf
        unseen, stay = self._unseen, self._stay
        return min(unseen.wake_at if unseen else inf, stay.wake_at if stay else inf)

    def hear(self, sign: Sign, *, has_gone_out: bool) -> None:
        """Take in a sign of a person. It ends the time unseen, and perhaps the stay in a room."""
        cause, stay = self.concern.cause, self._stay
        if cause and not self._answers(sign, cause):
            return
        if cause:
            self.concern.end_by_sign(may_be_a_helper=sign.at_outside_door)
        elif self._unseen:
            self._learn(self._unseen)
        self._last_counted = sign
        # The door is no place to stay in. If a visitor left by it, the resident is elsewhere.
        place = UNKNOWN_PLACE if sign.at_outside_door else sign.resting_on or sign.room
        self._unseen = None if has_gone_out else self._spell(Measure.UNSEEN, place, sign.seen_at)
        was_stay_asked_about = cause and cause.measure == Measure.STAY
        if (
            stay
            and stay.place == sign.room
            and sign.proof < Proof.HAND
            and not was_stay_asked_about
        ):
            return
        if stay and not cause:
            self._learn(stay)
        self._stay = None
        if self._expectations.can_tell_rooms and not sign.at_outside_door:
            self._stay = self._spell(Measure.STAY, sign.room, sign.seen_at)

    def tick(self) -> None:
        """Begin the finding if a spell has reached its limit."""
        for spell in (self._unseen, self._stay):
            if self.concern.cause:
                return
            if spell and spell.has_reached_limit(self._context.clock.now, self._limit_s):
                spell.teaches = spell.teaches and not self._rooms_out_of_sight()
                self.concern.begin(spell)

    def follow_answer(self) -> None:
        """After an answer, start to time the resident afresh, in the place where they were."""
        if self.concern.follow_answer():
            now = self._context.clock.now
            unseen, stay = self._unseen, self._stay
            self._unseen = Spell(Measure.UNSEEN, unseen.place, now, False) if unseen else None
            self._stay = Spell(Measure.STAY, stay.place, now, False) if stay else None

    def start_afresh(self) -> None:
        """Time them from now, in an unknown place, after a while in which nothing was watched."""
        if not self.concern.cause:
            present = self._context.clock.present
            self._unseen = Spell(Measure.UNSEEN, UNKNOWN_PLACE, present, teaches=False)
            self._stay = None

    def stop(self) -> None:
        """Time nothing, since the resident is away."""
        self._unseen = self._stay = None
        self.concern.drop()

    def learn_nothing_now(self) -> None:
        """Keep the running spells from being learned."""
        for spell in filter(None, (self._unseen, self._stay, self.concern.cause)):
            spell.teaches = False

    def account(self) -> Phrase:
        """What the watch knows of the resident's stillness, in plain words."""
        context, cause = self._context, self.concern.cause
        last = context.last_sign
        seen = carer.sign_of_life(last, context)
        if cause is None:
            spells = [spell for spell in (self._unseen, self._stay) if spell]
            if not spells:
                return phrase(f"watch.account.{'is_out' if last else 'not_begun'}")
            due_at = min(spell.began_at + self._limit_s(spell) for spell in spells)
            return phrase("watch.account.calm", seen=seen, when=carer.when(due_at, context))
        if cause.measure == Measure.UNSEEN and last and last != self._last_counted:
            since_then = "and_called" if last.is_call_for_help(context.home) else "and_stirred"
            seen = phrase(
                f"watch.account.{since_then}",
                seen=carer.sign_of_life(self._last_counted, context),
                room=last.room,
                when=carer.when(last.seen_at, context),
            )
        return phrase(
            f"watch.account.{cause.measure}",
            length=wording.length(context.clock.now - cause.began_at),
            room=cause.place,
            since=context.at(cause.began_at).isoformat(),
            seen=seen,
            usual=wording.usual(cause, self._habits, context),
        )

    def _answers(self, sign: Sign, cause: Spell) -> bool:
        """Whether a sign that comes after the watch has asked shows that they are all right.

        Someone who has fallen may still stir. So movement in the same room counts only in a
        place of rest, and only if the trouble was that there had been none.
        """
        if sign.proof is not Proof.MOVEMENT:
            return sign.proof is Proof.HAND
        if self._stay and sign.room != self._stay.place:
            return True
        return cause.measure == Measure.UNSEEN and self._expectations.is_for_resting(cause.place)

    def _spell(self, measure: Measure, place: str, at: float) -> Spell:
        return Spell(measure, place, at, teaches=not self._context.facts[VISITOR_EXPECTED].on)

    def _learn(self, spell: Spell) -> None:
        """Learn a spell that has ended, unless a sensor that could have ended it sooner is dead."""
        if spell.due_at is None or not self._rooms_out_of_sight():
            learn_ordinary(spell, self._habits, self._context)

    def _limit_s(self, spell: Spell) -> int:
        """A spell's limit, or that of any room in which they could be with no sensor to show it."""
        began = local_minute(self._context.at(spell.began_at))
        places = {spell.place, *self._rooms_out_of_sight()}
        return max(self._habits.limit_s(Measure(spell.measure), place, began) for place in places)

    def _rooms_out_of_sight(self) -> set[str]:
        """The rooms whose motion sensors, mats and radars have all failed or stuck."""
        sensors, facts = self._context.home.sensors, self._context.facts
        working: set[str] = set()
        failed: set[str] = set()
        for name, source in self._signs.sources.items():
            if source in (Source.MOTION, Source.RESTING_PLACE):
                has_failed = facts[name].reason or name in self._signs.stuck
                (failed if has_failed else working).add(room_of(sensors[name]))
        return failed - working
