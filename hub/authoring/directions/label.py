"""Reads one label from end to end: its name, its doses, its notes, and what is left over."""

import re
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from itertools import pairwise
from typing import Any

from hub.authoring.directions import (
    arrangements,
    bare_numbers,
    day_totals,
    dispensed,
    limits,
    naming,
    notes,
    single,
    spoken,
    times,
)
from hub.authoring.directions.amounts import MEASURES, MOST_WITH_NO_UNIT, amount_of
from hub.authoring.directions.clauses import Clause
from hub.authoring.directions.signs import has_sign, without_sign
from hub.authoring.directions.steps import Step, steps_of
from hub.authoring.directions.timetable import Answers, Missing, Timetable
from hub.authoring.directions.tokens import (
    Token,
    Unclear,
    may_bear_on_the_dose,
    tidied,
    tokens_of,
)
from hub.authoring.reading.names import names_in
from hub.home.model import Home
from hub.triggers.book import load_rule

MAX_LABEL = 500
MAX_LABELS = 20
_SILENT = ("filler", "verb", "lead_in", "usual")
_ASIDE = (*_SILENT, *limits.KINDS, "note", "short_note", "start", "end", "stock", "doses_dispensed")
_KEPT_AS_NOTE = ("note", "meals", "onset", "awake", "length_at_most", *limits.KINDS)
_UNTIL_USED_UP = re.compile(r"(?i)until (finished|gone|all )|\bcourse\b|飲み[切き]")
_RELATIONS = {"before": "before", "after": "after", "食前": "before", "食後": "after"}
_COMPARISONS = {"(<=|≤)": "at or below", "(>=|≥)": "at or above", "<": "below", ">": "above"}
_MEAL_OF = {"morning": "breakfast", "noon": "lunch", "evening": "dinner"}
_NOTED_IF_AS_NEEDED = (
    *("length", "slot", "weekdays", "per_week"),
    *("cycle", "monthday", "total_doses", "end"),
)


@dataclass(frozen=True)
class Label:
    """What one label came to. The package's docstring explains the fields."""

    text: str
    keys: dict[str, Any] = field(default_factory=dict)
    missing: Missing = ""
    wanted: tuple[int, int] = (0, 0)
    unknown: tuple[str, ...] = ()
    problem: str = ""
    problem_words: str = ""
    is_single: bool = False
    doubt: day_totals.Doubt | None = None
    cautions: tuple[limits.Caution, ...] = ()

    @property
    def is_complete(self) -> bool:
        """Whether `keys` may be stored as they are."""
        return not (self.missing or self.unknown or self.problem)


def labels_in(text: str) -> list[str]:
    """The labels of a pasted list, each with the list's heading if that gives a first day.

    A line that names no medicine, such as "then 1 daily", belongs to the line before.
    """
    lines = [tidied(line) for line in text.splitlines() if line.strip()]
    if not lines:
        return []
    heading = ""
    rest, start = naming.without_heading(lines[0])
    if start is not None:
        heading = lines[0][: len(lines[0]) - len(rest)].rstrip() + " "
        lines[0] = rest
    labels: list[str] = []
    for line in filter(None, lines):
        if labels and len(line) <= MAX_LABEL and _goes_on(line):
            labels[-1] += f", {line}"
        else:
            labels.append(heading + line)
    return labels


def _goes_on(line: str) -> bool:
    parts = naming.named(line)
    return not parts.name or tokens_of(parts.name)[0].kind not in ("unknown", "filler", "amount")


def read_one(text: str, home: Home, today: date, answers: Answers) -> Label:
    """Read a single label. If its own words cannot be followed, it is read as conversation."""
    if len(text) > MAX_LABEL:
        return Label(text, problem="too_long")
    if has_sign("sliding_scale", tidied(text)):
        return Label(text, problem="sliding_scale")
    words = without_sign("place", tidied(text), "")
    label = replace(_read_in_any_wording(tidied(words), home, today, answers), text=text)
    is_in_box = words != tidied(text) and not has_sign("not_in_the_box", tidied(text))
    if words != tidied(text) and not is_in_box and "dose" in label.keys:
        return replace(label, keys=label.keys | {"in_pillbox": False})
    if is_in_box and "dose" in label.keys and (box := pillbox_of(home)):
        return replace(label, keys=label.keys | {"until": f"{box} opens"})
    return label


