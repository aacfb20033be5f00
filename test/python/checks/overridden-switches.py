# RUN: %check_tensorlife %s
# eval() and to() run the overriders of a model's parts, so no guard may cover them.
import torch
from torch import nn


class Head(nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = nn.Parameter(torch.randn(4, 8))

    def train(self, mode=True):
        self.merged = self.weight * 0.5
        return super().train(mode)

    def _apply(self, fn):
        self.tied = self.weight + 0
        return super()._apply(fn)


model = nn.Linear(8, 4)
batch = torch.rand(6, 8)


def evaluate():
    model.eval()
    #=> with torch.no_grad():
    for _ in range(4):  #=>     for _ in range(4):
        print(model(batch).sum().item())  # warning: tensor-missing-no-grad #=>     print(model(batch).sum().item())


def move_and_evaluate():
    model.to("cuda")
    #=> with torch.no_grad():
    for _ in range(4):  #=>     for _ in range(4):
        print(model(batch).sum().item())  # warning: tensor-missing-no-grad #=>     print(model(batch).sum().item())
