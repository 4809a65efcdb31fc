"""The grammar of `when`, and the tree that each of its forms builds."""

from collections.abc import Callable
from datetime import date, timedelta
from functools import cache
from importlib.util import cache_from_source
from typing import Any

from lark import Lark, Token, Transformer

from hub.home.problems import Mistake
from hub.home.times import DAY_S
from hub.triggers import syntax as s

# The terminals, in capitals, are cut out of the sentence by lexer.py.
GRAMMAR = """
?start: moment | state

?moment: guarded | guarded ("or" guarded)+ -> either
?guarded: chain | chain "while" both -> while_
?chain: step | step ("then" step)+ "within" DURATION -> sequence
?step: simple
    | simple "otherwise" "at" time -> otherwise
    | DURATION "after" step ["unless" step] -> after
?simple: "(" moment ")"
    | subject VERB -> change
    | "i" MY_VERB -> my_change
    | days "at" time (("and" | ",") time)* -> schedule
    | events "starts" -> event_starts
    | events "alarm" "rings" -> event_alarm
    | DURATION "before" events -> before_event
    | DAY_BEFORE events "at" time -> eve_of_event
    | "every" DURATION -> interval
    | "every" DURATION "since" "done" -> interval_since_done
?days: "every" DAYS -> weekly
    | "every" DURATION "from" DATE -> every_few_days
    | "every" NUMBER ("month" | "months") "from" DATE -> every_few_months
    | "every" "month" "on" "day" NUMBER (("and" | ",") NUMBER)* -> monthly
    | "every" "month" "on" "the" ORDINAL DAYS -> monthly_nth
    | "every" "year" "on" MONTH_NAME NUMBER -> yearly
    | on_and_off
    | DAY_BEFORE days -> day_before
    | DAY_BEFORE DATE -> day_before_date
    | on_date
on_date: "on" DATE
on_and_off: DURATION "on" "and" DURATION "off" "from" DATE
events: subject "event" ["named" QUOTED]
time: TIME -> clock
    | SUN -> sun
    | DURATION "before" SUN -> before_sun
    | DURATION "after" SUN -> after_sun

?state: both | both ("or" both)+ -> any_of
?both: timed | timed ("and" timed)+ -> all_of
?timed: signed
    | signed "for" DURATION ["allowing" "gaps" "under" DURATION] -> held
    | signed "for" DURATION "in" "total" "today" -> in_total
?signed: plain | "not" plain -> not_
?plain: "(" state ")"
    | subject "is" CONDITION -> is_
    | subject "is" SIDE NUMBER ["with" "margin" NUMBER] -> threshold
    | subject "is" SIDE NAME ["with" "margin" NUMBER] -> comparison
    | events "is" "on" -> event_is_on
    | subject WAY "by" NUMBER ("in" | "within") DURATION -> trend
    | ACTIVITY -> doing
    | MOTION_IN NAME -> motion
    | "no" MOTION_IN NAME -> no_motion
    | WHO "is" "home" -> at_home
    | WHO "is" "in" NAME -> in_room
    | "between" MONTH_NAME NUMBER "and" MONTH_NAME NUMBER -> season
    | "it" "is" "dark" -> dark
    | "between" time "and" time ["on" DAYS] -> between
    | "on" DAYS -> on_weekdays
    | on_date
    | on_and_off
    | subject "has" "not" PAST_VERB span -> has_not
    | "i" "have" "not" MY_PAST_VERB span -> have_not
    | "(" moment ")" "has" "not" "happened" span -> has_not_happened
?span: "since" time | "for" DURATION
?subject: NAME | ACTIVITY

%declare NAME ACTIVITY VERB MY_VERB PAST_VERB MY_PAST_VERB CONDITION SIDE WAY WHO MOTION_IN
%declare DURATION TIME DATE NUMBER DAYS ORDINAL MONTH_NAME SUN DAY_BEFORE QUOTED
"""


