"""Python runs this at its start if the folder is in PYTHONPATH. It puts the wall clock forward.

The file named by REHEARSAL_CLOCK holds the seconds to add, so all processes leap together.
"""

import mmap
import os
import time

with open(os.environ["REHEARSAL_CLOCK"], "r+b") as file:
    ahead_s = memoryview(mmap.mmap(file.fileno(), 8)).cast("d")
real_time = time.time
time.time = lambda: real_time() + ahead_s[0]
