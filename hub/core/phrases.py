"""The hub's own sentences, in each language that it speaks."""

from hub.home.model import Home

_SENTENCES = {
    "unseen": (
        "I could not see {names} the whole time, so please check first.",
        "{names}の様子がわからない時間がありました。先に確かめてください。",
    ),
    "the_house": ("the house", "家"),
    "escalation": ("No answer for {minutes} min: {text}", "{minutes}分間応答がありません：{text}"),
    "resolved": ("This is over now: {text}", "解決しました：{text}"),
    "answered": ("Someone has answered this: {text}", "応答がありました：{text}"),
    "sensor_dead": ("Cannot read {names}: {reason}.", "{names}を読み取れません（{reason}）。"),
    "blinds": (" Until it is back these rules are blind: {rules}.", "影響するルール：{rules}。"),
    "sensor_back": ("Readings are back from {names}.", "{names}が復旧しました。"),
    "missed": ("Missed at {time}: {text}", "{time}のお知らせができませんでした：{text}"),
    "missed_earlier": (
        "Missed {count} earlier while the hub was down: {text}",
        "停止中に{count}回お知らせができませんでした：{text}",
    ),
    "rule_broken": (
        "The rule {rule} is set aside: {error}. Mend it, or run `nudgehub resume {rule}`.",
        "ルール{rule}を停止しました：{error}",
    ),
    "output_failed": (
        "Could not deliver to {output}: {detail}",
        "{output}に届けられませんでした：{detail}",
    ),
}


def phrase(home: Home, name: str, /, **parts: object) -> str:
    return _SENTENCES[name][home.language == "ja"].format(**parts)


def listed(names: list[str], most: int = 8) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" * (len(names) > most))
