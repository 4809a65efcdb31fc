"""A tagged English request as one or more reminders."""

from dataclasses import replace
from itertools import pairwise

from hub.authoring.intent import Act, Condition, Create, Link, Part, Timing
from hub.authoring.reading import message
from hub.authoring.reading.conditions import conditions_in, marked, things_in
from hub.authoring.reading.saying import FOR_RESIDENT, words_of
from hub.authoring.reading.spans import Role
from hub.authoring.reading.tagged import Tagged
from hub.authoring.reading.times import total
from hub.authoring.reading.vocabulary import english, has, is_all, word_set
from hub.authoring.reading.words import STOPS, Word, find, keys
from hub.home.model import HOUR

MOST_REQUESTS = 4


def creates_in(request: Tagged) -> list[Create]:
    made = [each for part in _parts(request) for each in _for_each_time(part)]
    first = made[0].timing
    for at, later in enumerate(made[1:], 1):  # "Tomorrow, X at 9 and Y at 11"
        if later.timing.clocks and not (later.timing.days or later.timing.every):
            timing = replace(later.timing, days=first.days, every=first.every)
            made[at] = replace(later, timing=timing, asked=made[0].asked)
    return made


def _for_each_time(request: Tagged) -> list[Create]:
    """ "At eight on weekdays and at ten at weekends" is two, lest each time go with each day."""
    phrases = request.times()
    for at in range(1, len(phrases)):
        halves = phrases[:at], phrases[at:]
        joint = keys(request.words[halves[0][-1].last : halves[1][0].first])
        whole = all(x.clocks and x.days and not x.leads for x in map(total, halves))
        if whole and is_all("(, )?(and|but)( (again|then|also))?", joint):
            made = []
            for left_out in reversed(halves):
                roles = list(request.roles)
                kept = [p for p in request.phrases if p not in left_out]
                made.append(_create(replace(request, roles=roles, phrases=kept)))
            return made
    return [_create(request)]


def _parts(request: Tagged, most: int = MOST_REQUESTS) -> list[Tagged]:
    framed = has("<frame>", keys(request.words))
    joints = "(<mark> )?(and also|oh and|and then|and|also|plus|then)|[.;?]"
    if not framed:
        joints += "|,"
    for first, last, _ in find(joints, request.words) if most > 1 else ():
        timed = any(p.first < last and first < p.last for p in request.phrases)
        inside = request.roles[first - 1 : last + 1] == [Role.CONDITION] * (last - first + 2)
        left, right = request.cut(0, first), request.cut(last, len(request.words))
        apart = has("also|2 things", keys(request.words)) or Role.CONDITION in right.roles
        lopsided = framed and not (apart or has("<frame>|<link>", keys(left.words)))
        lopsided = lopsided or has("^(\\w+ )?<nag>", keys(right.words))
        if not (timed or inside or lopsided) and _stands_alone(left) and _stands_alone(right):
            return [left, *_parts(right, most - 1)]
    return [request]


def _stands_alone(request: Tagged) -> bool:
    timing = total(request.times())
    timed = (
        timing.clocks
        or timing.wait
        or timing.parts
        or timing.days
        or timing.every
        or timing.interval
    )
    watched = [
        x
        for x in request.conditions()
        if x.act not in (Act.ANSWERS, Act.UNKNOWN) and x.link is not Link.UNTIL
    ]
    said = request.said(range(len(request.words)), Role.MESSAGE)
    if watched and not message.says_something(said):  # "… and tell me if the fridge is left open"
        return has("<watching>", keys(request.words)) and not watched[0].negated
    if not said and has("remind <me> (of|about) (that|it|this)", keys(request.words)):
        said = request.said(range(len(request.words)), Role.SUBJECT)
    return bool(timed or watched) and message.says_something(said)


