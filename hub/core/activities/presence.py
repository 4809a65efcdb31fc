"""Whether anyone is home, from the outside door and the sightings before and after it is used."""

from collections.abc import Callable
from typing import Any, cast

from hub.core.activities.activity import Shared, because
from hub.core.activities.limits import Door, Sightings
from hub.core.activities.memory import NEVER, Stored
from hub.core.activities.places import BEDROOM
from hub.core.activities.plan import Plan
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

    def note_door(self, name: str, is_open: bool, now: float) -> None:
        """Take in an outside door's opening or closing, which may be an arrival or a departure."""
        state = self.state
        state.door = name
        state.ajar = is_open
        state.door_at = state.used_at = now
        if is_open and self._where.on_bed_at is None:
            self._trail.shown_by = name
        if is_open and state.home is False:
            state.home = True
            state.back_at = now
            self._trail.heard_at = now
            self._announce("entering_home", now, because("opened", door=name))
        elif now - state.back_at > Door.way_in_s:
            if is_open:
                state.expected = now - self._trail.heard_at > Door.quiet_s
            if state.home:
                state.shut_at = now  # An opening begins the wait too, in case it is never shut.

    def believes_sighting(self, at: float, *, by_hand: bool) -> bool:
        """Whether a sighting is of a person, even if the house is thought to be empty.

        In an empty house that takes something opened `by_hand`. With no pets, a recent departure,
        an open door or a second pulse of motion will also do.
        """
        state = self.state
        if state.home is not False or by_hand:
            return True
        if self._shared.layout.pets:
            return False
        left_lately = at - state.left_at < Door.mistaken_s
        second_pulse = at - self._trail.heard_at < Sightings.episode_gap_s
        return left_lately or state.ajar or second_pulse

    def note_sighting(self, place: str, at: float) -> None:
        """Conclude from a sighting that someone is home, and report an arrival if it is one."""
        state = self.state
        if state.shut_at is not None and at > state.shut_at + Door.doorstep_s:
            state.reset("shut_at")
        was_away = state.home is False
        if self._is_arrival(at):
            key = "came_in" if state.expected or state.ajar else "no_door"
            self._announce("entering_home", at, because(key, place, door=state.door))
        if was_away or state.expected:
            state.back_at = at
            state.reset("expected", "shut_at")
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
        self.state.reset("home", "shut_at", "expected")

    def plan(self) -> Plan | None:
        """Plan to conclude that the resident has left, if nobody is seen after the door is used."""
        state = self.state
        trail = self._trail
        if state.shut_at is None or trail.sensor in trail.failed:
            return None
        if trail.place == BEDROOM and self._where.on_bed_at is not None:
            return None  # It was somebody else who left.
        wait_s: float = Door.gone_unwatched_s
        if state.ajar:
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
        return state.expected or (was_away and at - state.left_at > Door.mistaken_s)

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
