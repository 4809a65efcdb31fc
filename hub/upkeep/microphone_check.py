"""The doctor's check of the microphone and the recogniser."""

from collections.abc import Iterator
from contextlib import closing
from itertools import islice

from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.problems import Mistake
from hub.home.sensors import MAIN_NODE
from hub.home.sharing import is_small_board
from hub.services.listener.health import last_known
from hub.sources.microphone import capture
from hub.sources.microphone.recogniser import make_ready
from hub.upkeep.findings import Finding
from hub.upkeep.hub_checks import Heard
from hub.upkeep.units import LISTENER


def check_microphone(
    folder: Folder, home: Home, heard: Heard, node: str, *, appliance: bool
) -> Iterator[Finding]:
    if not home.microphone or node != MAIN_NODE:
        return
    if heard.online("listener", node):  # It holds the device, so we go by what it has found.
        troubles = list(last_known(folder.state)[0].values())
    else:
        troubles = list(_try_it(home.language, home.microphone.device))
        if not heard.trouble:
            start = f"sudo systemctl restart {LISTENER}" if appliance else "nudgehub run"
            yield Finding("service listener", "fail", "it is not running.", f"Run `{start}`.")
    for trouble in troubles:
        cause, _, remedy = trouble.partition(". ")
        yield Finding("microphone", "fail", f"{cause}.", remedy)
    if not troubles:
        takes = "answers and questions; dictation needs 1 GB" if is_small_board() else "dictation"
        yield Finding("microphone", "ok", f"it gives sound, and this board takes {takes}")


def _try_it(language: str, device: str | None) -> Iterator[str]:
    try:
        make_ready(language)
    except Mistake as mistake:
        yield str(mistake)
    try:
        with closing(capture.recorded_frames(device)) as frames:
            list(islice(frames, 10))
    except Mistake as mistake:
        yield str(mistake)
