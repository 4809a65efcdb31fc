"""What a Japanese clause says about the house: 「コンロがついたまま台所を離れたら」."""

import itertools
import re
from dataclasses import replace

from hub.authoring.intent import Act, Condition, Link, Timing
from hub.authoring.reading.names import Names
from hub.authoring.reading.vocabulary import japanese

_MEALS = {"朝": "breakfast", "昼|ランチ": "lunch", "夕|晩": "dinner"}
_OF_PEOPLE = (
    (Act.ARRIVES, "帰[っらりるれ]|帰宅|戻[っらりる]"),
    (Act.LEAVES, "出かけ|出掛け|外出|[家外](を|に|から)出|玄関(を|から)出|留守|誰もいな"),
    (Act.WAKES, "起き|起床|目が覚め"),
    (Act.SLEEPS, "寝[たてるまちよ]|就寝|布団に入|眠"),
)
_OF_THINGS = (
    (Act.CLOSES, "閉[まめじ]"),
    (Act.OPENS, "開|あけ|あい[てた]"),
    (Act.OFF, "消[しえさ]|止め|切[っれ]"),
    (Act.FINISHES, "終わ|終了|止ま|でき|鳴っ|チン"),
    (Act.ON, "[つ付点][いけ]|[つ付点]きっぱ|使|見[てた続]|動い|回"),
    (Act.PRESSED, "押"),
)
_MEAL_TIME = (
    "(?P<meals>(<meal>[と、]?)+)(の|を(食べ(た|終わっ?た|終えた|て|る)|とった|済ませた)|が(終わ|済)[っんたら]+)?"
    "(?P<side>後|あと|ら|から|(?=§)|とき|時|際|と一緒)[にで]?、?"
)


def conditions_in(
    text: str, phrases: list[tuple[int, Timing]], names: Names
) -> tuple[str, list[Condition]]:
    """Given a text with § over its times: the text with ¤ over its conditions, and those."""
    found: list[Condition] = []
    lengths = {at: x.length or x.wait for at, x in phrases if x.length or x.wait}
    known = sorted((x for x in names.things if not x.isascii() or x == "IH"), key=len, reverse=True)
    things = japanese("|".join(map(re.escape, known)))
    around = things.findall(text)
    if "チン" in text:
        around.append("電子レンジ")

    def hide(start: int, end: int) -> str:
        kept = (
            c if c == "§" and at not in lengths else "¤"
            for at, c in enumerate(text[start:end], start)
        )
        return text[:start] + "".join(kept) + text[end:]

    for meal in japanese(_MEAL_TIME).finditer(text):
        waits = meal.end() in lengths
        if (meal["side"] or waits) and not re.match(
            "[^、]*な(い|かっ)", text[meal.end() : meal.end() + 8]
        ):
            act = Act.ENDS if meal["side"] in ("後", "あと", "ら", "から", "") else Act.STARTS
            named = [name for source, name in _MEALS.items() if re.search(source, meal["meals"])]
            delay = lengths.get(meal.end())
            found += [Condition(act, name, Link.AFTER, delay=delay) for name in named or ["eating"]]
            text = hide(meal.start(), meal.end() + 1 if waits else meal.end())
    start = 0
    for end in japanese(
        "(?P<reason><reason_end>|<frame>、?)|(?P<until>[るすむく]まで)|<condition_end>"
    ).finditer(text):
        if not end["reason"]:
            clause = text[start : end.end()]
            link = Link.WHEN if re.search("とき|時|際|たび|前に", end[0]) else Link.IF
            link = Link.UNTIL if end["until"] else link
            cuts = [0, *(x.end() for x in japanese("<joint>").finditer(clause)), len(clause)]
            for a, b in itertools.pairwise(cuts):
                seconds = next(
                    (x for at, x in lengths.items() if start + a <= at < start + b), None
                )
                if re.sub(
                    "[§¤、]|もし|[た経]ったら|だったら|でしたら|たら|なら|から|ら|とき|場合",
                    "",
                    clause[a:b],
                ):
                    found += _read(clause[a:b], seconds, link, things, around, names)
                elif found and seconds:
                    found[-1] = replace(found[-1], seconds=seconds)
            text = hide(start, end.end())
        start = end.end()
    return text, found


