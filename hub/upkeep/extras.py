"""Adds and removes optional extras: libraries in a folder of their own, and their models."""

import contextlib
import fcntl
import json
import os
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from hashlib import sha256
from pathlib import Path
from typing import Literal

from hub.home.child_process import python_command
from hub.home.extras import extras_folder
from hub.home.folder import Folder, sync_folder
from hub.home.problems import Mistake
from hub.home.telemetry import switch_off_telemetry
from hub.upkeep import programs, wheels
from hub.upkeep.extra_table import EXTRAS, Extra

FORMAT = 1
RECORD = "nudgehub-extra.json"
PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
Tell = Callable[[str], None]


def status_of(extra: Extra, folder: Folder) -> Literal["absent", "installed", "outdated"]:
    """Outdated: it is for another Python or another release's needs, or has lost a file."""
    if not (extras_folder() / extra.name).exists():
        return "absent"
    # A portable model may have come ready made, without its downloads.
    needed = () if extra.is_portable else extra.downloads
    whole = all((_shelf(extra, folder) / each.place).exists() for each in needed)
    if extra.needs and status_of(extra.needs, folder) != "installed":
        return "outdated"
    return "installed" if whole and _libraries_fit(extra) else "outdated"


def present(folder: Folder) -> list[Extra]:
    """The extras that have been added, outdated ones included."""
    return [extra for extra in EXTRAS.values() if status_of(extra, folder) != "absent"]


def add(extra: Extra, folder: Folder, source: Path | None, tell: Tell) -> None:
    """Install it afresh, from the folder `source` if given. A failure leaves the one before."""
    if extra.needs and status_of(extra.needs, folder) != "installed":
        add(extra.needs, folder, source and source / extra.needs.name, tell)
    with _draft() as draft:
        shelf, new, place = _shelf(extra, folder), draft / "new", extras_folder() / extra.name
        if source and (ready_made := source / _ready_made_name(extra)).exists():
            _install(extra, new, source, tell)
            _unpack(ready_made, new)
        else:
            _download(extra, shelf, source, tell)
            _install(extra, new, source, tell)
            _prepare(extra, shelf, new, tell)
        (new / RECORD).write_text(_record(extra))
        os.sync()
        if place.exists():
            place.rename(draft / "old")
        new.rename(place)
        sync_folder(place.parent)


def remove(extra: Extra, folder: Folder) -> None:
    with _draft() as draft:
        if not (place := extras_folder() / extra.name).exists():
            return  # A model of the same name is then the maker's own.
        place.rename(draft / "old")
        for download in extra.downloads:
            (_shelf(extra, folder) / download.place).unlink(missing_ok=True)


def fetch(
    extra: Extra, into: Path, tell: Tell, pythons: Iterable[str] = wheels.PYTHONS.values()
) -> None:
    """Gather all that `add` needs on a 64-bit Pi that has one of `pythons`, and no internet."""
    if extra.needs:
        fetch(extra.needs, into / extra.needs.name, tell, pythons)
    if extra.is_portable:
        _make_ready(extra, into / _ready_made_name(extra), tell)
    for download in () if extra.is_portable else extra.downloads:
        if not download.is_at(into / download.name):
            tell(f"Getting {download.name}")
            download.save(into / download.name)
    for python in pythons if extra.requirements else ():
        tell(f"Fetching the libraries for Python {python}")
        (into / f"python{python}").mkdir(parents=True, exist_ok=True)
        wheels.build_libraries(extra.without_wheel, into / f"python{python}")
        wheels.fetch_libraries(extra.requirements, python, into / f"python{python}")


def _shelf(extra: Extra, folder: Folder) -> Path:
    """Where its downloads are kept, so that an upgrade need not fetch them again."""
    return extras_folder() / ".models" / extra.name if extra.prepared_by else folder.root


def _download(extra: Extra, shelf: Path, source: Path | None, tell: Tell) -> None:
    for download in extra.downloads:
        if not download.is_at(shelf / download.place):
            tell(f"Getting {download.name}")
            download.save(shelf / download.place, source)


