#!/usr/bin/env python3
"""Runs a program until a slow leak exhausts its memory, and times the report.

Run it after scripts/test, which builds the program.
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--build", type=Path, default=Path(__file__).parents[2] / "build")
parser.add_argument("--events", type=float, default=1e9)
options = parser.parse_args()
build = options.build.resolve()

with tempfile.TemporaryDirectory() as folder:
    trace = Path(folder, "trace")
    program = subprocess.Popen(
        [build / "test/runtime/blocks", "run-out", str(int(options.events))],
        cwd=folder,
        env={
            "LD_PRELOAD": str(build / "lib/libtensorlife-rt.so"),
            "TENSORLIFE_TRACE": str(trace),
        },
    )
    usage = os.wait4(program.pid, 0)[2]
    begin = time.monotonic()
    subprocess.run([build / "bin/tensorlife", "report", trace], check=False)
    print(f"report:  {time.monotonic() - begin:.2f} s")
    print(f"trace:   {trace.stat().st_size >> 20} MiB")
    print(f"program: {usage.ru_utime + usage.ru_stime:.0f} s of CPU time")
    print(f"         {usage.ru_maxrss >> 10} MiB resident, the mapped trace included")
