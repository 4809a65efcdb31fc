"""A dose is doubted only where there is a reason, since a forgetful "yes" would lose it."""

import pytest

from tests.core.medicine_cabinet import Cabinet, medicine

AT_NINE = "every day at 09:00"
BOXED = medicine("every day at 08:00", name="Ramipril", keys='until = "pillbox opens"')


@pytest.mark.parametrize(
    ("keys", "others", "opening"),
    [
        ("", {}, "Have you had"),
        ("in_pillbox = false", {}, "It is time"),
        ("", {"ramipril": BOXED}, "It is time"),
    ],
)
def test_an_opening_casts_doubt_only_if_nothing_explains_it(keys, others, opening):
    pill = medicine((AT_NINE, 'amount = "1 tablet"'), keys=keys)
    cabinet = Cabinet({"aspirin": pill, **others}).run_until("08:10")
    cabinet.open_box()
    assert cabinet.run_until("09:01").said()[-1][9:].startswith(opening)


def test_a_change_of_time_that_is_undone_leaves_no_doubt():
    usual = {"aspirin": medicine("every day at 18:00")}
    cabinet = Cabinet(usual).run_until("18:01")
    cabinet.command("done", "aspirin")
    cabinet.edit({"aspirin": medicine("every day at 09:00")})
    cabinet.edit(usual)
    cabinet.run_until(cabinet.wall + 24 * 3600)
    assert cabinet.said()[-1][3:] == "18:00 It is time for Aspirin."
