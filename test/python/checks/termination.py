# RUN: %check_tensorlife %s
# The analysis of each of these has to end. The last shows that it went on.
import functools

import torch
from torch import nn


def wrap(*arguments):
    return wrap(len(arguments), *arguments) if len(arguments) < 5 else arguments


def items(flag):
    source = functools.partial(print, 1) if flag else [torch.rand(1)]
    return source() if flag else [item for item in source]


#=> @torch.no_grad()
def total():
    return nn.Linear(8, 1)(torch.rand(4, 8)).sum().item(), wrap()  # warning: tensor-missing-no-grad
