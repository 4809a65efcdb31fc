"""Finds rules that may keep setting each other off through `set`, without running them."""

from collections.abc import Iterable, Iterator

from hub.triggers import syntax as s
from hub.triggers.book import Rule

FlagChange = tuple[str, bool]  # A flag's name, and the value that it is given.
_Candidate = tuple[Rule, set[FlagChange]]  # A rule that sets flags, and the changes that fire it.


def looping(rules: Iterable[Rule]) -> list[Rule]:
    """The rules that may fire each other for ever, by turning flags on and off.

    They are those left once every rule that must come to rest has been taken away.
    """
    candidates = [
        (rule, set(_changes_that_fire(rule.when)))
        for rule in rules
        if rule.when and rule.set and not (rule.cooldown or rule.max_firings)
    ]
    while True:
        remaining = _without_rules_that_rest(candidates)
        if len(remaining) == len(candidates):
            return [rule for rule, _ in candidates]
        candidates = remaining


def _without_rules_that_rest(candidates: list[_Candidate]) -> list[_Candidate]:
    """Keep the rules that the others can fire again and again, and that can fire one in turn.

    A flag changes again and again only if it is set both ways.
    """
    written = {change for rule, _ in candidates for change in rule.set}
    repeatable = {(flag, on) for flag, on in written if (flag, not on) in written}
    firing_flags = {flag for _, fired_by in candidates for flag, _ in fired_by & repeatable}
    return [
        (rule, fired_by)
        for rule, fired_by in candidates
        if fired_by & repeatable and any(flag in firing_flags for flag, _ in rule.set)
    ]


def _changes_that_fire(tree: s.Node, *, negated: bool = False) -> Iterator[FlagChange]:
    """The turnings on and off that can fire a sentence in the same instant."""
    match tree:
        case s.Change(subject, verb):
            yield subject, verb == "turns on"
        case s.Is(subject, word):
            on = word == "on"
            yield subject, not on if negated else on
        case s.Not(state):
            yield from _changes_that_fire(state, negated=not negated)
        case s.While(moment) | s.Otherwise(moment):
            yield from _changes_that_fire(moment)
        case s.Either(parts) | s.Sequence(parts) | s.All(parts) | s.AnyOf(parts):
            for part in parts:
                yield from _changes_that_fire(part, negated=negated)
