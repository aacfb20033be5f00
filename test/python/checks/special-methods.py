# RUN: %check_tensorlife %s
# Python reaches an object's members through methods that the code does not name.
import torch
from torch import nn


def new_loss():
    return nn.Linear(4, 1)(torch.rand(4)).sum()


class Memory:
    def __init__(self):
        self.losses = []

    def total(self):
        return sum(self.losses)


class Proxy(nn.Module):
    def __init__(self, inner):
        super().__init__()
        self.inner = inner

    def __getattr__(self, name):
        return getattr(self.inner, name)


def reads_through_a_proxy():
    memory = Memory()
    memory.losses.append(new_loss())
    sum(Proxy(memory).losses).backward()


def calls_through_a_proxy():
    memory = Memory()
    memory.losses.append(new_loss())
    Proxy(memory).total().backward()


class Store:
    def __init__(self):
        self.table = {}
        self.history = []

    def __getattr__(self, name):
        return self.table[name]


def only_the_table_is_read():
    store = Store()
    for _ in range(3):
        store.table["loss"] = new_loss()
        store.loss.backward()
        other = new_loss()
        other.backward()
        store.history.append(other)  # warning: tensor-undetached-log #=> store.history.append(other.detach())
    print(len(store.history))


class Rows:
    def __init__(self):
        self.rows = []

    def __getitem__(self, index):
        return self.rows[index]

    def __abs__(self):
        return self.rows[0].abs()


def iterates_by_index():
    rows = Rows()
    rows.rows.append(new_loss())
    sum(rows).backward()


def takes_the_absolute_value():
    rows = Rows()
    rows.rows.append(new_loss())
    abs(rows).backward()


class Rounded:
    def __round__(self):
        return self.exact


def latest(self, name):
    return self.last


class Assigned:
    __getattr__ = latest


def has_a_method_that_is_not_modelled():
    rounded, assigned = Rounded(), Assigned()
    rounded.exact = new_loss()
    round(rounded).backward()
    assigned.last = new_loss()
    assigned.anything.backward()


class Bounded:
    def __lt__(self, limit):
        return limit - self.size


def builds_a_constraint():
    bounded = Bounded()
    bounded.size = new_loss()  # warning: tensor-missing-no-grad
    (bounded < 1).backward()


class Private:
    def put(self, loss):
        self.__loss = loss


class Shadowing(Private):
    def put_and_reset(self, loss):
        self.put(loss)
        self.__loss = None


def reads_a_private_name():
    holder = Shadowing()
    holder.put_and_reset(new_loss())
    holder._Private__loss.backward()
