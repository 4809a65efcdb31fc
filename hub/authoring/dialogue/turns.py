"""One turn of a conversation: which reader is asked first, and which after it."""

from dataclasses import replace

from hub.authoring import away_talk, carer_news, drafting
from hub.authoring import intent as i
from hub.authoring.dialogue import calls_for_help, carers_questions, medicine_turns, reminders
from hub.authoring.exchange import Exchange
from hub.authoring.medicines import (
    conversation,
    new_medicine,
    overdoses,
    pasted_lists,
    pillbox,
    reminder_gate,
)
from hub.authoring.planning.question import Gap, Question
from hub.authoring.reading.plain import read_plainly
from hub.authoring.reading.vocabulary import has
from hub.authoring.reading.words import keys, split
from hub.authoring.rule_changes import Conflict
from hub.authoring.state import Stage, Talk
from hub.authoring.turn import Turn
from hub.core.permissions import Forbidden
from hub.messages.commands import Answer

MAX_TEXT = 500
MOST_TURNS_KEPT = 8
_EXPECTING = {
    Gap.WORDS: i.Expecting.WORDS,
    Gap.LENGTH: i.Expecting.LENGTH,
    Gap.SENSOR: i.Expecting.WORDS,
}

# Replies after which a carer could believe that her words were acted on.
_AT_A_LOSS = ("cannot_know", "cannot_answer", "no_such_rule", "no_rules", "other_words", "not_on")


class Dialogue:
    def __init__(self, turn: Turn, talk: Talk, confirm: bool, allow_code: bool) -> None:
        self._exchange = Exchange(turn, talk, confirm, allow_code)

    @property
    def talk(self) -> Talk:
        """Where the conversation stood, and after `hear` where it stands."""
        return self._exchange.talk

    def hear(self, text: str) -> Answer:
        return _hear_a_turn(self._exchange, text)

    def is_about_help(self, text: str) -> bool:
        return _is_about_help(self._exchange, text)


def _is_a_fragment(text: str, intent: i.Intent) -> bool:
    """Whether words such as "at nine, every day" ask for nothing by themselves."""
    has_no_message = intent is i.Reply.UNREAD or (isinstance(intent, i.Create) and not intent.say)
    return has_no_message and not has("<frame>", keys(split(text)))


def _hear_a_turn(exchange: Exchange, text: str) -> Answer:
    unplaced, is_in_a_list = exchange.talk.unplaced, exchange.talk.entry is not None
    exchange.talk = replace(exchange.talk, unplaced=())
    answer = _answer(exchange, text, () if is_in_a_list else unplaced)
    answer = medicine_turns.with_pillbox_question(
        exchange, answer, unplaced if is_in_a_list else ()
    )
    talk, opposites = exchange.talk, exchange.turn.opposites
    if opposites and talk.stage is Stage.IDLE:
        state = conversation.with_undo(talk.about_medicines, opposites)
        exchange.talk = replace(talk, about_medicines=state)
    return answer


def _answer(exchange: Exchange, text: str, unplaced: tuple[str, ...]) -> Answer:
    if exchange.talk.stage.is_drafting or exchange.talk.stage is Stage.SAVED:
        since = (*exchange.talk.said_since, text[:MAX_TEXT])[-MOST_TURNS_KEPT:]
        exchange.talk = replace(exchange.talk, said_since=since)
    try:
        if unplaced and (placed := pillbox.take_answer(text, unplaced, exchange.turn)):
            answer, revisions = placed
            if revisions:
                exchange.talk = Talk(Stage.CHANGED, revisions=revisions)
            return answer
        try:
            return medicine_turns.begin_a_list(exchange, text) or _hear_in_a_list(exchange, text)
        except reminder_gate.IsADose as dose:
            return medicine_turns.enter(exchange, dose.words)
    except Question as question:  # About an order. `drafting` asks those about a reminder.
        exchange.talk = Talk()
        return exchange.turn.answer("refused", question.key, **question.values)
    except (Forbidden, Conflict) as refusal:
        exchange.talk = Talk()
        return Answer("refused", exchange.turn.wording.say(refusal.text))


