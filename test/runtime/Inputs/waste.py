"""Usage: waste.py PROGRAM [repaired]

Programs that waste memory unless they are repaired, and correct ones that look
alike. The comments in capitals are what FileCheck expects of their reports.
"""

import contextlib
import ctypes
import gc
import io
import sys
import tempfile
import types
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.utils.checkpoint import checkpoint
from torch.utils.data import DataLoader

REPAIRED = "repaired" in sys.argv
WIDTH, ROWS = 128, 2048  # Each activation has 1 MiB.


def layers(count: int) -> Any:
    pairs = [(nn.Linear(WIDTH, WIDTH), nn.Tanh()) for _ in range(count)]
    return nn.Sequential(*(layer for pair in pairs for layer in pair))


def batch() -> Any:
    return torch.randn(ROWS, WIDTH)


def epochs() -> None:
    # EPOCHS: the peak on cpu is 1{{.}}.{{.}} MiB, and the floor is
    # EPOCHS-NEXT: saved activations 1{{.*}}, parameters 64.5 KiB
    # EPOCHS-NEXT: by module: Linear 1
    model, spreads = nn.Linear(WIDTH, WIDTH), []
    for _ in range(3):
        for _ in range(12):
            # EPOCHS: waste.py:[[@LINE+2]]: growth: {{.*}} by 1.0 MiB a step
            # EPOCHS: held by spreads[*], through its autograd graph
            output = model(batch())
            output.square().mean().backward()
            # EPOCHS-NEXT: detach: {{.*}}waste.py:[[@LINE+1]]
            spreads.append(output.detach().std() if REPAIRED else output.std())
        spreads.clear()


def evaluation() -> None:
    model = layers(12)
    for _ in range(3):
        with torch.set_grad_enabled(not REPAIRED):
            # EVALUATION: waste.py:[[@LINE+2]]: unused-graph:
            # EVALUATION: guard: {{.*}}waste.py:[[@LINE+1]]
            model(batch()).mean().item()


def summed() -> None:
    model = layers(2)
    for _ in range(2):
        parts = []
        for _ in range(8):
            # SUMMED: waste.py:[[@LINE+2]]: summed-loss:
            # SUMMED: backward: call backward on each part
            parts.append(model(batch()).square().mean())
            if REPAIRED:
                parts.pop().backward()
        if parts:
            torch.stack(parts).sum().backward()


def carried() -> None:
    cell, state = nn.RNNCell(WIDTH, WIDTH), None
    for _ in range(16):
        # CARRIED: waste.py:[[@LINE+3]]: growth:
        # CARRIED: held by state, through its autograd graph
        # CARRIED-NEXT: detach: each step's graph is built on the last one's
        state = cell(batch(), state)
        loss = state.sum()
        loss.backward(retain_graph=not REPAIRED)
        state = state.detach() if REPAIRED else state


def store() -> None:
    model = layers(6)
    # STORE: idle: 8.0 MiB
    # STORE: held by parts[*]
    parts = [batch() for _ in range(8)]
    # STORE-NEXT: release: {{.*}}waste.py:[[@LINE+1]]
    mean = sum(part.mean().item() for part in parts)
    if REPAIRED:
        del parts
    (model(batch()) - mean).square().mean().backward()


def views() -> None:
    rows = []
    for _ in range(16):
        # VIEWS: clone: {{.*}}waste.py:[[@LINE+1]]
        rows.append(batch()[0].clone() if REPAIRED else batch()[0])
    torch.stack(rows)


def workspace() -> None:
    work = torch.zeros(4 * ROWS, WIDTH)
    for _ in range(4):
        if REPAIRED:
            del work
        # WORKSPACE: waste.py:[[@LINE+1]]: overlap: 4.0 MiB
        fresh = torch.zeros(4 * ROWS, WIDTH)
        work = fresh
        del fresh
        work.add_(1)


