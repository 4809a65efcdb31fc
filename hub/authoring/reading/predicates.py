"""What one English clause says, given its words with @ before things and # before rooms."""

import re
from collections.abc import Sequence
from dataclasses import replace

from hub.authoring.intent import Act, Condition, Link
from hub.authoring.reading.amounts import number_in
from hub.authoring.reading.names import Names
from hub.authoring.reading.vocabulary import english, has, is_all

_MACHINES = "microwave|washer|dryer|dishwasher"


def subject_in(text: str, mark: str) -> str:
    """The last one named: in "the washing is in the machine" both are the washer."""
    found = re.findall(rf"(?<!\S){mark}(\S+)", text)
    return (found[-1].replace("_", " ") if mark == "@" else found[-1]) if found else ""


def nobody_near(made: Condition) -> Condition:
    return replace(made, act=Act.MOVES, negated=True, lasting=True, link=Link.IF, delay=None)


def of_reading(text: str, base: Condition, names: Names) -> Condition | None:
    """An alarm, a battery, the air, any other number, or one place against another."""
    thing = subject_in(text, "@")
    kinds = {names.kinds.get(name) for name in names.things.get(thing, ())}
    limit = english("<number>").search(text)
    side = english("above|over|below|under|less|more").search(text)
    act = Act.BELOW if has("<lower>|flat|dying|out", side[0] if side else text) else Act.ABOVE
    made = replace(base, act=act, subject=thing, limit=float(limit[0]) if limit else None)
    if has("battery|batteries", text) and (kinds or not has("my|her|his", text)):
        return replace(made, measure="battery") if has("<lower>|flat|dying|out", text) else None
    if "alarm" in kinds or has(r"@(smoke|fire|leak|water_leak|gas_\w+)(_alarm|_detector)?", text):
        return replace(base, act=Act.SOUNDS, subject=thing, lasting=True)
    if has("<higher>|<lower>", text):
        if air := english("@?(co2|voc|pm25)").search(text):
            return replace(made, subject="", measure=air[0].lstrip("@"))
        if "number" in kinds and limit:
            return replace(made, measure="amount")
    places = english(r"#\S+|outside|outdoors|inside|indoors").findall(text)
    if has("than", text) and has("<heat>|<damp>|drier", text) and len(places) == 2 and not limit:
        here, there = (
            "outside" if "out" in x[:3] else x[1:] if x[0] == "#" else "" for x in places
        )
        return replace(
            base,
            act=Act.BELOW if has("<lower>|drier", text) else Act.ABOVE,
            subject=here if here == "outside" else "",
            room="" if here == "outside" else here,
            than=there or "inside",
            measure="humidity" if has("<damp>|drier", text) else "temperature",
        )
    return None


def of_climate(text: str, base: Condition, around: Sequence[str]) -> Condition | None:
    if has("rain(s|ing|y)?", text):
        return replace(base, act=Act.RAINS, lasting=not has("going|will|forecast|likely", text))
    if has("dark", text) and "#" not in text:
        return replace(base, act=Act.DARK)
    limit = english("(minus |- )?<number>(?! times)").search(text)
    sided = has("<higher>|<lower>|<reaching>", text)
    if not (has("<heat>|<damp>", text) or (limit and sided and not has("<person>", text))):
        return None
    if not sided or (not limit and has("<person>|food|water|something|tea", text)):
        return None
    if not (
        has("<heat>|<damp>|it|room", text)
        or is_all("(<higher>|<lower>|\\d+| )+", text)
        or base.room
    ):
        return None
    value = number_in(limit[0]) * (-1 if has("minus|-", limit[0]) else 1) if limit else None
    damp = has("<damp>", text) and not has("degrees|temperature", text)
    if not (damp or has("<heat>", text)) and value and value > 28:
        damp = "@damp" in around
    if value and not damp and (has("fahrenheit|f", text) or (value > 50 and "@" not in text)):
        value = round((value - 32) / 1.8, 1)
    side = english("above|over|below|under|less|more").search(text)
    lower = has("<lower>", side[0] if side else text)
    lower = lower != has(
        "(ought to|should|must|needs? to|has to) (always )?(stay|be|keep|remain)", text
    )
    room = base.room or next((name[1:] for name in around if name[0] == "#"), "")
    return replace(
        base,
        act=Act.BELOW if lower else Act.ABOVE,
        subject="outside"
        if has("outside|outdoors", text)
        else ("" if base.room else subject_in(text, "@")),
        room=room,
        measure="humidity" if damp else "temperature",
        limit=value,
        reaching=has("<reaching>", text),
    )


