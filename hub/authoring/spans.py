"""Cuts a text into the phrases that the grammar knows. What is left over is the message."""

from dataclasses import dataclass

from hub.authoring.grammar import Chart, Features, Match, merged

QUOTES = {'"': '"', "“": "”", "「": "」"}
# A clause with none of these says nothing about the house.
_CONTENT = {"verb", "activity", "phase", "side", "flag", "left_in", "thing", "room", "unattended"}
_SINGLE = ("verb", "activity", "sensors", "room", "limit", "duration")


@dataclass
class Span:
    kind: str  # frame, opening, option, time, event, clause, plain, quote, place, loose or word
    start: int
    end: int
    features: Features


def cut(chart: Chart, start: int = 0) -> list[Span]:
    spans: list[Span] = []
    at = start
    while at < len(chart.tokens):
        spans += _next_spans(chart, at, spans)
        at = spans[-1].end
    return spans


def _next_spans(chart: Chart, at: int, before: list[Span]) -> list[Span]:
    closing = QUOTES.get(chart.word(at))
    if closing and closing in chart.words[at + 2 :]:
        return [Span("quote", at, chart.words.index(closing, at + 2) + 1, {})]
    choices: list[list[Span]] = []
    for kind in ("plain", "frame", "opening", "option", "time", "event"):
        found = chart.longest(kind, at)
        if found and (kind not in ("frame", "opening") or _may_ask(chart, found, before)):
            choices.append([Span(kind, *found)])
    if chart.word(at) == "alarm" and any(span.kind == "opening" for span in before[-2:]):
        choices.append([Span("frame", at, at + 1, {})])  # "Set a daily alarm"
    link = chart.longest("link", at)
    onward = chart.longest("next_link", at) if _follows_clause(before) else None
    clauses = [clause for way in (onward, link) if way and (clause := _clause(chart, way))]
    if not clauses and (place := chart.longest("place", at)):
        return [Span("place", *place)]
    if choices or clauses:
        return max(choices + clauses, key=_reach)
    if before and before[-1].kind == "frame" and (place := chart.longest("somewhere", at)):
        return [Span("place", *place)]
    link = onward or link
    if link and _follows_clause(before) and not chart.ways("clause_ends", link.end):
        return [Span("loose", *link)]  # "… and the dog barks" must not become the message.
    return [Span("word", at, at + 1, {})]


def _reach(spans: list[Span]) -> int:
    """A time at the end of a clause would be read anyway, so it does not make the clause longer."""
    return max((span.end for span in spans if span.kind == "clause"), default=spans[-1].end)


def _may_ask(chart: Chart, frame: Match, before: list[Span]) -> bool:
    """In "remind me to set a reminder for Tom", the second request is the message."""
    asked = any(span.kind == "frame" for span in before)
    fresh = chart.pause_at(frame.start - 1) or (before[-1:] and before[-1].kind == "clause")
    return not asked or bool(fresh) or "anywhere" in frame.features or chart.language == "ja"


def _follows_clause(before: list[Span]) -> bool:
    last = next((span for span in reversed(before) if span.kind != "time"), None)
    return last is not None and last.kind in ("clause", "event")


def _clause(chart: Chart, link: Match) -> list[Span]:
    """The clause that a link opens, and any times inside it; nothing unless all of it is known."""
    features, at = link.features, link.end
    spans = [Span("clause", link.start, at, {})]
    while not (chart.longest("new_statement", at) or _asks_at(chart, at)):
        found = [chart.longest(rule, at) for rule in ("atom", "time", "link", "option")]
        atom, time = found[:2]
        best = max(filter(None, found), key=lambda match: match.end, default=None)
        if chart.word(at) == "on" and "thing" in features and "verb" not in features:
            best = atom  # "The stove is on tonight"
        if time and best is time:
            if not features.keys() & {*_CONTENT, "who"}:
                return []
            spans.append(Span("time", time.start, time.end, time.features | {"in_clause": True}))
            at = time.end
            continue
        if not atom or best is not atom or _clashes(features, atom.features):
            break
        features, at = merged(features, atom.features), atom.end
        if spans[-1].kind != "clause":
            spans.append(Span("clause", atom.start, at, {}))
        spans[-1].end = at
    shares_subject = link.features["link"] in ("and", "or") and "no" in features
    shares_subject |= features.keys() >= {"who", "perfect"}
    if not (_CONTENT & features.keys() or shares_subject) or not chart.ways("clause_ends", at):
        return []
    if chart.word(at - 1) == "'s":
        return []
    spans[0].features = features
    return spans


def _asks_at(chart: Chart, at: int) -> bool:
    frame = chart.longest("frame", at)
    return frame is not None and frame.end > at + 1


def _clashes(features: Features, more: Features) -> bool:
    return any(key in features and key in more and features[key] != more[key] for key in _SINGLE)
