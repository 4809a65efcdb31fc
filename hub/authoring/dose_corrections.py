"""What people say of single doses: it was taken, it was not, skip it, move it, and "undo".

This finds the dose that is meant, and asks if several could be. The core changes the record.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from hub.authoring import dose_slots, extra_doses, part_doses
from hub.authoring.medicine_facts import LOOK_AHEAD_S, Facts, KnownDose, is_extra
from hub.authoring.medicine_requests import NIGHT_ENDS, Request, When
from hub.authoring.medicine_state import Choose, Memory, Option, Outcome
from hub.authoring.spans_of_time import when_said
from hub.home.model import HOUR
from hub.home.times import DAY_S, instant, local_time, second_of_day
from hub.messages.commands import Answer, Command
from hub.messages.doses import DoseEntry
from hub.messages.events import Closed
from hub.messages.phrase import Phrase
from hub.store.history import Past
from hub.triggers.book import Rule
from hub.triggers.medicine import (
    EARLY_S,
    MEAL_OVERDUE_S,
    OPEN_S,
    SAME_TIME_S,
    Medicine,
    is_moved_too_near,
    units_in,
)

JUST_NOW_S = 10 * 60  # A done is taken back with no question for this long.
_UNANSWERED = ("open", "missed", "unknown", "planned", "paused", "away")


def took(request: Request, rules: list[Rule], chosen: list[Option], facts: Facts) -> Outcome:
    """Record that these were taken. With no name said, it is those that are due together."""
    times = _times_meant(request, facts)
    if request.repeat and may_be_as_prescribed(request, rules):
        return _refused(facts, "not_recorded")
    doses = _doses_repeated(request, rules, chosen, facts)
    doses = doses or _doses_declined(request, rules, chosen, facts)
    doses = doses or _doses_taken(request, times, rules, chosen, facts)
    if not doses:
        if request.which and not _has_slots(rules):
            return _refused(facts, "took_needs_time")
        return _refused(facts, "no_such_dose" if request.which else "which_was_taken")
    if request.repeat and request.amount and len(doses) > 1:  # "2 more" is of one medicine.
        raise Choose(doses, may_be_all=False)
    if request.is_the_rest and len(doses) > 1 and not chosen:
        raise Choose(doses, may_be_all=True)
    if too_little := _if_only_a_part(request, doses, times, facts):
        return too_little
    return _took_whole(request, doses, times, facts)


def _if_only_a_part(
    request: Request, doses: list[Option], times: list[datetime], facts: Facts
) -> Outcome | None:
    """The reply, if the amount that was told is less than the doses that it would record."""
    if not request.amount or request.repeat == "times":
        return None
    if request.repeat == "again" and any(
        extra_doses.has_had_it(facts.turn.rules[x.rule], _time_of(x, times, facts), facts)
        for x in doses
    ):
        return None
    meant = [part_doses.dose_meant(x, _time_of(x, times, facts), facts) for x in doses]
    return part_doses.if_too_little(request.amount, [dose for dose in meant if dose], facts)


def _took_whole(
    request: Request, doses: list[Option], times: list[datetime], facts: Facts
) -> Outcome:
    names = tuple(dict.fromkeys(dose.rule for dose in doses))
    before = _taken_by_id(names, facts)
    answer, is_asked_again = _record(request, doses, times, before, facts)
    # Only what has just been recorded may be undone, and not a dose that was taken before.
    recorded = [entry for key, entry in _taken_by_id(names, facts).items() if key not in before]
    undo = [_not_taken(entry) for entry in recorded]
    undo += [Command("correct", rule=x, outcome="not_taken") for x in _ordinary(names, facts)]
    # After a mere repeat, "undo" still means the last done.
    memory = Memory(about=names, undo=tuple(undo) or None)
    if not is_asked_again:
        return answer, memory
    if_yes = tuple(Command("done", rule=entry.rule) for entry in recorded if entry.doubt)
    question = replace(answer, status="ask", confirm=True)
    return question, replace(memory, if_yes=if_yes, no_undoes=True)


def may_be_as_prescribed(request: Request, rules: list[Rule]) -> bool:
    """Whether "twice today" is said of a medicine that is taken that often in a day."""
    if request.repeat != "times" or not request.which.day or request.which.part:
        return False
    medicines = [rule.medicine for rule in rules if rule.medicine]
    return any(request.times <= request.which.days * _most_a_day(each) for each in medicines)


def _most_a_day(medicine: Medicine) -> int:
    """How many doses a medicine's label allows in a day."""
    count = len(dose_slots.slots_of(medicine.doses))
    if limits := medicine.as_needed:
        count += limits.most_a_day or int(DAY_S // (limits.gap or HOUR))
    return count


def _doses_repeated(
    request: Request, rules: list[Rule], chosen: list[Option], facts: Facts
) -> list[Option]:
    """The medicines for "again" or "twice" with no name said: those that were taken last."""
    if not request.repeat or request.noun == "MED" or request.which or chosen:
        return []
    taken = _taken_by_id([rule.name for rule in rules], facts).values()
    ages = {x.rule: facts.turn.now - (x.at or x.due_at).timestamp() for x in taken}
    least_s = min(ages.values(), default=DAY_S)
    if least_s >= DAY_S / 2:
        return []
    last = [rule for rule in rules if ages.get(rule.name, DAY_S) - least_s <= SAME_TIME_S]
    waiting = [rule for rule in rules if rule not in last and facts.open_nudge(rule.name)]
    is_of_one = request.amount or request.word in ("pill", "tablet", "capsule")
    if waiting or least_s > OPEN_S or (is_of_one and len(last) > 1):
        raise Choose(facts.options_for([*last, *waiting]), may_be_all=not request.amount)
    return facts.options_for(last)


def _doses_declined(
    request: Request, rules: list[Rule], chosen: list[Option], facts: Facts
) -> list[Option]:
    """The doses for "I took it after all": those last skipped, or marked as not taken."""
    if not request.is_after_all or request.which or chosen:
        return []
    ages = [
        (_age_s(dose.entry, facts), dose)
        for dose in _timed_doses(rules, facts)
        if dose.entry and 0 <= facts.turn.now - dose.due.timestamp() < DAY_S
        if dose.outcome == "skipped" or (dose.entry.corrected and dose.outcome != "taken")
    ]
    least_s = min((age_s for age_s, _ in ages), default=0)
    return _one_due_time([dose for age_s, dose in ages if age_s - least_s < 1], facts)


def _record(
    request: Request,
    doses: list[Option],
    times: list[datetime],
    before: dict[str, DoseEntry],
    facts: Facts,
) -> tuple[Answer, bool]:
    """Record the prescribed doses, and then whatever was taken besides. Returns as `_give` does."""
    rules = facts.turn.rules
    prescribed = [
        dose
        for dose in doses
        if request.repeat != "again"
        or not extra_doses.has_had_it(rules[dose.rule], _time_of(dose, times, facts), facts)
    ]
    answer, is_asked_again = _give(_commands_for_taking(prescribed, times, facts), facts)
    taken = _taken_by_id([dose.rule for dose in doses], facts)
    recorded = [entry for key, entry in taken.items() if key not in before]
    extras = []
    # Of several medicines, an amount may be that of all together.
    if len(doses) == 1 or not (request.amount or request.repeat == "several"):
        for dose in (dose for dose in doses if rules[dose.rule].medicine):
            own = [entry for entry in taken.values() if entry.rule == dose.rule]
            amount = _extra_amount(request, dose, own, recorded, facts)
            if amount is not None:
                at = _time_of(dose, times, facts)
                extras.append(extra_doses.command_for(dose.rule, amount, at))
    if not extras:
        told = facts.turn.joined(answer.reply, *_cautions(request, recorded, facts))
        return replace(answer, reply=told), is_asked_again
    alarm = give(extras, facts)
    # Whoever has had too much is not asked whether they have had any.
    first = answer.reply if recorded and not is_asked_again else ""
    return replace(alarm, reply=facts.turn.joined(first, alarm.reply)), False


def _time_of(dose: Option, times: list[datetime], facts: Facts) -> datetime | None:
    """When a dose was taken, as far as the words tell. None for now."""
    near = (dose.due or facts.turn.local).timestamp()
    is_long_past = facts.turn.now - near > OPEN_S
    default = dose.due if is_long_past else None
    return min(times, key=lambda time: abs(time.timestamp() - near), default=default)


def _extra_amount(
    request: Request, dose: Option, taken: list[DoseEntry], recorded: list[DoseEntry], facts: Facts
) -> str | None:
    """What was taken besides a dose, as `extra_doses.surplus` gives it. `taken` is its record."""
    if request.repeat == "several":
        unknown = facts.words("unknown_amount")
        is_told = any(x.amount == unknown and _age_s(x, facts) <= JUST_NOW_S for x in taken)
        return None if is_told else unknown
    if new := [entry for entry in taken if entry in recorded]:
        return extra_doses.surplus(request, new[-1], [])
    usual = [entry for entry in taken if not is_extra(entry)]
    last = next((x for x in reversed(usual) if dose.due in (None, x.due_at)), None)
    if request.repeat == "again":
        return extra_doses.with_unit(request.amount, last)
    if last is None:
        return None
    # The same news a second time is no further dose.
    told = [x for x in taken if is_extra(x) and _age_s(x, facts) <= JUST_NOW_S]
    return extra_doses.surplus(request, last, told)


def _taken_by_id(rules: Sequence[str], facts: Facts) -> dict[str, DoseEntry]:
    return {x.id: x for x in facts.recent_record() if x.outcome == "taken" and x.rule in rules}


def _doses_taken(
    request: Request, times: list[datetime], rules: list[Rule], chosen: list[Option], facts: Facts
) -> list[Option]:
    if chosen and all(option.due for option in chosen):
        return chosen
    is_named = request.noun == "MED" or bool(chosen)
    if request.which and not (times and is_named and not _has_slots(rules)):
        return _doses_named(request, rules, facts)
    if is_named:
        return _doses_at(times, rules, facts)
    if times:
        return _one_due_time(_fitting_any(times, _timed_doses(rules, facts), facts), facts)
    return _open_together(rules, facts) or _nearest_together(rules, facts)


def _timed_doses(rules: list[Rule], facts: Facts) -> list[KnownDose]:
    """These medicines' doses, less those that were taken as needed or extra."""
    return [dose for dose in facts.doses(rules) if dose.is_timed]


def _has_slots(rules: list[Rule]) -> bool:
    return any(rule.medicine and rule.medicine.doses for rule in rules)


def _ordinary(names: Iterable[str], facts: Facts) -> list[str]:
    return [name for name in names if not facts.turn.rules[name].is_dose]


def _times_meant(request: Request, facts: Facts) -> list[datetime]:
    """When it may have been taken, the latest first: two times for "at 7", and none for now."""
    turn, zone = facts.turn, facts.turn.home.timezone
    if request.ago_s is not None:
        return [local_time(turn.now - request.ago_s, zone)]
    today = turn.local.date()
    first_day = request.which.day or today - timedelta(1)
    walls = [
        instant(first_day + timedelta(ahead), second, zone)
        for ahead in (0, 1)
        for second in request.at.seconds
    ]
    times = [local_time(wall, zone) for wall in sorted(walls, reverse=True)]
    if request.which.day:
        on_that_day = When(day=request.which.day, part=request.which.part)
        fitting = [at for at in times if on_that_day.has(at)]
        fitting = fitting or [at for at in times if at.date() == first_day]
        return [at for at in fitting if at.timestamp() <= turn.now] or fitting
    return [at for at in times if 0 <= turn.now + SAME_TIME_S - at.timestamp() < DAY_S]


def _fits(dose: KnownDose, wall: float) -> bool:
    """Whether a dose could well have been taken at this time."""
    return -EARLY_S - MEAL_OVERDUE_S <= wall - dose.due.timestamp() <= OPEN_S


def _doses_named(request: Request, rules: list[Rule], facts: Facts) -> list[Option]:
    """The doses for "my morning pills" or "yesterday's warfarin"."""
    now = facts.turn.now
    doses = [
        dose
        for dose in _timed_doses(rules, facts)
        if request.which.has(dose.due)
        if dose.due.timestamp() <= now + EARLY_S + MEAL_OVERDUE_S
    ]
    if request.which.day is None:
        doses = [dose for dose in doses if dose.due.date() == facts.turn.local.date()] or [
            dose for dose in doses if now - dose.due.timestamp() <= DAY_S / 2
        ]
    walls = [at.timestamp() for at in _times_meant(request, facts)]
    doses = [dose for dose in doses if any(_fits(dose, wall) for wall in walls)] or doses
    return _one_due_time([x for x in doses if x.outcome in _UNANSWERED] or doses, facts)


def _doses_at(times: list[datetime], rules: list[Rule], facts: Facts) -> list[Option]:
    """The doses of named medicines. The core finds each, unless "at 7" has to be settled first."""
    if len(times) < 2:
        return facts.options_for(rules)
    doses = _timed_doses(rules, facts)
    options = []
    for rule in rules:
        own = _fitting_any(times, [dose for dose in doses if dose.rule == rule.name], facts)
        options += _one_due_time(own, facts) or facts.options_for([rule])
    return options


def _fitting_any(times: list[datetime], doses: list[KnownDose], facts: Facts) -> list[KnownDose]:
    """The doses that one of these times fits: today's rather than yesterday's."""
    todays = [at for at in times if at.date() == facts.turn.local.date()]
    fitting = [x for x in doses if any(_fits(x, at.timestamp()) for at in todays or times)]
    return [dose for dose in fitting if dose.outcome in _UNANSWERED] or fitting


def _open_together(rules: list[Rule], facts: Facts) -> list[Option]:
    """The doses that are being asked for. If they are of several times, the person is asked."""
    waiting = [nudge for rule in rules if (nudge := facts.open_nudge(rule.name))]
    options = [Option(nudge.rule, nudge.dose or facts.name(nudge.rule)) for nudge in waiting]
    if len({nudge.group or nudge.id for nudge in waiting}) > 1:
        raise Choose(options, may_be_all=True)
    return options


def _nearest_together(rules: list[Rule], facts: Facts) -> list[Option]:
    """The doses that may be taken already, or else the last that were due."""
    now = facts.turn.now
    doses = _timed_doses(rules, facts)
    past = [dose for dose in doses if 0 <= now - dose.due.timestamp() < DAY_S / 2]
    latest = [dose for dose in past if past[-1].due - dose.due <= timedelta(seconds=SAME_TIME_S)]
    soon = [dose for dose in doses if 0 < dose.due.timestamp() - now <= EARLY_S]
    # Said twice, it must not count for another medicine that is due soon after.
    if soon and any(dose.entry and _age_s(dose.entry, facts) < EARLY_S for dose in latest):
        raise Choose([facts.option_for(dose) for dose in (*latest, *soon)], may_be_all=False)
    return [replace(option, due=None) for option in _one_due_time(soon or latest, facts)]


def _one_due_time(doses: Sequence[KnownDose], facts: Facts) -> list[Option]:
    """These doses, if they are due together. Otherwise the person is asked."""
    options = [facts.option_for(dose) for dose in doses]
    if doses and (doses[-1].due - doses[0].due).total_seconds() > SAME_TIME_S:
        raise Choose(options, may_be_all=True)
    return options


def _commands_for_taking(doses: list[Option], times: list[datetime], facts: Facts) -> list[Command]:
    commands = []
    for dose in doses:
        nudge = facts.open_nudge(dose.rule)
        is_open = nudge and (not dose.due or abs(nudge.at - dose.due) < timedelta(minutes=5))
        if not times and (is_open or not dose.due):  # A done lets the core doubt a shut pillbox.
            commands.append(Command("done", rule=dose.rule))
            continue
        near = (dose.due or facts.turn.local).timestamp()
        at = min(times, key=lambda time: abs(time.timestamp() - near), default=None)
        commands.append(Command("correct", rule=dose.rule, outcome="taken", due=dose.due, at=at))
    open_ones = [x for x in facts.turn.status.view.nudges if x.rule in {c.rule for c in commands}]
    group = open_ones[0].group if open_ones else None
    whole_group = [nudge for nudge in facts.turn.status.view.nudges if nudge.group == group]
    is_whole_group = group and whole_group == open_ones and len(open_ones) == len(commands) > 1
    if is_whole_group and all(command.do == "done" for command in commands):
        return [Command("done", id=group)]  # For one sentence in reply.
    return commands


def _cautions(request: Request, recorded: list[DoseEntry], facts: Facts) -> list[str]:
    """A word of caution where the words do not quite fit the prescribed dose that was recorded."""
    told = []
    for entry in recorded if request.amount else ():
        said, usual = (units_in(x, entry.medicine) for x in (request.amount, entry.amount))
        differs = said > usual or (said < usual and not entry.as_needed)
        if entry.amount and (differs or not extra_doses.can_compare(request.amount, entry)):
            told.append(facts.words("other_amount", name=entry.medicine, amount=entry.amount))
    if request.repeat == "again" and any(not entry.as_needed for entry in recorded):
        told.append(facts.words("if_twice"))
    return told


def not_taken(request: Request, rules: list[Rule], chosen: list[Option], facts: Facts) -> Outcome:
    """Take back a dose that is marked as taken. One of long ago needs a yes.

    While a dose is being asked about, the words answer that question, and change nothing.
    """
    doses = _recorded_doses(request.which, rules, chosen, facts)
    if still_open := [facts.option_for(dose) for dose in doses if dose.outcome == "open"]:
        answer = Answer("done", facts.words("still_open", doses=[x.label for x in still_open]))
        return answer, Memory(about=tuple(dose.rule for dose in still_open), undo=())
    if not request.which and not chosen:
        doses = list({dose.rule: dose for dose in doses}.values())  # The last of each medicine.
    taken = [dose for dose in doses if dose.outcome == "taken"]
    if not taken:
        return Answer("done", facts.words("not_marked")), Memory(undo=())
    return _take_back_the_latest(
        taken, was_chosen=bool(chosen), is_it=not request.noun, facts=facts
    )


def with_those_not_taken(taken: Outcome, request: Request, facts: Facts) -> Outcome:
    """The outcome of "I took my pills", with that of its "but not the aspirin"."""
    answer, memory = taken
    rules = [facts.turn.rules[name] for name in request.without]
    doses = _recorded_doses(request.which, rules, [], facts)
    last = {dose.rule: dose for dose in doses if facts.turn.now - dose.due.timestamp() <= OPEN_S}
    marked = [dose.entry for dose in last.values() if dose.entry and dose.outcome == "taken"]
    if not marked:
        told = facts.words("not_noted", names=[facts.name(rule.name) for rule in rules])
        return replace(answer, reply=facts.turn.joined(told, answer.reply)), memory
    is_fresh = all(_age_s(entry, facts) <= JUST_NOW_S for entry in marked)
    second, asking = _take_back(marked, facts, ask_first=not is_fresh)
    if is_fresh:
        return replace(answer, reply=facts.turn.joined(second.reply, answer.reply)), memory
    return replace(second, reply=facts.turn.joined(answer.reply, second.reply)), asking


def _recorded_doses(
    which: When, rules: list[Rule], chosen: list[Option], facts: Facts
) -> list[KnownDose]:
    """The record's doses that fit these words: those of the last 24 hours, if they name no day."""
    doses = [dose for dose in facts.doses(rules) if dose.entry and which.has(dose.due)]
    if picked := {(option.rule, option.due) for option in chosen if option.due}:
        return [dose for dose in doses if (dose.rule, dose.due) in picked]
    return [x for x in doses if which.day or abs(facts.turn.now - x.due.timestamp()) < DAY_S]


def _take_back_the_latest(
    taken: list[KnownDose], *, was_chosen: bool, is_it: bool, facts: Facts
) -> Outcome:
    """Take back those that were marked just now, or else offer to. "It" is one dose only."""
    fresh = [dose for dose in taken if dose.entry and _age_s(dose.entry, facts) <= JUST_NOW_S]
    meant = fresh or taken
    if not was_chosen and len(meant if is_it else {dose.due for dose in meant}) > 1:
        raise Choose([facts.option_for(dose) for dose in meant], may_be_all=True)
    return _take_back([dose.entry for dose in meant if dose.entry], facts, ask_first=not fresh)


def _age_s(entry: DoseEntry, facts: Facts) -> float:
    return facts.turn.now - (entry.written_at or entry.at or entry.due_at).timestamp()


def _not_taken(entry: DoseEntry) -> Command:
    return Command("correct", rule=entry.rule, outcome="not_taken", due=entry.due_at)


def _take_back(entries: list[DoseEntry], facts: Facts, ask_first: bool) -> Outcome:
    """Mark doses as not taken. That can lead to a second dose, so a doubt is asked about."""
    commands = tuple(map(_not_taken, entries))
    memory = Memory(about=tuple(entry.rule for entry in entries), undo=())
    if not ask_first:
        return give(commands, facts), memory
    marked = [
        facts.words("marked", name=x.medicine, when=when_said(x.at or x.due_at, facts.turn))
        for x in entries
    ]
    question = facts.turn.joined(*marked, facts.words("take_back"))
    return Answer("ask", question, confirm=True), replace(memory, if_yes=commands)


def undo_last_done(facts: Facts) -> Outcome | None:
    """Take back a done of a moment ago, of a dose or of any reminder. None if there was none."""
    turn = facts.turn
    entries = [
        entry
        for entry in facts.recent_record()
        if entry.outcome in ("taken", "skipped") and _age_s(entry, facts) <= JUST_NOW_S
    ]
    age_s = min((_age_s(entry, facts) for entry in entries), default=JUST_NOW_S)
    events = Past(turn.folder).events(turn.now - age_s, turn.now + SAME_TIME_S, types=["closed"])
    for event in reversed(events):
        rule = turn.rules.get(event.rule) if isinstance(event, Closed) else None
        is_ordinary = rule and not rule.is_dose and not facts.open_nudge(rule.name)
        if isinstance(event, Closed) and event.why == "done" and is_ordinary:
            command = Command("correct", rule=event.rule, outcome="not_taken")
            return give([command], facts), Memory(undo=())
    last = [entry for entry in entries if _age_s(entry, facts) - age_s < 1]
    if not last:
        return None
    is_own_word = all(entry.how in ("chat", "voice") for entry in last)
    return _take_back(last, facts, ask_first=not is_own_word)


def skip(request: Request, rules: list[Rule], chosen: list[Option], facts: Facts) -> Outcome:
    doses = chosen if chosen and chosen[0].due else _doses_ahead(request.which, rules, facts)
    if not doses:
        return _refused(facts, "no_such_dose")
    if len(doses) > 1 and doses is not chosen:
        raise Choose(doses, may_be_all=True)
    commands = [Command("correct", rule=x.rule, outcome="skipped", due=x.due) for x in doses]
    undo = tuple(replace(command, outcome="not_taken") for command in commands)
    about = tuple(dose.rule for dose in doses)
    if request.kind != "skip" or not facts.turn.is_resident:  # A carer has no card before them.
        question = facts.words("shall_i_skip", doses=[dose.label for dose in doses])
        memory = Memory(about=about, if_yes=tuple(commands), undo=undo)
        return Answer("ask", question, confirm=True), memory
    answer = give(commands, facts)
    return answer, Memory(about=about, undo=undo if answer.status == "done" else ())


def withhold(request: Request, rules: list[Rule], facts: Facts) -> Outcome:
    """Offer to skip every dose of some days: "hold the apixaban on Monday and Tuesday"."""
    today = facts.turn.local.date()
    first = replace(request.which, day=request.start or request.which.day or today)
    first = replace(first, days=request.days or first.days)
    spans = [first, *(replace(first, day=day) for day in request.also)]
    if any(((x.day or today) - today).days + x.days > LOOK_AHEAD_S / DAY_S for x in spans):
        return _refused(facts, "be_more_exact")
    doses = [
        facts.option_for(dose)
        for dose in facts.doses(rules)
        if dose.outcome in ("open", "planned") and any(span.has(dose.due) for span in spans)
    ]
    return skip(request, rules, doses, facts) if doses else _refused(facts, "no_such_dose")


def snooze(request: Request, facts: Facts) -> Outcome | None:
    """Put off what was said last, for "remind me in 20 minutes". None if nothing is open."""
    turn = facts.turn
    if not (request.ago_s and any(nudge.dose for nudge in turn.status.view.nudges)):
        return None
    if not turn.command(Command("snooze", seconds=request.ago_s)).ok:
        return None
    told = turn.words("snooze_for", length=turn.describer.length(request.ago_s))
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
        return _refused(facts, "no_such_dose")
    if len(doses) > 1 and doses is not chosen:
        raise Choose(doses, may_be_all=len({dose.due for dose in doses}) == 1)
    if request.to.part and not request.to.seconds:
        return _refused(facts, "move_needs_time")
    commands, undo, told = [], [], []
    for dose in doses:
        assert dose.due
        at = _new_time(dose.due, request.to, facts)
        if refusal := _why_not_moved(dose, at, facts):
            return Answer("refused", refusal), Memory(undo=())
        commands.append(Command("correct", rule=dose.rule, outcome="moved", due=dose.due, at=at))
        undo.append(Command("correct", rule=dose.rule, outcome="moved", due=at, at=dose.due))
        told.append(facts.words("will_move", dose=dose.label, when=when_said(at, facts.turn)))
    question = facts.turn.joined(*told, facts.words("only_this_once"))
    about = tuple(dose.rule for dose in doses)
    memory = Memory(about=about, if_yes=tuple(commands), undo=tuple(undo))
    return Answer("ask", question, confirm=True), memory


def _why_not_moved(dose: Option, to: datetime, facts: Facts) -> str:
    """Why the hub would refuse a move, if it would. Then no yes is asked for in vain."""
    turn = facts.turn
    if to.timestamp() <= turn.now:
        return turn.wording("dose.that_time_has_passed")
    doses = [each for each in facts.doses([turn.rules[dose.rule]]) if each.is_timed]
    own = next((each for each in doses if each.due == dose.due), None)
    if own is None:
        return ""
    slot = (own.entry and own.entry.moved_from) or own.due
    for other in (each.due for each in doses if each is not own):
        if is_moved_too_near(slot.timestamp(), to.timestamp(), other.timestamp()):
            return turn.wording("dose.too_near_another", dose=dose.label, other=other.isoformat())
    return ""


def _doses_ahead(which: When, rules: list[Rule], facts: Facts) -> list[Option]:
    """The unanswered doses of a day, or with no day, each medicine's open or next one."""
    doses = [dose for dose in facts.doses(rules) if which.has(dose.due)]
    if which.day:
        meant = [dose for dose in doses if dose.outcome in ("open", "planned")]
        meant = meant or [dose for dose in doses if dose.outcome in ("missed", "unknown")]
        return [facts.option_for(dose) for dose in meant]
    first: dict[str, KnownDose] = {}
    for dose in doses:
        if dose.outcome in ("open", "planned"):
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


def give(commands: Iterable[Command], facts: Facts) -> Answer:
    """Give the hub these commands, and put its replies into words."""
    return _give(commands, facts)[0]


def _give(commands: Iterable[Command], facts: Facts) -> tuple[Answer, bool]:
    """The answer, and whether it asks once more if a dose was really taken."""
    turn = facts.turn
    told, keys, rules = [], [], set()
    is_any_done = False
    for command in commands:
        reply = turn.command(command)
        key = reply.text.key if isinstance(reply.text, Phrase) else ""
        if key.startswith("dose.") or reply.forbidden:
            told.append(turn.wording.say(reply.text))
        else:  # Any other reply may name a file or an error.
            told.append(turn.words("done" if reply.ok else "not_listening"))
        keys.append(key)
        rules.add(command.rule)
        is_any_done = is_any_done or reply.ok
    answer = Answer(
        "done" if is_any_done else "refused",
        turn.joined(*dict.fromkeys(told)),
        rules.pop() if len(rules) == 1 else None,
    )
    return answer, "dose.ask_again" in keys


def _refused(facts: Facts, key: str) -> Outcome:
    return Answer("refused", facts.words(key)), Memory(undo=())
