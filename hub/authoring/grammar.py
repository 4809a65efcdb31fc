"""The matcher for vocabulary/*.grammar.

A `<name>` at the start of a line opens a rule, and each indented line under it is one way to say
it. A match gives a dict of features. The longest match wins, and of equals the first written.

    word  a/b/c         a word, or one of several
    ( a b | c )         alternatives
    [ a b | c ]         optional; with `]*`, any number of times
    <rule>              another rule, with its features
    <rule:key>          its `value` (or all its features) under `key`; `key+` collects several
    #1-12:key           a whole number in a range
    #shape:key          a token with that shape (see tokens.py); `#word` is any word
    {key=value other}   features; a key alone is true
    ?( a )  !( a )      must, or must not, come next
    ^  $                the start of a sentence or clause, the end of one
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

from hub.authoring.tokens import PAUSES, Token, split
from hub.authoring.wording import VOCABULARY

Features = dict[str, Any]
Ways = dict[int, Features]  # Where a match can end, and what it then means.
Pattern = Callable[["Chart", int], Ways]
Names = dict[str, dict[tuple[str, ...], Features]]  # Rules that come from the home.

GRAMMARS = {
    "en": ("requests", "times", "events", "commands"),
    "ja": ("japanese",),
}
MAX_NAME_WORDS = 8
_SYMBOL = re.compile(r"\{[^}]*\}|<[^>]+>|[?!]\(|\]\*|[()\[\]|]|[^\s()\[\]|{<]+")


class Match(NamedTuple):
    start: int
    end: int
    features: Features


class Chart:
    """One text's tokens, and what has been matched in them so far."""

    def __init__(self, tokens: list[Token], language: str, names: Names) -> None:
        self.tokens = tokens
        self.words = [token.word for token in tokens]
        self.language = language
        self._names = names
        self._known: dict[tuple[str, int], Ways] = {}

    def ways(self, rule: str, at: int) -> Ways:
        if (rule, at) not in self._known:
            if (names := self._names.get(rule)) is not None:
                ends = range(at + 1, min(at + MAX_NAME_WORDS, len(self.words)) + 1)
                runs = ((end, tuple(self.words[at:end])) for end in ends)
                found = {end: dict(names[run]) for end, run in runs if run in names}
            else:
                found = compiled(self.language, rule)(self, at)
            self._known[rule, at] = found
        return self._known[rule, at]

    def longest(self, rule: str, at: int) -> Match | None:
        ways = self.ways(rule, at)
        end = max(ways, default=at)
        return Match(at, end, ways[end]) if end > at else None

    def whole(self, rule: str) -> Features | None:
        return self.ways(rule, 0).get(len(self.tokens))

    def word(self, at: int) -> str:
        return self.words[at] if 0 <= at < len(self.words) else ""

    def pause_at(self, at: int) -> bool:
        return self.word(at) == "" or self.word(at) in PAUSES


def merged(first: Features, second: Features) -> Features:
    """Later features win, except that collections grow."""
    if not first or not second:
        return first or second
    both = first | second
    for key in first.keys() & second.keys():
        if isinstance(first[key], tuple) and isinstance(second[key], tuple):
            both[key] = first[key] + second[key]
    return both


