"""A strict reader of what people say about medicines that exist: all of a sentence, or nothing.

The phrasings are in vocabulary/medicine_talk.toml, which explains how they are matched.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from functools import cache
from typing import Any

from hub.authoring.drug_names import other_names
from hub.authoring.reading.vocabulary import is_japanese, table
from hub.authoring.reading.words import tidy
from hub.home.model import HOUR
from hub.home.times import DAY_S
from hub.triggers.book import Rule
from hub.triggers.medicine import amounts_of

MAX_CHARS = 200
NOON = 12 * HOUR
NIGHT_ENDS = 4 * HOUR  # Until then it is still "tonight".
# The hours in which a dose may be called by each name. They overlap, so a doubt is asked about.
PARTS = {
    "morning": range(NIGHT_ENDS, NOON),
    "midday": range(11 * HOUR, 15 * HOUR),
    "afternoon": range(NOON, 17 * HOUR),
    "evening": range(16 * HOUR, DAY_S),
    "night": range(17 * HOUR, DAY_S + NIGHT_ENDS),
    "bedtime": range(20 * HOUR, DAY_S + NIGHT_ENDS),
}
_ABOUT_THE_PAST = ("took", "not_taken", "did", "last")
_REPEATS = {"took_again": "again", "took_twice": "times", "took_times": "times"}
_REPEATS |= {"took_several": "several"}
_COUNTS = ("AMOUNT", "NUMBER of", "NUMBER MED", "NUMBER CLASS", "NUMBER more", "NUMBER extra")
# These are read back and wait for a yes, so a reason beside them may be left unread.
_CONFIRMED = (
    "withhold",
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


@dataclass(frozen=True)
class When:
    """A day, a part of the day and a clock time, as far as they were said."""

    day: date | None = None
    days: int = 1  # 7 for "this week".
    part: str = ""  # A key of PARTS.
    seconds: tuple[int, ...] = ()  # What the clock time can mean: two times for "at 7".

    def __bool__(self) -> bool:
        return bool(self.day or self.part or self.seconds)

    def has_time_of_day(self, second: int) -> bool:
        if self.seconds and second // 60 not in (each // 60 for each in self.seconds):
            return False
        return not self.part or second in PARTS[self.part] or second + DAY_S in PARTS[self.part]

    def has(self, at: datetime) -> bool:
        """Whether a local time fits. A night belongs to the day on which it began."""
        second = at.hour * HOUR + at.minute * 60
        day = at.date()
        if self.part and second not in PARTS[self.part]:
            day -= timedelta(1)
        is_that_day = self.day is None or 0 <= (day - self.day).days < self.days
        return is_that_day and self.has_time_of_day(second)


@dataclass(frozen=True)
class Request:
    """One sentence, read. `kind` is a key of the vocabulary's `requests`."""

    kind: str
    noun: str = ""  # The token for what it is about: one of _NOUNS, or empty for "it".
    word: str = ""  # That noun as it was said.
    named: tuple[tuple[str, ...], ...] = ()  # For each name that was said, the rules that it fits.
    which: When = field(default_factory=When)
    at: When = field(default_factory=When)
    ago_s: int | None = None
    to: When = field(default_factory=When)
    start: date | None = None
    starts_on_a_weekday: bool = False  # It was "from Monday", with no "this" or "next".
    last: date | None = None
    until: When = field(default_factory=When)  # When a medicine that is held is taken again.
    amount: str = ""  # As it was said. It may be a bare number.
    was: str = ""
    days: int = 0
    also: tuple[date, ...] = ()  # The later days of "on Monday and Tuesday".
    repeat: str = ""  # Of a dose that was taken: "again", some "times", or "several".
    times: int = 1  # How many doses were taken, if `repeat` is "times".
    without: tuple[str, ...] = ()  # The rules in "but not the aspirin".
    is_after_all: bool = False  # It takes back a skip, or a "not taken".
    is_for_good: bool = False
    is_the_rest: bool = False  # "I took the rest", of a dose that was begun.
    more: tuple["Request", ...] = ()  # The amounts for other times: "and the evening to 10 units".
    without_reason: str = ""  # The words that were read, if a reason beside them was left aside.

    @property
    def has_a_time(self) -> bool:
        """Whether it says which dose is meant, or when it was taken."""
        return bool(self.which or self.at or self.ago_s)


