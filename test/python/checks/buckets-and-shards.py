# RUN: %check_tensorlife %s --checks=-*,tensor-allocate-before-free,tensor-view-pins-storage
import torch
from torch import nn


def receive(layouts, device):
    buffers = []
    for layout in layouts:
        buffers.append(torch.empty(layout.shape, device=device))
    return buffers


def forward_all(buckets, device, link):
    for layouts in buckets:
        buffers = receive(layouts, device)  # warning: tensor-allocate-before-free
        link.send(buffers)


def released(buckets, device, link):
    for layouts in buckets:
        buffers = receive(layouts, device)
        link.send(buffers)
        del buffers


def all_kept(buckets, device, link):
    everything = []
    for layouts in buckets:
        buffers = receive(layouts, device)
        everything.extend(buffers)
    link.send(everything)


def initial_states(model: nn.Module, batches, layouts, device):
    for batch in batches:
        states = receive(layouts, device)
        model(batch, states[0]).sum().backward()


def shard(layer: nn.Linear, rank, ranks):
    pieces = layer.weight.data.chunk(ranks)
    return nn.Parameter(pieces[rank])  # warning: tensor-view-pins-storage # note: not applied


def cloned(layer: nn.Linear, rank, ranks):
    return nn.Parameter(layer.weight.data.chunk(ranks)[rank].clone())


def bias(layer: nn.Linear, rank, ranks):
    return nn.Parameter(layer.bias.data.chunk(ranks)[rank])


def every_piece(layer: nn.Linear):
    pieces = layer.weight.data.chunk(3)
    return [nn.Parameter(pieces[index]) for index in range(3)]


@torch.no_grad()
def columns(layer: nn.Linear, steps, weights: torch.Tensor):
    results = []
    for step in steps:
        product = layer(step.cuda()) @ weights.unsqueeze(-1)
        results.append(product[:, :, 0])
    return torch.stack(results)


def outline(layouts):
    buffers = []
    for layout in layouts:
        buffers.append(torch.empty(layout.shape, device="meta"))
    return buffers


def outline_all(buckets, link):
    for layouts in buckets:
        buffers = outline(layouts)
        link.send(buffers)
