# RUN: %check_tensorlife %s --checks=-*,tensor-missing-no-grad
"""`with first and second:` enters only the second."""

import torch


def guard_first(model: torch.nn.Module, loader):
    model.eval()
    with torch.no_grad() and torch.autocast("cuda"):
        for batch in loader:
            print(model(batch).argmax())  # warning: tensor-missing-no-grad


def guard_second(model: torch.nn.Module, loader):
    model.eval()
    with torch.autocast("cuda") and torch.no_grad():
        for batch in loader:
            print(model(batch).argmax())
