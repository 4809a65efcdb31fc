"""Builds the View: the state of the core as `status`, the page and Home Assistant get it."""

from datetime import datetime
from math import ceil, inf
from typing import NamedTuple

from hub.core import amiss
from hub.core.doses import as_needed, stock, timetable
from hub.core.forecast import Circumstances, Forecast, Saying
from hub.core.nudges import carer, evacuation
from hub.core.nudges.lookahead import comes_by_the_clock, has_running_wait, next_due
from hub.core.nudges.nudge import Nudge
from hub.core.nudges.running_rule import RunningRule
from hub.core.parts import Parts
from hub.home.model import LASTING_ACTIVITIES, Channel
from hub.home.times import DAY_S
from hub.language import Wording
from hub.messages.doses import MedicineView
from hub.messages.phrase import Text, phrase
from hub.messages.view import ClockTrust, NudgeView, RuleView, SensorView, View
from hub.triggers.book import Book, in_language
from hub.triggers.scene import AWAY, SOMEONE_HOME
from hub.triggers.syntax import Moment

MAX_PROBLEMS = 100
MAX_LOOKS = 800  # To find a rule's next saying. A daily rule with a season needs up to 730.
FORECAST_KEEPS_S = 3600


class _KeptForecast(NamedTuple):
    """A rule's next saying, with what it was worked out from and how long it can be reused."""

    saying: Saying | None
    basis: object
    good_until: float  # On the wall clock.


