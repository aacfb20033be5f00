"""Checks which findings in Python are shown by default.

Usage: weights.py COMMAND
"""

import re
import unittest

from scratch import Scratch

SOURCE = """\
import torch

model = torch.nn.Linear(8, 8).cuda()
print(model(torch.rand(8)))  # minor


def summary(model: torch.nn.Module):
    print(model(torch.zeros(1, 8)).shape)  # minor


def predict(model: torch.nn.Module, batch):
    return model(batch).argmax()  # large


class State:
    def __init__(self, width):
        self.hidden = self.cache = None
        self.width = width

    def reset(self, rows, heads):
        self.hidden = torch.zeros(rows, self.width, device="cuda")  # minor
        self.cache = torch.zeros(rows, heads, self.width, device="cuda")  # large


def reset_often(sizes):
    state = State(8)
    for rows, heads in sizes:
        state.reset(rows, heads)
        print(state.hidden, state.cache)


def train(model: torch.nn.Module, batches):
    for views in batches:
        noise = [torch.rand(256, 256, device="cuda") for _ in views]  # minor
        mean = torch.stack(noise).mean(0)
        (model(views[0].cuda()) - mean).sum().backward()


def accumulate(model: torch.nn.Module, batches):
    recent = total = 0
    for step, batch in enumerate(batches):
        loss = model(batch).sum()
        loss.backward()
        recent += loss  # minor
        total += loss  # large
        if step % 4 == 3:
            print(float(recent), float(total))
            recent = 0


def count(model: torch.nn.Module, criterion, batches):
    tokens = total = 0
    for batch in batches:
        result = criterion(model(batch), batch)
        result["loss"].backward()
        tokens += result["tokens"]  # minor
        total += result["loss"]  # large
    print(tokens, total)
"""


def lines_marked(*weights: str) -> set[int]:
    numbered = enumerate(SOURCE.splitlines(), 1)
    return {number for number, line in numbered if line.endswith(weights)}


class Weights(Scratch):
    def found(self, *flags: str) -> set[int]:
        return set(map(int, re.findall(r":(\d+):\d+: warning", self.check(1, *flags))))

    def test_slight_findings_are_minor(self) -> None:
        self.file.write_text(SOURCE)
        self.assertEqual(self.found(), lines_marked("large"))
        everything = self.found("--min-weight=minor")
        self.assertEqual(everything, lines_marked("large", "minor"))


if __name__ == "__main__":
    unittest.main()
