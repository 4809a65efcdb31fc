import pytest

from hub.home.document import Document
from hub.home.settings_edits import with_keys, without_table

TEXT = """# Mum's flat
pets = false  # no cat

# The front
[sensors.door]  # since 2019
kind = "contact"
# pin = 17

# Upstairs
[sensors.hall]
kind = "motion"

[mqtt]
# The shed
[sensors.shed]
kind = "motion"
"""
LAYOUTS = [
    TEXT,
    '[sensors]\ndoor = { kind = "contact" }  # note\n',
    'sensors.door.kind = "contact"  # note\n',
    'sensors = { door = { kind = "contact" } }  # note\n',
    "[Sensors.Door]\nKind = contact  # note",
    '[sensors.door]\nkind = "contact"\n[mqtt] # note\n[sensors.door.source]\ntopic = "a"\n',
]


def data(text):
    document = Document("home.toml", text)
    assert document.problems == []
    return document.data


def test_new_keys_go_above_the_comments_of_the_next_table():
    written = with_keys(TEXT, (), {"resident": 'M"um', "pets": True})
    assert 'pets = true  # no cat\nresident = "M\\"um"\n\n# The front\n' in written
    written = with_keys(TEXT, ("sensors", "door"), {"pin": 5})
    assert 'kind = "contact"\npin = 5\n# pin = 17\n\n# Upstairs' in written
    assert "[mqtt]\nport = 1\n# The shed" in with_keys(TEXT, ("mqtt",), {"port": 1})


def test_a_removed_table_leaves_the_comments_of_its_neighbours():
    written = without_table(TEXT, ("sensors", "door"))
    assert written == TEXT.replace(
        '[sensors.door]  # since 2019\nkind = "contact"\n# pin = 17\n\n', ""
    )
    assert "[mqtt]\n# The shed" in without_table(TEXT, ("sensors", "hall"))
    assert list(data(without_table(TEXT, ("sensors", "shed")))["sensors"]) == ["door", "hall"]


@pytest.mark.parametrize("text", LAYOUTS)
def test_every_layout_can_be_added_to_changed_and_taken_from(text):
    text = with_keys(text, ("sensors", "玄関"), {"kind": "motion"})
    text = with_keys(text, ("sensors", "door"), {"pin": 5, "room": None})
    text = with_keys(text, (), {"resident": "Mum"})
    assert data(text)["sensors"]["door"]["pin"] == 5 and data(text)["resident"] == "Mum"
    assert "# note" in text or "# Upstairs" in text
    left = data(without_table(text, ("sensors", "door")))["sensors"]
    assert "door" not in left and left["玄関"] == {"kind": "motion"}
