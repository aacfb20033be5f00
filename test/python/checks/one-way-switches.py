# RUN: %check_tensorlife %s
# Classes that switch autograd off, in a project that trains.
import threading

import torch
from torch import nn


def train(model: nn.Module, batches):
    for x in batches:
        model(x).mean().backward()


class Detector:
    def __init__(self):
        torch.set_grad_enabled(False)  # warning: tensor-unrestored-mode: its class never
        self.net = nn.Linear(8, 2)


class Aligner:
    def __init__(self):
        self.net = nn.Linear(8, 2)

    def align(self, image):
        torch.set_grad_enabled(False)  # warning: tensor-unrestored-mode: its class never
        return self.net(image).argmax()


class Phases:
    def start_validation(self):
        torch.set_grad_enabled(False)

    def start_training(self):
        torch.set_grad_enabled(True)


class Frozen:
    def __enter__(self):
        self.before = torch.is_grad_enabled()
        torch.set_grad_enabled(False)

    def __exit__(self, *error):
        torch.set_grad_enabled(self.before)


class Worker:
    def start(self):
        threading.Thread(target=self._serve).start()

    def _serve(self):
        torch.set_grad_enabled(False)
