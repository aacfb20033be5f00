# RUN: %check_tensorlife %s --checks=-*,tensor-container-outlives-loop
import torch
from megatron.core import mpu
from megatron.core.pipeline_parallel import get_forward_backward_func


def on_one_rank(model: torch.nn.Module, batches, rank):
    outputs = []
    with torch.no_grad():
        for batch in batches:
            outputs.append(model(batch.cuda()))  # warning: tensor-container-outlives-loop: only under a condition
    if rank == 0:  # note: store them only if
        return torch.cat(outputs).std(0)
    return None


def on_the_last_stage(step, model, counts):
    schedule = get_forward_backward_func()
    results = []
    for count in counts:
        results += schedule(step, model, count, forward_only=True)  # warning: tensor-container-outlives-loop
    if mpu.is_pipeline_last_stage():
        return torch.cat(results)
    return None


@torch.no_grad()
def tested_in_the_loop(model: torch.nn.Module, batches, rank):
    outputs = []
    for batch in batches:
        if rank == 0:
            outputs.append(model(batch.cuda()))
    if rank == 0:
        return torch.cat(outputs).std(0)
    return None


@torch.no_grad()
def decided_by_the_loop(model: torch.nn.Module, batches):
    outputs, worst = [], 0.0
    for batch in batches:
        outputs.append(model(batch.cuda()))
        worst = max(worst, batch.max().item())
    if worst > 1:
        return torch.cat(outputs).std(0)
    return None


@torch.no_grad()
def in_both_arms(model: torch.nn.Module, batches, stacks):
    outputs = []
    for batch in batches:
        outputs.append(model(batch.cuda()))
    if stacks:
        return torch.stack(outputs).std(0)
    else:
        return torch.cat(outputs).std(0)


@torch.no_grad()
def unless_empty(model: torch.nn.Module, batches):
    outputs = []
    for batch in batches:
        outputs.append(model(batch.cuda()))
    if outputs:
        return torch.cat(outputs).std(0)
    return None
