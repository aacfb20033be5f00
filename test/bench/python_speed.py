#!/usr/bin/env python3
"""Measures the CPU time of a cold check of Python, beside Ruff's and torch-preflight's.

The commands take turns, so that other load on the machine hits all alike.
"""

from __future__ import annotations

import argparse
import os
import statistics
import subprocess
import sys
from pathlib import Path


def measure(command: list[str], folder: Path) -> tuple[float, int]:
    """CPU seconds and peak MiB."""
    quiet = subprocess.DEVNULL
    child = subprocess.Popen(command, cwd=folder, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode not in (0, 1):
        sys.exit(f"{' '.join(command)} exited with {child.returncode} in {folder}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", type=Path, nargs="+")
    parser.add_argument("--command", type=Path, default="build/bin/tensorlife")
    parser.add_argument("--ruff", default="ruff")
    parser.add_argument("--preflight", help="the torch-preflight command, if any")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    commands = {
        "tensorlife": [str(args.command.resolve()), "check", "--no-cache", "-j1", "."],
        "Ruff": [args.ruff, "check", "--no-cache", "--isolated", "--select=ALL", "."],
    }
    commands["Ruff"].append("--output-format=concise")
    if args.preflight:
        commands["torch-preflight"] = [args.preflight, "check", "-j1", "."]

    print("| Project | Lines | Command | CPU time | Lines a second | Memory |")
    print("|---|---|---|---|---|---|")
    for project in args.projects:
        lines = sum(file.read_bytes().count(b"\n") for file in project.rglob("*.py"))
        runs: dict[str, list[tuple[float, int]]] = {name: [] for name in commands}
        for _ in range(args.runs):
            for name, command in commands.items():
                runs[name].append(measure(command, project))
        for name, measured in runs.items():
            seconds = statistics.median(seconds for seconds, _ in measured)
            memory = max(memory for _, memory in measured)
            print(
                f"| {project.name} | {lines:,} | {name} | {seconds:.1f} s "
                f"| {lines / seconds:,.0f} | {memory} MiB |"
            )


if __name__ == "__main__":
    main()