def _read_in_any_wording(text: str, home: Home, today: date, answers: Answers) -> Label:
    own = _read_words(spoken.spelt_out(text), home, today, answers)
    if _is_followed(own):
        return own
    for wording in spoken.wordings_of(text):
        label = _arranged(_read_words(wording.text, home, today, answers), wording, home)
        if _is_followed(label) or label.problem == "first_dose_passed":
            return label
    return own


def _is_followed(label: Label) -> bool:
    return not (label.problem or label.unknown) and "medicine" in label.keys


def _arranged(label: Label, wording: spoken.Wording, home: Home) -> Label:
    """A label with the keys for when to tell the carers, and how often to ask again."""
    if not wording.arrangements or label.problem:
        return label
    try:
        keys = arrangements.keys_of(wording.arrangements, home, pillbox_of(home))
    except Unclear as unclear:
        return replace(label, problem=unclear.why, problem_words=unclear.words)
    if "dose" not in label.keys:  # One that is taken as needed is never asked for.
        return replace(label, problem="not_understood")
    return replace(label, keys=label.keys | keys)


def _read_words(text: str, home: Home, today: date, answers: Answers) -> Label:
    body, start = naming.without_heading(text)
    parts = naming.named(body)
    name = answers.name or parts.name
    if len(name) > naming.MAX_NAME or (not answers.name and naming.hides_a_direction(name)):
        return Label(text, problem="not_understood", problem_words=name)
    direction = f"{start}, {parts.direction}" if start else parts.direction
    try:
        label = _read(replace(parts, name=name, direction=direction), home, today, answers)
    except Unclear as unclear:
        keys = {"medicine": name} if name else {}
        return Label(text, keys, problem=unclear.why, problem_words=unclear.words)
    return replace(label, text=text)


def _read(parts: naming.Named, home: Home, today: date, answers: Answers) -> Label:
    tokens, unknown = _with_remarks(tokens_of(parts.direction), parts.direction)
    _refuse_od_for_an_eye(tokens, parts)
    _refuse_a_strength_that_may_alternate(tokens, parts)
    bare_numbers.refuse_the_doubtful(tokens, parts)
    one_dose = single.as_one_dose(tokens, today)
    tokens = _with_meals_placed(one_dose or tokens)
    bounds = [token for token in tokens if token.kind in limits.KINDS]
    steps, as_needed = _regimen(_without_evening_of_start(tokens), bounds, parts, home)
    doubt = day_totals.settle(steps, parts.direction, answers.each_or_day)
    is_in_doubt = doubt is not None and not answers.each_or_day
    if as_needed is None and not is_in_doubt:
        limits.check_regular_doses(steps, bounds, parts.name)
    keys: dict[str, Any] = {"medicine": parts.name} if parts.name else {}
    phrases = _phrases(tokens, is_as_needed=not steps, keep_unknown=answers.keep_unknown)
    if phrases:
        keys["note"] = notes.sentence(phrases)
    if stock := [token.whole() for token in tokens if token.kind == "stock"]:
        keys["stock"] = stock[0]
    keys = dispensed.settle(tokens, steps, as_needed) | keys
    table = _timetable(tokens, home, today, answers, is_request=parts.is_sentence)
    if steps:
        _refuse_a_stop_with_no_end(steps[-1][0], tokens, table)
        _end_when_used_up(steps, tokens, table, keys.get("stock"))
        keys["dose"] = table.doses(steps)
        _share_out_notes(keys, tokens, answers)
    cautions: list[limits.Caution] = []
    if as_needed:
        keys["as_needed"], cautions = limits.as_needed_table(as_needed, bounds, parts.name)
        cautions += limits.of_days(tokens, as_needed, is_alone=not steps)
    return Label(
        text="",
        keys=keys,
        missing="each_or_day" if is_in_doubt else table.missing or ("" if parts.name else "name"),
        doubt=doubt,
        cautions=tuple(cautions),
        wanted=table.wanted,
        unknown=() if answers.keep_unknown else tuple(unknown),
        is_single=one_dose is not None,
    )


