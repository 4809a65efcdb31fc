"""Skips, withholds, puts off or moves single doses. The prescription stays as it is."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import date, datetime, timedelta

from hub.authoring.away_talk import resident
from hub.authoring.medicines.core_commands import give, refused
from hub.authoring.medicines.facts import LOOK_AHEAD_S, Facts, KnownDose
from hub.authoring.medicines.memory import Choose, Memory, Option, Outcome
from hub.authoring.medicines.request import NIGHT_ENDS, PARTS, Request, When
from hub.authoring.spans_of_time import when_said
from hub.authoring.switches import snoozed
from hub.home.times import DAY_S, instant, local_time, second_of_day
from hub.messages.commands import Answer, Command
from hub.messages.phrase import Phrase
from hub.triggers.book import Rule
from hub.triggers.medicine import (
    OPEN_S,
)

MOST_DAYS = 31  # Of a hold on one part of each day.


def skip(request: Request, rules: list[Rule], chosen: list[Option], facts: Facts) -> Outcome:
    doses = chosen if chosen and chosen[0].due else _doses_ahead(request.which, rules, facts)
    if not doses:
        return refused(facts, "no_such_dose")
    if len(doses) > 1 and doses is not chosen:
        raise Choose(doses, may_be_all=True)
    commands = [Command("correct", rule=x.rule, outcome="skipped", due=x.due) for x in doses]
    undo = tuple(replace(command, outcome="not_taken") for command in commands)
    about = tuple(dose.rule for dose in doses)
    is_plain = request.kind == "skip" and not request.without_reason
    if not (is_plain and facts.turn.is_resident):  # A carer has no card before them.
        question = facts.words("shall_i_skip", doses=[dose.label for dose in doses])
        memory = Memory(about=about, if_yes=tuple(commands), undo=undo)
        return Answer("ask", question, confirm=True), memory
    answer = give(commands, facts)
    return answer, Memory(about=about, undo=undo if answer.status == "done" else ())


def word_on_the_pillbox(commands: Iterable[Command], facts: Facts) -> str:
    """Say that a skipped dose is still in the pillbox, and what the resident will be told."""
    skips = (x.rule for x in commands if x.outcome in ("skipped", "held") and x.due and x.rule)
    names = dict.fromkeys(facts.name(name) for name in skips if facts.turn.rules[name].done_by)
    who = resident(facts.turn)
    return facts.words("told_to_leave_it", names=list(names), who=who) if names else ""


def skipped_doses(request: Request, rules: list[Rule], facts: Facts) -> list[KnownDose]:
    """The skipped doses that a request means, and that could still be asked for."""
    return [
        dose
        for dose in facts.doses(rules)
        if dose.outcome == "skipped" and dose.is_timed and request.which.has(dose.due)
        if dose.due.timestamp() > facts.turn.now - OPEN_S
        if dose.due.date() >= (request.start or date.min)
    ]


def is_withheld(request: Request, rule: Rule, facts: Facts) -> bool:
    """Whether a medicine has a skip or a hold that a request could lift."""
    return bool(skipped_doses(request, [rule], facts) or _holds_meant(request, [rule], facts))


def _holds_meant(request: Request, rules: list[Rule], facts: Facts) -> list[Command]:
    """The holds that a request ends, as the commands that would bring them back."""
    if request.which:
        return []
    return [
        Command("correct", rule=rule.name, outcome="held", due=since, at=until)
        for rule in rules
        for since, until in facts.holds(rule.name)
        if (until - timedelta(seconds=1)).date() >= (request.start or date.min)
    ]


def unskip(request: Request, rules: list[Rule], facts: Facts) -> Outcome:
    """Offer to lift a skip or a hold: "resume the warfarin", "give it after all"."""
    doses = [facts.option_for(dose) for dose in skipped_doses(request, rules, facts)]
    holds = _holds_meant(request, rules, facts)
    if not (doses or holds):
        told = facts.words("none_skipped", names=[facts.name(rule.name) for rule in rules])
        return Answer("refused", told), Memory(undo=())
    lift = [Command("correct", rule=x.rule, outcome="not_taken", due=x.due) for x in doses]
    undo = (*(replace(command, outcome="skipped") for command in lift), *holds)
    held = list(dict.fromkeys(x.rule for x in holds if x.rule))
    since = _local(request.start, 0, facts) if request.start else None
    lift += [Command("correct", rule=name, outcome="released", due=since) for name in held]
    if doses:
        question = facts.words("shall_i_unskip", doses=[dose.label for dose in doses])
    else:
        question = facts.words("shall_i_end_hold", names=[facts.name(name) for name in held])
    about = tuple(dict.fromkeys([*(dose.rule for dose in doses), *held]))
    memory = Memory(about=about, if_yes=tuple(lift), undo=undo)
    return Answer("ask", question, confirm=True), memory


def for_the_coming_night(request: Request, rules: list[Rule], facts: Facts) -> Request:
    """At 00:30, "tonight" is the night to come, if no dose of the night that is passing waits."""
    which = request.which
    if not (which.day and which.may_be_next_night):
        return request
    if any(x.outcome in ("open", "planned") and which.has(x.due) for x in facts.doses(rules)):
        return request
    kind = "decline" if request.kind == "skip" else request.kind  # That is read back for a yes.
    return replace(request, kind=kind, which=replace(which, day=which.day + timedelta(1)))


def withhold(request: Request, rules: list[Rule], facts: Facts) -> Outcome | None:
    """Offer to skip every dose of some days: "hold the apixaban on Monday and Tuesday".

    A carer's order is also kept as a span of time, for any dose that a later change puts in it.
    """
    today = facts.turn.local.date()
    spans = _spans(request, today)
    is_far = _is_too_far_to_list(spans, today)
    known = facts.doses(rules)
    waiting = [dose for dose in known if facts.is_waiting(dose)]
    held = [x for x in waiting if _is_held(x.due, spans, request.until) and not is_far]
    if request.days and spans[0].day == today and not is_far:
        held += _owed_for_today(spans[0], known, facts)
    holds = _holds_for(spans, request.until, held, rules, facts)
    if not held:
        if holds and any((is_far, request.until, request.days)):
            return _offer_span(holds, facts)
        return None if request.until else refused(facts, "no_such_dose")
    answer, memory = skip(request, rules, [facts.option_for(dose) for dose in held], facts)
    undo = (*(memory.undo or ()), *(replace(x, outcome="released") for x in holds))
    memory = replace(memory, if_yes=(*memory.if_yes, *holds), undo=undo)
    if request.days or request.until:
        answer = _with_dose_after(answer, held[-1], waiting, facts)
    return answer, memory


def _is_too_far_to_list(spans: list[When], today: date) -> bool:
    return any(((x.day or today) - today).days + x.days > LOOK_AHEAD_S / DAY_S for x in spans)


def _with_dose_after(
    answer: Answer, last: KnownDose, waiting: list[KnownDose], facts: Facts
) -> Answer:
    """Lead a question about a hold with the first dose that follows it."""
    after = next((x for x in waiting if x.due > last.due), None)
    if after is None:
        return answer
    name, at = facts.name(after.rule, after.due), after.due.isoformat()
    told = facts.turn.wording("reply.medicine_after_pause", name=name, at=at)
    return replace(answer, reply=facts.turn.joined(told, answer.reply))


def _offer_span(holds: list[Command], facts: Facts) -> Outcome:
    """Offer a hold by its days, where it has no dose at present, or too many to list."""
    about = tuple(dict.fromkeys(x.rule for x in holds if x.rule))
    first, end = min(x.due for x in holds if x.due), max(x.at for x in holds if x.at)
    question = facts.words(
        "shall_i_hold",
        names=[facts.name(name) for name in about],
        first=first.isoformat(),
        last=(end - timedelta(seconds=1)).isoformat(),
    )
    undo = tuple(replace(x, outcome="released") for x in holds)
    return Answer("ask", question, confirm=True), Memory(about, if_yes=tuple(holds), undo=undo)


def _holds_for(
    spans: list[When], until: When, held: list[KnownDose], rules: list[Rule], facts: Facts
) -> list[Command]:
    """The commands that keep these days free of doses. An order with a clock time has none."""
    if facts.turn.is_resident or spans[0].seconds or (spans[0].part and spans[0].days > MOST_DAYS):
        return []
    times = _times_to_come(spans, until, facts)
    commands = []
    for rule in (rule for rule in rules if rule.medicine and rule.medicine.doses):
        owed = [x.due + timedelta(seconds=1) for x in held if x.rule == rule.name]
        for since, stop in times:
            at = max([stop, *owed]) if len(times) == 1 and not spans[0].part else stop
            commands.append(Command("correct", rule=rule.name, outcome="held", due=since, at=at))
    return commands


def _times_to_come(spans: list[When], until: When, facts: Facts) -> list[tuple[datetime, datetime]]:
    """The start and the end of each stretch of a hold that is not over."""
    times = [pair for span in spans for pair in _times_of(span, facts)]
    if until.day:
        end = _local(until.day, PARTS[until.part].start if until.part else 0, facts)
        times = [(since, min(stop, end)) for since, stop in times]
    return [(since, stop) for since, stop in times if stop > max(since, facts.turn.local)]


def _times_of(span: When, facts: Facts) -> list[tuple[datetime, datetime]]:
    """The start and the end of some whole days, or of one part of each."""
    assert span.day
    if not span.part:
        return [(_local(span.day, 0, facts), _local(span.day + timedelta(span.days), 0, facts))]
    hours, days = PARTS[span.part], (span.day + timedelta(n) for n in range(span.days))
    return [(_local(day, hours.start, facts), _local(day, hours.stop, facts)) for day in days]


def _local(day: date, second: int, facts: Facts) -> datetime:
    zone, (days, second) = facts.turn.home.timezone, divmod(second, int(DAY_S))
    return local_time(instant(day + timedelta(days), second, zone), zone)


def _spans(request: Request, today: date) -> list[When]:
    """The days that a hold touches."""
    day = request.start or request.which.day or today
    days = (request.until.day - day).days + 1 if request.until.day else request.days
    first = replace(request.which, day=day, days=days or request.which.days)
    return [first, *(replace(first, day=further) for further in request.also)]


def _is_held(due: datetime, spans: list[When], until: When) -> bool:
    """Whether a dose is in a span, and before "Monday" or "Monday evening" if that was said."""
    begins = PARTS[until.part].start if until.part else 0
    is_before = (due.date(), second_of_day(due)) < (until.day or date.max, begins)
    return is_before and any(span.has(due) for span in spans)


def _owed_for_today(span: When, doses: list[KnownDose], facts: Facts) -> list[KnownDose]:
    """The doses just after a span that begins today, at the times that are over for today.

    So "for 3 days" is three days' doses, also when it is said after the morning's was taken.
    """
    assert span.day
    today, after = replace(span, days=1), replace(span, day=span.day + timedelta(span.days), days=1)
    over = {
        (dose.rule, dose.due.time())
        for dose in doses
        if today.has(dose.due) and dose.outcome != "skipped" and not facts.is_waiting(dose)
    }
    planned = (dose for dose in doses if dose.outcome == "planned" and after.has(dose.due))
    return [dose for dose in planned if (dose.rule, dose.due.time()) in over]


def snooze(request: Request, facts: Facts) -> Outcome | None:
    """Put off what was said last, for "remind me in 20 minutes". None if nothing is open."""
    turn = facts.turn
    if not (request.ago_s and any(nudge.dose for nudge in turn.status.view.nudges)):
        return None
    if not turn.command(Command("snooze", seconds=request.ago_s)).ok:
        return None
    told = snoozed(request.ago_s, None, turn)
    return Answer("done", told), Memory(undo=())


def run_out(request: Request, rules: list[Rule], facts: Facts) -> Outcome:
    """The resident has none left. Skipping an open dose is offered, since the carers hear of it."""
    told = facts.words("tell_family")
    doses = [facts.option_for(dose) for dose in facts.doses(rules) if dose.outcome == "open"]
    if not doses:
        return Answer("done", told), Memory(about=tuple(rule.name for rule in rules))
    answer, memory = skip(request, rules, doses, facts)
    return replace(answer, reply=facts.turn.joined(told, answer.reply)), memory


def move(request: Request, rules: list[Rule], chosen: list[Option], facts: Facts) -> Outcome:
    """Offer to move single doses. All the later ones stay where they are."""
    which = request.which
    if not which.day and request.to.day and request.to.seconds:  # "to 9am tomorrow"
        that_day = replace(which, day=request.to.day)
        which = that_day if _doses_ahead(that_day, rules, facts) else which
    doses = chosen if chosen and chosen[0].due else _doses_ahead(which, rules, facts)
    if not doses:
        return refused(facts, "no_such_dose")
    if len(doses) > 1 and doses is not chosen:
        raise Choose(doses, may_be_all=len({dose.due for dose in doses}) == 1)
    if request.to.part and not request.to.seconds:
        return refused(facts, "move_needs_time")
    commands, undo, told = [], [], []
    for dose in doses:
        assert dose.due
        at = _new_time(dose.due, request.to, facts)
        commands.append(Command("correct", rule=dose.rule, outcome="moved", due=dose.due, at=at))
        reply = facts.supposed(commands[-1])
        if not reply.ok:  # So no yes is asked for in vain.
            return Answer("refused", facts.turn.wording.say(reply.text)), Memory(undo=())
        undo.append(Command("correct", rule=dose.rule, outcome="moved", due=at, at=dose.due))
        told.append(facts.words("will_move", dose=dose.label, when=when_said(at, facts.turn)))
        if isinstance(reply.text, Phrase) and "caution" in reply.text.values:
            told.append(facts.turn.wording.say(reply.text.values["caution"]))
    question = facts.turn.joined(*told, facts.words("only_this_once"))
    about = tuple(dose.rule for dose in doses)
    memory = Memory(about=about, if_yes=tuple(commands), undo=tuple(undo))
    return Answer("ask", question, confirm=True), memory


def _doses_ahead(which: When, rules: list[Rule], facts: Facts) -> list[Option]:
    """The unanswered doses of a day, or with no day, each medicine's open or next one."""
    doses = [dose for dose in facts.doses(rules) if which.has(dose.due)]
    if which.day:
        meant = [dose for dose in doses if facts.is_waiting(dose)]
        meant = meant or [dose for dose in doses if dose.outcome in ("missed", "unknown")]
        return [facts.option_for(dose) for dose in meant]
    first: dict[str, KnownDose] = {}
    for dose in doses:
        if facts.is_waiting(dose):
            first.setdefault(dose.rule, dose)
    return [facts.option_for(dose) for dose in first.values()]


def _new_time(due: datetime, to: When, facts: Facts) -> datetime:
    """The time that "to 10" or "to Thursday" gives a dose: the nearest that is still to come."""
    zone = facts.turn.home.timezone
    seconds = to.seconds or (int(second_of_day(due)),)
    walls = [instant(to.day or due.date(), second, zone) for second in seconds]
    if not to.day:
        next_day = due.date() + timedelta(1)
        walls += [instant(next_day, second, zone) for second in seconds if second < NIGHT_ENDS]
    to_come = [wall for wall in walls if wall > facts.turn.now] or walls
    return local_time(min(to_come, key=lambda wall: abs(wall - due.timestamp())), zone)
