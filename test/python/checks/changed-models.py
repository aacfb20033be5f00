# RUN: %check_tensorlife %s
# A model may be frozen, or get a layer or a forward(), after it is defined.
import torch
from torch import nn


def frozen_by_apply():
    model = nn.Sequential(nn.Linear(4, 4), nn.Tanh())
    model.apply(lambda part: part.requires_grad_(False))
    for x in torch.rand(3, 4):
        print(model(x).mean().item())


def frozen_by_detaching():
    model = nn.Linear(4, 4)
    for weight in model.parameters():
        weight.detach_()
    for x in torch.rand(3, 4):
        print(model(x).mean().item())


class Force(nn.Module):
    def forward(self, x):
        return torch.autograd.grad(x.pow(3).sum(), x)[0]


def gets_a_layer():
    first, second = nn.Sequential(nn.Linear(4, 4)), nn.Sequential(nn.Linear(4, 4))
    first.set_submodule("1", Force())
    second._modules["1"] = Force()
    for x in torch.rand(3, 4):
        print(first(x).mean().item(), second(x).mean().item())


class Adapting(nn.Module):
    def adapt(self, x):
        x.pow(2).mean().backward()
        return x

    forward = adapt


def has_another_method_as_forward():
    model = nn.Sequential(nn.Linear(4, 4), Adapting())
    for x in torch.rand(3, 4):
        print(model(x).mean().item())
