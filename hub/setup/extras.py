"""Optional parts. The table of extras says which are offered, and which are ticked at first."""

import os
import subprocess
from contextlib import suppress

from hub.home.extras import add_command, on_appliance
from hub.setup import speaker
from hub.setup.running_hub import nudgehub_command
from hub.setup.session import LeftForLater, Session
from hub.upkeep import programs
from hub.upkeep.board_memory import is_too_large
from hub.upkeep.extra_table import EXTRAS, Extra
from hub.upkeep.extras import status_of


def run(session: Session) -> None:
    console, language = session.console, session.home.language
    offered = {
        extra.name: extra
        for extra in EXTRAS.values()
        if language in extra.offered_in and status_of(extra, session.folder) != "installed"
        if not is_too_large(extra)
    }
    if not offered:
        console.say("extras.nothing_left")
        return
    labels = {name: _label(session, extra) for name, extra in offered.items()}
    ticked = [name for name, extra in offered.items() if extra.by_default]
    if session.is_first_pass and not ticked:
        console.say("extras.later")
        return
    speaker_before = session.home.outputs["speaker"]
    for name in console.tick("extras.which", labels, ticked):
        install(session, offered[name])
    if session.home.outputs["speaker"] != speaker_before:
        console.say("extras.new_voice")
        with suppress(LeftForLater):
            speaker.run(session)


def install(session: Session, extra: Extra) -> bool:
    """Install an extra as `nudgehub extra add` does, and switch it on. False if that fails."""
    console = session.console
    console.say("extras.installing", name=extra.name)
    sudo = [programs.need("sudo")] if on_appliance() and os.geteuid() != 0 else []
    command = [*sudo, *nudgehub_command(session.folder, "extra", "add", extra.name)]
    # Its progress is on standard error. What it prints at the end is the step that we take here.
    if subprocess.run(command, stdout=subprocess.DEVNULL).returncode:
        console.say("extras.failed", name=extra.name, command=add_command(extra.name))
        return False
    if extra.switched_on_by:
        session.set(*extra.switched_on_by)
    console.say("extras.installed", name=extra.name)
    return True


def _label(session: Session, extra: Extra) -> str:
    """What an extra is for: from the catalogue, or else from its table."""
    purpose = extra.summary
    with suppress(KeyError):
        purpose = session.console.text_of(f"extras.purpose.{extra.name}")
    return f"{extra.name}: {purpose}"
