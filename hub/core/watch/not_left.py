"""While the resident is away, watches whoever was seen inside and has not been seen to leave.

It may be the resident, who came home unannounced or never set off. So the hub asks once they have
been still for as long as the watch allows on its first day, and at most 3 hours unless they may be
asleep. Nothing is learned, since it may as well be a visitor.
"""

from dataclasses import dataclass
from math import inf

from hub.core.context import Context
from hub.core.effects import Haste
from hub.core.evidence import Proof, Sign
from hub.core.facts.house import House
from hub.core.nudges import carer
from hub.core.nudges.running_rule import RunningRule
from hub.core.signs import DOORSTEP_S, SAME_USE_S, Signs
from hub.core.state import Docs, pack, unpack
from hub.core.watch import wording
from hub.core.watch.expectations import ASLEEP_S, RESTING_S, UNKNOWN_PLACE, Expectations, Measure
from hub.core.watch.last_seen import LastSeen
from hub.core.watch.stayed_behind import StayedBehind
from hub.home.times import DAY_S, second_of_day
from hub.messages.phrase import Phrase, phrase
from hub.triggers.scene import LEFT_EMPTY, STILL_AND_NOT_LEFT, UNUSUALLY_STILL

DOC = "not_left"
VERSION = 2
COMING_BACK_S = 30 * 60  # A door that opens sooner after a leaving may be part of that leaving.


@dataclass(slots=True)
class _Memory:
    """What is stored. Times are steady seconds."""

    is_inside: bool = False
    still_since_at: float = 0  # The last sign, long movement, answer or word of a carer.
    place: str = UNKNOWN_PLACE
    came_in_at: float | None = None
    dismissed_at: float | None = None  # When a carer last said that nobody is there.


