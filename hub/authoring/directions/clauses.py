"""Reads tokens into clauses. A clause is one amount, with all that is said of when it is due."""

from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise

from hub.authoring.directions import times
from hub.authoring.directions.amounts import MEASURES, Amount, amount_of, with_equivalent
from hub.authoring.directions.times import Slot, Span
from hub.authoring.directions.tokens import Token, Unclear
from hub.home.model import MEALS, Home

LONGEST_MONTH = 31
AMOUNTS = ("amount", "day_total")
_SELECTORS = ("slot", "clock", "weekdays", "other_days", "numbered_days")
_STRONG_BREAKS = ("full_stop", "except", "alternating")
_BREAKS = (*_STRONG_BREAKS, "comma", "and")


@dataclass
class Clause:
    """What a direction says of one amount. A field that is empty or None was not mentioned."""

    words: str = ""
    amount: Amount | None = None
    is_day_total: bool = False  # The amount is given as so much a day.
    is_each: bool = False  # The amount is given as that of each dose: "1回2錠".
    divided: int | None = None  # The amount is shared among this many doses.
    per_day: tuple[int, int] | None = None  # The least and the most doses.
    hours: tuple[int, int] | None = None  # Between doses.
    is_daily: bool = False
    slots: list[Slot] = field(default_factory=list)
    weekdays: set[int] = field(default_factory=set)
    not_on: set[int] = field(default_factory=set)
    is_other_days: bool = False
    cycle: Span | None = None
    monthday: int | None = None  # For a cycle of one month.
    cycle_offset: int = 0  # 1 for the second of two amounts that alternate.
    per_week: int | None = None
    on_off: tuple[int, int] | None = None  # In days.
    length: Span | None = None
    first_day: int | None = None  # Of the course, counted from 1.
    total_doses: int | None = None
    is_once: bool = False
    is_as_needed: bool = False
    is_added: bool = False  # It is joined to the clause before by "and".
    kinds: set[str] = field(default_factory=set)  # Of all its tokens.

    def give(self, name: str, value: object) -> None:
        """Give a field a value. Raises Unclear if it has a different one already."""
        if getattr(self, name) not in (None, value):
            raise Unclear("contradiction", self.words)
        setattr(self, name, value)

    @property
    def has_frequency(self) -> bool:
        """Whether it says how often, or at what time of day."""
        return bool(self.per_day or self.hours or self.slots or self.is_daily or self.has_days)

    @property
    def doses_a_day(self) -> int:
        """The most doses on a day on which any is due."""
        return max(len(self.slots), (self.per_day or (1, 1))[1])

    @property
    def has_days(self) -> bool:
        """Whether it is for some days only."""
        by_weekday = self.weekdays or self.not_on or self.is_other_days or self.per_week
        return bool(by_weekday or self.cycle or self.on_off)


def clauses_of(tokens: list[Token], medicine: str, home: Home) -> list[Clause]:
    """The clauses of a run of tokens with no "then" in it."""
    kinds = [token.kind for token in tokens]
    if "divided" in kinds:
        at = kinds.index("divided") + 1
        if kinds[at:].count("amount") > 1:  # A total and then its parts: "3錠 分2 朝1錠 夕2錠".
            return clauses_of(tokens[:at], medicine, home) + clauses_of(tokens[at:], medicine, home)
    if parts := _each_days_own(tokens):
        return [clause for part in parts for clause in clauses_of(part, medicine, home)]
    tokens, amounts = _with_amounts_read(tokens, medicine)
    tokens = _without_breaks_among_weekdays(tokens)
    places = [at for at, token in enumerate(tokens) if token.kind in AMOUNTS]
    cuts = [0, *(_cut(tokens, places, at) for at in range(len(places) - 1)), len(tokens)]
    clauses = []
    for number, (first, last) in enumerate(pairwise(cuts)):
        words = " ".join(each.text for each in tokens[first:last]).replace(" ,", ",")
        clause = Clause(words=words.removesuffix(" and").strip(" ,.;"))
        clause.amount = amounts[number] if amounts else None
        clause.is_added = number > 0 and "and" in (tokens[first].kind, tokens[first - 1].kind)
        _read(clause, tokens[first:last], home, is_first=number == 0)
        clauses.append(clause)
    return clauses