def _create(request: Tagged) -> Create:
    pairs = list(zip(request.words, request.roles, strict=True))
    whole = keys(request.words)
    outside = keys(w if r is not Role.MESSAGE else Word("§", "") for w, r in pairs)
    conditions = tuple(request.conditions())
    timing, occasion = _timings(request)
    if any(phrase.kind == "any_time" for phrase in request.phrases) and conditions:
        occasion = Timing()
    both = occasion + timing
    if not (both.clocks or both.every or both.interval) and (
        trouble := _trouble(request, conditions)
    ):
        conditions = trouble
    lasts = conditions and all(x.lasting and not (x.seconds or x.measure) for x in conditions)
    if lasts and not both:
        timing = Timing(length=request.spare_length())
    say = words_of(request, conditions, both)
    conditions += _left_on(request, conditions)
    to = ""
    for first, last, other in find("<tells_other>", request.words):
        roles = request.roles[first:last]
        if Role.FRAME in roles or (has("<helper>", other[0]) and Role.MESSAGE not in roles):
            to = to or english("<other>").findall(other[0])[0]
    if conditions and is_all("<helper> ?\\.?", say.lower().rstrip(".")):  # "The carer, I mean."
        to, say = "carer", ""
    direct = "(remind|prompt|nudge|ask|tell|warn|let|alert) (<resident>|him|her(?! carer)|me)|say"
    if (
        conditions
        and not to
        and has("<helper>(?! ('s|comes|is coming|came))", outside)
        and not has(direct, outside)
    ):
        to = "carer"  # A watch that speaks of the carer, and of nobody else to tell.
    if has("(i am|as) (his|her|the|their|<resident> 's) (\\w+ )?carer", whole) and has(
        "me", outside
    ):
        to = "me"
    opening = next((role for role in request.roles if role in (Role.FRAME, Role.CONDITION)), None)
    clocked = any(
        p.timing.clocks and request.roles[p.first - 1] is Role.CONDITION for p in request.phrases
    )
    checks = (
        (opening is Role.CONDITION or clocked)
        and bool(conditions)
        and conditions[0].link is Link.IF
    )
    about_them = any(has("<resident>|he|she", x.words.lower()) for x in conditions)
    if not to and about_them and has("(<watching>)(?! to)", outside):
        to = "me"  # "Let me know if Mum …" is a carer speaking.
    unanswered = any(x.negated or x.act is Act.ANSWERS for x in conditions)
    if (
        to
        and conditions
        and not has(f"{direct}|(remind|tell|ask) <other> (to|that)", whole)
        and all(x.act is not Act.ANSWERS for x in conditions)
    ):
        say = ""  # Only the carer is told, and of what was seen.
    theirs = has(FOR_RESIDENT, whole) or about_them
    # Doses at set hours, with no day named, are a regimen.
    regimen = (
        has("<medicine>", whole)
        and not both.days
        and (len(both.clocks) > 1 or (theirs and bool(both.clocks)))
    )
    several = len(both.parts) > 1 or (len(both.clocks) > 1 and not has("remind me", whole))
    regimen = regimen or (several and not both.days)
    low, high = has("<unimportant>", outside), has("<urgent>", outside)
    hint = hint_in(keys(w for w, r in pairs if r is not Role.TIME)) or _hint_of_hours(request)
    hint = "morning" if has("bright and early", whole) else hint
    if hint != "evening" and both.days and is_all("(this is your )?alarm\\.", say.lower()):
        hint = "morning"  # A bare alarm for another day is for getting up.
    return Create(
        say=say,
        timing=timing,
        occasion=occasion,
        conditions=conditions,
        to=to,
        also_resident=(bool(to) and to != "me" and has(direct, outside))
        or (to == "me" and bool(say) and unanswered),
        priority="low" if low else "high" if high else "",
        fallback=has("or( else)? (at|by)|otherwise|at the latest|whichever", outside),
        nag=has("<nag>", outside),
        once=has("<once>", outside) and not (both.every and has("next time", outside)),
        standing=has("<standing>", outside) or (checks and not timing.days),
        habit=has("<habit>", outside)
        or (bool(conditions) and _tells_of_a_habit(request))
        or regimen
        or (
            theirs and (bool(conditions) or len(both.days) > 1 or has("takes|has (his|her)", whole))
        ),
        asked=has("<frame>|<norm>", outside) or bool(both.leads),
        hint=hint,
        subject=next(
            (
                x[1:].replace("_", " ")
                for x in things_in(request.words, request.names)
                if x[0] == "@"
            ),
            "",
        ),
    )


def _tells_of_a_habit(request: Tagged) -> bool:
    """ "I lose my keys. When I come in, …" is not for once."""
    whole = keys(request.words)
    if has("<passing>", whole):
        return False
    remarks = (x for role in (Role.CHATTER, Role.SUBJECT) for x in request.runs(role))
    remarked = any(len(x) > 4 and not request.is_story(x.start + 1) for x in remarks)
    return remarked or (len(request.words) > 12 and not has("remind|tell|let me|say", whole))


def _left_on(request: Tagged, given: tuple[Condition, ...]) -> tuple[Condition, ...]:
    """ "Turn off the stove, if nobody is there" is only for when it is on."""
    nobody = [
        x
        for x in given
        if (x.act is Act.MOVES and x.negated)
        or (x.act is Act.LEAVES and x.lasting)
        or (x.act is Act.ARRIVES and x.negated)
    ]
    deed = keys(marked(request.said(range(len(request.words)), Role.MESSAGE), request.names))
    found = english(
        "((turn|switch) (off )?|(?P<shut>shut|close) )(the |my )?@(?P<thing>\\S+)( off)?"
    ).fullmatch(deed)
    if not (found and nobody and len(given) == 1):
        return ()
    thing = found["thing"].replace("_", " ")
    shuts = has(
        "fridge|door|window|freezer",
        " ".join(request.names.things.get(thing, ())).replace("_", " "),
    )
    if not request.names.things.get(thing) or shuts != bool(found["shut"]):
        return ()
    return (Condition(Act.OPENS if shuts else Act.ON, thing, lasting=True),)


