"""One Japanese turn as Intents. Particles and endings mark each part."""

import re
from dataclasses import replace
from functools import reduce
from operator import add

from hub.authoring import intent as i
from hub.authoring.intent import Act, Condition, Create, Expecting, Timing, Topic
from hub.authoring.reading.japanese_conditions import conditions_in
from hub.authoring.reading.japanese_message import as_message, message_in
from hub.authoring.reading.japanese_terms import lifted
from hub.authoring.reading.japanese_times import normalised, seconds_in, timings_in
from hub.authoring.reading.names import Names
from hub.authoring.reading.vocabulary import has_japanese, japanese

_WHOLE_TURNS: tuple[tuple[str, i.Intent], ...] = (
    ("yes", i.Reply.YES),
    ("no", i.Reply.NO),
    ("cancel", i.Reply.CANCEL),
    ("undo", i.Reply.UNDO),
    ("thanks", i.Reply.THANKS),
    ("examples", i.Ask(Topic.EXAMPLES)),
    ("senses", i.Ask(Topic.SENSES)),
    ("list", i.Ask(Topic.LIST)),
    ("next", i.Ask(Topic.NEXT)),
    ("clock_now", i.Ask(Topic.TIME)),
    ("again", i.Ask(Topic.AGAIN)),
    ("who_is_home", i.Ask(Topic.WHO_IS_HOME)),
    ("how_are_they", i.Ask(Topic.WELLBEING)),
    ("skip", i.Respond("skip")),
    ("quiet_off", i.Quiet(False)),
    ("water_on", i.Pause("hydration", resume=True)),
    ("water_off", i.Pause("hydration")),
)


def read_japanese(text: str, names: Names, expecting: Expecting) -> tuple[i.Intent, ...]:
    said = normalised(text).strip("、。! ")
    if call := _call_for_help(said, text):
        return (call,)
    if command := _command(said, names, expecting is Expecting.NOTHING):
        return (command,)
    said = re.sub(
        "(?:(?<=[るう])と|そうで)[^そ]*そうなったら", "たら", said
    )  # It stands for the fear.
    said, terms = lifted(said, names)
    if terms and not said:
        return (i.Change("", Create(terms=terms)),)
    made = [replace(_create(part, names), terms=terms) for part in _requests(said)]
    first = made[0]
    if expecting is Expecting.WORDS and not first.say:
        made[0] = replace(first, say=as_message(said))
    elif expecting in (Expecting.TIME, Expecting.LENGTH) and not has_japanese("ように", said):
        made[0] = replace(
            first, say="", asked=False, timing=first.occasion + first.timing, occasion=Timing()
        )
    elif expecting is Expecting.NOTHING and not first.asked:
        if has_japanese("<worry>", said) and not (first.timing.clocks or first.conditions):
            return (replace(first, say=first.say or as_message(said)),)
        if _is_only_a_remark(said, first):
            return (i.Reply.UNREAD,)
    return tuple(made)


def _call_for_help(said: str, text: str) -> i.Help | None:
    if has_japanese("<condition_end>|<frame>", said.replace("呼んで", "")):
        return None
    troubled = has_japanese("<in_trouble>", said) and not (
        _total(said)[1] or has_japanese("<habit>", said)
    )
    if troubled or has_japanese("<emergency>", said):
        return i.Help(text, sure=has_japanese("<emergency>|<in_danger>", said))
    return None


def _is_only_a_remark(said: str, read: Create) -> bool:
    told = "(た|ました|でした|ね|なあ|ですね|たもの(です|だ)?|たんです|\\?)(の|よ|ね|わ|っけ)*$"
    return has_japanese(told, said) or not (
        read.timing or read.occasion or read.conditions or read.habit
    )


def _total(text: str) -> tuple[str, Timing]:
    left, found = timings_in(text)
    return left.replace("§", ""), reduce(add, (timing for _, timing in found), Timing())


