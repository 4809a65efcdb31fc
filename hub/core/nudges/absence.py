"""Tells carers in one message when the hub was off or out of touch, and what that cost."""

from datetime import datetime
from math import inf

from hub.core.context import Context
from hub.core.nudges import carer
from hub.core.state import Doc
from hub.messages.codec import text_from, unworded
from hub.messages.events import Delivery
from hub.messages.phrase import Phrase, Text, phrase

WORTH_TELLING_S = 10 * 60  # A reboot or an upgrade takes less.
MAX_LISTED = 8
MAX_LATE_DOSES = 40
# A restore puts this key in the notes: the wall time until which the hub ran, or 0 on a new card.
RESTORED = "ran_until"


class Absence:
    """The hub's latest downtime, until the carers are told of it. Its state is in `notes`."""

    def __init__(self, context: Context, notes: Doc) -> None:
        self._context = context
        self._notes = notes

    def begin(self, stopped_at: float, woke_at: float) -> None:
        """The hub was off between these instants. Gather what it finds that it has missed."""
        if woke_at - stopped_at < WORTH_TELLING_S or not self._context.home.carers:
            return
        untold = self._notes.setdefault("absence", {"from_at": stopped_at, "missed": [], "more": 0})
        untold["from_at"] = min(untold["from_at"], stopped_at)
        untold["to_at"] = self._notes["back_at"] = woke_at

    def will_list(self, kind: str) -> bool:
        """Whether a notice of this kind goes into the message about the downtime."""
        return "absence" in self._notes and kind == "missed"

    def sift(self, to: list[str], kind: str, text: Text) -> list[str]:
        """The outputs that get a notice by itself. Carers hear of misses together with the rest."""
        is_false_miss = not to and RESTORED in self._notes  # See `ran_at`.
        if is_false_miss or not self.will_list(kind):
            return to
        untold = self._notes["absence"]
        if len(untold["missed"]) < MAX_LISTED:
            untold["missed"].append(unworded(text))
        else:
            untold["more"] += 1
        return [name for name in to if name not in self._context.home.carers]

    def note_late_dose(self, dose: Text, due: float) -> None:
        """A dose that fell due in the downtime, at the wall time `due`, is being asked for now."""
        if "absence" in self._notes:
            late = self._notes["absence"].setdefault("late", [])
            late.append([self._context.local(due).isoformat(), unworded(dose)])
            del late[MAX_LATE_DOSES:]

    def ran_at(self, due: datetime | None) -> bool:
        """Whether the hub was running at a time of which a restored backup knows nothing."""
        return due is not None and due.timestamp() <= self._notes.get(RESTORED, -inf)

    def take(self) -> Text | None:
        """The message about the downtime, once the clock can tell when that was."""
        if not self._context.clock.trusted:
            return None
        ran_until = self._notes.pop(RESTORED, None)
        if "absence" not in self._notes:
            return None
        untold = self._notes.pop("absence")
        news = [*self._late_doses(untold), *text_from(untold["missed"])]
        if untold["more"]:
            news.append(phrase("silence.and_more", count=untold["more"]))
        if ran_until is not None:
            return self._of_restore(untold, ran_until, news)
        span = self._span(untold["from_at"], untold["to_at"])
        back = phrase("silence.off_missed" if news else "silence.off", span=span, news=news)
        if self._context.home.watch is None:
            return back
        last = self._context.last_sign
        is_from_then = last and untold["from_at"] < last.seen_at < untold["to_at"]
        key = "silence.and_kept" if is_from_then else "silence.and_seen"
        return phrase(key, text=back, seen=carer.last_seen(self._context))

    def _late_doses(self, untold: Doc) -> list[Text]:
        """A line for each time whose doses are being asked for late."""
        by_due: dict[str, list[Text]] = {}
        for due, dose in untold.get("late", ()):
            by_due.setdefault(due, []).append(text_from(dose))
        return [phrase("silence.late", due=due, doses=doses) for due, doses in by_due.items()]

    def _of_restore(self, untold: Doc, ran_until: float, news: list[Text]) -> Phrase:
        """The message after a restore. The hub was off only since `ran_until`, if that is known."""
        stopped_at = self._context.clock.steady(ran_until)
        if untold["from_at"] <= stopped_at <= untold["to_at"] - WORTH_TELLING_S:
            news = [phrase("silence.was_off", span=self._span(stopped_at, untold["to_at"])), *news]
        made = self._context.at(untold["from_at"]).isoformat()
        return phrase("silence.restored_with" if news else "silence.restored", at=made, news=news)

    def note_unsent(self, warning: Delivery, output: str) -> None:
        """Remember a warning that a carer's output could not take, in case that goes on."""
        unsent = self._notes.setdefault("unsent", {})
        entry = {
            "output": output,
            "failed_at": self._context.clock.present,
            "due": warning.at.isoformat(),
            "text": unworded(warning.text),
        }
        unsent.setdefault(f"{output} {warning.id}", entry)
        if len(unsent) > MAX_LISTED * len(self._context.home.carers):
            del unsent[next(iter(unsent))]

    def cut_off(self, output: str, since_at: float) -> Text | None:
        """The message for a phone that has not heard from the hub since then, though the hub ran.

        None if the hub was off for that time, which its carers have been told.
        """
        now = self._context.clock.present
        back_at = self._notes.get("back_at", -inf)
        if since_at < back_at and now - back_at < WORTH_TELLING_S:
            return None
        since_at = max(since_at, back_at)
        unsent = [
            phrase("silence.unsent", due=each["due"], text=text_from(each["text"]))
            for each in self._notes.get("unsent", {}).values()
            if each["output"] == output and each["failed_at"] >= since_at
        ]
        key = "silence.cut_off_missed" if unsent else "silence.cut_off"
        return phrase(key, span=self._span(since_at, now), news=unsent[-MAX_LISTED:])

    def _span(self, from_at: float, to_at: float) -> Phrase:
        """A stretch of time in words, with its days unless it is all today's."""
        since, until = self._context.at(from_at), self._context.at(to_at)
        key = "silence.span" if since.date() == self._context.at().date() else "silence.span_days"
        return phrase(key, since=since.isoformat(), until=until.isoformat())
