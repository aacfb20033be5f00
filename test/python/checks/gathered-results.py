# RUN: %check_tensorlife %s --checks=-*,tensor-container-outlives-loop
import torch


@torch.no_grad()
def embed(model: torch.nn.Module, loader, device):
    parts = []
    for batch in loader:
        batch = batch.to(device)  # note: one at a time
        parts.append(model(batch))  # warning: tensor-container-outlives-loop: only joined and returned
    return torch.cat(parts)


@torch.no_grad()
def on_the_host(model: torch.nn.Module, loader, device):
    parts = []
    for batch in loader:
        parts.append(model(batch.to(device)).cpu())
    return torch.cat(parts)


@torch.no_grad()
def computed_with(model: torch.nn.Module, loader, device):
    parts = []
    for batch in loader:
        parts.append(model(batch.to(device)))
    features = torch.cat(parts)
    return features, features @ features.T


@torch.no_grad()
def there_already(model: torch.nn.Module, images: torch.Tensor):
    parts = []
    for batch in images.cuda().split(64):
        parts.append(model(batch))
    return torch.cat(parts)


def for_training(model: torch.nn.Module, loader, device):
    parts = []
    for batch in loader:
        parts.append(model(batch.to(device)))
    return torch.cat(parts)
