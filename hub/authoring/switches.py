"""Orders that name no rule: a flag, quiet hours, a message for the resident, a call for help."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from math import ceil

from hub.authoring.intent import Day, Flag, Quiet, Tell, Timing
from hub.authoring.planning import clocks, days
from hub.authoring.planning.question import Gap, Question
from hub.authoring.turn import Turn
from hub.core.nudges.carer import name_in
from hub.core.permissions import Act, needs_carer_to_stop
from hub.home.times import DAY_S, LONGEST_S, instant, local_time
from hub.home.until import end_on
from hub.messages.commands import Answer, Command
from hub.messages.help import emergency_number, is_a_stage, not_sent
from hub.messages.phrase import Phrase
from hub.reports.pauses import first_dose_after
from hub.triggers.book import Rule
from hub.triggers.compile import facts_read


def lasts_for(timing: Timing, turn: Turn, *, is_quiet: bool = False) -> int | None:
    """Seconds from now, or None for no end."""
    if not timing:
        return None
    if timing.start or timing.every or timing.after or len(timing.days) > 1:
        raise Question(Gap.IMPOSSIBLE, "until_when")
    seconds = timing.length or timing.wait or timing.for_days * DAY_S
    # Rounded up, so that an end at 19:00 is not read back as 18:59.
    seconds = seconds or ceil(_end_of(timing, turn, is_quiet) - turn.now)
    if not 1 <= seconds <= LONGEST_S:
        raise Question(Gap.IMPOSSIBLE, "out_of_range")
    return seconds


def _end_of(timing: Timing, turn: Turn, is_quiet: bool) -> float:
    """The instant at which "until Sunday", "until 3pm" or "for today" ends."""
    today, zone = turn.local.date(), turn.home.timezone
    last = timing.end or next(iter(timing.days), None)
    day = days.last_date_of(last, today) if last else today
    named = (timing.before,) if timing.before else timing.clocks
    if named or (timing.parts and not timing.days):
        wanted = Timing(named, timing.parts, (last,) if last else ())
        second = clocks.times_of(wanted, "afternoon", turn.home, turn.local)[0].seconds
        if instant(day, second, zone) <= turn.now:
            day += timedelta(7 if last and last.weekday is not None else 1)
        return instant(day, second, zone)
    if (end := timing.end) and (end.weeks is None or end.weekday is not None):
        if day <= today and end == Day(weekday=end.weekday):
            day += timedelta(7)  # "Until Sunday", on a Sunday, is in a week.
        is_overnight = is_quiet and end == Day(ahead=1)
        return end_on(day, turn.home, turn.now, is_quiet_overnight=is_overnight)
    if timing.days and day > today + timedelta(0 if timing.days[0].weeks is None else 6):
        raise Question(Gap.IMPOSSIBLE, "until_when")  # It would silence the days between too.
    return instant(day, DAY_S, zone)


def ending(seconds: int | None, turn: Turn, paused: Sequence[Rule] = ()) -> str:
    """When a switch ends, and which dose of each `paused` medicine then comes first."""
    if not seconds:
        return ""
    ends = turn.words("lasts_until", at=local_time(turn.now + seconds, turn.home.timezone))
    doses = (first_dose_after(seconds, rule, turn.home, turn.now) for rule in paused)
    return turn.joined(ends, *(turn.wording.say(dose) for dose in doses if dose))


def set_flag(order: Flag, flag: str, turn: Turn, confirmed: bool) -> Answer:
    """Switch a flag. One that means away, or that a safety rule reads, is confirmed first."""
    turn.require(Act.SET_FLAG)
    seconds = lasts_for(order.timing, turn)
    name = turn.describer.name(flag)
    affected = [
        turn.words("quoted", say=turn.describer.message(rule))
        for rule in turn.rules.values()
        if rule.when and flag in facts_read(rule.when, turn.home)
        if needs_carer_to_stop(rule, turn.home)
    ]
    needs_a_yes = bool(affected) or flag in turn.home.away_flags
    if needs_a_yes and not confirmed:
        state = turn.words("flag_on" if order.on else "flag_off", name=name)
        affects = turn.words("flag_affects", rules=affected) if affected else ""
        said = turn.joined(state, ending(seconds, turn), affects, turn.words("shall_i"))
        return Answer("ask", said, confirm=True)
    if not turn.command(Command("flag", flag=flag, on=order.on, seconds=seconds)).ok:
        return turn.answer("refused", "not_listening")
    done = turn.words("is_on" if order.on else "is_off", name=name)
    return Answer("done", turn.joined(done, ending(seconds, turn)))


def be_quiet(order: Quiet, turn: Turn) -> Answer:
    turn.require(Act.START_QUIET if order.on else Act.END_QUIET)
    seconds = lasts_for(order.timing, turn, is_quiet=True)
    if not turn.command(Command("quiet", on=order.on, seconds=seconds)).ok:
        return turn.answer("refused", "not_listening")
    said = turn.words("quiet_on" if order.on else "quiet_off")
    return Answer("done", turn.joined(said, ending(seconds, turn)))


def tell(order: Tell, turn: Turn, confirmed: bool) -> Answer:
    turn.require(Act.SEND_MESSAGE)
    # The hub begins a carer's message with her name.
    text = order.words if name_in(turn.actor.by) else turn.words("a_message", text=order.words)
    if not confirmed:
        return replace(turn.answer("ask", "confirm_tell", say=text), confirm=True)
    reply = turn.command(Command("tell", text=text))
    if isinstance(reply.text, Phrase) and reply.text.key == "reply.too_many_messages":
        return Answer("refused", turn.wording.say(reply.text))
    return turn.answer("done", "told") if reply.ok else turn.answer("refused", "not_listening")


def call_for_help(words: str, turn: Turn) -> Answer:
    reply = turn.command(Command("help", text=words))
    if not (reply.ok or is_a_stage(reply.text)):
        return Answer("refused", turn.wording.say(not_sent(turn.home)))
    if reply.ok and turn.actor.role == "carer":
        who = turn.home.resident or turn.wording("away.the_resident")
        number = emergency_number(turn.home)
        return Answer("done", turn.wording("news.called", who=who, number=number))
    # The speaker says each stage by itself, and the first must not follow the second.
    said = "" if turn.actor.role == "voice" else turn.wording.say(reply.text)
    return Answer("done" if reply.ok else "refused", said)


def snoozed(seconds: int, rule: str | None, turn: Turn) -> str:
    """The reply to a snooze. A carer who is far away will not hear what is said in the house."""
    length, carers = turn.describer.length(seconds), set(turn.home.carers)
    if turn.actor.from_afar:
        meant = [x for x in turn.status.view.nudges if rule in (None, x.rule)]
        if not meant or any(carers.isdisjoint(nudge.to) for nudge in meant):
            return turn.wording("from_afar.snoozed_at_home", length=length)
    return turn.words("snooze_for", length=length)
