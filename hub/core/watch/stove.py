"""Asks about a stove that stays on when a rule on the kitchen's motion would say nothing.

Such a rule waits for an empty kitchen. A sensor that is dead or stuck never shows one, and nor does
one that is set off by someone who lies on the floor. Nor does it see a stove whose own sensor
failed while it was on.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import inf

from hub.core.context import Context
from hub.core.evidence import Proof, Sign, room_words
from hub.core.facts.house import House
from hub.core.nudges import carer
from hub.core.nudges.outbox import Outbox
from hub.core.nudges.running_rule import RunningRule
from hub.core.state import Doc, pack, unpack
from hub.core.watch import wording
from hub.core.watch.sight import Sight
from hub.home.model import HOUR
from hub.messages.phrase import Phrase, phrase
from hub.triggers.scene import STOVE_UNWATCHED
from hub.triggers.watch import ASKING_S, STOVE, stoves_in

# How long a stove may be on with nothing opened in its room.
UNSEEN_S = 20 * 60  # If its own sensor, or a motion sensor there, has failed.
AT_MOST_S = 2 * HOUR  # Whatever moves there.
LOOK_AGAIN_S = 5 * 60


@dataclass(slots=True)
class _Memory:
    """What is stored while a stove is on. Times are steady seconds."""

    on_at: dict[str, float] = field(default_factory=dict)  # By stove.
    minded_at: float = 0  # The last answer, or the last thing opened in a stove's room.
    raised_at: float | None = None  # Set while the finding holds.
    answers: int = 0
    told_at: float | None = None  # When the carers last heard that it is on in spite of answers.


class Stove:
    """Keeps the finding that nobody is known to be minding a stove."""

    def __init__(
        self, saved: Doc, context: Context, house: House, sight: Sight, outbox: Outbox
    ) -> None:
        self._context = context
        self._house = house
        self._sight = sight
        self._outbox = outbox
        home = context.home
        self._stoves = [sensor.name for sensor in stoves_in(home)]
        kitchens = {s.room for s in home.sensors.values() if "kitchen" in room_words(s.room)}
        self._rooms = {
            room for stove in stoves_in(home) for room in ([stove.room] if stove.room else kitchens)
        }
        self._motion = [n for room in self._rooms for n in home.motion_by_room.get(room or "", ())]
        memory = self._memory = unpack(_Memory, saved)
        memory.on_at = {name: at for name, at in memory.on_at.items() if name in self._stoves}
        self._run: RunningRule | None = None
        self._warnings: list[RunningRule] = []
        self.wake = inf

    def packed(self) -> Doc:
        return pack(self._memory)

    def follow_rules(self, runs: Mapping[str, RunningRule]) -> None:
        """Find its own rule, and the home's rules that warn of a stove."""
        self._run = runs.get(STOVE)
        self._warnings = [
            run for run in runs.values() if run.danger and set(run.reads) & set(self._stoves)
        ]

    @property
    def has_news(self) -> bool:
        return not self._house.changed.keys().isdisjoint(self._stoves)

    def step(self, signs: list[Sign]) -> None:
        """Bring the finding up to date. A stove that can no longer be read may still be on."""
        facts, now, memory = self._context.facts, self._context.clock.now, self._memory
        memory.on_at = {
            name: memory.on_at.get(name, now)
            for name in self._stoves
            if facts[name].on or (facts[name].on is None and name in memory.on_at)
        }
        self.wake = inf
        if not memory.on_at:
            self._memory = _Memory()
            self._house.set_on(STOVE_UNWATCHED, False, now)
            return
        has_reached_carers = memory.raised_at is not None and now - memory.raised_at >= ASKING_S
        is_minded = any(sign.proof is Proof.HAND and sign.room in self._rooms for sign in signs)
        if self._was_answered():
            self._note_answer(has_reached_carers)
        elif is_minded and not has_reached_carers:
            memory.minded_at, memory.raised_at = now, None
        if memory.on_at and memory.raised_at is None:
            self._raise_if_due()
        self._house.set_on(STOVE_UNWATCHED, memory.raised_at is not None, now)

    def those_on(self) -> list[Phrase]:
        """A sentence for each stove that is on, or was when it could last be read."""
        context = self._context
        return [
            phrase(
                f"watch.account.stove_{'on' if context.facts[name].on else 'unread'}",
                name=name,
                when=carer.when(on_at, context),
            )
            for name, on_at in self._memory.on_at.items()
        ]

    def account(self) -> Phrase:
        """What the watch knows of the stove, in plain words."""
        if not self._memory.on_at:
            return phrase("watch.account.stove_off")
        parts = self.those_on()
        is_on = any(self._context.facts[name].on for name in self._memory.on_at)
        if failed := self._failed_sensors():
            parts.append(phrase("watch.account.stove_unseen", names=failed))
        elif self._memory.raised_at is not None and is_on:
            parts.append(phrase("watch.account.stove_untouched"))
        return wording.sentences([*parts, carer.last_seen_in_full(self._context)])

    def _failed_sensors(self) -> list[str]:
        return sorted(filter(self._sight.cannot_see_with, self._motion))

    def _raise_if_due(self) -> None:
        """Begin the finding, unless one of the home's own rules is warning of the stove."""
        memory, now = self._memory, self._context.clock.now
        since_at = max(min(memory.on_at.values()), memory.minded_at)
        due_at = since_at + (UNSEEN_S if self._failed_sensors() else AT_MOST_S)
        for fact in (self._context.facts[name] for name in memory.on_at):
            if fact.on is None:  # Its sensor is given a little time to come back.
                lost_at = fact.changed_at or since_at
                due_at = min(due_at, max(since_at + UNSEEN_S, lost_at + LOOK_AGAIN_S))
        is_warned_of = any(run.nudge and not run.nudge.firing.taken_on_at for run in self._warnings)
        if now >= due_at and not is_warned_of:
            memory.raised_at = now
        else:
            self.wake = max(since_at + UNSEEN_S, now + LOOK_AGAIN_S)
            if now < due_at:
                self.wake = min(self.wake, due_at)

    def _was_answered(self) -> bool:
        run = self._run
        if run is None or self._memory.raised_at is None:
            return False
        return run.record.state_is_true and not (run.nudge or run.record.paused)

    def _note_answer(self, has_reached_carers: bool) -> None:
        """Time the stove afresh. Someone who forgets may answer again and again, so say so."""
        context, memory, now = self._context, self._memory, self._context.clock.now
        memory.minded_at, memory.raised_at = now, None
        memory.answers += 1
        if not (has_reached_carers or memory.answers > 1):
            return
        if now - (memory.told_at or -inf) >= AT_MOST_S:
            memory.told_at = now
            who = carer.resident_name(context)
            text = phrase("watch.stove.answered", who=who, account=self.account())
            self._outbox.notice_to(context.home.carers_or_stand_ins, "stove_on", text, rule=STOVE)
        # A dead sensor never shows the stove going off, and the carers now know of it.
        memory.on_at = {name: at for name, at in memory.on_at.items() if context.facts[name].on}
