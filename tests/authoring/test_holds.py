"""Nothing is asked for inside a confirmed hold, whatever happens before or after it."""

import pytest

from tests.authoring.medicine_home import RESIDENT, MedicineHome, medicine

AWAY, BACK = ("Mum is in hospital", "yes"), ("Mum is back home", "yes")
AWAY_UNTIL = ("Mum is in hospital until Friday", "yes")
HOLD = ("Hold the warfarin until Sunday", "yes")


@pytest.fixture
def home(tmp_path):
    return MedicineHome(
        tmp_path,
        warfarin=medicine("Warfarin", "3 mg", "every day at 18:00", 'until = "pillbox opens"'),
        methotrexate=medicine("Methotrexate 2.5mg", "6 tablets", "every thursday at 09:00"),
    )


def edit(home, rule, old, new):
    (home.folder.rules / f"{rule}.toml").write_text(home.text_of(rule).replace(old, new))
    home.say("there are 50 warfarin tablets now", "yes")  # A saved change reloads every file.


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (AWAY, BACK),
        (AWAY_UNTIL, BACK),
        (AWAY_UNTIL, ()),
        ((), (*AWAY_UNTIL, *BACK)),
        (("pause the warfarin", "yes"), ("resume the warfarin",)),
        ((), ("move the warfarin to 9pm", "yes")),
        ((), ("Warfarin 2 mg at 8am and 8pm every day", "yes")),
    ],
)
@pytest.mark.parametrize("clock", ["06:00", "18:10"])
def test_a_hold_outlasts_any_later_change(home, clock, before, after):
    home.say("hello", *before)
    assert "pillbox" in home.wait_until(clock).say(HOLD[0]).reply
    home.say(HOLD[1], *after)
    assert not [x for x in home.hub.engine.view().nudges if x.rule == "warfarin"]
    assert home.coming("warfarin", 1)[0].startswith("17 ")


def test_the_held_doses_are_on_record_after_an_early_return(home):
    home.say(*AWAY_UNTIL, *HOLD, *BACK)
    record = home.wait_until("18:05", 17).record()
    skipped = [f"warfarin {day} 18:00 skipped" for day in range(13, 17)]
    assert [x for x in record if "warfarin" in x] == [*skipped, "warfarin 17 18:00 open"]


@pytest.mark.parametrize("order", ["No methotrexate this week", "Skip Thursday's methotrexate"])
def test_a_dose_is_skipped_in_a_time_away_with_no_end(home, order):
    home.say(*AWAY, order, "yes", *BACK)
    assert home.coming("methotrexate", 1) == ["21 09:00 6 tablets"]


def test_a_dose_is_moved_in_a_time_away(home):
    home.say(*AWAY, "move this week's methotrexate to Friday", "yes", *BACK)
    assert home.coming("methotrexate", 1) == ["15 09:00 6 tablets"]


@pytest.mark.parametrize(
    ("order", "why"), [(AWAY, "away"), (("pause the methotrexate", "yes"), "paused")]
)
def test_the_next_dose_is_that_of_the_schedule(home, order, why):
    reply = home.say(*order, "When is her next methotrexate?").reply
    assert "14 January at 09:00" in reply and why in reply


def test_a_held_week_stays_held_on_another_weekday(home):
    home.say("No methotrexate this week", "yes")
    edit(home, "methotrexate", "thursday", "friday")
    assert home.coming("methotrexate", 1) == ["22 09:00 6 tablets"]


def test_no_dose_is_moved_into_a_hold(home):
    home.say("No methotrexate on Friday", "yes", "hold the methotrexate for 2 days from Friday")
    answer = home.say("yes", "move this week's methotrexate to Friday")
    assert answer.status == "refused" and "on hold" in answer.reply


