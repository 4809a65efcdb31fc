"""Parses a `when` sentence into its tree, or says plainly what is wrong with it.

The sentence is fed to the grammar one token at a time, so that what may come next is always known.
lark is imported only once there is a sentence to parse, since it slows a command's start.
"""

import re
from contextlib import suppress
from functools import lru_cache
from typing import Any

from hub.home.problems import Mistake, nearest, quoted
from hub.triggers import syntax as s
from hub.triggers.lexer import DAY_WORDS, END, next_word, skip_space, vocabulary

MAX_LENGTH = 1000
MAX_DEPTH = 12
MAX_CHOICES_SHOWN = 14

# A word with an underscore is a name, unless it is in the vocabulary.
_UNDERSCORED = re.compile(r"(?<![^ (])[a-z]+_[\w.-]*")
_QUOTE = re.compile("[\"“'‘]")
# The terminals that an error message describes, rather than lists.
_DESCRIBED = {
    "NAME": "a name",
    "QUOTED": "words in quotes",
    "DURATION": "a duration like 10 min",
    "TIME": "a time like 08:00 or 7:30pm",
    "DATE": "a date like 2027-01-14",
    "NUMBER": "a number",
    "DAYS": "a weekday",
    "MONTH_NAME": "a month",
    "ACTIVITY": "an activity",
}


def parse(sentence: str) -> s.Moment | s.State:
    """The tree of a `when` sentence, such as "front_door opens". Raises Mistake if it has none."""
    if len(sentence) > MAX_LENGTH:
        raise Mistake(f"the sentence is over {MAX_LENGTH:,} characters. Split it into two rules.")
    text = " ".join(sentence.lower().split()).removesuffix(".")
    if not _QUOTE.search(text):
        # Many rules differ only in their sensors. With stand-ins for those, they share one parse.
        template, names = _with_stand_ins(text)
        with suppress(Mistake):  # An error must quote the sentence as it was written.
            tree: s.Moment | s.State = _with_real_names(_parse(template), names)
            return tree
    return _parse(text)


def _with_stand_ins(text: str) -> tuple[str, dict[str, str]]:
    """A sentence with `name_0`, `name_1` and so on for its names, and what each stands for."""
    names: dict[str, str] = {}

    def stand_in_for(found: re.Match[str]) -> str:
        if found[0] in vocabulary():
            return found[0]
        stand_in = f"name_{len(names)}"
        names[stand_in] = found[0]
        return stand_in

    return _UNDERSCORED.sub(stand_in_for, text), names


def _with_real_names(part: Any, names: dict[str, str]) -> Any:
    """A copy of a tree, or of one of its fields, with each stand-in replaced by its name."""
    if isinstance(part, s.Node):
        return type(part)(*[_with_real_names(value, names) for value in vars(part).values()])
    if type(part) is tuple:
        return tuple(_with_real_names(each, names) for each in part)
    if type(part) is str:
        return names.get(part, part)
    return part


@lru_cache(256)
def _parse(text: str) -> s.Moment | s.State:
    """Run the grammar over a sentence that is in lower case, with its words one space apart."""
    from lark import Token, UnexpectedToken

    from hub.triggers.grammar import grammar

    parser = grammar().parse_interactive("")
    position = 0
    depth = 0
    while True:
        word = next_word(text, position, parser.choices())
        if word.value == "(":
            depth += 1
        elif word.value == ")":
            depth -= 1
        if depth > MAX_DEPTH:
            raise Mistake(f"parentheses nest over {MAX_DEPTH} deep. Split it into two rules.")
        try:
            tree: s.Moment | s.State = parser.feed_token(Token(word.terminal, word.value))
        except UnexpectedToken:
            raise _mistake_at(text, position) from None
        if word.terminal == END:
            return tree
        position = skip_space(text, word.end)


def _mistake_at(text: str, position: int) -> Mistake:
    """The error for a sentence whose word at `position` does not fit: the place, and a remedy."""
    accepted = _terminals_accepted_at(text, position)
    before = text[:position].split()
    rest = text[position:].split()
    if not rest:
        return Mistake(f"the sentence ends too soon. {_expected_text(accepted)}")
    place = f"after {quoted(' '.join(before[-3:]))}" if before else "at the start"
    return Mistake(f"{quoted(rest[0])} does not fit {place}. {_remedy(before, rest, accepted)}")


def _terminals_accepted_at(text: str, position: int) -> set[str]:
    """The terminals that could come at `position` in a sentence.

    The sentence is read again from its start, since a token that failed has changed the parser.
    """
    from lark import Token

    from hub.triggers.grammar import grammar

    parser = grammar().parse_interactive("")
    cursor = 0
    while cursor < position:
        word = next_word(text, cursor, parser.choices())
        parser.feed_token(Token(word.terminal, word.value))
        cursor = skip_space(text, word.end)
    return set(parser.accepts())


def _remedy(before: list[str], rest: list[str], accepted: set[str]) -> str:
    """Advice for a sentence that parses through the words `before`, and fails on the `rest`."""
    word = rest[0]
    if word in ("and", "or", "for") and "WHILE" in accepted:
        return 'What comes before it is a moment: join a state to it with "while", or use "after".'
    if word == "while" and "AND" in accepted:
        return 'What comes before it is a state: join another state to it with "and".'
    if suggestion := _spelling_suggestion(rest, accepted):
        return suggestion
    expected = _expected_text(accepted)
    if "VERB" in accepted and word.isalpha():
        return f"If it is one name, write {before[-1].lstrip('(')}_{word}. {expected}"
    return expected


def _spelling_suggestion(rest: list[str], accepted: set[str]) -> str | None:
    """A question that offers an accepted phrase, if one is spelt like the next word or two."""
    phrases = _phrases_of(accepted)
    if "DAYS" in accepted:
        phrases += DAY_WORDS
    for written in (" ".join(rest[:2]), rest[0]):
        suggestion = nearest(written, [phrase for phrase in phrases if phrase[0] == written[0]])
        if suggestion.endswith("?"):
            return suggestion
    return None


def _expected_text(accepted: set[str]) -> str:
    """A sentence that lists what could come next, as in 'Expected a name, "every", "on".'"""
    choices = [description for name, description in _DESCRIBED.items() if name in accepted]
    choices += sorted(f'"{phrase}"' for phrase in _phrases_of(accepted - set(_DESCRIBED)))
    ending = ", …" if len(choices) > MAX_CHOICES_SHOWN else "."
    return f"Expected {', '.join(choices[:MAX_CHOICES_SHOWN])}{ending}"


def _phrases_of(terminals: set[str]) -> list[str]:
    """The fixed phrases that can be read as any of these terminals."""
    return [
        phrase
        for phrase, meanings in vocabulary().items()
        if any(terminal in terminals for terminal, _ in meanings)
    ]
