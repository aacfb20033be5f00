"""Compares two runs' lines of "NAME RESULT PEAK-BYTES"."""

import sys
from pathlib import Path

before, after = (Path(name).read_text().splitlines() for name in sys.argv[1:])
for old, new in zip(before, after, strict=True):
    name, old_result, old_peak = old.split()
    _, new_result, new_peak = new.split()
    result = "same" if new_result == old_result else "another"
    peak = "lower" if int(new_peak) < int(old_peak) else "no lower"
    print(f"{name}: {result} result, {peak} peak ({old_peak} to {new_peak} bytes)")
