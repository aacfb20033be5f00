# RUN: %check_tensorlife %s
# A guard needs a name for torch that is bound when it is evaluated.
from typing import TYPE_CHECKING

from torch import nn, rand

if TYPE_CHECKING:
    import torch


def predict():
    return nn.Linear(8, 2)(rand(4, 8)).argmax().item()  # warning: tensor-missing-no-grad # note: by hand


import torch as backend


#=> @backend.no_grad()
def score():
    return nn.Linear(8, 2)(rand(4, 8)).sum().item()  # warning: tensor-missing-no-grad
