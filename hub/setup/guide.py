"""The steps of `nudgehub setup` in order, and the menu of them for a home that is set up."""

from collections.abc import Callable
from contextlib import closing, suppress

from hub.core.inputs import Trouble
from hub.home.folder import Folder
from hub.home.problems import Mistake
from hub.messages.codec import to_json
from hub.messages.phrase import Phrase
from hub.services import topics
from hub.services.link import OwnConnection
from hub.setup import (
    extras,
    false_doses,
    household,
    medicines,
    phone,
    sensors,
    speaker,
    summary,
    tablet,
    watch,
)
from hub.setup.hang_up import stopped_like_ctrl_c
from hub.setup.running_hub import RunningHub
from hub.setup.session import LeftForLater, Session
from hub.setup.visit import as_a_visitor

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
    session = Session(folder, RunningHub(folder, simulate=simulate))
    with stopped_like_ctrl_c(session.console), closing(session.hub):
        try:
            doubts_before = _doubts(session)
            try:
                with as_a_visitor(session):
                    is_well = _converse(session, only)
                    _ask_about_doses(session)
            finally:  # Also after Ctrl-C.
                _tell_of_gaps(session, doubts_before)
            _keep_running(session)
            code = 0 if is_well else 1
        except (KeyboardInterrupt, EOFError):
            print()
            with suppress(KeyboardInterrupt, EOFError):
                _ask_about_doses(session)
            session.console.say("stopped")
            code = STOPPED
        except Mistake as mistake:  # Shown here, so that the warning below comes last.
            session.console.show(str(mistake))
            code = 1
        finally:
            _warn_unless_hub_runs_on(session)
    return code


def _converse(session: Session, only: str | None) -> bool:
    """Returns False if a step failed, and was given up."""
    if only:
        first = [] if session.has_home or only == "household" else ["household"]
        return all(_take_step(session, name) for name in (*first, only))
    done = session.steps_done
    if "summary" in done:
        while name := _step_from_menu(session):
            _take_step(session, name)
        return True
    session.is_first_pass = True
    session.console.say("carrying_on" if done else "welcome")
    if session.sensors_to_connect:
        done = [name for name in done if name != "sensors"]
    went_well = [_take_step(session, name) for name in STEPS if name not in done]
    return all(went_well)


def _step_from_menu(session: Session) -> str:
    """The step that the person wants to take again, or "" for none."""
    console, done = session.console, session.steps_done
    labels = {"": console.text_of("nothing")}
    for name in STEPS:
        title = console.text_of(f"{name}.title")
        is_done = name in done and not (name == "sensors" and session.sensors_to_connect)
        labels[name] = title if is_done else console.text_of("not_done", title=title)
    if not session.hub.is_running:
        console.say("hub.stopped")
    return console.choose("what_to_change", labels)


def _take_step(session: Session, name: str) -> bool:
    """Run a step until it is finished, or is left for later. Returns False if it failed."""
    console = session.console
    while True:
        session.has_shown_summary = False
        number = list(STEPS).index(name) + 1
        console.heading(f"{number}/{len(STEPS)}  {console.text_of(f'{name}.title')}")
        try:
            STEPS[name](session)
        except LeftForLater:
            _ask_about_doses(session)
            return True
        except Mistake as mistake:
            console.show(str(mistake))
            _ask_about_doses(session)
            if console.menu("failed", "again", "later") == "later":
                return False
        else:
            session.mark_done(name)
            _ask_about_doses(session)
            return True
        finally:  # Also after Ctrl-C, since a step saves as it goes.
            with suppress(Mistake):  # The step itself has told of a mistake in home.toml.
                summary.refresh_sheet(session)


def _ask_about_doses(session: Session) -> None:
    try:
        false_doses.ask_about_new_ones(session)
    except Mistake as mistake:
        session.console.show(str(mistake))


def _doubts(session: Session) -> list[Phrase]:
    return summary.current_proof(session).doubts if session.has_home else []


def _tell_of_gaps(session: Session, doubts_before: list[Phrase]) -> None:
    """Say why an alarm might reach nobody, and tell the carers of a test that has just failed."""
    if not session.has_home:
        return
    if "tablet" not in session.steps_done:
        tablet.note_if_ticked(session)
    proof = summary.current_proof(session)
    news = [doubt for doubt in proof.doubts if doubt not in doubts_before]
    # On the first pass they read of it in the first report.
    if news and not session.is_first_pass and proof.reaches_a_carer and session.hub.view():
        with closing(OwnConnection(session.home.mqtt)) as connection:
            for doubt in news:
                connection.bus.publish(topics.TROUBLE, to_json(Trouble("untested", doubt)))
    summary.refresh_sheet(session)  # A sensor may have been proved in daily life.
    if not session.has_shown_summary:  # Last, since the terminal may be dead.
        print()
        for line in summary.gaps_in_the_alarms(session, proof):
            session.console.show(line)


def _keep_running(session: Session) -> None:
    """If the hub runs only because we started it, leave it running in this window."""
    process, console = session.hub.process, session.console
    if process:
        with suppress(KeyboardInterrupt):
            console.say("hub.running", port=session.home.page.port)
            process.wait()


def _warn_unless_hub_runs_on(session: Session) -> None:
    """Nobody must leave believing that a stopped hub runs. One that we started ends with us."""
    hub, console = session.hub, session.console
    if hub.process is None and hub.is_running:
        return
    console.say("hub.stopped" if session.has_home else "hub.not_set_up")
    with suppress(Mistake):
        if hub.process and any(output.dead_hub_url for output in session.home.outputs.values()):
            console.say("hub.will_be_missed")
