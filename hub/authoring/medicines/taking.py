"""Records a report that a dose was taken, with whatever was taken besides."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime, timedelta

from hub.authoring.medicines import extra_doses, part_doses, times_of_day
from hub.authoring.medicines.core_commands import (
    JUST_NOW_S,
    command_to_take_back,
    give,
    give_and_listen,
    noted_ago_s,
    refused,
)
from hub.authoring.medicines.doses_meant import (
    doses_declined,
    doses_repeated,
    doses_taken,
    has_slots,
    taken_by_id,
    times_meant,
)
from hub.authoring.medicines.facts import Facts
from hub.authoring.medicines.memory import Choose, Memory, Option, Outcome
from hub.authoring.medicines.request import Request
from hub.home.model import HOUR
from hub.home.times import DAY_S
from hub.messages.commands import Answer, Command
from hub.messages.doses import DoseEntry
from hub.triggers.book import Rule
from hub.triggers.medicine import (
    OPEN_S,
    Medicine,
    units_in,
)


class TimeUnknown(Exception):
    """A named medicine was taken when none was due, and the words do not say at what time."""


def took(request: Request, rules: list[Rule], chosen: list[Option], facts: Facts) -> Outcome:
    """Record that these were taken. With no name said, it is those that are due together."""
    times = times_meant(request, facts)
    if request.repeat and may_be_as_prescribed(request, rules):
        return refused(facts, "not_recorded")
    doses = doses_repeated(request, rules, chosen, facts)
    doses = doses or doses_declined(request, rules, chosen, facts)
    doses = doses or doses_taken(request, times, rules, chosen, facts)
    if not doses:
        return _if_no_dose_fits(request, rules, chosen, times, facts)
    if request.repeat and request.amount and len(doses) > 1:  # "2 more" is of one medicine.
        raise Choose(doses, may_be_all=False)
    if request.is_the_rest and len(doses) > 1 and not chosen:
        raise Choose(doses, may_be_all=True)
    if too_little := _if_only_a_part(request, doses, times, facts):
        return too_little
    return _took_whole(request, doses, times, facts)


def took_another_days(
    request: Request, rules: list[Rule], chosen: list[Option], facts: Facts
) -> Outcome:
    """ "She took tomorrow's as well" is an extra dose. A carer is asked before it is recorded."""
    if len(rules) > 1 and not chosen:
        raise Choose(facts.options_for(rules), may_be_all=True)
    commands = [_command_for_now(x.name, facts) for x in rules if facts.open_nudge(x.name)]
    commands += [extra_doses.command_for(rule.name, "", None) for rule in rules]
    about = tuple(rule.name for rule in rules)
    if facts.turn.is_resident:
        return give(commands, facts), Memory(about=about)
    question = facts.words("shall_i_note_extra", names=[facts.name(name) for name in about])
    return Answer("ask", question, confirm=True), Memory(about=about, if_yes=tuple(commands))


def _if_no_dose_fits(
    request: Request, rules: list[Rule], chosen: list[Option], times: list[datetime], facts: Facts
) -> Outcome:
    """Refuse a report that is about no known dose. Raises TimeUnknown if a time may help."""
    is_one_dose = not (request.amount or request.repeat or request.without)
    if is_one_dose and (request.noun == "MED" or chosen) and not times:
        raise TimeUnknown
    if request.which and not has_slots(rules):
        return refused(facts, "took_needs_time")
    return refused(facts, "no_such_dose" if request.which else "which_was_taken")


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
    before = taken_by_id(names, facts)
    answer, is_asked_again = _record(request, doses, times, before, facts)
    # Only what has just been recorded may be undone, and not a dose that was taken before.
    recorded = [entry for key, entry in taken_by_id(names, facts).items() if key not in before]
    undo = [command_to_take_back(entry) for entry in recorded]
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
    count = len(times_of_day.slots_of(medicine.doses))
    if limits := medicine.as_needed:
        count += limits.most_a_day or int(DAY_S // (limits.gap or HOUR))
    return count


def _record(
    request: Request,
    doses: list[Option],
    times: list[datetime],
    before: dict[str, DoseEntry],
    facts: Facts,
) -> tuple[Answer, bool]:
    """Record the prescribed doses, and then any others. Returns as `give_and_listen` does."""
    rules = facts.turn.rules
    prescribed = [
        dose
        for dose in doses
        if request.repeat != "again"
        or not extra_doses.has_had_it(rules[dose.rule], _time_of(dose, times, facts), facts)
    ]
    answer, is_asked_again = give_and_listen(_commands_for_taking(prescribed, times, facts), facts)
    taken = taken_by_id([dose.rule for dose in doses], facts)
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
        is_told = any(x.amount == unknown and noted_ago_s(x, facts) <= JUST_NOW_S for x in taken)
        return None if is_told else unknown
    if new := [entry for entry in taken if entry in recorded]:
        return extra_doses.surplus(request, new[-1], [])
    usual = [entry for entry in taken if not entry.is_extra]
    last = next((x for x in reversed(usual) if dose.due in (None, x.due_at)), None)
    if request.repeat == "again":
        return extra_doses.with_unit(request.amount, last)
    if last is None:
        return None
    # The same news a second time is no further dose.
    told = [x for x in taken if x.is_extra and noted_ago_s(x, facts) <= JUST_NOW_S]
    return extra_doses.surplus(request, last, told)


def _ordinary(names: Iterable[str], facts: Facts) -> list[str]:
    return [name for name in names if not facts.turn.rules[name].is_dose]


def _command_for_now(rule: str, facts: Facts) -> Command:
    """The report of a dose just taken. To "please do not take it", a done would record nothing."""
    for dose in facts.doses([facts.turn.rules[rule]]):
        if dose.outcome == "open" and dose.entry and dose.entry.held:
            return Command("correct", rule=rule, outcome="taken", due=dose.due)
    return Command("done", rule=rule)


def _commands_for_taking(doses: list[Option], times: list[datetime], facts: Facts) -> list[Command]:
    commands = []
    for dose in doses:
        nudge = facts.open_nudge(dose.rule)
        is_open = nudge and (not dose.due or abs(nudge.at - dose.due) < timedelta(minutes=5))
        if not times and (is_open or not dose.due):  # A done lets the core doubt a shut pillbox.
            commands.append(_command_for_now(dose.rule, facts))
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
