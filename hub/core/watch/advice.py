"""What the watch cannot tell with a home's sensors, and the one sensor that would help most."""

from hub.core.evidence import BATHROOMS, Source, room_of, room_words, sources_in
from hub.home.model import Home
from hub.home.sensors import Sensor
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
    if not _kinds_of_sight(home):
        return phrase("watch.lacks.any")
    if not home.outside_doors:
        return phrase("watch.lacks.door")
    if home.pets:
        believed, sources = _believed(home), sources_in(home)
        roles = {sensor.role for sensor in believed}
        if not any(sources[s.name] is Source.HAND and s.kind == "contact" for s in believed):
            return phrase("watch.lacks.contact_with_pets")
        missing = [role for role in ("bed", "seat") if role not in roles]
        return phrase(f"watch.lacks.{missing[0] if missing else 'bathroom'}_with_pets")
    rooms = unseen_rooms(home)
    return phrase("watch.lacks.room", room=rooms[0]) if rooms else None


def can_notice_stillness(home: Home) -> bool:
    """Whether any sensor would show that a person indoors, and not a pet, is going about."""
    return bool(_kinds_of_sight(home) - {Source.MOTION_OR_PET})


def unseen_rooms(home: Home) -> list[str]:
    """The main rooms that have no motion sensor which the watch believes."""
    moving = (sensor for sensor in _believed(home) if sensor.kind == "motion")
    words = {word for sensor in moving for word in room_words(room_of(sensor))}
    return [room for room, names in _MAIN_ROOMS.items() if words.isdisjoint(names)]


def _kinds_of_sight(home: Home) -> set[Source]:
    """A button is left out, since it may go unpressed for weeks, and so is the outside door."""
    sources = sources_in(home)
    kinds = {sources[name] for name in sources if home.sensors[name].kind != "button"}
    return kinds - {Source.OUTSIDE_DOOR}


def _believed(home: Home) -> list[Sensor]:
    sources = sources_in(home)
    return [home.sensors[name] for name in sources if sources[name] is not Source.MOTION_OR_PET]
