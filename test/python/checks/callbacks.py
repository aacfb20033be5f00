# RUN: %check_tensorlife %s
# No guard is applied around a call that may run code that can tell.
import collections
import dataclasses
import re

import torch
from torch import nn

model = nn.Linear(8, 4)


def saliency(*_):
    x = torch.ones(8, requires_grad=True)
    return torch.autograd.grad(model(x).sum(), x)[0].sum().item()


@dataclasses.dataclass
class Record:
    score: float = dataclasses.field(default_factory=saliency)


scores = collections.defaultdict(saliency)


def by_a_default_dict():
    for _ in range(4):
        print(model(torch.rand(6, 8)).sum().item() + scores[0])  # warning: tensor-missing-no-grad


def by_a_default_factory():
    for _ in range(4):
        print(model(torch.rand(6, 8)).sum().item() + Record().score)  # warning: tensor-missing-no-grad


def by_a_library():
    for _ in range(4):
        print(model(torch.rand(6, 8)).sum().item(), re.sub("a", saliency, "a"))  # warning: tensor-missing-no-grad


pooled = nn.Sequential(nn.MaxPool1d(2), nn.Dropout(), nn.Linear(2, 2))


def by_a_layer_that_reads_the_mode():
    for _ in range(4):
        print(pooled(model(torch.rand(6, 3, 8))).sum().item())  # warning: tensor-missing-no-grad


squashed = torch.distributions.TransformedDistribution(
    torch.distributions.Normal(0.0, 1.0), [torch.distributions.TanhTransform(cache_size=1)]
)
action = torch.rand(4)


def by_a_transform_with_a_cache():
    for _ in range(4):
        print(model(torch.rand(6, 8)).sum().item(), squashed.log_prob(action).sum().item())  # warning: tensor-missing-no-grad
