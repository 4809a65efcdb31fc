"""What is proved to work in a home. The wall sheet, setup's summary and the report all ask here.

A sensor, a speaker or a phone is untested from when setup begins its test until it passes one.
A sensor also passes by being set off in daily life. One that was ticked in setup and has no device
is untested too, and so is a tablet that was ticked and not paired.
"""

import time
from contextlib import suppress
from dataclasses import dataclass, replace

from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.problems import Mistake
from hub.home.sensors import Sensor
from hub.home.times import DAY_S
from hub.home.values import value_text
from hub.home.versioned_file import VersionedFile
from hub.messages.phrase import Phrase, phrase
from hub.store.history import Past
from hub.store.unheard import connected_only
from hub.triggers.book import Escalation, Rule

IN_HOUSE = ("speaker", "tablet")


@dataclass(frozen=True)
class Proof:
    connected: Home  # With only the sensors that have a device.
    proved: Home  # And without those that are untested.
    untested_sensors: list[str]
    untested_phones: list[str]
    is_speaker_untested: bool
    doubts: list[Phrase]  # A sentence for each kind of thing that nobody should rely on.

    def phones_among(self, outputs: tuple[str, ...]) -> tuple[str, ...]:
        """Those of the outputs that reach somebody outside the house, and are not untested."""
        outside = (name for name in outputs if self.connected.outputs[name].REACHES_AWAY)
        return tuple(name for name in outside if name not in self.untested_phones)

    @property
    def reaches_a_carer(self) -> bool:
        return bool(self.phones_among(self.connected.rung_in_an_emergency))

    def first_call_outside(self, rule: Rule) -> Escalation | None:
        """When a rule's nudge first goes to somebody outside the house, and to whom."""
        for step in (Escalation(0, rule.to), *rule.escalate):
            if phones := self.phones_among(step.to):
                return Escalation(step.after, phones)
        return None


def proof_of(folder: Folder, home: Home) -> Proof:
    connected = connected_only(folder, home)
    sensors, phones, in_house = _untested(folder, home)
    proved = {name: each for name, each in connected.sensors.items() if name not in sensors}
    return Proof(
        connected=connected,
        proved=replace(connected, sensors=proved),
        untested_sensors=sensors,
        untested_phones=phones,
        is_speaker_untested="speaker" in in_house,
        doubts=_in_words(sensors, phones, in_house),
    )


def doubts_about(folder: Folder, home: Home) -> list[Phrase]:
    """Just a Proof's `doubts`. In a home where all has passed, this reads only one small file."""
    return _in_words(*_untested(folder, home))


def _untested(folder: Folder, home: Home) -> tuple[list[str], list[str], list[str]]:
    """The untested sensors, the untested phones, and which of the speaker and the tablet are."""
    outputs = [name for name in untested_outputs(folder) if name in home.outputs]
    phones = [name for name in outputs if name not in IN_HOUSE]
    return still_untested(folder, home), phones, [name for name in IN_HOUSE if name in outputs]


def _in_words(sensors: list[str], phones: list[str], in_house: list[str]) -> list[Phrase]:
    return [
        *([phrase("untested.sensors", names=sensors)] if sensors else []),
        *(phrase(f"untested.{name}") for name in in_house),
        *([phrase("untested.phones", names=phones)] if phones else []),
    ]


def progress_file(folder: Folder) -> VersionedFile:
    """What setup remembers from one run to the next."""
    return VersionedFile(folder.state / "setup.json", version=1, is_cache=True)


def untested_since(folder: Folder) -> dict[str, float]:
    """By sensor, when its test failed, or when it was saved without having been set off."""
    stored = progress_file(folder).read(
        lambda doc: {str(name): float(at) for name, at in dict(doc.get("untested", {})).items()}
    )
    return stored or {}


def remembered(folder: Folder, key: str) -> list[str]:
    """One of the lists that setup keeps."""
    return progress_file(folder).read(lambda doc: list(map(str, doc.get(key, ())))) or []


def untested_outputs(folder: Folder) -> list[str]:
    return remembered(folder, "untested_outputs")


def still_untested(folder: Folder, home: Home) -> list[str]:
    """The untested sensors that nothing has set off since, and those still without a device."""
    failed = [
        name
        for name, since in untested_since(folder).items()
        if name in home.sensors and not _was_set_off(home.sensors[name], since, Past(folder))
    ]
    return list(dict.fromkeys((*failed, *_ticked_with_no_device(folder, home))))


def proved_since_the_sheet(folder: Folder, home: Home) -> list[str]:
    """The sensors that the sheet from setup calls untested, and that have been set off since."""
    if "summary" not in remembered(folder, "done"):
        return []
    untested = still_untested(folder, home)
    return [n for n in untested_since(folder) if n in home.sensors and n not in untested]


def _ticked_with_no_device(folder: Folder, home: Home) -> list[str]:
    """A tick on "Something else" is stored as "", and names no sensor."""
    ticked = [*remembered(folder, "to_connect"), *remembered(folder, "left_out")]
    connected = connected_only(folder, home).sensors if ticked else {}
    return [name for name in ticked if name and name not in connected]


def _was_set_off(sensor: Sensor, since: float, past: Past) -> bool:
    """A check-in shows only that a radio works, and a pin is read whatever is on it."""
    is_event = sensor.kind in ("button", "climate")
    # A door or a pin may be stuck at "on", so it must first be seen at rest.
    was_at_rest = not (sensor.wired or sensor.kind == "contact")
    with suppress(Mistake):  # A history that cannot be read shows nothing.
        for at, _, text in past.rows(since - DAY_S, time.time(), name=sensor.channels[0].name):
            if text != "unknown":
                is_on = _is_on(sensor, text)
                if is_on and at > since and (was_at_rest or is_event):
                    return True
                was_at_rest = not is_on
    return False


def _is_on(sensor: Sensor, text: str) -> bool:
    """Whether a value in the history is of a sensor at work. Any of a thermometer's is."""
    channel = sensor.channels[0]
    if not channel.numeric:
        return text == value_text(channel, True)
    with suppress(ValueError):
        return sensor.kind != "current" or float(text) > sensor.amps_when_on
    return False
