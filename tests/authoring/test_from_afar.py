"""From afar every change waits for a yes, is recorded with a name, and is told to the others."""

from dataclasses import replace

import pytest

from hub.language import Wording
from hub.messages.commands import TERMINAL, Actor
from hub.messages.events import Notice
from hub.messages.readings import ActivityReport, SensorReading
from hub.outputs.dispatch import Dispatch
from hub.store.last_good import load_home
from tests.authoring.household import at
from tests.authoring.medicine_home import CARER, RESIDENT, MedicineHome, medicine
from tests.live import eventually

ANNA = Actor("carer", "carer anna", from_afar=True)
CARERS = "".join(
    f'[outputs.{name}]\nkind = "webhook"\nurl = "http://127.0.0.1:9/{name}"\ncarer = true\n'
    for name in ("anna", "ben")
)
PLANTS = 'say = "Water the plants."\nwhen = "every day at 17:00"\n'


def home_with_carers(root, carers=CARERS):
    warfarin = medicine("Warfarin 1 mg", "2 tablets", "every day at 08:00")
    home = MedicineHome(root, warfarin=warfarin, plants=PLANTS)
    settings = home.folder.settings.read_text()
    home.folder.settings.write_text(f'flags = ["away"]\nresident = "Ada"\n{settings}{carers}')
    return home.wait_until("08:05")


@pytest.fixture
def home(tmp_path):
    return home_with_carers(tmp_path)


def all_that_can_change(home):
    files = {path: path.read_text() for path in home.folder.rules.rglob("*.toml")}
    return files, [command for command in home.hub.given if command.do != "view"]


def news_for(name, home):
    home.hub.hear()
    notices = [x for x in home.hub.events if isinstance(x, Notice) and name in x.to]
    return [Wording(home.hub.engine.book.home, "carer").say(notice.text) for notice in notices]


@pytest.mark.parametrize(
    ("request_", "question", "news"),
    [
        ("she took her warfarin", "Record Warfarin 1 mg as taken.", "Warfarin"),
        ("she took her warfarin at 7:45am", "as taken at 07:45", "Warfarin"),
        ("done", "Record Warfarin 1 mg as taken.", "Warfarin"),
        ("snooze for 20 minutes", "Snooze Warfarin 1 mg for 20 min", "Snooze Warfarin"),
        ("skip tomorrow's warfarin", "on Thursday 14 January at 08:00", "Warfarin"),
        ("be quiet for an hour", "Begin quiet hours. That lasts until", "Begin quiet hours."),
        ("pause the plants reminder", 'Pause "Water the plants."', "Water the plants"),
        ("pause the warfarin for 5 hours", "Pause Warfarin", "Warfarin"),
        ("delete the plants reminder", "Delete", "Water the plants"),
        ("change the warfarin to 3 tablets", "3 tablets", "3 tablets"),
        ("add ramipril 5 mg, 1 tablet every morning at 8", "Ramipril", "Ramipril"),
        ("remind her to ring Sam tomorrow at 5pm", "Sam", "Sam"),
        ("tell Mum that I will ring at six", "I will ring at six", "I will ring at six"),
        ("send a message home: lunch is in the fridge", "lunch is in the fridge", "lunch"),
        ("Mum is in hospital until Friday", "Friday", "Friday"),
        ("turn on water reminders", "water reminders", "water"),
    ],
)
def test_a_change_waits_for_one_yes_and_the_other_carer_hears_who_made_it(
    home, request_, question, news
):
    before = all_that_can_change(home)
    asked = home.say(request_, who=ANNA)
    assert asked.confirm, asked.reply
    assert question.lower() in asked.reply.lower()
    assert all_that_can_change(home) == before

    done = home.say("yes", who=ANNA)
    assert done.status in ("done", "saved")
    assert all_that_can_change(home) != before
    assert {command.by for command in home.hub.given} == {"carer anna"}
    (named,) = [text for text in news_for("ben", home) if "anna" in text.lower()]
    assert news.lower() in named.lower()

    if "kept in the pillbox?" in done.reply:  # A second yes would be the answer to that.
        home.say("no", who=ANNA)
    after = all_that_can_change(home)
    home.say("yes", who=ANNA)
    assert all_that_can_change(home) == after


@pytest.mark.parametrize("between", ["no", "cancel", "what time is it?", "send me a backup"])
def test_a_yes_after_something_else_changes_nothing(home, between):
    before = all_that_can_change(home)
    home.say("she took her warfarin", between, "yes", who=ANNA)
    assert all_that_can_change(home) == before


def test_an_undo_is_confirmed_too(home):
    home.say("change the warfarin to 3 tablets", "yes", who=ANNA)
    assert "Take back the last change" in home.say("undo", who=ANNA).reply
    assert "3 tablets" in home.text_of("warfarin")
    home.say("yes", who=ANNA)
    assert "3 tablets" not in home.text_of("warfarin")


