"""Answers in words to what the carer's page shows in its tabs, and to questions about the rota."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta

from hub.authoring import outlook, questions
from hub.authoring.away_talk import whether_away
from hub.authoring.current import current_rules, has_ended
from hub.authoring.intent import Ask, Topic
from hub.authoring.medicines.facts import Facts
from hub.authoring.turn import Turn
from hub.core.activities.coverage import caveat_on_sleep, undetectable
from hub.core.nudges.built_in import MESSAGES
from hub.home.times import DAY_S
from hub.language import Wording
from hub.messages.commands import Command
from hub.messages.doses import DoseEntry
from hub.reports import daily, doses
from hub.reports.daily_text import Reporter
from hub.reports.verdict import Verdict
from hub.triggers.book import Rule

WEEK_S = 7 * DAY_S
MOST_DOSES = 20
MOST_MESSAGES = 3


def answer(topic: str, words: str, turn: Turn) -> str:
    """The reply to a question. `topic` is the name of its entry in carer_questions.toml."""
    if topic == "warmth":  # The only one whose words matter: they may name a room.
        return questions.answer_to(Ask(Topic.READING, words), [], turn).reply
    wording = Wording(turn.home, "carer", language=turn.language)
    return "\n".join(_ANSWERS[topic](turn, wording))


def _medicines(turn: Turn, words: Wording) -> list[str]:
    """Each medicine with its doses and what is held back of it, and then those that have ended."""
    facts = Facts(turn)
    medicines = [rule for rule in current_rules(turn) if rule.medicine]
    ended = [rule for rule in medicines if has_ended(rule, turn)]
    record, lines = facts.recent_record(), []
    for rule in medicines:
        if rule not in ended:
            own = [entry for entry in record if entry.rule == rule.name]
            lines += [outlook.listed(turn, [rule]), *_holds(rule, own, facts, words)]
    if ended:
        lines.append(words("from_afar.ended", names=[facts.name(rule.name) for rule in ended]))
    if lines and turn.status.view.away:
        lines.append(whether_away(turn))
    return lines or [words("from_afar.no_medicines")]


def _holds(rule: Rule, record: list[DoseEntry], facts: Facts, words: Wording) -> Iterator[str]:
    """A line for a medicine's pause, and for each dose from today on that is skipped or held."""
    view, zone = facts.view(rule.name), facts.turn.home.timezone
    if view and view.status == "paused":
        until = view.paused_until
        yield words("from_afar.paused_until", at=until) if until else words("from_afar.paused")
    for entry in record:
        due = entry.due_at.astimezone(zone)
        if entry.outcome == "skipped" and due.date() >= facts.turn.local.date():
            yield words("from_afar.skipped_dose", at=due)
        elif entry.held and entry.outcome == "open":
            yield words("from_afar.held_dose", at=due)
    skipped = [entry.due_at for entry in record if entry.outcome == "skipped"]
    for since, until in facts.holds(rule.name):
        if not any(since <= due < until for due in skipped):  # Its days have changed since.
            name, last = facts.name(rule.name), until - timedelta(seconds=1)
            yield words("dose.now_held", medicine=name, first=since, last=last)


def _week(turn: Turn, words: Wording) -> list[str]:
    """How many of each medicine's doses were taken in seven days, and each that was not."""
    sheet = _sheet_of_week(turn, words)
    entries = sheet.record.doses
    totals = [_total(name, counts, words) for name, counts in doses.totals(entries).items()]
    heading = words("from_afar.week" if entries else "from_afar.no_doses")
    amiss = _dose_lines(filter(doses.is_amiss, entries), sheet, words)
    return [heading, *totals, *amiss, *sheet.gap_lines()]


def _missed(turn: Turn, words: Wording) -> list[str]:
    """Each dose of seven days that was missed, is still open, or fell while the hub was off."""
    sheet = _sheet_of_week(turn, words)
    untaken = (x for x in sheet.record.doses if x.outcome in ("missed", "unknown", "open"))
    lines = _dose_lines(untaken, sheet, words)
    heading = words("from_afar.missed" if lines else "from_afar.none_missed")
    return [heading, *lines, *sheet.gap_lines()]


