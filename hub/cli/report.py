"""`nudgehub report`."""

import time
from argparse import ArgumentParser, Namespace
from datetime import date, timedelta
from math import ceil
from pathlib import Path

from hub.cli.playing import book_to_play, calendars_for
from hub.cli.printing import plain, print_json, print_table
from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.problems import Mistake
from hub.home.timeline import Timeline, read_file, read_timeline
from hub.home.times import DAY_S, instant, iso, read_date, read_duration
from hub.language import Wording
from hub.messages.codec import Json
from hub.reports import daily
from hub.reports.daily import DayReport
from hub.reports.daily_text import Reporter
from hub.reports.doses import dose_json
from hub.reports.lived import Unseen, from_timeline
from hub.reports.outcomes import Story
from hub.reports.pattern import changes
from hub.reports.verdict import Verdict, judge_status, past_alarms
from hub.store.proof import doubts_about
from hub.store.recall import covered_from
from hub.triggers.book import Book
from hub.triggers.calendar import day_of

MAX_DAYS = 3660
WEEK = 7


def report_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", metavar="FILE", help="a timeline; else the history")
    parser.add_argument("--day", metavar="DATE", help="default: today, or all of a timeline")
    parser.add_argument("--last", metavar="DURATION", help="so many days, such as 7d, up to --day")


def report_command(args: Namespace, folder: Folder) -> int:
    book, now = book_to_play(folder), time.time()
    home, wording = book.home, Wording(book.home, "carer")
    asked, before = (_of_timeline if args.file else _of_history)(args, folder, book, now)
    reporter, known = Reporter(book, wording), [*before, *asked]
    if not (args.file or args.day or args.last or args.json):
        print("\n".join(map(plain, reporter.verdict(_verdict(folder, home, known, now)))))
    for number, day in enumerate(asked):
        usual = known[number : number + daily.USUAL_DAYS]
        if args.json:
            said = [wording.say(change) for change in changes([day], usual, home)]
            print_json(_day_json(day, home, wording) | {"changes": said})
        else:
            print(
                "\n".join(map(plain, reporter.day(day, usual))), end="\n\n" if asked[1:] else "\n"
            )
    if asked[1:] and not args.json:
        _print_grids(asked, reporter)
        week = asked[-WEEK:]
        for change in changes(week, known[: -len(week)][-daily.USUAL_DAYS :], home):
            print(wording.say(change))
    return 0


def _verdict(folder: Folder, home: Home, days: list[DayReport], now: float) -> Verdict:
    """As in the report on the phone, an alarm that has ended counts too. Here it does for a day."""
    from hub.services.link import HubLink

    status = HubLink(folder).status()
    stories = (s for day in days for s in day.nudges if max(s.at, s.ended or 0) > now - DAY_S)
    alarms = past_alarms(stories, home, status.view)
    return judge_status(home, status, doubts_about(folder, home), alarms)


def _print_grids(days: list[DayReport], reporter: Reporter) -> None:
    """Draw all the days, a week to a grid so that each fits the terminal. The last is whole."""
    for end in reversed(range(len(days), 0, -WEEK)):
        heading, *rows = reporter.week(days[max(0, end - WEEK) : end])
        print_table(heading, rows)
        if end < len(days):
            print()
    print("\n".join(reporter.key(days)))


def _of_history(
    args: Namespace, folder: Folder, book: Book, now: float
) -> tuple[list[DayReport], list[DayReport]]:
    from hub.services.link import HubLink

    HubLink(folder).flush()
    covered_from(folder, now)  # Says so if there is no history.
    today = day_of(now, book.home)
    first, last = _asked(args, today, today, today)
    if last > today:
        raise Mistake(f"{last} is still to come. `nudgehub agenda` shows what is planned.")
    return daily.recent(folder, book, first, last, now)


def _of_timeline(
    args: Namespace, folder: Folder, book: Book, now: float
) -> tuple[list[DayReport], list[DayReport]]:
    home = book.home
    rows, since, until = whole_days_of(args.file, home, now)
    begins, ends = day_of(rows[0].at, home), day_of(rows[-1].at, home)
    first, last = _asked(args, begins, ends, day_of(now, home))
    if last < begins or first > ends:
        raise Mistake(f"{args.file} runs from {begins} to {ends}. Ask about one of those days.")
    lived = from_timeline(book, rows, since, until, calendars_for(folder, home, since, until))
    found = daily.days(lived, book, first - timedelta(daily.USUAL_DAYS), min(last, ends))
    return found[daily.USUAL_DAYS :], found[: daily.USUAL_DAYS]


def whole_days_of(file: str, home: Home, now: float) -> tuple[Timeline, float, float]:
    """A timeline's rows, and the wall times between which it is played.

    It stands for whole days, from that of its first row to that of its last, or until `now`.
    """
    rows = read_timeline(read_file(Path(file), home.language), file, home)
    if not rows:
        raise Mistake(f"{file}: it has no rows. Add some.")
    begins, ends = day_of(rows[0].at, home), day_of(rows[-1].at, home)
    if (ends - begins).days > MAX_DAYS:
        raise Mistake(f"{file}: it spans over 10 years. Look for a mistyped year.")
    since, until = (instant(day, 0, home.timezone) for day in (begins, ends + timedelta(1)))
    return rows, since, now if rows[-1].at <= now < until else until


def _asked(args: Namespace, first: date, last: date, today: date) -> tuple[date, date]:
    if args.day:
        back = {"today": 0, "yesterday": 1}.get(args.day.strip().lower())
        first = last = read_date(args.day) if back is None else today - timedelta(back)
    if args.last:
        first = last - timedelta(ceil(read_duration(args.last) / DAY_S) - 1)
    return first, last


def _day_json(day: DayReport, home: Home, wording: Wording) -> Json:
    def at(instant: float | None) -> str | None:
        return None if instant is None else iso(instant, home.timezone)

    def gap(gap: Unseen) -> Json:
        return {"from": at(gap.since), "until": at(gap.until)}

    def nudge(story: Story) -> Json:
        return {
            "rule": story.rule,
            "at": at(story.at),
            "outcome": story.result,
            "text": wording.say(story.text),
            "ended_at": at(story.ended),
            "answered": story.way,
            "early": story.early,
            "snoozes": story.snoozes,
            "escalated_to": story.told,
            "claimed_at": at(story.claimed),
            "count": story.count,
            "dose": story.dose and dose_json(story.dose, home),
        }

    return {
        "day": day.day.isoformat(),
        "up_at": at(day.up_at),
        "bed_at": at(day.bed_at),
        "night_ups": [at(up) for up in day.night_ups],
        "meals": [{"meal": meal.meal, "at": at(meal.at)} for meal in day.meals],
        "outings": [{"left_at": at(o.left_at), "back_at": at(o.back_at)} for o in day.outings],
        "nudges": [nudge(story) for story in day.nudges],
        "away": [gap(each) for each in day.away],
        "visits": [{"rule": visit.rule, "text": wording.say(visit.text)} for visit in day.visits],
        "blind": [gap(each) for each in day.blind],
        "unrecorded": [gap(each) for each in day.unrecorded],
        "still": [gap(each) for each in day.still],
        "unread": [gap(each) | {"sensors": each.sensors} for each in day.unread],
    }
