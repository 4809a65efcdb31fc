"""The words that a Japanese reminder is to say."""

import re

from hub.authoring.intent import Condition, Link
from hub.authoring.reading.names import Names
from hub.authoring.reading.vocabulary import has_japanese, japanese

_RESIDENT = "^(うちの)?(お?母|お?父|祖母|祖父|おばあ|おじい|私|わたし)(さん|ちゃん)?(に|が|は)、?"


def message_in(rest: str, start: int, conditions: list[Condition], names: Names) -> str:
    """`rest` has § over its times and ¤ over its conditions. Its reasons end at `start`."""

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
        if x
        and not has_japanese("^(最近|この頃|もう年|年のせい)|物忘れ|^(よく|すぐ|いつも)?忘れ", x)
    ]
    subject = subjects[-1] if subjects else ""
    of_things = any(x.subject in names.things or x.measure for x in conditions)
    if len(deed) < 2 and not re.search("[一-鿿]", deed):
        return (
            ""
            if of_things and not any(x.link is Link.UNTIL for x in conditions)
            else as_message(subject)
        )
    if (
        subject
        and not has_japanese("[をに]", deed.removesuffix("ように"))
        and not of_things
        and len(subject) < 20
    ):
        return f"{_topic(subject)}：{as_message(deed)}"
    return as_message(deed)


def _topic(clause: str) -> str:
    clause = re.sub(
        "(を|の|のを|のが)?、?(いつも|よく|すぐ|つい)?忘れ.*$|^(いつも|よく|今|いま)、?", "", clause
    )
    return re.sub(
        "(が?(ある|あります|入って(いる|ます))(ん|の)?(だ|です)?|なん(だ|です)|なの|の[よね]|んだ|んです|です|だ(?<![んい]だ)|な)$",
        "",
        clause,
    )


def as_message(deed: str) -> str:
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
