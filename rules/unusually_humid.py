"""True while the bedroom is far more humid than its own average of the last day or so."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

SAMPLE_EVERY = timedelta(minutes=10)
SAMPLES_A_DAY = 144


def trigger(
    time: datetime,
    sensors: Mapping[str, float | None],
    activities: Mapping[str, bool],
    blackboard: dict[str, Any],
) -> bool:
    # Whatever must outlive a restart goes on the blackboard, not in a variable.
    humidity = sensors["bedroom.humidity"]
    if humidity is None:  # Unknown is not "back to normal".
        return bool(blackboard.get("unusual"))
    usual = blackboard.setdefault("usual", humidity)
    if time - blackboard.setdefault("sampled", time) >= SAMPLE_EVERY:
        blackboard["usual"] = usual + (humidity - usual) / SAMPLES_A_DAY
        blackboard["sampled"] = time
    blackboard["unusual"] = humidity > usual + (15 if blackboard.get("unusual") else 20)
    return bool(blackboard["unusual"])
