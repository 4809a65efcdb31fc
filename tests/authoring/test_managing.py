import shutil
from datetime import datetime

import pytest

from hub.home.folder import bundled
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
        ("飲んだ", {"do": "done"}),
    ],
)
def test_commands_reach_the_hub(home, text, command):
    home.say(PILLS, "yes", HOB, "yes")
    assert home.say(text).status == "done"
    assert home.hub.commands == [command]


@pytest.mark.parametrize("text", ["skip this one", "今回はパス"])
def test_a_skip_gets_nothing_back(home, text):
    assert home.say(text).reply == ""
    assert home.hub.commands == [{"do": "skip"}]


def test_thanks_gets_one_word(home):
    assert len(home.say("thanks!").reply.split()) == 1


def test_list_leaves_out_what_has_retired(home):
    home.say(PILLS, "yes", HOB, "yes")
    home.hub.seen["rules"] = [
        {"name": "take_pills", "status": "paused"},
        {"name": "stove_1_hour", "status": "retired"},
    ]
    listed = home.say("what are my reminders?").reply
    assert listed == 'take_pills (paused): "Take your pills." When: every day at 08:00.'


def test_cancel_asks_which_and_then_for_a_yes(home):
    home.say("remind me to call Sam at 5pm", "yes", "remind me to call Bo at 6pm", "yes")
    assert home.say("cancel the dentist reminder").status == "refused"
    assert home.say("cancel the call reminder").reply == "Which one: call bo or call sam?"
    assert home.say("Sam").reply == 'Remove call_sam ("Call Sam.")?'
    assert (home.say("no").reply, len(home.rules)) == ("Kept.", 2)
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
    assert home.say("how long has it been on?").reply == "Hydration is not on."
    home.say("hydration reminder", "stop hydration reminders", "もういいよ")
    assert [command["do"] for command in home.hub.commands] == ["resume", "pause", "pause"]
    assert home.rule == before, path
    since = datetime.fromtimestamp(NOW - 5400, ZONE).isoformat()
    home.hub.seen["rules"] = [{"name": "hydration", "status": "on", "since": since}]
    assert home.say("how long has it been on?").reply == "Hydration has been on for 90 min."


def test_did_i_take_my_pills_says_what_was_seen(home):
    assert "no history" in home.say("did I take my pills?").reply
    home.say(PILLS, "yes")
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
    assert home.say("how long has the hob been on?").reply == "The stove has been on for 10 min."


def test_why_explains_the_time_asked_about(home):
    home.say(PILLS, "yes", HOB, "yes")
    home.lived(["07:00,stove,0", "08:00,stove,8", "08:40,stove,0"], at("07:00"), NOW)
    reply = home.say("why didn't you warn me about the stove at 8:30?").reply
    assert reply.startswith("stove_1_hour at 2027-01-13 08:31")
    assert "31" in reply.partition("\n")[2]
    assert home.say("why didn't you say anything?").status == "ask"
    assert home.say("the pills").reply.startswith("take_pills at")
