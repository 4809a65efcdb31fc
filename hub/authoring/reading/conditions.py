"""What an English clause says about the house: "if the hob's on and I'm out of the kitchen"."""

import re
from collections.abc import Sequence
from dataclasses import replace

from hub.authoring.intent import Act, Condition, Link
from hub.authoring.reading.amounts import number_in, seconds_in
from hub.authoring.reading.names import Names
from hub.authoring.reading.predicates import (
    nobody_near,
    of_activity,
    of_climate,
    of_person,
    of_reading,
    of_thing,
    subject_in,
)
from hub.authoring.reading.vocabulary import english, has, is_all, table
from hub.authoring.reading.words import Word, find, keys, shown

LONGEST_NAME = 4
_LINKS = (
    (Link.THEN, "then"),
    (Link.OR, "or"),
    (Link.UNTIL, "until"),
    (Link.BEFORE, "before"),
    (Link.AFTER, "after|following|within|end of"),
    (Link.WHEN, "at|during|over"),
    (Link.WHILE, "while|with|without|as long as|unless|provided"),
    (Link.IF, "if|should|in case"),
    (Link.WHEN, "<link>"),
)
_OPENING = (
    "^((<joint>|only|just|right|straight|even) )*((<about> )?<length> (?=after|into|before))?"
)
_LASTING = (
    "is|am|are|'s|was|been|be|still|stays?|stayed|remains?|left|leaves?|leaving|keeps?|kept|ajar"
    "|being|with|while|have|has|had|too long|standing|running|going|watching"
)
_CHANGE = "(turn|switch|come|goe?|put|get|got)(s|es|ed|ing)?( \\S+){0,2} (on|off)|starts?|opened"


def marked(words: Sequence[Word], names: Names) -> list[Word]:
    """With each thing as one word, @front_door, and each room as #kitchen."""
    found, at = list[Word](), 0
    while at < len(words):
        for size in range(min(LONGEST_NAME, len(words) - at), 0, -1):
            name = keys(words[at : at + size])
            before = keys(found[-1:])
            verb = has("<verbs>|heating", name) and has("<person>|to|finished|stopped", before)
            if (
                name == "door"
                and before
                and not is_all(
                    "<function_words>|<verbs>|<mark>|<link>|\\w{3,}(ed|ing|s|ly)|bloody|darn"
                    "|main|outside|street",
                    before,
                )
            ):
                owner = (
                    found.pop()
                )  # "The fridge door" is the fridge's, and "the shed door" not ours.
                key = owner.key if before[0] == "@" else f"@{before.lstrip('#')}_door"
                found.append(replace(owner, key=key, shown=f"{owner.shown} door"))
                break
            verb = verb or has(
                "show|programme|program|licence|bill|guide|man", keys(words[at + size :][:1])
            )
            flags = [x for x in names.things.get(name, ()) if names.kinds.get(x) == "flag"]
            if flags and not has("^((flag|mode|is|'s) )+(not )?(on|off)", keys(words[at + size :])):
                continue  # "Away" is also a plain word.
            if (name in names.things and not verb) or name in names.rooms:
                key = f"#{names.rooms[name]}" if name in names.rooms else f"@{name}"
                said = shown(words[at : at + size])
                found.append(replace(words[at], key=key.replace(" ", "_"), shown=said))
                break
        else:
            found.append(words[at])
        at += size
    return found


def things_in(words: Sequence[Word], names: Names) -> list[str]:
    """The things and rooms that are named or, like the microwave in "I reheat my soup", implied."""
    found = [word.key for word in marked(words, names) if word.key[0] in "@#" and word.key[1:]]
    implied = table("lexicon")["implies"]
    return found + [f"@{thing}" for thing, source in implied.items() if has(source, keys(words))]


