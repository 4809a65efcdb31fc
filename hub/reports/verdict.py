"""Is the resident all right? The one answer for the carer's page, report and conversation.

    verdict = judge_status(home, link.status())
    text = "\\n".join(verdict.lines(Wording(home, "carer")))

"All well" needs evidence: a hub that runs, sensors that can be read, a recent sign of life, no
dose that went wrong in the last day, and a way to reach a carer.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import groupby
from typing import Literal

from hub.core.facts.losses import losses_without
from hub.core.nudges.built_in import HELP, MESSAGES
from hub.core.nudges.carer import MAX_QUOTE, quoted
from hub.home.model import HOUR, Home
from hub.home.times import DAY_S, STILL_S, Window, local_time, second_of_day
from hub.language import Wording
from hub.messages.catalogue import catalogue
from hub.messages.phrase import Phrase, Text, phrase
from hub.messages.view import HubStatus, NudgeView, RuleView, SensorFault, View
from hub.reports.outcomes import Story
from hub.triggers import watch
from hub.triggers.book import PLACEHOLDER
from hub.triggers.empty_house import BACK_HOME

Level = Literal["act", "look", "well"]
LEVELS: tuple[Level, ...] = ("act", "look", "well")  # The worst first.
Topic = Literal[
    "alarm", "unseen", "dose", "sensor", "battery", "hub", "away", "quiet", "paused", "duty"
]

STILL_BY_DAY_S = 6 * HOUR  # With no movement for this much of the waking day, someone should look.
MAX_REASONS = 12
MAX_NAMED_SENSORS = 3  # More share one line.
# The problems that `_sensors` tells better, with what they blind.
_SENSOR_PROBLEMS = ("notice.sensor_dead", "battery.low")
_WATCH_RULES = (*watch.CHECK_INS, watch.BLIND)
# How a nudge usually stands. Any other state is news, such as that it was never said.
_PLAIN_STATES = (phrase("carer.unanswered"), phrase("carer.open"))


@dataclass(frozen=True, slots=True)
class Reason:
    """One thing to know. At the level "well" it is no worry, such as quiet hours."""

    level: Level
    topic: Topic
    text: Text
    details: tuple[Text, ...] = ()  # Such as what a sensor blinds.
    nudges: tuple[str, ...] = ()  # The ids of the open nudges that it is about.
    doses: bool = False  # Those nudges are doses.
    is_question: bool = False  # Its nudge asks whether the resident is back.
    is_check_in: bool = False  # Its nudge is the watch's, which can be called nothing.
    taken_on: Text | None = None  # Who is seeing to them.

    @property
    def sentences(self) -> list[Text]:
        return [self.text, *self.details, *filter(None, [self.taken_on])]

    def line(self, words: Wording) -> str:
        return words("verdict.space").join(map(words.say, self.sentences))


@dataclass(frozen=True, slots=True)
class Verdict:
    level: Level
    headline: Phrase
    last_seen: Text
    last_seen_at: datetime | None
    reasons: tuple[Reason, ...]  # The worst first.

    def lines(self, words: Wording) -> list[str]:
        """The headline, the last sign of life, and a line for each reason."""
        reasons = [reason.line(words) for reason in self.reasons]
        return [words.say(self.headline), words.say(self.last_seen), *reasons]


def judge_status(
    home: Home, status: HubStatus, doubts: Iterable[Text] = (), earlier: Iterable[Reason] = ()
) -> Verdict:
    """The verdict from what a command can find out about the hub."""
    can_send = status.services.get("output") != "offline"
    return judge(
        home, status.view, is_running=status.running and can_send, earlier=earlier, doubts=doubts
    )


def judge(
    home: Home,
    view: View,
    *,
    is_running: bool = True,
    earlier: Iterable[Reason] = (),
    doubts: Iterable[Text] = (),
) -> Verdict:
    """The verdict on a view. If the hub is not running, the view is the last that it had.

    A report is of a whole day, and adds what happened `earlier` and is now over.
    `doubts` are about the parts that have not passed their test in setup.
    """
    away = list(_away(view))
    reasons = [
        *([] if is_running else [Reason("act", "hub", phrase("verdict.stopped"))]),
        *_open_nudges(home, view),
        *(_unseen(home, view) if is_running and not away else ()),
        *earlier,
        *_lapses(view),
        *_sensors(home, view),
        *(Reason("look", "hub", doubt) for doubt in doubts),
        *_problems(home, view),
        *away,
        *_switched_off(view),
        *_duty(view),
    ]
    # A dose that is not answered may be only the sign of worse, so it comes second.
    reasons.sort(key=lambda reason: (LEVELS.index(reason.level), reason.doses))
    level = reasons[0].level if reasons else "well"
    headline = phrase("verdict.away_well" if away and level == "well" else f"verdict.{level}")
    last_seen = view.last_seen or phrase("carer.nothing_seen")
    return Verdict(level, headline, last_seen, view.last_seen_at, _bounded(reasons))


def past_alarms(stories: Iterable[Story], home: Home, view: View) -> Iterator[Reason]:
    """Each call for help, and each alarm that went to a carer, that has ended.

    Doses are left out, as is what ended badly: the view's lapses tell of those.
    """
    lapsed = {lapse.rule for lapse in view.lapses}
    for story in stories:
        if story.dose or story.outcome in (None, "replaced") or story.rule in MESSAGES:
            continue
        if story.homecoming or (story.caller and story.result == "skipped"):
            continue  # It has turned out to be nothing.
        if story.rule in lapsed and story.result not in ("done", "over", "sent"):
            continue
        is_for_carers = story.priority == "high" and not set(story.to).isdisjoint(home.carers)
        if story.told or is_for_carers or story.rule == HELP:
            key = "verdict.was_help" if story.rule == HELP else "verdict.was_alarm"
            when = _when(local_time(story.at, home.timezone), view)
            yield Reason("look", "alarm", phrase(key, when=when, text=quoted(story.text)))


def problem_for_carer(problem: Text) -> Text:
    """What is wrong, without its cause: that is the maker's, and in English."""
    if isinstance(problem, Phrase):
        kind = problem.key.removeprefix("notice.")
        if kind in catalogue("en")["page"]["troubles"]:
            return replace(problem, key=f"page.troubles.{kind}")
    return problem


