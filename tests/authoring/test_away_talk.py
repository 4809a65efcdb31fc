"""Being away and visits in the conversation, on Wednesday 13 January at ten."""

from datetime import date

import pytest

from hub.authoring.assistant import Assistant
from hub.authoring.away_requests import Request, read
from hub.core.inputs import Tick
from hub.messages.commands import Actor
from hub.messages.readings import SensorReading
from hub.store.history_writer import History
from hub.triggers.empty_house import BACK_HOME
from tests.authoring.household import CARE, NOW, Household
from tests.hub_in_process import HubInProcess

TODAY = date(2027, 1, 13)
HOUR = 3600
EVERY_DAY = tuple(range(7))
HOME_HELP = "The home help comes on Monday and Thursday from 9 to 11"


def day(number, month=1):
    return date(2027, month, number)


def weekly(visitor, days, start, hours):
    return Request("weekly", visitor, days, None, int(start * HOUR), int(hours * HOUR))


def single(visitor, number, start, hours):
    return Request("single", visitor, (), day(number), int(start * HOUR), int(hours * HOUR))


def night_of(number):
    return Request("why_rang", day=day(number), start=18 * HOUR, seconds=15 * HOUR)


READINGS = {
    "Mum is in hospital": Request("away"),
    "Ada has been taken to hospital.": Request("away"),
    "she's away until Sunday": Request("away", day=day(17)),
    "She is away until Wednesday": Request("away", day=day(20)),
    "Dad is staying with me for two weeks": Request("away", seconds=14 * 24 * HOUR),
    "Mum's on holiday till the 3rd of February": Request("away", day=day(3, 2)),
    "入院しました": Request("away"),
    "母は日曜まで留守です": Request("away", day=day(17)),
    "お母さんは3日間旅行に行きます": Request("away", seconds=72 * HOUR),
    "Dad was taken into hospital today": Request("away"),
    "Last night Mum was rushed to hospital by ambulance": Request("away"),
    "Mum's been taken into hospital with a chest infection": Request("away"),
    "Dad was admitted to hospital after a fall last night": Request("away"),
    "Mum is in hospital with pneumonia until Sunday": Request("away", day=day(17)),
    "母が肺炎で入院しました": Request("away"),
    "That's Mum, she's been discharged": Request("home"),
    "Mum's been discharged from hospital": Request("home"),
    "Mum came home from hospital this morning": Request("home"),
    "My sister will feed the cat every day from 5 to 6 pm": weekly("My sister", EVERY_DAY, 17, 1),
    "Ben walks the dog on weekdays from 8 to 9": weekly("Ben", (0, 1, 2, 3, 4), 8, 1),
    "Anna is popping in to water the plants tomorrow from 2 to 4": single("Anna", 14, 14, 2),
    "妹が毎日17時から18時まで猫の世話に来ます": weekly("妹", EVERY_DAY, 17, 1),
    "Did the home help come today?": Request("came", "The home help", (), TODAY, 0, 24 * HOUR),
    "Has anyone been yet?": Request("came"),
    "昨日ヘルパーさんは来ましたか": Request("came", "ヘルパーさん", (), day(12), 0, 24 * HOUR),
    "Why did you ring me on Thursday night?": night_of(7),
    "What was that alarm about last night?": night_of(12),
    "木曜の夜はなぜ電話したの？": night_of(7),
    "why did you call me": Request("why_rang"),
    "Mum is home again": Request("home"),
    "She's back from hospital!": Request("home"),
    "退院しました": Request("home"),
    "母が帰ってきました": Request("home"),
    "Is Mum still away?": Request("is_away"),
    HOME_HELP: weekly("The home help", (0, 3), 9, 2),
    "Meals on Wheels comes Monday to Friday 11:30-1": weekly(
        "Meals on Wheels", (0, 1, 2, 3, 4), 11.5, 1.5
    ),
    "the nurse is coming every Tuesday from 7 to 9 pm": weekly("The nurse", (1,), 19, 2),
    "Anna is coming tomorrow from 2 to 4": single("Anna", 14, 14, 2),
    "Anna is coming on Friday between 10 and noon": single("Anna", 15, 10, 2),
    "Ben visits today from 6am to 8": single("Ben", 13, 6, 2),
    "ヘルパーさんは月曜と木曜の9時から11時まで来ます": weekly("ヘルパーさん", (0, 3), 9, 2),
    "毎週月・水・金の10時半から12時までヘルパーが来ます": weekly("ヘルパー", (0, 2, 4), 10.5, 1.5),
    "明日2時から4時まで花子が来ます": single("花子", 14, 14, 2),
    "花子は1月20日の午後1時から3時まで来ます": single("花子", 20, 13, 2),
    "Who is coming this week?": Request("list"),
    "訪問の予定を教えて": Request("list"),
    "The home help isn't coming on Thursday": Request("not_coming", "The home help", day=day(14)),
    "明日はヘルパーさんは来ません": Request("not_coming", "ヘルパーさん", day=day(14)),
    "cancel Anna's visit": Request("cancel", "Anna"),
    "花子の訪問を取り消して": Request("cancel", "花子"),
}


