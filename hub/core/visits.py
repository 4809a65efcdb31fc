"""Follows the visits that rule files arrange: when one is in its time, and whether anyone came.

Each visit gets one notice, which the report repeats. It is sent if nobody was seen to come.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from math import inf

from hub.core.context import Context
from hub.core.effects import Haste
from hub.core.evidence import Sign, Source, room_of
from hub.core.nudges import firing
from hub.core.nudges.running_rule import RunningRule
from hub.core.pet_motion import PetMotion
from hub.core.signs import CONFIRMING_S, DOORSTEP_S, SAME_USE_S, Signs
from hub.core.state import Docs, pack, unpack
from hub.home.times import DAY_S
from hub.messages.phrase import phrase
from hub.triggers import visits
from hub.triggers.calendar import day_of
from hub.triggers.clock import LONGEST_BLIND_S
from hub.triggers.scene import AWAY, Fact
from hub.triggers.visits import NOTICE_KIND, SLACK_S, Span

DOC = "visits"
VERSION = 1
LOOK_BACK_S = visits.LONGEST_S + DAY_S
LOOK_AHEAD_S = DAY_S
STAY_S = 10 * 60  # A visit lasts at least this long, or half of its time if that is less.


@dataclass(slots=True)
class _Gaps:
    """When an outside door could not be read or stood open. Times are steady seconds."""

    since_at: float | None = None  # The start of the present gap, if there is one.
    # The last gap that is over, and was long enough to hide a visit.
    long_since_at: float = 0
    long_until_at: float = 0


@dataclass(slots=True)
class _Traffic:
    """Whether anyone was seen indoors on either side of the outside door's last use."""

    used_at: float | None = None
    was_someone_in: bool = True
    is_someone_in: bool = True
    # The last time between two uses in which a visitor may have been inside, and its first door.
    stay_since_at: float = 0
    stay_s: float = 0
    stay_door: str = ""
    door: str = ""  # That of the last use,
    opened_at: float = 0  # and when that began.


