"""Usage: compare_savings.py FINDINGS.json PEAKS-BEFORE PEAKS-AFTER

Holds each finding's predicted saving against the one that libtorch reported.
"""

import json
import sys
from pathlib import Path

SCALARS = 4096


def read_peaks(path: str) -> dict[str, int]:
    rows = map(str.split, Path(path).read_text().splitlines())
    return {name: int(peak) for name, _, peak in rows}


before, after = read_peaks(sys.argv[2]), read_peaks(sys.argv[3])
findings = json.loads(Path(sys.argv[1]).read_text())["findings"]
for name in before:
    for cost in (found["trace"] for found in findings if found["function"] == name):
        saved, predicted = before[name] - after[name], cost["off_peak_bytes"]
        verdict = "right" if abs(predicted - saved) <= saved / 10 + SCALARS else "wrong"
        print(f"{name}: {verdict}; saved {saved}, predicted {predicted}, ", end="")
        print(f"held {cost['held_bytes']}")
