"""Who is using a page, and which of its routes each kind of person is served."""

from dataclasses import dataclass
from typing import Literal, get_args

from hub.messages.commands import Actor

Audience = Literal["resident", "carer"]
ROLES: tuple[Audience, ...] = get_args(Audience)
# Named one by one, so that a new route is closed to the resident until it is listed here. What the
# resident may do through these is decided in hub/core/permissions.py.
RESIDENT_ROUTES = frozenset(
    (
        "hello",
        "command",
        "chat",
        "why",
        "missed",
        "speech",
        "simulate",
        "rules",
        "medicines",
        "edit",
        "remove",
        "restore",
        "undo",
    )
)


@dataclass(frozen=True, slots=True)
class Caller:
    """A paired device. With no name and no role, it is the hub's own machine."""

    name: str = ""
    role: Audience | None = None
    # It was paired before there were roles. It counts as the resident's until it has said.
    must_choose_role: bool = False

    def actor(self, way: Literal["page", "chat"] = "page") -> Actor:
        """Who the hub is told is asking, by a tap on the page or in its conversation."""
        if self.role == "carer":
            return Actor("carer", f"carer {self.name}")
        by = f"page {self.name}".strip() if way == "page" else "chat"
        return Actor(self.role or "hub", by)

    @property
    def reader(self) -> Audience:
        """Whose wording it gets. The hub's own screen may well hang on the resident's wall."""
        return self.role or "resident"

    def may_use(self, route: str) -> bool:
        return self.role != "resident" or route in RESIDENT_ROUTES

    def is_among(self, audience: Audience) -> bool:
        """Whether what is meant for this audience is shown on the caller's page."""
        return self.role in (audience, None)
