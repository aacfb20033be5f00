"""Drives a language server over its standard streams, as an editor does."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

Json = dict[str, Any]

CAPABILITIES = {
    "textDocument": {
        "publishDiagnostics": {"relatedInformation": True},
        "codeAction": {
            "codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix"]}}
        },
    }
}


def findings(diagnostics: list[Json]) -> list[Json]:
    return [d for d in diagnostics if d.get("code", "").startswith("tensor-")]


def errors(diagnostics: list[Json]) -> list[Json]:
    return [d for d in diagnostics if d["severity"] == 1]


def line_of(located: Json) -> int:
    """Counts from 1."""
    return int(located["range"]["start"]["line"]) + 1


def offset_of(position: Json, text: str) -> int:
    lines = text.split("\n")
    # The protocol counts UTF-16 code units.
    units = lines[position["line"]].encode("utf-16-le")[: 2 * position["character"]]
    before = sum(len(line) + 1 for line in lines[: position["line"]])
    return before + len(units.decode("utf-16-le"))


class Editor:
    def __init__(self, server: str | Path, *flags: str) -> None:
        self.process = subprocess.Popen(
            [server, "--log=error", "--background-index=false", *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "XDG_CONFIG_HOME": str(Path(__file__).parent)},
        )
        self.texts: dict[Path, str] = {}
        self.serial = 0
        self.request("initialize", {"capabilities": CAPABILITIES})
        self.notify("initialized", {})

    def __enter__(self) -> Editor:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        with self.process:
            if failure:
                self.process.kill()
                return
            self.request("shutdown", None)
            self.notify("exit", None)
        if self.process.returncode:
            raise RuntimeError(f"the server exited with {self.process.returncode}")

    def notify(self, method: str, params: Json | None, **rest: int) -> None:
        message = {"jsonrpc": "2.0", "method": method, "params": params, **rest}
        body = json.dumps(message).encode()
        assert self.process.stdin
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def wait_for(self, is_wanted: Callable[[Json], bool]) -> Json:
        assert self.process.stdout
        while header := self.process.stdout.readline():
            self.process.stdout.readline()
            message: Json = json.loads(self.process.stdout.read(int(header.split()[1])))
            if is_wanted(message):
                return message
        raise RuntimeError(f"the server died with status {self.process.wait()}")

    def request(self, method: str, params: Json | None) -> Any:
        self.serial += 1
        self.notify(method, params, id=self.serial)
        reply = self.wait_for(
            lambda m: m.get("id") == self.serial and "method" not in m
        )
        if "error" in reply:
            raise RuntimeError(f"{method} failed: {reply['error']}")
        return reply["result"]

    def show(self, file: Path, text: str | None = None) -> list[Json]:
        """Opens the file or replaces its buffer, and returns its diagnostics."""
        text = file.read_bytes().decode() if text is None else text
        self.serial += 1
        document = {"uri": file.as_uri(), "version": self.serial}
        if file in self.texts:
            change = {"contentChanges": [{"text": text}], "wantDiagnostics": True}
            self.notify("textDocument/didChange", {"textDocument": document, **change})
        else:
            opened = {**document, "languageId": "cpp", "text": text}
            self.notify("textDocument/didOpen", {"textDocument": opened})
        self.texts[file] = text
        published = self.wait_for(
            lambda m: (
                m.get("method") == "textDocument/publishDiagnostics"
                and m["params"].get("version") == self.serial
            )
        )
        return list(published["params"]["diagnostics"])

    def actions(self, file: Path, at: Json, diagnostics: list[Json]) -> list[Json]:
        params = {
            "textDocument": {"uri": file.as_uri()},
            "range": at,
            "context": {"diagnostics": diagnostics},
        }
        return list(self.request("textDocument/codeAction", params))

    def quick_fixes(self, file: Path, diagnostic: Json) -> list[Json]:
        offered = self.actions(file, diagnostic["range"], [diagnostic])
        return [action for action in offered if "edit" in action]

    def edited(self, file: Path, *fixes: Json) -> str:
        """Returns the buffer's text with the fixes applied."""
        text = self.texts[file]
        edits = [
            (
                offset_of(e["range"]["start"], text),
                offset_of(e["range"]["end"], text),
                e,
            )
            for fix in fixes
            for e in fix["edit"]["changes"][file.as_uri()]
        ]
        for start, end, edit in reversed(sorted(edits, key=lambda e: e[:2])):
            text = text[:start] + edit["newText"] + text[end:]
        return text
