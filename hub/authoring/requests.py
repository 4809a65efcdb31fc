"""What becomes of a request for a reminder: read by the plain reader, by a model, or by nobody."""

from dataclasses import replace

from hub.authoring import carer_news, drafting
from hub.authoring import intent as i
from hub.authoring.by_model import (
    Outcome,
    Reading,
    by_the_configured_model,
    by_the_small_model,
    doubt_of,
)
from hub.authoring.drafts import is_another
from hub.authoring.exchange import Exchange
from hub.authoring.medicines import reminder_gate
from hub.authoring.model.meaning import Reworded, Verdict
from hub.authoring.planning.question import Gap
from hub.authoring.reading import message
from hub.authoring.reading.conditions import marked
from hub.authoring.reading.names import names_in
from hub.authoring.reading.plain import read_plainly
from hub.authoring.reading.times import time_phrases
from hub.authoring.reading.vocabulary import has, is_all, is_japanese
from hub.authoring.reading.words import keys, split
from hub.authoring.state import Stage, Talk
from hub.authoring.turn import Turn
from hub.home.problems import Mistake
from hub.messages.commands import Answer

MOST_WORDS_OF_A_PART = 7


def take(exchange: Exchange, text: str, made: drafting.Drafts) -> Answer:
    """Deal with what the plain reader has read: new reminders, or more of the one in hand."""
    talk = exchange.talk
    if talk.stage.is_drafting and not is_another(talk.drafts[talk.asked_of], made[0], talk.gap):
        return _later_turn(exchange, text, made[0], asked=True)
    if talk.question == drafting.OTHER_WORDS and not made[0].say:
        if not made[0].conditions:
            return _more_of_a_watch(exchange, text)
        (old,) = talk.drafts
        made = (replace(made[0], say=old.say, to=made[0].to or old.to),)
        exchange.talk = Talk(said=talk.said, said_since=(text,), by_model=True)
        return drafting.advance(exchange, made, doubt_of(made, [talk.said, text], exchange.turn))
    exchange.talk = Talk(said=text)
    doubt = doubt_of(made, [text], exchange.turn)
    # "Bedroom below 15, tell the carer" has no time for the grammar, which takes it for a message.
    has_a_stray_number = not _is_timed(made[0]) and has("\\d\\S*", keys(split(made[0].say)))
    is_for_a_model = (
        (doubt or has_a_stray_number) and not is_japanese(text) and not _is_a_dose(exchange, text)
    )
    if is_for_a_model and _is_sound(read := by_the_small_model([text], exchange.turn)):
        assert isinstance(read, Reading)
        return _offer_reading(exchange, read, [text])
    return drafting.advance(exchange, _for_the_speaker(made, text, exchange.turn), doubt)


def _is_only_a_part(text: str) -> bool:
    """Whether a turn is a few words such as "about 27 degrees", which ask for nothing."""
    words = split(text)
    is_short = len(words) <= MOST_WORDS_OF_A_PART
    return is_short and has("\\d\\S*", keys(words)) and not has("<frame>|<link>", keys(words))


def _more_of_a_watch(exchange: Exchange, text: str) -> Answer:
    """Read words such as "27 degrees" together with the watch that was not understood."""
    talk = exchange.talk
    turns = [talk.said, text]
    read = None if is_japanese(text) else by_the_small_model(turns, exchange.turn)
    is_a_watch = isinstance(read, Reading) and read.drafts[0].written
    if (
        isinstance(read, Reading)
        and is_a_watch
        and not doubt_of(read.drafts, [", ".join(turns)], exchange.turn)
    ):
        exchange.talk = Talk(said=talk.said, said_since=(text,))
        return _offer_reading(exchange, read, turns)
    return drafting.ask_for_other_words(exchange, talk.said, talk.drafts[0])


def correct(exchange: Exchange, text: str, new: i.Create) -> Answer:
    """ "No, at 9" and the like, about the reminder in hand or the one that was just saved."""
    stage = exchange.talk.stage
    if stage is Stage.SAVED and new.say and (new.timing or new.conditions):
        return take(exchange, text, (new,))  # It is the next reminder.
    return _later_turn(exchange, text, new, asked=stage is Stage.ASKING and not new.say)