class NotLeft:
    """Keeps the finding that someone is in the empty house, and has stopped moving."""

    def __init__(
        self,
        context: Context,
        house: House,
        signs: Signs,
        last_seen: LastSeen,
        stayed_behind: StayedBehind,
        docs: Docs,
    ) -> None:
        """Register the finding as a fact, and restore who is inside."""
        self._context = context
        self._house = house
        self._signs = signs
        self._expectations = Expectations(context.home)
        self._memory = unpack(_Memory, docs.get(DOC, {}).get("memory", {}))
        self._last_seen = last_seen
        self._stayed_behind = stayed_behind
        self.run: RunningRule | None = None  # The rule that asks and alarms.
        house.add_fact(STILL_AND_NOT_LEFT, at_first=False)
        context.accounts[STILL_AND_NOT_LEFT] = self._account
        self.wake = -inf  # When `step` is due even if nothing changes.

    @property
    def _has_asked(self) -> bool:
        return bool(self._context.facts[STILL_AND_NOT_LEFT].on)

    def note_said_to_be_away(self) -> None:
        """A carer's word answers an open alarm. Otherwise the resident may not have left yet."""
        context, memory, last = self._context, self._memory, self._context.last_sign
        now = context.clock.now
        self._stayed_behind.forget()
        if self._has_asked or context.facts[UNUSUALLY_STILL].on:
            self._dismiss()
        elif last and not memory.is_inside and last.seen_at > (memory.dismissed_at or -inf):
            has_come_in = self._signs.is_arrival and self._hides_walking_in(last)
            is_inside = has_come_in or not last.at_outside_door
            self._count(last, is_inside=is_inside and now - last.seen_at < DAY_S)
            memory.still_since_at = now
        self.wake = -inf

    def note_entry(self) -> None:
        """Someone has come into the empty house, perhaps by a door that has no sensor."""
        self._stayed_behind.note_entry()

    def note_door_while_lived_in(self, sign: Sign) -> None:
        """Keep this use of the door, which is told as a leaving if the house then stays empty."""
        self._stayed_behind.hear_of_door(sign, is_coming_in=False)

    def note_news_answered(self) -> None:
        """A carer has answered the news of someone in the house."""
        self._stayed_behind.stop_repeating()

    def step(self, *, may_hold_answer: bool) -> None:
        """Bring the finding up to date with this step's signs, answers and time."""
        context, memory, now = self._context, self._memory, self._context.clock.now
        is_on_duty = memory.is_inside or context.facts[LEFT_EMPTY].on
        has_news = self._signs.fresh or self._house.changed or may_hold_answer
        if not (self.wake <= now or (is_on_duty and has_news)):
            return
        before = (memory.is_inside, self._has_asked)
        self._follow_answer()
        for sign in self._signs.fresh:
            self._hear(sign)
        self._look_for_who_stayed()
        due_at = self._due_at()
        if now >= due_at:
            self._house.set_on(STILL_AND_NOT_LEFT, True, now)
        self.wake = inf if self._has_asked else min(due_at, self._stayed_behind.wake)
        haste = Haste.SOMETIME if before == (memory.is_inside, self._has_asked) else Haste.NOW
        context.save(DOC, lambda: {"version": VERSION, "memory": pack(memory)}, haste)

    def _look_for_who_stayed(self) -> None:
        if self._has_asked or not self._context.facts[LEFT_EMPTY].on:
            return
        if walk := self._stayed_behind.person_moving():
            self._time_from(walk.last_at, walk.room, is_inside=True)
        if not self._memory.is_inside:
            self._stayed_behind.tell_if_unsure()

    def _hear(self, sign: Sign) -> None:
        """Take in a sign. In a house that is lived in, it hands the person over to the watch."""
        context, memory = self._context, self._memory
        if self._has_asked and not self._answers(sign):
            return
        if not context.facts[LEFT_EMPTY].on:
            self._time_from(sign.seen_at, UNKNOWN_PLACE, is_inside=False)
        elif sign.at_outside_door:
            self._hear_of_door(sign)
        elif sign.proof is not Proof.LONE_PULSE:
            if not self._is_on_the_doorstep(sign):
                self._count(sign, is_inside=True)
        elif memory.is_inside:  # Someone who has fallen may stir, so this gains them no time.
            memory.place = sign.resting_on or sign.room
        elif sign.resting_on and not context.home.pets:  # One has left, and another has stayed.
            self._count(sign, is_inside=True)

    def _hear_of_door(self, sign: Sign) -> None:
        """The outside door is a way out, unless someone is just coming in by it."""
        memory, last, at = self._memory, self._last_seen.sign, sign.seen_at
        has_opened = self._context.facts[sign.sensor].on
        was_empty = self._has_asked or not memory.is_inside
        is_coming_in = bool(
            has_opened and was_empty and last and at - last.seen_at >= COMING_BACK_S
        )
        self._stayed_behind.hear_of_door(sign, is_coming_in=is_coming_in)
        if not has_opened and at - (memory.came_in_at or -inf) < SAME_USE_S:
            return  # They have shut it behind them.
        memory.came_in_at = at if is_coming_in else None
        self._count(sign, is_inside=is_coming_in and self._hides_walking_in(sign))

    def _hides_walking_in(self, door: Sign) -> bool:
        """Whether no sensor would show someone walking in, so that the door is their only sign."""
        signs, beside = self._signs, self._context.home.motion_by_room.get(door.room, ())
        return door.room not in signs.watched_rooms or all(map(signs.would_miss_movement, beside))

    def _is_on_the_doorstep(self, sign: Sign) -> bool:
        """Whether a movement is of someone who is going out by the door that was just used."""
        last, memory = self._last_seen.sign, self._memory
        if not (last and last.at_outside_door) or memory.came_in_at or sign.proof is Proof.HAND:
            return False
        return sign.room == last.room and sign.seen_at - last.seen_at < DOORSTEP_S

    def _answers(self, sign: Sign) -> bool:
        """Whether a sign after the question shows more than someone stirring on the floor."""
        if sign.proof is not Proof.MOVEMENT:
            return sign.proof is Proof.HAND and not sign.is_call_for_help(self._context.home)
        last = self._last_seen.sign
        return not last or sign.room != last.room or self._expectations.is_for_resting(sign.room)

    def _count(self, sign: Sign, *, is_inside: bool) -> None:
        self._last_seen.count(sign)
        place = UNKNOWN_PLACE if sign.at_outside_door else sign.resting_on or sign.room
        self._time_from(sign.seen_at, place, is_inside=is_inside)

    def _time_from(self, at: float, place: str, *, is_inside: bool) -> None:
        memory = self._memory
        memory.is_inside, memory.still_since_at, memory.place = is_inside, at, place
        self._house.set_on(STILL_AND_NOT_LEFT, False, self._context.clock.now)

    def _follow_answer(self) -> None:
        """A Done at home shows that someone is still there. A carer's says that nobody is."""
        run, now = self.run, self._context.clock.now
        if not (run and self._has_asked and run.record.state_is_true):
            return
        if run.nudge or run.record.paused:
            return
        if carer.is_from_home(run.record.answered_by):
            self._memory.still_since_at = now
            self._house.set_on(STILL_AND_NOT_LEFT, False, now)
        else:
            self._dismiss()

    def _dismiss(self) -> None:
        now = self._context.clock.now
        self._memory.is_inside = False
        self._memory.dismissed_at = now
        self._stayed_behind.forget()
        self._house.set_on(STILL_AND_NOT_LEFT, False, now)

    def _due_at(self) -> float:
        """When to ask if no more signs come, or infinity."""
        memory, expectations = self._memory, self._expectations
        if not memory.is_inside:
            return inf
        second = second_of_day(self._context.at(memory.still_since_at))
        limit_s = expectations.first_limit_s(Measure.UNSEEN, memory.place, second)
        if limit_s == ASLEEP_S:
            return memory.still_since_at + max(RESTING_S, expectations.time_to_be_seen_s(second))
        return memory.still_since_at + min(RESTING_S, limit_s)

    def _account(self) -> Phrase:
        context, since_at = self._context, self._memory.still_since_at
        if not self._memory.is_inside:
            return phrase("away.account.nobody")
        seen = self._last_seen.account(since_at)
        if not self._has_asked:
            when = carer.when(self._due_at(), context)
            return phrase("watch.account.calm", seen=seen, when=when)
        length = wording.length(context.clock.now - since_at)
        who = context.home.resident or phrase("away.the_resident")
        return phrase("away.account.not_left", who=who, length=length, seen=seen)
