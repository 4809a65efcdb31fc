"""kind = "telegram": messages on a phone. A carer's has buttons, and can talk to the hub.

Sending is in hub/outputs/telegram, and listening in hub/services/output/telegram.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from hub.home import keys
from hub.home.keys import key
from hub.home.model import Home
from hub.home.problems import Mistake
from hub.home.sensors import MAIN_NODE
from hub.outputs.delivery import Outlet
from hub.outputs.kinds import RETRY_WAITS_S, Kind

if TYPE_CHECKING:
    from hub.outputs.station import Station
    from hub.outputs.telegram.bot import Bot


def read_bot_token(value: object) -> str:
    """A bot's token, without the "bot" that an address has before it. No error repeats it."""
    token = keys.text(value).removeprefix("bot")
    if not re.fullmatch(r"[0-9]{1,20}:[\w-]{1,200}", token, re.ASCII):
        raise Mistake(
            "this is not a bot's token, which has digits, a colon and then letters. "
            "Copy all of it from @BotFather."
        )
    return token


@dataclass(frozen=True)
class Telegram(Kind):
    NEEDS: ClassVar[dict[str, str]] = {"token": "123:ABC"}
    REACHES_AWAY: ClassVar[bool] = True
    JOINS_DOSES: ClassVar[bool] = True

    token: str = key(read_bot_token, "", secret=True)
    url: str = key(keys.url, "https://api.telegram.org", secret=True)  # Of the Bot API's server.

    @property
    def bot(self) -> "Bot":
        from hub.outputs.telegram.bot import Bot

        return Bot(self.url.rstrip("/"), self.token)

    @property
    def has_buttons(self) -> bool:
        return self.carer

    def mistakes(self) -> Iterator[tuple[str, str]]:
        if self.node != MAIN_NODE:
            yield "node", "only the main board knows which phones have joined. Remove this key."

    def outlet(self, station: "Station") -> Outlet:
        from hub.outputs.telegram.outlet import TelegramOutlet

        return TelegramOutlet(self.name, self.bot, station.state or station.root, RETRY_WAITS_S)


def telegram_outputs(home: Home) -> list[Telegram]:
    return [output for output in home.outputs.values() if isinstance(output, Telegram)]
