"""As much of FileCheck as the tests' programs use, for a machine without LLVM."""

from __future__ import annotations

import re


def _pattern(text: str, line: int) -> str:
    text = re.sub(r"\[\[@LINE([+-]\d+)?]]", lambda m: str(line + int(m[1] or 0)), text)
    # Every second part stood in double braces.
    parts = re.split(r"{{(.*?)}}", " ".join(text.split()))
    return "".join(
        f"(?:{part})" if index % 2 else re.escape(part)
        for index, part in enumerate(parts)
    )


def find_mismatch(source: str, prefix: str, output: str) -> str | None:
    """Returns the first of the source's expectations that the output fails."""
    output = re.sub(r"[ \t]+", " ", output)
    directive = re.compile(rf"(?<![\w-]){prefix}(-[A-Z]+)?: (.*)")
    position, checked = 0, False
    for number, line in enumerate(source.splitlines(), 1):
        if not (found := directive.search(line)):
            continue
        kind, text = found.groups()
        checked = True
        match = re.compile(_pattern(text, number), re.MULTILINE).search(
            output, position
        )
        if kind not in (None, "-DAG", "-NEXT", "-SAME", "-NOT"):
            return f"line {number}: {prefix}{kind} is not supported"
        if bool(match) == (kind == "-NOT"):
            return f"line {number}: {found[0]}"
        if match and kind != "-DAG":
            position = match.end()
    return None if checked else f"there is no {prefix} line"
