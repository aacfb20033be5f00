# RUN: %check_tensorlife %s
# A function that alters a model out of sight may run it for that change's sake.
from torch import nn


def capture(model: nn.Module, name, batches, hook):
    getattr(model, name).register_forward_hook(hook)
    for batch in batches:
        model(batch)


def arm(wrapper: nn.Module, model, batches):
    model.forward = lambda x: x
    for batch in batches:
        wrapper(batch)


def plain(model: nn.Module, batches):
    for batch in batches:
        model(batch)  # warning: tensor-missing-no-grad
