"""Detects renamed rules, and moves their saved state to the new name."""

import zlib

from hub.core.nudges.pending import PREFIX
from hub.core.state import Doc, Docs
from hub.messages.events import Delivery
from hub.triggers.book import Book, Rule


def trigger_mark(rule: Rule) -> str:
    """What identifies a rule's trigger: its `when` sentence, or a digest of its Python source."""
    if rule.when or rule.medicine:
        return rule.sentence
    return f"python {zlib.crc32(str(rule.source).encode()):08x}"


def words_digest(rule: Rule) -> int:
    """A checksum of what a rule says."""
    return zlib.crc32(repr(rule.say).encode())


def changes_for(docs: Docs, book: Book) -> dict[str, Doc | None]:
    """The changes to the stored documents that move each renamed rule's state to its new name.

    Its unconfirmed deliveries move too. A document that maps to None is to be deleted.
    """
    deleted: dict[str, Doc | None] = {}
    moved: dict[str, Doc | None] = {}
    for old, new in _renamed_rules(docs, book).items():
        deleted[f"rule:{old}"] = None
        moved[f"rule:{new}"] = docs[f"rule:{old}"]
        for key, doc in docs.items():
            is_pending = key.startswith(PREFIX) and key.endswith(f":{old}")
            if is_pending and doc["event"]["type"] == Delivery.type:
                deleted[key] = None
                moved[key.removesuffix(old) + new] = doc | {"event": doc["event"] | {"rule": new}}
    return deleted | moved


def _renamed_rules(docs: Docs, book: Book) -> dict[str, str]:
    """Each renamed rule's new name, by its old one.

    A rule counts as renamed if saved state with just its trigger and its words lies under a name
    that no such rule has any more.
    """
    saved = {
        key.removeprefix("rule:"): (doc.get("when"), doc.get("says"))
        for key, doc in docs.items()
        if key.startswith("rule:")
    }
    if not saved:
        return {}
    current = {name: (trigger_mark(rule), words_digest(rule)) for name, rule in book.rules.items()}
    orphans = {
        mark: name
        for name, mark in saved.items()
        if current.get(name) != mark and name not in book.set_aside
    }
    renames = {
        orphans.pop(mark): name
        for name, mark in current.items()
        if saved.get(name) != mark and mark in orphans
    }
    # Saved state is written over only if it moves away itself, as when two files swap names.
    while blocked := [old for old, new in renames.items() if new in saved and new not in renames]:
        del renames[blocked[0]]
    return renames
