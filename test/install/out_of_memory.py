# RUN: %tools_python %s
"""Follows docs/out-of-memory.md, with an installation outside the checkout."""

import importlib.util
import re
import shutil
import unittest
from pathlib import Path

from installation import PROJECT, TOOLS, InstallationTest, package

PAGE = (PROJECT / "docs/out-of-memory.md").read_text()
SIZE = r"\d+\.\d MiB|\d+%"


def steps(heading: str) -> list[tuple[str, str]]:
    """Returns each block of commands in a section, with the output after it."""
    section = PAGE.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall(r"```sh\n(.*?)```\s+```text\n(.*?)```", section, re.DOTALL)


class WalkThroughTest(InstallationTest):
    """Takes one form for each language. The slow tests take the others too."""

    def install(self, example: str) -> Path:
        if example == "python":
            return self.pip_install("--no-index", package("tensorlife_runtime-*.whl"))
        return self.cmake_install()

    def follow(self, heading: str, example: str, statuses: list[int]) -> None:
        self.put_on_path(self.install(example) / "bin")
        self.put_on_path(TOOLS)  # Its Python has torch.
        self.environment["CUDA_VISIBLE_DEVICES"] = ""
        self.root = shutil.copytree(PROJECT / "examples" / example, self.root / "job")
        # The page shows what a terminal gets.
        terminal = "tensorlife check --format=full"
        outputs = ""
        for (commands, shown), status in zip(steps(heading), statuses, strict=True):
            output = self.shell(commands.replace("tensorlife check", terminal), status)
            # Sizes differ between the versions of torch.
            for line in shown.splitlines():
                self.assertIn(re.sub(SIZE, "", line), re.sub(SIZE, "", output))
            outputs += output
        self.assertRegex(outputs, r"the peak fell from .* -[7-9]\d%\)")
        before, after = re.findall(r"mean spread: .*", outputs)
        self.assertEqual(before, after)

    @unittest.skipUnless(importlib.util.find_spec("torch"), "needs Python's torch")
    def test_python(self) -> None:
        self.follow("A Python job", "python", [1, 1, 1, 0])

    def test_cxx(self) -> None:
        self.follow("A C++ job", "quickstart", [1, 1, 0])


if __name__ == "__main__":
    unittest.main()
