"""The rules that ask and alarm on the findings of the watch. docs/watch.md explains them."""

from dataclasses import replace

from hub.home.model import LANGUAGES, Home
from hub.home.times import DAY_S
from hub.language import Wording
from hub.triggers.book import Escalation, Rule
from hub.triggers.scene import OUT_AT_ODD_HOUR, OUT_TOO_LONG, UNUSUALLY_STILL, WATCH_IS_BLIND
from hub.triggers.syntax import Finding

STILLNESS = "watch.stillness"
LEAVING = "watch.leaving"
OUT = "watch.out"
BLIND = "watch.blind"
CHECK_INS = (STILLNESS, LEAVING, OUT)  # These ask at home first. Done means that it was nothing.

ASKING_S = 10 * 60  # For this long the watch only asks at home.
REPEAT_S = 4 * 60
# Nobody may be looking at their phone, so it rings again until someone takes the alarm on.
_ALARMS_AFTER_S = (ASKING_S, 25 * 60, 60 * 60, 3 * 3600, 12 * 3600)


def watch_rules(home: Home) -> list[Rule]:
    """The watch's rules for stillness, going out and blindness. None without [watch]."""
    if home.watch is None:
        return []
    stillness_words = "say_with_pets" if home.pets else "say"
    blind = replace(
        rule_on_finding(BLIND, WATCH_IS_BLIND, "say", home),
        to=home.carers_or_stand_ins,
        repeat=DAY_S,
    )
    return [
        _as_check_in(rule_on_finding(STILLNESS, UNUSUALLY_STILL, stillness_words, home), home),
        _as_check_in(rule_on_finding(LEAVING, OUT_AT_ODD_HOUR, "say", home), home),
        _as_check_in(rule_on_finding(OUT, OUT_TOO_LONG, "say", home), home),
        blind,
    ]


def rule_on_finding(name: str, fact: str, words: str, home: Home) -> Rule:
    """A rule on one finding, with its title and its sentence from the catalogues."""
    return Rule(
        name=name,
        file="",
        title=Wording(home)(f"{name}.title"),
        say={code: (Wording(home, language=code)(f"{name}.{words}"),) for code in LANGUAGES},
        when=Finding(fact),
    )


def _as_check_in(rule: Rule, home: Home) -> Rule:
    """Make a rule ask three times at home, at any hour, and then alarm the carers."""
    carers = home.rung_in_an_emergency
    return replace(
        rule,
        priority="high",
        to=home.residents_outputs,
        repeat=REPEAT_S,
        max_repeats=2,
        escalate=tuple(Escalation(after_s, carers) for after_s in _ALARMS_AFTER_S),
    )
