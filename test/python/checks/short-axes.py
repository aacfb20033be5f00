# RUN: %check_tensorlife %s --checks=-*,tensor-view-pins-storage
"""A view that takes the only entry of an axis keeps nothing more than itself."""

import torch
import torch.nn.functional as F
from torch import nn


@torch.no_grad()
def many_outputs(loader):
    head = nn.Linear(8, 512).cuda()
    scores = []
    for batch in loader:
        scores.append(head(batch.cuda())[:, 0])  # warning: tensor-view-pins-storage #=> scores.append(head(batch.cuda())[:, 0].clone())
    return torch.cat(scores).sum()


@torch.no_grad()
def one_output(loader):
    head = nn.Linear(8, 1).cuda()
    scores = []
    for batch in loader:
        scores.append(head(batch.cuda()).sigmoid()[:, 0])
    return torch.cat(scores).sum()


@torch.no_grad()
def one_channel(loader):
    head = nn.Sequential(nn.Conv2d(3, 1, 3), nn.ReLU()).cuda()
    scores = []
    for batch in loader:
        scores.append(head(batch.cuda())[:, 0])
    return torch.cat(scores).sum()


@torch.no_grad()
def kept_axis(model: nn.Module, loader):
    scores = []
    for batch in loader:
        scores.append(model(batch.cuda()).mean(1, keepdim=True)[:, 0])
    return torch.cat(scores).sum()


@torch.no_grad()
def pooled(model: nn.Module, loader):
    scores = []
    for batch in loader:
        scores.append(F.adaptive_avg_pool2d(model(batch.cuda()), (1, 1))[:, :, 0, 0])
    return torch.cat(scores).sum()


@torch.no_grad()
def best(model: nn.Module, loader):
    scores = []
    for batch in loader:
        scores.append(model(batch.cuda()).topk(1)[0][:, 0])
    return torch.cat(scores).sum()


@torch.no_grad()
def added_axis(model: nn.Module, loader):
    scores = []
    for batch in loader:
        scores.append(model(batch.cuda()).unsqueeze(1)[:, 0])
    return torch.cat(scores).sum()


@torch.no_grad()
def column(model: nn.Module, loader):
    scores = []
    for batch in loader:
        scores.append(model(batch.cuda()).view(-1, 1)[:, 0])
    return torch.cat(scores).sum()


@torch.no_grad()
def drawn(loader):
    rows = 1 << 20
    scores = []
    for batch in loader:
        scores.append(torch.rand(rows, 1, device="cuda")[:, 0])
    return torch.cat(scores).sum()
