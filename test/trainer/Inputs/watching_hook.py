"""Tells what the collector does in each step, and leaves in the way that LEAVE names."""

import atexit
import gc
import os
import sys

_leave = os.environ.get("LEAVE")
_full_collections: list[int] = []
_step = 0

if os.environ.get("STARTS_OFF"):
    gc.disable()


def _count(phase: str, details: dict[str, int]) -> None:
    if phase == "stop" and details["generation"] == 2:
        _full_collections.append(_step)


def on_step(step: int, loss: float) -> bool | None:
    global _step
    _step = step
    if step == 1:
        print(f"loss {loss:.0f}, enabled {gc.isenabled()}")
    if step == 3 and _leave == "raise":
        raise ValueError("out of patience")
    if step == 3 and _leave == "exit":
        sys.exit()
    return False if step == 3 and _leave == "stop" else None


@atexit.register
def _report() -> None:
    print(f"after {_step} steps: collected at {_full_collections},", end=" ")
    print(f"enabled {gc.isenabled()}, frozen {gc.get_freeze_count()}")


gc.callbacks.append(_count)
