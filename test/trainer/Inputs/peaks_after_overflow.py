"""Usage: peaks_after_overflow.py TRACE OUTPUT

Holds the peak of each step after an overflow against that of the step before it.
"""

import re
import sys
from pathlib import Path

from timelines import read_timeline

_, timeline = read_timeline(Path(sys.argv[1]), "cpu")
output = Path(sys.argv[2]).read_text()
skipped = [int(step) for step in re.findall(r"step (\d+) .* overflow", output)]
peaks = dict(enumerate(timeline.peaks[:-1], start=1))
for step in skipped:
    if {step - 1, step + 1}.isdisjoint(skipped) and step + 1 in peaks:
        verdict = "higher" if peaks[step + 1] > peaks[step - 1] else "no higher"
        print(f"after the overflow in step {step}, the peak is {verdict}")
