"""A carer's change to a medicine: made on its text, read back, and saved after a yes."""

from dataclasses import replace
from datetime import date, timedelta

from hub.authoring import gate
from hub.authoring.medicines import file_edits, pillbox, step_edits, strengths, times_of_day
from hub.authoring.medicines.facts import Facts
from hub.authoring.medicines.file_edits import CannotEdit
from hub.authoring.medicines.memory import Choose, Memory, Option, Outcome
from hub.authoring.medicines.request import Request
from hub.authoring.medicines.times_of_day import Slot
from hub.authoring.medicines.tokens import is_such
from hub.authoring.state import Offer
from hub.home.times import DAY_S, instant, second_of_day
from hub.messages.commands import Answer
from hub.reports import dose_plan
from hub.store import rule_writer
from hub.store.recall import saved_state
from hub.triggers import syntax as s
from hub.triggers.book import Rule
from hub.triggers.medicine import Dose, Medicine, units_in

_DAYS_COMPARED = 62
_OF_AMOUNT = (
    "amount",
    "one_day",
    "some_weekdays",
    "keep",
)  # The kinds of request that give a new amount.
_OF_PLACE = ("in_box", "not_in_box")


def offer(request: Request, rule: Rule, chosen: list[Option], facts: Facts) -> Outcome:
    """The change as it would be stored, in words, with the question whether to save it."""
    turn = facts.turn
    turn.changes.require_right_to(rule)
    if any(day and day < turn.local.date() for day in (request.start, request.which.day)):
        raise CannotEdit("day_passed")
    if request.starts_on_a_weekday and request.start == turn.local.date():
        raise CannotEdit("today_or_next_week")
    file = rule_writer.read(turn.folder, rule.name, turn.home.language)
    text = file.text
    if request.more:
        _require_one_time_each(request, rule, facts)
    for each in (request, *request.more):
        text = _edited(_counted(each, rule, turn.local.date()), text, rule, chosen, facts)
    if text == file.text:
        return Answer("done", facts.words("already_so"), rule.name), Memory(about=(rule.name,))
    made = Offer(rule.name, text, replaces=True, shown_version=file.version)
    new = gate.admit(made, turn.home)
    if request.kind in ("amount", "move", "extend") and _alters_no_dose(request, rule, new, facts):
        raise CannotEdit("nothing_to_come")
    if request.kind == "stock":
        told = facts.words("new_stock", name=turn.describer.message(rule), amount=request.amount)
        question = turn.joined(told, turn.words("save"))
    elif request.kind in _OF_PLACE:
        told = pillbox.sentence([rule], turn, is_in_box=request.kind == "in_box")
        question = turn.joined(told, turn.words("save"))
    else:
        question = _read_back(request, new, facts)
    return Answer("ask", question, rule.name, confirm=True), Memory(about=(rule.name,), offer=made)


def _require_one_time_each(request: Request, rule: Rule, facts: Facts) -> None:
    """Raise CannotEdit unless each of several amounts is for a time of day of its own."""
    try:
        slots = [
            x for each in (request, *request.more) for x in _slots_meant(each, rule, [], facts)
        ]
    except Choose:
        raise CannotEdit("one_at_a_time") from None
    if len(set(slots)) < len(slots):
        raise CannotEdit("one_at_a_time")


def _alters_no_dose(request: Request, old: Rule, new: Rule, facts: Facts) -> bool:
    """Whether every dose to come stays as it is, as after the last dose of a taper's step."""
    turn, view = facts.turn, facts.view(old.name)
    is_paused = old.paused or (view and view.status == "paused")
    if new.when is None or is_paused or facts.open_nudge(old.name):
        return False
    today, docs = turn.local.date(), saved_state(turn.folder)
    days = ((request.start or today) - today).days + _DAYS_COMPARED
    before, after = (
        dose_plan.of_stored_rule(x, turn.book, docs, turn.now, days) for x in (old, new)
    )
    is_cut_short = request.kind == "extend" and after.goes_on
    return before.doses == after.doses and not is_cut_short


def _in_force(request: Request, rule: Rule, today: date) -> Medicine:
    """The medicine at the strength that it has on the day on which a change begins."""
    assert rule.medicine
    return rule.medicine.as_on(request.start or request.which.day or today)


def _counted(request: Request, rule: Rule, today: date) -> Request:
    """A change of amount with its weights as numbers of tablets, if the doses are given so."""
    if request.kind not in _OF_AMOUNT:
        return request
    medicine = _in_force(request, rule, today)
    amount, was = (strengths.as_a_count(x, medicine) for x in (request.amount, request.was))
    return replace(request, amount=amount, was=was)


