"""A strict reader of what people say about medicines that exist: all of a sentence, or nothing.

The phrasings are in vocabulary/medicine_talk.toml, which explains how they are matched.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import cache

from hub.authoring.medicines.names import (
    names_of,
)
from hub.authoring.medicines.request import Request, When
from hub.authoring.medicines.tokens import (
    Language,
    Token,
    Unclear,
    expanded,
    only,
)
from hub.authoring.medicines.when_words import (
    as_clock,
    further_days,
    read_ago,
    read_when,
)
from hub.authoring.reading.vocabulary import is_japanese, table
from hub.authoring.reading.words import opens_as_a_reminder, tidy
from hub.triggers.book import Rule

MAX_CHARS = 200
_ABOUT_THE_PAST = ("took", "not_taken", "did", "last")
_REPEATS = {"took_again": "again", "took_twice": "times", "took_times": "times"}
_REPEATS |= {"took_several": "several"}
_COUNTS = ("AMOUNT", "NUMBER of", "NUMBER MED", "NUMBER CLASS", "NUMBER more", "NUMBER extra")
# These are read back and wait for a yes, so a reason beside them may be left unread.
_CONFIRMED = (
    "withhold",
    "pause",
    "decline",
    "amount",
    "amount_unsaid",
    "one_day",
    "extend",
    "stop",
    "restart",
    "move",
    "skip",
)
_NOUNS = ("MED", "CLASS", "PILLS", "MEDICINE")


def read(text: str, medicines: Iterable[Rule], now: datetime, resident: str = "") -> Request | None:
    """The request that the text makes, or None unless every word of it is accounted for.

    The exception is the reason for a change, as in "her INR is high, so no warfarin tonight".
    """
    if len(text) > MAX_CHARS:
        return None
    language = Language("ja" if is_japanese(text) else "en")
    names = names_of(medicines, language)
    whole = _read_whole(text, names, language, now, resident)
    if whole and not whole.kind.startswith("unclear"):
        return whole
    if several := _read_amounts(text, lambda x: _read_whole(x, names, language, now, resident)):
        return several
    for order, reason in _orders_and_reasons(tidy(text).lower(), language):
        if _is_only_a_reason(reason, names, language, resident):
            request = _read_whole(order, names, language, now, resident)
            if request and request.noun and request.kind in _CONFIRMED:
                return replace(request, without_reason=order)
    return whole


def _read_amounts(text: str, read_one: Callable[[str], Request | None]) -> Request | None:
    """Read "change the morning insulin to 16 units and the evening to 10 units".

    A first day or a length that is said once holds for all.
    """
    head, *rest = re.split(r",? and (?!(?:a|one)[ -]half)|, ", tidy(text).lower())
    first = read_one(head) if rest else None
    if not (first and first.kind == "amount" and first.noun):
        return None
    parts = [first]
    for words in rest:
        which, to, amount = words.partition(" to ")
        which = re.sub(" (one|dose)$", "", which)
        sentences = [f"{which} to {amount}", f"{which} {first.word} to {amount}"]
        for sentence in sentences if to else [f"{first.word} to {words}"]:
            part = read_one(f"change {sentence}")
            if part and (part.kind, part.named) == ("amount", first.named):
                parts.append(part)
                break
        else:
            return None
    dated = [part for part in parts if part.start or part.days] or [first]
    if len(dated) > 1 or not all(part.which for part in parts):
        return None
    start, is_weekday, days = dated[0].start, dated[0].starts_on_a_weekday, dated[0].days
    parts = [replace(x, start=start, starts_on_a_weekday=is_weekday, days=days) for x in parts]
    return replace(parts[0], more=tuple(parts[1:]))


def _orders_and_reasons(text: str, language: Language) -> Iterator[tuple[str, str]]:
    """Each way of cutting a sentence into an order, and a reason before or after it."""
    if text.endswith("?"):
        return
    for joint in re.finditer(expanded("<after_a_reason>", language.code), text):
        yield text[joint.end() :], text[: joint.start()]
    for joint in re.finditer(expanded("<before_a_reason>", language.code), text):
        yield text[: joint.start()], text[joint.end() :]


def _is_only_a_reason(
    words: str, names: dict[str, list[str]], language: Language, resident: str
) -> bool:
    """Whether a clause has no number, time, medicine, negation, condition or order of its own."""
    words = re.sub(expanded("<harmless_reason>", language.code), "", words)
    skeleton, _ = _skeleton(words, names, language, resident)
    return not re.search(expanded("<more_than_a_reason>", language.code), skeleton)


def _read_whole(
    text: str, names: dict[str, list[str]], language: Language, now: datetime, resident: str
) -> Request | None:
    if opens_as_a_reminder(text):
        return None
    skeleton, tokens = _skeleton(text, names, language, resident)
    for kind, pattern in _requests(language.code):
        if found := pattern.fullmatch(skeleton):
            phrasing = kind
            if kind.startswith("took_"):
                kind = "took"
            if kind in ("took", "not_taken") and tidy(text).endswith("?"):
                kind = "did"
            if kind.endswith("in_box") and tidy(text).endswith("?"):
                return None
            if kind in ("withhold", "stop") and re.fullmatch(r"(?i)no .*\?", tidy(text)):
                return None  # "No warfarin tonight?" is no order.
            if kind == "unclear_report" and tidy(text).endswith("?"):
                continue
            if kind.startswith("unclear"):
                named = tuple(tuple(names[x.words]) for x in tokens if x.name == "MED")
                return Request(kind, noun="MED", named=named)
            try:
                request = _request(kind, _by_group(found, tokens), names, language, now)
            except (Unclear, ValueError):  # ValueError: a date such as 30 February.
                continue
            if kind == "took":
                return _report(request, phrasing, skeleton, language)
            return replace(request, is_for_good=language.fits("for_good", skeleton))
    return None


def _skeleton(
    text: str, names: dict[str, list[str]], language: Language, resident: str
) -> tuple[str, list[Token]]:
    """A sentence as tokens. "2 ramipril tablets" is first made "2 tablets of ramipril"."""
    text = language.normalise(text)
    if language.code == "en" and names:
        name = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
        count, unit = (expanded(piece, "en") for piece in ("<quantity>", "<pills>"))
        text = re.sub(rf"(?<![\w:.])(?<!at )({count}) ({name}) ({unit})\b", r"\1 \3 of \2", text)
    return language.tokenise(text, names, resident.lower())


def _report(request: Request, phrasing: str, skeleton: str, language: Language) -> Request:
    """A request of the kind "took", with what its own phrasing adds."""
    amount = language.plain(request.amount) or ("1" if language.fits("just_one", skeleton) else "")
    times = 2 if phrasing == "took_twice" else 1
    if phrasing == "took_times":  # Its number counts doses, and not tablets.
        times, amount = int(amount), ""
    return replace(
        request,
        amount=amount,
        repeat="" if phrasing == "took_times" and times < 2 else _REPEATS.get(phrasing, ""),
        times=times,
        is_the_rest=phrasing == "took_the_rest",
        is_after_all=phrasing == "took_after_all",
    )


@dataclass(frozen=True)
class Gist:
    """What can be made out of a report of taking, even if it is not read whole."""

    named: tuple[str, ...]  # The rules.
    amounts: tuple[str, ...]
    has_sign_of_too_much: bool


def gist_of_report(text: str, medicines: Iterable[Rule], resident: str = "") -> Gist | None:
    """The gist of words that tell of a medicine having been taken. None for any other words."""
    language = Language("ja" if is_japanese(text) else "en")
    names = names_of(medicines, language)
    skeleton, tokens = _skeleton(text, names, language, resident)
    if not language.fits("tells_of_taking", skeleton):
        return None
    counts = (x for x in tokens if skeleton.startswith(_COUNTS, x.offset))
    return Gist(
        named=tuple(rule for x in tokens if x.name == "MED" for rule in names[x.words]),
        amounts=tuple(language.plain(token.words) for token in counts),
        has_sign_of_too_much=language.fits("tells_of_too_much", skeleton),
    )


@cache
def _requests(code: str) -> list[tuple[str, re.Pattern[str]]]:
    requests = table("medicine_talk")[code]["requests"]
    return [(kind, re.compile(expanded(source, code))) for kind, source in requests.items()]


def _by_group(found: re.Match[str], tokens: list[Token]) -> dict[str, list[Token]]:
    """The tokens in each named group, with "start2" as "start". The others are under "which"."""
    groups: dict[str, list[Token]] = defaultdict(list)
    for token in tokens:
        inside = (x for x in found.groupdict() if found.start(x) <= token.offset < found.end(x))
        groups[next(inside, "which").rstrip("234")].append(token)
    return groups


def _new_time(tokens: list[Token], which: When, language: Language, now: datetime) -> When:
    """Where a dose is moved to. "Next week's to Friday" stays in that week."""
    to = read_when([as_clock(x) for x in tokens], language, now, is_past=False)
    is_in_a_week = which.days > 1 and language.fits("bare_weekday", only(tokens, "DAY"))
    if is_in_a_week and to.day and which.day and to.day < which.day:
        return replace(to, day=to.day + timedelta(7))
    return to


def _after_start(until: When, start: date | None, tokens: list[Token], language: Language) -> When:
    """On a Monday, the end of "from Friday until Wednesday" is next week's Wednesday."""
    if not (start and until.day) or until.day > start:
        return until
    if not language.fits("bare_weekday", only(tokens, "DAY")):
        raise Unclear
    return replace(until, day=until.day + timedelta(7))


