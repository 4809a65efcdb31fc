"""Whether anyone is home, from the outside door and the sightings before and after it is used."""

from collections.abc import Callable
from typing import Any, cast

from hub.core.activities.activity import Shared, because
from hub.core.activities.limits import Door, Sightings
from hub.core.activities.memory import NEVER, Stored
from hub.core.activities.places import BEDROOM, LOUNGE
from hub.core.activities.plan import Plan
from hub.home.model import STILL_HOME
from hub.messages.codec import text_from, unworded
from hub.messages.phrase import Phrase


class PresenceState(Stored):
    """Whether anyone is home, and what the outside door last did."""

    home: bool | None = None
    door: str = ""  # The outside door that last reported.
    door_at = NEVER
    ajar = False  # That door is open.
    expected = False  # The door opened on a quiet house, so the next sighting is an arrival.
    shut_at: float | None = None  # When the door was used, while nobody has been seen since.
    used_at: float | None = None  # The door's last report, until a person is surely seen indoors.
    back_at = NEVER  # The last arrival.
    left_at = NEVER  # The last departure.
    doubt = 0  # Goes up by `doubted_uses` when the door reads open for long, and down at each use.
    visited = False  # The door was last used while a visitor was expected.
    strays = 0  # The lone pulses in a row in the empty house, each within `seated_s` of the last.
    strayed_at = NEVER  # The first of those.


class ArrivalOrDeparture(Stored):
    """The latest `entering_home`, or the latest `leaving_home`."""

    seen_at = NEVER
    why: Any = None  # The evidence, as an unworded phrase.