def _later_turn(exchange: Exchange, text: str, new: i.Create, asked: bool) -> Answer:
    """Only a model can join a new condition to the sentence that it wrote about the house."""
    talk = exchange.talk
    draft = talk.drafts[talk.asked_of]
    if talk.gap is Gap.WHEN and _is_only_a_thing(new.say, exchange.turn) and not new.conditions:
        # "The fridge, 5 minutes" is no reminder for 5 minutes from now.
        exchange.talk = Talk(said=talk.said, drafts=(draft,))
        return _more_of_a_watch(exchange, text)
    if new.conditions and draft.written and not is_japanese(text):
        turns = [talk.said, *talk.said_since]
        if isinstance(read := by_the_small_model(turns, exchange.turn), Reading):
            return _offer_reading(exchange, read, turns)
    return drafting.amend(exchange, new, asked)


def _is_only_a_thing(words: str, turn: Turn) -> bool:
    return is_all("(<whose> )?@\\S+( <mark>)?", keys(marked(split(words), names_in(turn.home))))


def _is_a_dose(exchange: Exchange, words: str) -> bool:
    return reminder_gate.may_ask_for_a_dose(words, exchange.turn.rules.values())


def _is_timed(draft: i.Create) -> bool:
    return bool(draft.timing or draft.conditions or draft.written)


def _is_sound(outcome: Outcome | None) -> bool:
    return isinstance(outcome, Reading) and outcome.doubt is None


def take_unread(exchange: Exchange, text: str) -> Answer | i.Intent:
    """What a model makes of words that the plain reader could not read.

    An Intent is an order, a question or a call for help, which the caller is to deal with.
    """
    talk, turn = exchange.talk, exchange.turn
    if talk.question == drafting.OTHER_WORDS and _is_only_a_part(text):
        return _more_of_a_watch(exchange, text)
    goes_on = talk.stage.is_drafting and bool(talk.said) and not talk.pending.change
    turns = [talk.said, *talk.said_since] if goes_on else [text]
    outcome, note = _by_a_model(exchange, turns)
    if goes_on and outcome is Verdict.NEW:
        exchange.talk = Talk()
        return take_unread(exchange, text)
    if outcome is Verdict.HELP:
        return i.Help(text, sure=False)
    if isinstance(outcome, Reading):
        return _offer_reading(exchange, outcome, turns)
    if isinstance(outcome, Reworded) and (order := _order_in(outcome, text, exchange)):
        return order
    if outcome is Verdict.CANNOT and not goes_on:
        exchange.talk = Talk()
        return turn.answer("refused", "cannot_know_when", senses=turn.senses())
    answer = _step_by_step(exchange, text, is_chat=outcome is Verdict.NONE)
    return replace(answer, reply=turn.joined(answer.reply, note))


def _by_a_model(exchange: Exchange, turns: list[str]) -> tuple[Outcome | None, str]:
    """The small model's reading, or else the configured one's. With it, any word on a failure."""
    turn = exchange.turn
    outcome = None if is_japanese(" ".join(turns)) else by_the_small_model(turns, turn)
    is_settled = _is_sound(outcome) or isinstance(outcome, Reworded) or outcome in _SETTLING
    if is_settled or not turn.home.model.url or _is_a_dose(exchange, " ".join(turns)):
        return outcome, ""
    from hub.authoring.model.configured import Unusable

    try:
        return by_the_configured_model(turns, turn, exchange.allow_code), ""
    except Unusable:
        return outcome, turn.words("model_unusable")
    except Mistake:
        return outcome, turn.words("model_absent")


_SETTLING = (Verdict.NONE, Verdict.HELP, Verdict.NEW)


def _offer_reading(exchange: Exchange, read: Reading, turns: list[str]) -> Answer:
    turn, said = exchange.turn, " ".join(turns)
    talk = exchange.talk if len(turns) > 1 else Talk(said=turns[0])
    exchange.talk = replace(talk, by_model=True)
    drafts, rival = (_for_the_speaker(each, said, turn) for each in (read.drafts, read.rival))
    if rival:
        return drafting.offer_both(exchange, drafts, rival)
    return drafting.advance(exchange, drafts, read.doubt)


