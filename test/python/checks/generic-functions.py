# RUN: %check_tensorlife %s
# Python's own functions may compute with a tensor, or give their argument back.
import contextlib
import math
import os
import statistics

import torch
from torch import nn

model = nn.Linear(8, 4)


def squared():
    for _ in range(4):
        pow(model(torch.rand(6, 8)).sum(), 2).backward()


def summed_from_a_start():
    for _ in range(4):
        sum([1.0, 2.0], start=model(torch.rand(6, 8)).sum()).backward()


def multiplied():
    for _ in range(4):
        math.prod([model(torch.rand(6, 8)).sum(), 2.0]).backward()


def picked():
    for _ in range(4):
        statistics.median([model(torch.rand(6, 8)).sum()]).backward()


def defaulted():
    for _ in range(4):
        os.environ.get("LOSS", model(torch.rand(6, 8)).sum()).backward()


def entered():
    chunks = []
    for _ in range(4):
        chunks.append(torch.rand(1024, 256, device="cuda"))
    with contextlib.nullcontext(chunks) as same:
        pass
    for _ in range(4):
        model(torch.rand(6, 8)).sum().backward()
    print(len(same))


#=> @torch.no_grad()
def with_plain_numbers():
    for step in range(4):
        print(model(torch.rand(6, 8)).sum().item() * pow(2, step))  # warning: tensor-missing-no-grad