def _request(
    kind: str,
    groups: dict[str, list[Token]],
    names: dict[str, list[str]],
    language: Language,
    now: datetime,
) -> Request:
    def when(group: str) -> When:
        return read_when(groups[group], language, now, is_past=kind in _ABOUT_THE_PAST)

    tokens = groups["which"]
    noun = next((x for name in _NOUNS for x in tokens if x.name == name), Token("", "", 0))
    length = only(tokens, "LENGTH")
    days = next(iter(language.numbers_in(length)), 1) if length else 0
    each = only(tokens, "EACH").replace("weekends", "saturday sunday")
    start, is_a_week = when("start").day, when("start").days > 1
    return Request(
        kind,
        noun=noun.name,
        word=noun.words,
        named=tuple(tuple(names[x.words]) for x in tokens if x.name == "MED"),
        which=when("which"),
        at=when("at"),
        ago_s=read_ago(only(groups["at"], "AGO", "DELAY"), language),
        to=_new_time(groups["to"], when("which"), language, now),
        weekdays=tuple(n for n, name in enumerate(language.words["weekdays"]) if name in each),
        start=max(start, now.date()) if is_a_week and start else start,
        starts_on_a_weekday=language.fits("bare_weekday", only(groups["start"], "DAY")),
        without=tuple(rule for x in groups["but"] if x.name == "MED" for rule in names[x.words]),
        last=when("last").day,
        until=_after_start(when("until"), start, groups["until"], language),
        also=further_days(groups["also"], when("which").day, language, now.date()),
        amount=only(tokens, "AMOUNT", "NUMBER"),
        was=only(groups["was"], "AMOUNT"),
        days=days * 7 if language.fits("weeks", length) else days,
    )
