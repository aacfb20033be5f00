"""Checks Python as people save it, and as they get it wrong.

Usage: as_saved.py COMMAND
"""

import ast
import json
import re
import unittest
from collections.abc import Callable
from itertools import product

from scratch import FAULTY, FIXED, Scratch, notebook

# With the line of the error.
REFUSED = [
    (2, "x = 1\n    y = 2"),
    (3, "if x:\n    y = 1\n  z = 2"),
    (3, "if x:\n        y = 1\n\tz = 2"),
    (2, "def f():\nreturn 1"),
    (2, "x = 1\n  def f():\n    pass"),
    (1, "for x in y:"),
    (1, "while\n x:\n    pass"),
    (1, "try:\n    pass\nx = 1"),
    (1, "x = f(a, \\ b)"),
    (1, "x = '\na'"),
    (1, "print 'a'"),
    (1, "exec 'a'"),
    (1, "raise E, 'a'"),
    (1, "x = a <> b"),
    (1, "x = `a`"),
    (1, "x = 0777"),
    (1, "x = 1L"),
    (1, "x = ur'a'"),
    (1, "x = 'a' b'b'"),
    (1, "x = \u201ca\u201d"),
    (1, "x = a.class"),
    (1, "x = a as b"),
    (1, "x := 1"),
    (1, "x = y += 1"),
    (1, "x, y += 1"),
    (1, "x, y: int = 1"),
    (1, "del f()"),
    (1, "with a as f(): pass"),
    (1, "f(a=1, b)"),
    (1, "f(**a, *b)"),
    (1, "def f(a=1, b): pass"),
    (1, "def f(**a, b): pass"),
    (1, "def f(a, *): pass"),
    (1, "def f((a, b)): pass"),
    (1, "from a import b,"),
    (1, "x = [a for a in b, c]"),
]
ACCEPTED = [
    "if x:\n\ty = 1\n\tif y:\n\t\tz = 2\n  # A comment.\n\ty = 2",
    "x = 1 + \\\n      2\ny = {\n1:\n  2}",
    "x = '''a:\n  b # (\n'''\n\fy = 1",
    "if x: y = 1; z = 2\nelse: pass  # Not a block:",
    "print >> f, 'a'",
    "def f():\n    a = b, *[]\n    return *[None] * 3, *[c for c in d]",
    "class A:\n    @staticmethod\n# A comment.\n    def f(): pass",
    "def f(a):\n    global a",
    "with (a as b, c as d.e): (x) += 0_0 + 07.5",
    "def f(a, b=1, /, c=2, *, d, **e): raise (a, b)",
    "f(a=1, *b, **c, d=(e := 2))",
]


