"""A module's variable is not deleted if other code may reach it by name."""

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


class Reflection(Scratch):
    def test_a_private_variable_is_deleted(self) -> None:
        self.file.write_text(SCRIPT)
        self.check(1, "--fix")
        self.assertIn("del pool", self.file.read_text())

    def test_the_module_exposes_it(self) -> None:
        for exposure in (
            '__all__ = ["pool"]\n',
            "def show(name):\n    print(globals()[name])\n",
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

    def assert_only_suggested(self, text: str) -> None:
        self.file.write_text(text)
        self.assertIn("the module's variables by their names", self.check(1, "--fix"))
        self.assertEqual(self.file.read_text(), text)


if __name__ == "__main__":
    unittest.main()
