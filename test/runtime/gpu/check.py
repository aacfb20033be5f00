"""Checks the shim and the rules about streams on a CUDA device."""

from __future__ import annotations

import argparse
import collections
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NoReturn

from cases import Case, all_cases
from expectations import find_mismatch
from toolchain import CXX, NVCC, ROOT, build

# Whatever hangs, the whole takes less than ten minutes.
DEADLINE = time.monotonic() + 570
CASE_SECONDS = 180
# Each process takes about 1 GiB of the device.
MAX_JOBS = 4


def give_up(reason: str) -> NoReturn:
    print(f"error: {reason}", file=sys.stderr)
    sys.exit(2)


def execute(command: list[object], **variables: str) -> tuple[int, str]:
    result = subprocess.run(
        [str(word) for word in command],
        env={**os.environ, **variables},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        timeout=min(CASE_SECONDS, DEADLINE - time.monotonic()),
        check=False,
    )
    return result.returncode, result.stdout


def count_devices(variables: dict[str, str]) -> int:
    question = """if True:
        import torch
        print("torch", torch.__version__, "on", torch.cuda.get_device_name())
        print(torch._C._cuda_getDeviceCount())"""
    status, output = execute([sys.executable, "-c", question], **variables)
    lines = output.splitlines() or ["it crashed"]
    if status:
        give_up(
            f"{sys.executable} cannot use a CUDA device through torch: {lines[-1]}\n"
            "Name another Python in PYTHON, or pass --doubles."
        )
    print(lines[-2])
    return int(lines[-1])


def find_failure(case: Case, folder: Path, doubles: dict[str, str]) -> str | None:
    traces = tempfile.mkdtemp(dir=folder)
    preloads = [str(folder / "libtensorlife-rt.so"), doubles.get("LD_PRELOAD", "")]
    variables = doubles | case.variables
    variables |= {
        "LD_PRELOAD": ":".join(filter(None, preloads)),
        "PYTHONPATH": os.pathsep.join(
            filter(None, [str(ROOT / "runtime/python"), os.getenv("PYTHONPATH")])
        ),
        "TENSORLIFE_TRACE": traces,
        "TENSORLIFE_TRACE_SIZE": "16MiB",
    }
    try:
        status, output = execute(case.command, **variables)
        verdict, report = execute([folder / "judge", traces])
    except subprocess.TimeoutExpired:
        return "it ran out of time"

    # A program may work out a line that the report has to have.
    wanted = re.findall(r"^expect: (.*)", output, re.MULTILINE)
    problem = None
    if status != case.status:
        problem = f"the program's status is {status}"
    elif case.verdict not in (None, verdict):
        problem = f"the report's status is {verdict}, and not {case.verdict}"
    elif not set(wanted) <= set(report.splitlines()):
        problem = "the totals differ"
    elif case.expectations:
        source, prefix = case.expectations
        problem = find_mismatch(source.read_text("utf-8"), prefix, output + report)
    return problem and f"{problem}\n{output}{report}"


def check(folder: Path, on_doubles: bool, only: str) -> int:
    doubles = {}
    if on_doubles:
        doubles["LD_LIBRARY_PATH"] = str(folder)
        doubles["LD_PRELOAD"] = str(folder / "libcudart-fake.so")
    # A missing device shows before the build, and its double needs the build.
    devices = 0 if on_doubles else count_devices({})
    print("building", flush=True)
    try:
        build(folder, on_doubles)
    except subprocess.CalledProcessError:
        give_up("the build failed")
    devices = devices or count_devices(doubles)

    counts: collections.Counter[str] = collections.Counter()
    cases = [
        case for case in all_cases(folder, devices, on_doubles) if only in case.name
    ]
    with ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), MAX_JOBS)) as pool:
        details = pool.map(
            lambda case: case.why_skipped or find_failure(case, folder, doubles), cases
        )
        for case, detail in zip(cases, details):
            outcome = (
                "skipped" if case.why_skipped else "failed" if detail else "passed"
            )
            counts[outcome] += 1
            print(
                f"{outcome:8}{case.name}{f': {detail}' if detail else ''}", flush=True
            )
    print(
        ", ".join(f"{counts[each]} {each}" for each in ("passed", "failed", "skipped")),
        "on the test doubles" if on_doubles else "on a real device",
    )
    return 1 if counts["failed"] else 0 if counts["passed"] else 2


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/test-gpu", description=__doc__)
    parser.add_argument(
        "--doubles", action="store_true", help="run what can be on CUDA's test doubles"
    )
    parser.add_argument(
        "--only",
        default="",
        metavar="TEXT",
        help="run the cases with this in their name",
    )
    arguments = parser.parse_args()
    for tool in (CXX[0], NVCC, "addr2line", "nm", "readelf"):
        if not shutil.which(tool):
            give_up(f"'{tool}' is missing; CXX and NVCC name the compilers")
    with tempfile.TemporaryDirectory(prefix="tensorlife-gpu-") as folder:
        return check(Path(folder), arguments.doubles, arguments.only)


if __name__ == "__main__":
    sys.exit(main())
