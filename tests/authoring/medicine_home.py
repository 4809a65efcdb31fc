"""A home with medicines and the real core, whose state and record reach the disk at each step."""

from datetime import datetime

from hub.authoring.assistant import Assistant
from hub.core.effects import packed
from hub.core.inputs import Tick
from hub.messages.commands import Actor
from hub.store.blackboard import Blackboard
from hub.store.disk import Disk
from hub.store.history import Past
from hub.store.history_writer import History
from tests.authoring.household import Household, at
from tests.hub_in_process import HubInProcess

CARER = Actor("carer", "carer Anna")
RESIDENT = Actor("resident", "page kitchen")
VOICE = Actor("voice", "voice")


def medicine(name, amount, when, more="", dose=""):
    return f'medicine = "{name}"\n{more}\n[[dose]]\namount = "{amount}"\nwhen = "{when}"\n{dose}\n'


class UnsyncedDisk(Disk):
    """These tests append at every tick and never cut the power, so they need not wait for it."""

    def append(self, name, data):
        with open(self._folder / name, "ab") as file:
            file.write(data)


class SavingHub(HubInProcess):
    def __init__(self, folder, now):
        folder.state.mkdir(exist_ok=True)
        self._blackboard = Blackboard(UnsyncedDisk(folder.state))
        self._texts_kept = None
        super().__init__(folder, now)

    def hear(self, *inputs):
        effects = super().hear(*inputs)
        if effects.changes:
            self._blackboard.commit(packed(effects.changes))
        entries, texts = [*effects.rows, *effects.events, *effects.doses], self.engine.book.texts
        if entries or texts != self._texts_kept:
            history = History(self.folder)
            if texts != self._texts_kept:  # As the evaluator does at each start and edit.
                history.checkpoint(self.now, texts, self.engine.state())
                self._texts_kept = texts
            history.add(entries)
            history.flush()
            history.close()
        return effects


class MedicineHome:
    """It starts at six on Wednesday 13 January."""

    def __init__(self, root, **rules):
        self.folder = Household(root).folder
        self.folder.rules.mkdir(exist_ok=True)
        for name, text in rules.items():
            (self.folder.rules / f"{name}.toml").write_text(text)
        self.hub = SavingHub(self.folder, at("06:00"))
        self.assistant = Assistant(self.folder, self.hub)

    def wait_until(self, clock, day=13):
        while self.hub.now < at(clock, day):
            self.hub.now = min(self.hub.now + 600, at(clock, day))
            self.hub.hear(Tick())
        return self

    def say(self, *turns, who=CARER):
        """The answer to the last turn."""
        for text in turns:
            answer = self.assistant.answer("", text, self.hub.now, who)
            self.hub.now += 2
            self.hub.hear(Tick())
        return answer

    def text_of(self, rule):
        return (self.folder.rules / f"{rule}.toml").read_text()

    def record(self):
        """Each dose as "RULE DAY TIME OUTCOME"."""
        entries = Past(self.folder).doses(at("00:00"), at("00:00", 30))
        return [f"{x.rule} {x.due_at:%d %H:%M} {x.outcome}" for x in entries]

    def coming(self, rule, count):
        """The next doses as "DAY TIME AMOUNT"."""
        self.hub.hear()
        sayings = self.hub.engine.forecast(rule).sayings(self.hub.now, at("00:00", 31))
        zone = self.hub.engine.book.home.timezone
        times = [(datetime.fromtimestamp(x.at, zone), x.amount) for x in sayings]
        return [f"{time:%d %H:%M} {amount}" for time, amount in times][:count]