def test_a_yes_is_not_spent_on_a_reminder_that_has_opened_since(home):
    home.say("she took her warfarin", who=CARER)
    home.wait_until("16:58")
    assert "the last reminder" in home.say("done", who=ANNA).reply
    home.wait_until("17:01")
    asked_again = home.say("yes", who=ANNA)
    assert asked_again.confirm
    assert "Water the plants" in asked_again.reply
    assert home.hub.nudge("plants")


def test_a_late_yes_keeps_the_end_that_was_read_back(home):
    assert "09:05" in home.say("be quiet for an hour", who=ANNA).reply
    home.wait_until("08:12")
    home.say("yes", who=ANNA)
    assert home.hub.status().view.quiet_until.timestamp() == pytest.approx(at("09:05"), abs=2)


def test_too_much_of_a_medicine_is_recorded_in_full_after_the_yes(home):
    home.say("she took 4 warfarin", "yes", who=ANNA)
    assert [line.split()[-1] for line in home.record()] == ["taken", "taken"]


def test_a_call_for_help_waits_for_nothing(home):
    assert not home.say("Mum has fallen and cannot get up", who=ANNA).confirm
    assert [command.do for command in home.hub.given].count("help") == 1


def test_she_hears_that_a_change_waits_for_a_hub_that_has_stopped(home, monkeypatch):
    stopped = replace(home.hub.status(), running=False)
    monkeypatch.setattr(home.hub, "status", lambda: stopped)
    assert "the hub has stopped" in home.say("be quiet for an hour", "yes", who=ANNA).reply


def test_a_sole_carers_change_is_still_recorded_with_her_name(tmp_path):
    home = home_with_carers(tmp_path, CARERS.partition("[outputs.ben]")[0])
    home.say("be quiet for an hour", "yes", who=ANNA)
    (notice,) = home.hub.notices("changed")
    assert (notice.to, notice.text.values["who"]) == ((), "anna")


def test_she_is_asked_in_her_language_and_the_others_read_the_homes(home):
    assert "静かな時間を始める" in home.say("1時間静かにして", who=ANNA).reply
    home.say("はい", who=ANNA)
    assert "Begin quiet hours" in news_for("ben", home)[-1]


@pytest.mark.parametrize(
    ("text", "file"),
    [
        ("Send me the dose record", "doses"),
        ("can I have Mum's medication history, please?", "doses"),
        ("服薬記録を送ってください", "doses"),
        ("backup", "backup"),
        ("バックアップをください", "backup"),
        ("remind me to make a backup on Friday at 9am", None),
    ],
)
def test_files_are_asked_for_in_words(home, text, file):
    assert home.say(text, who=ANNA).file == file


@pytest.mark.parametrize(
    "text",
    [
        *("How is Mum?", "how's mum doing today", "Is Ada OK?", "is she all right?"),
        *("where is Mum?", "How are things?", "is everything okay at home?"),
        *("お母さんは元気？", "母は大丈夫ですか", "お母さんの様子はどう？", "家の様子はどうですか"),
    ],
)
def test_how_is_mum_gets_the_verdict_and_the_last_sign_of_life(home, text):
    words = Wording("en" if text.isascii() else "ja", "carer")
    home.wait_until("09:10")
    headline, last_seen, *reasons = home.say(text, who=CARER).reply.splitlines()
    assert (headline, last_seen[:6]) == (words("verdict.act"), words("carer.nothing_seen")[:6])
    assert any("Warfarin" in reason for reason in reasons)


def test_the_resident_is_not_given_the_carers_verdict(home):
    home.wait_until("09:10")
    assert "Act now" not in home.say("how are things?", who=RESIDENT).reply


def test_the_carers_hear_once_who_removed_a_medicine(home):
    home.say("delete the warfarin", "yes", who=ANNA)
    (news,) = [text for text in news_for("ben", home) if "anna" in text.lower()]
    assert "Warfarin 1 mg was removed" in news
    assert not any("on the hub itself" in text for text in news_for("ben", home))