def conditions_in(words: Sequence[Word], names: Names, around: Sequence[str]) -> list[Condition]:
    """`around` is what else the request names, likeliest first, for an "it" to stand for."""
    found: list[Condition] = []
    link, delay, waiting = Link.WHEN, None, ""
    for clause in _clauses(marked(words, names)):
        text = keys(clause)
        opening = english(
            f"{_OPENING}(<link>|<joint>|<at_meal>|into|following|within <length> of)"
        ).match(text)
        lead = opening[0] if opening else ""
        link = next((kind for kind, source in _LINKS if has(source, lead)), None) or (
            Link.IF if found and link is not Link.UNTIL else link
        )
        body = text[len(lead) :].strip()
        again = found and not found[-1].lasting and found[-1].link in (Link.WHEN, Link.AFTER)
        both = bool(again) and has("^(, )?and (when|whenever)", text)  # Each is an occasion.
        if has("^with", lead) and has("<eats>", body):
            link = Link.WHEN
        if found and is_all("and|or|,", lead) and is_all("(my |the )?<meal_word>", body):
            link = found[-1].link  # "After breakfast and dinner"
        if found and is_all(
            "<length> of (it|that)", body
        ):  # "When I watch TV, after an hour of it"
            found[-1] = replace(found[-1], seconds=seconds_in(body), lasting=True)
            continue
        if found and found[-1].act is Act.OPENS and is_all("the @\\S+( within <length>)?", body):
            body += " opens"
        delay = seconds_in(lead) if has("<length>", lead) else None
        if has("within", lead) and found:
            found[-1], delay = replace(found[-1], seconds=delay), None
        if (
            is_all("((the|my|both) )*@\\S+", body)
            and link is not Link.AFTER
            and not (waiting or found)
        ):
            waiting = body  # "If the fridge or the freezer is open"
            continue
        own = re.findall(r"[@#]\S+", keys(marked(words, names)))
        recent = [f"@{x.subject.replace(' ', '_')}" for x in found if x.subject in names.things]
        made = _condition(body, lead, link, [*reversed(recent), *own, *around], names)
        if made is None:
            if found and (length := english("<length>").search(body)):
                found[-1] = replace(found[-1], seconds=found[-1].seconds or seconds_in(length[0]))
            continue
        stray = made.act is Act.UNKNOWN and not has(
            "<link>|<determiner>|<person>", keys(clause[:2])
        )
        if stray and found and made.seconds and not found[-1].seconds:  # "… and tongs for an hour"
            found[-1] = replace(found[-1], seconds=made.seconds)
            continue
        if has("into", lead):
            made, delay = replace(made, seconds=delay, lasting=True), None
        made = replace(made, link=Link.OR if both else link, delay=delay, words=shown(clause))
        if waiting:
            found.append(replace(made, subject=subject_in(waiting, "@"), link=Link.IF))
            waiting = ""
        found.append(made)
        if _leaves_a_thing_out(made, body, names):
            found.append(replace(made, act=Act.UNKNOWN))
        if made.act is Act.ON and has("<unattended>", body):
            found[-1] = replace(made, seconds=None, negated=False, lasting=True)
            found.append(nobody_near(made))
    if waiting:
        found.append(Condition(Act.UNKNOWN, words=shown(words)))
    return found


def _leaves_a_thing_out(made: Condition, text: str, names: Names) -> bool:
    """A clause about two things, or a thing and an empty room, must not be read as about one."""
    if made.act not in (Act.ON, Act.OFF, Act.OPENS, Act.CLOSES) or has("<unattended>", text):
        return False
    own = set(names.things.get(made.subject, ()))
    named = (x.replace("_", " ") for x in re.findall(r"@(\S+)", text) if x != "door")
    others = [x for x in named if (theirs := names.things.get(x)) and own.isdisjoint(theirs)]
    return bool(others) or has("(out of|away from|left|nobody( \\S+){0,2} in) (the )?#\\S+", text)


def _clauses(words: list[Word]) -> list[list[Word]]:
    """Cut before each link, but not inside "an hour and a half" or "after ten minutes"."""
    whole = (
        "(after|within|for) (<about> )?<length>(?! (of|after))|<length>|or (so|more"
        "|less|above|over)(?! \\d)"
    )
    inside = {at for first, last, _ in find(whole, words) for at in range(first, last)}
    cutting = "(<about> )?<length> (after|into|before)|within <length> of|<link>|<joint>"
    cuts, previous = [0], -1
    for first, last, found in find(cutting, words):
        if first != previous and (first not in inside or has("<length>", found[0])):
            cuts.append(first)
        previous = last
    return [words[a:b] for a, b in zip(cuts, [*cuts[1:], len(words)], strict=True) if a < b]


def _condition(
    text: str, lead: str, link: Link, around: Sequence[str], names: Names
) -> Condition | None:
    length = english("<length>|(?<=the )hour").search(
        re.sub(r"\b(in|per) (a|1|any) day|(?<=hour )a day", "", text)
    )
    negated = has("<absent>", f"{lead} {text}") and not has("<norm>|not (know|sure)", text)
    base = Condition(
        Act.UNKNOWN,
        negated=negated != has("unless", lead),
        seconds=seconds_in(length[0]) if length else None,
        lasting=has(_LASTING, f"{lead} {text}") and not has(_CHANGE, text),
        in_total=has("<in_total>", text),
        room=subject_in(text, "#"),
    )
    if count := english("(more than |over )?(twice|\\d+ times)").search(text):
        times = int(number_in(count[0]) or 2)
        if has("more|over", count[0]):
            times += 1
        base = replace(base, times=times)
    elif has("again", text) and has("within", text):
        base = replace(base, times=2)
    text = english("(for |after |within )?(more than |over |longer than )?<length>").sub("", text)
    text = " ".join(text.split())
    answered = has("<answers>", text) or (link is Link.UNTIL and has("done", text))
    about_pills = "@pillbox" in around and has("(done|do) (it|so)", text) and link is not Link.UNTIL
    if answered and "@" not in text and not has("<eats>", text) and not about_pills:
        return replace(base, act=Act.ANSWERS)
    made = of_reading(text, base, names) or of_climate(text, base, around)
    made = made or of_person(text, base, link)
    made = (
        made or of_thing(text, base, link, around, names) or of_activity(text, base, link, around)
    )
    if made is None and is_all("(<idle>|house|home|flat|break|stopping|rest|fail| )*", text):
        return replace(base, act=Act.ANSWERS) if base.negated and has("<person>", text) else None
    return made or replace(base, act=Act.PLACE if has("<elsewhere>", text) else Act.UNKNOWN)
