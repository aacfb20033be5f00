# RUN: %check_tensorlife %s
# What backward() shows of a loss's terms, where the model is out of sight.
import torch
import torch.nn.functional as F
from accelerate import Accelerator
from zoo import predict


def a_term(batches):
    terms = []
    for x, y in batches:
        guess = predict(x).float()
        error = (guess - y).abs().mean()
        loss = error + 0.1 * guess.pow(2).mean()
        loss.backward()
        terms.append(error)  # warning: tensor-undetached-log
    print(torch.stack(terms).mean())


def a_count_is_no_term(batches):
    counts = []
    for x, y in batches:
        count = y.float().sum()
        loss = (predict(x).float() - y).abs().sum() / count
        loss.backward()
        counts.append(count)
    print(torch.stack(counts).sum())


def by_an_accelerator(batches, settings):
    accelerator = Accelerator(gradient_accumulation_steps=settings.to("cpu"))
    losses = []
    for x in batches:
        loss = F.softplus(predict(x).float()).mean()
        accelerator.backward(loss)
        losses.append(loss)  # warning: tensor-undetached-log
    print(torch.stack(losses).mean())
