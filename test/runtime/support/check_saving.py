"""Usage: check_saving.py BEFORE AFTER

Takes the JSON reports of a program and of its repaired form. Fails unless the first
has one finding, whose saving is within 10% of what the repair saved.
"""

import json
import sys
from pathlib import Path

before, after = (json.loads(Path(p).read_text())["processes"][0] for p in sys.argv[1:])
(finding,) = before["findings"]
saved = before["devices"][0]["peak_bytes"] - after["devices"][0]["peak_bytes"]
if abs(finding["saved_bytes"] - saved) > saved / 10:
    sys.exit(f"predicted {finding['saved_bytes']} bytes, but the repair saved {saved}")
