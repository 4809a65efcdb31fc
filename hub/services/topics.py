"""Every MQTT topic, in one place. docs/mqtt.md describes the payloads."""

from hub.home.sensors import MAIN_NODE

SERVICES = ("sensors", "evaluator", "output")

READING = "nudgehub/reading/"
ACTIVITY = "nudgehub/activity/"
NUDGE = "nudgehub/nudge/"
STATUS = "nudgehub/status/"
REPLY = "nudgehub/reply/"
STATE = "nudgehub/state/"
CLOSED = "nudgehub/closed"
NOTICE = "nudgehub/notice"
COMMAND = "nudgehub/command"

# Between our own services; these may change in any release.
RECEIPT = "nudgehub/internal/receipt"
AGAIN = "nudgehub/internal/again"  # For outputs that still owe a receipt.
VIEW = "nudgehub/internal/view"
CALENDAR = "nudgehub/internal/calendar/"
SIMULATE = "nudgehub/internal/simulate"
SIMULATING = "nudgehub/internal/simulate/on"  # Retained, and empty unless sensors are simulated.
HANDOVER = "nudgehub/internal/handover"  # What setup has heard from a sensor that it has saved.
TESTING = "nudgehub/internal/testing"  # Setup is testing a sensor, so that does not count.
SYNC = "nudgehub/internal/sync/"
LISTENING = "nudgehub/internal/listening"  # Retained: "on", or empty.
SAY = "nudgehub/internal/say"  # What the listener says back. It is no notice, and is not kept.
TROUBLE = "nudgehub/internal/trouble"  # For the evaluator to make a notice of.

# Retained: the version of a service on another board. Releases recognise each other by this
# topic, so it must never change.
RELEASE = "nudgehub/internal/release/"


def service_name(service: str, node: str = MAIN_NODE) -> str:
    """A service's name on the bus: `sensors` on the main board, `sensors@garage` on another."""
    return service if node == MAIN_NODE else f"{service}@{node}"


def split_service_name(name: str) -> tuple[str, str]:
    """The service and the node in a name that `service_name` made."""
    service, _, node = name.partition("@")
    return service, node or MAIN_NODE


def is_on_another_board(name: str) -> bool:
    """Whether the service of this name runs on a board other than the evaluator's."""
    _, node = split_service_name(name)
    return node != MAIN_NODE