class _Unclear(Exception):
    """The words fit a phrasing, but name an impossible time, or two of a kind."""


def read(text: str, medicines: Iterable[Rule], now: datetime, resident: str = "") -> Request | None:
    """The request that the text makes, or None unless every word of it is accounted for.

    The exception is the reason for a change, as in "her INR is high, so no warfarin tonight".
    """
    if len(text) > MAX_CHARS:
        return None
    language = _Language("ja" if is_japanese(text) else "en")
    names = _names_of(medicines, language)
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


def _orders_and_reasons(text: str, language: "_Language") -> Iterator[tuple[str, str]]:
    """Each way of cutting a sentence into an order, and a reason before or after it."""
    if text.endswith("?"):
        return
    for joint in re.finditer(_expanded("<after_a_reason>", language.code), text):
        yield text[joint.end() :], text[: joint.start()]
    for joint in re.finditer(_expanded("<before_a_reason>", language.code), text):
        yield text[: joint.start()], text[joint.end() :]


def _is_only_a_reason(
    words: str, names: dict[str, list[str]], language: "_Language", resident: str
) -> bool:
    """Whether a clause has no number, time, medicine, negation, condition or order of its own."""
    words = re.sub(_expanded("<harmless_reason>", language.code), "", words)
    skeleton, _ = _skeleton(words, names, language, resident)
    return not re.search(_expanded("<more_than_a_reason>", language.code), skeleton)


def _read_whole(
    text: str, names: dict[str, list[str]], language: "_Language", now: datetime, resident: str
) -> Request | None:
    skeleton, tokens = _skeleton(text, names, language, resident)
    for kind, pattern in _requests(language.code):
        if found := pattern.fullmatch(skeleton):
            phrasing = kind
            if kind.startswith("took_"):
                kind = "took"
            if kind in ("took", "not_taken") and tidy(text).endswith("?"):
                kind = "did"
            if kind in ("withhold", "stop") and re.fullmatch(r"(?i)no .*\?", tidy(text)):
                return None  # "No warfarin tonight?" is no order.
            if kind == "unclear_report" and tidy(text).endswith("?"):
                continue
            if kind.startswith("unclear"):
                named = tuple(tuple(names[x.words]) for x in tokens if x.name == "MED")
                return Request(kind, noun="MED", named=named)
            try:
                request = _request(kind, _by_group(found, tokens), names, language, now)
            except (_Unclear, ValueError):  # ValueError: a date such as 30 February.
                continue
            if kind == "took":
                return _report(request, phrasing, skeleton, language)
            return replace(request, is_for_good=language.fits("for_good", skeleton))
    return None


def _skeleton(
    text: str, names: dict[str, list[str]], language: "_Language", resident: str
) -> tuple[str, list["_Token"]]:
    """A sentence as tokens. "2 ramipril tablets" is first made "2 tablets of ramipril"."""
    text = language.normalise(text)
    if language.code == "en" and names:
        name = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
        count, unit = (_expanded(piece, "en") for piece in ("<quantity>", "<pills>"))
        text = re.sub(rf"(?<![\w:.])(?<!at )({count}) ({name}) ({unit})\b", r"\1 \3 of \2", text)
    return language.tokenise(text, names, resident.lower())


def _report(request: Request, phrasing: str, skeleton: str, language: "_Language") -> Request:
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
    language = _Language("ja" if is_japanese(text) else "en")
    names = _names_of(medicines, language)
    skeleton, tokens = _skeleton(text, names, language, resident)
    if not language.fits("tells_of_taking", skeleton):
        return None
    counts = (x for x in tokens if skeleton.startswith(_COUNTS, x.offset))
    return Gist(
        named=tuple(rule for x in tokens if x.name == "MED" for rule in names[x.words]),
        amounts=tuple(language.plain(token.words) for token in counts),
        has_sign_of_too_much=language.fits("tells_of_too_much", skeleton),
    )


def completed(sentence: str, reply: str, **values: str) -> str:
    """One of the vocabulary's `sentences`, made whole with the reply to a question."""
    language = _Language("ja" if is_japanese(reply + values.get("said", "")) else "en")
    reply = re.sub(_expanded("<reply_padding>", language.code), "", language.normalise(reply))
    return str(language.words["sentences"][sentence]).format(reply=reply, **values)


