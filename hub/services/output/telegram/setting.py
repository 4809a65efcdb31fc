"""What the parts of the Telegram service share."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from hub.home.folder import Folder
from hub.home.model import Home
from hub.language import Wording
from hub.messages.commands import Actor, Answer, Command, Reply
from hub.messages.events import Notice
from hub.outputs.buttons import Press
from hub.outputs.kinds.telegram import Telegram, telegram_outputs
from hub.outputs.telegram.bot import Bot
from hub.outputs.telegram.phones import Phones

HUB_WAIT_S = 8  # Telegram takes the answer to a button for not much longer.


@dataclass
class Setting:
    """The home as it is now, and the ways to the rest of the hub. Any thread may use them."""

    folder: Folder
    home: Home
    hub_is_running: Callable[[], bool]
    ask: Callable[[Command], Reply | None]  # Returns None if the evaluator is away.
    converse: Callable[[str, str, Actor], Answer]  # Takes a session's name and a text.
    read_ticket: Callable[[str], Press | None]
    deliver: Callable[[Notice], object]

    @property
    def words(self) -> Wording:
        return Wording(self.home, "carer")

    @property
    def phones(self) -> Phones:
        return Phones(self.folder.state)

    def wait_for_hub(self) -> None:
        """Give a hub that is just starting a moment, since updates wait for us at a start."""
        deadline = time.monotonic() + HUB_WAIT_S
        while not self.hub_is_running() and time.monotonic() < deadline:
            time.sleep(0.1)

    def outputs_of(self, bot: Bot) -> list[Telegram]:
        return [output for output in telegram_outputs(self.home) if output.bot == bot]

    def joined_by(self, chat: int) -> list[Telegram]:
        """The outputs that the phone with this chat has joined, a carer's first.

        The file is read anew, so that revoking works at once. Raises Mistake or OSError.
        """
        joined = self.phones.read()
        own = [
            output
            for output in telegram_outputs(self.home)
            if (phone := joined.phone_of(output.name, output.bot.id)) and phone.chat == chat
        ]
        return sorted(own, key=lambda output: not output.carer)


def actor_of(output: Telegram) -> Actor:
    """Who the hub is told is asking, when a carer's phone does."""
    return Actor("carer", f"carer {output.name}", from_afar=True)
