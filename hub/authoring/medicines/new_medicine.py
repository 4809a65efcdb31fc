"""The conversation in which a new medicine is entered: questions, a table to confirm, the save."""

import re
from dataclasses import replace
from datetime import date, timedelta
from math import inf
from typing import Any

from hub.authoring import gate
from hub.authoring import intent as i
from hub.authoring.directions import Answers, Label, interview, read_label
from hub.authoring.directions.gist import found, gist_of
from hub.authoring.directions.label import MAX_LABEL, MAX_LABELS, labels_in
from hub.authoring.directions.losses import left_out
from hub.authoring.directions.naming import (
    MAX_NAME,
    is_a_name,
    named,
    with_direction,
    without_heading,
)
from hub.authoring.directions.recognition import Request, is_for_the_strict_grammar, request_in
from hub.authoring.directions.replies import is_only_numbers, names_a_time, with_answer
from hub.authoring.directions.signs import has_sign
from hub.authoring.directions.spoken import is_english
from hub.authoring.directions.timetable import ANY_TIMES
from hub.authoring.directions.tokens import tidied
from hub.authoring.interview_questions import next_question
from hub.authoring.medicines import guard, offering, reminder_gate, twins
from hub.authoring.medicines.facts import Facts
from hub.authoring.medicines.names import short_name
from hub.authoring.reading.vocabulary import has
from hub.authoring.rule_changes import Revision
from hub.authoring.state import Entry, Offer, Waiting
from hub.authoring.turn import Turn
from hub.core.permissions import Act
from hub.home.problems import Mistake
from hub.messages.commands import Answer
from hub.reports.agenda import next_firing
from hub.reports.dose_plan import has_an_end
from hub.triggers.book import Rule
from hub.triggers.medicine import drug_in

_AS_WELL = "(add it |keep )?(as well|both|too|in addition|separately)|add it|(別に)?追加|両方"


def request_of(text: str) -> Request | None:
    """How a text, which may be a list, asks for a new medicine. None if it does not."""
    if len(text.splitlines()) > 3 * MAX_LABELS:
        return None
    return next(filter(None, map(request_in, labels_in(text)[:3])), None)


def request_heard(text: str, intent: i.Intent, turn: Turn) -> Request | None:
    """As `request_of`, but no dose is left for the everyday reader to make a reminder of."""
    request = request_of(text)
    if request in (None, Request.SENTENCE) and _would_be_a_reminder(intent):
        lines = text[: MAX_LABELS * MAX_LABEL].splitlines()[:MAX_LABELS]
        if any(is_for_the_strict_grammar(line[:MAX_LABEL]) for line in lines):
            return Request.REGIMEN
        if is_english(text) and (request or _asks_for_a_dose(text[:MAX_LABEL], turn)):
            return Request.REGIMEN
    return request


def _asks_for_a_dose(text: str, turn: Turn) -> bool:
    """Whether words ask to be reminded to take a medicine, be it once or at no named time."""
    if not reminder_gate.may_ask_for_a_dose(text, turn.rules.values()):
        return False
    return has_sign("asks_to_take", text) or read_label(text, turn.home, turn.local)[0].is_single


def instead_of_a_reminder(text: str, intent: i.Intent, turn: Turn) -> Answer | None:
    """What to say, if the everyday reader would make a reminder of an order about a medicine."""
    return guard.instead_of_a_reminder(text, turn) if _would_be_a_reminder(intent) else None


def names_a_drug_and_a_time(text: str, intent: i.Intent, turn: Turn) -> bool:
    """Whether words that ask for nothing, as "I'm on eliquis now, at seven", tell of a new drug."""
    is_unasked = intent is i.Reply.UNREAD or (isinstance(intent, i.Create) and not intent.asked)
    if not (is_unasked and is_english(text)) or len(text) > MAX_LABEL or "?" in text:
        return False
    if not reminder_gate.may_ask_for_a_dose(text, ()) or guard.stored_medicine_in(text, turn):
        return False
    gist = gist_of(text)
    has_a_drug = any(not name.startswith("your ") for name in gist.names)
    return has_a_drug and bool(gist.of_kind("clock", "slot")) and not found("was_taken", gist.text)


def _would_be_a_reminder(intent: i.Intent) -> bool:
    is_a_correction = isinstance(intent, i.Change) and not intent.target
    return isinstance(intent, i.Create) or is_a_correction or intent is i.Reply.UNREAD


def is_wholly_read(text: str, turn: Turn) -> bool:
    """Whether the strict grammar accounts for every word of a text."""
    return not any(x.problem or x.unknown for x in read_label(text, turn.home, turn.local))


