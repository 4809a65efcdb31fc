"""The weather from Open-Meteo, published as readings. It is sent nothing but rough coordinates."""

import contextlib
import json
import threading
import time
from collections.abc import Callable
from typing import Any

from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.outage import Outage
from hub.home.problems import Mistake
from hub.home.times import iso
from hub.home.versioned_file import VersionedFile
from hub.home.web import WebError, fetch
from hub.messages.codec import json_object

ADDRESS = "https://api.open-meteo.com/v1/forecast"
FORMAT = 1
EVERY_S = 30 * 60.0
RETRY_S = 5 * 60.0
USABLE_S = 3 * 3600
HOURS_AHEAD = 6
FIRST_WET_CODE = 51  # WMO codes below this are clear, cloud or fog; from here on something falls.


def read_forecast(reply: bytes) -> dict[str, Any]:
    """The values of the three weather channels in Open-Meteo's reply. A missing one is None."""
    forecast = json_object(reply)
    try:
        now = forecast["current"]
        code = _number_within(now.get("weather_code"), 0, 99)
        chances = forecast.get("hourly", {}).get("precipitation_probability", [])[:HOURS_AHEAD]
        known = [chance for chance in chances if _number_within(chance, 0, 100) is not None]
        return {
            "temperature": _number_within(now.get("temperature_2m"), -90, 60),
            "rain_chance": max(known, default=None),
            "wet": None if code is None else code >= FIRST_WET_CODE,
        }
    except (LookupError, TypeError, AttributeError):
        raise Mistake("its reply is not a forecast") from None


def _number_within(value: Any, low: float, high: float) -> float | None:
    """`value` if it is a number from `low` to `high`, or else None."""
    return value if type(value) in (int, float) and low <= value <= high else None


class Weather:
    """Fetches the forecast in a thread, and calls `publish(channel, payload)` with each reading.

    The readings are to be retained, and `publish` may be called from any thread.
    """

    def __init__(
        self, folder: Folder, home: Home, publish: Callable[[str, dict[str, object]], object]
    ) -> None:
        self._home = home
        self._publish = publish
        self._cache = VersionedFile(folder.state / "weather.json", version=FORMAT, is_cache=True)
        # About a kilometre: as fine as the forecast, and too coarse to name a house.
        self._place = f"latitude={home.latitude:.2f}&longitude={home.longitude:.2f}"
        self._latest = self._cache.read(self._parse_cache)
        self._stop = threading.Event()
        threading.Thread(target=self._keep_refreshing, name="weather", daemon=True).start()

    def connected(self) -> None:
        """Publish the latest forecast if it is recent. A restarted broker may have lost it."""
        at, values = self._latest or (0.0, {})
        if 0 <= time.time() - at < USABLE_S:
            for name, value in values.items():
                reading = {"value": value, "at": iso(at, self._home.timezone)}
                if value is None:
                    reading["reason"] = "the forecast does not give it"
                self._publish(f"weather.{name}", reading)

    def close(self) -> None:
        self._stop.set()

    def _keep_refreshing(self) -> None:
        """Fetch the forecast every half hour until closed, and sooner after a passing failure."""
        age_s = time.time() - self._latest[0] if self._latest else EVERY_S
        wait_s = EVERY_S - age_s if 0 <= age_s < EVERY_S else 0
        outage = Outage()
        while not self._stop.wait(wait_s):
            try:
                self._refresh()
            except Mistake as mistake:
                outage.failed("No weather from Open-Meteo: %s. Rules go on without it.", mistake)
                refused = isinstance(mistake, WebError) and not mistake.may_pass
                wait_s = EVERY_S if refused else RETRY_S
            else:
                outage.recovered("The weather is back")
                wait_s = EVERY_S

    def _refresh(self) -> None:
        """Fetch the forecast once, cache it and publish it. Raises Mistake."""
        wanted = "current=temperature_2m,weather_code&hourly=precipitation_probability"
        url = f"{ADDRESS}?{self._place}&{wanted}&forecast_hours={HOURS_AHEAD}"
        reply = fetch(url, timeout_s=20)
        at = time.time()
        values = read_forecast(reply)
        if self._stop.is_set():
            return
        self._latest = at, values
        with contextlib.suppress(OSError):  # The cache only saves a request after a restart.
            self._cache.write({"place": self._place, "at": at, "reply": json.loads(reply)})
        self.connected()

    def _parse_cache(self, stored: dict[str, Any]) -> tuple[float, dict[str, Any]] | None:
        """When the cached forecast was fetched, and its values. None if it is for another place."""
        if stored["place"] != self._place:
            return None
        return float(stored["at"]), read_forecast(json.dumps(stored["reply"]).encode())
