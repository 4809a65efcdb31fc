"""What the hub has left waiting on its carers' ntfy servers, to be sent if it dies."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from hub.home.model import Home
from hub.home.versioned_file import VersionedFile

FORMAT = 1
FILE = "postponed.json"


@dataclass(slots=True)
class Postponed:
    """One topic's waiting message. The times are on the wall clock."""

    url: str
    token: str | None = None
    is_possible: bool | None = None  # Whether the server can postpone. None until it was tried.
    probed: float = 0
    renewed: float = 0
    due: float | None = None  # When the server will send it. None if nothing is waiting.
    # It was sent while the hub was out of touch since then, and the phone has not heard why.
    out_of_touch_since: float | None = None


def read(state: Path) -> list[Postponed]:
    return _file(state).read(lambda stored: [Postponed(**each) for each in stored["topics"]]) or []


def write(state: Path, topics: list[Postponed]) -> None:
    with suppress(OSError):  # The hub goes on from memory, and reports a failing disk by itself.
        _file(state).write({"topics": [asdict(topic) for topic in topics]})


def would_die_unnoticed(home: Home, state: Path) -> bool:
    """Whether a home has a carer outside it, and no way to tell any that the hub has gone."""
    phones = [home.outputs[name] for name in home.carers if home.outputs[name].REACHES_AWAY]
    if home.heartbeat_url or not phones:
        return False
    urls = {phone.dead_hub_url for phone in phones if phone.dead_hub_url}
    return not urls - {topic.url for topic in read(state) if topic.is_possible is False}


def _file(state: Path) -> VersionedFile:
    return VersionedFile(state / FILE, version=FORMAT, mode=0o660, is_cache=True)
