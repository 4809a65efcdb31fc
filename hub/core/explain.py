"""Why a rule is speaking or silent, part by part, in an engine replayed up to that time."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, tzinfo
from math import inf

from hub.core.nudges.lookahead import next_due
from hub.core.nudges.running_rule import RunningRule
from hub.core.parts import Parts
from hub.home.times import DAY_S, duration_text, rough_duration
from hub.home.values import value_text
from hub.language import Wording
from hub.messages.view import RuleStatus
from hub.triggers import calendar, durations, events, moments, states, syntax
from hub.triggers.compile import activity_behind, facts_read
from hub.triggers.scene import SOMEONE_HOME, Fact, Scene

Part = moments.Moment | moments.State
_VERDICTS = {True: "yes", False: "no", None: "unknown"}
_ENDINGS = {"open": "closed", "closed": "opened", "on": "off", "off": "on"}
MAX_FACTS = 6


def last_time(part: Part, scene: Scene) -> float:
    """When a compiled moment such as "door opens" last occurred, or else minus infinity."""
    match part:
        case moments.Change():
            return part.fact.last_at.get(part.edge, -inf)
        case moments.Schedule():
            handled_at = scene.clock.steady(scene.recall(part.slot).get("handled", -inf))
            return handled_at if handled_at >= scene.on_since else -inf
        case moments.Interval():
            return float(scene.recall(part.slot).get("last_at", -inf))
        case events.BeforeEvent():
            return scene.clock.steady(part.last_due(scene))
        case moments.Either():
            return max(last_time(choice, scene) for choice in part.moments)
    return -inf


@dataclass(frozen=True, slots=True)
class PartTrace:
    """One part of a sentence, `depth` steps inside it. `verdict` is None for a moment."""

    tree: syntax.Node
    depth: int
    verdict: str | None  # "yes", "no" or "unknown"
    findings: list[str]

    def __str__(self) -> str:
        """The indented line that `nudgehub why` prints for this part of the sentence."""
        line = "  " * self.depth + str(self.tree)
        findings = "; ".join(filter(None, [self.verdict, *self.findings]))
        return f"{line}: {findings}" if findings else line


@dataclass(frozen=True, slots=True)
class Trace:
    """The maker's account of one rule. Like errors in files, it is in English."""

    status: RuleStatus
    standing: list[str]  # What bears on the rule as a whole.
    parts: list[PartTrace]
    guard: list[PartTrace]  # The state of a "MOMENT while STATE".
    refused_at: float | None  # The wall time at which that moment last came with no nudge.


def time_text(wall: float, asked_at: float, zone: tzinfo) -> str:
    """A wall time as "14:08", with its date in front unless it is on the day of `asked_at`."""
    local = datetime.fromtimestamp(wall, zone)
    same_day = local.date() == datetime.fromtimestamp(asked_at, zone).date()
    return f"{local:%H:%M}" if same_day else f"{local:%Y-%m-%d %H:%M}"


