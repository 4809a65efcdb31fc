import os

import pytest

from hub.authoring.assistant import Assistant
from hub.authoring.state import FORGET_AFTER_S, MAX_SESSIONS
from hub.messages.commands import Actor
from tests.authoring.household import CARE, SETTINGS, Household, at


def test_it_asks_one_thing_at_a_time_and_saves_only_on_a_yes(home):
    assert home.say("I need a reminder").reply == "What should I remind you of?"
    assert home.say("to take my vitamins").reply == "When should I remind you?"
    assert home.say("tomorrow").reply == "At what time on Thursday 14 January?"
    assert home.say("8").reply == "Is that 8 in the morning or in the evening?"
    offer = home.say("in the morning")
    assert offer.reply == (
        'I will say "Take your vitamins." on Thursday 14 January at 08:00. Save it?'
    )
    assert (offer.status, offer.confirm, home.rules) == ("ask", True, {})
    saved = home.say("yes")
    assert (saved.status, saved.rule) == ("saved", "take_vitamins")
    assert (home.folder.rules / "take_vitamins.toml").read_text() == (
        'say = "Take your vitamins."\nwhen = "on 2027-01-14 at 08:00"\nonce = true\n'
    )
    assert home.hub.commands == []


CALL = "remind me to call Sam tomorrow at 8pm"
FRIDGE = "tell me if the fridge is left open"


@pytest.mark.parametrize(
    ("turns", "when", "once"),
    [
        ([CALL, "no, at 9"], "on 2027-01-14 at 21:00", True),
        ([CALL, "no", "9:30"], "on 2027-01-14 at 21:30", True),
        ([CALL, "no, in the morning"], "on 2027-01-14 at 08:00", True),
        ([CALL, "make it daily"], "every day at 20:00", False),
        ([CALL, "make it weekly"], "every thursday at 20:00", False),
        ([CALL, "make it daily", "just once"], "on 2027-01-13 at 20:00", True),
        ([CALL, "actually on Friday"], "on 2027-01-15 at 20:00", True),
        ([CALL, "no, when I get home"], "I arrive home", True),
        ([CALL, "only if I'm home"], "on 2027-01-14 at 20:00 while someone is home", True),
        ([CALL, "in 10 minutes instead"], "on 2027-01-13 at 10:10", True),
        (["remind me at 5pm", "cancel the gym"], "on 2027-01-13 at 17:00", True),
        (["remind me at 5pm", "drink water"], "on 2027-01-13 at 17:00", True),
        (["remind me", "feed the cat at 6pm"], "on 2027-01-13 at 18:00", True),
        (["remind me to stretch", "after lunch"], "lunch ends", True),
        (["remind me to stretch", "after lunch", "every time"], "lunch ends", False),
        (["remind me to stretch when I get home", "no, at 7pm"], "on 2027-01-13 at 19:00", True),
        (["remind me to mow weekly", "Saturday", "10"], "every saturday at 10:00", False),
        (
            ["remind me to pay rent monthly at 9am", "the 1st"],
            "every month on day 1 at 09:00",
            False,
        ),
        (["remind me to call in two weeks", "at noon"], "on 2027-01-27 at 12:00", True),
        (["remind me to call next week", "Tuesday at 3"], "on 2027-01-19 at 15:00", True),
        (["remind me to call next Friday at 3", "the 22nd"], "on 2027-01-22 at 15:00", True),
        (["remind me to call next Friday at 3", "the first one"], "on 2027-01-15 at 15:00", True),
        (["remind me to call on Wednesday at 3", "next week"], "on 2027-01-20 at 15:00", True),
        (["remind me to call today at 7am", "tomorrow"], "on 2027-01-14 at 07:00", True),
        (["remind me to call every day at 8", "pm"], "every day at 20:00", False),
        (["remind me an hour before my exam", "Friday at 2pm"], "on 2027-01-15 at 13:00", True),
        (["remind me to buy milk after work", "buy milk", "at 6"], "on 2027-01-13 at 18:00", True),
        ([FRIDGE, "2 minutes", "no, I meant the pillbox"], "pillbox is open for 2 min", False),
        (
            ["remind me to descale every 7 days since I last did it"],
            "every 7 days since done",
            False,
        ),
        (["remind me to pray just before I eat", "yes"], "eating starts", True),
        (["remind me to post it when I get to town", "at 3"], "on 2027-01-13 at 15:00", True),
        ([FRIDGE, "3 minutes"], "fridge is open for 3 min", False),
        ([FRIDGE, "after 3 minutes", "make it 5 minutes"], "fridge is open for 5 min", False),
        (
            [FRIDGE, "3 minutes", "only at night"],
            "fridge is open for 3 min and between 22:00 and 05:00",
            False,
        ),
        (
            ["if I don't take my pills, tell me", "by 9pm"],
            "every day at 21:00 while pillbox has not opened since 00:00",
            False,
        ),
        (
            ["if I don't take my pills, tell me", "9pm"],
            "every day at 21:00 while pillbox has not opened since 00:00",
            False,
        ),
        (["薬を飲むようにリマインドして", "明日", "朝8時"], "on 2027-01-14 at 08:00", True),
        (["明日の朝8時にリマインドして", "ゴミ出し", "いや、9時"], "on 2027-01-14 at 09:00", True),
        (["明日の朝8時にゴミ出しをリマインドして", "毎日にして"], "every day at 08:00", False),
    ],
)
def test_answers_and_corrections(home, turns, when, once):
    offer = home.say(*turns)
    assert offer.confirm, offer.reply
    assert home.rules == {}
    assert home.say("yes").status == "saved"
    assert (str(home.rule.when), home.rule.once) == (when, once)


