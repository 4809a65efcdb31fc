"""Notices words that may tell of an overdose, which must reach a carer even if they are unread."""

from hub.authoring.medicines import core_commands, taking
from hub.authoring.medicines.extra_doses import weight_in
from hub.authoring.medicines.facts import Facts
from hub.authoring.medicines.reader import gist_of_report, read
from hub.authoring.medicines.request import Request
from hub.authoring.medicines.tokens import is_such
from hub.authoring.turn import Turn
from hub.triggers.book import Rule
from hub.triggers.medicine import Medicine, units_in

MOST_TABLETS = 8  # In one dose whose file gives no count, as for 40 mg in tablets of 5 mg.


def may_tell_of_one(text: str, turn: Turn) -> bool:
    """Whether words report several doses, a vague heap, or more than any prescribed amount."""
    rules, resident = [x for x in turn.rules.values() if x.medicine], turn.home.resident or ""
    request = read(text, rules, turn.local, resident) if rules else None
    is_read = request is not None and not request.kind.startswith("unclear")
    if request and request.kind == "ahead":  # A carer's word is read back, and then recorded.
        return turn.is_resident
    if not rules or (request and is_read and request.kind != "took"):
        return False
    return _report_is_of_too_much(text, request, rules, resident)


def _report_is_of_too_much(
    text: str, request: Request | None, rules: list[Rule], resident: str
) -> bool:
    is_read = request is not None and request.kind == "took"
    gist = gist_of_report(text, rules, resident)
    meant = [rule for rule in rules if rule.name in gist.named] if gist else []
    if request and request.repeat in ("times", "several"):
        return not taking.may_be_as_prescribed(request, meant or rules)
    if gist is None:
        return False
    if gist.has_sign_of_too_much and not is_read:
        return True
    return _is_more_than_a_dose(gist.amounts, meant or rules)


def is_carers_word_of_a_double(text: str, turn: Turn) -> bool:
    """Whether a carer says that a dose was taken twice, and nothing else.

    The alarm about the extra dose is then enough, and nobody at home need call for help.
    """
    rules = [rule for rule in turn.rules.values() if rule.medicine]
    if turn.is_resident or not rules:
        return False
    request = read(text, rules, turn.local, turn.home.resident or "")
    if request is None or request.kind != "took" or request.without_reason:
        return False
    return request.repeat == "times" and request.times == 2


def _is_more_than_a_dose(amounts: tuple[str, ...], rules: list[Rule]) -> bool:
    """Whether any of these amounts is above the largest doses of these medicines together."""
    medicines = [rule.medicine for rule in rules if rule.medicine]
    name = medicines[0].name if len(medicines) == 1 else ""
    counts = (units_in(x, name) for x in amounts if not is_such("is_not_tablets", x))
    return max(counts, default=0) > sum(map(_largest_dose, medicines))


def _largest_dose(medicine: Medicine) -> float:
    """The most tablets, or other units, that a medicine has in one dose."""
    amounts = [dose.amount for dose in medicine.doses]
    if medicine.as_needed:
        amounts.append(medicine.as_needed.amount)
    is_countable = all(x and weight_in(x) in ("", weight_in(medicine.name)) for x in amounts)
    return max(units_in(x, medicine.name) for x in amounts) if is_countable else MOST_TABLETS


def just_recorded(turn: Turn) -> dict[str, str]:
    """The rule of each dose that has just alarmed the carers as too much, by the dose's id."""
    return {
        entry.id: entry.rule
        for entry in Facts(turn).recent_record()
        if entry.too_soon and entry.outcome == "taken" and entry.written_at
        if turn.now - entry.written_at.timestamp() <= core_commands.JUST_NOW_S
    }
