"""The floor for replay: parse a timeline's rows and their times, and do nothing with them."""

import csv
import sys
from datetime import datetime

with open(sys.argv[1]) as file:
    for time, _sensor, _value in list(csv.reader(file))[1:]:
        datetime.fromisoformat(time).timestamp()
