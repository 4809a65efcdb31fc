"""The rule that each alarm sensor has with no file. docs/alarms.md explains it to users."""

from hub.home.model import LANGUAGES, Home
from hub.home.sensors.alarm import AlarmSensor
from hub.language import Wording
from hub.triggers.book import Escalation, Rule
from hub.triggers.syntax import Is

REPEAT_S = 60


def alarm_rules(home: Home) -> list[Rule]:
    """One rule for each sensor with `kind = "alarm"`."""
    return [_rule_of(s, home) for s in home.sensors.values() if isinstance(s, AlarmSensor)]


def _rule_of(sensor: AlarmSensor, home: Home) -> Rule:
    at_home = home.residents_outputs
    carers = tuple(name for name in home.carers_or_stand_ins if name not in at_home)
    return Rule(
        name=f"alarm.{sensor.name}",
        file="",
        title=_worded("title", sensor, Wording(home)),
        say={code: (_worded("say", sensor, Wording(home, language=code)),) for code in LANGUAGES},
        when=Is(sensor.name, "on"),
        priority="high",
        to=at_home,
        repeat=REPEAT_S,
        escalate=(Escalation(0, carers),) if carers else (),
    )


def _worded(key: str, sensor: AlarmSensor, words: Wording) -> str:
    """One of the catalogue's texts for what this sensor detects, with its room if it has one."""
    where = words("alarm.where", room=words.room(sensor.room)) if sensor.room else ""
    return words(f"alarm.{sensor.danger}.{key}", where=where, name=words.name(sensor.name))
