"""Hands each message to the outputs on this board, and gives a receipt for each."""

import logging
import threading
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.sensors import MAIN_NODE
from hub.home.times import local_time
from hub.language import Wording, role_of
from hub.messages.events import Delivery, Outcome, Outgoing, Receipt
from hub.messages.view import View
from hub.outputs import rewording
from hub.outputs.buttons import Tickets
from hub.outputs.delivered_log import DeliveredLog
from hub.outputs.delivery import MAX_TEXT, TITLE, Parcel
from hub.outputs.hook import TerminalLane
from hub.outputs.kinds import Kind
from hub.outputs.kinds.speaker import SpeakerOutput
from hub.outputs.lane import Lane, WorkedLane
from hub.outputs.speech import programs
from hub.outputs.speech.cache import SpeechCache
from hub.outputs.speech.rehearsal import Rehearsal, replies_of, script_of
from hub.outputs.speech.speaker import Speaker
from hub.outputs.station import Station

log = logging.getLogger("nudgehub")


class Dispatch:
    """Called on the bus's thread, and never waits. `receipt` is called from any thread."""

    def __init__(
        self,
        folder: Folder,
        node: str,
        home: Home,
        receipt: Callable[[Receipt], None],
        show_on_page: Callable[[Parcel], bool],
    ) -> None:
        self._state, self._node, self._receipt = folder.state, node, receipt
        cache = SpeechCache(folder.state / "speech")
        delivered = DeliveredLog(folder.state / f"delivered-{node}.jsonl")
        self._station = Station(
            folder.root,
            cache,
            delivered,
            self._report,
            show_on_page,
            lambda: self._home.mqtt,
            folder.state,
        )
        self._rehearsal = Rehearsal(cache)
        self._here: dict[str, Kind] = {}
        self._lanes: dict[str, Lane] = {}
        self._rewording = False
        self.configure(home)

    def configure(self, home: Home) -> None:
        """What waits for an output goes on waiting, under its new settings."""
        self._home, before = home, self._here
        self._here = {
            name: output
            for name, output in home.outputs.items()
            if isinstance(output, Kind) and output.node == self._node
        }
        for name, output in before.items():
            if name not in self._here or self._here[name].kind != output.kind:
                self._lanes.pop(name).close("It was changed or removed in home.toml.")
        for name, output in self._here.items():
            if output != before.get(name):
                self._lanes[name] = output.lane(self._station, self._lanes.get(name))

    def deliver(self, message: Outgoing) -> None:
        parcels = [self._parcel(message, name) for name in dict.fromkeys(message.to)]
        ours = [parcel for parcel in parcels if parcel.output in self._lanes]
        # The page shows the fixed phrase at once.
        wordable = [parcel for parcel in ours if parcel.output not in self._home.tablets]
        choice = self._choice(message, wordable[0].text) if wordable else None
        for parcel in ours:
            waits = choice and parcel in wordable
            self._lanes[parcel.output].put(parcel, rewording.DEADLINE_S if waits else 0)
        if choice:
            self._rewording = True
            work = (choice, wordable)
            threading.Thread(target=self._reword, args=work, name="wording", daemon=True).start()
        for parcel in parcels:
            if self._node == MAIN_NODE and parcel.output not in self._home.outputs:
                self._report(parcel, Outcome.FAILED, "home.toml has no such output. Add it.")

    def has_delivered(self, message: Outgoing, output: str) -> bool:
        return Parcel(message, output, "").key in self._station.delivered

    def withdraw(self, nudge_id: str, why: str) -> None:
        for lane in self._lanes.values():
            lane.withdraw(nudge_id, why)

    def follow(self, view: View, *, fresh: bool) -> None:
        """A view that is not `fresh` may be older than what is waiting."""
        outlets = (lane.outlet for lane in self._lanes.values() if isinstance(lane, WorkedLane))
        speakers = {each.output.name: each for each in outlets if isinstance(each, Speaker)}
        self._rehearsal.expect(script_of(view.rules, speakers) + replies_of(self._home, speakers))
        if not fresh:
            return
        for nudge in view.nudges:
            if nudge.held == "snooze":
                self.withdraw(nudge.id, "snoozed")
        for lane in self.terminals:
            lane.follow(view)

    @cached_property
    def tickets(self) -> Tickets:
        return Tickets(self._state / f"button-key-{self._node}.json")

    @property
    def terminals(self) -> list[TerminalLane]:
        return [lane for lane in list(self._lanes.values()) if isinstance(lane, TerminalLane)]

    @property
    def stuck(self) -> bool:
        return any(lane.stuck for lane in list(self._lanes.values()))

    def speech_file(self, text: str) -> Path | None:
        """For the page, in the voice of the main speaker. From any thread; it blocks."""
        speaker = self._home.outputs["speaker"]
        assert isinstance(speaker, SpeakerOutput)
        return speaker.outlet(self._station).voice.file(text)

    def close(self) -> None:
        """A sentence that is cut off here has no receipt, and so is said again."""
        self._rehearsal.close()
        for lane in self._lanes.values():
            lane.close()
        programs.kill_all()
        for lane in self._lanes.values():
            if isinstance(lane, WorkedLane):
                lane.wait_closed(0.5)  # One that has just succeeded must reach the log.
        self._rehearsal.wait_closed(0.5)
        programs.kill_all()

    def _parcel(self, message: Outgoing, name: str) -> Parcel:
        output = self._home.outputs.get(name)
        words = Wording(self._home.language, role_of(output) if output else "maker")
        text = words.say(message.text)[:MAX_TEXT].encode(errors="replace").decode()
        parcel = Parcel(message, name, text, title=self._home.resident or TITLE)
        asks = message.kind in ("nudge", "escalation") and name in self._here
        if asks and isinstance(message, Delivery) and self._here[name].has_buttons:
            parcel.buttons = self.tickets.buttons(message, name, words)
        return parcel

    def _report(self, parcel: Parcel, outcome: Outcome, detail: str) -> None:
        at, message = local_time(time.time(), self._home.timezone), parcel.message
        about = message.id, parcel.output, outcome, message.delivery
        self._receipt(Receipt(at, *about, detail[:300], parcel.rule))

    def _choice(self, message: Outgoing, text: str) -> rewording.Limits | None:
        """Nothing waits for a model that is busy, and a warning waits for none at all."""
        leave = message.reword if isinstance(message, Delivery) else None
        if not leave or not self._home.model.url or self._rewording or message.urgency == 0:
            return None
        return rewording.Limits(text, leave.keep, leave.avoid)

    def _reword(self, limits: rewording.Limits, parcels: list[Parcel]) -> None:
        try:
            result = rewording.reword(self._home.model, limits)
            for parcel in parcels:
                parcel.text = result.text
            if result.fault:
                log.info("%s keeps its fixed phrase. %s", parcels[0].rule, result.fault)
        finally:
            self._rewording = False
            for parcel in parcels:
                if lane := self._lanes.get(parcel.output):
                    lane.release(parcel)