def _bounded(reasons: list[Reason]) -> tuple[Reason, ...]:
    """The worst reasons and a count of the rest. Away, quiet and the like are always kept."""
    worries = [reason for reason in reasons if reason.level != "well"]
    if len(worries) <= MAX_REASONS:
        return tuple(reasons)
    rest = worries[MAX_REASONS - 1 :]
    more = Reason(rest[0].level, "hub", phrase("verdict.more", count=len(rest)))
    return (*worries[: MAX_REASONS - 1], more, *reasons[len(worries) :])


def _open_nudges(home: Home, view: View) -> Iterator[Reason]:
    """Alarms, and warnings that may become one. Doses that are due together are one reason."""
    together: dict[tuple[str, Level], list[NudgeView]] = {}
    for nudge in sorted(view.nudges, key=_rank):
        if level := _level_of(nudge, home):
            together.setdefault((nudge.group or nudge.id, level), []).append(nudge)
    for (_, level), nudges in together.items():
        first = nudges[0]
        taken_on = _who_is_seeing_to(nudges, view)
        text, *details = _words_for(nudges, home, view)
        if first.state and first.state not in _PLAIN_STATES and level != "well":
            details.append(first.state)
        if first.dose:
            details += _unwatched_doses({nudge.rule for nudge in nudges}, view.at, view)
        if level == "act" and not taken_on:
            details.append(phrase("verdict.not_taken_on"))
        yield Reason(
            level=level,
            topic="dose" if first.dose else "alarm",
            text=text,
            details=tuple(details),
            nudges=tuple(nudge.id for nudge in nudges),
            doses=bool(first.dose),
            is_question=first.rule == BACK_HOME,
            is_check_in=first.rule in watch.CHECK_INS,
            taken_on=taken_on,
        )


def _rank(nudge: NudgeView) -> tuple[bool, bool, float]:
    """A call for help or an alarm sensor leads, then other warnings, and each by age."""
    return not _is_emergency(nudge), nudge.priority != "high", nudge.at.timestamp()


def _is_emergency(nudge: NudgeView) -> bool:
    return nudge.rule == HELP or nudge.rule.startswith("alarm.")


def _level_of(nudge: NudgeView, home: Home) -> Level | None:
    """How much an open nudge matters to a carer. None for an ordinary reminder."""
    if nudge.rule in MESSAGES:
        return None
    if nudge.escalated or _is_emergency(nudge):
        return "act"
    if nudge.rule in _WATCH_RULES:
        return "look"
    is_for_carers = not set(nudge.to).isdisjoint(home.carers)
    if nudge.priority == "high":
        return "act" if is_for_carers else "look"
    if is_for_carers and nudge.priority != "low" and not home.reaches_resident(nudge.to):
        return "look"
    return "well" if nudge.dose else None


def _words_for(nudges: list[NudgeView], home: Home, view: View) -> list[Text]:
    """What a carer reads of an open nudge. Words that were meant for the resident are quoted."""
    first = nudges[0]
    when = _when(first.dose_due or first.since or first.at, view)
    if first.dose:
        return [phrase("verdict.dose_open", doses=[nudge.dose for nudge in nudges], when=when)]
    if first.rule == HELP and isinstance(first.text, Phrase):
        words = first.text.values.get("text", "…")
        return [
            phrase("verdict.help_silent" if words == "…" else "verdict.help", when=when, text=words)
        ]
    own_words = first.alarm or (None if home.reaches_resident(first.to) else first.text)
    if title := next((rule.title for rule in view.rules if rule.name == first.rule), None):
        return [phrase("verdict.titled", title=title, when=when), *filter(None, [own_words])]
    if own_words:
        return [phrase("verdict.raised", text=own_words, when=when)]
    return [phrase("verdict.warning_open", text=first.text, when=when)]