@pytest.mark.parametrize("text", READINGS)
def test_a_phrasing_is_read(text):
    assert read(text, TODAY, "Ada") == READINGS[text]


@pytest.mark.parametrize(
    "text",
    [
        "Is Mum in hospital?",
        "Mum is in hospital?",
        "入院しましたか",
        "Mum is going to hospital on Friday",
        "Mum is not in hospital",
        "Mum is going to hospital with Ben on Friday",
        "Mum is going to hospital after lunch",
        "Mum is going to hospital with Ben tomorrow",
        "Mum was in hospital with flu last year",
        "Mum is in hospital with flu but back tonight",
        "That's Mum, she's not been discharged",
        "Anna is in hospital",
        "Mum is away until 30 February",
        "tell me if Mum is away",
        "remind me that Anna is coming tomorrow from 2 to 4",
        "Tell Mum Anna is coming tomorrow from 2 to 4",
        "Anna is not coming tomorrow from 2 to 4",
        "Anna is coming tomorrow from 25 to 26",
        "Anna is coming tomorrow",
        "Mum feeds the cat every day from 5 to 6 pm",
        "Anna will ring every day from 5 to 6 pm",
    ],
)
def test_what_is_not_wholly_understood_is_left_alone(text):
    assert read(text, TODAY, "Ada") is None


@pytest.fixture
def home(tmp_path):
    home = Household(tmp_path, 'resident = "Ada"\n', CARE)
    home.hub = HubInProcess(home.folder, NOW)
    home.assistant = Assistant(home.folder, home.hub)
    return home


@pytest.mark.parametrize(
    ("going", "back", "yes"),
    [("Mum is in hospital", "Mum is home again", "yes"), ("入院しました", "退院しました", "はい")],
)
def test_going_away_and_coming_home_each_wait_for_a_yes(home, going, back, yes):
    assert home.say(going).confirm and not home.hub.status().view.away
    home.say(yes)
    view = home.hub.status().view
    assert (view.away, view.away_until) == (True, None)
    assert home.say(back).confirm and home.hub.status().view.away
    home.say(yes)
    assert not home.hub.status().view.away


def test_the_end_is_read_back_and_a_no_or_other_talk_drops_the_offer(home):
    assert (
        "Ada is away until Sunday 17 January at 19:00" in home.say("she's away until Sunday").reply
    )
    home.say("no", "yes", "she's away until Sunday", "list my reminders", "yes")
    assert not home.hub.status().view.away
    home.say("she's away until Sunday", "yes")
    assert "until Sunday 17 January at 19:00" in home.say("is she away?").reply


@pytest.mark.parametrize("role", ["resident", "voice"])
@pytest.mark.parametrize("text", ["She is in hospital", "cancel the home help's visits"])
def test_only_a_carer_may_change_either(home, role, text):
    home.say(HOME_HELP, "yes")
    actor = Actor(role, "page")
    assert home.assistant.answer("wall", text, NOW, actor).status == "refused"
    home.assistant.answer("wall", "yes", NOW, actor)
    assert not home.hub.status().view.away and home.say("list the visits").reply.startswith("The")


