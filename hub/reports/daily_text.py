"""A day or a week in words for the carer."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from math import inf
from typing import NamedTuple

from hub.core.activities.coverage import caveat_on_sleep, undetectable
from hub.core.nudges.built_in import HELP, MESSAGES
from hub.core.nudges.carer import how_answered
from hub.home.folder import Folder
from hub.home.times import instant, local_time
from hub.language import Wording
from hub.messages.doses import DoseEntry
from hub.messages.view import View
from hub.reports.daily import DayReport, Outing, counted, doses, recent
from hub.reports.lived import Unseen, length, within
from hub.reports.outcomes import Story
from hub.reports.pattern import changes
from hub.reports.verdict import Verdict, judge, name_of_taker, past_alarms
from hub.store.proof import doubts_about, proved_since_the_sheet
from hub.store.recall import saved_view
from hub.store.rulebook import open_book
from hub.triggers.book import Book
from hub.triggers.empty_house import EMPTY_HOUSE

MOST_FIRINGS = 6  # Of one rule in a day. More are counted.
MOST_GAPS = 6
# The results that are untrue of an alarm that a carer has taken on.
NO_ANSWER = ("unanswered", "unanswered_out", "unanswered_alarm", "open", "open_out")
MAX_QUOTE = 80
MAX_ROW_LABEL = 60  # Long enough that two wordings of a dose can be told apart by their amounts.
MAX_LETTERS, MAX_BYTES = 2000, 4000  # What an output takes, and what ntfy does.
MARKS = {"done": "✓", "over": "✓", "sent": "·", "open": "…", "skipped": "s", "snoozed": "z"}
MARKS |= {"unanswered": "✗", "unsaid": "!", "missed": "!", "off": "-"}
MAX_MARKS = 8  # In one cell of the grid.


@dataclass(frozen=True)
class Reporter:
    book: Book
    wording: Wording

    def verdict(self, verdict: Verdict) -> list[str]:
        """How things stand now. The first line is all that a phone may show of the report."""
        headline, *rest = verdict.lines(self.wording)
        if who := self.book.home.resident:
            headline = self.wording("verdict.named", who=who, headline=headline)
        return [headline, *rest, ""]

    def day(
        self, day: DayReport, before: Sequence[DayReport] = (), last_report: float = inf
    ) -> list[str]:
        """First what was not seen, and last what followed the day before's `last_report`."""
        home = self.book.home
        over = day.until - day.since > 22 * 3600 and self._date(day.until) != day.day
        title = self._("day" if over else "day_until", day=day.day, until=self._at(day.until))
        lines = [self._("titled", who=home.resident, title=title) if home.resident else title]
        if day.seen_s < 1:
            lines += [self._("nothing_seen"), *self._unrecorded(day), *self._away(day)]
            lines += self.nudges(day.nudges, day)
        else:
            lines += self.unseen(day)
            if not (day.blind or day.unread or day.unrecorded or day.still or day.unheard):
                lines.append(self._("all_seen"))
            for gap in day.still:
                since, until = self._when(gap.since, day), self._when(gap.until, day)
                lines.append(self._("still", since=since, until=until))
            lines += [*self.routine(day), *map(self.wording.say, changes([day], before, home))]
            lines += [*self.nudges(day.nudges, day), *self._openings(day)]
        if before and (rest := self._rest_of(before[-1], last_report)):
            lines += ["", self._("yesterday", since=self._at(last_report)), *rest]
        return lines

    def brief(self, day: DayReport, before: Sequence[DayReport], last_report: float) -> list[str]:
        """The day, without the reminders that went well."""
        day, eve = (replace(d, nudges=tuple(filter(_amiss, d.nudges))) for d in (day, before[-1]))
        return self.day(day, [*before[:-1], eve], last_report)

    def routine(self, day: DayReport) -> Iterator[str]:
        """The time away, the daily round and the visits."""
        yield from self._away(day)
        yield from self._daily_round(day)
        yield from (self.wording.say(visit.text) for visit in day.visits)

    def _away(self, day: DayReport) -> list[str]:
        if day.away and length(day.away) >= day.until - day.since:
            return [self.wording("away.all_day")]
        spans = [self._span(time, day) for time in day.away]
        return [self.wording("away.during", spans=spans)] if spans else []

    def _daily_round(self, day: DayReport) -> Iterator[str]:
        """Nothing is said of what the sensors cannot tell, or of what is missing on a day away."""
        cannot = set(undetectable(self.book.home))
        if day.away:
            seen = {"sleeping": day.up_at, "eating": day.meals, "leaving_home": day.outings}
            cannot |= {activity for activity, found in seen.items() if not found}
        if "sleeping" not in cannot:
            yield from self.night(day)
        if "eating" not in cannot:
            yield self.meals(day)
        counts = counted(day, self.book.home)
        if "leaving_home" not in cannot:
            outings = [self._outing(outing, day) for outing in day.outings]
            none = "outings_unknown" if counts.outings is None else "no_outings"
            yield self._("outings", outings=outings) if outings else self._(none)
        if day.bed_at:
            yield self._("bed", at=self._at(day.bed_at))
        if not day.away:
            yield from map(self.wording.say, caveat_on_sleep(self.book.home))

    def night(self, day: DayReport) -> Iterator[str]:
        """The night before a day: going to bed, getting up in it, and getting up."""
        if day.last_bed_at:
            yield self._("last_bed", at=self._at(day.last_bed_at))
        if day.night_ups:
            yield self._("night_ups", times=[self._at(at) for at in day.night_ups])
        no_up = "not_up_yet" if day.is_still_asleep else "no_up"
        yield self._("up", at=self._at(day.up_at)) if day.up_at else self._(no_up)

    def meals(self, day: DayReport) -> str:
        meals = [self._(f"meal.{meal.meal}", at=self._at(meal.at)) for meal in day.meals]
        none = "meals_unknown" if counted(day, self.book.home).meals is None else "no_meals"
        return self._("meals", meals=meals) if meals else self._(none)

    def unseen(self, day: DayReport) -> list[str]:
        """Lines on what is missing from a day: gaps in the record, downtime and dead sensors."""
        lines = self._unrecorded(day)
        if blind := [gap for gap in day.blind if gap not in day.unrecorded]:
            lines.append(self._("blind", spans=[self._span(gap, day) for gap in blind]))
        spans: dict[tuple[str, ...], list[str]] = {}
        for gap in day.unread:
            spans.setdefault(gap.sensors, []).append(self._span(gap, day))
        for sensors in list(spans)[:MOST_GAPS]:
            lines.append(self._("unread", names=sensors, spans=spans[sensors]))
        more = [name for names in list(spans)[MOST_GAPS:] for name in names]
        return lines + ([self._("unread_too", names=more)] if more else [])

    def nudges(self, told: Iterable[Story], day: DayReport) -> list[str]:
        """A line for each rule, with those first that went wrong. Low ones are only counted."""
        by_rule: dict[tuple[str, object], list[Story]] = {}
        lines = []
        for story in told:
            if story.homecoming:
                lines.append(self._("homecoming", at=self._at(story.at)))
                continue
            # Each message has its own words, and so has a rule before and after it was reworded.
            wording = story.at if story.rule in (HELP, *MESSAGES) else story.label
            by_rule.setdefault((story.rule, wording), []).append(story)
        low = 0
        for firings in sorted(by_rule.values(), key=lambda each: not any(map(_amiss, each))):
            if all(story.priority == "low" and not story.told for story in firings):
                low += len(firings)
                continue
            shown = sorted(firings, key=lambda story: not _amiss(story))[:MOST_FIRINGS]
            ends = [self.story(story, day) for story in sorted(shown, key=lambda s: s.at)]
            if len(firings) > len(shown):
                ends.append(self._("more", count=len(firings) - len(shown)))
            rule, text = firings[0].rule, self.wording.say(firings[-1].text)
            key = "help" if rule == HELP else "message" if rule in MESSAGES else "reminder"
            caller, endings = firings[0].caller, self._("semicolon").join(ends)
            key = "help_by_carer" if caller else key
            lines.append(self._(key, text=_quote(text), ends=endings, name=caller))
        return lines + ([self._("low", count=low)] if low else [])

    def story(self, story: Story, day: DayReport) -> str:
        """ "08:00 done at 08:05, with the button"."""
        key = _result_key(story, day)
        is_left_to_carer = bool(story.taken_on_by) and key in NO_ANSWER and not story.dose
        said = self._(
            "result.raised" if is_left_to_carer else f"result.{key}",
            at=self._at(story.at),
            ended=self._when(story.ended or story.at, day),
            how=how_answered(story.by),
            count=story.count,
        )
        for note in self._dose_notes(story.dose, day) if story.dose else ():
            said = self._("dose.noted", said=said, note=note)
        if story.claimed and story.result != "done":
            said = self._("claimed", said=said, at=self._when(story.claimed, day))
        if story.told:
            said = self._("told", said=said, names=story.told)
        if story.taken_on_by:
            said = self._("taken_on", said=said, name=name_of_taker(story.taken_on_by))
        return said

    def week(self, week: Sequence[DayReport]) -> list[list[str]]:
        """A table with a column for each day. The first row is its heading."""
        names, cannot = self.wording.entry("report.weekdays"), undetectable(self.book.home)
        counts = [counted(day, self.book.home) for day in week]
        rows = {
            "up": [self._at(day.up_at) if day.up_at else "?" for day in week],
            "meals": ["?" if each.meals is None else str(each.meals) for each in counts],
            "outings": ["?" if each.outings is None else str(each.outings) for each in counts],
            "bed": [self._at(day.bed_at) if day.bed_at else "?" for day in week],
            "blind": [self._hours(day.until - day.since - day.seen_s) for day in week],
        }
        for name in ("up", "meals", "outings", "bed"):
            rows[name] = [
                self.wording("page.away.cell") if day.away and cell in ("?", "0") else cell
                for day, cell in zip(week, rows[name], strict=True)
            ]
        needs = {"up": "sleeping", "bed": "sleeping", "meals": "eating", "outings": "leaving_home"}
        table = [["", *(f"{names[day.day.weekday()]} {day.day.day}" for day in week)]]
        table += [
            [self._(f"row.{row}"), *rows[row]] for row in rows if needs.get(row) not in cannot
        ]
        for row in doses(list(week)):
            cells = [_marks(each, day) for each, day in zip(row.days, week, strict=True)]
            table.append([_quote(row.text, MAX_ROW_LABEL), *cells])
        return table

    def key(self, days: Sequence[DayReport]) -> list[str]:
        """What the marks in the grids of these days mean."""
        has_doses = any(story.dose for day in days for story in day.nudges)
        return [self._("key"), self._("dose.key")] if has_doses else [self._("key")]

    def _dose_notes(self, dose: DoseEntry, day: DayReport) -> Iterator[str]:
        if dose.outcome == "taken" and dose.doubt:
            yield self.wording(f"record.note.{dose.doubt.replace(' ', '_')}")
        if dose.outcome == "taken" and dose.too_soon:
            yield self.wording("record.note.too_soon")
        if dose.part:
            yield self.wording("record.note.part", part=dose.part)
        if dose.moved_from and dose.moved_from != dose.due_at:
            yield self._("dose.moved", at=self._when(dose.moved_from.timestamp(), day))
        if dose.corrected:
            yield self._("dose.corrected")

    def _unrecorded(self, day: DayReport) -> list[str]:
        spans = [self._span(gap, day) for gap in day.unrecorded]
        return [self._("unrecorded", spans=spans)] if spans else []

    def _openings(self, day: DayReport) -> Iterator[str]:
        """A dose that went unanswered may have been taken too early or too late to count."""
        for name in sorted({story.box for story in day.nudges if story.box and _amiss(story)}):
            if times := dict.fromkeys(self._at(at) for box, at in day.openings if box == name):
                yield self._("opened", name=name, times=list(times)[:MOST_GAPS])

    def _rest_of(self, day: DayReport, since: float) -> list[str]:
        """Also what was still open then, so that no ending goes untold."""
        if since >= day.until or day.seen_s < 1:
            return []
        rest = replace(
            day,
            blind=tuple(within(day.blind, since, day.until)),
            unread=tuple(within(day.unread, since, day.until)),
            unrecorded=tuple(within(day.unrecorded, since, day.until, shortest_s=0.001)),
        )
        lines = self.unseen(rest)
        lines += [self.wording.say(x.text) for x in day.visits if x.at.timestamp() >= since]
        if meals := [meal for meal in day.meals if meal.at >= since]:
            said = [self._(f"meal.{meal.meal}", at=self._at(meal.at)) for meal in meals]
            lines.append(self._("meals", meals=said))
        if outings := [outing for outing in day.outings if (outing.back_at or inf) >= since]:
            lines.append(self._("outings", outings=[self._outing(each, day) for each in outings]))
        return lines + self.nudges(
            (s for s in day.nudges if max(s.at, s.ended or inf) >= since), day
        )

    def _outing(self, outing: Outing, day: DayReport) -> str:
        back_at = outing.back_at or outing.home_by
        key = "span" if outing.back_at else "home_by" if back_at else "not_back"
        back = self._when(back_at or outing.left_at, day)
        return self._(key, since=self._when(outing.left_at, day), until=back)

    def _span(self, gap: Unseen, day: DayReport) -> str:
        until = self._at(gap.until) if self._date(gap.until) == day.day else "24:00"
        return self._("span", since=self._at(gap.since), until=until)

    def _when(self, at: float, day: DayReport) -> str:
        if self._date(at) == day.day:
            return self._at(at)
        return self._("other_day", day=self._date(at), at=self._at(at))

    def _hours(self, seconds: float) -> str:
        rounded = round(seconds / 3600) * 3600 if seconds > 5400 else round(seconds / 60) * 60
        return self.wording.duration(rounded) if rounded else ""

    def _at(self, at: float) -> str:
        return self.wording.clock(local_time(at, self.book.home.timezone))

    def _date(self, at: float) -> date:
        return local_time(at, self.book.home.timezone).date()

    def _(self, key: str, /, **values: object) -> str:
        return self.wording(f"report.{key}", **values)


