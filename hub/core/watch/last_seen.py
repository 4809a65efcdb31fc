"""The one owner of the last sign of a person that the watch believes, and of all doubt since.

Every alarm takes from here what was last seen, where, when, and what is unsure. Whoever is timing
the person says which signs count: stillness.py in a house that is lived in, not_left.py in an
empty one. With pets, pet_motion.py keeps the movement that may have been anybody's.
"""

from dataclasses import dataclass, field
from math import inf

from hub.core.context import Context
from hub.core.evidence import Proof, Sign, Source, room_of
from hub.core.nudges import carer
from hub.core.pet_motion import PetMotion, Run
from hub.core.signs import DOORSTEP_S, SAME_USE_S, Signs
from hub.core.state import Doc, pack, unpack
from hub.core.watch import mats, wording
from hub.core.watch.callers import Callers
from hub.core.watch.expectations import PASSING_S, Expectations
from hub.core.watch.sight import Sight
from hub.home.model import HOUR
from hub.home.sensors import Sensor
from hub.home.times import second_of_day
from hub.messages.phrase import Phrase, phrase
from hub.triggers.scene import VISITOR_EXPECTED
from hub.triggers.watch import ASKING_S

ALONE_S = 2 * HOUR  # A sensor that alone has shown movement for this long may be faulty.
LATELY_S = 30 * 60  # It is not alone if another has shown movement this recently.
LONGEST_NIGHT_S = 14 * HOUR


@dataclass(slots=True)
class _OneSensor:
    """Follows how long all signs have come from one sensor."""

    since_at: float = 0
    last: Doc | None = None
    other: Doc | None = None  # The last sign from any other sensor.

    def hear(self, sign: Sign) -> None:
        if sign.held_since_at is not None:
            return
        if not self.last or self.last["sensor"] != sign.sensor:
            self.since_at, self.other = sign.seen_at, self.last
        self.last = pack(sign)

    def doubt(self, context: Context, pulses: list[Sign]) -> list[Phrase]:
        """A sentence on the sensor and the last other report, if it has been alone for hours."""
        if not (self.last and self.other):
            return []
        last = unpack(Sign, self.last)
        if last.proof == Proof.HAND or last.seen_at - self.since_at < ALONE_S:
            return []
        if last.resting_on or context.home.pets or self._is_mat(last, context):
            return []  # A mat is meant to be alone all night. With pets, motion gives no sign.
        if self._is_a_nights_sleep(last, context):
            return []
        others = [unpack(Sign, self.other), *(p for p in pulses if p.sensor != last.sensor)]
        other = max(others, key=lambda sign: sign.seen_at)
        if other.seen_at > last.seen_at + DOORSTEP_S:
            return []  # The sensor is not alone, and the account already gives the later pulse.
        if other.seen_at > last.seen_at - LATELY_S:
            return [too_little(other, context)]
        when = carer.when(other.seen_at, context)
        return [phrase("watch.account.alone", name=last.sensor, room=other.room, when=when)]

    def _is_a_nights_sleep(self, last: Sign, context: Context) -> bool:
        expectations = Expectations(context.home)
        is_night = expectations.hours_in_bed.holds(second_of_day(context.at(last.seen_at)))
        is_one_night = last.seen_at - self.since_at < LONGEST_NIGHT_S
        return last.room in expectations.bedrooms and is_night and is_one_night

    @staticmethod
    def _is_mat(sign: Sign, context: Context) -> bool:
        sensor = context.home.sensors.get(sign.sensor)
        return sensor is not None and sensor.role in ("bed", "seat")


@dataclass(slots=True)
class _Visit:
    """Follows whether the last sign may have been a visitor's leaving, and the room before it."""

    has_ended_at_door: bool = False
    indoors: Doc | None = None  # The last sign in a room with no outside door.

    def hear(self, sign: Sign, context: Context) -> None:
        home = context.home
        self.has_ended_at_door = sign.at_outside_door and bool(context.facts[VISITOR_EXPECTED].on)
        if sign.held_since_at is not None:
            return
        if all(sign.room != room_of(home.sensors[door]) for door in home.outside_doors):
            self.indoors = pack(sign)

    def doubt(self, context: Context) -> list[Phrase]:
        """Sentences on the visit and on that room, if nothing has been seen since the door."""
        if not self.has_ended_at_door:
            return []
        parts = [phrase("watch.account.visitor")]
        if self.indoors:
            sign = unpack(Sign, self.indoors)
            when = carer.when(sign.seen_at, context)
            parts.append(phrase("watch.account.before_door", room=sign.room, when=when))
        return parts


@dataclass(slots=True)
class _Doubts:
    """What has happened around the last sign. Times are steady seconds."""

    off_s: float = 0  # For how long the hub has been off since the last sure sign,
    back_at: float | None = None  # and when it last came back.
    left_at: dict[str, float] = field(default_factory=dict)  # When each mat was seen being left.


