"""The walk through the house: each sensor is worked, heard, named and bound to its rules."""

from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import fields, replace
from typing import Any

from drivers.driver import Board
from hub.home import keys
from hub.home.document import Document
from hub.home.model import Home
from hub.home.problems import Mistake
from hub.home.sensors import KINDS, Sensor
from hub.home.settings import RESERVED
from hub.home.settings_edits import with_keys, without_table
from hub.home.times import DAY_S
from hub.setup import extras, false_doses, identity, listening, placeholders, second_dose
from hub.setup.devices import device_of
from hub.setup.finding import NeedsRadio, Search
from hub.setup.handover import hand_over
from hub.setup.listening import ON_PINS, Candidate
from hub.setup.session import Session, sound_home
from hub.setup.spots import DESK, ROOMS, SPOTS, Keys
from hub.setup.under_test import Wait, ignored_by_hub
from hub.sources.bthome import radio
from hub.sources.bthome.finder import BthomeFinder
from hub.sources.naming import appliance_in
from hub.store.rulebook import open_book
from hub.store.unheard import connected_only
from hub.upkeep.extra_table import EXTRAS

OTHER = ""  # In the list of spots: a sensor that is at none of them.
OTHER_KINDS = ("contact", "motion", "button", "alarm", "climate", "current")
SOURCES = ("pin", "adc", "topic", "bthome")


def run(session: Session) -> None:
    session.hub.ensure(session.console)
    with ExitStack() as parts:
        walk = Walk(session, parts)
        is_first_walk = not walk.connected
        is_resumed = bool(session.sensors_to_connect)
        if is_resumed:
            walk.connect_the_ticked()
        elif is_first_walk:
            walk.add()
        if walk.may_have_more or not (is_first_walk or is_resumed):
            while (action := walk.next_action()) != "done":
                {"add": walk.add, "replace": walk.replace, "remove": walk.remove}[action]()
    _put_placeholders_away(session, keep=walk.kept)
    second_dose.fit_to_medicines(session)