def _share_out_notes(keys: dict[str, Any], tokens: list[Token], answers: Answers) -> None:
    """If doses have words of their own, leave the times of day out of the medicine's note.

    A dose's note is said in place of the medicine's, so it has the common phrases too.
    """
    own = [dose for dose in keys["dose"] if "note" in dose]
    if not own:
        return
    untimed = [token for token in tokens if token.kind not in ("slot", "clock")]
    common = _phrases(untimed, is_as_needed=False, keep_unknown=answers.keep_unknown)
    for dose in own:
        dose["note"] = notes.sentence([dose["note"], *common])
    keys["note"] = notes.sentence(common)
    if not common:
        del keys["note"]


def _regimen(
    tokens: list[Token], bounds: list[Token], parts: naming.Named, home: Home
) -> tuple[list[Step], Clause | None]:
    """The steps of the regular doses, and what may be taken as needed."""
    own = [token for token in tokens if token.kind not in (*_ASIDE, "unknown")]
    steps, as_needed = steps_of(own, parts.name, home)
    if as_needed is None and _is_only_a_limit(steps, bounds):
        as_needed = steps.pop()[0]
    if not (steps or as_needed):
        steps = [[Clause()]]
    _give_units([*(x for step in steps for x in step), *filter(None, [as_needed])], parts)
    return steps, as_needed


def _end_when_used_up(
    steps: list[Step], tokens: list[Token], table: Timetable, stock: int | None
) -> None:
    """Count the doses of "until all taken" from the quantity. Raises Unclear if that cannot be."""
    said = [x.text for x in tokens if x.kind == "note" and _UNTIL_USED_UP.search(x.text)]
    clause = steps[-1][0]
    if not said or _has_an_end(clause, table):
        return
    amount = clause.amount if len(steps) == len(steps[0]) == 1 else None
    if not (stock and amount and amount.high) or amount.unit in MEASURES or stock % amount.high:
        raise Unclear("how_long", said[0])
    clause.total_doses = int(stock / amount.high)


def _refuse_a_stop_with_no_end(last: Clause, tokens: list[Token], table: Timetable) -> None:
    if any(token.kind == "stop" for token in tokens) and not _has_an_end(last, table):
        raise Unclear("step_has_no_end", last.words)


def _has_an_end(clause: Clause, table: Timetable) -> bool:
    return bool(clause.length or clause.total_doses or table.end)


def _with_remarks(tokens: list[Token], text: str) -> tuple[list[Token], list[str]]:
    """Join unknown words into phrases. One that gives a reason, "for pain", is a note.

    Returns the tokens, and the other phrases. Raises Unclear for one that may bear on the dose.
    """
    joined: list[Token] = []
    tokens = _without_names_of_days(tokens)
    is_as_needed = any(token.kind == "as_needed" for token in tokens)
    at = 0
    while at < len(tokens):
        token = tokens[at]
        end = at + 1
        if token.kind == "refused":
            raise Unclear("not_understood", token.text)
        if token.kind in ("unknown", "reason", "onset"):
            end = _end_of_remark(tokens, at)
            token = _remark(tokens[at:end], text, joined[-1] if joined else None, is_as_needed)
        if token.kind == "unknown":
            token, end = _whole_phrase(token, joined, tokens, end, text)
        joined.append(token)
        at = end
    return joined, [token.text for token in joined if token.kind == "unknown"]


def _without_names_of_days(tokens: list[Token]) -> list[Token]:
    """Drop the aside in "not on Tuesday (methotrexate day)", which only says why."""
    for at in range(len(tokens) - 4):
        day, opening, name, *rest = tokens[at : at + 5]
        is_aside = [x.text.lower() for x in (opening, *rest)] == ["(", "day", ")"]
        is_name = name.kind == "unknown" and not may_bear_on_the_dose(name.text, is_as_needed=False)
        if day.kind == "weekdays" and is_aside and is_name:
            return tokens[: at + 1] + tokens[at + 5 :]
    return tokens