class LastSeen:
    """Keeps the last sign that counted, and puts it into words for a carer."""

    def __init__(
        self, saved: Doc, context: Context, signs: Signs, pet_motion: PetMotion | None, sight: Sight
    ) -> None:
        self._context = context
        self._signs = signs
        self._pet_motion = pet_motion
        self._sight = sight
        # A stray pulse, or stirring that answers no question, does not replace it.
        self.sign = unpack(Sign, saved["sign"]) if "sign" in saved else None
        # The last strong sign, or a later one in the same room.
        self._strong = unpack(Sign, saved["strong"]) if "strong" in saved else None
        self._one_sensor = unpack(_OneSensor, saved.get("one_sensor", {}))
        self._visit = unpack(_Visit, saved.get("visit", {}))
        self._last_sleep = unpack(mats.LastSleep, saved.get("last_sleep", {}))
        self._doubts = unpack(_Doubts, saved.get("doubts", {}))
        self.callers = Callers(saved.get("callers", {}), context, signs, sight)

    def packed(self) -> Doc:
        parts = {
            "sign": self.sign,
            "strong": self._strong,
            "one_sensor": self._one_sensor,
            "visit": self._visit,
            "last_sleep": self._last_sleep,
            "doubts": self._doubts,
        }
        doc = {name: pack(part) for name, part in parts.items() if part}
        return doc | {"callers": self.callers.packed()}

    def hear(self, sign: Sign) -> None:
        """Take in any sign, whether or not it counts."""
        self._one_sensor.hear(sign)
        self._last_sleep.look(self._signs, self._context)
        is_of_mat = self._signs.sources.get(sign.sensor) is Source.RESTING_PLACE
        if is_of_mat and self._context.facts[sign.sensor].on is False:
            self._doubts.left_at[sign.sensor] = sign.seen_at

    def count(self, sign: Sign) -> None:
        """Believe that this sign shows where the person is."""
        self.sign, strong = sign, self._strong
        self._visit.hear(sign, self._context)
        self.callers.forget()
        if sign.is_strong or (strong and strong.room == sign.room and not strong.at_outside_door):
            self._strong = sign
        if sign.proof is Proof.HAND or not self._pet_motion:
            self._doubts.off_s, self._doubts.back_at = 0, None

    def note_downtime(self, down_s: float) -> None:
        self._doubts.off_s += down_s
        self._doubts.back_at = self._context.clock.now

    @property
    def sure_at(self) -> float | None:
        """When a person was last surely seen, or answered on the screen or the button."""
        sure = self._sure_sign
        return max(sure.seen_at, self._context.answered_by_hand_at) if sure else None

    @property
    def _sure_sign(self) -> Sign | None:
        """The last sign that counted. With pets, the last that no pet could have given."""
        by_hand = self._signs.last_by_hand if self._pet_motion else None
        return by_hand or self.sign or self._context.last_sign

    def empty_bed(self) -> Sensor | None:
        """The bed that they slept in lately, if every bed reads empty."""
        return self._last_sleep.empty_bed(self._signs, self._context)

    def resting_place(self, since_at: float) -> Sensor | None:
        """The mat that they seem to be on. Never with pets, since a pet may lie there."""
        signs, context = self._signs, self._context
        if self._pet_motion or self._downtime(since_at):
            return None
        occupied = reversed(mats.occupied(signs, context))
        return next((m for m in occupied if not mats.is_contradicted(m, signs, context)), None)

    def account(self, since_at: float, *, staying_in: str | None = None) -> Phrase:
        """The last sign and all that is unsure, for an alarm about the time from `since_at`.

        If that alarm is about `staying_in` one room, any movement there is the last sign.
        """
        context, sure, last = self._context, self._sure_sign, self._context.last_sign
        if last and last.room == staying_in:
            sure = last
        if sure is None:
            return carer.sign_of_life(None, context)
        downtime = self._downtime(since_at)
        return wording.sentences(
            [
                *(self._with_pets(sure) if self._pet_motion else self._without_pets(sure)),
                *self._mats(sure, since_at),
                *self._movement_since(sure),
                *self._one_sensor.doubt(context, self._last_pulses()),
                *self._visit.doubt(context),
                *self.callers.doubt(),
                *downtime,
                *([phrase("watch.account.moved_unseen")] if downtime else []),
                *self._sight.doubts(),
            ]
        )

    def account_for_a_danger(self) -> Phrase:
        """The same for an alarm about a stove or smoke, which says if the person is unseen too."""
        now = self._context.clock.now
        since_at = self.sure_at or now
        if now - since_at < ASKING_S:
            return self.account(since_at)
        unseen = phrase("watch.account.unseen_too", length=wording.length(now - since_at))
        return wording.sentences([unseen, self.account(since_at)])

    def _downtime(self, since_at: float) -> list[Phrase]:
        back_at = self._doubts.back_at
        off_s = min(self._doubts.off_s, back_at - since_at) if back_at else 0
        return wording.downtime(off_s, back_at, self._context)

    def _without_pets(self, sure: Sign) -> list[Phrase]:
        """The sign, any doubt of it, and any later stirring."""
        context, strong = self._context, self._strong
        parts = [carer.sign_of_life(sure, context)]
        if strong and sure != strong and not sure.resting_on:
            when = carer.when(strong.seen_at, context)
            if strong.at_outside_door:
                key = "left_open" if _was_left_open(strong, context) else "exit"
                parts.append(phrase(f"watch.account.{key}", door=strong.sensor, when=when))
            elif strong.room != sure.room and strong.room in self._signs.watched_rooms:
                parts.append(phrase("watch.account.surely", room=strong.room, when=when))
        last = context.last_sign
        if last and last != sure and not (last.at_outside_door and self.callers.doubt()):
            parts.append(too_little(last, context))
        since_at = (last or sure).seen_at + DOORSTEP_S
        if doubted := [pulse for pulse in self._last_pulses() if pulse.seen_at > since_at]:
            parts.append(too_little(max(doubted, key=lambda pulse: pulse.seen_at), context))
        return parts

    def _last_pulses(self) -> list[Sign]:
        """The last pulse of each motion sensor that is not stuck, believed or not."""
        facts, sensors = self._context.facts, self._context.home.sensors
        return [
            Sign(name, facts[name].last_at["on"], Proof.LONE_PULSE, room_of(sensors[name]))
            for name, source in self._signs.sources.items()
            if source is Source.MOTION
            and "on" in facts[name].last_at
            and name not in self._sight.stuck
        ]

    def _with_pets(self, sure: Sign) -> list[Phrase]:
        context = self._context
        parts = [carer.sign_of_life(sure, context, is_last_sure_one=True)]
        if sure.at_outside_door and not self._signs.is_arrival:
            parts.append(phrase("watch.account.may_be_out"))
        return parts

    def _mats(self, sure: Sign, since_at: float) -> list[Phrase]:
        """What the mats have shown. Only of the resting place is it said that they are there."""
        context, resting = self._context, self.resting_place(since_at)
        occupied = mats.occupied(self._signs, context)
        parts = [*self._mats_left(sure)]
        for mat in occupied:
            key = f"on_{mat.role}" if mat is resting else "reads_on"
            parts.append(_about_mat(key, mat, mats.changed_at(mat.name, context), context))
        if not resting and (occupied or self._pet_motion):
            parts.append(phrase("watch.account.any_room"))
        return parts

    def _mats_left(self, sure: Sign) -> list[Phrase]:
        """Sentences on a bed that is empty, and with pets on each mat left since the sure sign."""
        context, left_at = self._context, self._doubts.left_at
        left = {
            name: at
            for name, at in left_at.items()
            if self._pet_motion and at >= sure.seen_at and name in self._signs.sources
        }
        parts = []
        if bed := mats.bed_left_since(sure.seen_at - PASSING_S, self._signs, context):
            empty_at = mats.changed_at(bed.name, context)
            if left_at.get(bed.name, -inf) >= empty_at:
                left[bed.name] = empty_at
            else:
                parts.append(_about_mat("found_empty", bed, empty_at, context))
        elif (bed := self.empty_bed()) and bed.name not in left:
            parts.append(phrase("watch.account.bed_is_empty"))
        sensors = context.home.sensors
        told = [_about_mat("left", sensors[name], at, context) for name, at in left.items()]
        if told and self._pet_motion:
            told.append(phrase("watch.account.was_the_pet"))
        return [*told, *parts]

    def _movement_since(self, sure: Sign) -> list[Phrase]:
        runs = self._pet_motion.worth_telling(sure.seen_at) if self._pet_motion else []
        told = [_run(run, sure.seen_at, self._context) for run in runs]
        return [phrase("watch.account.moves", runs=told)] if told else []