class Walk:
    """`parts` closes the radio, which stays open so that it remembers devices and their keys."""

    def __init__(self, session: Session, parts: ExitStack) -> None:
        self._session = session
        self._console = session.console
        self._parts = parts
        self._has_ears = False
        self._board: Board | None = None
        self._radio: BthomeFinder | None = None
        self.may_have_more = False  # None was ticked, one was left out, or was "something else".
        self.kept: set[str] = set()  # Sensors with no device that the person says they have.

    @property
    def connected(self) -> list[str]:
        home = self._session.home
        real = connected_only(self._session.folder, home).sensors
        return [name for name in home.sensors if name in real or name in self.kept]

    def next_action(self) -> str:
        if names := self.connected:
            self._console.say("sensors.so_far")
            for name in names:
                self._console.show(f"  {self._with_device(name)}")
            return self._console.menu("sensors.menu", "done", "add", "replace", "remove")
        return self._console.menu("sensors.menu", "add", "done")

    def _with_device(self, name: str) -> str:
        device = device_of(self._console, self._session.home.sensors[name])
        label = label_of(self._session, name)
        return self._console.text_of("sensors.with_device", label=label, device=device)

    def add(self) -> None:
        """Connect those that the person ticks. One that was left out is ticked already."""
        session, connected = self._session, self.connected
        waiting = [*session.sensors_to_connect, *session.sensors_left_out]
        names = (n for n in (*SPOTS, *session.home.sensors, *waiting) if n and n not in connected)
        labels = {name: label_of(session, name) for name in names}
        labels[OTHER] = self._console.text_of("sensors.something_else")
        ticked = self._console.tick("sensors.which_are_there", labels, waiting)
        session.sensors_to_connect = ticked
        session.sensors_left_out = []
        if not ticked:  # Somebody may have pressed Enter in place of Space.
            self._console.say("sensors.none_ticked")
            self.may_have_more = True
        self.connect_the_ticked()

    def connect_the_ticked(self) -> None:
        """Each is struck off once it is dealt with, so after a stop this goes on with the next."""
        session = self._session
        for ticked in session.sensors_to_connect:
            name = ticked
            if ticked == DESK:
                self._save(ticked, SPOTS[ticked], Candidate(ticked, {}, None))
            elif ticked in SPOTS or ticked in session.home.sensors:
                self._connect(ticked, SPOTS.get(ticked, {}), label_of(session, ticked))
            else:
                self.may_have_more = True
                name = self._add_other() or ticked
            if name != ticked or name in self.connected or not name:
                self._strike_off(ticked)
            if name and name not in self.connected:
                self._leave_out(name)

    def _leave_out(self, name: str) -> None:
        """A sensor that is left out counts as untested, until it has a device or is unticked."""
        self._strike_off(name)
        self._session.sensors_left_out = [*self._session.sensors_left_out, name]
        self.may_have_more = True

    def _strike_off(self, name: str) -> None:
        session = self._session
        session.sensors_to_connect = [each for each in session.sensors_to_connect if each != name]
        session.sensors_left_out = [each for each in session.sensors_left_out if each != name]

    def replace(self) -> None:
        """Test a sensor, or put a new device under its name, which keeps its rules and history."""
        if name := self._one_of_the_connected("sensors.replace_which"):
            self._connect(name, {}, label_of(self._session, name))

    def remove(self) -> None:
        if name := self._one_of_the_connected("sensors.remove_which"):
            self._remove(name)

    def _remove(self, name: str) -> bool:
        """Take a sensor out with its rules, if the person agrees. Returns whether it was."""
        session, book = self._session, open_book(self._session.folder)
        text = without_table(session.folder.settings_text(), ("sensors", name))
        needing = placeholders.rules_that_need(book, sound_home(text))
        rules = (book.rules[each] for each in needing if each in book.rules)
        if medicines := [rule.medicine.name for rule in rules if rule.medicine]:
            self._console.say("sensors.needed_by_medicine", medicines=medicines)
        elif self._console.confirm(
            "sensors.really_remove_with_rules" if needing else "sensors.really_remove",
            False,
            name=name,
            rules=needing,
        ):
            placeholders.put_rules_away(session.folder, needing, into=placeholders.STOPPED)
            session.save(text)
            self.kept.discard(name)
        return name not in session.home.sensors

    def _one_of_the_connected(self, question: str) -> str:
        labels = {name: self._with_device(name) for name in self.connected}
        return self._console.choose(question, labels | {"": self._console.text_of("back")})

    def _add_other(self) -> str | None:
        """Returns the name that the person gives it."""
        console, home = self._console, self._session.home
        kind = console.menu("sensors.kind", *OTHER_KINDS)
        rooms = (*ROOMS, *(sensor.room for sensor in home.sensors.values() if sensor.room))
        labels = {room: console.words.room(room) for room in rooms}
        room = console.choose("sensors.room", labels | {"": console.text_of("sensors.other_room")})
        table: Keys = {"kind": kind, "room": room or console.ask("sensors.room_name", keys.name)}
        if kind == "contact" and console.confirm("sensors.leads_outside", False):
            table["role"] = "entrance"
        if name := console.ask("sensors.name", lambda typed: _read_free_name(typed, home)):
            if kind == "current" and (appliance := appliance_in(name)):
                table["appliance"] = appliance
            self._connect(name, table, console.words.name(name))
        return name

    def _connect(self, name: str, table: Keys, label: str) -> None:
        """Find the device for a sensor, and save it. `table` has its keys if it is new."""
        console, home = self._console, self._session.home
        new: dict[str, Any] = {"name": name, **table}
        sensor = home.sensors.get(name) or KINDS[new["kind"]](**new)
        if sensor.kind not in OTHER_KINDS:
            console.say("sensors.by_hand", label=label)
            return
        self._open_ears()
        console.heading(label)
        while not self._try_to_connect(sensor, table, label):
            if console.menu("sensors.not_found", "listen", "skip") == "skip":
                console.say("sensors.left_out", label=label)
                break
        false_doses.ask_about_new_ones(self._session)

    def _try_to_connect(self, sensor: Sensor, table: Keys, label: str) -> bool:
        """Returns False if the device that was set off is another sensor's, and stays so."""
        console, name = self._console, sensor.name
        where: Keys = {}
        if name in self.connected:
            self._session.note_test(name, has_passed=False)  # It stays so after Ctrl-C.
            if sensor.kind in ON_PINS:
                is_pillbox = _is_pillbox(self._session, name)
                console.say("sensors.is_no_dose" if is_pillbox else "sensors.does_not_count")
        found = self._search(sensor, label, where)
        if found is None:
            console.say("sensors.left_out", label=label)
        elif found.owner == name:
            self._finish_test(sensor, found)
        elif found.owner:
            return self._take_from(found.owner, sensor, table, found)
        else:
            self._save(name, table, replace(found, keys=found.keys | where))
        return True

    def _ignored(self, sensor: Sensor) -> AbstractContextManager[Wait]:
        """For as long as setup waits for a sensor. At any other question it counts as usual."""
        session, name = self._session, sensor.name
        if name in self.connected and sensor.kind in ON_PINS:
            return ignored_by_hub(session, name, is_pillbox=_is_pillbox(session, name))
        return nullcontext(Wait())

    def _take_on(self, sensor: Sensor, found: Candidate, where: Keys) -> bool:
        """Whether a new device is to be this sensor. For a new pillbox, `where` gets its room."""
        console, is_replaced = self._console, sensor.name in self.connected
        if is_replaced and not self._may_replace(sensor, found):
            return False
        if not _is_pillbox(self._session, sensor.name):
            return True
        if is_replaced:  # Once it is saved, an opening is a dose. So this wait must not run out.
            with self._ignored(sensor):
                console.wait("sensors.fit_pillbox", lambda: False, DAY_S)
        elif not self._session.is_first_pass:  # There, the medicines step says to fill it.
            console.say("sensors.fit_first_pillbox")
            rooms = {room: console.words.room(room) for room in ROOMS if room != "garden"}
            labels = {"": console.text_of("sensors.no_fixed_room")} | rooms
            where["room"] = console.choose("sensors.pillbox_room", labels) or None
        return True

    def _may_replace(self, sensor: Sensor, found: Candidate) -> bool:
        """Somebody who only tests a sensor may have set off another one by mistake."""
        console, label = self._console, label_of(self._session, sensor.name)
        old = device_of(console, sensor)
        if console.confirm("sensors.take_its_place", False, label=label, old=old, new=found.label):
            return True
        console.say("sensors.not_replaced", old=old)
        return False

    def _take_from(self, owner: str, sensor: Sensor, table: Keys, found: Candidate) -> bool:
        """Offer to swap with another sensor's device, or to move it here. False if it is left."""
        session, name, label = self._session, sensor.name, label_of(self._session, sensor.name)
        other = session.home.sensors[owner]
        is_alike = identity.danger_wanted(sensor) == identity.danger_wanted(other)
        ways = ["leave", *(["swap"] if sensor.served and is_alike else []), "move"]
        names = {"label": label, "owner": label_of(session, owner), "device": found.label}
        way = self._console.menu("sensors.taken", *ways, **names) if other.served else "leave"
        text = session.folder.settings_text()
        theirs = _source_in(text, other) | found.keys
        if way == "swap":
            ours = _source_in(text, sensor)
            session.save(_with_source(_with_source(text, sensor, theirs), other, ours))
            hand_over(session, name, found)
            session.note_test(name, has_passed=_has_passed(sensor, found))
            for each in (name, owner):
                self._console.say("sensors.saved", sensor=self._with_device(each))
        elif way == "move" and self._remove(owner):
            self._save(name, table, replace(found, keys=theirs))
            if owner in SPOTS:
                self._leave_out(owner)
        else:
            return False
        return True

    def _search(self, sensor: Sensor, label: str, where: Keys) -> Candidate | None:
        console, home = self._console, self._session.home
        while True:
            try:
                return Search(
                    console,
                    home,
                    sensor=sensor,
                    label=label,
                    board=self._board,
                    radio=self._radio,
                    ignored=lambda: self._ignored(sensor),
                ).run(lambda found: self._take_on(sensor, found, where))
            except NeedsRadio:
                if radio.is_installed() or extras.install(self._session, EXTRAS["bthome"]):
                    self._open_radio(is_needed=True)

    def _finish_test(self, sensor: Sensor, found: Candidate) -> None:
        """Say what the test of a connected sensor has shown, and correct its direction."""
        self.kept.add(sensor.name)
        self._strike_off(sensor.name)
        self._session.note_test(sensor.name, has_passed=_has_passed(sensor, found))
        if "invert" in found.keys:
            path = ("sensors", sensor.name)
            text = self._session.folder.settings_text()
            if "source" in Document("home.toml", text).data["sensors"][sensor.name]:
                text = with_keys(text, (*path, "source"), {"invert": None})
            self._session.save(with_keys(text, path, {"invert": found.keys["invert"]}))
            self._console.say("sensors.turned_round")
        elif _has_passed(sensor, found):
            self._console.say("sensors.works")
        else:
            self._console.say("sensors.untested")

    def _open_ears(self) -> None:
        """Before the first sensor: ask which ways of listening this home needs."""
        if self._has_ears:
            return
        self._has_ears = True
        sensors = self._session.home.sensors.values()
        board = listening.pin_board()
        if board and (any(s.wired for s in sensors) or self._has_wires()):
            self._board = board
        if radio.is_installed():
            self._open_radio(is_needed=any(sensor.bthome for sensor in sensors))

    def _has_wires(self) -> bool:
        if (ticked := self._session.home_has) is not None:
            return "wires" in ticked
        return self._console.confirm("sensors.any_wired", True)

    def _open_radio(self, *, is_needed: bool) -> None:
        """A home with no Bluetooth sensors is not told that the radio does not work."""
        secrets = radio.keys_of(self._session.home.sensors.values())
        try:
            self._radio = self._parts.enter_context(BthomeFinder(secrets))
        except Mistake as mistake:
            if is_needed:
                self._console.say("sensors.no_radio", cause=str(mistake))

    def _save(self, name: str, table: Keys, found: Candidate) -> None:
        session, before = self._session, self._session.home
        text, old = session.folder.settings_text(), before.sensors.get(name)
        # The search has refused any device that detects something else than the place needs.
        wanted = identity.danger_wanted(old) if old else table.get("detects")
        is_detector = (old.kind if old else table["kind"]) == "alarm"
        detects = (identity.danger_reported(found) or wanted) if is_detector else None
        source = found.keys | ({"detects": detects} if detects else {})
        session.note_test(name, has_passed=False)  # Ctrl-C may come at any point below.
        if old:
            session.save(_with_source(text, old, source))
        else:
            session.save(with_keys(text, ("sensors", name), table | source))
        self.kept.add(name)
        self._strike_off(name)
        placeholders.bring_rules_back(session.folder, before)
        hand_over(session, name, found)
        has_passed = name == DESK or _has_passed(session.home.sensors[name], found)
        session.note_test(name, has_passed=has_passed)
        self._console.say("sensors.saved", sensor=self._with_device(name))
        if not has_passed:
            self._console.say("sensors.untested")


