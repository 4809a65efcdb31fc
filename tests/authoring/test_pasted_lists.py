"""A discharge list, and news from afar: nothing that waits is dropped without a word."""

import random

import pytest

from hub.messages.commands import END_TALK
from tests.authoring.test_from_afar import ANNA, home_with_carers

LETTER = """Here's the discharge letter:
Furosemide 20mg tablets - one twice daily (NEW)
Bisoprolol 2.5mg tablets - one each morning (dose reduced)
Warfarin - STOPPED"""
LAPSE = "(an hour passes)"
TURNS = (
    *("yes", "yes", "no", "skip", "next", "skip that one", "cancel", "undo", "later", "done"),
    *("8am and 8pm", "thanks", "how is Mum?", "what is she on?", "Mum is in hospital", "blah"),
    *("she took her tablets", "Mum has fallen", "tell Mum that I will ring", "send me a backup"),
    *("remind her to water the plants at 5pm", "Aspirin 75 mg, 1 tablet every day at 8am"),
    *("はい", "次へ", "母は元気ですか", LAPSE),
)


@pytest.fixture
def home(tmp_path):
    return home_with_carers(tmp_path)


def reply(home, *turns):
    return home.say(*turns, who=ANNA).reply


@pytest.mark.parametrize("seed", range(30))
def test_each_line_is_done_or_is_said_not_to_be(home, seed):
    replies = [reply(home, LETTER)]
    for text in [*random.Random(seed).choices(TURNS, k=4), "what is she on?"]:
        if text == LAPSE:
            home.hub.now += 3600
        else:
            replies.append(reply(home, text))
    lines = "\n".join(replies).lower().splitlines()
    stored = {path.stem.split("_")[0] for path in home.folder.rules.iterdir()}
    done = stored - {"warfarin"} if home.coming("warfarin", 1) else stored
    for name in ("furosemide", "bisoprolol", "warfarin"):
        is_told = any(name in x and ("not done" in x or "実行していません" in x) for x in lines)
        assert is_told or name in done, (name, replies)


@pytest.mark.parametrize("skip", ["skip", "skip that one", "next", "スキップ"])
def test_skip_passes_over_one_line(home, skip):
    assert "Warfarin 1 mg: no more doses" in reply(home, LETTER)
    assert "Furosemide" in reply(home, "yes")
    assert "Bisoprolol 2.5mg" in reply(home, skip)
    assert home.say("yes", who=ANNA).status == "saved"
    assert not home.coming("warfarin", 1)


@pytest.mark.parametrize(
    ("lines", "told"),
    [
        ("Warfarin 1mg - no change", "has not changed, so I have left it"),
        ("STOP aspirin", "NOT acted on “STOP aspirin”"),
        ("Stopped medicines:\nWarfarin 1mg", "Warfarin 1 mg: no more doses"),
        ("STOP warfarin (bleeding risk)", "Warfarin 1 mg: no more doses"),
        ("2. STOP warfarin", "Warfarin 1 mg: no more doses"),
        ("- Warfarin stopped on admission", "Warfarin 1 mg: no more doses"),
        ("Do not stop warfarin", "NOT acted on “Do not stop warfarin”"),
        ("warfarin 中止", "服用は終了"),
    ],
)
def test_a_line_about_a_medicine_that_is_not_new(home, lines, told):
    assert told in reply(home, f"Bisoprolol 2.5mg tablets - one each morning\n{lines}")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("Tell Mum not to take the warfarin today, the clinic said so", "do not take the warfarin"),
        ("母に今日のwarfarinは飲まないように伝えて", "飲まないでください"),
    ],
)
def test_telling_her_not_to_take_a_dose_skips_it(home, words, message):
    assert message in reply(home, words)
    assert home.record() == ["warfarin 13 08:00 open"]
    reply(home, "yes")
    assert home.record() == ["warfarin 13 08:00 skipped"]
    assert message in reply(home, "did she get my message?")


@pytest.mark.parametrize(
    ("words", "told"),
    [
        ("Tell Mum to drink plenty of water and I'll ring at ten", "I'll ring at ten.\" now?"),
        ("she won't be home till about 7 this evening", "13 January at 19:00"),
        ("she's coming home this afternoon", "13 January at 12:00"),
        ("母は今夜7時ごろまで帰りません", "19:00まで"),
        ("she's fine now, no need for hospital", "I have changed nothing"),
        ("Has she been taking the new dose of warfarin?", "Warfarin 1 mg: due 1"),
        ("the ward wants a list of her meds", "2 tablets every day"),
    ],
)
def test_a_carers_own_words(home, words, told):
    assert told in reply(home, words)


def test_undo_may_come_with_an_apology(home):
    reply(home, "stop the warfarin", "yes", "oh no, I didn't mean that, undo", "yes")
    assert home.coming("warfarin", 1)


def test_the_end_of_a_talk_names_each_line_once(home):
    reply(home, LETTER)
    home.hub.now += 3600
    assert reply(home, END_TALK).count("NOT done") == 3
    assert reply(home, END_TALK) == ""
