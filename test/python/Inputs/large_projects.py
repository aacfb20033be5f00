"""Checks that tests and large classes neither hide a finding nor make a fix unsafe.

Usage: large_projects.py COMMAND
"""

import unittest

from scratch import FAULTY, HISTORY, Scratch

RUNNER = """\
import torch


class Runner:
    def __init__(self, model):
        self.model = model

    def evaluate(self, batches):
        return [self.model(batch).item() for batch in batches]


def main(batches):
    print(Runner(torch.nn.Linear(8, 1)).evaluate(batches))
"""
DEEP = """\
import torch


class Large:
    def outer(self, loader):
        batches = list(loader)
        for batch in batches:
            self._middle(batch).backward()

    def _middle(self, batch):
        return self._inner(batch)

    def _inner(self, batch):
        batch["x"] = batch["x"].cuda()
        return torch.sum(batch["x"])
"""
METERED = """\
import torch


class Meter:
    def __init__(self):
        self.values = []

    def add(self, value):
        self.values.append(value)


def train(model: torch.nn.Linear, batches):
    meter = Meter()
    for batch in batches:
        loss = step(model, batch, meter)
        loss.backward()
    print(len(meter.values))


def step(model, x, meter):
{work}    loss = model(x).mean()
    meter.add(loss)
    return loss
"""


class LargeProjects(Scratch):
    def add_test(self, text: str) -> None:
        (self.folder / "tests").mkdir(exist_ok=True)
        (self.folder / "tests/cases.py").write_text(f"from train import *\n{text}")

    def test_what_a_test_stores_does_not_reach_the_project(self) -> None:
        self.file.write_text(
            RUNNER.replace("self.model(batch)", "self.model(batch)[0]")
        )
        self.add_test(
            "class Fake:\n    def __call__(self, x):\n        return library(x)\n"
            "def test_fake():\n    Runner(Fake())\n"
        )
        self.assertIn("[tensor-missing-no-grad]", self.check(1))

    def test_a_test_that_reads_a_member_withholds_the_fix(self) -> None:
        self.file.write_text(HISTORY)
        self.assertIn("--fix repairs 1", self.check(1))
        self.add_test("def test_graph(fitted):\n    assert fitted.losses[0].grad_fn\n")
        self.check(1, "--fix")
        self.assertEqual(self.file.read_text(), HISTORY)

    def test_a_test_that_needs_the_graph_is_a_witness(self) -> None:
        self.file.write_text(HISTORY)
        self.add_test(
            "def test_graph():\n"
            "    trainer = Trainer()\n"
            "    Trainer.fit(trainer, [torch.rand(8)])\n"
            "    trainer.losses[0].backward()\n"
        )
        self.check(0)

    def test_a_case_gets_no_finding_of_its_own(self) -> None:
        self.file.write_text("import torch\n")
        self.add_test(FAULTY.replace("def train", "def test_train"))
        self.check(0, "--min-weight=minor")

    def test_a_loop_in_a_large_class_gets_room_of_its_own(self) -> None:
        work = "        x = torch.sin(x)\n" * 400
        methods = [f"    def _work{n}(self, x):\n{work}" for n in range(20)]
        calls = "".join(f"        self._work{n}(x)\n" for n in range(20))
        self.file.write_text(f"{DEEP}{''.join(methods)}    def work(self, x):\n{calls}")
        self.assertIn("[tensor-inplace-transfer]", self.check(1))

    def test_a_meter_is_followed_after_a_long_step(self) -> None:
        self.file.write_text(METERED.format(work="    x = torch.sin(x)\n" * 1500))
        self.assertIn("[tensor-undetached-log]", self.check(1))


if __name__ == "__main__":
    unittest.main()
