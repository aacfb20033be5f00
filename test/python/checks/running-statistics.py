# RUN: %check_tensorlife %s --checks=-*,tensor-carried-graph
import torch
from torch import nn


class InPlace(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("centre", torch.zeros(8))

    def forward(self, rows):
        if self.training:
            self.centre.lerp_(rows.mean(0), 0.1)  # warning: tensor-carried-graph
        return rows - self.centre


class Rebound(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("peak", torch.zeros(8))

    def forward(self, rows):
        if not self.training:
            return rows / self.peak
        self.peak = 0.9 * self.peak + 0.1 * rows.amax(0)  # warning: tensor-carried-graph
        return rows


class Detached(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("centre", torch.zeros(8))

    def forward(self, rows):
        if self.training:
            self.centre.lerp_(rows.detach().mean(0), 0.1)
        return rows - self.centre


class Streaming(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("past", torch.zeros(0, 8))

    def forward(self, rows):
        if self.training:
            return rows
        self.past = torch.cat([self.past, rows])
        return self.past


class Unrolled:
    def __init__(self, cell, schedule):
        self.cell = cell
        self.schedule = schedule

    def fit(self, tokens):
        self.cell.train()
        state = None
        for token in tokens:
            scores, state = self.cell(token, state)  # warning: tensor-carried-graph
            scores.sum().backward(retain_graph=True)

    def plan(self, tokens):
        state = None
        for token in tokens:
            state = self.schedule(token, state)
        return state


class Flow(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList([nn.Linear(8, 8), nn.Linear(8, 8)])

    def checked(self, rows):
        if rows.min() < -1e6:
            raise ValueError("out of range")
        return rows

    def forward(self, rows):
        for layer in self.layers:
            rows = layer(self.checked(rows)).tanh()
        return rows.argmax(-1)
