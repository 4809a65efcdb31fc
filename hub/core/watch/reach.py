"""Tells what someone on the floor could have set off from what they could not.

Someone who lies in a doorway may be seen by the motion sensors of two rooms, in any order and at
any pace. They cannot reach a third room, get onto a bed or a seat, or open anything.
"""

from math import inf

from hub.core.context import Context
from hub.core.evidence import ROOMS_IN_REACH, Proof, Sign, Source, room_of
from hub.core.signs import Signs
from hub.triggers.watch import ASKING_S


class Reach:
    """Keeps when each room last had a sign."""

    def __init__(self, seen_at: dict[str, float], context: Context, signs: Signs) -> None:
        self._context = context
        self._signs = signs
        self.seen_at = {room: at for room, at in seen_at.items() if room in signs.watched_rooms}

    def hear(self, sign: Sign) -> None:
        if self._signs.sources.get(sign.sensor) is Source.MOTION:
            self.seen_at[sign.room] = sign.seen_at

    def confined_since_at(self, sign: Sign) -> float:
        """From when all signs, up to this one, could have come from one spot on the floor."""
        if self._is_out_of_reach(sign):
            return sign.seen_at
        earlier = sorted(self.seen_at.values(), reverse=True)[ROOMS_IN_REACH:]
        return earlier[0] if earlier else -inf

    def shows_them_up(self, sign: Sign) -> bool:
        """Whether this sign is out of reach, or ends a walk through three rooms."""
        context = self._context
        rooms = {
            room_of(context.home.sensors[name])
            for name, source in self._signs.sources.items()
            if source is Source.MOTION
            and name not in self._signs.stuck
            and context.facts[name].last_at.get("on", -inf) > sign.seen_at - ASKING_S
        }
        return self._is_out_of_reach(sign) or len(rooms) > ROOMS_IN_REACH

    def _is_out_of_reach(self, sign: Sign) -> bool:
        is_of_mat = self._signs.sources.get(sign.sensor) is Source.RESTING_PLACE
        return is_of_mat or sign.proof is Proof.HAND
