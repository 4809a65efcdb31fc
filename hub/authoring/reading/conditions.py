"""Reads what an English sentence says about the house: "if the hob is on for 10 minutes".

The ways of saying each thing are rows of vocabulary/conditions.toml.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from hub.authoring.intent import Act, Condition, Link
from hub.authoring.reading.amounts import seconds_in
from hub.authoring.reading.names import Names
from hub.authoring.reading.vocabulary import english, has, table
from hub.authoring.reading.words import Word, keys, shown
from hub.home.model import MEALS

LONGEST_NAME = 4  # In words.
BED = "bed"  # It has rows of its own, whether or not the home has a mat of that name.
_LINKS = (
    (Link.THEN, "then"),
    (Link.OR, "or"),
    (Link.UNTIL, "until"),
    (Link.BEFORE, "before"),
    (Link.AFTER, "after|following|within|end of"),
    (Link.WHILE, "while|without|as long as|unless"),
    (Link.IF, "if|and|but"),
)


class Clause(NamedTuple):
    """Conditions that follow one another, and the range of words that says them."""

    first: int
    last: int
    conditions: tuple[Condition, ...]


def marked(words: Sequence[Word], names: Names) -> list[Word]:
    """The same words with each thing as one, such as @front_door, and each room as #kitchen."""
    found, at = list[Word](), 0
    while at < len(words):
        sizes = range(min(LONGEST_NAME, len(words) - at), 0, -1)
        size = next((x for x in sizes if _key_of(keys(words[at : at + x]), names)), 0)
        is_a_flag = "flag" in map(names.kinds.get, names.things.get(words[at].key, ()))
        if not size or (is_a_flag and has("<aux>$", keys(found))):  # "I am away" names no flag.
            found.append(words[at])
            size = 1
        elif words[at].key == "door" and found and found[-1].key[0] == "@":
            found[-1] = replace(found[-1], shown=f"{found[-1].shown} door")  # "The fridge door"
        elif words[at].key == "door":
            found.append(replace(words[at], key=_door_after(found)))
        else:
            name = words[at : at + size]
            found.append(replace(words[at], key=_key_of(keys(name), names), shown=shown(name)))
        at += size
    return found


def _door_after(before: Sequence[Word]) -> str:
    """ "The door" is the entrance, or that of a machine just named. "The shed door" is neither."""
    if before and not has("<whose>|<function_words>|<mark>|<verbs>", before[-1].key):
        return "door"
    machines = english("@(washer|washing\\S*|microwave|fridge|freezer|oven)").findall(keys(before))
    return machines[-1] if machines else "@door"


def _key_of(name: str, names: Names) -> str:
    if name in names.rooms:
        return f"#{names.rooms[name]}".replace(" ", "_")
    return f"@{name}".replace(" ", "_") if name in names.things and name != BED else ""


def _last_named(text: str, mark: str) -> str:
    """In "the washing is in the machine", it is the machine."""
    found = re.findall(rf"(?<!\S){mark}(\S+)", text)
    name = found[-1] if found else ""
    return name.replace("_", " ") if mark == "@" else name


def _best_row(text: str, at: int) -> tuple[Mapping[str, Any], str] | None:
    """The row that covers the most words from this place in the text, and those words."""
    matches = (
        (row, found[0])
        for row in table("conditions")["condition"]
        for way in row["says"].strip().splitlines()
        if (found := english(way).match(text, at))
    )
    return max(matches, key=lambda match: len(match[1]), default=None)


def _subject_of(row: Mapping[str, Any], body: str, context: str) -> str:
    """`context` is the rest of the sentence, in which to find what "it" stands for."""
    if row.get("subject") == "<meal>":
        return _meal_in(body) or "eating"
    if "subject" in row:
        return str(row["subject"])
    if "<thing>" not in row["says"]:
        return "outside" if has("outside|outdoors", body.partition(" than ")[0]) else ""
    whole_names = english("@\\S+(?= (<function_words>|<mark>)|$)").findall(context.strip())
    return _last_named(body, "@") or _last_named(" ".join(whole_names), "@")


def _meal_in(text: str) -> str:
    return next((meal for meal in MEALS if has(f"<{meal}>", text)), "")


