"""The stored key that signs the buttons on a carer's notification."""

import json

import pytest

from hub.language import Wording
from hub.outputs.buttons import Tickets
from tests.outputs.rig import parcel


def a_ticket(tickets):
    return tickets.buttons(parcel("stove").message, "anna", Wording("en"))[0].ticket


def test_a_stored_key_is_used_as_it_is(tmp_path):
    stored = json.dumps({"format": 1, "key": "ab" * 32})
    for name in ("one", "two"):
        (tmp_path / name).write_text(stored)
    assert Tickets(tmp_path / "two").read(a_ticket(Tickets(tmp_path / "one")))
    assert (tmp_path / "one").read_text() == stored


@pytest.mark.parametrize("damaged", ["", "[]", '{"format": 1}', '{"format": 1, "key": "ab"}'])
def test_a_damaged_key_is_replaced(tmp_path, damaged):
    path = tmp_path / "key.json"
    path.write_text(damaged)
    ticket = a_ticket(Tickets(path))
    assert Tickets(path).read(ticket)


def test_a_newer_key_file_is_left_alone_and_buttons_work_until_a_restart(tmp_path, caplog):
    path = tmp_path / "key.json"
    path.write_text('{"format": 2}')
    tickets = Tickets(path)
    assert tickets.read(a_ticket(tickets))
    assert path.read_text() == '{"format": 2}' and "from a newer nudgehub" in caplog.text