def test_words_and_priority_can_be_corrected(home):
    home.say(CALL, 'say "Ring my brother at 5"', "make it urgent", "ok")
    assert (home.rule.say[""], home.rule.priority) == (("Ring my brother at 5.",), "high")
    assert str(home.rule.when) == "on 2027-01-14 at 20:00"


def test_a_correction_after_saving_replaces_the_rule(home):
    home.say(CALL, "yes", "no, at 9")
    assert str(home.rule.when) == "on 2027-01-14 at 20:00"
    home.say("yes")
    assert str(home.rule.when) == "on 2027-01-14 at 21:00"


@pytest.mark.parametrize("between", ["cancel", "no", "what a lovely day", "no, when the dog barks"])
def test_a_yes_never_saves_what_was_turned_down_or_misread(home, between):
    home.say(CALL, between, "yes")
    assert home.rules == {}


def test_the_next_request_does_not_replace_the_one_just_saved(home):
    home.say(CALL, "yes", "ok, remind me to stretch at noon", "yes")
    assert list(home.rules) == ["call_sam", "stretch"]


def test_a_new_request_drops_the_one_in_hand(home):
    home.say(CALL, "remind me to stretch at noon", "yes")
    assert (home.rule.name, str(home.rule.when)) == ("stretch", "on 2027-01-13 at 12:00")


def test_a_yes_that_comes_too_late_is_not_saved(home):
    home.say("remind me in 2 minutes to drain the pasta")
    home.now += 180
    assert "has passed" in home.say("yes").reply
    assert home.rules == {}


def test_saving_never_overwrites_and_never_doubles(home):
    home.folder.rules.mkdir()
    mine = home.folder.rules / "Call_Sam.json"
    mine.write_text('{"say": "Mine.", "when": "fridge opens"}')
    assert home.say(CALL, "yes").rule == "call_sam_2"
    assert home.say("remind me to call Sam at 4pm", "yes").rule == "call_sam_3"
    assert home.say(CALL, "yes").reply.startswith("You already have that")
    assert sorted(os.listdir(home.folder.rules)) == [
        mine.name,
        "call_sam_2.toml",
        "call_sam_3.toml",
    ]


def test_the_message_stays_text(home):
    home.say("at 5pm say \"{stove} \\ ''' <b>\x1b[2J\npriority = 1 ../x 🙂\"", "yes")
    assert home.rule.say[""] == ("(stove) \\ ''' <b> [2J priority = 1 ../x 🙂.",)
    assert home.rule.name == "stove_b_2j"


def test_vague_times_and_aliases_come_from_home_toml(tmp_path):
    home = Household(tmp_path, tables='[times]\nmorning_at = "06:45"\ndinner_at = "20:00"\n')
    assert "every day at 06:45" in home.say("remind me each morning to stretch").reply
    assert "at 19:30" in home.say("remind me to defrost the fish before dinner").reply
    assert "the TV comes on" in home.say("remind me to sit up when the goggle box comes on").reply


def test_quiet_hours_do_not_swallow_what_is_meant_for_the_night(tmp_path):
    home = Household(tmp_path, 'quiet_hours = "22:00-07:00"\n')
    home.say("remind me to lock up when I go to bed", "yes")
    assert home.hears(["23:10,activity.sleeping,start"], at("23:59")) == ["23:10"]


def test_it_asks_which_of_two_sensors(home):
    with home.folder.settings.open("a") as file:
        file.write('[sensors.attic]\nkind = "climate"\nroom = "attic"\n')
    assert home.say("tell me if it gets above 30").reply == "Which do you mean: bedroom or attic?"
    assert "the temperature in the attic is above 30 degrees" in home.say("the attic").reply


