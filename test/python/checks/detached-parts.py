# RUN: %check_tensorlife %s
# A recurrent state is cut off by detaching its parts in place.
import torch
from torch import nn


def in_a_loop():
    model, state = nn.LSTM(4, 4), None
    for x in torch.rand(3, 1, 6, 4):
        output, state = model(x, state)
        output.sum().backward()
        for part in state:
            part.detach_()


def by_index():
    model, state = nn.LSTM(4, 4), None
    for x in torch.rand(3, 1, 6, 4):
        output, state = model(x, state)
        output.sum().backward()
        state[0].detach_()
        state[1].detach_()
