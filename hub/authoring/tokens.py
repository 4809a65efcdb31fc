"""Text to tokens: one spelling for each word, and a value for each number."""

import re
import unicodedata
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any

from hub.authoring.wording import table, word_set

_JAPANESE = "\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(
    rf"""(?P<date>[0-9]{{4}}-[0-9]{{1,2}}-[0-9]{{1,2}}|[0-9]{{1,2}}/[0-9]{{1,2}}(?:/[0-9]{{2,4}})?)
       | (?P<ordinal>[0-9]{{1,2}})(?:st|nd|rd|th)\b
       | (?P<digits>[0-9]{{1,9}}(?:[:.][0-9]{{1,2}}|\ :\ [0-9]{{2}})?)
       | (?P<kanji>[一二三四五六七八九十]+(?=[時分日月秒週回か]))
       | (?P<half>(?<![a-z])[ap]\.\ ?m\b\.?)
       | o['’\ ]?clock | ['’](?:s|m|ve|re|d|ll)\b
       | [^\W\d_{_JAPANESE}]+(?:(?<=n)['’]t\b)?
       | [^\s_]""",
    re.VERBOSE | re.IGNORECASE,
)
_JOINERS = "\u200c\u200d"  # Parts of some words and emoji.
SENTENCE_ENDS = frozenset(".;!?。")
PAUSES = SENTENCE_ENDS | frozenset(",、:—–")


@dataclass(frozen=True, slots=True)
class Token:
    word: str
    start: int
    end: int
    shapes: dict[str, Any] = field(default_factory=dict)  # number, ordinal, clock, date, …


def tidy(text: str) -> str:
    """Full-width digits become plain ones; control characters and line breaks become spaces."""
    plain = unicodedata.normalize("NFKC", text).replace("’", "'")
    plain = re.sub(r"\x1b\[[0-9;]*m", "", plain)  # Colours, pasted from a terminal.
    return " ".join("".join(c if c.isprintable() or c in _JOINERS else " " for c in plain).split())


def is_japanese(text: str) -> bool:
    """By its share of the text, so that a name in kanji does not change the language."""
    found = re.findall(f"[{_JAPANESE}]", text)
    return len(found) > len(re.findall("[A-Za-z]{2,}", text)) * 2


def split(text: str) -> list[str]:
    """The words of a name, or of a literal in the grammar."""
    if text.isascii() and text.isalpha():
        return [text.lower()]
    return [found[0].lower() for found in _TOKEN.finditer(text)]


def tokenize(text: str) -> list[Token]:
    tokens: list[Token] = []
    for found in _TOKEN.finditer(text):
        word = found[0].lower()
        if word == "-" and tokens and _joins_words(text, found.start(), tokens[-1].word):
            continue  # "twenty-five", "bi-weekly"
        if word == "." and tokens and text[tokens[-1].start : found.start()].lower() in _short():
            continue  # "Sept. 2", "Dr. Lee"
        for spelled in _spelled(f"{word[0]}m" if found["half"] else word):
            token = Token(spelled, found.start(), found.end(), _shapes(found, spelled))
            if tokens and (joined := _compound(tokens[-1], token)):
                tokens[-1] = joined
            else:
                tokens.append(token)
    return tokens


def _joins_words(text: str, hyphen: int, before: str) -> bool:
    """In "Mon-Fri" it means "to"."""
    between_letters = text[hyphen - 1].isalpha() and text[hyphen + 1 : hyphen + 2].isalpha()
    return between_letters and not before.endswith("day") and before not in _short()


def _short() -> frozenset[str]:
    return word_set("abbreviations")


def _spelled(word: str) -> list[str]:
    spellings = table("words")["spellings"]
    if word in spellings:
        return list(spellings[word].split())
    if word.endswith("n't"):
        return [word[:-3], "not"]
    known = word_set("often_misspelt")
    if len(word) > 5 and word not in known and word.rstrip("s") not in known:
        alike = [other for other in known if other[0] == word[0]]
        if word not in word_set("not_misspelt"):
            return get_close_matches(word, alike, 1, 0.85) or [word]
    return [word]


def _shapes(found: re.Match[str], word: str) -> dict[str, Any]:
    if found["date"]:
        return {"date": word}
    if found["ordinal"]:
        return {"ordinal": int(found["ordinal"]), "numeral_ordinal": int(found["ordinal"])}
    if found["kanji"]:
        tens, ten, ones = word.rpartition("十")
        digit = " 一二三四五六七八九".find
        return {"number": max(digit(tens), 1) * 10 * bool(ten) + max(digit(ones), 0)}
    if found["digits"]:
        return _digit_shapes(word.replace(" ", ""))
    words = table("words")
    return {shape: words[shape][word] for shape in ("number", "ordinal") if word in words[shape]}


def _digit_shapes(word: str) -> dict[str, Any]:
    shapes: dict[str, Any] = {}
    if ":" not in word:
        shapes["number"] = float(word) if "." in word else int(word)
    if clock := re.fullmatch(r"(\d\d?)([:.]?)([0-5]\d)", word):
        hour, minute = int(clock[1]), int(clock[3])
        if hour < 24 or (hour, minute) == (24, 0):
            reading: dict[str, Any] = {"hour": hour, "minute": minute}
            if word.startswith("0"):
                reading["half"] = "am"  # 07:30 is the 24-hour clock.
            shapes["clock" if clock[2] else "digits_clock"] = reading
    return shapes or {"odd_clock": word}


def _compound(tens: Token, ones: Token) -> Token | None:
    """ "twenty" and "five", or "twenty" and "first"."""
    if not (tens.word.endswith("ty") and "number" in tens.shapes and ones.word.isalpha()):
        return None
    for shape, value in ones.shapes.items():
        if 0 < value < 10:
            total = {shape: tens.shapes["number"] + value}
            return Token(f"{tens.word} {ones.word}", tens.start, ones.end, total)
    return None