def _condition_of(row: Mapping[str, Any], body: str, context: str) -> Condition:
    here, _, other = body.partition(" than ") if not has("than <limit>", body) else (body, "", "")
    limit = english("<limit>").search(body) if "measure" in row else None
    is_denied = has("<denial>", body) != (row.get("negated") is True)
    subject = _subject_of(row, body, context)
    return Condition(
        Act(row["act"]),
        subject,
        lasting=row.get("lasting", False),
        negated=is_denied and row.get("negated") != "never",
        meal=_meal_in(body) if subject == "meal_preparation" else "",
        room=_last_named(here, "#"),
        measure=row.get("measure", ""),
        limit=float(re.sub("minus |- ", "-", limit[0])[:20]) if limit else None,
        than=other and (_last_named(other, "#") or ("inside" if "inside" in other else "outside")),
        words=body,
    )


def _linked(made: Condition, row: Mapping[str, Any], lead: str, tail: str) -> Condition:
    """A condition with what the words around it add: "an hour after …", "… for ten minutes"."""
    is_with_a_thing = has("with", lead) and made.act is not Act.STARTS
    link = next((kind for kind, words in _LINKS if has(words, lead)), Link.WHEN)
    length = english("<length>").search(f"{made.words} {tail}")
    seconds = seconds_in(length[0]) if length else None
    is_an_event = row.get("when_at_once") and link in (Link.WHEN, Link.AFTER, Link.UNTIL)
    if is_an_event and not (seconds or made.negated):  # "When I am home" is as I arrive.
        made = replace(made, lasting=False, act=Act.MOVES if made.act is Act.STAYS else made.act)
    if made.act is Act.LEAVES and (link is Link.AFTER or has("every(one|body)", made.words)):
        made = replace(made, subject="gone")
    return replace(
        made,
        link=Link.WHILE if is_with_a_thing else link,
        negated=made.negated != has("unless|without", lead),
        seconds=seconds,
        delay=seconds_in(lead) if has("<length>", lead) else None,
        in_total=has("<in_total>", tail),
    )


def _chain_at(words: Sequence[Word], text: str, start: int) -> tuple[list[Condition], int]:
    """The conditions that begin at this place in the text, and the place at which they end."""
    found: list[Condition] = []
    end = start
    while lead := english("<joint>" if found else "<link>").match(text, end + 1 if found else end):
        if not (match := _best_row(text, lead.end() + 1)):
            break
        row, body = match
        after_body = lead.end() + 1 + len(body)
        waits = "|<how_soon>" if has("<denial>", body) else ""
        tail = english(f"<how_long_held>{waits}").match(text, after_body + 1)
        end = tail.end() if tail else after_body
        context = f"{text[end:]} . {text[: lead.start()]}"
        made = _linked(_condition_of(row, body, context), row, lead[0], tail[0] if tail else "")
        said = words[text.count(" ", 0, lead.start()) : text.count(" ", 0, end) + 1]
        found += _with_its_second(replace(made, words=shown(said)), row)
        if has("within", lead[0]):  # "… within 5 minutes of coming home"
            found[-2:] = replace(found[-2], seconds=made.delay), replace(found[-1], delay=None)
    return found, end


def _with_its_second(made: Condition, row: Mapping[str, Any]) -> list[Condition]:
    """ "Unattended for ten minutes" is two things, of which the second lasts ten minutes."""
    if "also" not in row:
        return [made]
    second = replace(made, **row["also"] | {"act": Act(row["also"]["act"])}, link=Link.IF)
    return [replace(made, seconds=None), second]


def clauses_in(words: Sequence[Word]) -> list[Clause]:
    """Each part of a sentence that the rows account for. The words must be `marked`."""
    text, clauses, at = keys(words), list[Clause](), 0
    while link := english("<link>").search(text, at):
        conditions, end = _chain_at(words, text, link.start())
        needs_a_thing = any(x.act in _OF_THINGS and not x.subject for x in conditions)
        if conditions and not needs_a_thing:
            first, last = text.count(" ", 0, link.start()), text.count(" ", 0, end) + 1
            clauses.append(Clause(first, last, tuple(conditions)))
        at = max(end, link.start() + 1)
    return clauses


_OF_THINGS = (Act.OPENS, Act.CLOSES, Act.ON, Act.OFF, Act.FINISHES, Act.PRESSED, Act.LEFT_INSIDE)


def condition_asked_about(words: Sequence[Word], names: Names) -> Condition | None:
    """What "the stove on" or "I have lunch" is, as the end of a question."""
    text = keys(marked(words, names))
    match = _best_row(text, 0)
    if match is None or not has(
        "^(<mark> |yet |last |still |now )*$", f"{text[len(match[1]) :].strip()} ".lstrip()
    ):
        return None
    return replace(_condition_of(*match, ""), words=shown(words))