def _has_passed(sensor: Sensor, found: Candidate) -> bool:
    """Whether the device was seen to work. A thermometer has only to give a value."""
    return found.value is not None if sensor.kind == "climate" else found.is_worked


def _is_pillbox(session: Session, name: str) -> bool:
    doses = (rule for rule in open_book(session.folder).rules.values() if rule.is_dose)
    return name in {second_dose.BOX, *(rule.done_by.subject for rule in doses if rule.done_by)}


def label_of(session: Session, name: str) -> str:
    """What the walk calls a sensor, or the spot for one."""
    console, sensor = session.console, session.home.sensors.get(name)
    is_usual = name in SPOTS and not (
        sensor and (sensor.display_name or sensor.kind != SPOTS[name]["kind"])
    )
    return console.text_of(f"spots.{name}") if is_usual else console.words.name(name)


def _no_source(sensor: Sensor) -> Keys:
    """For each key that belongs to a sensor's present pin or device, None."""
    dependent = (f.name for f in fields(KINDS[sensor.kind]) if f.metadata.get("needs"))
    # The mains voltage is the house's, and stays with a new plug.
    return {name: None for name in (*SOURCES, "node", *dependent) if name != "volts"}


def _source_in(text: str, sensor: Sensor) -> Keys:
    """The keys of a sensor's present pin or device, as the `text` of home.toml has them."""
    table = Document("home.toml", text).data["sensors"][sensor.name]
    written = {**table, **table.get("source", {})}
    return {name: written[name] for name in _no_source(sensor) if name in written}


