"""The evaluator's view, cut down to what each kind of page shows."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from hub.core.nudges.built_in import MESSAGES
from hub.home.model import HOUR, Home
from hub.home.rule_files import ALARM_PREFIX
from hub.home.sensors import MAIN_NODE, Sensor
from hub.home.times import Window, second_of_day
from hub.language.wording import Role, Wording
from hub.messages.codec import Json, Say, to_json
from hub.messages.doses import MedicineView
from hub.messages.events import PRIORITIES, Hold
from hub.messages.phrase import Phrase, Text, phrase
from hub.messages.view import NudgeView, RuleView, SensorView, View
from hub.page.callers import Caller
from hub.page.doses_together import ComingDose, card_sentences, coming_lines
from hub.page.feed import Shown
from hub.triggers.dose_label import dose_label

MAX_CARDS = 50
MAX_RULES = 300
MAX_COMING = 50
MAX_SENSORS = 300
MAX_PROBLEMS = 20


@dataclass(frozen=True, slots=True)
class Upcoming:
    text: Text
    at: datetime | None  # None while it waits with no known end.
    held: Hold | Literal["guard"] | None
    place: str = ""
    all_day: bool = False
    event: bool = False  # It is from a calendar.
    doses: tuple[str, ...] = ()  # The doses that `text` names.
    # The view has only each medicine's next dose, so one that is due earlier may be due now again.
    may_be_more: bool = False


def clock(home: Home, now: float) -> Json:
    """The hub's time, since a tablet's own may be wrong or in another zone."""
    night = Window(home.times.tonight_at, (home.times.morning_at - HOUR) % (24 * HOUR))
    second = second_of_day(datetime.fromtimestamp(now, home.timezone))
    parts = ("morning", "afternoon", "evening")
    # At 02:46 the day is Sunday already, but "Sunday night" would mean the night to come.
    dark = "before_dawn" if second < 12 * HOUR else "night"
    return {
        "now": now,
        "zone": str(home.timezone),
        "hours": home.clock_hours,
        "night": night.holds(second),
        "part": next((p for p in parts if getattr(home.times, p).holds(second)), dark),
    }


def home_tablets(home: Home) -> frozenset[str]:
    """The outputs that are cards for the resident, and not for a carer."""
    return home.tablets.difference(home.carers)


@dataclass(frozen=True)
class Board:
    """One view as one caller may see it. `shown` is what was sent to its page, oldest first."""

    home: Home
    view: View
    caller: Caller
    shown: Sequence[Shown] = ()
    doubts: Sequence[Text] = ()  # About what has not passed its test in setup.

    def nudges(self) -> list[NudgeView]:
        """Most urgent first. A carer sees all that are open, wherever they were sent.

        The words are the view's and never those last delivered, whose amount may have been edited.
        """
        role = self.caller.role
        tablets = home_tablets(self.home) if role == "resident" else self.home.tablets
        sent = {each.id for each in self.shown}  # An escalation makes a card too.
        snoozed = {rule.name for rule in self.view.rules if rule.status == "snoozed"}
        ours = [
            replace(n, held=_hold_on_card(n, is_snoozed=n.rule in snoozed))
            for n in self.view.nudges
            if role == "carer" or n.id in sent or tablets.intersection(n.to)
        ]
        return sorted(ours, key=_place_on_wall)

    def rules(self) -> list[RuleView]:
        """The resident's are those that speak to the home."""
        everything = self.caller.role != "resident"
        return [rule for rule in self.view.rules if everything or self._at_home(rule)]

    def concerns(self, name: str) -> bool:
        """Whether the caller may know what became of this rule's nudges."""
        return self.caller.role != "resident" or any(rule.name == name for rule in self.rules())

    def under_way(self) -> list[str]:
        doing = self.view.activities | {"away": self.view.someone_home is False}
        return [name for name, on in doing.items() if on]

    def drawn(self, *, simulated: bool) -> Json:
        view, resident = self.view, self.caller.role == "resident"
        wording = Wording(self.home, self.caller.reader)
        say = wording.say
        nudges, rules = self.nudges(), self.rules()
        coming = self._coming(nudges)
        cards = [nudge for nudge in nudges if self._has_card(nudge)]
        sensors = view.sensors[:MAX_SENSORS] if simulated or not resident else ()
        return {
            "role": self.caller.role,
            "must_choose_role": self.caller.must_choose_role,
            "resident": self.home.resident,
            "can_call": self.home.reaches_a_carer_outside or bool(self.home.emergency_number),
            "help": to_json(view.help, say) if view.help and self.caller.role != "carer" else None,
            "quiet": view.quiet,
            "quiet_by_hand": view.quiet_by_hand,
            "quiet_until": view.quiet_until and view.quiet_until.isoformat(),
            "away": view.away,
            "away_until": view.away_until and view.away_until.isoformat(),
            "someone_home": view.someone_home,
            "activities": view.activities,
            "cards": [_card(nudge, wording) for nudge in cards[:MAX_CARDS]],
            "groups": card_sentences(cards[:MAX_CARDS], view.nudges, self.shown, wording),
            "open": [nudge.id for nudge in (nudges if resident else view.nudges)[: 20 * MAX_CARDS]],
            "coming": [to_json(each, say) for each in coming[:MAX_COMING]],
            "names": _names(self.home, sensors, wording) if simulated or not resident else {},
            "sensors": [self._sensor(sensor, say) for sensor in sensors],
            "rules": [to_json(replace(rule, say=rule.say[:1]), say) for rule in rules[:MAX_RULES]],
            "more_rules": max(0, len(rules) - MAX_RULES),
            "problems": self._problems(self.caller.reader),
            "remedies": [] if resident else self._problems("maker"),
        } | ({} if resident else self._for_carers())

    def _for_carers(self) -> Json:
        # Imported when first wanted: the resident's tablet needs none of it.
        from hub.reports.verdict import judge

        view, say = self.view, Wording(self.home, "carer").say
        return {
            "verdict": to_json(judge(self.home, view, doubts=self.doubts), say),
            "faults": [to_json(fault, say) for fault in view.faults],
            "messages": [to_json(nudge, say) for nudge in view.nudges if nudge.rule in MESSAGES],
        }

    def _has_card(self, nudge: NudgeView) -> bool:
        """A held nudge has none, but a carer goes on seeing one that has been escalated."""
        if nudge.held_for_alarm and self.caller.role != "carer":
            return False
        return not nudge.held or (nudge.escalated and self.caller.role == "carer")

    def _at_home(self, rule: RuleView) -> bool:
        return self.home.reaches_resident(rule.to)

    def _problems(self, reader: Role) -> list[str]:
        words = Wording(self.home, reader)
        problems = self.view.problems
        if self.caller.role != "resident" and self.home.alarms_stay_in_the_house:
            problems += (phrase("notice.nobody_outside"),)
        if self.caller.role != "resident" and self.view.would_die_unnoticed:
            problems += (phrase("silence.unwatched"),)
        if self.caller.role == "resident":
            problems = tuple(_for_resident(problem, words) for problem in problems)
        elif reader == "carer":
            from hub.reports.verdict import problem_for_carer

            problems = tuple(map(problem_for_carer, problems))
        return list(dict.fromkeys(map(words.say, problems)))[:MAX_PROBLEMS]

    def _coming(self, nudges: list[NudgeView]) -> list[Upcoming]:
        """Held nudges, reminders and calendar events in order of time, after those with no time."""
        view, zone = self.view, self.home.timezone
        held = [nudge for nudge in nudges if nudge.held]
        coming = _held_entries(held) + self._next_sayings(nudges)
        for event in view.events:
            if max(event.start, event.end) > view.at.timestamp():
                at = datetime.fromtimestamp(event.start, zone)
                if event.all_day:  # One of several days is today's too.
                    at = max(at.replace(hour=0, minute=0, second=0), view.at)
                title = event.title or phrase("time.untitled")
                coming.append(Upcoming(title, at, None, event.place, event.all_day, event=True))
        return sorted(coming, key=lambda entry: entry.at.timestamp() if entry.at else 0)

    def _next_sayings(self, nudges: list[NudgeView]) -> list[Upcoming]:
        """What each rule that speaks at home says next, unless that is one of these nudges."""
        listed = {(nudge.rule, nudge.due) for nudge in nudges if nudge.held}
        say = Wording(self.home).say
        asked_again = {(nudge.rule, say(nudge.text)) for nudge in nudges if nudge.asked_again}
        reminders, doses = [], []
        for rule in self.view.rules:
            if rule.title or not (rule.next and rule.say and self._at_home(rule)):
                continue
            is_about_an_event = "{event" in rule.say[0]  # The event itself is listed.
            if is_about_an_event or (rule.name, rule.next) in listed:
                continue
            if rule.medicine and (rule.name, rule.medicine.next_text) in asked_again:
                continue
            if rule.medicine:
                label = _dose_label(rule.medicine, Wording(self.home))
                doses.append(ComingDose(rule.next, label))
            else:
                guard: Literal["guard"] | None = "guard" if rule.conditional else None
                reminders.append(Upcoming(rule.say[0], rule.next, guard))
        lines = [
            Upcoming(line.text, line.at, None, doses=line.labels, may_be_more=place > 0)
            for place, line in enumerate(coming_lines(doses))
        ]
        return lines + reminders

    def _sensor(self, seen: SensorView, say: Say) -> Json:
        if self.caller.role == "resident":
            seen = replace(seen, reason=None)
        channel, entry = self.home.channels.get(seen.name), to_json(seen, say)
        if channel is None or channel.sensor is None:
            return entry
        sensor = channel.sensor
        drawing = channel.kind == "current" and (seen.value or 0) > sensor.amps_when_on
        about = {"appliance": sensor.appliance, "aliases": sensor.aliases, "wired": sensor.wired}
        # A button with no pin and no meaning, such as the desk's, is some program's to press.
        by_hand = sensor.kind != "button" or sensor.wired or bool(sensor.means)
        return (
            entry | about | {"drawing": drawing, "tappable": by_hand and sensor.node == MAIN_NODE}
        )


