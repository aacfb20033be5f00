# RUN: %check_tensorlife %s
# A store may put other code in a method's place, or look at a function's own.
import inspect
import types

import torch
from torch import nn


def learn(self, loss):
    loss.backward()


class OnClass:
    def score(self, loss):
        return loss.item()


class OnObject:
    def score(self, loss):
        return loss.item()


class ByComputedName:
    def learn(self, loss):
        return loss.item()


class OnUnknown:
    def report(self, loss):
        return loss.item()


def the_class_is_patched():
    OnClass.score = learn
    model = nn.Linear(4, 1)
    for x in torch.rand(3, 4):
        OnClass().score(model(x).sum())


def the_object_is_patched():
    judge = OnObject()
    judge.score = types.MethodType(learn, judge)
    model = nn.Linear(4, 1)
    for x in torch.rand(3, 4):
        judge.score(model(x).sum())


def the_name_is_computed():
    setattr(ByComputedName, learn.__name__, learn)
    model = nn.Linear(4, 1)
    for x in torch.rand(3, 4):
        ByComputedName().learn(model(x).sum())


def some_object_is_patched(registry):
    registry.current.report = types.MethodType(learn, registry.current)
    model = nn.Linear(4, 1)
    for x in torch.rand(3, 4):
        OnUnknown().report(model(x).sum())  # warning: tensor-missing-no-grad


def validate(model):
    for x in torch.rand(3, 4):
        print(model(x).item())  # warning: tensor-missing-no-grad


def the_code_is_inspected():
    validate(nn.Linear(4, 1))
    print(validate.__code__.co_varnames)


def names():
    return sorted(inspect.getargvalues(inspect.currentframe().f_back).locals)


def the_frame_is_inspected(device):
    model = nn.Linear(4, 4).to(device)
    table = torch.rand(65536, 256, device=device)
    mean = table.mean().item()
    for x in torch.rand(3, 4, device=device):
        model(x - mean).sum().backward()
    print(names())
