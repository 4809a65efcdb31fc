"""The routes of the Medicines tab: list them, read a label, plan a change, and confirm it.

Imported when first wanted, since it brings in the rule loader and the core's forecast.
"""

import secrets
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import date as Date
from datetime import datetime
from http import HTTPStatus

from hub.authoring.medicines.file_edits import CannotEdit
from hub.authoring.medicines.file_text import file_name_for
from hub.authoring.rule_changes import RuleChanges
from hub.home import keys
from hub.home.problems import Mistake
from hub.home.times import local_time
from hub.messages.codec import Json
from hub.messages.commands import Command
from hub.messages.phrase import phrase
from hub.page import medicine_form, medicine_plan
from hub.page.board import MAX_RULES
from hub.page.callers import Caller
from hub.page.commands import text_in
from hub.page.medicine_form import refusal
from hub.page.record import doses_of_today
from hub.page.routes import Refusal
from hub.page.rule_edits import RuleEdits
from hub.reports import dose_check, dose_plan
from hub.reports.describe import Describer
from hub.store import rule_writer
from hub.store.recall import saved_state
from hub.store.rule_writer import RuleFile
from hub.store.rulebook import open_book
from hub.triggers import syntax as s
from hub.triggers.book import Rule, load_rule

MAX_DRAFTS = 16
DRAFT_LIFE_S = 15 * 60  # After this, doses in the table that was shown may have gone by.


@dataclass(frozen=True)
class Draft:
    """The text that a table was made from, kept until the person who saw it confirms it."""

    caller: Caller
    name: str  # Of the rule. A new one may be saved under a name like it.
    text: str
    replaces: RuleFile | None
    made_at: float


