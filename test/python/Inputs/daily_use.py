"""Checks the flags and the formats that people use at a terminal.

Usage: daily_use.py COMMAND
"""

import contextlib
import json
import os
import pty
import re
import subprocess
import unittest
from typing import Any
from unittest import mock

from scratch import COMMAND, FAULTY, FIXED, Scratch, notebook

HEADING = r"train\.py:9:\d+: warning: 'losses' keeps .* \[tensor-undetached-log\]"


class DailyUse(Scratch):
    def setUp(self) -> None:
        super().setUp()
        self.file.write_text(FAULTY)
        self.git("init", "-q")

    def add(self, *names: str) -> None:
        for name in names:
            (self.folder / name).parent.mkdir(exist_ok=True)
            (self.folder / name).write_text(FAULTY)

    def reported(self, *flags: str) -> list[str]:
        output = self.check(1, "--format=concise", *flags)
        return sorted(re.findall(r"^(\S+):\d+:\d+: warning", output, re.MULTILINE))

    def on_terminal(self, *flags: str) -> str:
        screen, device = pty.openpty()
        with open(screen, "rb", buffering=0) as shown:
            with open(device, "wb") as output:
                subprocess.run(
                    [COMMAND, "check", *flags, "."],
                    cwd=self.folder,
                    stdout=output,
                    env={**os.environ, "TERM": "xterm"},
                )
            text = b""
            with contextlib.suppress(OSError):  # That is how a terminal ends.
                while part := shown.read(4096):
                    text += part
        return text.decode()

    def test_a_terminal_gets_colour_and_a_diff(self) -> None:
        shown = self.on_terminal()
        plain = re.sub(r"\x1b\[[0-9;]*m", "", shown)
        self.assertNotEqual(plain, shown)
        self.assertRegex(plain, f"^{HEADING}")
        self.assertRegex(plain, r"9 - +losses.append\(loss\)\s+9 \+ +losses.*detach")
        self.assertNotIn(str(self.folder), plain)
        self.assertIn(str(self.folder), self.on_terminal("--format=text"))

    def test_the_source_cannot_steer_a_terminal(self) -> None:
        self.file.write_text(FAULTY.replace("d(loss)", "d(loss)  # \x1b[2J\x9b2J"))
        self.assertNotRegex(self.check(1, "--format=full"), "[\x1b\x9b]")

    def test_concise_is_a_line_and_the_last_counts_the_fixes(self) -> None:
        finding, closing = self.check(1, "--format=concise").splitlines()
        self.assertRegex(finding, f"^{HEADING}$")
        self.assertTrue(closing.endswith("1 finding; --fix repairs 1"), closing)

    def test_statistics_stand_in_for_the_findings(self) -> None:
        self.add("tune.py")
        counted, _ = self.check(1, "--statistics").splitlines()
        self.assertEqual(counted, "    2  tensor-undetached-log (2 with a safe fix)")
        self.assertIn("exclude each", self.check(2, "--statistics", "--format=json"))

    def test_exit_zero_excuses_findings_and_no_failure(self) -> None:
        self.assertIn("warning", self.check(0, "--exit-zero"))
        self.file.write_text("import torch\ndef f(:\n")
        self.check(2, "--exit-zero")

    def test_exclude_takes_names_paths_and_folders(self) -> None:
        self.add("old/tune.py", "new/tune.py")
        for globs, left in {
            "tune.py": ["train.py"],
            "old, new/*.py": ["train.py"],
            "./old/": ["new/tune.py", "train.py"],
            "./tune.py": ["new/tune.py", "old/tune.py", "train.py"],
            self.folder.name: ["new/tune.py", "old/tune.py", "train.py"],
        }.items():
            with self.subTest(globs):
                self.assertEqual(self.reported(f"--exclude={globs}"), left)
        self.assertIn("old/tune.py", self.reported("--exclude=old", "old/tune.py"))
        self.assertIn("leave no file", self.check(2, "--exclude=*.py"))
        self.assertIn("cannot use --exclude", self.check(2, "--exclude=["))

    def test_an_ignored_file_is_neither_reported_nor_fixed(self) -> None:
        self.add("runs/train.py", "notes.py")
        (self.folder / ".gitignore").write_text("runs/\nnotes.py\n")
        self.assertEqual(self.reported("--fix"), ["train.py"])
        self.assertEqual((self.folder / "notes.py").read_text(), FAULTY)
        self.assertEqual(self.reported("runs"), ["runs/train.py"])

    def test_a_nested_repository_has_its_own_gitignore(self) -> None:
        self.add("inner/tune.py", "inner/notes.py")
        self.git("init", "-q", "inner")
        (self.folder / "inner/.gitignore").write_text("notes.py\n")
        self.assertEqual(self.reported(), ["inner/tune.py", "train.py"])
        self.assertEqual(self.reported("inner/notes.py")[0], "inner/notes.py")

    def test_an_excluded_caller_still_needs_its_graph(self) -> None:
        self.file.write_text(
            "import torch\n\n\ndef score(model):\n    return model(torch.rand(8))\n\n\n"
            "print(score(torch.nn.Linear(8, 1)).item())\n"
        )
        (self.folder / "tune.py").write_text(
            "import torch\nfrom train import score\n\n"
            "score(torch.nn.Linear(8, 1)).backward()\n"
        )
        self.check(1, "--fix", "--exclude=tune.py", "--min-weight=minor")
        self.assertNotIn("@torch.no_grad", self.file.read_text())

    def test_add_nolint_writes_a_comment_where_one_fits(self) -> None:
        cells = self.folder / "train.ipynb"
        cells.write_text(notebook(FAULTY))
        self.assertIn("suppressed 2 of 2", self.check(1, "--add-nolint"))
        quiet = FAULTY.replace("d(loss)", "d(loss)  # NOLINT(tensor-undetached-log)")
        self.assertEqual(self.file.read_text(), quiet)
        self.assertEqual(cells.read_text(), notebook(quiet))
        self.check(0)
        for rest in (" \\\n            ", '; """\n"""'):
            text = FAULTY.replace("append(loss)", f"append(loss){rest}; pass")
            self.file.write_text(text)
            said = self.check(1, "--add-nolint")
            self.assertIn("suppressed 0 of 1", said)
            self.assertRegex(said, r"warning: left \S+train\.py:9 alone")
            self.assertEqual(self.file.read_text(), text)

    def summary(self, status: int, earlier: str = "") -> str:
        page = self.folder / "summary.md"
        page.write_text(earlier)
        with mock.patch.dict(os.environ, GITHUB_STEP_SUMMARY=str(page)):
            self.check(status, "--format=github")
        self.assertTrue(page.read_text().startswith(earlier))
        return page.read_text().removeprefix(earlier)

    def test_the_job_summary_has_every_finding(self) -> None:
        self.add("a|b.py", *(f"copy{n}.py" for n in range(10)))
        summary = self.summary(1, "Earlier output\n")
        self.assertIn("12 findings in 12 checked files", summary)
        self.assertEqual(summary.count(" | tensor-undetached-log | "), 12)
        self.assertIn("\n| a\\|b.py:9 | ", summary)
        self.assertIn("log has 12 more", self.summary(1, "x" * 1_000_000))

    def test_the_job_summary_calls_no_broken_run_clean(self) -> None:
        self.file.write_text("import torch\ndef f(:\n")
        self.assertRegex(self.summary(2), r"(?s)not checked.*\| train\.py:2 \|")

    def test_a_summary_that_cannot_be_written_is_a_warning(self) -> None:
        for path in ("/dev/full", "absent/summary.md"):
            with mock.patch.dict(os.environ, GITHUB_STEP_SUMMARY=path):
                said = self.check(1, "--format=github")
            self.assertRegex(said, "(?s)::.* file=train.py.*::warning .*job's summary")

    def test_watch_checks_again_after_a_change(self) -> None:
        self.assertIn("--watch would edit", self.check(2, "--watch", "--fix"))
        with subprocess.Popen(
            [COMMAND, "check", "--watch", "--statistics", "."],
            cwd=self.folder,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        ) as watcher:
            try:
                assert watcher.stderr
                self.assertIn("1 finding", watcher.stderr.readline())
                self.assertIn("watching", watcher.stderr.readline())
                (self.folder / "saved").write_text(FIXED)
                (self.folder / "saved").replace(self.file)
                self.assertIn("0 findings", watcher.stderr.readline())
            finally:
                watcher.terminate()

    def test_sarif_suits_code_scanning(self) -> None:
        def run() -> Any:
            output = self.check(1, "--format=sarif")
            return json.loads(output[output.index("{") :])["runs"][0]

        marks = run()["results"][0]["partialFingerprints"]
        self.assertEqual(marks["primaryLocationLineHash"], "7eb9cf2baf5c36:1")
        self.file.write_text(f"# Moved.\n{FAULTY}".replace("\n", "\r\n"))
        self.assertEqual(run()["results"][0]["partialFingerprints"], marks)
        for rule in run()["tool"]["driver"]["rules"]:
            self.assertNotRegex(rule["help"]["markdown"], r"\]\([^):]*(\.md|#)")

    def test_a_project_need_not_name_torch(self) -> None:
        self.file.write_text(
            "from transformers import AutoModel\n\n"
            "model = AutoModel.from_pretrained('some/model')\n"
            "for tokens in load():\n"
            "    print(model(tokens.cuda())[0].sum().item())\n"
        )
        self.assertIn("[tensor-missing-no-grad]", self.check(1))


if __name__ == "__main__":
    unittest.main()
