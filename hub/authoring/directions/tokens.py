"""Splits a direction into tokens, by the word lists beside this file.

Every character ends up in a token. What no list knows is a token of the kind "unknown".
"""

import re
import tomllib
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any

from hub.authoring.directions.clocks import with_clock_times, with_windows_listed

# A match may not end inside a word or a number.
_BOUNDARY = r"(?:(?<![a-z])|(?![a-z]))(?:(?<!\d)|(?![.,/:]?\d))"
_UNKNOWN = re.compile(r"[a-zÀ-ɏ']+|\d+(?:[.,/:]\d+)*|[ァ-ヿ]+|.", re.DOTALL)
_PART = re.compile(r"(?<!\?P)<(\w+)>")
_KANJI_DIGITS = "一二三四五六七八九"
_RUN_TOGETHER = re.compile(
    r"(?i)\b(take|tablets?|capsules?|mouth|daily|day|days)"
    r"(?=(?:one|two|by|daily|twice|once|every|at|for|with|then|as)\b)"
)
_LENGTH = re.compile(
    r"(?P<n>\d[\d./]*|(?:three |a )?quarters?|(?:\w+ty[ -])?\b[a-z]+)(?: of)?(?: an)? ?"
    r"(?P<unit>h(?:ou)?rs?|(?<![a-z])[hm]|min(?:ute)?s?)\b(?P<half> and a half)?"
)
_CHANGE_AFTER = re.compile(
    r"(?i)\b(?:(?:and )?then |and )?(?P<verb>increas|decreas|reduc)(?:e|ing)(?: the dose)? to "
    r"(?P<amount>(?:[^,.;]|\.\d){1,40}?),? (?P<wait>after \w{1,8} (?:day|week|month)s?)\.?$"
)
_FORMER_AMOUNT = re.compile(
    r"(?i) ?\((?:was|previously|(?:increased|reduced|changed|up|down) from) "
    r"\d[\d.]{0,6} ?(?:mg|mcg|micrograms?|ml|units?|tablets?)\)"
)
_TEA_AFTER_A_MEAL = re.compile(
    r"(?i)\b(?:breakfast|lunch)(?: ?time)?(?:,? and|,| &)(?: at)? tea"
    r"(?=$|[,.;]| (?:every|daily|for)\b)"
)
_ON_AS_NEEDED = re.compile(r"(?i)\bon(?= (?:prn|(?:as|when|if) (?:needed|required))\b)")
_UNITS_BY_LETTER = {"T": "錠", "C": "カプセル", "P": "包"}  # "3T" on a Japanese prescription.
_UNIT_AS_A_LETTER = re.compile(r"(?:(?<=[ 回日]\d)|(?<=[ 回日]\d\d)|(?<=\d\.5))[TCP](?![A-Za-z])")
_TIMES_A_DAY = {"bd": 2, "bid": 2, "tds": 3, "tid": 3, "qds": 4, "qid": 4}
_LIMIT_IN_SHORT = re.compile(rf"(?i)\b(up to|max|maximum) ({'|'.join(_TIMES_A_DAY)})\b")
_DAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,7}"
_NOT_ON_EITHER = re.compile(
    rf"(?i)\b((?:not|except)(?: on)? {_DAY}(?:, {_DAY}){{0,5}}),? n?or (?={_DAY}|on )"
)
_DAY_AND_MONTH = re.compile(
    r"(?i)\b(until|till|through|from|starting) (\d\d?)/(\d\d?)(?![\d/]| ?m[gc])"
)
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


class Unclear(Exception):
    """A direction cannot be followed safely. `why` is a key of the catalogue's [label] table."""

    def __init__(self, why: str, words: str = "") -> None:
        super().__init__(why, words)
        self.why = why
        self.words = words


@dataclass(frozen=True)
class Token:
    """Some words with one meaning, such as "twice a day"."""

    kind: str
    text: str
    start: int
    value: str = ""  # For a kind that is a table in the word lists: which entry.
    groups: dict[str, str] = field(default_factory=dict)  # The pattern's named groups that matched.

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def whole(self, group: str = "n") -> int:
        """The whole number in a group, and 1 if the group is absent or empty."""
        number = int(number_of(self.groups.get(group) or "1"))
        if number < 1:
            raise Unclear("not_understood", self.text)
        return number

    def range(self) -> tuple[int, int]:
        """The two ends of "4 to 6 hours". They are equal for "6 hours"."""
        low = self.whole()
        high = self.whole("m") if "m" in self.groups else low
        if high < low:
            raise Unclear("not_understood", self.text)
        return low, high


@cache
def word_list(language: str) -> dict[str, Any]:
    """The contents of english.toml, japanese.toml or spoken.toml."""
    return tomllib.loads((Path(__file__).parent / f"{language}.toml").read_text(encoding="utf-8"))


def _of_both(table: str) -> dict[str, Any]:
    return {**word_list("english")[table], **word_list("japanese")[table]}


