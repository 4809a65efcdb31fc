"""Answers to questions about medicines, from the record of doses. Asking records nothing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

from hub.authoring.away_talk import whether_away
from hub.authoring.medicines.facts import LOOK_BACK_S, MOST_COMING, Facts, KnownDose
from hub.authoring.medicines.names import short_name
from hub.authoring.medicines.request import NIGHT_ENDS, When
from hub.authoring.reading.words import tidy
from hub.authoring.reminder_history import ReminderHistory, is_a_dose
from hub.authoring.spans_of_time import Span, when_said
from hub.authoring.turn import Turn
from hub.home.model import HOUR
from hub.home.times import DAY_S, instant, local_time
from hub.messages.doses import DoseEntry
from hub.reports.dose_plan import has_an_end
from hub.store.history import Past
from hub.triggers.book import Rule
from hub.triggers.dose_label import dose_label
from hub.triggers.medicine import SAME_ANSWER_S, drug_in, weight_in_mg
from hub.triggers.syntax import number_text

MOST_SENTENCES = 12
MOST_OPENINGS = 3
LATELY_S = 6 * HOUR  # Just after midnight, "did I take it?" is still about the evening's dose.
NEXT_WITHIN_S = 400 * DAY_S
MOST_COURSE_S = 3660 * DAY_S


def what_was_taken(
    rules: list[Rule], which: When, facts: Facts, of_all: bool = False, may_deny: bool = True
) -> str:
    """Each dose of a day, told apart, and those still to come.

    `of_all` adds the doses of every other rule: removed medicines, and ordinary reminders.
    Without `may_deny` it never says that there is none, since the caller knows of one.
    """
    turn, zone = facts.turn, facts.turn.home.timezone
    day = which.day or turn.local.date()
    since = instant(day, 0, zone)
    until = instant(day + timedelta(which.days), 0, zone) - 1
    if which.day is None:
        since = min(since, turn.now - LATELY_S)
    elif which.part:
        until += NIGHT_ENDS
    entries = [
        entry
        for entry in facts.turn.dose_record(since, until)
        if of_all or any(_is_of(entry, rule, turn) for rule in rules)
        if which.has(entry.due_at.astimezone(zone))
    ]
    coming = [dose for dose in facts.coming(rules, until) if which.has(dose.due)]
    told = _sentences_for(entries, facts)
    if len(told) > MOST_SENTENCES:
        told = [facts.words("only_the_last"), *told[-MOST_SENTENCES:]]
    if of_all:
        told += _unrecorded_doses(Span(since, min(until, turn.now), ""), which, turn)
    no_record = facts.words("no_record", count=len(rules), name=facts.name(rules[0].name))
    if may_deny and not told:
        told.append(no_record)
    elif may_deny and not of_all and len(rules) == 1 and _are_of_another(entries, rules[0]):
        told.insert(0, no_record)
    if _may_have_been_taken_late(which, entries):
        told.append(_stray_openings(rules, since, facts))
    told += _still_to_come(coming, facts)[:MOST_SENTENCES]
    return turn.joined(*told, _caution(since, facts))


def what_is_due(rules: list[Rule], which: When, facts: Facts) -> str:
    """The doses of a day or a part of one: those still to come, and what became of the others."""
    turn = facts.turn
    told = what_was_taken(rules, which, facts, of_all=True, may_deny=False)
    away = whether_away(turn) if turn.status.view.away else ""
    return turn.joined(told or facts.words("none_due"), away)


def _is_of(entry: DoseEntry, rule: Rule, turn: Turn) -> bool:
    """Whether a dose is a medicine's own, or of the same drug in a file that has been removed."""
    if entry.rule in turn.rules or not rule.medicine:
        return entry.rule == rule.name
    return drug_in(entry.medicine) == drug_in(rule.medicine.name)


def _may_have_been_taken_late(which: When, entries: list[DoseEntry]) -> bool:
    """Whether a later opening of the pillbox bears on the question."""
    return not which or any(entry.outcome in ("missed", "unknown") for entry in entries)


def _unrecorded_doses(span: Span, which: When, turn: Turn) -> list[str]:
    """What became of the ordinary reminders that wait for the pillbox, and so have no entries."""
    history = ReminderHistory(span, turn)
    recorded = {entry.rule for entry in history.entries}
    rules = {x.name: x for x in history.rules if is_a_dose(x, turn) and x.name not in recorded}
    return [
        history.how_it_ended(story, rule)
        for rule in rules.values()
        for story in history.stories_of(rule)
        if which.has(local_time(story.at, turn.home.timezone))
    ][-MOST_SENTENCES:]