class Viewer:
    def __init__(self, parts: Parts, book: Book) -> None:
        self._parts = parts
        self._context = parts.context
        self._book = book
        self._forecasts: dict[str, _KeptForecast] = {}

    def view(self, trust: ClockTrust) -> View:
        """Take a snapshot of the sensors, activities, open nudges, rules and problems."""
        parts, context, quiet = self._parts, self._context, self._parts.outbox.quiet
        given = parts.circumstances()
        return View(
            at=context.at(),
            language=context.home.language,
            quiet=quiet.until() is not None,
            quiet_by_hand=quiet.by_hand,
            quiet_until=self._time(quiet.until()),
            events=parts.calendars.coming(),
            clock=trust,
            help=parts.help_call.view(),
            someone_home=context.facts[SOMEONE_HOME].on,
            away=bool(context.facts[AWAY].on),
            away_until=self._time(parts.away.ends_at),
            activities={name: bool(context.facts[name].on) for name in LASTING_ACTIVITIES},
            sensors=tuple(map(self._sensor_view, self._shown_channels())),
            nudges=tuple(self._nudge_view(r, r.nudge, given) for r in parts.ranked if r.nudge),
            rules=tuple(self._rule_view(parts.rules[n], given) for n in sorted(self._book.rules)),
            problems=tuple(self._problems(trust)[:MAX_PROBLEMS]),
            last_seen=carer.last_seen(context),
            last_seen_at=self._time(carer.last_seen_at(context)),
            watching_since=self._time(self._watching_since()),
            lapses=amiss.lapses(parts),
            faults=amiss.sensor_faults(parts),
            on_duty=tuple(context.rota.now().on) if context.rota else (),
        )

    def _time(self, steady: float | None) -> datetime | None:
        """An instant as a local date and time; None if it is missing or never comes."""
        return None if steady is None or steady == inf else self._context.at(steady)

    def _watching_since(self) -> float | None:
        back_at = self._context.facts[AWAY].changed_at or -inf
        since = max(self._context.clock.long_gap_at[1], back_at)
        return None if since == -inf else since

    def _shown_channels(self) -> list[Channel]:
        """The values to list: the weather only if it is on, a battery once it has reported."""
        home, facts = self._context.home, self._context.facts
        return [
            channel
            for channel in home.channels.values()
            if home.weather or not channel.name.startswith("weather.")
            if channel.name != home.built_in_away_flag
            if not channel.extra or facts[channel.name].heard_at is not None
        ]

    def _sensor_view(self, channel: Channel) -> SensorView:
        """Describe one sensor or flag: what it reads, since when, or why it is unknown."""
        facts, sensor = self._context.facts, channel.sensor
        fact = facts[channel.name]
        on = fact.on
        if sensor and sensor.appliance and channel.unit == "°C":
            on = facts[sensor.name].on  # A thermometer over a gas hob shows whether that is lit.
        no_value = phrase("unknown.since_restart" if fact.is_unconfirmed else "unknown.not_yet")
        return SensorView(
            name=channel.name,
            kind=channel.kind,
            room=sensor.room if sensor else None,
            unit=channel.unit,
            value=fact.value,
            on=on,
            since=self._time(fact.changed_at),
            heard=self._time(fact.heard_at),
            reason=fact.reason or (no_value if fact.value is None else None),
            until=self._time(self._parts.flags.until(channel.name)),
            is_unconfirmed=fact.is_unconfirmed or None,
        )

    def _nudge_view(self, run: RunningRule, nudge: Nudge, given: Circumstances) -> NudgeView:
        """Describe an open nudge. If it is held, this includes when it will be said."""
        firing = nudge.firing
        saying = self._next_saying(run, given) if nudge.held else None
        return NudgeView(
            id=firing.id,
            rule=run.rule.name,
            text=firing.text,
            priority=run.rule.priority,
            to=tuple(firing.to),
            at=self._context.at(firing.fired_at),
            late=firing.late,
            held=nudge.held,
            heard=nudge.reached_home,
            escalated=firing.escalation_steps > 0,
            due=self._time_of(saying) if saying and saying.is_open_already else None,
            group=firing.group,
            dose=firing.dose,
            amount=(entry.amount or None) if (entry := run.open_entry) else None,
            dose_due=self._time(self._context.clock.steady(entry.due))
            if entry and firing.dose
            else None,
            asked_again=firing.asked_again,
            sender=firing.sender,
            since=self._time(firing.first_at) if firing.first_at < firing.fired_at else None,
            alarm=nudge.ladder.own_alarm_words,
            state=nudge.state_for_carers if run.rule.is_safety_critical else None,
            taken_on_at=self._time(firing.taken_on_at),
            taken_on_by=firing.taken_on_by,
            held_for_alarm=evacuation.holds_back(run.rule, self._context),
        )

    def _rule_view(self, run: RunningRule, given: Circumstances) -> RuleView:
        """Describe a rule: whether it is running, when it next speaks, and its doses left."""
        rule, record = run.rule, run.record
        saying = self._next_saying(run, given)
        return RuleView(
            name=rule.name,
            when=rule.sentence,
            say=in_language(rule.say, self._context.home.language),
            priority=rule.priority,
            to=rule.to,
            cooldown=rule.cooldown,
            status=run.status,
            since=self._time(record.on_since_at),
            snoozed_until=self._time(run.snoozed_until),
            next=self._time_of(saying) if saying else None,
            paused_until=self._time(run.paused_until),
            needs_carer_to_stop=record.needs_carer_to_stop,
            finished=self._time(record.last_fired_at) if record.retired and not run.nudge else None,
            left=_doses_left(run),
            done_for=self._time(_firing_done_early(run)),
            conditional=saying is not None and saying.is_conditional,
            medicine=self._medicine_view(run, saying) if rule.medicine else None,
            title=rule.title or None,
        )

    def _medicine_view(self, run: RunningRule, saying: Saying | None) -> MedicineView:
        """Describe a medicine: its next and last dose, its stock, and whether one may be taken."""
        assert run.ledger
        clock = self._context.clock
        taken = as_needed.times_taken(run, clock.wall)
        allowed_from = as_needed.allowed_from(run, clock.wall)
        left_out = timetable.next_left_out(run)
        words = Wording(self._context.home)
        return MedicineView(
            name=run.first_words,
            next_text=words.say(saying.text) if saying else "",
            next_amount=saying.amount if saying else "",
            next_name=saying.medicine if saying else "",
            last_taken=self._time(clock.steady(taken[-1])) if taken else None,
            stock=stock.left(run),
            is_stock_low=run.ledger.totals.stock_warned,
            # Rounded up, so that the time that is shown or said is never too early.
            allowed_from=self._time(
                clock.steady(ceil(allowed_from / 60) * 60) if allowed_from > clock.wall else None
            ),
            taken_in_24_h=sum(wall > clock.wall - DAY_S for wall in taken),
            left_out_at=self._time(clock.steady(left_out) if left_out else None),
        )

    def _time_of(self, saying: Saying) -> datetime:
        """The local date and time of a forecast saying."""
        return self._context.at(self._context.clock.steady(saying.at))

    def _next_saying(self, run: RunningRule, given: Circumstances) -> Saying | None:
        """When a rule next speaks.

        The forecast is reused until something that it rests on changes.
        """
        if _waits_only_for_the_house(run):
            return None
        wall = given.clock.wall
        flags = [(given.flags[n].on, given.flag_ends.get(n)) for n in run.reads if n in given.flags]
        diaries = [diary.occurrences for diary in given.diaries.values()]
        basis = (run.saves, given.clock.offset, given.quiet_override, flags, diaries)
        kept = self._forecasts.get(run.rule.name)
        if kept is None or kept.basis != basis or wall >= kept.good_until:
            sayings = Forecast(run.rule, run.packed(), given).sayings(max_looks=MAX_LOOKS)
            saying = next(sayings, None)
            good_until = saying.at if saying else wall + FORECAST_KEEPS_S
            kept = self._forecasts[run.rule.name] = _KeptForecast(saying, basis, good_until)
        return kept.saying

    def _problems(self, trust: ClockTrust) -> list[Text]:
        """What is wrong with the clock, files, rules, sensors, outputs and lost warnings."""
        parts = self._parts
        found: list[Text] = [] if trust == "trusted" else [phrase(f"notice.clock_{trust}")]
        found += [phrase("notice.file_broken", problem=mistake) for mistake in parts.mistakes]
        for run in parts.ranked:
            if error := run.record.broken:
                found.append(phrase("notice.rule_broken", rule=run.rule.known_as, error=error))
        for sensor in self._context.home.sensors.values():
            reason, _ = parts.health.fault(sensor)
            if reason:
                found.append(phrase("notice.sensor_dead", names=[sensor.name], reason=reason))
        found += parts.health.low_batteries()
        for output, detail in parts.outbox.health.failing.items():
            found.append(phrase("notice.output_failed", output=output, detail=detail))
        return found + parts.calendars.problems + parts.outbox.lost_warnings


