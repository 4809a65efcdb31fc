"""Parts a pasted list, such as a discharge letter's, into new medicines and orders to stop one."""

from hub.authoring.medicine_requests import is_such, read
from hub.authoring.new_medicine import request_of
from hub.authoring.turn import Turn


def parted(text: str, turn: Turn) -> tuple[str, tuple[str, ...]] | None:
    """The labels, and the lines that stop a stored medicine. None if there is nothing to part."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if len(lines) < 2:
        return None
    body = lines[1:] if is_such("heads_a_list", lines[0]) else lines
    stops = tuple(line for line in body if _is_a_stop(line, turn))
    labels = [line for line in body if line not in stops]
    if labels == lines or not request_of("\n".join(labels)):
        return None
    return "\n".join(labels), stops


def _is_a_stop(line: str, turn: Turn) -> bool:
    request = read(line, [rule for rule in turn.rules.values() if rule.medicine], turn.local)
    return request is not None and request.kind == "stop" and request.noun == "MED"
