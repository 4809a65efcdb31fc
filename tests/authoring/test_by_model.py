"""What the hub does with a model's meanings, right or wrong. The meanings here are set by hand."""

import pytest

from hub.authoring.model.small import SMALL_READER
from tests.authoring.household import CARE, Household

BINS = "ooh the bins, pester us Thursday, twenty to eight in the evening"


@pytest.fixture
def model(monkeypatch):
    """Append the lines of each answer, the likeliest first. `prompts` has what it was asked."""

    class Answers(list):
        prompts = None

    answers = Answers()
    answers.prompts = []

    def meanings(prompts, _):
        answers.prompts.append(prompts[0])
        lines = answers.pop(0)
        return lines if isinstance(lines, list) else [(lines, 0.9)]

    monkeypatch.setattr(SMALL_READER, "meanings", meanings)
    return answers


def test_a_meaning_that_fails_the_check_gives_way_to_the_next(home, model):
    model.append(
        [
            ("say Remember the bins. | when on thursday at 20:20", 0.6),
            ("say Remember the bins. | when on thursday at 19:40", 0.2),
        ]
    )
    home.say(BINS, "yes")
    assert str(home.rule.when) == "on 2027-01-14 at 19:40"


@pytest.mark.parametrize(
    ("meaning", "question"),
    [
        ("say Remember the bins. | when on friday at 19:40", "When should I remind you?"),
        ("say Remember the bins. | when on thursday at 19:15", "When should I remind you?"),
        ("say Remember the bins. | when at 19:40", 'You also said "Thursday"'),
        ("say Feed the tropical goldfish. | when on thursday at 19:40", "What should I remind"),
        ("say Remember the bins. | wibble", "I did not follow all of that"),
    ],
)
def test_a_wrong_meaning_becomes_a_question(home, model, meaning, question):
    model.append(meaning)
    answer = home.say(BINS)
    assert (answer.confirm, answer.reply[: len(question)]) == (False, question)


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("sing out should the bedroom crack 28", "bedroom.temperature is below 28"),
        ("sing out should the bedroom crack 28", "living_room.temperature is above 28"),
        ("um, if the dosette box gapes 2 minutes, sing out", "fridge is open for 2 min"),
        ("um, if fridge was not open 12 hours, sing out", "fridge is open for 12 h"),
        (
            "if he hasn't been near the kitchen by ten, sing out",
            "every day at 10:00 while motion in kitchen",
        ),
        ("telly total today 4 hours, sing out", "tv is on for 4 h"),
        ("oh, every time, sing out", "I wake up"),
        ("ooh, if the telly's been on for five hours, sing out", "tv is on"),
        ("ooh, if the fridge opens between one and five, sing out", "fridge opens"),
        ("ooh, if the cooker is on as I turn in, sing out cooker", "I go to bed"),
        ("ooh, if the patio door is open as I turn in, sing out", "I go to bed"),
        ("ooh, bedroom less than 15, sing out", "bedroom.temperature is above 15"),
        ("ooh, as the fridge opens, sing out", "fridge closes"),
        ("ooh, once the wash is over sing out, for always", "washer finishes | once"),
        ("ooh, once the wash is over sing out, just this once", "washer finishes"),
        ("ooh, as the fridge opens, sing out and warn her", "fridge opens | to carer"),
        ("ooh, door opens in the night, sing out", "front_door opens while it is dark"),
        ("ooh, fridge not opened for 8 hours, sing out", "fridge is open for 8 h"),
        ("ooh, fridge opens, 25 min timer, then sing out", "fridge opens | escalate 25 min"),
        ("ooh, door opens, sing out", "doorbell is pressed"),
        ("ooh, fridge opens, 25 min on, sing out", "fridge opens | escalate 25 min"),
        ("ooh, as the fridge opens, the carer should be told", "fridge opens"),
    ],
)
def test_a_watch_on_something_else_than_was_said_is_not_offered(home, model, text, meaning):
    model.append(f"say Sing out. | when {meaning}")
    assert home.say(text).reply.startswith("I am not sure that I have that right.")


@pytest.mark.parametrize(
    ("text", "when"),
    [
        ("ooh, tmrw 9am, sing out", "on tomorrow at 21:00"),
        ("ooh, I'm due there Saturday at eleven, sing out an hour ahead", "at 11:00 minus 1 h"),
        ("ooh, on desk button press, wait 25 min, then sing out", "in 25 min"),
        ("ooh, I've a call at 11, so at five to tell me to sing out", "at 17:00"),
        ("Her exam is on Monday. I wish to sing out the previous evening.", "on monday at evening"),
        ("ooh, half an hour after breakfast, sing out", "in 30 min"),
        ("ooh, sing out at half eight, every day, the nurse says", "at 8:30"),
        ("I've got a do a week tomorrow. Sing out at one that day", "on tomorrow at 13:00"),
    ],
)
def test_a_time_with_a_part_left_out_is_not_offered(home, model, text, when):
    model.append(f"say Sing out. | when {when}")
    assert not home.say(text).confirm


def test_a_watch_for_once_keeps_the_day_that_was_said(home, model):
    model.append("say Strip the bed. | when I wake up | once")
    home.say("ooh, tomorrow when I wake up, the bed wants stripping, badger me", "yes")
    assert (str(home.rule.when), str(home.rule.date)) == ("I wake up", "2027-01-14")


def test_a_watch_that_is_put_in_other_words_keeps_its_message(home, model):
    model.append("say Go and solder something. | when tv is on for 3 h")
    home.say("once total telly passes 3 hours, ooh, have me go and solder something")
    answer = home.say("tell me when the tv has been on for 3 hours in total today")
    assert answer.confirm and '"Go and solder something."' in answer.reply


