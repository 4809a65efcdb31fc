"""What a carer tells in her own words: a stay in hospital, an emergency, or a false alarm.

Doses rest or resume on such news. So it is read back and waits for a yes, and if it is unclear the
reply gives the choices. Each reply that changes nothing says so.
"""

from dataclasses import replace
from math import ceil

from hub.authoring import away_talk
from hub.authoring.away_talk import Outcome
from hub.authoring.intent import Ask, Help, Intent, Reply, Tell, Topic
from hub.authoring.news_reading import End, News
from hub.authoring.reading.vocabulary import is_japanese
from hub.authoring.state import Proposal, Talk
from hub.authoring.turn import Turn
from hub.core.nudges.built_in import HELP
from hub.core.nudges.carer import is_carers_call, other_carers
from hub.home.model import HOUR
from hub.home.times import instant
from hub.home.until import end_on
from hub.messages.commands import Answer, Command
from hub.messages.help import emergency_number
from hub.messages.view import NudgeView
from hub.triggers.watch import CHECK_INS


def go_on(proposal: Proposal, intent: Intent, turn: Turn) -> Outcome | None:
    """Act on a yes or a no to a question of this module's. None if it is neither."""
    is_yes = intent is Reply.YES
    if proposal.emergency and (is_yes or intent is Reply.NO):
        if is_yes and not turn.command(Command("emergency", text=proposal.emergency)).ok:
            return _offer_hospital(turn.wording("news.not_passed_on"), turn)
        return _offer_hospital(turn.wording("news.passed_on" if is_yes else "news.kept"), turn)
    if proposal.closes and is_yes:
        alarm = next((x for x in _alarms(turn) if x.id == proposal.closes), None)
        if alarm is None:
            return _said("news.none_open", turn)
        is_mistake = is_carers_call(alarm.text)
        if not turn.command(Command("skip" if is_mistake else "done", id=alarm.id)).ok:
            return turn.answer("refused", "not_listening"), Talk()
        return _said("news.call_taken_back" if is_mistake else "news.alarm_closed", turn)
    return None


def hear(text: str, intent: Intent, turn: Turn) -> Outcome | None:
    """The answer to clear news. `intent` is what the everyday reader makes of the words."""
    news = _news(text, turn)
    if news.is_an_order:
        return None
    if news.says("death"):
        answer, talk = away_talk.offer_away(True, None, turn, confirm=True)
        return replace(answer, reply=turn.joined(turn.wording("news.sorry"), answer.reply)), talk
    is_call = isinstance(intent, Help) and intent.sure
    may_be_call = isinstance(intent, Help) and turn.actor.from_afar
    is_emergency = may_be_call or news.says("emergency", unless="no_emergency")
    is_false_alarm = news.says("false_alarm")
    if is_emergency and not is_false_alarm:
        turn.command(Command("emergency"))  # The watch must not learn from what led up to it.
    if _is_about_a_stay(news, turn, is_urgent=is_emergency or is_call):
        return _with_word_on_medicines(_about_stay(news, turn), news, text, turn)
    if is_false_alarm or (news.says("all_right") and _may_take_back(news, is_call, turn)):
        return _offer_to_close(turn)
    if news.says("no_hospital") and news.says("all_right") and not _alarms(turn):
        return _said("news.all_right", turn)
    return _about_emergency(text, turn) if is_emergency and not is_call else None


def _is_about_a_stay(news: News, turn: Turn, *, is_urgent: bool) -> bool:
    """Whether a stay is the main news. Beside an emergency, only being in care is."""
    kinds, is_away = news.stays.keys(), turn.status.view.away
    if "gone" in kinds or (is_away and "staying" in kinds):
        return True
    is_out_briefly = news.mentions("errand_out") and not is_away and kinds <= {"back", "coming"}
    return bool(kinds) and not (is_urgent or is_out_briefly)


def takes_back_an_alarm(text: str, turn: Turn) -> bool:
    """Whether the words say outright that an open alarm is a false one, whatever else they say."""
    return _news(text, turn).says("false_alarm") and bool(_alarms(turn))


