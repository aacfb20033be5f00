"""Checks one test file's findings and fixes against the markers in its comments.

Usage: %check_tensorlife FILE [--checks=GLOBS] [--plain] [-- COMPILER-FLAG...]
"""

from __future__ import annotations

import argparse
import difflib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from markers import Source

DIAGNOSTIC = re.compile(
    r"^(.+?):(\d+):(\d+): (warning|error|note): (.*?)(?: \[([\w.,-]+)\])?$", re.M
)
INCLUDE = re.compile(r'^\s*#\s*include\s*"(.+?)"', re.M)
NOT_ANALYSED = "not analysed: "


@dataclass(frozen=True, order=True)
class Diagnostic:
    file: Path
    line: int
    column: int
    check: str
    """Empty for a note."""
    message: str

    def __str__(self) -> str:
        return f"{self.file.name}:{self.line}:{self.column}: {self.check or 'note'}: {self.message}"


@dataclass
class Run:
    status: int
    diagnostics: list[Diagnostic]


def run(command: list[str], folder: Path) -> Run:
    """Runs a checker, and ends the test if it crashes or the code does not compile."""
    done = subprocess.run(
        command,
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
    )
    output = done.stdout.decode(errors="replace")
    print(
        f"--- {Path(command[0]).name} exited with {done.returncode}\n{output}",
        flush=True,
    )
    if done.returncode not in (0, 1, 2) or "[clang-diagnostic-error]" in output:
        sys.exit("error: the checker crashed, or the code does not compile")
    diagnostics = [
        Diagnostic(
            (folder / file).resolve(),
            int(line),
            int(column),
            "" if level == "note" else check,
            message,
        )
        for file, line, column, level, message, check in DIAGNOSTIC.findall(output)
    ]
    return Run(done.returncode, sorted(diagnostics))


def read(file: Path) -> Source:
    return Source(file.read_text(errors="surrogateescape"), file.suffix)


def read_with_headers(main: Path, inputs: Path) -> dict[Path, Source]:
    """Reads the test and those of the shared inputs that it includes."""
    sources: dict[Path, Source] = {}
    pending = [main]
    while pending:
        file = pending.pop().resolve()
        if file.is_file() and file not in sources:
            sources[file] = read(file)
            pending += [
                folder / name
                for name in INCLUDE.findall(sources[file].text)
                for folder in (file.parent, inputs)
            ]
    return sources


def difference(
    title: str, expected: Iterable[object], actual: Iterable[object]
) -> Iterator[str]:
    lines = list(
        difflib.unified_diff([*map(str, expected)], [*map(str, actual)], lineterm="")
    )
    if lines:
        yield "\n".join([title, *lines[2:]])


def verify_markers(
    sources: dict[Path, Source], diagnostics: list[Diagnostic]
) -> Iterator[str]:
    unclaimed = list(diagnostics)
    for file, source in sources.items():
        # A marker that names more of a message chooses first.
        for wanted in sorted(source.expectations(), key=lambda e: -len(e.text)):
            place = (file, wanted.line, wanted.check or "")
            hits = [
                d
                for d in unclaimed
                if (d.file, d.line, d.check) == place and wanted.text in d.message
            ]
            if hits:
                unclaimed.remove(hits[0])
            else:
                yield f"{file.name}:{wanted.line}: missing {wanted.check or 'note'}: {wanted.text}"
    yield from (f"unexpected {d}" for d in unclaimed if d.check)


def verify_status(result: Run) -> Iterator[str]:
    warnings = [d.message for d in result.diagnostics if d.check]
    expected = max(
        (2 if message.startswith(NOT_ANALYSED) else 1 for message in warnings),
        default=0,
    )
    if result.status != expected:
        yield f"the command exited with {result.status}, not {expected}"


def verify(
    args: argparse.Namespace, extra_flags: list[str], scratch: Path
) -> Iterator[str]:
    main, inputs = scratch / args.file.name, scratch / "Inputs"
    shutil.copyfile(args.file, main)
    if (shared := args.file.parent / "Inputs").is_dir() and main.suffix != ".py":
        shutil.copytree(shared, inputs)
    sources = read_with_headers(main, inputs)

    common = [
        f"--checks=-*,{args.checks}",
        "--config={CheckOptions: {tensorlife.MinWeight: minor}}",
        "--header-filter=.*",
        os.fspath(main),
    ]
    is_python = main.suffix == ".py"
    if not is_python:
        common += ["--", *args.flag, f"-I{inputs}", *extra_flags]
    fix = [args.command, "check", "--fix", *common]

    tidy = [args.clang_tidy, f"--load={args.plugin}", *common, "-Wno-everything"]
    plugin = None if is_python else run(tidy, scratch)
    command = run(fix, scratch)
    if plugin:
        yield from difference(
            "the plugin (-) and the command (+) disagree",
            plugin.diagnostics,
            command.diagnostics,
        )
    yield from verify_markers(sources, command.diagnostics)
    yield from verify_status(command)

    fixed = {file: read(file) for file in sources}
    for file, source in sources.items():
        title = f"{file.name}: the expected fix (-) and the applied one (+) differ"
        yield from difference(
            title, source.fixed_code_lines(), fixed[file].code_lines()
        )

    if any(fixed[file].text != sources[file].text for file in sources):
        # This run also proves that the fixed code compiles.
        yield from verify_status(run(fix, scratch))
        for file, source in fixed.items():
            yield from difference(
                f"{file.name}: a second --fix changed it",
                source.text.split("\n"),
                read(file).text.split("\n"),
            )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", required=True)
    parser.add_argument("--clang-tidy", required=True)
    parser.add_argument("--plugin", required=True)
    parser.add_argument("--flag", action="append", default=[])
    parser.add_argument("--checks", default="tensor-*")
    parser.add_argument("--plain", action="store_true")
    parser.add_argument("file", type=Path)
    words = sys.argv[1:]
    end = words.index("--") if "--" in words else len(words)
    args = parser.parse_args(words[:end])
    if args.plain:
        del args.flag[args.flag.index("-include-pch") :]

    with tempfile.TemporaryDirectory() as scratch:
        failures = list(verify(args, words[end + 1 :], Path(scratch).resolve()))
    for failure in failures:
        print(f"error: {failure}", file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
