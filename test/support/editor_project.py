"""A scratch project that the editor's tests open."""

from __future__ import annotations

import os
import tempfile
import unittest
from pathlib import Path

from language_client import Editor, Json, errors, findings, line_of


class ProjectTest(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory(prefix="my projéct ")
        self.root = Path(self.enterContext(scratch)).resolve()
        self.flags = os.environ["TORCH_FLAGS"].split("\n")
        self.write("compile_flags.txt", "\n".join(["-xc++", *self.flags]))

    def write(self, name: str, text: str) -> Path:
        file = self.root / name
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(text.encode())
        return file

    def start(self, *flags: str) -> Editor:
        return self.enterContext(Editor(os.environ["SERVER"], *flags))

    def summary(self, diagnostics: list[Json]) -> list[tuple[int, str]]:
        """The findings' lines and checks, for code that has to compile."""
        self.assertEqual(errors(diagnostics), [])
        return sorted((line_of(d), d["code"]) for d in findings(diagnostics))
