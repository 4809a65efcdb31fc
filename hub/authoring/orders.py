"""An order about stored rules: ask which rule is meant, ask for a yes, and carry it out."""

from dataclasses import replace

from hub.authoring import drafting, manage
from hub.authoring import intent as i
from hub.authoring.exchange import Exchange
from hub.authoring.search import Matches
from hub.authoring.state import Order, Pending, Stage, Talk
from hub.authoring.turn import Turn
from hub.messages.commands import Answer
from hub.triggers.book import Rule

MOST_CHOICES = 6


def obey(
    exchange: Exchange,
    order: Order,
    found: Matches | None = None,
    confirmed: bool = False,
    just_saved: bool = False,
    all_chosen: bool = False,
) -> Answer:
    """Carry out an order about stored rules, after asking which is meant and for a yes."""
    turn = exchange.turn
    versions_shown = dict(zip(exchange.talk.rules, exchange.talk.versions, strict=False))
    if found is None:
        found = _rules_for(order, turn)
    if found.rules or manage.needs_a_rule(order):
        exchange.talk = Talk()
        if not found.rules:
            return _nothing_found(order, turn)
    names = tuple(rule.name for rule in found.rules)
    is_for_all = isinstance(order, i.Delete | i.Pause) and order.everything
    if len(names) > 1 and not any((just_saved, confirmed, is_for_all, all_chosen)):
        exchange.talk = Talk(Stage.CHOOSING, pending=Pending.of(order), rules=names)
        lines = [turn.describer.line(rule) for rule in found.rules[:MOST_CHOICES]]
        return turn.answer("ask", "which_rule", choices=lines)
    if isinstance(order, i.Ask):
        from hub.authoring.questions import answer_to  # It brings in the whole core.

        return answer_to(order, found.rules, turn)
    manage.require_right_to(order, found.rules, turn)
    if isinstance(order, i.Change):
        exchange.talk = Talk(pending=Pending.of(order), rules=names)
        return drafting.advance(exchange, (order.new,))
    sure = found.sure and (not exchange.confirm or (just_saved and turn.is_resident))
    if manage.needs_a_yes(order, found) and not (confirmed or sure):
        return _ask_for_a_yes(exchange, order, found)
    return _carry_out(exchange, order, found.rules, versions_shown if confirmed else None)


def _carry_out(
    exchange: Exchange,
    order: i.Delete | i.Pause | i.Respond,
    rules: list[Rule],
    versions_shown: dict[str, str] | None,
) -> Answer:
    """`versions_shown` is None if no yes was asked for, and so nothing has been read back."""
    turn = exchange.turn
    staying = manage.what_stays_on(order, rules, turn) if versions_shown is None else ""
    if isinstance(order, i.Delete):
        revisions = manage.delete(rules, versions_shown or {}, turn)
        exchange.talk = Talk(Stage.CHANGED, revisions=revisions)
        answer = manage.reply_to_delete(rules, turn)
    else:
        answer = manage.carry_out(order, rules, turn)
    return replace(answer, reply=turn.joined(answer.reply, staying))


def _ask_for_a_yes(exchange: Exchange, order: Order, found: Matches) -> Answer:
    names = tuple(rule.name for rule in found.rules)
    versions = tuple(manage.version_of(rule, exchange.turn) for rule in found.rules)
    pending = Pending.of(order)
    exchange.talk = Talk(Stage.CONFIRMING, pending=pending, rules=names, versions=versions)
    return manage.question_for(order, found.rules, exchange.turn)


def _rules_for(order: Order, turn: Turn) -> Matches:
    if order == i.Respond("skip"):
        return Matches(manage.rivals_for_a_skip(turn), True)
    return manage.rules_for(order, turn) if manage.needs_a_rule(order) else Matches([], True)


def _nothing_found(order: Order, turn: Turn) -> Answer:
    if staying := manage.what_stays_on(order, [], turn):
        return Answer("refused", staying)
    return turn.answer("refused", "no_such_rule" if turn.rules else "no_rules")