def names_another_day(text: str) -> bool:
    """Whether a text names any day but today."""
    language = _Language("ja" if is_japanese(text) else "en")
    _, tokens = language.tokenise(language.normalise(text), (), "")
    days = (token.words for token in tokens if token.name in ("DAY", "DAYPART", "WEEK"))
    return any(not language.fits("today", day) for day in days)


def is_such(piece: str, text: str) -> bool:
    """Whether all of a text fits one of the vocabulary's `pieces`, in either language."""
    return any(_Language(code).fits(piece, tidy(text).lower()) for code in ("en", "ja"))


def medicine_named_in(text: str, medicines: Iterable[Rule]) -> str | None:
    """The rule of the first of these medicines that a text names."""
    return next(iter(medicines_named_in(text, medicines)), None)


def medicines_named_in(text: str, medicines: Iterable[Rule]) -> list[str]:
    """The rules that the first name of a medicine in a text fits."""
    language = _Language("ja" if is_japanese(text) else "en")
    names = _names_of(medicines, language)
    _, tokens = language.tokenise(language.normalise(text), names, "")
    return next((names[token.words] for token in tokens if token.name == "MED"), [])


def names_a_time(text: str) -> bool:
    """Whether words such as "the evening metformin" pick out a time or a day."""
    language = _Language("ja" if is_japanese(text) else "en")
    _, tokens = language.tokenise(language.normalise(text), (), "")
    return any(token.name in ("DAY", "DAYPART", "PART", "WEEK", "CLOCK") for token in tokens)


def class_named_in(text: str) -> str:
    """A text's word for a class of medicine, such as "antibiotic", or nothing."""
    language = _Language("ja" if is_japanese(text) else "en")
    _, tokens = language.tokenise(language.normalise(text), (), "")
    return next((token.words for token in tokens if token.name == "CLASS"), "")


def short_name(rule: Rule) -> str:
    """A medicine's name without its strength, as people say it: "warfarin"."""
    name = tidy(rule.medicine.name if rule.medicine else rule.name).lower()
    name = re.sub("^(your|my|the) ", "", name)
    return re.sub(r"(?<![a-z])\d.*", "", name).strip() or name


@dataclass(frozen=True)
class _Token:
    name: str
    words: str
    offset: int  # In the skeleton.


@dataclass(frozen=True)
class _Language:
    code: str

    @property
    def words(self) -> dict[str, Any]:
        return dict(table("medicine_talk")[self.code])

    def fits(self, piece: str, text: str) -> bool:
        return re.fullmatch(_expanded(f"<{piece}>", self.code), text) is not None

    def normalise(self, text: str) -> str:
        text = tidy(text).lower()
        for written, standard in self.words["spellings"].items():
            text = re.sub(written, standard, text)
        return " ".join(text.split())

    def tokenise(self, text: str, names: Iterable[str], resident: str) -> tuple[str, list[_Token]]:
        """The text with each token's name in place of its words, and those tokens."""
        sources = {"MED": "|".join(map(re.escape, sorted(names, key=len, reverse=True)))}
        sources |= {name: _expanded(x, self.code) for name, x in self.words["tokens"].items()}
        sources["WHO"] = re.escape(resident)
        pattern = "|".join(f"(?P<{name}>{source})" for name, source in sources.items() if source)
        if self.code == "en":
            pattern = rf"(?<![\w.,/:-])(?:{pattern})(?![\w.,/:-])"
        skeleton, end, tokens = "", 0, []
        for found in re.finditer(pattern, text):
            skeleton += text[end : found.start()]
            tokens.append(_Token(str(found.lastgroup), found[0], len(skeleton)))
            skeleton += tokens[-1].name
            end = found.end()
        return skeleton + text[end:], tokens

    def numbers_in(self, text: str) -> list[int]:
        spelt = self.words["numbers"]
        return [spelt.get(x) or int(x) for x in re.findall(rf"\d+|{'|'.join(spelt)}", text)]

    def plain(self, amount: str) -> str:
        """An amount in digits and short units: "12 mg" for "twelve milligrams"."""
        spelt = self.words["numbers"]
        amount = re.sub(rf"^({'|'.join(spelt)})", lambda found: str(spelt[found[0]]), amount)
        for written, short in self.words["weights"].items():
            amount = re.sub(written, short, amount)
        return amount

    def look_up(self, name: str, text: str) -> Any:
        """The value, in one of the vocabulary's tables, of the first word that the text has."""
        return next((value for word, value in self.words[name].items() if word in text), None)


