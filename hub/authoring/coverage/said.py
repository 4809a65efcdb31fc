"""An English request, cut up for the check."""

from functools import cached_property

from hub.authoring.reading.times import TimePhrase, time_phrases
from hub.authoring.reading.vocabulary import has
from hub.authoring.reading.words import Word, find, keys, split


class Said:
    def __init__(self, text: str) -> None:
        self.words = split(text)
        self.keys = keys(self.words)

    @cached_property
    def phrases(self) -> list[TimePhrase]:
        return time_phrases(self.words)

    @cached_property
    def _clause_starts(self) -> list[int]:
        return [0, *(first for first, _, _ in find("<clause_break>", self.words))]

    def clause_at(self, at: int) -> list[Word]:
        """The words of the clause that holds the word at this place."""
        first = max(start for start in self._clause_starts if start <= at)
        last = min((start for start in self._clause_starts if start > at), default=len(self.words))
        return self.words[first:last]

    def is_in_a_remark(self, at: int) -> bool:
        """Whether a word is in a clause that tells something, as against one that asks for it."""
        clause = keys(self.clause_at(at))
        return (has("<remark>", clause) or self.is_aside(at)) and not has("<frame>", clause)

    def is_aside(self, at: int) -> bool:
        """Whether a word is in the story that comes ahead of the words that ask."""
        rest = keys(self.words[at:])
        asks_later = has("([.!?]|so) ((\\S+ )*<frame>|if|when)", rest)
        return asks_later and not has("<frame>", keys(self.words[:at]))

    def has_a_later_time(self, phrase: TimePhrase) -> bool:
        """Whether a later sentence has a time of day too, as in "Bus 9.15. Coat on at 9."."""
        later = [x for x in self.phrases if x.first >= phrase.last and x.timing.clocks]
        between = keys(self.words[phrase.last : later[0].first]) if later else ""
        return has("[.!?]", between) and not has("<adding>|again|and$", between)

    def is_in_a_condition(self, at: int) -> bool:
        """Whether a word is in a clause such as "if the hob has been on for an hour"."""
        return has("^(if|when|whenever|unless)", keys(self.clause_at(at))) and not self.is_aside(at)

    def is_in_the_past(self, at: int) -> bool:
        """Whether a word is in a remark about the past, or about how things usually are."""
        clause = keys(self.clause_at(at))
        return has("<telling>", clause) and not has("<frame>|^(\\S+ )?(if|when|unless)", clause)

    def is_taken_back(self, first: int, last: int) -> bool:
        """Whether some words are corrected, as in "at six, no, seven" and "not Tuesday"."""
        before, after = keys(self.words[max(0, first - 3) : first]), keys(self.words[last:][:6])
        return has("<correction>", after) or has(
            "(not|instead of|rather than|than)( \\S+)?$", before
        )