class DailyReport(NamedTuple):
    text: str
    is_heard: bool  # A phone announces it with a sound: not all is well, and it is not night.


def report_text(folder: Folder, day: date, due_second: int, now: float, view: View | None) -> str:
    return daily_report(folder, day, due_second, now, view).text


def daily_report(
    folder: Folder, day: date, due_second: int, now: float, view: View | None
) -> DailyReport:
    """What `daily_report` sends: the verdict, and the day from where the last report left off.

    `view` is the hub's present one, or None if the hub does not answer.
    One that is due before anyone is up tells of the day that has ended.
    """
    book = open_book(folder)
    home, words = book.home, Wording(book.home, "carer")
    at_night = due_second < home.times.wake_up.start
    if at_night:
        day -= timedelta(1)
    (told,), before = recent(folder, book, day, day, now)
    last_report = inf if at_night else instant(before[-1].day, due_second, home.timezone)
    reporter = Reporter(book, words)
    latest = view or saved_view(folder)
    late = [s for s in before[-1].nudges if max(s.at, s.ended or 0) >= last_report]
    alarms = past_alarms([*late, *told.nudges], home, latest)
    doubts = doubts_about(folder, home)
    verdict = judge(home, latest, is_running=view is not None, earlier=alarms, doubts=doubts)
    title, *reasons = reporter.verdict(verdict)
    # A phone that was out of reach may get it hours later, when "All well" is no longer known.
    head = [title, words("report.written", at=local_time(now, home.timezone)), *reasons]
    if proved := proved_since_the_sheet(folder, home):
        head.append(words("untested.sheet_is_stale", names=proved))
    lines = [*head, *reporter.day(told, before, last_report)]
    if not _fits(lines):
        lines = [*head, *reporter.brief(told, before, last_report), words("report.cut_short")]
    while not _fits(lines):
        del lines[-2]
    return DailyReport("\n".join(lines), verdict.level != "well" and not at_night)


