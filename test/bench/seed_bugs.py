#!/usr/bin/env python3
"""Puts bugs into a copy of a project, one at a time, and counts those reported.

It removes guards and stored detach() calls, and adds a list that keeps a loop's
device tensors or a buffer that the loop replaces. A change without a new finding
is either harmless or a miss: read it.
"""

import argparse
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from findings import check

# The offset of a change, and the changed text. No change moves a line.
Changes = Iterator[tuple[int, bytes]]

GUARD = (
    rb"^[ \t]*(?P<cut>(const )?(\w+::)*(NoGradGuard|InferenceMode) +"
    rb"(const )?\w+(\(true\)|\{\})?;)"
)
DETACH = (
    rb"^[ \t]*(?:[\w.>\[\]-]+ *\+?=|[\w.>\[\]-]+(?:push|emplace)_back\()"
    rb"[^;\n]*?(?P<cut>\.detach\(\))"
)
TRANSFER = rb"^([ \t]+)(?:[\w:]+ )?(\w+) = [^;\n]*\.to\(\w*device\w*\);"
SUFFIXES = {".cc", ".cpp", ".cu", ".cxx", ".h", ".hpp"}
# A large project must fit, or each change costs a cold run.
FLAGS = ["--cache-size=20000"]


def remove(pattern: bytes, text: bytes) -> Changes:
    for match in re.finditer(pattern, text, re.MULTILINE):
        start, end = match.span("cut")
        yield start, text[:start] + text[end:]


def add_to_loops(before: bytes, inside: bytes, text: bytes) -> Changes:
    """Adds `inside`, with @ for a tensor that a loop has just moved to the device."""
    for match in re.finditer(TRANSFER, text, re.MULTILINE):
        outer = rb"^[ \t]{0,%d}[^\s#/].*" % (len(match[1]) - 1)
        *_, header = re.compile(outer, re.MULTILINE).finditer(text, 0, match.start())
        if re.match(rb"\s*(for|while)\b", header[0]):
            start, end = header.start(), match.end()
            added = inside.replace(b"@", match[2])
            yield end, text[:start] + before + text[start:end] + added + text[end:]


KINDS: dict[str, Callable[[bytes], Changes]] = {
    "guard": partial(remove, GUARD),
    "detach": partial(remove, DETACH),
    "container": partial(
        add_to_loops, b"std::vector<torch::Tensor> seeded;", b"seeded.push_back(@);"
    ),
    "allocation": partial(
        add_to_loops,
        b"torch::Tensor seeded;",
        b"seeded = torch::empty({4096, 4096}, @.options()); seeded.fill_(1);",
    ),
}


def place_of(path: Path, text: bytes, offset: int) -> str:
    line = text.count(b"\n", 0, offset) + 1
    return f"{path}:{line}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checker", type=Path)
    parser.add_argument("project", type=Path)
    parser.add_argument("--kind", action="append", choices=KINDS)
    parser.add_argument("--every", type=int, default=1, help="take every Nth place")
    parser.add_argument("--only", default="", help="a regex for FILE:LINE")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(args.project, Path(scratch) / "project", symlinks=True)
        known = check(args.checker, copy, FLAGS)
        sources = {
            path: path.read_bytes()
            for path in sorted(copy.rglob("*"))
            if path.suffix in SUFFIXES and path.is_file() and not path.is_symlink()
        }
        for kind in args.kind or KINDS:
            changes = [
                (place, path, changed)
                for path, text in sources.items()
                for offset, changed in KINDS[kind](text)
                for place in [place_of(path.relative_to(copy), text, offset)]
                if re.search(args.only, place)
            ]
            count: Counter[str] = Counter()
            for place, path, changed in changes[:: args.every]:
                path.write_bytes(changed)
                new = check(args.checker, copy, FLAGS) - known
                verdict = "reported" if new else "silent"
                path.write_bytes(sources[path])
                count[verdict] += 1
                print(
                    f"{place}: {kind} {verdict}", *sorted(new), sep="\n  ", flush=True
                )
            print(f"{kind}: {count['reported']} reported, {count['silent']} silent")


if __name__ == "__main__":
    main()
