"""A flat with [watch], and a regular person who lives in it."""

from datetime import date, timedelta

from hub.core.replay import Player
from hub.home.timeline import read_timeline
from hub.home.times import instant
from hub.language import Wording
from hub.messages.events import Delivery, Notice
from hub.triggers.book import Book
from hub.triggers.declared import declared_rules
from tests.core.day import DAY, door, flat, moves

CARER = 'outputs.anna = { kind = "webhook", url = "http://127.0.0.1:9/", carer = true }'
MAT = 'kind = "motion", room = "bedroom", role = "bed"'
_AT_REST = {"contact": "closed", "motion": "off", "current": "0"}


def watched(*without, settings="", **changed):
    top = f'watch = {{}}\nresident = "Mum"\nflags = ["away", "visitor"]\n{CARER}\n{settings}'
    return flat("table", *without, settings=top, **changed)


def about(sensor, start, end):
    """Someone moves in a room every few minutes."""
    minutes = range(_minute(start), _minute(end), 4)
    return [row for m in minutes for row in moves(sensor, f"{m // 60:02}:{m % 60:02}")]


def _minute(clock):
    hours, minutes = clock.split(":")
    return int(hours) * 60 + int(minutes)


def morning():
    """Up at 07:00, and in the living room from 08:00."""
    return [
        *moves("bedroom", "00:01", "00:02"),
        *moves("bedroom", "07:00", "07:01"),
        *moves("bathroom", "07:02", "07:06"),
        *about("kitchen", "07:10", "07:58"),
        *moves("sofa", "08:00", "08:01"),
    ]


def pottering(start, end, still_min=20):
    """Sits still in the living room for `still_min`, goes to the kitchen, and so on."""
    rows = []
    for minute in range(_minute(start), _minute(end) - still_min, still_min + 2):
        up, back = (
            f"{m // 60:02}:{m % 60:02}" for m in (minute + still_min, minute + still_min + 1)
        )
        rows += [*moves("sofa", up), *moves("kitchen", f"{up}:20"), *moves("sofa", back)]
    return rows


def bedtime():
    return [*moves("sofa", "21:58"), *moves("hall", "21:59"), *moves("bedroom", "22:00", "22:01")]


def ordinary_day(still_min=20):
    return [*morning(), *pottering("08:01", "21:55", still_min), *bedtime()]


def goes_out(at):
    return [*moves("hall", at), *door(f"{at}:10")]


def comes_home(at):
    return [*door(at), *moves("hall", f"{at}:10"), *moves("sofa", f"{at}:40")]


class Days:
    """Plays one list of rows for each day, and keeps what was said on the last `judged` days."""

    def __init__(self, *days, home=None, until="23:59", judged=1, rules=()):
        home = self.home = home or watched()
        sensors = (s for s in home.sensors.values() if s.kind in _AT_REST)
        lines = [f"{DAY} 00:00,{s.name},{_AT_REST[s.kind]}" for s in sensors]
        dates = [DAY + timedelta(days=n) for n in range(len(days))]
        for day, rows in zip(dates, days, strict=True):
            lines += [f"{day} {row}" for row in sorted(rows, key=_in_order_of_time)]
        rows = read_timeline("\n".join(["time,sensor,value", *lines]), "days.csv", home, DAY)
        self.player = Player(Book(home, {x.name: x for x in (*declared_rules(home), *rules)}))
        end = instant(dates[-1], _minute(until) * 60, home.timezone)
        events = self.player.play(rows, instant(DAY, 0, home.timezone), end)
        self.events = [e for e in events if _is_since(e, dates[-judged])]

    def _first(self, kind, rule):
        """The first delivery of this kind of each nudge."""
        found = {}
        for event in self.events:
            if isinstance(event, Delivery) and event.kind == kind and rule in event.rule:
                found.setdefault(event.id, event)
        return list(found.values())

    def times(self, kind, rule="watch."):
        return [f"{event.at:%H:%M}" for event in self._first(kind, rule)]

    @property
    def asked(self):
        return self.times("nudge")

    @property
    def alarmed(self):
        return self.times("escalation")

    @property
    def alarm(self):
        return Wording(self.home, "carer").say(self._first("escalation", "watch.")[0].text)

    def notices(self, kind):
        return [e for e in self.events if isinstance(e, Notice) and e.kind == kind]

    def why(self, rule):
        engine = self.player.engine
        return str(engine.explain(rule, engine.on_wall(engine.alive_at)).parts[0])


def _in_order_of_time(row):
    return (row.partition(",")[0] + ":00")[:8]


def _is_since(event, day: date):
    return isinstance(event, Delivery | Notice) and event.at.date() >= day
