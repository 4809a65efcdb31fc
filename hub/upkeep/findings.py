"""What one of `nudgehub doctor`'s checks found."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    check: str
    # "skip": it does not apply to this machine or home. Only "fail" makes the command fail.
    status: Literal["ok", "skip", "warn", "fail"]
    text: str
    remedy: str = ""
