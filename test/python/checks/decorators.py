# RUN: %check_tensorlife %s
# A decorator's wrapper gets the arguments and the result of its function.
import functools

import library
import torch
from torch import nn


def new_loss():
    return nn.Linear(4, 1)(torch.rand(4)).sum()


def once(function):
    results = {}

    def wrapper():
        return results.setdefault(0, function())

    return wrapper


@once
def shared_losses():
    return []


def memoises():
    shared_losses().append(new_loss())
    sum(shared_losses()).backward()


def trains(function):
    def wrapper(model):
        loss = function(model)
        loss.backward()
        return loss.item()

    return wrapper


@trains
def step(model):
    return model(torch.rand(4)).sum()


def differentiates_and_converts():
    model, log = nn.Linear(4, 1), []
    for _ in range(3):
        log.append(step(model))
    print(log)


def timed(function):
    def wrapper(*arguments):
        result = function(*arguments)
        print("done")
        return result

    return wrapper


@timed
def timed_step(model):
    loss = model(torch.rand(4)).sum()
    loss.backward()
    return loss


def hands_the_result_on():
    model, log = nn.Linear(4, 1), []
    for _ in range(3):
        log.append(timed_step(model))  # warning: tensor-undetached-log
    print(len(log))


@functools.singledispatch
def total(values):
    raise TypeError


@total.register
def _(values: list):
    return sum(values)


def dispatches():
    total([new_loss()]).backward()


@library.decorate
def show(values):
    print(len(values))


def may_read_an_argument():
    log = []
    for _ in range(3):
        loss = new_loss()
        loss.backward()
        log.append(loss)  # warning: tensor-undetached-log
    show(log)
