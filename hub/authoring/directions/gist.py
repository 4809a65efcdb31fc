"""Finds what is certain in free speech about a medicine, and what must be asked about.

It serves the interview, for sentences that the strict grammar cannot read. The words are in the
[gist] table of spoken.toml.
"""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache

from hub.authoring.directions.arrangements import taken_from
from hub.authoring.directions.drug_names import drugs_in, ingredients_in
from hub.authoring.directions.phrases import pattern
from hub.authoring.directions.signs import has_sign, without_sign
from hub.authoring.directions.spoken import spelt_out
from hub.authoring.directions.tokens import Token, number_of, tidied, tokens_of, word_list
from hub.authoring.reading.vocabulary import word_set

# The kinds of token that say on which days, other than on every day.
SOME_DAYS = ("weekdays", "cycle", "alternate_days", "alternate_parts", "per_week", "monthday")
_STEPS = (
    *("reduce", "then_after", "alternating", "on_off", "numbered_days", "divided"),
    *("day_total", "sum", "repeat", "refused", "most_in_a_span", "most_in_all"),
)
# The hours that each part of the day can mean, by the 24-hour clock.
_HOURS = {
    "morning": range(4, 12),
    "breakfast": range(5, 12),
    "lunch": range(11, 16),
    "afternoon": range(12, 19),
    "dinner": range(16, 23),
    "evening": range(16, 24),
    "night": range(18, 24),
    "bedtime": range(18, 24),
}


def found(name: str, text: str) -> re.Match[str] | None:
    """The first words of a text that are of one entry of the [gist] table."""
    return _words(name).search(text)


def _words(name: str) -> re.Pattern[str]:
    lines = word_list("spoken")["gist"][name].strip().splitlines()
    return pattern(rf"(?<![a-z])(?:{'|'.join(lines)})(?![a-z])")


