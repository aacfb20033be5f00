# RUN: %check_tensorlife %s
# Only what is a tensor for every caller gets a call of detach().
import contextlib

import torch
from torch import nn


class Meter:
    def __init__(self):
        self.sum = 0

    def update(self, value, count):
        self.sum += value * count  # warning: tensor-undetached-log # note: not shown to be a tensor


def meters_tensors_and_numbers():
    model = nn.Linear(8, 1)
    losses, times = Meter(), Meter()
    for _ in range(3):
        loss = model(torch.rand(4, 8)).mean()
        loss.backward()
        losses.update(loss, 4)
        times.update(0.5, 4)
    return float(losses.sum), times.sum


class Trainer:
    def step(self, model):
        loss = model(torch.rand(4, 8)).mean()
        loss.backward()
        return loss  #=> return loss.detach()

    def epoch(self):
        model = nn.Linear(8, 1)
        total = 0
        for _ in range(3):
            total += self.step(model)  # warning: tensor-undetached-log
        return float(total)


class PlainTrainer(Trainer):
    def step(self, model):
        return super().step(model).item()


def trains_both():
    return Trainer().epoch(), PlainTrainer().epoch()


def suppresses_a_failed_step(rows):
    model = nn.Linear(8, 1)
    losses = []
    for _ in range(3):
        loss = 0.0
        with contextlib.suppress(RuntimeError):
            loss = model(torch.rand(4, rows)).mean()
            loss.backward()
        losses.append(loss)  # warning: tensor-undetached-log
    return [float(loss) for loss in losses]