def _with_source(text: str, sensor: Sensor, source: Keys) -> str:
    """The `text` of home.toml, with a sensor on another pin or device."""
    path = ("sensors", sensor.name)
    return with_keys(without_table(text, (*path, "source")), path, _no_source(sensor) | source)


def _read_free_name(typed: str, home: Home) -> str:
    name = keys.name(typed)
    if name in {*home.sensors, *home.all_flags, *home.calendars, *RESERVED, *SPOTS}:
        raise Mistake("that name is taken.")
    return name


def _put_placeholders_away(session: Session, keep: set[str]) -> None:
    """Take out the starter's sensors that got no device, with the starter rules that need them.

    One that a person's own rule or a medicine in use needs stays, and the summary names it.
    """
    folder, view = session.folder, session.hub.view()
    starter_sensors, starter_rules = placeholders.starter_names()
    book = open_book(folder)
    is_paused = {rule.name: rule.status == "paused" for rule in view.rules} if view else {}
    medicines = {rule.name for rule in book.rules.values() if rule.medicine}
    examples = {name for name in medicines & starter_rules if is_paused.get(name)}
    movable = (starter_rules - medicines) | examples
    text, gone = folder.settings_text(), []
    for sensor in placeholders.placeholders_in(folder, session.home):
        if sensor.name in starter_sensors and sensor.name not in keep:
            shorter = without_table(text, ("sensors", sensor.name))
            if movable.issuperset(placeholders.rules_that_need(book, sound_home(shorter))):
                text = shorter
                gone.append(sensor.name)
    if gone:
        needing = placeholders.rules_that_need(book, sound_home(text))
        placeholders.put_rules_away(folder, sorted({*needing, *examples}))
        session.save(text)
        session.console.say("sensors.put_away")
