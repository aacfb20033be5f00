"""Usage: shim_worker.py WORKLOAD TOOL ALLOCATIONS

Does one turn of shim_cost.py for each line of input, and prints its time.
"""

import os
import sys
import time
from collections.abc import Callable
from typing import Any

import torch

workload, tool, allocations = sys.argv[1:]
on_gpu = workload.endswith("-gpu")
device = "cuda" if on_gpu or workload == "empty-cuda" else "cpu"
clock = time.perf_counter if on_gpu else time.process_time


def allocate(depth: int = 20) -> None:
    """Allocates below as many Python frames as a model's layer has."""
    if depth:
        return allocate(depth - 1)
    for _ in range(int(allocations)):
        torch.empty(256, device=device)


def trainer(model: Any, steps: int, *shape: int) -> Callable[[], None]:
    optimizer = torch.optim.AdamW(model.to(device).parameters())
    weight = next(model.parameters())

    def train() -> None:
        for _ in range(steps):
            optimizer.zero_grad()
            model(
                torch.randn(*shape, device=device, dtype=weight.dtype)
            ).square().mean().backward()
            optimizer.step()
        if on_gpu:
            torch.cuda.synchronize()

    return train


torch.manual_seed(0)
turn: Callable[[], None] = allocate
if workload in ("transformer", "transformer-gpu"):
    layer = torch.nn.TransformerEncoderLayer(128, 4, 512, batch_first=True)
    turn = trainer(torch.nn.TransformerEncoder(layer, 4), 1, 8, 64, 128)
elif workload == "large-transformer-gpu":
    layer = torch.nn.TransformerEncoderLayer(1024, 16, 4096, batch_first=True)
    turn = trainer(torch.nn.TransformerEncoder(layer, 12).bfloat16(), 1, 16, 1024, 1024)
elif workload == "tiny-mlp":
    layers = [torch.nn.Linear(16, 16) for _ in range(16)]
    turn = trainer(torch.nn.Sequential(*layers), 5, 8, 16)

if tool == "pytorch" and device == "cuda":
    torch.cuda.memory._record_memory_history(stacks="python", max_entries=100_000)
elif tool == "pytorch":
    profiler = torch.profiler.profile(
        activities=[torch.profiler.ProfilerActivity.CPU],
        profile_memory=True,
        with_stack=True,
    )
    profiler.start()

for _ in sys.stdin:
    begin = clock()
    turn()
    print("seconds", clock() - begin, flush=True)
os._exit(0)
