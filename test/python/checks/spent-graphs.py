# RUN: %check_tensorlife %s --checks=-*,tensor-undetached-log
from collections import defaultdict

import torch
from torch import nn
from transformers import Trainer


def predictions(model: nn.Module, criterion, loader):
    seen = []
    for inputs, targets in loader:
        outputs = model(inputs)
        loss = criterion(outputs, targets)
        loss.backward()
        seen.append(outputs)  # warning: tensor-undetached-log # note: by hand
    return torch.cat(seen)


def retained(model: nn.Module, loader):
    seen = []
    for inputs in loader:
        outputs = model(inputs)
        outputs.sum().backward(retain_graph=True)
        seen.append(outputs)
    return torch.cat(seen)


def inputs_with_gradients(model: nn.Module, loader):
    seen = []
    for _ in loader:
        probe = torch.zeros(8, requires_grad=True)
        model(probe).sum().backward()
        seen.append(probe)
    return seen


def terms(model: nn.Module, loader):
    totals = defaultdict(float)
    for batch in loader:
        losses = model(batch)
        losses["total"].backward()
        for name, value in losses.items():
            totals[name] += value  # warning: tensor-undetached-log
    return totals


def unpacked(task, loader):
    losses, tokens = [], 0
    for batch in loader:
        loss, count = task.step(batch)
        loss.backward()
        losses.append(loss)  # warning: tensor-undetached-log
        tokens += count
    return losses, tokens


class Coach:
    def __init__(self):
        self.net = nn.Linear(8, 1)

    def fit(self, loader):
        for batch in loader:
            self.net(batch).sum().backward()
        print(self.score(loader).item())
        self.penalty(loader).backward()

    def score(self, loader):
        total = 0
        for batch in loader:
            total += self.net(batch).sum()  # warning: tensor-undetached-log # note: out of sight
        return total

    def penalty(self, loader):
        total = 0
        for batch in loader:
            total += self.net(batch).sum()
        return total


class Distiller(Trainer):
    def __init__(self):
        self.means = []
        self.maxima = []

    def compute_loss(self, model, inputs):
        outputs = model(**inputs)
        self.means.append(outputs.logits.mean())  # warning: tensor-undetached-log
        self.maxima.append(outputs.logits.detach().max())
        return outputs.loss


def trains_on_some_steps(model: nn.Linear, batches):
    losses = []
    for batch, wanted in batches:
        if wanted:
            loss = model(batch).sum()
            loss.backward()
            losses.append(loss)  # warning: tensor-undetached-log: only the graph's nodes stay
    print(len(losses))


def adds_up_named_terms(detector: nn.Module, batches):
    totals = {}
    for batch in batches:
        terms = detector(batch)
        sum(terms.values()).backward()
        for name, term in terms.items():
            totals[name] = totals.get(name, 0) + term  # warning: tensor-undetached-log: only the graph's nodes stay
    print(len(totals))