@pytest.mark.parametrize("who", ["Mum", "my mother", "Dad", "she"])
def test_a_question_may_name_a_resident_whom_the_home_does_not(tmp_path, who):
    home = MedicineHome(tmp_path, lock='say = "Lock the door."\nwhen = "every day at 07:00"')
    home.wait_until("07:05").say("done", who=RESIDENT)
    reply = home.wait_until("08:00").say(f"did {who} lock the door?", who=ANNA).reply
    assert reply == '"Lock the door." was marked as done at 07:05.'


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What medicines is she on?", "Warfarin 1 mg: 2 tablets every day at 08:00"),
        ("list Mum's tablets", "Warfarin 1 mg: 2 tablets every day at 08:00"),
        ("お薬の一覧", "Warfarin 1 mg"),
        ("How was her week?", "Warfarin 1 mg: due 2, taken 1, missed 1."),
        ("has Mum missed any doses lately?", "14 January at 08:00, Warfarin 1 mg: missed."),
        ("今週はどうだった？", "この7日間の服薬"),
        ("who's on duty?", "On duty: Ben."),
        ("今週の当番は誰？", "いまの当番：Ben。"),
        ("How is Mum?", "On duty: Ben."),
        ("Ben is covering for me this week", "I have not changed who is on duty"),
        ("can we swap weeks?", "is always on duty.\nOn duty: Ben."),
        ("今週は弟が当番を代わります", "当番は変更していません"),
        ("did she get my message?", "No message has been sent"),
        ("is the pillbox working?", "pillbox"),
        ("センサーは大丈夫？", "薬箱"),
    ],
)
def test_she_can_ask_for_what_the_page_would_show(tmp_path, question, answer):
    turns = (
        f'carer = true\non_duty = "1 week on and 1 week off from 2027-01-{d}"' for d in ("04", "11")
    )
    home = home_with_carers(tmp_path, CARERS.replace("carer = true", "{}").format(*turns))
    home.say("she took her warfarin", who=CARER)
    home.wait_until("12:00", 14)
    before = all_that_can_change(home)
    reply = home.say(question, who=ANNA).reply
    assert answer in reply
    assert "Water the plants" not in reply
    assert all_that_can_change(home) == before


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("How was her week?", "Warfarin 1 mg: due 2"),
        ("Has she missed any doses lately?", "14 January at 08:00, Warfarin 1 mg: missed."),
        ("Is the pillbox working?", "pillbox"),
        ("Who is on duty?", "On duty: Anna and Ben."),
        ("今週はどうだった？", "この7日間の服薬"),
    ],
)
def test_the_carers_page_and_the_terminal_answer_as_telegram_does(home, question, answer):
    home.wait_until("12:00", 14)
    by_telegram = home.say(question, who=ANNA).reply
    assert answer in by_telegram
    assert [home.say(question, who=who).reply for who in (CARER, TERMINAL)] == [by_telegram] * 2
    assert home.say(question, who=RESIDENT).reply != by_telegram


def test_at_the_terminal_i_am_away_is_not_about_the_rota(home):
    assert "on duty" in home.say("I am away until Sunday", who=CARER).reply
    assert "on duty" not in home.say("I am away until Sunday", who=TERMINAL).reply


def test_she_hears_what_became_of_her_message(home):
    home.say("tell Mum that I will ring at six", "yes", who=ANNA)
    assert "not answered yet" in home.say("did she get my message?", who=ANNA).reply
    home.wait_until("08:09").say("done", who=RESIDENT)
    for question in ("Has Mum read my message?", "メッセージは届いた？"):
        reply = home.say(question, who=ANNA).reply
        assert "I will ring at six" in reply and "08:09" in reply


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Did she sleep alright?", "Got up at 07:10."),
        ("how was Mum's night?", "Got up at 07:10."),
        ("昨夜はよく眠れた？", "7:10"),
        ("has she had breakfast?", "Meals seen: breakfast 07:30."),
        ("is it warm enough in the house?", "17.5"),
        ("家は寒くない？", "17.5"),
    ],
)
def test_she_is_told_what_the_house_has_seen(tmp_path, question, answer):
    home = home_with_carers(tmp_path)
    home.wait_until("22:30").hub.hear(ActivityReport("sleeping", starts=True))
    home.wait_until("07:10", 14).hub.hear(ActivityReport("sleeping", starts=False))
    home.wait_until("07:30", 14).hub.hear(ActivityReport("eating", starts=True))
    home.wait_until("09:00", 14).hub.hear(SensorReading("bedroom.temperature", 17.5))
    assert answer in home.say(question, who=ANNA).reply


def test_a_carer_is_named_by_her_display_name(tmp_path):
    home = home_with_carers(tmp_path, CARERS.replace("true", 'true\ndisplay_name = "Annie"', 1))
    home.say("change the warfarin to 3 tablets", "yes", who=ANNA)
    assert "changed by Annie" in " ".join(news_for("ben", home))


def test_a_message_home_is_said_with_its_senders_name(home):
    home.say("tell Mum that I will ring at six", "yes", who=ANNA)
    (message,) = [x for x in home.hub.events if getattr(x, "sender", None)]
    shown = []
    dispatch = Dispatch(home.folder, "main", load_home(home.folder), lambda _: None, shown.append)
    try:
        dispatch.deliver(replace(message, to=("tablet",)))
        assert eventually(lambda: shown)[0].text == "A message from Anna: I will ring at six."
    finally:
        dispatch.close()
