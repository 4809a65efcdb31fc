"""One Japanese turn as Intents. Particles and endings mark each part, so it needs no tagger."""

import re
from dataclasses import replace
from functools import reduce
from operator import add

from hub.authoring import intent as i
from hub.authoring.intent import Act, Condition, Create, Expecting, Link, Timing, Topic
from hub.authoring.reading.japanese_conditions import conditions_in
from hub.authoring.reading.japanese_terms import lifted
from hub.authoring.reading.japanese_times import normalised, seconds_in, timings_in
from hub.authoring.reading.names import Names
from hub.authoring.reading.vocabulary import japanese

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
_RESIDENT = "^(うちの)?(お?母|お?父|祖母|祖父|おばあ|おじい|私|わたし)(さん|ちゃん)?(に|が|は)、?"


def read_japanese(text: str, names: Names, expecting: Expecting) -> tuple[i.Intent, ...]:
    said = normalised(text).strip("、。! ")
    if not _has("<condition_end>|<frame>", said.replace("呼んで", "")):
        troubled = _has("<in_trouble>", said) and not (_total(said)[1] or _has("<habit>", said))
        if troubled or _has("<emergency>", said):
            return (i.Help(text, sure=_has("<emergency>|<in_danger>", said)),)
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
        made[0] = replace(first, say=_as_message(said))
    elif expecting in (Expecting.TIME, Expecting.LENGTH) and not _has("ように", said):
        made[0] = replace(
            first, say="", asked=False, timing=first.occasion + first.timing, occasion=Timing()
        )
    elif expecting is Expecting.NOTHING and not first.asked:
        told = _has(
            "(た|ました|でした|ね|なあ|ですね|たもの(です|だ)?|たんです|\\?)(の|よ|ね|わ|っけ)*$",
            said,
        )
        if _has("<worry>", said) and not (first.timing.clocks or first.conditions):
            return (replace(first, say=first.say or _as_message(said)),)
        if told or not (first.timing or first.occasion or first.conditions or first.habit):
            return (i.Reply.UNREAD,)
    return tuple(made)


def _has(source: str, text: str) -> bool:
    return japanese(source).search(text) is not None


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
    if not _has("ように|<condition_end>", said) and (order := _order(plain)):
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
        return i.Delete(found["target"], _has("全部|すべて|全て", said))
    return None


