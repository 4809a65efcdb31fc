"""Answers the letters in the inbox, one at a time: through the assistant, or with a file."""

import contextlib
import logging
import secrets
import threading
import time
from dataclasses import dataclass, replace

from hub.home.model import Home
from hub.home.problems import Mistake
from hub.home.times import local_time
from hub.language import Wording
from hub.messages.commands import END_TALK, Actor, Answer
from hub.outputs.kinds.telegram import Telegram
from hub.outputs.telegram.bot import Bot, Button, TelegramFailure
from hub.services.output.telegram import files
from hub.services.output.telegram.inbox import Chat, Inbox, Letter
from hub.services.output.telegram.setting import Setting, actor_of
from hub.services.output.telegram.updates import Update

log = logging.getLogger("nudgehub")
MENU = ("status", "doses", "backup", "help")
STALE_S = 10 * 60  # What has waited longer may no longer be meant.
LOOK_S = 1.0
CLOSE_WAIT_S = 2.0
RETRY_PAUSES_S = (1, 4, 15, 60, 300, 600, 1800, 3600)
MAX_QUOTE = 200


@dataclass(frozen=True)
class OpenQuestion:
    """The assistant has asked something in reply to this letter, at this wall time."""

    letter: Letter
    actor: Actor
    at: float


class Conversation:
    """The one thread that talks with every phone. Each phone's letters are taken in order."""

    def __init__(self, setting: Setting, inbox: Inbox) -> None:
        self._setting = setting
        self._inbox = inbox
        self._stop = threading.Event()
        self._busy = threading.Lock()
        # For each output whose reply could not be sent: how often, and when to try again.
        self._retries: dict[str, tuple[int, float]] = {}
        self._questions: dict[str, OpenQuestion] = {}  # By session.
        threading.Thread(target=self._run, name="telegram chat", daemon=True).start()

    def close(self) -> None:
        """Stop. A reply that is just being sent has a moment to be noted, so it comes once."""
        self._stop.set()
        if self._busy.acquire(timeout=CLOSE_WAIT_S):
            self._busy.release()

    def _run(self) -> None:
        files.remove_leftovers(self._setting.folder)
        while not self._stop.is_set():
            letter = self._inbox.next_letter(self._is_due, LOOK_S)
            with self._busy:
                if self._stop.is_set():
                    continue
                if letter is None:
                    self._end_lapsed_talks()
                    continue
                try:
                    self._deal_with(letter)
                except Exception:
                    log.exception("A message from Telegram could not be answered")
                    self._fail(letter)

    def _end_lapsed_talks(self) -> None:
        """Tell each carer what was not done, once her question can no longer be answered."""
        for session, asked in list(self._questions.items()):
            is_current = session == self._inbox.chat(asked.letter.output).session
            if is_current and time.time() - asked.at <= STALE_S:
                continue
            del self._questions[session]
            try:
                undone = self._setting.converse(f"telegram {session}", END_TALK, asked.actor)
                if undone.status == "done" and undone.reply:
                    self._inbox.add(replace(asked.letter, reply=undone))
            except Exception:
                log.exception("A conversation on Telegram could not be ended")

    def _is_due(self, output: str) -> bool:
        _, retry_at = self._retries.get(output, (0, 0))
        return time.monotonic() >= retry_at

    def _deal_with(self, letter: Letter) -> None:
        """Take a letter one step on: get its reply, or else send that."""
        joined = self._setting.joined_by(letter.update.chat)
        output = next((each for each in joined if each.name == letter.output), None)
        if output is None:  # The phone was revoked while this waited.
            self._give_up(letter)
        elif letter.reply:
            self._send_reply(letter, letter.reply, output)
        elif letter.is_begun:
            self._inbox.advance(letter, reply=self._start_anew(letter, "telegram.interrupted"))
        else:
            self._setting.wait_for_hub()
            letter = self._inbox.advance(letter)
            session = self._inbox.chat(output.name).session
            answer = self._answer(letter, output)
            self._inbox.advance(letter, reply=answer)
            if answer.status == "ask" or session in self._questions:
                self._questions[session] = OpenQuestion(letter, actor_of(output), time.time())

    def _answer(self, letter: Letter, output: Telegram) -> Answer:
        update, words = letter.update, self._setting.words
        if not output.carer:
            return Answer("refused", help_text(output, self._setting.home))
        if update.kind in ("voice", "picture", "other"):
            return Answer("refused", words(f"telegram.cannot_read.{update.kind}"))
        if update.kind == "edit":  # She may believe that an open question is about the new words.
            return self._start_anew(letter, "telegram.cannot_read.edit")
        if time.time() - update.sent_at > STALE_S:
            return self._start_anew(letter, "telegram.stale")
        if update.kind == "press":
            return self._answer_to_button(update, output)
        if update.text.startswith("/"):
            return self._answer_to_command(update, output)
        chat = self._inbox.chat(output.name)
        if chat.offer and update.message < chat.offer_message:
            # It was written before the question was asked, so even a "yes" is no answer to that.
            return Answer("refused", words("telegram.crossed", text=self._quote(update)))
        return self._ask_assistant(update.text, output)

    def _answer_to_button(self, update: Update, output: Telegram) -> Answer:
        """A Yes or a No counts only for the question under which it stands."""
        choice, _, offer = update.text.partition(" ")
        with contextlib.suppress(TelegramFailure):
            output.bot.remove_buttons(update.chat, update.message)
        if choice in ("yes", "no") and offer and offer == self._inbox.chat(output.name).offer:
            return self._ask_assistant(choice, output)
        return Answer("refused", self._setting.words("telegram.old_question"))

    def _answer_to_command(self, update: Update, output: Telegram) -> Answer:
        command, _, rest = update.text.lower().partition(" ")
        match command.partition("@")[0]:
            case "/status":
                return self._ask_assistant(self._setting.words("telegram.how_are_they"), output)
            case "/doses":
                return Answer("done", "", file="doses", days=files.days_in(rest))
            case "/backup":
                return Answer("done", "", file="backup")
        return Answer("done", help_text(output, self._setting.home))

    def _ask_assistant(self, text: str, output: Telegram) -> Answer:
        """One turn of the conversation. It closes the buttons of any earlier question."""
        session = self._inbox.chat(output.name).session
        self._inbox.set_chat(output.name, Chat(session))
        return self._setting.converse(f"telegram {session}", text, actor_of(output))

    def _start_anew(self, letter: Letter, key: str) -> Answer:
        """Drop whatever waits for a yes, and say why a letter was not acted on."""
        self._inbox.set_chat(letter.output, Chat())
        at = local_time(letter.update.sent_at, self._setting.home.timezone)
        return Answer("refused", self._setting.words(key, text=self._quote(letter.update), at=at))

    def _quote(self, update: Update) -> str:
        if update.kind == "press":
            is_yes = update.text.startswith("yes")
            return self._setting.words("telegram.yes" if is_yes else "telegram.no")
        return update.text if len(update.text) <= MAX_QUOTE else f"{update.text[:MAX_QUOTE]}…"

    def _send_reply(self, letter: Letter, reply: Answer, output: Telegram) -> None:
        try:
            if reply.file:
                self._send_files(letter.update.chat, reply, output.bot)
            else:
                self._send_text(letter.update.chat, reply, output)
        except TelegramFailure as failure:
            failures, _ = self._retries.get(output.name, (0, 0))
            if failure.may_pass and failures < len(RETRY_PAUSES_S):
                asked_s = min(failure.retry_after_s or 0, RETRY_PAUSES_S[-1])
                pause_s = max(RETRY_PAUSES_S[failures], asked_s)
                self._retries[output.name] = failures + 1, time.monotonic() + pause_s
            else:
                log.warning("%s did not get a reply. %s", output.name, failure)
                self._give_up(letter)
        else:
            self._retries.pop(output.name, None)
            self._inbox.finish(letter)

    def _send_text(self, chat: int, reply: Answer, output: Telegram) -> None:
        words, bot = self._setting.words, output.bot
        if not reply.confirm:
            bot.send_text(chat, reply.reply or words("talk.ok"))
            return
        offer = secrets.token_hex(8)
        buttons = [Button(words(f"telegram.{each}"), f"{each} {offer}") for each in ("yes", "no")]
        message = bot.send_text(chat, reply.reply, buttons)
        asked = replace(self._inbox.chat(output.name), offer=offer, offer_message=message)
        self._inbox.set_chat(output.name, asked)

    def _send_files(self, chat: int, reply: Answer, bot: Bot) -> None:
        assert reply.file
        words = self._setting.words
        days = reply.days or files.USUAL_DAYS
        try:
            with files.made(reply.file, days, self._setting.folder) as paths:
                for path in paths:
                    bot.send_file(chat, path)
            text = words(f"telegram.file.{reply.file}", count=days)
        except TelegramFailure:
            raise
        except files.TooLarge:
            text = words("telegram.file.too_large")
        except (Mistake, OSError) as error:
            log.warning("A file for Telegram could not be made: %s", error)
            text = words("telegram.file.failed")
        bot.send_text(chat, "\n".join(filter(None, (reply.reply, text))))

    def _fail(self, letter: Letter) -> None:
        """After an unforeseen error, drop a letter and say so if that can be done."""
        self._give_up(letter)
        if letter.reply is None:
            sorry = Answer("refused", self._setting.words("talk.went_wrong"))
            self._inbox.add(replace(letter, reply=sorry))

    def _give_up(self, letter: Letter) -> None:
        """Drop a letter. Its reply may have been a question, which no later yes may answer."""
        self._retries.pop(letter.output, None)
        self._inbox.set_chat(letter.output, Chat())
        self._inbox.finish(letter)


def help_text(output: Telegram, home: Home) -> str:
    """What this phone can do, with examples."""
    words = Wording(home, "carer")
    return words("telegram.help" if output.carer else "telegram.only_messages")
