"""Today, the week and sent messages, for the carer. Imported when first wanted."""

from datetime import timedelta

from hub.core.activities.coverage import undetectable
from hub.core.nudges.built_in import MESSAGES
from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.times import DAY_S, local_time
from hub.language import Wording
from hub.messages.codec import Json, to_json
from hub.reports import daily, pattern
from hub.reports.daily_text import Reporter
from hub.reports.outcomes import stories_from_history
from hub.store.rulebook import open_book

MAX_NUDGES = 40
MAX_MESSAGES = 5
MAX_DOSE_ROWS = 30
MAX_IN_CELL = 12
SEEN_S = 60  # Of a day, below which nothing is known of it.


def today(folder: Folder, words: Wording, now: float) -> Json:
    book = open_book(folder)
    date = local_time(now, book.home.timezone).date()
    reporter = Reporter(book, words)
    (day,), before = daily.recent(folder, book, date, date, now)
    told = [s for s in day.nudges if s.rule not in MESSAGES and (s.priority != "low" or s.told)]
    return {
        "unseen": reporter.unseen(day),
        "routine": list(reporter.routine(day)) if day.seen_s >= SEEN_S else [],
        "changes": [words.say(change) for change in pattern.changes([day], before, book.home)],
        "nudges": [to_json(story, words.say) for story in told[-MAX_NUDGES:]],
        "earlier": max(0, len(told) - MAX_NUDGES),
    }


def week(folder: Folder, words: Wording, now: float, back: int) -> Json:
    """The seven days that end `back` days ago."""
    book = open_book(folder)
    last = local_time(now, book.home.timezone).date() - timedelta(back)
    days, before = daily.recent(folder, book, last - timedelta(6), last, now)
    reporter = Reporter(book, words)

    def column(day: daily.DayReport) -> Json:
        seen, counts = day.seen_s >= SEEN_S, daily.counted(day, book.home)
        return {
            "since": day.since,
            "away": bool(day.away),
            "up_at": day.up_at,
            "is_still_asleep": day.is_still_asleep,
            "bed_at": day.bed_at if seen else None,
            "meals": counts.meals,
            "outings": counts.outings,
            "blind_s": day.until - day.since - day.seen_s,
            "lines": reporter.day(day)[1:],
        }

    def row(doses: daily.Doses) -> Json:
        cells = [[to_json(story, words.say) for story in cell[:MAX_IN_CELL]] for cell in doses.days]
        return {"text": doses.text, "days": cells, "counts": list(map(len, doses.days))}

    return {
        "days": list(map(column, days)),
        "doses": list(map(row, daily.doses(days)[:MAX_DOSE_ROWS])),
        "changes": [words.say(change) for change in pattern.changes(days, before, book.home)],
        "undetectable": sorted(undetectable(book.home)),
    }


def messages(folder: Folder, home: Home, words: Wording, now: float) -> Json:
    """The latest that were sent with `tell`, newest first."""
    told = stories_from_history(folder, home, now - 2 * DAY_S, now)
    sent = [story for story in reversed(told) if story.rule in MESSAGES]
    return {"messages": [to_json(story, words.say) for story in sent[:MAX_MESSAGES]]}
