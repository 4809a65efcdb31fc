"""A day's total is never taken for a dose, and no limit, hold or change is lost in silence."""

import pytest

from hub.authoring.directions import Answers, read_label
from hub.store.last_good import load_home
from tests.authoring.household import Household
from tests.authoring.medicine_home import MedicineHome, medicine
from tests.authoring.test_directions import TODAY

EVENING = '[[dose]]\namount = "8 units"\nwhen = "every day at 18:00"'
NEXT_STEP = """end_date = 2027-01-13
[[dose]]
amount = "4 tablets"
when = "every day at 08:00"
start_date = 2027-01-14
end_date = 2027-01-18"""


@pytest.fixture(scope="module")
def house(tmp_path_factory):
    return load_home(Household(tmp_path_factory.mktemp("home")).folder)


@pytest.fixture
def home(tmp_path):
    return MedicineHome(
        tmp_path,
        novomix=medicine("NovoMix 30", "14 units", "every day at 08:00", dose=EVENING),
        fentanyl=medicine("Fentanyl 25 mcg/h patch", "1 patch", "every day at 12:30"),
        methotrexate=medicine("Methotrexate 2.5mg", "4 tablets", "every wednesday at 09:00"),
        prednisolone=medicine("Prednisolone 5mg", "6 tablets", "every day at 08:00", "", NEXT_STEP),
    ).wait_until("13:00")


@pytest.mark.parametrize(
    ("text", "is_asked", "amount"),
    [
        ("レバミピド錠100mg 3錠 1日3回 毎食後 7日分", True, "1錠"),
        ("レバミピド錠100mg 3T 毎食後", True, "1錠"),
        ("メトホルミン錠250mg 1日2回 朝夕食後 2錠 28日分", True, "1錠"),
        ("メトホルミン錠250mg 1錠 朝夕食後", True, "0.5錠"),
        ("カロナール錠200mg 6錠 毎食後 5日分", True, "2錠"),
        ("カロナール 600mg 1日3回", True, "200 mg"),
        ("酸化マグネシウム 0.99g 毎食後", True, "0.33 g"),
        ("ムコダインシロップ5% 15mL 1日3回", True, "5 ml"),
        ("葛根湯 3包 毎食前", True, "1包"),
        ("セレコックス 2カプセル 朝夕食後", True, "1カプセル"),
        ("セレコックス 1カプセル 朝夕食後", False, "1カプセル"),
        ("カロナール錠200mg 毎食後 1錠", False, "1錠"),
        ("カロナール錠200mg 3錠/日 毎食後", False, "1錠"),
        ("カロナール錠200mg 朝夕 各2錠", False, "2錠"),
        ("カロナール錠200mg 1回3錠 毎食後", False, "3錠"),
    ],
)
def test_an_amount_that_may_be_the_days_is_asked_about(house, text, is_asked, amount):
    assert (read_label(text, house, TODAY)[0].missing == "each_or_day") == is_asked
    (label,) = read_label(text, house, TODAY, Answers(each_or_day="day"))
    assert {dose["amount"] for dose in label.keys["dose"]} == {amount}


@pytest.mark.parametrize(
    ("reply", "amount"),
    [
        ("1日分です", "1錠"),
        ("一日の合計", "1錠"),
        ("1回1錠", "1錠"),
        ("1錠ずつ", "1錠"),
        ("for the day", "1錠"),
        ("1回分", "3錠"),
        ("1日9錠です", "3錠"),
        ("each dose", "3錠"),
        ("はい", None),
        ("1日分ではない", None),
    ],
)
def test_the_answer_is_taken_in_plain_words(tmp_path, reply, amount):
    offer = MedicineHome(tmp_path).say("レバミピド錠100mg 3錠 1日3回 毎食後 7日分", reply)
    assert f"18:30 {amount}" in offer.reply if amount else not offer.confirm


@pytest.mark.parametrize(
    ("direction", "most", "caution"),
    [
        ("1 tablet every 5 minutes as needed, max 3 doses", 3, "limit_taken_as_daily"),
        ("1 tablet as needed, may repeat every 5 minutes x 2", 3, "limit_taken_as_daily"),
        ("胸痛時 1錠 3回まで", 3, "limit_taken_as_daily"),
        ("1 at night prn, no more than 3 nights a week", 1, "limit_not_checked"),
        ("5 ml every 4 hours prn, max 60 mg a day", None, "limit_not_checked"),
        ("1 tablet every 4 hours prn for up to 3 days", None, "limit_not_checked"),
    ],
)
def test_a_limit_is_enforced_or_said_not_to_be(house, direction, most, caution):
    (label,) = read_label(f"Zorbex, {direction}", house, TODAY)
    assert label.keys["as_needed"].get("most_a_day") == most
    assert [each.key for each in label.cautions] == [caution]


def test_a_fourth_dose_is_past_a_limit_of_three(tmp_path):
    home = MedicineHome(tmp_path)
    label = "Nitroglycerin 0.4 mg SL 1 tablet every 5 minutes as needed for chest pain, max 3 doses"
    assert 'I take "max 3 doses" as the limit for any 24 hours' in home.say(label).reply
    home.say("yes")
    clocks = ("07:00", "07:06", "07:12", "07:18")
    replies = [home.wait_until(x).say("she took a nitroglycerin").reply for x in clocks]
    assert ["take no more" in reply for reply in replies] == [False, False, False, True], replies


def test_a_hold_that_a_new_weekday_leaves_behind_is_told_of(home):
    home.say("hold the methotrexate next Wednesday", "yes")
    assert "carry over" not in home.say("change the methotrexate to 5 tablets", "no").reply
    offer = home.say("Methotrexate 2.5mg tablets, 4 tablets every Thursday at 9am")
    assert "does not carry over: the dose on Thursday 21 January" in offer.reply


def test_a_change_that_alters_no_coming_dose_is_refused(home):
    assert home.say("change the prednisolone to 8 tablets").status == "refused"
    home.say("change the prednisolone to 8 tablets from tomorrow", "yes")
    assert home.coming("prednisolone", 1) == ["14 08:00 8 tablets"]


@pytest.mark.parametrize(
    ("words", "first"),
    [("Pause the insulin for 2 days", "15 18:00"), ("pause the novomix until Friday", "15 08:00")],
)
def test_insulin_is_paused(home, words, first):
    home.say(words, "yes")
    assert home.coming("novomix", 1)[0].startswith(first)


@pytest.mark.parametrize(
    "words",
    [
        "I put his fentanyl patch on at 12:45",
        "the nurse put on a new fentanyl patch at 12:45",
        "we applied the fentanyl patch at 12:45",
    ],
)
def test_a_patch_that_was_put_on_is_recorded(home, words):
    assert "taken at 12:45" in home.say(words).reply


@pytest.mark.parametrize(
    "words",
    [
        "change the morning insulin to 16 units and the evening to 10 units",
        "change the insulin to 16 units in the morning and 10 units in the evening",
        "increase the morning novomix to 16 units, the evening novomix to 10 units",
    ],
)
def test_two_amounts_are_changed_at_once(home, words):
    home.say(words, "yes")
    assert home.coming("novomix", 2) == ["13 18:00 10 units", "14 08:00 16 units"]


def test_two_amounts_for_one_dose_are_refused(home):
    words = "change the evening insulin to 16 units and the night to 10 units"
    assert home.say(words).status == "refused"
