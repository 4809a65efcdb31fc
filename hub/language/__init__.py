"""The hub's own words. Each language is one catalogue in this folder, CODE.toml."""

from hub.language.wording import Role, Wording, role_of
from hub.messages.catalogue import catalogue

__all__ = ["Role", "Wording", "catalogue", "role_of"]