def _order_in(reworded: Reworded, text: str, exchange: Exchange) -> i.Intent | None:
    """The order or question in a model's plain words. It may ask about a dose, but change none."""
    turn = exchange.turn
    (intent,) = read_plainly(reworded.words, turn.home, i.Expecting.NOTHING)[:1]
    if isinstance(intent, i.Ask):
        return intent
    if not isinstance(intent, i.Change | i.Delete | i.Pause) or _is_a_dose(
        exchange, f"{text} {reworded.words}"
    ):
        return None
    timing = (
        intent.new.timing if isinstance(intent, i.Change) else getattr(intent, "timing", i.Timing())
    )
    doubt = doubt_of([i.Create(timing=timing)], [text], turn)
    if doubt and doubt.kind == "invented":
        return None
    exchange.confirm = True  # Even `--yes` is no yes to an order that was never read back.
    return intent


def _for_the_speaker(drafts: drafting.Drafts, said: str, turn: Turn) -> drafting.Drafts:
    """A carer's "me" is the carer. A carer that a model added unasked is whoever is speaking."""
    words = keys(split(said))
    is_a_carers_own = turn.actor.role == "carer" and has("<watching>|(remind|nudge|wake) me", words)
    is_a_carers_own = is_a_carers_own and not reminder_gate.may_ask_for_a_dose(
        said, turn.rules.values()
    )
    own = turn.actor.by.removeprefix("carer ")
    me = f"to:{own}" if is_a_carers_own and own in turn.home.carers else "me"

    def hearer(draft: i.Create) -> str:
        is_unnamed = draft.to == "me" or (draft.to == "carer" and not has("<helper>", words))
        is_for_the_resident = draft.terms.steps or has("(remind|tell) (<resident>|him|her)", words)
        is_own = is_a_carers_own and draft.to in ("", "phone") and not is_for_the_resident
        if (
            is_unnamed
            and draft.to == "carer"
            and not (is_a_carers_own or has("<someone_else>", words))
        ):
            return ""  # Nobody but the speaker was mentioned.
        return me if is_unnamed or is_own else draft.to

    return tuple(replace(draft, to=hearer(draft)) for draft in drafts)


def _step_by_step(exchange: Exchange, text: str, is_chat: bool) -> Answer:
    """Nobody could read the words. Ask for the reminder one part at a time, if one seems wanted."""
    talk, turn, words = exchange.talk, exchange.turn, split(text)
    if talk.gap is Gap.WORDS and len(words) <= message.MOST_WORDS and message.says_something(words):
        return drafting.amend(exchange, i.Create(say=message.sentence(words)))
    is_asked = has("<frame>|<tells_other>|remind\\w*", keys(words))
    if (
        talk.stage in (Stage.ASKING, Stage.REVISING)
        and talk.gap is not Gap.IMPOSSIBLE
        and not is_asked
    ):
        question = talk.last_reply.removeprefix(turn.words("not_followed")).strip()
        return Answer("ask", turn.joined(turn.words("not_followed"), question))
    is_timed = any(x.kind != "past" for x in time_phrases(words)) or has("if|when", keys(words))
    # From afar, words with a time in them are more often news than a reminder.
    may_be_wanted = is_timed and not (turn.is_resident or turn.actor.from_afar)
    if is_japanese(text) or is_chat or not (is_asked or may_be_wanted):
        if talk.stage in (Stage.OFFERED, Stage.CONFIRMING):
            exchange.talk = Talk()  # A later yes may be for something else.
        if turn.actor.role == "carer":
            return carer_news.not_understood(turn)
        return turn.answer("refused", "not_a_request")
    reminder_gate.check_unplanned(text, turn.rules.values())
    if has("if|unless|in case|in the event", keys(words)):
        # "When?" would be answered with a time, and the watch would become a reminder by the clock.
        return drafting.ask_for_other_words(exchange, text, i.Create())
    exchange.talk = Talk(Stage.ASKING, drafts=(i.Create(asked=True),), gap=Gap.WORDS, said=text)
    return turn.answer("ask", "step_by_step")
