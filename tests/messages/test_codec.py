import json
from dataclasses import dataclass
from datetime import datetime

import pytest

from hub.core.state import pack, unpack
from hub.home.problems import Mistake
from hub.language import Wording
from hub.messages.codec import from_json, to_json, written_as
from hub.messages.commands import OWN_VERBS, PUBLIC_VERBS, Command, command_json, read_command
from hub.messages.events import Delivery, Notice, Outcome, Reword, event_from_json
from hub.messages.phrase import phrase
from hub.messages.readings import read_readings
from hub.messages.view import View
from tests.core.live_core import Hub
from tests.household import book_of

AT = "2027-01-13T12:10:00+01:00"
RELEASED_NUDGE = {"type": "nudge", "at": AT, "id": "stove-1799838600-4", "delivery": 1}
RELEASED_NUDGE |= {"rule": "stove", "text": "The stove is still on.", "priority": "high"}
RELEASED_NUDGE |= {"to": ["speaker", "tablet"], "late": False, "kind": "nudge"}


def over_the_wire(message, language="en"):
    return json.loads(json.dumps(to_json(message, Wording(language).say)))


@pytest.mark.parametrize(
    "released",
    [
        RELEASED_NUDGE,
        RELEASED_NUDGE | {"silent": ["tablet"], "reword": {"keep": ["walk"], "avoid": []}},
        {"type": "closed", "at": AT, "id": "a-1-1", "rule": "a", "why": "done"},
        {"type": "activity", "at": AT, "activity": "eating", "status": "start"},
        {"type": "notice", "at": AT, "id": "n", "kind": "sensor_back", "text": "Back.", "to": []}
        | {"sensor": "a", "sensors": ["a"], "rules": []},
    ],
)
def test_the_released_json_comes_back_the_same(released):
    assert over_the_wire(event_from_json(released)) == released


def test_a_receipt_of_the_first_release_has_an_outcome():
    old = {"type": "receipt", "id": "a", "output": "speaker", "ok": False, "detail": "No card."}
    receipt = event_from_json(old | {"at": AT})
    assert receipt.outcome is Outcome.FAILED and over_the_wire(receipt).items() >= old.items()


def test_a_phrase_is_sent_in_words_and_can_be_worded_anew_by_its_reader():
    text = phrase(
        "notice.sensor_dead", names=["shed"], reason=phrase("unknown.silent", seconds=300)
    )
    sent = over_the_wire(Notice(datetime.fromisoformat(AT), "n", "sensor_dead", text))
    assert sent["text"] == "Cannot read shed: it has said nothing for 5 min."
    assert "5分" in Wording("ja").say(from_json(Notice, sent).text)


@pytest.mark.parametrize(
    "stored",
    [
        {"key": "notice.dropped_since", "values": {}},
        {"key": "notice.sensor_dead", "values": {"old_blank": "shed"}},
        {"key": "nudge.resolved", "values": {"text": {"key": "dropped.since", "values": {}}}},
    ],
)
def test_a_phrase_of_another_release_keeps_the_words_that_it_came_with(stored):
    notice = {"type": "notice", "at": AT, "id": "n", "kind": "k", "text": "As sent."}
    event = event_from_json(notice | {"text_words": stored})
    assert Wording("ja").say(event.text) == "As sent."
    view = {"at": AT, "activities": {}, "problems": ["As sent."], "problems_words": [stored]}
    assert from_json(View, view).problems == ("As sent.",)


def test_a_view_comes_back_equal():
    hub = Hub(book_of({"a": "every day at 08:00", "b": "shed is open"}))
    hub.boot("07:59")
    hub.wait(600)
    view = hub.engine.view()
    assert view.nudges and view.problems and from_json(View, over_the_wire(view)) == view


@pytest.mark.parametrize(
    "wrong",
    [{"id": 5}, {"to": "speaker"}, {"to": [1]}, {"delivery": "1"}, {"at": "noon"}, {"reword": 1}],
)
def test_a_wrong_field_is_named(wrong):
    with pytest.raises(Mistake, match=f'its "{next(iter(wrong))}" cannot be'):
        from_json(Delivery, RELEASED_NUDGE | wrong)


def test_a_missing_field_is_named_and_an_unknown_one_is_passed_over():
    with pytest.raises(Mistake, match='it has no "text"'):
        from_json(Delivery, {"at": AT, "id": "a", "rule": "a"})
    assert from_json(Delivery, RELEASED_NUDGE | {"new": 1, "reword": {}}).reword == Reword()


def test_a_command_carries_who_gave_it_and_its_request():
    command = Command("snooze", "damp", seconds=7200, by="page hall", reply="t", request="7")
    assert command_json(command)["for"] == "2 h" and read_command(command_json(command)) == command


def test_a_combined_climate_payload_keeps_its_age():
    payload = json.dumps({"temperature": 20, "humidity": 50, "at": AT, "held": True}).encode()
    readings = read_readings("attic", payload, False, book_of({}).home)
    assert [(each.channel, each.held) for each in readings] == [
        ("attic.temperature", True),
        ("attic.humidity", True),
    ]


@pytest.mark.parametrize("verb", [*PUBLIC_VERBS, *OWN_VERBS])
def test_every_command_crosses_the_pipe_from_the_assistant(verb):
    assert from_json(Command, over_the_wire(Command(verb))) == Command(verb)


@dataclass
class Renamed:
    name: str = written_as("title")
    needs_carer: bool = written_as("grave", False)


def test_a_field_can_have_another_name_in_json():
    assert to_json(Renamed("a")) == {"title": "a", "grave": False}
    assert from_json(Renamed, {"title": "a", "grave": True}) == Renamed("a", needs_carer=True)
    with pytest.raises(Mistake, match='it has no "title"'):
        from_json(Renamed, {"name": "a"})


def test_a_field_can_have_another_name_in_stored_state():
    assert pack(Renamed("a")) == {"title": "a"}
    assert pack(Renamed("a", needs_carer=True)) == {"title": "a", "grave": True}
    assert unpack(Renamed, {"title": "a", "grave": True}) == Renamed("a", needs_carer=True)
