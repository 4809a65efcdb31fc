"""Reads the keys of a rule file that make it a medicine."""

from dataclasses import dataclass, fields
from datetime import date as Date
from itertools import combinations, product
from typing import Any

from hub.home import keys
from hub.home.document import Document, KeyPath
from hub.home.keys import key
from hub.home.problems import Mistake
from hub.home.times import read_date, read_duration
from hub.triggers import syntax as s
from hub.triggers.medicine import AsNeeded, Dose, Medicine
from hub.triggers.parser import parse

MAX_DOSES = 100
# A medicine is timed by its doses alone. Each of these could drop or add one with no record.
_KEYS_OF_OTHER_RULES = ("when", "trigger", "once", "cooldown", "recheck", "instead", "reword")


def _read_when(value: object) -> s.Moment:
    """Read a dose's `when`, which must be a moment that cannot silently fail to come."""
    tree = parse(keys.text(value))
    if not isinstance(tree, s.Moment):
        raise Mistake(f'"{tree}" is a state. Give a time, like "every day at 08:00".')
    if any(isinstance(node, s.Change) and node.subject == "eating" for node in tree.walk()):
        raise Mistake('a snack would bring an extra dose. Name the meal, like "dinner ends".')
    return tree


def _read_amount(value: object) -> str:
    """Read an amount, which is said as it is written. A bare number is allowed."""
    return f"{value:g}" if type(value) in (int, float) else keys.text(value)


@dataclass(frozen=True)
class DoseKeys:
    when: s.Moment | None = key(_read_when)
    amount: str = key(_read_amount, "")
    note: str = key(keys.text, "")
    date: Date | None = key(read_date)
    start_date: Date | None = key(read_date)
    end_date: Date | None = key(read_date)
    times: int | None = key(keys.whole(1, 100_000))
    medicine: str = key(keys.text, "")


@dataclass(frozen=True)
class AsNeededKeys:
    amount: str = key(_read_amount, "")
    gap: int | None = key(read_duration)
    most_a_day: int | None = key(keys.whole(1, 40))


@dataclass(frozen=True)
class MedicineKeys:
    medicine: str = key(keys.text, "")
    note: str = key(keys.text, "")
    stock: float | None = key(keys.number(0, 1_000_000))
    stock_counted: str = key(lambda value: str(value)[:40], "")
    in_pillbox: bool = key(keys.yes_no, True)


OWN_KEYS = (*(each.name for each in fields(MedicineKeys)), "dose", "as_needed")


def take_medicine(document: Document) -> Medicine | None:
    """Take a medicine's own keys out of a rule's document, and read them. None if it has none."""
    data = document.data
    if not any(name in data for name in ("medicine", "dose", "as_needed")):
        return None
    given = {name: data.pop(name) for name in OWN_KEYS if name in data}
    doses = _read_doses(given.pop("dose", []), document)
    as_needed = _read_as_needed(given.pop("as_needed", None), document)
    own = keys.read_table(MedicineKeys, given, document, ())
    if "medicine" not in given:
        document.complain((), 'it has doses but no name. Add medicine = "Aspirin 75 mg".')
    if not (doses or as_needed) and document.sound:
        document.complain((), "it has no dose. Add a [[dose]] with a when, or [as_needed].")
    for name in _KEYS_OF_OTHER_RULES:
        if data.pop(name, None) is not None:
            remedy = "Put it under [[dose]]." if name == "when" else "Remove it."
            document.complain((name,), f"a medicine cannot have this key. {remedy}")
    return Medicine(
        name=own.medicine,
        doses=doses,
        as_needed=as_needed,
        note=own.note,
        stock=own.stock,
        stock_counted=own.stock_counted,
        in_pillbox=own.in_pillbox,
    )


def _read_doses(given: Any, document: Document) -> tuple[Dose, ...]:
    """Read the [[dose]] tables. A single [dose] is taken too."""
    tables = given if isinstance(given, list) else [given]
    if len(tables) > MAX_DOSES:
        document.complain(("dose",), f"there are over {MAX_DOSES}. Remove those that are over.")
    doses: dict[KeyPath, Dose] = {}
    for index, table in enumerate(tables[:MAX_DOSES]):
        path = ("dose", index)
        read = keys.read_table(DoseKeys, table, document, path)
        if read.when is None:
            if isinstance(table, dict) and table.get("when") is None:
                document.complain(path, 'it has no time. Add when = "every day at 08:00".')
            continue
        dose = doses[path] = Dose(**vars(read))
        first, last = _days_of(dose)
        if first > last:
            document.complain(path, "its dates leave no day on which it is due. Widen them.")
    _refuse_doses_at_the_same_time(doses, document)
    return tuple(doses.values())


def _days_of(dose: Dose) -> tuple[Date, Date]:
    """The first and the last day on which a dose may fall."""
    first = max(dose.start_date or Date.min, dose.date or Date.min)
    return first, min(dose.end_date or Date.max, dose.date or Date.max)


def _refuse_doses_at_the_same_time(doses: dict[KeyPath, Dose], document: Document) -> None:
    """Complain of two amounts for one time, unless one is for a single day or follows the other."""
    for (_, one), (path, other) in combinations(doses.items(), 2):
        if not one.times and bool(one.date) == bool(other.date) and _coincide(one, other):
            document.complain(
                path,
                "an earlier dose is due at the same time, so its amount is not clear. Give that "
                "one an end_date and this one a start_date, or put both amounts in one dose.",
            )


def asks_for_same_dose(one: Medicine, other: Medicine) -> bool:
    """Whether two files have the same medicine at the same time, as a spare copy of one has."""
    is_same = one.name.casefold() == other.name.casefold()
    return is_same and any(_coincide(*pair) for pair in product(one.doses, other.doses))


def _coincide(one: Dose, other: Dose) -> bool:
    """Whether two doses have a day and a time in common."""
    (first, last), (other_first, other_last) = _days_of(one), _days_of(other)
    return max(first, other_first) <= min(last, other_last) and _share_a_time(one.when, other.when)


def _share_a_time(one: s.Moment, other: s.Moment) -> bool:
    """Whether two moments plainly coincide: they are the same, or share a weekday and a time."""
    if not (isinstance(one, s.Schedule) and isinstance(other, s.Schedule)):
        return one == other
    if set(one.times).isdisjoint(other.times):
        return False
    if isinstance(one.days, s.Weekly) and isinstance(other.days, s.Weekly):
        return not set(one.days.weekdays).isdisjoint(other.days.weekdays)
    return one.days == other.days


def _read_as_needed(given: Any, document: Document) -> AsNeeded | None:
    """Read the [as_needed] table. `as_needed = true` is one with no limits."""
    if given is None or given is False:
        return None
    read = keys.read_table(AsNeededKeys, {} if given is True else given, document, ("as_needed",))
    return AsNeeded(**vars(read))
