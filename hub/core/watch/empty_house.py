"""The watch over a house whose resident is away: who comes in, and whether anyone lives there.

A stay is a run of signs of a person. The first is the resident's own, from when they were said to
be away until they have gone. The carers hear of each later one, and stayed_behind.py tells them of
its end. Whoever sleeps there, or stays for hours, is taken for the resident.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf

from hub.core.context import Context
from hub.core.effects import Haste
from hub.core.evidence import Proof, Sign
from hub.core.facts.house import House
from hub.core.nudges.running_rule import RunningRule
from hub.core.signs import Signs
from hub.core.state import Docs, pack, unpack
from hub.core.watch.not_left import COMING_BACK_S, NotLeft
from hub.home.model import HOUR
from hub.home.times import DAY_S, second_of_day
from hub.messages.phrase import Phrase, phrase
from hub.triggers.scene import (
    AWAY,
    LEFT_EMPTY,
    OUT_AT_ODD_HOUR,
    OUT_TOO_LONG,
    SEEMS_BACK_HOME,
    SOMEONE_IN_EMPTY_HOUSE,
    VISITOR_EXPECTED,
)

DOC = "empty_house"
GONE_S = 2 * HOUR  # With no sign for this long after the outside door, the resident has set off.
LONGEST_SLEEP_S = 14 * HOUR  # The same, where nobody was seen to go out.
LIVING_S = 3 * HOUR  # A stay whose signs span this long is someone living there.
AFTER_A_NO_S = 3 * DAY_S  # For this long the carers are not asked again.


@dataclass(slots=True)
class _Memory:
    """What is stored of one time away. Times are steady seconds."""

    began_at: float | None = None  # None while the resident is not away.
    # The present stay.
    last_at: float | None = None  # Its last sign. None if there is no stay.
    first_at: float | None = None  # Its first sign outside an expected visitor's time.
    may_have_left: bool = False  # Its last sign was at the outside door.
    is_own: bool = False  # It is the resident's, who has yet to leave.
    is_lived_in: bool = False
    may_be_homecoming: bool = False  # It began on the day on which the resident is due home.
    untold: bool = False  # The carers are to hear of it.
    door: str | None = None  # The sensor of its first sign, if that was a door or the like.
    room: str | None = None

    told_at: float | None = None
    declined_at: float | None = None  # When a carer said that the resident is not back.


class EmptyHouse:
    """Keeps two findings, and turns `LEFT_EMPTY` off while someone seems to live in the house."""

    def __init__(
        self,
        context: Context,
        house: House,
        signs: Signs,
        not_left: NotLeft,
        docs: Docs,
        away_ends_at: Callable[[], float | None],
    ) -> None:
        """Register the findings as facts, and restore the present stay."""
        self._context = context
        self._house = house
        self._signs = signs
        self._not_left = not_left
        self._away_ends_at = away_ends_at
        self._memory = unpack(_Memory, docs.get(DOC, {}))
        self.question: RunningRule | None = None  # The rule that asks whether they are back.
        self.news: RunningRule | None = None  # The rule that tells of someone in the house.
        for fact in (SOMEONE_IN_EMPTY_HOUSE, SEEMS_BACK_HOME):
            house.add_fact(fact, at_first=False)
        context.accounts[SOMEONE_IN_EMPTY_HOUSE] = self._account_of_stay
        context.accounts[SEEMS_BACK_HOME] = self._account_of_living
        self.wake = -inf  # When `step` is due even if nothing changes.

    @property
    def may_be_homecoming(self) -> bool:
        """Whether the carers are being asked because the resident is due home today."""
        return self._memory.may_be_homecoming

    def begin_again(self) -> None:
        """Take a carer's word that the resident is away, whatever the house has seemed to show."""
        self._memory.began_at = None
        self.wake = -inf

    def step(self, *, may_hold_answer: bool) -> None:
        """Bring the findings up to date with this step's signs, answers and time."""
        context, now = self._context, self._context.clock.now
        is_away = context.facts[AWAY].on
        has_news = AWAY in self._house.changed or (
            is_away and (self._signs.fresh or may_hold_answer)
        )
        if not (has_news or self.wake <= now):
            return
        if not is_away:
            self._note_homecoming()
            self._memory = _Memory()
        elif self._memory.began_at is None:
            self._begin()
        elif now >= self._stay_ends_at():
            self._end_stay()
        for sign in self._signs.fresh if is_away else ():
            self._hear(sign)
        self._follow_a_no()
        if self.news and self.news.record.done_at == now:
            self._not_left.note_news_answered()
        has_changed = self._set_facts()
        context.save(DOC, lambda: pack(self._memory), Haste.NOW if has_changed else Haste.SOMETIME)

    def _begin(self) -> None:
        """The resident has just been said to be away, and may be packing still."""
        now, last = self._context.clock.now, self._context.last_sign
        has_left = last is None or last.at_outside_door or now - last.seen_at > LONGEST_SLEEP_S
        self._memory = _Memory(
            began_at=now, last_at=now, first_at=now, may_have_left=has_left, is_own=True
        )
        self._not_left.note_said_to_be_away()

    def _note_homecoming(self) -> None:
        """The time away has ended. If the carers heard of the present stay, it was no stranger."""
        run, memory = self.news, self._memory
        if run and (memory.told_at or -inf) >= (memory.first_at or inf):
            run.record.done_at = self._context.clock.now
            run.save()
            text = phrase("away.is_not", who=self._who())
            run.outbox.notice_to((), "homecoming", text, rule=run.rule.name)

    def _stay_ends_at(self) -> float:
        """When the present stay is over if no more signs come, or infinity."""
        context, memory = self._context, self._memory
        if memory.last_at is None:
            return inf
        if not memory.may_have_left:
            if memory.is_lived_in:
                return inf  # Someone who has stopped moving indoors is just what the watch is for.
            return memory.last_at + (LONGEST_SLEEP_S if context.home.outside_doors else GONE_S)
        if memory.is_own:
            return memory.last_at + GONE_S
        if not memory.is_lived_in:
            return memory.last_at + COMING_BACK_S
        if context.facts[OUT_AT_ODD_HOUR].on or context.facts[OUT_TOO_LONG].on:
            return context.clock.now + HOUR  # Time alone must not end the alarm about them.
        return memory.last_at + LONGEST_SLEEP_S

    def _end_stay(self) -> None:
        old = self._memory
        self._memory = _Memory(old.began_at, told_at=old.told_at, declined_at=old.declined_at)
        self._house.set_on(SOMEONE_IN_EMPTY_HOUSE, False, self._context.clock.now)

    def _hear(self, sign: Sign) -> None:
        """Add a sign of a person to the present stay, or begin a stay with it."""
        now, memory = self._context.clock.now, self._memory
        if sign.proof < Proof.MOVEMENT:  # It is enough only to show that someone is still there.
            if memory.last_at is not None and not memory.may_have_left:
                memory.last_at = now
            return
        memory.is_lived_in = memory.is_lived_in or self._has_slept_there()
        if self._is_of_someone_new(sign) and not memory.is_lived_in:
            self._end_stay()
            memory = self._memory
        is_expected = self._context.facts[VISITOR_EXPECTED].on
        if memory.last_at is None:
            self._begin_stay(sign, is_expected=bool(is_expected))
        memory.last_at = now
        memory.may_have_left = sign.at_outside_door
        if memory.is_lived_in and sign.at_outside_door:
            self._not_left.note_door_while_lived_in(sign)
        if not is_expected:
            self._weigh_stay(sign)

    def _begin_stay(self, sign: Sign, *, is_expected: bool) -> None:
        """Someone has come in. Even in a visitor's time, it may be the resident."""
        context, memory = self._context, self._memory
        self._not_left.note_entry()
        is_mat = context.home.sensors[sign.sensor].role in ("bed", "seat")
        memory.door = sign.sensor if sign.proof is Proof.HAND and not is_mat else None
        memory.room = sign.room
        memory.untold = not is_expected
        if is_expected and self.news:
            text = phrase("away.account.expected", who=self._who(), at=context.at().isoformat())
            self.news.outbox.notice_to(context.home.carers, "not_seen", text)

    def _has_slept_there(self) -> bool:
        """Whether someone who came in, and was not seen to leave, has gone to sleep since."""
        memory = self._memory
        slept_at = self._context.facts["sleeping"].last_at.get("on", -inf)
        is_inside = not (memory.is_own or memory.may_have_left)
        return is_inside and slept_at >= (memory.first_at or inf)

    def _is_of_someone_new(self, sign: Sign) -> bool:
        """Whether this is someone coming in, since nobody was seen to walk to the door."""
        quiet_s = self._context.clock.now - (self._memory.last_at or inf)
        return sign.at_outside_door and quiet_s >= GONE_S

    def _weigh_stay(self, sign: Sign) -> None:
        """After a sign of someone unexpected: is it time to tell the carers, or to ask them?"""
        now, memory = self._context.clock.now, self._memory
        memory.first_at = memory.first_at or now
        if now - memory.first_at >= LIVING_S and not sign.at_outside_door:
            memory.is_lived_in = True
        elif memory.untold and self._is_due_home():
            memory.untold = False
            memory.is_lived_in = memory.may_be_homecoming = True
        elif memory.untold:
            memory.untold = False
            memory.told_at = now

    def _is_due_home(self) -> bool:
        """Whether it is daytime on the last day away, and the carers may be asked."""
        context, ends_at = self._context, self._away_ends_at()
        now = context.clock.now
        if ends_at is None or now < (self._memory.declined_at or -inf) + AFTER_A_NO_S:
            return False
        local = context.at(now)
        is_daytime = second_of_day(local) >= context.home.times.morning_at
        return is_daytime and context.at(ends_at - 1).date() == local.date()

    def _follow_a_no(self) -> None:
        """Note it if the question has been closed, and the resident is still said to be away."""
        run = self.question
        is_asked = self._memory.is_lived_in and self._context.facts[SEEMS_BACK_HOME].on
        if not (run and is_asked and run.record.state_is_true and not run.nudge):
            return
        if self.may_be_homecoming:  # It was someone else, and the resident is still to come.
            self._memory.is_lived_in = self._memory.may_be_homecoming = False
        else:
            self._memory.declined_at = self._context.clock.now

    def _set_facts(self) -> bool:
        """Set the facts and `wake` from the stay. True if any of the facts has changed."""
        memory, facts, now = self._memory, self._context.facts, self._context.clock.now
        may_ask_at = (memory.declined_at or -inf) + AFTER_A_NO_S
        was_told = (memory.told_at or -inf) >= (memory.first_at or inf)
        truths = {
            LEFT_EMPTY: memory.began_at is not None and not memory.is_lived_in,
            SOMEONE_IN_EMPTY_HOUSE: was_told and not memory.is_lived_in,
            SEEMS_BACK_HOME: memory.is_lived_in and now >= may_ask_at,
        }
        has_changed = any(facts[name].on is not on for name, on in truths.items())
        for name, on in truths.items():
            self._house.set_on(name, on, now)
        self.wake = min(self._stay_ends_at(), may_ask_at if may_ask_at > now else inf)
        return has_changed

    def _account_of_stay(self) -> Phrase:
        memory, who = self._memory, self._who()
        if not self._context.facts[SOMEONE_IN_EMPTY_HOUSE].on:
            return phrase("away.account.nobody")
        at = self._context.at(memory.first_at).isoformat()
        if memory.door:
            return phrase("away.account.opened", who=who, door=memory.door, at=at)
        return phrase("away.account.moved", who=who, room=memory.room, at=at)

    def _account_of_living(self) -> Phrase:
        memory = self._memory
        if not memory.is_lived_in:
            return phrase("away.account.not_lived_in")
        since = self._context.at(memory.first_at).isoformat()
        key = "due_home" if memory.may_be_homecoming else "lived_in"
        return phrase(f"away.account.{key}", who=self._who(), since=since)

    def _who(self) -> str | Phrase:
        return self._context.home.resident or phrase("away.the_resident")
