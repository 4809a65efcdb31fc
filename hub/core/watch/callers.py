"""Tells a caller who gets no further than the hall from the resident.

Someone who opens the outside door with nobody seen to walk up to it has come from outside. Until
there is a sign in another room, neither the door nor movement beside it is a sign of the resident.
"""

from math import inf

from hub.core.context import Context
from hub.core.evidence import Proof, Sign
from hub.core.nudges import carer
from hub.core.signs import SAME_USE_S, Signs
from hub.core.state import Doc, pack, unpack
from hub.core.watch.sight import Sight
from hub.messages.phrase import Phrase, phrase


class Callers:
    """Keeps the use of the door by which a caller came, until the resident is next seen."""

    def __init__(self, saved: Doc, context: Context, signs: Signs, sight: Sight) -> None:
        self._context = context
        self._signs = signs
        self._sight = sight
        self._entry = unpack(Sign, saved["entry"]) if "entry" in saved else None
        self._is_in_hall: bool = saved.get("is_in_hall", False)

    def packed(self) -> Doc:
        return {"entry": pack(self._entry), "is_in_hall": self._is_in_hall} if self._entry else {}

    def hear(self, sign: Sign, resident: Sign | None) -> bool:
        """Take in a sign, given the last one of the resident. True if it is a caller's."""
        if sign.held_since_at is not None:
            return self._is_in_hall
        if self._entry and self._is_in_hall:
            is_beside_door = sign.room == self._entry.room and sign.proof is not Proof.HAND
            self._is_in_hall = sign.at_outside_door or is_beside_door
        elif sign.at_outside_door and resident and self._is_from_outside(sign, resident):
            self._entry, self._is_in_hall = sign, True
        return self._is_in_hall

    def forget(self) -> None:
        self._entry, self._is_in_hall = None, False

    def doubt(self) -> list[Phrase]:
        """A sentence on the caller, if one has come."""
        if not self._entry:
            return []
        when = carer.when(self._entry.seen_at, self._context)
        return [phrase("watch.account.caller", door=self._entry.sensor, when=when)]

    def _is_from_outside(self, door: Sign, resident: Sign) -> bool:
        """Whether working sensors would have shown the resident going to the door, and did not."""
        context, signs, lately_at = self._context, self._signs, door.seen_at - SAME_USE_S
        if resident.at_outside_door or resident.room == door.room or resident.seen_at > lately_at:
            return False
        if door.room not in signs.watched_rooms or not self._sight.would_see_leaving(resident.room):
            return False
        if context.clock.woke_at > resident.seen_at:
            return False
        return not any(
            signs.would_miss_movement(name)
            or context.facts[name].on
            or context.facts[name].last_at.get("off", -inf) > lately_at
            for name in context.home.motion_by_room.get(door.room, ())
        )
