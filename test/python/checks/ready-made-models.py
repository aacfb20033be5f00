# RUN: %check_tensorlife %s
# What the libraries on top of torch give, and what their parts do.
import statistics

import diffusers
import numpy
import timm
import torch
import transformers
from torch import nn
from torchvision.utils import make_grid


def built_from_a_configuration(settings, batches):
    model = transformers.BertModel(settings)
    for tokens in batches:
        print(model(tokens.cuda())[0].sum().item())  # warning: tensor-missing-no-grad


def a_collator_is_no_model(tokenizer, batches):
    collate = transformers.DataCollatorForSeq2Seq(tokenizer)
    for tokens in batches:
        print(collate(tokens.cuda())[0].sum().item())


def runs_parts(batches):
    model = timm.create_model("small")
    for images in batches:
        print(model.forward_features(images.cuda()).sum().item())  # warning: tensor-missing-no-grad


def runs_a_method_with_its_own_guard(batches):
    model = timm.create_model("small")
    for images in batches:
        print(model.generate(images.cuda()).sum().item())


def shown_by_its_output(model, batches):
    for tokens in batches:
        print(model(tokens.cuda()).pooler_output.sum().item())  # warning: tensor-missing-no-grad


def denoises(name):
    unet = diffusers.UNet2DModel.from_pretrained(name)
    scheduler = diffusers.DDPMScheduler.from_pretrained(name)
    image = torch.randn(1, 3, 64, 64, device="cuda")
    for time in scheduler.timesteps:
        noise = unet(image, time).sample  # warning: tensor-missing-no-grad
        image = scheduler.step(noise, time, image).prev_sample
    print(image.tolist())


def draws(model: nn.Module, batches, writer):
    for noise in batches:
        writer.show(make_grid(model(noise.cuda())))  # warning: tensor-missing-no-grad


def averages(layer: nn.Linear, batches):
    losses = []
    for batch in batches:
        loss = layer(batch.cuda()).sum()
        loss.backward()
        losses.append(loss)  # warning: tensor-undetached-log
    print(statistics.fmean(each.item() for each in losses))


@torch.no_grad()
def grows_a_tuple(model: nn.Module, batches):
    tails = ()
    for tokens in batches:
        tails += (model(tokens.cuda())[:, -2:],)  # warning: tensor-view-pins-storage
    return torch.stack(tails)


@torch.no_grad()
def compares_pairs(layer: nn.Linear, queries: torch.Tensor, keys: torch.Tensor):
    scores = torch.einsum("b i d, b j d -> b i j", queries, keys)  # warning: tensor-dead-local
    best = scores.argmax(-1)
    #=> del scores
    return layer(best)


@torch.no_grad()
def compares_channels(layer: nn.Linear, queries: torch.Tensor, keys: torch.Tensor):
    scores = torch.einsum("bij,bik->bkj", queries, keys)
    best = scores.argmax(-1)
    return layer(best)


def picks_a_loss_at_random(layer: nn.Linear, batches):
    losses = [layer(batch.cuda()).sum() for batch in batches]
    numpy.random.default_rng().choice(losses).backward()


def keeps_losses_as_objects(layer: nn.Linear, batches):
    losses = [layer(batch.cuda()).sum() for batch in batches]
    numpy.array(losses, dtype=object).sum().backward()


def record(values, value):
    if hasattr(value, "item"):
        value = value.item()
    values.append(value)


def converts_whatever_it_can(layer: nn.Linear, batches):
    values = []
    for batch in batches:
        loss = layer(batch.cuda()).sum()
        loss.backward()
        record(values, loss)
    print(len(values))


class Reporter:
    def __init__(self, trainer):
        self.trainer = trainer


class Trainer:
    def __init__(self, name):
        self.model = timm.create_model(name).cuda()
        self.reporters = [Reporter(self)]  # warning: tensor-reference-cycle


def sweeps(names, batch):
    for name in names:
        Trainer(name).model(batch).sum().backward()


class Objective(nn.Module):
    def __init__(self, estimator: nn.Module):
        super().__init__()
        self.estimator = estimator

    def forward(self, bundle):
        self.estimator(bundle)
        return bundle


def a_part_stores_its_result(estimator, bundles):
    objective = Objective(estimator)
    for bundle in bundles:
        objective(bundle)
        bundle.advantage.mean().backward()
