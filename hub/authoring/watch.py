"""What a request wants noticed in the house, and what kind of request that makes it."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from hub.authoring.event import Event
from hub.authoring.grammar import Features
from hub.home.model import HOUR
from hub.home.times import DAY_S
from hub.triggers import syntax as s


class Part(NamedTuple):
    clause: Features
    event: Event

    @property
    def link(self) -> str:
        return str(self.clause["link"])

    def says(self, *features: str) -> bool:
        return any(feature in self.clause for feature in features)

    @property
    def sets_a_limit(self) -> bool:
        """Whether its duration is a limit or a wait ("within 5 minutes"), and not a length."""
        return self.says("limit_in_time") and not self.says("kept", "still", "be")

    @property
    def news(self) -> str:
        news, seconds = self.event.news, self.event.seconds
        if self.says("times"):
            return f"{news} {self.clause['times'] + self.says('more')} times."
        if seconds and self.event.moment and self.says("phase"):
            return f"{news}."
        if seconds and (self.event.absent or not self.sets_a_limit):
            news = re.sub(" is (still )?", " has been ", news).replace("You are", "You have been")
            news += f" for {_aloud(seconds)}{' today' * self.says('total')}"
        alone = self.says("unattended") and self.says("thing")
        return f"{news} with nobody there." if alone else f"{news}."


@dataclass
class Watch:
    parts: list[Part] = field(default_factory=list)
    moment: s.Moment | None = None
    states: list[s.State] = field(default_factory=list)
    missing: list[s.Moment] = field(default_factory=list)  # Have not happened by some time.
    until: s.Moment | None = None
    timed: bool = False  # Something must last, or fail to happen, for a while.

    def says(self, *features: str) -> bool:
        return any(part.says(*features) for part in self.parts)

    def conditions(self, since: s.TimeOfDay) -> list[s.State]:
        return [*self.states, *(s.HasNot(moment, since) for moment in self.missing)]

    @property
    def news(self) -> str:
        """What to say if the request gives no words."""
        told = [part.news for part in self.parts if part.link != "unless"]
        fresh = [news for news in told if not any(news[:-1] in other[:-2] for other in told)]
        text = " ".join(dict.fromkeys(fresh))
        if any(part.link == "or" for part in self.parts):
            return re.sub(r"\. (\w)", lambda end: f", or {end[1].lower()}", text)
        return text

    @property
    def about_things(self) -> bool:
        """As against the person's own day: coming home, meals and bed."""
        return self.says("thing", "side", "medicine", "room", "no")

    @property
    def needs_duration(self) -> bool:
        """ "If the fridge is left open" is true of every opening until it says for how long."""
        vague = all(part.says("kept", "unattended", "no") for part in self.parts)
        return vague and not (self.moment or self.timed)

    @property
    def repeats(self) -> bool:
        """It says so: "whenever", or "after breakfast and dinner"."""
        both = any(part.clause.get("also") in (True, "and") for part in self.parts)
        return both or self.says("standing")

    def is_standing(self, options: Features, has_message: bool) -> bool:
        """A watch on the house stands, while a reminder is for once."""
        # "Remind me at six to buy milk if I am home" is a reminder with a condition.
        reminder = "firm" in options and "watch" not in options
        iffy = not reminder and any(part.link in ("if", "unless") for part in self.parts[:1])
        lasts = self.timed or self.says("side", "left_in")
        wants_news = bool(self.parts) and "watch" in options and not has_message
        return self.repeats or wants_news or iffy + lasts + self.about_things >= 2

    @property
    def hint(self) -> str | None:
        """Whether "by 8" is in the morning or the evening."""
        for clause, _ in self.parts:
            if clause.get("meal") == "breakfast" or "rising" in clause:
                return "morning"
            if clause.get("meal") == "dinner" or (
                clause.get("phase") and "sleeping" in clause.values()
            ):
                return "evening"
        return None

    @property
    def has_its_own_hours(self) -> bool:
        """ "Tonight, after dinner" needs no hours, and would miss a late dinner with them."""
        return self.says("meal") or any(c.verb in ("wake up", "go to bed") for c in self._changes)

    @property
    def at_bedtime(self) -> bool:
        return any(change.verb == "go to bed" for change in self._changes)

    @property
    def at_any_motion(self) -> bool:
        return {change.verb for change in self._changes} == {"detects motion"}

    @property
    def _changes(self) -> list[s.Change]:
        nodes = self.moment.walk() if self.moment else ()
        return [node for node in nodes if isinstance(node, s.Change)]


def _aloud(seconds: int) -> str:
    units = ((DAY_S, "day"), (HOUR, "hour"), (60, "minute"), (1, "second"))
    size, unit = next(each for each in units if seconds % each[0] == 0)
    return f"{seconds // size} {unit}{'s' * (seconds != size)}"
