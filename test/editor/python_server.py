# RUN: %python %s
"""What 'tensorlife server' shows of Python, and which fixes it offers."""

import json
import unittest
from pathlib import Path
from urllib.parse import unquote

from language_client import errors, findings, line_of, offset_of
from python_editor import PythonProjectTest

LOG, GUARD = "tensor-undetached-log", "tensor-missing-no-grad"
TRAIN = """\
import torch

def train():
    model = torch.nn.Linear(64, 64)
    losses = []
    for step in range(100):
        output = model(torch.randn(64, 64))
        losses.append(output.norm())
        output.mean().backward()
        del output
    print(torch.stack(losses).mean().item())
"""
FIXED = TRAIN.replace("output.norm()", "output.norm().detach()")
SCORE = """\
import torch


def score(model):
    model.eval()
    total = 0.0
    for step in range(100):
        total += model(torch.randn(64, 64)).mean().item()
    return total
"""
MAIN = """\
import torch
from package.scoring import score

model = torch.nn.Linear(64, 64)
print(score(model))
"""
GUARDED_MAIN = MAIN.replace("print", "with torch.no_grad():\n    print")


def with_line(text: str, number: int, line: str) -> str:
    lines = text.splitlines(keepends=True)
    return "".join([*lines[: number - 1], line + "\n", *lines[number - 1 :]])


class FindingsTest(PythonProjectTest):
    def test_a_safe_fix_clears_its_finding(self) -> None:
        editor, file = self.start(), self.write("train.py", TRAIN)
        (found,) = editor.show(file)
        self.assertEqual(self.summary([found]), [(8, LOG)])
        self.assertTrue(found["codeDescription"]["href"].endswith(f"/{LOG}.md"))
        notes = found["relatedInformation"]
        self.assertEqual({note["location"]["uri"] for note in notes}, {file.as_uri()})

        (fix,) = editor.quick_fixes(file, found)
        self.assertEqual(fix["title"], "Detach the stored copy")
        self.assertTrue(fix["isPreferred"])
        self.assertEqual(editor.edited(file, fix), FIXED)
        top = {"line": 0, "character": 0}
        self.assertEqual(editor.actions(file, {"start": top, "end": top}, []), [])
        self.assertEqual(editor.show(file, FIXED), [])

    def test_an_unproven_fix_is_a_suggestion(self) -> None:
        text = TRAIN + "    losses[0].add_(1)\n"
        editor, file = self.start(), self.write("train.py", text)
        (found,) = editor.show(file)
        (fix,) = editor.quick_fixes(file, found)
        self.assertRegex(fix["title"], "^Suggested: ")
        self.assertFalse(fix["isPreferred"])

    def test_positions_count_utf16(self) -> None:
        editor, file = self.start(), self.write("trèn #1.py", TRAIN)
        wide = 'name = "é😀"; losses.append'
        for start, end in [("", "\n"), ("\ufeff", "\r\n")]:
            text = start + TRAIN.replace("losses.append", wide).replace("\n", end)
            (found,) = editor.show(file, text)
            at = offset_of(found["range"]["start"], text)
            self.assertRegex(text[at:], r"^(losses\.append|append|output\.norm)\(")
            self.assertEqual(
                editor.edited(file, *editor.quick_fixes(file, found)),
                text.replace("norm()", "norm().detach()"),
            )

    def test_a_document_keeps_the_editors_spelling(self) -> None:
        self.write("real/train.py", TRAIN)
        (self.root / "link").symlink_to("real")
        uri = (self.root / "link/train.py").as_uri().replace("%C3%A9", "%c3%a9")
        editor = self.start()
        opened = {"uri": uri, "version": 1, "text": TRAIN}
        editor.notify("textDocument/didOpen", {"textDocument": opened})
        self.assertEqual(self.summary(editor.published(uri)["diagnostics"]), [(8, LOG)])

    def test_a_file_that_was_never_saved(self) -> None:
        editor = self.start()
        for name in ("new.py", "new/folder/new.py"):
            self.assertEqual(
                self.summary(editor.show(self.root / name, TRAIN)), [(8, LOG)]
            )

    def test_a_notebook_as_json(self) -> None:
        cell = {"cell_type": "code", "source": TRAIN.splitlines(keepends=True)}
        text = json.dumps({"cells": [cell]}, indent=1)
        editor, file = self.start(), self.write("train.ipynb", text)
        (found,) = editor.show(file)
        self.assertEqual(
            editor.edited(file, *editor.quick_fixes(file, found)),
            text.replace("norm()", "norm().detach()"),
        )

    def test_nolint_in_the_buffer(self) -> None:
        editor, file = self.start(), self.write("train.py", TRAIN)
        quiet = TRAIN.replace("norm())", f"norm())  # NOLINT({LOG})")
        self.assertEqual(editor.show(file, quiet), [])
        (unclosed,) = errors(editor.show(file, "# NOLINTBEGIN\n" + TRAIN))
        self.assertIn("NOLINTBEGIN", unclosed["message"])

    def test_the_configuration_is_read_again(self) -> None:
        editor, file = self.start(watches=True), self.write("train.py", TRAIN)
        editor.wait_for(lambda m: m.get("method") == "client/registerCapability")
        self.assertEqual(errors(editor.show(file)), [])
        for setting, expected in [
            (f'checks = ["-{LOG}"]', None),
            ('warnings-as-errors = ["*"]', "losses"),
            ("cheks = []", "pyproject.toml': line 2: unknown key 'cheks'"),
            ('checks = ["-*"]', None),
        ]:
            toml = self.write("pyproject.toml", f"[tool.tensorlife]\n{setting}\n")
            changes = [{"uri": toml.as_uri(), "type": 2}]
            editor.notify("workspace/didChangeWatchedFiles", {"changes": changes})
            shown = editor.published(file.as_uri())["diagnostics"]
            self.assertEqual(errors(shown), shown)
            self.assertEqual(len(shown), 1 if expected else 0)
            if expected:
                self.assertIn(expected, shown[0]["message"])

    def test_the_flags_configure(self) -> None:
        file = self.write("train.py", TRAIN)
        self.assertEqual(self.start("--stdio", f"--checks=-{LOG}").show(file), [])

    def test_a_file_past_a_limit_says_so(self) -> None:
        text = TRAIN + "x = " + "(" * 500 + ")" * 500
        (problem,) = self.start().show(self.write("train.py", text))
        self.assertIn("was not checked, because it is nested", problem["message"])