def _are_of_another(entries: list[DoseEntry], rule: Rule) -> bool:
    """Whether a medicine's file had quite another name in it when these doses were due."""
    first_word = short_name(rule).partition(" ")[0]
    return not any(first_word in tidy(entry.medicine).lower() for entry in entries)


def last_taken(rules: list[Rule], facts: Facts) -> str:
    """When each was last taken, and what became of any dose since."""
    turn = facts.turn
    record = facts.recent_record()
    told, shown = [], []
    for rule in rules:
        own = [entry for entry in record if _is_of(entry, rule, turn)]
        taken = [index for index, entry in enumerate(own) if entry.outcome == "taken"]
        if not taken:
            told.append(facts.words("none_lately", name=facts.name(rule.name)))
        shown += own[taken[-1] :][:3] if taken else own[-1:]
    since = min((entry.due_at.timestamp() for entry in shown), default=turn.now - LOOK_BACK_S)
    told += [*_sentences_for(shown, facts), _stray_openings(rules, since, facts)]
    return turn.joined(*told, _caution(since, facts))


def _stray_openings(rules: list[Rule], since: float, facts: Facts) -> str:
    """A sentence for the last openings of these medicines' pillbox that settled no dose."""
    turn = facts.turn
    boxes = {x.done_by.subject for x in rules if x.done_by and x.done_by.verb == "opens"}
    if not boxes:
        return ""
    record = facts.recent_record()
    accounted = [x.at.timestamp() for x in record if x.at and x.outcome == "taken"]
    stray: list[float] = []
    for wall in sorted(wall for box in boxes for wall in _openings(box, since, turn)):
        if all(abs(wall - other) > SAME_ANSWER_S for other in (*accounted, *stray)):
            stray.append(wall)
    times = [when_said(local_time(x, turn.home.timezone), turn) for x in stray[-MOST_OPENINGS:]]
    return facts.words("stray_opening", times=times) if times else ""


def _openings(box: str, since: float, turn: Turn) -> Iterator[float]:
    """When a box went from shut to open."""
    was_open = False
    for wall, _, value in Past(turn.folder).rows(since, turn.now, name=box):
        is_open = str(value).lower() in ("true", "1", "on", "open")
        if is_open and not was_open:
            yield wall
        was_open = is_open


def next_dose(rules: list[Rule], facts: Facts) -> str:
    """Any dose that is open, and the first to come."""
    turn = facts.turn
    if len(rules) == 1 and rules[0].medicine and not rules[0].medicine.doses:
        return may_be_taken(rules, facts)
    names = {rule.name for rule in rules}
    record = facts.turn.dose_record(turn.now - DAY_S, turn.now)
    told = _sentences_for([x for x in record if x.outcome == "open" and x.rule in names], facts)
    rules = [rule for rule in rules if facts.is_in_use(rule)] or rules
    coming = facts.scheduled(rules, turn.now + NEXT_WITHIN_S, most=len(rules))
    if not coming:
        return turn.joined(*told, facts.words("none_to_come"))
    first = [dose for dose in coming if dose.due == coming[0].due]
    when = when_said(first[0].due, turn)
    told.append(facts.words("next", doses=_labels(first, facts), when=when))
    if first[0] not in facts.coming(rules, first[0].due.timestamp() + 1):
        is_paused = not facts.is_in_use(turn.rules[first[0].rule])
        told.append(facts.words("next_is_paused" if is_paused else "next_is_away"))
    return turn.joined(*told)


def when_it_ends(rules: list[Rule], facts: Facts) -> str:
    """The last dose of each medicine that has an end."""
    told = []
    for rule in rules[:MOST_SENTENCES]:
        assert rule.medicine
        name, doses = facts.name(rule.name), rule.medicine.doses
        if not has_an_end(rule):
            told.append(facts.words("no_end", name=name))
        elif not facts.is_in_use(rule):
            told.append(facts.words("not_in_use", name=name))
        elif not doses and (rule.end_date or rule.date):
            told.append(facts.words("last_day", name=name, day=rule.end_date or rule.date))
        else:
            told.append(_last_dose(rule, facts))
    return facts.turn.joined(*told)


def _last_dose(rule: Rule, facts: Facts) -> str:
    name = facts.name(rule.name)
    coming = facts.coming([rule], facts.turn.now + MOST_COURSE_S)
    if not coming:
        return facts.words("all_over", name=name)
    key = "last_dose" if len(coming) < MOST_COMING else "not_before"
    return facts.words(key, name=name, at=coming[-1].due)


