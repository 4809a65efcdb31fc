"""A rule's own [[test]] tables, played through the core."""

import re
from collections.abc import Iterable
from dataclasses import replace
from datetime import date, datetime
from typing import NamedTuple

from hub.home.model import Home
from hub.home.problems import Mistake, quoted
from hub.home.timeline import ACTIVITY, Row, TimeReader, read_cells
from hub.home.times import DAY_S
from hub.language import Wording
from hub.messages.calendars import CalendarNews
from hub.messages.commands import Reply
from hub.messages.events import Delivery, Notice
from hub.triggers.book import Book, Rule, RuleTest

DAY = date(2027, 1, 13)  # A Wednesday, for times that give no date.
RUNS_ON_S = 3600  # How long a test with no `until` watches after its last row or expected nudge.
TOLERANCE_S = 2
_EXPECTED = re.compile(
    r"(?P<first>.*?)(?: ?- ?(?P<last>\d\d?:[\d:]+))?(?: to (?P<to>[\w-]+))?(?P<late> late)?"
    r"(?: says (?P<words>.+))?",
    re.DOTALL | re.IGNORECASE,
)


class Expected(NamedTuple):
    """One entry of a test's `expect`, such as "12:10-12:12 to carer late says stove"."""

    first: float
    last: float
    to: tuple[str, ...]  # The outputs that must be among those told.
    late: bool
    words: str

    def met_by(self, nudge: Delivery, text: str) -> bool:
        """Whether a delivery has the expected time, output, lateness and words."""
        return (
            self.first - TOLERANCE_S <= nudge.at.timestamp() <= self.last + TOLERANCE_S
            and set(self.to) <= set(nudge.to)
            and (nudge.late or not self.late)
            and self.words.lower() in text.lower()
        )


class Trial(NamedTuple):
    """A rule's test, ready to play: its timeline, what it expects, and the time that it covers."""

    rows: list[Row]
    expected: list[Expected]
    start: float
    until: float


def read_test(test: RuleTest, home: Home) -> Trial:
    """Read the times and rows of a [[test]] table. Raises Mistake."""

    def at(text: str, day: date) -> float:
        """Read a time from the test. One with no date is on `day`."""
        return TimeReader(home.timezone, day).read(text)

    def day_at(instant: float) -> date:
        """The home's calendar day at an instant."""
        return datetime.fromtimestamp(instant, home.timezone).date()

    day = day_at(at(test.start, DAY)) if test.start else DAY
    rows, expected = [], []
    for line in test.timeline:
        cells = [cell.strip() for cell in line.split(",", 2)]
        if len(cells) != 3:
            raise Mistake(f'{quoted(line)} is not a row. Write it like "12:00, front_door, open".')
        name, value = read_cells(cells[1], cells[2], home)
        rows.append(Row(at(cells[0], day), name, value))
    for line in test.expect or ():
        parts = _EXPECTED.fullmatch(line.strip()[:300])
        assert parts
        first = at(parts["first"], day)
        last = at(parts["last"], day_at(first)) if parts["last"] else first
        to = home.outputs_meant_by(parts["to"].lower()) if parts["to"] else ()
        expected.append(Expected(first, last, to, bool(parts["late"]), parts["words"] or ""))
    times = [row.at for row in rows] + [nudge.last for nudge in expected]
    if not times and not (test.start and test.until):
        raise Mistake("it covers no time. Add a timeline, or from and until.")
    start = at(test.start, day) if test.start else min(times)
    until = at(test.until, day) if test.until else max(times) + RUNS_ON_S
    if not 0 < until - start <= 800 * DAY_S:
        raise Mistake("until must come after from, by at most two years. Add a date if need be.")
    return Trial(sorted(rows, key=lambda row: row.at), expected, start, until)


def run_test(
    rule: Rule, test: RuleTest, home: Home, calendars: Iterable[CalendarNews] = ()
) -> str | None:
    """Play one [[test]] of a rule, with the test's own quiet hours.

    Returns its failure, or None.
    """
    from hub.core.replay import Player  # It brings in the whole core, which `check` does without.

    rows, expected, start, until = read_test(test, home)
    home = replace(home, quiet_hours=test.quiet_hours)
    if any(row.name.startswith(ACTIVITY) for row in rows):
        home = replace(home, activities="bus")  # What the timeline tells is not also guessed.
    player = Player(Book(home, {rule.name: rule}), calendars=calendars)
    say = Wording(home).say
    replies: list[Reply] = []
    player.watch = lambda effects: replies.extend(reply for _, reply in effects.replies)
    events = list(player.play(rows, start, until))
    faults = [e.text for e in events if isinstance(e, Notice) and e.kind == "rule_broken"]
    if faults := faults + [reply.text for reply in replies if not reply.ok]:
        return say(faults[0])
    said = [event for event in events if isinstance(event, Delivery)]
    texts = [say(nudge.text) for nudge in said]
    if len(said) == len(expected) and all(map(Expected.met_by, expected, said, texts)):
        return None
    wanted = ", ".join(test.expect or ())
    got = ", ".join(map(_described, said[:12], texts))
    return f"expected {wanted or 'silence'}, but got {got or 'silence'}"


def _described(nudge: Delivery, text: str) -> str:
    """A delivery in the form of a test's `expect`, for the message about a failure."""
    late = " late" if nudge.late else ""
    at = f"{nudge.at:%Y-%m-%d %H:%M:%S}".removeprefix(f"{DAY} ").removesuffix(":00")
    return f"{at} to {'+'.join(nudge.to)}{late} says {quoted(text)}"
