# RUN: %check_tensorlife %s
import torch


class Note:
    pass


def detached(value):
    if isinstance(value, torch.Tensor):
        return value.detach()
    if isinstance(value, dict):
        return {key: detached(part) for key, part in value.items()}
    return value


def train(model: torch.nn.Linear, batches, skips):
    logs = []
    for batch in batches:
        loss = model(batch).sum()
        log = Note() if skips else {"loss": loss}
        loss.backward()
        logs.append(detached(log))
    print(len(logs))
