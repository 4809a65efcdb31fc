"""One turn of a conversation: from its stage and what was said, to an answer and the next stage."""

from dataclasses import replace

from hub.authoring import away_talk, carer_news, drafting, manage, orders, requests, switches
from hub.authoring import intent as i
from hub.authoring.directions.recognition import Request, is_only_a_wish
from hub.authoring.exchange import Exchange
from hub.authoring.medicines import (
    conversation,
    messages_home,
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
from hub.authoring.search import Matches, picked, picked_by_place
from hub.authoring.state import Pending, Stage, Talk
from hub.authoring.turn import Turn
from hub.authoring.undoing import undo_changes
from hub.core.permissions import Act, Forbidden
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

Intents = tuple[i.Intent, ...]


def _is_a_fragment(text: str, intent: i.Intent) -> bool:
    """Whether words such as "at nine, every day" ask for nothing by themselves."""
    has_no_message = intent is i.Reply.UNREAD or (isinstance(intent, i.Create) and not intent.say)
    return has_no_message and not has("<frame>", keys(split(text)))


class Dialogue:
    def __init__(self, turn: Turn, talk: Talk, confirm: bool, allow_code: bool) -> None:
        self._turn, self._confirm = turn, confirm
        self._exchange = Exchange(turn, talk, confirm, allow_code)

    @property
    def talk(self) -> Talk:
        """Where the conversation stood, and after `hear` where it stands."""
        return self._exchange.talk

    @talk.setter
    def talk(self, talk: Talk) -> None:
        self._exchange.talk = talk

    def hear(self, text: str) -> Answer:
        unplaced, is_in_a_list = self.talk.unplaced, self.talk.entry is not None
        self.talk = replace(self.talk, unplaced=())
        answer = self._answer(text, () if is_in_a_list else unplaced)
        answer = self._with_pillbox_question(answer, unplaced if is_in_a_list else ())
        talk, opposites = self.talk, self._turn.opposites
        if opposites and talk.stage is Stage.IDLE:
            state = conversation.with_undo(talk.about_medicines, opposites)
            self.talk = replace(talk, about_medicines=state)
        return answer

    def _with_pillbox_question(self, answer: Answer, earlier: tuple[str, ...]) -> Answer:
        """Ask whether the new medicines are in the pillbox, once the last of a list is settled."""
        turn, talk = self._turn, self.talk
        if not (earlier or answer.status == "saved" or talk.is_line_saved):
            return answer
        stored = replace(turn).rules  # A copy of the turn reads the files afresh.
        new = [x for name, x in stored.items() if name in earlier or name not in turn.rules]
        new = [rule for rule in new if pillbox.is_to_be_asked_about(rule, turn.home)]
        if not new or (answer.status == "ask" and not talk.entry):
            return answer
        self.talk = replace(talk, unplaced=tuple(rule.name for rule in new))
        if talk.entry:
            return answer
        return replace(answer, reply=turn.joined(answer.reply, pillbox.question(new, turn)))

    def _answer(self, text: str, unplaced: tuple[str, ...]) -> Answer:
        if self.talk.stage.is_drafting or self.talk.stage is Stage.SAVED:
            since = (*self.talk.said_since, text[:MAX_TEXT])[-MOST_TURNS_KEPT:]
            self.talk = replace(self.talk, said_since=since)
        try:
            if unplaced and (placed := pillbox.take_answer(text, unplaced, self._turn)):
                answer, revisions = placed
                if revisions:
                    self.talk = Talk(Stage.CHANGED, revisions=revisions)
                return answer
            try:
                return self._begin_a_list(text) or self._hear_in_a_list(text)
            except reminder_gate.IsADose as dose:
                return self._as_a_medicine(dose.words)
        except Question as question:  # About an order. `drafting` asks those about a reminder.
            self.talk = Talk()
            return self._turn.answer("refused", question.key, **question.values)
        except (Forbidden, Conflict) as refusal:
            self.talk = Talk()
            return Answer("refused", self._turn.wording.say(refusal.text))

    def _begin_a_list(self, text: str) -> Answer | None:
        """Take up a pasted list that has a heading, or that also stops a medicine."""
        turn = self._turn
        if turn.is_resident or not (parts := pasted_lists.parted(text, turn)):
            return None
        turn.require(Act.MANAGE_PROTECTED_RULE)
        return self._next_line(tuple(parts.stops), tuple(parts.labels), *parts.remarks)

    def _next_line(self, stops: tuple[str, ...], labels: tuple[str, ...], *said: str) -> Answer:
        """Ask about the first of a list's stops, or else begin its labels. `said` goes before."""
        turn = self._turn
        self.talk, answer = Talk(), Answer("done", "")
        if stops:
            heard = conversation.hear(stops[0], turn, {})
            if not (heard and heard[0].status == "ask"):
                why = heard[0].reply if heard else ""
                unclear = why or turn.wording("from_afar.stop_unclear", line=stops[0])
                return self._next_line(stops[1:], labels, *said, unclear)
            answer = heard[0]
            self.talk = Talk(about_medicines=heard[1], stops=stops, labels=labels)
        elif labels:
            entering = new_medicine.NewMedicine(turn, None, self._confirm)
            answer = self._entered(entering, entering.begin("\n".join(labels)))
        return replace(answer, reply="\n".join(filter(None, (*said, answer.reply))))

    def _hear_in_a_list(self, text: str) -> Answer:
        """Hear a turn, and go on to the next line of a list if the turn settles the one in hand."""
        turn, talk = self._turn, self.talk
        if (talk.stops or talk.entry) and pasted_lists.asks_to_skip(text):
            if talk.entry and not talk.entry.interview:
                entering = new_medicine.NewMedicine(turn, talk.entry, self._confirm)
                return self._entered(entering, entering.skip())
            return self._next_line(talk.stops[1:], talk.labels, turn.words("dropped"))
        is_reply = talk.stops and conversation.answers_the_question(
            text, turn, talk.about_medicines
        )
        answer = self._hear(text)
        if is_reply and answer.status == "ask":
            self.talk = replace(self.talk, stops=talk.stops, labels=talk.labels)
        elif is_reply:
            is_saved = answer.status == "saved"
            if talk.stops[1:] or talk.labels:  # "Undo" would now be about the next line.
                said = turn.words("saved") if is_saved else answer.reply
                answer = self._next_line(talk.stops[1:], talk.labels, said)
            self.talk = replace(self.talk, is_line_saved=is_saved)
        return answer

    def _as_a_medicine(self, words: str) -> Answer:
        """Enter what may not be an ordinary reminder as a medicine, or ask for it plainly."""
        turn = self._turn
        turn.require(Act.MANAGE_PROTECTED_RULE)
        entering = new_medicine.NewMedicine(turn, None, self._confirm)
        if new_medicine.is_wholly_read(words, turn):
            return self._entered(entering, entering.begin(words))
        if answer := entering.begin_interview(words):
            return self._entered(entering, answer)
        self.talk = Talk()
        return Answer("ask", turn.wording("entry.plainly"))

    def _hear(self, text: str) -> Answer:
        turn, talk = self._turn, self.talk
        if talk.stage is Stage.ASKING and (answer := drafting.choose(self._exchange, text)):
            return answer
        intents = self._read(text[:MAX_TEXT])
        intent = self._first_intent(text, intents)
        may_be_overdose = overdoses.may_tell_of_one(text, turn)
        if answer := self._skip_and_tell(text, intent) or self._about_away_or_visits(text, intent):
            return answer
        if answer := self._about_news(text, intent, may_be_overdose=may_be_overdose):
            return answer
        if may_be_overdose and overdoses.is_carers_word_of_a_double(text, turn):
            return self._tell_of_too_much(text)
        if isinstance(intent, i.Help) and not self._is_only_a_label(text):
            call = replace(intent, sure=intent.sure or may_be_overdose)
            if change := conversation.change_beside_a_reason(text, turn):
                return self._help_or_change(text, call, change)
            return self._help_after_recording(text, call)
        if may_be_overdose:
            return self._tell_of_too_much(text)
        if answer := self._about_medicines(text, intent):
            return answer
        if talk.last_reply.endswith(turn.wording("entry.plainly")) and _is_a_fragment(text, intent):
            return Answer("ask", turn.wording("entry.plainly"))  # It is a part of that dose.
        answer = self._about_the_rest(text, intents)
        if turn.actor.role == "carer" and answer.reply in map(turn.words, _AT_A_LOSS):
            return replace(answer, reply=turn.joined(answer.reply, turn.wording("news.unchanged")))
        return answer

    def _skip_and_tell(self, text: str, intent: i.Intent) -> Answer | None:
        """Take "tell Mum not to take the warfarin tonight" as a skip and a message, or its yes."""
        turn, talk = self._turn, self.talk
        self.talk = replace(talk, then_tell="")
        if talk.then_tell and conversation.answers_the_question(text, turn, talk.about_medicines):
            order, message, state = text, talk.then_tell, talk.about_medicines
        elif not isinstance(intent, i.Help) and (asked := carer_news.not_to_take(text, turn)):
            (order, message), state = asked, {}
        else:
            return None
        if conversation.is_skipped_already(order, turn):
            return self._switch(i.Tell(message), confirmed=False)
        if not (heard := conversation.hear(order, turn, state)):
            return None
        answer, state = heard
        self.talk = Talk(about_medicines=state)
        if answer.status == "ask":
            self.talk = replace(self.talk, then_tell=message)
            also = turn.wording("from_afar.and_tell", text=message)
            return replace(answer, reply=f"{also}\n{answer.reply}")
        if answer.status == "done" and state.get("undo"):  # A dose has been skipped.
            told = switches.tell(i.Tell(message), turn, confirmed=True)
            return replace(answer, reply=turn.joined(answer.reply, told.reply))
        return answer

    def _tell_of_too_much(self, text: str) -> Answer:
        """Record what may be an overdose. If that alarms nobody, pass the words on as a call."""
        turn = self._turn
        before = overdoses.just_recorded(turn)
        noted, state = conversation.hear(text, turn, self.talk.about_medicines) or (None, {})
        is_done = noted is not None and noted.status == "done"
        is_old_news = is_done and noted and noted.rule in before.values()
        if noted and (is_old_news or overdoses.just_recorded(turn).keys() - before):
            self.talk = Talk(about_medicines=state)
            return noted
        answer = self._help(i.Help(text))
        if noted and (is_done or (noted.status == "ask" and turn.actor.role != "voice")):
            self.talk = Talk(about_medicines=state)
            return replace(noted, reply=turn.joined(answer.reply, noted.reply))
        told = turn.joined(answer.reply, turn.wording("medicine_talk.no_dose_recorded"))
        return replace(answer, reply=told)

    def _about_away_or_visits(self, text: str, intent: i.Intent) -> Answer | None:
        """The answer, if the words are about being away or a visit, and no call for help."""
        turn, talk = self._turn, self.talk
        if talk.proposal and isinstance(intent, i.Ask) and intent.topic is i.Topic.AGAIN:
            return Answer("ask", talk.last_reply, confirm=True)
        self.talk = replace(talk, proposal=None)  # A later yes may be for something else.
        if talk.gap is Gap.WORDS or (turn.is_resident and isinstance(intent, i.Help)):
            return None
        heard = talk.proposal and carer_news.go_on(talk.proposal, intent, turn)
        return self._taken(heard or away_talk.hear(text, intent, turn, talk, confirm=self._confirm))

    def _about_news(self, text: str, intent: i.Intent, *, may_be_overdose: bool) -> Answer | None:
        """The answer, if a carer tells of a stay, an emergency or a false alarm."""
        is_reply = isinstance(intent, i.Reply) and intent is not i.Reply.UNREAD
        is_in_hand = (
            self.talk.stage is not Stage.IDLE or self.talk.entry or self.talk.about_medicines
        )
        if self._turn.actor.role != "carer" or self.talk.gap is Gap.WORDS:
            return None
        if (is_reply and is_in_hand) or self._is_only_a_label(text):
            return None
        if may_be_overdose and not carer_news.takes_back_an_alarm(text, self._turn):
            return None
        return self._taken(carer_news.hear(text, intent, self._turn))

    def _taken(self, heard: away_talk.Outcome | None) -> Answer | None:
        """Go on from where another reader has left the conversation, if it has answered."""
        if heard is None:
            return None
        answer, self.talk = heard
        return answer

    def is_about_help(self, text: str) -> bool:
        """Whether these words call for help, or reply to the offer to call. Nothing is done."""
        intent = self._first_intent(text, self._read(text[:MAX_TEXT]))
        if isinstance(intent, i.Help):
            return not self._is_only_a_label(text)
        is_reply = bool(self.talk.pending.help) and isinstance(intent, i.Reply)
        return is_reply or overdoses.may_tell_of_one(text, self._turn)

    def _first_intent(self, text: str, intents: Intents) -> i.Intent:
        """A bare "help" asks for examples, unless it comes from the resident."""
        if self._turn.is_resident and text.strip(" .!").lower() == "help":
            return i.Help(text)
        return intents[0]

    def _help_or_change(self, text: str, call: i.Help, change: str) -> Answer:
        """A change of medicine whose reason sounds like trouble. It is never dropped unsaid."""
        turn = self._turn
        is_urgent = call.sure or turn.is_resident or self.talk.pending.help
        if not is_urgent and (heard := conversation.hear(text, turn, {})):
            self.talk = Talk(about_medicines=heard[1])
            return heard[0]
        answer = self._help(call)
        told = [answer.reply, turn.words("not_done", text=change)]
        # A question stays last.
        return replace(answer, reply=turn.joined(*(told[::-1] if answer.confirm else told)))

    def _help_after_recording(self, text: str, call: i.Help) -> Answer:
        """A call for help. If it tells of a double dose, that is recorded first."""
        turn, heard = self._turn, None
        if conversation.reports_too_much(text, turn):
            heard = conversation.hear(text, turn, self.talk.about_medicines)
        if heard is None:
            return self._help(call)
        noted, state = heard
        if noted.status == "ask" and not (call.sure or self.talk.pending.help):
            self.talk = Talk(about_medicines=state)  # The answer will alarm the carers.
            return noted
        answer = self._help(call)
        if noted.status == "ask":
            told = turn.joined(answer.reply, turn.wording("medicine_talk.no_dose_recorded"))
            return replace(answer, reply=told)
        self.talk = replace(self.talk, about_medicines=state)
        return replace(answer, reply=turn.joined(noted.reply, answer.reply))

    def _about_the_rest(self, text: str, intents: Intents) -> Answer:
        """The everyday reader's answer, which must not pass over words about a medicine."""
        turn, intent = self._turn, intents[0]
        is_new = not self.talk.stage.is_drafting and self.talk.stage is not Stage.CHOOSING
        if is_new and new_medicine.request_of(text) is None:
            if answer := self._instead_of_a_guess(text, intent):
                return answer
            if answer := self._about_an_unread_medicine(text, intent):
                self.talk = Talk()
                return answer
        answer = self._about_reminders(text, intents)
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

    def _about_an_unread_medicine(self, text: str, intent: i.Intent) -> Answer | None:
        """What can be said to words about a medicine that ask the everyday reader for nothing."""
        is_unasked = isinstance(intent, i.Create) and not intent.asked
        if not (is_unasked or intent is i.Reply.UNREAD):
            return None
        if answer := conversation.instead_of_a_reminder(text, self._turn):
            return answer
        has_a_time = isinstance(intent, i.Create) and (intent.timing or intent.conditions)
        return None if has_a_time else conversation.about_some_medicine(text, self._turn)

    def _instead_of_a_guess(self, text: str, intent: i.Intent) -> Answer | None:
        """The answer to a carer whose words the everyday reader would take for something else."""
        turn = self._turn
        if turn.actor.role != "carer":
            return None
        is_untimed = isinstance(intent, i.Create) and not (intent.timing or intent.conditions)
        is_unread = intent is i.Reply.UNREAD
        is_for_now = is_untimed or is_unread or carer_news.has_its_own_time(text, turn)
        is_a_message = is_for_now and turn.actor.from_afar
        if is_a_message and (message := carer_news.message_home(text, turn)):
            return self._switch(message, confirmed=False)
        is_unasked = isinstance(intent, i.Create) and not intent.asked
        if is_unread or is_unasked or isinstance(intent, i.Ask):
            return self._taken(carer_news.instead_of_a_guess(text, turn))
        return None

    def _is_only_a_label(self, text: str) -> bool:
        """Whether a carer gives a label and nothing else, so that "for chest pain" is no alarm."""
        is_label = not self._turn.is_resident and new_medicine.request_of(text) is Request.LABEL
        return is_label and new_medicine.is_wholly_read(text, self._turn)

    def _about_medicines(self, text: str, intent: i.Intent) -> Answer | None:
        """The answer, if the words go on with a new medicine, are of a stored one, or begin one."""
        turn = self._turn
        entering = new_medicine.NewMedicine(turn, self.talk.entry, self._confirm)
        if self.talk.entry:
            if isinstance(intent, i.Ask) and intent.topic is i.Topic.AGAIN:
                return Answer("ask", self.talk.last_reply, confirm=bool(self.talk.entry.offer))
            if answer := entering.go_on(text, intent):
                return self._entered(entering, answer)
            self.talk = Talk()
        if self._is_reply_to_a_question(text, intent):
            return None
        if heard := conversation.hear(text, turn, self.talk.about_medicines):
            self.talk = Talk(about_medicines=heard[1])
            boxed = conversation.word_on_the_pillbox(heard[1], turn)
            return replace(heard[0], reply="\n".join(filter(None, (boxed, heard[0].reply))))
        self.talk = replace(self.talk, about_medicines={})
        if is_only_a_wish(text):
            turn.require(Act.MANAGE_PROTECTED_RULE)
            self.talk = Talk()
            return Answer("ask", turn.wording("entry.label"))
        if answer := entering.begin_new_strength(text):
            return self._entered(entering, answer)
        if answer := self._ask_to_take(text):
            return answer
        if refusal := new_medicine.instead_of_a_reminder(text, intent, turn):
            self.talk = Talk()
            return refusal
        request = new_medicine.request_heard(text, intent, turn)
        if request is None:
            return None
        if request is Request.SENTENCE and not new_medicine.is_wholly_read(text, turn):
            if isinstance(intent, i.Create):
                turn.require(Act.MANAGE_PROTECTED_RULE)
            return None  # It may say whom to tell and when, which the everyday reader knows.
        return self._entered(entering, entering.begin(text))

    def _ask_to_take(self, text: str) -> Answer | None:
        """The answer to "ask her to take her warfarin", which is no new medicine."""
        asked = messages_home.read(text, self._turn)
        if asked is None:
            return None
        told, message = asked
        if message is None:
            self.talk = Talk()
            return Answer("done", told)
        answer = self._switch(message, confirmed=False)
        return replace(answer, reply=self._turn.joined(told, answer.reply))

    def _is_reply_to_a_question(self, text: str, intent: i.Intent) -> bool:
        """Whether the words are a yes, a no, a choice or a wording that this dialogue waits for."""
        stage = self.talk.stage
        if self.talk.pending.change and self.talk.gap is Gap.WORDS and isinstance(intent, i.Create):
            return new_medicine.request_of(text) is None  # The new words of a stored reminder.
        if stage is Stage.CHOOSING:
            return new_medicine.request_of(text) is None
        return (
            isinstance(intent, i.Reply) and intent is not i.Reply.UNREAD and stage is not Stage.IDLE
        )

    def _entered(self, entering: new_medicine.NewMedicine, answer: Answer) -> Answer:
        if entering.saved and not entering.entry:
            self.talk = Talk(Stage.CHANGED, revisions=(entering.saved,), is_line_saved=True)
        else:
            self.talk = Talk(entry=entering.entry, is_line_saved=bool(entering.saved))
        return answer

    def _about_reminders(self, text: str, intents: Intents) -> Answer:
        turn, talk = self._turn, self.talk
        intent = intents[0]
        assert not isinstance(intent, i.Help)
        if answer := self._choice(text, intent):
            return answer
        match intent:
            case i.Reply.UNREAD:
                return self._unread(text)
            case i.Reply():
                return self._reply(intent)
            case i.Create():
                return requests.take(
                    self._exchange, text, tuple(x for x in intents if isinstance(x, i.Create))
                )
            case i.Change(target="") if talk.drafts:
                return requests.correct(self._exchange, text, intent.new)
            case i.Change(target="") if intent.new.say and intent.new.timing:
                return requests.take(self._exchange, text, (intent.new,))
            case i.Change(target=""):
                return turn.answer("done", "nothing_pending")
            case i.Quiet():
                return switches.be_quiet(intent, turn)
            case i.Flag() | i.Tell():
                return self._switch(intent, confirmed=not self._confirm)
            case i.Ask(topic=i.Topic.AGAIN):
                waits = talk.stage in (Stage.OFFERED, Stage.CONFIRMING)
                return Answer("ask" if waits else "done", self._last_said(), confirm=waits)
            case i.Ask(topic=i.Topic.OTHER) if talk.stage in (Stage.OFFERED, Stage.CONFIRMING):
                self.talk = Talk()  # A later yes may be for something else.
            case i.Pause() if answer := manage.hydration(intent, turn):
                return answer
        return orders.obey(self._exchange, intent)

    def _unread(self, text: str) -> Answer:
        found = requests.take_unread(self._exchange, text)
        if isinstance(found, Answer):
            return found
        return (
            self._help(found)
            if isinstance(found, i.Help)
            else self._about_reminders(text, (found,))
        )

    def _choice(self, text: str, intent: i.Intent) -> Answer | None:
        """Carry out the order that waits, if the words say which rule it is for."""
        turn, talk = self._turn, self.talk
        if talk.stage is Stage.CHOOSING and (order := talk.pending.order):
            among = [turn.rules[name] for name in talk.rules if name in turn.rules]
            is_new = isinstance(intent, i.Create) and intent.asked and intent.say
            is_all = bool(picked_by_place(text, len(among))) and not isinstance(order, i.Change)
            if not is_new and (rules := picked(text, among, turn.home)):
                return orders.obey(self._exchange, order, Matches(rules, True), all_chosen=is_all)
        return None

    def _help(self, call: i.Help) -> Answer:
        """A second sign of trouble is answer enough to the question."""
        if call.sure or self.talk.pending.help:
            first = self.talk.pending.help
            self.talk = Talk()
            words = f"{first.words} {call.words}" if first and first != call else call.words
            return switches.call_for_help(words, self._turn)
        self.talk = Talk(Stage.CONFIRMING, pending=Pending.of(call))
        return replace(self._turn.answer("ask", "need_help"), confirm=True)

    def _switch(self, order: i.Flag | i.Tell, confirmed: bool) -> Answer:
        turn = self._turn
        if isinstance(order, i.Tell):
            answer = switches.tell(order, turn, confirmed)
        elif order.name:
            answer = switches.set_flag(order, order.name, turn, confirmed)
        else:
            turn.require(Act.SET_FLAG)
            seconds = switches.lasts_for(order.timing, turn)
            answer, self.talk = away_talk.offer_away(order.on, seconds, turn, confirm=not confirmed)
            return answer
        self.talk = Talk(Stage.CONFIRMING, pending=Pending.of(order)) if answer.confirm else Talk()
        return answer

    def _read(self, text: str) -> Intents:
        turn, stage, gap = self._turn, self.talk.stage, self.talk.gap
        expecting = i.Expecting.NOTHING
        if stage is Stage.ASKING and gap and gap is not Gap.IMPOSSIBLE:
            expecting = _EXPECTING.get(gap, i.Expecting.TIME)
        intents = read_plainly(text, turn.home, expecting)
        first = intents[0]
        vague = first is i.Reply.UNREAD or (isinstance(first, i.Create) and not first.say)
        if vague and expecting is i.Expecting.NOTHING and stage.is_drafting:
            return read_plainly(text, turn.home, i.Expecting.TIME)
        return intents

    def _last_said(self) -> str:
        nudges = self._turn.status.view.nudges if self.talk.stage is Stage.IDLE else ()
        if nudges := tuple(nudge for nudge in nudges if self._turn.may_see(nudge.to)):
            latest = max(nudges, key=lambda nudge: nudge.at)
            if latest.at.timestamp() > self.talk.at:
                return self._turn.wording.say(latest.text)
        return self.talk.last_reply or self._turn.words("nothing_said")

    def _reply(self, reply: i.Reply) -> Answer:
        turn, talk = self._turn, self.talk
        match talk.stage, reply:
            case Stage.OFFERED, i.Reply.YES:
                return drafting.save(self._exchange)
            case Stage.ASKING, _ if answer := drafting.yes_or_no(self._exchange, reply):
                return answer
            case Stage.ASKING | Stage.REVISING, i.Reply.YES:
                return Answer("refused" if talk.gap is Gap.IMPOSSIBLE else "ask", talk.last_reply)
            case Stage.OFFERED | Stage.ASKING, i.Reply.NO if talk.gap is not Gap.IMPOSSIBLE:
                self._exchange.move_to(Stage.REVISING, talk.drafts)
                return turn.answer("ask", "what_to_change")
            case Stage.CONFIRMING, _ if answer := self._confirmation(reply):
                return answer
            case Stage.CONFIRMING | Stage.CHOOSING, i.Reply.NO | i.Reply.CANCEL:
                self.talk = Talk()
                return turn.answer("done", "kept")
            case Stage.SAVED, i.Reply.CANCEL | i.Reply.UNDO if talk.rules:
                rules = [turn.rules[name] for name in talk.rules if name in turn.rules]
                return orders.obey(
                    self._exchange, i.Delete(), Matches(rules, True), just_saved=True
                )
            case Stage.CHANGED, i.Reply.UNDO:
                answer = undo_changes(talk.revisions, turn)
                self.talk = Talk()
                return answer
            case stage, i.Reply.NO | i.Reply.CANCEL | i.Reply.UNDO if stage.is_drafting:
                self.talk = Talk()
                return turn.answer("done", "dropped")
            case _, i.Reply.THANKS:
                return turn.answer("done", "thanks")
        return turn.answer("done", "nothing_pending")

    def _confirmation(self, reply: i.Reply) -> Answer | None:
        """Carry out what waits for a yes, or drop the offer to call for help."""
        turn, talk = self._turn, self.talk
        match reply:
            case i.Reply.YES if talk.pending.help:
                return self._help(talk.pending.help)
            case i.Reply.NO | i.Reply.CANCEL if talk.pending.help:
                self.talk = Talk()
                return turn.answer("done", "ok")
            case i.Reply.YES if switch := talk.pending.flag or talk.pending.tell:
                return self._switch(switch, confirmed=True)
            case i.Reply.YES if order := talk.pending.order:
                rules = [turn.rules[name] for name in talk.rules if name in turn.rules]
                return orders.obey(self._exchange, order, Matches(rules, True), confirmed=True)
        return None
