"""Turns about medicines: a new one, a pasted list, a change, or a word about one to pass on."""

from dataclasses import replace

from hub.authoring import carer_news, switches
from hub.authoring import intent as i
from hub.authoring.dialogue import reminders
from hub.authoring.directions.recognition import Request, is_only_a_wish
from hub.authoring.exchange import Exchange
from hub.authoring.medicines import (
    conversation,
    messages_home,
    new_medicine,
    pasted_lists,
    pillbox,
)
from hub.authoring.planning.question import Gap
from hub.authoring.state import Stage, Talk
from hub.core.permissions import Act
from hub.messages.commands import Answer


def hear(exchange: Exchange, text: str, intent: i.Intent) -> Answer | None:
    """The answer, if the words go on with a new medicine, are of a stored one, or begin one."""
    turn = exchange.turn
    entering = new_medicine.NewMedicine(turn, exchange.talk.entry, exchange.confirm)
    if exchange.talk.entry:
        if isinstance(intent, i.Ask) and intent.topic is i.Topic.AGAIN:
            return Answer("ask", exchange.talk.last_reply, confirm=bool(exchange.talk.entry.offer))
        if answer := entering.go_on(text, intent):
            return entered(exchange, entering, answer)
        exchange.talk = Talk()
    if _is_reply_to_a_question(exchange, text, intent):
        return None
    if heard := conversation.hear(text, turn, exchange.talk.about_medicines):
        exchange.talk = Talk(about_medicines=heard[1])
        boxed = conversation.word_on_the_pillbox(heard[1], turn)
        return replace(heard[0], reply="\n".join(filter(None, (boxed, heard[0].reply))))
    exchange.talk = replace(exchange.talk, about_medicines={})
    if is_only_a_wish(text):
        turn.require(Act.MANAGE_PROTECTED_RULE)
        exchange.talk = Talk()
        return Answer("ask", turn.wording("entry.label"))
    if answer := entering.begin_new_strength(text):
        return entered(exchange, entering, answer)
    if answer := _ask_to_take(exchange, text):
        return answer
    if refusal := new_medicine.instead_of_a_reminder(text, intent, turn):
        exchange.talk = Talk()
        return refusal
    request = new_medicine.request_heard(text, intent, turn)
    is_idle = not exchange.talk.stage.is_drafting
    if request is None and is_idle and new_medicine.names_a_drug_and_a_time(text, intent, turn):
        return enter(exchange, text)
    if request is None:
        return None
    if request is Request.SENTENCE and not new_medicine.is_wholly_read(text, turn):
        if isinstance(intent, i.Create):
            turn.require(Act.MANAGE_PROTECTED_RULE)
        return None  # It may say whom to tell and when, which the everyday reader knows.
    return entered(exchange, entering, entering.begin(text))


def _is_reply_to_a_question(exchange: Exchange, text: str, intent: i.Intent) -> bool:
    """Whether the words are a yes, a no, a choice or a wording that this dialogue waits for."""
    stage = exchange.talk.stage
    if (
        exchange.talk.pending.change
        and exchange.talk.gap is Gap.WORDS
        and isinstance(intent, i.Create)
    ):
        return new_medicine.request_of(text) is None  # The new words of a stored reminder.
    if stage is Stage.CHOOSING:
        return new_medicine.request_of(text) is None
    return isinstance(intent, i.Reply) and intent is not i.Reply.UNREAD and stage is not Stage.IDLE


def _ask_to_take(exchange: Exchange, text: str) -> Answer | None:
    """The answer to "ask her to take her warfarin", which is no new medicine."""
    asked = messages_home.read(text, exchange.turn)
    if asked is None:
        return None
    told, message = asked
    if message is None:
        exchange.talk = Talk()
        return Answer("done", told)
    answer = reminders.switch(exchange, message, confirmed=False)
    return replace(answer, reply=exchange.turn.joined(told, answer.reply))


def skip_and_tell(exchange: Exchange, text: str, intent: i.Intent) -> Answer | None:
    """Take "tell Mum not to take the warfarin tonight" as a skip and a message, or its yes."""
    turn, talk = exchange.turn, exchange.talk
    exchange.talk = replace(talk, then_tell="")
    if talk.then_tell and conversation.answers_the_question(text, turn, talk.about_medicines):
        order, message, state = text, talk.then_tell, talk.about_medicines
    elif not isinstance(intent, i.Help) and (asked := carer_news.not_to_take(text, turn)):
        (order, message), state = asked, {}
    else:
        return None
    if conversation.is_skipped_already(order, turn):
        return reminders.switch(exchange, i.Tell(message), confirmed=False)
    if not (heard := conversation.hear(order, turn, state)):
        return None
    answer, state = heard
    exchange.talk = Talk(about_medicines=state)
    if answer.status == "ask":
        exchange.talk = replace(exchange.talk, then_tell=message)
        also = turn.wording("from_afar.and_tell", text=message)
        return replace(answer, reply=f"{also}\n{answer.reply}")
    if answer.status == "done" and state.get("undo"):  # A dose has been skipped.
        told = switches.tell(i.Tell(message), turn, confirmed=True)
        return replace(answer, reply=turn.joined(answer.reply, told.reply))
    return answer


