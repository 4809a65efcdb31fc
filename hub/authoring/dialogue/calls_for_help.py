"""Calls for help, also those that come with a change of medicine or with a double dose."""

from dataclasses import replace

from hub.authoring import intent as i
from hub.authoring import switches
from hub.authoring.exchange import Exchange
from hub.authoring.medicines import (
    conversation,
    overdoses,
)
from hub.authoring.state import Pending, Stage, Talk
from hub.messages.commands import Answer


def call_or_ask(exchange: Exchange, call: i.Help) -> Answer:
    """A second sign of trouble is answer enough to the question."""
    if call.sure or exchange.talk.pending.help:
        first = exchange.talk.pending.help
        exchange.talk = Talk()
        words = f"{first.words} {call.words}" if first and first != call else call.words
        return switches.call_for_help(words, exchange.turn)
    exchange.talk = Talk(Stage.CONFIRMING, pending=Pending.of(call))
    return replace(exchange.turn.answer("ask", "need_help"), confirm=True)


def call_or_change(exchange: Exchange, text: str, call: i.Help, change: str) -> Answer:
    """A change of medicine whose reason sounds like trouble. It is never dropped unsaid."""
    turn = exchange.turn
    is_urgent = call.sure or turn.is_resident or exchange.talk.pending.help
    if not is_urgent and (heard := conversation.hear(text, turn, {})):
        exchange.talk = Talk(about_medicines=heard[1])
        return heard[0]
    answer = call_or_ask(exchange, call)
    told = [answer.reply, turn.words("not_done", text=change)]
    # A question stays last.
    return replace(answer, reply=turn.joined(*(told[::-1] if answer.confirm else told)))


def call_after_recording(exchange: Exchange, text: str, call: i.Help) -> Answer:
    """A call for help. If it tells of a double dose, that is recorded first."""
    turn, heard = exchange.turn, None
    if conversation.reports_too_much(text, turn):
        heard = conversation.hear(text, turn, exchange.talk.about_medicines)
    if heard is None:
        return call_or_ask(exchange, call)
    noted, state = heard
    if noted.status == "ask" and not (call.sure or exchange.talk.pending.help):
        exchange.talk = Talk(about_medicines=state)  # The answer will alarm the carers.
        return noted
    answer = call_or_ask(exchange, call)
    if noted.status == "ask":
        told = turn.joined(answer.reply, turn.wording("medicine_talk.no_dose_recorded"))
        return replace(answer, reply=told)
    exchange.talk = replace(exchange.talk, about_medicines=state)
    return replace(answer, reply=turn.joined(noted.reply, answer.reply))


def tell_of_too_much(exchange: Exchange, text: str) -> Answer:
    """Record what may be an overdose. If that alarms nobody, pass the words on as a call."""
    turn = exchange.turn
    before = overdoses.just_recorded(turn)
    noted, state = conversation.hear(text, turn, exchange.talk.about_medicines) or (None, {})
    is_done = noted is not None and noted.status == "done"
    is_old_news = is_done and noted and noted.rule in before.values()
    if noted and (is_old_news or overdoses.just_recorded(turn).keys() - before):
        exchange.talk = Talk(about_medicines=state)
        return noted
    answer = call_or_ask(exchange, i.Help(text))
    if noted and (is_done or (noted.status == "ask" and turn.actor.role != "voice")):
        exchange.talk = Talk(about_medicines=state)
        return replace(noted, reply=turn.joined(answer.reply, noted.reply))
    told = turn.joined(answer.reply, turn.wording("medicine_talk.no_dose_recorded"))
    return replace(answer, reply=told)
