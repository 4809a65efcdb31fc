"""Let time pass in a rehearsal, and decide what happens in the house.

house wait 7 days               stops early when an alarm rings a phone, unless --through
house until Monday 07:30        the same, up to a time
house she well                  she lives her ordinary day, and answers doses and messages
house she forgetful             she lives that day, and answers nothing
house she fallen                she stops moving, wherever she is
house she out                   she leaves by the front door, and stays out
house set pillbox.battery 5     a sensor reports a value, written as in a timeline
house kill pillbox              it sends nothing, until `house mend pillbox`
house power off                 the hub is off, until `house power on`
house now                       the date and the time
"""

import argparse
import json
import sys
from urllib.request import ProxyHandler, Request, build_opener

LONGEST_S = 4 * 3600

parser = argparse.ArgumentParser(
    "house", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
)
parser.add_argument("action")
parser.add_argument("words", nargs="*")
parser.add_argument("--through", action="store_true", help="do not stop for an alarm")
parser.add_argument("--port", type=int, required=True, help=argparse.SUPPRESS)
asked = parser.parse_intermixed_args()
request = Request(f"http://127.0.0.1:{asked.port}/house", json.dumps(vars(asked)).encode())
try:
    with build_opener(ProxyHandler({})).open(request, timeout=LONGEST_S) as reply:
        answer = json.load(reply)
except OSError as error:
    sys.exit(f"The rehearsal does not answer ({error}). Start a new one.")
if "mistake" in answer:
    sys.exit(answer["mistake"])
print("\n".join(answer["lines"]))
