"""Hands each message to the outputs on this board, and gives a receipt for each."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.sensors import MAIN_NODE
from hub.home.times import local_time
from hub.language import Wording, role_of
from hub.messages.events import Delivery, Notice, Outcome, Outgoing, Receipt
from hub.messages.phrase import Phrase, Text, phrase
from hub.messages.view import View
from hub.outputs import rewording
from hub.outputs.buttons import Tickets
from hub.outputs.delivered_log import DeliveredLog
from hub.outputs.delivery import MAX_TEXT, TITLE, Parcel
from hub.outputs.hook import TerminalLane
from hub.outputs.kinds import Kind
from hub.outputs.kinds.speaker import SpeakerOutput
from hub.outputs.lane import Lane, ThreadedLane
from hub.outputs.speech import programs
from hub.outputs.speech.cache import SpeechCache
from hub.outputs.speech.prerender import Prerenderer, listener_sentences, rule_sentences
from hub.outputs.speech.speaker import Speaker
from hub.outputs.station import Station

log = logging.getLogger("nudgehub")
MAX_DETAIL = 300  # Characters, in a receipt.
CLOSE_WAIT_S = 0.5
# For each notice of a lost warning, its words for an output that was to deliver that warning.
OWN_LOSS_KEYS = {
    "notice.undelivered_nudge": "notice.belated_nudge",
    "notice.undelivered_escalation": "notice.belated_escalation",
}


class Dispatch:
    """Keeps a lane (a queue) for each output on this board, and puts each message in its lanes.

    It is called on the bus's thread, and never waits. It calls `receipt` from any thread.
    """

    def __init__(
        self,
        folder: Folder,
        node: str,
        home: Home,
        receipt: Callable[[Receipt], None],
        show_on_page: Callable[[Parcel], bool],
    ) -> None:
        self._state = folder.state
        self._node = node
        self._send_receipt = receipt
        speech_cache = SpeechCache(folder.state / "speech")
        self._station = Station(
            root=folder.root,
            speech_cache=speech_cache,
            delivered=DeliveredLog(folder.state / f"delivered-{node}.jsonl"),
            report=self._report,
            show_on_page=show_on_page,
            home=lambda: self._home,
            state=folder.state,
        )
        self._prerenderer = Prerenderer(speech_cache)
        self._local_outputs: dict[str, Kind] = {}
        self._lanes: dict[str, Lane] = {}
        self._model_is_busy = False
        self.configure(home)

    def configure(self, home: Home) -> None:
        """Apply a new home.toml. What waits for an output goes on waiting, under its new keys."""
        before = self._local_outputs
        self._home = home
        self._local_outputs = {
            name: output
            for name, output in home.outputs.items()
            if isinstance(output, Kind) and output.node == self._node
        }
        for name, output in before.items():
            if name not in self._local_outputs or self._local_outputs[name].kind != output.kind:
                self._lanes.pop(name).close("It was changed or removed in home.toml.")
        for name, output in self._local_outputs.items():
            if output != before.get(name):
                self._lanes[name] = output.lane(self._station, self._lanes.get(name))

    def deliver(self, message: Outgoing) -> None:
        """Queue a message for each of its outputs that is on this board.

        The main board also reports each output that home.toml does not have at all. A notice of
        the kind "withdrawn" takes the notice with its id out of the queues.
        """
        if isinstance(message, Notice) and message.kind == "withdrawn":
            for lane in self._lanes.values():
                lane.withdraw_notice(message.id)
            return
        parcels = [self._parcel(message, name) for name in dict.fromkeys(message.to)]
        self._enqueue(message, [parcel for parcel in parcels if parcel.output in self._lanes])
        for parcel in parcels:
            if self._node == MAIN_NODE and parcel.output not in self._home.outputs:
                self._report(parcel, Outcome.FAILED, "home.toml has no such output. Add it.")

    def has_delivered(self, message: Outgoing, output: str) -> bool:
        return Parcel(message, output, text="").key in self._station.delivered

    def withdraw(self, nudge_id: str, why: str) -> None:
        """Take a nudge that is no longer wanted out of every queue."""
        for lane in self._lanes.values():
            lane.withdraw(nudge_id, why)

    def follow(self, view: View, *, fresh: bool) -> None:
        """Take in the evaluator's view: render its rules' sentences, and drop snoozed nudges.

        A view that is not `fresh` may be older than what is queued, so it drops nothing.
        """
        speakers = {
            name: lane.outlet
            for name, lane in self._lanes.items()
            if isinstance(lane, ThreadedLane) and isinstance(lane.outlet, Speaker)
        }
        self._prerenderer.expect(
            rule_sentences(view.rules, speakers) + listener_sentences(self._home, speakers)
        )
        if not fresh:
            return
        # A snooze silences the words. A plug that is still to be switched off is switched.
        outputs = self._home.outputs
        for nudge in (nudge for nudge in view.nudges if nudge.held == "snooze"):
            for name, lane in self._lanes.items():
                if name not in outputs or not outputs[name].ACTS:
                    lane.withdraw(nudge.id, "snoozed")
        for lane in self.terminals:
            lane.follow(view)

    @cached_property
    def tickets(self) -> Tickets:
        """Signs the buttons on carers' notifications. Its key file is made at the first use."""
        return Tickets(self._state / f"button-key-{self._node}.json")

    @property
    def terminals(self) -> list[TerminalLane]:
        return [lane for lane in list(self._lanes.values()) if isinstance(lane, TerminalLane)]

    @property
    def stuck(self) -> bool:
        """Whether the thread of some output has hung or died."""
        return any(lane.stuck for lane in list(self._lanes.values()))

    def speech_file(self, text: str) -> Path | None:
        """A WAV of a text for the page, in the main speaker's voice. For any thread; it blocks."""
        speaker = self._home.outputs["speaker"]
        assert isinstance(speaker, SpeakerOutput)
        return speaker.outlet(self._station).voice.file(text)

    def close(self) -> None:
        """Stop every output. A sentence that is cut off has no receipt, and so is said again."""
        self._prerenderer.close()
        for lane in self._lanes.values():
            lane.close()
        programs.kill_all()
        for lane in self._lanes.values():
            if isinstance(lane, ThreadedLane):
                lane.wait_closed(CLOSE_WAIT_S)  # One that has just succeeded must reach the log.
        self._prerenderer.wait_closed(CLOSE_WAIT_S)
        programs.kill_all()  # A thread may have started another program meanwhile.

    def _parcel(self, message: Outgoing, name: str) -> Parcel:
        """Make a message ready for the output `name`, with the sentence that it may share."""
        parcel = self._worded(message, name)
        output = self._local_outputs.get(name)
        if isinstance(message, Delivery) and message.together and output and output.JOINS_DOSES:
            group = message.together.key.partition(" ")[0]
            joint = self._worded(replace(message, id=group, text=message.together.text), name)
            # A sentence that is cut short could leave a dose out.
            if 0 < len(joint.text.encode()) < MAX_TEXT:
                parcel.joint = joint
        return parcel

    def _worded(self, message: Outgoing, name: str) -> Parcel:
        """A parcel with the message's text for this reader, and buttons that answer its id."""
        output = self._home.outputs.get(name)
        words = Wording(self._home, role_of(output) if output else "maker")
        text = words.say(_text_for(message, name))[:MAX_TEXT]
        text = text.encode(errors="replace").decode()  # JSON can bring half of a surrogate pair.
        parcel = Parcel(message, name, text, title=self._home.resident or TITLE)
        has_buttons = name in self._local_outputs and self._local_outputs[name].has_buttons
        # An alarm is a carer's to answer. Any other phone answers only the nudges that it gets.
        is_carer = name in self._home.carers
        may_answer = parcel.calls_for_action if is_carer else parcel.is_nudge
        if has_buttons and isinstance(message, Delivery) and may_answer:
            parcel.buttons = self.tickets.buttons(message, name, words, is_carer=is_carer)
        return parcel

    def _enqueue(self, message: Outgoing, parcels: list[Parcel]) -> None:
        """Put a message's parcels in their lanes. Those that a model may reword wait for it."""
        # The page shows the fixed phrase at once.
        rewordable = [parcel for parcel in parcels if parcel.output not in self._home.tablets]
        limits = self._rewording_limits(message, rewordable[0].text) if rewordable else None
        for parcel in parcels:
            delay_s = rewording.DEADLINE_S if limits and parcel in rewordable else 0
            self._lanes[parcel.output].put(parcel, delay_s)
        if limits:
            self._model_is_busy = True
            threading.Thread(
                target=self._reword, args=(limits, rewordable), name="wording", daemon=True
            ).start()

    def _report(self, parcel: Parcel, outcome: Outcome, detail: str) -> None:
        """Send the receipt that tells the evaluator what became of a parcel."""
        receipt = Receipt(
            at=local_time(time.time(), self._home.timezone),
            id=parcel.message.id,
            output=parcel.output,
            outcome=outcome,
            delivery=parcel.message.delivery,
            detail=detail[:MAX_DETAIL],
            rule=parcel.rule,
        )
        self._send_receipt(receipt)

    def _rewording_limits(self, message: Outgoing, text: str) -> rewording.Limits | None:
        """How a language model may reword a message, or None if it is to be said as it is.

        Nothing waits for a model that is busy, and a warning waits for none at all.
        """
        if not isinstance(message, Delivery) or not message.reword:
            return None
        if not self._home.model.url or self._model_is_busy or message.urgency == 0:
            return None
        return rewording.Limits(text, keep=message.reword.keep, avoid=message.reword.avoid)

    def _reword(self, limits: rewording.Limits, parcels: list[Parcel]) -> None:
        """In a thread of its own: give the parcels the model's words, and end their wait."""
        try:
            result = rewording.reword(self._home.model, limits)
            for parcel in parcels:
                parcel.text = result.text
            if result.fault:
                log.info("%s keeps its fixed phrase. %s", parcels[0].rule, result.fault)
        finally:
            self._model_is_busy = False
            for parcel in parcels:
                if lane := self._lanes.get(parcel.output):
                    lane.release(parcel)


def _text_for(message: Outgoing, output: str) -> Text:
    """A message's text for one output, which is never told that it cannot itself be reached."""
    text = message.text
    if isinstance(message, Delivery) and message.sender:  # Or "I will ring" would be the hub's.
        return phrase("nudge.message_from", name=message.sender, text=text)
    if isinstance(text, Phrase) and text.key in OWN_LOSS_KEYS:
        names = [str(name).replace(" ", "_") for name in text.values.get("outputs", ())]
        if output in names:
            return Phrase(OWN_LOSS_KEYS[text.key], text.values)
    return text
