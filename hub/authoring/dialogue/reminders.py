"""Turns about ordinary reminders: a request, an order, or a reply to the open question."""

from hub.authoring import away_talk, drafting, manage, orders, requests, switches
from hub.authoring import intent as i
from hub.authoring.dialogue import calls_for_help
from hub.authoring.exchange import Exchange
from hub.authoring.planning.question import Gap
from hub.authoring.search import Matches, picked, picked_by_place
from hub.authoring.state import Pending, Stage, Talk
from hub.authoring.undoing import undo_changes
from hub.core.permissions import Act
from hub.messages.commands import Answer


def hear(exchange: Exchange, text: str, intents: tuple[i.Intent, ...]) -> Answer:
    turn, talk = exchange.turn, exchange.talk
    intent = intents[0]
    assert not isinstance(intent, i.Help)
    if answer := _choice(exchange, text, intent):
        return answer
    match intent:
        case i.Reply.UNREAD:
            return _unread(exchange, text)
        case i.Reply():
            return _reply(exchange, intent)
        case i.Create():
            return requests.take(
                exchange, text, tuple(x for x in intents if isinstance(x, i.Create))
            )
        case i.Change(target="") if talk.drafts:
            return requests.correct(exchange, text, intent.new)
        case i.Change(target="") if intent.new.say and intent.new.timing:
            return requests.take(exchange, text, (intent.new,))
        case i.Change(target=""):
            return turn.answer("done", "nothing_pending")
        case i.Quiet():
            return switches.be_quiet(intent, turn)
        case i.Flag() | i.Tell():
            return switch(exchange, intent, confirmed=not exchange.confirm)
        case i.Ask(topic=i.Topic.AGAIN):
            waits = talk.stage in (Stage.OFFERED, Stage.CONFIRMING)
            return Answer("ask" if waits else "done", _last_said(exchange), confirm=waits)
        case i.Ask(topic=i.Topic.OTHER) if talk.stage in (Stage.OFFERED, Stage.CONFIRMING):
            exchange.talk = Talk()  # A later yes may be for something else.
        case i.Pause() if answer := manage.hydration(intent, turn):
            return answer
    return orders.obey(exchange, intent)


def _unread(exchange: Exchange, text: str) -> Answer:
    found = requests.take_unread(exchange, text)
    if isinstance(found, Answer):
        return found
    return (
        calls_for_help.call_or_ask(exchange, found)
        if isinstance(found, i.Help)
        else hear(exchange, text, (found,))
    )


def _choice(exchange: Exchange, text: str, intent: i.Intent) -> Answer | None:
    """Carry out the order that waits, if the words say which rule it is for."""
    turn, talk = exchange.turn, exchange.talk
    if talk.stage is Stage.CHOOSING and (order := talk.pending.order):
        among = [turn.rules[name] for name in talk.rules if name in turn.rules]
        is_new = isinstance(intent, i.Create) and intent.asked and intent.say
        is_all = bool(picked_by_place(text, len(among))) and not isinstance(order, i.Change)
        if not is_new and (rules := picked(text, among, turn.home)):
            return orders.obey(exchange, order, Matches(rules, True), all_chosen=is_all)
    return None


def switch(exchange: Exchange, order: i.Flag | i.Tell, confirmed: bool) -> Answer:
    turn = exchange.turn
    if isinstance(order, i.Tell):
        answer = switches.tell(order, turn, confirmed)
    elif order.name:
        answer = switches.set_flag(order, order.name, turn, confirmed)
    else:
        turn.require(Act.SET_FLAG)
        seconds = switches.lasts_for(order.timing, turn)
        answer, exchange.talk = away_talk.offer_away(order.on, seconds, turn, confirm=not confirmed)
        return answer
    exchange.talk = Talk(Stage.CONFIRMING, pending=Pending.of(order)) if answer.confirm else Talk()
    return answer


def _last_said(exchange: Exchange) -> str:
    nudges = exchange.turn.status.view.nudges if exchange.talk.stage is Stage.IDLE else ()
    if nudges := tuple(nudge for nudge in nudges if exchange.turn.may_see(nudge.to)):
        latest = max(nudges, key=lambda nudge: nudge.at)
        if latest.at.timestamp() > exchange.talk.at:
            return exchange.turn.wording.say(latest.text)
    return exchange.talk.last_reply or exchange.turn.words("nothing_said")


def _reply(exchange: Exchange, reply: i.Reply) -> Answer:
    turn, talk = exchange.turn, exchange.talk
    match talk.stage, reply:
        case Stage.OFFERED, i.Reply.YES:
            return drafting.save(exchange)
        case Stage.ASKING, _ if answer := drafting.yes_or_no(exchange, reply):
            return answer
        case Stage.ASKING | Stage.REVISING, i.Reply.YES:
            return Answer("refused" if talk.gap is Gap.IMPOSSIBLE else "ask", talk.last_reply)
        case Stage.OFFERED | Stage.ASKING, i.Reply.NO if talk.gap is not Gap.IMPOSSIBLE:
            exchange.move_to(Stage.REVISING, talk.drafts)
            return turn.answer("ask", "what_to_change")
        case Stage.CONFIRMING, _ if answer := _confirmation(exchange, reply):
            return answer
        case Stage.CONFIRMING | Stage.CHOOSING, i.Reply.NO | i.Reply.CANCEL:
            exchange.talk = Talk()
            return turn.answer("done", "kept")
        case Stage.SAVED, i.Reply.CANCEL | i.Reply.UNDO if talk.rules:
            rules = [turn.rules[name] for name in talk.rules if name in turn.rules]
            return orders.obey(exchange, i.Delete(), Matches(rules, True), just_saved=True)
        case Stage.CHANGED, i.Reply.UNDO:
            answer = undo_changes(talk.revisions, turn)
            exchange.talk = Talk()
            return answer
        case stage, i.Reply.NO | i.Reply.CANCEL | i.Reply.UNDO if stage.is_drafting:
            exchange.talk = Talk()
            return turn.answer("done", "dropped")
        case _, i.Reply.THANKS:
            return turn.answer("done", "thanks")
    return turn.answer("done", "nothing_pending")


def _confirmation(exchange: Exchange, reply: i.Reply) -> Answer | None:
    """Carry out what waits for a yes, or drop the offer to call for help."""
    turn, talk = exchange.turn, exchange.talk
    match reply:
        case i.Reply.YES if talk.pending.help:
            return calls_for_help.call_or_ask(exchange, talk.pending.help)
        case i.Reply.NO | i.Reply.CANCEL if talk.pending.help:
            exchange.talk = Talk()
            return turn.answer("done", "ok")
        case i.Reply.YES if asked := talk.pending.flag or talk.pending.tell:
            return switch(exchange, asked, confirmed=True)
        case i.Reply.YES if order := talk.pending.order:
            rules = [turn.rules[name] for name in talk.rules if name in turn.rules]
            return orders.obey(exchange, order, Matches(rules, True), confirmed=True)
    return None
