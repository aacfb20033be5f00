"""Programs on PyTorch's graphs, cuBLAS, cuDNN and pinned memory, by the first argument.

The comments in capitals are what FileCheck expects of their reports.
"""

import contextlib
import ctypes
import gc
import os
import sys
from typing import Any

import tensorlife
import torch

MIB = 1 << 18


def capture(size: int) -> tuple[Any, int]:
    """Returns a graph, and the address of an output that is freed after the capture."""
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        address = torch.ones(size, device="cuda").data_ptr()
    return graph, address


def replayed() -> None:
    """Reads the output as torch.compile's graphs do, through its address."""
    graph, address = capture(MIB)
    storage = torch._C._construct_storage_from_data_pointer(
        address, torch.device("cuda:0"), 4 * MIB
    )
    output = torch.empty(0, device="cuda").set_(storage)
    graph.replay()
    output.cpu()


def workspaces() -> None:
    """Autograd's thread gets a workspace of its own."""
    weight = torch.ones(64, 64, device="cuda", requires_grad=True)
    with tensorlife.scope("request"):
        torch.autograd.grad((weight @ weight).sum(), weight)
    assert torch.cuda.memory_allocated() > 8 << 20


def late_gradient() -> None:
    """Autograd's thread lets go of a gradient after the scope, as on a busy machine."""
    weight = torch.ones(MIB, device="cuda", requires_grad=True)
    held: list[Any] = []
    with tensorlife.scope("request"):
        held += torch.autograd.grad((weight * 2).sum(), weight)
    # Each call also makes that thread finish with the last. Python would abort if it
    # were still freeing a result at the exit.
    weight.sum().backward()
    weight.register_hook(lambda _: held.clear())
    weight.sum().backward()


def longer_batches() -> None:
    """Two are in use at a time, and the cache keeps two of each size."""
    window: list[Any] = []
    for step in range(16):
        window = [*window[-1:]]
        window.append(torch.empty(MIB // 8 << step // 2, pin_memory=True))
        tensorlife.step()


def correct() -> None:
    replayed()
    workspaces()
    late_gradient()
    longer_batches()
    # CORRECT: tensorlife: no findings


def convolve(benchmark: bool) -> None:
    with torch.backends.cudnn.flags(enabled=True, benchmark=benchmark):
        image = torch.ones(1, 2, 8, 8 + benchmark, device="cuda")
        # PROBE: warning: {{.*}}cuda_stack.py:[[@LINE+1]]: a request for 1.0 GiB {{.*}}cuDNN
        torch.conv2d(image, torch.ones(2, 2, 3, 3, device="cuda"))


def probe() -> None:
    convolve(False)
    assert torch.cuda.memory_stats()["num_ooms"]
    # PROBE: tensorlife: no findings


def faulty() -> None:
    with contextlib.suppress(torch.OutOfMemoryError):
        # FAULTY: cuda_stack.py:[[@LINE+1]]: out-of-memory: a request for 2.0 GiB
        torch.empty(2048 * MIB, device="cuda")
    convolve(False)

    # Memory outside a graph's pool is still checked.
    graph, _ = capture(MIB)
    address = ctypes.c_void_p(torch.ones(MIB, device="cuda").data_ptr())
    # FAULTY: cuda_stack.py:[[@LINE+1]]: use-after-free
    ctypes.CDLL(None).cudaMemset(address, 0, ctypes.c_size_t(64))

    kept = []
    for _ in range(12):
        # FAULTY: cuda_stack.py:[[@LINE+1]]: growth: {{.*}} on pinned
        kept.append(torch.empty(MIB, pin_memory=True))
        tensorlife.step()
    # FAULTY: tensorlife: 3 findings


def graph_pool() -> None:
    """The device has 250 MiB."""
    graph, _ = capture(200 * MIB)
    with contextlib.suppress(torch.OutOfMemoryError):
        # POOL: cuda_stack.py:[[@LINE+2]]: out-of-memory
        # POOL: 20{{.*}} MiB set aside for captured graphs: {{.*}} is not fragmentation
        torch.empty(100 * MIB, device="cuda")


def keep_store(work: Any) -> None:
    store = [torch.ones(MIB, device="cuda") for _ in range(4)]
    torch.stack([entry.max() for entry in store])
    work()
    torch.ones(4 * MIB, device="cuda").neg()
    del store


def beside_workspace() -> None:
    os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":65536:2"
    layer = torch.nn.Linear(64, 64, bias=False).cuda()
    # BESIDE: {{^ *}}workspaces {{[0-9][0-9][0-9]}}.{{.}} MiB, other 12.0 MiB
    # BESIDE-NEXT: by module: Linear 16.0 KiB{{$}}
    # BESIDE: cuda_stack.py:{{.*}}: idle: 4.0 MiB
    keep_store(lambda: layer(torch.ones(64, 64, device="cuda")))


def after_search() -> None:
    def search() -> None:
        torch.backends.cudnn.benchmark = True
        image = torch.ones(1, 512, 7, 7, device="cuda")
        torch.conv2d(image, torch.ones(64, 512, 3, 3, device="cuda"))

    # SEARCH: cuDNN's search {{.*}} savings count from the 1{{.}}.{{.}} MiB without it
    # SEARCH: cuda_stack.py:{{.*}}: idle: 4.0 MiB
    # SEARCH: this takes 4.0 MiB off the peak
    keep_store(search)


def move_to_host(optimizer: Any) -> None:
    for state in optimizer.state.values():
        for name, value in state.items():
            state[name] = value.cpu()


def moved_back(owner: str) -> None:
    """As Lightning ends: all state goes to the host, and is not used again."""
    weights = [torch.ones(MIB, device="cuda", requires_grad=True) for _ in range(8)]
    optimizer = torch.optim.Adam(weights)
    for _ in range(3):
        optimizer.zero_grad()
        torch.stack([weight.sum() for weight in weights]).sum().backward()
        optimizer.step()
    move_to_host(optimizer)
    if owner == "in_cycle":
        optimizer.owner = optimizer
    del optimizer
    gc.collect()
    # MOVED: the peak on cpu is 16.0 MiB
    # MOVED-NEXT: optimizer state 16.0 MiB
    # MOVED: tensorlife: no findings


globals()[sys.argv[1]](*sys.argv[2:])