def _expanded(source: str) -> str:
    """A pattern of the word lists as a regular expression."""
    parts = _of_both("parts") | {"unit": "|".join(_of_both("units").values())}
    while _PART.search(source):
        source = _PART.sub(lambda name: f"({parts[name[1]]})", source)
    return re.sub(r"(?<!\\)\((?!\?)", "(?:", source).replace(" ", "[ -]?")


@cache
def _patterns(language: str) -> list[tuple[str, str, re.Pattern[str]]]:
    """Each way of writing a token, with its kind and value."""
    found = []
    for kind, entry in word_list(language)["tokens"].items():
        for value, lines in (entry if isinstance(entry, dict) else {"": entry}).items():
            for line in lines.strip().splitlines():
                found.append((kind, value, re.compile(f"(?:{_expanded(line)}){_BOUNDARY}")))
    return found


def unit_of(written: str) -> str:
    """A unit's entry in the word lists, such as "tablet tablets" for "tabs". Empty if none."""
    for entry, pattern in _of_both("units").items():
        if re.fullmatch(_expanded(pattern), written):
            return entry
    return ""


def number_of(written: str) -> Fraction:
    """The value of "2", "1,000", "1 1/2", "twenty-one" or "one and one-half"."""
    written = re.sub(r"(?:one|1|a)?[ -]?half|半", " 1/2", written.replace(",", ""))
    written = re.sub(r"three[ -]?quarters?", " 3/4", written)
    written = re.sub(r"(?:one|a)?[ -]?quarters?", " 1/4", written)
    written = re.sub(r"(?<=ty)(?=[a-z])|and|&|(?<=\d)(?:st|nd|rd|th)", " ", written)
    words = word_list("english")["numbers"] | {"初": 1}
    parts = written.replace("-", " ").split()
    if any(part not in words and not re.fullmatch(r"[\d./]+", part) for part in parts):
        raise ValueError(written)
    return sum((Fraction(words.get(part, part)) for part in parts), Fraction(0))


def minutes_in(words: str) -> int:
    """The length in "20 mins", "two hours" or "half an hour". It is 0 if there is none."""
    found = _LENGTH.search(words.lower())
    if not found:
        return 0
    try:
        number = number_of(found["n"]) + Fraction(1 if found["half"] else 0, 2)
    except (ValueError, ZeroDivisionError):
        return 0
    return int(number * (60 if found["unit"].startswith("h") else 1))


def tidied(text: str) -> str:
    """A label's text with one spelling for digits, fractions, spaces and dotted abbreviations."""
    text = re.sub(r"(?<=\d)(?=[¼½¾])", " ", text)
    text = unicodedata.normalize("NFKC", text).replace("⁄", "/").replace("’", "'").replace("×", "x")
    text = " ".join(text.split())
    text = re.sub(
        r"(?i)(?<![a-z])(?:[a-z]\.){1,3}[a-z]\b\.?", lambda x: x[0].replace(".", ""), text
    )
    text = re.sub(r"(?<=:\d\d),(?=\d)", ", ", text)
    text = re.sub(
        rf"[{_KANJI_DIGITS}十]{{1,3}}(?=[日回錠包滴枚時週個]|カプセル|単位)", _in_digits, text
    )
    if re.search("[ぁ-ヿ一-鿿]", text):
        text = _UNIT_AS_A_LETTER.sub(lambda x: _UNITS_BY_LETTER[x[0]], text)
    text = re.sub(r"([朝昼夕][・、]?){1,2}[昼夕晩]の?食直?[前後]", _each_meal, text)
    text = re.sub(r"(?i)(?<=[a-z])\(s\)", "s", text)
    text = re.sub(
        r"(?i)\b(morning|noon)(,? and|,| &) (evening) meals", r"\1 meal and \3 meal", text
    )
    if not re.search(r"(?i)dinner|supper", text):  # Beside those, tea may be a drink or a snack.
        text = _TEA_AFTER_A_MEAL.sub(r"\g<0> time", text)
    text = re.sub(r"(?<![\d/.-])([0-4])-([0-4])-([0-4])(?![\d/-])", _by_time_of_day, text)
    text = re.sub(r"(?i)\ba whole one\b", "1", text)
    text = _ON_AS_NEEDED.sub("at night", text)
    text = re.sub(r"(?i)\b(one[ -]half|[\w/]{1,9}) ?\((one[ -]half|[\w/]{1,9})\)", _said_once, text)
    text = with_windows_listed(with_clock_times(_FORMER_AMOUNT.sub("", text)))
    text = _LIMIT_IN_SHORT.sub(lambda x: f"{x[1]} {_TIMES_A_DAY[x[2].lower()]} times a day", text)
    text = _NOT_ON_EITHER.sub(r"\1 and ", text)
    text = _DAY_AND_MONTH.sub(_with_month_named, text)
    text = re.sub(r"(?<![\d/.])(\d\d?)[/.](\d\d?)[/.](20\d\d)(?!\d)", _as_iso_date, text)
    return _RUN_TOGETHER.sub(r"\1 ", _with_wait_first(text))