def what_is_left(rules: list[Rule], facts: Facts) -> str:
    """The stock of each medicine that has one, and the doses left in a counted course."""
    told = []
    for rule in rules:
        view, name = facts.view(rule.name), facts.name(rule.name)
        if view and view.medicine and view.medicine.stock is not None:
            key = "stock_low" if view.medicine.is_stock_low else "stock"
            told.append(
                facts.words(key, name=name, left=number_text(round(view.medicine.stock, 2)))
            )
        if view and view.left is not None:
            told.append(facts.words("doses_left", name=name, count=view.left))
    return facts.turn.joined(*told[:MOST_SENTENCES]) or facts.words("no_stock")


def may_be_taken(rules: list[Rule], facts: Facts) -> str:
    """What each label allows now, given the record. It is never advice to take anything."""
    if not facts.turn.status.running:
        return facts.words("cannot_check")
    as_needed = [rule for rule in rules if rule.medicine and rule.medicine.as_needed]
    told = [_what_the_label_allows(rule, facts) for rule in as_needed]
    if as_needed:
        told.append(_caution(facts.turn.now - DAY_S, facts))
    if timed := [rule for rule in rules if rule not in as_needed]:
        told += [what_was_taken(timed, When(), facts), facts.words("ask_pharmacist")]
    return facts.turn.joined(*told)


def _what_the_label_allows(rule: Rule, facts: Facts) -> str:
    assert rule.medicine and rule.medicine.as_needed
    turn, name, limits = facts.turn, rule.medicine.name, rule.medicine.as_needed
    view = facts.view(rule.name)
    if not (view and view.medicine):
        return facts.words("cannot_check")
    if not facts.is_in_use(rule):
        return facts.words("not_in_use", name=name)
    last, allowed_from = view.medicine.last_taken, view.medicine.allowed_from
    told = [facts.words("none_lately", name=name)]
    if last:
        told = [facts.words("last_was", name=name, when=when_said(last, turn))]
    if limits.most_a_day and view.medicine.taken_in_24_h >= limits.most_a_day:
        told.append(facts.words("at_the_limit", count=view.medicine.taken_in_24_h))
    if allowed_from:
        told.append(facts.words("allowed_from", when=when_said(allowed_from, turn)))
    elif limits.most_a_day and not limits.gap and (last or rule.medicine.note):
        told.append(facts.words("no_gap_known"))
    elif limits.gap and rule.medicine.note:
        # It may hold a limit that we do not count, such as "No more than 3 nights a week."
        told.append(facts.words("allowed_but_for_note", note=rule.medicine.note))
    elif limits.gap or limits.most_a_day:
        told.append(facts.words("allowed_now"))
    else:
        told.append(facts.words("no_limits"))
    return turn.joined(*told)


def _sentences_for(entries: Iterable[DoseEntry], facts: Facts) -> list[str]:
    """A sentence for each dose. Doses of which all the same is to be said share one."""
    alike: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    parts = []
    for entry in entries:
        due = when_said(entry.due_at, facts.turn)
        at = when_said(entry.at or entry.due_at, facts.turn)
        if entry.part:
            parts.append(facts.words("part_only", name=entry.medicine, due=due, part=entry.part))
        alike[_key_for(entry), due, at].append(_label(entry.medicine, entry.amount, facts))
    told = [
        facts.words(f"entry.{key}", doses=labels, due=due, at=at)
        for (key, due, at), labels in alike.items()
    ]
    return told + parts


def _key_for(entry: DoseEntry) -> str:
    if entry.held and entry.outcome in ("open", "missed"):
        return "held"
    if entry.outcome != "taken":
        return entry.outcome
    if entry.is_extra:
        return "extra"
    if entry.doubt:
        return entry.doubt.replace(" ", "_")
    if entry.as_needed:
        return "as_needed"
    return "pillbox" if entry.how == "pillbox" else "taken"


def _still_to_come(coming: list[KnownDose], facts: Facts) -> list[str]:
    by_time: dict[datetime, list[KnownDose]] = defaultdict(list)
    for dose in coming:
        by_time[dose.due].append(dose)
    return [
        facts.words("to_come", doses=_labels(doses, facts), when=when_said(due, facts.turn))
        for due, doses in by_time.items()
    ]


def _labels(doses: list[KnownDose], facts: Facts) -> list[str]:
    return [_label(x.medicine or facts.name(x.rule), x.amount, facts) for x in doses]


def _label(name: str, amount: str, facts: Facts) -> str:
    if weight_in_mg(amount) and weight_in_mg(name):  # Two weights side by side would mislead.
        return facts.turn.wording.say(dose_label(amount, name))
    return facts.words("with_amount", name=name, amount=amount) if amount else name


def _caution(since: float, facts: Facts) -> str:
    """ "Please check first", if the record may lack something from `since` on."""
    turn = facts.turn
    if turn.status.running and not Past(turn.folder).gaps(since, turn.now):
        return ""
    return facts.words("incomplete")