def _switch(said: str, names: Names, seconds: int | None) -> i.Intent | None:
    left, timing = _total(re.sub("(?<=[時分半])まで(?!に)", "までに", said))
    if japanese("<quiet_on>").fullmatch(left):
        return i.Quiet(True, timing)
    if japanese("<going_away>|<back_home>").fullmatch(left):
        return i.Flag("", not _has("<back_home>", left), timing)
    found = japanese("<passing_on>").fullmatch(said)
    if found and not _has("^(毎|\\d[^「]*に、?「)|ように$|(たら|なら)、", found["said"]):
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
            name == "why" or not _has("<frame>", left)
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
        if _has("<reason_end>$|(です|ます|ある|来る)$", halves[0] + "、") or _has(
            "(です|ます|ある|来る)$", halves[0]
        ):
            continue
        read = [_total(half) for half in halves]
        worded = [len(japanese("<frame>|[、。]").sub("", left)) for left, _ in read]
        if (
            all(t.clocks and not t.by for _, t in read)
            and min(worded) > 0
            and not _has("<condition_end>", said)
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
    say = _message(rest, start, conditions, names)
    if quoted:
        say = quoted[1] if quoted[1][-1] in "。!?" else f"{quoted[1]}。"
    elif not say and _has("起こして", said) and not conditions[1:]:
        say = "起きる時間です。"
    elif not say and not conditions and _has("タイマー|はかって|計って|測って|アラーム", said):
        say = "時間になりました。"
    early, late = _has("朝|起こ|起き", said), _has("夜|晩|夕|寝", said)
    return Create(
        say=say,
        timing=timing,
        occasion=occasion,
        conditions=tuple(conditions),
        to=other["who"] if other else "",
        also_resident=bool(other) and bool((other and "にも" in other[0]) or _has("ように", said)),
        priority="high" if _has("至急|緊急|重要", said) else "",
        nag=_has("何度も|繰り返し|しつこく", said),
        adds=_has("[時分半日]にも|[時分半日朝昼夜晩]も|追加", said),
        once=_has("1[回度]だけ|今回だけ|次に", said),
        standing=_has("毎回|たび|毎食", said),
        habit=_has("<habit>", said),
        asked=frame is not None,
        hint="morning"
        if early
        else "evening"
        if late
        else "afternoon"
        if _has("病院|医者|ゴミ|ごみ|会議|デイ", said)
        else None,
    )


def _message(rest: str, start: int, conditions: list[Condition], names: Names) -> str:
    def cleaned(text: str) -> str:
        text = re.sub("[§¤]+", "", japanese("<frame>").sub("。", text))
        return re.sub(_RESIDENT + "(?!電話|連絡|メール)", "", text.strip("、。!? ")).strip("、")

    deed = cleaned(rest[start:]).partition("。")[0].strip("、")
    deed = re.sub(
        "(あとで|後で|何度も|繰り返し|もう1[度回]|私に|わたしに|必ず|ちょっと)、?|^(その(時間|とき|時)?[にの]?|当日の?|そしたら|そうなったら)$",
        "",
        deed,
    )
    clauses = [cleaned(x) for x in japanese("<reason_end>").split(rest[:start])]
    clauses = [re.sub("^(最近|この頃|このごろ)、?(?=.+を)", "", x) for x in clauses]
    subjects = [
        x
        for x in clauses
        if x and not _has("^(最近|この頃|もう年|年のせい)|物忘れ|^(よく|すぐ|いつも)?忘れ", x)
    ]
    subject = subjects[-1] if subjects else ""
    of_things = any(x.subject in names.things or x.measure for x in conditions)
    if len(deed) < 2 and not re.search("[一-鿿]", deed):
        return (
            ""
            if of_things and not any(x.link is Link.UNTIL for x in conditions)
            else _as_message(subject)
        )
    if (
        subject
        and not _has("[をに]", deed.removesuffix("ように"))
        and not of_things
        and len(subject) < 20
    ):
        return f"{_topic(subject)}：{_as_message(deed)}"
    return _as_message(deed)


def _topic(clause: str) -> str:
    clause = re.sub(
        "(を|の|のを|のが)?、?(いつも|よく|すぐ|つい)?忘れ.*$|^(いつも|よく|今|いま)、?", "", clause
    )
    return re.sub(
        "(が?(ある|あります|入って(いる|ます))(ん|の)?(だ|です)?|なん(だ|です)|なの|の[よね]|んだ|んです|です|だ(?<![んい]だ)|な)$",
        "",
        clause,
    )


def _as_message(deed: str) -> str:
    if not deed:
        return ""
    if found := re.fullmatch(
        "(?:いつも|よく|すぐ|つい)*(.+?[^の])を(?:いつも|よく|すぐ|つい)*忘れ(?!な).*", deed
    ):
        return f"{found[1]}を忘れずに。"
    if found := re.fullmatch("(.+?)、?(?:だと|って|(?<!こ)と)", deed):
        return f"{found[1]}です。" if found[1].endswith(("時間", "日")) else f"{found[1]}。"
    deed = _topic(re.sub("(ように|よう|ことを|こと|のを|を|の|って|[、,])+$", "", deed))
    deed = re.sub(
        "(ないと(いけない)?|なきゃ|なければ(ならない|いけない))$", "ないといけません", deed
    )
    if not deed:
        return ""
    if deed.endswith("ない"):
        return f"{deed}ようにしましょう。"
    if deed.endswith("たか"):
        return f"{deed}確かめましょう。"
    if deed.endswith(("ます", "ません", "た", "て", "だ", "たい")):
        return f"{deed}。"
    deed = deed.removesuffix("の時間").removesuffix("時間")
    return f"{deed}{'' if deed[-1:] in 'うくぐすつぬぶむる' else 'の'}時間です。"
