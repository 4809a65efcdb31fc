"""What a carer is told: who, what, since when, and what the hub last saw."""

from collections.abc import Iterable
from math import inf
from typing import TypeVar

from hub.core.context import Context
from hub.core.evidence import Proof, Sign
from hub.home.times import DAY_S
from hub.messages.events import Ending
from hub.messages.phrase import Phrase, Text, phrase
from hub.triggers.book import PLACEHOLDER, Rule
from hub.triggers.scene import LEFT_EMPTY, SOMEONE_HOME

AnyText = TypeVar("AnyText", bound=Text)

MAX_QUOTE = 60
RECENT_OPENING_S = 6 * 3600
EDIT_FOLLOWS_S = 15  # A change to a file is read within this time of being announced.
_ALL_CLEAR_KEYS = {
    "done": "nudge.answered",
    "skipped": "nudge.answered",
    "resolved": "nudge.resolved",
    "expired": "nudge.lapsed",
}


def resident_name(context: Context) -> Text:
    """What a message to a carer calls the resident: their name, if home.toml gives one."""
    return context.home.resident or phrase("carer.the_resident")


def quoted(text: Text) -> Text:
    """A rule's own words, without their blanks, and cut short if they are long."""
    if isinstance(text, Phrase):
        return text
    text = " ".join(PLACEHOLDER.sub("…", text).split())
    return text if len(text) <= MAX_QUOTE else f"{text[: MAX_QUOTE - 1]}…"


def name_in(by: str) -> str:
    """The carer's name in a command's `by`: "anna" in "carer anna". Empty if it has none."""
    way, _, name = by.partition(" ")
    return name if way == "carer" else ""


def is_carers_call(text: Text) -> bool:
    """Whether a nudge's words are those of a call for help that a carer made, not the resident."""
    return isinstance(text, Phrase) and text.key == "nudge.help_by_carer"


def other_carers(by: str, carers: Iterable[str]) -> list[str]:
    """These carers' outputs, less that of the carer who gave a command. `by` is the command's."""
    return [name for name in carers if name != name_in(by).lower()]


