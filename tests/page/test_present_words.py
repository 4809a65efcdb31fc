"""After an edit, every card and line has the hub's present words, and not those last said."""

from hub.messages.commands import Command
from tests.page.medicine_wall import MedicineWall, medicine
from tests.page.wall import next_event, paired

ANTIBIOTIC = 'say = "Take your antibiotic, 250 mg."\nwhen = "every day at JUST_NOW"\ntimes = 2'


def edit(hub, name, old, new):
    (hub.folder.rules / f"{name}.toml").write_text(hub.text(name).replace(old, new))
    hub.hear()


def boards(hub):
    """As the resident's wall and the hub's own screen get it."""
    devices = (paired(hub.wall, role="resident"), {})
    return [next_event(hub.wall.ask("/events", **device), "board") for device in devices]


def test_an_open_card_follows_an_edit_of_its_rule(walls):
    hub = MedicineWall(walls, {"antibiotic": ANTIBIOTIC})
    edit(hub, "antibiotic", "250", "750")
    for board in boards(hub):
        assert [card["text"] for card in board["cards"]] == ["Take your antibiotic, 750 mg."]


def test_a_snoozed_dose_is_listed_with_its_new_amount(walls):
    hub = MedicineWall(walls, {"warfarin": medicine("Warfarin", "3 mg")})
    hub.wall.page.deliver = lambda parcel: True  # The view may come before the new saying does.
    edit(hub, "warfarin", "3 mg", "5 mg")
    hub.command(Command("snooze", rule="warfarin"))
    for board in boards(hub):
        assert board["coming"][0]["held"] == "snooze"
        assert all("5 mg" in line["text"] for line in board["coming"])


def test_the_card_of_several_doses_follows_an_edit_of_one(walls):
    hub = MedicineWall(walls, {"warfarin": medicine("Warfarin", "3 mg"), "iron": medicine("Iron")})
    hub.wall.page.deliver = lambda parcel: True
    edit(hub, "warfarin", "3 mg", "5 mg")
    for board in boards(hub):
        (sentence,) = board["groups"].values()
        assert "5 mg of Warfarin" in sentence and "Iron" in sentence and "3 mg" not in sentence


def test_the_pages_describer_leaves_out_a_step_that_has_ended(walls):
    step = '[[dose]]\namount = "9 mg"\nwhen = "every day at 18:00"\nend_date = 2020-01-01'
    text = medicine("Warfarin", "3 mg", at="18:00", more=f"start_date = 2020-01-02\n{step}")
    hub = MedicineWall(walls, {"warfarin": text})
    (lines,) = [each["lines"] for each in hub.post("/medicines")["medicines"].values()]
    assert len(lines) == 1 and "3 mg" in lines[0]