def _command(said: str, names: Names, unprompted: bool) -> i.Intent | None:
    plain = said.rstrip("?")
    for name, intent in _WHOLE_TURNS:
        if japanese(f"<{name}>").fullmatch(plain):
            return intent
    if found := japanese("<next_of>").fullmatch(plain):
        return i.Ask(Topic.NEXT, found["target"])
    if (found := japanese("<correcting>").fullmatch(plain)) and "静かに" not in plain:
        new = _create(found["new"] or found["made"], names)
        if not new.asked:
            return i.Change("", replace(new, timing=new.occasion + new.timing, occasion=Timing()))
    if not unprompted:
        return None
    length = japanese("<length>").search(said)
    seconds = seconds_in(length[0]) if length else None
    if japanese("<done>").fullmatch(said):
        return i.Respond("done")
    if japanese("<snooze>").fullmatch(plain):
        return i.Respond("snooze", seconds=seconds)
    if switch := _switch(plain, names, seconds):
        return switch
    if found := japanese("<new_dose>").fullmatch(plain):
        when = _total(found["target"] + (found["start"] or ""))
        return i.Change(when[0], Create(dose=found["dose"], timing=when[1]))
    found = japanese("<change>").fullmatch(plain)
    if found and (new := _create(found["new"], names)).timing:
        return i.Change(found["target"], replace(new, say=""))
    if not has_japanese("ように|<condition_end>", said) and (order := _order(plain)):
        return order
    return _question(said, names)


def _order(said: str) -> i.Pause | i.Delete | i.Respond | None:
    """An order to skip, pause, resume or delete a reminder that is named."""
    if found := japanese("<skip_named>").fullmatch(said):
        named, timing = _total(found["target"])
        if timing.days:
            return i.Pause(named, timing=timing)
        return None if timing.every else i.Respond("skip", found["target"])
    for name in ("pause", "resume"):
        if found := japanese(f"<{name}>").fullmatch(said):
            ahead, _, target = found["target"].rpartition("まで")
            lasting = _total(found.groupdict().get("rest") or f"{ahead}まで")[1]
            everything = target in ("全部", "すべて", "全て")
            return i.Pause(target, name == "resume", lasting, everything)
    if found := japanese("<delete>").fullmatch(said):
        return i.Delete(found["target"], has_japanese("全部|すべて|全て", said))
    return None


def _switch(said: str, names: Names, seconds: int | None) -> i.Intent | None:
    left, timing = _total(re.sub("(?<=[時分半])まで(?!に)", "までに", said))
    if japanese("<quiet_on>").fullmatch(left):
        return i.Quiet(True, timing)
    if japanese("<going_away>|<back_home>").fullmatch(left):
        return i.Flag("", not has_japanese("<back_home>", left), timing)
    found = japanese("<passing_on>").fullmatch(said)
    if found and not has_japanese("^(毎|\\d[^「]*に、?「)|ように$|(たら|なら)、", found["said"]):
        return i.Tell(found["said"].rstrip("。") + "。")
    left, terms = lifted(said, names)
    if found := japanese("<escalating>").fullmatch(left):
        unanswered = Condition(Act.ANSWERS, negated=True, seconds=seconds)
        new = Create(conditions=(unanswered,), terms=terms, to=found["who"])
        return i.Change(found["target"], new)
    return None


def _question(said: str, names: Names) -> i.Intent | None:
    left, timing = _total(said)
    if japanese("<agenda>").fullmatch(left.rstrip("?")) and not timing.clocks:
        return i.Ask(Topic.AGENDA, timing=timing)
    if japanese("<how_it_went>").fullmatch(left.rstrip("?")):
        return i.Ask(Topic.DAY, timing=timing)
    if found := japanese("<reading>").fullmatch(left.rstrip("?")):
        return i.Ask(Topic.READING, found["target"])
    for name, topic in (("why", Topic.WHY), ("did", Topic.DID), ("state", Topic.STATE)):
        if (found := japanese(f"<{name}>").fullmatch(left)) and (
            name == "why" or not has_japanese("<frame>", left)
        ):
            about = conditions_in(found["target"] + "たら", [], names)[1]
            known = about[0] if about and about[0].act is not Act.UNKNOWN else None
            return i.Ask(Topic.LAST if "いつ" in left else topic, found["target"], timing, known)
    if (found := japanese("<done_named>").fullmatch(left)) and not timing.clocks:
        return i.Respond("done", found["target"])
    return None


