"""Writes seeded Python programs that invite fixes, and may forbid them.

A program is random statements over a few shared variables. Its run() returns
all that it has observed.
"""

from __future__ import annotations

import random
import re
import textwrap

PRELUDE = """\
import contextlib
import functools

import torch
from torch import nn

SEEN = []


class Skip(Exception):
    pass


class Box:
    def __init__(self, device):
        self.last = torch.zeros(4, 8, device=device)
        self.total = 0
        self.items = []

    def add(self, value):
        self.total += value * 2

    def keep(self, value):
        self.items.append(value)

    def resize(self, rows, device):
        self.last = torch.ones(rows, 1024, 256, device=device)


def see(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, (list, tuple)):
        SEEN.append(len(value))
        for item in value:
            see(item)
    elif torch.is_tensor(value):
        SEEN.append(value.detach().flatten()[:64].tolist())
    else:
        SEEN.append(value)


def skip_if(condition):
    if condition:
        raise Skip


def score(model, batch):
    return model(batch).pow(2).mean()


def outputs(model, device):
    for _ in range(2):
        yield model(torch.rand(4, 8, device=device))


def train(model, device):
    model(torch.rand(4, 8, device=device)).sum().backward()


def run(device, flag):
    model = nn.Sequential(nn.Linear(8, 8), nn.Tanh(), nn.Linear(8, 8)).to(device)
    box = Box(device)
"""

# In a statement, each of these letters after a $ stands for one of its variables.
VARIABLES = {
    "T": ["first", "second"],
    "B": ["big", "huge"],
    "L": ["parts", "others"],
    "D": ["table"],
    "N": ["total"],
    "F": ["later"],
}
INITIALLY = {
    "T": "torch.zeros(4, 8, device=device)",
    "B": "torch.ones(1024, 1024, device=device)",
    "L": "[]",
    "D": "{}",
    "N": "0.0",
    "F": "lambda: 0",
}
BATCH = "torch.rand(4, 8, device=device)"
LOOP = "for step in range(3):\n    "

INVITATIONS = [
    f"$T = model({BATCH})",
    f"$T = model({BATCH})\nsee($T)",
    f"{LOOP}$L.append(model({BATCH}))",
    f"{LOOP}$L.append(score(model, {BATCH}))",
    f"{LOOP}$L.append({BATCH})\n$T = torch.cat($L)\ntrain(model, device)",
    f"{LOOP}loss = score(model, {BATCH})\n    loss.backward()\n    $L.append(loss)",
    f"{LOOP}loss = score(model, {BATCH})\n    loss.backward()\n    $N += loss",
    f"{LOOP}loss = score(model, {BATCH})\n    loss.backward()\n    box.add(loss)",
    f"{LOOP}loss = score(model, {BATCH})\n    loss.backward()\n    box.keep(loss)",
    f"{LOOP}$D[step] = model({BATCH})",
    f"{LOOP}$L.append(torch.rand(1024, 1024, device=device)[0])",
    f"{LOOP}$B = torch.rand(1024, 1024, device=device)\n    see($B)",
    "$B = torch.rand(1024, 1024, device=device)\nsee($B)\ntrain(model, device)",
    "$B = torch.rand(1024, 1024, device=device)",
    "$L = [torch.rand(1024, 1024, device=device)]",
    "box.resize(4, device)",
    "$L = list(outputs(model, device))",
]
USES = [
    "see($T)",
    "see($B)",
    "see($L)",
    "see($D)",
    "see($N)",
    "see($F())",
    "see(len($L))",
    "see($L[-1:])",
    "see($B.shape[0])",
    "see($T.requires_grad)",
    "see([entry.requires_grad for entry in $L])",
    "see(torch.is_grad_enabled())",
    "see([box.total, box.items, box.last])",
    "train(model, device)",
    "if $T.requires_grad:\n    $T.sum().backward(retain_graph=True)",
    "($T.sum() + model[0].bias.sum()).backward(retain_graph=True)",
    "(sum(entry.sum() for entry in $L) + model[0].bias.sum()).backward()",
    "($F() + model[0].bias.sum()).sum().backward()",
    "box.add(1.5)",
    "box.keep(None)",
    "box.last = $B",
    "box.items = $L",
    "$N = 1.5",
    "$N += 1",
    "$T = $T * 2",
    "$T = $B[0, :8]",
    "$T, $T = $T, $T",
    "$B = $B",
    "$B = $B.t()",
    "$B.add_(1)",
    "$B[0] = 3",
    "$L = $L",
    "$L = $L + $L",
    "$L = []",
    "$L.append($B[0])",
    "$L.append($T)",
    "$L.append($N)",
    "$D['kept'] = $L",
    "$D['kept'] = $B",
    "$F = lambda: $T",
    "$F = lambda: len($L)",
    "$F = lambda kept=$B: kept",
    "$F = functools.partial(len, $L)",
    "$F = $L.__len__",
    "$F = iter([*$L, 0, 0, 0]).__next__",
    "del $B\n$B = torch.zeros(2, 8)",
    "skip_if(flag)",
    "torch.set_grad_enabled(True)",
]
BLOCKS = [
    "if flag:\n{}",
    "if flag:\n{}\nelse:\n{}",
    "for _ in range(2):\n{}",
    "for _ in range(2 * flag):\n{}",
    "for _ in range(2):\n{}\n    if flag:\n        continue\n{}",
    "while True:\n{}\n    if flag:\n        break\n{}\n    break",
    "try:\n{}\n    skip_if(flag)\n{}\nexcept Skip:\n{}",
    "try:\n{}\nfinally:\n{}",
    "with contextlib.suppress(Skip):\n{}\n    skip_if(flag)\n{}",
    "with torch.no_grad():\n{}",
    "with torch.autocast('cpu'):\n{}",
]


def statements(rng: random.Random, count: int, depth: int) -> str:
    written = []
    for _ in range(count):
        if depth and rng.random() < 0.3:
            block = rng.choice(BLOCKS)
            bodies = [
                textwrap.indent(statements(rng, rng.randint(1, 2), depth - 1), "    ")
                for _ in range(block.count("{}"))
            ]
            written.append(block.format(*bodies))
        else:
            written.append(rng.choice(rng.choice([INVITATIONS, USES, USES])))
    return "\n".join(written)


def program(seed: int) -> str:
    rng = random.Random(seed)
    body = statements(rng, rng.randint(3, 8), 2)
    # Few variables make statements meet.
    pools = {kind: names[: rng.randint(1, 2)] for kind, names in VARIABLES.items()}
    body = re.sub(r"\$(\w)", lambda letter: rng.choice(pools[letter[1]]), body)
    start = [
        f"{name} = {INITIALLY[kind]}"
        for kind, names in pools.items()
        for name in names
        if re.search(rf"\b{name}\b", body)
    ]
    end = "see([weight.grad for weight in model.parameters()])\nreturn SEEN\n"
    return PRELUDE + textwrap.indent("\n".join([*start, body, end]), "    ")
