"""What every step of `nudgehub setup` works with: the home's files, the hub and the terminal."""

import time
from collections.abc import Mapping
from datetime import datetime

from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.problems import Mistake
from hub.home.settings import read_home
from hub.home.settings_edits import TablePath, with_keys
from hub.language import Wording
from hub.setup.console import Console
from hub.setup.running_hub import RunningHub
from hub.store.proof import progress_file, remembered, untested_outputs, untested_since


class LeftForLater(Exception):
    """The person has put a step off, so it does not count as done."""


class Session:
    def __init__(self, folder: Folder, hub: RunningHub) -> None:
        self.folder = folder
        self.hub = hub
        self.is_first_pass = False  # Then a question with a safe, obvious answer is left out.
        self.has_shown_summary = False
        self.console = Console(Wording(self.home if self.has_home else "en", "carer"))
        self._progress = progress_file(folder)
        self.began_at = time.time()
        self.doses_asked_about: set[tuple[str, datetime | None]] = set()  # Id, and when taken.

    @property
    def has_home(self) -> bool:
        return self.folder.settings.is_symlink() or self.folder.settings.exists()

    @property
    def home(self) -> Home:
        """The home as its file stands now, since somebody may be editing that too."""
        return sound_home(self.folder.settings_text())

    @property
    def steps_done(self) -> list[str]:
        """The finished steps, and "checklist" once that has been ticked."""
        return self._remembered("done")

    def mark_done(self, step: str) -> None:
        self._remember("done", list(dict.fromkeys((*self.steps_done, step))))

    @property
    def home_has(self) -> list[str] | None:
        """What was ticked on the first pass's checklist. None if it was not shown, or is past."""
        is_known = self.is_first_pass and "checklist" in self.steps_done
        return self._remembered("has") if is_known else None

    def note_checklist(self, ticked: list[str]) -> None:
        self._remember("has", ticked)
        self.mark_done("checklist")

    @property
    def sensors_to_connect(self) -> list[str]:
        """The sensors that the person has ticked, and that have no device yet."""
        return self._remembered("to_connect")

    @sensors_to_connect.setter
    def sensors_to_connect(self, names: list[str]) -> None:
        self._remember("to_connect", names)

    @property
    def sensors_left_out(self) -> list[str]:
        """The sensors that the person has, but has put off. They stay ticked."""
        return self._remembered("left_out")

    @sensors_left_out.setter
    def sensors_left_out(self, names: list[str]) -> None:
        self._remember("left_out", list(dict.fromkeys(names)))

    @property
    def untested_since(self) -> dict[str, float]:
        return untested_since(self.folder) if self.has_home else {}

    def note_test(self, sensor: str, *, has_passed: bool) -> None:
        others = {name: at for name, at in self.untested_since.items() if name != sensor}
        self._remember("untested", others if has_passed else others | {sensor: time.time()})

    def note_output_test(self, output: str, *, has_passed: bool) -> None:
        others = [name for name in untested_outputs(self.folder) if name != output]
        self._remember("untested_outputs", others if has_passed else [*others, output])

    def _remembered(self, key: str) -> list[str]:
        return remembered(self.folder, key) if self.has_home else []

    def _remember(self, key: str, value: list[str] | dict[str, float]) -> None:
        stored = {
            "done": self.steps_done,
            "has": self._remembered("has"),
            "to_connect": self.sensors_to_connect,
            "left_out": self.sensors_left_out,
            "untested": self.untested_since,
            "untested_outputs": untested_outputs(self.folder),
        }
        try:
            self._progress.write(stored | {key: value})
        except OSError as error:  # To go on would let an untested part pass for a tested one.
            cause = f"{self._progress.path}: it cannot be written: {error.strerror}."
            raise Mistake(f"{cause} `nudgehub doctor` checks the disk.") from None

    def set(self, path: TablePath, keys: Mapping[str, object]) -> None:
        """Set keys in one table of home.toml, which is made if need be. None takes a key out."""
        self.save(with_keys(self.folder.settings_text(), path, keys))

    def save(self, text: str) -> None:
        """Make this the text of home.toml. Raises Mistake, and writes nothing, if it has one."""
        home = sound_home(text)
        if text != self.folder.settings_text():
            self.folder.write_settings(text)
        self.console.words = Wording(home, "carer")


def sound_home(text: str) -> Home:
    """The home that a text describes. Raises Mistake if it has any."""
    home, problems = read_home(text)
    if mistakes := [problem for problem in problems if not problem.warning]:
        raise Mistake.of(mistakes)
    return home