def _requests(said: str) -> list[str]:
    """ "朝8時に薬、夜9時に戸締まり" is two."""
    for joint in re.finditer("(?:、|。)(?:それと|あと|それから|そして)?、?", said):
        halves = said[: joint.start()], said[joint.end() :]
        if has_japanese("<reason_end>$|(です|ます|ある|来る)$", halves[0] + "、") or has_japanese(
            "(です|ます|ある|来る)$", halves[0]
        ):
            continue
        read = [_total(half) for half in halves]
        worded = [len(japanese("<frame>|[、。]").sub("", left)) for left, _ in read]
        if (
            all(t.clocks and not t.by for _, t in read)
            and min(worded) > 0
            and not has_japanese("<condition_end>", said)
        ):
            return list(halves)
    return [said]


def _create(said: str, names: Names) -> Create:
    quoted = re.search("「(.+)」", said)
    text = said.replace(quoted[0], "") if quoted else said
    other = japanese(
        "(?P<who><other>)(さん)?(に|へ)も?(?=(すぐに?)?(連絡|知らせ|通知|伝え|教え|メール))(?!.*(ように|のを))"
    ).search(text)
    if other:
        text = text.replace(other[0], "")
    hidden, phrases = timings_in(text)
    rest, conditions = conditions_in(hidden, phrases, names)
    frame = next(reversed(list(japanese("<frame>").finditer(rest))), None)
    reasons = list(japanese("<reason_end>").finditer(rest, 0, frame.start() if frame else 0))
    start = reasons[-1].end() if reasons else 0
    timing, occasion = Timing(), Timing()
    for at, found in phrases:
        if rest[at] == "§":
            timing, occasion = (
                (timing + found, occasion) if at >= start else (timing, occasion + found)
            )
    if quoted:
        say = quoted[1] if quoted[1][-1] in "。!?" else f"{quoted[1]}。"
    else:
        say = message_in(rest, start, conditions, names) or _usual_words(said, conditions)
    return Create(
        say=say,
        timing=timing,
        occasion=occasion,
        conditions=tuple(conditions),
        to=other["who"] if other else "",
        also_resident=bool(other)
        and bool((other and "にも" in other[0]) or has_japanese("ように", said)),
        priority="high" if has_japanese("至急|緊急|重要", said) else "",
        nag=has_japanese("何度も|繰り返し|しつこく", said),
        adds=has_japanese("[時分半日]にも|[時分半日朝昼夜晩]も|追加", said),
        once=has_japanese("1[回度]だけ|今回だけ|次に", said),
        standing=has_japanese("毎回|たび|毎食", said),
        habit=has_japanese("<habit>", said),
        asked=frame is not None,
        hint=_hint_in(said),
    )


def _usual_words(said: str, conditions: list[Condition]) -> str:
    """What an alarm or a timer says when it is given no words."""
    if has_japanese("起こして", said) and not conditions[1:]:
        return "起きる時間です。"
    if not conditions and has_japanese("タイマー|はかって|計って|測って|アラーム", said):
        return "時間になりました。"
    return ""


def _hint_in(said: str) -> i.Part | None:
    """The half of the day that a sentence's other words suggest for 「8時」."""
    if has_japanese("朝|起こ|起き", said):
        return "morning"
    if has_japanese("夜|晩|夕|寝", said):
        return "evening"
    return "afternoon" if has_japanese("病院|医者|ゴミ|ごみ|会議|デイ", said) else None
