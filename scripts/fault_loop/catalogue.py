"""The five faults: what the checker has to say of each, and a run that shows it."""

from dataclasses import dataclass
from pathlib import Path

HOOK = Path(__file__).with_name("experiment_log.py")


@dataclass(frozen=True)
class Fault:
    name: str
    checks: tuple[str, ...]  # One for each finding, in alphabetical order.
    flags: str
    small_flags: str
    wastes_memory: bool = True


FAULTS = [
    Fault(
        "stage-store",
        ("tensor-container-outlives-loop",),
        "--stages 2 --layers 4 --batch 32 --validation-batches 8"
        " --steps 12 --epoch-steps 4",
        "--stages 2 --layers 4 --width 64 --steps 4 --epoch-steps 2",
    ),
    Fault(
        "step-log",
        ("tensor-container-outlives-loop", "tensor-undetached-log"),
        "--steps 150 --epoch-steps 50",
        "--width 32 --length 16 --steps 30",
    ),
    Fault(
        "master-grad",
        ("tensor-allocate-before-free",),
        "--layers 8 --width 512 --batch 2 --length 16 --steps 6",
        "--layers 8 --width 128 --batch 1 --length 4 --steps 3",
    ),
    Fault(
        "segments",
        ("tensor-inplace-transfer",),
        "--layers 1 --width 64 --batch 64 --length 8 --steps 600 --epoch-steps 600",
        "--layers 1 --width 16 --length 8 --steps 100",
    ),
    Fault(
        "collector",
        ("tensor-unrestored-mode",),
        "--steps 120",
        "--width 16 --length 4 --steps 12",
        wastes_memory=False,
    ),
]