def name_of_taker(by: str) -> Text:
    """What to call whoever said "I'll see to it"."""
    is_nameless = by.partition(" ")[0] in ("command", "page", "chat")  # Given on the hub itself.
    return phrase("carer.a_carer") if is_nameless else by


def _who_is_seeing_to(nudges: list[NudgeView], view: View) -> Phrase | None:
    first = nudges[0]
    if not (first.taken_on_at and all(nudge.taken_on_at for nudge in nudges)):
        return None
    name = name_of_taker(first.taken_on_by or "command")
    return phrase("verdict.taken_on", name=name, when=_when(first.taken_on_at, view))


def _unseen(home: Home, view: View) -> Iterator[Reason]:
    """A long time with no sign of life, whether or not the home has the watch."""
    if view.last_seen_at is None:
        yield Reason("look", "unseen", phrase("verdict.never_seen"))
        return
    if any(nudge.rule in (watch.STILLNESS, watch.OUT) for nudge in view.nudges):
        return  # That nudge says it.
    now, is_out = view.at.timestamp(), view.someone_home is False
    unseen_s = now - view.last_seen_at.timestamp()
    still_since = max(view.last_seen_at, view.watching_since or view.last_seen_at)
    watched_s = now - still_since.timestamp()
    still_s = watched_s if _would_see_movement(home, view) else 0
    text = phrase("verdict.out" if is_out else "verdict.unseen", count=int(unseen_s // HOUR))
    # Where the watch runs, it decides when stillness is an alarm, and has asked at home first.
    has_watch = any(rule.name == watch.STILLNESS and rule.status == "on" for rule in view.rules)
    if still_s >= STILL_S and not has_watch:
        yield Reason("act", "unseen", text, (phrase("verdict.ring"),))
    elif watched_s >= STILL_S or _waking_s(still_since, still_s, home) >= STILL_BY_DAY_S:
        yield Reason("look", "unseen", text, (phrase("verdict.ring"),))
    elif unseen_s >= STILL_S:  # For part of that time the hub was off, or the resident was away.
        yield Reason("look", "unseen", phrase("verdict.unwatched", when=_when(still_since, view)))


def _would_see_movement(home: Home, view: View) -> bool:
    """With doors alone, or with a dead motion sensor, a quiet day is no proof of stillness."""
    unread = {fault.sensor for fault in view.faults if fault.is_unread}
    motion = {name for names in home.motion_by_room.values() for name in names}
    return bool(motion) and motion.isdisjoint(unread) and view.someone_home is not False


def _waking_s(since: datetime, length_s: float, home: Home) -> float:
    """How much of a stretch lies between the home's morning and its bedtime."""
    day, step_s = Window(home.times.morning_at, home.times.bedtime), 300
    count = int(min(length_s, DAY_S) // step_s)
    steps = (since + timedelta(seconds=n * step_s) for n in range(count))
    return step_s * sum(day.holds(second_of_day(at)) for at in steps)


def _lapses(view: View) -> Iterator[Reason]:
    """Doses and warnings that ended badly. Doses that went the same way together share a line."""
    ordered = sorted(view.lapses, key=lambda lapse: (-lapse.at.timestamp(), lapse.kind))
    for (at, kind), group in groupby(ordered, key=lambda lapse: (lapse.at, lapse.kind)):
        lapses = list(group)
        key: str = "help" if lapses[0].rule == HELP else kind
        if kind == "missed" and _unwatched_doses({lapse.rule for lapse in lapses}, at, view):
            key = "unknown"
        texts = [quoted(lapse.text) for lapse in lapses]
        text = phrase(f"verdict.lapse.{key}", texts=texts, when=_when(at, view))
        yield Reason("look", "alarm" if kind in ("unanswered", "stranger") else "dose", text)
    if low := [r.medicine.name for r in view.rules if r.medicine and r.medicine.is_stock_low]:
        yield Reason("look", "dose", phrase("verdict.stock_low", names=low))


def _unwatched_doses(rules: set[str], at: datetime, view: View) -> tuple[Text, ...]:
    """A warning that these doses may have been taken, if their pillbox was dead at that time."""
    dead = [
        fault.sensor
        for fault in view.faults
        if fault.is_unread and not rules.isdisjoint(fault.rules) and (fault.since or at) <= at
    ]
    return (phrase("verdict.maybe_taken", names=dead),) if dead else ()


def _sensors(home: Home, view: View) -> Iterator[Reason]:
    """Each sensor that cannot be read or needs a battery, with the reminders that depend on it."""
    unread = [fault for fault in view.faults if fault.is_unread]
    if len(unread) <= MAX_NAMED_SENSORS:
        for fault in unread:
            yield _unread_sensor(fault, home, view)
    else:
        names = [fault.sensor for fault in unread]
        text = phrase("verdict.many_unread", count=len(unread), names=names)
        yield Reason("look", "sensor", text, _blinded(unread, "verdict.blinds", view))
    if low := [fault for fault in view.faults if not fault.is_unread]:
        names = [fault.sensor for fault in low]
        text = phrase("verdict.battery_low", count=len(low), names=names)
        yield Reason("look", "battery", text, _blinded(low, "verdict.would_blind", view))


def _unread_sensor(fault: SensorFault, home: Home, view: View) -> Reason:
    name, sensor = fault.sensor, home.sensors.get(fault.sensor)
    text = phrase("verdict.stuck" if fault.is_stuck else "verdict.never_read", name=name)
    if fault.since:
        text = phrase("verdict.unread", name=name, when=_when(fault.since, view))
    details: list[Text] = [phrase("verdict.battery_flat")] if fault.is_battery_low else []
    if sensor and sensor.kind == "motion":
        details.append(phrase("verdict.no_movement_seen"))
    details += losses_without([sensor] if sensor else [])
    return Reason("look", "sensor", text, (*details, *_blinded([fault], "verdict.blinds", view)))


def _blinded(faults: list[SensorFault], key: str, view: View) -> tuple[Text, ...]:
    needing = {name for fault in faults for name in fault.rules}
    # The watch has other sensors to go by, and has a rule of its own for when it has none.
    labels = [_label(r) for r in view.rules if r.name in needing and r.name not in _WATCH_RULES]
    return (phrase(key, rules=labels),) if labels else ()


def _problems(home: Home, view: View) -> Iterator[Reason]:
    """What is wrong with the hub itself, and with its ways of reaching people."""
    if not home.reaches_outside(home.carers_or_stand_ins):
        yield Reason("look", "hub", phrase("notice.nobody_outside"))
    elif view.would_die_unnoticed:  # It is running now, so this is no worry yet.
        yield Reason("well", "hub", phrase("silence.unwatched"))
    seen: list[Text] = []
    for problem in view.problems:
        if isinstance(problem, Phrase) and problem.key in _SENSOR_PROBLEMS and view.faults:
            continue
        text = problem_for_carer(problem)
        # The carer's words for one mistake in a file are those for any other.
        mark = text.key if isinstance(text, Phrase) and text.key.endswith("file_broken") else text
        if mark not in seen:
            seen.append(mark)
            yield Reason("look", "hub", text)


def _away(view: View) -> Iterator[Reason]:
    if view.away:
        yield Reason("well", "away", phrase("verdict.away"), _until(view.away_until, view))


def _until(ends: datetime | None, view: View) -> tuple[Text, ...]:
    return (phrase("verdict.until", when=_when(ends, view)),) if ends else ()


def _switched_off(view: View) -> Iterator[Reason]:
    """What someone has silenced on purpose."""
    if view.quiet:
        yield Reason("well", "quiet", phrase("verdict.quiet"), _until(view.quiet_until, view))
    if off := [_label(r) for r in view.rules if r.needs_carer_to_stop and r.status == "paused"]:
        yield Reason("well", "paused", phrase("verdict.paused", rules=off))


def _duty(view: View) -> Iterator[Reason]:
    """Whose turn it is, where carers take turns. Each might otherwise think it the other's."""
    if view.on_duty:
        names = [phrase("verdict.person", name=name) for name in view.on_duty]
        yield Reason("well", "duty", phrase("verdict.on_duty", names=names))


def _label(rule: RuleView) -> Text:
    """A rule as a carer knows it: by its medicine, its title or its words."""
    if rule.medicine:
        return rule.medicine.name
    words = rule.title or (rule.say[0] if rule.say else "") or rule.name
    if isinstance(words, str) and len(words) > MAX_QUOTE:  # Better one whole sentence than a stump.
        first = re.split(r"(?<=\w{4}[.!?]) |(?<=[。！？])", words)[0]
        if len(first) <= 2 * MAX_QUOTE:
            return phrase("verdict.quoted", text=PLACEHOLDER.sub("…", first))
    return phrase("verdict.quoted", text=quoted(words))


def _when(at: datetime, view: View) -> Phrase:
    """An instant, for after "since" or "until": "14:05" today, and else with its day."""
    key = {0: "today", -1: "yesterday", 1: "tomorrow"}.get((at.date() - view.at.date()).days, "on")
    return phrase(f"verdict.when.{key}", at=at.isoformat())
