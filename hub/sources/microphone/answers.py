"""The short answers that the hub takes, from the [voice.answers] table of a language."""

import re
import unicodedata
from bisect import bisect_left
from itertools import product
from typing import Literal, NamedTuple, get_args

from hub.language import Wording

Meaning = Literal["done", "later", "skip", "yes", "no", "again", "help"]


class HeardAnswer(NamedTuple):
    """What the recogniser heard, and which short answer it is, if any."""

    words: str = ""
    means: Meaning | None = None


def fold_case_and_kana(text: str) -> str:
    """Text in lower case and hiragana, so that different spellings compare equal."""
    letters = unicodedata.normalize("NFKC", text).lower()
    # A recogniser writes a Japanese word in either kana, as it pleases.
    return "".join(chr(ord(c) - 0x60) if "ァ" <= c <= "ヶ" else c for c in letters)


def letters_only(text: str) -> bytes:
    """Only the letters and digits of a text, so that "No, thank you!" equals "no thank you"."""
    return "".join(filter(str.isalnum, fold_case_and_kana(text))).encode()


class Answers:
    """The listed ways to give each short answer in one language, such as "I have done it"."""

    def __init__(self, language: str) -> None:
        words = Wording(language)
        self._has_spaces = language != "ja"
        before = ["", *words.entry("voice.answers.before")]
        after = ["", *words.entry("voice.answers.after")]
        self._meanings: dict[bytes, Meaning] = {
            letters_only("".join(parts)): meaning
            for meaning in get_args(Meaning)
            for parts in product(before, words.entry(f"voice.answers.{meaning}"), after)
        }
        self._words = words
        self._sorted_answers = sorted(self._meanings)

    def meaning(self, text: str) -> Meaning | None:
        """What a text means, if it is exactly one of the listed answers."""
        return self._meanings.get(letters_only(text))

    def could_start_an_answer(self, spelling: bytes) -> bool:
        """Whether a listed answer begins with these UTF-8 bytes, which may end in mid-letter."""
        start = letters_only(spelling.decode(errors="ignore"))
        at = bisect_left(self._sorted_answers, start)
        return at < len(self._sorted_answers) and self._sorted_answers[at].startswith(start)

    def plainest(self, name: str) -> str:
        """The plainest way to say yes, no or cancel, which the assistant is sure to know."""
        return self._phrases(name)[0]

    def contains(self, name: str, text: str) -> bool:
        """Whether a text contains any phrase of the list `name`."""
        return any(letters_only(word) in letters_only(text) for word in self._phrases(name))

    def is_question(self, name: str, text: str) -> bool:
        """Whether a text has a question phrase of the list `name`.

        English marks a question at its start, and Japanese at its end.
        """
        if not self._has_spaces:
            return letters_only(text).endswith(tuple(map(letters_only, self._phrases(name))))
        starts = "|".join(map(re.escape, self._phrases(name)))
        return bool(re.match(rf"\W*({starts})\b", text, re.IGNORECASE))

    def is_brief(self, text: str) -> bool:
        """Whether a text is under three words, or under six Japanese letters."""
        if self._has_spaces:
            return len(text.split()) < 3
        return len(letters_only(text).decode()) < 6

    def _phrases(self, name: str) -> list[str]:
        """The list `name` in the language's [voice.answers] table."""
        return list(self._words.entry(f"voice.answers.{name}"))
