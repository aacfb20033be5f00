# RUN: %check_tensorlife %s
import torch
from torch import nn


class Padding(nn.Module):
    def __init__(self):
        super().__init__()
        self.zeros = torch.zeros(2048, 2048, device="cuda")

    def forward(self, rows: int):
        self.zeros = torch.zeros(rows, 2048, 2048, device="cuda")  # warning: tensor-allocate-before-free # note: TorchScript
        return self.zeros.sum()


padding = torch.jit.script(Padding())
for rows in range(3):
    print(padding(rows).item())
