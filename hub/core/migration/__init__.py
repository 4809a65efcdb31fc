"""Brings the state that an earlier release stored up to today's format.

Every migration of the blackboard is in this package. Each function takes the documents of one
format to the next, so old state goes through all of them in turn.
"""

from copy import deepcopy

from hub.core.migration.activities import upgrade_activities_memory
from hub.core.state import Doc, Docs
from hub.home.problems import Mistake
from hub.home.times import read_duration
from hub.messages.codec import unworded
from hub.messages.phrase import Text, phrase
from hub.triggers.book import Book

FORMAT = 3  # Kept in the document "hub". Format 1 has no such mark.

_SILENT_1 = "it has said nothing for "
_REASONS_1 = {
    "its sensors service is not running": phrase("unknown.service_gone"),
    "it reports a fault": phrase("unknown.fault"),
}


def changes_for(docs: Docs, book: Book) -> Docs:
    """The stored documents that today's format writes differently, each in its new form."""
    stored_format = docs.get("hub", {}).get("format", 1)
    if stored_format == FORMAT:
        return {}
    if stored_format > FORMAT:
        raise Mistake(
            f"The saved state was written by a newer nudgehub (format {stored_format}). "
            "Upgrade again, or restore a backup made with this version."
        )
    clock_offset = docs.get("hub", {}).get("offset", 0.0)
    changes = {}
    for key, doc in docs.items():
        migrated = _from_format_1(key, doc) if stored_format == 1 else doc
        migrated = _from_format_2(key, migrated, book, clock_offset)
        if migrated != doc:
            changes[key] = migrated
    return changes


def _from_format_1(key: str, doc: Doc) -> Doc:
    """Convert one stored document from format 1 to format 2."""
    if key.startswith("fact:") and isinstance(doc.get("reason"), str):
        return doc | {"reason": unworded(_reason_as_phrase(doc["reason"]))}
    if key.startswith("rule:") and "nudge" in doc and "phase" not in doc["nudge"]:
        return doc | {"nudge": _nudge_with_phase(doc["nudge"])}
    if key.startswith(("outbox:nudge:", "outbox:escalation:")):
        unanswered = doc["waiting"] == doc["event"]["to"] and doc["event"]["priority"] != "low"
        return doc | {"owed_at": doc["sent_at"] if unanswered else None}
    return doc


def _reason_as_phrase(english: str) -> Text:
    """Turn format 1's English reason why a sensor is unknown into a phrase for any language."""
    length = english.removeprefix(_SILENT_1)
    # A reason that ends in a full stop came from a sensor's service, and is not one of ours.
    if length != english and not length.endswith("."):
        return phrase("unknown.silent", seconds=read_duration(length))
    return _REASONS_1.get(english, english)


def _nudge_with_phase(old: Doc) -> Doc:
    """Convert a format 1 nudge, whose phase was spread over three fields, to format 2."""
    if old.get("owed_at") is not None:
        phase = old.get("held") or "due"
    elif old.get("unheard"):
        phase = "unheard"
    else:
        phase = "said" if old.get("deliveries") else "passed"
    return {
        **old,
        **old.get("extras", {}),
        "steps": 1 if old.get("escalated") else 0,
        "sayings": old.get("deliveries", 0),
        "phase": phase,
        "due_at": old.get("owed_at") or old["fired_at"],
        "heard": phase in ("said", "unheard"),
    }


def _from_format_2(key: str, doc: Doc, book: Book, clock_offset: float) -> Doc:
    """Convert one stored document from format 2 to format 3."""
    if key == "activities":  # It has a version of its own.
        memory = deepcopy(doc)
        upgrade_activities_memory(memory)
        if "stirred_at" in memory.get("where", {}):
            memory["where"]["episode_began_at"] = memory["where"].pop("stirred_at")
        return memory
    if not key.startswith("rule:"):
        return doc
    record = dict(doc)
    if "memory" in record:
        record["memory"] = {
            slot: _schedule_with_last_saying(memory, clock_offset)
            for slot, memory in record["memory"].items()
        }
    if "nudge" in record:
        record["nudge"] = _with_carers_alarmed(record["nudge"], key.removeprefix("rule:"), book)
    return record


def _schedule_with_last_saying(memory: Doc, clock_offset: float) -> Doc:
    """Give a schedule's memory from format 1 the time at which it last spoke, which it lacks.

    Such memory can outlast format 1, since only a rule that is running rewrites its own.
    """
    handled = memory.get("handled")
    if "zone" in memory or not isinstance(handled, int | float):
        return memory
    return memory | {"said": handled, "said_at": handled - clock_offset}


def _with_carers_alarmed(firing: Doc, rule_name: str, book: Book) -> Doc:
    """Give an escalated nudge from format 1 the list of carers who must hear that it is over."""
    rule = book.rules.get(rule_name)
    lacks_list = firing.get("steps") and not firing.get("told")
    if not (lacks_list and rule and rule.escalate):
        return firing
    people = [name for name in rule.escalate[0].to if not book.home.outputs[name].ACTS]
    return firing | {"told": people}
