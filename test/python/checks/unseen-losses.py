# RUN: %check_tensorlife %s
# A backward pass goes on through a loss that is out of sight.
import torch


def step(model, batch, criterion):
    outputs = {}
    outputs["scores"] = model(batch).log_softmax(-1)
    loss, _ = criterion(outputs=outputs, batch=batch)
    return loss, {"outputs": outputs}


def keeps_the_graphs(batches, criterion, scaler):
    model = torch.nn.Linear(512, 512).cuda()
    results = []
    for batch in batches:
        loss, result = step(model, batch, criterion)
        if scaler is not None:
            scaler.scale(loss).backward()
        else:
            loss.backward()
        results.append(result)  # warning: tensor-undetached-log
    return results


def may_skip_the_pass(batches, criterion, scaler):
    model = torch.nn.Linear(512, 512).cuda()
    results = []
    for batch in batches:
        loss, result = step(model, batch, criterion)
        if scaler is not None:
            scaler.scale(loss).backward()
        results.append(result)
    return results


def careful_step(model, batch, criterion):
    outputs = {}
    outputs["scores"] = model(batch).log_softmax(-1)
    loss, _ = criterion(outputs=outputs, batch=batch)
    outputs = {key: value.detach() if torch.is_tensor(value) and value.grad_fn is not None else value for key, value in outputs.items()}
    return loss, {"outputs": outputs}


def keeps_detached_copies(batches, criterion):
    model = torch.nn.Linear(512, 512).cuda()
    results = []
    for batch in batches:
        loss, result = careful_step(model, batch, criterion)
        loss.backward()
        results.append(result)
    return results
