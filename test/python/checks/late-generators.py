# RUN: %check_tensorlife %s
# A generator expression may read or change its operands after its function has returned.
import torch
from torch import nn


def means(items):
    return (item.mean().item() for item in items)


def listed_means(items):
    return list(item.mean().item() for item in items)


def reads_late(model: nn.Linear, batches):
    chunks = []
    for _ in range(4):
        chunks.append(torch.rand(1024, 256, device="cuda"))
    pending = means(chunks)
    for batch in batches:
        model(batch).sum().backward()
    print(list(pending))


def reads_at_once(model: nn.Linear, batches):
    chunks = []
    for _ in range(4):
        chunks.append(torch.rand(1024, 256, device="cuda"))  # warning: tensor-container-outlives-loop
    done = listed_means(chunks)
    #=> chunks.clear()
    for batch in batches:
        model(batch).sum().backward()
    print(done)


def centred(rows):
    return (row.sub_(row.mean()) for row in rows)


@torch.no_grad()
def writes_late():
    model = nn.Linear(8, 4).cuda()
    kept = []
    for _ in range(4):
        hidden = model(torch.rand(6, 8, device="cuda"))
        pending = centred(hidden)
        kept.append(hidden[:, 0])
        list(pending)
    print(torch.cat(kept))


def flags_of(values):
    for value in values:
        yield value.requires_grad


def readers_run_what_is_lazy(model: torch.nn.Module, batches):
    mapped, yielded, numbered = [], [], []
    for batch in batches:
        mapped.append(model(batch).mean())
        yielded.append(model(batch).mean())
        numbered.append(model(batch).mean())
    assert all(map(lambda value: value.requires_grad, mapped))
    assert all(flags_of(yielded))
    assert all(enumerate(map(lambda value: value.backward(), numbered)))


class Flags:
    def __init__(self, values):
        self.values = values

    def __iter__(self):
        return iter([value.requires_grad for value in self.values])


def readers_run_an_objects_iterator(model: torch.nn.Module, batches):
    means = []
    for batch in batches:
        means.append(model(batch).mean())
    assert all(Flags(means))
