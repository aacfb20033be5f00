#!/usr/bin/env python3
"""Usage: query.py JSON-REPORT CONDITION...

Fails unless each Python condition holds. They see `report`, its `processes`, the
first `process`, and that one's `findings` and its `devices` by name.
"""

import json
import sys
from pathlib import Path

report = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
process = report["processes"][0]
names = {
    "report": report,
    "processes": report["processes"],
    "process": process,
    "findings": process["findings"],
    "devices": {device["device"]: device for device in process["devices"]},
    "MiB": 1 << 20,
    "number_in": lambda path: int(Path(path).read_text()),
}
for condition in sys.argv[2:]:
    if not eval(condition, names):
        sys.exit(f"{json.dumps(report, indent=1)}\nthis does not hold: {condition}")
