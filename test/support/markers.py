"""Reads what a test expects from the comments in its source."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

# Literals are matched too, so that nothing inside one starts a comment.
LITERAL = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'"""
WARNING = re.compile(r" warning: ([\w-]+)(?:: (.+))?")
NOTE = re.compile(r" note: (.+)")
FIX = "=>"


@dataclass(frozen=True)
class Expectation:
    line: int
    check: str | None
    """The check that warns, or None for a note."""
    text: str


class Source:
    def __init__(self, text: str, suffix: str = ".cpp") -> None:
        self.text = text
        self.opener, comment = (
            ("#", r"#[^\n]*") if suffix == ".py" else ("//", r"//[^\n]*|/\*.*?\*/")
        )
        self.token = re.compile(f"(?P<comment>{comment})|{LITERAL}", re.S)

    def markers(self) -> Iterator[tuple[int, str]]:
        """Yields what follows each opener in a line comment, and its line number."""
        for token in self.token.finditer(self.text):
            if token[0].startswith(self.opener):
                line = self.text.count("\n", 0, token.start()) + 1
                for part in token[0].split(self.opener)[1:]:
                    yield line, part.rstrip()

    def expectations(self) -> Iterator[Expectation]:
        for line, marker in self.markers():
            if warning := WARNING.fullmatch(marker):
                yield Expectation(line, warning[1], warning[2] or "")
            elif note := NOTE.fullmatch(marker):
                yield Expectation(line, None, note[1])
            elif re.match(r"\s*(warning|note):", marker):
                raise ValueError(f"line {line}: malformed marker: {marker}")

    def without_comments(self) -> list[str]:
        """Returns every line, so that line numbers still hold."""
        code = self.token.sub(
            lambda t: "\n" * t[0].count("\n") if t["comment"] else t[0], self.text
        )
        return code.split("\n")

    def code_lines(self) -> list[str]:
        return [line.rstrip() for line in self.without_comments() if line.strip()]

    def fixed_code_lines(self) -> list[str]:
        """Returns what code_lines should give once the source has been fixed."""
        replacements: dict[int, list[str]] = {}
        for line, marker in self.markers():
            if marker.startswith(FIX):
                replacements.setdefault(line, []).append(marker[len(FIX) + 1 :])

        result = []
        for line, (written, code) in enumerate(
            zip(self.text.split("\n"), self.without_comments(), strict=True), 1
        ):
            indentation = written[: len(written) - len(written.lstrip())]
            result += (
                [indentation + text for text in replacements[line]]
                if line in replacements
                else [code]
            )
        return [line.rstrip() for line in result if line.strip()]
