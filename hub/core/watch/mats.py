"""What the mats on beds and seats show, and whether any other reading says otherwise."""

from dataclasses import dataclass
from math import inf

from hub.core.context import Context
from hub.core.evidence import Source, room_of
from hub.core.signs import LONGEST_HOLD_S, Signs
from hub.home.model import HOUR
from hub.home.sensors import Sensor

A_WHILE_S = 10 * 60  # A sensor that has been on this long has somebody lying or sitting on it.
A_SLEEP_S = 2 * HOUR  # One that has been on this long is a mat that shows their sleep.
TRUSTED_S = 36 * HOUR  # For this long after such a sleep, an empty mat means an empty bed.


def changed_at(name: str, context: Context) -> float:
    """When a sensor last went on or off. Coming back unchanged after a fault is neither."""
    fact = context.facts[name]
    return max(fact.last_at.values(), default=fact.changed_at or context.clock.now)


def occupied(signs: Signs, context: Context) -> list[Sensor]:
    """The beds and seats whose sensors have been on for a while."""
    latest_at = context.clock.now - A_WHILE_S
    return [s for s in signs.resting_sensors_on() if changed_at(s.name, context) <= latest_at]


def is_contradicted(mat: Sensor, signs: Signs, context: Context) -> bool:
    """Whether a sensor in another room has shown a person since this mat came on."""
    settled_at = changed_at(mat.name, context) + LONGEST_HOLD_S
    return any(
        context.facts[name].last_at.get("on", -inf) > settled_at
        for name, source in signs.sources.items()
        if source is not Source.MOTION_OR_PET
        and room_of(context.home.sensors[name]) != room_of(mat)
    )


def bed_left_since(
    at: float, signs: Signs, context: Context, lain_s: float = A_WHILE_S
) -> Sensor | None:
    """A bed that was lain in and has been left since this time, if every bed reads empty.

    A motion sensor over a bed goes off whenever the sleeper lies still, so it shows no such thing.
    """
    if any(context.facts[bed.name].on is not False for bed in signs.beds):
        return None
    for bed in signs.beds:
        edges = context.facts[bed.name].last_at
        left_at = edges.get("off", -inf)
        if left_at >= at and left_at - edges.get("on", inf) >= lain_s:
            return bed
    return None


@dataclass(slots=True)
class LastSleep:
    """Follows which mat last showed a sleep. They may have sat on it briefly since."""

    mat: str | None = None
    ended_at: float = 0

    def look(self, signs: Signs, context: Context) -> None:
        if bed := bed_left_since(self.ended_at, signs, context, A_SLEEP_S):
            self.mat, self.ended_at = bed.name, changed_at(bed.name, context)

    def empty_bed(self, signs: Signs, context: Context) -> Sensor | None:
        """The bed that they slept in lately, if every bed reads empty."""
        is_recent = context.clock.now - self.ended_at < TRUSTED_S
        if not is_recent or any(context.facts[bed.name].on is not False for bed in signs.beds):
            return None
        return next((bed for bed in signs.beds if bed.name == self.mat), None)