def _whole_number(number: float, most: int, what: str) -> int:
    """The number as an int. Raises Mistake, naming `what` it is, unless it is 1 to `most`."""
    if number != int(number) or not 1 <= number <= most:
        raise Mistake(f"{s.number_text(number)} cannot be {what}. Give 1 to {most}.")
    return int(number)


def _every_few_days(seconds: int, start: date) -> s.Periodic:
    """Build the days of "every 2 weeks from 2027-01-04"."""
    if seconds % DAY_S:
        raise Mistake('"from DATE" needs whole days or weeks, as in "every 2 weeks from …".')
    return s.Periodic(seconds // DAY_S, "day", start)


def _every_few_months(months: float, start: date) -> s.Periodic:
    """Build the days of "every 3 months from 2027-01-04"."""
    return s.Periodic(_whole_number(months, 120, "the months"), "month", start)


def _yearly(month: int, day: float) -> s.Yearly:
    """Build the days of "every year on march 5"."""
    days_in_month = (31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)[month - 1]
    return s.Yearly(month, _whole_number(day, days_in_month, f"a day of {s.MONTHS[month - 1]}"))


def _monthly(*numbers: float) -> s.Monthly | s.MonthlyDays:
    """Build the days of "every month on day 1 and 15"."""
    days = sorted({_whole_number(number, 31, "a day of the month") for number in numbers})
    return s.MonthlyDays(tuple(days)) if len(days) > 1 else s.Monthly(days[0])


def _on_and_off(on_s: int, off_s: int, start: date) -> s.OnAndOff:
    """Build the days of "21 days on and 7 days off from 2027-01-04"."""
    if on_s % DAY_S or off_s % DAY_S:
        raise Mistake('it needs whole days or weeks, as in "21 days on and 7 days off from …".')
    return s.OnAndOff(on_s // DAY_S, off_s // DAY_S, start)


def _day_before(days: s.Days) -> s.DayBefore:
    """Build the days of "the day before every month on day 1"."""
    if isinstance(days, s.DayBefore):
        raise Mistake('"the day before" can be said only once. Name the earlier day itself.')
    return s.DayBefore(days)


def _before_event(seconds: int, events: s.Events) -> s.EventTime:
    """Build the moment "1 h before family event"."""
    if seconds > 50 * DAY_S:
        raise Mistake("the hub does not look that far ahead in a calendar. Keep within 50 days.")
    return s.EventTime(events, seconds)


def _season(first_month: int, first_day: float, last_month: int, last_day: float) -> s.Season:
    """Build the state "between november 1 and february 10"."""
    first = _yearly(first_month, first_day)
    last = _yearly(last_month, last_day)
    return s.Season((first.month, first.day), (last.month, last.day))


def _margin(margin: float | None) -> float:
    """The number after "with margin", or 0 if there is none."""
    if margin and margin < 0:
        raise Mistake("a margin cannot be negative. Leave out the minus sign.")
    return margin or 0


def _comparison(subject: str, above: bool, other: str, margin: float | None) -> s.Comparison:
    """Build the state "attic.temperature is above hall.temperature"."""
    return s.Comparison(subject, above, other, _margin(margin))


def _sun(seconds: int, sun: str) -> s.TimeOfDay:
    """Build the time of day that is `seconds` after sunrise or sunset; before, if negative."""
    if abs(seconds) > DAY_S // 2:
        raise Mistake(f"that is too far from {sun}. Keep within 12 h, or give a clock time.")
    return s.TimeOfDay(seconds, sun)


def _between(start: s.TimeOfDay, end: s.TimeOfDay, days: tuple[int, ...] | None) -> s.Between:
    """Build the state "between 22:00 and 06:00 on weekdays"."""
    if start == end:
        raise Mistake(f'"between {start} and {end}" ends when it starts. Give two different times.')
    return s.Between(start, end, days)


def _threshold(subject: str, above: bool, limit: float, margin: float | None) -> s.Threshold:
    """Build the state "attic.temperature is above 30"."""
    return s.Threshold(subject, above, limit, _margin(margin))


def _trend(subject: str, rises: bool, amount: float, seconds: int) -> s.Trend:
    """Build the state "bathroom.humidity rises by 10 in 5 min"."""
    if amount <= 0:
        raise Mistake('the change must be above 0. For a drop, write "falls by 2".')
    return s.Trend(subject, rises, amount, seconds)


# By the name of a form in GRAMMAR, what builds its node from the values of the form's parts.
BUILDERS: dict[str, Callable[..., s.Node]] = {
    "either": lambda *moments: s.Either(moments),
    "while_": s.While,
    "sequence": lambda *parts: s.Sequence(parts[:-1], parts[-1]),
    "otherwise": s.Otherwise,
    "after": s.After,
    "change": s.Change,
    "my_change": lambda verb: s.Change(s.ME, verb),
    "schedule": lambda days, *times: s.Schedule(days, times),
    "interval": s.Interval,
    "interval_since_done": lambda seconds: s.Interval(seconds, since_done=True),
    "weekly": s.Weekly,
    "every_few_days": _every_few_days,
    "every_few_months": _every_few_months,
    "monthly": _monthly,
    "on_and_off": _on_and_off,
    "day_before": lambda _, days: _day_before(days),
    "day_before_date": lambda _, day: s.OnDate(day - timedelta(days=1)),
    "events": s.Events,
    "event_starts": s.EventTime,
    "event_alarm": lambda events: s.EventTime(events, by_own_alarm=True),
    "before_event": _before_event,
    "eve_of_event": lambda _, events, time: s.EventTime(events, 0, time),
    "event_is_on": s.EventIsOn,
    "comparison": _comparison,
    "in_room": lambda someone, room: s.InRoom(room, someone),
    "season": _season,
    "monthly_nth": s.MonthlyNth,
    "yearly": _yearly,
    "on_date": s.OnDate,
    "clock": s.TimeOfDay,
    "sun": lambda sun: _sun(0, sun),
    "before_sun": lambda seconds, sun: _sun(-seconds, sun),
    "after_sun": _sun,
    "any_of": lambda *states: s.AnyOf(states),
    "all_of": lambda *states: s.All(states),
    "held": s.For,
    "in_total": lambda state, seconds: s.For(state, seconds, in_total=True),
    "not_": s.Not,
    "is_": s.Is,
    "threshold": _threshold,
    "trend": _trend,
    "doing": s.Doing,
    "motion": lambda _, room: s.Motion(room, moving=True),
    "no_motion": lambda _, room: s.Motion(room, moving=False),
    "at_home": s.AtHome,
    "dark": s.Dark,
    "between": _between,
    "on_weekdays": s.OnWeekdays,
    "has_not": lambda subject, verb, span: s.HasNot(s.Change(subject, verb), span),
    "have_not": lambda verb, span: s.HasNot(s.Change(s.ME, verb), span),
    "has_not_happened": s.HasNot,
}


def _as_callback(build: Callable[..., s.Node]) -> Callable[[list[Any]], s.Node]:
    """Adapt a builder to lark, which gives a form's parts as one list of tokens and nodes."""

    def callback(parts: list[Any]) -> s.Node:
        values = [part.value if isinstance(part, Token) else part for part in parts]
        return build(*values)

    return callback


@cache
def grammar() -> Lark:
    """The lark parser of `when` sentences, which builds the nodes of syntax.py as it goes."""
    builder: Transformer[Token, s.Node] = Transformer()
    for name, build in BUILDERS.items():
        setattr(builder, name, _as_callback(build))
    # The tables take longer to build than a command to run. They are kept beside our bytecode,
    # which is trusted as much; lark builds them anew if they are stale or cannot be written.
    tables = f"{cache_from_source(__file__)}.lark"
    return Lark(GRAMMAR, parser="lalr", lexer="basic", transformer=builder, cache=tables)