@cache
def _expanded(source: str, code: str) -> str:
    """A pattern of the vocabulary, with its lines joined and each <piece> written out."""
    pieces = table("medicine_talk")[code]["pieces"]
    source = re.sub(r"\((?!\?)", "(?:", "|".join(source.strip().splitlines()))
    return re.sub(r"(?<!\?P)<(\w+)>", lambda x: f"(?:{_expanded(pieces[x[1]], code)})", source)


@cache
def _requests(code: str) -> list[tuple[str, re.Pattern[str]]]:
    requests = table("medicine_talk")[code]["requests"]
    return [(kind, re.compile(_expanded(source, code))) for kind, source in requests.items()]


def _names_of(medicines: Iterable[Rule], language: _Language) -> dict[str, list[str]]:
    """Each way of naming a medicine, with the rules that it fits.

    "Latanoprost eye drops 50 mcg" is also "latanoprost", and "eye drops".
    """
    names: dict[str, list[str]] = defaultdict(list)
    others: dict[str, list[str]] = defaultdict(list)  # Brands and translations, which give way.
    for rule in medicines:
        assert rule.medicine
        whole = language.normalise(rule.medicine.name)
        bare = short_name(rule)
        words = re.findall(r"[^\W_][\w-]*", bare)[:6]
        runs = [words[a:b] for b in range(len(words) + 1) for a in range(b)]
        found = {language.normalise(" ".join(run)) for run in runs}
        found |= {*re.findall("[ァ-ヿ]{3,}", bare), rule.name.lower().replace("_", " ")}
        for name in other_names(rule.medicine.name):
            others[name].append(rule.name)
        kept = {name for name in found if _tells_apart(name, language)}
        for name in filter(None, kept | {whole, re.sub(r"(?<=\d) ", "", whole)}):
            names[name].append(rule.name)
        for name in _classes_of(rule, language):
            if rule.name not in names[name]:
                names[name].append(rule.name)
    return others | names


def _classes_of(rule: Rule, language: _Language) -> list[str]:
    """Such words as "insulin" for Humulin, where its name or its amount shows that."""
    medicine = rule.medicine
    assert medicine
    labels = [language.normalise(f"{medicine.name} {each}") for each in amounts_of(medicine)]
    return [
        name
        for name, source in language.words["members"].items()
        if any(re.search(_expanded(source, language.code), label) for label in labels)
    ]


def _tells_apart(name: str, language: _Language) -> bool:
    """Whether some words of a name can stand for it. "Evening" and "tablets" cannot."""
    if len(name) < (3 if name.isascii() else 2) or is_such("not_a_name", name):
        return False
    skeleton, tokens = language.tokenise(name, (), "")
    if skeleton == "CLASS" or not tokens:
        return True
    return bool(re.sub("[A-Z ]", "", skeleton))


def _by_group(found: re.Match[str], tokens: list[_Token]) -> dict[str, list[_Token]]:
    """The tokens in each named group, with "start2" as "start". The others are under "which"."""
    groups: dict[str, list[_Token]] = defaultdict(list)
    for token in tokens:
        inside = (x for x in found.groupdict() if found.start(x) <= token.offset < found.end(x))
        groups[next(inside, "which").rstrip("234")].append(token)
    return groups


def _request(
    kind: str,
    groups: dict[str, list[_Token]],
    names: dict[str, list[str]],
    language: _Language,
    now: datetime,
) -> Request:
    def when(group: str) -> When:
        return _when(groups[group], language, now, is_past=kind in _ABOUT_THE_PAST)

    tokens = groups["which"]
    noun = next((x for name in _NOUNS for x in tokens if x.name == name), _Token("", "", 0))
    length = _only(tokens, "LENGTH")
    days = next(iter(language.numbers_in(length)), 1) if length else 0
    start, is_a_week = when("start").day, when("start").days > 1
    return Request(
        kind,
        noun=noun.name,
        word=noun.words,
        named=tuple(tuple(names[x.words]) for x in tokens if x.name == "MED"),
        which=when("which"),
        at=when("at"),
        ago_s=_ago(_only(groups["at"], "AGO", "DELAY"), language),
        to=_when([_as_clock(x) for x in groups["to"]], language, now, is_past=False),
        start=max(start, now.date()) if is_a_week and start else start,
        starts_on_a_weekday=language.fits("bare_weekday", _only(groups["start"], "DAY")),
        without=tuple(rule for x in groups["but"] if x.name == "MED" for rule in names[x.words]),
        last=when("last").day,
        until=when("until"),
        also=_further_days(groups["also"], when("which").day, language, now.date()),
        amount=_only(tokens, "AMOUNT", "NUMBER"),
        was=_only(groups["was"], "AMOUNT"),
        days=days * 7 if language.fits("weeks", length) else days,
    )


