"""What each kind of page may see and do, as the server enforces it."""

import hashlib
import json
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from hub.messages.commands import Reply
from hub.messages.phrase import phrase
from hub.messages.readings import SensorReading
from hub.page import listener
from tests.hub_in_process import HubInProcess
from tests.page.wall import TABLET_HOST, next_event, nudge, paired, rule, sensor, soon, view

CARER = '[outputs.anna]\nkind = "tablet"\ncarer = true'
APLAY = "aplay: audio open error. See `nudgehub status`."
RULES = [
    rule("stove", "Stove", "stove is on", priority="high", grave=True),
    rule("plants", "Plants"),
    rule("heart", "A dose that was stopped", grave=True, status="paused"),
    rule("secret", "She is not up", to=["anna"]),
]
FILES = {
    "stove": 'stove is on"\npriority = "high"',
    "plants": 'front_door opens"',
    "heart": 'every day at 08:00"\ntimes = 5\npaused = true',
    "secret": 'front_door opens"\nto = ["anna"]',
}


@pytest.fixture
def home(walls):
    """A wall whose hub agrees to every command, and keeps them in `given`."""
    given = []
    wall = walls(CARER, command=lambda command: given.append((command, command.by)) or Reply(True))
    wall.given = given
    wall.show(
        rules=RULES,
        nudges=[nudge("plants", "Plants"), nudge("secret", "She is not up", to=["anna"])],
        sensors=[sensor("front_door", "contact", "hall", True)],
    )
    return wall


def board_for(wall, headers):
    with wall.ask("/events", **headers) as stream:
        return next_event(stream, "board")


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/command", {"do": "pause", "rule": "stove"}),
        ("/command", {"do": "pause", "rule": "STOVE", "for": "1 h"}),
        ("/command", {"do": "pause", "rule": "secret"}),
        ("/command", {"do": "snooze", "rule": "stove"}),
        ("/command", {"do": "resume", "rule": "heart"}),
        ("/command", {"do": "done", "id": "secret-1"}),
        ("/command", {"do": "seen", "id": "plants-1"}),
        ("/command", {"do": "quiet", "on": True}),
        ("/command", {"do": "flag", "flag": "vacation", "on": True}),
        ("/command", {"do": "tell", "text": "Hello"}),
        ("/edit", {"rule": "stove", "say": "Never mind"}),
        ("/remove", {"rule": "stove"}),
        ("/why", {"rule": "secret"}),
        *((path, {}) for path in ("/day", "/today", "/week", "/messages")),
    ],
    ids=str,
)
def test_the_resident_can_neither_switch_a_warning_off_nor_see_what_is_the_carers(home, path, body):
    home.folder.rules.mkdir()
    for name, keys in FILES.items():
        (home.folder.rules / f"{name}.toml").write_text(f'say = "Hi"\nwhen = "{keys}')
    hub = HubInProcess(home.folder)
    hub.hear(SensorReading("front_door", False), SensorReading("front_door", True))
    home.use(hub.command)
    before = hub.status().view
    body = body | ({"id": hub.nudge(body["id"].removesuffix("-1")).id} if "id" in body else {})
    assert home.ask(path, body, **paired(home, role="resident")).status == 403
    assert hub.status().view == before


@pytest.mark.parametrize(
    ("role", "by"), [("resident", "page it"), ("carer", "carer it"), (None, "page it")]
)
def test_a_command_says_who_gave_it(home, role, by):
    body = {"do": "done", "id": "plants-1", "by": "terminal"}
    assert home.ask("/command", body, **paired(home, "it", role)).status == 200
    assert [(command.id, who) for command, who in home.given] == [("plants-1", by)]


@pytest.mark.parametrize("role", ["carer", None])
def test_others_may_pause_a_warning_until_a_time_that_is_still_to_come(home, role):
    headers, pause = paired(home, role=role) if role else {}, {"do": "pause", "rule": "stove"}
    assert home.ask("/command", pause | {"until": soon(-60)}, **headers).status == 400
    assert home.ask("/command", pause | {"until": soon(7200)}, **headers).status == 200
    assert home.ask("/command", {"do": "quiet", "on": True}, **headers).status == 200
    assert [round(command.seconds, -2) for command, _ in home.given] == [7200, 7200]