def enter(exchange: Exchange, words: str) -> Answer:
    """Enter what may not be an ordinary reminder as a medicine, or ask for it plainly."""
    turn = exchange.turn
    turn.require(Act.MANAGE_PROTECTED_RULE)
    entering = new_medicine.NewMedicine(turn, None, exchange.confirm)
    if new_medicine.is_wholly_read(words, turn):
        return entered(exchange, entering, entering.begin(words))
    if answer := entering.begin_interview(words):
        return entered(exchange, entering, answer)
    exchange.talk = Talk()
    return Answer("ask", turn.wording("entry.plainly"))


def entered(exchange: Exchange, entering: new_medicine.NewMedicine, answer: Answer) -> Answer:
    if entering.saved and not entering.entry:
        exchange.talk = Talk(Stage.CHANGED, revisions=(entering.saved,), is_line_saved=True)
    else:
        exchange.talk = Talk(entry=entering.entry, is_line_saved=bool(entering.saved))
    return answer


def begin_a_list(exchange: Exchange, text: str) -> Answer | None:
    """Take up a pasted list that has a heading, or that also stops a medicine."""
    turn = exchange.turn
    if turn.is_resident or not (parts := pasted_lists.parted(text, turn)):
        return None
    turn.require(Act.MANAGE_PROTECTED_RULE)
    return next_line(exchange, tuple(parts.stops), tuple(parts.labels), *parts.remarks)


def next_line(
    exchange: Exchange, stops: tuple[str, ...], labels: tuple[str, ...], *said: str
) -> Answer:
    """Ask about the first of a list's stops, or else begin its labels. `said` goes before."""
    turn = exchange.turn
    exchange.talk, answer = Talk(), Answer("done", "")
    if stops:
        heard = conversation.hear(stops[0], turn, {})
        if not (heard and heard[0].status == "ask"):
            why = heard[0].reply if heard else ""
            unclear = why or turn.wording("from_afar.stop_unclear", line=stops[0])
            return next_line(exchange, stops[1:], labels, *said, unclear)
        answer = heard[0]
        exchange.talk = Talk(about_medicines=heard[1], stops=stops, labels=labels)
    elif labels:
        entering = new_medicine.NewMedicine(turn, None, exchange.confirm)
        answer = entered(exchange, entering, entering.begin("\n".join(labels)))
    return replace(answer, reply="\n".join(filter(None, (*said, answer.reply))))


def with_pillbox_question(exchange: Exchange, answer: Answer, earlier: tuple[str, ...]) -> Answer:
    """Ask whether the new medicines are in the pillbox, once the last of a list is settled."""
    turn, talk = exchange.turn, exchange.talk
    if not (earlier or answer.status == "saved" or talk.is_line_saved):
        return answer
    stored = replace(turn).rules  # A copy of the turn reads the files afresh.
    new = [x for name, x in stored.items() if name in earlier or name not in turn.rules]
    new = [rule for rule in new if pillbox.is_to_be_asked_about(rule, turn.home)]
    if not new or (answer.status == "ask" and not talk.entry):
        return answer
    exchange.talk = replace(talk, unplaced=tuple(rule.name for rule in new))
    if talk.entry:
        return answer
    return replace(answer, reply=turn.joined(answer.reply, pillbox.question(new, turn)))


def about_an_unread_one(exchange: Exchange, text: str, intent: i.Intent) -> Answer | None:
    """What can be said to words about a medicine that ask the everyday reader for nothing."""
    is_unasked = isinstance(intent, i.Create) and not intent.asked
    if not (is_unasked or intent is i.Reply.UNREAD):
        return None
    if answer := conversation.instead_of_a_reminder(text, exchange.turn):
        return answer
    has_a_time = isinstance(intent, i.Create) and (intent.timing or intent.conditions)
    return None if has_a_time else conversation.about_some_medicine(text, exchange.turn)


def is_only_a_label(exchange: Exchange, text: str) -> bool:
    """Whether a carer gives a label and nothing else, so that "for chest pain" is no alarm."""
    is_label = not exchange.turn.is_resident and new_medicine.request_of(text) is Request.LABEL
    return is_label and new_medicine.is_wholly_read(text, exchange.turn)
