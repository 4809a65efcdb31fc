"""Migration of the recogniser's stored memory from version 1, which had no version number."""

from hub.core.activities.memory import VERSION, Memory
from hub.core.activities.places import BATHROOM, BEDROOM, ELSEWHERE, KITCHEN, LOUNGE, TABLE
from hub.home.model import ACTIVITIES
from hub.messages.codec import unworded
from hub.messages.phrase import phrase

# Version 1 stored each place as English words.
_OLD_PLACES = {
    "in the kitchen": KITCHEN,
    "at the table": TABLE,
    "in the living room": LOUNGE,
    "in the bedroom": BEDROOM,
    "in the bathroom": BATHROOM,
    "in another room": ELSEWHERE,
}


def upgrade_activities_memory(memory: Memory) -> None:
    """Rewrite the stored "activities" document in place, if it is of version 1."""
    if not memory or "version" in memory:
        return
    old = dict(memory)
    memory.clear()
    memory["version"] = VERSION
    memory["contacts"] = old.get("open", {})
    if "where" not in old:
        return
    for name in ACTIVITIES:
        memory[name] = _copy_keys(old.get(name, {}), "place began_at ended_at left_at seen_at")
    memory["waking"] = _copy_keys(old.get("waking", {}), "woke_at rose_at wait_s")
    memory["gap"] = _copy_keys(old.get("gap", {}), "over_at length_s")
    presence = old.get("presence", {})
    memory["presence"] = _copy_keys(presence, "home door shut_at left_at")
    memory["presence"]["ajar"] = "opened_at" in presence
    memory["where"] = _upgraded_trail(old["where"], memory["sleeping"])
    cooking = old.get("meal_preparation", {})
    memory["spell"] = _upgraded_kitchen_work(cooking.get("visit", {}))
    memory["diet"] = {"cookers": cooking.get("cookers", [])}
    served_at = old.get("eating", {}).get("served_at")
    if served_at is not None:
        memory["diet"].update(served_at=served_at, cooked_at=served_at)


def _copy_keys(old: Memory, names: str) -> Memory:
    """Copy the space-separated keys `names` from a version 1 table, replacing its English text."""
    new = {name: old[name] for name in names.split() if name in old}
    if "place" in new:
        new["place"] = _OLD_PLACES[new["place"]]
    if "why" in old:
        new["why"] = unworded(phrase("evidence.before_upgrade"))
    return new


def _upgraded_trail(old: Memory, sleeping: Memory) -> Memory:
    """Version 1's record of where the resident was seen, in the present format."""
    trail = _copy_keys(old, "place sensor came_at seen_at bed_at bedroom_at on_at")
    trail["holds"] = list(old["hold_s"].items())
    trail["failed"] = list(old["unknown"])
    if "seen_at" in old:
        trail["heard_at"] = trail["busy_at"] = trail["stirred_at"] = old["seen_at"]
    if "began_at" in sleeping and "left_at" not in sleeping:
        trail["place"] = BEDROOM  # Version 1's place may be that of a pet.
    else:
        trail["shown_by"] = old.get("sensor")
    return trail


def _upgraded_kitchen_work(visit: Memory) -> Memory:
    """Version 1's record of the latest work in the kitchen, in the present format."""
    work = _copy_keys(
        visit, "worked_at work_s openings announced heated clearing chores off_at ready_at dish_at"
    )
    if visit.get("due"):
        work["due_at"] = visit["worked_at"]
    return work
