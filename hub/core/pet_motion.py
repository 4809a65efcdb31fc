"""In a home with pets, follows the motion that is no sign of a person, since it may be a pet's.

A carer is told where there has been movement. A warning such as "the stove is on and there is no
motion in the kitchen" counts only the movement that is likely to be a person's. And such movement
after the outside door was used shows that somebody is inside.
"""

from dataclasses import dataclass
from math import inf

from hub.core.context import Context
from hub.core.effects import Haste
from hub.core.evidence import BATHROOMS, Source, room_words
from hub.core.facts.house import House
from hub.core.signs import CONFIRMING_S, DOORSTEP_S, ROAMING_S, Signs
from hub.core.state import Doc, Docs, pack, unpack
from hub.triggers.scene import Fact, person_moves_in

DOC = "pet_motion"
VERSION = 1
LINGERING_S = 2 * 60  # Movement in one room for this long is more than passing through.
STRAIGHT_AFTER_S = 2 * 60  # Movement this soon after a sign may show where they went next.
MANY_PULSES = 5  # A pet that passes a few times gives fewer.
MAX_RUNS = 200
MAX_TOLD = 8  # A longer list would be cut short when it is put into words.
MAX_IN_A_BATHROOM = 3


@dataclass(slots=True)
class Run:
    """Movement in one room, with no pause of 5 min. Times are steady seconds."""

    room: str
    began_at: float
    last_at: float
    follows_sign: bool = False  # It began straight after a sign in another room.
    is_a_persons: bool = False
    pulses: int = 0
    on_s: float = 0  # For how much of it a sensor was on.

    @property
    def length_s(self) -> float:
        return self.last_at - self.began_at

    @property
    def is_more_than_passing(self) -> bool:
        return self.follows_sign or self.length_s >= LINGERING_S

    @property
    def outlasts_a_pet(self) -> bool:
        is_busy = self.pulses >= MANY_PULSES or self.on_s >= ROAMING_S
        return is_busy and self.length_s >= ROAMING_S


def _likeness(run: Run) -> tuple[bool, bool, float]:
    """Sorts last the run most likely to be a person's last: the latest long one, or the longest."""
    if run.outlasts_a_pet:
        return True, True, run.began_at
    return False, run.follows_sign, run.length_s


