# RUN: %check_tensorlife %s
# Code may run, and a value may be kept, where no statement shows it.
import functools

import torch
from torch import nn


class Prompted(nn.Module):
    def __init__(self):
        super().__init__()
        self.table = nn.Linear(4, 4)

    @functools.cached_property
    def prompt(self):
        return self.table(torch.ones(4))


def a_cache_is_filled_before_training():
    model = Prompted()
    print(model.prompt.sum().item())
    model.prompt.sum().backward()


def distance(a, b):
    return torch.autograd.grad((a - b).sum(), a, create_graph=True)[0]


def a_loss_calls_back():
    loss = nn.TripletMarginWithDistanceLoss(distance_function=distance)
    x = nn.Linear(4, 4)(torch.rand(2, 4))  # warning: tensor-missing-no-grad
    return loss(x, x, x).item()


def attack(model, x):
    return torch.autograd.grad(model(x.requires_grad_()).sum(), x)[0]


def score(model, batches):
    total = 0.0
    for x in batches:
        #=> with torch.no_grad():
        total += model(x).sum().item()  # warning: tensor-missing-no-grad #=>     total += model(x).sum().item()
    return total


def a_generator_takes_gradients_as_it_is_read():
    model = nn.Linear(4, 4)
    print(score(model, (attack(model, x) for x in [torch.rand(4)])))


class Diverged(Exception):
    def __init__(self, loss):
        self.loss = loss


def an_exception_carries_the_loss():
    try:
        raise Diverged(nn.Linear(4, 4)(torch.rand(4)).sum())
    except Diverged as error:
        error.loss.backward()


def a_layer_returns_its_list(device):
    parts = []
    for _ in range(8):
        parts.append(torch.rand(512, 512, device=device))
    same = nn.Identity()(parts)
    nn.Linear(4, 4).to(device)(torch.rand(4, device=device)).sum().backward()
    return len(same)


class Resizing(nn.Module):
    def __init__(self, device):
        super().__init__()
        self.register_buffer("table", torch.zeros(2048, 2048, device=device))

    def reset(self):
        self.table = torch.zeros(2048, 2048, device=next(self.buffers()).device)  # warning: tensor-allocate-before-free


def the_new_value_lists_the_buffers(device):
    Resizing(device).reset()


class Encoded(torch.utils.data.Dataset):
    def __init__(self):
        self.encoder = nn.Linear(4, 4)

    def __getitem__(self, index):
        return self.encoder(torch.rand(4))  # warning: tensor-missing-no-grad


def a_loader_indexes_it_too():
    data = Encoded()
    print(data[0].sum().item())
    for batch in torch.utils.data.DataLoader(data):
        batch.sum().backward()


def the_keys_are_a_live_view(device):
    features = {}
    for index in range(8):
        features[index] = torch.rand(512, 512, device=device)
    names = features.keys()
    nn.Linear(4, 4).to(device)(torch.rand(4, device=device)).sum().backward()
    return len(names)


def probe(model):
    return model(torch.rand(4)).sum().item()


@torch.autocast("cuda")
def the_cast_weights_are_reused():
    model = nn.Linear(4, 4)
    print(probe(model))
    model(torch.rand(4)).sum().backward()
