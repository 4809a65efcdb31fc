"""Tells a carer what the sensors last showed of someone who has been still for too long."""

from dataclasses import dataclass

from hub.core.context import Context
from hub.core.evidence import Proof, Sign, Source
from hub.core.nudges import carer
from hub.core.pet_motion import PetMotion, Run
from hub.core.signs import LONGEST_HOLD_S, Signs
from hub.core.state import Doc, pack, unpack
from hub.home.model import HOUR
from hub.messages.phrase import Phrase, phrase

A_WHILE_S = 10 * 60  # A sensor that has been on this long has somebody lying or sitting on it.
ALONE_S = 2 * HOUR  # A sensor that alone has shown movement for this long may be faulty.


@dataclass(slots=True)
class OneSensor:
    """Follows how long all signs have come from one sensor."""

    since_at: float = 0
    last: Doc | None = None
    other: Doc | None = None  # The last sign from any other sensor.

    def hear(self, sign: Sign) -> None:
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
        when = carer.when(other.seen_at, context)
        return [phrase("watch.account.alone", name=last.sensor, room=other.room, when=when)]


def sentences(parts: list[Phrase]) -> Phrase:
    """Several sentences as one text."""
    first, *rest = parts
    return phrase("watch.account.and", first=first, rest=sentences(rest)) if rest else first


def without_pets(
    counted: Sign | None, strong: Sign | None, signs: Signs, context: Context
) -> Phrase:
    """The sign that last `counted`, any doubt of it, an occupied bed, and any later stirring."""
    parts = [carer.sign_of_life(counted, context)]
    if counted and strong and counted != strong and not counted.resting_on:
        when = carer.when(strong.seen_at, context)
        if strong.at_outside_door:
            parts.append(phrase("watch.account.exit", door=strong.sensor, when=when))
        elif strong.room != counted.room and strong.room in signs.watched_rooms:
            parts.append(phrase("watch.account.surely", room=strong.room, when=when))
    parts += _occupied(signs, context)
    if (last := context.last_sign) and last != counted:
        parts.append(too_little(last, context))
    return sentences(parts)


def too_little(sign: Sign, context: Context) -> Phrase:
    """A sentence on a sign that did not end the alarm."""
    key = "called" if sign.is_call_for_help(context.home) else "stirred"
    return phrase(f"watch.account.{key}", room=sign.room, when=carer.when(sign.seen_at, context))


def with_pets(since_at: float, signs: Signs, motion: PetMotion, context: Context) -> Phrase:
    """The last sign that no pet gives, and then all that may have been either, from `since_at`."""
    last, by_hand = context.last_sign, signs.last_by_hand
    parts = [carer.sign_of_life(by_hand or last, context, is_last_sure_one=by_hand != last)]
    if by_hand and by_hand.at_outside_door and not signs.is_arrival:
        parts.append(phrase("watch.account.may_be_out"))
    is_of_mat = last and signs.sources.get(last.sensor) is Source.RESTING_PLACE
    is_left = last and is_of_mat and context.facts[last.sensor].on is False
    # A mat that went off later, and gave no sign by it, was not seen being left.
    if last and is_left and _changed_at(last.sensor, context) - last.seen_at <= LONGEST_HOLD_S:
        parts.append(_about_mat("left", last.sensor, context))
    occupied = _occupied(signs, context)
    parts += [*occupied, phrase(f"watch.account.{'or_the_pet' if occupied else 'any_room'}")]
    if runs := motion.worth_telling(since_at):
        parts.append(phrase("watch.account.moves", runs=[_run(run, context) for run in runs]))
    return sentences(parts)


def _occupied(signs: Signs, context: Context) -> list[Phrase]:
    """A sentence for each bed or seat on which somebody is resting now."""
    return [
        _about_mat(f"on_{sensor.role}", sensor.name, context)
        for sensor in signs.resting_sensors_on()
        if context.clock.now - _changed_at(sensor.name, context) >= A_WHILE_S
    ]


def _changed_at(name: str, context: Context) -> float:
    """When a sensor last went on or off. Coming back unchanged after a fault is neither."""
    fact = context.facts[name]
    return max(fact.last_at.values(), default=fact.changed_at or context.clock.now)


def _about_mat(key: str, name: str, context: Context) -> Phrase:
    return phrase(
        f"watch.account.{key}",
        place=phrase(f"watch.place.{context.home.sensors[name].role}"),
        when=carer.when(_changed_at(name, context), context),
    )


def _run(run: Run, context: Context) -> Phrase:
    minutes = round((run.last_at - run.began_at) / 60)
    key = "watch.account.run" if minutes > 1 else "watch.account.pulse"
    return phrase(key, room=run.room, when=carer.when(run.began_at, context), minutes=minutes)
