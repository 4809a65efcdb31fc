"""A carer's news in her own words: a stay in hospital, an emergency, a false alarm."""

from datetime import date

import pytest

from hub.authoring.away_requests import days_back
from hub.authoring.news_reading import End, News
from hub.language import Wording
from hub.reports import daily
from hub.reports.daily_text import Reporter
from hub.reports.verdict import past_alarms
from tests.authoring.medicine_home import RESIDENT
from tests.authoring.test_from_afar import ANNA, home_with_carers, news_for

TODAY = date(2027, 1, 13)  # A Wednesday.
FRIDAY = date(2027, 1, 15)


@pytest.fixture
def home(tmp_path):
    return home_with_carers(tmp_path)


def view(home):
    return home.hub.status().view


@pytest.mark.parametrize(
    ("text", "kinds", "end"),
    [
        ("She's been admitted to hospital, don't know for how long", "gone", End()),
        ("Mum is in hospital, stop the reminders", "gone", End()),
        ("She was taken to hospital on Monday", "gone", End()),
        ("She's at my sister's till Friday", "gone", End(FRIDAY)),
        ("Mum's gone into respite for a fortnight", "gone", End(seconds=14 * 86400)),
        ("Mum is back on the ward", "gone", End()),
        ("Mum is not back yet", "staying", End()),
        ("they're keeping her another night", "staying", End()),
        ("They're keeping her in until Friday", "staying", End(FRIDAY)),
        ("She won't be coming home on Friday after all", "staying", End()),
        ("Mum is coming home on Friday at 2pm", "coming", End(FRIDAY, 14 * 3600)),
        ("She might be home on Friday", "coming", End()),
        ("Mum goes into hospital on Friday", "leaving", End()),
        ("I've just brought her home", "back", End()),
        ("She wasn't admitted, they sent her home", "back", End()),
        ("She came home yesterday but has been readmitted", "back gone", End()),
        ("Is she home?", "", End()),
        ("Joan is not back yet", "", End()),
        ("Mum's back hurts", "", End()),
        ("I will do the shopping when she is home", "", End()),
        ("母が入院しました。いつまでかは分かりません", "gone", End()),
        ("母はまだ帰っていません", "staying", End()),
        ("退院が延期になりました", "staying", End()),
        ("母は金曜の午後2時に退院します", "coming", End(FRIDAY, 14 * 3600)),
        ("来週の月曜から入院します", "leaving", End()),
        ("さっき母を連れて帰りました", "back", End()),
    ],
)
def test_where_she_is_and_until_when(text, kinds, end):
    news = News(text, "Ada")
    assert " ".join(news.stays) == kinds
    assert news.end(TODAY) == end


def test_a_stay_from_admission_to_homecoming(home):
    assert home.say("She's been admitted to hospital, don't know for how long", who=ANNA).confirm
    assert not view(home).away
    home.say("yes", who=ANNA)
    assert "changed nothing" in home.say("Mum is not back yet", who=ANNA).reply
    home.say("Mum is coming home on Friday at 2pm", "yes", who=ANNA)
    assert f"{view(home).away_until:%d %H:%M}" == "15 14:00"
    home.say("they're keeping her another night", "yes", who=ANNA)
    assert view(home).away and view(home).away_until is None
    unread = home.say("That was Joan feeding the cat", who=ANNA).reply
    assert "nothing was changed" in unread and "Ada is back home" in unread
    reply = home.say("she came home with new tablets", "yes", who=ANNA).reply
    assert "NOT changed or recorded any medicine" in reply and not view(home).away


@pytest.mark.parametrize("language", ["en", "ja"])
def test_each_choice_that_is_offered_is_understood(home, language):
    _, *choices = Wording(language)("news.choices", who="Ada").split("\n• ")
    states = []
    for choice in choices:
        home.say(choice, "yes", who=ANNA)
        states.append((view(home).away, bool(view(home).away_until)))
    assert states == [(True, False), (True, True), (False, False)]


@pytest.mark.parametrize(
    "text",
    [
        "Joan found her on the floor, the ambulance is on its way",
        "She came home and fainted",
        "I think she's having a stroke",
        "いま救急隊が来ています",
    ],
)
def test_an_emergency_gets_the_number_and_two_offers(home, text):
    reply = home.say(text, who=ANNA).reply
    assert "emergency number" in reply or "119" in reply
    assert not news_for("ben", home)
    assert home.say("yes", who=ANNA).confirm and not view(home).away
    assert news_for("ben", home) == [f"Ada: Anna has told me of an emergency: “{text}”"]
    home.say("yes", who=ANNA)
    assert view(home).away


@pytest.mark.parametrize(
    "text", ["false alarm", "cancel the call for help", "sorry, my mistake", "誤報です"]
)
def test_a_mistaken_call_is_taken_back_and_is_never_the_residents(home, text):
    home.say("Mum has fallen", who=ANNA)
    assert "A message from Anna" in Wording("en").say(view(home).help.news)
    home.say(text, "yes", who=ANNA)
    assert all(nudge.rule != "@help" for nudge in view(home).nudges)
    assert "was a mistake, and Anna has" in Wording("en").say(view(home).help.news)
    book = home.hub.engine.book
    (day,) = daily.recent(home.folder, book, TODAY, TODAY, home.hub.now)[0]
    report = "\n".join(Reporter(book, Wording("en", "carer")).day(day))
    assert "A message from Anna was taken as a call for help" in report
    assert "a mistake, taken back" in report and "Asked for help" not in report
    assert not list(past_alarms(day.nudges, book.home, view(home)))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("The weather is horrid here", "nothing was changed"),
        ("Is the front door locked?", "I have changed nothing"),
        ("She isn't answering the phone", "ring the emergency number"),
        ("Add my brother Ben as a carer", "nudgehub pair ben"),
        ("弟を介護者に追加して", "nudgehub pair ben"),
        ("Can Ben be on duty next week?", "on_duty ="),
        ("Who is on duty?", "On duty: Anna and Ben."),
        ("Can you ask her to ring me?", "Please ring me."),
        ("Has she been out today?", "Outings"),
    ],
)
def test_other_words_get_a_true_reply(home, text, words):
    assert words in home.say(text, who=ANNA).reply


@pytest.mark.parametrize(
    ("words", "days"),
    [
        *(("since january", 13), ("since december", 44), ("since 5 december", 40)),
        *(("for the last 2 weeks", 14), ("1月からの", 13), ("3か月分の", 93), ("for the gp", None)),
    ],
)
def test_how_far_back_a_record_goes(words, days):
    assert days_back(words, TODAY) == days


def test_the_record_since_a_month_is_sent(home):
    answer = home.say("send me her dose record since January", who=ANNA)
    assert (answer.file, answer.days) == ("doses", 13)


@pytest.mark.parametrize("words", ["I am all right", "false alarm", "大丈夫です"])
def test_a_resident_who_called_by_mistake_is_told_to_telephone(home, words):
    home.say("help me", who=RESIDENT)
    reply = home.say(words, who=RESIDENT).reply
    assert "telephone your family" in reply or "ご家族に電話" in reply
    assert "@help" in [nudge.rule for nudge in view(home).nudges]


@pytest.mark.parametrize("words", ["I am not all right", "大丈夫じゃない", "大丈夫ではありません"])
def test_a_resident_who_is_not_all_right_is_never_taken_to_be(home, words):
    home.say("help me", who=RESIDENT)
    reply = home.say(words, who=RESIDENT).reply
    assert "I am glad" not in reply and "よかったです" not in reply
