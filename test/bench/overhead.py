#!/usr/bin/env python3
"""Compares the CPU time and peak memory of tensorlife with stock clang-tidy's.

Stock clang-tidy runs one trivial check, so it measures the parse. The three
take turns, which spreads a busy machine's noise over all of them.
"""

from __future__ import annotations

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Cost:
    seconds: float
    megabytes: float


def measure(command: list[str]) -> Cost:
    with tempfile.TemporaryFile() as log:
        child = subprocess.Popen(command, stdout=log, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        output = log.read().decode(errors="replace")
    if child.returncode not in (0, 1) or "[clang-diagnostic-error]" in output:
        sys.exit(f"{output}\nerror: {command[0]} failed, so its cost means nothing")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def median(costs: list[Cost]) -> Cost:
    return Cost(
        statistics.median(cost.seconds for cost in costs),
        statistics.median(cost.megabytes for cost in costs),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "-p",
        dest="database",
        required=True,
        help="the folder with compile_commands.json",
    )
    parser.add_argument(
        "--build", type=Path, default=Path("build"), help="tensorlife's build folder"
    )
    parser.add_argument("--clang-tidy", default="clang-tidy-22")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("files", nargs="+")
    args = parser.parse_args()
    if args.runs < 1:
        parser.error("--runs must be at least 1")

    plugin = args.build.resolve() / "lib/libtensorlife-tidy.so"
    command = args.build / "bin/tensorlife"
    if not (plugin.exists() and command.exists()):
        parser.error(f"'{args.build}' holds no build; name one with --build")
    ways = {
        "stock": [args.clang_tidy, "--checks=-*,misc-unused-alias-decls"],
        "plugin": [args.clang_tidy, f"--load={plugin}", "--checks=-*,tensor-*"],
        "command": [str(command), "check"],
    }

    for file in args.files:
        costs: dict[str, list[Cost]] = {name: [] for name in ways}
        for _ in range(args.runs):
            for name, way in ways.items():
                costs[name].append(
                    measure([*way, "--config={}", "-p", args.database, file])
                )

        print(f"{file}, median of {args.runs}")
        stock = median(costs["stock"])
        for name, samples in costs.items():
            cost = median(samples)
            seconds = [sample.seconds for sample in samples]
            print(
                f"  {name:8}{cost.seconds:6.2f} s {cost.seconds / stock.seconds - 1:+6.1%}"
                f" ({min(seconds):.2f} to {max(seconds):.2f})"
                f"{cost.megabytes:7.0f} MiB {cost.megabytes / stock.megabytes - 1:+6.1%}"
            )


if __name__ == "__main__":
    main()
