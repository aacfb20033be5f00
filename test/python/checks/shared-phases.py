# RUN: %check_tensorlife %s
# One loop serves training and evaluation, and its flag leaves autograd on.
import torch
from torch import nn


def by_a_branch(loaders):
    model = nn.Linear(8, 2).cuda()
    for phase in ("train", "val"):
        if phase == "train":
            model.train()
        else:
            model.eval()
        for x in loaders[phase]:
            loss = model(x.cuda()).sum()  # warning: tensor-missing-no-grad
            if phase == "train":
                loss.backward()
            print(loss.item())


def by_an_argument(loaders):
    model = nn.Linear(8, 2).cuda()
    for phase in ("train", "val"):
        model.train(phase == "train")
        for x in loaders[phase]:
            loss = model(x.cuda()).sum()  # warning: tensor-missing-no-grad
            if phase == "train":
                loss.backward()
            print(loss.item())


def with_a_guard(loaders):
    model = nn.Linear(8, 2).cuda()
    for phase in ("train", "val"):
        if phase == "train":
            model.train()
        else:
            model.eval()
        for x in loaders[phase]:
            with torch.set_grad_enabled(phase == "train"):
                loss = model(x.cuda()).sum()
            if phase == "train":
                loss.backward()
            print(loss.item())


def with_another_condition(loaders):
    model = nn.Linear(8, 2).cuda()
    for phase in ("train", "val"):
        if phase == "train":
            model.train()
        else:
            model.eval()
        for x in loaders[phase]:
            loss = model(x.cuda()).sum()
            if x.any():
                loss.backward()
            print(loss.item())


def with_a_pass_in_each_arm(loaders):
    model = nn.Linear(8, 2).cuda()
    for phase in ("train", "adapt"):
        model.train(phase == "train")
        for x in loaders[phase]:
            loss = model(x.cuda()).sum()
            if phase == "train":
                loss.backward()
            else:
                (-loss).backward()


def unguarded_epoch(model, batches, split):
    model.train(split == "train")
    for x in batches:
        loss = model(x.cuda()).sum()  # warning: tensor-missing-no-grad
        if split == "train":
            loss.backward()


def guarded_epoch(model, batches, split):
    model.train(split == "train")
    for x in batches:
        loss = model(x.cuda()).sum()
        if split == "train":
            loss.backward()


def training_epoch(model, batches, split):
    model.train(split == "train")
    for x in batches:
        loss = model(x.cuda()).sum()
        if split == "train":
            loss.backward()


def fit(loaders):
    model = nn.Linear(8, 2).cuda()
    unguarded_epoch(model, loaders[0], "train")
    unguarded_epoch(model, loaders[1], "val")
    guarded_epoch(model, loaders[0], "train")
    with torch.no_grad():
        guarded_epoch(model, loaders[1], "val")
    training_epoch(model, loaders[0], "train")


def evaluation_jumps(loaders):
    model = nn.Linear(8, 2).cuda()
    for phase in ("train", "val"):
        model.train(phase == "train")
        for x in loaders[phase]:
            if phase == "val":
                continue
            loss = model(x.cuda()).sum()
            if phase == "train":
                loss.backward()


def evaluation_differentiates_too(loaders):
    model = nn.Linear(8, 2).cuda()
    for phase in ("train", "val"):
        model.train(phase == "train")
        for x in loaders[phase]:
            loss = model(x.cuda()).sum()
            if phase == "train":
                loss.backward()
            if phase == "val":
                print(torch.autograd.grad(loss, x))


def another_flag_picks_a_guard(loaders):
    model = nn.Linear(8, 2).cuda()
    for phase in ("train", "val"):
        model.train(phase == "train")
        for x in loaders[phase]:
            if model.training:
                loss = model(x.cuda()).sum()
            else:
                with torch.no_grad():
                    loss = model(x.cuda()).sum()
            if phase == "train":
                loss.backward()


def differentiates_either_way(model, batches, trains):
    if trains:
        model.train()
    else:
        model.eval()
    for x in batches:
        scores = model(x.cuda())
        if trains:
            scores.sum().backward()
        else:
            scores.max().backward()


def explain(batches):
    model = nn.Linear(8, 2).cuda()
    differentiates_either_way(model, batches, True)
    differentiates_either_way(model, batches, False)
