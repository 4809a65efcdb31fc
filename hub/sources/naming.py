"""What a device's name suggests about it, for `nudgehub discover` to propose."""

import re
from collections.abc import Iterable

# The first that matches wins. Japanese has no spaces, so its words match anywhere.
_ROOMS = {
    "bathroom": "bath ?room|bath|shower|en ?suite|浴室|風呂|洗面",
    "toilet": "toilet|wc|loo|lavatory|restroom|トイレ",
    "bedroom": "bed ?room|寝室",
    "kitchen": "kitchen|台所|キッチン",
    "living_room": "living ?room|living|lounge|sitting ?room|居間|リビング",
    "dining_room": "dining ?room|dining|食堂|ダイニング",
    "hall": "hall|hallway|corridor|entrance|entryway|foyer|廊下|玄関",
    "utility": "utility|laundry",
    "office": "office|study|書斎",
    "garage": "garage|車庫|ガレージ",
    "basement": "basement|cellar|地下",
    "attic": "attic|loft",
    "balcony": "balcony|ベランダ|バルコニー",
    "garden": "garden|yard|庭",
    **{same: same for same in ("nursery", "landing", "stairs", "pantry", "porch", "patio", "shed")},
}
# Where a thing nearly always stands, for a name that gives no room.
_ROOMS_OF_THINGS = {
    "kitchen": "fridge|stove|hob|cooker|oven|kettle|microwave|dish ?washer"
    "|冷蔵庫|コンロ|レンジ|食洗",
    "bedroom": "bed|bedside|ベッド",
    "living_room": "sofa|couch|ソファ",
}
_APPLIANCES = {
    "dishwasher": "dish ?washer|食洗|食器洗",
    "washer": "washer|washing ?machine|洗濯",
    "dryer": "(?<!hair )dr[yi]er|tumble ?dr[yi]er|乾燥機",
    "microwave": "microwave|電子レンジ",
    "kettle": "kettle|ケトル|ポット",
    "stove": "stove|hob|cooker(?<!rice cooker)(?<!slow cooker)(?! hood)|cooktop|コンロ",
}
_ROLES = {
    "contact": {"entrance": "(front|back|main|entrance|entry) ?door|玄関|勝手口"},
    "motion": {"bed": "bed(?! room)|ベッド", "seat": "sofa|couch|armchair|chair|ソファ|椅子"},
}


def room_in(name: str, in_use: Iterable[str] = ()) -> str | None:
    """The room that a device's name suggests, if any.

    The rooms that the home has `in_use` come first, so that `lounge` does not get a twin.
    """
    own = {room: re.escape(_words(room)) for room in sorted(in_use, key=lambda r: (-len(r), r))}
    return _first(own, name) or _first(_ROOMS, name) or _first(_ROOMS_OF_THINGS, name)


def appliance_in(name: str) -> str | None:
    """The appliance that a device's name suggests, if any."""
    return _first(_APPLIANCES, name)


def role_in(name: str, kind: str) -> str | None:
    """The `role` that a device's name suggests for a sensor of `kind`, such as "entrance"."""
    return _first(_ROLES.get(kind, {}), name)


def _first(patterns: dict[str, str], name: str) -> str | None:
    """The first key of `patterns` whose pattern matches whole words of `name`."""
    words = _words(name)
    found = (key for key in patterns if re.search(f"(?<![a-z])({patterns[key]})(?![a-z])", words))
    return next(found, None)


def _words(name: str) -> str:
    """A name as lower-case words: "frontDoor_1" is "front door 1"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()))
