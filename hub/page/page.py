"""The page as a whole: what it is shown by the hub, and what it may ask of it."""

import time
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING

from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.problems import Mistake
from hub.language import Wording
from hub.messages.codec import Json
from hub.messages.events import Delivery
from hub.messages.help import HELP_STAGE, emergency_number
from hub.messages.phrase import Phrase
from hub.messages.view import VIEW_OVERDUE_S, View
from hub.outputs.delivery import Failure, Parcel
from hub.page.actions import Actions, Backend
from hub.page.board import Board, clock, home_tablets
from hub.page.callers import Audience, Caller
from hub.page.feed import Feed, Shown
from hub.page.gate import Gate
from hub.page.listener import Listener
from hub.page.lookups import Lookups
from hub.page.pairings import Pairings
from hub.page.routes import FILES, Action, Download, Site
from hub.page.simulation import Controls

if TYPE_CHECKING:
    from hub.page.medicines import Medicines
    from hub.page.reminders import Reminders
    from hub.page.rule_edits import RuleEdits

DOUBTS_KEPT_S = 60


class PageService:
    """The public methods are called on the bus's thread, and none blocks."""

    def __init__(self, folder: Folder, home: Home, backend: Backend) -> None:
        self._folder = folder
        self._home = home
        self._backend = backend
        self._view: View | None = None
        self._view_at = time.monotonic()
        self._broker_up = self._evaluator_up = self._listening = False
        self._edition = f"{home.language}-{max(p.stat().st_mtime_ns for p in FILES.values())}"
        self._known_doubts: list[Phrase] = []
        self._doubts_stale_at = 0.0
        self._controls = Controls(home, backend.simulate)
        self._feed = Feed(self._drawn)
        asked = Actions(home, backend)
        looked = Lookups(folder, home, backend, self._board)
        actions: dict[str, Action] = {
            "hello": lambda *_: {"ok": True},
            "command": asked.command,
            "chat": asked.chat,
            "rules": lambda caller, body: self._reminders.rules(caller, body),
            "edit": lambda caller, body: self._reminders.edit(caller, body),
            "remove": lambda caller, body: self._edits.remove(caller, body),
            "restore": lambda caller, body: self._edits.restore(caller, body),
            "undo": lambda caller, body: self._edits.undo(caller, body),
            "medicines": lambda caller, body: self._medicines.listed(caller, body),
            "label": lambda caller, body: self._medicines.read_label(caller, body),
            "plan": lambda caller, body: self._medicines.plan(caller, body),
            "confirm": lambda caller, body: self._medicines.confirm(caller, body),
            "record": looked.record,
            "record.csv": looked.record_csv,
            "record.html": looked.record_to_print,
            "sheet.html": looked.resident_sheet,
            "why": looked.why,
            "day": looked.day,
            "missed": looked.missed,
            "today": looked.today,
            "week": looked.week,
            "messages": looked.messages,
            "speech": self._speech,
            "simulate": self._simulate,
        }
        gate = Gate(Pairings(folder))
        site = Site(gate, self._feed, actions, self._clock, home.language)
        self._listener = Listener(home.page.port, gate.wants_network, site.serve)

    def show(self, view: View) -> None:
        self._view, self._view_at = view, time.monotonic()
        self._feed.changed()

    def deliver(self, parcel: Parcel) -> bool:
        """Whether a page of those whom it is for is open. Raises Failure if none could be."""
        if self._listener.trouble:
            raise Failure(self._listener.trouble)
        message = parcel.message
        loud = self._home.tablets.intersection(message.to).difference(message.silent)
        nudge = message if isinstance(message, Delivery) else None
        is_help = message.kind == HELP_STAGE
        audience: Audience = "carer" if parcel.output in self._home.carers else "resident"
        # The carer's words must not stand in for the resident's, on a page that shows both.
        if audience == "resident" or not home_tablets(self._home).intersection(message.to):
            shown = Shown(
                key=f"tablet {message.delivery} {message.id}",  # Several outputs, one card.
                id=message.id,
                kind=message.kind if nudge or is_help else "notice",
                text=parcel.text,
                priority=nudge.priority if nudge else "high" if is_help else "medium",
                aloud=bool(loud and (nudge or is_help)),
                audience=audience,
            )
            if nudge and nudge.together:
                sentence = Wording(self._home, audience).say(nudge.together.text)
                shown = replace(shown, together_text=sentence, together_key=nudge.together.key)
            self._feed.deliver(shown)
        return self._feed.is_watched_by(audience)

    def connections_changed(self, broker: bool, evaluator: bool, simulation: bool) -> None:
        """Whether each of these is there."""
        before = (self._broker_up, self._evaluator_up, self._controls.on)
        self._broker_up = broker
        self._evaluator_up = evaluator
        self._controls.on = simulation
        if (broker, evaluator, simulation) != before:
            self._feed.changed()

    def microphone_changed(self, listening: bool) -> None:
        if listening != self._listening:
            self._listening = listening
            self._feed.changed()

    def close(self) -> None:
        self._feed.close()
        self._listener.close()

    # The rest runs in the pages' own threads, so a hub that nobody looks at draws nothing.

    @cached_property
    def _edits(self) -> "RuleEdits":
        from hub.page.rule_edits import RuleEdits

        return RuleEdits(self._folder, self._home, self._backend, self._board)

    @cached_property
    def _medicines(self) -> "Medicines":
        from hub.page.medicines import Medicines

        return Medicines(self._edits)

    @cached_property
    def _reminders(self) -> "Reminders":
        from hub.page.reminders import Reminders

        return Reminders(self._edits)

    def _trouble(self) -> str | None:
        if not self._broker_up:
            return "broker"
        fresh = self._view and time.monotonic() - self._view_at < VIEW_OVERDUE_S
        return None if self._evaluator_up and fresh else "evaluator"

    def _clock(self) -> Json:
        state = {"edition": self._edition, "trouble": self._trouble()}
        wall = {"wall_open": self._feed.is_watched_by("resident")}
        number = {"emergency_number": Wording(self._home).say(emergency_number(self._home))}
        return clock(self._home, time.time()) | state | wall | number

    def _board(self, caller: Caller) -> Board:
        view = self._view or View(datetime.now(UTC), {})
        doubts = [] if caller.role == "resident" else self._doubts()
        return Board(self._home, view, caller, self._feed.deliveries(caller), doubts)

    def _doubts(self) -> list[Phrase]:
        """What is untested. It is looked up only now and then, since that reads the history."""
        from hub.store.proof import doubts_about

        if time.monotonic() >= self._doubts_stale_at:
            self._known_doubts = doubts_about(self._folder, self._home)
            self._doubts_stale_at = time.monotonic() + DOUBTS_KEPT_S
        return self._known_doubts

    def _drawn(self, caller: Caller) -> Json:
        board, simulated = self._board(caller), self._controls.on
        drawn = board.drawn(simulated=simulated) if self._view else {}
        self._controls.settle(board.view.sensors)
        news = next((each.id for each in reversed(board.shown) if each.kind == "notice"), None)
        state = {"trouble": self._trouble(), "listening": self._listening}
        return drawn | state | {"simulated": simulated, "news": news}

    def _speech(self, caller: Caller, body: Json) -> Download:
        """Only what the hub itself delivered, so a page cannot keep the speech engine busy."""
        texts = {e.key: e.together_text or e.text for e in self._feed.deliveries(caller)}
        text = texts.get(str(body.get("key")))
        file = self._backend.speech(text) if text else None
        if file is None:
            raise Mistake("There is no speech for that.")
        return Download("audio/wav", file.read_bytes())

    def _simulate(self, _: Caller, body: Json) -> Json:
        self._controls.tap(str(body.get("sensor")), self._view.sensors if self._view else ())
        return {"ok": True}
