"""Every cell of the table of who may do what, through every way in, against the real core."""

import json
import shutil
from dataclasses import replace
from typing import NamedTuple

import pytest

from hub.authoring.assistant import Assistant
from hub.core.inputs import Tick
from hub.language import Wording
from hub.messages.commands import TERMINAL, Actor, read_command
from hub.messages.readings import SensorReading
from tests.hub_in_process import HubInProcess
from tests.page.wall import paired

SETTINGS = """flags = ["away"]
resident = "Mum"
[outputs.anna]
kind = "webhook"
url = "http://127.0.0.1:9/anna"
carer = true
[outputs.ben]
kind = "webhook"
url = "http://127.0.0.1:9/ben"
carer = true
[outputs.plug]
kind = "mqtt"
topic = "plug/set"
"""
DOOR = 'when = "front_door opens"\n'
RULES = {
    "plants": f'say = "Water the plants."\n{DOOR}',
    "warfarin": f'say = "Take your warfarin."\n{DOOR}times = 9\n',
    "cooker": f'say = "The cooker is on."\n{DOOR}priority = "high"\n',
    "check": f'say = "Wave to the sensor."\n{DOOR}escalate = {{ after = "9 min", to = "anna" }}\n',
    "wandering": f'say = "Mum is wandering."\n{DOOR}to = ["anna"]\n',
    "heater": f'say = "Switching the heater."\n{DOOR}to = ["speaker", "plug"]\n',
    "digoxin": f'say = "Take your digoxin."\n{DOOR}times = 9\npaused = true\n',
    "curtains": f'say = "Draw the curtains."\n{DOOR}paused = true\n',
}
ALL = {"resident", "voice", "carer", "hub"}
NOT_VOICE = ALL - {"voice"}
CARERS = {"carer", "hub"}


class Wish(NamedTuple):
    allowed: set
    words: str | None  # As said to the assistant.
    route: str | None  # As a button on the page sends it.
    body: dict
    came_true: object  # Given the hub.


def command(allowed, words, came_true, **body):
    return Wish(allowed, words, "/command", body, came_true)


def answers(rule, allowed, snooze_allowed=None, skip_words="skip it"):
    closed = lambda hub: hub.nudge(rule) is None  # noqa: E731
    snoozed = lambda hub: hub.rule(rule).status == "snoozed"  # noqa: E731
    return {
        f"done {rule}": command(allowed, f"I have done {rule}", closed, do="done", id=rule),
        f"skip {rule}": command(allowed, skip_words, closed, do="skip", id=rule),
        f"snooze {rule}": command(
            snooze_allowed or allowed,
            f"snooze the {rule} reminder",
            snoozed,
            do="snooze",
            rule=rule,
        ),
    }


def managing(rule, allowed):
    return {
        f"pause {rule}": command(
            allowed,
            f"pause the {rule} reminder",
            lambda hub: hub.rule(rule).status == "paused",
            do="pause",
            rule=rule,
        ),
        f"change {rule}": Wish(
            allowed,
            f'change the {rule} reminder to say "Good day"',
            "/edit",
            {"rule": rule, "say": "Good day"},
            lambda hub: "Good day" in hub.rule(rule).say[0],
        ),
        f"remove {rule}": Wish(
            allowed,
            f"delete the {rule} reminder",
            "/remove",
            {"rule": rule},
            lambda hub: hub.rule(rule) is None,
        ),
    }


def resuming(rule, allowed):
    is_on = lambda hub: hub.rule(rule).status == "on"  # noqa: E731
    return command(allowed, f"resume the {rule} reminder", is_on, do="resume", rule=rule)


def making(allowed, words):
    return Wish(allowed, words, None, {}, lambda hub: len(hub.status().view.rules) > len(RULES))


def has_no_alarm(hub):
    hub.now += 600
    hub.hear(Tick())
    return all(getattr(event, "kind", "") != "escalation" for event in hub.events)


def is_away(hub):
    return next(each.on for each in hub.status().view.sensors if each.name == "away")


