"""What is done with what was heard. The room is scripted; test_live.py has the real one."""

from datetime import UTC, datetime
from typing import get_args

import pytest

from hub.home.model import Home
from hub.language import Wording
from hub.messages.commands import Answer, Reply
from hub.messages.help import not_sent
from hub.messages.phrase import phrase
from hub.messages.view import NudgeView
from hub.services.listener.conversation import MAX_TURNS, Conversation, Speech, SpokenNudge
from hub.sources.microphone.answers import Answers, HeardAnswer, Meaning
from hub.sources.microphone.transcripts import TranscriptReader

PILLS = SpokenNudge("pills-1", "Time for your pills.")
OPEN = NudgeView("fridge-1", "fridge", "Shut the fridge.", "medium", (), datetime.now(UTC))
READ_BACK = Answer("ask", "At 09:00: Ring Ann. Save it?", confirm=True)
SAVED = Answer("saved", "Saved.")
REQUEST = "Remind me to ring Ann at nine."
words = Wording("en", "resident")


class Room:
    """Each of `spells` is what is said in one spell of listening, with | between utterances."""

    def __init__(self, *spells, answers=(), reply=Reply(True), nudge=None, language="en"):  # noqa: B008
        self._spells = list(spells)
        self._answers = list(answers)
        self._reply = reply
        self._nudge = nudge
        self._language = language
        self.said = []
        self.commands = []
        self.chats = []

    def listen(self, **_):
        for text in self._spells.pop(0).split("|") if self._spells else ():
            bare = text.removeprefix("@")
            yield Speech(
                HeardAnswer(bare, TranscriptReader(self._language).meaning(bare)), bare != text
            )

    def say(self, text):
        self.said.append(text)

    def ask(self, command):
        assert command.by == "voice"
        self.commands.append((command.do, command.id))
        return self._reply

    def chat(self, text):
        self.chats.append(text)
        return self._answers.pop(0) if self._answers else Answer("done", "Answered.")

    def open_nudge(self):
        return self._nudge

    def nudged(self, nudge=PILLS):
        Conversation(self, Home(language=self._language), dictation=True).after_nudge(nudge)
        return self

    def woken(self, dictation=True):
        Conversation(self, Home(language=self._language), dictation=dictation).after_wake_word()
        return self


@pytest.mark.parametrize(
    ("spells", "order", "said"),
    [
        (["Yes, I took them, thank you."], "done", ["done"]),
        (["|It will rain later in the north and west.|Good night.|Not now"], "snooze", ["later"]),
        (["Skip it."], "skip", ["skip"]),
        (["Yes.", "Yes."], "done", ["is_it_done", "done"]),
        (["Yes.", "Not yet."], "snooze", ["is_it_done", "later"]),
        (["Yes.", "No."], None, ["is_it_done", "left_open"]),
        (["Yes."], None, ["is_it_done"]),
        (["No.", "Yes please."], "snooze", ["remind_later", "later"]),
        (["And now the news from where you are tonight.|Okay.|Remind me to vote."], None, []),
        (["|I took them with mighty.", "Yes dear."], "done", ["sorry_is_it_done", "done"]),
        (["He's gone.", "Who has?|The butler."], None, ["sorry_is_it_done"]),
        (["I haven't done it.", "Yes."], "snooze", ["remind_later", "later"]),
        (["All right.", "All right."], None, ["is_it_done", "left_open"]),
        (["for your pills"], None, []),
    ],
)
def test_answers_to_a_nudge(spells, order, said):
    room = Room(*spells).nudged()
    assert room.commands == [(order, PILLS.id)] * bool(order)
    assert room.said == [words(f"voice.{key}") for key in said]
    assert room.chats == []


def test_it_never_claims_what_the_hub_did_not_do():
    refusal = Reply(False, phrase("reply.voice_unsure"))
    assert Room("Done.", reply=refusal).nudged().said == [words("reply.voice_unsure")]
    assert Room("Done.", reply=None).nudged().said == [words("voice.not_now")]
    assert Room("Help!", reply=None).nudged().said == [words.say(not_sent(Home()))]
    assert Room(REQUEST, answers=[None]).woken().said == [words("voice.not_now")]


def test_pardon_repeats_the_nudge_but_not_for_ever():
    room = Room("Pardon?", "Done.").nudged()
    assert (room.said[0], room.commands) == (PILLS.text, [("done", PILLS.id)])
    assert len(Room(*["Pardon?"] * 50).nudged().said) == MAX_TURNS


