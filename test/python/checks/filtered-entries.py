# RUN: %check_tensorlife %s --checks=-*,tensor-undetached-log
import torch


def leaves_out_the_loss(model: torch.nn.Module, loader):
    log = []
    for batch in loader:
        loss = model(batch).sum()
        loss.backward()
        step = {"loss": loss, "size": len(batch)}
        log.append({key: value for key, value in step.items() if key != "loss"})
    print(log)


def leaves_out_the_size(model: torch.nn.Module, loader):
    log = []
    for batch in loader:
        loss = model(batch).sum()
        loss.backward()
        step = {"loss": loss, "size": len(batch)}
        log.append({key: value for key, value in step.items() if key != "size"})  # warning: tensor-undetached-log
    print(log)


def skips_the_loss(model: torch.nn.Module, loader):
    log = []
    for batch in loader:
        loss = model(batch).sum()
        loss.backward()
        step = {"loss": loss, "size": len(batch)}
        for key, value in step.items():
            if key in ("loss", "scores"):
                continue
            log.append(value)
    print(log)


def converts_the_loss(model: torch.nn.Module, loader):
    log = []
    for batch in loader:
        loss = model(batch).sum()
        loss.backward()
        step = {"loss": loss, "size": len(batch)}
        for key, value in step.items():
            log.append(value.item() if key == "loss" else value)
    print(log)


def takes_the_loss(model: torch.nn.Module, loader):
    log = []
    for batch in loader:
        loss = model(batch).sum()
        loss.backward()
        step = {"loss": loss, "size": len(batch)}
        for key, value in step.items():
            if key not in ["size"]:
                log.append(value)  # warning: tensor-undetached-log
    print(log)


def assigns_the_value_first(model: torch.nn.Module, loader):
    log = []
    for batch in loader:
        loss = model(batch).sum()
        loss.backward()
        step = {"loss": loss, "size": len(batch)}
        for key, value in step.items():
            value = loss
            if key != "loss":
                log.append(value)  # warning: tensor-undetached-log
    print(log)


def replaces_it_after_the_store(model: torch.nn.Module, loader):
    log = []
    for batch in loader:
        loss = model(batch).sum()
        loss.backward()
        step = {"loss": loss, "size": len(batch)}
        log.append(step)
        log[-1]["loss"] = loss.detach()
    print(log)


def adds_another_entry(model: torch.nn.Module, loader):
    log = []
    for batch in loader:
        loss = model(batch).sum()
        loss.backward()
        step = {"loss": loss, "size": len(batch)}
        log.append(step)  # warning: tensor-undetached-log
        log[-1]["value"] = loss.detach()
    print(log)
