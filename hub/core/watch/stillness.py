"""Times how long the resident has been unseen, and how long they have stayed in one room.

With pets no stay in a room can be seen, and a pet on a mat passes for the resident. There the
second thing that is timed is how long nothing has been opened, pressed or switched on.

Without pets a third thing is timed, as a last resort: how long there has been no sign but those
that someone on the floor could give. reach.py says which those are.
"""

from math import inf

from hub.core.context import Context
from hub.core.evidence import BATHROOMS, Proof, Sign, room_of, room_words
from hub.core.facts.house import House
from hub.core.nudges import carer
from hub.core.pet_motion import PetMotion
from hub.core.signs import Signs
from hub.core.state import Doc, pack, unpack
from hub.core.watch import mats, wording
from hub.core.watch.advice import can_notice_stillness
from hub.core.watch.after_downtime import PutOff, put_off
from hub.core.watch.after_smoke import AfterSmoke
from hub.core.watch.concern import Concern, Spell, learn_ordinary, stored_spell
from hub.core.watch.expectations import (
    EARLY_NIGHT_S,
    HALLS,
    OUT_OF_BED,
    PASSING_S,
    RESTING_S,
    UNKNOWN_PLACE,
    UNSURE_S,
    Expectations,
    Measure,
)
from hub.core.watch.habits import Habits, local_minute
from hub.core.watch.last_seen import LastSeen
from hub.core.watch.reach import Reach
from hub.core.watch.sight import Sight
from hub.home.sensors import Sensor
from hub.home.times import DAY_S, second_of_day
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
        pet_motion: PetMotion | None,
        habits: Habits,
        expectations: Expectations,
        sight: Sight,
        last_seen: LastSeen,
    ) -> None:
        self._context = context
        self._signs = signs
        self._pet_motion = pet_motion
        self._can_notice = can_notice_stillness(context.home)  # Not with a help button alone.
        self._habits = habits
        self._sight = sight
        self._last_seen = last_seen
        self._expectations = expectations
        self.concern = Concern(UNUSUALLY_STILL, saved, context, house, habits)
        # No spell runs while they are out.
        self._unseen = stored_spell(saved.get("unseen"))
        self._stay = stored_spell(saved.get("stay")) if expectations.can_tell_rooms else None
        self._untouched = (
            stored_spell(saved.get("untouched")) if expectations.pet_may_pass_for_person else None
        )
        self._confined = (
            stored_spell(saved.get("confined")) if expectations.can_tell_floor else None
        )
        self._reach = Reach(saved.get("rooms_seen_at", {}), context, signs)
        self._after_smoke = unpack(AfterSmoke, saved.get("after_smoke", {}))

    def packed(self) -> Doc:
        spells = {spell.measure: pack(spell) for spell in self._spells}
        rest = {"rooms_seen_at": dict(self._reach.seen_at), "after_smoke": pack(self._after_smoke)}
        return self.concern.packed() | spells | rest

    @property
    def _spells(self) -> list[Spell]:
        spells = (self._unseen, self._stay, self._untouched, self._confined)
        return [spell for spell in spells if spell] if self._can_notice else []

    @property
    def wake(self) -> float:
        """When `tick` is next due."""
        if self.concern.cause:
            return inf
        return min([self._after_smoke.ask_at, *(spell.wake_at for spell in self._spells)])

    def hear(self, sign: Sign, *, has_gone_out: bool) -> None:
        """Take in a sign of a person. It ends the time unseen, and perhaps the stay in a room."""
        cause = self.concern.cause
        if self._is_stray(sign):
            return
        self._reach.hear(sign)
        if cause and not self._answers(sign, cause):
            return
        if cause:
            soon_s = self._expectations.seen_again_s
            self.concern.end_by_sign(may_be_a_helper=sign.at_outside_door, soon_s=soon_s)
        elif self._unseen:
            self._learn(self._unseen)
        self._last_seen.count(sign)
        self._after_smoke.hear(sign)
        if sign.proof is Proof.HAND or not self._untouched:
            self._time_untouched_from(sign.seen_at, learn=not cause)
        self._follow_confinement(sign, cause)
        if has_gone_out:
            self._untouched = self._confined = None
        place = self._place_of(sign)
        self._unseen = None if has_gone_out else self._spell(Measure.UNSEEN, place, sign.seen_at)
        self._follow_stay(sign, cause)

    def _follow_confinement(self, sign: Sign, cause: Spell | None) -> None:
        """Time from the last sign that nobody on the floor could have given."""
        confined, since_at = self._confined, self._reach.confined_since_at(sign)
        if not confined or (cause and cause.measure == Measure.CONFINED):
            self._time_confined_from(sign.seen_at)
        elif since_at > confined.began_at:
            if not cause and sign.seen_at - confined.began_at >= RESTING_S:
                self._learn(confined)  # A shorter one could not raise the limit.
            self._time_confined_from(since_at)

    def _time_confined_from(self, at: float) -> None:
        if self._expectations.can_tell_floor:
            self._confined = self._spell(Measure.CONFINED, UNKNOWN_PLACE, at)

    def _follow_stay(self, sign: Sign, cause: Spell | None) -> None:
        """Go on timing the stay in a room, or begin another. `cause` is what the sign answered."""
        stay = self._stay
        was_stay_asked_about = cause and cause.measure == Measure.STAY
        if (
            stay
            and stay.place == sign.room
            and sign.proof < Proof.HAND
            and not was_stay_asked_about
        ):
            stay.not_before_at = None  # They are still there after a downtime.
            return
        if stay and not cause:
            self._learn(stay)
        self._stay = None
        if self._expectations.can_tell_rooms and not sign.at_outside_door:
            self._stay = self._spell(Measure.STAY, sign.room, sign.seen_at)

    def _place_of(self, sign: Sign) -> str:
        """The place whose limit applies after this sign."""
        if sign.at_outside_door:  # It is no place to stay in. A visitor may have left by it.
            return UNKNOWN_PLACE
        if sign.resting_on:
            return sign.resting_on
        has_left_bed = sign.room in self._expectations.rooms_seen_by_bed_alone
        if has_left_bed and any(each.role == "seat" for each in self._signs.resting_sensors_on()):
            return "seat"  # It may be the pet that left the bed.
        bed = self._empty_bed(sign.seen_at - PASSING_S)
        return self._beside_bed(sign.room) if bed and room_of(bed) == sign.room else sign.room

    def _empty_bed(self, since_at: float) -> Sensor | None:
        """A bed that is surely empty: it was left since this time, or its mat shows their sleep."""
        left = mats.bed_left_since(since_at, self._signs, self._context)
        return left or self._last_seen.empty_bed()

    def _beside_bed(self, room: str) -> str:
        """The place of someone who has left the bed in this room. With pets the room means that."""
        return room if room in self._expectations.rooms_seen_by_bed_alone else OUT_OF_BED

    def _notice_empty_bed(self) -> None:
        """A bed that is empty, with no sign of their leaving it, was left while nobody saw."""
        unseen = self._unseen
        if self.concern.cause or not unseen or unseen.place != "bed":
            return
        if bed := self._empty_bed(unseen.began_at):
            unseen.place = self._beside_bed(room_of(bed))
            unseen.bed_empty_at = self._context.clock.present
            unseen.teaches = False
            unseen.due_at = unseen.not_before_at = None  # They have not gone back to bed.

    def _notice_not_gone_to_bed(self) -> None:
        """After a long downtime, wait for no morning if the mat has since said that it is empty."""
        unseen, context = self._unseen, self._context
        if self.concern.cause or not (unseen and unseen.not_before_at and unseen.back_at):
            return
        bed = self._last_seen.empty_bed()
        if not bed or (context.facts[bed.name].heard_at or -inf) < unseen.back_at:
            return
        soonest_at = unseen.back_at + self._expectations.seen_again_s
        if soonest_at < unseen.not_before_at:
            unseen.not_before_at, unseen.due_at = soonest_at, None

    def _is_stray(self, sign: Sign) -> bool:
        """Whether this is movement elsewhere, though they cannot have left the bathroom unseen."""
        unseen = self._unseen
        if sign.is_strong or sign.resting_on or not unseen or unseen.back_at is not None:
            return False
        if sign.room == unseen.place or room_words(sign.room) & HALLS:
            return False
        is_in_bathroom = bool(room_words(unseen.place) & BATHROOMS)
        return is_in_bathroom and self._sight.would_see_leaving(unseen.place)

    def put_off(self) -> PutOff | None:
        """The time unseen, if a downtime may have put its question off."""
        if self.concern.cause or self._unseen not in self._spells:
            return None
        return put_off(self._unseen, self._limit_s)

    def _time_untouched_from(self, at: float, *, learn: bool) -> None:
        if self._untouched and learn:
            self._learn(self._untouched)
        if self._expectations.pet_may_pass_for_person:
            self._untouched = self._spell(Measure.UNTOUCHED, UNKNOWN_PLACE, at)

    def tick(self) -> None:
        """Begin the finding if a spell has reached its limit."""
        self._notice_empty_bed()
        self._notice_not_gone_to_bed()
        self._ask_after_smoke()
        for spell in self._spells:
            if self.concern.cause:
                return
            if spell.has_reached_limit(self._context.clock.now, self._limit_s):
                spell.teaches = spell.teaches and not self._sight.rooms_unseen(spell.place)
                self.concern.begin(spell)

    def _ask_after_smoke(self) -> None:
        """Wait for no limit if a detector has stopped, and they are indoors and unseen."""
        self._after_smoke.look(self._context)
        if self.concern.cause or self._context.clock.now < self._after_smoke.ask_at:
            return
        if self._unseen and self._can_notice:
            self.learn_nothing_now()
            self.concern.begin(self._unseen)
        else:
            self._after_smoke.forget()

    def follow_answer(self) -> None:
        """After an answer, start to time the resident afresh, in the place where they were."""
        now = self._context.clock.now
        if self.concern.follow_answer():
            self._after_smoke.forget()
            self._unseen, self._stay, self._untouched, self._confined = (
                Spell(spell.measure, spell.place, now, teaches=False) if spell else None
                for spell in (self._unseen, self._stay, self._untouched, self._confined)
            )
        elif self._untouched and self._context.answered_by_hand_at == now:
            self._time_untouched_from(now, learn=not self.concern.cause)
        elif self._confined and self._context.answered_by_hand_at == now:
            self._time_confined_from(now)

    def start_afresh(self) -> None:
        """Time them from now, in an unknown place, after a while in which nothing was watched."""
        if not self.concern.cause:
            present = self._context.clock.present
            self._unseen = Spell(Measure.UNSEEN, UNKNOWN_PLACE, present)
            self._stay = None
            self._time_untouched_from(present, learn=False)
            self._time_confined_from(present)
            self.learn_nothing_now()

    def note_downtime(self, down_s: float, not_before_at: float | None) -> None:
        """The hub was off. If for long, they may have left their room and come back to it."""
        now = self._context.clock.now
        if not_before_at and self._stay and not self.concern.cause:
            self._stay = Spell(Measure.STAY, self._stay.place, now, teaches=False)
            self._stay.not_before_at = not_before_at
        for spell in self._spells:
            if spell.began_at < now and spell is not self.concern.cause:
                spell.note_downtime(down_s, now, not_before_at)
        if self.concern.cause:
            self.concern.cause.note_downtime(down_s, now, None)

    def stop(self) -> None:
        """Time nothing, since the resident is away."""
        self._unseen = self._stay = self._untouched = self._confined = None
        self._after_smoke.forget()
        self.concern.drop()

    def learn_nothing_now(self) -> None:
        """Keep the running spells from being learned."""
        for spell in filter(None, (*self._spells, self.concern.cause)):
            spell.teaches = False
        self.concern.learn_nothing_in_doubt()

    def account(self) -> Phrase:
        """What the watch knows of the resident's stillness, in plain words."""
        context, cause = self._context, self.concern.cause
        if cause is None:
            return self._account_while_calm()
        key, since_at = self._opening(cause)
        if smoke := self._after_smoke.account(context):
            return wording.sentences([*smoke, self._last_seen.account(since_at)])
        is_on_mat = self._last_seen.resting_place(since_at) is not None
        if cause.bed_empty_at or (cause.place in ("bed", "seat") and not is_on_mat):
            usual = wording.unusual(self._habits)  # Their place is only a guess.
        else:
            usual = wording.usual(cause, self._habits, context)
        limit_s = (cause.due_at or context.clock.now) - cause.began_at
        if cause.not_before_at:
            limit_s = min(limit_s, self._limit_s(cause))
        allowance = [] if cause.bed_empty_at else self._allowance(cause, limit_s)
        staying_in = cause.place if cause.measure == Measure.STAY else None
        return phrase(
            f"watch.account.{key}",
            length=wording.length(context.clock.now - since_at),
            room=cause.place,
            since=context.at(cause.began_at).isoformat(),
            seen=self._last_seen.account(since_at, staying_in=staying_in),
            usual=wording.sentences([usual, *allowance]),
        )

    def _opening(self, cause: Spell) -> tuple[str, float]:
        """An alarm's first sentence, and what it counts from. With pets, the last sure sign."""
        sure_at = self._last_seen.sure_at or inf
        if self._pet_motion and cause.measure == Measure.UNSEEN:
            return "no_sure_sign", min(sure_at, cause.began_at)
        return cause.measure, cause.began_at

    def _account_while_calm(self) -> Phrase:
        context, last = self._context, self._context.last_sign
        if not self._can_notice:
            return phrase("watch.lacks.any")
        if not self._spells:
            return phrase(f"watch.account.{'is_out' if last else 'not_begun'}")
        first = min(self._spells, key=lambda spell: spell.end_of_limit(self._limit_s(spell)))
        limit_s = self._limit_s(first)
        when = carer.when(first.end_of_limit(limit_s), context)
        calm = phrase("watch.account.calm", seen=carer.sign_of_life(last, context), when=when)
        return wording.sentences([calm, *self._allowance(first, limit_s)])

    def _allowance(self, spell: Spell, limit_s: float) -> list[Phrase]:
        """Sentences on the limit, and on the pet that makes it longer."""
        allowed = phrase(f"watch.allows.{spell.measure}", length=wording.length(limit_s))
        return [allowed, phrase("watch.allows.pets")] if self._pet_motion else [allowed]

    def _answers(self, sign: Sign, cause: Spell) -> bool:
        """Whether a sign that comes after the watch has asked shows that they are all right.

        Someone who has fallen may still stir. So movement in the same room counts only in a
        place of rest, and only if the trouble was that there had been none. Once the carers have
        been rung, it takes what nobody on the floor could do. A home that has no sensor for that
        must make do with a walk from one room to the other.
        """
        if self._has_got_onto_mat(sign, cause):
            return True
        if sign.proof is not Proof.MOVEMENT or self._pet_motion:
            return sign.proof is Proof.HAND
        if cause.measure == Measure.CONFINED:
            return self._reach.shows_them_up(sign)
        if self.concern.has_reached_carers:
            has_left = sign.is_walk and not (self._stay and sign.room == self._stay.place)
            is_up = self._reach.shows_them_up(sign) or not self._expectations.can_tell_floor
            return has_left and is_up
        if self._stay and sign.room != self._stay.place:
            return True
        return cause.measure == Measure.UNSEEN and self._expectations.is_for_resting(cause.place)

    def _has_got_onto_mat(self, sign: Sign, cause: Spell) -> bool:
        """Whether they have sat or lain down after a walk, or have left one mat for another."""
        occupied = [mat.name for mat in self._signs.resting_sensors_on()]
        if self._pet_motion or sign.held_since_at is not None or occupied != [sign.sensor]:
            return False
        return sign.is_walk or {cause.place, sign.resting_on} == {"bed", "seat"}

    def _spell(self, measure: Measure, place: str, at: float) -> Spell:
        """A new spell. One that is dated back to before a downtime allows for that downtime.

        A door that is found open after a power cut, for example, is dated by the start of the cut.
        """
        spell = Spell(measure, place, at, teaches=not self._context.facts[VISITOR_EXPECTED].on)
        cut = max(self._spells, key=lambda each: each.back_at or -inf, default=None)
        if not (cut and cut.back_at and at < cut.back_at):
            return spell
        if measure == Measure.STAY and cut.not_before_at:  # As in `note_downtime`.
            spell.began_at, spell.not_before_at, spell.teaches = (
                cut.back_at,
                cut.not_before_at,
                False,
            )
        else:
            spell.note_downtime(min(cut.off_s, cut.back_at - at), cut.back_at, cut.not_before_at)
        return spell

    def _learn(self, spell: Spell) -> None:
        """Learn a spell that has ended, unless a sensor that could have ended it sooner is dead."""
        if spell.due_at is None or not self._sight.rooms_unseen(spell.place):
            learn_ordinary(spell, self._habits, self._context)

    def _limit_s(self, spell: Spell) -> int:
        """A spell's limit, or that of any room whose sensors are dead. A stuck one adds nothing."""
        timed_from_at = spell.bed_empty_at or spell.began_at
        began = local_minute(self._context.at(timed_from_at))
        if spell.measure in (Measure.UNTOUCHED, Measure.CONFINED):
            return self._habits.limit_s(Measure(spell.measure), spell.place, began)
        measure, rooms = Measure(spell.measure), self._sight.rooms_with_dead_sensors(spell.place)
        places = {spell.place, *rooms}
        if rooms & self._expectations.rooms_seen_by_bed_alone:
            places.add("bed")
        limit_s = max(self._habits.limit_s(measure, place, began) for place in places)
        for room in () if self._sight.is_blind else rooms:
            # Where they often spend this hour, they are now unseen for the whole of their stay.
            if self._habits.usual_s(Measure.STAY, room, began):
                stay_s = self._habits.limit_s(Measure.STAY, room, began)
                limit_s = max(limit_s, min(stay_s, UNSURE_S))
        limit_s += round(timed_from_at - spell.began_at)
        due_at = spell.began_at + limit_s
        return limit_s + max(self._rest_of_night_s(due_at), self._rest_of_lie_in_s(spell, due_at))

    def _rest_of_lie_in_s(self, spell: Spell, due_at: float) -> int:
        """How long a question waits for someone who is in bed, or may be there unseen.

        A mat shows the first, unless a pet may lie there.
        """
        expectations, second = self._expectations, second_of_day(self._context.at(due_at))
        is_on_mat = any(sensor.role == "bed" for sensor in self._signs.resting_sensors_on())
        if spell.place == "bed" and is_on_mat and not self._pet_motion:
            hours = expectations.hours_on_mat
        elif self._may_sleep_unseen(spell.place):
            hours = expectations.hours_in_bed
        else:
            return 0
        if not hours.holds(second):
            return 0
        if not hours.holds(second_of_day(self._context.at(spell.began_at + EARLY_NIGHT_S))):
            return 0  # They lay down by day.
        return round(hours.end - second) % DAY_S

    def _may_sleep_unseen(self, place: str) -> bool:
        """Whether they may have gone from this place to a bedroom whose sensors have failed."""
        failed = self._expectations.bedrooms & self._sight.rooms_unseen(UNKNOWN_PLACE)
        return place in failed or (bool(failed) and not self._sight.would_see_leaving(place))

    def _rest_of_night_s(self, due_at: float) -> int:
        """How long a question waits for the morning, where a sleeper gives no sign at all.

        That is so with pets and no bed mat. Going to bed is known only from motion that may be the
        pet's, so it is no sign. But until the nights are learned, it is reason not to wake anybody.
        """
        expectations, hours = self._expectations, self._expectations.hours_in_bed
        if not (self._pet_motion and expectations.cannot_see_sleeper) or self._habits.knows_nights:
            return 0
        second = round(second_of_day(self._context.at(due_at)))
        sleep = self._context.facts["sleeping"]
        night_began_at = due_at - (second - hours.start) % DAY_S
        has_slept = sleep.on or sleep.last_at.get("off", -inf) > night_began_at
        has_turned_in = self._pet_motion.has_led_to_bedroom(night_began_at - EARLY_NIGHT_S)
        if hours.holds(second) and ((has_slept and has_turned_in) or not expectations.sees_bedtime):
            return (hours.end - second) % DAY_S
        return 0