def _sheet_of_week(turn: Turn, words: Wording) -> doses.Sheet:
    turn.command(Command("flush"))
    record = doses.from_history(turn.folder, turn.now - WEEK_S, turn.now)
    return doses.Sheet(record, turn.home, words)


def _dose_lines(entries: Iterable[DoseEntry], sheet: doses.Sheet, words: Wording) -> list[str]:
    return [
        words("from_afar.dose", at=x.due_at, name=x.medicine, outcome=sheet.outcome(x))
        for x in entries
    ][-MOST_DOSES:]


def _total(medicine: str, counts: Counter[str], words: Wording) -> str:
    """For example, "Warfarin: due 7, taken 6, missed 1"."""
    parts = [
        words("from_afar.count", what=words(f"record.total.{name}"), number=counts[name])
        for name in ("due", *doses.COUNTS)
        if counts[name]
    ]
    return words("from_afar.total", name=medicine, parts=parts)


def _days(count: int, turn: Turn) -> list[daily.DayReport]:
    """The last days, of which today is the last."""
    turn.command(Command("flush"))
    today = turn.local.date()
    return daily.recent(turn.folder, turn.book, today - timedelta(count - 1), today, turn.now)[0]


def _sleep(turn: Turn, words: Wording) -> list[str]:
    if "sleeping" in undetectable(turn.home):
        return [turn.words("cannot_know")]
    (today,), reporter = _days(1, turn), Reporter(turn.book, words)
    if not (today.last_bed_at or today.up_at or today.is_still_asleep):
        return [words("from_afar.no_night"), *reporter.unseen(today)]
    caveats = map(words.say, caveat_on_sleep(turn.home))
    return [*reporter.night(today), *reporter.unseen(today), *caveats]


def _meals(turn: Turn, words: Wording) -> list[str]:
    if "eating" in undetectable(turn.home):
        return [turn.words("cannot_know")]
    (today,), reporter = _days(1, turn), Reporter(turn.book, words)
    return [reporter.meals(today), *reporter.unseen(today)]


def _messages(turn: Turn, words: Wording) -> list[str]:
    """The last messages home, from any carer, and what became of each."""
    reporter = Reporter(turn.book, words)
    lines = [
        words("from_afar.message", at=day.day, text=line)
        for day in _days(WEEK_S // DAY_S, turn)
        for story in day.nudges
        if story.rule in MESSAGES
        for line in reporter.nudges([story], day)
    ]
    return lines[-MOST_MESSAGES:] or [words("from_afar.no_message")]


def _wellbeing(turn: Turn, words: Wording) -> list[str]:
    return turn.verdict().lines(words)


def _day(turn: Turn, words: Wording) -> list[str]:
    (today,) = _days(1, turn)
    return Reporter(turn.book, words).day(today)


def _swap(turn: Turn, words: Wording) -> list[str]:
    return [words("from_afar.how_to_swap"), *_duty(turn, words)]


def _new_carer(turn: Turn, words: Wording) -> list[str]:
    return [words("from_afar.how_to_add_carer")]


def _duty(turn: Turn, words: Wording) -> list[str]:
    if not turn.status.running:  # Its last view may be of another week.
        return [words("verdict.stopped")]
    verdict = turn.verdict()
    return _about(("duty",), verdict, words) or [words("from_afar.no_rota", names=turn.home.carers)]


def _equipment(turn: Turn, words: Wording) -> list[str]:
    verdict = turn.verdict()
    troubles = _about(("sensor", "battery", "hub"), verdict, words)
    if turn.status.running and not turn.status.view.faults:
        return [words("from_afar.sensors_work"), *troubles]
    return troubles


def _about(topics: tuple[str, ...], verdict: Verdict, words: Wording) -> list[str]:
    return [reason.line(words) for reason in verdict.reasons if reason.topic in topics]


_ANSWERS: dict[str, Callable[[Turn, Wording], list[str]]] = {
    "medicines": _medicines,
    "week": _week,
    "missed": _missed,
    "sleep": _sleep,
    "meals": _meals,
    "messages": _messages,
    "wellbeing": _wellbeing,
    "day": _day,
    "duty": _duty,
    "swap": _swap,
    "new_carer": _new_carer,
    "equipment": _equipment,
    "mended": _equipment,
}
