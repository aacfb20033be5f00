"""Reads the live bytes over time from a trace. See runtime/TraceFormat.h."""

import struct
from dataclasses import dataclass, field
from pathlib import Path

_HEADER = struct.Struct("<8sI4x16xQ8x16xQQ16xi68x8xI4x8xQQ")
_POOL = struct.Struct("<I132x")
_SITE = struct.Struct("<4xB115x")
_EVENT = struct.Struct("<16xQ8xIB3x")
_POOLS_OFFSET = 248
_MEMORIES = ["cpu", "cuda", "pinned"]
_ALLOCATE, _FREE, _MARKED_STEP = 1, 2, 3


@dataclass
class Timeline:
    """The live bytes after each event, by step. The last list follows all steps."""

    steps: list[list[int]] = field(default_factory=lambda: [[0]])

    @property
    def peaks(self) -> list[int]:
        return [max(step) for step in self.steps]

    @property
    def peak(self) -> int:
        return max(self.peaks)


def read_timeline(path: Path, memory: str) -> tuple[int, Timeline]:
    """Returns a process's rank, and its use of one kind of memory."""
    data = path.read_bytes()
    magic, version, sites_at, events_at, room, rank, pool_count, site_count, count = (
        _HEADER.unpack_from(data)
    )
    if (magic, version) != (b"TLTRACE\n", 2) or count * _EVENT.size > room:
        raise ValueError(f"{path} is not the whole trace of a run")

    def table(layout: struct.Struct, offset: int, rows: int) -> list[tuple[int, ...]]:
        return list(layout.iter_unpack(data[offset : offset + rows * layout.size]))

    pools = [_MEMORIES[kind] for (kind,) in table(_POOL, _POOLS_OFFSET, pool_count)]
    counts = [pools[pool] == memory for (pool,) in table(_SITE, sites_at, site_count)]
    timeline, live = Timeline(), 0
    for size, site, kind in table(_EVENT, events_at, count):
        if kind == _MARKED_STEP:
            timeline.steps.append([live])
        elif kind in (_ALLOCATE, _FREE) and counts[site]:
            live += size if kind == _ALLOCATE else -size
            timeline.steps[-1].append(live)
    return max(rank, 0), timeline
