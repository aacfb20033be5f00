# RUN: %python %s
"""How 'tensorlife server' takes bursts of messages, and bad ones."""

import json
import re
import subprocess
import unittest

from language_client import Json
from python_editor import PythonEditor, PythonProjectTest
from python_server import FIXED, LOG, TRAIN

WHOLE = {"start": {"line": 0, "character": 0}, "end": {"line": 99, "character": 0}}


def frame(body: bytes) -> bytes:
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


def message(method: str, params: object = None, **rest: int) -> bytes:
    return frame(json.dumps({"method": method, "params": params, **rest}).encode())


START, EXIT = message("initialize", {}, id=1), message("exit")
STOP = message("shutdown", id=2) + EXIT


class BurstTest(PythonProjectTest):
    def setUp(self) -> None:
        super().setUp()
        self.file = self.write("train.py", FIXED)
        self.editor: PythonEditor = self.start()
        self.editor.show(self.file)

    def change(self, version: int, text: str) -> bytes:
        document = {"uri": self.file.as_uri(), "version": version}
        params = {"textDocument": document, "contentChanges": [{"text": text}]}
        return message("textDocument/didChange", params)

    def ask(self, number: int) -> bytes:
        params = {"textDocument": {"uri": self.file.as_uri()}, "range": WHOLE}
        return message("textDocument/codeAction", params, id=number)

    def send_at_once(self, *messages: bytes) -> None:
        assert self.editor.process.stdin
        self.editor.process.stdin.write(b"".join(messages))
        self.editor.process.stdin.flush()

    def answer(self, number: int) -> Json:
        return self.editor.wait_for(lambda m: m.get("id") == number)

    def test_a_burst_of_edits_gets_one_analysis(self) -> None:
        self.send_at_once(*(self.change(n, f"{TRAIN}# {n}\n") for n in range(10, 20)))
        published = self.editor.published(self.file.as_uri())
        self.assertEqual(published["version"], 19)
        self.assertEqual(self.summary(published["diagnostics"]), [(8, LOG)])
        self.assertEqual(self.parsed(), ["train.py", "train.py"])

    def test_fixes_are_for_the_text_that_they_were_asked_for(self) -> None:
        self.send_at_once(
            self.change(10, TRAIN),
            self.ask(100),
            self.change(11, "\n" + TRAIN),
            self.ask(101),
            message("$/cancelRequest", {"id": 101}),
            self.ask(102),
        )
        self.assertEqual(self.answer(100)["error"]["code"], -32801)
        self.assertEqual(self.answer(101)["error"]["code"], -32800)
        self.editor.texts[self.file] = "\n" + TRAIN
        fixed = self.editor.edited(self.file, *self.answer(102)["result"])
        self.assertEqual(fixed, "\n" + FIXED)


class BadInputTest(PythonProjectTest):
    def serve(self, status: int, *messages: bytes) -> bytes:
        done = subprocess.run(
            [self.command, "server"], input=b"".join(messages), capture_output=True
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout + done.stderr

    def test_bad_messages_get_errors_and_the_server_goes_on(self) -> None:
        untitled = {"textDocument": {"uri": "untitled:1", "text": TRAIN}}
        output = self.serve(
            0,
            message("textDocument/codeAction", id=3),
            b"content-type: text\r\n" + START,
            frame(b'{"method": \xff'),
            frame(b"[" * 10000),
            frame(b"[]"),
            message("textDocument/hover", id=4),
            message("textDocument/codeAction", [], id=5),
            message("textDocument/didOpen", {"textDocument": 1}),
            message("textDocument/didOpen", untitled),
            message("textDocument/didChange", untitled),
            message("textDocument/didClose", untitled),
            STOP,
        )
        codes = [int(code) for code in re.findall(rb'"code":(-\d+)', output)]
        self.assertEqual(codes, [-32002, -32700, -32700, -32600, -32601, -32602])

    def test_an_end_without_a_shutdown(self) -> None:
        self.serve(1, START, EXIT)
        self.serve(1, START, STOP[:30])

    def test_input_that_is_not_the_protocol(self) -> None:
        self.assertIn(b"has no Content-Length", self.serve(2, b"train.py\n\n"))


if __name__ == "__main__":
    unittest.main()