class Record:
    def __init__(self) -> None:
        # RECORDS: waste.py:[[@LINE+4]]: cycle:
        # RECORDS: refers to itself through Record.owner
        # RECORDS-NEXT: the program switches that off
        # RECORDS-NEXT: break-cycle: {{.*}}waste.py:[[@LINE+2]]
        self.data = torch.ones(ROWS, WIDTH)
        self.owner = None if REPAIRED else self


def records() -> None:
    gc.disable()
    for _ in range(16):
        Record()


def gradients() -> None:
    for _ in range(16):
        leaf = batch().requires_grad_()
        # GRADIENTS: cycle:
        # GRADIENTS: break-cycle: with create_graph{{.*}}waste.py:[[@LINE+1]]
        leaf.pow(3).sum().backward(create_graph=True)
        if REPAIRED:
            leaf.grad = None


def checkpoints() -> None:
    body, head, history = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, 1), []
    for _ in range(12):
        hidden = body(batch())
        hidden.sum().backward()
        # CHECKPOINTS: held by history[*], through its autograd graph
        history.append(checkpoint(head, hidden, use_reentrant=False).mean())


def nodes() -> None:
    weight, log = torch.ones(4, requires_grad=True), []
    for _ in range(3):
        for _ in range(10):
            loss = weight
            for _ in range(200):
                loss = loss.sin()
            loss = loss.sum()
            loss.backward()
            # NODES: growth: the autograd graphs of earlier steps stay, with 201 more
            # NODES: held by log[*]['loss'], through its autograd graph
            # NODES-NEXT: detach: {{.*}}waste.py:[[@LINE+1]]
            log.append({"loss": loss.detach() if REPAIRED else loss})
        log.clear()


def workers() -> None:
    seen = []
    # WORKERS: waste.py:[[@LINE+2]]: growth: {{.*}} by 1.0 MiB a step
    # WORKERS: held by seen[*]
    for each in DataLoader(range(12), None, num_workers=1, collate_fn=make_batch):
        seen.append(each)


def make_batch(_: int) -> Any:
    return batch()


def package() -> None:
    with tempfile.TemporaryDirectory() as parent:
        folder = Path(parent, "site-packages")
        folder.mkdir()
        (folder / "scoring.py").write_text(
            "import torch\n"
            "def best(make):\n"
            "    scores = make()\n"
            "    for _ in range(12):\n"
            "        scores = torch.cat([scores, make()])\n"
            "    return scores.argmax(1)\n"
        )
        sys.path.append(str(folder))
        # PACKAGE: waste.py:[[@LINE+4]]: growth:
        # PACKAGE: inside {{.*}}scoring.py:5 in best
        # PACKAGE: held by scores
        # PACKAGE-NEXT: reduce:
        __import__("scoring").best(batch)


def read_again() -> None:
    """Each store grows, and is read in a way of its own."""
    model = layers(12).requires_grad_(False)
    # READ-AGAIN: note: a store that is read again grows
    torch.cat([model(batch()) for _ in range(8)])
    torch.save([batch() for _ in range(16)], io.BytesIO())
    arrays = [batch().numpy() for _ in range(16)]
    print(sum(array.sum() for array in arrays))
    del arrays
    cache = batch()
    for _ in range(7):
        cache = torch.cat([cache, batch()])
        cache.mean()
    del cache
    replay = []
    for _ in range(24):
        replay.append(batch())
        replay[torch.randint(len(replay), ())].sum()


def needed_graphs() -> None:
    """Each backward needs all of the graphs that wait for it."""
    model = layers(2)
    state, loss = batch(), torch.zeros(())
    for _ in range(8):
        state = model(state)
        loss = loss + state.square().mean()
    loss.backward()
    torch.stack([model(batch()).mean() for _ in range(8)]).logsumexp(0).backward()
    scores = [model(batch()).mean() for _ in range(8)]
    torch.stack([s * r for s, r in zip(scores, torch.randn(8))]).sum().backward()


