"""Usage: streams.py KERNELS-LIBRARY [--no-values]

Shows the facts behind docs/fixes.md's conditions for a release. Each reader copies a
tensor of ones, which is released and succeeded by a tensor of twos. The release is
safe if the copy still gets the ones.
"""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Callable
from typing import Any

import torch

# Large enough for a segment of its own, so that the successor takes its place.
COUNT = 6 << 20
DELAY_CYCLES = 500_000_000

kernels = ctypes.CDLL(sys.argv[1])
has_values = "--no-values" not in sys.argv
side = torch.cuda.Stream()

# Starts the copy, and returns what finishes it.
Reader = Callable[[Any, Any], Callable[[], object]]


def wait() -> None:
    torch.cuda.synchronize()


def same_stream(source: Any, copy: Any) -> Callable[[], object]:
    torch.cuda._sleep(DELAY_CYCLES)
    torch.abs(source, out=copy)
    return wait


def side_kernel(source: Any, copy: Any) -> Callable[[], object]:
    with torch.cuda.stream(side):
        return same_stream(source, copy)


def side_copy(source: Any, copy: Any) -> Callable[[], object]:
    with torch.cuda.stream(side):
        torch.cuda._sleep(DELAY_CYCLES)
        copy.copy_(source, non_blocking=True)
    return wait


def side_kernel_and_wait(source: Any, copy: Any) -> Callable[[], object]:
    side_kernel(source, copy)
    wait()
    return wait


def graph_and_wait(source: Any, copy: Any) -> Callable[[], object]:
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        torch.abs(source, out=copy)
    wait()

    def replay() -> None:
        graph.replay()
        wait()

    return replay


def table_and_wait(source: Any, copy: Any) -> Callable[[], object]:
    table = torch.tensor([source.data_ptr()]).cuda()
    wait()

    def launch() -> None:
        addresses = [ctypes.c_void_p(each.data_ptr()) for each in (table, copy)]
        assert kernels.copyThroughTable(*addresses, ctypes.c_size_t(COUNT)) == 0
        wait()

    return launch


def release_is_safe(reader: Reader) -> bool:
    torch.cuda.empty_cache()
    source, copy = torch.ones(COUNT, device="cuda"), torch.zeros(COUNT, device="cuda")
    wait()
    finish = reader(source, copy)
    address = source.data_ptr()
    del source
    successor = torch.full((COUNT,), 2.0, device="cuda")
    assert successor.data_ptr() == address, f"{reader.__name__} saw no reuse"
    finish()
    return bool((copy.cpu() == 1).all())


RULES: dict[Reader, bool] = {
    same_stream: True,
    side_kernel_and_wait: True,
    side_kernel: False,
    side_copy: False,
    graph_and_wait: False,
    table_and_wait: False,
}
for reader, expected in RULES.items():
    # Loading a kernel waits for the device, so only the second try tells.
    release_is_safe(reader)
    is_safe = release_is_safe(reader)
    assert is_safe == expected or not has_values, (
        f"{reader.__name__}: safe is {is_safe}"
    )
