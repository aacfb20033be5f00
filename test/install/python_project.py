# RUN: %tools_python %s -k test_python_
"""The manual's hook, action and Neovim settings, on a project with no C++."""

import json
import re
import unittest

import integrations
import red_to_green
from installation import BUILD, InstallationTest, code_block

TRAIN = """\
import torch

def train():
    model = torch.nn.Linear(64, 64)
    losses = []
    for step in range(100):
        output = model(torch.randn(64, 64))
        name = "é😀"; losses.append(output.norm())
        output.mean().backward()
        del output
    print(torch.stack(losses).mean().item())
"""
FIXED = TRAIN.replace("norm()", "norm().detach()")


class PythonProjectTest(integrations.IntegrationsTest, red_to_green.RedToGreenTest):
    """Takes its bases' helpers. The pattern above leaves their tests out."""

    def setUp(self) -> None:
        InstallationTest.setUp(self)
        self.put_on_path(BUILD / "bin")
        self.environment["HOME"] = str(self.root)
        self.source = self.write("my tréning/train.py", TRAIN)
        cell = {"cell_type": "code", "source": TRAIN.splitlines(keepends=True)}
        self.write("study.ipynb", json.dumps({"cells": [cell]}, indent=1))

    def test_python_in_the_hook(self) -> None:
        commit = "git add my* *.ipynb && " + self.install_hook("-p, build")
        output = self.shell(commit, 1)
        self.assertRegex(output, r"train\.py:8:\d+: .*tensor-undetached-log")
        self.assertRegex(output, r"study\.ipynb:\d+:\d+: .*tensor-undetached-log")
        self.shell("tensorlife check --fix .", 1)
        self.assertRegex(self.shell(commit), integrations.PASSED)

    def test_python_in_the_action(self) -> None:
        def annotated(**inputs: str) -> list[str]:
            return re.findall(r"^::\w+ file=(.*?),", self.run_action(1, **inputs), re.M)

        self.assertEqual(annotated(), ["my tréning/train.py", "study.ipynb"])
        self.assertIn("| study.ipynb:", (self.root / "runner/summary").read_text())
        self.assertEqual(annotated(paths="'my tréning'"), ["my tréning/train.py"])
        self.run_action(0, args="--checks=-tensor-undetached-log")

    def test_python_in_neovim(self) -> None:
        settings = code_block("editors.md", "Python in older versions of Neovim")
        self.write("init.lua", settings)
        script = red_to_green.HERE / "Inputs/take_quick_fixes.lua"
        self.execute(
            "nvim", "--headless", "-n", "-u", "init.lua", self.source, "-S", script
        )
        self.assertEqual(self.source.read_text(), FIXED)


if __name__ == "__main__":
    unittest.main()