def _edited(request: Request, text: str, rule: Rule, chosen: list[Option], facts: Facts) -> str:
    turn = facts.turn
    home, today = turn.home, turn.local.date()
    if request.kind == "stock":
        if is_such("is_weight", request.amount) or request.which:
            raise CannotEdit("stock_is_a_count")
        return file_edits.set_stock(text, home, units_in(request.amount, ""), turn.local)
    if request.kind in _OF_PLACE:
        return pillbox.with_place(text, home, is_in_box=request.kind == "in_box")
    if request.kind == "extend":
        if request.which:
            raise CannotEdit("unclear_end")
        return file_edits.extend(text, home, request.days, today=today)
    if request.kind == "restart":
        return _restarted(request, text, rule, facts)
    if request.kind in ("stop", "once_a_day"):
        return _stopped(request, text, rule, chosen, facts)
    if request.kind == "move":
        (slot,) = _slots_meant(request, rule, chosen, facts)
        usual = times_of_day.second_of(slot, home) or 0
        if not request.to.seconds:
            raise CannotEdit("unfit")
        time = s.TimeOfDay(min(request.to.seconds, key=lambda second: abs(second - usual)))
        return file_edits.change_time(text, home, slot, time, today=today, start=request.start)
    return _with_new_amount(request, text, rule, chosen, facts)


def _with_new_amount(
    request: Request, text: str, rule: Rule, chosen: list[Option], facts: Facts
) -> str:
    home, today = facts.turn.home, facts.turn.local.date()
    if not any(digit in request.amount for digit in "123456789") and "0" in request.amount:
        raise CannotEdit("no_amount")
    if request.kind == "one_day":
        return _with_one_day_changed(request, text, rule, chosen, facts)
    if request.which.day:
        raise CannotEdit("from_or_only")
    if request.kind == "keep":
        return step_edits.lengthen(text, home, request.amount, request.days, today=today)
    slots = _slots_meant(request, rule, chosen, facts)
    if request.weekdays:
        return step_edits.change_on_weekdays(
            text, home, request.amount, request.weekdays, today, slots, request.start
        )
    if request.days:
        return _changed_for_some_days(request, text, rule, slots, facts)
    return file_edits.change_amount(
        text, home, request.amount, today=today, slots=slots, start=request.start
    )


def _changed_for_some_days(
    request: Request, text: str, rule: Rule, slots: list[Slot], facts: Facts
) -> str:
    """Another amount for whole days, and then the usual one. Only where no other step is ahead."""
    home, now = facts.turn.home, facts.turn.local
    today = now.date()
    has_passed = any((times_of_day.second_of(x, home) or 0) <= second_of_day(now) for x in slots)
    start = request.start or today + timedelta(1 if has_passed else 0)
    doses = _doses_in_question(request, rule, today)
    doses = [dose for dose in doses if times_of_day.narrowed(dose.when, slots)]
    has_steps = any(x.times or x.date or x.end_date or not x.is_within_dates(start) for x in doses)
    if has_steps or len({dose.amount for dose in doses}) != 1 or request.days > file_edits.MAX_DAYS:
        raise CannotEdit("for_some_days")
    text = file_edits.change_amount(
        text, home, request.amount, today=today, slots=slots, start=start
    )
    end = start + timedelta(request.days)
    return file_edits.change_amount(
        text, home, doses[0].amount, today=today, slots=slots, start=end
    )


def _restarted(request: Request, text: str, rule: Rule, facts: Facts) -> str:
    """A course of some days begins tomorrow if one of today's times has passed, to lose no dose."""
    assert rule.medicine
    home, now = facts.turn.home, facts.turn.local
    if request.which:
        raise CannotEdit("restart_afresh")
    start = request.start or now.date()
    seconds = [times_of_day.second_of(x, home) for x in times_of_day.slots_of(rule.medicine.doses)]
    has_passed = any((second or 0) <= second_of_day(now) for second in seconds)
    if request.days and start == now.date() and has_passed:
        start += timedelta(1)
    return file_edits.restart(
        text, home, start=start, days=request.days or None, is_for_good=request.is_for_good
    )


def _stopped(request: Request, text: str, rule: Rule, chosen: list[Option], facts: Facts) -> str:
    home, today = facts.turn.home, facts.turn.local.date()
    if request.which.day:  # "Stop tonight's" may well mean that dose alone.
        raise CannotEdit("stop_or_skip")
    last_day = request.start - timedelta(1) if request.start else request.last
    slots = _slots_meant(request, rule, chosen, facts) if request.which else None
    if slots and request.kind == "once_a_day":  # The time that is named is the one that stays.
        everything = times_of_day.slots_of(_doses_in_question(request, rule, today))
        if len(slots) > 1 or len(everything) == 1:
            raise CannotEdit("unfit")
        slots = [slot for slot in everything if slot not in slots]
    return file_edits.stop(text, home, today=today, last_day=last_day, slots=slots)