def _trouble(request: Tagged, given: tuple[Condition, ...]) -> tuple[Condition, ...]:
    """A watch that is put as a complaint: "I keep leaving the hob on"."""
    if any(x.subject in request.names.things or x.measure or x.link is Link.IF for x in given):
        return ()
    around, found = things_in(request.words, request.names), list[Condition]()
    told = (Role.SUBJECT, Role.CHATTER, Role.MESSAGE)
    for run in (run for role in told for run in request.runs(role)):
        words = [request.words[at] for at in run if request.roles[at] in told]
        is_deed = request.roles[run[0]] is Role.MESSAGE and words[0].key in word_set("verbs")
        is_deed = (
            is_deed
            and not has("<aux>|it|them", keys(words))
            and not has("if (so|it happens|that happens)", keys(request.words))
        )
        if is_deed:
            return ()
        if has("<left_so>", keys(words)):
            found += conditions_in(words, request.names, around)
    found = [replace(x, act=Act.OPENS) if x.act is Act.CLOSES and x.negated else x for x in found]
    left = [
        x for x in found if x.act in (Act.ON, Act.OPENS, Act.LEFT_INSIDE) and x.subject != "pillbox"
    ]
    left = [x for x in left if request.names.things.get(x.subject) or request.spare_length()]
    if not left or (given and left[0].act is Act.LEFT_INSIDE):
        return ()
    bounded = bool(total(request.times()).after)
    left[0] = replace(left[0], seconds=request.spare_length() or left[0].seconds)
    trouble = replace(
        left[0], link=Link.IF, lasting=left[0].lasting or not bounded, negated=False, delay=None
    )
    return (*(x for x in given if x.act is not Act.UNKNOWN), trouble)


def _hint_of_hours(request: Tagged) -> Part | None:
    """Half past eight, ahead of something at nine or ten, is in the morning."""
    timings = [p.timing for p in request.phrases]
    others = [x for t in timings for x in (*t.clocks, t.after) if x and not x.named]
    return "afternoon" if any(9 * HOUR <= x.seconds < 12 * HOUR for x in others) else None


def hint_in(text: str) -> Part | None:
    words = set(text.split())
    if words & word_set("early_hints") or has("(get|knock) <me> up", text):
        return "morning"
    if words & word_set("evening_hints"):
        return "evening"
    return "afternoon" if words & word_set("morning_hints") else None


def _timings(request: Tagged) -> tuple[Timing, Timing]:
    """The reminder's own time, said in the clause that asks for it, and that of the occasion."""
    words, phrases = request.words, request.times()
    if (
        not any(p.timing.clocks for p in phrases)
        and Role.CONDITION not in request.roles
        and not total(phrases).interval
    ):
        # "My 3pm meeting" is all that says when.
        within = request.times(Role.MESSAGE) + request.times(Role.SUBJECT)
        if not total(phrases).wait:
            phrases = phrases + [p for p in within if p.timing.clocks][:1]
    frames = [
        first
        for first, last, _ in find("<frame>", words)
        if Role.FRAME in request.roles[first:last]
    ]
    frames = frames or [
        x.start
        for x in request.runs(Role.FRAME)
        if len(x) > 1 and Role.SUBJECT in request.roles[: x.start]
    ]
    if not frames:
        return total(request.choose_among(phrases)), Timing()
    subject = [at for at in range(frames[0]) if request.roles[at] in (Role.SUBJECT, Role.MESSAGE)]
    if not subject and phrases and has("[.?!]", keys(words[phrases[0].last : frames[0]])):
        subject = [phrases[0].first]
    start = 0
    if subject:
        breaks = [at for at in range(subject[-1], frames[0]) if words[at].key in STOPS | {"so"}]
        watch = [at for at in range(subject[-1], frames[0]) if request.roles[at] is Role.CONDITION]
        start = min([breaks[-1] if breaks else frames[0], *watch[:1]])
    own = [p for p in phrases if p.first >= start]
    later = [at for at in range(frames[0], len(words)) if request.roles[at] is Role.SUBJECT]
    if later and any(p.timing.clocks and p.first < later[0] for p in own):
        own = [p for p in own if p.first < later[0]]
    theirs = request.choose_among([p for p in phrases if p not in own])
    timing = total(request.choose_among(own))
    for one, other in pairwise(own):  # "At one, an hour before my meeting" is at one.
        named = has("my|the|his|her", keys(words[other.last :][:1]))
        if one.timing.clocks and other.timing.leads and other.first - one.last < 2 and named:
            timing = replace(timing, leads=())
            request.roles[other.first : other.last] = [Role.MESSAGE] * (other.last - other.first)
    for phrase in (p for p in own if p.timing.by and Role.CONDITION not in request.roles):
        before = request.roles[: phrase.first]
        if Role.MESSAGE not in before or before[-1] is Role.FRAME:  # It is the telling that is due.
            timing = replace(timing, by=False)
    for phrase in (p for p in own if p.timing.clocks):  # "Before the meeting at three" is by three.
        if has("before (the|my|his|her) \\w+$", keys(words[: phrase.first])):
            timing = replace(timing, by=True)
    return timing, total(theirs)