@cache
def rules(language: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    lines: list[str] = []
    for name in GRAMMARS[language]:
        for line in (VOCABULARY / f"{name}.grammar").read_text(encoding="utf-8").splitlines():
            if line.startswith("<"):
                lines = found.setdefault(line.strip("<> "), [])
            elif line.startswith(" " * 8):  # A long pattern goes on.
                lines[-1] += line
            elif line.startswith(" "):
                lines.append(line)
    return found


@cache
def compiled(language: str, rule: str) -> Pattern:
    return _choice(iter(_SYMBOL.findall(" | ".join(rules(language)[rule]))))[0]


def _choice(symbols: Iterator[str]) -> tuple[Pattern, str]:
    """Reads up to the closing bracket, and gives that too."""
    choices: list[list[Pattern]] = [[]]
    symbol = ""
    for symbol in symbols:
        if symbol in (")", "]", "]*"):
            break
        if symbol == "|":
            choices.append([])
        else:
            choices[-1].append(_part(symbol, symbols))

    def choice(chart: Chart, at: int) -> Ways:
        found: Ways = {}
        for parts in choices:
            ways = parts[0](chart, at)
            for part in parts[1:]:
                if not ways:
                    break
                ways = _onward(chart, ways, part)
            if ways:
                found = ways | found
        return found

    return choice, symbol


def _onward(chart: Chart, ways: Ways, part: Pattern) -> Ways:
    found: Ways = {}
    for at in sorted(ways, reverse=True) if len(ways) > 1 else ways:
        for end, features in part(chart, at).items():
            if end not in found:
                found[end] = merged(ways[at], features)
    return found


def _part(symbol: str, symbols: Iterator[str]) -> Pattern:
    if symbol in ("(", "[", "?(", "!("):
        return _group(symbol, *_choice(symbols))
    if symbol == "^":
        return lambda chart, at: {at: {}} if chart.pause_at(at - 1) else {}
    if symbol == "$":
        return lambda chart, at: {at: {}} if chart.pause_at(at) else {}
    if symbol[0] == "{":
        features = dict(map(_feature, symbol[1:-1].split()))
        return lambda _, at: {at: dict(features)}  # A copy, since readers add to what they get.
    if symbol[0] == "<":
        return _reference(*symbol[1:-1].partition(":")[::2])
    if symbol[0] == "#":
        return _shape(*symbol[1:].partition(":")[::2])
    return _literal(symbol.split("/"))


def _group(opening: str, inner: Pattern, closing: str) -> Pattern:
    if opening == "(":
        return inner
    if opening != "[":
        return lambda chart, at: {at: {}} if bool(inner(chart, at)) == (opening == "?(") else {}

    def optional(chart: Chart, at: int) -> Ways:
        found: Ways = {at: {}}
        fresh = found
        while fresh:
            onward = _onward(chart, fresh, inner)
            fresh = {end: features for end, features in onward.items() if end not in found}
            found = found | fresh
            if closing == "]":
                break
        return found

    return optional


def _feature(text: str) -> tuple[str, Any]:
    key, _, value = text.partition("=")
    if key.endswith("+"):
        return key[:-1], tuple(map(_value, value.split(",")))
    return key, _value(value) if value else True


def _value(text: str) -> int | float | str:
    if re.fullmatch(r"-?[\d.]+", text):
        return float(text) if "." in text else int(text)
    return text


def _under(key: str, value: Any) -> Features:
    return {key[:-1]: (value,)} if key.endswith("+") else {key: value}


def _reference(rule: str, key: str) -> Pattern:
    if not key:
        return lambda chart, at: chart.ways(rule, at)
    return lambda chart, at: {
        end: _under(key, features.get("value", features))
        for end, features in chart.ways(rule, at).items()
    }


def _shape(name: str, key: str) -> Pattern:
    low, _, high = name.partition("-")

    def shape(chart: Chart, at: int) -> Ways:
        if chart.pause_at(at):
            return {}
        token = chart.tokens[at]
        value = token.word if name == "word" else token.shapes.get("number" if high else name)
        if high and not (isinstance(value, int) and int(low) <= value <= int(high)):
            return {}
        if value is None:
            return {}
        if key:
            return {at + 1: _under(key, value)}
        return {at + 1: dict(value) if isinstance(value, dict) else {}}

    return shape


def _literal(spellings: Iterable[str]) -> Pattern:
    by_first: dict[str, list[list[str]]] = {}
    for words in map(split, spellings):
        by_first.setdefault(words[0], []).append(words)

    def literal(chart: Chart, at: int) -> Ways:
        if (word := chart.word(at)) not in by_first:
            return {}
        return {at + len(w): {} for w in by_first[word] if chart.words[at : at + len(w)] == w}

    return literal