def _with_one_day_changed(
    request: Request, text: str, rule: Rule, chosen: list[Option], facts: Facts
) -> str:
    day, home = request.which.day, facts.turn.home
    if day is None or request.which.days > 1:
        raise CannotEdit("from_or_only")
    slots = _slots_meant(request, rule, chosen, facts)
    until = instant(day, DAY_S, home.timezone)
    due = [x for x in facts.scheduled([rule], until) if request.which.has(x.due)]
    is_open = day == facts.turn.local.date() and facts.open_nudge(rule.name)
    if not (due or is_open):
        raise CannotEdit("no_dose_that_day")
    return file_edits.change_one_day(
        text, home, day, request.amount, slots=slots, is_within_course=True
    )


def _slots_meant(request: Request, rule: Rule, chosen: list[Option], facts: Facts) -> list[Slot]:
    """The times of day that a change is for. Of several, the person is asked which."""
    home = facts.turn.home
    doses = _doses_in_question(request, rule, facts.turn.local.date())
    slots = times_of_day.slots_of(doses)
    if picked := [slot for slot in slots if str(slot) in (option.slot for option in chosen)]:
        return picked
    if request.which.part or request.which.seconds:
        seconds = {slot: times_of_day.second_of(slot, home) for slot in slots}
        slots = [x for x in slots if request.which.has_time_of_day(seconds[x] or -DAY_S)]
    is_only_as_needed = rule.medicine and not rule.medicine.doses and request.kind == "amount"
    if not slots and (request.which or request.was or not is_only_as_needed):
        raise CannotEdit("no_such_dose")
    if len(slots) > 1:
        options = [
            Option(
                rule.name,
                facts.words("dose", name=facts.name(rule.name), when=_slot_words(slot, facts)),
                slot=str(slot),
                second=times_of_day.second_of(slot, home),
            )
            for slot in slots
        ]
        raise Choose(options, may_be_all=request.kind != "move")
    return slots


def _doses_in_question(request: Request, rule: Rule, today: date) -> list[Dose]:
    """The doses that have not ended by the day of a change, and have the amount that it names."""
    assert rule.medicine
    day = request.start or request.which.day or today
    doses = [x for x in rule.medicine.doses if (x.date or x.end_date or date.max) >= day]
    if request.kind == "one_day":
        doses = [dose for dose in doses if dose.is_within_dates(day)]
    if not request.was:
        return doses
    was = request.was.replace(" ", "")
    with_it = [dose for dose in doses if dose.amount.lower().replace(" ", "") == was]
    others = [dose for dose in doses if dose not in with_it and not dose.date]
    if set(times_of_day.slots_of(with_it)) & set(times_of_day.slots_of(others)):
        raise CannotEdit("counted_steps")  # The others at that time of day would change too.
    return with_it


def _slot_words(slot: Slot, facts: Facts) -> str:
    describer = facts.turn.describer
    if isinstance(slot, s.TimeOfDay):
        return facts.words("at", time=describer.time(slot))
    return describer.dose_time(slot)


def _read_back(request: Request, new: Rule, facts: Facts) -> str:
    """The edited medicine: a sentence for each step, and for a reader, the coming days."""
    turn = facts.turn
    today = turn.local.date()
    steps = list(turn.describer.steps(new))
    if note := new.medicine and new.medicine.note.rstrip(".。"):
        steps.append(turn.wording("describe.medicine.sentence", text=note))
    if request.kind == "restart" and not request.days:
        steps.append(facts.words("restart_has_no_end"))
    old = turn.rules[new.name]
    amount = request.amount if request.kind in _OF_AMOUNT else ""
    of_strength = strengths.caution(amount, _in_force(request, old, today), turn)
    question = turn.joined(*turn.cautions(new), of_strength, turn.words("save"))
    if new.when is None:
        return turn.joined(*steps, question)
    # The table reaches at least a week past the day on which the change begins.
    first_day = request.start or request.last or request.which.day or today
    days = max(dose_plan.DAYS_SHOWN, (first_day - today).days + 7)
    plan = dose_plan.of_stored_rule(new, turn.book, saved_state(turn.folder), turn.now, days)
    if turn.actor.role == "voice":
        left_out = dose_plan.left_out_sentences(plan, turn.wording)
        return turn.joined(*steps, *left_out, question)
    table = dose_plan.as_table(plan, turn.wording)
    return "\n".join([turn.joined(*steps), table, question])