def _place_on_wall(nudge: NudgeView) -> tuple[int, int, float]:
    """The most urgent come first. Among equals, doses lead, then messages.

    The dose that has waited longest is the first of them. Of anything else, the newest is.
    """
    kind = 0 if nudge.dose else 1 if nudge.rule in MESSAGES else 2
    at = nudge.at.timestamp()
    return PRIORITIES.index(nudge.priority), kind, at if nudge.dose else -at


def _card(nudge: NudgeView, wording: Wording) -> Json:
    sender = nudge.sender and wording.person(nudge.sender)
    return to_json(replace(nudge, sender=sender), wording.say)


def _names(home: Home, seen: Sequence[SensorView], wording: Wording) -> dict[str, str]:
    """What the page calls the home's sensors, the values that are shown, and their rooms, by id."""
    sensors: list[Sensor | SensorView] = [*list(home.sensors.values())[:MAX_SENSORS], *seen]
    names = {sensor.name: wording.name(sensor.name) for sensor in sensors}
    return names | {sensor.room: wording.room(sensor.room) for sensor in sensors if sensor.room}


def _hold_on_card(nudge: NudgeView, *, is_snoozed: bool) -> Hold | None:
    """What keeps a nudge's card off the page. An alarm's stays up while its voice is quiet."""
    if nudge.rule.startswith(ALARM_PREFIX):
        return None
    return "snooze" if is_snoozed else nudge.held


def _held_entries(held: list[NudgeView]) -> list[Upcoming]:
    """Held nudges as lines of what is coming up. Doses that were snoozed together share one."""
    others, doses = [], []
    for nudge in held:
        if nudge.dose and nudge.due and nudge.held == "snooze":
            doses.append(ComingDose(nudge.due, nudge.dose))
        else:
            others.append(Upcoming(nudge.text, nudge.due, nudge.held))
    lines = coming_lines(doses)
    return [Upcoming(line.text, line.at, "snooze", doses=line.labels) for line in lines] + others


def _dose_label(medicine: MedicineView, wording: Wording) -> str:
    """A medicine's next dose for a list: "3 tablets of Warfarin 1 mg"."""
    return wording.say(dose_label(medicine.next_amount, medicine.next_name or medicine.name))


def _for_resident(problem: Text, words: Wording) -> Text:
    """Words that were not written for the resident may hold a file's name or an error."""
    with suppress(LookupError):
        entry = words.entry(problem.key) if isinstance(problem, Phrase) else None
        if isinstance(entry, dict) and "resident" in entry:
            return problem
    return phrase("page.something_wrong")
