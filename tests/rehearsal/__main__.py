"""Run the hub with an invented resident, an emulated Telegram and a clock that can leap."""

import argparse
import sys
from pathlib import Path

from hub.home.problems import Mistake
from tests.rehearsal.stage import run

parser = argparse.ArgumentParser("python -m tests.rehearsal", description=__doc__)
parser.add_argument("folder", type=Path, help="a new folder, for the home and its commands")
try:
    run(parser.parse_args().folder.absolute())
except (Mistake, OSError) as mistake:
    sys.exit(str(mistake))