def test_each_is_sent_only_its_own_cards_rules_and_sensors(home):
    def seen(role):
        board = board_for(home, paired(home, role=role) if role else {})
        names = sorted(card["rule"] for card in board["cards"])
        return names, [each["name"] for each in board["rules"]], len(board["sensors"])

    assert seen("resident") == (["plants"], ["stove", "plants", "heart"], 0)
    assert seen("carer") == (["plants", "secret"], [each["name"] for each in RULES], 1)
    assert seen(None) == seen("carer")


def test_a_cause_is_kept_from_the_resident_and_is_the_carers_only_as_a_detail(walls):
    wall = walls('language = "ja"')
    failed = phrase("notice.output_failed", output="speaker", detail=APLAY)
    wall.page.show(replace(view(), problems=(failed, APLAY)))
    resident = board_for(wall, paired(wall, role="resident"))
    assert len(resident["problems"]) == 2 and "aplay" not in json.dumps(resident)
    carer = board_for(wall, paired(wall, role="carer"))
    assert carer["problems"][0] == "「スピーカー」にお知らせが届いていません。"
    assert APLAY in carer["remedies"][0]
    refusal = wall.ask("/command", {"do": "quiet", "on": False}, **paired(wall, role="resident"))
    assert "nudgehub" not in refusal.read().decode()


def test_calendar_events_and_snoozes_are_coming_up_in_order(wall):
    now = time.time()
    tomorrow = (datetime.now(UTC) + timedelta(1)).replace(hour=8).timestamp()
    events = [
        {"title": "Over", "start": now - 900, "end": now - 60},
        {"title": "Doctor", "start": now + 20, "end": now + 900, "place": "Surgery"},
        {"title": "Birthday", "start": tomorrow + 86400, "end": tomorrow + 99999, "all_day": True},
    ]
    snoozed = rule("pills", "Pills", status="snoozed", snoozed_until=soon(600))
    wall.show(events=events, rules=[snoozed], nudges=[nudge("pills", "Pills", due=soon(600))])
    coming = [(c["text"], c["place"], c["held"]) for c in board_for(wall, {})["coming"]]
    assert coming == [("Doctor", "Surgery", None), ("Pills", "", "snooze"), ("Birthday", "", None)]


def test_a_phone_revoked_out_of_reach_is_still_told_when_it_comes_back(wall, monkeypatch):
    monkeypatch.setattr(listener, "LINGER_S", 0)
    headers = paired(wall, role="carer")
    board_for(wall, headers)
    wall.pairings.revoke("kitchen")
    assert wall.page._listener._due_address() == listener.NETWORK
    assert wall.ask("/hello", {}, **headers).status == 401
    wall.listens_on(listener.LOOPBACK)


@pytest.mark.parametrize("role", ["resident", "carer"])
def test_a_pairing_from_before_roles_is_the_residents_until_it_has_said_whose_it_is(home, role):
    digest = hashlib.sha256(b"token").hexdigest()
    old = {"format": 1, "tablets": [{"name": "hall", "token_hash": digest, "paired_at": 1.0}]}
    home.pairings.path.parent.mkdir(exist_ok=True)
    home.pairings.path.write_text(json.dumps(old | {"offer": None}))
    home.listens_on(listener.NETWORK)
    headers = {"Host": TABLET_HOST, "Cookie": "nudgehub=token"}
    board = board_for(home, headers)
    assert (board["role"], board["must_choose_role"]) == ("resident", True)
    assert home.ask("/role", {"role": "hub"}, **headers).status == 403
    assert home.ask("/role", {"role": role}, **headers).status == 200
    assert home.ask("/role", {"role": "carer"}, **headers).status == 403  # It is asked once.
    board = board_for(home, headers)
    assert (board["role"], board["must_choose_role"]) == (role, False)
    assert json.loads(home.pairings.path.read_text())["format"] == 2
    assert home.ask("/role", {"role": "carer"}, **paired(home, role="resident")).status == 403
