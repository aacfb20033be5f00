#!/usr/bin/env python3
"""Removes a project's guards and stored detach() calls one at a time, on a copy.

A removal without a new finding is either harmless or a miss: read it.
"""

import argparse
import re
import shutil
import tempfile
from collections import Counter
from pathlib import Path

from findings import check

SAFEGUARDS = {
    "guard": re.compile(
        rb"^[ \t]*(\w+::)*(NoGradGuard|InferenceMode) +\w+(\(true\))?;", re.MULTILINE
    ),
    "detach": re.compile(
        rb"^[ \t]*(?:[\w.>\[\]-]+ *\+?=|[\w.>\[\]-]+(?:push|emplace)_back\()"
        rb"[^;\n]*?(?P<cut>\.detach\(\))",
        re.MULTILINE,
    ),
}
SUFFIXES = {".cc", ".cpp", ".cu", ".cxx", ".h", ".hpp"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checker", type=Path)
    parser.add_argument("project", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take every Nth place")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(args.project, Path(scratch) / "project", symlinks=True)
        known = check(args.checker, copy)
        places = [
            (path, kind, match)
            for path in sorted(copy.rglob("*"))
            if path.suffix in SUFFIXES and path.is_file() and not path.is_symlink()
            for kind, pattern in SAFEGUARDS.items()
            for match in pattern.finditer(path.read_bytes())
        ]
        count: Counter[tuple[str, bool]] = Counter()
        for path, kind, match in places[:: args.every]:
            text = match.string
            start, end = match.span("cut" if kind == "detach" else 0)
            path.write_bytes(text[:start] + text[end:])
            is_reported = bool(check(args.checker, copy) - known)
            path.write_bytes(text)
            count[kind, is_reported] += 1
            line = text.count(b"\n", 0, start) + 1
            verdict = "reported" if is_reported else "silent"
            print(f"{path.relative_to(copy)}:{line}: {kind} {verdict}", flush=True)
    for kind in SAFEGUARDS:
        print(f"{kind}: {count[kind, True]} reported, {count[kind, False]} silent")


if __name__ == "__main__":
    main()
