"""The home.toml of a second Pi: its own part of the house, and the way to the hub's broker."""

import tomlkit

from hub.home.document import Document
from hub.home.model import Home

SHARED_KEYS = ("timezone", "language")


def node_settings(text: str, home: Home, node: str, mqtt: dict[str, object]) -> str:
    """Other boards' outputs are left out, and with them their addresses and tokens."""
    data = Document("home.toml", text).data
    settings = {key: data[key] for key in SHARED_KEYS if key in data} | {"mqtt": mqtt}
    for section, parts in (("sensors", home.sensors), ("outputs", home.outputs)):
        own = {name: data[section][name] for name, part in parts.items() if part.node == node}
        if own:
            settings[section] = own
    return f"# The node {node}. Keep its tables the same as on the hub.\n{tomlkit.dumps(settings)}"
