# RUN: %check_tensorlife %s
# A loop over a dictionary gets its keys back.
import collections

import torch
from torch import nn


def new_loss():
    return nn.Linear(4, 1)(torch.rand(4)).sum()


def is_stored():
    weights = {}
    weights[new_loss()] = 0.5
    sum(loss * weight for loss, weight in weights.items()).backward()


def is_one_of_two():
    weights = {}
    weights[new_loss(), "train"] = 0.5
    sum(key[0] for key in weights).backward()


def is_a_default():
    weights, names = {}, collections.defaultdict(list)
    weights.setdefault(new_loss(), 0.5)
    names[new_loss()].append("train")
    (sum(weights) + sum(names)).backward()


def comes_in_a_pair():
    sum(dict([(new_loss(), 0.5)])).backward()
