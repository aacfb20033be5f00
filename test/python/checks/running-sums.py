# RUN: %check_tensorlife %s --checks=-*,tensor-undetached-log
import torch
from apex import amp


def returns_spent_losses(model: torch.nn.Module, loader, scaler):
    total = 0.0
    for batch in loader:
        loss = model(batch).mean()
        scaler.scale(loss).backward()
        total += loss * len(batch)  # warning: tensor-undetached-log
    return total


def leaves_the_pass_to_its_caller(model: torch.nn.Module, loader):
    total = 0.0
    for batch in loader:
        total += model(batch).mean() * len(batch)
    return total


def scaled_by_apex(model, loader, criterion, optimizer):
    model.train()
    total = 0.0
    for batch, labels in loader:
        loss = criterion(model(batch), labels)
        with amp.scale_loss(loss, optimizer) as scaled:
            scaled.backward()
        total += loss  # warning: tensor-undetached-log
    print(total)


def sums_before_apex(model: torch.nn.Module, loader, optimizer):
    total = 0.0
    for batch in loader:
        total += model(batch).mean()
    with amp.scale_loss(total, optimizer) as scaled:
        scaled.backward()


def lists_by_default(model: torch.nn.Module, loader):
    history = {}
    for batch in loader:
        loss = model(batch).mean()
        loss.backward()
        history.setdefault("loss", []).append(loss)  # warning: tensor-undetached-log: each step's
    print(history)


def lists_for_one_pass(model: torch.nn.Module, loader):
    terms = {}
    for batch in loader:
        terms.setdefault("loss", []).append(model(batch).mean())
    sum(terms["loss"]).backward()


def shares_only_a_factor(model: torch.nn.Module, other: torch.nn.Module, loader):
    total, factor = 0.0, torch.ones(())
    for batch in loader:
        (factor * model(batch).mean()).backward()
        total += factor * other(batch).mean()
    return total


def takes_each_list_out(model: torch.nn.Module, loader):
    history = {}
    for batch in loader:
        loss = model(batch).mean()
        history.setdefault("loss", []).append(loss)
        loss.backward()
        print(history.pop("loss"))
