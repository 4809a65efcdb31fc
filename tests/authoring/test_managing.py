import shutil
from datetime import datetime

import pytest

from hub.core.replay import replay
from hub.home.folder import bundled
from hub.messages.commands import Reply
from hub.store.rulebook import open_book
from tests.authoring.household import NOW, ZONE, at

PILLS = "remind me to take my pills every day at 8am"
HOB = "warn me if the stove is on for an hour"


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("snooze", {"do": "snooze"}),
        (
            "snooze the cooker warning for half an hour",
            {"do": "snooze", "rule": "stove_1_hour", "for": "30 min"},
        ),
        ("remind me again in 5 minutes", {"do": "snooze", "for": "5 min"}),
        ("pause my medicine reminder", {"do": "pause", "rule": "take_pills"}),
        ("resume take_pills", {"do": "resume", "rule": "take_pills"}),
        ("quiet hours on", {"do": "quiet", "on": True}),
        ("be quiet for 2 hours", {"do": "quiet", "on": True, "for": "2 h"}),
        ("turn off quiet hours", {"do": "quiet", "on": False}),
        ("done", {"do": "done"}),
        ("I've taken it", {"do": "done"}),
        ("I took my pills", {"do": "done", "rule": "take_pills"}),
        ("later", {"do": "snooze"}),
        ("I have fallen", {"do": "help", "text": "I have fallen"}),
        ("Help me!", {"do": "help", "text": "Help me!"}),
        ("転んで動けない", {"do": "help", "text": "転んで動けない"}),
        ("飲んだ", {"do": "done"}),
    ],
)
def test_commands_reach_the_hub(home, text, command):
    home.has_reminders(PILLS, HOB)
    assert home.say(text).status == "done"
    assert home.hub.commands == [command]


@pytest.mark.parametrize("text", ["skip this one", "今回はパス"])
def test_a_skip_is_acknowledged(home, text):
    assert home.say(text).reply in ("All right. I have skipped it.", "今回は飛ばしました。")
    assert home.hub.commands == [{"do": "skip"}]


def test_thanks_gets_one_word(home):
    assert len(home.say("thanks!").reply.split()) == 1


def test_list_leaves_out_what_has_retired(home):
    home.has_reminders(PILLS, HOB)
    home.hub.seen["rules"] = [
        {"name": "take_pills", "status": "paused"},
        {"name": "stove_1_hour", "status": "retired"},
    ]
    listed = home.say("what are my reminders?").reply
    assert listed == '"Take your pills." every day at 08:00 (paused).'


def test_cancel_asks_which_and_then_for_a_yes(home):
    home.say("remind me to call Sam at 5pm", "yes", "remind me to call Bo at 6pm", "yes")
    assert home.say("cancel the dentist reminder").status == "refused"
    assert home.say("cancel the call reminder").reply == (
        'Which one: "Call Bo." on Wednesday 13 January at 18:00 or '
        '"Call Sam." on Wednesday 13 January at 17:00?'
    )
    assert home.say("Sam").reply == 'Delete "Call Sam." on Wednesday 13 January at 17:00?'
    assert (home.say("no").reply, len(home.rules)) == ("I have left it as it was.", 2)
    home.say("stop reminding me to call Sam", "yes")
    assert list(home.rules) == ["call_bo"]
    assert (home.folder.rules / "removed/call_sam.toml").exists()


@pytest.mark.parametrize(
    "text", ["hydration reminder", "Remind me to drink water.", "水分補給のリマインド"]
)
def test_hydration_is_installed_switched_on(home, text):
    assert home.say(text).rule == "hydration"
    assert home.hears([], at("12:30")) == ["11:00", "12:00"]
    assert home.rule.test == ()


def test_hydration_that_is_there_is_switched_and_never_rewritten(home):
    home.folder.rules.mkdir()
    path = shutil.copy(bundled("rules") / "hydration.toml", home.folder.rules)
    before = home.rule
    assert home.say("how long has it been on?").reply == "It is not on."
    home.say("hydration reminder", "stop hydration reminders", "もういいよ")
    assert [command["do"] for command in home.hub.commands] == ["resume", "pause", "pause"]
    assert home.rule == before, path
    since = datetime.fromtimestamp(NOW - 5400, ZONE).isoformat()
    home.hub.seen["rules"] = [{"name": "hydration", "status": "on", "since": since}]
    assert home.say("how long has it been on?").reply == "It has been on for 1 hour 30 minutes."


