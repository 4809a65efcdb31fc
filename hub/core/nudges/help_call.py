"""How far the resident's call for help has got. Each new stage is shown and said at home.

The stage follows from the outputs' receipts and the carers' answers, never from a hope.
"""

from dataclasses import dataclass, field
from math import inf

from hub.core.context import Context
from hub.core.nudges import carer
from hub.core.nudges.outbox import Outbox
from hub.core.nudges.pending import PATIENCE_S
from hub.core.nudges.running_rule import RunningRule
from hub.core.state import Docs, pack, unpack
from hub.home.model import HOUR, Home
from hub.messages.help import HELP_STAGE, HelpStage, HelpView, emergency_number
from hub.messages.phrase import Phrase, Text, phrase

DOC = "help"
REACH_S = PATIENCE_S[0]  # A call that no phone has got by then has reached nobody.
ANSWER_S = 5 * 60  # A phone that has got it may be lying in a bag.
ENDING_SHOWN_S = HOUR
_STAGES_THAT_SAY_WHOSE_CALL = ("sending", "reached", "taken_on", "over")
_NOT_NAMES = ("bus", "terminal", "timeline", "chat", "page")  # Ways of answering, in a `by`.


@dataclass(slots=True)
class _Call:
    """What is stored of the latest call. Times are steady seconds."""

    id: str
    called_at: float
    stage: HelpStage | None = None
    people: list[str] = field(default_factory=list)  # Those whom the stage names.
    changed_at: float = 0.0
    reached: list[str] = field(default_factory=list)  # The outputs that have delivered it.
    notice: str | None = None  # The id of the notice that says the stage.
    caller: str | None = None  # The carer who made it. None if the resident did.
    is_taken_back: bool = False  # A carer's call was a mistake.


class HelpCall:
    def __init__(self, context: Context, outbox: Outbox, run: RunningRule, docs: Docs) -> None:
        """`run` is the hub's own rule that rings the carers."""
        self._context = context
        self._outbox = outbox
        self._run = run
        self._call = unpack(_Call, docs[DOC]) if DOC in docs else None
        self.wake = inf  # When time alone could next change the stage.
        context.unanswered_call_at = self._unanswered_call_at

    def _unanswered_call_at(self) -> float | None:
        nudge = self._run.nudge
        return nudge.firing.fired_at if nudge and nudge.firing.taken_on_at is None else None

    def begin(self, caller: str | None) -> tuple[bool, Text]:
        """A call was just made. Returns whether it may get through, and its first stage's words.

        `caller` is the name of the carer who made it, which may be empty, or None for the resident.
        """
        now, nudge = self._context.clock.now, self._run.nudge
        self._forget()
        self._call = call = _Call(nudge.firing.id if nudge else f"help-{round(now)}", now)
        call.caller = caller
        self._enter(call, *(self._stage_of(call) if nudge else ("no_way", [])))
        self.follow()
        return call.stage == "sending", self._sentences(call, emergency_number(self._context.home))

    def note_delivered(self, nudge_id: str, output: str) -> None:
        """An output has given a receipt for an alarm of this nudge."""
        call = self._call
        if call and call.id == nudge_id and output not in call.reached:
            call.reached = [*call.reached, output]
            self._save()

    def note_skip(self, by: str) -> None:
        """The open call is being skipped. If a carer made it, the resident hears of the mistake."""
        if self._call and self._call.caller is not None:
            self._call.is_taken_back = True
            self._enter(self._call, "over", [carer.name_in(by)])

    def follow(self) -> None:
        """Bring the stage up to date. The engine calls this after each input."""
        call, now = self._call, self._context.clock.now
        if call is None:
            return
        if self._run.nudge and self._run.nudge.firing.id == call.id:
            self._enter(call, *self._stage_of(call))
            deadlines = (call.called_at + wait_s for wait_s in (REACH_S, ANSWER_S))
            self.wake = min((at for at in deadlines if at > now), default=inf)
            return
        record = self._run.record
        if call.stage != "no_way" and (record.answered_at or -inf) >= call.called_at:
            self._enter(call, "over", [carer.name_in(record.answered_by or "")])
        self.wake = call.changed_at + ENDING_SHOWN_S
        if call.stage not in ("over", "no_way") or now >= self.wake:
            self._forget()

    def view(self) -> HelpView | None:
        """The latest call as the resident's screen shows it, for as long as it matters."""
        call = self._call
        if call is None or call.stage is None:
            return None
        news, advice = self._news_and_advice(call, emergency_number(self._context.home))
        return HelpView(call.id, call.stage, self._context.at(call.called_at), news, advice)

    def _stage_of(self, call: _Call) -> tuple[HelpStage, list[str]]:
        """The stage of a call that is still open, and the people whom it names."""
        assert self._run.nudge
        firing = self._run.nudge.firing
        waited_s = self._context.clock.now - call.called_at
        if firing.taken_on_at is not None:
            by = firing.taken_on_by or ""
            return "taken_on", ["" if by.partition(" ")[0] in _NOT_NAMES else by]
        if call.reached:
            return "reached" if waited_s < ANSWER_S else "unanswered", call.reached
        helpers = {name for step in self._run.rule.escalate for name in step.to}
        is_failing = helpers <= self._outbox.health.failing.keys()
        # Only a receipt ends "unreached": an output that works again has not delivered it yet.
        if is_failing or waited_s >= REACH_S or call.stage == "unreached":
            return "unreached", []
        return "sending", []

    def _enter(self, call: _Call, stage: HelpStage, people: list[str]) -> None:
        """Go to a stage and say it. One more phone that has got the call is only shown."""
        is_new_stage = stage != call.stage
        if not is_new_stage and people == call.people:
            return
        call.stage, call.people = stage, people
        if is_new_stage:
            call.changed_at = self._context.clock.now
            self._stop_saying(call)
            home = self._context.home
            # A replay has no receipts, so only its first stage is true.
            if self._outbox.awaits_receipts or stage in ("sending", "no_way"):
                text = self._sentences(call, _digit_by_digit(home))
                notice = self._outbox.notice_to(
                    home.residents_outputs, HELP_STAGE, text, urgent=True
                )
                call.notice = notice.id
        self._save()

    def _news_and_advice(self, call: _Call, number: Text) -> tuple[Phrase, Phrase]:
        people = [name or phrase("help.someone") for name in call.people]
        key = f"help.{call.stage}.news"
        if call.caller is not None and call.stage in _STAGES_THAT_SAY_WHOSE_CALL:
            key = f"help.by_carer.{'taken_back' if call.is_taken_back else call.stage}"
        caller = call.caller or phrase("help.someone")
        return (
            phrase(key, people=people, count=len(people), caller=caller),
            phrase(f"help.{call.stage}.advice", number=number),
        )

    def _sentences(self, call: _Call, number: Text) -> Phrase:
        news, advice = self._news_and_advice(call, number)
        return phrase("help.both", news=news, advice=advice)

    def _stop_saying(self, call: _Call) -> None:
        """A stage that is past must not be said late, after the next one."""
        if call.notice:
            self._outbox.withdraw_notice(call.notice)
            call.notice = None

    def _forget(self) -> None:
        self.wake = inf
        if self._call:
            self._stop_saying(self._call)
            self._call = None
            self._save()

    def _save(self) -> None:
        self._context.save(DOC, lambda: pack(self._call) if self._call else None)


def _digit_by_digit(home: Home) -> Text:
    """The number to ring, so that a voice says "9 1 1" and not "nine hundred and eleven"."""
    number = emergency_number(home)
    return " ".join(filter(str.isdigit, number)) if isinstance(number, str) else number
