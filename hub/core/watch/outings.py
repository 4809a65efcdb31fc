"""Follows the resident's outings: whether one begins at an odd hour, and how long it lasts.

At an odd hour the door is often opened only to step out: to put the cat or the bins out, or for a
caller. Where that is likely, the question waits, and is dropped if they are soon seen indoors.
"""

from math import inf

from hub.core.context import Context
from hub.core.evidence import Proof, Sign, room_of
from hub.core.facts.house import House
from hub.core.nudges import carer, evacuation
from hub.core.signs import CONFIRMING_S, DOORSTEP_S, SAME_USE_S
from hub.core.state import Doc, pack
from hub.core.watch import last_seen, wording
from hub.core.watch.after_downtime import PutOff, put_off
from hub.core.watch.concern import Concern, Spell, learn_ordinary, stored_spell
from hub.core.watch.expectations import Expectations, Measure
from hub.core.watch.habits import DAY, Habits, PastSpell, local_minute
from hub.home.model import HOUR
from hub.home.times import Window
from hub.messages.phrase import Phrase, phrase
from hub.triggers.scene import OUT_AT_ODD_HOUR, OUT_TOO_LONG
from hub.triggers.watch import ASKING_S

DAYTIME = Window(7 * HOUR, 19 * HOUR)  # Never odd, however seldom they go out.
JUST_RISEN_S = HOUR  # Who opens the door this soon after sleep is always asked.
DAYS_TO_KNOW_HOURS = 14
NEAR_AT_NIGHT = 60  # Minutes. An earlier outing that began this near makes the hour a usual one.
NEAR_OTHERWISE = 120
HALF_A_DAY_OUT_S = 4 * HOUR  # Anybody may be out this long by day, as for an appointment.
OVER_LONGEST_OUTING = 2  # Beyond that, they may be out this many times as long as ever before.
STEPS_OUT_TO_BE_USUAL = 2


