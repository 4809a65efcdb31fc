"""Whether the hub and its extras fit this board's memory. `bench.extras` measures the sizes."""

from collections.abc import Collection

from hub.home import sharing
from hub.home.extras import on_appliance
from hub.upkeep.extra_table import Extra
from hub.upkeep.findings import Finding

HUB_MIB = 135  # The broker and the services, with a page open and a chat under way.
SYSTEM_MIB = 50  # An allowance for the operating system.


def needed_mib(extras: Collection[Extra]) -> int:
    """The memory that is in use if all these extras work at the same moment."""
    # The Japanese recogniser needs the English extra's libraries, but runs in place of its model.
    replaced = [extra.needs for extra in extras]
    models = [extra.model_mib for extra in extras if extra not in replaced]
    models_mib = max(models, default=0) if sharing.is_small_board() else sum(models)
    return SYSTEM_MIB + HUB_MIB + sum(extra.process_mib for extra in extras) + models_mib


def is_too_large(extra: Extra) -> bool:
    """Whether an extra does not run on this board at all."""
    return extra.needs_large_board and sharing.is_small_board()


def check_memory(extras: Collection[Extra]) -> Finding:
    """Judge the board's memory for a hub with these extras."""
    has_mib, needs_mib = sharing.board_bytes() >> 20, needed_mib(extras)
    sudo = "sudo " if on_appliance() else ""
    if unfit := next(filter(is_too_large, extras), None):
        text = f"{unfit.name} needs a board with 1 GB or more, and this has {has_mib:,} MiB."
        remedy = f"Use a larger board, or run `{sudo}nudgehub extra remove {unfit.name}`."
        return Finding("memory", "warn", text, remedy)
    who = f"the hub with {', '.join(extra.name for extra in extras)}" if extras else "the hub"
    text = f"{who} needs up to {needs_mib:,} MiB, and this board has {has_mib:,}"
    if needs_mib <= has_mib:
        return Finding("memory", "ok", text)
    remedy = "Use a board with 1 GB or more"
    if largest := max(extras, key=lambda extra: extra.model_mib + extra.process_mib, default=None):
        remedy += f", or run `{sudo}nudgehub extra remove {largest.name}`"
    text += ". When all of it works at once, the hub may be slow or an extra may fail."
    return Finding("memory", "warn", text, f"{remedy}.")
