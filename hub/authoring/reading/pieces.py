"""Cuts an English sentence into the pieces that the plain reader knows, and what is left over."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches

from hub.authoring.intent import Condition, Terms, Timing
from hub.authoring.reading.conditions import clauses_in, marked
from hub.authoring.reading.message import MOST_WORDS, trimmed
from hub.authoring.reading.names import Names
from hub.authoring.reading.terms import lifted
from hub.authoring.reading.times import TimePhrase, time_phrases, total
from hub.authoring.reading.vocabulary import has, is_all, word_set
from hub.authoring.reading.words import Word, find, keys

TAKEN = "§"
LIKENESS = 0.8  # Of a word to a word of time, from which it may be a slip for that.
# Entries of english.toml that each add one thing to a request, wherever they stand.
_EXTRAS = (
    "tells_other",
    "on_my_phone",
    "nag",
    "urgent",
    "unimportant",
    "once",
    "standing",
    "or_else",
)


@dataclass
class Pieces:
    """In `left`, each word that has been accounted for has the key TAKEN."""

    words: list[Word]
    left: list[Word]
    terms: Terms = field(default_factory=Terms)
    frames: list[tuple[int, int]] = field(default_factory=list)
    extras: dict[str, str] = field(default_factory=dict)  # By name, the words that said each.
    conditions: tuple[Condition, ...] = ()
    condition_ends: list[int] = field(default_factory=list)
    phrases: list[TimePhrase] = field(default_factory=list)
    spoken_times: list[Word] = field(default_factory=list)  # They are part of the message.

    @property
    def timing(self) -> Timing:
        return total(self.phrases)

    @property
    def frame(self) -> str:
        """The words that ask, such as "remind me"."""
        return " ".join(keys(self.words[first:last]) for first, last in self.frames)

    def keys_of(self, run: range) -> str:
        return keys(self.words[run.start : run.stop])

    def take(self, first: int, last: int) -> None:
        self.left[first:last] = [replace(word, key=TAKEN) for word in self.left[first:last]]

    def runs(self) -> list[range]:
        """Each stretch of words that is left over, less the marks and courtesies at its ends."""
        found = []
        for first, last, _ in find(f"[^{TAKEN}]+", self.left):
            while first < last and is_all("<mark>|and|but|then|please", self.left[first].key):
                first += 1
            while first < last and is_all("<mark>|and|but|please", self.left[last - 1].key):
                last -= 1
            found.append(range(first, last))
        return [run for run in found if run]


def pieces_of(words: list[Word], names: Names, bare_numbers: bool = False) -> Pieces:
    """With `bare_numbers`, as in the answer to "at what time?", "8" is a clock time."""
    words, terms = lifted(words, names)
    pieces = Pieces(words, list(words), terms)
    for first, last, _ in find("^(<courtesy> )*<courtesy>|<thanking>( <mark>)*$", words):
        pieces.take(first, last)
    _take_conditions(pieces, names)
    _take_extras(pieces)
    frame = "<frame>" if has("<frame>", keys(pieces.left)) else "<bare_frame>"
    for first, last, _ in find(f"((can|could|would|will) you (please )?)?{frame}", pieces.left):
        if not (pieces.frames and has("<before_a_deed>$", keys(words[:first]))):
            pieces.frames.append((first, last))
    inside = [x for first, last in pieces.frames for x in _times_within(first, last, words)]
    for first, last in pieces.frames:
        pieces.take(first, last)
    phrases = time_phrases(pieces.left, bare_numbers)
    spoken = [x for x in phrases if _is_spoken(x, phrases, pieces)]
    pieces.spoken_times = [word for x in spoken for word in words[x.first : x.last]]
    pieces.phrases = inside + [x for x in phrases if x not in spoken]
    for phrase in pieces.phrases:
        pieces.take(phrase.first, phrase.last)
    return pieces


def _times_within(first: int, last: int, words: list[Word]) -> list[TimePhrase]:
    """The times inside the words that ask, as in "set a 10 minute timer"."""
    return [replace(x, first=first, last=last) for x in time_phrases(words[first:last])]


def _take_extras(pieces: Pieces) -> None:
    for name in _EXTRAS:
        for first, last, found in list(find(f"<{name}>", pieces.left)):
            is_a_deed = has("^(call|ring|phone)", found[0]) and not pieces.conditions
            if not (is_a_deed or has("<before_a_deed>$", keys(pieces.words[:first]))):
                pieces.extras.setdefault(name, found[0])
                pieces.take(first, last)


def _take_conditions(pieces: Pieces, names: Names) -> None:
    named = marked(pieces.words, names)
    for clause in clauses_in(named):
        if has("<inquiring>$|(ask|tell) me$", keys(named[: clause.first])) and (
            pieces.conditions or has("<inquiring>$", keys(named[: clause.first]))
        ):
            continue  # "Check if the door is shut" is a thing to do.
        places = [_place_of(named, at, pieces.words) for at in (clause.first, clause.last)]
        pieces.take(*places)
        pieces.condition_ends.append(places[1])
        pieces.conditions += clause.conditions


def _place_of(named: Sequence[Word], at: int, words: list[Word]) -> int:
    """Where a word of the marked sentence is in the plain one, in which a name is several."""
    if at == len(named):
        return len(words)
    return next(place for place, word in enumerate(words) if word.at == named[at].at)


def _is_spoken(phrase: TimePhrase, phrases: list[TimePhrase], pieces: Pieces) -> bool:
    """Whether a time belongs to the message, as in "run for 30 minutes at six"."""
    others = total([other for other in phrases if other is not phrase])
    before = keys(pieces.left[: phrase.first])
    if not has("(?!§)\\w+$", before):
        return False
    if phrase.timing.length:
        is_timed = others.clocks or others.wait or others.parts or others.every
        return bool(is_timed) and not has("(for|in|after|and|or|<about>)$", before)
    is_a_topic = has("(about|of)$", before) or pieces.words[phrase.first].key == "for"
    has_its_own_day = bool(others.days or others.wait or others.every)
    return has_its_own_day and (phrase.kind == "days_own" or (is_a_topic and phrase.kind == "date"))


def is_plain_message(words: Sequence[Word], pieces: Pieces) -> bool:
    """Whether some words can only be a thing to say, with no time or condition hidden in them."""
    words = [word for word in trimmed(words) if word not in pieces.spoken_times]
    text = keys(words)
    if not words or len(words) > MOST_WORDS or has("<not_in_a_message>", text):
        return False
    known = [word for word in word_set("time_words") if len(word) > 5]
    for word in (word.key for word in words if len(word.key) > 4 and word.key not in known):
        if any(len(word) + 1 >= len(near) for near in get_close_matches(word, known, 1, LIKENESS)):
            return False
    return True