def to_a_resident_who_is_well(text: str, intent: Intent, turn: Turn) -> Answer | None:
    """The reply to "I am all right" after a call for help. Only a carer can end the call."""
    if isinstance(intent, Help) or not turn.is_resident:
        return None
    news = _news(text, turn)
    is_well = news.says("false_alarm") or (news.says("all_right") and not news.mentions("medicine"))
    if is_well and any(nudge.rule == HELP for nudge in turn.status.view.nudges):
        return Answer("done", turn.wording("news.ring_to_take_back"))
    return None


def instead_of_a_guess(text: str, turn: Turn) -> Outcome | None:
    """The answer to words that ask for nothing, if they may be of a stay or tell of a worry."""
    news = _news(text, turn)
    if news.is_an_order:
        return None
    if news.says("of_a_stay") and not news.mentions("errand_out"):
        return _choices(turn)
    if news.says("worry"):
        from hub.authoring.questions import answer_to  # It brings in the whole core.

        how = answer_to(Ask(Topic.WELLBEING), [], turn).reply
        return Answer("done", f"{_words('news.worry', turn)}\n\n{how}"), Talk()
    return _said("news.all_right", turn) if news.says("all_right") and not _alarms(turn) else None


def not_understood(turn: Turn) -> Answer:
    """While the resident is away, any words may have been meant to say that this is over."""
    said = turn.words("carer_not_understood")
    if turn.status.view.away:
        said = f"{said}\n{_standing_and_choices(turn)}"
    return Answer("refused", said)


def message_home(text: str, turn: Turn) -> Tell | None:
    """Read "ask her to ring me" as a message to be said now. Never one about a medicine."""
    news = _news(text, turn)
    if not news.message_home or _is_of_medicines(news, text, turn):
        return None
    words, is_instruction = news.message_home
    said = turn.wording("news.please", words=words) if is_instruction else words
    return Tell(said[:1].upper() + said[1:])


def has_its_own_time(text: str, turn: Turn) -> bool:
    """Whether a message's time is part of it, as in "tell Mum to rest and I'll ring at ten"."""
    return _news(text, turn).mentions("own_time")


def not_to_take(text: str, turn: Turn) -> tuple[str, str] | None:
    """The order to skip a dose and the message home, for "tell Mum not to take it tonight"."""
    found = _news(text, turn).not_to_take if turn.actor.role == "carer" else None
    if not found or not _is_of_medicines(_news(found, turn), found, turn):
        return None
    own = " ".join("your" if word in ("her", "his") else word for word in found.split())
    order = f"{found}は飛ばして" if is_japanese(text) else f"skip {found}"
    return order, turn.wording("from_afar.do_not_take", words=own)


def _is_of_medicines(news: News, text: str, turn: Turn) -> bool:
    names = (x.medicine.name.split()[0].lower() for x in turn.rules.values() if x.medicine)
    return news.mentions("medicine") or any(name in text.lower() for name in names)


def _news(text: str, turn: Turn) -> News:
    return News(text, turn.home.resident or "")


def _words(key: str, turn: Turn) -> str:
    return turn.wording(key, who=away_talk.resident(turn), number=emergency_number(turn.home))


def _said(key: str, turn: Turn) -> Outcome:
    return Answer("done", _words(key, turn)), Talk()


# A stay.


def _about_stay(news: News, turn: Turn) -> Outcome:
    view, kinds = turn.status.view, news.stays.keys()
    if "back" in kinds and len(kinds) > 1:
        return _choices(turn)
    if "back" in kinds:
        if view.away:
            return away_talk.offer_away(False, None, turn, confirm=True)
        return _unchanged("", turn)
    if "leaving" in kinds and kinds.isdisjoint({"gone", "staying"}):
        return _unchanged(_words("news.not_yet_gone", turn), turn)
    try:
        seconds = _seconds_until(news.end(turn.local.date()), turn)
    except ValueError:  # Such as 30 February.
        return _choices(turn)
    if seconds is None and view.away and not view.away_until:
        return _unchanged(_words("news.tell_me_when_home", turn), turn)
    answer, talk = away_talk.offer_away(True, seconds, turn, confirm=True)
    may_be_out = not view.away and ("gone" not in kinds or news.mentions("errand_out"))
    lead = _words("news.may_be_out", turn) if may_be_out else ""
    if talk.proposal:
        then = _words("news.if_plans_change" if seconds else "news.tell_me_when_home", turn)
        talk = Talk(proposal=replace(talk.proposal, then=then))
    return replace(answer, reply=turn.joined(lead, answer.reply)), talk


