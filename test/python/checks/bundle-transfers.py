# RUN: %check_tensorlife %s --checks=-*,tensor-inplace-transfer
import torch


def move(batch, device):
    if isinstance(batch, dict):
        for key, part in batch.items():
            batch[key] = move(part, device)  # note: put the copies into a new
        return batch
    return batch.to(device)


def once(model: torch.nn.Module, loader, device):
    batches = list(loader)
    for batch in batches:
        model(move(batch, device)).backward()  # warning: tensor-inplace-transfer


def by_key(model: torch.nn.Module, loader, device):
    batches = list(loader)
    for batch in batches:
        batch["image"] = batch["image"].to(device)  # warning: tensor-inplace-transfer
        model(batch["image"]).backward()


def a_copy(model: torch.nn.Module, loader, device):
    batches = list(loader)
    for batch in batches:
        model(move(batch.copy(), device)).backward()


def each_epoch(model: torch.nn.Module, loader, device):
    batches = list(loader)
    for _ in range(10):
        for batch in batches:
            model(move(batch, device)).backward()


def from_a_loader(model: torch.nn.Module, loader, device):
    for batch in loader:
        model(move(batch, device)).backward()
