"""Orders that name no rule: a flag, quiet hours, a message for the resident, a call for help."""

from dataclasses import replace
from datetime import timedelta

from hub.authoring.intent import Flag, Quiet, Tell, Timing
from hub.authoring.planning import clocks, days
from hub.authoring.planning.question import Gap, Question
from hub.authoring.turn import Turn
from hub.core.permissions import Act, needs_carer_to_stop
from hub.home.times import DAY_S, LONGEST_S, instant, local_time
from hub.messages.commands import Answer, Command
from hub.messages.help import is_a_stage, not_sent
from hub.messages.phrase import Phrase
from hub.triggers.compile import facts_read


def lasts_for(timing: Timing, turn: Turn, day_begins: int = 0) -> int | None:
    """Seconds from now, or None for no end. "Until Sunday" ends at `day_begins` on that day."""
    if not timing:
        return None
    if timing.start or timing.every or timing.after or len(timing.days) > 1:
        raise Question(Gap.IMPOSSIBLE, "until_when")
    seconds = timing.length or timing.wait or timing.for_days * DAY_S
    if not seconds:
        today, zone = turn.local.date(), turn.home.timezone
        last = timing.end or next(iter(timing.days), None)
        day = days.last_date_of(last, today) if last else today
        named = (timing.before,) if timing.before else timing.clocks
        if named or (timing.parts and not timing.days):
            wanted = Timing(named, timing.parts, (last,) if last else ())
            second = clocks.times_of(wanted, "afternoon", turn.home, turn.local)[0].seconds
        elif timing.end and (last and (last.weeks is None or last.weekday is not None)):
            second = day_begins
        elif timing.days and day > today + timedelta(6):
            raise Question(Gap.IMPOSSIBLE, "until_when")
        elif timing.days and day > today and timing.days[0].weeks is None:
            raise Question(Gap.IMPOSSIBLE, "until_when")  # It would silence the days between too.
        else:
            second = DAY_S
        end = instant(day, second, zone)
        if end <= turn.now:
            end = instant(
                day + timedelta(7 if last and last.weekday is not None else 1), second, zone
            )
        seconds = round(end - turn.now)
    if not 1 <= seconds <= LONGEST_S:
        raise Question(Gap.IMPOSSIBLE, "out_of_range")
    return seconds


def ending(seconds: int | None, turn: Turn) -> str:
    if not seconds:
        return ""
    return turn.words("lasts_until", at=local_time(turn.now + seconds, turn.home.timezone))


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
    seconds = lasts_for(order.timing, turn, turn.home.times.morning_at)
    if not turn.command(Command("quiet", on=order.on, seconds=seconds)).ok:
        return turn.answer("refused", "not_listening")
    said = turn.words("quiet_on" if order.on else "quiet_off")
    return Answer("done", turn.joined(said, ending(seconds, turn)))


def tell(order: Tell, turn: Turn, confirmed: bool) -> Answer:
    turn.require(Act.SEND_MESSAGE)
    text = turn.words("a_message", text=order.words)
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
    # The speaker says each stage by itself, and the first must not follow the second.
    said = "" if turn.actor.role == "voice" else turn.wording.say(reply.text)
    return Answer("done" if reply.ok else "refused", said)
