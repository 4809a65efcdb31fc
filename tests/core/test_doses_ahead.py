"""Doses that lie ahead: those that are skipped, and the one after an early or a late report."""

from datetime import datetime

import pytest

from tests.core.medicine_cabinet import Cabinet, medicine

BOX = 'until = "pillbox opens"'
CARER = {"role": "carer", "by": "carer Anna"}


def warfarin(strength, amount, time):
    dose = (f"every day at {time}", f'amount = "{amount}"')
    return {"pill": medicine(dose, name=f"Warfarin {strength}", keys=BOX)}


def skip(hub, due, outcome="skipped"):
    reply = hub.command(
        "correct", "pill", outcome=outcome, due=datetime.fromisoformat(due), **CARER
    )
    return hub.words.say(reply.text)


def test_a_skipped_dose_and_an_extra_on_it_follow_a_new_prescription():
    hub = Cabinet(warfarin("3mg", "1 tablet", "18:00"))
    skip(hub, "2027-02-11 18:00")
    hub.edit(warfarin("1mg", "2 tablets", "17:00"))
    hub.run_until("2027-02-11 17:05").open_box()
    assert [(f"{x.due_at:%H:%M}", x.outcome, x.medicine, x.amount) for x in hub.entries()[1:]] == [
        ("17:00", "skipped", "Warfarin 1mg", "2 tablets"),
        ("17:05", "taken", "Warfarin 1mg", "2 tablets"),
    ]


def test_an_extra_with_no_amount_has_the_name_and_the_amount_of_one_dose():
    hub = Cabinet(warfarin("3mg", "1 tablet", "08:00"))
    hub.run_until("08:05").open_box()
    hub.run_until("10:00").edit(warfarin("1mg", "2 tablets", "08:00"))
    hub.command("correct", "pill", outcome="extra", **CARER)
    assert [(x.medicine, x.amount) for x in hub.entries()] == [("Warfarin 3mg", "1 tablet")] * 2


@pytest.mark.parametrize(
    ("language", "words"), [("en", "will be asked for"), ("ja", "お知らせします")]
)
def test_a_lifted_hold_says_that_the_dose_will_come(language, words):
    hub = Cabinet(warfarin("3mg", "1 tablet", "18:00"), language=language)
    skip(hub, "2027-02-10 18:00")
    assert words in skip(hub, "2027-02-10 18:00", "not_taken")
    assert hub.run_until("18:01").first_said() == ["10 18:00"]


@pytest.mark.parametrize("withheld", ["paused", "skipped"])
@pytest.mark.parametrize("is_changed", [True, False])
def test_only_a_dose_that_an_opening_settles_explains_it(withheld, is_changed):
    pill = {"pill": medicine("every day at 08:00", name="Bisoprolol", keys=BOX)}
    hub = Cabinet(pill | {"other": warfarin("3mg", "1 tablet", "09:00")["pill"]})
    hub.run_until("08:05").open_box()
    hub.run_until("09:05").open_box()
    hub.run_until("12:00")
    if is_changed:  # An early opening does not settle a changed dose.
        hub.edit(pill | {"other": warfarin("3mg", "2 tablets", "09:00")["pill"]})
    if withheld == "paused":
        hub.command("pause", "pill", **CARER)
    else:
        skip(hub, "2027-02-11 08:00")
    hub.run_until("2027-02-11 08:05").open_box()
    alarms = [x for x in hub.told_carer() if x.startswith("11 08:05") and "Bisoprolol" in x]
    assert len(alarms) == is_changed


@pytest.mark.parametrize(
    ("language", "reported", "words"),
    [
        ("en", "2027-02-12 08:00", "96 hours after this one, longer than the prescribed 72"),
        ("ja", "2027-02-12 08:00", "96時間後で、処方の72時間"),
        ("en", "2027-02-13 14:00", "The next will be asked for on"),
        ("en", "2027-02-14 18:00", "only 38 hours after this one, so I will hold it"),
    ],
)
def test_an_early_or_late_patch_is_told_what_follows(language, reported, words):
    patch = medicine("every 3 days from 2027-02-10 at 08:00", name="Fentanyl")
    hub = Cabinet({"patch": patch}, language=language)
    on_time = hub.run_until("08:05").command("done", "patch", **CARER)
    assert on_time.text.key == "dose.taken"
    reply = hub.run_until(reported).command("done", "patch", **CARER)
    assert words in hub.words.say(reply.text)