def _whole_phrase(
    remark: Token, before: list[Token], tokens: list[Token], end: int, text: str
) -> tuple[Token, int]:
    """Unknown words with the little words of their phrase, and the place after that.

    Those on the left are taken off `before`. Raises Unclear for an aside in brackets, and for the
    remnant of a phrase whose other words were read as something else.
    """
    first, last = remark.start, remark.end
    if text.rfind("(", 0, first) > text.rfind(")", 0, first):
        raise Unclear("not_understood", text[text.rfind("(", 0, first) + 1 :].partition(")")[0])
    # A Japanese particle belongs to the word before it, so no phrase begins with one.
    while before and _is_a_little_word(before[-1]) and not _is_a_particle(before[-1]):
        first = before.pop().start
    after = end
    while after < len(tokens) and _is_a_little_word(tokens[after]):
        after += 1
    if after == len(tokens) or tokens[after].kind in ("comma", "full_stop"):
        last = max(last, tokens[after - 1].end)
        end = after
    elif _is_remnant(remark, before, tokens[after]):
        raise Unclear("not_understood", text[first : tokens[after].end])
    return Token("unknown", text[first:last], first), end


def _is_remnant(remark: Token, before: list[Token], following: Token) -> bool:
    """Whether what follows unknown words may be theirs, as the "weekly" of "check INR weekly"."""
    has_begun = any(token.kind not in ("comma", "full_stop", "filler") for token in before)
    opens_a_phrase = has_begun and before[-1].kind in ("comma", "full_stop", "and")
    is_part_of_a_word = re.fullmatch("[ぁ-ん]+", remark.text) is not None
    is_noun = following.text.lower() in ("day", "night", "morning", "evening", "take", "use")
    return opens_a_phrase or is_part_of_a_word or is_noun


def _is_a_particle(token: Token) -> bool:
    return token.kind == "filler" and not token.text.isascii()


def _is_a_little_word(token: Token) -> bool:
    """Whether a token is such as "in", "the" or "chest", which means little alone."""
    return token.kind in ("filler", "note") and token.text.isalpha()


def _with_meals_placed(tokens: list[Token]) -> list[Token]:
    """Tie the parts of the day to their meals, in "朝6単位 夕8単位 毎食直前"."""
    said = [_RELATIONS.get(x.value) for x in tokens if x.kind in ("meals", "short_note")]
    relations = [relation for relation in said if relation]
    slots = [token for token in tokens if token.kind == "slot"]
    if not (relations and slots) or any(slot.value not in _MEAL_OF for slot in slots):
        return tokens
    if len(relations) > 1 or any(x.kind == "clock" or x.text == "起床時" for x in tokens):
        return tokens
    return [
        replace(x, value=f"{relations[0]}_{_MEAL_OF[x.value]}") if x.kind == "slot" else x
        for x in tokens
    ]


def _remark(run: list[Token], text: str, before: Token | None, is_as_needed: bool) -> Token:
    """One token for a run of unknown words. Raises Unclear if they may bear on the dose."""
    first = run[0]
    words = text[first.start : run[-1].end]
    kind = first.kind
    if kind == "reason" or (kind == "unknown" and before and before.text.lower() == "prn"):
        kind = "note"
    strange = _unknown_words(run, is_reason=kind != "unknown")
    if words.lower() == "with":
        return Token("filler", words, first.start)
    if words.lower() == "for":
        raise Unclear("not_understood", text[first.start :])
    if before and kind == "unknown" and _may_count(before, words):
        raise Unclear("not_understood", f"{before.text} {words}")
    if any(may_bear_on_the_dose(word, is_as_needed) for word in strange):
        raise Unclear("not_understood", words)
    return Token(kind, words, first.start)


def _unknown_words(run: list[Token], is_reason: bool) -> list[str]:
    """The words to vet. Japanese has no spaces, so its run is also taken as one word."""
    words = [each.text for each in run if each.kind == "unknown"]
    if not all(word.isascii() for word in words):
        words.append("".join(words))
    return [word for word in words if not (is_reason and word.lower() == "or")]


