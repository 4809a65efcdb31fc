"""What conversation can do to an alarm's rule."""

import pytest

from tests.authoring.household import Household


@pytest.fixture
def house(tmp_path):
    return Household(tmp_path, tables='\n[sensors.smoke]\nkind = "alarm"\nroom = "hall"\n')


def test_it_can_be_paused_but_not_deleted(house):
    assert "home.toml" in house.say("delete the smoke alarm").reply
    assert "Smoke alarm in the hall" in house.say("pause the smoke alarm for an hour").reply


@pytest.mark.parametrize("order", ["cancel my reminder", "stop reminding me to go outside"])
def test_only_its_own_name_finds_it(house, order):
    house.say("remind me to go outside at 5pm", "yes")
    reply = house.say(order).reply
    assert "Go outside" in reply and "Smoke" not in reply
