# RUN: %check_tensorlife %s
# A store or a read of an attribute may run a setter or a getter.
import torch
from torch import nn


def new_loss():
    return nn.Linear(4, 1)(torch.rand(4)).sum()


class Listing:
    def __init__(self):
        self.items = [torch.zeros(())]

    @property
    def loss(self):
        return self.items[-1] * 1

    @loss.setter
    def loss(self, value):
        self.items.append(value)


def stores_by_a_setter():
    listing = Listing()
    listing.loss = new_loss()
    sum(listing.items).backward()


def adds_by_a_setter():
    listing = Listing()
    listing.loss += new_loss()
    sum(listing.items).backward()


class Renamed:
    def __set__(self, owner, value):
        owner.stored = value


class Described:
    given = Renamed()


class Viewed:
    def read(self):
        return self.kept

    total = property(read)


def has_descriptors():
    described, viewed = Described(), Viewed()
    described.given = new_loss()
    described.stored.backward()
    viewed.kept = new_loss()
    viewed.total.backward()
