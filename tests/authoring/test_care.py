"""What a carer sets up and asks: doses, ladders, calendars, being away, and the day."""

from datetime import datetime

import pytest

from hub.authoring.assistant import Assistant
from hub.messages.calendars import CalendarNews, Occurrence
from hub.messages.commands import Actor, Reply
from hub.messages.phrase import phrase
from hub.store import recall
from tests.authoring.household import CARE, FLAGS, NOW, ZONE, Household, at
from tests.authoring.test_phrasings import table
from tests.hub_in_process import HubInProcess

PILLS = "remind me to take my pills every day at 8am"
RESIDENT = Actor("resident", "chat")
HOB = "warn me if the stove is on for an hour"
PRIYA = '[outputs.priya]\nkind = "webhook"\nurl = "http://127.0.0.1:9/priya"\n'
DENTIST = Occurrence(at("14:00", 14), at("15:00", 14), "Dentist", "High Street")
GLASS = Occurrence(at("08:00", 18), at("00:00", 19), "Glass", all_day=True)


@pytest.fixture
def home(tmp_path, monkeypatch):
    known = [CalendarNews("diary", (DENTIST,), NOW), CalendarNews("bins", (GLASS,), NOW)]
    monkeypatch.setattr(recall, "calendars_now", lambda _: known)
    return Household(tmp_path, FLAGS, CARE + PRIYA)


def test_requests_become_these_files(home):
    wrong = []
    for text, wanted in table("care.txt"):
        answer = home.say(text)
        got = answer.status
        if answer.confirm:
            path = home.folder.rules / f"{home.say('yes').rule}.toml"
            got = " | ".join(filter(None, path.read_text(encoding="utf-8").splitlines()))
            path.unlink()
        home.now += 1
        home.assistant = Assistant(home.folder, home.hub, lasting=False)
        wrong += [(text, got)] * (got != wanted)
    assert wrong == []


def test_a_course_begun_late_in_the_day_keeps_all_its_doses(home):
    home.say("remind me to take the capsule at 9am and 9pm for 2 days", "yes")
    assert home.first_hears([], at("12:00", 20)) == ["21:00", "09:00", "21:00", "09:00"]


def test_a_dose_taken_early_is_not_asked_for(home):
    home.say("remind me to take my pills every day at noon, up to an hour early is fine", "yes")
    home.say("yes")  # They are kept in the pillbox.
    day = ["10:00,pillbox,closed", "11:20,pillbox,open", "11:21,pillbox,closed"]
    assert home.first_hears(day, at("13:00", 14)) == ["12:00"]


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("Ada is away until Sunday", {"do": "flag", "flag": "away", "on": True, "for": "105 h"}),
        ("I'm back home again", {"do": "flag", "flag": "away", "on": False}),
        ("日曜まで留守にします", {"do": "flag", "flag": "away", "on": True, "for": "105 h"}),
        (
            "pause the pills reminder until Sunday",
            {"do": "pause", "rule": "take_pills", "for": "105 h"},
        ),
        (
            "pause the pills reminder for today",
            {"do": "pause", "rule": "take_pills", "for": "14 h"},
        ),
        (
            "tell Mum that I'll come at 3",
            {"do": "tell", "text": "A message for you: I'll come at 3."},
        ),
        ("お母さんに3時に行くよと伝えて", {"do": "tell", "text": "伝言です。3時に行くよ。"}),
    ],
)
def test_these_wait_for_a_yes(home, text, command):
    home.has_reminders(PILLS)
    assert (home.say(text).confirm, home.hub.commands) == (True, [])
    home.say("yes")
    assert home.hub.commands == [command]


@pytest.mark.parametrize(
    ("text", "command"),
    [
        (
            "turn visitors on for 3 hours",
            {"do": "flag", "flag": "visitors", "on": True, "for": "3 h"},
        ),
        ("be quiet until 3pm", {"do": "quiet", "on": True, "for": "5 h"}),
        ("2時間静かにして", {"do": "quiet", "on": True, "for": "2 h"}),
    ],
)
def test_these_do_not(home, text, command):
    assert (home.say(text).status, home.hub.commands) == ("done", [command])


def test_a_pause_that_would_begin_later_does_not_begin_now(home):
    home.has_reminders(PILLS)
    answer = home.say("pause the pills reminder on Saturday")
    assert (answer.status, home.say("yes").status, home.hub.commands) == ("refused", "done", [])