def _each_days_own(tokens: list[Token]) -> list[list[Token]]:
    """The two halves of "土曜の朝夕と日曜の朝に1錠", each with the amount. Empty for all else."""
    kinds = [token.kind for token in tokens]
    shape = [kind for kind, _ in groupby(kinds)]
    if shape != ["weekdays", "slot", "and", "weekdays", "slot", "amount"]:
        return []
    at = kinds.index("and")
    is_japanese = not tokens[at].text.isascii()
    if not is_japanese or kinds.count("amount") > 1:
        return []
    return [[*tokens[:at], tokens[-1]], tokens[at + 1 :]]


def _with_amounts_read(tokens: list[Token], medicine: str) -> tuple[list[Token], list[Amount]]:
    """The amounts, and the tokens less each amount that only restates the one before."""
    kept: list[Token] = []
    amounts: list[Amount] = []
    for token in tokens:
        if token.kind not in AMOUNTS:
            kept.append(token)
            continue
        amount = amount_of(token)
        is_next = bool(kept) and kept[-1].kind == token.kind
        if is_next and _are_in_different_units(amounts[-1], amount):
            amounts[-1] = with_equivalent(amounts[-1], amount, medicine)
        else:
            kept.append(token)
            amounts.append(amount)
    return kept, amounts


def _are_in_different_units(first: Amount, second: Amount) -> bool:
    is_measured = first.unit in MEASURES or second.unit in MEASURES
    return is_measured and bool(second.unit) and first.unit != second.unit and not first.also


def _without_breaks_among_weekdays(tokens: list[Token]) -> list[Token]:
    kept: list[Token] = []
    for token in tokens:
        before = len(kept)
        while before and kept[before - 1].kind in ("comma", "and"):
            before -= 1
        if token.kind == "weekdays" and before and kept[before - 1].kind == "weekdays":
            del kept[before:]
        kept.append(token)
    return kept


def _cut(tokens: list[Token], places: list[int], at: int) -> int:
    """Where the clause of one amount ends and that of the next begins.

    Times may follow their amounts, "2 in the morning, 1 at night", or lead them: "morning 2".
    """
    this, following = places[at], places[at + 1]
    between = range(this + 1, following)
    leading = {token.kind for token in tokens[: places[0]]} & {*_SELECTORS, "length"}
    trailing = {token.kind for token in tokens[places[-1] :]}
    if leading and not leading & trailing and not trailing & {"weekdays", "other_days"}:
        ends = (n for n in between if tokens[n].kind in _BREAKS or tokens[n].kind in leading)
        return next(ends, following)
    if strong := [n for n in between if tokens[n].kind in _STRONG_BREAKS]:
        return strong[-1]
    end = places[at + 2] if at + 2 < len(places) else len(tokens)
    has_own = any(token.kind in (*_SELECTORS, "length") for token in tokens[following:end])
    weak = [n for n in between if tokens[n].kind in _BREAKS]
    return weak[-1] if weak and not has_own else following


def _read(clause: Clause, tokens: list[Token], home: Home, is_first: bool) -> None:
    """Fill a clause from its tokens."""
    clause.kinds = {token.kind for token in tokens}
    is_excepting = False
    has_amount = is_first
    for token, following in zip(tokens, [*tokens[1:], None], strict=True):
        if token.kind == "except":
            is_excepting = token.value == "not" or has_amount
            is_before_days = following is not None and following.kind == "weekdays"
            if is_excepting and not is_before_days:
                raise Unclear("not_understood", clause.words)
        elif token.kind == "weekdays":
            (clause.not_on if is_excepting else clause.weekdays).update(times.weekdays_of(token))
        elif token.kind in AMOUNTS:
            has_amount = True
            clause.is_each = "per_dose" in token.groups
            is_a_day = following is not None and following.kind == "daily"
            if following and following.text.lower() == "every day" and "clock" in clause.kinds:
                is_a_day = False  # "500 mg every day at 8am and 8pm" is that much each time.
            clause.is_day_total = token.kind == "day_total" or is_a_day
        else:
            _read_frequency(clause, token)
            _read_length(clause, token)
    clause.slots = slots_of(tokens, home)
    _add_meals(clause, tokens, home)
    _refuse_two_timetables(clause, tokens)


