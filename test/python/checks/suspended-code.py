# RUN: %check_tensorlife %s
# A generator goes on after its yield, with what the consumer has done meanwhile.
import contextlib
import dataclasses

import torch
from torch import nn


@contextlib.contextmanager
def collecting():
    terms = []
    yield terms
    sum(terms).backward()


def a_list_is_differentiated_at_the_end():
    model = nn.Linear(4, 1)
    for x in torch.rand(3, 4):
        with collecting() as terms:
            terms.append(model(x).sum())


@dataclasses.dataclass
class Step:
    loss: object = None


@contextlib.contextmanager
def stepping():
    step = Step()
    yield step
    step.loss.backward()


def a_member_is_differentiated_at_the_end():
    model = nn.Linear(4, 1)
    for x in torch.rand(3, 4):
        with stepping() as step:
            step.loss = model(x).sum()


@contextlib.contextmanager
def counting(parts):
    yield
    print(len(parts))


def an_argument_is_read_at_the_end(device):
    model = nn.Linear(4, 4).to(device)
    parts = []
    for _ in range(8):
        parts.append(torch.rand(1024, 256, device=device))
    with counting(parts):
        mean = torch.cat(parts).mean().item()
        for x in torch.rand(3, 4, device=device):
            model(x - mean).sum().backward()


@contextlib.contextmanager
def timed():
    yield
    print("done")


def nothing_is_shared():
    model = nn.Linear(4, 1)
    for x in torch.rand(3, 4):
        with timed():
            #=> with torch.no_grad():
            print(model(x).item())  # warning: tensor-missing-no-grad #=>     print(model(x).item())


class Collector:
    @contextlib.contextmanager
    def collecting(self):
        self.terms = []
        yield
        sum(self.terms).backward()


def a_member_is_reset_on_the_way_in():
    model, collector = nn.Linear(4, 1), Collector()
    with collector.collecting():
        for x in torch.rand(3, 4):
            collector.terms.append(model(x).sum())


def closing(terms):
    try:
        yield
    finally:
        sum(terms).backward()


def the_generator_is_closed():
    model, terms = nn.Linear(4, 1), []
    suspended = closing(terms)
    next(suspended)
    for x in torch.rand(3, 4):
        terms.append(model(x).sum())
    suspended.close()


def returning(terms):
    yield
    return sum(terms)


def the_result_comes_in_an_exception():
    model, terms = nn.Linear(4, 1), []
    suspended = returning(terms)
    next(suspended)
    for x in torch.rand(3, 4):
        terms.append(model(x).sum())
    try:
        next(suspended)
    except StopIteration as end:
        end.value.backward()


def predictions(model):
    with torch.no_grad():
        for x in torch.rand(3, 4):
            yield model(x).item()


def a_guard_stays_open_across_yields():
    print(list(predictions(nn.Linear(4, 1))))


def mean(values):
    for value in values:
        yield value.mean().item()


def the_projects_own_consumer_is_lazy(device):
    model, parts = nn.Linear(4, 4).to(device), []
    for _ in range(8):
        parts.append(torch.rand(1024, 256, device=device))
    means = mean(part for part in parts)
    for x in torch.rand(3, 4, device=device):
        model(x).sum().backward()
    print(list(means))
