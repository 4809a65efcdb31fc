"""While the resident is away, looks for someone who stayed inside when another went out.

With a pet, movement is no sign of a person. But movement that outlasts a pet's, soon after the
outside door was used, is taken for one. Otherwise the carers get a calm notice of each visit's end,
since whoever left may have brought the resident home.
If nobody was expected, the notice that it may be the pet is repeated until a carer answers.
"""

from dataclasses import dataclass, replace
from math import inf

from hub.core.context import Context
from hub.core.effects import Haste
from hub.core.evidence import Sign, Source, room_of
from hub.core.nudges import carer
from hub.core.nudges.outbox import Outbox
from hub.core.pet_motion import PetMotion, Run
from hub.core.signs import DOORSTEP_S, ROAMING_S, Signs
from hub.core.state import Docs, pack, unpack
from hub.core.watch import wording
from hub.home.model import HOUR
from hub.home.times import DAY_S, second_of_day
from hub.messages.phrase import phrase
from hub.triggers.scene import LEFT_EMPTY, VISITOR_EXPECTED

DOC = "stayed_behind"
VERSION = 2
SOON_AFTER_S = 30 * 60
FOLLOWED_S = 2 * HOUR  # No longer after the door, so that a faulty sensor cannot put an alarm off.
LONG_MOVEMENT_S = 2 * ROAMING_S  # This is worth a notice however long ago the door was used.
FIRST_REPEAT_S = 3 * HOUR  # The later repeats come in the morning, and never sooner than this.
MOST_REPEATS = 3


@dataclass(slots=True)
class _Memory:
    """What is stored. It begins afresh at each use of the outside door. Times are steady."""

    door: str | None = None
    used_at: float | None = None
    is_visit: bool = False  # Someone has come in during this time away.
    is_settled: bool = False  # The carers have had the notice on this use of the door.
    is_leaving_told: bool = False  # They have heard that nothing has moved since that use.
    was_blind: bool = False
    told_at: float | None = None  # When the carers were last told of a long movement.
    door_seen_at: float | None = None  # They need no news of a downtime that ended before this.
    knows_door_is_dead: bool = False
    was_expected: bool = False  # Whoever used the door came or went in a visitor's time.
    repeat_at: float | None = None  # When to say again that it may be a person and not the pet.
    repeats: int = 0


