"""Which of the hub's services are online, by their status topics."""

from collections.abc import Iterable

from hub.home.model import Home
from hub.messages.readings import ServiceStatus
from hub.services import topics

MAX_BOARDS = 100
MAX_SERVICES = 4 * MAX_BOARDS


class Roster:
    """The services that the evaluator has heard of. Anyone can publish a status, hence limits."""

    def __init__(self) -> None:
        self.services: dict[str, str] = {}  # "online" or "offline", by the service's name.
        self.output_nodes: set[str] = set()  # The boards whose output service is online.
        self._sensors_online: dict[str, bool] = {}  # By board.

    def note_status(self, name: str, online: bool, home: Home) -> ServiceStatus | None:
        """Record that a service is online or offline. Returns that news if the core needs it."""
        if name in self.services or len(self.services) < MAX_SERVICES:
            self.services[name] = "online" if online else "offline"
        service, node = topics.split_service_name(name)
        if service == "sensors" and any(sensor.node == node for sensor in home.sensors.values()):
            self._sensors_online[node] = online
            return ServiceStatus("sensors", node, online)
        if service == "output" and len(self.output_nodes) < MAX_BOARDS:
            if online:
                self.output_nodes.add(node)
            else:
                self.output_nodes.discard(node)
            return ServiceStatus("output", node, online)
        return None

    def sensor_statuses(self) -> list[ServiceStatus]:
        """The status of the sensors service on each board that has been heard of."""
        return [
            ServiceStatus("sensors", node, online) for node, online in self._sensors_online.items()
        ]

    def output_statuses(self, home: Home) -> list[ServiceStatus]:
        """The status of the output service on each board that has an output in home.toml."""
        nodes = sorted({output.node for output in home.outputs.values()})
        return [ServiceStatus("output", node, node in self.output_nodes) for node in nodes]

    def all_wired_sensors_reported(self, home: Home, channels_heard: Iterable[str]) -> bool:
        """Whether each wired sensor's board is online and its reading has come.

        Climate sensors are slow to give a first reading, and are not waited for.
        """
        heard = set(channels_heard)
        return all(
            self._sensors_online.get(sensor.node) and sensor.name in heard
            for sensor in home.sensors.values()
            if sensor.wired and sensor.kind != "climate"
        )
