"""Talk about ordinary rules that are doses by `times`, `early_by` or the pillbox."""

import pytest

from tests.authoring.medicine_home import RESIDENT, MedicineHome, medicine

KINDS = ["times = 2", 'early_by = "1 h"', 'until = "pillbox opens"']
OF_ANY_PILLS = ["did I take my pills?", "did I take my medicine today?", "今日は薬を飲みましたか？"]
DENIALS = ("no record", "no history", "no dose", "記録がない", "記録はありません")
WARFARIN = medicine("Warfarin", "1 tablet", "every day at 18:00")
STOVE = 'say = "The stove is on."\nwhen = "stove is on for 20 min"\npriority = "high"\n'


def rule(say, more=""):
    return f'say = "{say}"\nwhen = "every day at 08:00"\n{more}\n'


@pytest.fixture
def home_with(tmp_path):
    return lambda **rules: MedicineHome(tmp_path, **rules).wait_until("08:05")


def assert_told_of(words, home, questions):
    for question in questions:
        reply = home.say(question).reply
        assert words in reply, question
        assert not any(denial in reply for denial in DENIALS), reply


@pytest.mark.parametrize("others", [{}, {"warfarin": WARFARIN}])
@pytest.mark.parametrize("kind", KINDS)
def test_a_dose_that_was_done_is_never_denied_even_once_removed(home_with, kind, others):
    home = home_with(course=rule("Take your antibiotic.", kind), **others)
    home.say("I took my antibiotic")
    assert_told_of("antibiotic", home, ["did I take my antibiotic today?", *OF_ANY_PILLS])
    assert_told_of("antibiotic", home, ["抗生物質を飲みましたか？"])
    home.say("delete the antibiotic reminder", "yes")
    assert_told_of("antibiotic", home, OF_ANY_PILLS)


@pytest.mark.parametrize(
    "text",
    [
        rule("抗生物質を飲んでください。", "times = 1"),
        medicine("抗生物質", "1", "every day at 08:00", dose="times = 1"),
    ],
)
def test_a_finished_course_is_told_of_in_either_language(home_with, text):
    home = home_with(course=text)
    home.say("done")
    assert_told_of("抗生物質", home.wait_until("13:00"), OF_ANY_PILLS)


def test_a_dose_done_early_is_still_known_after_its_time(tmp_path):
    home = MedicineHome(tmp_path, statin=rule("Take your statin.", 'early_by = "1 h"'))
    home.wait_until("07:30").say("I took my statin")
    assert_told_of("statin", home, OF_ANY_PILLS)
    assert_told_of("statin", home.wait_until("09:00"), OF_ANY_PILLS)


@pytest.mark.parametrize("kind", KINDS)
def test_a_reworded_rule_does_not_answer_for_its_new_words(home_with, kind):
    home = home_with(daily=rule("Take your statin.", kind))
    home.say("done")
    (home.folder.rules / "daily.toml").write_text(rule("Take your iron tablet.", kind))
    reply = home.wait_until("08:30").say("did I take my iron tablet today?").reply
    assert reply.startswith('I have no record of "Take your iron tablet." today.')
    assert_told_of('"Take your statin." was marked', home, ["did I take my statin today?"])


def test_a_reworded_rule_in_japanese(home_with):
    home = home_with(daily=rule("スタチンを飲んでください。", "times = 5"))
    home.say("done")
    (home.folder.rules / "daily.toml").write_text(rule("鉄剤を飲んでください。", "times = 5"))
    reply = home.wait_until("08:30").say("今日は鉄剤を飲みましたか？").reply
    assert "「鉄剤を飲んでください。」の記録はありません" in reply


def test_a_renamed_medicine_does_not_answer_for_its_new_name(home_with):
    home = home_with(daily=medicine("Statin", "1", "every day at 08:00"))
    home.say("done")
    (home.folder.rules / "daily.toml").write_text(medicine("Iron", "1", "every day at 08:00"))
    reply = home.wait_until("08:30").say("did I take my iron today?").reply
    assert reply.startswith("I have no dose of Iron on record")


def test_a_change_is_read_back_with_what_is_left_of_the_course(home_with):
    home = home_with(course=rule("Take your antibiotic.", "times = 2"))
    reply = home.say("done", "change the antibiotic reminder to 10am").reply
    assert "It stops after one time. The first is on Thursday 14 January at 10:00." in reply
    home.say("yes")
    assert home.coming("course", 5) == ["14 10:00 "]


@pytest.mark.parametrize(
    ("words", "skipped"),
    [
        (["skip the heart pill"], "heart"),
        (["skip the digoxin"], "heart"),
        (["please skip feeding the cat"], "cat"),
        (["体操をスキップして"], "exercise"),
        (["体操は飛ばしてください"], "exercise"),
        (["skip", "the cat"], "cat"),
        (["スキップ", "体操"], "exercise"),
    ],
)
def test_a_skip_is_for_the_one_that_is_named(home_with, words, skipped):
    says = {
        "heart": "Take your heart pill, digoxin.",
        "cat": "Feed the cat.",
        "exercise": "体操です。",
    }
    home = home_with(**{name: rule(say, "times = 3") for name, say in says.items()})
    assert says[skipped] in home.say(*words, who=RESIDENT).reply
    assert {nudge.rule for nudge in home.hub.status().view.nudges} == says.keys() - {skipped}


def test_a_bare_skip_names_all_that_were_due_together(home_with):
    home = home_with(
        **{name: medicine(name, "1", "every day at 08:00") for name in ("Iron", "Zinc")}
    )
    assert home.say("skip").reply == "These are skipped: 1 Iron and 1 Zinc."


def test_the_resident_is_refused_a_warning_in_japanese(home_with):
    answer = home_with(stove=STOVE).say("コンロの警告を止めて", who=RESIDENT)
    assert answer.status == "refused"
    assert "安全" in answer.reply


@pytest.mark.parametrize("others", [{}, {"cat": rule("Feed the cat.")}])
@pytest.mark.parametrize(
    ("words", "told"),
    [
        ("stop all reminders", "one at a time"),
        ("全部のリマインダーを消して", "1つずつ"),
        ("全部のリマインダーを止めて", "1つずつ"),
    ],
)
def test_stopping_everything_says_what_stays_on(home_with, words, told, others):
    home = home_with(stove=STOVE, warfarin=WARFARIN, **others)
    assert told in home.say(words, who=RESIDENT).reply


@pytest.mark.parametrize("words", ["be quiet for an hour", "1時間静かにして"])
def test_the_quiet_that_is_suggested_can_be_asked_for(home_with, words):
    home = home_with()
    home.say(words)
    assert [(x.do, x.seconds) for x in home.hub.given] == [("quiet", 3600)]


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("your blood pressure tablet", "change the blood pressure reminder to 9am"),
        ("血圧の薬", "血圧の薬のリマインダーを9時に変えて"),
    ],
)
def test_a_reminder_that_became_a_medicine_can_be_moved(home_with, name, change):
    home = home_with(daily=medicine(name, "1", "every day at 08:00"))
    assert home.say(change, "yes").status == "saved"
    assert 'when = "every day at 09:00"' in home.text_of("daily")
