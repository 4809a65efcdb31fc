"""Deals with each update as it comes: a phone that joins, a button, or a letter for the inbox."""

import contextlib
import time

from hub.home.outage import Outage
from hub.home.problems import Mistake
from hub.home.times import local_time
from hub.messages.commands import Answer
from hub.messages.events import Notice
from hub.messages.phrase import Phrase, phrase
from hub.outputs.buttons import Press
from hub.outputs.delivery import one_line
from hub.outputs.kinds.telegram import Telegram
from hub.outputs.telegram.bot import Bot, TelegramFailure
from hub.outputs.telegram.outlet import TICKET_BUTTON, TicketStubs
from hub.outputs.telegram.phones import Phone
from hub.services.output.telegram.conversation import MENU, help_text
from hub.services.output.telegram.inbox import Chat, Inbox, Letter
from hub.services.output.telegram.setting import Setting
from hub.services.output.telegram.updates import Update

MAX_PERSON = 40


class Reception:
    """For one bot, in its poller's thread. It never waits for the assistant."""

    def __init__(self, bot: Bot, setting: Setting, inbox: Inbox) -> None:
        self._bot = bot
        self._setting = setting
        self._inbox = inbox
        self._outage = Outage()

    def take(self, update: Update) -> None:
        """Deal with an update. A stranger's gets no answer, and leaves no trace."""
        try:
            if self._inbox.has_had(update) or self._join(update):
                return
            joined = self._setting.joined_by(update.chat)
        except (Mistake, OSError) as error:
            self._outage.failed("No phone is let in: %s", error)
            return
        self._outage.recovered("Phones are let in again")
        outputs = [output for output in joined if output.bot == self._bot]
        if not outputs:
            return
        if update.kind == "press" and update.text.startswith(TICKET_BUTTON):
            self._answer_alarm(update, outputs)
            return
        is_queued = self._inbox.add(Letter(outputs[0].name, update))
        with contextlib.suppress(TelegramFailure):
            if update.kind == "press":
                self._bot.answer_press(update.press_id)
            if not is_queued:
                self._bot.send_text(update.chat, self._setting.words("telegram.too_many"))

    def warn_of_rival(self) -> None:
        """Tell this bot's phones that another program may take what they send."""
        names = [output.name for output in self._setting.outputs_of(self._bot)]
        self._notify(names, "telegram_rival", phrase("telegram.rival"))

    def _join(self, update: Update) -> bool:
        """Let a phone in, if the update is a link's "/start CODE" and the code stands."""
        command, _, code = update.text.partition(" ")
        if update.kind != "text" or command != "/start" or not code:
            return False
        outputs = {output.name: output for output in self._setting.outputs_of(self._bot)}
        person = one_line(update.person)[:MAX_PERSON]
        phone = Phone(self._bot.id, update.chat, person, time.time())
        name = self._setting.phones.join(code.strip(), phone, outputs)
        if name is None:
            return False
        self._inbox.set_chat(name, Chat())
        self._inbox.note(update)
        self._welcome(outputs[name], phone)
        return True

    def _welcome(self, output: Telegram, phone: Phone) -> None:
        """Greet a new phone, and tell the other carers, who would notice a stranger's name."""
        home, words = self._setting.home, self._setting.words
        greeting = phrase("telegram.welcome", name=output.name, help=help_text(output, home))
        self._notify([output.name], "joined", greeting)
        if others := [name for name in home.carers if name != output.name]:
            news = phrase("telegram.joined", name=output.name, person=phone.person)
            self._notify(others, "joined_other", news)
        if output.carer:
            with contextlib.suppress(TelegramFailure):
                self._bot.set_menu(
                    phone.chat, {name: words(f"telegram.menu.{name}") for name in MENU}
                )

    def _notify(self, outputs: list[str], kind: str, text: Phrase) -> None:
        at = local_time(time.time(), self._setting.home.timezone)
        self._setting.deliver(Notice(at, f"{kind}-{time.time_ns()}", kind, text, tuple(outputs)))

    def _answer_alarm(self, update: Update, outputs: list[Telegram]) -> None:
        """Pass on a press of an alarm's button. The evaluator's own message says what came of it.

        It is noted only afterwards: after a crash, a second try finds the alarm answered.
        """
        press = self._press_of(update, outputs)
        self._setting.wait_for_hub()
        trouble = ""
        if press is None:
            trouble = self._setting.words("telegram.pressed.unknown")
        elif self._setting.ask(press.command) is None:
            trouble = self._setting.words("telegram.pressed.unheard")
        try:
            self._bot.answer_press(update.press_id, trouble)
        except TelegramFailure:  # Telegram takes an answer only for some seconds.
            if trouble:
                self._inbox.add(Letter(outputs[0].name, update, reply=Answer("refused", trouble)))
                return
        self._inbox.note(update)

    def _press_of(self, update: Update, outputs: list[Telegram]) -> Press | None:
        """What a button stands for, if it was sent to one of these outputs and that is a carer."""
        for output in (output for output in outputs if output.carer):
            if ticket := TicketStubs(self._setting.folder.state, output.name).find(update.text):
                return self._setting.read_ticket(ticket)
        return None
