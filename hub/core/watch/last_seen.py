"""Tells a carer what the sensors last showed of someone who has been still for too long."""

from dataclasses import dataclass

from hub.core.context import Context
from hub.core.evidence import Proof, Sign, Source, room_of
from hub.core.nudges import carer
from hub.core.pet_motion import PetMotion, Run
from hub.core.signs import LONGEST_HOLD_S, SAME_USE_S, Signs
from hub.core.state import Doc, pack, unpack
from hub.core.watch import mats
from hub.core.watch.concern import Spell
from hub.core.watch.expectations import OUT_OF_BED, PASSING_S
from hub.home.model import HOUR
from hub.messages.phrase import Phrase, phrase
from hub.triggers.scene import VISITOR_EXPECTED

ALONE_S = 2 * HOUR  # A sensor that alone has shown movement for this long may be faulty.


@dataclass(slots=True)
class OneSensor:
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

    def doubt(self, context: Context) -> list[Phrase]:
        """A sentence on the sensor and the last other sign, if it has been alone for hours."""
        if not (self.last and self.other):
            return []
        last, other = unpack(Sign, self.last), unpack(Sign, self.other)
        if last.proof == Proof.HAND or last.seen_at - self.since_at < ALONE_S:
            return []
        if last.resting_on or context.home.pets or self._is_mat(last, context):
            return []  # A mat is meant to be alone all night. With pets, motion gives no sign.
        when = carer.when(other.seen_at, context)
        return [phrase("watch.account.alone", name=last.sensor, room=other.room, when=when)]

    @staticmethod
    def _is_mat(sign: Sign, context: Context) -> bool:
        sensor = context.home.sensors.get(sign.sensor)
        return sensor is not None and sensor.role in ("bed", "seat")


@dataclass(slots=True)
class Visit:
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


def sentences(parts: list[Phrase]) -> Phrase:
    """Several sentences as one text."""
    first, *rest = parts
    return phrase("watch.account.and", first=first, rest=sentences(rest)) if rest else first


def without_pets(
    counted: Sign | None, strong: Sign | None, signs: Signs, context: Context
) -> Phrase:
    """The sign that last `counted`, any doubt of it, and any later stirring."""
    parts = [carer.sign_of_life(counted, context)]
    if counted and strong and counted != strong and not counted.resting_on:
        when = carer.when(strong.seen_at, context)
        if strong.at_outside_door:
            key = "left_open" if _was_left_open(strong, context) else "exit"
            parts.append(phrase(f"watch.account.{key}", door=strong.sensor, when=when))
        elif strong.room != counted.room and strong.room in signs.watched_rooms:
            parts.append(phrase("watch.account.surely", room=strong.room, when=when))
    if (last := context.last_sign) and last != counted:
        parts.append(too_little(last, context))
    return sentences(parts)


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


def with_pets(
    since_at: float, where: list[Phrase], signs: Signs, motion: PetMotion, context: Context
) -> Phrase:
    """The last sign that no pet gives, and then all that may have been either, from `since_at`."""
    last, by_hand = context.last_sign, signs.last_by_hand
    parts = [carer.sign_of_life(by_hand or last, context, is_last_sure_one=by_hand != last)]
    if by_hand and by_hand.at_outside_door and not signs.is_arrival:
        parts.append(phrase("watch.account.may_be_out"))
    is_of_mat = last and signs.sources.get(last.sensor) is Source.RESTING_PLACE
    is_left = last and is_of_mat and context.facts[last.sensor].on is False
    # A mat that went off later, and gave no sign by it, was not seen being left.
    if last and is_left and mats.changed_at(last.sensor, context) - last.seen_at <= LONGEST_HOLD_S:
        parts.append(_about_mat("left", last.sensor, context))
    parts += where
    if runs := motion.worth_telling(since_at):
        parts.append(phrase("watch.account.moves", runs=[_run(run, context) for run in runs]))
    return sentences(parts)


def resting_place(signs: Signs, context: Context, *, has_gap: bool) -> str | None:
    """The mat that they seem to be on: nothing says otherwise, and nothing went unseen."""
    believed = [
        mat.name
        for mat in mats.occupied(signs, context)
        if not (has_gap or mats.is_contradicted(mat, signs, context))
    ]
    return believed[-1] if believed else None


def whereabouts(cause: Spell, resting: str | None, signs: Signs, context: Context) -> list[Phrase]:
    """What each mat reads. Only of the `resting` place is it said that they seem to be there."""
    parts = [
        _about_mat(f"on_{mat.role}" if mat.name == resting else "reads_on", mat.name, context)
        for mat in mats.occupied(signs, context)
    ]
    if context.home.pets and resting:
        parts.append(phrase("watch.account.or_the_pet"))
    elif not resting and (parts or context.home.pets):
        parts.append(phrase("watch.account.any_room"))
    if cause.bed_empty_at:
        when = carer.when(cause.bed_empty_at, context)
        parts.insert(0, phrase("watch.account.bed_found_empty", when=when))
    elif cause.place == OUT_OF_BED and (
        bed := mats.bed_left_since(cause.began_at - PASSING_S, signs, context)
    ):
        parts.insert(0, _about_mat("left", bed.name, context))
    elif cause.place == OUT_OF_BED and not any(
        context.facts[mat.name].on is not False for mat in mats.beds(signs, context)
    ):
        parts.insert(0, phrase("watch.account.bed_is_empty"))
    return parts


def _about_mat(key: str, name: str, context: Context) -> Phrase:
    reading = phrase(
        f"watch.account.{key}",
        place=phrase(f"watch.place.{context.home.sensors[name].role}"),
        when=carer.when(mats.changed_at(name, context), context),
    )
    may_be_pet = key == "left" and context.home.pets
    return sentences([reading, phrase("watch.account.was_the_pet")]) if may_be_pet else reading


def _run(run: Run, context: Context) -> Phrase:
    minutes = round((run.last_at - run.began_at) / 60)
    key = "watch.account.run" if minutes > 1 else "watch.account.pulse"
    return phrase(key, room=run.room, when=carer.when(run.began_at, context), minutes=minutes)