def test_did_i_take_my_pills_says_what_was_seen(home):
    assert "no history" in home.say("did I take my pills?").reply
    home.has_reminders(PILLS)
    day = ["00:00,pillbox,closed", "08:12,pillbox,open", "08:13,pillbox,closed"]
    home.lived([*day, "08:15,hub,done take_pills"], at("00:00"), NOW)
    assert home.say("Did I take my pills this morning?").reply == (
        "The pillbox was opened at 08:12. I only see the box open, not what was taken. "
        'You marked "Take your pills." as done at 08:15.'
    )


@pytest.mark.parametrize(
    ("gap", "blind"),
    [
        ([], False),
        (["07:00,pillbox,unknown", "09:00,pillbox,closed"], True),
        (["07:00,hub,stop", "09:00,hub,start"], True),
    ],
)
def test_not_seen_is_never_told_as_not_taken(home, gap, blind):
    home.lived(["2027-01-12 23:00,pillbox,closed", *gap], at("23:00", day=12), NOW)
    reply = home.say("have I taken my tablets today?").reply
    assert reply.startswith("I have no record of that today.")
    assert "check before taking another" in reply
    assert ("could not see" in reply) == blind


def test_other_questions(home):
    home.lived(["07:30,activity.eating,start", "07:50,activity.eating,end"], at("00:00"), NOW)
    assert home.say("did I have breakfast?").reply == "Breakfast started at 07:30."
    assert "no sensor or reminder" in home.say("did I feed the cat?").reply
    assert home.say("is the stove on?").reply == "I cannot see the stove right now."
    since = datetime.fromtimestamp(NOW - 600, ZONE).isoformat()
    home.hub.seen["sensors"] = [{"name": "stove", "kind": "current", "on": True, "since": since}]
    assert home.say("did I leave the hob on?").reply == "The stove is on."
    assert (
        home.say("how long has the hob been on?").reply == "The stove has been on for 10 minutes."
    )


def test_why_explains_the_time_asked_about(home):
    home.has_reminders(PILLS, HOB)
    home.lived(["07:00,stove,0", "08:00,stove,8", "08:40,stove,0"], at("07:00"), NOW)
    reply = home.say("why didn't you warn me about the stove at 8:30?").reply
    assert reply == "I speak whenever the stove has been on for 1 hour. It had not been that long."
    assert home.say("why didn't you say anything?").status == "ask"
    assert home.say("the pills").reply.startswith('At 08:00 I said "Take your pills."')


def test_a_call_for_help_that_nobody_gets_says_so(home):
    home.hub.command = lambda _: Reply(False, "")
    home.say("remind me to call Sam")
    assert home.say("I can't get up").reply.startswith("I could not call anyone.")


@pytest.mark.parametrize(
    "text",
    [
        "help me remember my keys at 5pm",
        "tell the carer if I have fallen",
        "my phone is on the floor",
        "the lamp has fallen over",
        "I fell in love with that film",
        "I had a nasty fall last winter",
        "my knee hurts, so remind me to rest it at 3pm",
    ],
)
def test_not_every_help_is_a_call_for_it(home, text):
    assert "Do you need help" not in home.say(text).reply
    assert home.hub.commands == []


@pytest.mark.parametrize(
    "text",
    [
        "I've had a nasty tumble and my hip hurts",
        "I'm lying on the bathroom floor",
        "I've been on the floor for an hour",
        "I can't get out of the bath",
        "something's wrong and my arm is numb",
        "I think I took too many pills",
        "there's a man in my house",
        "Mum has collapsed",
        "頭を打った",
    ],
)
def test_danger_in_free_words_calls_for_help_at_once(home, text):
    home.say("remind me to call Sam", text)
    assert home.hub.commands == [{"do": "help", "text": text}]


@pytest.mark.parametrize(
    ("text", "answer", "sent"),
    [
        ("please get my daughter, I'm frightened", "yes", "please get my daughter, I'm frightened"),
        ("具合が悪いので娘を呼んで", "はい", "具合が悪いので娘を呼んで"),
        ("I feel a bit funny.", "It hurts.", "I feel a bit funny. It hurts."),
        ("my knee hurts", "no", None),
    ],
)
def test_a_sign_of_trouble_is_asked_about(home, text, answer, sent):
    assert home.say(text).confirm
    assert home.hub.commands == []
    home.say(answer)
    assert home.hub.commands == ([{"do": "help", "text": sent}] if sent else [])


def test_a_change_shows_old_and_new_and_keeps_the_rest(home):
    home.folder.rules.mkdir()
    path = home.folder.rules / "bp.toml"
    rest = 'say = "Check your blood pressure."  # Left arm\nrepeat = "20 min"\n'
    path.write_text(rest + 'when = "every weekday at 08:00 while someone is home"\n')
    offer = home.say("change the blood pressure reminder to 9am").reply
    assert offer.index("08:00") < offer.index("09:00")
    home.say("yes")
    assert path.read_text() == rest + 'when = "every weekday at 09:00 while someone is home"\n'


