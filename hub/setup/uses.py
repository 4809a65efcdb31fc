"""Which device each connected sensor is, what the hub does with it, and what it still lacks."""

from collections.abc import Iterator

from hub.core.evidence import Source, sources_in
from hub.core.watch.advice import can_notice_stillness
from hub.home.model import Home
from hub.home.sensors import Sensor
from hub.home.settings import read_home
from hub.page.pairings import Pairings
from hub.reports.describe import Describer
from hub.setup import second_dose
from hub.setup.console import Console
from hub.setup.devices import device_of
from hub.setup.sensors import label_of
from hub.setup.session import Session
from hub.setup.starter import starter_text, starters_that_fit
from hub.store.proof import Proof
from hub.store.unheard import rules_on, sensors_of
from hub.triggers.book import Rule
from hub.triggers.watch import STILLNESS


def what_each_does(session: Session, proof: Proof, running: list[Rule]) -> Iterator[str]:
    """A line for each connected sensor."""
    console = session.console
    for name, sensor in proof.connected.sensors.items():
        if name in proof.untested_sensors:
            uses = [console.text_of("uses.untested")]
        else:
            uses = list(_uses(console, sensor, proof.proved, running))
        label, device = label_of(session, name), device_of(console, sensor)
        uses = uses or [console.text_of("uses.nothing")]
        yield console.text_of("uses.line", label=label, device=device, uses=uses)


def what_each_lacks(session: Session, real: Home, running: list[Rule]) -> Iterator[str]:
    """The connected sensors that do nothing, and the starter warnings that need one more."""
    console = session.console
    for name, sensor in real.sensors.items():
        if name == second_dose.BOX and not _medicines_on(sensor, real, running):
            yield console.text_of("uses.box_without_medicine")
        elif not any(_uses(console, sensor, real, running)):
            yield console.text_of("uses.unused", label=label_of(session, name))
    starter_home, _ = read_home(starter_text())
    describer, in_force = Describer(starter_home, console.words), {rule.name for rule in running}
    for rule in starters_that_fit(starter_home):
        needed = sensors_of(rule, starter_home)
        missing = sorted(needed - real.sensors.keys())
        # A front door is no reason to ask for a stove, but a stove is one to ask for the door.
        has_appliance = any(real.sensors[name].appliance for name in needed & real.sensors.keys())
        if missing and has_appliance and not rule.paused and rule.name not in in_force:
            labels = [label_of(session, name) for name in missing]
            yield console.text_of("uses.needs", say=describer.message(rule), labels=labels)


def has_way_to_answer(session: Session, real: Home) -> bool:
    """Whether the resident can say Done: with a button, a microphone or a tablet."""
    has_button = any(sensor.means == "done" for sensor in real.sensors.values())
    has_tablet = Pairings(session.folder).read().has_residents_tablet
    return bool(has_button or real.microphone or has_tablet)


def _uses(console: Console, sensor: Sensor, real: Home, running: list[Rule]) -> Iterator[str]:
    rules = rules_on([sensor.name], running, real)
    yield from (rule.title for rule in rules if rule.alarm)
    if sensor.means:
        yield console.text_of(f"uses.{'help' if sensor.means == 'help' else 'answer'}")
    if medicines := _medicines_on(sensor, real, running):
        yield console.text_of("uses.dose", medicines=medicines)
    describer = Describer(real, console.words)
    for rule in rules:
        if not (rule.medicine or rule.is_declared):
            yield console.text_of("uses.rule", say=describer.message(rule))
    source = sources_in(real).get(sensor.name)
    if any(rule.name == STILLNESS for rule in running):
        if source is Source.OUTSIDE_DOOR:
            yield console.text_of("uses.going_out")
        elif source not in (None, Source.MOTION_OR_PET) and can_notice_stillness(real):
            yield console.text_of("uses.sign_of_life")


def _medicines_on(sensor: Sensor, real: Home, running: list[Rule]) -> list[str]:
    rules = rules_on([sensor.name], running, real)
    return list(dict.fromkeys(rule.medicine.name for rule in rules if rule.medicine))
