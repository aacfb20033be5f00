#!/usr/bin/env python3
"""Measures the time from an edit of Python to its diagnostics, beside a cold check.

The two take turns, so that other load on the machine hits both alike. An edit
appends a statement.
"""

from __future__ import annotations

import argparse
import statistics
import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))
from python_editor import PythonEditor  # noqa: E402


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("files", nargs="+", help="relative to the project")
    parser.add_argument("--command", type=Path, default="build/bin/tensorlife")
    parser.add_argument("--edits", type=int, default=9)
    args = parser.parse_args()
    root, command = args.project.resolve(), args.command.resolve()
    for name in args.files:
        text = (root / name).read_text()
        edits, checks = [], []
        with PythonEditor(command, root) as editor:
            shown = editor.show(root / name)
            for edit in range(args.edits):
                start = time.perf_counter()
                editor.show(root / name, f"{text}edit = {edit}\n")
                edits.append(time.perf_counter() - start)

                start = time.perf_counter()
                cold = [command, "check", "--no-cache", "."]
                subprocess.run(cold, cwd=root, capture_output=True, check=False)
                checks.append(time.perf_counter() - start)
        one, whole = statistics.median(edits), statistics.median(checks)
        print(
            f"{name}: {text.count(chr(10))} lines, {len(shown)} diagnostics; an edit "
            f"{1000 * one:.0f} ms, a cold check {1000 * whole:.0f} ms, {one / whole:.0%}",
            flush=True,
        )


if __name__ == "__main__":
    main()
