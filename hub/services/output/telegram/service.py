"""Keeps one poller running for each bot in home.toml, and the conversation behind them."""

from hub.home.model import Home
from hub.outputs.kinds.telegram import telegram_outputs
from hub.outputs.telegram.bot import Bot
from hub.services.output.telegram.conversation import Conversation
from hub.services.output.telegram.inbox import Inbox
from hub.services.output.telegram.poller import Poller
from hub.services.output.telegram.reception import Reception
from hub.services.output.telegram.setting import Setting


class TelegramService:
    """It outlasts edits of home.toml, so that no turn of a conversation is cut off by one."""

    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self._inbox = Inbox(setting.folder.state)
        self._conversation = Conversation(setting, self._inbox)
        self._pollers: dict[Bot, Poller] = {}

    def configure(self, home: Home) -> None:
        """Follow home.toml. Outputs that share a token share a poller: Telegram allows only one."""
        self._setting.home = home
        bots = {output.bot for output in telegram_outputs(home)}
        for bot in self._pollers.keys() - bots:
            self._pollers.pop(bot).close()
        for bot in bots - self._pollers.keys():
            reception = Reception(bot, self._setting, self._inbox)
            self._pollers[bot] = Poller(bot, reception.take, reception.warn_of_rival)

    def close(self) -> None:
        self._conversation.close()
        for poller in self._pollers.values():
            poller.close()
