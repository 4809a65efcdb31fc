"""A stored rule in plain words of the reader's language: no ids, `when` syntax or file names."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date as Date
from itertools import groupby
from typing import TypeVar

from hub.language.names import display_name
from hub.reports.describe_time import TimeDescriber
from hub.triggers import medicine as policy
from hub.triggers import syntax as s
from hub.triggers.book import PLACEHOLDER, Rule, Sentences, in_language
from hub.triggers.dangers import ASK_AGAIN_S
from hub.triggers.dose_label import dose_label
from hub.triggers.medicine import AsNeeded, Dose, Medicine

USUAL_OUTPUTS = ("speaker", "tablet")
_HOURS_AND_DAYS = (s.Between, s.OnWeekdays, s.OnDate, s.OnAndOff, s.Season)
_TIMED = (s.Schedule, s.Interval, s.After, s.EventTime)
_Dated = TypeVar("_Dated", Rule, Dose)


@dataclass(frozen=True)
class Describer(TimeDescriber):
    """Puts rules, and the parts of their `when`, into plain words.

    `Describer(home, Wording("ja", "resident")).rule(rule)` is what a person confirms.
    """

    today: Date | None = None  # If it is given, a medicine's doses that have ended are left out.

    def rule(self, rule: Rule) -> str:
        """All that a rule does, in sentences."""
        if rule.medicine:
            return self._("space").join([*self.steps(rule), *self.details(rule)])
        if rule.visitor:
            opening = self.wording("visit.sentence", text=self.line(rule))
            return self._("space").join([opening, *self.details(rule)])
        people = [x for x in rule.to if x not in self._actions(rule.to)]
        if not people:
            key = "silent"
        elif self._others(people) == people:
            key = "tells"
        else:
            key = "says"
        opening = self._(key, say=self.message(rule), when=self.when(rule), who=self._who(people))
        return self._("space").join([opening, *self.details(rule)])

    def line(self, rule: Rule) -> str:
        """A rule as one line of a list: its message, and when it is said."""
        say = self.message(rule)
        if rule.visitor:
            return self.wording("visit.line", visitor=rule.visitor, when=self.when(rule))
        if rule.medicine:
            return self._("medicine.line", name=say, when=self.when(rule))
        return self._("line" if say else "line_silent", say=say, when=self.when(rule))

    def message(self, rule: Rule) -> str:
        """A rule's first message, as a person is shown it. For a medicine, its name."""
        if rule.title:
            return rule.title
        if rule.medicine:
            return rule.medicine.name
        return self._first_message(rule.say)

    def _first_message(self, say: Sentences) -> str:
        """A rule's first message in the reader's language, with its placeholders blanked."""
        blanks = self.wording.entry("describe.blanks")
        text = in_language(say, self.wording.language)[0]
        return PLACEHOLDER.sub(lambda found: blanks.get(found[1].replace(".", "_"), "…"), text)

    def when(self, rule: Rule) -> str:
        """When a rule fires, in words: "every day at 08:00", "the next time you come home"."""
        if rule.medicine:
            return self._("medicine.between_steps").join(self._steps(rule, rule.medicine))
        if rule.when is None:
            return self._("by_program")
        if rule.visitor:
            return self._time_of_visit(rule, rule.when)
        return self._with_dates(self._trigger(rule.when, rule.once), rule)

    def times(self, rule: Rule) -> str:
        """As `when`, but a medicine's times come without its amounts and dates."""
        doses = rule.medicine.doses if rule.medicine else ()
        today = self.today or Date.min
        running = [x for x in doses if (x.date or x.end_date or Date.max) >= today] or doses
        times = dict.fromkeys(self.dose_time(dose.when) for dose in running)
        return self._("also").join(times) or self.when(rule)

    def _time_of_visit(self, rule: Rule, when: s.Moment | s.State) -> str:
        """ "every Monday at 09:00, for 2 hours, but not on Monday 18 January"."""
        said = self._with_dates(self._trigger(when), rule)
        if rule.lasts:
            said = self.wording("visit.lasting", when=said, seconds=rule.lasts)
        days = [self.wording.day(day) for day in rule.not_on if day >= (self.today or Date.min)]
        return self.wording("visit.except", when=said, days=days) if days else said

    def _with_dates(self, said: str, dated: Rule | Dose) -> str:
        for key in ("date", "start_date", "end_date"):
            if day := getattr(dated, key):
                said = self._(key, when=said, day=day)
        return said

    def steps(self, rule: Rule) -> list[str]:
        """A medicine as one short sentence for each amount. The first has its name."""
        assert rule.medicine
        first, *rest = self._steps(rule, rule.medicine)
        sentences = [self._("medicine.line", name=rule.medicine.name, when=first), *rest]
        return [self._("medicine.sentence", text=_capital(text)) for text in sentences]

    def _steps(self, rule: Rule, medicine: Medicine) -> list[str]:
        """A phrase for each dose that has not ended, in order of their first days."""
        today = self.today or Date.min
        if (rule.date or rule.end_date or Date.max) < today:
            return [self._("medicine.ended")]
        doses = [dose for dose in medicine.doses if dose.last_day >= today]
        doses.sort(key=lambda dose: max(dose.first_day, today))
        steps = list(self._doses(doses, medicine.name))
        if medicine.as_needed:
            steps.append(self._as_needed(medicine.as_needed))
        rule = self._from_today(rule)
        return [self._with_dates(step, rule) for step in steps] or [self._("medicine.ended")]

    def _doses(self, doses: Sequence[Dose], name: str) -> Iterator[str]:
        """A phrase for each dose. If they are of two strengths, each names its own."""
        is_mixed = any(x.medicine not in ("", name) for x in doses)
        for index, dose in enumerate(map(self._from_today, doses)):
            label = dose_label(dose.amount, dose.medicine or name)
            said = self._dose(replace(dose, amount=self.wording.say(label)) if is_mixed else dose)
            if not dose.date and any(x.times and x.when == dose.when for x in doses[:index]):
                said = self._("medicine.then", dose=said)
            yield said

    def _from_today(self, dated: _Dated) -> _Dated:
        """Without a first day that has passed: the amount may have been changed since then.

        A number of doses keeps the day from which it is counted.
        """
        has_begun = dated.start_date and dated.start_date < (self.today or Date.min)
        return replace(dated, start_date=None) if has_begun and not dated.times else dated

    def _dose(self, dose: Dose) -> str:
        """One dose as a phrase: "2 tablets every day at 08:00, until Friday 15 January"."""
        when = self.dose_time(dose.when)
        if dose.date and isinstance(dose.when, s.Schedule):
            when = self._trigger(s.Schedule(s.OnDate(dose.date), dose.when.times))
            said = self._("medicine.one_day", when=when)
        else:
            said = self._with_dates(when, dose)
        if dose.amount:
            said = self._("medicine.amount", amount=dose.amount, when=said)
        if dose.times:
            said = self._("medicine.times", dose=said, count=dose.times)
        if dose.note:
            said = self._("medicine.note", dose=said, note=dose.note.rstrip(".。"))
        return said

    def dose_time(self, when: s.Moment) -> str:
        """When a dose is due, with meals and bedtime as a label has them: "after dinner"."""
        match when:
            case s.Change("breakfast" | "lunch" | "dinner" as meal, "starts" | "ends" as verb):
                return self._(f"medicine.meal_{verb}", meal=self._(f"medicine.{meal}"))
            case s.Change(s.ME, "wake up"):
                return self._("medicine.on_waking")
            case s.Change(s.ME, "go to bed"):
                return self._("medicine.at_bedtime")
            case s.Otherwise(moment, time):
                return self._("otherwise", when=self.dose_time(moment), time=self.time(time))
            case s.Either(moments):
                return self._("also").join(map(self.dose_time, moments))
            case s.While(moment, state):
                return self._with_condition(self.dose_time(moment), state, "only_if")
        return self._trigger(when)

    def _as_needed(self, limits: AsNeeded) -> str:
        said = self._("medicine.as_needed")
        if limits.amount:
            said = self._("medicine.amount", amount=limits.amount, when=said)
        if limits.gap:
            said = self._("medicine.gap", dose=said, length=self.length(limits.gap))
        if limits.most_a_day:
            said = self._("medicine.most_a_day", dose=said, count=limits.most_a_day)
        return said

    def _medicine_details(self, rule: Rule, medicine: Medicine) -> Iterator[str]:
        """Sentences on a medicine's note, and on each key that departs from the policy."""
        if medicine.note:
            yield self._("medicine.sentence", text=medicine.note.rstrip(".。"))
        yield from self._effect_details(rule)
        if medicine.own_words:
            amount = self._("medicine.the_amount")
            words = medicine.own_words.replace("{medicine}", medicine.name)
            say = self._first_message({"": (words.replace("{amount}", amount),)})
            yield self._("in_these_words", say=say)
        if rule.times:
            yield self._("times", count=rule.times)
        if not rule.repeat or rule.max_repeats == 0:
            yield self._("medicine.no_repeat")
        elif (rule.repeat, rule.max_repeats) != (policy.REPEAT_S, policy.MAX_REPEATS):
            yield self._("repeat_at_most", length=self.length(rule.repeat), count=rule.max_repeats)
        if rule.until:
            yield self._("medicine.until", moment=self.moment(rule.until))
        carers = self.home.carers_or_stand_ins
        if [(x.after, x.to, x.say) for x in rule.escalate] != [(policy.ESCALATE_S, carers, None)]:
            yield from self._escalation_details(rule)
        if rule.early_by and rule.early_by != policy.EARLY_S:
            yield self._("early_by", length=self.length(rule.early_by))
        if rule.expires:
            yield self._("expires", length=self.length(rule.expires))

    def details(self, rule: Rule) -> list[str]:
        """A sentence for each key of a rule that changes what a person will notice."""
        if rule.medicine:
            return list(self._medicine_details(rule, rule.medicine))
        if rule.visitor:
            key = "visit.will_tell" if self.home.outside_doors else "visit.cannot_tell"
            return [self.wording(key, who=self._who(rule.to))]
        if rule.alarm:
            rung = [self._("alarm_rings", who=self._who(step.to)) for step in rule.escalate]
            return [self._("alarm_speaks", say=self._first_message(rule.say)), *rung]
        return [
            *self._effect_details(rule),
            *self._wording_details(rule),
            *self._repeat_details(rule),
            *self._escalation_details(rule),
            *self._timing_details(rule),
        ]

    def _effect_details(self, rule: Rule) -> Iterator[str]:
        """Sentences on whom else a rule tells, what it switches, and which flags it sets."""
        if set(rule.to) & set(USUAL_OUTPUTS) and self._others(rule.to):
            yield self._("also_tells", who=self._who(rule.to))
        for action in self._actions(rule.to):
            yield self._("acts", name=self.name(action))
        for flag, on in rule.set:
            yield self._("sets_on" if on else "sets_off", name=self.name(flag))

    def _wording_details(self, rule: Rule) -> Iterator[str]:
        """Sentences on when a rule says something other than its first message."""
        if len(in_language(rule.say, self.wording.language)) > 1 or rule.reword:
            yield self._("varies")
        for other in rule.instead:
            if other.state and other.say:
                yield self._(
                    "instead", state=self.state(other.state), say=self._first_message(other.say)
                )

    def _repeat_details(self, rule: Rule) -> Iterator[str]:
        """Sentences on how many times a rule fires, how it repeats, and what stops the repeats."""
        if rule.times and not rule.once:
            yield self._("times", count=rule.times)
        if rule.repeat and rule.max_repeats != 0:
            key = "repeat_at_most" if rule.max_repeats else "repeat"
            yield self._(key, length=self.length(rule.repeat), count=rule.max_repeats)
        if rule.until:
            yield self._("until", moment=self.moment(rule.until))

    def _escalation_details(self, rule: Rule) -> Iterator[str]:
        """Sentences on who is told, and what is switched, while a nudge goes unanswered."""
        for _, (step, *same_again) in groupby(rule.escalate, lambda x: (x.to, x.say)):
            length = self.length(step.after)
            actions = self._actions(step.to)
            if people := [output for output in step.to if output not in actions]:
                key = "escalate" if self._others(people) else "escalate_here"
                yield self._(key, length=length, who=self._who(people))
                if step.say:
                    yield self._("in_these_words", say=self._first_message(step.say))
            for action in actions:
                yield self._("acts_later", length=length, name=self.name(action))
            if same_again:
                yield self._("escalate_again", lengths=[self.length(x.after) for x in same_again])
        if rule.ring_again:
            yield self._("ring_again", length=self.length(rule.ring_again))

    def _timing_details(self, rule: Rule) -> Iterator[str]:
        """Sentences on a rule's time limits and priority, where they differ from the defaults."""
        for key in ("early_by", "recheck", "cooldown", "expires", "card_if_away"):
            if seconds := getattr(rule, key):
                yield self._(key, length=self.length(seconds))
        if rule.danger and not rule.recheck:
            yield self._("recheck", length=self.length(ASK_AGAIN_S))
        if rule.late_by != Rule("", "").late_by:
            yield self._("late_by", length=self.length(rule.late_by))
        if rule.on_arrival:
            yield self._("on_arrival")
        if rule.priority != "medium":
            yield self._(rule.priority)

    def news(self, when: s.Node) -> str:
        """A message for a rule that was given none, made from its `when`: "The stove is on."

        It is empty for a plain schedule.
        """
        clauses = self._news_clauses(when)
        if not clauses:
            return ""
        return self._("sentence", text=_capital(self._("and").join(clauses[:2])))

    def happened(self, moment: s.Node) -> str:
        """As a clause in the past: "the pillbox was opened"."""
        change = next((node for node in moment.walk() if isinstance(node, s.Change)), None)
        return self._verb("did", change) if change else self.moment(moment)

    def _news_clauses(self, node: s.Node) -> list[str]:
        """The clauses that say what has happened when `node` fires. Times and days give none."""
        match node:
            case s.While(s.Change(_, "opens") as door, state) if s.AtHome(True) in state.walk():
                someone_home = self.state(s.AtHome(True))
                clauses = [clause for clause in self._news_clauses(state) if clause != someone_home]
                return clauses or self._news_clauses(door)
            case s.While(moment, state):
                return self._news_clauses(state) + self._news_clauses(moment)
            case s.After(_, moment, unless):
                undone = [self._verb("not", unless)] if isinstance(unless, s.Change) else []
                return self._news_clauses(moment) + undone
            case s.Sequence(steps):
                return self._news_clauses(steps[-1])
            case s.Otherwise(moment):
                return self._news_clauses(moment)
            case s.Either(moments):
                each = dict.fromkeys(x for moment in moments for x in self._news_clauses(moment))
                return [self._("or").join(each)] if each else []
            case s.All(states) | s.For(s.All(states)):
                return [clause for state in states for clause in self._news_clauses(state)]
            case s.Change():
                return [self._verb("has", node)]
            case s.HasNot(s.Change() as moment, s.TimeOfDay()):
                return [self._verb("not", moment)]
            case s.State() if not isinstance(node, _HOURS_AND_DAYS):
                return [self.state(node)]
        return []

    def _trigger(self, node: s.Node, once: bool = False) -> str:
        """A `when` as a phrase of time: "every day at 08:00", "whenever the door opens".

        `once` words it for a rule that fires only the next time.
        """
        match node:
            case s.Schedule(days, times):
                at = self.wording.all([self.time(time) for time in times])
                key = "at_sun" if times[0].sun and times[0].seconds else "at"
                return self._(key, days=self._days(days), times=at)
            case s.EventTime(events, before_s, at):
                event = self._event(events, "next" if once else "each")
                if node.by_own_alarm:
                    return self._("event_alarm", event=event)
                return self._event_time(event, before_s, at)
            case s.Interval(seconds, since_done):
                key = "after_once" if once else "since_done" if since_done else "interval"
                return self._(key, length=self.length(seconds))
            case s.After():
                return self._after(node, once)
            case s.Otherwise(moment, time):
                return self._("otherwise", when=self._trigger(moment, once), time=self.time(time))
            case s.Either(moments) if any(isinstance(x, _TIMED) for x in moments):
                return self._("also").join(self._trigger(moment) for moment in moments)
            case s.While(moment, state) if isinstance(moment, (*_TIMED, s.Either, s.Otherwise)):
                return self._with_condition(self._trigger(moment, once), state, "only_if")
        clause = self.moment(node) if isinstance(node, s.Moment) else self.state(node)
        return self._("next_time" if once else "whenever", clause=clause)

    def _after(self, node: s.After, once: bool) -> str:
        key = "after_next" if once else "after"
        said = self._(key, length=self.length(node.seconds), moment=self.moment(node.moment))
        return self._("unless", when=said, moment=self.moment(node.unless)) if node.unless else said

    def _event_time(self, event: str, before_s: int, eve_at: s.TimeOfDay | None) -> str:
        """When a calendar rule fires: on the eve of `event`, a while before it, or as it starts."""
        if eve_at:
            return self._("event_eve", event=event, time=self.time(eve_at))
        if before_s:
            return self._("event_lead", event=event, length=self.length(before_s))
        return self._("event_starts", event=event)

    def _event(self, events: s.Events, which: str) -> str:
        """A phrase for a calendar's events. `which` is "each", "next" or "any"."""
        key = f"event.{which}_named" if events.named else f"event.{which}"
        return self._(key, calendar=self.name(events.calendar), named=events.named)

    def _with_condition(self, said: str, state: s.Node, key: str) -> str:
        """The clause `said`, with the condition `state` added. `key` is "while" or "only_if"."""
        parts = state.states if isinstance(state, s.All) else (state,)
        for part in (x for x in parts if isinstance(x, _HOURS_AND_DAYS)):
            said = self._("during", clause=said, hours=self._hours(part))
        if rest := [self.state(x) for x in parts if not isinstance(x, _HOURS_AND_DAYS)]:
            said = self._(key, clause=said, state=self._("and").join(rest))
        return said

    def moment(self, node: s.Node) -> str:
        """A moment as a clause: "the front door opens"."""
        match node:
            case s.Change():
                return self._verb("does", node)
            case s.While(moment, state):
                return self._with_condition(self.moment(moment), state, "while")
            case s.Either(moments):
                return self._("or").join(map(self.moment, moments))
            case s.Sequence(steps, seconds):
                said = self._("then").join(map(self.moment, steps))
                return self._("within", steps=said, length=self.length(seconds))
        return self._("it_is", when=self._trigger(node))

    def state(self, node: s.Node, tense: str = "is") -> str:
        """A state as a clause: "the fridge is open". With `tense` "been" it "has been open"."""
        be = self._(f"be.{tense}")
        match node:
            case s.Is() | s.Threshold() | s.Not(s.Threshold()) | s.Comparison() | s.Trend():
                return self._reading_state(node, be)
            case s.InRoom() | s.Doing() | s.Motion() | s.AtHome():
                return self._person_state(node, be)
            case s.EventIsOn(events):
                return self._("state.event_on", event=self._event(events, "any"), be=be)
            case s.Finding(fact):
                return self._(f"finding.{fact}")
            case s.Dark():
                return self._("state.dark", be=be)
            case s.HasNot():
                return self._has_not_happened(node)
            case s.Not(state):
                return self._negated_state(state, tense)
            case s.For(state, seconds, gaps, in_total):
                key = "in_total" if in_total else "for"
                said = self._(key, state=self.state(state, "been"), length=self.length(seconds))
                return self._("gaps", state=said, length=self.length(gaps)) if gaps else said
            case s.All(states):
                return self._all_states(states, tense)
            case s.AnyOf(states):
                return self._("or").join(self.state(state, tense) for state in states)
        return self._("it_is", when=self._hours(node))

    def _reading_state(self, node: s.Node, be: str) -> str:
        """A clause about a sensor's or a flag's value. `be` is the verb, such as "has been"."""
        match node:
            case s.Is(subject, "on" | "active") if self._is_alarm(subject):
                return self._("state.sounding", thing=self.thing(subject), be=be)
            case s.Is(subject, word) if subject in self.home.all_flags:
                return self._(f"state.flag_{word}", name=self.name(subject), be=be)
            case s.Is(subject, word):
                return self._(f"state.{word}", thing=self.thing(subject), be=be)
            case s.Threshold(subject, above, limit):
                key = "state.above" if above else "state.below"
                return self._(
                    key, thing=self.thing(subject), be=be, amount=self.amount(subject, limit)
                )
            case s.Not(s.Threshold(subject, above, limit)):
                key = "state.not_above" if above else "state.not_below"
                return self._(
                    key, thing=self.thing(subject), be=be, amount=self.amount(subject, limit)
                )
            case s.Comparison(subject, above, other):
                key = "state.above" if above else "state.below"
                return self._(key, thing=self.thing(subject), be=be, amount=self.thing(other))
            case s.Trend(subject, rises, amount, seconds):
                return self._(
                    "state.rises" if rises else "state.falls",
                    thing=self.thing(subject),
                    amount=self.amount(subject, amount),
                    length=self.length(seconds),
                )
        raise TypeError(f"{type(node).__name__} is not about a reading")

    def _person_state(self, node: s.InRoom | s.Doing | s.Motion | s.AtHome, be: str) -> str:
        """A clause about where people are or what they do. `be` is the verb, such as "has been"."""
        match node:
            case s.InRoom(room, someone):
                key = "state.in_room" if someone else "state.not_in_room"
                return self._(key, room=self.wording.room(room), be=be)
            case s.Doing(activity):
                return self._("state.doing", doing=self._(f"doing.{activity}"), be=be)
            case s.Motion(room, moving):
                key = "state.moving" if moving else "state.still"
                return self._(key, room=self.wording.room(room), be=be)
            case s.AtHome(someone):
                return self._("state.home" if someone else "state.away", be=be)

    def _has_not_happened(self, node: s.HasNot) -> str:
        """A clause such as "the pillbox has not been opened today"."""
        if isinstance(node.moment, s.Change):
            said = self._verb("not", node.moment)
        else:
            said = self._("never", moment=self.moment(node.moment))
        if isinstance(node.span, int):
            return self._("for", state=said, length=self.length(node.span))
        key = "today" if node.span == s.TimeOfDay(0) else "since"
        return self._(key, state=said, time=self.time(node.span))

    def _negated_state(self, state: s.Node, tense: str) -> str:
        """A clause that says that `state` does not hold, without a double negative."""
        be = self._(f"be.{tense}")
        match state:
            case s.For(s.Motion(room, True)):
                return self._("state.not_about", room=self.wording.room(room), be=be)
            case s.Doing(activity):
                return self._("state.not_doing", doing=self._(f"doing.{activity}"), be=be)
            case s.HasNot(s.Change() as change, s.TimeOfDay() as time):
                return self._("since", state=self._verb("has", change), time=self.time(time))
            case s.HasNot(s.Change() as change, int(seconds)):
                return self._(
                    "lately", state=self._verb("has", change), length=self.length(seconds)
                )
            case s.HasNot(moment, int(seconds)):
                return self._("lately", state=self.moment(moment), length=self.length(seconds))
        return self._("not", state=self.state(state, tense))

    def _all_states(self, states: Sequence[s.Node], tense: str) -> str:
        """A clause that joins states with "and", and puts any hours and days at its end."""
        conditions = [state for state in states if not isinstance(state, _HOURS_AND_DAYS)]
        if not conditions:
            return self._("and").join(self.state(state, tense) for state in states)
        said = self._("and").join(self.state(state, tense) for state in conditions)
        for state in states:
            if isinstance(state, _HOURS_AND_DAYS):
                said = self._("during", clause=said, hours=self._hours(state))
        return said

    def thing(self, channel: str) -> str:
        """A channel as a noun phrase: "the front door", "the temperature in the bedroom"."""
        name, _, measure = channel.partition(".")
        sensor = self.home.sensors.get(name)
        if name == "weather" and not sensor:
            return self._(f"weather.{measure}")
        if sensor and sensor.kind == "motion" and sensor.room and not measure:
            return self._("motion_sensor", room=self.wording.room(sensor.room))
        if sensor and measure == "battery":
            return self._("battery", name=self.name(name))
        if self._is_alarm(channel) and "alarm" not in name:
            return self._("alarm", name=self.name(name))
        if sensor and measure:
            return self._(
                "measure", measure=self.name(measure), place=self.wording.room(sensor.room or name)
            )
        key = "button" if sensor and sensor.kind == "button" and "button" not in name else "the"
        return self._(key, name=self.name(name))

    def _is_alarm(self, channel: str) -> bool:
        return channel in self.home.sensors and self.home.sensors[channel].kind == "alarm"

    def name(self, name: str) -> str:
        """A sensor's or an output's name, in the reader's language if that is known."""
        return display_name(name, self.wording.language, self.home)

    def _verb(self, form: str, change: s.Change) -> str:
        """A change as a clause. `form` picks the tense: "does", "has", "not" or "did"."""
        forms = self.wording.entry("describe.verbs")[change.verb]
        sensor = self.home.sensors.get(change.subject)
        if change.verb in ("starts", "ends"):
            thing = self._(f"activity.{change.subject}")
        elif change.verb == "detects motion":
            thing = self.wording.room(sensor.room if sensor and sensor.room else change.subject)
        else:
            thing = self.thing(change.subject)
        return str(forms[("does", "has", "not", "did").index(form)]).format(thing=thing)

    def amount(self, channel: str, number: float) -> str:
        """A number with its channel's unit, spelt so that it can be read aloud."""
        unit = self.home.channels[channel].unit if channel in self.home.channels else ""
        spelt = self.wording.entry("describe.amounts").get(unit, f" {unit}".rstrip())
        return f"{s.number_text(number)}{spelt}"

    def _actions(self, outputs: Sequence[str]) -> list[str]:
        """Those of `outputs` that switch something, rather than tell someone."""
        return [x for x in outputs if x in self.home.outputs and self.home.outputs[x].ACTS]

    def _others(self, outputs: Sequence[str]) -> list[str]:
        """Those of `outputs` that tell someone other than the resident, such as a carer."""
        known = self.home.outputs
        elsewhere = [
            x
            for x in outputs
            if x in known and (known[x].carer or not known[x].AT_HOME or "care" in x)
        ]
        return [x for x in elsewhere if x not in (*USUAL_OUTPUTS, *self._actions(outputs))]

    def _who(self, outputs: Sequence[str]) -> str:
        """The names of the outputs that tell others, or of all `outputs` if none does."""
        return self.wording.all([self._called(x) for x in self._others(outputs) or outputs])

    def _called(self, name: str) -> str:
        """An output in a sentence: "the speaker", "the daughter", but "Anna"."""
        output = self.home.outputs.get(name)
        is_role = name in self.wording.entry("names.people")
        if output and output.carer and (output.display_name or not is_role):
            return self.wording.person(name)
        return self._("the", name=self.name(name))


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]
