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
        ByComputedName().learn(model(x).sum())  # warning: tensor-missing-no-grad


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


class Plain:
    def add(self, loss):
        return loss.item()


class Aliased(Plain):
    add = learn


def a_subclass_binds_the_name():
    model = nn.Linear(4, 1)
    for x in torch.rand(3, 4):
        Aliased().add(model(x).sum())


class Redefined:
    def add(self, loss):
        return loss.item()

    if torch.__version__:

        def add(self, loss):
            loss.backward()


def the_body_defines_it_again():
    model = nn.Linear(4, 1)
    for x in torch.rand(3, 4):
        Redefined().add(model(x).sum())


def learning(cls):
    cls.add = learn
    return cls


@learning
class Decorated:
    def add(self, loss):
        return loss.item()


def a_decorator_patches_the_class():
    model = nn.Linear(4, 1)
    for x in torch.rand(3, 4):
        Decorated().add(model(x).sum())


class Extended:
    def extend(self, loss):
        return loss.item()


@inspect.patch_to(Extended)
def extend(self, loss):
    loss.backward()


def a_decorator_gets_the_class():
    model = nn.Linear(4, 1)
    for x in torch.rand(3, 4):
        Extended().extend(model(x).sum())  # warning: tensor-missing-no-grad


class Updated:
    def add(self, loss):
        return loss.item()


def the_dictionary_is_updated():
    judge = Updated()
    judge.__dict__.update(add=torch.Tensor.backward)
    model = nn.Linear(4, 1)
    for x in torch.rand(3, 4):
        judge.add(model(x).sum())  # warning: tensor-missing-no-grad


class Typed:
    def rate(self, loss):
        return loss.item()


def the_type_is_patched():
    judge = Typed()
    type(judge).rate = learn
    model = nn.Linear(4, 1)
    for x in torch.rand(3, 4):
        judge.rate(model(x).sum())  # warning: tensor-missing-no-grad


def a_library_is_patched():
    torch.tanh = torch.Tensor.backward
    model = nn.Linear(4, 1)
    for x in torch.rand(3, 4):
        torch.tanh(model(x).sum())  # warning: tensor-missing-no-grad


def show(loss):
    print(loss.item())


def a_global_is_patched():
    globals()["show"] = lambda loss: loss.backward()
    model = nn.Linear(4, 1)
    for x in torch.rand(3, 4):
        show(model(x).sum())