def _hear_in_a_list(exchange: Exchange, text: str) -> Answer:
    """Hear a turn, and go on to the next line of a list if the turn settles the one in hand."""
    turn, talk = exchange.turn, exchange.talk
    if (talk.stops or talk.entry) and pasted_lists.asks_to_skip(text):
        if talk.entry and not talk.entry.interview:
            entering = new_medicine.NewMedicine(turn, talk.entry, exchange.confirm)
            return medicine_turns.entered(exchange, entering, entering.skip())
        return medicine_turns.next_line(
            exchange, talk.stops[1:], talk.labels, turn.words("dropped")
        )
    is_reply = talk.stops and conversation.answers_the_question(text, turn, talk.about_medicines)
    answer = _hear(exchange, text)
    if is_reply and answer.status == "ask":
        exchange.talk = replace(exchange.talk, stops=talk.stops, labels=talk.labels)
    elif is_reply:
        is_saved = answer.status == "saved"
        if talk.stops[1:] or talk.labels:  # "Undo" would now be about the next line.
            said = turn.words("saved") if is_saved else answer.reply
            answer = medicine_turns.next_line(exchange, talk.stops[1:], talk.labels, said)
        exchange.talk = replace(exchange.talk, is_line_saved=is_saved)
    return answer


def _hear(exchange: Exchange, text: str) -> Answer:
    turn, talk = exchange.turn, exchange.talk
    if talk.stage is Stage.ASKING and (answer := drafting.choose(exchange, text)):
        return answer
    intents = _read(exchange, text[:MAX_TEXT])
    intent = _first_intent(exchange, text, intents)
    may_be_overdose = overdoses.may_tell_of_one(text, turn)
    if answer := (
        carers_questions.hear(exchange, text, intent)
        or medicine_turns.skip_and_tell(exchange, text, intent)
        or _about_away_or_visits(exchange, text, intent)
    ):
        return answer
    if answer := _about_news(exchange, text, intent, may_be_overdose=may_be_overdose):
        return answer
    if may_be_overdose and overdoses.is_carers_word_of_a_double(text, turn):
        return calls_for_help.tell_of_too_much(exchange, text)
    if isinstance(intent, i.Help) and not medicine_turns.is_only_a_label(exchange, text):
        call = replace(intent, sure=intent.sure or may_be_overdose)
        if change := conversation.change_beside_a_reason(text, turn):
            return calls_for_help.call_or_change(exchange, text, call, change)
        return calls_for_help.call_after_recording(exchange, text, call)
    if may_be_overdose:
        return calls_for_help.tell_of_too_much(exchange, text)
    if answer := medicine_turns.hear(exchange, text, intent):
        return answer
    if talk.last_reply.endswith(turn.wording("entry.plainly")) and _is_a_fragment(text, intent):
        return Answer("ask", turn.wording("entry.plainly"))  # It is a part of that dose.
    answer = _about_the_rest(exchange, text, intents)
    if turn.actor.role == "carer" and answer.reply in map(turn.words, _AT_A_LOSS):
        return replace(answer, reply=turn.joined(answer.reply, turn.wording("news.unchanged")))
    return answer


def _about_away_or_visits(exchange: Exchange, text: str, intent: i.Intent) -> Answer | None:
    """The answer, if the words are about being away or a visit, and no call for help."""
    turn, talk = exchange.turn, exchange.talk
    if talk.proposal and isinstance(intent, i.Ask) and intent.topic is i.Topic.AGAIN:
        return Answer("ask", talk.last_reply, confirm=True)
    exchange.talk = replace(talk, proposal=None)  # A later yes may be for something else.
    if talk.gap is Gap.WORDS or (turn.is_resident and isinstance(intent, i.Help)):
        return None
    heard = talk.proposal and carer_news.go_on(talk.proposal, intent, turn)
    return _taken(
        exchange, heard or away_talk.hear(text, intent, turn, talk, confirm=exchange.confirm)
    )


def _about_news(
    exchange: Exchange, text: str, intent: i.Intent, *, may_be_overdose: bool
) -> Answer | None:
    """The answer, if a carer tells of a stay or an emergency, or anyone of a false alarm."""
    is_idle = exchange.talk.stage is Stage.IDLE and not may_be_overdose
    if is_idle and (answer := carer_news.to_a_resident_who_is_well(text, intent, exchange.turn)):
        return answer
    is_reply = isinstance(intent, i.Reply) and intent is not i.Reply.UNREAD
    is_in_hand = (
        exchange.talk.stage is not Stage.IDLE
        or exchange.talk.entry
        or exchange.talk.about_medicines
    )
    if exchange.turn.actor.role != "carer" or exchange.talk.gap is Gap.WORDS:
        return None
    if (is_reply and is_in_hand) or medicine_turns.is_only_a_label(exchange, text):
        return None
    if may_be_overdose and not carer_news.takes_back_an_alarm(text, exchange.turn):
        return None
    return _taken(exchange, carer_news.hear(text, intent, exchange.turn))


