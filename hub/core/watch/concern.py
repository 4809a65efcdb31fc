"""A spell that the watch is timing, and what follows once it has lasted too long."""

from collections.abc import Callable
from dataclasses import dataclass

from hub.core.context import Context
from hub.core.facts.house import House
from hub.core.nudges.running_rule import RunningRule
from hub.core.state import Doc, pack, unpack
from hub.core.watch.habits import LOWEST_LIMIT, SHORTEST, Habits, PastSpell, local_minute
from hub.home.model import HOUR
from hub.home.times import DAY_S
from hub.triggers.watch import ASKING_S

_RESIDENTS_WAYS = ("page", "button", "voice", "chat")
SOON_S = HOUR  # A sign or a Done that comes later after the question may be a helper's.
LONGEST_GAP_LEARNED_S = 15 * 60  # A spell is not learned if the hub was off for more of it.
MIGHT_HAVE_LASTED = 1.5  # An answer cuts a spell short. It is learned as this many times as long.


@dataclass(slots=True)
class Spell:
    """A stretch of time unseen, in one room, or out. Times are steady seconds."""

    measure: str
    place: str
    began_at: float
    teaches: bool = True  # Not if a visitor was there, or the hub could not see all of it.
    due_at: float | None = None  # When it reaches its limit, once that has been worked out.
    ended_at: float | None = None
    off_s: float = 0  # For how much of it the hub was off,
    back_at: float | None = None  # and when it last came back.
    not_before_at: float | None = None  # After a long downtime, the question waits until then.
    bed_empty_at: float | None = None  # When the bed was found empty, if it was left unseen.

    def note_downtime(self, down_s: float, back_at: float, not_before_at: float | None) -> None:
        """The hub was off during this spell. That is no sign of a person, so the spell goes on."""
        self.off_s += down_s
        self.back_at = back_at
        self.not_before_at = not_before_at or self.not_before_at
        self.teaches = self.teaches and self.off_s <= LONGEST_GAP_LEARNED_S

    def end_of_limit(self, limit_s: float) -> float:
        """When the watch asks about the spell, if this is its limit."""
        return max(self.began_at + limit_s, self.not_before_at or 0)

    @property
    def wake_at(self) -> float:
        """When to look at the spell next. Most are short, so the limit is worked out late."""
        return self.due_at or self.began_at + LOWEST_LIMIT * 60

    def has_reached_limit(self, now: float, limit_s: Callable[["Spell"], int]) -> bool:
        """Whether the spell has lasted too long. `limit_s` is only asked when that may be so."""
        if now < self.wake_at:
            return False
        self.due_at = self.end_of_limit(limit_s(self))
        return now >= self.due_at

    def as_learned(self, context: Context, *, was_answered: bool = False) -> PastSpell:
        """The spell in the form in which it is remembered."""
        minutes = ((self.ended_at or context.clock.now) - self.began_at) / 60
        if was_answered and not self.ended_at:
            minutes *= MIGHT_HAVE_LASTED
        began = local_minute(context.at(self.began_at))
        return PastSpell(self.measure, self.place, began, round(minutes), not was_answered)


def stored_spell(doc: Doc | None) -> Spell | None:
    return unpack(Spell, doc) if doc else None


def learn_ordinary(spell: Spell | None, habits: Habits, context: Context) -> None:
    """Learn a spell that has just ended by itself, if it is long enough and was fully seen."""
    if spell and spell.teaches and context.clock.now - spell.began_at >= SHORTEST * 60:
        habits.learn(spell.as_learned(context))


