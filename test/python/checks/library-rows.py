# RUN: %check_tensorlife %s
import functools
import json
import typing
from itertools import zip_longest

import numpy
import torch
import torchmetrics
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence


def packed(layer: nn.Linear, batches):
    lengths = []
    for batch, sizes in batches:
        states = layer(batch)
        states.sum().backward()
        padded, _ = pad_packed_sequence(pack_padded_sequence(states, sizes))
        lengths.append(padded)  # warning: tensor-undetached-log
    return float(sum(lengths))


@torch.no_grad()
def shifted(model: nn.Module, batches):
    for tokens in batches:
        scores = model(tokens)  # warning: tensor-dead-local
        print(scores[:, :-1, :].gather(2, tokens).sum().item())


@torch.no_grad()
def cropped(model: nn.Module, batches):
    for tokens in batches:
        scores = model(tokens)
        print(scores[:, :-1].gather(1, tokens).sum().item())


def with_helpers(batches):
    model, (detect, _) = torch.hub.load("someone/detector", "small")
    for batch in batches:
        detect(batch, model)


def mapping(index):
    return lambda storage, _: storage.cuda(index) if index >= 0 else storage


def resume(model: nn.Module, path, index):
    model.load_state_dict(torch.load(path, map_location=mapping(-1)))
    model.load_state_dict(torch.load(path, map_location=mapping(index)))  # warning: tensor-load-on-device


def resume_on(model: nn.Module, path, index):
    model.load_state_dict(torch.load(path, map_location=lambda data, _: data))
    model.load_state_dict(torch.load(path, map_location=lambda data, _: data.cuda(index)))  # warning: tensor-load-on-device


def filled_pairs(layer: nn.Linear, batches):
    totals = [0, 0]
    for batch in batches:
        loss = layer(batch).sum()
        loss.backward()
        for index, part in zip_longest(range(2), [loss], fillvalue=0.0):
            totals[index] += part
    print(float(totals[0]))


def dumped(batches):
    layer = nn.Linear(8, 4)
    losses = []
    for batch in batches:
        loss = layer(batch).sum()
        loss.backward()
        losses.append(loss)  # warning: tensor-undetached-log
    print(json.dumps(losses, default=str))


def converted(batches):
    layer = nn.Linear(8, 4)
    losses = []
    for batch in batches:
        loss = layer(batch).sum()
        loss.backward()
        losses.append(loss)  # warning: tensor-undetached-log
    try:
        print(numpy.mean(losses))
    except RuntimeError:
        print("no mean")


def steps_with_or_without_a_closure(batch, turns):
    layer = nn.Linear(8, 4)
    optimizer = torch.optim.SGD(layer.parameters())

    def closure():
        loss = layer(batch).sum()
        loss.backward()
        return loss  #=> return loss.detach()

    losses = []
    for turn in turns:
        losses.append(optimizer.step(closure if turn else None))  # warning: tensor-undetached-log
    print(len(losses))


class Error(torchmetrics.Metric):
    pass


def scores_with_a_metric(pairs):
    metric = Error()
    for guess, truth in pairs:
        print(metric(torch.from_numpy(guess), torch.from_numpy(truth)).item())


encoder = nn.Linear(8, 4)


@functools.lru_cache
def prototypes():
    return encoder(torch.ones(4, 8))


def fills_a_cache(layer: nn.Linear, batches):
    layer.eval()
    for batch in batches:
        print((batch @ prototypes()).sum().item())


def trains_from_the_cache(layer: nn.Linear, batches):
    fills_a_cache(layer, batches)
    prototypes().sum().backward()


#=> @torch.no_grad()
def through_a_cast_and_a_nested_tensor(batch, offsets):
    model = torch.nn.Linear(512, 512).cuda()
    scores = typing.cast(torch.Tensor, model(batch))  # warning: tensor-missing-no-grad
    print(torch.nested.nested_tensor_from_jagged(scores, offsets).sum().item())


def registering_runs_nothing(model):
    model.eval()
    for part in model.modules():
        part.register_parameter("gain", torch.nn.Parameter(torch.ones(4)))