def written_in_place() -> None:
    """Each layer's result reaches the next only through a buffer."""
    model, rows = layers(1), torch.arange(ROWS)
    writes: tuple[Any, ...] = (
        lambda buffer, part: buffer.index_add_(0, rows, part),
        lambda buffer, part: buffer.add_(part),
        lambda buffer, part: buffer.__setitem__(slice(None), part),
    )
    for write in writes:
        hidden = batch()
        for _ in range(6):
            part = model(hidden)
            hidden = torch.zeros(ROWS, WIDTH)
            write(hidden, part)
        hidden.sum().backward()
        del hidden, part


def launcher() -> None:
    """Triton takes the address of each kernel's arguments, and keeps none."""
    launch = compile("output.data_ptr()", "/packages/triton/runtime/jit.py", "eval")
    model, kept = layers(1), []
    for _ in range(12):
        # LAUNCHER: waste.py:[[@LINE+1]]: growth: memory allocated here
        kept.append(model(batch()))
        eval(launch, {"output": kept[-1]})
        kept[-1].sum().backward()


def retained() -> None:
    cell, head = nn.LSTM(WIDTH, WIDTH, batch_first=True), nn.Linear(WIDTH, 8)
    states = [(torch.zeros(1, 32, WIDTH), torch.zeros(1, 32, WIDTH))]

    def step() -> Any:
        states[0] = tuple(part.detach() for part in states[0])
        # RETAINED: waste.py:[[@LINE+3]]: note: {{.*}} still saved after its backward
        # RETAINED: release: pass retain_graph only
        # RETAINED: tensorlife: no findings
        output, states[0] = cell(torch.randn(32, 12, WIDTH), states[0])
        return head(output[:, -1]).log_softmax(1).sum()

    for _ in range(14):
        loss = step()
        loss.backward(retain_graph=True)


def compiled() -> None:
    """Only the kernel reads the tables."""
    score = torch.compile(lambda query, table: query * table)
    tables = [batch() for _ in range(8)]
    for table in tables:
        score(batch(), table)


def launched() -> None:
    """A kernel is launched as the CUDA runtime does it, and may read the tables."""
    launch = ctypes.c_void_p()
    ctypes.CDLL("libcuda.so.1").cuGetProcAddress_v2(
        b"cuLaunchKernelEx", ctypes.byref(launch), 12000, 0, None
    )
    assert launch.value
    tables = [batch() for _ in range(8)]
    tables.append(batch().exp())
    ctypes.CFUNCTYPE(ctypes.c_int, *4 * [ctypes.c_void_p])(launch.value)(0, 0, 0, 0)


def notebook() -> None:
    """Runs a cell as IPython's kernel does, from a file with a made-up name."""
    name = "/tmp/ipykernel_1/2.py"
    shell = types.SimpleNamespace(
        compile=types.SimpleNamespace(_filename_map={name: 7})
    )
    shells = types.ModuleType("IPython.core.interactiveshell")
    vars(shells)["InteractiveShell"] = types.SimpleNamespace(_instance=shell)
    sys.modules[shells.__name__] = shells
    # NOTEBOOK: {{^}}In[7]:3: growth:
    cell = "kept = []\nfor _ in range(12):\n    kept.append(torch.ones(ROWS, WIDTH))"
    exec(compile(cell, name, "exec"), globals())


def mapped() -> None:
    with tempfile.NamedTemporaryFile() as file:
        torch.save(batch(), file.name)
        # MAPPED: this leaves out 1.0 MiB that is mapped from files
        torch.load(file.name, mmap=True).exp()


def exhausted() -> None:
    model = layers(8)
    optimizer = torch.optim.Adam(model.parameters())
    model(batch()).sum().backward()
    optimizer.step()
    with contextlib.suppress(RuntimeError):
        # EXHAUSTED: out-of-memory:
        # EXHAUSTED: live then: saved activations 8.0 MiB, optimizer state 1.0 MiB,
        # EXHAUSTED-SAME: inputs 1.0 MiB, parameters 516.0 KiB, gradients 516.0 KiB
        # EXHAUSTED: tensorlife: 1 finding{{$}}
        model(batch()).repeat(1 << 30, 1)


torch.manual_seed(0)
globals()[sys.argv[1]]()
