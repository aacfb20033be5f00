# RUN: %check_tensorlife %s
# The layer keeps the weight of its last run, and the penalty needs that graph.
import torch
from torch import nn


def predict(layer):
    return layer(torch.rand(4, 8)).argmax().item()  # warning: tensor-missing-no-grad # note: not applied


def penalises_the_weight():
    layer = nn.utils.weight_norm(nn.Linear(8, 2))
    predict(layer)
    layer.weight.norm().backward()
