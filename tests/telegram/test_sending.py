"""Messages on their way to a phone, and each way in which Telegram can refuse them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hub.home.settings import read_home
from hub.outputs.delivery import Failure
from hub.outputs.telegram.bot import Bot, Button, split
from tests.outputs.rig import parcel
from tests.telegram.emulator import units
from tests.telegram.rig import TOKEN, output_table


def test_an_output_fails_visibly_until_a_phone_has_joined(pocket):
    with pytest.raises(Failure, match=r"No phone has joined anna.*`nudgehub pair anna`"):
        pocket.send(parcel("hob", output="anna"))


def test_a_persons_text_arrives_as_it_is_and_only_an_alarm_is_marked(pocket):
    phone, text = pocket.join("anna"), "<b>*2* _tablets_</b> [a](b) `c` \\ &amp; {x}"
    pocket.send(parcel("a", text, "anna"))
    pocket.send(parcel("b", text, "anna", priority="high"))
    pocket.send(parcel("c", text, "anna", priority="low"))
    arrived = [(each["text"], each["silent"]) for each in phone.chat.arrived[-3:]]
    assert arrived == [(text, False), (f"🚨 {text}", False), (text, True)]


def test_a_long_text_comes_in_pieces_with_the_buttons_under_the_last(emulator):
    phone = emulator.phone(TOKEN)
    lines = [f"Line {number} 💊💊💊💊💊💊💊💊" for number in range(400)]
    Bot(emulator.url, TOKEN).send_text(1001, "\n".join(lines), [Button("Yes", "yes")])
    assert "\n".join(phone.texts).splitlines() == lines
    assert [bool(each["buttons"]) for each in phone.chat.arrived] == [False, False, True]


@given(st.text(st.sampled_from("a 。\n薬💊"), max_size=80))
def test_splitting_keeps_every_letter_and_makes_no_piece_too_long_or_empty(text):
    pieces = split(text, 9)
    assert all(piece.strip() and units(piece) <= 9 for piece in pieces)
    assert "".join("".join(pieces).split()) == ("".join(text.split()) or "…")


@pytest.mark.parametrize(
    ("status", "parameters", "cause", "may_pass", "retry_after_s"),
    [
        (429, {"retry_after": 17}, "fewer messages", True, 17),
        (429, {"retry_after": "soon"}, "fewer messages", True, 5),
        (401, {}, "does not know the token", False, None),
        (403, {}, "blocked the bot", False, None),
        (400, {}, "Pair the phone again", False, None),
        (502, {}, "Check the network", True, None),
        (200, {}, "not Telegram's", True, None),
    ],
)
def test_each_refusal_has_its_cause_and_never_the_token(
    emulator, status, parameters, cause, may_pass, retry_after_s
):
    emulator.fail_next("sendMessage", status, **parameters)
    bot = Bot(emulator.url, TOKEN)
    with pytest.raises(Failure, match=cause) as raised:
        bot.send_text(1001, "Hello")
    assert (raised.value.may_pass, raised.value.retry_after_s) == (may_pass, retry_after_s)
    assert "SECRET" not in f"{raised.value} {bot}"


def test_an_outage_may_pass(emulator):
    emulator.set_down(True)
    with pytest.raises(Failure, match="cannot be reached") as raised:
        Bot(emulator.url, TOKEN).send_text(1001, "Hello")
    assert raised.value.may_pass


@pytest.mark.parametrize(
    ("old", "new", "mistake"),
    [
        (TOKEN, "SECRET-with-no-number", "Copy all of it from @BotFather"),
        (TOKEN, "4711:SECRET/../other", "Copy all of it from @BotFather"),
        ("token =", "# token =", 'needs token = "123:ABC"'),
        ("carer =", 'node = "shed"\ncarer =', "only the main board"),
    ],
)
def test_mistakes_in_the_table(emulator, old, new, mistake):
    home, (problem,) = read_home(output_table("anna", emulator).replace(old, new))
    assert mistake in str(problem)
    assert "SECRET" not in f"{problem} {home}"
