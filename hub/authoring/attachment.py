"""Which of the times in a request are the reminder's, and which belong to its message.

In "remind me on Monday night about my Tuesday appointment", the time beside the request wins.
"""

from dataclasses import dataclass, field

from hub.authoring.grammar import Chart, Features
from hub.authoring.request import CLOCK, DAY, PERIOD
from hub.authoring.spans import Span
from hub.authoring.wording import word_set

BESIDE_REQUEST, ALONE, DESCRIBING = 3, 2, 1
_FIXING = {"clocks", "anchor", "wait"}


@dataclass
class Group:
    """Time phrases that stand together and agree."""

    spans: list[Span]
    features: Features
    rank: int = ALONE
    owned: bool = False  # After "my" or "the".
    added: bool = False  # After "and".
    first: bool = False  # It comes before the request.
    in_topic: bool = False  # In "about …" or "that …", and not in "to …".


@dataclass
class Choice:
    timing: Features = field(default_factory=dict)
    lifted: list[Span] = field(default_factory=list)  # To be taken out of the message.
    rivals: list[Span] = field(default_factory=list)  # Two times, and no way to choose.
    firm: bool = False  # A clock time stands beside the request.


def choose(chart: Chart, spans: list[Span], answering: bool) -> Choice:
    choice = Choice()
    taken: list[Group] = []
    for group in sorted(_groups(chart, spans, answering), key=_precedence):
        features = _usable(group, choice, taken)
        if features is None:
            choice.rivals = [taken[0].spans[0], group.spans[-1]]
        elif features:
            choice.timing |= features
            choice.firm |= group.rank == BESIDE_REQUEST and bool(_FIXING & features.keys())
            taken.append(group)
            choice.lifted += [s for s in group.spans if _leaves_message(s, group, features)]
        if "part" in group.features:
            choice.timing.setdefault("hint", group.features["part"])
    _settle_lead(choice, chart)
    for key in ("weak", "in_clause", "or_wait"):
        choice.timing.pop(key, None)
    return choice


def _settle_lead(choice: Choice, chart: Chart) -> None:
    timing = choice.timing
    lead = next((span for span in choice.lifted if "lead" in span.features), None)
    if lead is None or "ahead" in timing:
        return
    if "or_wait" in timing and not timing.keys() & (CLOCK | DAY):
        timing["wait"] = timing.pop("lead")  # "A 10 minute reminder to check the oven"
        return
    clock_first = any("clocks" in s.features and s.end <= lead.start for s in choice.lifted)
    if choice.firm and clock_first and chart.word(lead.end) in word_set("determiners"):
        del timing["lead"]  # "At 8, an hour before my meeting" has done the sum already.


def _precedence(group: Group) -> tuple[int, bool]:
    return -group.rank, "period" not in group.features


def _leaves_message(span: Span, group: Group, used: Features) -> bool:
    """ "Your 4 pm train" reads well at four, but "tomorrow's train" does not."""
    if group.rank == DESCRIBING:
        return bool(span.features.keys() & DAY)
    return bool(span.features.keys() & used.keys())


def _usable(group: Group, choice: Choice, taken: list[Group]) -> Features | None:
    """What the group adds to the times already taken; None if it is their equal and disagrees."""
    features, timing = group.features, choice.timing
    if group.rank == DESCRIBING:
        # "My weekly report" and "my morning pills" say nothing of when.
        features = {k: v for k, v in features.items() if k not in PERIOD | {"part", "lasting"}}
        if "period" in group.features and not group.features.keys() & DAY:
            return {}
    days = {key: value for key, value in features.items() if key in DAY}
    if "wait" in timing and not timing.keys() & {"lead"} and taken[0].rank > group.rank:
        return {}
    if days and taken and taken[0].rank > group.rank and timing.keys() & DAY - {"week", "months"}:
        same = all(timing.get(key) == value for key, value in days.items())
        if not same:
            return {}  # "Tomorrow at 7, to ask about Friday"
    if not disagree(timing, features):
        far_off = days and days.get("offset") != 0 and not features.keys() & PERIOD
        if choice.firm and far_off and group.in_topic and not timing.keys() & (DAY | PERIOD):
            # "At 8 about my meeting tomorrow": today at 8, or tomorrow?
            return features | {"doubted": True}
        return features
    if group.added and "clocks" in features:
        return None  # "At 5 to call Bo and at 6 to feed the cat" is two reminders.
    outranked = "period" in timing and not features.keys() & {"period", "clocks"}
    if taken[0].rank == group.rank and not outranked:
        return {} if "ahead" in features else None
    # "Bo's visit is at 2 on Friday, remind me at 1" takes its day from the visit.
    if days and not timing.keys() & (DAY | PERIOD):
        return days if group.first or days.get("offset") == 0 else days | {"doubted": True}
    if "lead" in timing and "clocks" in features and "clocks" not in timing:
        return {"clocks": features["clocks"]}
    return {}