def test_a_part_of_a_watch_is_read_with_the_rest_and_never_alone(home, model):
    wrong = "say Sing out. | when bedroom.temperature is above 30"
    model += [wrong, wrong]
    home.say("ooh, sing out should the bedroom get too hot")
    assert home.say("10am, every day").reply.startswith("I am not sure that I have that right.")
    model.append("say Sing out. | when bedroom.temperature is above 27")
    assert home.say("27 degrees").confirm
    home.say("yes")
    assert str(home.rule.when) == "bedroom.temperature is above 27 with margin 0.5"


def test_a_message_never_says_what_was_forbidden(home, model):
    model.append("say Eat something. | when at 20:00")
    assert (
        home.say("bloods coming up so at 8pm, nothing to eat").reply
        == "What should I remind you of?"
    )


@pytest.mark.parametrize(
    ("choice", "saved"),
    [
        ("the second", ["every thursday at 19:40"]),
        ("both", ["every thursday at 19:40", "on 2027-01-14 at 19:40"]),
    ],
)
def test_two_readings_that_survive_are_both_offered(home, model, choice, saved):
    model.append(
        [
            ("say Remember the bins. | when on thursday at 19:40", 0.45),
            ("say Remember the bins. | when every thursday at 19:40", 0.44),
        ]
    )
    assert home.say(BINS).reply.startswith("I can read that in two ways.")
    home.say(choice, "yes")
    assert sorted(str(rule.when) for rule in home.rules.values()) == saved


@pytest.mark.parametrize(
    "meaning",
    [
        "say Take your warfarin. | when every day at dinner",
        "say Take your warfarin. | when at dinner",
        "say Have the pink one. | when every day at dinner",
        "means change the warfarin reminder to 6 pm",
        "means delete the warfarin reminder",
    ],
)
def test_no_dose_is_made_or_changed_by_a_model(home, model, meaning):
    home.has_reminders("remind me to take my warfarin every day at 9am")
    before = home.rules
    model += [meaning, "none"]
    home.say("ooh, the pink one, my warfarin, would you badger me teatime-ish", "yes")
    assert home.rules == before


def test_the_rest_of_a_dose_that_could_not_be_read_is_not_for_the_model(home, model):
    home.say("he have tablet for pressure, Ramipril, one time on day, 8:30 morning")
    answer = home.say("8:30 morning, every day")
    assert "Ramipril: every day at 08:30" in answer.reply and model.prompts == []


def test_an_answer_does_not_lose_the_every_of_its_request(home, model):
    model.append("say Shut up the hens. | when every day at 19:15")
    answer = home.say("every evening, along about gloaming, ooh, shut up the hens", "at sunset")
    assert answer.reply.startswith('You also said "every evening"')


def test_that_morning_is_the_day_of_the_occasion(home, model):
    model.append("say Lunch with the judge. | when on friday at 11:00")
    lunch = "I am lunching with the judge a week on Friday. Pray remind me at eleven that morning."
    assert not home.say(lunch).confirm


def test_one_time_of_a_list_may_not_be_left_out(home, model):
    model.append("say Drink your fluids. | when every day at 12:00 and 14:00")
    assert not home.say("pls prompt Mrs K to drink fluids 10am, 12pm and 2pm daily, ta").confirm


def test_a_later_turn_is_read_with_its_request(home, model):
    model.append("say The fridge is open. | when fridge is open for 2 min")
    model.append("say The fridge is open. | when fridge is open for 2 min and at night")
    home.say(
        "that fridge gapes, two minutes is plenty", "ah but not while it's daytime, nights", "yes"
    )
    assert (
        model.prompts[-1]
        == "that fridge gapes, two minutes is plenty // ah but not while it's daytime, nights"
    )
    assert str(home.rule.when) == "fridge is open for 2 min and between 22:00 and 05:00"


def test_a_plain_answer_finishes_what_a_model_began(home, model):
    model.append("say The fridge is open. | when fridge is open")
    assert home.say("that fridge is forever gaping, do something").reply == "After how long?"
    home.say("two minutes", "no, I meant the pillbox", "yes")
    assert (str(home.rule.when), home.rule.say[""]) == (
        "pillbox is open for 2 min",
        ("The pillbox is open.",),
    )


def test_an_order_in_a_models_words_is_read_back_even_with_yes_in_advance(tmp_path, model):
    home = Household(tmp_path, confirm=False)
    home.say("remind me to put the bins out every Thursday at 7pm")
    model.append("means delete the bins reminder")
    assert home.say("enough about those blessed bins").confirm
    assert len(home.rules) == 1


def test_a_model_deletes_nothing_that_is_still_wanted(home, model):
    home.has_reminders("remind me to have lunch every day at 1pm")
    model.append([("means delete the lunch reminder", 0.7), ("say Get your lunch. | ask", 0.2)])
    assert home.say("I always forget my lunch, ooh").reply == "When should I remind you?"


def test_a_sensor_in_the_answer_to_when_makes_a_watch(home, model):
    model.append("say The door is open. | when front_door is open for 5 min")
    home.say("door open long time. tell me", "front door. 5 minutes", "yes")
    assert str(home.rule.when) == "front_door is open for 5 min"


def test_a_model_may_only_offer_help(home, model):
    model.append("help")
    assert home.say("my legs have gone from under me").reply.startswith("Do you need help?")
    assert home.hub.commands == []


def test_the_model_is_told_of_this_homes_own_things(tmp_path, model):
    home = Household(tmp_path, tables=CARE + '[sensors.hen_house]\nkind = "contact"\n')
    model.append("none")
    home.say("that hen house, and the fridge, honestly")
    assert model.prompts == ["(hen house opens) that hen house, and the fridge, honestly"]
