"""The text that the small model reads. Training and the hub must write it alike."""

from collections.abc import Mapping

TURN_BREAK = " // "
# The model knows these by itself, under all their usual names.
USUAL_THINGS = (
    *("front_door", "back_door", "garage_door", "gate", "window", "fridge", "freezer", "cupboard"),
    *("microwave_door", "washer_door", "dryer_door", "pillbox", "stove", "oven", "microwave"),
    *("kettle", "toaster", "iron", "washer", "dryer", "dishwasher", "tv", "heater", "coffee_maker"),
    *("smoke_alarm", "gas_alarm", "leak_alarm", "doorbell", "bed"),
)
# How a sensor of each kind is described to the model.
KIND_WORDS = {
    "contact": "opens",
    "current": "runs",
    "switch": "runs",
    "flag": "runs",
    "motion": "runs",
    "alarm": "runs",
    "button": "pressed",
    "number": "reads",
    "climate": "reads",
}


def prompt_for(request: str, unusual_things: Mapping[str, str]) -> str:
    """The request, after a word on each thing in it that only this home has: "(aga runs) …".

    `unusual_things` gives each name its word from KIND_WORDS.
    """
    hints = "".join(f"({name} {word}) " for name, word in unusual_things.items())
    return hints + request