def disagree(first: Features, second: Features) -> bool:
    if any(first[key] != second[key] for key in first.keys() & second.keys() - {"offset", "part"}):
        return True
    if first.get("offset", second.get("offset")) != second.get("offset", first.get("offset")):
        return True
    parts = {first.get("part"), second.get("part")} - {None}
    if len(parts) > 1 and parts != {"evening", "tonight"}:
        return True
    fixed = [_FIXING & features.keys() for features in (first, second)]
    return all(fixed) and fixed[0] != fixed[1] and {"wait", "clocks"} != fixed[0] | fixed[1]


def _groups(chart: Chart, spans: list[Span], answering: bool) -> list[Group]:
    groups: list[Group] = []
    for span in spans:
        if span.kind != "time":
            continue
        last = groups[-1] if groups else None
        touches = last and chart.words[last.spans[-1].end : span.start] in ([], [","], ["'s"])
        if last and touches and not disagree(last.features, span.features):
            last.spans.append(span)
            last.features = last.features | span.features
        else:
            groups.append(Group([span], dict(span.features)))
    has_clock = any("clocks" in g.features and "weak" not in g.features for g in groups)
    for group in groups:
        _rank(group, chart, spans)
        if has_clock and group.features.keys() == {"anchor"}:
            group.rank = DESCRIBING  # "A reminder for bedtime at 9"
    return [group for group in groups if answering or _counts(group)]


def _counts(group: Group) -> bool:
    if group.rank == BESIDE_REQUEST:
        return True
    if group.features.keys() <= {"lasting", "in_clause"}:
        return True
    return len(group.spans) > 1 or "weak" not in group.features


def _rank(group: Group, chart: Chart, spans: list[Span]) -> None:
    start, end = group.spans[0].start, group.spans[-1].end
    frames = [span for span in spans if span.kind == "frame"]
    before = next((span for span in spans if span.end == start), None)
    after = next((span for span in spans if span.start == end), None)
    following = chart.word(end)
    noun_follows = (
        after is not None
        and after.kind == "word"
        and not chart.pause_at(end)
        and following not in word_set("joining")
    )
    bare = chart.word(start) not in word_set("joining") | {"every"}
    group.owned = chart.word(start - 1) in word_set("determiners")
    group.added = chart.word(start - 1) == "and"
    group.first = bool(frames) and end <= frames[0].start
    if frames and not group.first:
        opener = next((s for s in spans if s.start >= frames[0].end and s.kind == "word"), None)
        group.in_topic = opener is not None and chart.word(opener.start) != "to"
    inside_request = before is not None and before.kind == "opening"
    if chart.language == "ja":
        return
    if following == "'s" and not inside_request:
        group.rank = DESCRIBING
    elif inside_request or any(
        chart.words[frame.end : start] in ([], [","], ["for"]) and frame.end <= start
        for frame in frames
    ):
        group.rank = BESIDE_REQUEST
        if "lasting" in group.features and not group.features.keys() & (PERIOD | CLOCK):
            group.features["wait"] = group.features.pop("lasting")  # "A reminder for 15 minutes"
            group.spans[0].features = group.features
    elif start == 0 and any(chart.words[end : frame.start] in ([], [","]) for frame in frames):
        group.rank = BESIDE_REQUEST
    elif (
        bare
        and noun_follows
        and (group.owned or chart.word(start - 1) in ("of", "about") or chart.word(start) == "the")
    ) or (bare and noun_follows and group.features.keys() <= PERIOD):
        group.rank = DESCRIBING