def test_being_away_needs_no_flag_in_the_home(tmp_path):
    home = Household(tmp_path)
    home.has_reminders(PILLS)
    home.say("I'm away for 3 days", "yes")
    assert home.hub.commands == [{"do": "flag", "flag": "away", "on": True, "for": "3 days"}]


def test_a_ladder_is_added_to_a_rule_that_is_there(home):
    home.has_reminders(PILLS)
    home.say("tell my son if I miss the pills reminder for 20 minutes", "yes")
    assert [(step.after, step.to) for step in home.rule.escalate] == [(1200, ("son",))]
    assert str(home.rule.when) == "every day at 08:00"


@pytest.mark.parametrize(
    ("session", "role"), [("wall", RESIDENT), ("voice", Actor("voice", "voice"))]
)
@pytest.mark.parametrize(
    "text",
    [
        "delete the stove warning",
        "pause the stove warning",
        "resume the stove warning",
        "change the stove warning to 9 hours",
        "snooze the stove warning for 5 hours",
        "delete all my reminders",
        "I'm away until Sunday",
        "コンロのリマインダーを消して",
    ],
)
def test_a_resident_cannot_be_rid_of_a_safety_warning(home, session, role, text):
    home.say(HOB + " and away is off", "yes")
    before = home.rule
    assert home.assistant.answer(session, "never mind", NOW, role).status != "saved"
    hub = HubInProcess(home.folder, NOW)
    view = hub.status().view
    home.assistant = Assistant(home.folder, hub)
    assert home.assistant.answer(session, text, NOW, role).status == "refused"
    home.assistant.answer(session, "yes", NOW, role)
    assert (home.rule, hub.status().view) == (before, view)


def test_a_resident_can_be_rid_of_their_own_reminder_and_a_carer_of_a_warning(home):
    home.has_reminders(HOB, PILLS)
    for role, text in (
        (RESIDENT, "delete the pills reminder"),
        (Actor("carer", "carer anna"), "delete the hob warning"),
    ):
        home.assistant.answer("", text, NOW, role)
        home.assistant.answer("", "yes", NOW, role)
    assert home.rules == {}


def test_a_residents_bare_help_is_a_call_for_it(home):
    home.assistant.answer("", "Help!", NOW, RESIDENT)
    assert home.hub.commands == [{"do": "help", "text": "Help!"}]


def test_the_calendar_is_among_what_is_coming(home):
    home.has_reminders(PILLS)
    assert home.say("what's on tomorrow?").reply.splitlines() == [
        '"Take your pills." on Thursday 14 January at 08:00.',
        "Dentist on Thursday 14 January at 14:00, at High Street.",
    ]
    assert "14 January at 14:00" in home.say("when is the dentist?").reply
    assert home.say("what's on next Monday?").reply.startswith("Glass on Monday 18 January.")
    home.now += 3 * 86400
    assert "not been able to read the calendar" in home.say("what's on today?").reply


def test_how_the_day_went(home):
    home.lived(["07:30,activity.eating,start", "07:50,activity.eating,end"], at("00:00"), NOW)
    assert "breakfast 07:30" in home.say("how has Ada been today?").reply
    assert "07:30" in home.say("今日の様子を教えて").reply
    assert "saw nothing" in home.say("how was yesterday?").reply


def test_each_dose_of_the_day_is_told_apart(home):
    home.has_reminders("remind me to use my inhaler every day at 7am and 9am")
    home.lived(["07:05,hub,done use_inhaler"], at("00:00"), NOW)
    assert home.say("did I use my inhaler?").reply == (
        'You marked "Use your inhaler." as done at 07:05. '
        'I said "Use your inhaler." at 09:00, and nobody marked it as done.'
    )


def test_a_done_that_counts_for_later_says_so(home):
    due = datetime.fromtimestamp(at("10:30"), ZONE).isoformat()
    home.hub.command = lambda _: Reply(True, phrase("reply.done_early", rule="take_pills", at=due))
    home.has_reminders(PILLS)
    assert "counts for 10:30" in home.say("I took my pills").reply


def test_it_says_what_this_home_cannot_tell(home):
    home.folder.settings.write_text('[sensors.pir]\nkind = "motion"\nroom = "kitchen"\n')
    assert "I cannot notice sleep, outings or" in home.say("what can't you see?").reply


def test_a_reading_is_told(home):
    home.hub.seen["sensors"] = [
        {"name": "bedroom.temperature", "kind": "number", "room": "bedroom", "value": 18.54}
    ]
    assert (
        home.say("how warm is the bedroom?").reply
        == "The temperature in the bedroom is 18.5 degrees."
    )