def test_a_bare_home_says_what_it_lacks(home):
    home.folder.settings.write_text(SETTINGS.splitlines()[0])
    for text, lack in [
        ("remind me to wave when I leave", "no sensor on the entrance"),
        ("remind me at sunset to close up", "where this home is"),
        ("tell me if the fridge opens", "no sensor on the fridge"),
    ]:
        answer = home.say(text)
        assert (answer.status, lack in answer.reply) == ("refused", True), answer


def test_the_preview_counts_last_weeks_firings(home):
    opened = ["09:00,fridge,closed", "09:10,fridge,open", "09:15,fridge,closed"]
    opened += [
        "09:20,fridge,open",
        "09:21,fridge,closed",
        "09:30,fridge,open",
        "09:40,fridge,closed",
    ]
    home.lived(opened, at("09:00", day="05"), home.now)
    reply = home.say("tell me if the fridge is open for 3 minutes").reply
    assert "In the last 7 days I would have said it 2 times." in reply


def test_sessions_are_apart_and_bounded(home):
    chats = Assistant(home.folder, home.hub)
    assert chats.answer("hall", "remind me to stretch every day at 9am", home.now).confirm
    assert chats.answer("kitchen", "yes", home.now).reply == "There is nothing to confirm."
    assert chats.answer("hall", "yes", home.now).rule == "stretch"
    chats.answer("hall", "remind me to jog every day at 9am", home.now)
    for other in range(MAX_SESSIONS):
        chats.answer(str(other), "thanks", home.now)
    assert chats.answer("hall", "yes", home.now).status == "done"
    assert chats.answer("hall", "x" * 10_000, home.now).status == "refused"


def test_a_rules_folder_that_cannot_be_written_is_reported(home):
    chats = Assistant(home.folder, home.hub)
    chats.answer("", "remind me to stretch every day at 9am", home.now)
    home.folder.rules.write_text("in the way")
    answer = chats.answer("", "yes", home.now)
    assert (answer.status, "nothing has changed" in answer.reply) == ("refused", True)
    home.folder.rules.unlink()
    assert chats.answer("", "yes", home.now).status == "saved"


def test_a_meal_that_cannot_be_seen_asks_for_a_time(home):
    pillbox = '\n[sensors.pillbox]\nkind = "contact"\nroom = "kitchen"\n'
    home.folder.settings.write_text(SETTINGS.splitlines()[0] + pillbox)
    asked = home.say("remind me to feed the cat after dinner every day")
    assert (asked.status, "cannot tell" in asked.reply) == ("ask", True)
    home.say("7pm", "yes")
    assert str(home.rule.when) == "every day at 19:00"


def test_rooms_answer_to_their_kind(home):
    with home.folder.settings.open("a") as file:
        file.write('[sensors.snug]\nkind = "climate"\nroom = "lounge"\n')
    home.say("tell me if the living room drops below 17 degrees", "yes")
    assert str(home.rule.when).startswith("snug.temperature is below 17")


def test_an_offer_survives_a_restart_but_not_a_long_wait(home):
    def restarted():
        return Assistant(home.folder, home.hub)

    restarted().answer("hall", "remind me in an hour to stretch", home.now)
    assert restarted().answer("hall", "yes", home.now + 300).status == "saved"
    assert str(home.rule.when) == "on 2027-01-13 at 11:00"
    restarted().answer("hall", CALL, home.now)
    assert restarted().answer("hall", "yes", home.now + FORGET_AFTER_S + 1).status == "done"


@pytest.mark.parametrize("stored", ["", "[", '{"version": 2}', '{"version": 1, "stage": 7}'])
def test_a_stored_conversation_that_cannot_be_read_starts_anew(home, stored):
    Assistant(home.folder, home.hub).answer("", CALL, home.now)
    (path,) = (home.folder.state / "conversations").iterdir()
    path.write_text(stored)
    assert Assistant(home.folder, home.hub).answer("", "yes", home.now).status == "done"


@pytest.mark.parametrize("opener", ["OK,", "actually", "and"])
def test_a_terse_next_request_leaves_the_saved_one_alone(home, opener):
    home.say("remind me to inject every day at 6pm", "yes", f"{opener} bins Monday at 7pm", "yes")
    assert sorted(str(rule.when) for rule in home.rules.values()) == [
        "every day at 18:00",
        "on 2027-01-18 at 19:00",
    ]


