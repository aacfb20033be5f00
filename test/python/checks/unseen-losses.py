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


def each_arm_has_its_own_loss(first: torch.nn.Module, second: torch.nn.Module, batches, combine):
    later = []
    for number, batch in enumerate(batches):
        one, other = first(batch).mean(), second(batch).mean()
        if number % 2:
            one.backward()
            later.append(other)
        else:
            other.backward()
            later.append(one)
    combine(later)


def drops_the_entry_first(model: torch.nn.Module, batches, criterion):
    logs = []
    for batch in batches:
        popped = {"scores": model(batch), "name": "train"}
        deleted = {"scores": model(batch), "name": "train"}
        criterion(popped, deleted).backward()
        popped.pop("scores")
        del deleted["scores"]
        logs.append(popped)
        logs.append(deleted)
    return len(logs)


class Recipe:
    def __init__(self, build, weights):
        self.model = torch.nn.Linear(512, 32000).cuda()
        self.criterion = build(torch.tensor(weights))

    def train(self, batches):
        for tokens, labels in batches:
            scores = self.model(tokens)[..., :-1, :].contiguous()  # warning: tensor-dead-local
            loss = self.criterion(scores, labels)
            loss.backward()


def summarise(run, batch):
    result = run(batch.cuda())
    return {"loss": result["loss"]}


def only_the_pass_shows_the_graph(run, batches):
    summaries = []
    for batch in batches:
        summary = summarise(run, batch)
        summary["loss"].backward()
        summaries.append(summary)  # warning: tensor-undetached-log
    return len(summaries)
