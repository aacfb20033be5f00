"""A scratch Python project that is open in an editor with 'tensorlife server'."""

from __future__ import annotations

import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import IO

from language_client import Editor, Json, findings, line_of


class PythonEditor(Editor):
    def __init__(
        self,
        command: Path,
        root: Path,
        *flags: str,
        log: IO[bytes] | None = None,
        watches: bool = False,
    ) -> None:
        self.process = subprocess.Popen(
            [command, "server", *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
        )
        self.texts = {}
        self.serial = 0
        able = {
            "workspace": {"didChangeWatchedFiles": {"dynamicRegistration": watches}}
        }
        self.request("initialize", {"capabilities": able, "rootUri": root.as_uri()})
        self.notify("initialized", {})

    def published(self, uri: str) -> Json:
        """Waits for the next diagnostics of a document."""
        message = self.wait_for(
            lambda m: (
                m.get("method") == "textDocument/publishDiagnostics"
                and m["params"]["uri"] == uri
            )
        )
        return dict(message["params"])


class PythonProjectTest(unittest.TestCase):
    def setUp(self) -> None:
        self.command = Path(os.environ["SERVER"]).with_name("tensorlife")
        scratch = tempfile.TemporaryDirectory(prefix="my projéct 100% ")
        self.root = Path(self.enterContext(scratch)).resolve()
        self.log = self.enterContext(tempfile.NamedTemporaryFile())

    def write(self, name: str, text: str) -> Path:
        file = self.root / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())
        return file

    def start(self, *flags: str, watches: bool = False) -> PythonEditor:
        editor = PythonEditor(
            self.command, self.root, "--verbose", *flags, log=self.log, watches=watches
        )
        self.enterContext(editor)
        return editor

    def parsed(self) -> list[str]:
        """The names of the files that the server has parsed, once for each time."""
        lines = Path(self.log.name).read_text().splitlines()
        return [Path(line.removesuffix(": parsed")).name for line in lines]

    def summary(self, diagnostics: list[Json]) -> list[tuple[int, str]]:
        return sorted((line_of(d), d["code"]) for d in findings(diagnostics))
