"""Programs on PyTorch, chosen by the first argument.

The comments in capitals are what FileCheck expects of their reports.
"""

import contextlib
import ctypes
import gc
import os
import sys
import threading
import weakref
from pathlib import Path
from typing import Any

import tensorlife
import torch

MIB = 1 << 18
STEPS = 12
CACHE: dict[str, Any] = {}


class Trainer:
    def __init__(self) -> None:
        self.history: dict[str, list[Any]] = {"loss": [], "norm": []}

    @property
    def trap(self) -> None:
        sys.exit("the search ran a property")

    def __getattr__(self, name: str) -> None:
        sys.exit("the search ran __getattr__")


def holders(device: str = "cpu") -> None:
    weight = torch.ones(MIB, device=device, requires_grad=True)
    trainer = Trainer()
    total = torch.zeros((), device=device)
    for step in range(STEPS):
        hidden = weight * 2
        # HOLDERS: programs.py:[[@LINE+3]]: growth: memory allocated here grows by 3.0
        # HOLDERS: held by CACHE[*]{{$}}
        # HOLDERS: programs.py:[[@LINE+4]]: growth: memory allocated here grows by 2.0
        CACHE[f"step{step}"] = torch.ones(3 * MIB, device=device)[:1]
        # HOLDERS: held by total, through its autograd graph
        # HOLDERS: programs.py:[[@LINE+3]]: growth: memory allocated here grows by 1.0
        total = total + hidden.repeat(2).exp().sum()
        # HOLDERS: held by trainer.history['norm'][*], through its autograd graph
        trainer.history["norm"].append(hidden.exp().sum())
        loss = hidden.sum()
        trainer.history["loss"].append(loss.detach())
        loss.backward()
        # The search must keep no variable's old value alive.
        temporary = torch.ones(1)
        watcher = weakref.ref(temporary)
        CACHE["latest"] = [torch.ones(256), *CACHE.get("latest", [])]
        del temporary
        assert watcher() is None
    # HOLDERS: tensorlife: 3 findings


def clean() -> None:
    layers = [torch.nn.Linear(512, 512) for _ in range(8)]
    model = torch.nn.Sequential(*layers)
    optimizer = torch.optim.AdamW(model.parameters())
    data = torch.utils.data.TensorDataset(torch.randn(64 * STEPS, 512))
    losses = []
    for (batch,) in torch.utils.data.DataLoader(
        data, batch_size=64, num_workers=2, collate_fn=collate
    ):
        optimizer.zero_grad()
        loss = model(batch).square().mean()
        loss.backward()
        optimizer.step()
        losses.append(loss.detach())
    print(torch.stack(losses).tolist())


def collate(rows: list[Any]) -> Any:
    return (torch.stack([row[0] for row in rows]),)


def cycles() -> None:
    gc.disable()
    for step in range(STEPS):
        # CYCLES: programs.py:[[@LINE+1]]: cycle: 1.0 MiB allocated here on cpu
        node: list[Any] = [torch.ones(MIB)]
        node.append(node)
        del node
        if step % 2:
            gc.collect(0)
        tensorlife.step()
    # CYCLES: the program switches that off
    # CYCLES: Python's collector paused 6 of the last 11 steps
    # CYCLES: tensorlife: 1 finding{{$}}


@tensorlife.scope("réponse")
def answer(stray: list[Any], intended: list[Any]) -> None:
    temporary = torch.ones(MIB)
    # MARKS: programs.py:[[@LINE+1]]: escape: 2.0 MiB in 2 blocks {{.*}} 'réponse'
    stray.append(temporary + 1)
    intended.append(tensorlife.keep(torch.ones(MIB)[5:]))
    with tensorlife.keeping():
        intended.append(torch.ones(MIB))
    # MARKS: tensorlife: 1 finding{{$}}


def marks() -> None:
    stray: list[Any] = []
    intended: list[Any] = []
    for _ in range(2):
        answer(stray, intended)


def idle(library: str) -> None:
    ctypes.CDLL(library)
    # IDLE: programs.py:[[@LINE+1]]: idle: 8.0 MiB allocated here
    early = torch.ones(8 * MIB)
    late = early + 1
    late.exp()
    # IDLE: tensorlife: 1 finding{{$}}


def compiled() -> None:
    """The search for holders must not be compiled along with the program."""
    kept = []

    def step() -> None:
        for _ in range(STEPS):
            kept.append(torch.ones(MIB))
            torch._dynamo.graph_break()

    torch.compile(step, backend="eager")()
    # COMPILED: frames compiled: 1{{$}}
    # COMPILED: held by kept[*]
    # COMPILED: tensorlife: 1 finding{{$}}
    print("frames compiled:", torch._dynamo.utils.counters["frames"]["total"])