def _of_someone_else(text: str) -> bool:
    """The hub cannot tell the postman or the dog from the resident."""
    first = text.partition(" ")[0]
    own = has(
        "^((me|her|him) \\w+ing|<person>|<aux>|<absent>|there|it|still|(the|an?) (house|flat))",
        text,
    )
    bare = has("<go>|<verbs>|\\w+ing|\\w+ed|back|home|out|up|in|way|on|asleep|awake|empty", first)
    return not (own or bare or has("^(my|his|her|the) way", text))


def of_person(text: str, base: Condition, link: Link) -> Condition | None:
    if _of_someone_else(text) or base.room or has("@(?!\\w*door|entrance)\\S+", text):
        return None
    if has("<elsewhere>", text) and not has("home|back|house|for|(?!get)<go> to work", text):
        return replace(base, act=Act.PLACE)
    if has("<go> out (of |by |through )?the front", text):
        return replace(base, act=Act.OPENS, subject="entrance", lasting=False)
    if has("<wakes>", text) and not has("(heat|warm|wash|wind|tidy)\\w*", text):
        napping = has("nap", text)
        return replace(base, act=Act.WAKES, lasting=False, subject="nap" if napping else "")
    if has("<sleeps>", text) and not has("^(my|his|her|a) nap", text):
        lasting = base.lasting and not has("<go>|getting|falls?|turn\\w*|doz\\w+|nod\\w*", text)
        return replace(
            base,
            act=Act.SLEEPS,
            lasting=lasting,
            subject="nap" if has("doz\\w+|nod\\w*|nap", text) else "",
        )
    if has("<away>", text) and not has(
        "<go> out|way out|been out$"
        if base.negated
        else "going|heading|popping|walking|nipping|way",
        text,
    ):
        return replace(base, act=Act.LEAVES, lasting=True)
    if has("<arrives>|<at_home>", text) and not has("<leaves>", text):
        state = has("<at_home>", text) and not has("<go>|got|comes?|arriv\\w+", text)
        lasting = base.negated or (
            state and (link not in (Link.WHEN, Link.AFTER) or bool(base.seconds))
        )
        return replace(base, act=Act.ARRIVES, lasting=lasting)
    if has("<leaves>|<away>", text):
        after = link is Link.AFTER or has("everyone|everybody", text)
        return replace(base, act=Act.LEAVES, lasting=False, subject="gone" if after else "")
    return None


def _is_machine(thing: str, names: Names) -> bool:
    """One that is loaded and emptied. A thing that was named in an earlier turn may be."""
    return thing == "it" or has(_MACHINES, " ".join(names.things.get(thing, ())).replace("_", " "))


