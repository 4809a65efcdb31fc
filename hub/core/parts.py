"""The parts of the core, built for one edition of the home and its rules."""

from hub.core.context import Context
from hub.core.doses import timetable
from hub.core.effects import Haste
from hub.core.facts.activity_facts import ActivityFacts
from hub.core.facts.away import AwayFacts
from hub.core.facts.calendars import Calendars
from hub.core.facts.flags import Flags
from hub.core.facts.health import Health
from hub.core.facts.house import House
from hub.core.forecast import Circumstances, flags_set_by_people
from hub.core.ledger import Ledger
from hub.core.migration.last_sign import with_one_last_sign
from hub.core.nudges import built_in, carer, help_call
from hub.core.nudges.nudge import Nudge
from hub.core.nudges.outbox import Outbox
from hub.core.nudges.record import Record
from hub.core.nudges.running_rule import RunningRule
from hub.core.nudges.stored import Firing
from hub.core.pet_motion import PetMotion
from hub.core.rules import alarms, dangers, edits, undo
from hub.core.scripts import Scripts
from hub.core.signs import Signs
from hub.core.state import Doc, Docs, unpack
from hub.core.visits import Visits
from hub.core.watch.empty_house import EmptyHouse
from hub.core.watch.not_left import NotLeft
from hub.core.watch.stayed_behind import StayedBehind
from hub.core.watch.watch import Watch
from hub.messages.events import PRIORITIES, Delivery
from hub.messages.phrase import Phrase, phrase
from hub.triggers.book import Book, Rule
from hub.triggers.duty import Rota
from hub.triggers.empty_house import BACK_HOME, EMPTY_HOUSE
from hub.triggers.scene import AWAY, Fact
from hub.triggers.watch import BLIND, CHECK_INS, NOT_LEFT, STOVE

_OWN_DOCS = (
    "hub",
    "signs",
    "pet_motion",
    "watch",
    "empty_house",
    "not_left",
    "stayed_behind",
    "visits",
    "habits",
    "activities",
    "notices",
    "health",
    "quiet",
    "shared",
    "flags",
)