def _prepare(extra: Extra, shelf: Path, target: Path, tell: Tell) -> None:
    if extra.prepared_by:
        tell("Preparing the model")
        command = python_command(extra.prepared_by, shelf, target)
        programs.run(f"prepare {extra.name}", *command, timeout_s=1800)


def _ready_made_name(extra: Extra) -> str:
    """The zip file of a prepared model. A release that would prepare another has another name."""
    return f"{extra.name}-{sha256(''.join(_made_from(extra)).encode()).hexdigest()[:12]}.zip"


def _make_ready(extra: Extra, ready_made: Path, tell: Tell) -> None:
    """Prepare the model on this machine, and zip what that adds to the extra's folder."""
    ready_made.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=ready_made.parent) as scratch:
        shelf, new, draft = (Path(scratch, name) for name in ("downloads", "new", "model.zip"))
        _download(extra, shelf, None, tell)
        _install(extra, new, None, tell)
        libraries = set(new.iterdir())
        _prepare(extra, shelf, new, tell)
        with zipfile.ZipFile(draft, "w") as archive:
            for made in sorted(set(new.iterdir()) - libraries):
                for path in (made, *sorted(made.rglob("*"))):
                    archive.write(path, path.relative_to(new))
        draft.replace(ready_made)


def _unpack(ready_made: Path, target: Path) -> None:
    try:
        with zipfile.ZipFile(ready_made) as archive:
            archive.extractall(target)
    except (zipfile.BadZipFile, EOFError):
        raise Mistake(
            f"{ready_made}: it is damaged or cut short. Make it again with `nudgehub extra fetch`."
        ) from None


def _install(extra: Extra, target: Path, source: Path | None, tell: Tell) -> None:
    """Make the folder `target`, with the extra's libraries in it."""
    target.mkdir()
    if not extra.requirements:
        return
    tell(f"Installing {', '.join(extra.requirements)}")
    options = ["--only-binary=:all:", "--no-cache-dir", "--no-compile", f"--target={target}"]
    purpose = (
        f"install {extra.name}, which needs a 64-bit system, and the internet or --from FOLDER"
    )
    if source:
        purpose = f"install {extra.name} from {source}. Fill that with `nudgehub extra fetch`"
        options += ["--no-index", f"--find-links={source}", f"--find-links={source}/python{PYTHON}"]
    else:
        options += [f"--no-binary={name}" for name in extra.without_wheel]
    words = (f"--python={sys.executable}", "install", *options, *wheels.pins(), *extra.requirements)
    # pip unpacks everything in TMPDIR first, and a Pi's /tmp is in its small memory.
    wheels.pip(purpose, *words, env={"TMPDIR": str(target.parent)})
    switch_off_telemetry()  # The trial below loads onnxruntime.
    trial = f"import sys; sys.path.append(sys.argv[1]); import {', '.join(extra.modules)}"
    programs.run(f"load {extra.name}", sys.executable, "-P", "-c", trial, target, timeout_s=600)


def _made_from(extra: Extra) -> list[str]:
    """The hashes of all that goes into the prepared model."""
    own = [
        sha256((Path(__file__).parents[1] / x).read_bytes()).hexdigest() for x in extra.own_files
    ]
    return [download.sha256 for download in extra.downloads] + own


def _record(extra: Extra) -> str:
    record = {"format": FORMAT, "python": PYTHON, "requirements": extra.requirements}
    return json.dumps(record | {"made_from": _made_from(extra)} if extra.prepared_by else record)


def _libraries_fit(extra: Extra) -> bool:
    record = extras_folder() / extra.name / RECORD
    return record.exists() and record.read_bytes() == _record(extra).encode()


@contextlib.contextmanager
def _draft() -> Iterator[Path]:
    """An empty folder on the extras' own disk, held by one command at a time."""
    extras_folder().mkdir(parents=True, exist_ok=True)
    draft = extras_folder() / ".draft"
    with (extras_folder() / ".lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Mistake("Another `nudgehub extra` is running. Wait for it to end.") from None
        shutil.rmtree(draft, ignore_errors=True)  # What a power cut left.
        draft.mkdir()
        try:
            yield draft
        finally:
            shutil.rmtree(draft, ignore_errors=True)
