"""Gathers news of the hub's own equipment into one message, once phones have had a lot of it.

A carer who is buzzed all day stops looking, and ntfy.sh refuses alarms after 250 messages.
"""

from math import inf

from hub.core.context import Context
from hub.core.state import Doc
from hub.messages.codec import text_from, unworded
from hub.messages.phrase import Text, phrase

BURST = 8  # So many such notices reach the phones at once.
EVERY_S = 2 * 3600  # After that, one message in this time.
MAX_GATHERED = 12
# The kinds of notice that can wait, and what each is about. Later news replaces earlier.
SUBJECTS = {
    "sensor_dead": "sensor",
    "sensor_unsteady": "sensor",
    "sensor_silent": "sensor",
    "sensor_back": "sensor",
    "sensor_stuck": "sensor",
    "sensor_unstuck": "sensor",
    "battery_low": "battery",
    "output_failed": "output",
    "output_back": "output",
    "calendar_stale": "calendar",
    "file_broken": "files",
    "rule_broken": "rule",
    "other_release": "release",
}


class Gathering:
    """Rations such notices, and keeps those that have to wait. Its state is in `notes`."""

    def __init__(self, context: Context, notes: Doc) -> None:
        self._context = context
        self._notes = notes

    @property
    def due_at(self) -> float:
        """When the gathered notices are to be sent, or infinity if there are none."""
        return self._next_allowed_at if self._notes.get("gathered") else inf

    def sift(self, to: list[str], kind: str, text: Text, about: Doc) -> list[str]:
        """The outputs that get a notice now. It is kept for the phones that are left out."""
        outputs = self._context.home.outputs
        phones = [name for name in to if name in outputs and outputs[name].REACHES_AWAY]
        if kind not in SUBJECTS or not phones or about.get("important"):
            return to
        if not self._notes.get("gathered") and self._context.clock.present >= self._next_allowed_at:
            self._spend()
            return to
        which = about.get("sensors") or about.get("output") or about.get("rule") or ""
        subject = f"{SUBJECTS[kind]} {which}"
        gathered = self._notes.setdefault("gathered", {})
        gathered.pop(subject, None)
        gathered[subject] = {"text": unworded(text), "to": phones}
        if len(gathered) > MAX_GATHERED:
            del gathered[next(iter(gathered))]
            self._notes["not_gathered"] = self._notes.get("not_gathered", 0) + 1
        return [name for name in to if name not in phones]

    def note_working_output(self, output: str) -> None:
        """An output works again, so a waiting notice that it has failed must say that instead."""
        if waiting := self._notes.get("gathered", {}).get(f"output {output}"):
            waiting["text"] = unworded(phrase("notice.output_back", output=output))

    def take(self) -> list[tuple[str, Text]]:
        """Empty the store. Returns each phone that is owed news, with one message for it."""
        self._spend()
        gathered = self._notes.pop("gathered").values()
        left_out = self._notes.pop("not_gathered", 0)
        more = [phrase("silence.and_more", count=left_out)] if left_out else []
        by_phone: dict[str, list[Text]] = {}
        for each in gathered:
            for phone in each["to"]:
                by_phone.setdefault(phone, []).append(text_from(each["text"]))
        return [
            (phone, phrase("silence.gathered", news=[*news, *more]))
            for phone, news in by_phone.items()
        ]

    @property
    def _next_allowed_at(self) -> float:
        whole_again_at: float = self._notes.get("ration_whole_at", -inf)
        return whole_again_at - (BURST - 1) * EVERY_S

    def _spend(self) -> None:
        """Use one message of the ration, which grows back in EVERY_S."""
        whole_at = max(self._notes.get("ration_whole_at", -inf), self._context.clock.present)
        self._notes["ration_whole_at"] = whole_at + EVERY_S
