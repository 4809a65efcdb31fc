"""The conversation and the buttons, through outages, crashes and Telegram's own ways."""

import threading

import pytest

from hub.messages.events import Delivery
from hub.outputs.telegram.bot import Bot
from hub.services.output.telegram import conversation, inbox
from hub.services.output.telegram.poller import Poller
from tests.live import eventually
from tests.telegram.rig import TOKEN, reply_to, say, tap

TOOK = "she took her warfarin"


@pytest.fixture
def anna(pocket):
    return pocket.join("anna")


def raise_alarm(pocket, phone):
    pocket.house.wait_until("09:05")
    events = pocket.hub.events
    alarm = next(x for x in events if isinstance(x, Delivery) and x.kind == "escalation")
    return reply_to(phone, lambda: pocket.deliver(alarm))


def hold_assistant(pocket):
    released = threading.Event()
    pocket.before_answering = lambda _: released.wait(60)
    return released


def test_a_yes_button_counts_only_for_its_own_question_and_only_once(pocket, anna):
    first = dict(say(anna, "skip today's warfarin"))
    second = dict(say(anna, TOOK))
    assert list(second["buttons"]) == ["Yes", "No"]
    assert "no longer open" in tap(anna, "Yes", first)["text"]
    assert pocket.house.record() == ["warfarin 13 08:00 open"]
    assert "Warfarin" in tap(anna, "Yes", second)["text"]
    assert "no longer open" in tap(anna, "No", second)["text"]
    assert pocket.house.record() == ["warfarin 13 08:00 taken"]
    assert not any(each["buttons"] for each in anna.chat.arrived)
    eventually(lambda: len(anna.chat.alerts) == 3, "each press to be answered")


def test_a_yes_that_waited_for_hours_does_nothing_and_says_so(pocket, anna):
    say(anna, TOOK)
    pocket.stop()
    anna.send("yes", age_s=3 * 3600)
    assert "I have not acted on it" in reply_to(anna, pocket.start)["text"]
    assert "nothing to confirm" in say(anna, "yes")["text"]
    assert pocket.hub.nudge("warfarin")


def test_a_clock_that_is_hours_ahead_makes_no_fresh_message_stale(pocket, anna, emulator):
    eventually(lambda: emulator.calls.count("getUpdates") >= 3, "the next long poll")
    assert say(anna, TOOK, age_s=3 * 3600)["buttons"]


def test_a_question_outlasts_a_restart_but_not_a_power_cut(pocket, anna, monkeypatch):
    say(anna, "be quiet for an hour")
    pocket.settle(anna)
    pocket.stop()
    pocket.start()
    assert "Quiet hours are on" in tap(anna, "Yes")["text"]
    say(anna, TOOK)
    pocket.settle(anna)
    pocket.stop()
    monkeypatch.setattr(inbox, "_boot_id", lambda: "another boot")
    pocket.start()
    assert "nothing to confirm" in say(anna, "yes")["text"]


def test_a_yes_that_was_written_before_the_question_is_no_answer_to_it(pocket, anna):
    released = hold_assistant(pocket)
    anna.send(TOOK)
    anna.send("yes")
    released.set()
    eventually(lambda: "crossed with my question" in anna.texts[-1], "the reply")
    assert pocket.hub.nudge("warfarin")
    tap(anna, "Yes")
    assert not pocket.hub.nudge("warfarin")


def test_updates_that_telegram_hands_over_again_are_handled_once(pocket, anna, emulator):
    emulator.lose_confirmations = True
    say(anna, TOOK)
    say(anna, "yes")
    pocket.settle(anna)
    pocket.stop()
    pocket.start()
    pocket.settle(anna)
    assert pocket.heard == [TOOK, "yes"]


def test_a_crash_reports_the_begun_message_and_answers_the_next(pocket, anna, monkeypatch):
    monkeypatch.setattr(conversation, "CLOSE_WAIT_S", 0)
    hold_assistant(pocket)  # For good, as if the process had died there.
    anna.send(TOOK)
    anna.send("what time is it?")
    eventually(lambda: pocket.heard and not pocket.emulator.bot(TOKEN).updates, "both to be taken")
    pocket.stop()
    pocket.before_answering = lambda _: None
    pocket.start()
    eventually(lambda: "It is 08:05" in anna.texts[-1], "the answer")
    assert f"interrupted while I dealt with “{TOOK}”" in anna.texts[-2]
    assert pocket.heard == [TOOK, "what time is it?"]


def test_ids_that_start_again_lose_nothing(pocket, anna, emulator):
    bot = emulator.bot(TOKEN)
    first_id = bot.next_update
    for next_id in (first_id, first_id, 5):
        eventually(lambda: not bot.updates, "the last to be confirmed")
        bot.next_update = next_id
        assert "It is 08:05" in say(anna, "what time is it?")["text"]