def _was_left_open(use: Sign, context: Context) -> bool:
    """Whether this use of a door was an opening, after which it was not soon shut."""
    door = context.facts.get(use.sensor)
    return door is not None and (
        bool(door.on) or door.last_at.get("off", use.seen_at) - use.seen_at > SAME_USE_S
    )


def too_little(sign: Sign, context: Context) -> Phrase:
    """A sentence on a sign that did not end the alarm."""
    if sign.held_since_at is not None:
        return carer.held_mat(sign.sensor, sign.held_since_at, context)
    key = "called" if sign.is_call_for_help(context.home) else "stirred"
    return phrase(f"watch.account.{key}", room=sign.room, when=carer.when(sign.seen_at, context))


def _about_mat(key: str, mat: Sensor, at: float, context: Context) -> Phrase:
    place = phrase(f"watch.place.{mat.role}")
    return phrase(f"watch.account.{key}", place=place, when=carer.when(at, context))


def _run(run: Run, since_at: float, context: Context) -> Phrase:
    """Words for the part of a run that came after this time."""
    began_at = max(run.began_at, since_at)
    minutes = round((run.last_at - began_at) / 60)
    key = "watch.account.run" if minutes > 1 else "watch.account.pulse"
    return phrase(key, room=run.room, when=carer.when(began_at, context), minutes=minutes)