@dataclass(frozen=True)
class Gist:
    """A sentence in its parts. `text` and `tokens` are what is left beside the other fields."""

    names: tuple[str, ...]  # With any strength. Empty if it is not sure which medicine is meant.
    arrangements: tuple[str, ...]  # Whom to tell and how to insist, as the grammar reads them.
    tell: str  # Words that ask for a carer to be told, but not so that the grammar reads them.
    text: str
    tokens: tuple[Token, ...]
    with_name: str = ""  # `text` before "it" was put for the medicine.
    name_as_said: str = ""

    def as_said(self, words: str) -> str:
        """Some words of `text`, with the medicine's name back in the place of "it"."""
        if words in self.with_name:
            return words
        its = re.finditer(r"\bit\b", words)
        tries = [f"{words[: x.start()]}{self.name_as_said}{words[x.end() :]}" for x in its]
        return next((x for x in tries if x in self.with_name), tries[0] if tries else words)

    def clause_with(self, name: str) -> str:
        """The first clause that has words of one entry of the [gist] table. Empty if none has."""
        return next((x.strip(" ,.") for x in self._clauses if found(name, x)), "")

    @property
    def hold(self) -> str:
        """The clause that puts the medicine off for a time. "Hold if dizzy" is only a note."""
        return self.clause_with("break") if found("break", self._without_notes) else ""

    @property
    def _without_notes(self) -> str:
        return " ".join(token.text for token in self.tokens if token.kind != "note")

    def of_kind(self, *kinds: str) -> list[Token]:
        return [token for token in self.tokens if token.kind in kinds]

    @property
    def unread(self) -> str:
        """The words that the grammar does not know, or knows only as little words."""
        idle = self.of_kind("unknown", "filler", "reason", "verb", "stop", "except", "refused")
        return " ".join(token.text for token in idle)

    @property
    def _clauses(self) -> list[str]:
        return re.split(r"[,.;!?] ", self.text)

    @property
    def negation(self) -> str:
        """The first clause that has a "not" or a "stop". Empty if none has."""
        for clause in self._clauses:
            plain = without_sign("idle_negation", _words("forgetting").sub("_", clause))
            if has_sign("negation", plain) or found("withholding", plain):
                return clause.strip(" ,.")
        return ""

    @property
    def is_doubtful(self) -> bool:
        """Whether its times and days may be those that do not hold, or another medicine's."""
        return bool(self.negation or found("correction", self.text)) or len(self.names) > 1

    @property
    def has_steps(self) -> bool:
        """Whether the amount may change from day to day, which only a whole direction can say."""
        amounts = len(self.of_kind("amount"))
        is_a_sequence = self.of_kind("then") and (amounts > 1 or self.of_kind("length"))
        is_by_day = amounts > 1 and self.of_kind("weekdays", "one_day", "except", "other_days")
        has_two_lengths = len(self.of_kind("length")) > 1
        is_said = self.of_kind(*_STEPS) or found("steps", self.unread)
        is_said = is_said or found("involved", self.text)
        return bool(is_said or is_a_sequence or is_by_day or has_two_lengths)

    @property
    def per_day(self) -> int:
        """How many doses a day it speaks of. It is 0 if it does not say, or says two things."""
        counts = {int(token.value) for token in self.of_kind("per_day_word")}
        counts |= {x.whole() for x in self.of_kind("per_day") if "m" not in x.groups}
        hours = [x.whole() for x in self.of_kind("hours") if "m" not in x.groups]
        counts |= {24 // each for each in hours if 24 % each == 0}
        return counts.pop() if len(counts) == 1 else 0

    @property
    def says_daily(self) -> bool:
        parts = [token.text.lower() for token in self.of_kind("slot")]
        is_each = any(x.startswith(("every", "each")) or x.endswith(("s", "ly")) for x in parts)
        return is_each or bool(self.per_day) or any(" " in x or x != "day" for x in self._dailies)

    @property
    def _dailies(self) -> list[str]:
        return [token.text.lower() for token in self.of_kind("daily")]

    @property
    def unread_days(self) -> str:
        """The clause with an unread word for days or a condition, or a slip for one. Or empty."""
        words = word_list("spoken")["gist"]["often_misspelt"].split()
        unread = re.findall("[a-z]{4,}", self.unread.lower())
        slips = [word for word in unread if get_close_matches(word, words, n=1, cutoff=0.8)]
        sign = found("days", f"{self.unread} {self.tell}") or found("condition", self.unread)
        word = sign[0].lower() if sign else next(iter(slips), "")
        clauses = (x.strip(" ,.") for x in self._clauses if word in x.lower())
        return word and next(clauses, word)

    @property
    def parts_of_day(self) -> list[str]:
        """Such as "morning" and "dinner", in the order in which they were said."""
        parts = (token.value.rpartition("_")[2] for token in self.of_kind("slot"))
        return list(dict.fromkeys(parts))

    @property
    def numbers(self) -> list[Token]:
        """The numbers that are no clock time: amounts, and any that nothing explains."""
        return [
            token
            for token in self.tokens
            if (token.kind == "amount" and not _written_clock(token))
            or (token.kind == "unknown" and found("count", token.text))
            if not found("written_date", token.text)
        ]

    def clocks(self, parts: list[str], *, numbers_are_hours: bool = False) -> list[str]:
        """Its times, as "08:30". Empty unless each is sure, by itself or by a part of the day."""
        read = [_clock(token, numbers_are_hours) for token in self.tokens]
        times = [each for each in read if each]
        is_in_order = [x[:2] for x in times] == sorted(x[:2] for x in times)
        has_no_half = not any("half" in token.groups for token in self.of_kind("clock"))
        is_by_24 = is_in_order and has_no_half and any(hour > 12 for hour, _, _ in times)
        clocks = []
        for place, (hour, minute, is_sure) in enumerate(times):
            hours = [hour] if is_sure or is_by_24 else []
            if not hours and (len(parts) == len(times) or len(times) == 1):
                hours = _hours_within(hour, [parts[place]] if len(parts) == len(times) else parts)
            if len(hours) != 1 or hours[0] > 23 or minute > 59:
                return []
            clocks.append(f"{hours[0]:02}:{minute:02}")
        return sorted(set(clocks))

    def clocks_missing_from(self, text: str) -> list[str]:
        """Its words for each clock time that is not among a text's times, which are as "20:00"."""
        kept = {(int(hour), int(minute)) for hour, minute in re.findall(r"(\d\d):(\d\d)", text)}
        missing = []
        for token in self.tokens:
            if clock := _clock(token, numbers_are_hours=False):
                hour, minute, is_sure = clock
                hours = [hour] if is_sure else [hour % 12, hour % 12 + 12]
                if kept.isdisjoint((each, minute) for each in hours):
                    missing.append(token.text)
        return missing


@lru_cache(maxsize=16)
def gist_of(sentence: str) -> Gist:
    """Take a sentence apart. It may as well be the reply to a question."""
    text, arrangements = taken_from(spelt_out(tidied(sentence)))
    text, tell = _without_telling(text)
    with_name = text
    text, names = _without_names(text)
    name = _replaced_by_it(with_name, text)
    text = _words("idle").sub("", text)
    words = tuple(each.words for each in arrangements)
    return Gist(names, words, tell, text, tuple(tokens_of(text)), with_name, name)


def _replaced_by_it(before: str, after: str) -> str:
    """The words of one text for which another has "it"."""
    for it in re.finditer(r"\bit\b", after if after != before else ""):
        head, tail = after[: it.start()], after[it.end() :]
        if before.startswith(head) and before.endswith(tail):
            return before[len(head) : len(before) - len(tail)]
    return "it"


def _without_telling(text: str) -> tuple[str, str]:
    """A text less words such as "if she hasn't by half past, let me know", and those words."""
    asked = found("telling", text)
    if asked is None or _drugs(asked[0]):
        return text, ""
    return text.replace(asked[0], " "), asked[0].strip(" ,.")


def _drugs(text: str) -> list[re.Match[str]]:
    """The words of a text that name a drug, and not only a kind of medicine."""
    return [
        word
        for word in re.finditer("(?i)(?:co-)?[a-z]+", text)
        if not _words("kind").fullmatch(word[0])
        and (
            word[0].lower() in word_set("drugs")
            or ingredients_in(word[0])
            or has_sign("medicine_word", without_sign("no_medicine", word[0]))
        )
    ]


def _without_names(text: str) -> tuple[str, tuple[str, ...]]:
    """A text with "it" for its medicine, and the names. If there are several, none is taken out."""
    drugs = {min(drugs_in(x[0]), default=x[0].lower()): x for x in reversed(_drugs(text))}
    if len(drugs) > 1:
        return text, tuple(x[0] for x in sorted(drugs.values(), key=re.Match.start))
    if drugs:
        (drug,) = drugs.values()
        before, after = text[: drug.start()], text[drug.end() :]
        rest = pattern(word_list("spoken")["gist"]["after_a_drug"]).match(after)
        assert rest  # It may be empty.
        name = f"{drug[0]}{rest['variant']} {rest['strength'] or ''}".strip()
        return f"{before}it{after[rest.end() :]}", (name[0].upper() + name[1:],)
    return _without_kind(text)


def _without_kind(text: str) -> tuple[str, tuple[str, ...]]:
    """As `_without_names`, for a text with no known drug: "her water tablet"."""
    kinds, tokens = list(_words("kind").finditer(text)), tokens_of(text)
    may_be_a_brand = any(
        found("brand", token.text) and text[: token.start].strip()[-1:] not in ".!?"
        for token in tokens
        if token.kind == "unknown"
    )
    if may_be_a_brand or len({x[0].lower().rstrip("s") for x in kinds}) != 1:
        return text, ()
    kind = kinds[0]
    # The token before it, or one that takes it in, as "half a tablet" and "last dose on Friday" do.
    before = [token for token in tokens if token.start < kind.start()][-1:]
    if any(x.kind == "unknown" and not found("before_a_kind", x.text) for x in before):
        return text, ()  # As in "her zorbex tablets".
    if not any(token.end > kind.start() for token in before):
        text = f"{text[: kind.start()]}it{text[kind.end() :]}"
    return text, (f"your {kind[0].lower()}",)


def _hours_within(hour: int, parts: list[str]) -> list[int]:
    """What an hour with no am or pm can mean, if it lies in each of these parts of the day."""
    both = (hour % 12, hour % 12 + 12)
    return [x for x in both if parts and all(x in _HOURS.get(part, ()) for part in parts)]


def _written_clock(token: Token) -> re.Match[str] | None:
    """The hour and minute of "8.30" or "0900", which the grammar takes for an amount.

    "7.50" and "6.25" may well be amounts, so they are not among these.
    """
    return re.fullmatch(r"(0?[5-9]|[12]\d)\.(?!25|50)([0-5][05])", token.text) or re.fullmatch(
        r"(0\d)([0-5]\d)", token.text
    )


def _clock(token: Token, numbers_are_hours: bool) -> tuple[int, int, bool] | None:
    """A token's hour and minute, and whether they are sure to be by the 24-hour clock."""
    if token.kind == "clock":
        half, written = token.groups.get("half", ""), token.groups.get("hour", "12")
        minute = token.groups.get("minute", "0")
    elif token.kind != "amount" or "unit" in token.groups:
        return None
    elif clock := _written_clock(token) or (
        re.fullmatch(r"(\d\d?|[a-z]{3,6})(?:\.?(\d\d))?", token.text.lower())
        if numbers_are_hours
        else None
    ):
        half, written, minute = "", clock[1], clock[2] or "0"
    else:
        return None
    hour = int(number_of(written))
    if half and hour <= 12:
        hour = hour % 12 + (0 if half in ("am", "midnight") else 12)
    return hour, int(minute), bool(half) or hour > 12 or written.startswith("0")
