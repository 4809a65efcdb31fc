"""A running hub with a microphone, and a person in the room."""

from hub.services import topics
from tests.live import eventually, free_port
from tests.voice.rig import Microphone, hiss, said

RULES = {
    "water": 'when = "tap is pressed"\nsay = "Have some water."\nto = ["speaker"]',
    "tea": 'when = "pot is pressed"\nsay = "Tea is ready."\nto = ["speaker"]',
    "stove": 'when = "hob is pressed"\nsay = "Check the stove."\npriority = "high"',
}
SETTINGS = """mqtt.port = {broker}
page.port = {page}
sensors.tap.kind = "button"
sensors.pot.kind = "button"
sensors.hob.kind = "button"
outputs.speaker.device = "null"
"""
MICROPHONE = '[microphone]\ndevice = "mic"\nwake_word = "Hey Jarvis"\nlisten_for = "60 s"\n'


class House:
    def __init__(self, folder, broker, bus, processes):
        self.root = folder / "home"
        self.bus = bus
        self._processes = processes
        self.microphone = Microphone(folder)
        (self.root / "rules").mkdir(parents=True)
        for name, text in RULES.items():
            (self.root / f"rules/{name}.toml").write_text(text)
        self._settings = SETTINGS.format(broker=broker.port, page=free_port())
        self.set(MICROPHONE)

    def set(self, more):
        (self.root / "home.toml").write_text(self._settings + more)

    def start(self, *services):
        started = [
            self._processes.start(self.root, "run", s, env=self.microphone.env) for s in services
        ]
        for name in services:
            eventually(lambda name=name: self.status(name) == "online", name)
        return started[-1]

    def status(self, name):
        return (self.bus.heard(topics.STATUS + name) or [None])[-1]

    @property
    def listening(self):
        return self.bus.heard(topics.LISTENING)[-1:] == ["on"]

    @property
    def replies(self):
        return [n["text"] for n in self.bus.heard(topics.SAY) if n["kind"] == "reply"]

    def press(self, button):
        self.bus.publish(topics.READING + button, {"value": True})

    def answer(self, text):
        """Once the hub listens. Returns what it says back."""
        eventually(lambda: self.listening, "the hub to listen", 60)
        count = len(self.replies)
        self.microphone.hear(said(text))
        eventually(lambda: self.replies[count:], f"a reply to {text}", 120)
        return self.replies[count]

    def wake(self):
        name = self.bus.heard(topics.SAY)[-1]["id"]
        eventually(lambda: any(r["id"] == name for r in self.bus.heard(topics.RECEIPT)))
        self.microphone.hear(hiss(0.5) + said("Hey Jarvis."))


def peak_mib(pid):
    with open(f"/proc/{pid}/status") as status:
        return int(status.read().partition("VmHWM:")[2].split()[0]) / 1024
