"""The table that a carer confirms shows what an edit does to the dose that is open."""

import pytest

from tests.authoring.medicine_home import MedicineHome, medicine


@pytest.mark.parametrize(
    ("name", "amount", "change", "shown"),
    [
        ("Warfarin 1 mg", "4 tablets", "change warfarin to 2 tablets", "2 tablets"),
        ("Warfarin 1 mg", "4 tablets", "change warfarin to 2 tablets from tomorrow", "4 tablets"),
        ("ワーファリン", "4錠", "ワーファリンを2錠に変更して", "2錠"),
    ],
)
def test_the_open_dose_has_the_amount_that_it_will_have(tmp_path, name, amount, change, shown):
    home = MedicineHome(tmp_path, warfarin=medicine(name, amount, "every day at 08:00"))
    first_row = home.wait_until("08:05").say(change).reply.splitlines()[1]
    assert "13" in first_row
    assert first_row.endswith(shown)