class PetMotion:
    """Keeps, for each room, the fact that the present movement there is a person's.

    It is, once a sensor has been on for 5 min of it, or it has gone on that long with 5 pulses.
    So it is within 5 min of something being opened in that room, or of an answer on the screen or
    the button.
    """

    def __init__(self, context: Context, house: House, signs: Signs, docs: Docs) -> None:
        self._context = context
        self._house = house
        self._signs = signs
        # In the order in which they began.
        self._runs = [unpack(Run, doc) for doc in docs.get(DOC, {}).get("runs", ())]
        # The latest movement since the outside door was used. It may pass through any rooms, and
        # its room is the last of them.
        walk = docs.get(DOC, {}).get("walk")
        self.walk = unpack(Run, walk) if walk else None
        self._walking: set[str] = set()  # The sensors that came on during it, and are on.
        self._sensors_by_room = context.home.motion_by_room
        self._rooms = {
            name: room for room, names in self._sensors_by_room.items() for name in names
        }
        self._moving: set[str] = set()  # The sensors that were on at their last change.
        for room in self._sensors_by_room:
            house.add_fact(person_moves_in(room), at_first=False)
        self.wake = -inf  # When `step` is due even if nothing changes.

    def step(self, changed: dict[str, Fact]) -> None:
        """Follow this step's movement, signs and answers."""
        context, now = self._context, self._context.clock.now
        has_news = self._signs.fresh or context.answered_by_hand_at == now or self.wake <= now
        if not has_news and self._rooms.keys().isdisjoint(changed):
            return
        self.wake = inf
        moving = {name for name in self._rooms if self._shows_movement(name)}
        for room in sorted({self._rooms[name] for name in moving | self._moving}):
            is_going_on = not self._moving.isdisjoint(self._sensors_by_room[room])
            run = self._extended_run(room, is_going_on=is_going_on)
            if run.outlasts_a_pet or self._is_vouched_for(room):
                run.is_a_persons = True
            elif not moving.isdisjoint(self._sensors_by_room[room]):
                is_busy = run.pulses >= MANY_PULSES
                left_s = ROAMING_S - (now - run.began_at if is_busy else run.on_s)
                self.wake = min(self.wake, now + max(1, left_s))
            self._house.set_on(person_moves_in(room), run.is_a_persons, now)
        self._extend_walk(moving)
        self._moving = moving
        context.save(DOC, self._packed, Haste.SOMETIME)

    def forget_walk(self) -> None:
        """Whoever has been moving is known to have gone."""
        self.walk, self._walking = None, set()
        self._context.save(DOC, self._packed, Haste.SOMETIME)

    def worth_telling(self, since_at: float) -> list[Run]:
        """Of the runs since then, those that show where a person may be lying.

        First come the visits to a bathroom, however short, since most falls happen there. Then
        come the latest run, and the likeliest in each other room.
        """
        runs = [
            run
            for run in self._runs
            if run.began_at >= since_at or run.last_at - since_at >= LINGERING_S
        ]
        in_bathrooms: list[Run] = []
        others = [max(runs, key=lambda run: run.last_at)] if runs else []
        for room in dict.fromkeys(run.room for run in reversed(runs)):
            there = [run for run in runs if run.room == room]
            likeliest = sorted(there, key=_likeness, reverse=True)
            if room_words(room) & BATHROOMS:
                last_stay = [run for run in there if run.is_more_than_passing][-1:]
                in_bathrooms += [*last_stay, *likeliest[:MAX_IN_A_BATHROOM]]
            elif likeliest[0].is_more_than_passing:
                others.append(likeliest[0])
        told = list({id(run): run for run in (*in_bathrooms, *others)}.values())[:MAX_TOLD]
        return sorted(told, key=lambda run: run.began_at)

    def has_led_to_bedroom(self, since_at: float) -> bool:
        """Whether movement that outlasted a pet's walk has reached the bedroom since then."""
        began_at = last_at = -inf
        for run in self._runs:
            if run.began_at - last_at >= CONFIRMING_S:
                began_at = run.began_at
            last_at = max(last_at, run.last_at)
            is_long = run.last_at >= max(since_at, began_at + ROAMING_S)
            if is_long and "bedroom" in room_words(run.room):
                return True
        return False

    def _shows_movement(self, name: str) -> bool:
        """Whether a sensor is on, and is neither stuck nor one that a sleeping pet keeps on."""
        is_resting_place = self._signs.sources.get(name) is Source.RESTING_PLACE
        is_on = self._context.facts[name].on and self._signs.is_seen_on(name)
        return bool(is_on) and not is_resting_place and name not in self._signs.stuck

    def _extended_run(self, room: str, *, is_going_on: bool) -> Run:
        """The room's present run, brought up to now. After a long pause that is a new one."""
        now, last, runs = self._context.clock.now, self._context.last_sign, self._runs
        run = next((run for run in reversed(runs) if run.room == room), None)
        if run is None or not (is_going_on or now - run.last_at < CONFIRMING_S):
            follows_sign = last and last.room != room and now - last.seen_at < STRAIGHT_AFTER_S
            run = Run(room, now, now, bool(follows_sign))
            self._runs = [*runs, run][-MAX_RUNS:]
        if is_going_on:
            run.on_s += now - run.last_at
        else:
            run.pulses += 1
        run.last_at = now
        return run

    def _extend_walk(self, moving: set[str]) -> None:
        """Bring the walk up to now. Who is going out by the door is no part of it."""
        context, now, sources = self._context, self._context.clock.now, self._signs.sources
        if any(sign.at_outside_door for sign in self._signs.fresh):
            self.forget_walk()
        last = self._signs.last_by_hand
        if last and last.at_outside_door and now - last.seen_at < DOORSTEP_S:
            return
        came_on = sorted(n for n in moving - self._moving if sources.get(n) is Source.MOTION_OR_PET)
        is_woken = self.walk and self.walk.last_at < context.clock.woke_at
        held = {n for n in self._walking if context.facts[n].on is not None and not is_woken}
        self._walking = (held & moving).union(came_on)
        if not (came_on or held):
            return
        if self.walk is None or not (held or now - self.walk.last_at < CONFIRMING_S):
            self.walk = Run("", now, now)
        walk = self.walk
        walk.on_s += now - walk.last_at if held else 0
        walk.pulses += len(came_on)
        walk.last_at = now
        walk.room = self._rooms[came_on[-1]] if came_on else walk.room

    def _is_vouched_for(self, room: str) -> bool:
        """Whether something that no pet does has just been done, in this room or on the screen."""
        now, last = self._context.clock.now, self._signs.last_by_hand
        used_at = last.seen_at if last and last.room == room else -inf
        return now - max(used_at, self._context.answered_by_hand_at) < CONFIRMING_S

    def _packed(self) -> Doc:
        doc = {"version": VERSION, "runs": [pack(run) for run in self._runs]}
        return doc | {"walk": pack(self.walk)} if self.walk else doc
