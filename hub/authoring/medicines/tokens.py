"""Cuts a sentence about medicines into tokens, by vocabulary/medicine_talk.toml."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

from hub.authoring.reading.vocabulary import is_japanese, table
from hub.authoring.reading.words import tidy


class Unclear(Exception):
    """The words fit a phrasing, but name an impossible time, or two of a kind."""


@dataclass(frozen=True)
class Token:
    name: str
    words: str
    offset: int  # In the skeleton.


@dataclass(frozen=True)
class Language:
    code: str

    @property
    def words(self) -> dict[str, Any]:
        return dict(table("medicine_talk")[self.code])

    def fits(self, piece: str, text: str) -> bool:
        return re.fullmatch(expanded(f"<{piece}>", self.code), text) is not None

    def normalise(self, text: str) -> str:
        text = tidy(text).lower()
        for written, standard in self.words["spellings"].items():
            text = re.sub(written, standard, text)
        return " ".join(text.split())

    def tokenise(self, text: str, names: Iterable[str], resident: str) -> tuple[str, list[Token]]:
        """The text with each token's name in place of its words, and those tokens."""
        sources = {"MED": "|".join(map(re.escape, sorted(names, key=len, reverse=True)))}
        sources |= {name: expanded(x, self.code) for name, x in self.words["tokens"].items()}
        sources["WHO"] = re.escape(resident)
        pattern = "|".join(f"(?P<{name}>{source})" for name, source in sources.items() if source)
        if self.code == "en":
            pattern = rf"(?<![\w.,/:-])(?:{pattern})(?![\w.,/:-])"
        skeleton, end, tokens = "", 0, []
        for found in re.finditer(pattern, text):
            skeleton += text[end : found.start()]
            tokens.append(Token(str(found.lastgroup), found[0], len(skeleton)))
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
def expanded(source: str, code: str) -> str:
    """A pattern of the vocabulary, with its lines joined and each <piece> written out."""
    pieces = table("medicine_talk")[code]["pieces"]
    source = re.sub(r"\((?!\?)", "(?:", "|".join(source.strip().splitlines()))
    return re.sub(r"(?<!\?P)<(\w+)>", lambda x: f"(?:{expanded(pieces[x[1]], code)})", source)


def only(tokens: list[Token], *names: str) -> str:
    """The words of the one token with any of these names, or nothing."""
    found = [token.words for token in tokens if token.name in names]
    if len(found) > 1:
        raise Unclear
    return "".join(found)


def is_such(piece: str, text: str) -> bool:
    """Whether all of a text fits one of the vocabulary's `pieces`, in either language."""
    return any(Language(code).fits(piece, tidy(text).lower()) for code in ("en", "ja"))


def completed(sentence: str, reply: str, **values: str) -> str:
    """One of the vocabulary's `sentences`, made whole with the reply to a question."""
    language = Language("ja" if is_japanese(reply + values.get("said", "")) else "en")
    reply = re.sub(expanded("<reply_padding>", language.code), "", language.normalise(reply))
    return str(language.words["sentences"][sentence]).format(reply=reply, **values)