def test_after_a_nudge_a_request_needs_the_wake_word_and_a_check_does_not():
    assert Room("Did I take my pills?").nudged().chats == ["Did I take my pills?"]
    assert Room(f"@{REQUEST}").nudged().chats == [REQUEST]
    assert Room("薬を飲んだっけ？", language="ja").nudged().chats == ["薬を飲んだっけ？"]


def test_an_answer_out_of_the_blue_names_what_it_closed_and_closes_nothing_else():
    room = Room("Done.", nudge=OPEN).woken()
    assert room.commands == [("done", OPEN.id)] and room.said[0].endswith(OPEN.text)
    room = Room("I took my pills.", nudge=OPEN).woken()
    assert (room.commands, room.chats) == ([], ["I took my pills."])
    room = Room("Yes.").woken()
    assert (room.chats, room.said) == ([], [words("voice.nothing_open")])


def test_a_false_wake_is_silent_and_a_mumble_is_told():
    assert Room().woken().said == []
    assert Room("").woken().said == [words("voice.not_caught")]


@pytest.mark.parametrize(
    ("replies", "passed_on"),
    [
        (["That's right."], "yes"),
        (["Okay.", "Nope."], "no"),
        (["All right, dear.", "No dear."], "no"),
        (["Make it half past nine."], "Make it half past nine."),
        (["Okay.", "Thank you."], "cancel"),
        ([], "cancel"),
    ],
)
def test_a_new_reminder_is_read_back_and_needs_a_plain_yes(replies, passed_on):
    room = Room(REQUEST, *replies, answers=[READ_BACK, SAVED]).woken()
    assert (room.said[0], room.chats) == (READ_BACK.reply, [REQUEST, passed_on])
    assert room.said[-1] == (words("voice.given_up") if passed_on == "cancel" else SAVED.reply)


def test_a_call_for_help_breaks_off_a_conversation():
    room = Room(REQUEST, "Help me!", answers=[READ_BACK]).woken()
    assert (room.chats, room.commands) == ([REQUEST, "cancel"], [("help", None)])


@pytest.mark.parametrize("call", ["Please get me some help.", "I have fallen and I can't get up."])
def test_a_plain_call_for_help_is_taken_wherever_it_is_heard(call):
    for room in (
        Room(call).woken(),
        Room(call, nudge=OPEN).woken(dictation=False),
        Room(call).nudged(),
        Room("Yes.", call).nudged(),
        Room("Eh what.", call).nudged(),
        Room(REQUEST, call, answers=[READ_BACK]).woken(),
    ):
        assert room.commands == [("help", None)] and call not in room.chats


@pytest.mark.parametrize(
    ("reply", "woken", "nudged"),
    [("Yes please.", 1, 1), ("It hurts.", 1, 1), ("No, I'm fine.", 0, 0), ("", 1, 0)],
)
def test_words_that_worry_bring_an_offer_of_help(reply, woken, nudged):
    worry = "I slipped in the bathroom."
    for room, calls in (
        (Room(worry, reply).woken(dictation=False), woken),
        (Room(REQUEST, worry, reply, answers=[READ_BACK]).woken(), woken),
        (Room(worry, reply).nudged(), nudged),
        (Room("Yes.", worry, reply).nudged(), nudged),
    ):
        assert words("voice.offer_help") in room.said
        assert room.commands == [("help", None)] * calls


def test_a_television_is_asked_once_however_often_the_nudge_repeats():
    room = Room(*["Good evening."] * 9)
    conversation = Conversation(room, Home(), dictation=True)
    for _ in range(4):
        conversation.after_nudge(PILLS)
    assert (room.said, room.commands) == ([words("voice.sorry_is_it_done")], [])


def test_a_small_board_takes_questions_and_says_what_it_cannot_take():
    room = Room(REQUEST).woken(dictation=False)
    assert (room.chats, room.said) == ([], [words("voice.no_dictation")])
    assert Room("What's next?").woken(dictation=False).said == ["Answered."]


@pytest.mark.parametrize("language", ["en", "ja"])
def test_each_listed_answer_has_its_own_meaning_and_no_reply_is_one(language):
    answers = Answers(language)
    table = Wording(language).entry("voice")
    for meaning in get_args(Meaning):
        assert {answers.meaning(text) for text in table["answers"][meaning]} == {meaning}
    assert not any(answers.meaning(text) for text in table.values() if isinstance(text, str))


def test_the_hubs_own_reply_about_a_dose_is_said_as_it_stands():
    asking = Reply(True, phrase("dose.ask_again", dose="Aspirin"))
    room = Room("Done.", reply=asking).nudged(PILLS._replace(in_doubt=True))
    assert room.said == ["I did not see the pillbox open. Please check that you have had Aspirin."]
