"""Checks that what bounds the analysis hides neither a finding nor a need.

Usage: bounds.py COMMAND
"""

import unittest

from scratch import HISTORY, Scratch

HEAD = """\
import torch


def fit(codes):
    model = torch.nn.Linear(8, 8)
    log = []
    for code in codes:
        x = torch.rand(8, 8)
"""
TAIL = """\
        x.sum().backward()
        log.append(x.norm())
"""


def branches(count: int) -> str:
    return "".join(
        f"        if code == {n}:\n            x = model(x)\n" for n in range(count)
    )


class Bounds(Scratch):
    def test_a_graph_is_followed_through_many_stores(self) -> None:
        self.file.write_text(HEAD + branches(100) + TAIL + "    print(log)\n")
        self.assertIn("[tensor-undetached-log]", self.check(1))

    def test_a_need_is_followed_through_many_stores(self) -> None:
        self.file.write_text(
            HEAD + branches(100) + "        log.append(x)\n    sum(log).backward()\n"
        )
        self.check(0)

    def test_a_function_past_the_budget_is_not_called_clean(self) -> None:
        self.file.write_text(HEAD + branches(7000) + TAIL)
        self.assertIn("too many of its values reach each other", self.check(2))

    def test_code_with_no_model_of_its_own_is_a_witness(self) -> None:
        self.file.write_text(HISTORY)
        self.assertIn("--fix repairs 1", self.check(1))
        reader = "def show(trainer):\n    print(trainer.losses[0].grad_fn)\n"
        self.file.write_text(f"{HISTORY}\n\n{reader}")
        self.assertNotIn("--fix repairs", self.check(0, "--exit-zero"))


if __name__ == "__main__":
    unittest.main()
