"""What is going on in the home, recognised as readings arrive."""

from hub.core.activities.places import undetectable
from hub.core.activities.recogniser import Recogniser

__all__ = ["Recogniser", "undetectable"]
