# RUN: %check_tensorlife %s
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import nn


def batches():
    return [torch.rand(4, 8) for _ in range(3)]


def logs_its_loss():
    model = nn.Linear(8, 1)
    losses = []
    for batch in batches():
        loss = model(batch).mean()
        loss.backward()
        losses.append(loss)  # warning: tensor-undetached-log #=> losses.append(loss.detach())
    print(f"{torch.stack(losses).mean():.3f}")


def sums_the_loss_of_an_unknown_model(model, optimizer, loader):
    total = 0.0
    for inputs, labels in loader:
        loss = F.mse_loss(model(inputs), labels)
        loss.backward()
        optimizer.step()
        total += loss  # warning: tensor-undetached-log #=> total += loss.detach()
    return float(total)


def keeps_the_predictions_of_an_unknown_model(model, loader):
    seen = []
    for inputs, labels in loader:
        scores = model(inputs)
        loss = F.cross_entropy(scores, labels)
        loss.backward()
        seen.append(scores.softmax(-1))  # warning: tensor-undetached-log
    return torch.cat(seen).argmax(-1)


def keeps_its_inputs(model, prepare, loader):
    seen = []
    for batch in loader:
        inputs = prepare(batch)
        loss = model(inputs, batch)
        loss.backward()
        seen.append(inputs)
    return torch.cat(seen).argmax(-1)


def differentiates_the_sum():
    model = nn.Linear(8, 1)
    losses = []
    for batch in batches():
        losses.append(model(batch).mean())
    sum(losses).backward()


def step(model, batch):
    return {"loss": model(batch).mean(), "size": len(batch)}


def keeps_the_step_that_it_differentiates(report):
    model = nn.Linear(8, 1)
    outputs = []
    for batch in batches():
        output = step(model, batch)
        output["loss"].backward()
        outputs.append(output)  # warning: tensor-undetached-log: long after its backward pass
    report(outputs)


def differentiates_its_steps_later():
    model = nn.Linear(8, 1)
    outputs = []
    for batch in batches():
        outputs.append(step(model, batch))
    for output in outputs:
        output["loss"].backward()


def differentiates_the_step_before():
    model = nn.Linear(8, 1)
    outputs = []
    for batch in batches():
        outputs.append(step(model, batch))
        if len(outputs) > 1:
            loss = outputs[-2]["loss"]
            loss.backward()


@dataclass
class Record:
    error: torch.Tensor


def keeps_records():
    model = nn.Linear(8, 1)
    records = []
    for batch in batches():
        output = model(batch)
        output.mean().backward()
        records.append(Record(output.std()))  # warning: tensor-undetached-log #=> records.append(Record(output.std().detach()))
    return [record.error.item() for record in records]


class Centre(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("mean", torch.zeros(8))

    def forward(self, inputs):
        if self.training:
            self.mean.mul_(0.9).add_(inputs.mean(0) * 0.1)  # warning: tensor-undetached-log
            return inputs - inputs.mean(0)
        return inputs - self.mean.detach()


def centres_plain_data():
    return Centre()(torch.rand(4, 8)).tolist()


class Exponential(torch.autograd.Function):
    @staticmethod
    def forward(node, inputs):
        result = torch.exp(inputs)
        node.result = result  # warning: tensor-reference-cycle
        return result
