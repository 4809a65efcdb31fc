"""The limits in a direction: the [as_needed] table, and a daily maximum for regular doses."""

import re
from fractions import Fraction
from itertools import product
from typing import Any, NamedTuple

from hub.authoring.directions.amounts import MEASURES, Amount
from hub.authoring.directions.clauses import Clause
from hub.authoring.directions.steps import Step
from hub.authoring.directions.tokens import Token, Unclear, number_of, unit_of
from hub.home.times import DAY_S

KINDS = ("most", "most_in_all", "most_in_a_span", "gap", "repeat", "sum")
MOST_A_DAY = 40  # As a medicine's file allows.
_OF_DAYS = ("length", "length_at_most", "end", "weekdays", "per_week", "on_off")
_TIMES = re.compile(r"\bonce\b|(?<![a-z])x ?(\d)(?: ?doses)?")


class Caution(NamedTuple):
    """What the read-back says of a limit. `key` is in the catalogue's [label] table."""

    key: str
    words: str


def as_needed_table(
    clause: Clause, limits: list[Token], medicine: str
) -> tuple[dict[str, Any], list[Caution]]:
    """The [as_needed] table, and what it leaves out. Of several limits, the strictest holds."""
    table: dict[str, Any] = {"amount": str(clause.amount)} if clause.amount else {}
    gap = _gap(clause, limits)
    if gap:
        table["gap"] = f"{gap} min" if gap % 60 else f"{gap // 60} h"
    counts, cautions = _daily_limits(clause, limits, medicine)
    cautions += [_unchecked(x.text) for x in limits if x.kind in ("most_in_a_span", "sum")]
    # A limit with no span is taken as a day's, unless a day has its own or could never reach it.
    reachable = 0 if counts else min(MOST_A_DAY, DAY_S // 60 // max(gap, 1))
    for words, count in _limits_with_no_span(clause, limits, medicine).items():
        if count and count <= reachable:
            counts.append(count)
            cautions.append(Caution("limit_taken_as_daily", words))
        else:
            cautions.append(_unchecked(words))
    if counts:
        if min(counts) < 1:
            raise Unclear("contradiction", clause.words)
        table["most_a_day"] = min(*counts, MOST_A_DAY)
    return table, cautions


def _daily_limits(
    clause: Clause, limits: list[Token], medicine: str
) -> tuple[list[int], list[Caution]]:
    """The doses that each limit on a day allows, and a caution for any in other units."""
    daily = {x.text: _doses_within(x, clause.amount, medicine) for x in limits if x.kind == "most"}
    counts = [count for count in daily.values() if count is not None]
    if clause.per_day:
        counts.append(clause.per_day[1])
    elif (clause.slots or clause.is_daily) and not (daily or _gap(clause, limits)):
        counts.append(len(clause.slots) or 1)
    return counts, [_unchecked(words) for words, count in daily.items() if count is None]


def _unchecked(words: str) -> Caution:
    return Caution("limit_not_checked", words.strip("(), "))


def _limits_with_no_span(
    clause: Clause, limits: list[Token], medicine: str
) -> dict[str, int | None]:
    """The doses that "max 3 doses" or "may repeat once" allows, by its words. None if unknown."""
    found: dict[str, int | None] = {}
    for limit in limits:
        if limit.kind == "most_in_all":
            found[limit.text] = _doses_within(limit, clause.amount, medicine)
        elif limit.kind == "repeat" and (times := _TIMES.search(limit.text.lower())):
            is_besides_the_first = "repeat" in limit.text.lower() and "doses" not in times[0]
            count = int(times[1] or 1)
            found[limit.text] = count + 1 if is_besides_the_first else count
    if clause.total_doses:
        found[clause.words] = clause.total_doses
    return found


def of_days(tokens: list[Token], clause: Clause, is_alone: bool) -> list[Caution]:
    """A caution for each limit on the days of an as-needed medicine, such as "for up to 7 days".

    Unless it `is_alone`, the label has regular doses too, and only the clause's own limits count.
    """
    kinds = [kind for kind in _OF_DAYS if is_alone or kind in clause.kinds]
    return [_unchecked(token.text) for token in tokens if token.kind in kinds]


def _gap(clause: Clause, limits: list[Token]) -> int:
    """The least minutes between two doses, or 0."""
    gaps = [_minutes(token) for token in limits if token.kind in ("gap", "repeat")]
    if clause.hours:
        gaps.append(60 * clause.hours[0])
    if clause.cycle:
        gaps.append(24 * 60 * clause.cycle.days)
    return max(gaps, default=0)


def _minutes(token: Token) -> int:
    return token.whole() if token.groups["span"].startswith("min") else 60 * token.whole()


def _doses_within(limit: Token, dose: Amount | None, medicine: str) -> int | None:
    """How many of the largest doses a daily maximum allows. None if the units do not compare."""
    share = _share(limit, dose, medicine)
    return None if share is None else int(1 / share)


def _share(limit: Token, dose: Amount | None, medicine: str) -> Fraction | None:
    """The part of a daily maximum that one dose uses."""
    most = number_of(limit.groups.get("m", limit.groups["n"]))
    if not most:
        raise Unclear("not_understood", limit.text)
    written = limit.groups.get("unit", "times" if limit.groups["n"].endswith("ce") else "")
    unit = unit_of(written)
    if written in ("times", "x", "回") or unit == "dose doses" or not (dose or unit):
        return 1 / most
    if dose is None:
        return None
    are_both_counted = unit not in MEASURES and dose.unit not in MEASURES
    if unit == dose.unit or are_both_counted:
        return dose.high / most
    dose_mg, most_mg = dose.in_mg(medicine), Amount(most, most, unit).in_mg(medicine)
    return dose_mg / most_mg if dose_mg and most_mg else None


def check_regular_doses(steps: list[Step], limits: list[Token], medicine: str) -> None:
    """Raise Unclear if a day's regular doses pass a maximum, or a limit makes no sense for them."""
    for limit in limits:
        is_optional = limit.text.lower().startswith(("up to", "for up to"))
        if is_optional or limit.kind in ("repeat", "most_in_a_span"):
            raise Unclear("regular_or_as_needed", limit.text)
        if limit.kind == "sum":
            _check_sum(steps, limit, medicine)
        elif limit.kind != "gap" and max(_shares_by_day(steps, limit, medicine)) > 1:
            raise Unclear("over_the_maximum", limit.text)


def _check_sum(steps: list[Step], total: Token, medicine: str) -> None:
    """Raise Unclear unless "for a total of 50 mg" is borne out by a day's doses, or by one."""
    shares = _shares_by_day(steps, total, medicine)
    shares += [_share(total, x.amount, medicine) or Fraction(0) for step in steps for x in step]
    if 1 not in shares:
        raise Unclear("contradiction", total.text)


def _shares_by_day(steps: list[Step], limit: Token, medicine: str) -> list[Fraction]:
    """The part of a daily amount that is used, on each weekday of each step."""
    shares = []
    for step, weekday, offset in product(steps, range(7), range(2)):
        used = Fraction(0)
        for clause in step:
            is_due = not clause.weekdays or weekday in clause.weekdays
            if is_due and clause.cycle_offset == offset:
                used += (_share(limit, clause.amount, medicine) or 0) * _doses_a_day(clause)
        shares.append(used)
    return shares


def _doses_a_day(clause: Clause) -> int:
    return clause.per_day[0] if clause.per_day else len(clause.slots) or 1
