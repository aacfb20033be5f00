# RUN: %tools_python %s
"""The small wheel checks Python as the full command does, and says so of C++."""

import json
import re
import unittest
import zipfile

from installation import BUILD, PROJECT, InstallationTest, package
from language_client import findings
from python_editor import PythonEditor

TRAIN = (PROJECT / "examples/python/train.py").read_text()
FIXED = TRAIN.replace(".std())", ".std().detach())")
SYSTEM = {"libc", "libgcc_s", "libm", "libstdc++", "libz"}


class SmallWheelTest(InstallationTest):
    def setUp(self) -> None:
        super().setUp()
        self.wheel = package("tensorlife_runtime-*.whl")
        self.prefix = self.pip_install("--no-index", self.wheel)
        self.put_on_path(self.prefix / "bin")
        self.source = self.write("train.py", TRAIN)

    def test_it_is_small_and_holds_no_compiler(self) -> None:
        self.assertLess(self.wheel.stat().st_size, 15_000_000)
        self.assertIn("manylinux_2_34", self.wheel.name)
        with zipfile.ZipFile(self.wheel) as archive:
            names = archive.namelist()
        self.assertEqual([n for n in names if re.search("libLLVM|libclang", n)], [])
        libraries = self.loaded_libraries(self.prefix / "bin/tensorlife")
        outside = {n for n, p in libraries.items() if self.prefix not in p.parents}
        self.assertLessEqual(outside, SYSTEM)

        # The installed program is stripped.
        symbols = self.execute("nm", "--demangle", BUILD / "small/tensorlife")
        self.assertIn("clang::tidy::", symbols)
        self.assertEqual(re.findall(r"clang::(?:Parser|Sema)::.*", symbols), [])

        for name in ("llvm", "tomlplusplus", "tree-sitter", "tree-sitter-python"):
            licence = self.prefix / f"share/doc/tensorlife/copyright.{name}"
            self.assertIn("Copyright", licence.read_text())

    def test_it_runs_programs(self) -> None:
        self.assert_runs_programs(self.prefix)
        self.shell("python -c 'import tensorlife; tensorlife.step()'")
        # The module finds its own program, with no help from PATH.
        version = self.shell(f"PATH= {self.prefix}/bin/python -m tensorlife --version")
        self.assertRegex(version, r"^tensorlife \d.*for Python only")
        (entry_points,) = self.prefix.glob("lib/*/*/tensorlife*/entry_points.txt")
        self.assertIn("tensorlife.pytest_plugin", entry_points.read_text())

    def test_a_finding_is_fixed(self) -> None:
        self.assertIn("[tensor-undetached-log]", self.shell("tensorlife check .", 1))
        self.assertIn("fixed 1 of 1", self.shell("tensorlife check . --fix", 1))
        self.assertEqual(self.source.read_text(), FIXED)
        self.assertIn(", 0 findings", self.shell("tensorlife check ."))

    def test_it_prints_what_the_full_command_does(self) -> None:
        cell = {"cell_type": "code", "source": TRAIN.splitlines(keepends=True)}
        self.write("study.ipynb", json.dumps({"cells": [cell]}, indent=1))
        self.write("quiet.py", TRAIN.replace(".std())", ".std())  # NOLINT"))
        self.write("broken/train.py", "import torch\nif:\n")
        self.write("tidy/.clang-tidy", "Checks: 'tensor-*'\nWarningsAsErrors: '*'\n")
        self.write("tidy/train.py", TRAIN)
        self.write("toml/pyproject.toml", '[tool.tensorlife]\nchecks = ["-*-log"]\n')
        self.write("toml/train.py", TRAIN)
        identity = "-c user.name=test -c user.email=test@example.invalid"
        self.shell(
            f"git init -q && git add train.py && git {identity} commit -qm Train\n"
            "tensorlife check train.py --write-baseline known.json"
        )
        formats = ("text", "full", "concise", "json", "sarif", "github", "gitlab")
        for words, status in (
            *((f"check . --exclude broken --format={name}", 1) for name in formats),
            ("check train.py study.ipynb --diff", 1),
            ("check train.py --add-nolint --diff", 1),
            ("check train.py --export-fixes=- --format=concise", 2),
            ("check train.py --baseline known.json", 0),
            ("check train.py tidy --since HEAD", 1),
            ("check train.py -p build", 1),
            ("check train.py -- -std=c++17", 1),
            ("check toml", 0),
            ("check broken", 2),
            ("check missing.py", 2),
            ("check --list-checks", 0),
            ("why train.py:19", 0),
            ("explain tensor-undetached-log", 0),
        ):
            with self.subTest(words):
                full = self.shell(f"'{BUILD}/bin/tensorlife' {words}", status)
                self.shell('rm -rf "$TENSORLIFE_CACHE_DIR"')
                self.assertEqual(self.shell(f"tensorlife {words}", status), full)

    def test_cxx_is_never_clean(self) -> None:
        self.source.write_text(FIXED)
        self.write("ops/kernel.cu", "")
        self.write("third_party/theirs.cpp", "")
        named = r"only the full tensorlife package reads C\+\+: ops/kernel\.cu\n"
        for paths in (".", "ops", "train.py ops/kernel.cu", "ops/kernel.cu -p build"):
            with self.subTest(paths):
                command = f"tensorlife check {paths}"
                self.assertRegex(self.shell(command, 2), named)
                self.assertRegex(self.shell(f"{command} --allow-partial"), named)
        self.shell("tensorlife check . --allow-partial --format=json >report.json")
        report = json.loads((self.root / "report.json").read_text())
        self.assertFalse(report["complete"])
        self.shell("tensorlife check . --write-baseline known.json", 2)
        for words in (
            "check -p build",
            "check . -p build",
            "check ops/kernel.cu -- -xcuda",
            "why ops/kernel.cu:1",
            "extract -p build -o facts",
            "translate -p build -o other",
        ):
            with self.subTest(words):
                output = self.shell(f"tensorlife {words}", 2)
                self.assertIn("full tensorlife package", output)

        self.assertNotIn("C++", self.shell("tensorlife check . --exclude ops"))
        self.assertNotIn("C++", self.shell("tensorlife check train.py"))

    def test_python_beside_cxx_is_fixed(self) -> None:
        self.write("ops.cpp", "")
        self.assertIn("fixed 1 of 1", self.shell("tensorlife check . --fix", 2))
        self.assertEqual(self.source.read_text(), FIXED)

    def test_it_serves_an_editor(self) -> None:
        with PythonEditor(self.prefix / "bin/tensorlife", self.root) as editor:
            (found,) = findings(editor.show(self.source))
        self.assertEqual(found["code"], "tensor-undetached-log")


if __name__ == "__main__":
    unittest.main()
