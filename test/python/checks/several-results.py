# RUN: %check_tensorlife %s
# A tuple has no detach(), and a view that is written through gets no clone.
import numpy as np
import torch
import torch.nn.functional as F
from torch import nn


def logs_what_may_be_a_tuple():
    model = nn.Linear(4, 4)
    recurrent = nn.Sequential(nn.LSTM(4, 4))
    pool = nn.MaxPool2d(2, return_indices=True)
    a, b, c, d, e, f, g = [], [], [], [], [], [], []
    for _ in range(3):
        y = model(torch.rand(1, 4, 4))
        a.append(y.max(axis=0))  # warning: tensor-undetached-log
        b.append(torch.linalg.eigh(y))  # warning: tensor-undetached-log
        c.append(torch.hsplit(y, 2))  # warning: tensor-undetached-log
        d.append(torch.atleast_2d(y, y))  # warning: tensor-undetached-log
        e.append(F.max_pool2d(y, 2, return_indices=True))  # warning: tensor-undetached-log
        f.append(pool(y))  # warning: tensor-undetached-log
        g.append(recurrent(y))  # warning: tensor-undetached-log
        y.sum().backward()
    print(len(a), len(b), len(c), len(d), len(e), len(f), len(g))


def logs_a_pair_or_zero():
    model, head = nn.Linear(4, 4), nn.AdaptiveLogSoftmaxWithLoss(4, 4, [2])
    a, b = [], []
    for x in torch.rand(3, 6, 4):
        y = model(x)
        a.append(head(y, x.argmax(1)))  # warning: tensor-undetached-log
        b.append(sum(y[x[:, 0] > 2]))  # warning: tensor-undetached-log
        y.sum().backward()
    print(len(a), len(b))


class Routed(nn.Module):
    penalty = 0.0

    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(4, 4)

    def forward(self, x, routes):
        y = self.layer(x)
        if routes:
            self.penalty = y.var()  # warning: tensor-undetached-log #=> self.penalty = y.var().detach()
        return y


def logs_a_class_default():
    model, log = Routed(), []
    for step in range(3):
        model(torch.rand(4, 4), step > 0).sum().backward()
        log.append(model.penalty)  # warning: tensor-undetached-log
    print([float(entry) for entry in log])


@torch.no_grad()
def writes_the_base(device):
    model = nn.Linear(4, 8).to(device)
    a, b, c = [], [], []
    for _ in range(3):
        first = model(torch.rand(2, 5, 4, device=device))
        a.append(first[:, -1])
        F.relu(first, True)
        second = model(torch.rand(2, 5, 4, device=device))
        b.append(second[:, -1])
        (+second).zero_()
        third = model(torch.rand(2, 5, 4, device=device))
        c.append(third[:, -1])  # warning: tensor-view-pins-storage
        np.copyto(np.asarray(third.cpu()), 0.5)
    return torch.cat(a), torch.cat(b), torch.cat(c)
