"""The places at which a home usually has a sensor, under the names that the starter rules use."""

Keys = dict[str, object]


def _motion(room: str) -> Keys:
    return {"kind": "motion", "room": room}


def _appliance(appliance: str, room: str) -> Keys:
    return {"kind": "current", "room": room, "appliance": appliance}


DESK = "desk"  # It has no device: `nudgehub hook` presses it.
# In the order of the walk. What each is called is in the catalogues, under [setup.spots].
SPOTS: dict[str, Keys] = {
    "front_door": {"kind": "contact", "room": "hall", "role": "entrance"},
    "hall_motion": _motion("hall"),
    "living_room_motion": _motion("living_room"),
    "kitchen_motion": _motion("kitchen"),
    "pillbox": {"kind": "contact"},  # The walk asks for its room.
    "fridge": {"kind": "contact", "room": "kitchen"},
    "stove": _appliance("stove", "kitchen"),
    "bathroom_motion": _motion("bathroom"),
    "bedroom_motion": _motion("bedroom"),
    "bed": {"kind": "motion", "room": "bedroom", "role": "bed"},
    "done_button": {"kind": "button", "means": "done"},
    "help_button": {"kind": "button", "means": "help"},
    "smoke_alarm": {"kind": "alarm", "room": "hall", "detects": "smoke"},
    "gas_alarm": {"kind": "alarm", "room": "kitchen", "detects": "gas"},
    "leak": {"kind": "alarm", "room": "bathroom", "detects": "water"},
    "back_door": {"kind": "contact", "room": "kitchen", "role": "entrance"},
    "bedroom": {"kind": "climate", "room": "bedroom"},
    "microwave": _appliance("microwave", "kitchen"),
    "microwave_door": {"kind": "contact", "room": "kitchen"},
    "washer": _appliance("washer", "bathroom"),
    "washer_door": {"kind": "contact", "room": "bathroom"},
    DESK: {"kind": "button", "room": "office"},
}
ROOMS = ("hall", "living_room", "kitchen", "dining_room", "bedroom", "bathroom", "toilet", "garden")
