# RUN: %check_tensorlife %s --checks=-*,tensor-missing-no-grad,tensor-undetached-log,tensor-view-pins-storage
# Calls that give a tensor back, share its storage, or go by its identity.
import functools

import torch
from torch import nn

model = nn.Linear(8, 4).cuda()


def by_a_constructor():
    for _ in range(4):
        torch.FloatTensor(model(torch.rand(6, 8))).sum().backward()


def by_new():
    for _ in range(4):
        torch.rand(1).new(model(torch.rand(6, 8))).sum().backward()


def by_a_second_operand():
    for _ in range(4):
        torch.slice_inverse(torch.rand(6, 4), model(torch.rand(6, 8))).sum().backward()


@torch.no_grad()
def written_through_a_constructor():
    kept = []
    for _ in range(4):
        hidden = model(torch.rand(6, 8, device="cuda"))
        kept.append(hidden[:, -1])
        torch.Tensor(hidden).mul_(2)
    print(torch.cat(kept))


@torch.no_grad()
def written_through_set():
    kept = []
    for _ in range(4):
        hidden = model(torch.rand(6, 8, device="cuda"))
        kept.append(hidden[:, -1])
        torch.empty(0).set_(hidden).mul_(2)
    print(torch.cat(kept))


@torch.no_grad()
def written_through_an_index():
    kept = []
    for _ in range(4):
        hidden = model(torch.rand(6, 8, device="cuda"))
        kept.append(hidden[:, -1])
        hidden.index(0, 1).mul_(2)
    print(torch.cat(kept))


def in_a_set():
    losses = []
    for _ in range(4):
        loss = model(torch.rand(6, 8)).sum()
        loss.backward()
        losses.append(loss)  # warning: tensor-undetached-log
    print(len(set(losses)))


def in_a_set_comprehension():
    losses = []
    for _ in range(4):
        loss = model(torch.rand(6, 8)).sum()
        loss.backward()
        losses.append(loss)  # warning: tensor-undetached-log
    print(len({each for each in losses}))


def in_an_updated_set():
    losses = []
    for _ in range(4):
        loss = model(torch.rand(6, 8)).sum()
        loss.backward()
        losses.append(loss)  # warning: tensor-undetached-log
    seen = set()
    seen.update(losses)
    print(len(seen))


@functools.cache
def draw(key):
    return torch.rand(1).item()


def as_a_cache_key():
    losses = []
    for _ in range(4):
        loss = model(torch.rand(6, 8)).sum()
        loss.backward()
        losses.append(loss)  # warning: tensor-undetached-log
    print(draw(losses[-1]))