def _fits(lines: list[str]) -> bool:
    text = "\n".join(lines)
    return len(text) <= MAX_LETTERS and len(text.encode()) <= MAX_BYTES


def _result_key(story: Story, day: DayReport) -> str:
    """The key under [report.result] of the words for how a firing went."""
    result = story.result
    if own_key := story.dose and _key_of_dose(story.dose):
        return own_key
    if own_key := _key_of_built_in(story):
        return own_key
    if story.early:
        return "early"
    if story.count > 1:
        return "missed_several"
    return _key_for_want_of_answer(story, day) or result


def _key_for_want_of_answer(story: Story, day: DayReport) -> str | None:
    """The key that tells more exactly why a firing has no answer, if there is one."""
    result = story.result
    if result == "open" and not story.said and story.answerable and not story.told:
        return "waiting"
    if result in ("unanswered", "open") and any(o.covers(story.at) for o in day.outings):
        return f"{result}_out"
    if result == "unsaid" and not story.to and story.told:
        return "unanswered_alarm"
    return None


def _key_of_built_in(story: Story) -> str | None:
    """The key under [report.result] for an ending that only one of the hub's own rules has."""
    result = story.result
    if story.rule in MESSAGES and result == "skipped" and story.way in ("carer", "command"):
        return "message_taken_back"
    if story.caller and result == "skipped":
        return "call_taken_back"
    if story.rule == EMPTY_HOUSE and result == "over":
        return "reported"  # That the signs have stopped does not show that anybody left.
    return None


