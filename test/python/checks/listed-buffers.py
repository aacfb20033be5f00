# RUN: %check_tensorlife %s
"""buffers() gives the members that a module has registered."""

import torch
from torch import nn


class Penalty(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("last", torch.zeros(()))


def differentiates_them(model: nn.Module, loader):
    penalty = Penalty()
    for batch in loader:
        penalty.last = model(batch).pow(2).mean()
    sum(penalty.buffers()).backward()


class Field(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("cells", torch.rand(4096, 1024, device="cuda"))

    def rescale(self):
        self.cells = torch.rand(4096, 1024, device="cuda") * next(self.buffers()).mean()


def reads_the_old_value():
    field = Field()
    for _ in range(3):
        field.rescale()