class Explainer:
    """Writes the trace that `nudgehub why` prints for one rule."""

    def __init__(self, parts: Parts, run: RunningRule, asked_at: float) -> None:
        self._core = parts
        self._run = run
        self._asked_at = asked_at
        self._scene = run.scene(on_a_copy=True)
        self._say = Wording("en").say

    def trace(self) -> Trace:
        """Explain the rule: how it stands, each part of its `when`, and any guard in its way."""
        run, scene = self._run, self._scene
        top = run.moment or run.state
        guard: list[PartTrace] = []
        refused_at = None
        if isinstance(top, moments.While):
            guard = list(self._trace_parts(top.state, depth=2))
            last_at = last_time(top.moment, scene)
            if run.is_active and last_at > max(run.record.last_fired_at or -inf, scene.on_since):
                refused_at = scene.clock.on_wall(last_at)
        return Trace(
            status=run.status,
            standing=[*self._reasons_it_is_off(), *self._lines_on_its_nudge()],
            parts=list(self._trace_parts(top)) if top else [],
            guard=guard,
            refused_at=refused_at,
        )

    def _reasons_it_is_off(self) -> Iterator[str]:
        """A line for all that stops the whole rule: a pause, a fault, a snooze, its dates."""
        run, scene = self._run, self._scene
        rule, record = run.rule, run.record
        if record.paused:
            yield f"paused since {self._time(record.on_since_at)}"
        if run.is_resting:
            yield "resting while the resident is away"
        if record.broken:
            yield f"set aside: {record.broken}"
        if record.retired:
            which = "one" if rule.once else "last"
            yield f"retired after its {which} firing at {self._time(record.last_fired_at)}"
        if run.snoozed_until:
            yield f"snoozed until {self._time(run.snoozed_until)}"
        if not rule.is_within_dates(calendar.day_of(scene.clock.wall, scene.home)):
            yield "this day is outside its dates"

    def _lines_on_its_nudge(self) -> Iterator[str]:
        """Describe the rule's open nudge, or else what would become of a new one just now."""
        rule, record, nudge = self._run.rule, self._run.record, self._run.nudge
        if nudge:
            text, fired = self._say(nudge.firing.text), self._time(nudge.firing.fired_at)
            if nudge.held:
                why = "held for quiet hours" if nudge.held == "quiet" else "held while snoozed"
                yield f'{why}: "{text}", from {fired}'
            else:
                yield f'open since {fired}: "{text}"'
        elif record.state_is_true:
            yield "it has fired already, and will again only after it has been false"
        elif self._core.outbox.quiet.until() is not None and rule.priority != "high":
            fate = "dropped" if rule.priority == "low" else "held"
            yield f"in quiet hours, when a {rule.priority} nudge is {fate}"
        if rule.trigger:
            yield f"{rule.trigger} says {record.state_is_true}; its blackboard is {record.board}"

    def _trace_parts(self, part: Part, depth: int = 1) -> Iterator[PartTrace]:
        """The verdict on a compiled part of a sentence, then those on the parts inside it."""
        verdict = _VERDICTS[part.truth(self._scene)] if hasattr(part, "truth") else None
        yield PartTrace(part.tree, depth, verdict, self._findings(part))
        for name in getattr(part, "__slots__", ()):
            inner = getattr(part, name)
            for child in inner if isinstance(inner, list) else [inner]:
                child = child.moment if isinstance(child, moments.Recalled) else child
                if hasattr(child, "tree") and name != "fallback":
                    yield from self._trace_parts(child, depth + 1)

    def _time(self, steady: float | None) -> str:
        """An instant in steady seconds, as the trace prints it."""
        scene = self._scene
        return time_text(scene.clock.on_wall(steady or 0), self._asked_at, scene.home.timezone)

    def _findings(self, part: Part) -> list[str]:
        """The details to print beside one part of a sentence, such as "last at 08:00"."""
        scene = self._scene
        match part:
            case events.BeforeEvent() | events.During() if not part.diary.known:
                return ["its calendar has not been read"]
            case moments.Change() | moments.Schedule() | moments.Interval() | events.BeforeEvent():
                return self._last_and_next(part) + self._readings(part.tree, only_faults=True)
            case moments.After():
                return [self._state_of_wait(part)]
            case moments.Sequence():
                done = max((int(step) + 1 for step in part.runs(scene)), default=0)
                return [f"{done} of its {len(part.steps)} steps so far"]
            case durations.Lasting():
                return self._how_long_held(part)
            case durations.Total():
                return [f"{_progress_text(part.so_far(scene), part.tree.seconds)} today"]
            case durations.Trend():
                return [f"by {part.so_far(scene):g} so far", *self._readings(part.tree)]
            case durations.HasNot() if scene.unseen:
                return ["the hub could not see all of that time"]
            case states.Is(tree=syntax.Finding(fact)) if fact in self._core.context.accounts:
                return [self._say(self._core.context.accounts[fact]())]
            case states.Motion(is_a_persons=Fact(on=False)):
                return [*self._readings(part.tree), "brief motion is put down to the pet"]
            case states.Is() | states.Threshold() | states.Motion():
                return self._readings(part.tree)
        return []

    def _last_and_next(self, part: Part) -> list[str]:
        """Say when a moment last occurred and, if the clock can tell, when it next will."""
        last_at = last_time(part, self._scene)
        next_at = next_due(part.tree, self._scene, self._core.context)
        found = [f"last at {self._time(last_at)}" if last_at > -inf else "not so far"]
        if next_at < inf:
            found.append(f"next at {self._time(next_at)}")
        return found

    def _state_of_wait(self, part: moments.After) -> str:
        """Say whether the wait of a "5 min after …" is running, was cancelled, or has not begun."""
        memory = self._scene.recall(part.slot)
        if "began_at" in memory:
            due_at = memory["began_at"] + part.tree.seconds
            return f"waiting since {self._time(memory['began_at'])}, due at {self._time(due_at)}"
        if "cancelled_at" in memory:
            return f"the wait was cancelled at {self._time(memory['cancelled_at'])}"
        return "no wait is running"

    def _how_long_held(self, part: durations.Lasting) -> list[str]:
        """Say how far an "is open for 10 min" has got, or how far it got before it last ended."""
        memory, inner = self._scene.recall(part.slot), part.tree.state
        word = inner.word if isinstance(inner, syntax.Is) else "true"
        if "since_at" in memory:
            since = memory["since_at"]
            held_until = memory.get("gap_at", memory.get("blind_at", self._scene.now))
            progress = _progress_text(held_until - since, part.tree.seconds)
            found = [f"{word} for {progress}, since {self._time(since)}"]
            if "gap_at" in memory:
                found.append(f"in a gap since {self._time(memory['gap_at'])}")
            return found
        if "last_run_at" not in memory:
            return []
        since, ended = memory["last_run_at"]
        return [
            f"{word} for {_progress_text(ended - since, part.tree.seconds)}",
            f"{_ENDINGS.get(word, 'ended')} at {self._time(ended)}",
        ]

    def _readings(self, tree: syntax.Node, *, only_faults: bool = False) -> list[str]:
        """Describe the sensors and activities that a part of a sentence depends on."""
        names = facts_read(tree, self._scene.home)[:MAX_FACTS]
        return [line for name in names for line in self._reading(name, only_faults) if line]

    def _reading(self, name: str, only_faults: bool) -> list[str]:
        """Describe one sensor or activity: its value and since when, or why it is not known."""
        home, fact = self._scene.home, self._core.context.facts[name]
        since = f" since {self._time(fact.changed_at)}" if fact.changed_at else ""
        activity = activity_behind(name)
        if activity and name != SOMEONE_HOME and home.activities == "sensors":
            return [self._say(self._core.activities.recogniser.evidence(activity, self._scene.now))]
        if fact.reason:
            return [f"{name} unknown{since} ({self._say(fact.reason)})"]
        if fact.on is None and fact.value is None:
            if name == SOMEONE_HOME:
                return ["nobody has come or gone yet"]
            return [f"{name} has not reported"]
        if only_faults:
            return []
        channel = home.channels.get(name)
        if channel is None:
            return [f"so{since}"] if since else []
        if not channel.numeric:
            return [f"{name} {value_text(channel, fact.value)}{since}"]
        found = [f"{name} is {value_text(channel, fact.value)} {channel.unit}"]
        if fact.on is not None:
            found.append(f"{'on' if fact.on else 'off'}{since}")
        return found


def _progress_text(seconds: float, needed_s: int) -> str:
    """How far a duration has got: "8 of the 10 min", or just its length once that is enough."""
    so_far = rough_duration(min(seconds, 3660 * DAY_S))
    if seconds >= needed_s:
        return so_far
    whole = duration_text(needed_s)
    number, _, unit = so_far.partition(" ")
    return f"{number if whole.endswith(f' {unit}') else so_far} of the {whole}"
