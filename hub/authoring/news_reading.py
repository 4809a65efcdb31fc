"""A loose reader of a carer's news: a stay in hospital, an emergency, or a false alarm.

It looks for the signs in vocabulary/carer_news.toml, and passes over the other words. So what it
finds is only ever a reason to ask.
"""

import re
from dataclasses import dataclass
from datetime import date
from functools import cached_property, lru_cache

from hub.authoring.away_requests import NOON, Language, compiled
from hub.authoring.reading.vocabulary import is_japanese, table
from hub.authoring.reading.words import tidy

STAYS = ("staying", "leaving", "coming", "gone", "back")
PARTS = ("morning", "afternoon", "evening")
_SHORT_IS = re.compile(r"(?i)\b(he|she|mum|mom|dad|it|that|everything|all)'s\b")


@dataclass(frozen=True)
class End:
    """When a stay is said to end. With nothing set, no end is known."""

    day: date | None = None
    second: int | None = None  # From midnight.
    seconds: int | None = None  # From now.
    part: str = ""  # One of PARTS, if no time was given.


@lru_cache(maxsize=128)
def _sign(name: str, code: str, resident: str) -> re.Pattern[str]:
    pieces = table("away_talk")[code]["pieces"] | table("carer_news")[code]
    if code == "en":  # Or "he" would be found in "the".
        pieces["person"] = rf"\b({pieces['person']})\b"
    names = [word for word in re.findall(r"\w{2,}", resident) if word.lower() not in ("my", "the")]
    pieces["part_of_name"] = "|".join(names) or "(?!)"
    return compiled(pieces[name], pieces, resident)


class News:
    """One message from a carer."""

    def __init__(self, text: str, resident: str) -> None:
        self._text, self._resident = text, resident
        self._code = "ja" if is_japanese(text) else "en"
        self._language = Language(table("away_talk")[self._code])

    def says(self, sign: str, *, unless: str | None = None) -> bool:
        """Whether a clause states this, and does not only ask or suppose it."""
        clauses = (x for x in self._statements if not (unless and self._find(unless, x)))
        return any(self._find(sign, clause) for clause in clauses)

    def mentions(self, sign: str) -> bool:
        return self._find(sign, self._language.respelled(self._text)) is not None

    @property
    def is_an_order(self) -> bool:
        """Whether it asks for something else, as "tell Mum that the ambulance is coming" does."""
        opening = self._pattern("break").split(tidy(self._text))[0]
        is_asked = self._find("opening_order", self._language.respelled(opening))
        return bool(is_asked) or self.mentions("order")

    @property
    def message_home(self) -> tuple[str, bool] | None:
        """The words of "tell Mum …" or "ask her to …", and whether they are an instruction."""
        found = self._find("message", tidy(self._text))
        return (found["words"], bool(found["asks"])) if found else None

    @property
    def asks_to_undo(self) -> bool:
        return self._find("undo", tidy(self._text)) is not None

    @property
    def not_to_take(self) -> str | None:
        """The dose in "tell Mum not to take the warfarin tonight", without any reason after it."""
        found = self._find("not_to_take", tidy(self._text))
        return found["dose"] if found else None

    @cached_property
    def stays(self) -> dict[str, str]:
        """Each of STAYS that the message tells of, with the clause that does."""
        kinds = ((next((k for k in STAYS if self._find(k, x)), ""), x) for x in self._statements)
        return {kind: clause for kind, clause in kinds if kind}

    def end(self, today: date) -> End:
        """The end of the stay, if the message gives just one and is sure of it."""
        if self.mentions("hedge"):
            return End()
        words = self.stays.get("coming")
        if words is None:
            whole = self._language.respelled(self._text)
            if length := self._find("length", whole):
                said = {name: length[name] for name in ("count", "unit")}
                return End(seconds=self._language.request("away", said, today).seconds)
            until = self._find("end", whole)
            words = whole[until.start() :] if until else ""
        days = [found["until"] for found in self._pattern("when").finditer(words)]
        time = self._find("time", words)
        is_today = not days and bool(time or self._find("part_of_today", words))
        if len(days) != 1 and not is_today:
            return End()
        day = today if is_today else self._language.request("away", {"day": days[0]}, today).day
        part = next((x for x in PARTS if self._find(f"in_the_{x}", words)), "")
        if not time:
            return End(day, part=part)
        second = self._language.time_of_day(time[time.lastgroup or 0].lower())
        return End(day, second + NOON if second < NOON and part in PARTS[1:] else second)

    @cached_property
    def _statements(self) -> list[str]:
        text = "\n".join(map(tidy, self._text.splitlines()))
        parts = self._pattern("break").split(_SHORT_IS.sub(r"\1 is", text))
        told = (x.strip() for x in parts if not self._find("question", x.strip()))
        clauses = (self._language.respelled(clause) for clause in told)
        return [self._pattern("supposed").sub("", clause).strip() for clause in clauses]

    def _find(self, sign: str, words: str) -> re.Match[str] | None:
        return self._pattern(sign).search(words)

    def _pattern(self, sign: str) -> re.Pattern[str]:
        return _sign(sign, self._code, self._resident)
