# RUN: %check_tensorlife %s
# Evaluations that are called on an object whose class is not known.
import torch
from torch import nn


class Tagger:
    def __init__(self):
        self.net = nn.Linear(8, 2)

    #=> @torch.no_grad()
    def tag(self, x):
        self.net.eval()
        return self.net(x).argmax(1).tolist()  # warning: tensor-missing-no-grad


class Parser:
    def __init__(self):
        self.net = nn.Linear(8, 2)

    def parse(self, x):
        self.net.eval()
        return self.net(x).argmax(1).tolist()


def tag_all(tagger, batches):
    return [tagger.tag(x) for x in batches]


def parse_all(parser, batches):
    return [parser.parse(x) for x in batches]


def parse_under_a_guard(parser, batches):
    with torch.no_grad():
        return parse_all(parser, batches)
