"""A hook for the reference trainer that stands in for an experiment's logger.

It loads a large table once, and keeps a tree of records for each recent step. The
trees have links to their parents, so only the cyclic collector frees them.
"""

import atexit
import gc
import os
from collections import deque

_STOP_AT = int(os.environ.get("STOP_AT_STEP", "0"))
_TABLE = {index: [index] for index in range(200_000)}


class Record:
    def __init__(self, parent: "Record | None", value: float) -> None:
        self.parent = parent
        self.value = value
        self.children: list[Record] = []
        if parent:
            parent.children.append(self)


_recent: deque[Record] = deque(maxlen=2)


def on_step(step: int, loss: float) -> bool:
    root = Record(None, loss)
    for sample in range(5_000):
        Record(root, loss * _TABLE[sample][0])
    _recent.append(root)
    return step != _STOP_AT


atexit.register(lambda: print("collector", "on" if gc.isenabled() else "off"))
