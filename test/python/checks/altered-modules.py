# RUN: %check_tensorlife %s
# A hook on any module may take gradients, keep a graph or replace an output.
import torch
from torch import nn

seen = []


def keep(module, inputs):
    seen.append(inputs[0])


def a_hook_keeps_an_input():
    model = nn.Sequential(nn.Linear(4, 4), nn.Linear(4, 4))
    model[1].register_forward_pre_hook(keep)
    print(model(torch.rand(4)).sum().item())  # warning: tensor-missing-no-grad
    seen[0].sum().backward()


def a_hook_replaces_the_output():
    model, log = nn.Linear(4, 4), []
    model.register_forward_hook(lambda module, inputs, output: (output, 1))
    for _ in range(3):
        output = model(torch.rand(4))
        log.append(output)  # warning: tensor-undetached-log
        output[0].sum().backward()
    print(len(log))


def a_models_own_method_is_no_run(model: nn.Module):
    model.set_adapter(torch.rand(4))