class Presence:
    """Recognises leaving home, arriving, and staying in after using the door."""

    def __init__(self, shared: Shared, on_departure: Callable[[float], None]) -> None:
        """Restore whether anyone is home. `on_departure` is called when the house is left empty."""
        self._shared = shared
        self._on_departure = on_departure
        self._where = shared.where
        self._trail = shared.where.trail
        self.state = PresenceState(shared.memory, "presence")

    @property
    def returned_at(self) -> float:
        """When the resident last came home, if they had been further away than the bins."""
        state = self.state
        return state.back_at if state.back_at > state.left_at + Door.mistaken_s else NEVER

    @property
    def is_settled(self) -> bool:
        """Whether no departure or arrival is waiting to be decided by the next sighting."""
        return self.state.shut_at is None and not self.state.expected

    @property
    def may_be_out(self) -> bool:
        """Whether the house is thought to be empty, or nobody has been seen since the door."""
        return self.state.home is False or self.state.shut_at is not None

    @property
    def _may_lose_reports(self) -> bool:
        """Whether the door so often reads open for long that it may well be shut when it does."""
        return self.state.doubt > Door.doubted_uses

    def note_door(self, name: str, is_open: bool, now: float) -> None:
        """Take in an outside door's opening or closing, which may be an arrival or a departure."""
        state = self.state
        self._learn_door(is_open, now)
        state.visited = self._where.has_visitor
        state.door = name
        state.ajar = is_open
        state.door_at = state.used_at = now
        if is_open and self._where.on_bed_at is None:
            self._trail.shown_by = name
        if state.home is False and (is_open or self._may_lose_reports):
            self._arrive_by_door(now, because("opened" if is_open else "used", door=name))
        elif state.home and self._is_used_from_outside(now):
            self._arrive_by_door(now, because("used", door=name))
        elif now - state.back_at > Door.way_in_s:
            if is_open:
                state.expected = now - self._trail.heard_at > Door.quiet_s
            if state.home:
                state.shut_at = now  # An opening begins the wait too, in case it is never shut.

    def believes_sighting(self, at: float, *, by_hand: bool) -> bool:
        """Whether a sighting is of a person, even if the house is thought to be empty.

        In an empty house that takes something opened `by_hand`. With no pets, a recent departure,
        an open door, a second pulse of motion or a run of lone ones will also do.
        """
        state = self.state
        if state.home is not False or by_hand:
            return True
        if self._shared.layout.pets:
            return False
        left_lately = at - state.left_at < Door.mistaken_s
        pause_s = at - self._trail.heard_at
        if left_lately or state.ajar or pause_s < Sightings.episode_gap_s:
            return True
        if pause_s > Door.seated_s or not state.strays:
            state.strays = 0
            state.strayed_at = at
        state.strays += 1
        return state.strays >= (2 if self._was_seen_all_along() else 3)

    def note_sighting(self, place: str, at: float) -> None:
        """Conclude from a sighting that someone is home, and report an arrival if it is one."""
        state = self.state
        if state.shut_at is not None and at > state.shut_at + Door.doorstep_s:
            state.reset("shut_at")
        was_away = state.home is False
        if self._is_arrival(at):
            key = "came_in" if state.expected or state.ajar else "no_door"
            self._announce("entering_home", at, because(key, place, door=state.door))
        elif was_away:
            self._shared.events.append((STILL_HOME, "start"))
        if was_away or state.expected:
            state.back_at = at
            state.reset("expected", "shut_at", "strays", "strayed_at")
        state.home = True

    def note_sure_sighting(self, at: float) -> None:
        """Report `staying_in` if a person is surely seen indoors after the outside door has shut.

        That calls off an alarm, so it takes more proof than that someone is home.
        """
        state = self.state
        if state.used_at is not None and at > state.used_at + Door.doorstep_s and not state.ajar:
            state.reset("used_at")
            self._shared.events.append(("staying_in", "start"))

    def forget(self) -> None:
        """Make it unknown whether anyone is home, and drop any arrival or departure in waiting."""
        self.state.reset("home", "shut_at", "expected", "strays", "strayed_at")

    def plan(self) -> Plan | None:
        """Plan to conclude that the resident has left, if nobody is seen after the door is used."""
        state = self.state
        trail = self._trail
        if state.shut_at is None or trail.sensor in trail.failed:
            return None
        if trail.place == BEDROOM and self._where.on_bed_at is not None:
            return None  # It was somebody else who left.
        wait_s: float = Door.gone_unwatched_s
        if state.visited:
            if LOUNGE not in self._shared.layout.watched:
                return None  # No stillness would show that they left with the visitor.
            wait_s = Door.seated_s
        elif state.ajar and not self._may_lose_reports:
            wait_s = Door.gone_ajar_s
        elif state.door in self._shared.layout.watched_doors:
            # A sensor with a long hold is slow to report the next movement too.
            wait_s = min(wait_s, Door.gone_s + 2 * self._where.hold_s)
        return Plan(self._where.stillness_known_at(state.shut_at + wait_s), self._conclude_left)

    def evidence(self, activity: str, now: float) -> Phrase:
        """When and why `entering_home` or `leaving_home` was last recognised."""
        last = ArrivalOrDeparture(self._shared.memory, activity)
        if last.why is None:
            return because("not_yet")
        why = cast(Phrase, text_from(last.why))
        return because("ago", seconds=now - last.seen_at, why=why)

    def _is_arrival(self, at: float) -> bool:
        """Whether a sighting at this time is of someone who has just come home."""
        state = self.state
        was_away = state.home is False
        if was_away and state.ajar:
            return True
        if self._shared.layout.pets:
            # A pet moves sooner or later, and may nudge a contact, so only the door can vouch.
            return state.expected and at - state.door_at <= Door.gone_unwatched_s
        if not was_away:
            return state.expected
        may_have_sat_unseen = LOUNGE not in self._shared.layout.watched
        stayed_in = may_have_sat_unseen or self._was_seen_all_along()
        return at - state.left_at > Door.mistaken_s and not stayed_in

    def _was_seen_all_along(self) -> bool:
        """Whether lone pulses have come ever since the departure, as from someone sitting still."""
        state = self.state
        return state.strays > 1 and state.strayed_at - state.left_at < Door.seated_s

    def _is_used_from_outside(self, now: float) -> bool:
        """Whether the door is used on a quiet house, with nobody seen to get up and go to it.

        That takes a watched living room, or they may have sat there unseen. From the bedroom it is
        not trusted, so that going out in the night is never missed.
        """
        place = self._where.place
        would_be_seen = place != BEDROOM and {place, LOUNGE} <= self._shared.layout.watched
        return would_be_seen and now - self._trail.heard_at > Door.quiet_s

    def _arrive_by_door(self, now: float, why: Phrase) -> None:
        """Report an arrival that the door alone shows."""
        self.forget()
        self.state.home = True
        self.state.back_at = now
        self._trail.heard_at = now
        self._announce("entering_home", now, why)

    def _learn_door(self, is_open: bool, now: float) -> None:
        """As the door shuts, learn whether its reading open for long means anything."""
        state = self.state
        if is_open or not state.ajar or self._where.has_visitor:
            return
        if now - state.door_at > Door.left_open_s:
            state.doubt = min(state.doubt + Door.doubted_uses, 2 * Door.doubted_uses)
        elif state.doubt:
            state.doubt -= 1

    def _conclude_left(self, now: float) -> None:
        """Mark the house as empty and report `leaving_home`, after the door and then stillness."""
        state = self.state
        still_s = now - cast(float, state.shut_at)
        self.forget()
        state.home = False
        state.left_at = now
        self._on_departure(now)
        why = because("left_open" if state.ajar else "shut", door=state.door, seconds=still_s)
        self._announce("leaving_home", now, why)

    def _announce(self, activity: str, at: float, why: Phrase) -> None:
        """Report an arrival or a departure, which starts and ends at once, with its evidence."""
        last = ArrivalOrDeparture(self._shared.memory, activity)
        last.seen_at = at
        last.why = unworded(why)
        self._shared.events += [(activity, "start"), (activity, "end")]
