# RUN: %check_tensorlife %s
# Results that pile up on the device without one list entry for each batch.
import torch
from torch import nn


@torch.no_grad()
def concatenated(model: nn.Module, batches):
    scores = torch.empty(0, device="cuda")
    for x in batches:
        scores = torch.cat((scores, model(x.cuda())))  # warning: tensor-container-outlives-loop
    return scores.cpu().numpy()


@torch.no_grad()
def concatenated_from_none(model: nn.Module, batches):
    scores = None
    for x in batches:
        new = model(x.cuda())
        if scores is None:
            scores = new
        else:
            scores = torch.cat([scores, new])  # warning: tensor-container-outlives-loop
    return scores.tolist()


@torch.no_grad()
def concatenated_on_the_host(model: nn.Module, batches):
    scores = torch.empty(0)
    for x in batches:
        scores = torch.cat((scores, model(x.cuda()).cpu()))
    return scores.numpy()


@torch.no_grad()
def only_the_labels(model: nn.Module, batches):
    labels = torch.empty(0, device="cuda")
    for x in batches:
        labels = torch.cat((labels, model(x.cuda()).argmax(1)))
    return labels.cpu()


@torch.no_grad()
def searched_on_the_device(model: nn.Module, batches):
    bank = torch.empty(0, device="cuda")
    for x in batches:
        bank = torch.cat((bank, model(x.cuda())))
    return (bank @ bank.T).argmax(1).cpu(), bank.cpu()


@torch.no_grad()
def fed_back(model: nn.Module, prompt):
    frames = prompt.cuda()
    for _ in range(100):
        frames = torch.cat((frames, model(frames)))
    return frames.cpu()


@torch.no_grad()
def a_window(model: nn.Module, batches):
    recent = torch.empty(0, device="cuda")
    for x in batches:
        recent = torch.cat((recent, model(x.cuda())))[-64:]
    return recent.cpu()


@torch.no_grad()
def row_by_row(model: nn.Module, batches):
    rows = []
    for x in batches:
        for row in model(x.cuda()):
            rows.append(row)  # warning: tensor-container-outlives-loop: only read on the host
    return torch.stack(rows).cpu()


@torch.no_grad()
def row_by_row_on_the_host(model: nn.Module, batches):
    rows = []
    for x in batches:
        for row in model(x.cuda()).cpu():
            rows.append(row)
    return torch.stack(rows)


@torch.no_grad()
def moved_if_on_the_device(model: nn.Module, batches):
    rows = []
    for x in batches:
        scores = model(x.cuda())
        if scores.is_cuda:
            scores = scores.cpu()
        rows.append(scores)
    return torch.cat(rows)
