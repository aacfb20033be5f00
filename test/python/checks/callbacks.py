# RUN: %check_tensorlife %s
# No guard is applied around a call that may run the project's own function.
import collections
import dataclasses
import re

import torch
from torch import nn

model = nn.Linear(8, 4)


def saliency(*_):
    x = torch.ones(8, requires_grad=True)
    return torch.autograd.grad(model(x).sum(), x)[0].sum().item()


@dataclasses.dataclass
class Record:
    score: float = dataclasses.field(default_factory=saliency)


scores = collections.defaultdict(saliency)


def by_a_default_dict():
    for _ in range(4):
        print(model(torch.rand(6, 8)).sum().item() + scores[0])  # warning: tensor-missing-no-grad


def by_a_default_factory():
    for _ in range(4):
        print(model(torch.rand(6, 8)).sum().item() + Record().score)  # warning: tensor-missing-no-grad


def by_a_library():
    for _ in range(4):
        print(model(torch.rand(6, 8)).sum().item(), re.sub("a", saliency, "a"))  # warning: tensor-missing-no-grad
