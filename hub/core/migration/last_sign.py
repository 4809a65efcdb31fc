"""Upgrades the watch's documents from version 1, in which three parts each kept a last sign."""

from hub.core.state import Docs

_MOVED = ("sign", "strong", "one_sensor", "visit", "last_sleep")


def with_one_last_sign(docs: Docs) -> Docs:
    """The same state, with what the watch last saw where its one owner looks for it."""
    watch = docs.get("watch", {})
    if watch.get("version") != 1:
        return docs
    stillness = watch.get("stillness", {})
    last_seen = {key: stillness[key] for key in _MOVED if key in stillness}
    unseen = stillness.get("unseen", {})
    last_seen["doubts"] = {key: unseen[key] for key in ("off_s", "back_at") if key in unseen}
    in_empty_house = docs.get("not_left", {}).get("memory", {}).get("last")
    if in_empty_house and watch.get("is_resting"):
        last_seen = {"sign": in_empty_house}  # All else dates from before the time away.
    docs = docs | {"watch": watch | {"last_seen": last_seen}}
    walk = docs.get("stayed_behind", {}).get("memory", {}).get("run")
    if walk and "pet_motion" in docs:
        docs["pet_motion"] = docs["pet_motion"] | {"walk": walk}
    return docs
