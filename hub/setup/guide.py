"""The steps of `nudgehub setup` in order, and which of them a home has been through."""

from collections.abc import Callable
from contextlib import closing, suppress

from hub.home.folder import Folder
from hub.home.problems import Mistake
from hub.home.versioned_file import VersionedFile
from hub.setup import extras, household, medicines, phone, sensors, speaker, summary, tablet, watch
from hub.setup.running_hub import RunningHub
from hub.setup.session import Session

STEPS: dict[str, Callable[[Session], None]] = {
    "household": household.run,
    "speaker": speaker.run,
    "sensors": sensors.run,
    "phone": phone.run,
    "tablet": tablet.run,
    "medicines": medicines.run,
    "watch": watch.run,
    "extras": extras.run,
    "summary": summary.run,
}
STOPPED = 130  # The exit code of a command that Ctrl-C has ended.


def guide(folder: Folder, only: str | None, *, simulate: bool) -> int:
    """Hold the conversation: the step `only`, or else those not yet done, or else a menu."""
    with closing(RunningHub(folder, simulate=simulate)) as hub:
        session = Session(folder, hub)
        try:
            is_well = _converse(session, only)
            _hand_over(session)
        except (KeyboardInterrupt, EOFError):
            print()
            session.console.say("stopped")
            return STOPPED
    return 0 if is_well else 1


def _converse(session: Session, only: str | None) -> bool:
    """Returns whether every step that was begun was finished."""
    console = session.console
    done = _steps_done(session.folder) if session.has_home else []
    if only:
        first = [] if session.has_home or only == "household" else ["household"]
        return all(_take_step(session, name) for name in (*first, only))
    if left := [name for name in STEPS if name not in done]:
        console.say("carrying_on" if done else "welcome")
        # The summary is of the home as it is at the end, so it is never left out.
        finished = [_take_step(session, name) for name in dict.fromkeys((*left, "summary"))]
        return all(finished)
    while True:
        titles = {name: console.text_of(f"{name}.title") for name in STEPS}
        name = console.choose("what_to_change", {"": console.text_of("nothing"), **titles})
        if not name:
            return True
        _take_step(session, name)


def _take_step(session: Session, name: str) -> bool:
    """Run a step until it is finished, or is left for later. Returns whether it is finished."""
    console = session.console
    while True:
        number = list(STEPS).index(name) + 1
        console.heading(f"{number}/{len(STEPS)}  {console.text_of(f'{name}.title')}")
        try:
            STEPS[name](session)
        except Mistake as mistake:
            console.show(str(mistake))
            if console.menu("failed", "again", "later") == "later":
                return False
        else:
            with suppress(OSError):  # It costs only that the step is offered again.
                done = dict.fromkeys((*_steps_done(session.folder), name))
                _progress(session.folder).write({"done": list(done)})
            return True


def _hand_over(session: Session) -> None:
    """If the hub runs only because we started it, offer to leave it running in this window."""
    hub, console = session.hub, session.console
    if hub.process is None:
        return
    if console.confirm("hub.keep_running", True):
        console.say("hub.running", port=session.home.page.port)
        with suppress(KeyboardInterrupt):
            hub.process.wait()
    console.say("hub.stopped")
    if hub.has_own_broker:
        console.say("hub.needs_broker")
    if any(output.dead_hub_url for output in session.home.outputs.values()):
        console.say("hub.will_be_missed")


def _steps_done(folder: Folder) -> list[str]:
    return _progress(folder).read(lambda stored: list(map(str, stored["done"]))) or []


def _progress(folder: Folder) -> VersionedFile:
    return VersionedFile(folder.state / "setup.json", version=1, is_cache=True)
