# RUN: %check_tensorlife %s
# A generator goes on after its yield, with what the consumer has done meanwhile.
import contextlib
import dataclasses

import torch
from torch import nn


@contextlib.contextmanager
def collecting():
    terms = []
    yield terms
    sum(terms).backward()


def a_list_is_differentiated_at_the_end():
    model = nn.Linear(4, 1)
    for x in torch.rand(3, 4):
        with collecting() as terms:
            terms.append(model(x).sum())


@dataclasses.dataclass
class Step:
    loss: object = None


@contextlib.contextmanager
def stepping():
    step = Step()
    yield step
    step.loss.backward()


def a_member_is_differentiated_at_the_end():
    model = nn.Linear(4, 1)
    for x in torch.rand(3, 4):
        with stepping() as step:
            step.loss = model(x).sum()


@contextlib.contextmanager
def counting(parts):
    yield
    print(len(parts))


def an_argument_is_read_at_the_end(device):
    model = nn.Linear(4, 4).to(device)
    parts = []
    for _ in range(8):
        parts.append(torch.rand(1024, 256, device=device))
    with counting(parts):
        mean = torch.cat(parts).mean().item()
        for x in torch.rand(3, 4, device=device):
            model(x - mean).sum().backward()


@contextlib.contextmanager
def timed():
    yield
    print("done")


def nothing_is_shared():
    model = nn.Linear(4, 1)
    for x in torch.rand(3, 4):
        with timed():
            #=> with torch.no_grad():
            print(model(x).item())  # warning: tensor-missing-no-grad #=>     print(model(x).item())
