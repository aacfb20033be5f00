#!/usr/bin/env python3
"""Measures the CPU time from an edit to its diagnostics, beside stock clangd.

Both servers hold the file open and get the same edits in turn, so that other
load on the machine hits both alike. An edit appends a comment.
"""

from __future__ import annotations

import argparse
import ctypes
import statistics
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))
from language_client import Editor, errors, findings  # noqa: E402


def cpu_seconds(editor: Editor) -> float:
    clock = ctypes.c_int()
    if ctypes.CDLL(None).clock_getcpuclockid(editor.process.pid, ctypes.byref(clock)):
        sys.exit("error: the server's CPU clock cannot be read")
    return time.clock_gettime(clock.value)


def settled_cpu_seconds(editor: Editor) -> float:
    """Waits for the work that follows the diagnostics, such as indexing."""
    before, now = -1.0, cpu_seconds(editor)
    while now - before > 1e-4:
        time.sleep(0.2)
        before, now = now, cpu_seconds(editor)
    return now


def measure(file: Path, servers: list[Editor], edits: int) -> None:
    text = file.read_text()
    costs: list[list[float]] = [[], []]
    for editor in servers:
        diagnostics = editor.show(file, text)
        if errors(diagnostics):
            sys.exit(f"error: '{file}' does not compile: {errors(diagnostics)[0]}")
    opening = [settled_cpu_seconds(editor) for editor in servers]
    for edit in range(edits):
        for side in (edit % 2, 1 - edit % 2):
            start = settled_cpu_seconds(servers[side])
            servers[side].show(file, f"{text}// {edit}\n")
            costs[side].append(cpu_seconds(servers[side]) - start)

    stock, ours = (1000 * statistics.median(side) for side in costs)
    low, middle, high = statistics.quantiles(b / a - 1 for a, b in zip(*costs))
    print(
        f"{file.name}: {text.count(chr(10))} lines, {len(findings(diagnostics))} findings; "
        f"an edit {stock:.0f} ms stock, {ours:.0f} ms ours, {middle:+.1%} "
        f"(quartiles {low:+.1%} to {high:+.1%}); "
        f"opening {opening[0]:.1f} s, {opening[1]:.1f} s",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("-p", required=True, help="the compilation database's folder")
    parser.add_argument("--server", default="build/bin/tensorlife-clangd")
    parser.add_argument("--stock", default="clangd-22")
    parser.add_argument("--edits", type=int, default=20)
    args = parser.parse_args()
    database = f"--compile-commands-dir={Path(args.p).resolve()}"
    for file in args.files:
        with (
            Editor(args.stock, database) as stock,
            Editor(args.server, database) as ours,
        ):
            measure(file.resolve(), [stock, ours], args.edits)


if __name__ == "__main__":
    main()
