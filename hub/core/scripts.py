"""The core's side of Python triggers: what they are shown, and what they answer."""

from hub.core.context import Context
from hub.core.effects import Haste
from hub.core.nudges.running_rule import RunningRule
from hub.core.state import Docs
from hub.home.model import ACTIVITIES, LASTING_ACTIVITIES, MEALS
from hub.triggers.calls import Call, Frame, Standing, Verdicts
from hub.triggers.scene import Truth

CHATTY_S = 10  # A Python trigger that changes its blackboard this often is not saved each time.


class Scripts:
    """The rules that have a Python trigger, and the blackboard that they share."""

    def __init__(self, context: Context, rules: list[RunningRule], docs: Docs) -> None:
        self._context = context
        self.rules = [run for run in rules if run.rule.trigger]
        self._shared = docs.get("shared", {})

    def frame(self, now: float) -> Frame:
        """The time, sensors and activities that Python triggers are given.

        A button's press, an arrival or a departure is true only in the step in which it happens.
        """
        context, facts = self._context, self._context.facts
        sensors = {
            name: bool(facts[name].hits) if channel.kind == "button" else facts[name].value
            for name, channel in context.home.channels.items()
            if name != context.home.built_in_away_flag
        }
        activities = {name: bool(facts[name].on or facts[name].hits) for name in ACTIVITIES}
        activities |= {name: bool(facts[name].on) for name in (*LASTING_ACTIVITIES, *MEALS)}
        return {"time": context.clock.on_wall(now), "sensors": sensors, "activities": activities}

    def call(self, frame: Frame) -> Call | None:
        """The request for the worker: a frame and each running trigger's blackboard.

        None if idle.
        """
        rules: dict[str, Standing] = {
            run.rule.name: {"board": run.record.board, "truth": run.record.state_is_true}
            for run in self.rules
            if run.is_active
        }
        return {**frame, "rules": rules, "shared": self._shared} if rules else None

    def hear(self, verdicts: Verdicts) -> dict[RunningRule, Truth]:
        """From the worker's reply, save what the triggers remember, and return their verdicts."""
        if verdicts.shared or verdicts.unshared:
            kept = {k: v for k, v in self._shared.items() if k not in verdicts.unshared}
            self._shared = kept | verdicts.shared
            self._context.save("shared", lambda: self._shared, Haste.SOON)
        return {
            run: _take_result(run, verdicts.results[run.rule.name])
            for run in self.rules
            if run.is_active and run.rule.name in verdicts.results
        }


def _take_result(run: RunningRule, result: Standing) -> Truth:
    """Save one Python trigger's blackboard and return its verdict. One that failed is set aside."""
    if "error" in result:
        run.set_aside(result["error"])
        return None
    record, now = run.record, run.context.clock.now
    if result["board"] != record.board:
        is_chatty = now - run.board_changed_at < CHATTY_S
        has_same_keys = result["board"].keys() == record.board.keys()
        record.board = result["board"]
        run.board_changed_at = now
        run.save(Haste.SOMETIME if is_chatty and has_same_keys else Haste.NOW)
    return result["truth"]
