"""In a home with pets, follows the motion that is no sign of a person, since it may be a pet's.

It has two uses. A carer is told where there has been movement. And a warning such as "the stove is
on and there is no motion in the kitchen" counts only the movement that is likely to be a person's.
"""

from dataclasses import dataclass
from math import inf

from hub.core.context import Context
from hub.core.effects import Haste
from hub.core.evidence import BATHROOMS, Source, room_words
from hub.core.facts.house import House
from hub.core.signs import CONFIRMING_S, ROAMING_S, Signs
from hub.core.state import Doc, Docs, pack, unpack
from hub.triggers.scene import Fact, person_moves_in

DOC = "pet_motion"
VERSION = 1
LINGERING_S = 2 * 60  # Movement in one room for this long is more than passing through.
STRAIGHT_AFTER_S = 2 * 60  # Movement this soon after a sign may show where they went next.
MANY_PULSES = 5  # A pet that passes a few times gives fewer.
MAX_RUNS = 200
MAX_TOLD = 6
MAX_IN_BATHROOMS = 3  # Of those told. They come first, since most falls happen there.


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
    def outlasts_a_pet(self) -> bool:
        is_busy = self.pulses >= MANY_PULSES or self.on_s >= ROAMING_S
        return is_busy and self.last_at - self.began_at >= ROAMING_S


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
        self._moving = moving
        context.save(DOC, self._packed, Haste.SOMETIME)

    def worth_telling(self, since_at: float) -> list[Run]:
        """Of the runs since then: the latest, and those that are most like a person's.

        Among like runs the earliest are kept, since after a collapse all others are the pet's.
        """
        runs = [run for run in self._runs if run.last_at >= since_at]
        latest = max(runs, key=lambda run: run.last_at, default=None)
        clues = [
            run
            for run in runs
            if (run.follows_sign and run.began_at >= since_at)
            or run.last_at - max(run.began_at, since_at) >= LINGERING_S
        ]
        clues.sort(key=lambda run: not (run.follows_sign or run.outlasts_a_pet))
        in_bathrooms = [run for run in clues if room_words(run.room) & BATHROOMS]
        others = [run for run in clues if run not in in_bathrooms]
        told = [*in_bathrooms[:MAX_IN_BATHROOMS], *others][: MAX_TOLD - 1]
        return [run for run in runs if run is latest or run in told]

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

    def _is_vouched_for(self, room: str) -> bool:
        """Whether something that no pet does has just been done, in this room or on the screen."""
        now, last = self._context.clock.now, self._signs.last_by_hand
        used_at = last.seen_at if last and last.room == room else -inf
        return now - max(used_at, self._context.answered_by_hand_at) < CONFIRMING_S

    def _packed(self) -> Doc:
        return {"version": VERSION, "runs": [pack(run) for run in self._runs]}
