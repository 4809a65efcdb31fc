"""What the outputs of one board share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from hub.home.model import Home
from hub.outputs.delivered_log import DeliveredLog
from hub.outputs.delivery import Parcel
from hub.outputs.lane import Report
from hub.outputs.speech.cache import SpeechCache


@dataclass(frozen=True)
class Station:
    """The services that an output may use. Only `root` is needed.

    A command that tries one output gives no cache or log, and so leaves no file behind.
    """

    root: Path  # Where files that home.toml names are found.
    speech_cache: SpeechCache | None = None
    delivered: DeliveredLog = field(default_factory=DeliveredLog)
    report: Report = lambda *_: None
    show_on_page: Callable[[Parcel], bool] = lambda _: False  # Returns whether any page is open.
    home: Callable[[], Home] = Home  # As home.toml has it now.
    state: Path | None = None  # Where a speaker takes turns with the listener.
