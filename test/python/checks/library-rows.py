# RUN: %check_tensorlife %s
import torch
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
