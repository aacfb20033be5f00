#!/usr/bin/env python3
"""Usage: query_page.py PAGE CONDITION...

Replays the first view of a page as its script would, and fails unless that reaches the
peak and each Python condition holds. They see `data`, `view`, its `totals` and `floors`
by point, `peak_lines` as pairs of a place and its bytes, and `source`, all of the
source lines in one text.
"""

import base64
import collections
import hashlib
import json
import re
import sys
from pathlib import Path

page = Path(sys.argv[1]).read_text(encoding="utf-8")
embedded, script = re.findall(r"<script[^>]*>(.*?)</script>", page, re.DOTALL)
digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
assert f"script-src 'sha256-{digest}'" in page, "a browser would refuse the script"

data = json.loads(embedded)
view = data["views"][0]
counters = [0] * (2 * len(view["sites"]))
sums = [0, 0]
totals, floors = [], []
peak_lines: collections.Counter[str] = collections.Counter()
for point, change in enumerate(view["points"]):
    pairs = view["changes"][change]
    for counter, difference in zip(pairs[::2], pairs[1::2]):
        counters[counter] += difference
        sums[counter % 2] += difference
        assert counters[counter] >= 0
    totals.append(sums[0])
    floors.append(sums[0] - sums[1])
    if point == view["peakPoint"]:
        for site, live in zip(view["sites"], counters[::2]):
            peak_lines[data["stacks"]["frames"][site[1]][0]] += live
assert totals[view["peakPoint"]] == max(totals) == view["peakBytes"]

sources = data["stacks"]["sources"]
names = {
    "data": data,
    "view": view,
    "totals": totals,
    "floors": floors,
    "peak_lines": peak_lines.most_common(),
    "source": "\n".join(line for each in sources for line in each["lines"].values()),
    "MiB": 1 << 20,
}
for condition in sys.argv[2:]:
    if not eval(condition, names):
        sys.exit(f"this does not hold: {condition}")