def of_thing(
    text: str, base: Condition, link: Link, around: Sequence[str], names: Names
) -> Condition | None:
    thing = subject_in(text, "@")
    near = [name[1:].replace("_", " ") for name in around if name[0] == "@" and name != "@damp"]
    machines = [x for x in near if _is_machine(x, names)]
    near = [x for x in near if not (x == "door" and machines)]
    if thing == "door" and "fridge" in near and has("^the @door", text):
        thing = "fridge"
    if thing == "door" and machines and not has("<person> <leaves>", text):
        thing = machines[0]
    dose = has("<medicine>", text) or (near[:1] == ["pillbox"] and has("them|it|1|any|not$", text))
    if near[:1] == ["pillbox"] and is_all(
        "<person> (still )?(have|has) (not )?(yet|already|done (it|so))?( ?(yet"
        "|already))?|<person> (have|has) not",
        text,
    ):
        dose = True
    elif (
        machines and not thing and is_all("<person> (still )?(have|has) not( (yet|already))?", text)
    ):
        return replace(base, act=Act.OPENS, subject=machines[0], lasting=False)
    if not thing and "pillbox" in near and has("the (box|organiser|tray)", text):
        return replace(base, act=Act.OPENS, subject="pillbox", lasting=False)
    if not thing and dose and has("t[ao]\\w*k\\w*|had|has|have|<absent>|touched|opened", text):
        return replace(base, act=Act.OPENS, subject="pillbox", lasting=False)
    stands_in = has("^(it|that|they|the (cycle|load|programme|program))", text) or not has(
        "^(the|my|a|his|her)", text
    )
    contents = has("<inside>|<emptied>", text)
    stands_in = stands_in or has("^(the|its) (ping|beep|ding)$", text)
    if not thing and not base.room and (stands_in or (contents and machines)):
        if (
            has("<eats>|<cooks>|<relaxes>", text)
            and not (contents and machines)
            and not has("^it", text)
        ):
            return None
        named = (
            has("<person>", text) and not has("it|them|1|watched|watching", text) and not contents
        )
        if (named or _of_someone_else(text)) and not has(
            "^(it|that|they|the|on|open|off|done|of it)", text
        ):
            return None
        # Only a door can be open, and only a machine on.
        if has("opens?|ajar|<closes>", text):
            kind = "contact"
        else:
            kind = "current" if has("on|off", text) else ""
        fitting = [x for x in near if kind in map(names.kinds.get, names.things.get(x, ()))]
        thing = next(iter(machines if contents and machines else fitting or near), "")
    if not thing:
        return None
    base = replace(base, subject=thing)
    machine = _is_machine(thing, names)
    if has(
        "@\\S+ (timer|filter|light|bulb|seal|man|repair\\w*|bell|is (broken|empty|dirty))", text
    ):
        return replace(base, act=Act.UNKNOWN)
    if machine and has("<emptied>", text):
        return replace(base, act=Act.OPENS, lasting=False)
    if machine and contents and not has("opens?|opened|opening", text):
        if not has("heat\\w*|warm\\w*|puts?|cook\\w*", text):
            return replace(base, act=Act.LEFT_INSIDE, negated=False)
        return replace(base, act=Act.FINISHES, lasting=False)
    if has("<presses>", text) or thing.endswith("button"):
        return replace(base, act=Act.PRESSED)
    if has("<closes>", text):
        if has("still|stays?|stayed|remains?|remained", text) and not base.negated:
            return replace(base, act=Act.OPENS, negated=True, lasting=False)
        return replace(base, act=Act.CLOSES, lasting=base.lasting and link is not Link.WHEN)
    if has("off", text) and not has("(wander|walk|nod|doz)\\w* off", text):
        return replace(base, act=Act.OFF, lasting=base.lasting and link is not Link.WHEN)
    if has("<over>", text) and not has("on|opens?", text):
        return replace(base, act=Act.FINISHES, lasting=False)
    if has("opens?|opened|opening|ajar|unopened|(un)?touch\\w*", text):
        lasting = base.lasting and not has(
            "opens|opening|unopened|(un)?touch\\w*|(<person>|to) open", text
        )
        return replace(base, act=Act.OPENS, lasting=lasting)
    if has("<switched_on>", text) or (base.seconds and has("of|<higher>", text)):
        watched = has("watch(es|ed)?", text) and (bool(base.seconds) or link is Link.IF)
        base = replace(
            base,
            in_total=base.in_total
            or has("watched( of| more than| over)?( @\\S+$)?(?<!watched @tv)$", text),
        )
        if base.negated and has("not been (on|used)", text):
            return replace(base, act=Act.ON, lasting=False)
        watched = watched or is_all("(the )?@\\S+ (still )?on", text)
        return replace(base, act=Act.ON, lasting=base.lasting or watched or has("unattended", text))
    if has("<opens>", text):
        return replace(base, act=Act.OPENS, lasting=False)
    if has("<unattended>", text):
        return nobody_near(base)
    if base.seconds and is_all(
        "(the |my )?@\\S+( lid)?(( (is|'s|has|been|still|stays|left))+ (up|wide|like that))?", text
    ):
        is_door = all(names.kinds[x] == "contact" for x in names.things.get(thing, ()))
        return replace(base, act=Act.OPENS if is_door else Act.ON, lasting=True)
    if link is Link.AFTER and is_all("(the |my |every )?@\\S+( cycle)?", text):
        return replace(base, act=Act.FINISHES)
    return None


