"""English as a list of words: each in one standard form for matching, and as it was written."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from hub.authoring.reading.vocabulary import english, table, word_set

_TOKEN = re.compile(
    r"""[ap]\.\s?m\b\.?|\d{4}-\d\d-\d\d|\d+(?:st|nd|rd|th)\b|b4|2(?:mor+ow?|mrw|day|nite|night)\b
    |\d+(?:\s?:\s?\d\d|;\d\d|,\d\d(?=\s?[ap]m)|[./]\d+|,\d{3}|h\d\d\b)*|o'clock|[^\W\d_]+(?=n't\b)|n't\b|'(?:s|m|re|ve|ll|d)\b
    |(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thirty|noon)(?=ish)
    |w/o?(?!\w)|[^\W\d_]+|\.{2,}|\S""",
    re.VERBOSE | re.IGNORECASE,
)
STOPS = frozenset(".?!;")
PUNCTUATION = STOPS | frozenset(',:-()"')


@dataclass(frozen=True)
class Word:
    key: str  # Lower case, spelt out, and with numbers in digits.
    shown: str
    gap: str = " "  # What came before it.
    at: int = 0  # Where it starts in the tidied text.


def tidy(text: str) -> str:
    """One line, with plain quotes and no control characters."""
    text = re.sub(r"(?<=\d)(?=[¼½¾])", " ", text)
    text = unicodedata.normalize("NFKC", text).translate(str.maketrans("’‘“”⁄–—", "''\"\"/--"))
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def opens_as_a_reminder(text: str) -> bool:
    """Whether words begin as "remind me to …" does.

    The strict readers of medicines and visits take no such sentence, and are slow to build.
    """
    return bool(re.match(r"(?i)(please )?remind \w+ (to|at|on|every|about|that) ", text))


def keys(words: Iterable[Word]) -> str:
    return " ".join(word.key for word in words)


def shown(words: Iterable[Word]) -> str:
    return "".join(word.gap + word.shown for word in words).strip(" -")


def find(source: str, words: Sequence[Word]) -> Iterator[tuple[int, int, re.Match[str]]]:
    """Each match of a pattern, with the range of words that it covers."""
    text = keys(words)
    for found in english(source).finditer(text):
        if found[0]:
            first = text.count(" ", 0, found.start())
            yield first, first + found[0].count(" ") + 1, found


def split(text: str) -> list[Word]:
    spellings, words, end = table("lexicon")["spellings"], list[Word](), 0
    text, gap = tidy(text), ""
    for token in _TOKEN.finditer(text):
        gap += text[end : token.start()]
        written, end = token[0], token.end()
        key = re.sub(r"(?<=\d)[;,](?=\d\d$)", ":", written.lower().replace(" ", ""))
        if key in "-'" and not gap and _joins(words, key, text[end : end + 4]):
            gap = key
            continue
        if key == "." and not gap and words and _abbreviates(words[-1], text[end:]):
            words[-1] = replace(words[-1], shown=words[-1].shown + ".")
            continue
        if re.fullmatch(r"[ap]\.m\.?", key):
            key = key.replace(".", "")
        if key in word_set("shorthand"):
            written = spellings[key]
        first, *others = spellings.get(key, "," if key.startswith("..") else key).split()
        words += [Word(first, written, gap, token.start())]
        words += [Word(other, "", "", token.start()) for other in others]
        gap = ""
    return _by_context(_numbered(words))


def _joins(words: list[Word], mark: str, following: str) -> bool:
    """A hyphen inside a word, as against the one in "9-5" or "Mon-Fri"."""
    if not words or mark == "'":
        return bool(words)
    days = words[-1].key in word_set("weekdays") and not following.startswith(("ni", "mor"))
    return following[:1].isalpha() and not days


def _abbreviates(word: Word, rest: str) -> bool:
    if word.key.isdigit():  # "3. March"
        return rest.strip().lower().partition(" ")[0] in word_set("months")
    return word.shown.lower() in word_set("abbreviations") and bool(rest)


def _numbered(words: list[Word]) -> list[Word]:
    """ "Twenty five" is one word, 25, and "twenty first" is 21st."""
    numbers, ordinals = table("lexicon")["number"], table("lexicon")["ordinal"]
    joined: list[Word] = []
    tens = 0
    for word in words:
        value = numbers.get(word.key, ordinals.get(word.key))
        if word.shown.lower() in ("seconds", "secs", "sec"):
            value = None
        if word.key == "second" and joined and not tens and _counts(joined[-1].key):
            value = None
        if value is None:
            joined.append(word)
            tens = 0
            continue
        ending = "th" if word.key in ordinals else ""
        if tens and 0 < value < 10:
            last = joined.pop()
            word, value = replace(last, shown=last.shown + word.gap + word.shown), tens + value
        joined.append(replace(word, key=f"{value}{ending}"))
        tens = value if value >= 20 and value % 10 == 0 and not ending else 0
    return [replace(word, key=re.sub(r"^(\d+)(?:st|nd|rd)$", r"\1th", word.key)) for word in joined]


def _counts(key: str) -> bool:
    return key.isdigit() or key in ("a", "per")


def _by_context(words: list[Word]) -> list[Word]:
    """Short forms that only their neighbours can settle: the "m" of "20 m", and "sat"."""
    for source, meant in table("lexicon")["by_context"]:
        for _, _, found in reversed(list(find(source, words))):
            first = found.string.count(" ", 0, found.start("it"))
            old = words[first : first + found["it"].count(" ") + 1]
            words[first : first + len(old)] = [replace(old[0], key=meant, shown=shown(old))]
    return words