def _as_iso_date(found: re.Match[str]) -> str:
    """ "20/01/2027" as "2027-01-20". One that can be read two ways is left, to be asked about."""
    month, day = sorted(map(int, found.groups()[:2]))
    return f"{found[3]}-{month:02}-{day:02}" if day > 12 or day == month else found[0]


def _with_month_named(found: re.Match[str]) -> str:
    """ "Until 22/1" as "until 22 jan". One that can be read two ways is left, to be asked about."""
    month, day = sorted(map(int, found.groups()[1:]))
    is_clear = 1 <= month <= len(MONTHS) and (day > len(MONTHS) or day == month)
    return f"{found[1]} {day} {MONTHS[month - 1]}" if is_clear else found[0]


def _with_wait_first(text: str) -> str:
    """ "Increase to 5 mg after 2 weeks" as "after 2 weeks increase to 5 mg".

    Among further steps it is left, since the weeks could count from the start or from the last.
    """
    found = _CHANGE_AFTER.search(text)
    if not found or re.search(r"(?i)\b(then|after|for \d)", text[: found.start()]):
        return text
    verb = {"i": "increase", "d": "decrease", "r": "reduce"}[found["verb"][0].lower()]
    change = f"{found['wait']} {verb} to {found['amount']}"
    return f"{text[: found.start()]}{change}{text[found.end() :]}"


def _in_digits(kanji: re.Match[str]) -> str:
    """ "十四" as "14"."""
    tens, ten, ones = kanji[0].rpartition("十")
    if len(tens) > 1 or len(ones) > 1 or tens == "十":
        return kanji[0]
    number = _KANJI_DIGITS.index(ones) + 1 if ones else 0
    if ten:
        number += 10 * (_KANJI_DIGITS.index(tens) + 1 if tens else 1)
    return str(number)


def _each_meal(meals: re.Match[str]) -> str:
    """ "朝夕食後" as "朝食後・夕食後"."""
    return "・".join(f"{meal}食{meals[0][-1]}" for meal in re.findall("[朝昼夕晩]", meals[0]))


def _said_once(pair: re.Match[str]) -> str:
    """ "one (1)" as "one". Numbers that differ are left, to be asked about."""
    try:
        first, second = (number_of(each.lower()) for each in pair.groups())
    except (ValueError, ZeroDivisionError):
        return pair[0]
    return pair[1] if first == second else pair[0]


def _by_time_of_day(code: re.Match[str]) -> str:
    """ "1-0-2" as "1 morning, 2 night". If it goes with meals, those are its three times."""
    parts = ["morning", "noon", "night"]
    if meals := re.search(r"(?i)\b(with|before|after) (?:meals|food)\b", code.string):
        how = "" if meals[1].lower() == "with" else f"{meals[1]} "
        parts = [f"{how}{meal} time" for meal in ("breakfast", "lunch", "dinner")]
    amounts = zip(code.groups(), parts, strict=True)
    return ", ".join(f"{amount} {part}" for amount, part in amounts if amount != "0") or code[0]


def tokens_of(text: str) -> list[Token]:
    """The tokens of a text that has been `tidied`."""
    return list(_scan(text))


def _scan(text: str) -> Iterator[Token]:
    lower = re.sub("[A-Z]+", lambda letters: letters[0].lower(), text)
    patterns = _patterns("english")
    if not text.isascii():
        patterns = patterns + _patterns("japanese")
    at = 0
    while at < len(text):
        if text[at] == " ":
            at += 1
            continue
        best: Token | None = None
        for kind, value, pattern in patterns:
            found = pattern.match(lower, at)
            words = text[at : found.end()].rstrip() if found else ""
            if found and len(words) > (len(best.text) if best else 0):
                groups = {k: v for k, v in found.groupdict().items() if v is not None}
                best = Token(kind, words, at, value, groups)
        if best is None:
            unknown = _UNKNOWN.match(lower, at)
            best = Token("unknown", text[at : unknown.end() if unknown else at + 1], at)
        yield best
        at = best.end


def may_bear_on_the_dose(word: str, is_as_needed: bool) -> bool:
    """Whether an unknown word could be a number, a time, a condition or a slip for one of those.

    A dose that is taken as needed is never prompted, so a condition for it may stand as a note.
    """
    word = word.lower()
    english = word_list("english")["words"]
    if any(each.isnumeric() for each in word):
        return True
    if not word.isascii():
        return any(each in word for each in word_list("japanese")["words"]["timing"].split())
    if is_as_needed and word in english["conditions"].split():
        return False
    if word in english["caution"].split() or word.endswith("n't"):
        return True
    if len(word) <= 3:
        return word not in english["short"].split()
    return bool(get_close_matches(word, english["timing"].split(), n=1, cutoff=0.8))
