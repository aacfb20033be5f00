"""Usage: read_snapshot.py FILE...

Prints what PyTorch's tools make of each memory snapshot.
"""

import pickle
import sys
from pathlib import Path

from torch.cuda import _memory_viz

for path in sys.argv[1:]:
    snapshot = pickle.loads(Path(path).read_bytes())
    print(_memory_viz.segsum(snapshot))
    print(_memory_viz.trace(snapshot)[:100])
    assert "<script" in _memory_viz.trace_plot(snapshot)
    for frame in snapshot["device_traces"][0][0]["frames"]:
        print("frame:", frame["filename"], frame["name"])