class Medicines:
    """Each route takes the caller and the request's body."""

    def __init__(self, edits: RuleEdits) -> None:
        self._edits = edits
        self._folder = edits.folder
        self._home = edits.home
        self._drafts: dict[str, Draft] = {}  # By a token, the oldest first.

    def listed(self, caller: Caller, _: Json) -> Json:
        """The caller's medicines in words, with today's doses. A carer gets each form too."""
        now = self._now()
        names = {rule.name for rule in self._edits.board(caller).rules()[:MAX_RULES]}
        describer = self._edits.describer(caller)
        with self._edits.changes(caller) as changes:
            self._edits.backend.command(Command("flush"))
            book = open_book(self._folder)
            rules = [rule for rule in book.rules.values() if rule.medicine and rule.name in names]
            doses = doses_of_today(self._folder, book, rules, describer.wording, now.timestamp())
            medicines = {
                rule.name: self._described(rule, caller, describer) | {"doses": doses[rule.name]}
                for rule in rules
            }
            removed = [rule for rule in changes.removed_rules() if rule.medicine]
        return {
            "medicines": medicines,
            "removed": [
                {"name": rule.name, "say": describer.message(rule), "when": describer.when(rule)}
                for rule in removed
            ],
            "has_pillbox": medicine_form.pillbox_opens(self._home) is not None,
        }

    def read_label(self, caller: Caller, body: Json) -> Json:
        """A filled form for each label in a pasted text, with whatever was not understood."""
        from hub.page.labels import forms_for

        now = self._now()
        with self._edits.changes(caller):
            return {"labels": forms_for(body, self._edits.describer(caller), now)}

    def plan(self, caller: Caller, body: Json) -> Json:
        """Make the file that a change would store, and answer with its table. Nothing is saved."""
        now = self._now()
        with self._edits.changes(caller) as changes:
            try:
                draft, old = self._draft(caller, body, changes, now)
            except CannotEdit as cannot:
                raise Refusal(HTTPStatus.BAD_REQUEST, cannot.text) from None
            answer = self._shown(draft, old, now)
            token = secrets.token_hex(8)
            self._drafts[token] = draft
            if len(self._drafts) > MAX_DRAFTS:
                del self._drafts[next(iter(self._drafts))]
        return answer | {"plan": token}

    def confirm(self, caller: Caller, body: Json) -> Json:
        """Store the very text whose table the caller was shown. A second tap stores nothing."""
        token = text_in(body, "plan")
        with self._edits.changes(caller) as changes:
            draft = self._drafts.get(token)
            if not draft or draft.caller != caller or time.time() > draft.made_at + DRAFT_LIFE_S:
                raise Refusal(HTTPStatus.CONFLICT, phrase("page.refusals.plan_gone"))
            if draft.replaces:
                revision = changes.replace(draft.replaces.path, draft.text, draft.replaces.version)
            else:
                revision = changes.add(draft.name, draft.text)
            del self._drafts[token]
            self._edits.remember(caller, revision)
        return {"ok": True, "rule": revision.rule}

    def _described(self, rule: Rule, caller: Caller, describer: Describer) -> Json:
        assert rule.medicine and describer.today
        is_over = (rule.end_date or Date.max) < describer.today
        described = {
            "lines": _lines(rule, describer),
            "is_as_needed": rule.medicine.as_needed is not None and not is_over,
        }
        if caller.role == "resident":
            return described
        with suppress(Mistake):
            file, stored = self._read(rule.name)
            if stored and stored.medicine:
                return described | _editable(stored, describer) | {"version": file.version}
        return described | {"form": None, "slots": []}

    def _read(self, name: str) -> tuple[RuleFile, Rule | None]:
        """A rule's file and what it holds, which is not what is in force if it has a mistake."""
        file = rule_writer.read(self._folder, name, self._home.language)
        rule, _ = load_rule(name, file.path.name, file.text, self._home)
        return file, rule

    def _draft(
        self, caller: Caller, body: Json, changes: RuleChanges, now: datetime
    ) -> tuple[Draft, Rule | None]:
        """The draft that a request asks for, and the rule that it would replace."""
        if body.get("rule") is None:
            text = medicine_form.filled_text(body.get("form"), None, "", self._home, now)
            name = medicine_plan.first_word(body["form"]["name"])
            name = name if name.isascii() and keys.NAME.fullmatch(name) else "medicine"
            return Draft(caller, name, text, replaces=None, made_at=now.timestamp()), None
        name = self._edits.rule_named(caller, body)
        changes.path_of(name)  # Raises Conflict if it has been deleted meanwhile.
        file, old = self._read(name)
        if file.version != text_in(body, "version"):
            raise Refusal(HTTPStatus.CONFLICT, phrase("reply.changed_meanwhile"))
        if old is None or old.medicine is None:
            raise refusal("cannot_save")
        views = self._edits.board(caller).rules()
        is_over = any(view.name == name and view.status == "retired" for view in views)
        text = medicine_plan.changed_text(body, old, file.text, self._home, now, is_over)
        return Draft(caller, name, text, replaces=file, made_at=now.timestamp()), old

    def _shown(self, draft: Draft, old: Rule | None, now: datetime) -> Json:
        """What a person confirms, made from the draft's text alone."""
        file_name = old.file if old else file_name_for(draft.text)
        rule, _ = load_rule(draft.name, file_name, draft.text, self._home)
        if rule is None or rule.medicine is None:
            raise refusal("cannot_save")
        medicine, describer = rule.medicine, self._edits.describer(draft.caller)
        wording = describer.wording
        plan = self._plan_of(rule, is_new=old is None, now=now)
        if old is None and medicine.doses and not (plan.days or medicine.as_needed):
            raise refusal("all_past")
        table = medicine_plan.table_of(plan, self._home, wording)
        if medicine.as_needed and not plan.days:
            table["ending"] = ""
        lines = _lines(rule, describer)
        counted_before = old.medicine.stock_counted if old and old.medicine else ""
        if medicine.stock is not None and medicine.stock_counted != counted_before:
            lines.append(wording("page.plan.stock", count=f"{medicine.stock:.10g}"))
        return table | {
            "name": medicine.name,
            "lines": lines,
            "details": describer.details(rule),
            "warnings": self._warnings(rule, draft, describer),
        }

    def _warnings(self, rule: Rule, draft: Draft, describer: Describer) -> list[str]:
        statuses = {view.name: view.status for view in self._edits.board(draft.caller).rules()}
        if draft.replaces is None:
            stored = open_book(self._folder).rules.values()
            others = [other for other in stored if statuses.get(other.name) != "retired"]
            return medicine_plan.warnings_for(rule, others, describer.wording)
        book, docs = open_book(self._folder), saved_state(self._folder)
        cautions = map(describer.wording.say, dose_check.cautions(rule, book, docs, draft.made_at))
        return [*medicine_plan.warnings_for(rule, [], describer.wording), *cautions]

    def _plan_of(self, rule: Rule, *, is_new: bool, now: datetime) -> dose_plan.DosePlan:
        assert rule.medicine
        days = medicine_plan.days_to_show(rule.medicine, now.date())
        self._edits.backend.command(Command("flush"))
        book, docs = open_book(self._folder), saved_state(self._folder)
        plan_of = dose_plan.of_added_rule if is_new else dose_plan.of_stored_rule
        return plan_of(rule, book, docs, now.timestamp(), days)

    def _now(self) -> datetime:
        return local_time(time.time(), self._home.timezone)


def _lines(rule: Rule, describer: Describer) -> list[str]:
    """A line for each amount of a medicine, without its name."""
    return describer.when(rule).split(describer.wording("describe.medicine.between_steps"))


def _editable(rule: Rule, describer: Describer) -> Json:
    """What the form and the buttons of a stored medicine need."""
    assert rule.medicine and describer.today
    slots = [
        describer.time(slot)
        if isinstance(slot, s.TimeOfDay)
        else medicine_form.timing_in_words(slot, describer)
        for slot in medicine_plan.slots_to_come(rule.medicine, describer.today)
    ]
    standing = [dose for dose in rule.medicine.doses if not dose.date]
    return {
        "form": medicine_form.form_of(rule.medicine, describer, rule),
        "slots": slots,
        "has_end": bool(standing) and all(dose.end_date or dose.times for dose in standing),
    }
