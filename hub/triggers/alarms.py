"""The rule that each alarm sensor has with no file. docs/built-in-rules.md explains it."""

from hub.home.model import HOUR, LANGUAGES, Home
from hub.home.rule_files import ALARM_PREFIX
from hub.home.sensors.alarm import AlarmSensor
from hub.language import Wording
from hub.triggers.book import Escalation, Rule
from hub.triggers.syntax import Is

REPEAT_S = 60
LEAK_REPEAT_S = 5 * 60  # Nobody has to leave the house, and a floor takes hours to dry.
LONGEST_SNOOZE_S = 10 * 60
FIRST_RING_AGAIN_S = 5 * 60
LONGEST_RING_PAUSE_S = 30 * 60
SETTLE_S = 60  # The detector must stay off this long for the all-clear.
RESTLESS_WITHIN_S = HOUR  # One that sounds again this soon after an all-clear is restless,
RESTLESS_SETTLE_S = 15 * 60  # and must stay off this long for the next.
SELF_TEST_S = 30  # An alarm that was over this soon may have been a test.
NEVER_TOO_LATE_S = 366 * 24 * HOUR  # However long the hub was off.


def alarm_rules(home: Home) -> list[Rule]:
    """One rule for each sensor with `kind = "alarm"`."""
    return [_rule_of(s, home) for s in home.sensors.values() if isinstance(s, AlarmSensor)]


def _rule_of(sensor: AlarmSensor, home: Home) -> Rule:
    at_home = home.residents_outputs
    carers = tuple(name for name in home.rung_in_an_emergency if name not in at_home)
    repeat_s = LEAK_REPEAT_S if sensor.danger == "water" else REPEAT_S
    return Rule(
        name=ALARM_PREFIX + sensor.name,
        file="",
        title=_worded("title", sensor, Wording(home)),
        say={code: (_worded("say", sensor, Wording(home, language=code)),) for code in LANGUAGES},
        alarm=sensor.name,
        when=Is(sensor.name, "on"),
        danger=Is(sensor.name, "on"),
        priority="high",
        to=at_home,
        repeat=repeat_s,
        recheck=2 * repeat_s,
        late_by=NEVER_TOO_LATE_S,
        escalate=(Escalation(0, carers),) if carers else (),
    )


def _worded(key: str, sensor: AlarmSensor, words: Wording) -> str:
    """One of the catalogue's texts for what this sensor detects, with its room if it has one."""
    where = words("alarm.where", room=words.room(sensor.room)) if sensor.room else ""
    return words(f"alarm.{sensor.danger}.{key}", where=where, name=words.name(sensor.name))
