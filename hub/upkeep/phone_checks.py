"""Whether each phone can reach someone, for `check`, `doctor` and `restore`."""

from collections.abc import Iterator

from hub.home.document import Document
from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.problems import Mistake, Problem
from hub.outputs.kinds.ntfy import EXAMPLE_REFUSED, Ntfy
from hub.outputs.kinds.telegram import Telegram, telegram_outputs
from hub.outputs.telegram.phones import Joined, Phones, not_joined
from hub.upkeep.findings import Finding


def outputs_without_phone(folder: Folder, home: Home) -> list[str]:
    """The telegram outputs that no phone has joined. With a damaged list of phones, all of them."""
    try:
        joined = Phones(folder.state).read()
    except (Mistake, OSError):
        joined = Joined()
    return [
        output.name
        for output in telegram_outputs(home)
        if not joined.phone_of(output.name, output.bot.id)
    ]


def phone_problems(folder: Folder, home: Home) -> list[Problem]:
    document = Document("home.toml", folder.settings_text())
    troubles = {name: not_joined(name) for name in outputs_without_phone(folder, home)}
    for name, output in home.outputs.items():
        if isinstance(output, Ntfy) and output.has_example_topic:
            troubles[name] = EXAMPLE_REFUSED
    for name, text in troubles.items():
        document.complain(("outputs", name), text[0].lower() + text[1:], warning=True)
    return [problem for problem in document.problems if problem.warning]


def check_phones(folder: Folder, home: Home) -> Iterator[Finding]:
    for output in telegram_outputs(home):
        check = f"telegram {output.name}"
        phone = Phones(folder.state).read().phone_of(output.name, output.bot.id)
        trouble = _trouble_with_bot(output) or (None if phone else not_joined(output.name))
        if trouble:
            cause, _, remedy = trouble.partition(". ")
            yield Finding(check, "fail", f"{cause}.", remedy)
        elif phone:
            yield Finding(check, "ok", f"the bot answers, and {phone.person}'s phone has joined")


def _trouble_with_bot(output: Telegram) -> str | None:
    from hub.outputs.telegram.bot import TelegramFailure

    try:
        if output.bot.has_webhook():
            return "Another program takes this bot's messages. Give the hub a bot of its own."
    except TelegramFailure as failure:
        return str(failure)
    return None