class WholeProjectTest(PythonProjectTest):
    def setUp(self) -> None:
        super().setUp()
        self.score = self.write("package/scoring.py", SCORE)
        self.main = self.write("main.py", GUARDED_MAIN)
        self.editor = self.start()

    def shown_in_score(self) -> list[str]:
        published = self.editor.published(self.score.as_uri())
        return [d["code"] for d in published["diagnostics"]]

    def test_an_unsaved_caller_decides_until_it_is_closed(self) -> None:
        self.assertEqual(self.editor.show(self.score), [])
        self.editor.show(self.main, MAIN)
        self.assertEqual(self.shown_in_score(), [GUARD])

        closed = {"textDocument": {"uri": self.main.as_uri()}}
        self.editor.notify("textDocument/didClose", closed)
        self.assertEqual(self.editor.published(self.main.as_uri())["diagnostics"], [])
        self.assertEqual(self.shown_in_score(), [])

    def test_closed_files_change_come_and_go(self) -> None:
        saved = {"textDocument": {"uri": self.score.as_uri()}}
        self.assertEqual(self.editor.show(self.score), [])
        other = self.write("other.py", MAIN)
        self.main.unlink()
        self.editor.notify("textDocument/didSave", saved)
        (found,) = self.editor.published(self.score.as_uri())["diagnostics"]
        for note in found["relatedInformation"]:
            path = Path(unquote(note["location"]["uri"].removeprefix("file://")))
            self.assertIn(path, (other, self.score))

        other.write_text(GUARDED_MAIN)
        self.editor.notify("textDocument/didSave", saved)
        self.assertEqual(self.shown_in_score(), [])

    def test_only_the_edited_file_is_parsed_again(self) -> None:
        self.editor.show(self.score)
        self.editor.show(self.score, SCORE + "x = 1\n")
        self.assertEqual(self.parsed(), ["main.py", "scoring.py", "scoring.py"])

    def test_an_installed_file_is_checked_alone(self) -> None:
        self.write("site-packages/library/other.py", TRAIN)
        file = self.write("site-packages/library/train.py", TRAIN)
        self.assertEqual(self.summary(self.editor.show(file)), [(8, LOG)])
        self.assertEqual(self.parsed(), ["train.py"])

    def test_a_project_without_torch_is_not_parsed(self) -> None:
        self.main.unlink()
        self.score.write_text("def broken(:\n")
        self.assertEqual(self.editor.show(self.score), [])
        self.assertEqual(self.parsed(), [])