def test_a_reply_waits_out_an_outage_and_a_429(pocket, anna, emulator, caplog):
    pocket.before_answering = lambda _: emulator.set_down(True)
    emulator.fail_next("sendMessage", 429, retry_after=1)
    anna.send(TOOK)
    eventually(lambda: "Nothing can be heard from Telegram" in caplog.text, "the warning")
    pocket.before_answering = lambda _: None
    assert reply_to(anna, lambda: emulator.set_down(False))["buttons"]
    assert "Warfarin" in tap(anna, "Yes")["text"]
    assert pocket.heard == [TOOK, "yes"]
    assert "SECRET" not in caplog.text


def test_a_question_that_never_arrived_cannot_be_confirmed(pocket, anna, emulator, caplog):
    emulator.fail_next("sendMessage", 403)
    anna.send(TOOK)
    eventually(lambda: "anna did not get a reply" in caplog.text, "the warning")
    assert "nothing to confirm" in say(anna, "yes")["text"]


def test_the_carers_hear_once_of_another_program_on_their_bot(pocket, anna, emulator):
    rival = Poller(Bot(emulator.url, TOKEN), lambda _: None, lambda: None)
    eventually(lambda: emulator.conflicts > 12, "the two to fight")
    rival.close()
    assert sum("Another program is using this bot" in text for text in anna.texts) == 1


def test_voice_notes_pictures_and_edits_are_answered_and_change_nothing(pocket, anna):
    assert "cannot listen" in say(anna, None, voice={"duration": 2})["text"]
    assert "only read text" in say(anna, None, sticker={})["text"]
    for _ in range(3):
        anna.send(photo=[{}], caption=TOOK, media_group_id="77")
    pocket.settle(anna)
    assert sum("cannot read pictures" in text for text in anna.texts) == 1
    request = {}
    reply_to(anna, lambda: request.update(anna.send(TOOK)))
    assert "edit" in reply_to(anna, lambda: anna.edit(request, "she did not take it"))["text"]
    eventually(lambda: any("NOT done" in text for text in anna.texts))
    assert "no longer open" in tap(anna, "Yes")["text"]
    assert pocket.heard == [TOOK, "/end"]


def test_an_old_alarms_buttons_work_after_a_restart_while_the_assistant_is_busy(pocket, anna):
    alarm = raise_alarm(pocket, anna)
    pocket.stop()
    pocket.start()
    released = hold_assistant(pocket)
    anna.send("/status")
    eventually(lambda: pocket.heard, "the assistant to be busy")
    assert "Warfarin" in tap(anna, "I'll see to it", alarm)["text"]
    assert pocket.hub.nudge("warfarin").taken_on_by == "anna"
    assert "Warfarin" in tap(anna, "It's done", alarm)["text"]
    assert pocket.house.record() == ["warfarin 13 08:00 taken"]
    eventually(lambda: len(anna.chat.alerts) == 2, "each press to be answered")
    released.set()


def test_a_press_that_the_hub_could_not_take_says_so_even_if_it_is_late(pocket, anna):
    alarm = raise_alarm(pocket, anna)
    pocket.evaluator_is_away = True
    anna.press("It's done", alarm)
    assert "press it again" in eventually(lambda: anna.chat.alerts, "the answer")[0]
    late = reply_to(anna, lambda: anna.press("It's done", alarm, age_s=60))
    assert "press it again" in late["text"]


def test_an_unforeseen_error_is_answered_and_stops_nothing(pocket, anna):
    pocket.before_answering = lambda _: 1 / 0
    assert "say it again" in say(anna, TOOK)["text"]
    pocket.settle(anna)


def test_a_flood_is_bounded_and_she_is_told(pocket, anna, monkeypatch):
    monkeypatch.setattr(inbox, "MAX_WAITING", 2)
    released = hold_assistant(pocket)
    for _ in range(2):
        anna.send("thanks")
    assert "Too many messages" in say(anna, "thanks")["text"]
    released.set()


def test_a_full_card_does_not_end_the_conversation(pocket, anna):
    path = pocket.folder.state / "telegram-inbox.json"
    pocket.settle(anna)
    pocket.stop()
    path.unlink()
    path.mkdir()
    pocket.start()
    assert "It is 08:05" in say(anna, "what time is it?")["text"]


def test_a_question_that_lapses_is_followed_by_word_of_what_was_not_done(pocket, anna, monkeypatch):
    say(anna, TOOK)
    monkeypatch.setattr("hub.services.output.telegram.conversation.STALE_S", 0)
    eventually(lambda: any("NOT done" in text and TOOK in text for text in anna.texts))
