"""Logging for something that can fail for a long time, such as a network or a disk."""

import logging

log = logging.getLogger("nudgehub")


class Outage:
    """Logs the first failure of an outage and the recovery that ends it, and nothing in between.

    Report every attempt. The messages are formatted as `logging` formats them:

        try:
            fetch_weather()
        except WebError as error:
            outage.failed("No weather: %s", error)
        else:
            outage.recovered("The weather is back")
    """

    def __init__(self) -> None:
        self.ongoing = False

    def failed(self, message: str, *values: object) -> None:
        """Log a warning, unless this outage has been logged already."""
        if not self.ongoing:
            self.ongoing = True
            log.warning(message, *values)

    def recovered(self, message: str, *values: object) -> None:
        """End the outage and log that. Does nothing if there was no outage."""
        if self.ongoing:
            self.ongoing = False
            log.info(message, *values)