def _seconds_until(end: End, turn: Turn) -> int | None:
    if end.day is None:
        return end.seconds
    second, is_today = end.second, end.day == turn.local.date()
    now = turn.local.hour * HOUR + turn.local.minute * 60
    if second is None and end.part:
        # It ends as that part of the day begins, so that none of its doses rests.
        starts = {"afternoon": 12 * HOUR, "evening": 17 * HOUR}
        second = starts.get(end.part, turn.home.times.morning.start)
        if is_today and second <= now:  # That part has begun, and she is not home yet.
            second = min(now + HOUR, 24 * HOUR - 60)
    elif second is not None and is_today and second <= now < second + 12 * HOUR < 24 * HOUR:
        second += 12 * HOUR  # "Until 7", said at noon.
    if second is None:
        # "Home today" with an end in the evening would hide that she has yet to say so.
        return None if is_today else ceil(end_on(end.day, turn.home, turn.now) - turn.now)
    return ceil(instant(end.day, second, turn.home.timezone) - turn.now)


def _unchanged(advice: str, turn: Turn) -> Outcome:
    said = turn.joined(turn.wording("news.unchanged"), away_talk.whether_away(turn), advice)
    return Answer("done", said), Talk()


def _choices(turn: Turn) -> Outcome:
    return Answer("ask", f"{_words('news.unsure', turn)}\n{_standing_and_choices(turn)}"), Talk()


def _standing_and_choices(turn: Turn) -> str:
    return turn.joined(away_talk.whether_away(turn), _words("news.choices", turn))


def _with_word_on_medicines(outcome: Outcome, news: News, text: str, turn: Turn) -> Outcome:
    """Say, now and after the yes, that what the message tells of a medicine was not acted on."""
    if not _is_of_medicines(news, text, turn):
        return outcome
    (answer, talk), note = outcome, turn.wording("news.medicines_unchanged")
    if talk.proposal:
        talk = Talk(proposal=replace(talk.proposal, then=turn.joined(talk.proposal.then, note)))
    return replace(answer, reply=f"{note}\n{answer.reply}"), talk


# An emergency, and a false alarm.


def _about_emergency(text: str, turn: Turn) -> Outcome:
    ring = _words("news.ring", turn)
    if others := other_carers(turn.actor.by, turn.home.carers):
        question = f"{ring}\n{turn.wording('news.offer_to_pass_on', names=others)}"
        return Answer("ask", question, confirm=True), Talk(proposal=Proposal(emergency=text))
    return _offer_hospital(ring, turn)


def _offer_hospital(lead: str, turn: Turn) -> Outcome:
    if turn.status.view.away:
        return Answer("done", f"{lead}\n{_standing_and_choices(turn)}"), Talk()
    proposal = Proposal(away=True, then=_words("news.tell_me_when_home", turn), is_unasked=True)
    question = f"{lead}\n{_words('news.offer_hospital', turn)}"
    return Answer("ask", question, confirm=True), Talk(proposal=proposal)


def _alarms(turn: Turn) -> list[NudgeView]:
    """The open call for help, and then the watch's open alarms."""
    nudges = turn.status.view.nudges
    calls = [nudge for nudge in nudges if nudge.rule == HELP]
    return calls + [nudge for nudge in nudges if nudge.rule in CHECK_INS and nudge.escalated]


def _may_take_back(news: News, is_call: bool, turn: Turn) -> bool:
    """Whether such words as "she is fine" or "my mistake" can only be about an open alarm."""
    is_of_more = (
        is_call or news.mentions("medicine") or news.says("emergency", unless="no_emergency")
    )
    return bool(_alarms(turn)) and not is_of_more


def _offer_to_close(turn: Turn) -> Outcome:
    if not (alarms := _alarms(turn)):
        return _said("news.none_open", turn)
    alarm = alarms[0]
    if is_carers_call(alarm.text):
        key = "news.offer_take_back"
    else:
        key = "news.offer_close_call" if alarm.rule == HELP else "news.offer_close_alarm"
    question = turn.wording(key, who=away_talk.resident(turn), at=alarm.since or alarm.at)
    return Answer("ask", question, confirm=True), Talk(proposal=Proposal(closes=alarm.id))