def _refuse_two_timetables(clause: Clause, tokens: list[Token]) -> None:
    """Refuse "Monday at 8am and Friday at 9pm" for one amount, lest each time go with each day."""
    kinds = ["slot" if token.kind == "clock" else token.kind for token in tokens]
    order = [kind for kind, _ in groupby(x for x in kinds if x in ("slot", "weekdays"))]
    is_mixed = len(order) > 2 and len(clause.slots) > 1
    kinds = [kind for kind in kinds if kind != "comma"]
    is_daily_and_more = any(
        kinds[at : at + 3] in (["daily", "and", "slot"], ["daily", "and", "weekdays"])
        and "slot" not in kinds[:at]
        for at in range(len(kinds))
    )
    if is_mixed or is_daily_and_more:
        raise Unclear("which_days", clause.words)


def _read_frequency(clause: Clause, token: Token) -> None:
    match token.kind:
        case "per_day":
            clause.give("per_day", token.range())
        case "per_day_word":
            clause.give("per_day", (int(token.value), int(token.value)))
        case "divided":
            clause.give("divided", token.whole())
            clause.give("per_day", token.range())
        case "daily":
            clause.is_daily = True
        case "slot" if token.text.lower().startswith(("every", "each", "nightly", "毎")):
            clause.is_daily = True
        case "hours" if token.range() == (token.whole(), token.whole()) and _is_days(token):
            clause.give("cycle", Span(days=token.whole() // 24))
        case "hours":
            clause.give("hours", token.range())
        case "cycle":
            clause.give("cycle", times.span_of(token))
        case "monthday" if token.whole() > LONGEST_MONTH:
            raise Unclear("not_understood", token.text)
        case "monthday":
            clause.give("cycle", Span(months=1))
            clause.give("monthday", token.whole())
        case "alternate_days" | "alternate_parts":
            clause.give("cycle", Span(days=2))
        case "per_week" if token.range() == (1, 1):
            clause.give("cycle", Span(days=7))
        case "per_week" if "m" not in token.groups:
            clause.give("per_week", token.whole())
        case "per_week":
            raise Unclear("not_understood", token.text)
        case "on_off":
            on, off = times.span_of(token), times.span_of(token, "m", "off")
            clause.give("on_off", (on.days, off.days))


def _is_days(hours: Token) -> bool:
    return hours.whole() > 24 and hours.whole() % 24 == 0


def _read_length(clause: Clause, token: Token) -> None:
    match token.kind:
        case "length" | "length_at_most":
            clause.give("length", times.span_of(token))
            if "total" in token.groups:
                clause.kinds.add("total_length")
        case "total_doses":
            clause.give("total_doses", token.whole())
        case "one_day":
            clause.give("length", Span(days=1))
        case "once":
            clause.is_once = True
        case "numbered_days":
            _read_numbered_days(clause, token)
        case "other_days":
            clause.is_other_days = True
        case "as_needed" | "onset":
            clause.is_as_needed = True


def _read_numbered_days(clause: Clause, token: Token) -> None:
    """Read "on day 1", "days 2 to 5", "week 2" or "from day 3"."""
    first, last = token.range()
    if "next" in token.groups:
        last = token.whole("next")
        if last != first + 1:
            raise Unclear("not_understood", token.text)
    unit = times.span_of(replace(token, groups={"span": token.groups["span"]})).days
    if last * unit > times.MAX_COURSE_DAYS:
        raise Unclear("not_understood", token.text)
    clause.give("first_day", (first - 1) * unit + 1)
    if "onwards" not in token.groups:
        clause.give("length", Span(days=(last - first + 1) * unit))


def slots_of(tokens: list[Token], home: Home) -> list[Slot]:
    """The different times of day that some tokens name."""
    hours = [token.groups.get("hour", "") for token in tokens if token.kind == "clock"]
    is_24_hour = any(hour.isdigit() and int(hour) > 12 for hour in hours)
    found: dict[int, Slot] = {}
    for at, token in enumerate(tokens):
        if token.kind == "clock":
            _refuse_twelve_at_night(tokens, at)
            found[at] = times.clock_slot(token, is_24_hour)
        elif token.kind == "alternate_parts":
            found[at] = times.named_slot(token.groups["part"], home)
        elif token.kind == "slot":
            _refuse_tea_that_may_be_a_drink(tokens, at)
            found[at] = times.named_slot(_slot_name(token, found), home, token.text)
    apart = {
        frozenset((found[at], found[at + 2]))
        for at in found
        if at + 2 in found and tokens[at + 1].kind == "and"
    }
    return times.distinct_slots(list(found.values()), apart)


def _refuse_twelve_at_night(tokens: list[Token], at: int) -> None:
    """Refuse "every night at 12", lest it become one dose at noon and another at night."""
    groups = tokens[at].groups
    is_twelve = groups.get("hour") in ("12", "twelve") and "half" not in groups
    beside = tokens[max(at - 1, 0) : at + 2]
    if is_twelve and any(x.kind == "slot" and x.value in ("night", "bedtime") for x in beside):
        raise Unclear("am_or_pm", tokens[at].text)


def _refuse_tea_that_may_be_a_drink(tokens: list[Token], at: int) -> None:
    """In "every morning before tea", tea is not the evening meal and a second dose."""
    if not tokens[at].text.lower().endswith("tea"):
        return
    for side in (reversed(tokens[:at]), tokens[at + 1 :]):
        nearest = next((x for x in side if x.kind in ("slot", "and", *AMOUNTS)), None)
        if nearest and nearest.value in ("morning", "bedtime"):
            raise Unclear("not_understood", tokens[at].text)


def _slot_name(token: Token, earlier: dict[int, Slot]) -> str:
    """A slot's name. In "before breakfast and dinner", the "before" is for both."""
    is_bare_meal = token.value in MEALS and not token.text.lower().startswith(("with", "at"))
    if is_bare_meal and earlier and token.text.isascii():
        relation, _, _ = earlier[max(earlier)].name.rpartition("_")
        if relation:
            return f"{relation}_{token.value}"
    return token.value


def _is_once_with_a_meal(clause: Clause) -> bool:
    """Whether "with meals" only says how, as in "daily with meals"."""
    is_at_bedtime_only = bool(clause.slots) and "and" not in clause.kinds
    return clause.is_daily or clause.has_days or is_at_bedtime_only


def _add_meals(clause: Clause, tokens: list[Token], home: Home) -> None:
    """ "With meals" is three doses, unless the clause has another number or its own times."""
    meals = next((token for token in tokens if token.kind == "meals"), None)
    if meals is None or clause.hours or any(slot.name != "bedtime" for slot in clause.slots):
        return
    count = len(MEALS) + len(clause.slots)
    is_each = any(word in meals.text.lower() for word in ("each", "every", "毎"))
    if clause.slots and "and" in clause.kinds and clause.per_day == (len(MEALS), len(MEALS)):
        clause.per_day = (count, count)  # "3 times a day with meals, and at bedtime"
    if clause.per_day not in (None, (count, count)):
        if is_each and not meals.text.isascii():
            raise Unclear("contradiction", clause.words)
        return
    if clause.per_day is None and not is_each and _is_once_with_a_meal(clause):
        return
    prefix = "" if meals.value == "with" else f"{meals.value}_"
    clause.slots += [times.named_slot(prefix + meal, home, meals.text) for meal in MEALS]
