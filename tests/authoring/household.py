"""A home to talk to, at ten on a Wednesday morning."""

from datetime import datetime
from zoneinfo import ZoneInfo

from hub.authoring import gate
from hub.authoring.assistant import Assistant
from hub.authoring.intent import Expecting
from hub.authoring.planning.planner import plan
from hub.authoring.reading.plain import read_plainly
from hub.core.replay import replay
from hub.home.folder import Folder
from hub.home.timeline import read_timeline
from hub.home.times import iso
from hub.language import Wording
from hub.messages.codec import from_json
from hub.messages.commands import Reply, command_json
from hub.messages.view import HubStatus, View
from hub.store import recall, rule_writer
from hub.store.rulebook import open_book

ZONE = ZoneInfo("Europe/Berlin")
SETTINGS = 'timezone = "Europe/Berlin"\nactivities = "bus"\nlatitude = 48.1\nlongitude = 11.6\n'
SENSORS = """
[sensors]
front_door = { kind = "contact", room = "hall", role = "entrance" }
fridge = { kind = "contact", room = "kitchen" }
pillbox = { kind = "contact", room = "kitchen" }
stove = { kind = "current", room = "kitchen", on_above = 0.5 }
microwave = { kind = "current", room = "kitchen", on_above = 0.5 }
microwave_door = { kind = "contact", room = "kitchen" }
washer = { kind = "current", room = "bathroom", on_above = 0.5 }
washer_door = { kind = "contact", room = "bathroom" }
tv = { kind = "current", room = "living_room", on_above = 0.5, aliases = ["goggle box"] }
kitchen_motion = { kind = "motion", room = "kitchen" }
bedroom = { kind = "climate", room = "bedroom" }
desk = { kind = "button", room = "office" }
"""
OUTPUTS = '[outputs.carer]\nkind = "tablet"\n'
FLAGS = 'flags = ["away", "visitors"]\nresident = "Ada"\n'
CARE = """
[sensors.smoke]
kind = "alarm"
topic = "zigbee2mqtt/Smoke"
[sensors.back_door]
kind = "contact"
topic = "zigbee2mqtt/Back"
preset = "zigbee2mqtt"
[sensors.balcony]
kind = "climate"
room = "balcony"
[sensors.co2]
kind = "number"
unit = "ppm"
[sensors.bathroom_motion]
kind = "motion"
room = "bathroom"
[outputs.daughter]
kind = "webhook"
url = "http://127.0.0.1:9/daughter"
carer = true
[outputs.son]
kind = "webhook"
url = "http://127.0.0.1:9/son"
carer = true
[outputs.hob_off]
kind = "mqtt"
topic = "zigbee2mqtt/Hob/set"
payload = '{"state": "OFF"}'
[calendars.diary]
file = "diary.ics"
[calendars.bins]
file = "bins.ics"
"""


def at(clock, day=13):
    return datetime.fromisoformat(f"2027-01-{day}T{clock}").replace(tzinfo=ZONE).timestamp()


NOW = at("10:00")


class ListeningHub:
    """Notes what a conversation asks of the hub."""

    def __init__(self):
        self.commands = []
        self.seen = {"rules": [], "sensors": []}

    def command(self, command):
        """Noted as on the bus, less what every command has."""
        noted = command_json(command)
        left_out = ("by", "role") if command.do in ("quiet", "flag") else ("by", "role", "on")
        self.commands.append({key: noted[key] for key in noted if key not in left_out})
        return Reply(True, f"{command.do} ok")

    def status(self):
        rules = [{"when": "", "say": []} | rule for rule in self.seen.get("rules", [])]
        view = {"at": iso(NOW, ZONE), "activities": {}} | self.seen | {"rules": rules}
        return HubStatus(self.seen.get("running", True), {}, "ok", from_json(View, view))


class Household:
    def __init__(self, root, settings="", tables="", **options):
        root.mkdir(exist_ok=True)
        (root / "home.toml").write_text(settings + SETTINGS + SENSORS + OUTPUTS + tables)
        self.folder, self.hub, self.now = Folder.at(root), ListeningHub(), NOW
        self.assistant = Assistant(self.folder, self.hub, **{"lasting": False} | options)

    def say(self, *turns):
        """The answer to the last turn."""
        return [self.assistant.answer("", text, self.now) for text in turns][-1]

    def has_reminders(self, *requests):
        """Store requests as plain rules, even those for pills, as earlier releases did."""
        home = open_book(self.folder).home
        for text in requests:
            (create,) = read_plainly(text, home, Expecting.NOTHING)
            wording = Wording("en" if text.isascii() else "ja")
            made = plan(create, home, datetime.fromtimestamp(self.now, ZONE), wording)
            offer = gate.offer_of(made)
            rule_writer.add(self.folder, offer.name, offer.text)

    @property
    def rules(self):
        book = open_book(self.folder)
        assert not book.problems
        return {rule.name: rule for rule in book.rules_with_files}

    @property
    def rule(self):
        (only,) = self.rules.values()
        return only

    def rows(self, lines):
        text = "time,sensor,value\n" + "\n".join(lines)
        day = datetime.fromtimestamp(NOW, ZONE).date()
        return read_timeline(text, "day.csv", open_book(self.folder).home, day)

    def hears(self, lines, until):
        """The times at which the saved rules speak over a timeline."""
        events = replay(open_book(self.folder), self.rows(lines), NOW, until)
        return [f"{event.at:%H:%M}" for event in events if event.type == "nudge"]

    def first_hears(self, lines, until):
        """The same, less the repeats and escalations."""
        events = replay(open_book(self.folder), self.rows(lines), NOW, until)
        return [f"{x.at:%H:%M}" for x in events if x.type == "nudge" and x.delivery == 1]

    def lived(self, lines, start, until):
        recall.record(self.folder, open_book(self.folder), self.rows(lines), start, until)