WISHES = {
    **answers("plants", ALL),
    **answers("warfarin", ALL),
    **answers("cooker", NOT_VOICE),
    **answers("check", NOT_VOICE, snooze_allowed=ALL),
    **answers("wandering", CARERS, skip_words=None),
    **managing("plants", ALL),
    **managing("warfarin", CARERS),
    **managing("cooker", CARERS),
    **managing("wandering", CARERS),
    **managing("heater", CARERS),
    "resume curtains": resuming("curtains", ALL),
    "resume digoxin": resuming("digoxin", CARERS),
    "make ordinary": making(ALL, "remind me to ring Sam every day at 5pm"),
    "make a warning": making(CARERS, "warn me if the stove is on for 2 hours"),
    "make a course": making(CARERS, "remind me to take amoxicillin every day at 9am for 7 days"),
    "take on": command(CARERS, None, has_no_alarm, do="seen", id="check"),
    "quiet": command(CARERS, "be quiet", lambda hub: hub.status().view.quiet, do="quiet", on=True),
    "end quiet": command(
        ALL, "end quiet hours", lambda hub: not hub.status().view.quiet, do="quiet", on=False
    ),
    "away": command(CARERS, "Mum is away for 3 days", is_away, do="flag", flag="away", on=True),
    "back": command(
        CARERS, "turn away off", lambda hub: not is_away(hub), do="flag", flag="away", on=False
    ),
    "message": command(
        CARERS,
        "tell Mum that I will be late",
        lambda hub: hub.nudge("@message-1"),
        do="tell",
        text="Hi",
    ),
    "help": command(ALL, "I have fallen, help me", lambda hub: hub.nudge("@help"), do="help"),
}
BEFORE = {"end quiet": [{"do": "quiet"}], "back": [{"do": "flag", "flag": "away"}]}
WAYS = [
    ("button", "resident"),
    ("button", "carer"),
    ("button", "hub"),
    ("ask", "resident"),
    ("ask", "carer"),
    ("ask", "hub"),
    ("spoken answer", "voice"),
    ("spoken request", "voice"),
    ("mqtt", "hub"),
    ("terminal", "hub"),
]


class Home:
    """A page and an assistant in front of the real core, with every rule's nudge open."""

    def __init__(self, walls):
        self.wall = walls(SETTINGS, command=lambda given: self.hub.command(given), chat=self.chat)
        self._headers = {"hub": {}}
        self.start_afresh()

    def start_afresh(self):
        folder = self.wall.folder
        shutil.rmtree(folder.rules, ignore_errors=True)
        folder.rules.mkdir()
        for name, text in RULES.items():
            (folder.rules / f"{name}.toml").write_text(text)
        self.hub = HubInProcess(folder)
        self.hub.hear(SensorReading("front_door", False), SensorReading("front_door", True))
        self.assistant = Assistant(folder, self.hub, lasting=False)

    def chat(self, session, text, actor):
        return self.assistant.answer(session, text, self.hub.now, actor)

    def post(self, role, route, body, name="anna"):
        if role not in self._headers:
            self._headers[role] = paired(self.wall, name if role == "carer" else "wall", role)
        self.wall.page.show(self.hub.status().view)
        return self.wall.ask(route, body, **self._headers[role])

    def attempt(self, wish, way, role):
        """Returns whether it was accepted."""
        body = wish.body | ({"id": self.hub.nudge(wish.body["id"]).id} if "id" in wish.body else {})
        if wish.words == "skip it":  # It names no rule, so only that one's nudge may be open.
            for other in RULES.keys() - {wish.body["id"]}:
                self.hub.command(read_command({"do": "skip", "rule": other}))
        if way == "button":
            self.post(role, "/rules", {})  # As the page does before it offers an edit.
            return self.post(role, wish.route, body).status == 200
        if way in ("mqtt", "spoken answer"):
            by = {"by": "voice"} if role == "voice" else {}
            return self.hub.command(read_command(body | by)).ok
        return self.converse(wish.words, way, role)["status"] != "refused"

    def converse(self, words, way, role):
        def say(text):
            if way == "ask":
                return json.load(self.post(role, "/chat", {"session": "s", "text": text}))
            answer = self.chat("s", text, Actor("voice", "voice") if role == "voice" else TERMINAL)
            return {"status": answer.status, "confirm": answer.confirm, "reply": answer.reply}

        answer = say(words)
        return say("yes") if answer["confirm"] else answer