class Outings:
    """Keeps the findings that the resident is out at an odd hour, or for too long."""

    def __init__(
        self, saved: Doc, context: Context, house: House, habits: Habits, expectations: Expectations
    ) -> None:
        self._context = context
        self._habits = habits
        self._expectations = expectations
        self.odd = Concern(OUT_AT_ODD_HOUR, saved.get("odd", {}), context, house, habits)
        self.too_long = Concern(OUT_TOO_LONG, saved.get("too_long", {}), context, house, habits)
        self._out = stored_spell(saved.get("out"))  # Set while the door is the last sign.
        self._door: str = saved.get("door", "")
        # A use of the door that is not asked about unless they stay out. Stored as "errand".
        self._step_out = stored_spell(saved.get("errand"))
        # When the question at the door was last answered at home.
        self._answered_at: float = saved.get("answered_at", 0)
        # The last movement that came straight after a use of the door at an odd hour.
        self._moved_at: float = saved.get("moved_at", 0)

    def packed(self) -> Doc:
        spells = {"out": self._out, "errand": self._step_out}
        doc: Doc = {"odd": self.odd.packed(), "too_long": self.too_long.packed()}
        doc |= {"door": self._door, "answered_at": self._answered_at, "moved_at": self._moved_at}
        return doc | {name: pack(spell) for name, spell in spells.items() if spell}

    @property
    def is_out(self) -> bool:
        return self._out is not None

    @property
    def wake(self) -> float:
        """When `tick` is next due."""
        if self._step_out:
            return self._step_out.began_at + ASKING_S
        if self._out and not (self.odd.cause or self.too_long.cause):
            return self._out.wake_at
        return inf

    def hear_of_door(self, sign: Sign, *, is_arrival: bool) -> None:
        """Take in a use of the outside door. Until a sign indoors follows, they are out."""
        if self._out and sign.seen_at - self._out.began_at > SAME_USE_S:
            self._end_outing()
        self._out = self._out or Spell(Measure.OUT, "", sign.seen_at)
        self._door = sign.sensor
        minute = local_minute(self._context.at(sign.seen_at))
        is_coming_in = is_arrival and not self._follows_answer(sign.seen_at)
        if is_coming_in or self.odd.cause or self._step_out or not self._is_odd(minute):
            return
        leaving = Spell(Measure.OUT, "", sign.seen_at)
        self._out.teaches = False  # Only `leaving` may be learned, and only on a carer's word.
        if self._is_likely_a_step_out(minute):
            self._step_out = leaving
        else:
            self.odd.begin(leaving)

    def is_odd_at(self, sign: Sign) -> bool:
        """Whether it would be odd to go out at the time of this sign."""
        return self._is_odd(local_minute(self._context.at(sign.seen_at)))

    def _follows_answer(self, at: float) -> bool:
        """Whether the question at the door was answered at home just before this time."""
        return bool(self._answered_at) and 0 <= at - self._answered_at < CONFIRMING_S

    def hear_indoors(self, sign: Sign) -> None:
        """Take in a sign of a person indoors. A weak one does not show that they are back."""
        if self._is_done_on_the_way_out(sign):
            return
        is_back = self._shows_they_are_in(sign)
        if (self.odd.cause or self._step_out) and sign.seen_at - self._door_used_at < SAME_USE_S:
            self._moved_at = sign.seen_at
        is_weak = sign.proof is Proof.LONE_PULSE or self.too_long.has_reached_carers
        if not is_back and (self.odd.cause or (self.too_long.cause and is_weak)):
            return
        if self._out:
            self._end_outing()
        if not (is_back or self._sat_down_after_step_out(sign)):
            return
        if self.odd.cause and self.odd.has_reached_carers:
            self.odd.end_by_sign(may_be_a_helper=True)
        elif step_out := self.odd.cause or self._step_out:
            began = local_minute(self._context.at(step_out.began_at))
            self._habits.learn(PastSpell(Measure.AT_DOOR, "", began, 0))
            self.odd.drop()
            self._step_out = None

    def _is_done_on_the_way_out(self, sign: Sign) -> bool:
        """Whether this is the Done button, pressed as they may be leaving at an odd hour."""
        is_done = self._context.home.sensors[sign.sensor].means == "done"
        return is_done and bool(self.odd.cause or self._step_out) and self._is_door_in_use

    @property
    def _is_door_in_use(self) -> bool:
        """Whether the door is open, or has only just been shut."""
        door = self._context.facts.get(self._door)
        return bool(door and door.on) or self._context.clock.now - self._door_used_at < DOORSTEP_S

    def _shows_they_are_in(self, sign: Sign) -> bool:
        """Whether a sign is strong, or is more of a movement that began just after the door.

        One pulse may be a late report of their walk to the door. So may several beside the door.
        """
        leaving = self.odd.cause or self._step_out
        if sign.is_strong or not leaving:
            return sign.is_strong
        since_door_s = sign.seen_at - self._door_used_at
        if self._was_door_used_again(leaving):
            return 0 < since_door_s < CONFIRMING_S
        if sign.proof is not Proof.MOVEMENT:
            return False
        if sign.resting_on and since_door_s < SAME_USE_S:
            return True
        door = self._context.home.sensors.get(self._door)
        may_be_late = since_door_s < SAME_USE_S and (not door or sign.room == room_of(door))
        goes_on = self._door_used_at < self._moved_at > sign.seen_at - CONFIRMING_S
        return goes_on and not may_be_late

    @property
    def _door_used_at(self) -> float:
        door = self._context.facts.get(self._door)
        return max(door.last_at.values(), default=-inf) if door else -inf

    def _was_door_used_again(self, leaving: Spell) -> bool:
        """Whether the door was opened anew after this use of it, as by someone coming back."""
        door = self._context.facts.get(self._door)
        return door is not None and door.last_at.get("on", -inf) - leaving.began_at > SAME_USE_S

    def put_off(self) -> PutOff | None:
        """The outing, if a downtime may have put its question off."""
        return None if self.odd.cause or self.too_long.cause else put_off(self._out, self._limit_s)

    def _sat_down_after_step_out(self, sign: Sign) -> bool:
        """Whether a bed or seat was taken straight after a use of the door that is usual for them.

        With pets that answers no question, but it is reason enough not to ask one.
        """
        if not (self._step_out and sign.resting_on):
            return False
        taken_at = self._context.facts[sign.sensor].last_at.get("on", -inf)
        return 0 < taken_at - self._step_out.began_at < CONFIRMING_S

    def tick(self) -> None:
        """Begin a finding if they have not come back in time."""
        now = self._context.clock.now
        if self.wake > now:
            return
        if self._step_out:
            self.odd.begin(self._step_out)
            self._step_out = None
        elif self._out and self._out.has_reached_limit(now, self._limit_s):
            self.too_long.begin(self._out)

    def follow_answers(self) -> bool:
        """Act on this step's answers. True if one shows that the resident is indoors."""
        now = self._context.clock.now
        was_answered = self.too_long.follow_answer()
        concern = self.too_long
        if self.odd.follow_answer(resident_teaches=False):
            was_answered, concern = True, self.odd
        if not was_answered:
            return False
        self._out = Spell(Measure.OUT, "", now, teaches=False)
        if concern is self.odd and concern.may_be_residents_answer:
            self._answered_at = now
            if self._is_door_in_use or not concern.was_answered_at_home:  # They may yet walk out.
                self._step_out = Spell(Measure.OUT, "", now, teaches=False)
                return False
        if not concern.was_answered_at_home:
            return False
        self._out = None
        return True

    def note_downtime(self, down_s: float, not_before_at: float | None) -> None:
        """The hub was off. If for long, they may have come in from the doorstep and gone to bed."""
        now = self._context.clock.now
        if not_before_at:
            self._step_out = None
        if self._out and self._out is not self.too_long.cause:
            self._out.note_downtime(down_s, now, not_before_at)
        for spell in filter(None, (self._step_out, self.odd.cause, self.too_long.cause)):
            spell.note_downtime(down_s, now, None)

    def stop(self) -> None:
        """Time nothing, since the resident is away."""
        self._out = self._step_out = None
        self.odd.drop()
        self.too_long.drop()

    def account_of_odd_hour(self) -> Phrase:
        """Whether, and when, the resident went out at an odd hour, in plain words."""
        if not self.odd.cause:
            return phrase("watch.account.not_odd")
        context, leaving = self._context, self.odd.cause
        since = self._weak_signs_since(leaving)
        if self._was_door_used_again(leaving):
            again = carer.when(self._door_used_at, context)
            since.insert(0, phrase("watch.account.door_again", door=self._door, when=again))
        key = "watch.account.odd_unsure" if since else "watch.account.odd"
        opened_at = leaving.began_at
        if self._follows_answer(opened_at):
            answered = carer.when(self._answered_at, context)
            since.insert(0, phrase("watch.account.answered", when=answered))
            door = context.facts.get(self._door)
            opened_at = min(opened_at, door.last_at.get("on", inf) if door else inf)
        since += evacuation.as_reason(opened_at, context)
        odd = phrase(key, door=self._door, when=carer.when(opened_at, context))
        downtime = wording.downtime(leaving.off_s, leaving.back_at, context)
        return wording.sentences([odd, *since, *downtime])

    def _weak_signs_since(self, leaving: Spell) -> list[Phrase]:
        """A sentence on the last sign indoors, if it came after this use of the door."""
        last = self._context.last_sign
        if last and last.seen_at > leaving.began_at and not last.at_outside_door:
            return [last_seen.too_little(last, self._context)]
        return []

    def account_of_length(self) -> Phrase:
        """How long the resident has been out, and what is usual, in plain words."""
        context, out = self._context, self.too_long.cause or self._out
        if out is None:
            return phrase("watch.account.not_out")
        since = carer.when(out.began_at, context)
        if not self.too_long.cause:
            due = carer.when(out.end_of_limit(self._limit_s(out)), context)
            return phrase("watch.account.calm_out", since=since, when=due)
        weak = self._weak_signs_since(out)
        downtime = wording.downtime(out.off_s, out.back_at, context)
        return phrase(
            "watch.account.out_unsure" if weak else "watch.account.out",
            length=wording.length(context.clock.now - out.began_at),
            door=self._door,
            when=since,
            usual=wording.sentences([*weak, *downtime, wording.usual(out, self._habits, context)]),
        )

    def _end_outing(self) -> None:
        if self.too_long.cause:
            self.too_long.end_by_sign(may_be_a_helper=False)
        else:
            learn_ordinary(self._out, self._habits, self._context)
        self._out = None

    def _limit_s(self, out: Spell) -> int:
        """An outing's limit. Who only ever goes out briefly is missed sooner than that says."""
        habits = self._habits
        limit_s = habits.limit_s(Measure.OUT, "", local_minute(self._context.at(out.began_at)))
        longest_s = habits.longest_s(Measure.OUT, "")
        if longest_s is None or habits.days_known < wording.DAYS_TO_LEARN:
            return limit_s
        return min(limit_s, max(HALF_A_DAY_OUT_S, OVER_LONGEST_OUTING * longest_s))

    def _is_odd(self, minute: int) -> bool:
        """Whether it is odd for this person to go out at this local minute."""
        habits, second_of_day = self._habits, minute % DAY * 60
        if self._expectations.odd_hours.holds(second_of_day):
            return not habits.count_begun_near(Measure.OUT, minute, NEAR_AT_NIGHT)
        if DAYTIME.holds(second_of_day) or habits.days_known < DAYS_TO_KNOW_HOURS:
            return False
        return not habits.count_begun_near(Measure.OUT, minute, NEAR_OTHERWISE)

    def _is_likely_a_step_out(self, minute: int) -> bool:
        """Whether opening the door at this odd minute is unlikely to be going out at all."""
        second_of_day = minute % DAY * 60
        if not self._expectations.odd_hours.holds(second_of_day):
            return True  # In the evening it is more often a caller, or the bins.
        sleep = self._context.facts["sleeping"]
        if sleep.on or self._context.clock.now - sleep.last_at.get("off", -inf) < JUST_RISEN_S:
            return False
        steps_out = self._habits.count_begun_near(Measure.AT_DOOR, minute, NEAR_OTHERWISE)
        return steps_out >= STEPS_OUT_TO_BE_USUAL
