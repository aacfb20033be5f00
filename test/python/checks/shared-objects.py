# RUN: %check_tensorlife %s
# Calling a class may give an object, or members, that other code has too.
import abc
import functools

import registry
import torch
from torch import nn


def new_loss():
    return nn.Linear(4, 1)(torch.rand(4)).sum()


class ByNew:
    only = None

    def __new__(cls):
        cls.only = cls.only or super().__new__(cls)
        return cls.only


class Single(type):
    made = {}

    def __call__(cls):
        return cls.made.setdefault(cls, super().__call__())


class Base(metaclass=Single):
    pass


class ByMetaclass(Base):
    pass


def singleton(made):
    only = made()
    return lambda: only


@singleton
class ByDecorator:
    pass


@functools.cache
class ByCache:
    pass


class ByDictionary:
    shared = {}

    def __init__(self):
        self.__dict__ = ByDictionary.shared


def has_singletons():
    ByNew().loss = new_loss()
    ByNew().loss.backward()
    ByMetaclass().loss = new_loss()
    ByMetaclass().loss.backward()
    ByDecorator().loss = new_loss()
    ByDecorator().loss.backward()
    ByCache().loss = new_loss()
    ByCache().loss.backward()
    ByDictionary().loss = new_loss()
    ByDictionary().loss.backward()


def register(made):
    print(made.__name__)
    return made


@register
class Unchanged(metaclass=abc.ABCMeta):
    def __init__(self):
        self.log = []


@registry.add
class Unseen:
    def __init__(self):
        self.log = []


def has_other_decorators():
    unchanged, unseen = Unchanged(), Unseen()
    for _ in range(3):
        first = new_loss()
        second = new_loss()
        (first + second).backward()
        unchanged.log.append(first)  # warning: tensor-undetached-log #=> unchanged.log.append(first.detach())
        unseen.log.append(second)  # warning: tensor-undetached-log
    print(len(unchanged.log), len(unseen.log))
