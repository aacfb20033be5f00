"""Usage: pack_trace.py FOLDER TRACE...

Copies traces without the unused space between their regions, as a fuzzer's seeds.
The fuzzer repairs the checksums.
"""

import struct
import sys
from pathlib import Path

HEADER_BYTES, REGIONS_AT, COUNTS_AT, SITE_BYTES, EVENT_BYTES = 8192, 16, 184, 120, 40
WINDOW_AT, LIFE_BYTES = 6776, 64

for path in map(Path, sys.argv[2:]):
    data = path.read_bytes()
    catalog, sites, events, checkpoints = struct.unpack_from("<4Q", data, COUNTS_AT)
    sizes = (catalog, sites * SITE_BYTES, checkpoints, events * EVENT_BYTES)
    packed = bytearray(data[:HEADER_BYTES])
    for number, size in enumerate(sizes):
        (offset,) = struct.unpack_from("<Q", data, REGIONS_AT + 16 * number)
        struct.pack_into("<2Q", packed, REGIONS_AT + 16 * number, len(packed), size)
        packed += data[offset : offset + size]
    offset, _, lives = struct.unpack_from("<3Q", data, WINDOW_AT)
    struct.pack_into("<2Q", packed, WINDOW_AT, len(packed), lives * LIFE_BYTES)
    packed += data[offset : offset + lives * LIFE_BYTES]
    (Path(sys.argv[1]) / path.name).write_bytes(packed)
