"""A faulty trainer in a scratch folder, and the command that checks it."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

COMMAND = sys.argv.pop(1)
FAULTY = """\
import torch


def train(model: torch.nn.Linear, batches):
    losses = []  # café
    for batch in batches:
        loss = torch.nn.functional.mse_loss(model(batch), batch)
        loss.backward()
        losses.append(loss)
    return float(sum(losses))
"""
FIXED = FAULTY.replace("append(loss)", "append(loss.detach())")
HISTORY = """\
import torch


class Trainer:
    def __init__(self):
        self.model = torch.nn.Linear(8, 1)
        self.losses = []

    def fit(self, batches):
        for batch in batches:
            loss = self.model(batch).sum()
            loss.backward()
            self.losses.append(loss)


def main(batches):
    Trainer().fit(batches)
"""


def notebook(*cells: str) -> str:
    listed = [{"cell_type": "code", "source": cell.splitlines(True)} for cell in cells]
    return json.dumps({"cells": listed, "nbformat": 4}, indent=1)


class Scratch(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.file = self.folder / "train.py"

    def check(self, status: int, *flags: str) -> str:
        return self.command(status, "check", *flags, ".")

    def command(self, status: int, *words: str) -> str:
        done = subprocess.run(
            [COMMAND, *words],
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        )
        self.assertEqual(done.returncode, status, done.stdout)
        return done.stdout

    def git(self, *words: str) -> None:
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        subprocess.run(["git", *identity, *words], cwd=self.folder, check=True)
