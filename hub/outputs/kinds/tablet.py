"""kind = "tablet": a card on the page. Every tablet shows the one page."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from hub.home.sensors import MAIN_NODE
from hub.outputs.kinds import Kind

if TYPE_CHECKING:
    from hub.outputs.lane import Lane
    from hub.outputs.station import Station


@dataclass(frozen=True)
class TabletOutput(Kind):
    AT_HOME: ClassVar[bool] = True

    def mistakes(self) -> Iterator[tuple[str, str]]:
        if self.node != MAIN_NODE:
            yield "node", "the page is served by the main board. Remove the key."

    def lane(self, station: "Station", before: "Lane | None") -> "Lane":
        from hub.outputs.lane import PageLane

        return before or PageLane(
            self.name, station.delivered, station.report, station.show_on_page
        )
