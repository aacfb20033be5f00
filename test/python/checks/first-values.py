# RUN: %check_tensorlife %s
# `+=` may act on a value that no store in sight has made.
import operator

import torch
from torch import nn


def new_loss():
    return nn.Linear(4, 1)(torch.rand(4)).sum()


class Defaulted:
    total = 0

    def add(self, loss):
        self.total += loss


def starts_from_the_class():
    sums = Defaulted()
    for _ in range(3):
        sums.add(new_loss())
    sums.total.backward()


class Attributes(dict):
    def __init__(self, **entries):
        super().__init__(**entries)
        self.__dict__ = self


def starts_from_an_entry():
    sums = Attributes(error=0.0)
    for _ in range(3):
        sums.error += new_loss()
    sum(sums.values()).backward()


def new_sums():
    sums = {}
    operator.setitem(sums, "error", 0)
    return sums


def starts_from_a_library():
    sums = new_sums()
    for _ in range(3):
        sums["error"] += new_loss()
    sums["error"].backward()


class Logged:
    def __init__(self):
        self.total = 0


def still_grows():
    sums = Logged()
    for _ in range(3):
        loss = new_loss()
        loss.backward()
        sums.total += loss  # warning: tensor-undetached-log #=> sums.total += loss.detach()
    print(float(sums.total))
