#!/usr/bin/env python3
"""Compares the CPU time that the shim, heaptrack and PyTorch's own profiling add.

Run it with a Python that has PyTorch, after scripts/test. Each tool gets a process
of its own, and they take turns at short pieces of the same work, so a busy machine
slows them alike. What the tools do in other processes or at the end is left out.
"""

from __future__ import annotations

import argparse
import importlib.util
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ALLOCATIONS = 2000  # In each turn of the workloads that only allocate.
WORKLOADS = ("empty-c++", "empty", "empty-cuda", "transformer", "tiny-mlp")
# These need a real device, and are timed by the clock.
GPU_WORKLOADS = ("transformer-gpu", "large-transformer-gpu")
TOOLS = ("none", "none again", "tensorlife", "heaptrack", "pytorch")


def compile_worker(scratch: Path) -> Path:
    spec = importlib.util.find_spec("torch")
    if not spec or not spec.origin:
        sys.exit(f"error: {sys.executable} has no PyTorch")
    torch = Path(spec.origin).parent
    worker = scratch / "worker"
    subprocess.run(
        ["c++", "-std=c++20", "-O2", "-g", f"-I{torch}/include", "-o", str(worker)]
        + [f"{HERE}/shim_worker.cpp", f"-L{torch}/lib", f"-Wl,-rpath,{torch}/lib"]
        + ["-Wl,--allow-shlib-undefined", "-ltorch_cpu", "-lc10"],
        check=True,
    )
    return worker


def start(
    workload: str, tool: str, options: argparse.Namespace, scratch: Path
) -> subprocess.Popen[str]:
    build = options.build
    environment = {**os.environ, "OMP_NUM_THREADS": "1"}
    command = [sys.executable, str(HERE / "shim_worker.py"), workload, tool]
    if workload == "empty-c++":
        command = [str(scratch / "worker")]
    if workload == "empty-cuda":
        doubles = build / "test" / "runtime"
        environment["LD_LIBRARY_PATH"] = str(doubles)
        environment["LD_PRELOAD"] = str(doubles / "libcudart-fake.so")
    if tool == "tensorlife":
        command = [
            f"{build}/bin/tensorlife",
            "run",
            f"--trace={scratch}/trace",
            f"--trace-size={options.trace_size}",
            *command,
        ]
    if tool == "heaptrack":
        command = ["heaptrack", "--raw", "-o", f"{scratch}/heaptrack", *command]
    return subprocess.Popen(
        [*command, str(ALLOCATIONS)],
        env=environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    )


def take_turn(worker: subprocess.Popen[str]) -> float:
    assert worker.stdin and worker.stdout
    print(file=worker.stdin, flush=True)
    for line in worker.stdout:
        if line.startswith("seconds "):
            return float(line.split()[1])
    sys.exit(f"error: {worker.args!r} failed")


def measure(workload: str, options: argparse.Namespace, scratch: Path) -> None:
    tools = [
        tool
        for tool in TOOLS
        # heaptrack sees only the allocator's segments, and the profiler is Python's.
        if (tool, workload)
        not in {("heaptrack", "empty-cuda"), ("pytorch", "empty-c++")}
        and (tool != "heaptrack" or shutil.which("heaptrack"))
        and (tool in TOOLS[:3] or not options.no_peers)
    ]
    seconds: dict[str, list[float]] = {tool: [] for tool in tools}
    for _ in range(options.launches):
        workers = {tool: start(workload, tool, options, scratch) for tool in tools}
        for turn in range(options.warm_up + options.turns):
            for tool in tools[turn % len(tools) :] + tools[: turn % len(tools)]:
                taken = take_turn(workers[tool])
                if turn >= options.warm_up:
                    seconds[tool].append(taken)
        for tool, worker in workers.items():
            worker.communicate()
            if tool == "tensorlife" and worker.returncode != 0:
                sys.exit("error: the run was not observed, or not clean")

    base = statistics.median(seconds["none"])
    for tool in tools[1:]:
        added = statistics.median(a - b for a, b in zip(seconds[tool], seconds["none"]))
        if workload.startswith("empty"):
            cost = (
                f"{added / ALLOCATIONS * 1e9:+8.0f} ns for each allocation and its free"
            )
            cost += f", on {base / ALLOCATIONS * 1e9:.0f} ns"
        else:
            cost = f"{added / base:+8.1%} of a turn of {base * 1e3:.1f} ms"
        print(f"{workload:12} {tool:11} {cost}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=HERE.parents[1] / "build")
    parser.add_argument(
        "--workload", action="append", choices=WORKLOADS + GPU_WORKLOADS
    )
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--launches", type=int, default=3)
    parser.add_argument("--warm-up", type=int, default=10)
    parser.add_argument("--trace-size", default="64MiB", help="sets the first window")
    parser.add_argument("--turns", type=int, default=60)
    options = parser.parse_args()
    options.build = options.build.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        for workload in options.workload or WORKLOADS:
            if workload == "empty-c++":
                compile_worker(Path(scratch))
            measure(workload, options, Path(scratch))


if __name__ == "__main__":
    main()
