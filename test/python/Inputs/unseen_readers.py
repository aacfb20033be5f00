"""Edits are withheld if code that the program does not show may notice them."""

import unittest

from scratch import Scratch

SCRIPT = """\
import torch

model = torch.nn.Linear(8, 4).cuda()
pool = torch.rand(1048576, 8, device="cuda")
mean = pool.mean(0)
for _ in range(3):
    model(torch.rand(6, 8, device="cuda")).sum().backward()
"""
EVALUATION = """\
import torch

model = torch.nn.Linear(8, 4)


def saliency(*_):
    x = torch.ones(8, requires_grad=True)
    return torch.autograd.grad(model(x).sum(), x)[0].sum().item()


class Probe:
    {member}


def evaluate():
    probe = Probe()
    for _ in range(4):
        print(model(torch.rand(6, 8)).sum().item(), {use})


evaluate()
"""
VIEWS = """\
import sys

import torch
from torch import nn

layer = {layer}
{more}


@torch.no_grad()
def collect(rows):
    for _ in range(4):
        table = torch.rand(1024, 1024, device="cuda")
        rows.append(table[0])
        {use}
    print(torch.stack(rows).sum().item())


collect([])
"""
BUFFER = """\
import torch


class Doubled:
    def __set__(self, owner, value):
        owner.doubled = value * 2


class Holder:
    {member}

    def __init__(self):
        self.buffer = torch.rand(1048576, 8, device="cuda")

    def step(self):
        self.buffer = torch.rand(1048576, 8, device="cuda")


holder = Holder()
for _ in range(2):
    holder.step()
"""


class UnseenReaders(Scratch):
    def test_a_private_variable_is_deleted(self) -> None:
        self.file.write_text(SCRIPT)
        self.check(1, "--fix")
        self.assertIn("del pool", self.file.read_text())

    def test_the_module_exposes_it(self) -> None:
        for exposure in (
            '__all__ = ["pool"]\n',
            "def show(name):\n    print(globals()[name])\n",
            "import timeit\nt = timeit.Timer('pool', 'from __main__ import pool')\n",
        ):
            with self.subTest(exposure):
                self.assert_only_suggested(exposure + SCRIPT)

    def test_another_module_reaches_it(self) -> None:
        for reader in (
            "import train\nprint(vars(train))\n",
            "import train\nprint(train.__dict__)\n",
            "import train\nprint(getattr(train, input()))\n",
            "import runpy\nprint(runpy.run_path('train.py'))\n",
            "import __main__\nprint(__main__.pool)\n",
        ):
            with self.subTest(reader):
                (self.folder / "reader.py").write_text(reader)
                self.assert_only_suggested(SCRIPT)

    def test_a_method_runs_implicitly(self) -> None:
        self.assertTrue(self.is_edited(EVALUATION.format(member="pass", use="1")))
        for member, use in (
            ("def __float__(self): return saliency()", "float(probe)"),
            ("def __contains__(self, key): return saliency()", "1 in probe"),
            ("def __getattr__(self, name): return saliency()", "probe.score"),
            ("score = property(saliency)", "probe.score"),
        ):
            with self.subTest(member):
                text = EVALUATION.format(member=member, use=use)
                self.assertFalse(self.is_edited(text))

    def test_an_import_runs_a_module(self) -> None:
        (self.folder / "helper.py").write_text("import torch\n")
        text = EVALUATION.format(member="pass", use="1")
        self.is_edited(text.replace("probe = Probe()", "import helper"))
        self.assertNotIn("@torch.no_grad()", self.file.read_text())

    def test_another_module_replaces_a_function(self) -> None:
        text = EVALUATION.format(member="pass", use="show(model(torch.rand(8)))")
        text = text.replace("class", "def show(scores):\n    return 1\n\n\nclass")
        text = text.replace("\nevaluate()\n", "")
        self.assertTrue(self.is_edited(text))
        (self.folder / "main.py").write_text(
            "import train\n"
            "train.show = lambda scores: scores.sum().backward()\n"
            "train.evaluate()\n"
        )
        self.assertFalse(self.is_edited(text))

    def test_a_wildcard_import_replaces_a_function(self) -> None:
        (self.folder / "learning.py").write_text("def show(x):\n    x.backward()\n")
        text = EVALUATION.format(member="pass", use="show(model(torch.rand(8))[0])")
        text = text.replace("class", "def show(score):\n    return 1\n\n\nclass")
        self.assertTrue(self.is_edited(text))
        imported = text.replace("class", "from learning import *\nclass")
        self.assertFalse(self.is_edited(imported))

    def test_a_layer_may_write_its_input(self) -> None:
        def is_cloned(layer: str, more: str = "", use: str = "layer(table)") -> bool:
            self.is_edited(VIEWS.format(layer=layer, more=more, use=use))
            return ".clone()" in self.file.read_text()

        self.assertTrue(is_cloned("nn.LeakyReLU(0.2)"))
        self.assertFalse(is_cloned("nn.LeakyReLU(0.2, len(sys.argv))"))
        self.assertFalse(is_cloned("nn.ReLU(64)"))
        self.assertFalse(is_cloned("nn.ReLU(*sys.argv)"))
        self.assertFalse(is_cloned("nn.ReLU()", more="layer.inplace = True"))
        normalize = "nn.functional.normalize(table, 2, 1, 1e-12, table)"
        self.assertFalse(is_cloned("None", use=normalize))

    def test_a_layer_may_have_a_fast_path(self) -> None:
        def is_guarded(options: str) -> bool:
            layer = f"TransformerEncoderLayer(8, 2, 16, 0.1, 'relu', 1e-5{options})"
            text = EVALUATION.format(member="pass", use="1")
            return self.is_edited(text.replace("Linear(8, 4)", layer))

        self.assertTrue(is_guarded(""))
        self.assertFalse(is_guarded(", bool(input())"))

    def test_the_graph_is_observed(self) -> None:
        text = EVALUATION.format(member="pass", use="1")
        hooks = "with torch.autograd.graph.saved_tensors_hooks(print, print):"
        self.assertFalse(
            self.is_edited(text.replace("\nevaluate()", f"\n{hooks} evaluate()"))
        )
        shown = "assert probe, model(torch.rand(8))\n        print("
        self.assertFalse(self.is_edited(text.replace("print(", shown)))

    def test_a_weak_mapping_watches_its_key(self) -> None:
        text = "import weakref\nnames = weakref.WeakKeyDictionary()\n" + SCRIPT
        self.assertFalse(
            self.is_edited(text.replace("mean =", "names[pool] = 1\nmean ="))
        )

    def test_a_descriptor_gets_the_store(self) -> None:
        self.assertTrue(self.is_edited(BUFFER.format(member="pass")))
        self.assertFalse(self.is_edited(BUFFER.format(member="buffer = Doubled()")))

    def is_edited(self, text: str) -> bool:
        self.file.write_text(text)
        self.check(0, "--fix", "--exit-zero")
        return self.file.read_text() != text

    def assert_only_suggested(self, text: str) -> None:
        self.file.write_text(text)
        self.assertIn("the module's variables by their names", self.check(1, "--fix"))
        self.assertEqual(self.file.read_text(), text)


if __name__ == "__main__":
    unittest.main()