class Parts:
    def __init__(self, book: Book, docs: Docs, context: Context, *, live: bool) -> None:
        """Build every part of the core for a home and its rules, from the saved state in `docs`."""
        self.context = context
        docs = with_one_last_sign(docs)
        self.house = House(context, docs, heartbeats=live)
        self.signs = Signs(context, docs)
        self.pet_motion = (
            PetMotion(context, self.house, self.signs, docs) if book.home.pets else None
        )
        self.activities = ActivityFacts(context, self.house, self.signs, docs)
        self.outbox = Outbox(context, docs, self._note_result, awaits_receipts=live)
        self.outbox.on_stand_ins = self._note_stand_ins
        self.health = Health(
            context, self.house, self.outbox, docs, self._rules_reading, self._label_of
        )
        self.watch = None
        self.empty_house = None
        self.not_left = None
        # A trial of one rule has no watch.
        if not book.rules.keys().isdisjoint((*CHECK_INS, BLIND, STOVE)):
            self.watch = Watch(
                context, self.house, self.signs, self.pet_motion, self.health, self.outbox, docs
            )
            stayed_behind = StayedBehind(context, self.signs, self.pet_motion, self.outbox, docs)
            self.not_left = NotLeft(
                context, self.house, self.signs, self.watch.last_seen, stayed_behind, docs
            )
            self.empty_house = EmptyHouse(
                context, self.house, self.signs, self.not_left, docs, lambda: self.away.ends_at
            )
        self.flags = Flags(context, self.house, docs)
        self.away = AwayFacts(context, self.house, self.flags)
        self.calendars = Calendars(context, self.outbox, docs, live=live)
        if any(output.on_duty for output in book.home.outputs.values()):
            context.rota = Rota(book.home, context.clock, context.facts, context.diaries)
        self._earlier = undo.EarlierStates(context, docs, book.removed)
        self._unused = book.unused

        ordered = sorted(book.rules.values(), key=_order_of_evaluation)
        # In the order in which a step evaluates them.
        self.ranked = [
            RunningRule(rule, docs.get(f"rule:{rule.name}", {}), context, self.outbox, rank)
            for rank, rule in enumerate([*ordered, *built_in.rules(book)])
        ]
        self.rules = {run.rule.name: run for run in self.ranked}
        if self.watch:
            self.watch.follow_rules(self.rules)

        self.help_call = help_call.HelpCall(context, self.outbox, self.rules[built_in.HELP], docs)
        # The rules to evaluate when a fact changes at all, and when it changes in one direction.
        self.readers: dict[str, list[RunningRule]] = {}
        self.edge_readers: dict[tuple[str, str], list[RunningRule]] = {}
        for run in self.ranked:
            for name, edge in run.woken_by:
                if edge:
                    self.edge_readers.setdefault((name, edge), []).append(run)
                else:
                    self.readers.setdefault(name, []).append(run)
        self.facts_read = {*self.readers, *(name for name, _ in self.edge_readers)}
        alarms.link_rules_on_same_alarm(self.ranked)
        dangers.link_rules_on_same_stove(self.ranked, book.home)
        alarms.note_detectors(self.ranked, context)
        if self.empty_house:
            self.empty_house.question = self.rules.get(BACK_HOME)
            self.empty_house.news = self.rules.get(EMPTY_HOUSE)
        if self.not_left:
            self.not_left.run = self.rules.get(NOT_LEFT)
        self.visits = Visits(context, self.signs, self.pet_motion, self.ranked, docs)
        self.scripts = Scripts(context, self.ranked, docs)
        # By name, what each button that has a meaning of its own means: "done" or "help".
        self.buttons = {s.name: s.means for s in book.home.sensors.values() if s.means}
        self._flags_set_by_people = flags_set_by_people(book.home, ordered)
        self.mistakes = _mistakes_in_files(book, docs)
        self._leftovers = self._docs_of_what_is_gone(book, docs)

    def adopt_files(self, watched_until: float) -> None:
        """Bring the saved state in line with the files: drop what is gone, and update the rest."""
        for key, doc in self._leftovers.items():
            if key.startswith("rule:"):
                self._let_go_of_rule(key.removeprefix("rule:"), doc)
            self.context.save(key, lambda: None)
        self._leftovers = {}
        for run in self.ranked:
            if not built_in.is_built_in(run.rule.name):
                edits.adopt_file(run, watched_until, self._earlier)
        self._earlier.forget_the_outdated()

    def circumstances(self) -> Circumstances:
        """What a forecast of any rule has to know: the time, quiet, the calendars and the flags."""
        context = self.context
        ends = {name: self.flags.until(name) for name in self._flags_set_by_people}
        flags = {name: context.facts[name] for name in self._flags_set_by_people}
        is_away = any(flags[name].on for name in context.home.away_flags if name in flags)
        flags[AWAY] = Fact(on=is_away)
        ends[AWAY] = self.away.ends_at if is_away else None
        return Circumstances(
            home=context.home,
            clock=context.clock,
            diaries=context.diaries,
            quiet_override=self.outbox.quiet.override,
            flags=flags,
            flag_ends={name: at for name, at in ends.items() if at is not None},
        )

    def _docs_of_what_is_gone(self, book: Book, docs: Docs) -> Docs:
        """The saved documents of rules, sensors and calendars that the files no longer have."""
        wanted = {*_OWN_DOCS, *self.house.keys(), *self.outbox.pending.by_key, *self.calendars.keys}
        wanted.add(help_call.DOC)
        # A rule whose file is broken keeps its state, for when it is mended.
        wanted.update(f"rule:{name}" for name in (*self.rules, *book.set_aside))
        return {
            key: doc
            for key, doc in docs.items()
            if key not in wanted and not key.startswith(undo.PREFIX)
        }

    def _let_go_of_rule(self, name: str, saved: Doc) -> None:
        """A rule's file has gone: close its nudge, and tell the carers if it was protected."""
        if "ledger" in saved and "nudge" in saved:
            ledger = Ledger(name, saved["ledger"], self.context)
            ledger.note_close(saved["nudge"]["id"], "removed", None)
            saved = saved | {"ledger": ledger.packed()}
        self._earlier.keep_removed(name, saved)
        record = unpack(Record, saved)
        carers = self.context.home.carers
        firing = unpack(Firing, saved["nudge"]) if "nudge" in saved else None
        if firing:
            gone = Rule(name, file="", title=record.title, is_check_in=name in (*CHECK_INS, STOVE))
            Nudge(firing, gone, self.context, self.outbox).close("removed")
        # The watch's rule for the stove has no file. It goes when the stove's sensor does.
        had_no_stove = name == STOVE and self.watch is not None and not self._lost_a_real_sensor()
        never_worked = (name in self._unused or had_no_stove) and not record.count
        was_idle = record.paused or record.retired or never_worked
        if carers and record.needs_carer_to_stop and not was_idle:
            medicine = saved.get("ledger", {}).get("medicine")
            known_as = record.title or medicine or name.replace("_", " ")
            text = carer.with_editor(phrase("notice.removed", rule=known_as), name, self.context)
            self.outbox.notice("paused", text, also=carers, rule=name)

    def _lost_a_real_sensor(self) -> bool:
        """Whether home.toml has lost a sensor that had reported, unlike the starter's examples."""
        facts = (doc for key, doc in self._leftovers.items() if key.startswith("fact:"))
        return any(fact.get("heard_at") is not None for fact in facts)

    def _note_result(self, delivery: Delivery, output: str, delivered: bool) -> None:
        """Mark a nudge as heard when an output at home delivers it.

        If one fails, add the tablet.
        """
        run = self.rules.get(delivery.rule)
        if not run or not run.nudge or run.nudge.firing.id != delivery.id:
            return
        firing, outputs = run.nudge.firing, self.context.home.outputs
        if not delivered:
            if "tablet" not in firing.to and not built_in.is_built_in(run.rule.name):
                firing.to = [*firing.to, "tablet"]
                run.save()
        elif delivery.kind == "escalation":
            self.help_call.note_delivered(delivery.id, output)
        elif delivery.kind == "nudge" and output in outputs and outputs[output].for_resident:
            # A carer's alarm that only fell back on the tablet is not the resident's to answer.
            if any(outputs[name].for_resident for name in run.rule.to):
                firing.heard = True
            run.save(Haste.SOON)

    def _note_stand_ins(self, delivery: Delivery, carers: list[str]) -> None:
        """Tell a nudge that its message has gone to these carers, since another's output failed."""
        run = self.rules.get(delivery.rule)
        if run and run.nudge and run.nudge.answers_to(delivery.id):
            run.nudge.ladder.note_stand_ins(carers, alarmed=delivery.kind == "escalation")
            run.save()

    def _label_of(self, name: str) -> Phrase:
        """What a notice calls a rule. A carer knows it by its medicine or its words."""
        run = self.rules[name]
        if run.rule.title:
            return phrase("nudge.label.title", title=run.rule.title)
        key = "medicine" if run.rule.medicine else "reminder"
        return phrase(f"nudge.label.{key}", name=name, words=carer.quoted(run.first_words))

    def _rules_reading(self, facts: list[str]) -> list[str]:
        """The names of the running rules that depend on any of these sensors or activities."""
        wanted = set(facts)
        found = {run for run in self.ranked if not wanted.isdisjoint(run.reads)}
        for run in self.scripts.rules:
            source = str(run.rule.source).replace("'", '"')
            if any(f'"{name}"' in source for name in facts):
                found.add(run)
        return sorted(run.rule.name for run in found if run.is_active and not _is_over(run))


def _is_over(run: RunningRule) -> bool:
    """Whether it is a medicine that was stopped or is finished, with no dose still open."""
    return bool(run.rule.medicine) and not run.nudge and timetable.has_ended(run)


def _order_of_evaluation(rule: Rule) -> tuple[bool, int, str]:
    """The most urgent first. But an alarm is last, to see whom the home's own rules have rung."""
    return rule.alarm is not None, PRIORITIES.index(rule.priority), rule.name


def _mistakes_in_files(book: Book, docs: Docs) -> list[str]:
    """The errors in the home's files, led by the rules that ran before and cannot run now."""
    stopped = [name for name in book.set_aside if f"rule:{name}" in docs]
    return [
        *(f"The rule {name} has STOPPED. Run `nudgehub check`." for name in stopped),
        *(str(problem) for problem in book.problems if not problem.warning),
    ]
