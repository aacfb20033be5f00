# RUN: %check_tensorlife %s
import contextlib
import sys

import torch
from torch import nn


def train(device):
    model = nn.Linear(8, 1).to(device)
    for _ in range(3):
        model(torch.rand(4, 8, device=device)).sum().backward()


def keeps_a_table(device):
    table = torch.rand(2048, 2048, device=device)  # warning: tensor-dead-local
    print(table.sum().item())
    #=> del table
    train(device)


def reads_the_table_again(device):
    table = torch.rand(2048, 2048, device=device)
    train(device)
    return table.shape


def keeps_the_parts(device):
    parts = []
    for _ in range(4):
        parts.append(torch.rand(1024, 1024, device=device))  # warning: tensor-container-outlives-loop
    whole = torch.cat(parts)
    #=> parts.clear()
    train(device)
    return whole


def binds_on_two_paths(device, flag):
    if flag:
        table = torch.rand(2048, 2048, device=device)  # warning: tensor-dead-local
        print(table.sum().item())
        #=> del table
        train(device)
    else:
        table = torch.ones(2048, 2048, device=device)  # warning: tensor-dead-local
    #=> table = None
    train(device)


def may_not_bind(device):
    with contextlib.suppress(RuntimeError):
        table = torch.rand(2048, 2048, device=device)  # warning: tensor-dead-local
        print(table.sum().item())
    #=> table = None
    train(device)


def releases_under_unknown_code(device, timer):
    with timer():
        table = torch.rand(2048, 2048, device=device)
        print(table.sum().item())
        del table
    train(device)


def releases_in_a_try(device):
    try:
        table = torch.rand(2048, 2048, device=device)
        print(table.sum().item())
        del table
    except ValueError:
        pass
    train(device)


def reads_by_name(device):
    table = torch.rand(2048, 2048, device=device)
    train(device)
    return locals()["table"]


def peek():
    return sys._getframe(1).f_locals["table"]


def is_read_by_a_callee(device):
    table = torch.rand(2048, 2048, device=device)
    train(device)
    return peek()


def spells_a_name_twice(device):
    filt = torch.rand(2048, 2048, device=device)  # warning: tensor-dead-local
    train(device)  # note: may be one to Python
    return ﬁlt


def loads_to_copy(model, path, device):
    weights = torch.load(path, map_location=device)  # warning: tensor-load-on-device
    model.load_state_dict(weights)


def loads_to_assign(model, path, device):
    weights = torch.load(path, map_location=device)
    model.load_state_dict(weights, assign=True)


def needs_a_guard_around_a_release(device, flag):
    model = nn.Linear(8, 1).to(device)
    #=> with torch.no_grad():
    if flag:  #=>     if flag:
        table = torch.rand(2048, 2048, device=device)  # warning: tensor-dead-local #=>     table = torch.rand(2048, 2048, device=device)
        print(table.sum().item())  #=>     print(table.sum().item())
        #=>     del table
        print(model(torch.rand(4, 8, device=device)).sum().item())  # warning: tensor-missing-no-grad #=>     print(model(torch.rand(4, 8, device=device)).sum().item())
    print(model(torch.rand(4, 8, device=device)).sum().item())  #=>     print(model(torch.rand(4, 8, device=device)).sum().item())
    model(torch.rand(4, 8, device=device)).sum().backward()


def releases_one_of_two_names(model: torch.nn.Linear, batches):
    whole = torch.rand(4096, 4096, device="cuda")
    half = whole[:2048]  # warning: tensor-dead-local
    print(half.sum().item(), whole.sum().item())
    #=> del half
    whole = None
    for batch in batches:
        model(batch).sum().backward()