def alarm(text: Text, since_at: float, state: Phrase, seen: Phrase, context: Context) -> Phrase:
    """The words of an escalation. `state` tells "said and not answered" from "never said"."""
    was_answered = state.key in ("carer.still_on", "carer.may_be_on", "carer.claimed")
    if context.clock.now - since_at >= DAY_S / 2:  # Its time of day alone would read as today's.
        state = phrase("carer.on_day", state=state, day=context.at(since_at).isoformat())
    return phrase(
        "nudge.escalation_answered" if was_answered else "nudge.escalation",
        minutes=max(1, int((context.clock.now - since_at) // 60)),
        text=text,
        who=resident_name(context),
        since=context.at(since_at).isoformat(),
        state=state,
        seen=seen,
    )


def alarm_of_watch(account: Phrase, state: Phrase, context: Context, *, can_learn: bool) -> Phrase:
    """The words of an escalation of the watch: what it found, and whether it got an answer."""
    asked = phrase(state.key.replace("carer.", "watch.asked."), **state.values)
    key = "watch.alarm" if can_learn else "watch.stove.alarm"
    return phrase(key, who=resident_name(context), account=account, asked=asked)


def reminder_of_watch(account: Phrase, taken_on_at: float, context: Context) -> Phrase:
    """The words for what the watch still finds, some time after a carer took its alarm on."""
    then = when(taken_on_at, context)
    return phrase("watch.reminder", who=resident_name(context), account=account, when=then)


def with_unanswered_call(text: AnyText, context: Context) -> AnyText | Phrase:
    """Add to an alarm any call for help that no carer has taken on."""
    called_at = context.unanswered_call_at()
    if called_at is None:
        return text
    return phrase("carer.and_call", text=text, when=when(called_at, context))


def with_last_opening(state: Phrase, rule: Rule, context: Context) -> Phrase:
    """Add to an alarm when the pillbox was last opened, since a dose may have been taken early."""
    change = rule.done_by
    if not (change and change.verb == "opens"):
        return state
    opened_at = context.facts[change.subject].last_at.get("on", -inf)
    if context.clock.now - opened_at > RECENT_OPENING_S:
        return state
    then = when(opened_at, context)
    return phrase("carer.and_opened", state=state, place=change.subject, when=then)


def all_clear(text: Text, why: Ending, by: str | None, context: Context) -> Phrase:
    """The words that tell a carer how a nudge ended, after they were told that it was open."""
    return phrase(
        _ALL_CLEAR_KEYS.get(why, "nudge.unwatched"),
        text=text,
        who=resident_name(context),
        at=context.at().isoformat(),
        how=how_answered(by),
    )


def over_but_still_on(text: Text, context: Context) -> Phrase:
    """The words for a warning that has ended, as when someone comes to a stove that stays on."""
    who, at = resident_name(context), context.at().isoformat()
    return phrase("nudge.over_but_on", who=who, text=text, at=at)


def all_clear_of_watch(title: Text, why: Ending, by: str | None, context: Context) -> Phrase:
    """The words that end an alarm of the watch. What ended it may have been a helper."""
    if why != "resolved" or by:
        return all_clear(title, why, by, context)
    who, at = resident_name(context), context.at().isoformat()
    is_seen_now = context.last_sign and context.last_sign.seen_at == context.clock.now
    if context.facts[LEFT_EMPTY].on and not is_seen_now:
        cause = phrase("watch.account.away")
    else:
        cause = phrase("watch.somebody", seen=sign_of_life(context.last_sign, context))
    return phrase("watch.over", who=who, title=title, at=at, cause=cause)


def taken_back(text: Text, by: str | None, context: Context) -> Phrase:
    """The words that tell the carers that a message home was withdrawn, and so never answered."""
    at = context.at().isoformat()
    return phrase("nudge.taken_back", text=text, at=at, how=how_answered(by))


def is_from_home(by: str | None) -> bool:
    """Whether an answer's `by` is one of the ways in which the resident answers."""
    return (by or "").partition(" ")[0] in ("button", "page", "phone", "voice", "chat")


def sensor_that_answers(rule: Rule) -> str:
    """Who the record says answered a nudge that its `until` closed, such as "sensor pillbox"."""
    return f"sensor {rule.done_by.subject}" if rule.done_by else "sensor"


def how_answered(by: str | None) -> Phrase:
    """How a nudge was answered, in words: "with the button" for a `by` of "button"."""
    way, _, name = (by or "sensor").partition(" ")
    if way in ("carer", "sensor") and name:
        return phrase(f"carer.how.{way}_named", name=name)
    if way in ("button", "page", "phone", "voice", "chat", "carer", "sensor"):
        return phrase(f"carer.how.{way}")
    return phrase("carer.how.command")


def note_editor(rule: str, by: str, context: Context) -> None:
    """Remember who is about to change a rule's file, for the notices that the change will raise."""
    context.editors = _recent_editors(context) | {rule.lower(): (by, context.clock.now)}


def with_editor(news: Phrase, rule: str, context: Context) -> Phrase:
    """Add who did it to the news that a rule was removed, changed or put back."""
    if context.editors is None:
        return news
    editor = _recent_editors(context).get(rule.lower())
    how = how_answered(editor[0]) if editor else phrase("carer.how.on_hub")
    return phrase("notice.edited", text=news, how=how)


def _recent_editors(context: Context) -> dict[str, tuple[str, float]]:
    since = context.clock.now - EDIT_FOLLOWS_S
    return {rule: (by, at) for rule, (by, at) in (context.editors or {}).items() if at >= since}


def last_seen(context: Context) -> Phrase:
    """Where and when the resident was last seen, or when they went out, in words for a carer."""
    at_home, last = context.facts[SOMEONE_HOME], context.last_sign
    if context.facts[LEFT_EMPTY].on:  # The resident is away, so it may have been anybody.
        seen = sign_of_life(last, context)
        return phrase(
            "watch.while_away", seen=phrase("watch.somebody", seen=seen) if last else seen
        )
    if at_home.on is False and at_home.changed_at:
        went_out = phrase("carer.went_out", when=when(at_home.changed_at, context))
        return _with_unread_sensors(went_out, context)
    return sign_of_life(context.last_sign, context)


def last_seen_in_full(context: Context) -> Phrase:
    """The same for an alarm about a danger. The watch adds what is unsure, if they are at home."""
    is_at_home = not context.facts[LEFT_EMPTY].on and context.facts[SOMEONE_HOME].on is not False
    if context.account_of_last_seen and is_at_home:
        return context.account_of_last_seen()
    return last_seen(context)


def sign_of_life(last: Sign | None, context: Context, *, is_last_sure_one: bool = False) -> Phrase:
    """What the last sign of a person was, or the last sure one, and when, in words for a carer."""
    if last is None or last.sensor not in context.home.sensors:
        return _with_unread_sensors(phrase("carer.nothing_seen"), context)
    kind, then = context.home.sensors[last.sensor].kind, when(last.seen_at, context)
    if last.held_since_at is not None:
        seen = held_mat(last.sensor, last.held_since_at, context)
    elif kind == "motion" and context.home.pets and last.proof is Proof.LONE_PULSE:
        seen = phrase("carer.last_moved_or_pet", place=last.room, when=then)
    elif kind == "motion":
        seen = phrase("carer.last_moved", place=last.room, when=then)
    else:
        is_mat = context.home.sensors[last.sensor].role in ("bed", "seat")
        was_opened = kind == "contact" and not (is_mat or last.is_late_closing)
        key = "carer.last_opened" if was_opened else "carer.last_used"
        key += "_sure" if is_last_sure_one else ""
        seen = phrase(key, place=last.sensor, when=then)
    if last.in_setup:
        seen = phrase("carer.during_setup", seen=seen)
    return _with_unread_sensors(seen, context)


def held_mat(name: str, since_at: float, context: Context) -> Phrase:
    """A sentence on a mat that has merely stayed on, which is no movement."""
    fact = context.facts.get(name)
    is_still_on = fact and fact.on and fact.last_at.get("on", since_at) == since_at
    key = "carer.mat_held" if is_still_on else "carer.mat_was_held"
    return phrase(key, name=name, since=context.at(since_at).isoformat())


def _with_unread_sensors(seen: Phrase, context: Context) -> Phrase:
    """Name any sensor that cannot be read, since it may hide a later sign of life."""
    unread = [
        name
        for name, sensor in context.home.sensors.items()
        if sensor.kind in ("motion", "contact") and context.facts[name].reason
    ]
    return phrase("carer.and_blind", seen=seen, names=unread) if unread else seen


def last_seen_at(context: Context) -> float | None:
    """The time of the sign of life that `last_seen` tells of. None if there has been none."""
    return context.last_sign.seen_at if context.last_sign else None


def when(steady: float, context: Context) -> Phrase:
    """An instant in words: "at 14:05" if it is today, and else with its day."""
    at = context.at(steady)
    return phrase("time.at" if at.date() == context.at().date() else "time.on", at=at.isoformat())
