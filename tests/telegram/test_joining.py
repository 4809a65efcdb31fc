"""Who gets in: a phone with a link, once, and nobody else."""

import json

import pytest

from hub.outputs.delivery import Failure
from hub.outputs.telegram.phones import FILE, LINK_LIFE_S, Phones
from tests.live import eventually, nudgehub
from tests.outputs.rig import parcel
from tests.telegram.rig import TOKEN, output_table, reply_to, say

GROUP = {"id": -5005, "type": "group", "title": "Family"}
OTHER_TOKEN = "815:SECRET-of-another-bot"


def joined(pocket):
    return {name: phone.chat for name, phone in Phones(pocket.folder.state).read().phones.items()}


def test_a_phone_joins_by_the_link_from_pair_and_is_listed_and_revoked(pocket, emulator):
    root, ben = pocket.folder.root, pocket.join("ben", 1002)
    assert "no phone has joined anna" in nudgehub(root, "check").stderr
    link = json.loads(nudgehub(root, "pair", "Anna", "--json").stdout)
    phone = emulator.phone(TOKEN, name="Anna\x1b[2J K")
    assert (
        "has joined the hub as anna"
        in reply_to(phone, lambda: phone.open_link(link["url"]))["text"]
    )
    eventually(lambda: phone.chat.menu and "Anna [2J K" in ben.texts[-1], "the news for ben")
    assert link["code"] not in (pocket.folder.state / FILE).read_text()
    assert "Telegram, as Anna [2J K" in nudgehub(root, "pair", "--list").stdout

    assert "no longer use Telegram" in nudgehub(root, "pair", "--revoke", "anna").stdout
    phone.send("How is Mum?")
    pocket.settle(ben)
    assert (len(phone.texts), pocket.heard) == (1, [])
    with pytest.raises(Failure, match="No phone has joined"):
        pocket.send(parcel("hob", output="anna"))


def test_a_link_works_once_for_its_own_bot_in_time_and_not_in_a_group(pocket, emulator):
    pocket.write(output_table("anna", emulator) + output_table("ben", emulator, OTHER_TOKEN))
    ben = pocket.join("ben", 1002, OTHER_TOKEN)
    stranger, on_other_bot = emulator.phone(TOKEN, 666), emulator.phone(OTHER_TOKEN, 666)
    stranger.open_link(pocket.link("anna", age_s=LINK_LIFE_S + 1))
    eventually(lambda: not emulator.bot(TOKEN).updates, "the hub to have read it")
    replaced, link = pocket.link("anna"), pocket.link("anna")
    stranger.open_link(replaced)
    stranger.open_link(link, chat=GROUP)
    on_other_bot.open_link(link)
    pocket.settle(ben)
    anna = emulator.phone(TOKEN)
    anna.open_link(link)
    stranger.open_link(link)
    pocket.settle(anna)
    assert joined(pocket) == {"anna": 1001, "ben": 1002}
    assert stranger.texts + on_other_bot.texts == []


def test_strangers_groups_and_forwarded_buttons_get_nothing(pocket, emulator):
    anna, stranger = pocket.join("anna"), emulator.phone(TOKEN, 666)
    question = say(anna, "she took her warfarin")
    calls = len(emulator.calls)
    for text in ("/start", "/help", "/backup", "How is Mum?", "yes"):
        stranger.send(text)
        anna.send(text, chat=GROUP)
    stranger.send(voice={})
    stranger.press("Yes", question)
    stranger.press("Yes", question, chat=anna.private)
    anna.press("Yes", question, chat=GROUP)
    for odd in (None, {}, {"chat": 5, "text": []}, {"from": {}, "chat": {}, "text": ""}):
        emulator.add_update(emulator.bot(TOKEN), "message", odd)
    pocket.settle(anna)
    assert [call for call in emulator.calls[calls:] if call != "getUpdates"] == ["sendMessage"]
    assert pocket.heard == ["she took her warfarin"]


def test_a_new_phone_takes_the_old_ones_place_and_not_its_question(pocket):
    old = pocket.join("anna")
    say(old, "she took her warfarin")
    new = pocket.join("anna", 1003)
    old.press("Yes")
    assert "nothing to confirm" in say(new, "yes")["text"]
    assert pocket.hub.nudge("warfarin")


def test_carers_who_share_a_bot_share_one_poller_and_no_conversation(pocket, emulator):
    anna, ben = pocket.join("anna"), pocket.join("ben", 1002)
    say(anna, "she took her warfarin")
    pocket.write(output_table("ben", emulator) + output_table("anna", emulator) + "# Edited.\n")
    assert "nothing to confirm" in say(ben, "yes")["text"]
    assert "Warfarin" in say(anna, "yes")["text"]
    assert emulator.conflicts == 0


def test_a_phone_that_is_no_carers_gets_messages_and_no_conversation(pocket, emulator):
    pocket.write(output_table("neighbour", emulator, carer=False))
    phone = pocket.join("neighbour")
    for text in ("How is Mum?", "/backup"):
        assert "cannot ask or change anything" in say(phone, text)["text"]
    assert pocket.send(parcel("hob", output="neighbour")) == "sent"


def test_a_new_token_keeps_the_phone_and_another_bot_does_not(pocket, emulator):
    phone = pocket.join("anna")
    pocket.write(output_table("anna", emulator, "4711:SECRET-renewed"))
    pocket.settle(phone)
    pocket.write(output_table("anna", emulator, OTHER_TOKEN))
    with pytest.raises(Failure, match="No phone has joined"):
        pocket.send(parcel("hob", output="anna"))


def test_a_damaged_list_of_phones_lets_nobody_in_and_says_so(pocket, emulator, caplog):
    phone = pocket.join("anna")
    (pocket.folder.state / FILE).write_text("{")
    phone.send("How is Mum?")
    eventually(lambda: "No phone is let in" in caplog.text, "the warning")
    with pytest.raises(Failure, match="pair each phone again"):
        pocket.send(parcel("hob", output="anna"))
    assert pocket.heard == []