def ranks() -> None:
    torch.distributed.init_process_group("gloo")
    weight = torch.ones(MIB, requires_grad=True)
    store = []
    for _ in range(STEPS):
        # RANKS: programs.py:[[@LINE+2]]: growth: memory allocated here grows by 1.0 MiB
        # RANKS: seen in rank 1, but not in rank 0
        output = weight * 2
        output.sum().backward()
        torch.distributed.all_reduce(weight.grad)
        if os.environ["RANK"] == "1":
            store.append(output.detach())
    torch.distributed.destroy_process_group()
    # RANKS: rank 0 {{.*}} 12 backward cpu {{.*}} MiB - 0 ended
    # RANKS-NEXT: rank 1 {{.*}} 12 backward cpu {{.*}} MiB 1.0 MiB 1 ended


def cuda_count() -> None:
    """Leaves PyTorch's own counts in files, and its blocks live."""
    weight = torch.ones(MIB, device="cuda", requires_grad=True)
    kept = [torch.ones(size, device="cuda:1") for size in (1, 1000, 5 * MIB)]
    pinned = torch.ones(MIB).pin_memory()
    for _ in range(STEPS):
        loss = (weight * weight).sum()
        # BACKWARD: {{MiB}} is held from {{.*}}programs.py:[[@LINE+1]] in cuda_count
        loss.backward()
    Path("peak").write_text(str(torch.cuda.max_memory_allocated(0)))
    Path("live").write_text(str(torch.cuda.memory_allocated(0)))
    Path("live1").write_text(str(torch.cuda.memory_allocated(1)))
    assert kept and pinned.numel()
    os._exit(0)


def cuda_sizes() -> None:
    first, second = (torch.empty(n * MIB, device="cuda") for n in (3, 4))
    del first, second
    torch.empty(2 * MIB, device="cuda")


def cuda_uncached() -> None:
    kept = [torch.empty(MIB, device="cuda")]
    torch.cuda.memory.caching_allocator_enable(False)
    # UNCACHED: error: {{.*}} when caching is switched off at run time
    kept.append(torch.empty(MIB, device="cuda"))
    torch.cuda.memory.caching_allocator_enable(True)
    kept += [torch.empty(n * MIB, device="cuda") for n in (1, 32)]


def cuda_leak() -> None:
    kept = []
    while True:
        # CUDA-LEAK: programs.py:[[@LINE+5]]: out-of-memory: {{.*}} failed on cuda:0
        # CUDA-LEAK: 240.0 MiB allocated and 240.0 MiB reserved: too little is free
        # CUDA-LEAK: 240.0 MiB is held from {{.*}}programs.py:[[@LINE+3]]
        # CUDA-LEAK: programs.py:[[@LINE+2]]: growth: {{.*}} by 20.0 MiB a step
        # CUDA-LEAK: held by kept[*]
        kept.append(torch.empty(20 * MIB, device="cuda"))


def cuda_fragments() -> None:
    with tensorlife.keeping():
        pieces = [torch.empty(10 * MIB - 1024, device="cuda") for _ in range(24)]
    del pieces[::2]
    with contextlib.suppress(torch.OutOfMemoryError):
        # FRAGMENTS: programs.py:[[@LINE+2]]: out-of-memory: a request for 64.0 MiB
        # FRAGMENTS: 240.0 MiB reserved: {{.*}} so this is fragmentation
        torch.empty(64 * MIB, device="cuda")

    # compute-sanitizer sees neither of these, since the segment is still there.
    cuda = ctypes.CDLL(None)
    address = ctypes.c_void_p(pieces[0].data_ptr())
    # FRAGMENTS: programs.py:[[@LINE+1]]: wrong-free: cudaFree is given a tensor's
    cuda.cudaFree(address)
    del pieces[0]
    # FRAGMENTS: programs.py:[[@LINE+1]]: use-after-free: cudaMemset
    cuda.cudaMemset(address, 0, ctypes.c_size_t(64))
    cuda.cudaGetLastError()


def cuda_slack() -> None:
    with tensorlife.keeping():
        pieces = [torch.empty(4 * MIB, device="cuda") for _ in range(60)]
    del pieces[20], pieces[0]
    with contextlib.suppress(torch.OutOfMemoryError):
        # SLACK: 232.0 MiB allocated and 240.0 MiB reserved: {{.*}} not fragmentation
        torch.empty(6 * MIB, device="cuda")


def cuda_threads() -> None:
    """Switches threads as often as it can."""
    sys.setswitchinterval(1e-6)

    def work(steps: int) -> None:
        weight = torch.ones(1024, device="cuda", requires_grad=True)
        window = []
        for step in range(steps):
            window.append(torch.empty(1024 + step % 7 * 512, device="cuda"))
            (weight * 2).sum().backward()
            if len(window) > 6:
                window.clear()
                gc.collect(0)

    threads = [threading.Thread(target=work, args=(60,)) for _ in range(24)]
    for thread in threads:
        thread.start()
    work(60)
    for thread in threads:
        thread.join()
    Path("peak").write_text(str(torch.cuda.max_memory_allocated()))


torch.manual_seed(0)
globals()[sys.argv[1]](*sys.argv[2:])