def _read(
    clause: str,
    seconds: int | None,
    link: Link,
    things: re.Pattern[str],
    around: list[str],
    names: Names,
) -> list[Condition]:
    negated = japanese("<absent>").search(clause.replace("っぱなし", "")) is not None
    lasting = bool(re.search("てい|てた|てる|でい|まま|っぱなし|忘れ", clause))
    room = next((kind for name, kind in names.rooms.items() if name in clause), "")
    words = re.sub("[§¤]", "", clause).strip("、")
    base = Condition(Act.UNKNOWN, "", link, lasting, negated, seconds, room=room, words=words)
    named = things.findall(clause)
    if japanese("<answers>").search(clause):
        return [replace(base, act=Act.ANSWERS)]
    if reading := _reading(clause, base, named, names):
        return [reading]
    if limit := re.search(r"(\d+)(度|%|°C|パーセント)|暑|寒", clause):
        damp = "湿度" in clause or limit[2] in ("%", "パーセント")
        side = Act.BELOW if re.search("以下|下回|下が|切っ|未満|低|寒", clause) else Act.ABOVE
        value = float(limit[1]) if limit[1] else None
        made = replace(base, act=side, subject="".join(named[:1]), limit=value, negated=False)
        return [replace(made, measure="humidity" if damp else "temperature")]
    if "雨" in clause:
        return [replace(base, act=Act.RAINS)]
    if (
        re.search("取り出|出して|出さ|出し忘|入れ(た|っぱ)|入った|干して|放置", clause)
        and around
        and "外出" not in clause
    ):
        return [replace(base, act=Act.LEFT_INSIDE, subject=(named or around)[0], negated=False)]
    if (
        not named
        and re.search("飲|服用", clause)
        and (japanese("<medicine>").search(clause) or negated)
    ):
        return [replace(base, act=Act.OPENS, subject="pillbox", lasting=False)]
    person = next((act for act, source in _OF_PEOPLE if re.search(source, clause)), None)
    if person and not room and not re.search("(娘|息子|孫|夫|妻|主人|子供|猫|犬)(さん)?が", clause):
        stays = bool(re.search("留守|誰もいな", clause))
        lasting = (
            stays or (lasting and person is not Act.WAKES) or (negated and person is Act.ARRIVES)
        )
        when = Link.WHEN if not (negated or lasting or around) else link
        return [
            replace(base, act=person, link=when, lasting=lasting, negated=negated and not stays)
        ]
    act = next((act for act, source in _OF_THINGS if re.search(source, clause)), None)
    subject = (named or (around if "が" not in clause and not room else []) or [""])[0]
    if act and subject and "忘れ" in clause:  # 「消し忘れ」 is on, and 「閉め忘れ」 open.
        act = {Act.OFF: Act.ON, Act.CLOSES: Act.OPENS}.get(act, act)
        return [replace(base, act=act, subject=subject, negated=act is Act.FINISHES)]
    if act and subject:
        lasting = lasting and not (negated and act is Act.OPENS) and act is not Act.FINISHES
        when = Link.WHEN if act is Act.FINISHES else link
        return [replace(base, act=act, subject=subject, lasting=lasting, link=when)]
    if room and re.search("から.*出てこ", clause):
        return [replace(base, act=Act.STAYS, lasting=True, negated=False)]
    if room or re.search("動き|離れ", clause):
        gone = negated or bool(re.search("離れ|無人|空け", clause))
        if room and not gone and re.search("いたら|いる|入ったまま|こもっ", clause):
            return [replace(base, act=Act.STAYS, lasting=True)]
        near = "" if room or "動き" in clause else "stove"
        return [replace(base, act=Act.MOVES, subject=near, negated=gone, lasting=gone)]
    if re.search("料理|調理", clause) or japanese("<meal>|食べ").search(clause):
        meal = next(
            (name for source, name in _MEALS.items() if re.search(source, clause)), "eating"
        )
        ends = re.search("終|済|後|あと|食べたら", clause) and not negated
        subject = "meal_preparation" if re.search("料理|調理", clause) else meal
        return [
            replace(
                base,
                act=Act.ENDS if ends else Act.STARTS,
                subject=subject,
                lasting=False,
                link=link if negated else Link.WHEN,
            )
        ]
    return [replace(base, act=Act.PLACE if "着い" in clause else Act.UNKNOWN)]


def _reading(clause: str, base: Condition, named: list[str], names: Names) -> Condition | None:
    """An alarm, a battery, the air, or one place against another."""
    thing = "".join(named[:1])
    if re.search("警報|報知|煙|漏れ", thing):
        return replace(base, act=Act.SOUNDS, subject=thing, lasting=True)
    lower = re.search("以下|下回|下が|切[っれ]|未満|低|寒|涼|少な|減", clause)
    made = replace(base, act=Act.BELOW if lower else Act.ABOVE, negated=False)
    for measure, source in (("battery", "電池|バッテリー"), ("co2", "(?i)co2|二酸化炭素")):
        if re.search(source, clause):
            limit = re.search(r"\d+", re.sub(source, "", clause))
            return replace(
                made, subject=thing, measure=measure, limit=float(limit[0]) if limit else None
            )
    places = {**names.rooms, "外": "outside"}
    found = re.findall(f"({'|'.join(map(re.escape, places))})(より)?", clause)
    if len(found) == 2 and found[0][1] != found[1][1]:
        here, there = (places[name] for name, _ in sorted(found, key=lambda x: x[1]))
        outside = here == "outside"
        measure = "humidity" if "湿" in clause else "temperature"
        return replace(
            made,
            subject=here if outside else "",
            room="" if outside else here,
            than=there,
            measure=measure,
        )
    return None
