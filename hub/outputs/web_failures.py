"""What a web server's error means for the output that made the request."""

from http import HTTPStatus

from hub.home.web import WebError
from hub.outputs.delivery import Failure

TOO_MANY_PAUSE_S = 5  # After a 429 that names no time. ntfy allows one request in this time.


def failure_of(error: WebError, kind: str) -> Failure:
    """What an output's failed request means: its cause, its remedy, and when to try again."""
    text = f"The {kind} server failed: {error}."
    if error.status == HTTPStatus.TOO_MANY_REQUESTS:
        pause_s = TOO_MANY_PAUSE_S if error.retry_after_s is None else error.retry_after_s
        return Failure(f"{text} The hub will try again later.", retry_after_s=pause_s)
    remedy = "its url and token in home.toml"
    if not error.may_pass:
        return Failure(f"{text} Check {remedy}.")
    text = f"{text} Check the network, and {remedy}."
    return Failure(text, may_pass=True, retry_after_s=error.retry_after_s)
