"""A real page server in front of the real core, which keeps its state and its record of doses."""

import json
import time
from datetime import datetime
from zoneinfo import ZoneInfo

from hub.core.inputs import Tick
from hub.language import Wording
from hub.messages.events import Delivery
from hub.messages.readings import SensorReading
from hub.outputs.delivery import Parcel
from hub.store.blackboard import Blackboard
from hub.store.disk import Disk
from hub.store.history_writer import History
from tests.hub_in_process import HubInProcess
from tests.page.wall import zone_at

PILLBOX = '[sensors.pillbox]\nkind = "contact"\nroom = "kitchen"\npin = 22'

PARACETAMOL = """medicine = "Paracetamol 500 mg"
[as_needed]
amount = "1 or 2 tablets"
gap = "4 h"
most_a_day = 4
"""


def medicine(name, amount="1 tablet", at="JUST_NOW", top="", more=""):
    """The file of a medicine with one daily dose. `top` and `more` are further keys."""
    dose = f'[[dose]]\namount = "{amount}"\nwhen = "every day at {at}"\n{more}'
    return f'medicine = "{name}"\n{top}\n{dose}'


class MedicineWall(HubInProcess):
    """It is between 09:00 and 10:00 in the home, and the hub has run for `since_s`.

    In a file, JUST_NOW stands for the time of day two minutes ago.
    """

    def __init__(self, walls, files, language="en", since_s=600, tables=""):
        zone, now = zone_at(9), time.time()
        self.spoken = []  # What a page has asked to hear.
        settings = f'timezone = "{zone}"\nlanguage = "{language}"\n{PILLBOX}\n{tables}'
        self.wall = walls(settings, render=self.spoken.append)
        self._doses, self._saved = [], {}
        self.wall.folder.rules.mkdir()
        just_now = f"{datetime.fromtimestamp(now - 120, ZoneInfo(zone)):%H:%M}"
        for name, text in files.items():
            path = self.wall.folder.rules / f"{name}.toml"
            path.write_text(text.replace("JUST_NOW", just_now))
        super().__init__(self.wall.folder, now=now - since_s)
        self.set_pillbox(is_open=False)
        while self.now < now:
            self.now = min(now, max(self.now + 1, self.engine.next_wake))
            self.hear(Tick())
        self.wall.use(self.command)

    def set_pillbox(self, is_open):
        self.hear(SensorReading("pillbox", is_open))

    def hear(self, *inputs):
        with self._lock:
            effects = super().hear(*inputs)
            self._doses += effects.doses
            say = Wording(self.engine.book.home.language, "resident").say
            for event in effects.events:
                if isinstance(event, Delivery) and "tablet" in event.to:
                    self.wall.page.deliver(Parcel(event, "tablet", say(event.text)))
            self.wall.page.show(self.engine.view())
            return effects

    def command(self, command):
        with self._lock:
            self.now = max(self.now, time.time())
            if command.do != "flush":
                return super().command(command)
            self.hear()
            history = History(self.folder)
            history.add(self._doses)
            history.flush()
            history.close()
            state = self.engine.state()
            Blackboard(Disk(self.folder.state)).commit(dict.fromkeys(self._saved) | state)
            self._doses, self._saved = [], state
            return None

    def today(self):
        return datetime.now(self.engine.book.home.timezone).date()

    def text(self, name):
        return (self.folder.rules / f"{name}.toml").read_text()

    def post(self, path, headers=None, **body):
        return json.load(self.wall.ask(path, body, **(headers or {})))
