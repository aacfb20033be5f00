# RUN: %check_tensorlife %s
# A dataclass's arguments go to the fields that its constructor takes.
from dataclasses import KW_ONLY, InitVar, dataclass, field
from typing import ClassVar
from typing import ClassVar as Shared

import torch
from torch import nn


def new_loss():
    return nn.Linear(4, 1)(torch.rand(4)).sum()


@dataclass(kw_only=True)
class Timed:
    time: int = 0


@dataclass
class Ranked(Timed):
    _: KW_ONLY
    rank: int = 0


@dataclass
class Step(Ranked):
    discount: ClassVar[float] = 0.99
    horizon: Shared[int] = 4
    unit: "ClassVar[str]" = "nats"
    reward: float = field(default=0.0, init=False)
    weight: float = field(default=1.0, kw_only=True)
    loss: torch.Tensor
    score: torch.Tensor


def skips_what_takes_no_position():
    steps = []
    for _ in range(3):
        spent = new_loss()
        spent.backward()
        steps.append(Step(new_loss(), spent))  # warning: tensor-undetached-log #=> steps.append(Step(new_loss(), spent.detach()))
    steps[0].loss.backward()
    print(steps[0].score.item())


@dataclass
class Scaled:
    raw: InitVar[torch.Tensor]

    def __post_init__(self, raw):
        self.loss = raw * 0.5


def passes_an_init_var_on():
    Scaled(new_loss()).loss.backward()


def hidden():
    return field(default=0, init=False)


@dataclass
class Helped:
    count: int = hidden()
    loss: torch.Tensor = None


@dataclass
class Flagged:
    count: int = field(default=0, kw_only=__debug__)
    loss: torch.Tensor = None


def has_options_out_of_sight():
    Helped(new_loss()).loss.backward()
    Flagged(new_loss()).loss.backward()


class Base:
    def __init__(self, unused=None):
        pass


@dataclass
class Middle(Base):
    loss: torch.Tensor


class Leaf(Middle):
    def __init__(self, loss):
        super().__init__(loss)


def has_its_constructor_in_the_lineage():
    Middle(new_loss()).loss.backward()
    Leaf(new_loss()).loss.backward()