def visits(home):
    return [rule for rule in home.rules.values() if rule.visitor]


def test_a_visit_is_read_back_saved_listed_left_out_once_cancelled_and_put_back(home):
    assert home.say(HOME_HELP).reply == (
        "The home help comes every Monday and Thursday at 09:00, for 2 h. "
        "If nobody comes, I will tell the daughter and the son. Shall I?"
    )
    assert home.say("yes").status == "saved"
    assert home.say(HOME_HELP).reply.startswith("I know that already")
    assert home.say("home help is not coming on Friday").status == "refused"
    home.say("the home help is not coming tomorrow", "yes")
    assert home.say("who is coming?").reply.endswith("but not on Thursday 14 January.")
    home.say("cancel the home help's visits", "yes")
    assert visits(home) == []
    home.say("undo")
    assert [rule.not_on for rule in visits(home)] == [(day(14),)]


def test_a_single_visit_in_japanese_is_saved_and_cancelled(home):
    assert "花子の訪問" in home.say("明日2時から4時まで花子が来ます").reply
    home.say("はい")
    assert [(str(x.when), x.lasts) for x in visits(home)] == [("on 2027-01-14 at 14:00", 2 * HOUR)]
    home.say("花子は明日来ません", "はい")
    assert home.say("訪問の予定は？").reply == "訪問の予定はありません。"


def test_a_visit_whose_time_has_passed_is_refused(home):
    assert home.say("Anna is coming today from 7 to 8").status == "refused"


@pytest.mark.parametrize(("answers", "is_away"), [(["no"], True), (["yes", "yes"], False)])
def test_the_question_of_whether_she_is_back_is_answered_in_words(tmp_path, answers, is_away):
    home = Household(tmp_path, tables=f"{CARE}[watch]\n")
    hub = HubInProcess(home.folder, NOW)
    home.assistant = Assistant(home.folder, hub)
    hub.hear(SensorReading("fridge", False))
    home.say("Mum is in hospital", "yes")
    for is_open in (True, False, True, False):
        home.now = hub.now = hub.now + HOUR
        hub.hear(SensorReading("fridge", is_open))
    assert hub.nudge(BACK_HOME)
    assert home.say(*answers).status == "done"
    assert (hub.nudge(BACK_HOME), hub.status().view.away) == (None, is_away)


def _wait_and_keep_history(home, hours):
    for _ in range(hours * 12):
        home.now = home.hub.now = home.hub.now + HOUR / 12
        home.hub.hear(Tick())
    history = History(home.folder)
    history.add(home.hub.events)
    history.flush()
    history.close()
    home.hub.events.clear()


def test_whether_a_visitor_came_is_answered_from_the_record(home):
    home.say(HOME_HELP, "yes")
    assert home.say("Did the home help come today?").reply.startswith("No such visit was expected")
    home.hub.hear(SensorReading("front_door", False))
    home.hub.hear(SensorReading("fridge", False))
    _wait_and_keep_history(home, 23)
    assert home.say("Has the home help been?").reply.startswith("I cannot tell yet")
    for hours in (1, 23):  # She comes, and leaves an hour later.
        home.hub.hear(SensorReading("front_door", True))
        home.hub.hear(SensorReading("front_door", False))
        home.hub.hear(SensorReading("fridge", True))
        home.hub.hear(SensorReading("fridge", False))
        _wait_and_keep_history(home, hours)
    assert "was used at" in home.say("Did the home help come yesterday?").reply


def test_why_the_hub_rang_is_answered_with_the_alarm_itself(tmp_path):
    home = Household(tmp_path, tables=f"{CARE}[watch]\n")
    home.hub = HubInProcess(home.folder, NOW)
    home.assistant = Assistant(home.folder, home.hub)
    home.hub.hear(SensorReading("fridge", False), SensorReading("fridge", True))
    _wait_and_keep_history(home, 8)
    reply = home.say("Why did you ring me today?").reply
    assert reply.startswith("Wednesday 13 January at ") and "no sign of life" in reply
    assert home.say("Why did you ring me last night?").reply.startswith("I raised no alarm")
