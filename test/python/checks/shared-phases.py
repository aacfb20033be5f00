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
