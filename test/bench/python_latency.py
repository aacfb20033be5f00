#!/usr/bin/env python3
"""Measures the time from an edit of Python to its diagnostics, beside a cold check.

The two take turns, so that other load on the machine hits both alike. An edit
appends a statement. The first diagnostics may be a preview, and the answer to a
request for quick fixes comes with the whole project's.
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

TOP = {"line": 0, "character": 0}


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
        first, final, checks = [], [], []
        with PythonEditor(command, root) as editor:
            shown = editor.show(root / name)
            for edit in range(args.edits):
                start = time.perf_counter()
                editor.show(root / name, f"{text}edit = {edit}\n")
                first.append(time.perf_counter() - start)
                editor.actions(root / name, {"start": TOP, "end": TOP}, [])
                final.append(time.perf_counter() - start)

                start = time.perf_counter()
                check = [command, "check", "--no-cache", "."]
                subprocess.run(check, cwd=root, capture_output=True, check=False)
                checks.append(time.perf_counter() - start)
        soon, late, cold = (1000 * statistics.median(t) for t in (first, final, checks))
        print(
            f"{name}: {text.count(chr(10))} lines, {len(shown)} diagnostics; "
            f"first {soon:.0f} ms, final {late:.0f} ms, a cold check {cold:.0f} ms",
            flush=True,
        )


if __name__ == "__main__":
    main()
