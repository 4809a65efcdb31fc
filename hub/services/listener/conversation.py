"""What is made of what was heard, and what is said back. It has no thread, socket or clock."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

from hub.home.model import Home
from hub.language import Wording
from hub.messages.commands import Answer, Command, Reply, Verb
from hub.messages.help import not_sent
from hub.messages.phrase import Phrase
from hub.messages.view import NudgeView
from hub.sources.microphone.answers import Answers, HeardAnswer, Meaning, letters_only
from hub.sources.microphone.transcripts import TranscriptReader

BY = "voice"
SNOOZE_S = 10 * 60  # As voice.later says.
MAX_TURNS = 8  # A radio could otherwise keep it talking.
VERB_FOR: dict[Meaning, Verb] = {"done": "done", "later": "snooze", "skip": "skip"}


class Speech(NamedTuple):
    """One utterance, as it was recognised."""

    heard: HeardAnswer
    woken: bool = False  # It came after the wake word.


class SpokenNudge(NamedTuple):
    """A nudge that was said aloud, which an answer may be for."""

    id: str
    text: str
    in_doubt: bool = False  # It may not be the one that they have in mind, so name it.


class Room(Protocol):
    """All that a conversation can do in the world. Every call blocks for a bounded time."""

    def listen(self, *, at_length: bool = False, already: bool = False) -> Iterator[Speech]:
        """All that is said in one listening window. The wake word has `already` opened one."""

    def say(self, text: str) -> None:
        """Say something aloud, and wait until it has been said."""

    def ask(self, command: Command) -> Reply | None:
        """Give the hub a command. None if the hub does not reply."""

    def chat(self, text: str) -> Answer | None:
        """Pass words on to the assistant. None if it does not answer."""

    def open_nudge(self) -> NudgeView | None:
        """The open nudge that the resident heard or saw last."""


class Conversation:
    """Decides what to do about the resident's speech, and what to say back.

    Without `dictation`, only short answers and questions are taken, and no new reminders.
    """

    def __init__(self, room: Room, home: Home, *, dictation: bool) -> None:
        self._room = room
        self._dictation = dictation
        self._home = home
        self._words = Wording(home, "resident")
        self._answers = Answers(home.language)
        self._transcripts = TranscriptReader(home.language)
        self._unanswered_nudge_id: str | None = None  # Its answerer may be a television.

    def after_nudge(self, nudge: SpokenNudge) -> None:
        """Listen for an answer to a nudge that was just said, and act on it, or say it again."""
        for _ in range(MAX_TURNS):
            speech = self._listen_after_nudge(nudge)
            if speech is None:
                return
            if speech.heard.means != "again":
                self._act_on(speech.heard, nudge, addressed=speech.woken)
                return
            self._room.say(nudge.text)

    def after_wake_word(self) -> None:
        """Act on what follows the wake word: an answer to the open nudge, or a request."""
        if not (speech := self._first_speech_with_words(already=True)):
            return
        heard = speech.heard
        nudge = None
        if self._is_bare_answer(heard) and (view := self._room.open_nudge()):
            nudge = SpokenNudge(view.id, self._words.say(view.text), in_doubt=True)
        if nudge and heard.means == "again":
            self._room.say(nudge.text)
            self.after_nudge(nudge._replace(in_doubt=False))
        else:
            self._act_on(heard, nudge)

    def _listen_after_nudge(self, nudge: SpokenNudge) -> Speech | None:
        """The first speech after a nudge that is meant for the hub. None if there is no more to do.

        Nobody has addressed us, so of unclear speech only the first words, if few, are asked about.
        """
        heard_words_before = False
        for speech in self._room.listen():
            words = speech.heard.words
            if self._is_for_us(speech):
                return speech
            if not heard_words_before and self._could_be_an_answer(words, nudge):
                self._ask_what_was_meant(words, nudge)
                return None
            if words:
                heard_words_before = True
        return None

    def _is_bare_answer(self, heard: HeardAnswer) -> bool:
        """Whether this is a short answer that does not name what it is about, such as "done".

        "I took my pills" is not for the nudge about the fridge. The assistant finds its rule.
        """
        return bool(heard.means) and not self._answers.contains("naming", heard.words)

    def _is_for_us(self, speech: Speech) -> bool:
        """Whether speech after a nudge is plainly meant for the hub, and is not other talk."""
        heard = speech.heard
        checks = self._answers.is_question("checking", heard.words)
        return bool(speech.woken or heard.means or checks or self._sounds_like_emergency(heard))

    def _sounds_like_emergency(self, heard: HeardAnswer) -> bool:
        """Whether the speaker called for help, or said something that suggests a need of it."""
        return heard.means == "help" or (
            not heard.means and self._transcripts.may_need_help(heard.words)
        )

    def _could_be_an_answer(self, words: str, nudge: SpokenNudge) -> bool:
        """Whether unclear words after a nudge are worth a question: few, and not its echo."""
        echo = letters_only(words) in letters_only(nudge.text)  # A tablet may be saying it too.
        return (
            self._transcripts.is_short(words) and not echo and nudge.id != self._unanswered_nudge_id
        )

    def _ask_what_was_meant(self, words: str, nudge: SpokenNudge) -> None:
        """Ask if unclear words meant done, or later. With no reply, do not ask about it again."""
        denied = self._transcripts.denies(words)
        if not self._clarify("remind_later" if denied else "sorry_is_it_done", nudge):
            self._unanswered_nudge_id = nudge.id

    def _call_help(self, words: str) -> None:
        """Raise a call for help with the words that were heard. The core says how it goes."""
        if self._room.ask(Command("help", text=words, by=BY)) is None:
            self._room.say(self._words.say(not_sent(self._home)))

    def _offer_help(self, words: str, *, addressed: bool) -> None:
        """Ask whether help is wanted, and call it on a yes or an unclear reply.

        Silence calls it too if the hub was `addressed`: someone who turned to us and then falls
        silent may be past answering.
        """
        self._say_stock_reply("offer_help")
        reply = self._listen_for_short_reply()
        if reply.means in ("yes", "help") or (not reply.means and (reply.words or addressed)):
            self._call_help(words)
        elif reply.means:
            self._say_stock_reply("no_help")

    def _listen_for_short_reply(self) -> HeardAnswer:
        """The first short answer or emergency in one listening window, or an empty answer."""
        for speech in self._room.listen():
            if speech.heard.means or self._sounds_like_emergency(speech.heard):
                return speech.heard
        return HeardAnswer()

    def _act_on(
        self, heard: HeardAnswer, nudge: SpokenNudge | None, *, addressed: bool = True
    ) -> None:
        """Do what was asked: call help, answer the nudge, or pass the words to the assistant."""
        if heard.means == "help":
            self._call_help(heard.words)
        elif self._sounds_like_emergency(heard):
            self._offer_help(heard.words, addressed=addressed)
        elif nudge and heard.means in VERB_FOR:
            self._send_answer(heard.means, nudge)
        elif nudge and heard.means in ("yes", "no"):
            self._clarify("is_it_done" if heard.means == "yes" else "remind_later", nudge)
        elif heard.means != "again" and self._is_bare_answer(heard):
            self._say_stock_reply("nothing_open")
        elif not heard.words:
            self._say_stock_reply("not_caught")
        elif heard.means or self._dictation or self._answers.is_question("asking", heard.words):
            self._talk_with_assistant(heard.words)
        else:
            self._say_stock_reply("no_dictation")

    def _send_answer(self, meaning: Meaning, nudge: SpokenNudge) -> None:
        """Tell the hub that a nudge is done, snoozed or skipped, and say the outcome aloud."""
        seconds = SNOOZE_S if meaning == "later" else None
        reply = self._room.ask(Command(VERB_FOR[meaning], id=nudge.id, seconds=seconds, by=BY))
        if reply is None:
            self._say_stock_reply("not_now")
        elif isinstance(reply.text, Phrase) and reply.text.key.startswith("dose."):
            # It is said as it stands. "That was: It is time for…" could bring a second dose.
            self._room.say(self._words.say(reply.text))
        else:
            text = self._words(f"voice.{meaning}") if reply.ok else self._words.say(reply.text)
            self._room.say(self._naming_nudge_if_in_doubt(text, nudge))

    def _clarify(self, question: str, nudge: SpokenNudge) -> bool:
        """Ask a yes-or-no question about a nudge, and act on the reply. Returns whether one came.

        It is needed since a "yes" to "Time for your pills" is often only "I heard you".
        """
        self._room.say(self._naming_nudge_if_in_doubt(self._words(f"voice.{question}"), nudge))
        heard = self._listen_for_short_reply()
        nudge = nudge._replace(in_doubt=False)
        if heard.means == "yes" and question == "remind_later":
            self._send_answer("later", nudge)
        elif heard.means == "yes" and not self._transcripts.only_agrees(heard.words):
            self._send_answer("done", nudge)
        elif heard.means in VERB_FOR or self._sounds_like_emergency(heard):
            self._act_on(heard, nudge, addressed=False)
        elif heard.means:
            self._say_stock_reply("left_open")
        return bool(heard.words)

    def _talk_with_assistant(self, words: str) -> None:
        """Relay a spoken request to the assistant, and its questions back, until it is settled.

        If the speaker falls silent or needs help, the request is cancelled.
        """
        for _ in range(MAX_TURNS):
            if (answer := self._room.chat(words)) is None:
                self._say_stock_reply("not_now")
                return
            if answer.status == "ask" and not (answer.confirm or self._dictation):
                self._room.chat(self._answers.plainest("cancel"))
                self._say_stock_reply("no_dictation")
                return
            if answer.reply:
                self._room.say(answer.reply)
            if answer.status != "ask":
                return
            heard = self._listen_for_reply(answer)
            if heard is None or self._sounds_like_emergency(heard):
                break
            words = heard.words
        # Left hanging, they would believe that it was saved, and a later yes would save it.
        self._room.chat(self._answers.plainest("cancel"))
        if heard and self._sounds_like_emergency(heard):
            self._act_on(heard, None)
        else:
            self._say_stock_reply("given_up")

    def _listen_for_reply(self, question: Answer) -> HeardAnswer | None:
        """The spoken reply to the assistant's question, asking twice if need be. None if none."""
        for last_try in (False, True):
            speech = self._first_speech_with_words(
                at_length=self._dictation and not question.confirm
            )
            heard = speech.heard if speech else HeardAnswer()
            if heard.means in ("yes", "no") and not self._transcripts.only_agrees(heard.words):
                return heard._replace(words=self._answers.plainest(heard.means))
            if self._fits_question(heard, question):
                return heard
            if not last_try:
                short = question.confirm and heard.means != "again"
                self._room.say(self._words("voice.yes_or_no") if short else question.reply)
        return None

    def _fits_question(self, heard: HeardAnswer, question: Answer) -> bool:
        """Whether words other than a plain yes or no are a usable reply to the assistant.

        To a request for confirmation, only a correction of some length or an emergency is.
        """
        if not heard.words or heard.means == "again":
            return False
        if not question.confirm or self._sounds_like_emergency(heard):
            return True
        # Noise can come out as "Okay.", which the assistant would take for a yes.
        brief = heard.means == "yes" or self._answers.is_brief(heard.words)
        return self._dictation and not brief

    def _first_speech_with_words(
        self, *, at_length: bool = False, already: bool = False
    ) -> Speech | None:
        """Listen for the first utterance that has words, passing over a cough or a cup.

        If such noise was all, it comes back with no words. After silence the result is None.
        """
        speech = None
        for speech in self._room.listen(at_length=at_length, already=already):
            if speech.heard.words:
                break
        return speech

    def _naming_nudge_if_in_doubt(self, text: str, nudge: SpokenNudge) -> str:
        """A reply, with the nudge's words added if it could be taken to be about another."""
        if nudge.in_doubt:
            return self._words("voice.about", reply=text, text=nudge.text)
        return text

    def _say_stock_reply(self, key: str) -> None:
        """Say the sentence `key` of the language's [voice] table."""
        self._room.say(self._words(f"voice.{key}"))