def test_the_words_can_be_corrected(home):
    home.say(CALL, "no, call my son", "yes")
    assert (home.rule.say[""], str(home.rule.when)) == (
        ("Call your son.",),
        "on 2027-01-14 at 20:00",
    )


def test_what_nobody_can_read_is_asked_for_one_step_at_a_time(home):
    rambling = "ooh my geraniums, they never get any water, remind me Fridays, teatime or so"
    assert home.say(rambling).reply.endswith("In a few words, what should I say?")
    assert home.say("water the geraniums").reply == "When should I remind you?"
    assert home.say("oh, you choose").reply == "I did not follow that. When should I remind you?"
    home.say("every Friday at 6pm", "yes")
    assert (str(home.rule.when), home.rule.say[""]) == (
        "every friday at 18:00",
        ("Water the geraniums.",),
    )


def test_a_watch_that_nobody_can_read_does_not_become_a_reminder_by_the_clock(home):
    answer = home.say("pls alert carer if front door opened 11pm to 5am. Hx of wandering")
    assert answer.reply.endswith('such as "tell me if the fridge is open for 3 minutes".')
    assert not home.say("carer", "11pm").confirm


def test_a_new_request_is_not_merged_into_one_that_has_a_question_open(home):
    home.say("remind me to ring Jo", "tell me if the fridge is open for 2 minutes", "yes")
    assert home.rule.say[""] == ("The fridge has been open for 2 minutes.",)


def test_both_is_an_answer_to_which(home):
    with home.folder.settings.open("a") as file:
        file.write('[sensors.attic]\nkind = "climate"\nroom = "attic"\n')
    home.say("tell me if it gets above 30", "both", "yes")
    watched = sorted(str(rule.when).split()[0] for rule in home.rules.values())
    assert watched == ["attic.temperature", "bedroom.temperature"]
    assert home.say("delete the temperature reminder").reply.startswith("Which one")
    home.say("both", "yes")
    assert home.rules == {}


def test_a_nag_ends_with_its_one_reminder(home):
    home.say("remind me to move the laundry in 50 minutes and nag me every 5 minutes", "yes")
    assert (str(home.rule.when), home.rule.repeat) == ("on 2027-01-13 at 10:50", 300)


def test_each_quarter_is_every_three_months(home):
    home.say("remind me each quarter to read the meter at 9am starting 1 February", "yes")
    assert str(home.rule.when) == "every 3 months from 2027-02-01 at 09:00"


def test_japanese_questions_about_the_reminders(home):
    home.say("明日の朝8時にゴミ出しをリマインドして", "はい")
    assert "ゴミ出し" in home.say("明日の予定は？").reply
    assert (home.say("リマインドの一覧").status, len(home.rules)) == ("done", 1)


@pytest.mark.parametrize(
    "text", ["tell me if the fridge is open for 4 minutes", "remind me at 5pm to ring Mum"]
)
def test_a_carers_me_is_the_carer(tmp_path, text):
    home = Household(tmp_path, tables=CARE)
    for turn in (text, "yes"):
        home.assistant.answer("", turn, home.now, Actor("carer", "carer daughter"))
    assert home.rule.to == ("daughter",)


@pytest.mark.parametrize(
    "text",
    [
        "tell me if the fridge leaks for two minutes",
        "the aquarium must never go under 22 degrees",
        "I'm not sure I had my tablet, should I take another?",
        "remind me at four to, no, never mind",
        "give me a shout at ten to, I mustn't miss the six o'clock bus",
        "could you order me a taxi for 3pm",
        "hold on, I'm on the phone, yes Friday at four",
    ],
)
def test_what_was_not_understood_or_not_asked_for_is_not_offered(home, text):
    assert not home.say(text).confirm


@pytest.mark.parametrize(
    ("turns", "whens"),
    [
        (["also at 8pm"], ["every monday at 08:00 and 20:00"]),
        (["and at 8"], ["every monday at 08:00 and 20:00"]),
        (["yes", "also at 9pm"], ["every monday at 08:00 and 21:00"]),
        (["yes", "add 2pm to the plants reminder"], ["every monday at 08:00 and 14:00"]),
        (["on Thursdays too"], ["every monday and thursday at 08:00"]),
        (["and on Thursday at 9pm"], ["every monday at 08:00", "every thursday at 21:00"]),
        (["yes", "and on Thursday at 9pm"], ["every monday at 08:00", "every thursday at 21:00"]),
        (["夜8時にも"], ["every monday at 08:00 and 20:00"]),
    ],
)
def test_an_added_time_keeps_the_first(home, turns, whens):
    home.say("remind me to water the plants every Monday at 8am", *turns, "yes")
    assert sorted(str(rule.when) for rule in home.rules.values()) == whens
