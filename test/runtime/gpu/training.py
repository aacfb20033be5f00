"""Programs on a real device's libraries, chosen by the first argument."""

import os
import sys
from typing import Any

import torch
from torch import nn

STEPS = 12


def train(model: Any, *shape: int) -> None:
    optimizer = torch.optim.AdamW(model.parameters())
    for _ in range(STEPS):
        batch = torch.ones(shape).pin_memory().to("cuda", non_blocking=True)
        optimizer.zero_grad()
        model(batch).square().mean().backward()
        optimizer.step()


def perceptron() -> Any:
    layers = [nn.Linear(512, 512, bias=False) for _ in range(4)]
    return nn.Sequential(*layers, nn.ReLU()).cuda()


def count() -> None:
    """Prints PyTorch's own totals, and leaves its blocks live."""
    model = perceptron()
    train(model, 256, 512)
    torch.cuda.synchronize()
    peak, live = torch.cuda.max_memory_allocated(), torch.cuda.memory_allocated()
    print(f"expect: shim: cuda:0 peak {peak} live {live}", flush=True)
    os._exit(0)


def sizes() -> None:
    """For the allocators that keep no totals of their own."""
    first, second = (torch.empty(n << 18, device="cuda") for n in (3, 4))
    del first, second
    torch.empty(2 << 18, device="cuda")
    print(f"expect: shim: cuda:0 peak {7 << 20} live 0")


def convolutions() -> None:
    """cuDNN tries its algorithms, some of which may want more than there is."""
    torch.backends.cudnn.benchmark = True
    layers = [nn.Conv2d(64, 64, 5, padding=2) for _ in range(3)]
    train(nn.Sequential(*layers).cuda(), 16, 64, 64, 64)


def mixed_precision() -> None:
    model = nn.TransformerEncoderLayer(256, 4, 512, batch_first=True).cuda()
    model.forward = torch.autocast("cuda")(model.forward)
    train(model, 16, 128, 256)


def compiled_graphs() -> None:
    train(torch.compile(perceptron(), mode="reduce-overhead"), 256, 512)


def compiled_outputs() -> None:
    """Triton's kernels are given the outputs' addresses."""
    model, kept = torch.compile(perceptron()), []
    for _ in range(STEPS):
        # OUTPUTS: growth: memory allocated here grows by 512.0 KiB a step
        # OUTPUTS: held by kept[*]
        kept.append(model(torch.ones(256, 512, device="cuda")))
        kept[-1].sum().backward()


globals()[sys.argv[1]]()