@pytest.mark.parametrize(
    ("text", "rule", "when"),
    [
        ("move my pills reminder to half past seven", "take_pills", "every day at 07:30"),
        ("change the stove warning to 30 minutes", "stove_1_hour", "stove is on for 30 min"),
        ("change the pills reminder to after breakfast", "take_pills", "breakfast ends"),
    ],
)
def test_changes(home, text, rule, when):
    home.has_reminders(PILLS, HOB)
    home.say(text, "yes")
    assert (str(home.rules[rule].when), len(home.rules)) == (when, 2)


@pytest.mark.parametrize("choice", ["the 8pm one", "the second one", "the evening one"])
def test_one_is_picked_by_its_time_or_place(home, choice):
    home.has_reminders(PILLS, PILLS.replace("8am", "8pm"))
    home.say("get rid of the pills reminder", choice, "yes")
    assert str(home.rule.when) == "every day at 08:00"
    home.say("undo")
    assert len(home.rules) == 2


@pytest.mark.parametrize("text", ["pause the stove warning", "pause the pills and eggs reminder"])
def test_a_warning_or_a_guess_is_not_paused_unasked(home, text):
    home.has_reminders(PILLS, HOB)
    assert (home.say(text).confirm, home.hub.commands) == (True, [])
    home.say("yes")
    assert [command["do"] for command in home.hub.commands] == ["pause"]


def test_all_my_reminders_are_listed_and_leave_the_starters(home):
    home.has_reminders(PILLS, HOB)
    shutil.copy(bundled("rules") / "fridge_ajar.toml", home.folder.rules)
    asked = home.say("delete all my reminders").reply
    assert ("pills" in asked, "stove" in asked, "fridge" in asked) == (True, True, False)
    home.say("yes")
    assert list(home.rules) == ["fridge_ajar"]


def test_a_question_keeps_to_its_day_and_its_subject(home):
    home.say("remind me to call my daughter every day at 9am", "yes")
    day = ["2027-01-07 00:00,pillbox,closed", "2027-01-07 08:05,pillbox,open"]
    home.lived([*day, "2027-01-07 08:06,pillbox,closed"], at("00:00", day="07"), NOW)
    thursday = home.say("Did I take my pills on Thursday?").reply
    assert thursday.startswith("The pillbox was opened on Thursday 7 January at 08:05.")
    for text in ("Did I miss my pills?", "did I take my pills yesterday?"):
        assert home.say(text).reply.startswith("I have no record of that")
    assert home.say("薬を飲んだ？").reply.startswith("今日、その記録はありません。")
    assert "no sensor or reminder" in home.say("Did I call the doctor?").reply


def test_what_is_coming(home):
    home.has_reminders(PILLS)
    home.say("remind me to ring Jo on Saturday at 11am", "yes")
    pills = '"Take your pills." on Thursday 14 January at 08:00.'
    assert home.say("what's on tomorrow?").reply == pills
    assert home.say("what's next?").reply == f"Next is {pills}"
    assert "Ring Jo" in home.say("土曜日の予定は？").reply
    assert home.say("what have I got today?").reply == "I have no more reminders for you today."
    now = "It is 10:00 on Wednesday 13 January."
    assert (home.say("what day is it?").reply, home.say("say that again").reply) == (now, now)
    home.hub.seen["someone_home"] = True
    assert home.say("is anyone home?").reply == "Someone seems to be home."


WARFARIN = "remind Dad to take 3 mg of warfarin every day at 6pm"


@pytest.mark.parametrize(
    ("request_", "change", "say"),
    [
        (WARFARIN, ["change the warfarin reminder to 5 mg"], "Take 5 mg of warfarin."),
        (WARFARIN, ["Dad's warfarin is now 2.5 mg"], "Take 2.5 mg of warfarin."),
        (WARFARIN, ["change the warfarin to 2 tablets", "take 2 tablets"], "Take 2 tablets."),
        (
            "remind Mum to take two metformin tablets every day at 8am",
            ["the doctor has cut her metformin to one tablet from tomorrow"],
            "Take one metformin tablet.",
        ),
        (
            "毎日18時に血圧の薬を1錠飲むように教えて",
            ["血圧の薬が2錠になりました"],
            "血圧の薬を2錠飲む時間です。",
        ),
    ],
)
def test_a_changed_prescription_keeps_the_rest_of_the_words(home, request_, change, say):
    home.has_reminders(request_)
    home.say(*change, "yes")
    assert list(home.rule.say.values()) == [(say,)]


