"""What one Japanese clause says about the house: 「コンロがついたまま」."""

import re
from dataclasses import replace

from hub.authoring.intent import Act, Condition, Link
from hub.authoring.reading.names import Names
from hub.authoring.reading.vocabulary import has_japanese

MEALS = {"朝": "breakfast", "昼|ランチ": "lunch", "夕|晩": "dinner"}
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


def condition_in(
    clause: str, seconds: int | None, link: Link, named: list[str], around: list[str], names: Names
) -> Condition:
    """`named` are the things in this clause, and `around` those in the whole sentence."""
    negated = has_japanese("<absent>", clause.replace("っぱなし", ""))
    lasting = bool(re.search("てい|てた|てる|でい|まま|っぱなし|忘れ", clause))
    room = next((kind for name, kind in names.rooms.items() if name in clause), "")
    words = re.sub("[§¤]", "", clause).strip("、")
    base = Condition(Act.UNKNOWN, "", link, lasting, negated, seconds, room=room, words=words)
    if has_japanese("<answers>", clause):
        return replace(base, act=Act.ANSWERS)
    return (
        _reading(clause, base, named, names)
        or _of_the_climate(clause, base, named)
        or _left_inside(clause, base, named, around)
        or _of_a_dose(clause, base, named)
        or _of_the_resident(clause, base, around)
        or _of_a_thing(clause, base, named, around)
        or _of_a_room(clause, base)
        or _of_a_meal(clause, base)
        or replace(base, act=Act.PLACE if "着い" in clause else Act.UNKNOWN)
    )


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


def _of_the_climate(clause: str, base: Condition, named: list[str]) -> Condition | None:
    if limit := re.search(r"(\d+)(度|%|°C|パーセント)|暑|寒", clause):
        damp = "湿度" in clause or limit[2] in ("%", "パーセント")
        side = Act.BELOW if re.search("以下|下回|下が|切っ|未満|低|寒", clause) else Act.ABOVE
        value = float(limit[1]) if limit[1] else None
        made = replace(base, act=side, subject="".join(named[:1]), limit=value, negated=False)
        return replace(made, measure="humidity" if damp else "temperature")
    return replace(base, act=Act.RAINS) if "雨" in clause else None


def _left_inside(
    clause: str, base: Condition, named: list[str], around: list[str]
) -> Condition | None:
    is_left = re.search("取り出|出して|出さ|出し忘|入れ(た|っぱ)|入った|干して|放置", clause)
    if not (is_left and around) or "外出" in clause:
        return None
    return replace(base, act=Act.LEFT_INSIDE, subject=(named or around)[0], negated=False)


def _of_a_dose(clause: str, base: Condition, named: list[str]) -> Condition | None:
    is_swallowed = not named and re.search("飲|服用", clause)
    if is_swallowed and (has_japanese("<medicine>", clause) or base.negated):
        return replace(base, act=Act.OPENS, subject="pillbox", lasting=False)
    return None


def _of_the_resident(clause: str, base: Condition, around: list[str]) -> Condition | None:
    act = next((act for act, source in _OF_PEOPLE if re.search(source, clause)), None)
    if not act or base.room or re.search("(娘|息子|孫|夫|妻|主人|子供|猫|犬)(さん)?が", clause):
        return None
    stays, negated = bool(re.search("留守|誰もいな", clause)), base.negated
    lasting = stays or (base.lasting and act is not Act.WAKES) or (negated and act is Act.ARRIVES)
    link = base.link if negated or lasting or around else Link.WHEN
    return replace(base, act=act, link=link, lasting=lasting, negated=negated and not stays)


def _of_a_thing(
    clause: str, base: Condition, named: list[str], around: list[str]
) -> Condition | None:
    act = next((act for act, source in _OF_THINGS if re.search(source, clause)), None)
    things = named or (around if "が" not in clause and not base.room else [])
    if not (act and things and things[0]):
        return None
    if "忘れ" in clause:  # 「消し忘れ」 is on, and 「閉め忘れ」 open.
        act = {Act.OFF: Act.ON, Act.CLOSES: Act.OPENS}.get(act, act)
        return replace(base, act=act, subject=things[0], negated=act is Act.FINISHES)
    lasting = base.lasting and not (base.negated and act is Act.OPENS) and act is not Act.FINISHES
    link = Link.WHEN if act is Act.FINISHES else base.link
    return replace(base, act=act, subject=things[0], lasting=lasting, link=link)


def _of_a_room(clause: str, base: Condition) -> Condition | None:
    room = base.room
    if room and re.search("から.*出てこ", clause):
        return replace(base, act=Act.STAYS, lasting=True, negated=False)
    if not (room or re.search("動き|離れ", clause)):
        return None
    gone = base.negated or bool(re.search("離れ|無人|空け", clause))
    if room and not gone and re.search("いたら|いる|入ったまま|こもっ", clause):
        return replace(base, act=Act.STAYS, lasting=True)
    near = "" if room or "動き" in clause else "stove"
    return replace(base, act=Act.MOVES, subject=near, negated=gone, lasting=gone)


def _of_a_meal(clause: str, base: Condition) -> Condition | None:
    cooks = re.search("料理|調理", clause)
    if not (cooks or has_japanese("<meal>|食べ", clause)):
        return None
    meal = next((name for source, name in MEALS.items() if re.search(source, clause)), "eating")
    ends = re.search("終|済|後|あと|食べたら", clause) and not base.negated
    return replace(
        base,
        act=Act.ENDS if ends else Act.STARTS,
        subject="meal_preparation" if cooks else meal,
        lasting=False,
        link=base.link if base.negated else Link.WHEN,
    )
