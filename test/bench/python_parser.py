#!/usr/bin/env python3
"""Compares which files the checker refuses with which this Python's parser refuses.

The files are those under each folder, or with --mutants seeded mutations of their
statements. They go through the whole checker, so this is also its fuzzer: the status
is 1 if the checker crashes or hangs.
"""

from __future__ import annotations

import argparse
import ast
import keyword
import random
import re
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

BATCH = 100
SECONDS = 300
TOKEN = re.compile(r"\w+|\s+|[^\w\s]")
WORDS = [*keyword.kwlist, *"()[]{}:,.=*@'\"\\#;\n\t", "**", ":=", "+=", "->", "x", "1"]
Sample = tuple[str, bytes]


def is_valid(source: bytes) -> bool:
    try:
        ast.parse(source)
    except (SyntaxError, ValueError):
        return False
    return True


def mutate(text: str, choose: random.Random) -> str:
    if choose.random() < 0.4:
        parts = text.splitlines(True)
        line = parts[at := choose.randrange(len(parts))]
        shifts = [margin + line for margin in (" ", "    ", "\t")]
        options = ["", line * 2, line[1:], line.lstrip(), *shifts]
    else:
        parts = TOKEN.findall(text)
        token = parts[at := choose.randrange(len(parts))]
        word = choose.choice(WORDS)
        options = ["", token * 2, word, f"{token} {word} ", choose.choice(parts)]
    parts[at] = choose.choice(options)
    return "".join(parts)


def mutants(files: list[Path], choose: random.Random) -> Iterator[Sample]:
    """Each is a short statement of a module's top level, with one change."""
    while True:
        file = choose.choice(files)
        source = file.read_bytes()
        if not source.isascii() or not is_valid(source):
            continue
        lines = source.decode().split("\n")
        spans = [(s.lineno, s.end_lineno or 0) for s in ast.parse(source).body]
        spans = [(first, last) for first, last in spans if 2 <= last - first <= 40]
        for first, last in choose.choices(spans, k=10) if spans else ():
            text = "\n".join(lines[first - 1 : last]) + "\n"
            yield f"{file}:{first}", f"import torch\n{mutate(text, choose)}".encode()


def refused(command: Path, batch: list[Sample]) -> set[int] | None:
    """The positions of the samples with an error, or None if the checker failed."""
    with tempfile.TemporaryDirectory() as folder:
        names = [f"sample{number}.py" for number in range(len(batch))]
        for name, (_, source) in zip(names, batch, strict=True):
            Path(folder, name).write_bytes(source)
        flags = ["--no-cache", "-j1", f"--timeout={SECONDS}"]
        done = subprocess.run(
            [command, "check", *flags, *names],
            cwd=folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        )
    failure = re.search(r"^tensorlife: .*(crash|signal|took)", done.stdout, re.M)
    if done.returncode not in (0, 1, 2) or failure:
        return None
    error = r"sample(\d+)\.py(?::\d+:\d+: error|' was not checked)"
    return {int(number) for number in re.findall(error, done.stdout)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--command", type=Path, default="build/bin/tensorlife")
    parser.add_argument("--mutants", type=int, help="check this many mutations instead")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="save each difference here")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    files = [
        file
        for folder in args.folders
        for file in sorted(folder.rglob("*.py"))
        if "site-packages" not in file.relative_to(folder).parts
    ]
    samples: Iterator[Sample] = (
        islice(mutants(files, random.Random(args.seed)), args.mutants)
        if args.mutants
        else ((str(file), file.read_bytes()) for file in files)
    )

    verdicts: Counter[str] = Counter()
    while batch := list(islice(samples, BATCH)):
        errors = refused(args.command.resolve(), batch)
        for number, (origin, source) in enumerate(batch):
            if errors is None:
                verdict = "in a run that failed"
            elif is_valid(source):
                verdict = "wrongly refused" if number in errors else "both accept"
            else:
                verdict = "both refuse" if number in errors else "wrongly accepted"
            verdicts[verdict] += 1
            if not verdict.startswith("both"):
                print(f"{verdicts.total()}: {verdict}: {origin}")
                if args.keep:
                    (args.keep / f"{verdicts.total()}.py").write_bytes(source)
    print(", ".join(f"{count} {name}" for name, count in sorted(verdicts.items())))
    return int("in a run that failed" in verdicts)


if __name__ == "__main__":
    sys.exit(main())
