"""One rule at work: when it fires, and what it remembers."""

from math import inf

from hub.core.context import Context
from hub.core.effects import Haste
from hub.core.nudges import carer, content, doubt
from hub.core.nudges.doubt import SAME_ANSWER_S
from hub.core.nudges.nudge import DOSES_APART_S, Firing, Nudge
from hub.core.nudges.outbox import Outbox, Tell
from hub.core.nudges.phases import Move, Phase
from hub.core.nudges.record import Record
from hub.core.nudges.switching import switch
from hub.core.state import Doc, pack, unpack
from hub.messages.events import Dropped, Ending
from hub.messages.phrase import Text, phrase
from hub.triggers.book import Instead, Rule
from hub.triggers.calendar import around, day_of
from hub.triggers.calls import Standing
from hub.triggers.compile import Compiler
from hub.triggers.foresight import forestalled_by, next_time
from hub.triggers.scene import Hit, Scene, Truth
from hub.triggers.states import MIDNIGHT
from hub.triggers.syntax import Moment, Schedule, State

MAX_LOOKS_BACK = 20
EARLY_S = 3600  # With no `early_by`, a done counts for a clock time this far ahead.
CHATTY_S = 10  # A Python trigger that changes its blackboard this often is not saved each time.


class RunningRule:
    __slots__ = (
        *(
            "rule",
            "record",
            "nudge",
            "moment",
            "state",
            "until",
            "reads",
            "woken_by",
            "rank",
            "wake_at",
        ),
        *("queued_at", "context", "outbox", "_insteads", "slots", "_board_changed_at"),
    )

    def __init__(self, rule: Rule, doc: Doc, context: Context, outbox: Outbox, rank: int) -> None:
        """`doc` is its stored page. Within a step, rules are looked at in order of `rank`."""
        self.rule, self.context, self.outbox, self.rank = rule, context, outbox, rank
        self.record = unpack(Record, doc)
        self.nudge: Nudge | None = None
        if "nudge" in doc:
            firing = unpack(Firing, doc["nudge"])
            firing.text = content.translated(firing.text, rule, context.home.language)
            self.nudge = Nudge(firing, rule, context, outbox)
        compiler = Compiler(context.home, context.facts, context.diaries)
        self.moment = compiler.moment(rule.when) if isinstance(rule.when, Moment) else None
        self.state = compiler.state(rule.when) if isinstance(rule.when, State) else None
        self.until = compiler.recalled(rule.until) if rule.until else None
        self._insteads = tuple(
            (other, compiler.guard(other.state)) for other in rule.instead if other.state
        )
        self.reads = (*compiler.reads, *["entering_home"] * rule.on_arrival)
        self.woken_by = (*compiler.woken_by, *[("entering_home", "on")] * rule.on_arrival)
        self.slots = tuple(compiler.slots)
        self.wake_at = self.queued_at = inf
        self._board_changed_at = -inf

    @property
    def snoozed_until(self) -> float | None:
        record = self.record
        return None if record.snoozed_at is None else record.snoozed_at + record.snooze_s

    @property
    def paused_until(self) -> float | None:
        record = self.record
        return (record.on_since_at or 0) + record.pause_s if record.pause_s else None

    @property
    def early_s(self) -> int:
        """How long before a firing a done counts for it."""
        return max(self.rule.early_by or EARLY_S, DOSES_APART_S * self.record.moved)

    @property
    def listening(self) -> bool:
        record = self.record
        return not (record.paused or record.broken or (record.retired and not self.nudge))

    def scene(self, *, on_a_copy: bool = False) -> Scene:
        """What its trigger sees just now. A look `on_a_copy` of its memory changes nothing."""
        context, record = self.context, self.record
        memory = dict(record.memory) if on_a_copy else record.memory
        since = record.on_since_at or 0, record.done_at or 0
        return Scene(
            context.home, context.clock, context.clock.now, memory, *since, self.rule.late_by
        )

    def look_back(self, stopped_at: float) -> None:
        """Before a start: a state that the clock alone made false meanwhile may fire again."""
        record, clock, at = self.record, self.context.clock, stopped_at
        if record.broken:  # Perhaps it only tripped over something that has passed.
            record.broken = None
            self.save()
        now, memory = clock.now, dict(record.memory)
        for _ in range(MAX_LOOKS_BACK):
            if not (self.state and record.true and at < now):
                break
            clock.move_to(at)
            scene = self.scene()
            scene.memory = memory
            truth, at = self.state.truth(scene), max(scene.wake_at, at + 1)
            clock.move_to(now)
            if truth is False:
                self._judge(False, scene)

    def evaluate(self, cause_at: float, verdict: Truth = None, *, speak: bool = True) -> None:
        """`cause_at` dates the id of a firing; `verdict` is a Python trigger's, if it gave one."""
        pause_ends_at = self.paused_until
        if pause_ends_at is not None and self.context.clock.now >= pause_ends_at:
            switch(self, True)
        scene = self.scene()
        scene.wake(self.paused_until or inf)
        if self.listening:
            other = None
            if self._insteads or self.until:
                holding = [other for other, state in self._insteads if state.truth(scene)]
                other = holding[0] if holding else None
                if self.until and self.until.hit(scene):
                    self._complete("resolved", carer.answered_by(self.rule))
                scene.due, scene.in_gap, scene.events, scene.refused = None, False, (), None
                scene.unseen.clear()
            if self.moment:
                hit = self.moment.hit(scene)
            else:
                hit = self._judge(self.state.truth(scene) if self.state else verdict, scene)
            if hit:
                self._fire(hit, other, cause_at, scene)
            elif scene.refused and scene.refused.timed and self._in_season(scene.refused):
                self._note_if_forestalled(scene)
        if speak and (self.nudge or self.record.snoozed_at is not None):
            self._tend(scene)
        if scene.drifted:
            self.save(Haste.NOW if scene.changed else Haste.SOMETIME)
        self.wake_at = scene.wake_at

    def _judge(self, truth: Truth, scene: Scene) -> Hit | None:
        """A state's truth to a firing: as it comes true, and again after each cooldown."""
        record = self.record
        if truth is False and record.true:
            record.true = False
            self.close("resolved")
            self.save()
        if not truth:
            return None
        if self.rule.cooldown and (self.nudge or not record.true) and not scene.in_gap:
            if scene.now < (rested_at := self._rested_at()):
                scene.wake(rested_at)
                return None
        elif record.true and not scene.anew and not self._recheck_is_due(scene):
            return None
        if not self._in_season(Hit(scene.now)):
            scene.wake(scene.clock.steady(around(MIDNIGHT, scene.clock.wall, scene.home)[1]))
            return None
        record.true = True
        self.save()
        scene.wake(scene.now + (self.rule.cooldown or inf))
        return Hit(scene.now) if scene.due is None else Hit(scene.due, timed=True)

    def _recheck_is_due(self, scene: Scene) -> bool:
        record, recheck = self.record, self.rule.recheck
        if not recheck or self.nudge or (record.done_at or -inf) < (record.last_fired_at or inf):
            return False
        due = (record.done_at or 0) + recheck
        scene.wake(due if scene.now < due else inf)
        return scene.now >= due and not scene.in_gap

    def _rested_at(self) -> float:
        last = self.record.last_fired_at
        return -inf if last is None else last + (self.rule.cooldown or 0)

    def _fire(self, hit: Hit, other: Instead | None, cause_at: float, scene: Scene) -> None:
        """`other` is the first [[instead]] that holds."""
        rule, record, context, outbox = self.rule, self.record, self.context, self.outbox
        if record.retired or not self._in_season(hit):
            return None
        if self.until and rule.until != rule.when and self.until.came_since(hit, scene):
            return context.emit(Dropped(context.at(), rule.name, "already dealt with"))
        if rule.cooldown and scene.now < self._rested_at() and not self._recheck_is_due(scene):
            return context.emit(Dropped(context.at(), rule.name, "cooldown"))
        text = content.sentence((other and other.say) or rule.say, record.count, scene, context)
        if self._was_done_early(hit, text):
            return None
        if hit.skipped:
            news = phrase("notice.missed_earlier", count=hit.skipped, text=text)
            tell: Tell = "nobody" if rule.priority == "low" else "all"
            last = None if hit.skipped_at is None else context.at(hit.skipped_at)
            outbox.notice("missed", news, tell=tell, rule=rule.name, due=last)
        if not (rule.to or rule.escalate):
            self._count_firing()
            return context.emit(Dropped(context.at(), rule.name, "silent"))
        if context.clock.present - hit.due > rule.late_by:
            return outbox.missed(rule, text, context.at(hit.due))
        # A rule that only acts on the house makes no sound, and an iron must not stay on all night.
        outputs = context.home.outputs
        named = hit.named or (bool(rule.to) and all(outputs[name].ACTS for name in rule.to))
        hushed = rule.priority == "low" and not named and outbox.quiet.until() is not None
        if hushed and not rule.escalate and set(context.home.carers).isdisjoint(rule.to):
            return context.emit(Dropped(context.at(), rule.name, "quiet"))
        if self.nudge and self.nudge.give_way(hit.due):
            record.doses -= 1
        if hit.due < context.forgot_until:
            scene.unseen.append("")
        words = doubt.at_firing(text, scene.unseen, hit.due, rule, record, context)
        self._count_firing()
        # The same inputs give the same id, so that a firing redone after a crash is not said twice.
        dated = round(hit.token or (hit.due if hit.timed else max(cause_at, scene.on_since)))
        replaced = self.nudge.firing if self.nudge and scene.now < self.nudge.expires_at else None
        climbing = replaced if self.nudge and self.nudge.still_escalating else None
        card = ["tablet"] if content.needs_card(rule, context) else []
        firing = Firing(
            id=f"{rule.name}-{dated}-{record.count}",
            text=words,
            to=[*rule.to, *card],
            phase=Phase.DUE,
            fired_at=scene.now,
            first_at=climbing.first_at if climbing else scene.now,
            due_at=hit.due,
            named=named,
            timed=hit.timed and isinstance(rule.when, Moment),
            grave=rule.is_safety_critical,
            told=replaced.told if replaced else [],
            steps=climbing.steps if climbing else 0,
            silent=card,
        )
        if rule.reword and words is text:  # A model is not trusted to keep the doubt.
            firing.reword = {"keep": [*(other or rule).keep], "avoid": [*(other or rule).avoid]}
        self.nudge = Nudge(firing, rule, context, outbox)
        return self.save()

    def _note_if_forestalled(self, scene: Scene) -> None:
        """ "At 9 while pillbox has not opened" is silent on a good day. The report must know."""
        if found := forestalled_by(self.moment, scene):
            sensor, done = f"sensor {found[0]}", self.context.at(found[1])
            self.context.emit(
                Dropped(self.context.at(), self.rule.name, "not needed", sensor, done)
            )

    def _count_firing(self) -> None:
        rule, record, context = self.rule, self.record, self.context
        record.count, record.doses = record.count + 1, record.doses + 1
        record.last_fired_at, record.early_at, record.moved = context.clock.now, None, False
        record.retired = rule.once or record.doses >= (rule.times or inf)
        context.flags_to_set += [(rule.name, flag, on) for flag, on in rule.set]
        self.save()

    def _was_done_early(self, hit: Hit, text: str) -> bool:
        record, context = self.record, self.context
        early_at = record.early_at
        if early_at is None or early_at < hit.due - self.early_s:
            return False
        if self.nudge:  # The one before is long unanswered, and must not be repeated as this one.
            self.close("expired")
        done = context.at(early_at)
        context.emit(
            Dropped(context.at(), self.rule.name, "done early", record.early_by, done, text)
        )
        self._count_firing()
        return True

    def open(self, text: Text, told: list[str]) -> None:
        """Fire one of the hub's own rules. Those `told` hear how it ends."""
        now, rule = self.context.clock.now, self.rule
        self._count_firing()
        name = f"{rule.name}-{round(self.context.clock.wall)}-{self.record.count}"
        firing = Firing(name, text, [*rule.to], Phase.DUE, now, now, now, named=True, told=told)
        self.nudge = Nudge(firing, rule, self.context, self.outbox)

    def _in_season(self, hit: Hit) -> bool:
        rule, clock = self.rule, self.context.clock
        if not (rule.date or rule.start_date or rule.end_date):
            return True
        day = day_of(clock.on_wall(hit.due if hit.timed else clock.now), self.context.home)
        return rule.in_season(day)

    def _tend(self, scene: Scene) -> None:
        nudge, until = self.nudge, self.snoozed_until
        if until is not None and scene.now >= until:
            if nudge:
                nudge.move(Move.END_SNOOZE, until)
            self.record.snoozed_at = until = None
            self.save()
        scene.wake(inf if until is None else until)
        if not nudge:
            return None
        if scene.now >= nudge.expires_at:
            nudge.escalate(until)  # In case that fell due in downtime.
            return self._give_up(nudge, inf)
        if nudge.held == "quiet" and nudge.crowds(next_at := next_time(self.moment, scene)):
            return self._give_up(nudge, next_at)
        if self.rule.on_arrival and "on" in (self.context.facts["entering_home"].hits or ()):
            nudge.move(Move.ARRIVE, scene.now)
        nudge.changed |= doubt.add_if_unwatched(nudge.firing, self.rule, self.context)
        scene.wake(nudge.tend(until))
        if nudge.changed:
            nudge.changed = False
            self.save()
        return None

    def _give_up(self, nudge: Nudge, next_at: float) -> None:
        if nudge.give_way(next_at) and self.rule.times:  # A course keeps all its doses.
            self.record.doses, self.record.retired = self.record.doses - 1, False
        self.close("expired")

    def close(self, why: Ending, by: str | None = None) -> None:
        if nudge := self.nudge:
            self.nudge = None
            nudge.close(why, by)
            self.save()

    def done(self, by: str) -> float | None:
        """Someone says so. Returns the coming firing that this counts for, if there is one."""
        now = self.record.done_at = self.context.clock.now
        self.save()
        by_the_clock = self.rule.when and any(
            isinstance(n, Schedule) for n in self.rule.when.walk()
        )
        ahead_s = self.rule.early_by or (EARLY_S if by_the_clock else 0)
        next_at = next_time(self.moment, self.scene())
        counts = self._complete("done", by, early=self.listening and next_at - now <= ahead_s)
        return next_at if counts and next_at - now <= ahead_s else None

    def _complete(self, why: Ending, by: str, *, early: bool = False) -> bool:
        """Close the open nudge. With none, it may count for the next: returns whether it does."""
        record, now = self.record, self.context.clock.now
        if self.nudge:
            record.answered_at, record.answered_by, record.snoozed_at = now, by, None
            self.close(why, by)
        elif (early or self.rule.early_by) and now - (record.answered_at or -inf) > SAME_ANSWER_S:
            record.early_at, record.early_by = now, by
            self.save()
            return True
        return False

    def snooze(self, seconds: int) -> None:
        self.record.snoozed_at, self.record.snooze_s = self.context.clock.now, seconds
        self.outbox.withdraw(self.rule.name, dealt_with=True)
        self.save()

    def set_aside(self, error: str) -> None:
        self.record.broken = error
        text = phrase("notice.rule_broken", rule=self.rule.name, error=error)
        self.outbox.notice("rule_broken", text, rule=self.rule.name)
        self.save()

    def hear_script(self, result: Standing) -> Truth:
        """Keep what its Python trigger remembers, and give its verdict."""
        record, now = self.record, self.context.clock.now
        if "error" in result:
            self.set_aside(result["error"])
            return None
        if result["board"] != record.board:
            chatty = now - self._board_changed_at < CHATTY_S
            same_keys = result["board"].keys() == record.board.keys()
            record.board, self._board_changed_at = result["board"], now
            self.save(Haste.SOMETIME if chatty and same_keys else Haste.NOW)
        return result["truth"]

    def save(self, haste: Haste = Haste.NOW) -> None:
        self.context.save(f"rule:{self.rule.name}", self._packed, haste)

    def _packed(self) -> Doc:
        return pack(self.record) | ({"nudge": pack(self.nudge.firing)} if self.nudge else {})
