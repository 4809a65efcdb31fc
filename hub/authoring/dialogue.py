"""One turn of a conversation: from its stage and what was said, to an answer and the next stage."""

from dataclasses import replace
from datetime import date
from math import inf

from hub.authoring import (
    away_talk,
    dose_gate,
    gate,
    manage,
    medicine_offer,
    medicine_talk,
    new_medicine,
    overdoses,
    switches,
)
from hub.authoring import intent as i
from hub.authoring.changes import changed
from hub.authoring.coverage import unused
from hub.authoring.directions.recognition import Request, is_only_a_wish
from hub.authoring.drafts import amended, beside, chosen_day, is_another
from hub.authoring.planning.diary import with_event
from hub.authoring.planning.planner import plan
from hub.authoring.planning.question import Gap, Question
from hub.authoring.reading.offline import OfflineReader
from hub.authoring.rule_changes import Conflict
from hub.authoring.search import Matches, picked
from hub.authoring.state import Offer, Order, Pending, Stage, Talk
from hub.authoring.turn import Turn
from hub.core.permissions import Act, Forbidden
from hub.home.problems import Mistake
from hub.messages.commands import Answer, Command
from hub.reports.agenda import next_firing
from hub.triggers.book import Rule

MAX_TEXT = 500
MOST_CHOICES = 6
MOST_TURNS_KEPT = 8
_EXPECTING = {
    Gap.WORDS: i.Expecting.WORDS,
    Gap.LENGTH: i.Expecting.LENGTH,
    Gap.SENSOR: i.Expecting.WORDS,
}
# Where the offline reader has failed to read, and a model might do better.
_FOR_THE_MODEL = (
    "cannot_sense",
    "drop_condition",
    "unused",
    "two_times",
    "time_or_event",
    "weekly_at_most",
)