class Visits:
    """Each visit's rule keeps the start of its last visit that has had its notice."""

    def __init__(
        self,
        context: Context,
        signs: Signs,
        pet_motion: PetMotion | None,
        rules: list[RunningRule],
        docs: Docs,
    ) -> None:
        self._signs = signs
        self._pet_motion = pet_motion
        self._traffic = unpack(_Traffic, docs.get(DOC, {}).get("traffic", {}))
        self._context = context
        self._rules = [run for run in rules if run.rule.visitor]
        self._doors = context.home.outside_doors
        self._sees_indoors = any(s is not Source.OUTSIDE_DOOR for s in signs.sources.values())
        self._gaps = unpack(_Gaps, docs.get(DOC, {}).get("gaps", {}))
        self.one_is_in_its_time = False
        self.wake = -inf  # When `step` is due even if no door opens.

    def look_again(self) -> None:
        """Make the next step look at every visit: a calendar, a pause or the clock has changed."""
        self.wake = -inf

    def step(self, changed: Mapping[str, Fact]) -> bool:
        """Work out `one_is_in_its_time`, and give the notices that are due. True if it looked."""
        clock = self._context.clock
        has_news = self._rules and (
            self._follow_traffic() or any(door in changed for door in self._doors)
        )
        if self.wake > clock.now and not has_news:
            return False
        self._follow_gaps()
        self.one_is_in_its_time = False
        self.wake = clock.now + LOOK_AHEAD_S if self._rules else inf
        for run in self._rules if clock.trusted else ():
            resumes_at = (run.paused_until or inf) if run.record.paused else -inf
            if clock.now < resumes_at:
                self.wake = min(self.wake, resumes_at)
            else:
                self._follow(run)
        return True

    def _follow(self, run: RunningRule) -> None:
        """Look at each of one rule's visits that is near the present."""
        clock, record = self._context.clock, run.record
        for span in sorted(self._spans_near_now(run)):
            opens_at, closes_at = (
                clock.steady(span.start - SLACK_S),
                clock.steady(span.end + SLACK_S),
            )
            if clock.now < opens_at:
                self.wake = min(self.wake, opens_at)
                return
            is_over = clock.now >= closes_at
            if not is_over:
                self.one_is_in_its_time = True
                self.wake = min(self.wake, closes_at)
            on_since_at = clock.now if record.paused else record.on_since_at or 0
            if span.start != record.last_visit and closes_at > on_since_at:
                self._give_notice(run, span, was_known_in_time=on_since_at <= opens_at + SLACK_S)
            if is_over and not record.retired and self._is_the_last(run, span):
                firing.count_firing(run)

    def _spans_near_now(self, run: RunningRule) -> Iterator[Span]:
        """A rule's visits from the last that has had its notice, up to a day from now."""
        context, rule, wall = self._context, run.rule, self._context.clock.wall
        last = run.record.last_visit
        after = wall - LOOK_BACK_S
        if last is not None and after < last <= wall + SLACK_S:  # Else the clock was wrong then.
            after = last - 1
        for start in visits.starts_in(rule.when):
            for span in visits.spans(start, rule.lasts, after, context.home, context.diaries):
                if span.start > wall + LOOK_AHEAD_S + SLACK_S:
                    break
                if rule.is_within_dates(day_of(span.start, context.home)):
                    yield span

    def _is_the_last(self, run: RunningRule, span: Span) -> bool:
        """Whether a rule names only dates, and has no visit after this one."""
        if not run.rule.once:
            return False
        starts, home = visits.starts_in(run.rule.when), self._context.home
        return not any(any(visits.spans(start, None, span.start, home, {})) for start in starts)

    def _give_notice(self, run: RunningRule, span: Span, *, was_known_in_time: bool) -> None:
        """Record that someone came once they have left, or else how the visit's time ended."""
        context, clock = self._context, self._context.clock
        opens_at, closes_at = clock.steady(span.start - SLACK_S), clock.steady(span.end + SLACK_S)
        openings = ((context.facts[door].last_at.get("on", -inf), door) for door in self._doors)
        opened_at, door = max(openings, default=(-inf, ""))
        details, traffic = {}, self._traffic
        is_long_enough = traffic.stay_s >= min(STAY_S, (span.end - span.start) / 2)
        if is_long_enough and opens_at <= traffic.stay_since_at <= closes_at:
            outcome = "came" if traffic.door == traffic.stay_door else "came_by_two_doors"
            details = {
                "door": traffic.stay_door,
                "at": context.at(traffic.stay_since_at).isoformat(),
                "last_door": traffic.door,
                "last_at": context.at(traffic.opened_at).isoformat(),
            }
        elif clock.now < closes_at:
            return
        elif opens_at <= opened_at <= closes_at:
            outcome = "unsure"
            details = {"door": door, "at": context.at(opened_at).isoformat()}
        elif context.facts[AWAY].on or context.facts[AWAY].last_at.get("off", -inf) > opens_at:
            outcome = "away"
        elif not (was_known_in_time and self._doors):
            outcome = "unknown"
        elif self._could_have_missed_it(opens_at, closes_at):
            outcome = "unseen"
        else:
            outcome = "nobody"
        start, end = context.local(span.start), context.local(span.end)
        text = phrase(
            f"visit.{outcome}",
            visitor=run.rule.visitor,
            since=start.isoformat(),
            until=end.isoformat(),
            **details,
        )
        to = run.rule.to if outcome in ("nobody", "unseen", "unsure") else ()
        run.outbox.notice_to(to, NOTICE_KIND, text, rule=run.rule.name, due=start)
        run.record.last_visit = span.start
        run.save()

    @property
    def _has_come_in(self) -> bool:
        """Whether the door's last use was more than the resident's going out or coming home.

        Their going out leaves nobody inside, and their coming home finds nobody there. Where
        no sensor could show that, any use will do.
        """
        traffic = self._traffic
        is_away = bool(self._context.facts[AWAY].on)
        return (
            is_away or not self._sees_indoors or (traffic.was_someone_in and traffic.is_someone_in)
        )

    def _follow_traffic(self) -> bool:
        """Take in this step's uses of the door and signs indoors. True if that brought news."""
        traffic, before = self._traffic, replace(self._traffic) if self._signs.fresh else None
        for sign in self._signs.fresh:
            if sign.at_outside_door:
                is_new_use = sign.seen_at - (traffic.used_at or -inf) > SAME_USE_S
                if is_new_use and not sign.is_late_closing:
                    traffic.is_someone_in = traffic.is_someone_in or self._has_moved_about()
                    if traffic.used_at and self._has_come_in:
                        traffic.stay_since_at, traffic.stay_door = traffic.opened_at, traffic.door
                        traffic.stay_s = sign.seen_at - traffic.used_at
                    traffic.was_someone_in = traffic.is_someone_in
                    traffic.door, traffic.opened_at = sign.sensor, sign.seen_at
                traffic.used_at, traffic.is_someone_in = sign.seen_at, False
            elif not (self._may_be_the_pet(sign) or self._may_be_of_who_left(sign)):
                traffic.is_someone_in = True
        walk = self._pet_motion and self._pet_motion.walk
        if walk and walk.outlasts_a_pet and not traffic.is_someone_in:
            traffic.is_someone_in = True
        elif before in (None, traffic):
            return False
        self._save()
        return True

    def _has_moved_about(self) -> bool:
        """Whether two rooms have had a pulse since the door's last use. One alone may be stray."""
        context, since_at = self._context, (self._traffic.used_at or inf) + DOORSTEP_S
        rooms = {
            room_of(context.home.sensors[name])
            for name, source in self._signs.sources.items()
            if source is Source.MOTION and context.facts[name].last_at.get("on", -inf) > since_at
        }
        return len(rooms) > 1

    def _may_be_of_who_left(self, sign: Sign) -> bool:
        """Whether this is motion in one room just after the door, which may be a late report."""
        is_motion = self._signs.sources.get(sign.sensor) is Source.MOTION
        is_soon = sign.seen_at - (self._traffic.used_at or -inf) < CONFIRMING_S
        return is_motion and is_soon and not sign.is_walk

    def _may_be_the_pet(self, sign: Sign) -> bool:
        is_of_mat = self._signs.sources.get(sign.sensor) is Source.RESTING_PLACE
        return is_of_mat and self._context.home.pets

    def _save(self) -> None:
        doc = {"version": VERSION, "gaps": pack(self._gaps), "traffic": pack(self._traffic)}
        self._context.save(DOC, lambda: doc, Haste.SOON)

    def _follow_gaps(self) -> None:
        """Note when someone begins, or ceases, to be able to come in unnoticed."""
        gaps, now = self._gaps, self._context.clock.now
        doors = (self._context.facts[door] for door in self._doors if self._rules)
        since = [door.changed_at or now for door in doors if door.is_unread or door.on]
        if bool(since) == (gaps.since_at is not None):
            return
        if gaps.since_at is not None and now - gaps.since_at > LONGEST_BLIND_S:
            gaps.long_since_at, gaps.long_until_at = gaps.since_at, now
        gaps.since_at = min(since, default=None)
        self._save()

    def _could_have_missed_it(self, opens_at: float, closes_at: float) -> bool:
        """Whether the hub was off, or a door unwatched, for enough of this time to hide a visit."""
        gaps, clock = self._gaps, self._context.clock
        spans = [clock.long_gap_at, (gaps.long_since_at, gaps.long_until_at)]
        if gaps.since_at is not None:
            spans.append((gaps.since_at, clock.now))
        return any(
            min(until, closes_at) - max(since, opens_at) > LONGEST_BLIND_S for since, until in spans
        )