def of_activity(text: str, base: Condition, link: Link, around: Sequence[str]) -> Condition | None:
    meals = ("breakfast", "lunch", "dinner")
    meal = next((name for name in meals if has(f"<{name}>", text)), "")
    if is_all("(my|his|her|a) nap", text):
        return replace(base, act=Act.WAKES, subject="nap", lasting=False)
    if (
        has("<unattended>", text)
        and not base.room
        and any(has("@(stove|hob|cooker)", x) for x in around)
    ):
        return nobody_near(replace(base, subject="stove"))
    if base.room or has("<moves>", text):
        if has("^it", text) and not has("<moves>|<gone>", text):
            return None
        if not has("<moves>|<gone>|<person>|in|into|enters?|to|visit\\w*", text) or "@" in text:
            return None
        if _of_someone_else(text) and not has("^(the |my |her |his )?#\\S+|^(any )?<moves>", text):
            return None
        gone = has("<gone>", text)
        lasting = (base.lasting and link is not Link.WHEN) or base.negated or gone
        lasting = lasting or bool(base.seconds and base.times == 1)
        if gone and has("leaves?|leaving", text) and not base.seconds:
            lasting = False
        negated = base.negated != gone
        stays = lasting and base.room and not (negated or has("<moves>", text))
        return replace(
            base, act=Act.STAYS if stays else Act.MOVES, negated=negated, lasting=lasting
        )
    if is_all("<person> (have |has |am |'s )?(finish\\w*|done)", text) and "@stove" in around:
        return replace(base, act=Act.ENDS, subject="meal_preparation", lasting=False)
    subject = (
        "meal_preparation"
        if has("<cooks>", text)
        else (meal or "eating")
        if has("<eats>", text)
        else "relaxing"
        if has("<relaxes>", text)
        else ""
    )
    if not subject or (
        _of_someone_else(text) and not has("(^|with )((my|his|her|the|every|a|any) )?<eats>", text)
    ):
        return None
    if has("cup|ready|cooked$|arrives|delivered|burn\\w*|boil\\w*", text):
        return None
    perfect = has("had|eaten|(have|has) cooked", text) and not base.negated
    ends = (
        has("<over>", text)
        or perfect
        or (link is Link.AFTER and not has("start\\w*|been|beg[iu]n\\w*|sit", text))
    )
    lasting = base.lasting and not base.negated and (link is not Link.WHEN or bool(base.seconds))
    lasting = (
        lasting
        and not ends
        and has("(?!morning|evening)\\w+ing|sofa|couch", text)
        and not has("start\\w*", text)
    )
    act = Act.ENDS if ends else Act.STARTS
    cooked = meal if subject == "meal_preparation" else ""
    return replace(base, act=act, subject=subject, meal=cooked, lasting=lasting)