class AsSaved(Scratch):
    def test_a_fix_keeps_the_bytes_around_it(self) -> None:
        forms: dict[str, Callable[[str], bytes]] = {
            "mark": lambda text: text.encode("utf-8-sig"),
            "latin-1": lambda text: f"# coding: latin-1\n{text}".encode("latin-1"),
            "crlf": lambda text: text.replace("\n", "\r\n").encode(),
            "cr": lambda text: text.replace("\n", "\r").encode(),
            "tabs": lambda text: text.replace("    ", "\t").encode(),
            "no last newline": lambda text: text.rstrip().encode(),
        }
        for name, saved in forms.items():
            with self.subTest(name):
                self.file.write_bytes(saved(FAULTY))
                self.assertIn("fixed 1 of 1", self.check(1, "--fix"))
                self.assertEqual(self.file.read_bytes(), saved(FIXED))
                self.check(0)

    def test_a_syntax_error_is_named_and_the_rest_is_checked(self) -> None:
        for broken in ("def f(:\n    pass\n", "x =\ny = 1\n", "x.\ny = 1\n"):
            with self.subTest(broken):
                self.file.write_text(FAULTY)
                (self.folder / "broken.py").write_text(f"import torch\n{broken}")
                output = self.check(2)
                self.assertRegex(output, r"broken.py:2:\d+: error: invalid syntax")
                self.assertIn("[tensor-undetached-log]", output)

    def test_what_only_the_grammar_accepts_is_an_error(self) -> None:
        for number, (line, broken) in enumerate(REFUSED):
            with self.subTest(broken):
                self.assertRaises(SyntaxError, ast.parse, broken)
            file = self.folder / f"line{line + 1}_{number}.py"
            file.write_text(f"import torch\n{broken}\n")
        errors = re.findall(r"(\w+)\.py:(\d+):\d+: error", self.check(2))
        self.assertEqual(
            sorted(errors),
            sorted((f.stem, f.stem[4]) for f in self.folder.glob("*.py")),
        )

    def test_odd_layouts_are_accepted(self) -> None:
        for number, text in enumerate(ACCEPTED):
            ast.parse(text)
            (self.folder / f"odd{number}.py").write_text(f"import torch\n{text}\n")
        (self.folder / "odd.ipynb").write_text(notebook("import torch\n", "  x = 1\n"))
        self.check(0)

    def test_a_starred_group_may_follow_a_comma(self) -> None:
        self.file.write_text(FAULTY.replace("sum(losses))", "sum(losses)), *(1, 2)"))
        self.check(1)

    def test_input_past_a_limit_is_refused(self) -> None:
        for cause, text in {
            "nested more than": f"x = {'(' * 5000}1{')' * 5000}",
            "larger than": "#" * (32 << 20),
            "null byte": "\0",
        }.items():
            with self.subTest(cause):
                self.file.write_text(f"import torch\n{text}\n")
                self.assertIn(cause, self.check(2))

    def test_a_notebook_is_fixed_in_its_cell(self) -> None:
        file = self.folder / "train.ipynb"
        magics = "%load_ext autoreload\n!ls\n! pip install \\\n  torch\n!(cd ..; ls)\n"
        file.write_text(notebook(magics, FAULTY))
        self.check(1, "--fix")
        self.assertEqual(file.read_text(), notebook(magics, FIXED))

    def test_a_cell_in_another_language_is_skipped(self) -> None:
        book = json.loads(notebook("python -u run.py --epochs 3\n", FAULTY))
        book["cells"][0]["metadata"] = {"vscode": {"languageId": "shellscript"}}
        (self.folder / "train.ipynb").write_text(json.dumps(book, indent=1))
        self.assertIn("[tensor-undetached-log]", self.check(1))

    def test_why_takes_the_lines_of_a_notebook(self) -> None:
        text = notebook("%load_ext autoreload\n", "  x = 1\n", FAULTY)
        (self.folder / "train.ipynb").write_text(text)

        def line(code: str) -> int:
            return text[: text.index(code)].count("\n") + 1

        def why(code: str, *flags: str, status: int = 0) -> str:
            return self.command(status, "why", f"train.ipynb:{line(code)}", *flags)

        self.assertIn(f"train.ipynb:{line('append')}:", self.check(1))
        self.assertIn(f"finds at train.ipynb:{line('append')} that", why("append"))
        self.assertIn(f"starts at train.ipynb:{line('mse_loss')} ", why("append"))
        self.assertIn("no check looks at this line", why("x = 1"))
        self.assertIn(f"at train.ipynb:{line('def train')}\n", why("append", "--facts"))
        self.assertIn("holds no code", why("nbformat", status=2))
        self.assertIn("has no line 999", self.command(2, "why", "train.ipynb:999"))

    def test_a_timed_call_in_a_notebook_is_followed(self) -> None:
        cells = (
            "import torch\nmodel = torch.nn.Linear(8, 8)\n",
            "loss = model(torch.rand(8)).sum()\n",
            "%time loss.backward()\n",
        )
        (self.folder / "train.ipynb").write_text(notebook(*cells))
        self.check(0, "--min-weight=minor")
        (self.folder / "train.ipynb").write_text(notebook(*cells[:2]))
        self.check(1, "--min-weight=minor")

    def test_tests_neither_get_guards_nor_hide_what_they_call(self) -> None:
        self.file.write_text(FAULTY)
        (self.folder / "test_train.py").write_text(
            "import torch\nfrom train import train\n\n\n"
            "def test_shape():\n"
            "    model = torch.nn.Linear(8, 2).eval()\n"
            "    assert model(torch.rand(8)).shape == (2,)\n"
            "    train(model, [torch.rand(8)])\n"
        )
        files = re.findall(r"(\w+\.py):\d+:\d+: warning", self.check(1))
        self.assertEqual(files, ["train.py"])

    def test_a_comment_suppresses_its_own_check(self) -> None:
        for status, check in ((0, "tensor-undetached-log"), (1, "tensor-dead-local")):
            comment = f"append(loss)  # NOLINT({check})"
            self.file.write_text(FAULTY.replace("append(loss)", comment))
            self.check(status)

    def test_a_comment_in_a_notebook_goes_by_the_lines_of_its_code(self) -> None:
        store = "losses.append(loss)"
        other = FAULTY.replace("train(", "tune(")
        for comment in (f"{store}  # NOLINT", f"# NOLINTNEXTLINE\n        {store}"):
            code = FAULTY.replace(store, comment) + other
            for source, indent in product((code, code.splitlines(True)), (None, 1)):
                cells = [{"cell_type": "code", "source": source}]
                text = json.dumps({"cells": cells}, indent=indent)
                (self.folder / "train.ipynb").write_text(text)
                self.assertIn(", 1 finding", self.check(1))

    def test_a_baseline_and_a_commit_excuse_only_what_they_hold(self) -> None:
        self.file.write_text(FAULTY)
        self.git("init", "-q")
        self.git("add", ".")
        self.git("commit", "-qm", "Train")
        self.check(0, "--write-baseline=known.json")
        for flag in ("--baseline=known.json", "--since=HEAD"):
            self.file.write_text(f"# Moved down.\n{FAULTY}")
            self.check(0, flag)
            self.file.write_text(FAULTY + FAULTY.replace("train(", "tune("))
            lines = re.findall(r":(\d+):\d+: warning", self.check(1, flag))
            self.assertEqual(lines, ["19"])

    def test_a_function_in_another_package_is_followed(self) -> None:
        (self.folder / "tools").mkdir()
        (self.folder / "tools/__init__.py").write_text(
            "from .logs import keep as add\n"
        )
        (self.folder / "tools/logs.py").write_text(
            "def keep(log, value):\n    log.append(value)\n"
        )
        calling = FAULTY.replace("losses.append(loss)", "tools.add(losses, loss)")
        self.file.write_text(f"import tools\n{calling}")
        self.assertIn("[tensor-undetached-log]", self.check(1))

    def write_root_package(self, imports: str) -> None:
        (self.folder / "__init__.py").touch()
        (self.folder / "logs.py").write_text(
            "def keep(log, value):\n    log.append(value)\n"
        )
        calling = FAULTY.replace("losses.append(loss)", "keep(losses, loss)")
        self.file.write_text(imports + calling)

    def test_the_root_is_a_package_under_another_name(self) -> None:
        self.write_root_package("from acme.logs import keep\n")
        self.assertIn("[tensor-undetached-log]", self.check(1))

    def test_a_library_shares_a_module_name_with_the_root(self) -> None:
        self.write_root_package(
            "from acme.logs import keep\nfrom acme.cloud import upload\n"
        )
        self.check(0)


if __name__ == "__main__":
    unittest.main()
