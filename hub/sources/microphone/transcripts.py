"""What a whole transcript means, from the [voice.reading] table of a language.

Only listed phrases can have their odds summed. Words that the recogniser is sure of may be freer.
"""

import re

from hub.language import Wording
from hub.sources.microphone.answers import Answers, Meaning, fold_case_and_kana

FREELY_SAID: tuple[Meaning, ...] = ("done", "later", "skip", "no", "again")
# In what could be an answer.
MAX_WORDS = 7
MAX_JAPANESE_LETTERS = 16
LONGEST_ANSWER = 100  # Letters, courtesies and all.


class TranscriptReader:
    """Finds the meaning of freely worded speech, by the patterns of one language."""

    def __init__(self, language: str) -> None:
        self._answers = Answers(language)
        self._separator = "" if language == "ja" else " "
        self._table = Wording(language).entry("voice.reading")

    def meaning(self, text: str) -> Meaning | None:
        """The short answer that a transcript amounts to, or None.

        A call for help comes first. "Done" does not count if it is denied or asked as a question.
        """
        only_talk = self._contains("supposing", text) or self._contains("requesting", text)
        if self._contains("calling", text) and not only_talk:
            return "help"
        if listed := self._answers.meaning(text):
            return listed
        for core in self._without_courtesies(text):
            if means := self._exact_meaning(core):
                unsure = self.denies(text) or text.rstrip().endswith(("?", "\uff1f"))
                return None if means == "done" and unsure else means
        return "yes" if self.only_agrees(text) else None

    def only_agrees(self, text: str) -> bool:
        """Whether a text is a weak yes, like "all right", which confirms no deed and no plan."""
        cores = self._without_courtesies(text)
        agrees = any(self._matches_whole("agreeing", core) for core in cores)
        return agrees and not any(map(self._answers.meaning, cores))

    def may_need_help(self, text: str) -> bool:
        """Whether a text suggests that the speaker needs help, short of a plain call for it."""
        if self._contains("requesting", text):
            return False
        alone = any(
            self._answers.meaning(core) == "help" for core in self._without_courtesies(text)
        )
        return alone or self._contains("worrying", text) or self._contains("calling", text)

    def denies(self, text: str) -> bool:
        """Whether a text holds a negation, as in "I haven't done it"."""
        return self._contains("denying", text)

    def is_short(self, text: str) -> bool:
        """Whether a text has words, but few enough to be an answer to a nudge."""
        plain = self._normalised(text)
        if self._separator:
            return 0 < len(plain.split()) <= MAX_WORDS
        return 0 < len(plain) <= MAX_JAPANESE_LETTERS

    def _exact_meaning(self, core: str) -> Meaning | None:
        """The meaning of a text that is, as a whole, a listed answer or an answer's pattern."""
        free = (meaning for meaning in FREELY_SAID if self._matches_whole(meaning, core))
        return self._answers.meaning(core) or next(free, None)

    def _without_courtesies(self, text: str) -> list[str]:
        """A text with each number of courtesies ("dear") cut from its ends, longest first."""
        cores = [self._normalised(text)]
        if len(cores[0]) > LONGEST_ANSWER:
            return cores
        courtesies = [self._normalised(each) for each in self._table["courtesies"]]
        for core in cores:  # It grows as we go.
            shorter = [core.removeprefix(each + self._separator) for each in courtesies]
            shorter += [core.removesuffix(self._separator + each) for each in courtesies]
            cores += [each for each in dict.fromkeys(shorter) if each and each not in cores]
        return sorted(cores, key=len, reverse=True)

    def _normalised(self, text: str) -> str:
        """A text's words in lower case, with no punctuation, as the patterns expect them."""
        return self._separator.join(
            re.findall(r"\w+", re.sub("['\u2019-]", "", fold_case_and_kana(text)))
        )

    def _matches_whole(self, name: str, core: str) -> bool:
        """Whether a pattern of the list `name` matches all of a normalised text."""
        return any(re.fullmatch(pattern, core) for pattern in self._table[name])

    def _contains(self, name: str, text: str) -> bool:
        """Whether a pattern of the list `name` occurs in a text, as whole words."""
        edge = r"\b" if self._separator else ""
        plain = self._normalised(text)
        return any(re.search(f"{edge}(?:{each}){edge}", plain) for each in self._table[name])
