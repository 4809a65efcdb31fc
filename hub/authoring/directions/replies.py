"""Reads the reply to a question about a label: times of day, weekdays, or a first day."""

import re
from dataclasses import replace
from datetime import date, timedelta

from hub.authoring.directions import day_totals, times
from hub.authoring.directions.clauses import slots_of
from hub.authoring.directions.label import MAX_LABEL, Label
from hub.authoring.directions.timetable import Answers
from hub.authoring.directions.tokens import Token, Unclear, tidied, tokens_of, word_list
from hub.home.model import Home

_BARE_DATE_JA = re.compile(r"(今日|本日|今夜|あした|明後日|\d月\d\d?日)(?!から|より|まで)")
_READ = ("clock", "slot", "weekdays", "start", "one_day")
_MEANING_NOTHING = ("filler", "verb", "lead_in", "and", "comma", "full_stop", "then", "daily")


def names_a_time(text: str) -> bool:
    """Whether a reply has a time of day in it."""
    return any(token.kind in ("clock", "slot") for token in tokens_of(tidied(text[:MAX_LABEL])))


def with_answer(
    answers: Answers, text: str, label: Label, home: Home, today: date
) -> Answers | None:
    """`answers` with what a reply gives. None if the reply holds anything else."""
    if label.doubt and (answer := day_totals.answer_in(text[:MAX_LABEL], label.doubt)):
        return replace(answers, each_or_day=answer)
    chatter = word_list("english")["words"]["in_a_reply"].split()
    text = _BARE_DATE_JA.sub(r"\1から", tidied(text[:MAX_LABEL]))
    tokens = [x for x in tokens_of(text) if x.text.lower() not in chatter]
    if tokens and tokens[0].kind == "clock":
        tokens = [_as_an_hour(token) for token in tokens]
    if any(token.kind not in (*_READ, *_MEANING_NOTHING) for token in tokens):
        return None
    if not label.missing and tokens and "and" in (tokens[0].kind, tokens[-1].kind):
        return None  # "Also at 8pm" adds to the direction, and replaces nothing.
    try:
        slots = slots_of(tokens, home)
        answers = _with_days(answers, tokens, label, today)
    except Unclear:
        return None
    if not all(slot.is_sure for slot in slots):
        return None
    seconds = {slot.second for slot in slots}
    if not seconds:
        return answers
    # Times that are too few are kept, so that they may be given one at a time.
    if label.missing == "times" and len(seconds.union(answers.times)) <= label.wanted[1]:
        seconds.update(answers.times)
    return replace(answers, times=tuple(sorted(seconds)))


def _as_an_hour(token: Token) -> Token:
    """The second 8 of "at 8 in the morning and 8 at night". A smaller number may be an amount."""
    if token.kind == "amount" and token.text.isdecimal() and 5 <= int(token.text) <= 12:
        return replace(token, kind="clock", groups={"hour": token.text})
    return token


def is_only_numbers(text: str) -> bool:
    """Whether a reply is such as "9" or "8 and 8", which could be times as well as amounts."""
    tokens = [x for x in tokens_of(tidied(text[:MAX_LABEL])) if x.kind not in _MEANING_NOTHING]
    is_bare = all(x.kind in ("amount", "clock") and "unit" not in x.groups for x in tokens)
    return is_bare and any(token.kind == "amount" for token in tokens)


def _with_days(answers: Answers, tokens: list[Token], label: Label, today: date) -> Answers:
    start = times.only_date(tokens, "start", today)
    if any(token.kind == "one_day" for token in tokens):
        start = today
    weekdays = sorted({n for x in tokens if x.kind == "weekdays" for n in times.weekdays_of(x)})
    if weekdays:
        answers = replace(answers, weekdays=tuple(weekdays))
    if len(weekdays) == 1 and label.missing == "first_day" and not start:
        start = today + timedelta((weekdays[0] - today.weekday()) % 7)
    return replace(answers, first_day=start.isoformat()) if start else answers
