"""Reads what a test expects from the comments in its source."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

# Literals are matched too, so that a "//" inside one does not start a comment.
TOKEN = re.compile(
    r"""(?P<comment>//[^\n]*|/\*.*?\*/)|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'""", re.S
)
WARNING = re.compile(r"// warning: ([\w-]+)(?:: (.+))?")
NOTE = re.compile(r"// note: (.+)")
FIX = "//=>"


@dataclass(frozen=True)
class Expectation:
    line: int
    check: str | None
    """The check that warns, or None for a note."""
    text: str


def markers(source: str) -> Iterator[tuple[int, str]]:
    """Yields each part of a line comment that starts with //, and its line number."""
    for token in TOKEN.finditer(source):
        if token[0].startswith("//"):
            line = source.count("\n", 0, token.start()) + 1
            for part in token[0].split("//")[1:]:
                yield line, f"//{part}".rstrip()


def expectations(source: str) -> Iterator[Expectation]:
    for line, marker in markers(source):
        if warning := WARNING.fullmatch(marker):
            yield Expectation(line, warning[1], warning[2] or "")
        elif note := NOTE.fullmatch(marker):
            yield Expectation(line, None, note[1])
        elif re.match(r"//\s*(warning|note):", marker):
            raise ValueError(f"line {line}: malformed marker: {marker}")


def without_comments(source: str) -> list[str]:
    """Returns every line of the source, so that line numbers still hold."""
    code = TOKEN.sub(
        lambda t: "\n" * t[0].count("\n") if t["comment"] else t[0], source
    )
    return code.split("\n")


def code_lines(source: str) -> list[str]:
    return [line.rstrip() for line in without_comments(source) if line.strip()]


def fixed_code_lines(source: str) -> list[str]:
    """Returns what code_lines should give once the source has been fixed."""
    replacements: dict[int, list[str]] = {}
    for line, marker in markers(source):
        if marker.startswith(FIX):
            replacements.setdefault(line, []).append(marker[len(FIX) + 1 :])

    result = []
    for line, (written, code) in enumerate(
        zip(source.split("\n"), without_comments(source), strict=True), 1
    ):
        indentation = written[: len(written) - len(written.lstrip())]
        result += (
            [indentation + text for text in replacements[line]]
            if line in replacements
            else [code]
        )
    return [line.rstrip() for line in result if line.strip()]