@pytest.fixture
def home(walls):
    return Home(walls)


def can_be_put(wish, way):
    if way == "button":
        return wish.route is not None
    return "do" in wish.body if way in ("mqtt", "spoken answer") else wish.words is not None


@pytest.mark.parametrize("name", WISHES)
def test_a_wish_comes_true_just_for_those_whom_the_table_allows(home, name):
    wish, outcomes, expected = WISHES[name], {}, {}
    for way, role in WAYS:
        if can_be_put(wish, way):
            home.start_afresh()
            for before in BEFORE.get(name, ()):
                home.hub.command(read_command(before))
            accepted = home.attempt(wish, way, role)
            outcomes[way, role] = (accepted, bool(wish.came_true(home.hub)))
            expected[way, role] = (role in wish.allowed,) * 2
    assert outcomes == expected


@pytest.mark.parametrize(("way", "role"), [("button", "resident"), ("spoken answer", "voice")])
def test_the_carers_hear_of_a_dose_that_the_resident_skips(home, way, role):
    home.attempt(WISHES["skip plants"]._replace(words=None), way, role)
    home.attempt(WISHES["skip warfarin"]._replace(words=None), way, role)
    [notice] = home.hub.notices("skipped")
    assert notice.to == ("anna", "ben")
    assert "Mum: this was skipped" in (text := Wording("en", "carer").say(notice.text))
    assert "Take your warfarin." in text


@pytest.mark.parametrize("way", ["button", "ask"])
@pytest.mark.parametrize(
    ("name", "kind", "to", "words"),
    [
        ("change warfarin", "changed", ("ben",), "Good day"),
        ("resume digoxin", "changed", ("ben",), "Take your digoxin."),
        ("pause heater", "paused", ("tablet", "anna", "ben"), "Switching the heater."),
        ("remove warfarin", "paused", ("tablet", "anna", "ben"), "warfarin"),
    ],
)
def test_the_other_carers_hear_what_one_does_to_a_protected_rule(home, way, name, kind, to, words):
    home.attempt(WISHES["change plants"], way, "carer")
    home.attempt(WISHES[name], way, "carer")
    [notice] = home.hub.notices(kind)
    assert notice.to == to and words in Wording("en", "carer").say(notice.text)


def test_the_resident_cannot_turn_their_reminder_into_a_protected_one(home):
    words = "tell anna if I miss the plants reminder for 20 minutes"
    assert home.converse(words, "ask", "resident")["status"] == "refused"
    assert not home.hub.rule("plants").needs_carer_to_stop
    assert home.converse(words, "ask", "carer")["status"] == "saved"
    assert home.hub.rule("plants").needs_carer_to_stop


def test_the_resident_may_put_a_dose_off_for_an_hour_but_no_longer(home):
    snooze = read_command({"do": "snooze", "rule": "warfarin", "role": "resident"})
    assert home.hub.command(replace(snooze, seconds=3601)).forbidden
    assert home.hub.command(replace(snooze, seconds=3600)).ok
    assert home.hub.command(replace(snooze, do="resume")).ok


@pytest.mark.parametrize(
    "words", ["list my reminders", "say that again", "why did wandering fire?"]
)
def test_ask_tells_the_resident_nothing_that_is_for_the_carer_alone(home, words):
    home.hub.now += 5
    for rule in RULES.keys() - {"wandering"}:
        home.hub.command(read_command({"do": "done", "rule": rule}))
    assert "wandering" not in home.converse(words, "ask", "resident")["reply"]


def test_only_a_carer_can_put_a_removed_dose_back(home):
    for name in ("warfarin", "plants"):
        home.attempt(WISHES[f"remove {name}"], "button", "hub")
    listed = {role: json.load(home.post(role, "/rules", {}))["removed"] for role in NOT_VOICE}
    assert [rule["name"] for rule in listed["resident"]] == ["plants"]
    assert {rule["name"] for rule in listed["carer"]} == {"plants", "warfarin"}
    assert home.post("resident", "/restore", {"rule": "warfarin"}).status == 403
    assert home.post("resident", "/restore", {"rule": "plants"}).status == 200
    assert home.post("carer", "/restore", {"rule": "warfarin"}).status == 200
    assert home.hub.rule("warfarin").left == 8
