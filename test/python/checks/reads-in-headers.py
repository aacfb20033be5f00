# RUN: %check_tensorlife %s
# Decorators, bases, annotations and patterns read variables too.
import functools

import torch
from torch import nn

model = nn.Linear(8, 4)


def never_read():
    big = torch.rand(1048576, 8, device="cuda")  # warning: tensor-dead-local
    print(big.mean().item())
    #=> del big
    for _ in range(4):
        model(torch.rand(6, 8)).sum().backward()


def in_a_decorator():
    big = torch.rand(1048576, 8, device="cuda")
    print(big.mean().item())
    for _ in range(4):
        model(torch.rand(6, 8)).sum().backward()

    @functools.lru_cache(maxsize=len(big))
    def cached():
        pass


def in_a_base():
    big = torch.rand(1048576, 8, device="cuda")
    print(big.mean().item())
    for _ in range(4):
        model(torch.rand(6, 8)).sum().backward()

    class Sized(functools.partial, size=len(big)):
        pass


def in_a_parameter():
    big = torch.rand(1048576, 8, device="cuda")
    print(big.mean().item())
    for _ in range(4):
        model(torch.rand(6, 8)).sum().backward()

    def annotated(x: big.ndim):
        pass


def in_a_result():
    big = torch.rand(1048576, 8, device="cuda")
    print(big.mean().item())
    for _ in range(4):
        model(torch.rand(6, 8)).sum().backward()

    def annotated() -> big.ndim:
        pass


def in_a_member():
    big = torch.rand(1048576, 8, device="cuda")
    print(big.mean().item())
    for _ in range(4):
        model(torch.rand(6, 8)).sum().backward()

    class Annotated:
        x: big.ndim


def in_a_pattern():
    big = torch.rand(1048576, 8, device="cuda")
    print(big.mean().item())
    for _ in range(4):
        model(torch.rand(6, 8)).sum().backward()
    match 2:
        case big.ndim:
            pass