class NewMedicine:
    """`entry` is where the conversation stood, and afterwards where it stands: None once over."""

    def __init__(self, turn: Turn, entry: Entry | None, confirm: bool) -> None:
        self.entry = entry
        self.saved: Revision | None = None
        self._turn = turn
        self._confirm = confirm

    def begin(self, text: str) -> Answer:
        """Take up a request. Raises Forbidden for the resident, before anything is asked."""
        labels = labels_in(text)
        if not (len(labels) == 1 and self._label(Entry(tuple(labels))).is_single):
            self._turn.require(Act.MANAGE_PROTECTED_RULE)
        if len(labels) > MAX_LABELS:
            return Answer("refused", self._turn.wording("label.too_long"))
        entry = Entry(tuple(labels))
        if self._is_unreadable(entry) and (answer := self.begin_interview(labels[0])):
            return answer
        return self._advance(entry)

    def begin_interview(self, text: str) -> Answer | None:
        """Ask for a medicine bit by bit. None if the words are too involved for that."""
        begun = interview.begun(text) if len(text) <= MAX_LABEL else None
        stored = guard.stored_medicine_in(text, self._turn)
        if begun and begun.gist.hold and stored:  # Its old doses would go on until the first day.
            return Answer("refused", Facts(self._turn).not_understood(short_name(stored)))
        return self._interview(begun) if begun else None

    def begin_new_strength(self, text: str) -> Answer | None:
        """Take up "from Friday the apixaban is 5 mg tablets". None for other words."""
        stored = guard.stored_medicine_in(text, self._turn)
        if stored is None or len(text) > MAX_LABEL or text.rstrip().endswith("?"):
            return None
        begun = interview.of_new_strength(text, _daily_times(stored))
        if begun is None:
            return None
        self._turn.require(Act.MANAGE_PROTECTED_RULE)
        return self._interview(begun)

    def _is_unreadable(self, entry: Entry) -> bool:
        """Whether an entry is one sentence that the strict grammar can make nothing of."""
        if len(entry.labels) != 1:
            return False
        label = self._label(entry)
        if guard.instead_of_a_medicine(label, self._turn):
            return False
        is_unnamed = not label.keys.get("medicine")
        hides_the_name = is_unnamed and any(map(reminder_gate.names_a_medicine, label.unknown))
        return hides_the_name or label.problem in ("not_understood", "am_or_pm")

    def _interview(self, so_far: interview.Interview, preface: str = "") -> Answer:
        """Ask the next question, or hand the finished label to the strict grammar."""
        turn = self._turn
        if so_far.is_wanted is False:
            self.entry = None
            return turn.answer("done", "dropped")
        if not so_far.question:
            return self._advance(Entry((so_far.label,), interview=so_far))
        self.entry = Entry((so_far.said,), waiting=Waiting.INTERVIEW, interview=so_far)
        question = turn.joined(preface, next_question(so_far, turn))
        return Answer("ask", question, confirm=so_far.question == "is_wanted")

    def _go_on_asking(
        self, so_far: interview.Interview, text: str, intent: i.Intent
    ) -> Answer | None:
        """Take the reply to a question of the interview. None if it is about something else."""
        turn = self._turn
        if intent in (i.Reply.CANCEL, i.Reply.UNDO):
            self.entry = None
            return turn.answer("done", "dropped")
        if request_of(text) and _has_a_name(text) and is_wholly_read(text, turn):
            name = self._label(Entry((text,))).keys.get("medicine", "")
            if reminder_gate.names_a_medicine(name) or request_of(text) is Request.LABEL:
                return self.begin(text)
        is_other = _is_other_business(text, intent)
        if not (is_other and isinstance(intent, i.Create | i.Ask)):
            is_yes, is_no = intent is i.Reply.YES, intent is i.Reply.NO
            if after := interview.answered(so_far, text[:MAX_LABEL], is_yes=is_yes, is_no=is_no):
                return self._interview(after)
        if is_other:
            self.entry = None
            return None
        if intent is i.Reply.NO:
            self.entry = None
            return turn.answer("done", "dropped")
        not_followed = turn.wording("label.not_understood", words=text[:MAX_NAME])
        answer = self._interview(so_far, "" if intent is i.Reply.YES else not_followed)
        return replace(answer, reply=turn.joined(answer.reply, turn.wording("interview.way_out")))

    def go_on(self, text: str, intent: i.Intent) -> Answer | None:
        """Take a reply to the last question. None if the words are about something else."""
        entry = self.entry
        assert entry
        if entry.interview and entry.waiting is Waiting.INTERVIEW:
            return self._go_on_asking(entry.interview, text, intent)
        label = self._label(entry)
        if entry.offer and entry.offer.replaces and has(_AS_WELL, text.lower().strip(" .。")):
            if offering.would_double(label.keys, self._turn):
                return self._advance(entry, self._words("would_double"))
            return self._advance(replace(entry, is_second=True))
        if entry.waiting in (Waiting.DETAIL, Waiting.YES, Waiting.CHANGE):
            answers = with_answer(entry.answers, text, label, self._turn.home, self._today)
            if answers and answers != entry.answers:
                return self._with_answers(entry, answers)
        if isinstance(intent, i.Reply) and intent is not i.Reply.UNREAD:
            return self._reply(entry, intent)
        if request_of(text) is Request.LABEL and _has_a_name(text):
            return self._another(entry, labels_in(text))
        if _is_other_business(text, intent):
            self.entry = None
            return None
        if entry.waiting is Waiting.DETAIL and label.missing == "name":
            if not is_a_name(tidied(text)):
                return self._advance(entry, self._turn.wording("label.not_understood", words=text))
            return self._advance(
                replace(entry, answers=replace(entry.answers, name=tidied(text)[:MAX_NAME]))
            )
        return self._reworded(entry, text, label)

    def skip(self) -> Answer:
        """Pass over the label in hand."""
        assert self.entry
        return self._next(self.entry, self._turn.answer("done", "dropped"))

    @property
    def _today(self) -> date:
        return self._turn.local.date()

    def _label(self, entry: Entry) -> Label:
        """The first label, read. A course that replaces one with an open dose begins with that."""
        turn = self._turn
        label = read_label(entry.labels[0], turn.home, turn.local, entry.answers)[0]
        old = offering.namesake(label.keys.get("medicine", ""), turn)
        due = Facts(turn).open_since(old) if old and not entry.is_second else None
        if due is None or label.is_single or due.date() != self._today:
            return label
        return read_label(entry.labels[0], turn.home, due - timedelta(seconds=1), entry.answers)[0]

    def _words(self, key: str, /, **values: object) -> str:
        return self._turn.wording(f"entry.{key}", **values)

    def _with_answers(self, entry: Entry, answers: Answers) -> Answer:
        """Go on with these answers, unless they would be passed over."""
        before = self._label(entry)
        new = replace(entry, answers=answers)
        after = self._label(new)
        if before.is_complete and after.keys == before.keys:
            self.entry = replace(entry, waiting=Waiting.CHANGE, offer=None)
            return Answer("ask", self._words("what_to_change"))
        return self._advance(new)

    def _reply(self, entry: Entry, reply: i.Reply) -> Answer:
        match entry.waiting, reply:
            case Waiting.YES, i.Reply.YES if entry.offer:
                return self._save(entry, entry.offer)
            case Waiting.NOTE, i.Reply.YES:
                answers = replace(entry.answers, keep_unknown=True)
                return self._advance(replace(entry, answers=answers))
            case Waiting.YES | Waiting.NOTE, i.Reply.NO:
                self.entry = replace(entry, waiting=Waiting.CHANGE, offer=None)
                return Answer("ask", self._words("what_to_change"))
            case _, i.Reply.NO | i.Reply.CANCEL | i.Reply.UNDO:
                return self._next(entry, self._turn.answer("done", "dropped"))
        return self._advance(entry)

    def _another(self, entry: Entry, labels: list[str]) -> Answer:
        """A whole label in place of an answer: the same medicine anew, or the next of a list."""
        names = [
            drug_in(self._label(Entry((text,))).keys.get("medicine", ""))
            for text in (entry.labels[0], labels[0])
        ]
        if names[0] == names[1] or entry.waiting in (Waiting.DIRECTION, Waiting.CHANGE):
            return self._advance(Entry((*labels, *entry.labels[1:])[:MAX_LABELS]))
        if len(entry.labels) + len(labels) > MAX_LABELS:
            return self._advance(entry, self._turn.wording("label.too_long"))
        return self._advance(replace(entry, labels=(*entry.labels, *labels)), self._words("queued"))

    def _reworded(self, entry: Entry, text: str, label: Label) -> Answer:
        """Read a reply as the whole direction anew, or as more of it."""
        added = replace(entry, labels=(f"{entry.labels[0]}, {text}", *entry.labels[1:]))
        if names_a_time(text) and entry.answers.times:  # Those would override it.
            added = entry
        anew = Entry((with_direction(entry.labels[0], text), *entry.labels[1:]))
        anew = replace(anew, interview=entry.interview)
        candidates = [anew] if entry.waiting is Waiting.DIRECTION else [added, anew]
        if is_only_numbers(text):
            candidates = []
        lost = left_out(entry.labels[0], anew.labels[0])
        for candidate in candidates:
            read = self._label(candidate)
            if candidate is anew and lost and not (read.problem or read.unknown):
                return self._ask(entry, label, Waiting.DIRECTION, self._words("lost", words=lost))
            loses_amount = _has_amount(label.keys) and not _has_amount(read.keys)
            is_same = (read.keys, read.missing) == (label.keys, label.missing)
            loses_times = (
                read.wanted == ANY_TIMES and label.wanted != ANY_TIMES and not label.problem
            )
            if not any((read.problem, read.unknown, loses_amount, loses_times, is_same)):
                return self._advance(candidate)
        if entry.waiting is Waiting.DIRECTION and candidates and not lost:
            return self._advance(anew)
        not_followed = self._turn.wording("label.not_understood", words=text)
        if label.is_complete:
            self.entry = replace(entry, waiting=Waiting.CHANGE, offer=None)
            return Answer("ask", self._turn.joined(not_followed, self._words("what_to_change")))
        return self._advance(entry, not_followed)

    def _advance(self, entry: Entry, preface: str = "") -> Answer:
        """Ask the next question about the first label, or offer it."""
        label = self._label(entry)
        if refusal := guard.instead_of_a_medicine(label, self._turn):
            return self._next(
                entry, replace(refusal, reply=self._turn.joined(preface, refusal.reply))
            )
        is_unnamed = not label.keys.get("medicine")
        if (
            is_unnamed
            and len(entry.labels) == 1
            and any(map(reminder_gate.names_a_medicine, label.unknown))
        ):
            self.entry = None  # Its name is among the unknown words, and must not become a note.
            return Answer("ask", self._turn.joined(preface, self._words("plainly")))
        if label.missing == "name" and request_of(label.text) is not Request.LABEL:
            entry = replace(entry, answers=replace(entry.answers, name=self._words("no_name")))
            label = self._label(entry)
        if label.problem == "first_dose_passed":
            why = self._turn.wording("label.first_dose_passed", words=label.problem_words)
            answer = self._ask(entry, label, Waiting.CHANGE, why)
        elif label.problem and is_unnamed and _is_one_sentence(entry):
            self.entry = None  # With no name, there is nothing to go on from.
            answer = Answer("ask", self._words("plainly"))
        elif label.problem:
            why = self._turn.wording(f"label.{label.problem}", words=label.problem_words)
            answer = self._ask(entry, label, Waiting.DIRECTION, self._again(why))
        elif label.unknown:
            question = self._words("keep_note", words=", ".join(label.unknown))
            answer = replace(self._ask(entry, label, Waiting.NOTE, question), confirm=True)
        elif label.missing:
            answer = self._ask(entry, label, Waiting.DETAIL, self._question(label, entry.answers))
        else:
            answer = self._offer(entry, label)
        return replace(answer, reply=self._turn.joined(preface, answer.reply))

    def _again(self, why: str) -> str:
        return self._turn.joined(why, self._words("again"))

    def _question(self, label: Label, answers: Answers) -> str:
        least, most = label.wanted
        if label.missing == "each_or_day" and label.doubt:
            return self._words("each_or_day", amount=str(label.doubt.amount))
        if label.missing == "times" and label.wanted == ANY_TIMES:
            return self._words("any_times")
        if label.missing == "times" and least != most:
            return self._words("some_times", least=least, most=most)
        if label.missing == "times" and 0 < len(answers.times) < least:
            return self._words("more_times", count=least - len(answers.times))
        return self._words(label.missing, count=least)

    def _ask(self, entry: Entry, label: Label, waiting: Waiting, question: str) -> Answer:
        self.entry = replace(entry, waiting=waiting, offer=None)
        if name := label.keys.get("medicine"):
            question = self._turn.words("about_this", say=name, question=question)
        return Answer("ask", question)

    def _offer(self, entry: Entry, label: Label) -> Answer:
        turn = self._turn
        if label.is_single:
            return self._offer_reminder(entry, label)
        try:
            offer = offering.offer_of(label.keys, turn, entry.is_second)
            rule = gate.admit(offer, turn.home)
        except Mistake:
            return self._ask(entry, label, Waiting.DIRECTION, self._again(self._words("unfit")))
        turn.changes.require_right_to(rule)
        if "as_needed" not in label.keys:
            plan = offering.plan_of(offer, rule, turn)
            if not (plan.doses or plan.goes_on):
                return self._ask(entry, label, Waiting.DIRECTION, self._again(self._words("over")))
        told = offering.read_back(offer, rule, turn)
        told += "".join(
            f"{turn.wording(f'label.{x.key}', words=x.words)}\n" for x in label.cautions
        )
        doubt = "" if offer.replaces else twins.question_about(rule, turn)
        if entry.interview:
            told = f"{turn.wording('interview.kept')}\n{told}"
            for words in entry.interview.gist.clocks_missing_from(str(label.keys)):
                told += f"{turn.wording('interview.time_left_out', words=words)}\n"
        if self._confirm or offer.replaces or doubt or entry.interview:
            self.entry = replace(entry, waiting=Waiting.YES, offer=offer)
            return Answer("ask", told + (doubt or self._last_question(offer, label)), confirm=True)
        saved = self._save(entry, offer)
        return replace(saved, reply=told + saved.reply)

    def _offer_reminder(self, entry: Entry, label: Label) -> Answer:
        """A single dose is an ordinary reminder, and leaves any stored medicine as it is."""
        turn = self._turn
        try:
            offer = offering.reminder_of(label.keys, turn)
            rule = gate.admit(offer, turn.home)
        except Mistake:
            return self._ask(entry, label, Waiting.DIRECTION, self._again(self._words("unfit")))
        if next_firing(rule, turn.home, turn.now) == inf:
            return self._ask(entry, label, Waiting.DIRECTION, self._again(self._words("over")))
        turn.changes.require_right_to(rule)
        told = turn.describer.rule(rule)
        doubt = twins.question_about(rule, turn)
        if self._confirm or doubt or entry.interview:
            self.entry = replace(entry, waiting=Waiting.YES, offer=offer)
            return Answer("ask", turn.joined(told, doubt or turn.words("save")), confirm=True)
        saved = self._store(entry, offer)
        return replace(saved, reply=turn.joined(told, saved.reply))

    def _last_question(self, offer: Offer, label: Label) -> str:
        if not offer.replaces:
            return self._turn.words("save")
        would_double = offering.would_double(label.keys, self._turn)
        return self._words("replace_only" if would_double else "replace")

    def _save(self, entry: Entry, offer: Offer) -> Answer:
        """Store what was confirmed, unless the time that has passed since makes it another file."""
        label = self._label(entry)
        if not label.is_complete:
            return self._advance(entry)
        if label.is_single:
            home, now = self._turn.home, self._turn.now
            is_outdated = next_firing(gate.admit(offer, home), home, now) == inf
        else:
            present = offering.offer_of(label.keys, self._turn, entry.is_second)
            is_outdated = present.text != offer.text
        if is_outdated:
            return self._advance(entry, self._words("changed_meanwhile"))
        return self._store(entry, offer)

    def _store(self, entry: Entry, offer: Offer) -> Answer:
        self.saved = gate.save(offer, self._turn)
        return self._next(entry, Answer("saved", self._turn.words("saved"), self.saved.rule))

    def _next(self, entry: Entry, last: Answer) -> Answer:
        """Go on to the next label of a list, if there is one."""
        self.entry = None
        if len(entry.labels) == 1:
            return last
        return self._advance(Entry(entry.labels[1:]), last.reply + "\n")


def _is_other_business(text: str, intent: i.Intent) -> bool:
    """Whether the words leave the medicine in hand. "Remind her to take 2 every night" does not."""
    if isinstance(intent, i.Create):
        is_about_this = request_of(text) is not None and not named(tidied(text)).name
        return bool(intent.asked and intent.say) and not is_about_this
    return not isinstance(intent, i.Reply | i.Change)


def _daily_times(rule: Rule) -> list[str]:
    """The clock times of a medicine that has one dose, every day, with no end. Else none."""
    assert rule.medicine
    if len(rule.medicine.doses) != 1 or rule.medicine.as_needed or has_an_end(rule):
        return []
    daily = re.fullmatch(r"every day at ([\d:]+(?: and [\d:]+)*)", str(rule.medicine.doses[0].when))
    return daily[1].split(" and ") if daily else []


def _has_a_name(text: str) -> bool:
    return any(named(without_heading(label)[0]).name for label in labels_in(text))


def _is_one_sentence(entry: Entry) -> bool:
    return len(entry.labels) == 1 and request_of(entry.labels[0]) is not Request.LABEL


def _has_amount(keys: dict[str, Any]) -> bool:
    return any("amount" in table for table in [*keys.get("dose", ()), keys.get("as_needed", {})])
