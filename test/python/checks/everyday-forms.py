# RUN: %check_tensorlife %s
from collections import namedtuple
from dataclasses import dataclass, field

import torch
from torch import nn

Step = namedtuple("Step", ["number", "loss"])


def logs_named_tuples():
    model, steps = nn.Linear(4, 4), []
    for number in range(3):
        loss = model(torch.rand(4)).sum()
        loss.backward()
        steps.append(Step(number, loss=loss))  # warning: tensor-undetached-log #=> steps.append(Step(number, loss=loss.detach()))
    print([step.loss.item() for step in steps])


@dataclass
class History:
    losses: list = field(default_factory=list)


def logs_into_a_default():
    model, history = nn.Linear(4, 4), History()
    for _ in range(3):
        loss = model(torch.rand(4)).sum()
        loss.backward()
        history.losses.append(loss)  # warning: tensor-undetached-log #=> history.losses.append(loss.detach())
    print(sum(history.losses).item())


def step(model):
    loss = model(torch.rand(4)).sum()
    loss.backward()
    return loss


def logs_in_a_comprehension():
    model = nn.Linear(4, 4)
    losses = [step(model) for _ in range(3)]  # warning: tensor-undetached-log #=> losses = [step(model).detach() for _ in range(3)]
    print(min(losses).item())


def run_epoch(model, optimizer=None):
    trains = optimizer is not None
    loss = model(torch.rand(4)).sum()
    if trains:
        loss.backward()
        optimizer.step()
    return loss.item()


def trains_and_validates():
    model = nn.Linear(4, 4)
    run_epoch(model, torch.optim.SGD(model.parameters()))
    #=> with torch.no_grad():
    print(run_epoch(model))  # warning: tensor-missing-no-grad #=>     print(run_epoch(model))


class Exp(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        result = x.clone() * 2
        ctx.result = result  # warning: tensor-reference-cycle
        return result


def train():
    model, log = nn.Linear(4, 4), []
    for _ in range(3):
        loss = model(torch.rand(4)).sum()
        loss.backward()
        log.append(loss)  # warning: tensor-undetached-log #=> log.append(loss.detach())
    print(sum(log).item())


def a_method_of_that_name_is_no_caller(thing):
    thing.train()
    train()
