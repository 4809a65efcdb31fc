"""Puts phrases into words, for one language and one kind of reader."""

from collections.abc import Sequence
from datetime import date, datetime
from string import Formatter
from typing import Any, Literal

from hub.home.model import Home
from hub.home.outputs import Output
from hub.home.times import largest_unit
from hub.language.names import display_name, person_name, usual_name
from hub.messages.catalogue import catalogue, entry_at
from hub.messages.phrase import Phrase, Text

Role = Literal["resident", "carer", "maker"]
MAX_NAMES = 8
# The methods of Wording that a blank may name, as in {due:clock}.
_BLANK_FORMATS = (
    "clock",
    "day",
    "duration",
    "names",
    "all",
    "any",
    "name",
    "room",
    "person",
    "lines",
)
# What a missing entry, a missing value or a value of the wrong type raises.
_WORDING_ERRORS = (LookupError, TypeError, ValueError, AttributeError)


def role_of(output: Output) -> Role:
    """The kind of person who reads or hears an output."""
    if output.carer:
        return "carer"
    return "resident" if output.AT_HOME else "maker"


class Wording(Formatter):
    """The hub's sentences in one language, as one kind of reader should get them.

    words = Wording(home, "carer")
    words("reply.done", rule="pills")  # From a key and values.
    words.say(notice.text)  # From a Phrase, or a person's own words.
    """

    def __init__(self, home: Home | str, role: Role = "maker", *, language: str = "") -> None:
        """The home gives the language, unless `language` does, and its own names and clock.

        Where no home is at hand, a language's code stands in for it.
        """
        self.home = None if isinstance(home, str) else home
        self.language = language or (home if isinstance(home, str) else home.language)
        self.role = role

    def __call__(self, key: str, /, **values: object) -> str:
        """The catalogue's sentence for `key`, with its blanks filled from `values`."""
        try:
            entry = self.entry(key)
            while isinstance(entry, dict):
                entry = self._choose(entry, count=values.get("count"))
            return self.vformat(entry, (), values)
        except _WORDING_ERRORS:
            if self.language == "en":
                raise
            # A gap or a slip in a translation must not keep a warning from being said.
            return Wording(self.home or "en", self.role, language="en")(key, **values)

    def say(self, text: Text) -> str:
        """Put a phrase into words. A person's own words come back untouched."""
        if isinstance(text, str):
            return text
        try:
            return self(text.key, **text.values)
        except _WORDING_ERRORS:
            # Saved state may hold a phrase of an earlier release, with no words beside it.
            return self._spell_out(text)

    def entry(self, key: str) -> Any:
        """The catalogue's entry for a dotted key, as it is: a sentence, a list or a table."""
        return entry_at(catalogue(self.language), key)

    def format_field(self, value: Any, form: str) -> str:
        """Fill one blank of a sentence. `form` is what follows its colon, as in {due:clock}.

        Two forms, as in {sensors:name all}, are one for each item of a list and one for the list.
        """
        if isinstance(value, Phrase):
            return self.say(value)
        for_each, _, for_list = form.partition(" ")
        if for_each in _BLANK_FORMATS and for_list:
            return self.format_field([self.format_field(x, for_each) for x in value], for_list)
        if form in _BLANK_FORMATS:
            return str(getattr(self, form)(value))
        return format(value, form)

    def clock(self, at: datetime | str) -> str:
        """The time of day of a datetime or an ISO 8601 text, such as "08:05" or "8:05 am"."""
        if isinstance(at, str):
            at = datetime.fromisoformat(at)
        if not (self.home and self.home.clock_hours == 12):
            return self("time.clock", hour=at.hour, minute=at.minute)
        half = self.entry("time.halves")[at.hour // 12]
        hour = at.hour % 12 or self.entry("time.hour_zero")
        return self("time.clock_12", hour=hour, minute=at.minute, half=half)

    def name(self, name: str) -> str:
        """What people call a sensor, a channel, an output or a flag: "front door", "薬箱"."""
        return display_name(name, self.language, self.home)

    def room(self, name: str) -> str:
        """What people call a room. A sensor that is in no room may stand for its place."""
        if self.home and any(sensor.room == name for sensor in self.home.sensors.values()):
            return usual_name(name, self.language)  # A sensor may share its room's id.
        return self.name(name)

    def person(self, name: str) -> str:
        """What the reader calls the carer who has this output or paired phone."""
        return person_name(name, self.language, self.home, for_resident=self.role != "carer")

    def day(self, day: date | str) -> str:
        """A date or an ISO 8601 text in words, such as "Wednesday 13 January"."""
        if isinstance(day, str):
            day = datetime.fromisoformat(day)
        weekday = self.entry("time.weekdays")[day.weekday()]
        month = self.entry("time.months")[day.month - 1]
        return self("time.day", weekday=weekday, day=day.day, month=month)

    def duration(self, seconds: float) -> str:
        """A length of time in words, such as "90 min", "4 h 30 min" or "2 days"."""
        count, unit = largest_unit(seconds)
        if unit == "min" and count > 120:
            return self("watch.hours", hours=count // 60, minutes=count % 60)
        return self(f"time.units.{unit}", count=count)

    def names(self, items: Sequence[Text]) -> str:
        """A list with commas alone, "a, b, c", which is cut short if it is long."""
        shown = self("list.comma").join(map(self.say, items[:MAX_NAMES]))
        left_out = len(items) - MAX_NAMES
        return self("list.more", items=shown, count=left_out) if left_out > 0 else shown

    def lines(self, items: Sequence[Text]) -> str:
        """A list with each item on a line of its own."""
        return "\n".join(map(self.say, items))

    def all(self, items: Sequence[Text]) -> str:
        """A list in the form "a, b and c"."""
        return self._join("list.all", items)

    def any(self, items: Sequence[Text]) -> str:
        """A list in the form "a, b or c"."""
        return self._join("list.any", items)

    def _join(self, key: str, items: Sequence[Text]) -> str:
        """Join items with commas, and the last one as the catalogue's entry for `key` says."""
        worded = [self.say(item) for item in items]
        if len(worded) < 2:
            return "".join(worded)
        return self(key, items=self("list.comma").join(worded[:-1]), last=worded[-1])

    def _choose(self, choices: dict[str, Any], count: object) -> Any:
        """Pick from an entry's variants: this reader's, else the singular, else "other"."""
        if self.role in choices:
            return choices[self.role]
        if count == 1 and "one" in choices:
            return choices["one"]
        return choices["other"]

    def _spell_out(self, unknown: Phrase) -> str:
        """Show a phrase that the catalogue cannot word as its key and its values.

        For example, "sensor dead: shed".
        """
        details = []
        for value in unknown.values.values():
            items = value if isinstance(value, list | tuple) else [value]
            details += [self.format_field(item, "") for item in items if item is not None]
        subject = unknown.key.rpartition(".")[2].replace("_", " ")
        return f"{subject}: {', '.join(details)}" if details else subject