class Concern:
    """One finding of the watch, from when it asks until it is answered or over.

    It also decides what the spell behind it teaches. One that the resident soon ended unaided is
    learned, and so is one that somebody says was nothing. Any other may have been an emergency.
    """

    def __init__(
        self, fact: str, saved: Doc, context: Context, house: House, habits: Habits
    ) -> None:
        self._fact = fact
        self._context = context
        self._house = house
        self._habits = habits
        self.cause = stored_spell(saved.get("cause"))  # Set while the finding holds.
        self._raised_at: float = saved.get("raised_at", 0)
        self._in_doubt = stored_spell(saved.get("in_doubt"))  # The last that alarmed a carer.
        self.run: RunningRule | None = None  # The rule that asks and alarms.

    def packed(self) -> Doc:
        spells = {"cause": self.cause, "in_doubt": self._in_doubt}
        doc: Doc = {name: pack(spell) for name, spell in spells.items() if spell}
        return doc | {"raised_at": self._raised_at} if doc else doc

    @property
    def has_reached_carers(self) -> bool:
        return self._context.clock.now - self._raised_at >= ASKING_S

    @property
    def was_answered_at_home(self) -> bool:
        """Whether the last Done came from inside the house, and not from a carer."""
        by = self.run and self.run.record.answered_by
        return (by or "").partition(" ")[0] in _RESIDENTS_WAYS

    @property
    def may_be_residents_answer(self) -> bool:
        """The same, or it named no carer and came before any had been told."""
        by = (self.run and self.run.record.answered_by) or ""
        return self.was_answered_at_home or not (self.has_reached_carers or by.startswith("carer"))

    def begin(self, cause: Spell) -> None:
        """A spell has reached its limit, so the finding comes true and its rule asks."""
        self.cause = cause
        self._in_doubt = None
        self._raised_at = self._context.clock.now
        self._house.set_on(self._fact, True, self._raised_at)

    def end_by_sign(self, *, may_be_a_helper: bool, soon_s: float = SOON_S) -> None:
        """The sensors have shown that the resident is all right, or that someone is with them.

        Someone who is well gives such a sign within `soon_s` of the question.
        """
        cause, now, nudge = self.cause, self._context.clock.now, self.run and self.run.nudge
        was_helped = may_be_a_helper or bool(nudge and nudge.firing.taken_on_at)
        late_s = now - self._raised_at
        if not (cause and self.has_reached_carers and (was_helped or late_s > SOON_S)):
            learn_ordinary(cause, self._habits, self._context)
        else:
            cause.ended_at = now
            limit_s = self._raised_at - cause.began_at
            if not was_helped and late_s <= min(soon_s, (MIGHT_HAVE_LASTED - 1) * limit_s):
                self._learn_from_answer(cause)  # In the form that a call for help takes back.
            else:
                self._in_doubt = cause
                self._note_alarm(cause, limit_s)
        self.drop()

    def _note_alarm(self, cause: Spell, limit_s: float) -> None:
        if cause.teaches:
            began = local_minute(self._context.at(cause.began_at))
            self._habits.note_alarm(cause.measure, cause.place, began, round(limit_s / 60))

    def drop(self) -> None:
        """End the finding, and learn nothing from it."""
        self.cause = None
        self._house.set_on(self._fact, False, self._context.clock.now)

    def learn_nothing_in_doubt(self) -> None:
        """The last alarm was a real one, so a later Done must not teach that it was nothing."""
        self._in_doubt = None

    def follow_answer(self, *, resident_teaches: bool = True) -> bool:
        """Act on a Done or a skip that this step has brought. True if it ended the finding."""
        if self.run is None:
            return False
        record, now = self.run.record, self._context.clock.now
        is_done = record.done_at == now
        if is_done and self._in_doubt and not self.cause:
            if now - (self._in_doubt.ended_at or 0) < DAY_S:
                self._learn_from_answer(self._in_doubt)
            self._in_doubt = None
            return False
        if not (self.cause and record.state_is_true) or self.run.nudge or record.paused:
            return False
        if not self.may_be_residents_answer:
            teaches = is_done
        else:
            is_in_time = now - self._raised_at <= SOON_S
            teaches = is_done and is_in_time and resident_teaches
        if teaches:
            self._learn_from_answer(self.cause)
        self.drop()
        return True

    def _learn_from_answer(self, spell: Spell) -> None:
        if spell.teaches:
            self._habits.learn(spell.as_learned(self._context, was_answered=True))
        self._context.effects.wants_checkpoint = True  # The history does not say who answered.
