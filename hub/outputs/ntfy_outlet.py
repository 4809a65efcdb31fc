"""Sends for one ntfy output, and keeps the end of the day's quota for alarms."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from hub.home.model import Home
from hub.home.times import local_time
from hub.language import Wording
from hub.outputs.delivery import Failure, Parcel
from hub.outputs.ntfy_server import IMPORTANT, Reserved, next_reset, share_to_leave


class NtfyOutlet:
    """`post` sends a parcel if a given share of the quota stays over, or else raises Reserved."""

    def __init__(
        self,
        post: Callable[[Parcel, float], str],
        waits_s: Callable[[Parcel], tuple[float, ...]],
        home: Callable[[], Home],
    ) -> None:
        self._post = post
        self._waits_s = waits_s
        self._home = home
        self._explained_until = 0.0

    def send(self, parcel: Parcel) -> str:
        try:
            return self._post(parcel, share_to_leave(parcel))
        except Reserved:
            self._explain_the_silence(parcel)
            raise

    def waits_s(self, parcel: Parcel) -> tuple[float, ...]:
        return self._waits_s(parcel)

    def _explain_the_silence(self, held: Parcel) -> None:
        """Tell the phone, once a day, that ordinary news has to wait."""
        until = next_reset()
        if self._explained_until == until:
            return
        home = self._home()
        text = Wording(home, "carer")("silence.alarms_only", until=local_time(until, home.timezone))
        with suppress(Failure):
            self._post(replace(held, text=text, buttons=()), IMPORTANT)
            self._explained_until = until
