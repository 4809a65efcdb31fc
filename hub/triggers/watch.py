"""The rules that ask and alarm on the findings of the watch. docs/watch.md explains them."""

from dataclasses import replace

from hub.home.model import HOUR, LANGUAGES, Home
from hub.home.sensors import Sensor
from hub.home.times import DAY_S
from hub.language import Wording
from hub.triggers.book import Escalation, Rule
from hub.triggers.scene import (
    OUT_AT_ODD_HOUR,
    OUT_TOO_LONG,
    STOVE_UNWATCHED,
    UNUSUALLY_STILL,
    WATCH_IS_BLIND,
)
from hub.triggers.syntax import Finding

STILLNESS = "watch.stillness"
LEAVING = "watch.leaving"
OUT = "watch.out"
BLIND = "watch.blind"
STOVE = "watch.stove"
NOT_LEFT = "watch.not_left"
# These ask at home first. Done means that it was nothing.
CHECK_INS = (STILLNESS, LEAVING, OUT, NOT_LEFT)

ASKING_S = 10 * 60  # For this long the watch only asks at home.
REPEAT_S = 4 * 60
# Nobody may be looking at their phone, so it rings again until someone takes the alarm on.
_ALARMS_AFTER_S = (ASKING_S, 25 * 60, 60 * 60)
RING_AGAIN_S = HOUR  # After those, for as long as the finding holds.
RING_AGAIN_FOR_STOVE_S = 15 * 60
# How long after "I'll see to it" the carers hear that the finding still holds.
REMIND_AFTER_S = 3 * HOUR
REMIND_EVERY_S = 12 * HOUR
REMIND_OF_STOVE_AFTER_S = HOUR


def stoves_in(home: Home) -> list[Sensor]:
    return [sensor for sensor in home.sensors.values() if sensor.appliance == "stove"]


def watch_rules(home: Home) -> list[Rule]:
    """The watch's rules for stillness, going out, the stove and blindness. None without [watch]."""
    if home.watch is None:
        return []
    stillness_words = "say_with_pets" if home.pets else "say"
    blind = replace(
        rule_on_finding(BLIND, WATCH_IS_BLIND, "say", home),
        to=home.carers_or_stand_ins,
        repeat=DAY_S,
    )
    stove = as_check_in(rule_on_finding(STOVE, STOVE_UNWATCHED, "say", home), home)
    stove = replace(
        stove,
        escalate=stove.escalate[:1],
        ring_again=RING_AGAIN_FOR_STOVE_S,
        remind_after=REMIND_OF_STOVE_AFTER_S,
        remind_every=REMIND_OF_STOVE_AFTER_S,
        ends_on_sign=False,
    )
    about_the_resident = (
        rule_on_finding(STILLNESS, UNUSUALLY_STILL, stillness_words, home),
        rule_on_finding(LEAVING, OUT_AT_ODD_HOUR, "say", home),
        rule_on_finding(OUT, OUT_TOO_LONG, "say", home),
    )
    return [
        *(replace(as_check_in(rule, home), learns_from_done=True) for rule in about_the_resident),
        blind,
        *([stove] if stoves_in(home) else []),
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


def as_check_in(rule: Rule, home: Home) -> Rule:
    """Make a rule ask three times at home, at any hour, and then alarm the carers."""
    carers = home.rung_in_an_emergency
    return replace(
        rule,
        is_check_in=True,
        ends_on_sign=True,
        priority="high",
        to=home.residents_outputs,
        repeat=REPEAT_S,
        max_repeats=2,
        ring_again=RING_AGAIN_S,
        remind_after=REMIND_AFTER_S,
        remind_every=REMIND_EVERY_S,
        escalate=tuple(Escalation(after_s, carers) for after_s in _ALARMS_AFTER_S),
    )
