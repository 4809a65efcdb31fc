"""In a home with pets, takes back the motion that turns out to have been a pet's."""

from collections.abc import Callable
from typing import Any

from hub.core.activities.activity import Shared
from hub.core.activities.limits import Pet, Sightings
from hub.core.activities.memory import NEVER, Stored
from hub.core.activities.plan import Plan

# What the trail says of the resident, as opposed to the sensors.
_RESIDENT = ("place", "sensor", "came_at", "seen_at", "busy_at", "episode_began_at", "bedroom_at")


class Episode(Stored):
    """The latest run of motion with no long pause."""

    began_at = NEVER
    moved_at = NEVER
    before: dict[str, Any] | None = None  # The trail as it was, while this may be a pet's motion.
    place: str | None = None  # The one place that all of it has been in, if there is one.
    from_bed = False  # The resident was in bed as it began.


class Pets:
    """Follows motion as if it were the resident's, and puts them back if nothing bears that out.

    Motion is theirs if it goes on for long, or leads to something that a pet does not do. Unless
    they are in bed, it is also theirs if it begins where they are, or keeps to one place.
    """

    def __init__(self, shared: Shared, is_in_bed: Callable[[float], bool]) -> None:
        """Restore the episode of motion that is under way, if any."""
        self._layout = shared.layout
        self._where = shared.where
        self._trail = shared.where.trail
        self._is_in_bed = is_in_bed
        self.episode = Episode(shared.memory, "episode")
        before = self.episode.before
        if before and not (self._layout.pets and before.get("sensor") in self._layout.place):
            self.episode.reset()

    @property
    def is_in_doubt(self) -> bool:
        """Whether the resident's place rests on motion that may yet be put down to a pet."""
        return self.episode.before is not None

    def note_motion(self, place: str, at: float) -> None:
        """Take in a sighting that may be of a pet. This is called before the trail changes."""
        episode = self.episode
        if not self.is_in_doubt and at - episode.moved_at > self._pause_s():
            episode.began_at = at
            episode.place = place
            episode.from_bed = self._is_in_bed(at)
            if episode.from_bed or self._where.place not in (None, place):
                known = vars(self._trail)
                episode.before = {name: known[name] for name in _RESIDENT if name in known}
        episode.moved_at = at
        if place != episode.place:
            episode.reset("place")
        if at - episode.began_at >= Pet.roam_s:
            episode.reset("before")

    def note_person(self, at: float, *, is_asleep: bool) -> None:
        """Take in a sign that no pet gives. Motion that follows is theirs, unless they sleep."""
        self.episode.reset()
        if not is_asleep:
            self.episode.began_at = self.episode.moved_at = at

    def plan(self) -> Plan | None:
        """Plan to judge the motion that is in doubt, once it has stopped."""
        if self.episode.before is None:
            return None
        due = self._where.stillness_known_at(self.episode.moved_at + self._pause_s())
        return Plan(due, self._judge)

    def _pause_s(self) -> float:
        """The longest pause within one episode. A sensor with a long hold reports less often."""
        return max(Sightings.episode_gap_s, Sightings.busy_s + self._where.hold_s)

    def _judge(self, _: float) -> None:
        """End a short episode, and put the resident back unless it may well have been theirs.

        The room that is shown stays: if it was the resident after all, they may need help there.
        """
        episode = self.episode
        if episode.from_bed or episode.place is None:
            self._trail.reset(*_RESIDENT)
            vars(self._trail).update(episode.before or {})
        episode.reset()
