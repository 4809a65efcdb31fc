"""What the watch cannot tell with a home's sensors, and the one sensor that would help most."""

from hub.core.evidence import BATHROOMS, Source, room_of, room_words, sources_in
from hub.home.model import Home
from hub.messages.phrase import Phrase, phrase

# The rooms in which people spend most time or fall most often, with the words that name each.
_MAIN_ROOMS = {
    "living_room": {"living", "lounge"},
    "bedroom": {"bedroom"},
    "bathroom": BATHROOMS,
    "kitchen": {"kitchen"},
}


def what_the_watch_lacks(home: Home) -> Phrase | None:
    """One sentence on the watch's worst blind spot, or None if it has none or is not on."""
    if home.watch is None:
        return None
    sources = sources_in(home)
    kinds = set(sources.values())
    if kinds <= {Source.OUTSIDE_DOOR}:
        return phrase("watch.lacks.any")
    if Source.OUTSIDE_DOOR not in kinds:
        return phrase("watch.lacks.door")
    believed = [home.sensors[name] for name in sources if sources[name] is not Source.MOTION_OR_PET]
    if home.pets:
        roles = {sensor.role for sensor in believed}
        if not any(sources[s.name] is Source.HAND and s.kind == "contact" for s in believed):
            return phrase("watch.lacks.contact_with_pets")
        missing = [role for role in ("bed", "seat") if role not in roles]
        return phrase(f"watch.lacks.{missing[0] if missing else 'bathroom'}_with_pets")
    moving = (sensor for sensor in believed if sensor.kind == "motion")
    words = {word for sensor in moving for word in room_words(room_of(sensor))}
    for room, names in _MAIN_ROOMS.items():
        if words.isdisjoint(names):
            return phrase("watch.lacks.room", room=room)
    return None