def _may_count(token: Token, words: str) -> bool:
    """Whether a token is a bare number that may count the unknown words, and so is no amount."""
    is_bare = token.kind == "amount" and "unit" not in token.groups
    return is_bare and not words.lower().startswith("with ")


def _end_of_remark(tokens: list[Token], first: int) -> int:
    """The place after the last unknown word of a phrase."""
    end = first + 1
    for at in range(first + 1, len(tokens)):
        kind = tokens[at].kind
        is_site = kind == "note" and " " not in tokens[at].text and at == end
        if kind == "unknown" or (is_site and tokens[first].kind == "reason"):
            end = at + 1
        elif kind not in ("filler", "and", "reason", "verb"):
            break
    return end


def _refuse_od_for_an_eye(tokens: list[Token], parts: naming.Named) -> None:
    """On an American label for drops, "OD" is the right eye and not "once a day"."""
    has_od = any(token.text.lower() == "od" for token in tokens)
    words = f"{parts.name} {parts.direction}".lower()
    names_the_eye = re.search(r"(left|right|both|each|affected) (eye|ear)", words)
    if has_od and re.search(r"drop|gtt|ophth|eye", words) and not names_the_eye:
        raise Unclear("od", "od")


def _refuse_a_strength_that_may_alternate(tokens: list[Token], parts: naming.Named) -> None:
    """Refuse "Warfarin 2mg, 3mg on alternate days", whose 2mg may be a strength or a dose."""
    strength = re.search(r"(?i)(\d/)?[\d.]{1,8} ?(mg|mcg)$", parts.name)
    is_alternate = any(token.kind in ("alternate_days", "alternate_parts") for token in tokens)
    if not (strength and is_alternate) or parts.form:
        return
    amounts = [amount_of(token) for token in tokens if token.kind == "amount"]
    is_one_measure = len(amounts) == 1 and amounts[0].unit in MEASURES
    if is_one_measure or (strength[1] and not amounts):
        raise Unclear("which_days", f"{parts.name} {parts.direction.strip(' ,')}")


def _is_only_a_limit(steps: list[Step], bounds: list[Token]) -> bool:
    """Whether a direction gives only how much at most, as "1 up to 3 times a day" does."""
    if len(steps) != 1 or len(steps[0]) != 1 or not any(x.kind == "most" for x in bounds):
        return False
    clause = steps[0][0]
    is_a_range = clause.hours is not None and clause.hours[0] != clause.hours[1]
    return is_a_range or not clause.has_frequency


def _give_units(clauses: list[Clause], parts: naming.Named) -> None:
    """Give a bare number the unit of the other amounts, or else of the medicine's form."""
    units = {clause.amount.unit for clause in clauses if clause.amount} - {""}
    for clause in clauses:
        if clause.amount and not clause.amount.unit:
            unit = next(iter(units)) if len(units) == 1 else parts.form
            if clause.amount.high > MOST_WITH_NO_UNIT and unit not in MEASURES:
                raise Unclear("not_understood", clause.words)
            if not unit and re.search(r"(?<![\d:])0\.\d", clause.words):
                raise Unclear("not_understood", clause.words)  # "0.5" may be mg, and not a half.
            clause.amount = replace(clause.amount, unit=unit)


def _phrases(tokens: list[Token], is_as_needed: bool, keep_unknown: bool) -> list[str]:
    """All that is said of how to take it."""
    kinds = [*_KEPT_AS_NOTE]
    if is_as_needed:
        kinds += _NOTED_IF_AS_NEEDED
    if keep_unknown:
        kinds.append("unknown")
    phrases = []
    slots = [] if is_as_needed else _slots_to_note(tokens)
    for token in tokens:
        if token.kind == "short_note":
            phrases.append(token.value)
        elif token.kind in kinds:
            phrases.append(_as_said(token))
        elif slots and token is slots[0]:
            joint = " and " if token.text.isascii() else "、"
            phrases.append(joint.join(dict.fromkeys(map(_as_said, slots))))
    return phrases