class StayedBehind:
    """Follows the movement since the outside door was last used."""

    def __init__(
        self,
        context: Context,
        signs: Signs,
        pet_motion: PetMotion | None,
        outbox: Outbox,
        docs: Docs,
    ) -> None:
        self._context = context
        self._pet_motion = pet_motion
        self._signs = signs
        self._outbox = outbox
        self._memory = unpack(_Memory, docs.get(DOC, {}).get("memory", {}))
        self._doors = [n for n, source in signs.sources.items() if source is Source.OUTSIDE_DOOR]
        motion = (Source.MOTION, Source.MOTION_OR_PET)
        self._sensors = [name for name, source in signs.sources.items() if source in motion]

    @property
    def wake(self) -> float:
        """When `tell_if_unsure` is due even if nothing changes."""
        memory = self._memory
        due_at = (memory.used_at or inf) + SOON_AFTER_S
        times = (due_at if memory.is_visit else inf, memory.repeat_at or inf)
        return min((at for at in times if at > self._context.clock.now), default=inf)

    def hear_of_door(self, sign: Sign, *, is_coming_in: bool) -> None:
        is_visit = is_coming_in or self._memory.is_visit
        is_expected = bool(self._context.facts[VISITOR_EXPECTED].on)
        was_expected = is_expected or (self._memory.was_expected and not is_coming_in)
        was_blind = any(map(self._signs.would_miss_movement, self._sensors))
        self._memory = _Memory(sign.sensor, sign.seen_at, is_visit, was_blind=was_blind)
        self._memory.door_seen_at = sign.seen_at
        self._memory.was_expected = was_expected
        self._save()

    def note_entry(self) -> None:
        """Someone has come in, so the door's next use may end a visit."""
        self._memory = replace(self._memory, is_visit=True, is_settled=True)
        self._save()

    def forget(self) -> None:
        """A carer has said that the resident is not there."""
        self._memory = _Memory(door_seen_at=self._context.clock.now)
        if self._pet_motion:
            self._pet_motion.forget_walk()
        self._save()

    def stop_repeating(self) -> None:
        """A carer has answered the news of this visit."""
        self._memory.repeat_at = None
        self._save()

    def person_moving(self) -> Run | None:
        """The movement that is going on, if it is too much for a pet and came after the door."""
        walk, used_at = self._pet_motion and self._pet_motion.walk, self._memory.used_at
        if not (walk and used_at and walk.outlasts_a_pet):
            return None
        is_soon = walk.began_at - used_at < SOON_AFTER_S and walk.last_at - used_at <= FOLLOWED_S
        return walk if is_soon and walk.last_at == self._context.clock.now else None

    def _last_movement(self) -> Run | None:
        """The latest movement since the door. With no pet, it is a pulse that was not believed."""
        if self._pet_motion:
            return self._pet_motion.walk
        context, working = self._context, set(self._sensors) - set(self._signs.stuck)
        pulses = ((context.facts[name].last_at.get("on", -inf), name) for name in working)
        at, name = max(pulses, default=(-inf, ""))
        if at < (self._memory.used_at or inf) + DOORSTEP_S:
            return None
        return Run(room_of(context.home.sensors[name]), at, at)

    def tell_if_unsure(self) -> None:
        """Nobody is known to be inside. Tell the carers if somebody may be all the same."""
        context, memory, now = self._context, self._memory, self._context.clock.now
        if not context.facts[LEFT_EMPTY].on:
            return
        run = self._last_movement()
        if run and self._is_long_news(run):
            memory.told_at = now
            self._tell("long_movement", run)
        elif run and self._may_have_come_in_unseen(run):
            memory.door_seen_at, memory.knows_door_is_dead = now, self._is_door_dead
            self._tell("door_unseen", run)
        elif run and now >= (memory.repeat_at or inf):
            memory.repeats += 1
            memory.repeat_at = self._next_morning_at() if memory.repeats < MOST_REPEATS else None
            self._tell("still_unsure", run)
        elif memory.is_settled or not (memory.is_visit and memory.used_at):
            return
        elif now >= memory.used_at + SOON_AFTER_S:
            self._tell_of_visit(run, memory.used_at + SOON_AFTER_S)

    def _next_morning_at(self) -> float:
        context = self._context
        soonest_at = context.clock.now + FIRST_REPEAT_S
        second = second_of_day(context.at(soonest_at))
        return soonest_at + (context.home.times.morning_at - second) % DAY_S

    def _is_long_news(self, run: Run) -> bool:
        is_long = run.outlasts_a_pet and run.last_at - run.began_at >= LONG_MOVEMENT_S
        return self._context.home.pets and is_long and self._memory.told_at is None

    @property
    def _is_door_dead(self) -> bool:
        return any(self._context.facts[name].reason for name in self._doors)

    def _may_have_come_in_unseen(self, run: Run) -> bool:
        """Whether this is the first movement, with a pet, since the door could not be watched."""
        context, memory = self._context, self._memory
        if not context.home.pets or run.last_at < context.clock.now:
            return False
        was_off = context.clock.long_gap_at[1] > (memory.door_seen_at or inf)
        return was_off or (self._is_door_dead and not memory.knows_door_is_dead)

    def _tell_of_visit(self, run: Run | None, until_at: float) -> None:
        """Tell of a visit's end, and of any doubt. `until_at` ends the time soon after the door."""
        context, memory = self._context, self._memory
        was_off = context.clock.woke_at > until_at - SOON_AFTER_S
        if run and context.home.pets:
            self._tell("pet_or_person", run)
        elif run and run.began_at < until_at:
            self._tell("faint", run)
        elif was_off or memory.was_blind or any(context.facts[n].reason for n in self._sensors):
            self._tell("could_not_see", None)
        elif not memory.is_leaving_told:
            self._send("left", None)
            memory.is_leaving_told = True
            memory.is_settled = not context.home.pets  # With a pet, later movement is news too.
            self._save(Haste.NOW)

    def _send(self, key: str, run: Run | None) -> None:
        context, memory = self._context, self._memory
        text = phrase(
            f"away.account.{key}",
            who=context.home.resident or phrase("away.the_resident"),
            door=memory.door,
            used=carer.when(memory.used_at, context) if memory.used_at else None,
            room=run.room if run else None,
            when=carer.when(run.last_at, context) if run else None,
            length=wording.length(run.last_at - run.began_at) if run else None,
        )
        self._outbox.notice_to(context.home.carers, "not_seen", text)

    def _tell(self, key: str, run: Run | None) -> None:
        context, memory = self._context, self._memory
        self._send(key, run)
        is_unexpected_visit = memory.is_visit and not memory.was_expected
        if context.home.pets and is_unexpected_visit and not memory.is_settled:
            memory.repeat_at = context.clock.now + FIRST_REPEAT_S
        memory.is_settled = True
        self._save(Haste.NOW)

    def _save(self, haste: Haste = Haste.SOMETIME) -> None:
        self._context.save(DOC, lambda: {"version": VERSION, "memory": pack(self._memory)}, haste)