@pytest.mark.parametrize("hold", [HOLD, ("hold the warfarin until 20 February", "yes")])
@pytest.mark.parametrize("lift", [("undo",), ("resume the warfarin", "yes")])
def test_a_hold_that_is_lifted_leaves_nothing_behind(home, hold, lift):
    home.say(*hold)
    assert "14 18:00 3 mg" not in home.coming("warfarin", 2)
    home.say(*lift, "Warfarin 2 mg at 8am and 8pm every day", "yes")
    assert {"14 08:00 2 mg", "14 20:00 2 mg"} <= set(home.coming("warfarin", 4))


def test_one_dose_of_a_hold_is_given_after_all(home):
    home.say(*HOLD, "give Friday's warfarin after all", "yes")
    assert home.coming("warfarin", 2) == ["15 18:00 3 mg", "17 18:00 3 mg"]


def test_the_resident_does_not_lift_a_hold_by_taking_back_a_report(home):
    home.say(*HOLD)
    home.wait_until("18:05").say("I took my warfarin", "yes", who=RESIDENT)
    home.say("I have not taken my warfarin", "yes", who=RESIDENT)
    assert home.coming("warfarin", 1) == ["17 18:00 3 mg"]
    assert not home.hub.engine.view().nudges


@pytest.mark.parametrize(
    ("words", "outcome"),
    [("done", "open"), ("I took it", "taken"), ("I took my warfarin", "taken")],
)
def test_only_a_report_records_a_dose_that_the_hub_said_not_to_take(home, words, outcome):
    home.wait_until("18:05").say("she took her warfarin")
    home.wait_until("09:05", 14).say("she took her methotrexate", "she took another warfarin")
    home.wait_until("18:05", 14)
    home.say(words, who=RESIDENT)
    assert f"warfarin 14 18:00 {outcome}" in home.record()


@pytest.mark.parametrize(
    ("words", "coming"),
    [
        ("Pause the warfarin for 2 days", [16, 17]),
        ("Warfarinを2日間一時停止して", [16, 17]),
        ("pause the warfarin for 47 hours", [16, 17]),
        ("Hold the warfarin from tomorrow until Sunday", [17, 18]),
        ("Hold the warfarin from Friday until Wednesday", [14, 20]),
    ],
)
def test_a_pause_or_a_hold_after_the_days_dose_leaves_out_whole_days(home, words, coming):
    home.wait_until("18:05").say("she took her warfarin")
    home.wait_until("20:00").say(words, "yes")
    assert [int(dose[:2]) for dose in home.coming("warfarin", 2)] == coming


def test_a_patch_changed_in_hospital_is_no_extra_and_its_cycle_can_begin_again(tmp_path):
    home = MedicineHome(tmp_path)
    home.say("Fentanyl 12 mcg/hr patch: 1 patch every 72 hours at 10am, starting tomorrow", "yes")
    home.say(*AWAY)
    home.wait_until("12:00", 17).say("She had her patch yesterday at 10am", "yes")
    [rule] = home.hub.engine.book.rules.keys() & {x.stem for x in home.folder.rules.iterdir()}
    assert home.record() == [f"{rule} 14 10:00 taken", f"{rule} 17 10:00 away"]
    home.say(*BACK)
    assert home.record()[-1] == f"{rule} 17 10:00 open"
    label = "Fentanyl 12 mcg/hr patch: 1 patch every 72 hours at 10am, starting Tuesday"
    offer = home.say(label).reply
    assert "Sunday 17 January: 1" not in offer and "sooner" not in offer
    home.say("yes")
    assert home.record()[-1] == f"{rule} 17 10:00 skipped"
    assert home.coming(rule, 2) == ["19 10:00 1 patch", "22 10:00 1 patch"]


@pytest.mark.parametrize(
    "scale", ["1 unit for every 50 over 150", "2 units per 15 g of carbs", "1 unit per 3 mmol"]
)
def test_a_sum_on_a_reading_is_refused_as_a_sliding_scale(home, scale):
    assert "sliding scale" in home.say(f"Humalog: inject 4 units with meals plus {scale}").reply
