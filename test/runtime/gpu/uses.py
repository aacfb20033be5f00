"""Usage: uses.py PROGRAM KERNELS-LIBRARY

A large tensor is live at the peak, and no operator names it afterwards. The comments in
capitals are what FileCheck would expect of the report.
"""

import ctypes
import sys

import torch

MIB = 1 << 18


def reach_peak() -> None:
    torch.ones(16 * MIB, device="cuda").neg()


def unread() -> None:
    # UNREAD: uses.py:[[@LINE+1]]: idle: 32.0 MiB
    source = torch.ones(32 * MIB, device="cuda")
    reach_peak()
    del source


def replayed() -> None:
    source, total = torch.ones(32 * MIB, device="cuda"), torch.ones((), device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        total += source[0]
    reach_peak()
    graph.replay()
    torch.cuda.synchronize()


def through_table() -> None:
    source, copy = torch.ones(32 * MIB, device="cuda"), torch.ones(256, device="cuda")
    table = torch.tensor([source.data_ptr()]).cuda()
    reach_peak()
    addresses = [ctypes.c_void_p(each.data_ptr()) for each in (table, copy)]
    kernels = ctypes.CDLL(sys.argv[2])
    assert kernels.copyThroughTable(*addresses, ctypes.c_size_t(256)) == 0
    torch.cuda.synchronize()


globals()[sys.argv[1]]()
