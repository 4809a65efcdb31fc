"""An ntfy server's daily quota and its refusals, which all the outputs on that server share."""

import threading
import time
from contextlib import suppress
from functools import cache
from http import HTTPStatus
from math import inf

from hub.home.problems import Mistake
from hub.home.times import DAY_S
from hub.home.web import WebError, fetch
from hub.messages.codec import Json, json_object
from hub.messages.events import Notice
from hub.outputs.back_off import BackOff
from hub.outputs.delivery import TIMEOUT_S, Failure, Parcel
from hub.outputs.web_failures import failure_of

USUAL_QUOTA = 250  # That of ntfy.sh. It is assumed of a server that does not tell its own.
# The share of the day's quota that a message must leave for more important ones.
ALARM = 0.0
IMPORTANT = 0.1
ORDINARY = 0.4  # The difference is room for a whole day of postponing the dead hub's alarm.
IMPORTANT_KINDS = (
    "report",
    "pressed",
    "seen",
    "missed",
    "undelivered",
    "hub_back",
    "not_seen",
    "dose",
    "stove_on",
)
RECOUNT_S = 600
QUOTA_CODE = 42908
QUOTA_PAUSE_S = 300
DENIED_PAUSE_S = 30


class Reserved(Failure):
    """A message was not sent, since what is left of the quota is kept for more important ones."""


class Refused(Failure):
    """The server does not take such a request, or not from us."""


def share_to_leave(parcel: Parcel) -> float:
    """How much of the day's quota must still be there after this parcel."""
    if parcel.message.urgency == 0:
        return ALARM
    is_marked = isinstance(parcel.message, Notice) and parcel.message.important
    return IMPORTANT if is_marked or parcel.message.kind in IMPORTANT_KINDS else ORDINARY


def next_reset() -> float:
    """When a day's quota begins anew, on a server with the usual settings: at midnight UTC."""
    return (time.time() // DAY_S + 1) * DAY_S


class NtfyServer:
    """Makes the requests that count against one quota. Any thread may call it."""

    def __init__(self, account_url: str, token: str | None) -> None:
        self._account_url = account_url
        self._token = token
        self._back_off = BackOff()
        self._counting = threading.Lock()
        self._quota = self._left = USUAL_QUOTA
        self._resets_at = next_reset()
        self._recount_at = -inf

    def request(self, url: str, body: Json | None, leave: float = ALARM) -> Json:
        """Publish `body`, or with none delete the message at `url`. Returns the server's reply.

        Raises Reserved if no more than the share `leave` of the quota is left, or else Failure.
        """
        if pause_s := self._back_off.left_s:
            raise Failure(self._back_off.cause, retry_after_s=pause_s)
        if leave and self._count() <= leave * self._quota:
            raise Reserved("The rest of today's ntfy quota is kept for alarms.")
        method = "POST" if body else "DELETE"
        try:
            reply = fetch(url, body, timeout_s=TIMEOUT_S, token=self._token, method=method)
        except WebError as error:
            raise self._failure(error) from None
        self._back_off.clear()
        self._left -= 1
        return _object_in(reply)

    def _count(self) -> int:
        """How many messages are left today. The server knows of other senders in the house too."""
        with self._counting:
            if self._resets_at != next_reset():
                self._resets_at, self._left, self._recount_at = next_reset(), self._quota, -inf
            if time.monotonic() >= self._recount_at:
                self._recount_at = time.monotonic() + RECOUNT_S
                with suppress(Mistake, LookupError, TypeError, ValueError, OverflowError):
                    reply = fetch(self._account_url, timeout_s=TIMEOUT_S, token=self._token)
                    account = json_object(reply)
                    quota = int(account["limits"]["messages"])
                    left = int(account["stats"].get("messages_remaining", 0))
                    if quota > 0:
                        self._quota, self._left = quota, left
            return self._left

    def _failure(self, error: WebError) -> Failure:
        """What a failed request means. A server that has had too many is left alone by all."""
        failure = failure_of(error, "ntfy")
        if _object_in(error.body).get("code") == QUOTA_CODE:
            text = "The ntfy server takes no more messages today. The hub will try again later."
            failure = Failure(text, retry_after_s=error.retry_after_s or QUOTA_PAUSE_S)
        elif error.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            # This may hold for one topic alone, so only that output pauses.
            return Refused(str(failure), retry_after_s=DENIED_PAUSE_S)
        elif not error.may_pass:
            return Refused(str(failure))
        self._back_off.note(failure)
        return failure


@cache
def server_at(account_url: str, token: str | None) -> NtfyServer:
    """The one object for a server and a login. A quota is the whole house's, so it is shared."""
    return NtfyServer(account_url, token)


def _object_in(reply: bytes) -> Json:
    try:
        return json_object(reply)
    except Mistake:
        return {}