def _further_days(
    tokens: list[_Token], first: date | None, language: _Language, today: date
) -> tuple[date, ...]:
    """The days after the first. On a Wednesday, that of "Tuesday and Wednesday" is next week's."""
    days = (_day(token.words, language, today, is_past=False) for token in tokens)
    return tuple(day + timedelta(7) if first and day < first else day for day in days)


def _as_clock(token: _Token) -> _Token:
    return replace(token, name="CLOCK") if token.name == "NUMBER" else token


def _only(tokens: list[_Token], *names: str) -> str:
    """The words of the one token with any of these names, or nothing."""
    found = [token.words for token in tokens if token.name in names]
    if len(found) > 1:
        raise _Unclear
    return "".join(found)


def _ago(words: str, language: _Language) -> int | None:
    if not words:
        return None
    if language.fits("half_an_hour", words):
        return HOUR // 2
    count = next(iter(language.numbers_in(words)), 1)
    return count * (HOUR if language.fits("hours", words) else 60)


def _when(tokens: list[_Token], language: _Language, now: datetime, is_past: bool) -> When:
    part = language.look_up("parts", _only(tokens, "PART", "DAYPART")) or ""
    seconds = _clock(_only(tokens, "CLOCK"), language)
    in_part = tuple(second for second in seconds if When(part=part).has_time_of_day(second))
    if seconds and not in_part:
        raise _Unclear
    when = When(part=part, seconds=in_part)
    today = now.date()
    if not (words := _only(tokens, "DAY", "DAYPART", "WEEK")):
        return when
    if _only(tokens, "WEEK"):
        monday = today - timedelta(today.weekday())
        is_next = language.fits("next", words)
        return replace(when, day=monday + timedelta(7) if is_next else monday, days=7)
    day = _day(words, language, today, is_past)
    if part == "night" and day == today and now.hour * HOUR < NIGHT_ENDS:
        day -= timedelta(1)
    return replace(when, day=day)


def _clock(words: str, language: _Language) -> tuple[int, ...]:
    if not words:
        return ()
    if language.fits("noon", words):
        return (NOON,)
    hour, minute = [*language.numbers_in(words), 0][:2]
    if language.fits("half_past", words):
        minute = 30
    is_afternoon, is_forenoon = language.fits("afternoon", words), language.fits("forenoon", words)
    if hour > 23 or minute > 59 or (hour > 12 and is_forenoon):
        raise _Unclear
    early = hour % 12 * HOUR + minute * 60
    if is_afternoon or hour > 12:
        return (early + NOON,)
    return (early,) if is_forenoon else (early, early + NOON)


def _day(words: str, language: _Language, today: date, is_past: bool) -> date:
    """The date of "tomorrow", "Monday" or "15 January". It is the nearest on the side meant."""
    weekdays, months = language.words["weekdays"], language.words["months"]
    weekday = next((n for n, name in enumerate(weekdays) if name in words), None)
    if weekday is not None:
        ahead = (weekday - today.weekday()) % 7
        if language.fits("next", words):
            is_of_next_week = language.code == "ja"  # 来週 names the week, and "next" the day.
            ahead = weekday - today.weekday() + 7 if is_of_next_week else ahead or 7
        elif language.fits("last", words) or (is_past and ahead):
            ahead -= 7
        return today + timedelta(ahead)
    if numbers := [int(x) for x in re.findall(r"\d+", words)]:
        month = next((n for n, name in enumerate(months, 1) if name in words), numbers[0])
        dates = (date(today.year + n, month, numbers[-1]) for n in (-1, 0, 1))
        return min(dates, key=lambda day: abs(day - today))
    return today + timedelta(language.look_up("days_ahead", words))