class LargeProjectTest(PythonProjectTest):
    """Each edit gets a preview, and then the whole project's diagnostics."""

    def setUp(self) -> None:
        super().setUp()
        self.write("large.py", "# Padding.\n" * 30000)
        self.editor = self.start()

    def both(self, file: Path, text: str) -> list[list[tuple[int, str]]]:
        preview = self.editor.show(file, text)
        final = self.editor.published(file.as_uri())["diagnostics"]
        return [self.summary(preview), self.summary(final)]

    def test_findings_come_and_go_in_the_preview(self) -> None:
        file = self.write("train.py", FIXED)
        self.assertEqual(self.editor.show(file), [])
        self.assertEqual(self.both(file, TRAIN), [[(8, LOG)]] * 2)
        self.assertEqual(self.both(file, "x = (\n" + TRAIN), [[(9, LOG)]] * 2)
        self.assertEqual(self.both(file, FIXED), [[]] * 2)

    def test_what_a_caller_refutes_stays_out(self) -> None:
        file = self.write("package/scoring.py", SCORE)
        self.assertEqual(len(self.editor.show(file)), 1)
        self.write("main.py", GUARDED_MAIN)
        self.assertEqual(self.both(file, SCORE + "\n")[1], [])
        self.assertEqual(self.both(file, "\n" + SCORE), [[]] * 2)

    def test_what_takes_another_file_moves_with_its_line(self) -> None:
        self.write("history.py", "def keep(all, one):\n    all.append(one)\n")
        main = TRAIN.replace("losses.append(", "keep(losses, ")
        self.write("main.py", "from history import keep\n" + main)
        file = self.root / "history.py"
        self.assertEqual(self.summary(self.editor.show(file)), [(2, LOG)])
        text = "import os\n" + file.read_text()
        self.assertEqual(self.both(file, text), [[(3, LOG)]] * 2)
        self.assertEqual(self.both(file, text + "x = 1\n"), [[(3, LOG)]] * 2)
        self.assertEqual(
            self.both(file, text.replace("(one)", "(one.item())")), [[]] * 2
        )


class HalfTypedTest(PythonProjectTest):
    def setUp(self) -> None:
        super().setUp()
        self.editor, self.file = self.start(), self.write("train.py", TRAIN)

    def shown(self, text: str) -> list[tuple[int, str]]:
        diagnostics = self.editor.show(self.file, text)
        return sorted((line_of(d), d["code"]) for d in diagnostics)

    def test_the_finding_stays_at_each_key(self) -> None:
        line = '        print({"step": [step, """é"""]})'
        for number, expected in [(8, 9), (9, 8)]:
            self.shown(TRAIN)
            for length in range(len("        print("), len(line) + 1):
                shown = self.editor.show(
                    self.file, with_line(TRAIN, number, line[:length])
                )
                self.assertEqual(self.summary(shown), [(expected, LOG)], line[:length])
            self.assertEqual(errors(shown), [])

    def test_a_line_does_not_run_on_into_the_next(self) -> None:
        for line in ["    size =", "    size = model.  # (", "    del"]:
            text = with_line(TRAIN, 5, line)
            self.assertEqual(self.shown(text), [(5, "syntax-error"), (9, LOG)])
        for line in ['    x = """\n)"""', "    x = \\\r\n 1", "    x = (  # )\n 1)"]:
            self.assertEqual(self.shown(with_line(TRAIN, 5, line)), [(10, LOG)])

    def test_a_broken_header_keeps_its_block(self) -> None:
        text = TRAIN.replace("range(100):", "range(")
        self.assertEqual(self.shown(text), [(6, "syntax-error"), (8, LOG)])

    def test_other_edits_count_meanwhile(self) -> None:
        text = with_line(TRAIN, 5, "    size = max(")
        self.assertEqual(self.shown(text), [(5, "syntax-error"), (9, LOG)])
        text = "import os\n" + text
        self.assertEqual(self.shown(text), [(6, "syntax-error"), (10, LOG)])
        text += "def later(\n"
        both = [(6, "syntax-error"), (10, LOG), (14, "syntax-error")]
        self.assertEqual(self.shown(text), both)

        (found,) = findings(self.editor.show(self.file, text))
        (fix,) = self.editor.quick_fixes(self.file, found)
        self.assertRegex(fix["title"], "^Suggested: Detach .* half typed")
        self.assertFalse(fix["isPreferred"])
        fixed = self.editor.edited(self.file, fix)
        self.assertEqual(fixed, text.replace("norm()", "norm().detach()"))
        self.assertEqual(self.shown(fixed), [])

    def test_a_file_that_was_saved_broken_is_read_as_the_command_does(self) -> None:
        text = TRAIN + "\n\ndef other():\n    x = = 1\n"
        self.write("train.py", text)
        self.assertEqual(self.shown(text), [(8, LOG), (15, "syntax-error")])


if __name__ == "__main__":
    unittest.main()
