# RUN: %check_tensorlife %s
# A dict in which only some metrics have a graph.
import torch
from torch import nn


def measure(model, x, y):
    guess = model(x)
    with torch.no_grad():
        accuracy = (guess.argmax(1) == y).float().mean()
    return guess.mean(), {"accuracy": accuracy, "spread": guess.std()}


def every_entry(model: nn.Module, batches):
    history = []
    for x, y in batches:
        loss, metrics = measure(model, x, y)
        loss.backward()
        for value in metrics.values():
            history.append(value)  # warning: tensor-undetached-log
    print(len(history))


def only_the_plain_one(model: nn.Module, batches):
    history = []
    for x, y in batches:
        loss, metrics = measure(model, x, y)
        loss.backward()
        history.append(metrics["accuracy"])
    print(len(history))


class Meter:
    def __init__(self):
        self.total = 0

    def add(self, value):
        self.total += value  # warning: tensor-undetached-log


def through_a_meter(model: nn.Module, batches):
    meter = Meter()
    for x in batches:
        loss = model(x).mean()
        loss.backward()
        meter.add(loss)  # note: through this call
    print(float(meter.total))


def keeps_an_unknown_part(model: torch.nn.Module, batches):
    logs = []
    for batch in batches:
        output = model(batch)
        output["loss"].backward()
        logs.append({"loss": output["loss"].detach(), "metrics": output["metrics"]})
    print(sum(log["metrics"]["accuracy"] for log in logs))


def keeps_a_part_that_is_a_tensor(model: torch.nn.Module, batches):
    logs = []
    for batch in batches:
        output = model(batch)
        output["loss"].backward()
        logs.append({"loss": output["loss"].detach(), "scores": output["scores"]})  # warning: tensor-undetached-log
    print(torch.cat([log["scores"] for log in logs]).mean().item())


def keeps_the_differentiated_part(model: torch.nn.Module, batches):
    logs = []
    for batch in batches:
        output = model(batch)
        output["loss"].backward()
        logs.append(output["loss"])  # warning: tensor-undetached-log
    print(len(logs))