def _key_of_dose(dose: DoseEntry) -> str | None:
    """The key under [report.result] for a dose whose ending no other reminder has. Else None."""
    if dose.as_needed or dose.was_taken_back:
        return "as_needed" if dose.outcome == "taken" else "taken_back"
    if dose.outcome in ("away", "paused", "unknown"):
        return dose.outcome
    if dose.was_left_on_hold:
        return "held"
    return "not_taken" if dose.outcome == "missed" and dose.corrected else None


def _amiss(story: Story) -> bool:
    if story.dose and (story.dose.doubt or story.dose.too_soon or story.dose.part):
        return True
    return bool(story.told) or story.result not in ("done", "over", "sent")


def _marks(firings: Sequence[Story], day: DayReport) -> str:
    """An empty cell means that it was not due, which is only known of a day seen whole."""
    marks = "".join(map(_mark, firings))
    if not marks:
        return "?" if day.blind or day.unrecorded else ""
    return marks if len(marks) <= MAX_MARKS else f"{marks[:MAX_MARKS]}+"


def _mark(story: Story) -> str:
    dose = story.dose
    if dose is None:
        return MARKS[story.result]
    if dose.outcome == "taken" and dose.too_soon:
        return "*"
    if dose.outcome == "taken" and dose.doubt:
        return "~"
    if dose.outcome == "missed" and dose.corrected:
        return MARKS["unanswered"]
    return {"away": "a", "unknown": "?"}.get(dose.outcome) or MARKS[story.result]


def _quote(text: str, most: int = MAX_QUOTE) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[: most - 1]}…"