def _as_said(token: Token) -> str:
    words = token.text.strip("(), ")
    words = words.lower() if words.isupper() else words
    for sign, said in _COMPARISONS.items():  # A note is read aloud.
        words = re.sub(f" ?{sign} ?", f" {said} ", words)
    return words


def _slots_to_note(tokens: list[Token]) -> list[Token]:
    """The times of day for the note: none, unless one is such as "with breakfast".

    The note is said with every dose, so it then has the other times too, less any that only
    repeats one, as "morning" does beside "with breakfast".
    """
    slots = [token for token in tokens if token.kind == "slot"]
    telling = [token for token in slots if notes.SAYS_HOW.search(token.text)]
    covered = {_MEAL_OF.get(x.value, x.value).rpartition("_")[2] for x in telling}
    kept = [x for x in slots if x in telling or _MEAL_OF.get(x.value) not in covered]
    return [*kept, *_clocks_of_other_doses(tokens)] if telling else []


def _clocks_of_other_doses(tokens: list[Token]) -> list[Token]:
    """The times that have an amount and no slot: 6pm in "one with breakfast and one at 6pm"."""
    starts = [n for n, token in enumerate(tokens) if token.kind == "amount"]
    doses = [tokens[a:b] for a, b in pairwise([*starts, len(tokens)])]
    if not any(token.kind == "slot" for dose in doses for token in dose):
        return []
    plain = [dose for dose in doses if all(token.kind != "slot" for token in dose)]
    return [token for dose in plain for token in dose if token.kind == "clock"]


def _timetable(
    tokens: list[Token], home: Home, today: date, answers: Answers, is_request: bool
) -> Timetable:
    second_now = -1
    if isinstance(today, datetime):
        second_now = today.hour * 3600 + today.minute * 60 + today.second
        today = today.date()
    start = times.only_date(tokens, "start", today)
    if answers.first_day:
        start = date.fromisoformat(answers.first_day)
    return Timetable(
        answers=answers,
        today=today,
        second_now=second_now,
        start=start,
        end=times.only_date(tokens, "end", today),
        is_request=is_request,
        names_today=any(x.text.lower() in ("today", "tonight") for x in tokens),
        starts_in_evening=not answers.first_day and _starts_in_evening(tokens),
        senses_meals=_senses_meals(home),
        words_by_slot=notes.words_by_slot(tokens, home),
    )


def _starts_in_evening(tokens: list[Token]) -> bool:
    """Whether the start is "tonight" or "Friday evening", and not "Friday, evening 2 tablets"."""
    for place, token in enumerate(tokens):
        if token.kind == "start":
            after = tokens[place + 1 : place + 3]
            names_a_dose = any(x.kind in ("amount", "slot") for x in after[1:])
            is_evening = any(x.text.lower() in ("evening", "night") for x in after[:1])
            return token.text.lower().endswith("tonight") or (is_evening and not names_a_dose)
    return False


def _without_evening_of_start(tokens: list[Token]) -> list[Token]:
    """In "from tomorrow evening, 1 at night", the evening is not the time of a second dose."""
    if not _starts_in_evening(tokens):
        return tokens
    at = 1 + next(place for place, token in enumerate(tokens) if token.kind == "start")
    is_evening = any(x.text.lower() in ("evening", "night") for x in tokens[at : at + 1])
    goes_on = any(x.kind in ("and", "clock") for x in tokens[at + 1 : at + 2])
    rest = tokens[:at] + tokens[at + 1 :]
    has_own_times = any(token.kind in ("slot", "clock") for token in rest)
    return rest if is_evening and has_own_times and not goes_on else tokens


def _senses_meals(home: Home) -> bool:
    """Whether this home can tell when a meal ends."""
    rule, problems = load_rule("x", "x.toml", 'say = "x"\nwhen = "dinner ends"', home, None)
    return rule is not None and not problems


def pillbox_of(home: Home) -> str | None:
    """The home's pillbox, if it has just one."""
    boxes = [x for x in names_in(home).things["pillbox"] if home.sensors[x].kind == "contact"]
    return boxes[0] if len(boxes) == 1 else None