class Dialogue:
    """`talk` is where the conversation stood, and after `hear` where it stands."""

    def __init__(self, turn: Turn, talk: Talk, confirm: bool, allow_code: bool) -> None:
        self.talk, self._turn = talk, turn
        self._confirm, self._allow_code = confirm, allow_code

    def hear(self, text: str) -> Answer:
        if self.talk.stage in _DRAFTING or self.talk.stage is Stage.SAVED:
            since = (*self.talk.said_since, text[:MAX_TEXT])[-MOST_TURNS_KEPT:]
            self.talk = replace(self.talk, said_since=since)
        try:
            try:
                return self._hear(text)
            except dose_gate.IsADose as dose:
                return self._as_a_medicine(dose.words)
        except Question as question:  # About an order. One about a reminder is asked in `_advance`.
            self.talk = Talk()
            return self._turn.answer("refused", question.key, **question.values)
        except (Forbidden, Conflict) as refusal:
            self.talk = Talk()
            return Answer("refused", self._turn.wording.say(refusal.text))

    def _as_a_medicine(self, words: str) -> Answer:
        """Enter what may not be an ordinary reminder as a medicine, or ask for it plainly."""
        turn = self._turn
        turn.require(Act.MANAGE_PROTECTED_RULE)
        if new_medicine.is_wholly_read(words, turn):
            entering = new_medicine.NewMedicine(turn, None, self._confirm)
            return self._entered(entering, entering.begin(words))
        self.talk = Talk()
        return Answer("ask", turn.wording("entry.plainly"))

    def _hear(self, text: str) -> Answer:
        turn, talk = self._turn, self.talk
        if talk.stage is Stage.ASKING and (day := chosen_day(text, talk.days)):
            return self._amend(i.Create(timing=i.Timing(days=(day,))))
        understood = self._read(text[:MAX_TEXT])
        intent = self._first_intent(text, understood)
        may_be_overdose = overdoses.may_tell_of_one(text, turn)
        if answer := self._about_away_or_visits(text, intent):
            return answer
        if isinstance(intent, i.Help) and not self._is_only_a_label(text):
            call = replace(intent, sure=intent.sure or may_be_overdose)
            return self._help_after_recording(text, call)
        if may_be_overdose:
            return self._tell_of_too_much(text)
        return self._about_medicines(text, intent) or self._about_the_rest(text, understood)

    def _tell_of_too_much(self, text: str) -> Answer:
        """Record what may be an overdose. If that alarms nobody, pass the words on as a call."""
        turn = self._turn
        before = overdoses.just_recorded(turn)
        noted, state = medicine_talk.hear(text, turn, self.talk.about_medicines) or (None, {})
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
        heard = away_talk.hear(text, intent, turn, talk, confirm=self._confirm)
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

    def _first_intent(self, text: str, understood: i.Understood) -> i.Intent:
        """A bare "help" asks for examples, unless it comes from the resident."""
        if self._turn.is_resident and text.strip(" .!").lower() == "help":
            return i.Help(text)
        return understood.intents[0]

    def _help_after_recording(self, text: str, call: i.Help) -> Answer:
        """A call for help. If it tells of a double dose, that is recorded first."""
        turn, heard = self._turn, None
        if medicine_talk.reports_too_much(text, turn):
            heard = medicine_talk.hear(text, turn, self.talk.about_medicines)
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

    def _about_the_rest(self, text: str, understood: i.Understood) -> Answer:
        """The everyday reader's answer, which must not pass over words about a medicine."""
        turn, intent = self._turn, understood.intents[0]
        is_unasked = isinstance(intent, i.Create) and not intent.asked
        is_unread = is_unasked or intent is i.Reply.CHATTER
        is_drafting = self.talk.stage in _DRAFTING
        is_new = not is_drafting and self.talk.stage is not Stage.CHOOSING
        is_entry = new_medicine.request_of(text) is not None
        instead = medicine_talk.instead_of_a_reminder(text, turn) if is_unread else None
        has_a_time = isinstance(intent, i.Create) and (intent.timing or intent.conditions)
        if is_unread and not (instead or has_a_time):
            instead = medicine_talk.about_some_medicine(text, turn)
        if instead and is_new and not is_entry:
            self.talk = Talk()
            return instead
        answer = self._about_reminders(text, understood)
        may_be_recorded = isinstance(intent, i.Respond) and answer.status != "refused"
        if may_be_recorded or isinstance(intent, i.Ask):
            return answer
        if answer.reply == turn.words("no_such_rule"):
            return medicine_talk.instead_of_a_reminder(text, turn) or answer
        if medicine_talk.reports_taking(text, turn):
            told = turn.joined(turn.wording("medicine_talk.no_dose_recorded"), answer.reply)
            return replace(answer, reply=told)
        return answer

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
        if heard := medicine_talk.hear(text, turn, self.talk.about_medicines):
            self.talk = Talk(about_medicines=heard[1])
            return heard[0]
        self.talk = replace(self.talk, about_medicines={})
        if is_only_a_wish(text):
            turn.require(Act.MANAGE_PROTECTED_RULE)
            self.talk = Talk()
            return Answer("ask", turn.wording("entry.label"))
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

    def _is_reply_to_a_question(self, text: str, intent: i.Intent) -> bool:
        """Whether the words are a yes, a no, a choice or a wording that this dialogue waits for."""
        stage = self.talk.stage
        if self.talk.pending.change and self.talk.gap is Gap.WORDS and isinstance(intent, i.Create):
            return new_medicine.request_of(text) is None  # The new words of a stored reminder.
        if stage is Stage.CHOOSING:
            return new_medicine.request_of(text) is None
        return (
            isinstance(intent, i.Reply)
            and intent is not i.Reply.CHATTER
            and stage is not Stage.IDLE
        )

    def _entered(self, entering: new_medicine.NewMedicine, answer: Answer) -> Answer:
        if entering.saved and not entering.entry:
            self.talk = Talk(Stage.CHANGED, revisions=(entering.saved,))
        else:
            self.talk = Talk(entry=entering.entry)
        return answer

    def _about_reminders(self, text: str, understood: i.Understood) -> Answer:
        turn, talk = self._turn, self.talk
        intent = understood.intents[0]
        assert not isinstance(intent, i.Help)
        if answer := self._choice(text, intent):
            return answer
        match intent:
            case i.Reply():
                return self._reply(intent)
            case i.Create():
                return self._request(text, understood)
            case i.Change(target="") if talk.drafts:
                return self._correct(text, intent.new)
            case i.Change(target="") if intent.new.say and intent.new.timing:
                return self._request(text, i.Understood((intent.new,)))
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
        return self._obey(intent)

    def _choice(self, text: str, intent: i.Intent) -> Answer | None:
        """Carry out the order that waits, if the words say which rule it is for."""
        turn, talk = self._turn, self.talk
        if talk.stage is Stage.CHOOSING and (order := talk.pending.order):
            among = [turn.rules[name] for name in talk.rules if name in turn.rules]
            is_new = isinstance(intent, i.Create) and intent.asked and intent.say
            if not is_new and (rules := picked(text, among, turn.home)):
                return self._obey(order, Matches(rules, True))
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

    def _read(self, text: str) -> i.Understood:
        turn, stage, gap = self._turn, self.talk.stage, self.talk.gap
        expecting = i.Expecting.NOTHING
        if stage is Stage.ASKING and gap and gap is not Gap.IMPOSSIBLE:
            expecting = _EXPECTING.get(gap, i.Expecting.TIME)
        understood = OfflineReader().read(text, turn.home, turn.now, expecting)
        first = understood.intents[0]
        vague = first is i.Reply.CHATTER or (isinstance(first, i.Create) and not first.say)
        if vague and expecting is i.Expecting.NOTHING and stage in _DRAFTING:
            return OfflineReader().read(text, turn.home, turn.now, i.Expecting.TIME)
        return understood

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
                return self._save()
            case Stage.ASKING, _ if answer := self._yes_or_no_to_a_question(reply):
                return answer
            case Stage.ASKING | Stage.REVISING, i.Reply.YES:
                return Answer("refused" if talk.gap is Gap.IMPOSSIBLE else "ask", talk.last_reply)
            case Stage.OFFERED | Stage.ASKING, i.Reply.NO if talk.gap is not Gap.IMPOSSIBLE:
                self.talk = _at_stage(talk, Stage.REVISING, talk.drafts)
                return turn.answer("ask", "what_to_change")
            case Stage.CONFIRMING, _ if answer := self._confirmation(reply):
                return answer
            case Stage.CONFIRMING | Stage.CHOOSING, i.Reply.NO | i.Reply.CANCEL:
                self.talk = Talk()
                return turn.answer("done", "kept")
            case Stage.SAVED, i.Reply.CANCEL | i.Reply.UNDO if talk.rules:
                rules = [turn.rules[name] for name in talk.rules if name in turn.rules]
                return self._obey(i.Delete(), Matches(rules, True), just_saved=True)
            case Stage.CHANGED, i.Reply.UNDO:
                for revision in reversed(talk.revisions):
                    turn.changes.undo(revision)
                self.talk = Talk()
                return turn.answer("done", "restored")
            case stage, i.Reply.NO | i.Reply.CANCEL | i.Reply.UNDO if stage in _DRAFTING:
                self.talk = Talk()
                return turn.answer("done", "dropped")
            case _, i.Reply.THANKS:
                return turn.answer("done", "thanks")
            case stage, i.Reply.CHATTER:
                if stage in (Stage.OFFERED, Stage.CONFIRMING):
                    self.talk = Talk()  # A later yes may be for something else.
                return turn.answer("refused", "not_a_request")
        return turn.answer("done", "nothing_pending")

    def _yes_or_no_to_a_question(self, reply: i.Reply) -> Answer | None:
        """The answer, if the question about a draft was one that a yes or a no settles."""
        talk = self.talk
        match reply:
            case i.Reply.YES if talk.if_yes:
                return self._advance(self._with(talk.if_yes))
            case i.Reply.YES if talk.question == "whether":
                self.talk = replace(talk, question="when")
                return self._turn.answer("ask", "when")
            case i.Reply.NO if talk.question == "whether":
                self.talk = Talk()
                return self._turn.answer("done", "ok")
            case i.Reply.NO if talk.gap is Gap.UNUSED:
                return self._advance(talk.drafts)
        return None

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
                return self._obey(order, Matches(rules, True), confirmed=True)
        return None

    def _request(self, text: str, understood: i.Understood) -> Answer:
        made = tuple(x for x in understood.intents if isinstance(x, i.Create))
        talk = self.talk
        if talk.stage in _DRAFTING and not is_another(
            talk.drafts[talk.asked_of], made[0], talk.gap
        ):
            answer = self._amend(made[0])
            stuck = (self.talk.question, self.talk.asked_of) == (talk.question, talk.asked_of)
            unread = self.talk.gap in (Gap.WHEN, Gap.WORDS, Gap.LENGTH, Gap.IMPOSSIBLE)
            if talk.said and talk.stage is Stage.ASKING and (stuck or unread):
                return self._read_together(f"{talk.said.rstrip('.')}. {text}") or answer
            return answer
        self.talk = Talk(said=text)
        left_out = unused(text, made, understood.aside, self._turn.local)
        return self._advance(made, left_out, first_words=text)

    def _read_together(self, text: str) -> Answer | None:
        """An answer such as "if it's open for a minute" only makes sense after the request."""
        turn, before = self._turn, self.talk
        read = OfflineReader().read(text, turn.home, turn.now, i.Expecting.NOTHING)
        made = tuple(x for x in read.intents if isinstance(x, i.Create))
        if len(made) == 1 and not unused(text, made, read.aside, turn.local):
            answer = self._advance(made)
            if self.talk.stage is not Stage.ASKING:
                return answer
        self.talk = before
        return None

    def _correct(self, text: str, new: i.Create) -> Answer:
        if self.talk.stage is Stage.SAVED and new.say and (new.timing or new.conditions):
            return self._request(text, i.Understood((new,)))  # It is the next reminder.
        return self._amend(new, asked=self.talk.stage is Stage.ASKING and not new.say)

    def _with(self, draft: i.Create) -> tuple[i.Create, ...]:
        drafts, at = self.talk.drafts, self.talk.asked_of
        return (*drafts[:at], draft, *drafts[at + 1 :])

    def _amend(self, new: i.Create, asked: bool = True) -> Answer:
        talk = self.talk
        if talk.stage is not Stage.ASKING and len(talk.drafts) > 1:
            self.talk = Talk()
            return self._turn.answer("refused", "one_at_a_time")
        old = talk.drafts[talk.asked_of]
        if another := beside(old, new):
            if talk.rules:  # The stored one stays as it is.
                self.talk = Talk()
                return self._advance((another,))
            return self._advance((*talk.drafts, another))
        gap = talk.gap if asked else None
        draft = amended(old, new, gap or (None if not asked else Gap.UNUSED))
        if draft == old and talk.stage is not Stage.ASKING:
            self.talk = _at_stage(talk, Stage.REVISING, talk.drafts)
            return self._turn.answer("ask", "what_to_change")
        return self._advance(self._with(draft))

    def _advance(
        self, drafts: tuple[i.Create, ...], left_out: str | None = None, first_words: str = ""
    ) -> Answer:
        """Offers the drafts, or asks about the first that is not yet a rule."""
        talk = self.talk
        self.talk = _at_stage(talk, Stage.ASKING, drafts)
        offers: list[Offer] = []
        try:
            for draft in drafts:
                offers += self._offers_of(draft)
            if left_out:
                offers.pop()
                raise Question(Gap.UNUSED, "unused", text=left_out)
            return self._offer(offers)
        except Question as question:
            if first_words and question.key == "time_or_event":
                dose_gate.check_unplanned(first_words, self._turn.rules.values())
            own = self._ask(question, len(offers))
            if first_words and self._turn.home.model.url and question.key in _FOR_THE_MODEL:
                return self._by_model(first_words, own)
            return own

    def _offers_of(self, draft: i.Create) -> list[Offer]:
        turn, talk = self._turn, self.talk
        replaces = talk.rules[0] if talk.rules and talk.rules[0] in turn.rules else None
        try:
            if replaces and talk.pending.change:
                offers = changed(turn.rules[replaces], draft, turn)
            else:
                draft = with_event(draft, turn.calendars, turn.now)
                offers = [self._offer_of(draft, replaces)]
                if replaces:
                    version = manage.version_of(turn.rules[replaces], turn)
                    offers = [replace(offers[0], shown_version=version)]
            due = next_firing(gate.admit(offers[-1], turn.home), turn.home, turn.now)
        except (Mistake, OverflowError):
            raise Question(Gap.IMPOSSIBLE, "unfit") from None
        if due == inf:
            raise Question(Gap.CLOCK, "time_passed")
        return offers

    def _offer_of(self, draft: i.Create, replaces: str | None) -> Offer:
        """The file for a draft: a medicine's, if it is a regular dose."""
        turn = self._turn
        made = plan(draft, turn.home, turn.local, turn.wording)
        keys = medicine_offer.keys_of_reminder(made, turn)
        if keys is None:
            dose_gate.check(self._words_for(draft), made, turn.rules.values())
            return gate.offer_of(made, replaces)
        offer = medicine_offer.offer_of(keys, turn, is_second=bool(replaces))
        return replace(offer, name=replaces, replaces=True) if replaces else offer

    def _words_for(self, draft: i.Create) -> str:
        """All that was said of the request in hand, or the draft's words if the rest is lost."""
        return ", ".join((self.talk.said or draft.say, *self.talk.said_since))

    def _ask(self, question: Question, draft: int) -> Answer:
        turn, values = self._turn, question.values
        days = [
            x for x in values.values() if isinstance(x, date) and question.key == "which_of_days"
        ]
        choices = tuple(i.Day(day=x.day, month=x.month, year=x.year) for x in days)
        self.talk = replace(
            self.talk,
            asked_of=draft,
            gap=question.gap,
            question=question.key,
            if_yes=question.offer,
            days=choices,
        )
        reply = turn.words(question.key, senses=turn.senses(), **values)
        if len(self.talk.drafts) > 1 and (say := self.talk.drafts[draft].say):
            reply = turn.words("about_this", say=say, question=reply)
        return Answer("refused" if question.gap is Gap.IMPOSSIBLE else "ask", reply)

    def _by_model(self, text: str, own: Answer) -> Answer:
        """The model's reading goes the same way as ours. If it has none, our question stands."""
        from hub.authoring.model_reader import ModelReader, Unusable

        turn, asking = self._turn, self.talk

        def vet(draft: i.Create) -> None:
            if left_out := unused(text, [draft], [], turn.local):
                raise Mistake(f'it leaves out "{left_out}".')
            rule = gate.admit(
                gate.offer_of(plan(draft, turn.home, turn.local, turn.wording)), turn.home
            )
            if next_firing(rule, turn.home, turn.now) == inf:
                raise Mistake("that time has passed. Give one in the future.")
            gate.preview(rule, turn)

        try:
            read = ModelReader(vet, self._allow_code).read(
                text, turn.home, turn.now, i.Expecting.NOTHING
            )
        except Unusable:
            self.talk = Talk()
            return Answer("refused", turn.joined(turn.words("model_unusable"), turn.words("unfit")))
        except Question:
            return own
        except Mistake:
            return replace(own, reply=turn.joined(own.reply, turn.words("model_absent")))
        if not isinstance(draft := read.intents[0], i.Create):
            self.talk = asking
            return own
        answer = self._advance((draft,))
        return replace(answer, reply=turn.joined(turn.words("by_model"), answer.reply))

    def _offer(self, offers: list[Offer]) -> Answer:
        turn = self._turn
        told = []
        for offer in offers:
            rule = gate.admit(offer, turn.home)
            turn.changes.require_right_to(rule)
            if rule.medicine:
                told.append(medicine_offer.read_back(offer, rule, turn))
                continue
            if offer.replaces:
                told.append(gate.read_back_of_change(rule, turn))
                continue
            source = f"\n\n{offer.source}\n\n" if offer.source else ""
            told += [turn.describer.rule(rule) + source, gate.preview(rule, turn)]
            told += gate.same_medicine([offer], turn)
        self.talk = replace(self.talk, stage=Stage.OFFERED, offers=tuple(offers))
        replaces_unasked = not self.talk.rules and any(offer.replaces for offer in offers)
        if self._confirm or replaces_unasked:
            return Answer("ask", turn.joined(*told, turn.words("save")), confirm=True)
        saved = self._save()
        return replace(saved, reply=turn.joined(*told, saved.reply))

    def _save(self) -> Answer:
        turn, talk = self._turn, self.talk
        rules = [gate.admit(offer, turn.home) for offer in talk.offers]
        for at, rule in enumerate(rules[-len(talk.drafts) :]):  # Not one that is being ended.
            if next_firing(rule, turn.home, turn.now) == inf:
                self.talk = replace(talk, stage=Stage.ASKING, offers=())
                return self._ask(Question(Gap.CLOCK, "time_passed"), at)
        names, revisions = [], []
        for offer, rule in zip(talk.offers, rules, strict=True):
            if name := gate.twin(offer, rule, turn.folder):
                turn.command(Command("resume", rule=name))
            else:
                revisions.append(gate.save(offer, turn))
                name = revisions[-1].rule
            names.append(name)
        replaces_unasked = not talk.rules and any(offer.replaces for offer in talk.offers)
        if talk.pending.change or replaces_unasked:
            self.talk = Talk(Stage.CHANGED, revisions=tuple(revisions))
        elif len(revisions) == len(names):
            self.talk = replace(_at_stage(talk, Stage.SAVED, talk.drafts), rules=tuple(names))
        else:
            self.talk = Talk()
        return Answer("saved", turn.words("saved" if revisions else "already"), names[0])

    def _obey(
        self,
        order: Order,
        found: Matches | None = None,
        confirmed: bool = False,
        just_saved: bool = False,
    ) -> Answer:
        """Carry out an order about stored rules, after asking which is meant and for a yes."""
        turn = self._turn
        versions_shown = dict(zip(self.talk.rules, self.talk.versions, strict=False))
        if found is None:
            found = _rules_for(order, turn)
        if found.rules or manage.needs_a_rule(order):
            self.talk = Talk()
            if not found.rules:
                return _nothing_found(order, turn)
        names = tuple(rule.name for rule in found.rules)
        is_for_all = isinstance(order, i.Delete | i.Pause) and order.everything
        if len(names) > 1 and not any((just_saved, confirmed, is_for_all)):
            self.talk = Talk(Stage.CHOOSING, pending=Pending.of(order), rules=names)
            lines = [turn.describer.line(rule) for rule in found.rules[:MOST_CHOICES]]
            return turn.answer("ask", "which_rule", choices=lines)
        if isinstance(order, i.Ask):
            from hub.authoring.questions import answer_to  # It brings in the whole core.

            return answer_to(order, found.rules, turn)
        manage.require_right_to(order, found.rules, turn)
        if isinstance(order, i.Change):
            self.talk = Talk(pending=Pending.of(order), rules=names)
            return self._advance((order.new,))
        sure = found.sure and (not self._confirm or (just_saved and turn.is_resident))
        if manage.needs_a_yes(order, found) and not (confirmed or sure):
            return self._ask_for_a_yes(order, found)
        return self._carry_out(order, found.rules, versions_shown if confirmed else None)

    def _carry_out(
        self,
        order: i.Delete | i.Pause | i.Respond,
        rules: list[Rule],
        versions_shown: dict[str, str] | None,
    ) -> Answer:
        """`versions_shown` is None if no yes was asked for, and so nothing has been read back."""
        turn = self._turn
        staying = manage.what_stays_on(order, rules, turn) if versions_shown is None else ""
        if isinstance(order, i.Delete):
            revisions = manage.delete(rules, versions_shown or {}, turn)
            self.talk = Talk(Stage.CHANGED, revisions=revisions)
            answer = manage.reply_to_delete(rules, turn)
        else:
            answer = manage.carry_out(order, rules, turn)
        return replace(answer, reply=turn.joined(answer.reply, staying))

    def _ask_for_a_yes(self, order: Order, found: Matches) -> Answer:
        names = tuple(rule.name for rule in found.rules)
        versions = tuple(manage.version_of(rule, self._turn) for rule in found.rules)
        pending = Pending.of(order)
        self.talk = Talk(Stage.CONFIRMING, pending=pending, rules=names, versions=versions)
        return manage.question_for(order, found.rules, self._turn)


def _at_stage(talk: Talk, stage: Stage, drafts: tuple[i.Create, ...]) -> Talk:
    """The same request at another stage, with its last question and offers forgotten."""
    return Talk(
        stage,
        drafts=drafts,
        rules=talk.rules,
        pending=talk.pending,
        said=talk.said,
        said_since=talk.said_since,
    )


def _rules_for(order: Order, turn: Turn) -> Matches:
    if order == i.Respond("skip"):
        return Matches(manage.rivals_for_a_skip(turn), True)
    return manage.rules_for(order, turn) if manage.needs_a_rule(order) else Matches([], True)


def _nothing_found(order: Order, turn: Turn) -> Answer:
    if staying := manage.what_stays_on(order, [], turn):
        return Answer("refused", staying)
    return turn.answer("refused", "no_such_rule" if turn.rules else "no_rules")


_DRAFTING = (Stage.ASKING, Stage.OFFERED, Stage.REVISING)
