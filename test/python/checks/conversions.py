# RUN: %check_tensorlife %s --checks=-*,tensor-container-outlives-loop
"""Only an argument of to() that may be a device moves a tensor there."""

import torch


def a_device(target, steps):
    parts = []
    for _ in range(steps):
        parts.append(torch.rand(2048, 2048).to(target))  # warning: tensor-container-outlives-loop
    return len(parts)


def a_tensor_on_the_device(batch, steps):
    parts, like = [], batch.cuda()
    for _ in range(steps):
        parts.append(torch.rand(2048, 2048).to(like))  # warning: tensor-container-outlives-loop
    return len(parts)


def a_tensor_on_the_host(batch, steps):
    parts, like = [], batch.cpu()
    for _ in range(steps):
        parts.append(torch.rand(2048, 2048).to(like))
    return len(parts)


def back_to_the_host(steps):
    parts, like = [], torch.zeros(1)
    for _ in range(steps):
        parts.append(torch.rand(2048, 2048, device="cuda").to(like))
    return len(parts)


def passed_as_a_dtype(target, steps):
    parts, offset = [], torch.zeros(1, dtype=target)
    for _ in range(steps):
        parts.append(torch.rand(2048, 2048).to(target))
    return len(parts), offset


def compared_with_a_dtype(options, steps):
    assert options.precision != torch.float64
    parts = []
    for _ in range(steps):
        parts.append(torch.rand(2048, 2048).to(options.precision))
    return len(parts)


def a_dtype_by_default(steps, target=torch.float16):
    parts = []
    for _ in range(steps):
        parts.append(torch.rand(2048, 2048).to(target))
    return len(parts)


def after_the_device(target, steps):
    parts = []
    for _ in range(steps):
        parts.append(torch.rand(2048, 2048).to("cpu", target))
    return len(parts)


def from_torch(steps):
    parts = []
    for _ in range(steps):
        parts.append(torch.rand(2048, 2048).to(torch.get_default_dtype()))
        parts.append(torch.rand(2048, 2048).to(torch.float8_e4m3fn))
    return len(parts)


class Sampler:
    def __init__(self, options):
        self.dtype = options.precision

    def draw(self, steps):
        parts = []
        for _ in range(steps):
            parts.append(torch.rand(2048, 2048).to(self.dtype))
        return len(parts)