def _waits_only_for_the_house(run: RunningRule) -> bool:
    """Whether only a sensor can make a rule speak, so that a forecast of it would find nothing."""
    if (run.nudge and run.nudge.held) or (run.ledger and run.ledger.ahead):
        return False
    if isinstance(run.rule.when, Moment):
        return not (comes_by_the_clock(run.rule.when) or has_running_wait(run.record.memory))
    channels = run.context.home.channels
    return run.rule.when is None or any(n in channels and channels[n].sensor for n in run.reads)


def _doses_left(run: RunningRule) -> int | None:
    """How many more times a rule will fire, if its file limits that."""
    rule, ledger = run.rule, run.ledger
    if rule.max_firings:
        left = max(0, rule.max_firings - run.record.doses)
    elif ledger and rule.medicine and ledger.lines and all(line.times for line in ledger.lines):
        left = sum(max(0, (line.times or 0) - line.count) for line in ledger.lines)
    else:
        return None
    return left + sum(entry.outcome == "planned" for entry in (ledger.ahead if ledger else ()))


def _firing_done_early(run: RunningRule) -> float | None:
    """The time of a rule's coming firing, if the resident has already done it early."""
    for entry in run.ledger.ahead[:1] if run.ledger else ():
        if entry.outcome == "taken":
            return run.context.clock.steady(entry.due)
    done_at = run.record.done_early_at
    if not done_at or run.rule.medicine:
        return None
    due_at = next_due(run.rule.when, run.scene(), run.context)
    return due_at if due_at - done_at <= run.early_window_s else None
