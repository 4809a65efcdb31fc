"""The kinds of output. Each is one file here, named after its `kind`, with one subclass of Kind.

Every command that reads home.toml imports the kinds that it names, so they import late whatever
only sending needs.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from hub.home.outputs import Output
from hub.outputs.delivery import Failure, Outlet, Parcel

if TYPE_CHECKING:
    from hub.outputs.lane import Lane
    from hub.outputs.station import Station

RETRY_WAITS_S = (1, 4, 15)  # For a hiccup. Through a longer outage, the evaluator keeps sending it.


@dataclass(frozen=True)
class Kind(Output):
    """The base class of every kind of output.

    Declare your keys as fields made with `key`, and write `send`. The rest has defaults.
    """

    # Whether doses that are due together are sent as one sentence. That suits a person, where a
    # program needs a message for each.
    JOINS_DOSES: ClassVar[bool] = False

    @property
    def has_buttons(self) -> bool:
        """Whether this output shows `parcel.buttons`, and something listens for their tickets."""
        return False

    def send(self, parcel: Parcel) -> str:
        """Deliver `parcel.text`, in the output's own thread and within a bounded time.

        Returns what was done, for the receipt. Raises Failure, or Unwanted.
        """
        raise Failure(
            f"A {self.kind} shows only the running hub's nudges. Name a speaker or a push output."
        )

    def waits_s(self, parcel: Parcel) -> tuple[float, ...]:
        """The pauses between attempts to send, after a failure that may pass."""
        return RETRY_WAITS_S

    def outlet(self, station: "Station") -> Outlet:
        """The object that sends for this output. A kind with state between sends has its own."""
        return self

    def lane(self, station: "Station", before: "Lane | None") -> "Lane":
        """This output's queue. The one from `before` an edit is kept, with what waits in it."""
        from hub.outputs.lane import ThreadedLane

        if isinstance(before, ThreadedLane):
            before.change_outlet(self.outlet(station))
            return before
        return ThreadedLane(self.name, station.delivered, station.report, self.outlet(station))