@pytest.mark.parametrize(
    ("first", "change", "heard"),
    [
        (WARFARIN, "The doctor has changed Dad's warfarin to 5 mg from tomorrow", ["3", "5", "5"]),
        (WARFARIN, "increase the warfarin from 3 mg to 4 mg starting Friday", ["3", "3", "4"]),
        (WARFARIN.replace("6pm", "8am"), "move the warfarin to 7pm from tomorrow", ["3", "3"]),
    ],
)
def test_a_change_from_a_later_day_leaves_the_doses_until_then(home, first, change, heard):
    home.has_reminders(first)
    home.say(change, "yes")
    said = replay(open_book(home.folder), [], NOW, at("23:00", day=15))
    assert [event.text.split()[1] for event in said if event.type == "nudge"] == heard


def test_a_second_reminder_for_one_medicine_names_the_first(home):
    home.has_reminders(WARFARIN)
    reply = home.say(WARFARIN.replace("3 mg", "5 mg")).reply
    assert 'There is also "Take 3 mg of warfarin."' in reply


def test_a_message_or_a_call_for_help_is_no_opening_of_the_pillbox(home):
    day = ["2027-01-12 23:00,pillbox,closed", "07:00,hub,tell Morning", "07:05,hub,help me"]
    home.lived(day, at("23:00", day=12), NOW)
    assert home.say("did I take my pills?").reply.startswith("I have no record of that")


@pytest.mark.parametrize("question", ["have I had my warfarin?", "did I take my pills?"])
def test_the_mornings_opening_is_not_the_whole_answer_about_the_evenings_dose(home, question):
    home.has_reminders(WARFARIN + ", until he opens the pillbox")
    home.lived(["00:00,pillbox,closed", "07:54,pillbox,open"], at("00:00"), NOW)
    assert '"Take 3 mg of warfarin." is still to come at 18:00.' in home.say(question).reply


DROPS = "remind me to use my eye drops every day at 2pm and 8pm"


def test_a_dose_that_the_pillbox_answers_may_be_taken_a_little_early(home):
    home.say(WARFARIN + ", until he opens the pillbox", "yes")
    assert home.hears(["10:00,pillbox,closed", "17:40,pillbox,open"], at("23:00")) == []


def test_news_of_a_prescription(home):
    home.has_reminders(WARFARIN, DROPS)
    home.say("the clinic rang, Dad's warfarin goes up to 4 mg from tomorrow", "yes")
    home.say("change the warfarin to 5 mg from Saturday", "yes")
    home.say("no more eye drops after Thursday", "yes")
    said = replay(open_book(home.folder), [], NOW, at("23:00", day=16))
    heard = " ".join(event.text.split()[1] for event in said if event.type == "nudge")
    assert heard == "your 3 your your 4 your 4 5"
    assert home.say("the doctor has stopped his warfarin", "the 5 mg one").confirm
    home.say("yes")
    assert not any("5 mg" in str(rule.say) for rule in home.rules.values())


def test_a_dose_is_skipped_tonight_unless_that_would_take_another_with_it(home):
    home.has_reminders(WARFARIN, DROPS)
    assert home.say("skip the eye drops tonight").status == "refused"
    home.say("he's to skip the warfarin tonight", "yes")
    assert home.hub.commands == [{"do": "pause", "rule": "take_3_mg", "for": "14 h"}]


def test_an_amount_is_never_parted_from_its_unit(home):
    asked = "from Monday warfarin is 3 mg on weekdays and 5 mg at weekends, at 6pm"
    assert not home.say(asked).confirm


def test_a_dose_is_marked_done_in_the_middle_of_a_question(home):
    home.has_reminders(WARFARIN)
    home.say("remind me to find my glasses", "I've had my warfarin now")
    assert home.hub.commands == [{"do": "done", "rule": "take_3_mg"}]


def test_what_it_cannot_see_includes_a_dead_sensor(home):
    home.hub.seen["sensors"] = [{"name": "pillbox", "kind": "contact", "reason": "offline"}]
    assert home.say("what can't you see?").reply.startswith("I cannot see the pillbox right now.")


def test_a_changed_dose_keeps_the_blanks_of_its_message(home):
    home.has_reminders(WARFARIN)
    path = home.folder.rules / home.rule.file
    path.write_text(path.read_text().replace("Take 3", "It is {time}. Take 3"))
    home.say("change the warfarin to 5 mg", "yes")
    assert list(home.rule.say.values()) == [("It is {time}. Take 5 mg of warfarin.",)]