def _taken(exchange: Exchange, heard: away_talk.Outcome | None) -> Answer | None:
    """Go on from where another reader has left the conversation, if it has answered."""
    if heard is None:
        return None
    answer, exchange.talk = heard
    return answer


def _is_about_help(exchange: Exchange, text: str) -> bool:
    """Whether these words call for help, or reply to the offer to call. Nothing is done."""
    intent = _first_intent(exchange, text, _read(exchange, text[:MAX_TEXT]))
    if isinstance(intent, i.Help):
        return not medicine_turns.is_only_a_label(exchange, text)
    is_reply = bool(exchange.talk.pending.help) and isinstance(intent, i.Reply)
    return is_reply or overdoses.may_tell_of_one(text, exchange.turn)


def _first_intent(exchange: Exchange, text: str, intents: tuple[i.Intent, ...]) -> i.Intent:
    """A bare "help" asks for examples, unless it comes from the resident."""
    if exchange.turn.is_resident and text.strip(" .!").lower() == "help":
        return i.Help(text)
    return intents[0]


def _about_the_rest(exchange: Exchange, text: str, intents: tuple[i.Intent, ...]) -> Answer:
    """The everyday reader's answer, which must not pass over words about a medicine."""
    turn, intent = exchange.turn, intents[0]
    is_new = not exchange.talk.stage.is_drafting and exchange.talk.stage is not Stage.CHOOSING
    if is_new and new_medicine.request_of(text) is None:
        if answer := _instead_of_a_guess(exchange, text, intent):
            return answer
        if answer := medicine_turns.about_an_unread_one(exchange, text, intent):
            exchange.talk = Talk()
            return answer
    answer = reminders.hear(exchange, text, intents)
    if answer.reply == turn.words("cannot_answer") and conversation.asks_about_a_device(text):
        return replace(answer, reply=turn.wording("medicine_talk.not_a_device_guide"))
    may_be_recorded = isinstance(intent, i.Respond) and answer.status != "refused"
    if may_be_recorded or isinstance(intent, i.Ask):
        return answer
    if answer.reply == turn.words("no_such_rule"):
        return conversation.instead_of_a_reminder(text, turn) or answer
    if conversation.reports_taking(text, turn):
        told = turn.joined(turn.wording("medicine_talk.no_dose_recorded"), answer.reply)
        return replace(answer, reply=told)
    return answer


def _instead_of_a_guess(exchange: Exchange, text: str, intent: i.Intent) -> Answer | None:
    """The answer to a carer whose words the everyday reader would take for something else."""
    turn = exchange.turn
    if turn.actor.role != "carer":
        return None
    is_untimed = isinstance(intent, i.Create) and not (intent.timing or intent.conditions)
    is_unread = intent is i.Reply.UNREAD
    is_for_now = is_untimed or is_unread or carer_news.has_its_own_time(text, turn)
    is_a_message = is_for_now and turn.actor.from_afar
    if is_a_message and (message := carer_news.message_home(text, turn)):
        return reminders.switch(exchange, message, confirmed=False)
    is_unasked = isinstance(intent, i.Create) and not intent.asked
    if is_unread or is_unasked or isinstance(intent, i.Ask):
        return _taken(exchange, carer_news.instead_of_a_guess(text, turn))
    return None


def _read(exchange: Exchange, text: str) -> tuple[i.Intent, ...]:
    turn, stage, gap = exchange.turn, exchange.talk.stage, exchange.talk.gap
    expecting = i.Expecting.NOTHING
    if stage is Stage.ASKING and gap and gap is not Gap.IMPOSSIBLE:
        expecting = _EXPECTING.get(gap, i.Expecting.TIME)
    intents = read_plainly(text, turn.home, expecting)
    first = intents[0]
    vague = first is i.Reply.UNREAD or (isinstance(first, i.Create) and not first.say)
    if vague and expecting is i.Expecting.NOTHING and stage.is_drafting:
        return read_plainly(text, turn.home, i.Expecting.TIME)
    return intents
